"""What enters and leaves the board by dragging or by the clipboard."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import msgspec
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDrag, QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QGraphicsView

from live_objects import MusterError, Team, safe_file_name
from ui.board.aiming import Aim
from ui.board.carrying import Clipping, pick_up
from ui.board.editing import Editor
from ui.board.files import Files
from ui.board.nesting import Nest
from ui.board.tile import TileItem, Zone
from ui.board.viewport import Viewport
from ui.kit.theme import app_icon

_TYPE = "application/x-muster-type"
_OBJECTS = "application/x-muster-objects"
_TILES = "application/x-muster-tiles"
_FOREIGN = "That belongs to another team, or is in the trash."


def type_data(type: str) -> QMimeData:
    data = QMimeData()
    data.setData(_TYPE, type.encode())
    return data


def objects_data(team: Team, object_ids: Sequence[str]) -> QMimeData:
    data = QMimeData()
    data.setData(_OBJECTS, " ".join([team.id, *object_ids]).encode())
    return data


def _clip(clipping: Clipping, text: str) -> None:
    data = QMimeData()
    data.setData(_TILES, msgspec.msgpack.encode(clipping))
    data.setText(text)
    QApplication.clipboard().setMimeData(data)


def _words(data: QMimeData, format: str) -> list[str]:
    return bytes(data.data(format).data()).decode(errors="replace").split()


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _as_move(drop: QDropEvent) -> QDragMoveEvent:
    at, actions, data = drop.position().toPoint(), drop.possibleActions(), drop.mimeData()
    # The newest Qt would rather have a QPointF, which older ones may not take.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return QDragMoveEvent(at, actions, data, drop.buttons(), drop.modifiers())


def _has_cells(text: str) -> bool:
    """Spreadsheets copy rows of tab-separated cells. Indented prose and code begin with tabs."""
    lines = text.rstrip("\r\n").splitlines()
    return bool(lines) and "\t" in lines[0] and any(line[:1] not in "\t" for line in lines)


class Drops:
    def __init__(self, canvas: Viewport, edit: Editor) -> None:
        self._canvas, self._edit = canvas, edit
        self._scene = canvas.stage
        self._context = canvas.stage.context
        self.files = Files(canvas.stage, edit)
        self.clicked: QPointF | None = None  # the bare spot where the next paste goes
        self._aim: Aim | None = None
        self.nest = Nest(canvas.stage)

    def enter(self, event: QDragEnterEvent) -> bool:
        data = event.mimeData()
        if not self._scene.board.writable:
            return False
        self.files.survey(_paths(data))
        if len(ids := self._object_ids(data)) == 1:
            self._aim = Aim(self._scene, ids[0])
        return bool(
            ids or data.hasFormat(_TYPE) or _paths(data) or data.hasImage() or data.hasText()
        )

    def move(self, event: QDragMoveEvent) -> None:
        data, pointer = event.mimeData(), event.position().toPoint()
        point, marks = self._canvas.mapToScene(pointer), self._canvas.marks
        self._canvas.cursors.show_pointer(point)
        marks.clear()
        if self._offer_to_view(event, point):
            return
        kind = "".join(_words(data, _TYPE))
        hint = self._aim.at(point) if self._aim else ""
        if nesting := self._aim_to_nest(data, point):
            hint, kind = nesting, ""
        elif ids := self._object_ids(data):
            kind = self._context.objects[ids[0]].type
        elif (tile := self._scene.tile_at(point)) and self.files.takes(tile):
            hint = f"Add to “{tile.look.name}”"
        elif not kind:
            hint = "Add to the board"
        if kind and not (self._aim and self._aim.fits):
            marks.outline(self._edit.frame_at(kind, point))
        marks.hint(hint, pointer)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def leave(self) -> None:
        self._canvas.marks.clear()
        self.nest.leave()
        if self._aim:
            self._aim.close()
        self._aim = None

    def drop(self, event: QDropEvent) -> None:
        point = self._canvas.mapToScene(event.position().toPoint())
        # Asked afresh: under X11, a move that is handled after the button is up has no data.
        aim, passed_on = self._aim, self._offer_to_view(_as_move(event), point)
        if not passed_on and self._aim_to_nest(event.mimeData(), point):
            self.drop_in_nest(event)
            self.leave()
            return
        self.leave()
        if passed_on:
            QGraphicsView.dropEvent(self._canvas, event)
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._canvas.leave_view()
        with self._context.jobs.reporting():
            if aim and aim.fits:
                aim.wire(self._edit)
            else:
                asking = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                self.take(event.mimeData(), point, asking=asking)

    def aim_within(self, tile: TileItem, data: QMimeData, spot: QPoint) -> bool:
        """For a maximised tile. Whether its view would take what is dragged."""
        files, ids = self._nestable(data), self._object_ids(data)
        return files is not None and bool(self.nest.within(tile, spot, ids, files=files))

    def drop_in_nest(self, event: QDropEvent) -> None:
        data, context = event.mimeData(), self._context
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        with context.jobs.reporting():
            if ids := self._object_ids(data):
                self.nest.drop_objects(ids)
            elif kind := context.team.plugins.type("".join(_words(data, _TYPE))):
                self.nest.drop()(context.team.create(kind, context.unused_name(kind.label)))
            elif tile := self.nest.tile:
                self.files.add(_paths(data), within=(tile, self.nest.drop()))

    def take(self, data: QMimeData, at: QPointF | None = None, *, asking: bool = False) -> None:
        """Put whatever was dropped or pasted on the board."""
        if data.hasFormat(_TYPE):
            self._edit.create("".join(_words(data, _TYPE)), at)
        elif data.hasFormat(_TILES):
            packed = bytes(data.data(_TILES).data())
            self._context.jobs.start(self._paste_tiles(packed, data.text(), at))
        elif ids := self._object_ids(data):
            self._context.jobs.start(self._edit.place_all(ids, at))
        elif paths := _paths(data):
            self.files.add(paths, at, asking=asking)
        elif data.hasFormat(_OBJECTS):
            raise MusterError(_FOREIGN)
        # A spreadsheet also offers a picture of its cells, so they come before images.
        elif _has_cells(data.text()):
            self._take_text(data.text(), "Pasted cells.tsv", at)
        elif data.hasImage() and not (image := QImage(data.imageData())).isNull():
            self.files.add_pasted("Pasted image.png", lambda path: image.save(str(path)), at)
        elif data.text().strip():
            self._take_text(data.text(), "Pasted text.txt", at)
        else:
            raise MusterError("There is nothing to paste. Copy text, cells, an image or a file.")

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData() or QMimeData()
        at, self.clicked = self.clicked, None
        self.take(data, at if at is not None and self._scene.sight.contains(at) else None)

    def copy(self, tiles: Sequence[TileItem], *, cut: bool = False) -> None:
        self.clicked = None  # that press only began a selection
        carried = pick_up(self._scene.board, (tile.id for tile in tiles))
        _clip(Clipping(self._context.team.id, carried, cut), "\n".join(t.look.name for t in tiles))

    def drag_out(self, object_ids: Sequence[str]) -> None:
        """Carry on a drag that has left the window, now as `.live` files."""

        async def save() -> None:
            urls = []
            for object_id in dict.fromkeys(object_ids):
                obj = await self._context.team.get(object_id)
                path = self._context.scratch_file(f"{safe_file_name(obj.name)}.live")
                await self._context.team.save_live(obj, path)
                urls.append(QUrl.fromLocalFile(path))
            # A drag runs its own event loop, which must not be entered from inside a task.
            QTimer.singleShot(0, self._canvas, lambda: carry(urls))

        def carry(urls: list[QUrl]) -> None:
            if QApplication.mouseButtons() & Qt.MouseButton.LeftButton:
                data = objects_data(self._context.team, object_ids)
                data.setUrls(urls)
                drag = QDrag(self._context.window)  # the canvas goes if the drag rests on a tab
                drag.setMimeData(data)
                drag.setPixmap(app_icon().pixmap(40))
                drag.setHotSpot(QPoint(-8, -8))
                drag.exec(Qt.DropAction.CopyAction)

        self._context.jobs.start(save())

    async def _paste_tiles(self, packed: bytes, text: str, at: QPointF | None) -> None:
        """What was cut is moved, once. Whatever else is pasted is a copy."""
        try:
            clipping = msgspec.msgpack.decode(packed, type=Clipping)
        except msgspec.DecodeError:
            raise MusterError("That was copied in another version of Muster.") from None
        tiles = [tile for tile in clipping.tiles if tile.placement.object in self._context.objects]
        if clipping.team != self._context.team.id or not tiles:
            raise MusterError(_FOREIGN)
        moving = clipping.cut
        if moving:
            _clip(msgspec.structs.replace(clipping, cut=False), text)
            board = await self._context.board(tiles[0].board)
            moving = tiles[0].placement.id not in board.tiles  # or the cut has been undone
        await self._edit.paste(tiles, at, copying=not moving)

    def _take_text(self, text: str, name: str, at: QPointF | None) -> None:
        self.files.add_pasted(
            name, lambda path: path.write_bytes(text.encode(errors="replace")), at
        )

    def _object_ids(self, data: QMimeData) -> list[str]:
        team, *ids = _words(data, _OBJECTS) or [""]
        ours = team == self._context.team.id
        return [key for key in ids if ours and key in self._context.objects]

    def _nestable(self, data: QMimeData) -> bool | None:
        """True for files and False for objects. None for what no view is given as an object."""
        if self._object_ids(data) or data.hasFormat(_TYPE):
            return False
        return True if _paths(data) else None

    def _aim_to_nest(self, data: QMimeData, point: QPointF) -> str:
        """A wire that fits comes first."""
        if (files := self._nestable(data)) is None or (self._aim and self._aim.fits):
            return self.nest.leave()
        return self.nest.at(point, self._object_ids(data), files=files)

    def _offer_to_view(self, event: QDragMoveEvent, point: QPointF) -> bool:
        """Text goes to any view that wants it. A file goes to one that asks for drops outright."""
        data, tile = event.mimeData(), self._scene.tile_at(point)
        view = tile.body.view if tile and tile.body and tile.zone_at(point) is Zone.BODY else None
        if not tile or not view or data.hasFormat(_TYPE) or data.hasFormat(_OBJECTS):
            return False
        if _paths(data) and (self.files.takes(tile) or not view.acceptDrops()):
            return False
        QGraphicsView.dragMoveEvent(self._canvas, event)
        if event.isAccepted() and _paths(data):
            self._canvas.marks.hint(f"Add to “{tile.look.name}”", event.position().toPoint())
        return event.isAccepted()

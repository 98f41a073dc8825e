"""The user's changes to a board, each one step that they can undo.

The board undoes its own layout, leaving teammates' changes alone. Names, wires and the trash live
outside it, so one list here keeps both kinds of step in the order in which they were made.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF

from live_objects import (
    Hooks,
    LiveObject,
    MusterError,
    Wire,
    WireFilter,
    filter_of,
    set_filter,
    wording,
)
from live_objects._front_end import renew_bookmarks, store_filter
from ui.board import layout
from ui.board.carrying import Carried, pick_up
from ui.board.scene import BoardScene
from ui.board.shapes import ShapeItem
from ui.board.tile import TITLE_HEIGHT, TileItem


class _UndoStep(NamedTuple):
    undo: Callable[[], object]
    redo: Callable[[], object]


@dataclass
class UndoStack:
    """It outlasts the editor, so that Undo still means the same after a change of board."""

    done: list[_UndoStep] = field(default_factory=list)
    undone: list[_UndoStep] = field(default_factory=list)


class Editor:
    def __init__(self, scene: BoardScene, steps: UndoStack) -> None:
        self._scene = scene
        self._context = scene.context
        self._team = scene.context.team
        self._board = scene.board
        self._layout_step = _UndoStep(scene.board.undo, scene.board.redo)
        self._done, self._undone = steps.done, steps.undone

    def undo(self) -> None:
        self._context.stepped.emit()
        step = self._done.pop() if self._done else self._layout_step
        if step.undo() is not False:
            self._undone.append(step)

    def redo(self) -> None:
        self._context.stepped.emit()
        step = self._undone.pop() if self._undone else self._layout_step
        if step.redo() is not False:
            self._done.append(step)

    def create(self, type: str, at: QPointF | None = None) -> None:
        kind = self._team.plugins.type(type)
        if kind is None:
            raise MusterError(f"This laptop has no plugin for “{type}”.")
        tile_id = self.place(self._team.create(type, self._context.unused_name(kind.label)), at)
        self._scene.type_into(self._scene.tiles[tile_id])

    def frame_at(self, type: str, point: QPointF) -> QRectF:
        """Where a tile dropped at `point` lands: by the middle of its title bar, and in sight."""
        size = QSizeF(*(self._team.plugins.type(type) or LiveObject).size)
        held = QRectF(point - QPointF(size.width(), TITLE_HEIGHT) / 2, size)
        held.moveTopLeft(layout.on_grid(held.topLeft()))
        shifted = layout.into_sight(held, self._scene.sight)
        frames = (tile.frame for tile in self._scene.tiles.values())
        hides_more = any(each.intersects(shifted) and not each.intersects(held) for each in frames)
        return held if hides_more else shifted

    def place(self, obj: LiveObject, at: QPointF | None = None, beside: str = "") -> str:
        """Put a tile at a point, or else in the nearest room beside a tile or mid-screen."""
        scene = self._scene
        frame = self.frame_at(obj.type, at or QPointF())
        if at is None:
            frame.moveCenter(scene.sight.center())
            neighbour = scene.tiles.get(beside)
            near = neighbour.frame.topRight() if neighbour else frame.topLeft()
            frame.moveTopLeft(self._room_for(frame.size(), near))
        with self.rearranging():
            spot = frame.x(), frame.y(), frame.width(), frame.height()
            scene.newest = tile_id = self._board.place(obj.id, *spot).id
        self._present([tile_id], reveal=at is None)
        return tile_id

    async def place_all(self, object_ids: Sequence[str], at: QPointF | None = None) -> None:
        ids: list[str] = []
        for object_id in object_ids:
            obj = await self._team.get(object_id)
            ids.append(self.place(obj, beside=ids[-1]) if ids else self.place(obj, at))
        self._present(ids, reveal=False)

    def reframe(self, frames: Mapping[TileItem, QRectF]) -> None:
        with self.rearranging():
            for tile in sorted(frames, key=TileItem.zValue):
                if was := self._board.tiles.get(tile.id):
                    frame = frames[tile]
                    # Only what changed is written, so a teammate's resize and this move both hold.
                    if (frame.x(), frame.y()) != (was.x, was.y):
                        self._board.move(tile.id, frame.x(), frame.y())
                    if (frame.width(), frame.height()) != (was.width, was.height):
                        self._board.resize(tile.id, frame.width(), frame.height())
                    self._board.to_front(tile.id)

    def to_front(self, tiles: Sequence[TileItem]) -> None:
        self.reframe({tile: tile.frame for tile in tiles})

    def set_view(self, tile: TileItem, label: str) -> None:
        with self.rearranging():
            self._board.set_view(tile.id, label)

    def lock(self, tiles: Sequence[TileItem]) -> None:
        """Lock them, or if they all are, unlock them."""
        locked = not all(tile.look.locked for tile in tiles)
        with self.rearranging():
            for tile in tiles:
                self._board.lock(tile.id, locked)

    def lock_board(self) -> None:
        with self.rearranging():
            self._board.locked = not self._board.locked
        held = "The layout is locked. Tiles still work, and so does the pen."
        self._context.notify(held if self._board.locked else "The layout is unlocked.", self.undo)

    def require_unlocked(self, tiles: Iterable[TileItem]) -> None:
        for tile in tiles:
            self._board.require_unlocked(tile.id)

    def remove(self, tiles: Sequence[TileItem], shapes: Sequence[ShapeItem] = ()) -> None:
        self.require_unlocked(tiles)
        with self.rearranging():
            for item in shapes:
                self._board.drawing.remove(item.id)
            for tile in list(tiles):
                self._board.remove(tile.id)
        if tiles:
            self._context.notify(f"Took {_named(tiles)} off the board.", self.undo)

    async def duplicate(self, tiles: Sequence[TileItem]) -> None:
        await self.paste(pick_up(self._board, (tile.id for tile in tiles)), copying=True)

    async def paste(
        self, tiles: Sequence[Carried], at: QPointF | None = None, *, copying: bool
    ) -> None:
        """Put tiles down as they lay, in the nearest room; if `copying`, with new objects."""
        copies: dict[str, LiveObject] = {}
        for object_id in dict.fromkeys(tile.placement.object for tile in tiles if copying):
            obj = await self._team.get(object_id)
            name = self._context.unused_name(f"{obj.name} copy")
            copies[object_id] = await self._team.duplicate(obj, name)
            if lack := await _left_behind(obj, copies[object_id]):
                self._context.notify(lack)
        whole, sight = layout.bounds(tile.frame for tile in tiles), self._scene.sight
        if at is not None:
            near = layout.into_sight(QRectF(at, whole.size()), sight).topLeft()
        elif tiles[0].board == self._board.id and whole.intersects(sight):
            near = whole.topRight() if copying else whole.topLeft()
        else:
            near = sight.center() - (whole.center() - whole.topLeft())
        shift, ids = self._room_for(whole.size(), near) - whole.topLeft(), []
        with self.rearranging():
            for tile in sorted(tiles, key=lambda tile: tile.placement.z):
                copy_id = copies[tile.placement.object].id if copying else ""
                frame = tile.frame.translated(shift)
                ids.append(tile.put(self._context, self._board, frame, copy_id))
        self._present(ids)

    async def send(self, tiles: Sequence[TileItem], board_id: str) -> None:
        """Move tiles to another board, with their sizes, views and settings."""
        self.require_unlocked(tiles)
        other = await self._context.board(board_id)
        with other.step():
            for carried in pick_up(self._board, (tile.id for tile in tiles)):
                carried.put(self._context, other, None)
        with self._board.step():
            for tile in tiles:
                self._board.remove(tile.id)
        self.note(
            lambda: (other.undo(), self._board.undo()), lambda: (other.redo(), self._board.redo())
        )
        self._context.notify(f"Moved {_named(tiles)} to “{other.name}”.", self.undo)

    async def rename(self, object_id: str, name: str) -> None:
        obj = await self._team.get(object_id)
        was, name = obj.name, name.strip()
        if name and name != was:
            obj.name = name
            self.note(lambda: setattr(obj, "name", was), lambda: setattr(obj, "name", name))

    def trash(self, object_ids: Sequence[str]) -> None:
        ids = list(dict.fromkeys(object_ids))
        what = f"“{self._context.title(ids[0])}”" if len(ids) == 1 else f"{len(ids)} objects"
        whereabouts, also = self._context.whereabouts, ""
        if several := [key for key in ids if whereabouts.tiles(key)]:
            count = sum(whereabouts.tiles(key) or len(whereabouts.boards(key)) for key in ids)
            boards = (f"“{name}”" for key in several for name in whereabouts.boards(key))
            whose = "its" if len(ids) == 1 else "their"
            also = f", with all {whose} {count} tiles on {wording.listing(boards)}"
        step = _UndoStep(
            lambda: list(map(self._team.restore, ids)), lambda: list(map(self._team.trash, ids))
        )
        step.redo()
        self.note(*step)
        self._context.notify(f"Moved {what} to the team’s trash{also}.", self.undo)

    def wire(self, source: LiveObject, target: LiveObject) -> None:
        wire = target.wire(source)
        self.note(lambda: target.unwire(wire), lambda: target.wire(source))
        self._context.notify(f"“{source.name}” now flows into “{target.name}”.", self.undo)

    async def filter_wire(self, wire: Wire, target: LiveObject, chosen: WireFilter) -> None:
        before = filter_of(target, wire)
        await set_filter(target, wire, chosen)
        if (after := filter_of(target, wire)) != before:
            put = partial(self._put_filter, wire, target)
            self.note(lambda: put(before), lambda: put(after))

    def _put_filter(self, wire: Wire, target: LiveObject, chosen: WireFilter) -> None:
        if store_filter(target, wire, chosen):
            self._context.jobs.start(renew_bookmarks(target, wire))

    async def unwire(self, wire: Wire, target: LiveObject) -> None:
        had = filter_of(target, wire)
        target.unwire(wire)
        source = await self._team.get(wire.source)

        def put_back() -> None:
            self._put_filter(target.wire(source), target, had)

        self.note(put_back, lambda: target.unwire(wire))
        self._context.notify(f"“{source.name}” no longer flows into “{target.name}”.", self.undo)

    @contextmanager
    def rearranging(self) -> Iterator[None]:
        """One step, of whatever the block does to the board's tiles, shapes and locks."""

        def state() -> object:
            return self._board.tiles, self._board.drawing.shapes, self._board.locked

        self._scene.editing, before = True, state()
        try:
            with self._board.step():
                yield
        finally:
            self._scene.editing = False
            # The board keeps no empty step, so undoing one would take back an older change.
            if state() != before:
                self.note(*self._layout_step)

    def note(self, undo: Callable[[], object], redo: Callable[[], object]) -> None:
        self._done.append(_UndoStep(undo, redo))
        self._undone.clear()
        self._context.stepped.emit()

    def _room_for(self, size: QSizeF, near: QPointF) -> QPointF:
        shown = (p for p in self._board.tiles.values() if p.object in self._context.objects)
        taken = [layout.frame_of(placement) for placement in shown]
        taken += (item.frame for item in self._scene.shapes.shown if item.drawn.kind == "heading")
        return layout.room_for(size, near, taken, self._scene.sight)

    def _present(self, ids: list[str], *, reveal: bool = True) -> None:
        # Reading a file takes a while, and by now the user may be on another board.
        if not self._scene.closed:
            self._scene.refresh(ids)
            self._scene.select(filter(None, map(self._scene.tiles.get, ids)))
            self._scene.placed.emit(reveal)


async def _left_behind(original: LiveObject, copy: LiveObject) -> str:
    """A copy that has some of the rows could pass for the whole."""
    had, has = [await Hooks(each).run_pieces() for each in (original, copy)]
    if has is None:
        return ""
    if had is None:
        return f"“{copy.name}” starts with no rows."
    if lost := sum(run.rows for run in had) - sum(run.rows for run in has or ()):
        lacks = f"“{copy.name}” lacks {wording.count(lost, 'row')} that came live."
        return f"{lacks} Export “{original.name}” to keep every row."
    return ""


def _named(tiles: Sequence[TileItem]) -> str:
    return f"“{tiles[0].look.title}”" if len(tiles) == 1 else wording.count(len(tiles), "tile")

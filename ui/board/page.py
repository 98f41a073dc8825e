"""One board on screen: its canvas, or one tile maximised in its place."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QHideEvent,
    QKeyEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QStackedWidget, QWidget

from live_objects import Board, LiveObject, NotFound, Unsubscribe, wording
from ui import kit, limits
from ui.board import layout
from ui.board.body import TileBody
from ui.board.canvas import Canvas
from ui.board.cursors import show_sight
from ui.board.editing import Editor, UndoStack
from ui.board.host import Mount
from ui.board.name_field import NameField
from ui.board.scene import BoardScene
from ui.board.thread import ThreadCard
from ui.board.tile import TITLE_HEIGHT, TileItem
from ui.context import WindowContext
from ui.kit.layouts import panel

Viewpoint = tuple[QPointF, float]


@dataclass
class BoardState:
    """How this user left a board, to come back to."""

    viewpoint: Viewpoint | None = None
    selection: list[str] = field(default_factory=list)
    maximised: str = ""
    steps: UndoStack = field(default_factory=UndoStack)


class BoardPage(QStackedWidget):
    def __init__(
        self,
        context: WindowContext,
        board: Board,
        board_at: Callable[[QPoint], str | None],
        state: BoardState,
    ) -> None:
        super().__init__()
        self.context = context
        self.stage = BoardScene(context, board, self._make_body)
        self.stage.setParent(self)
        self.edit = Editor(self.stage, state.steps)
        self.canvas = Canvas(self.stage, self.edit, board_at)
        self.maximised: TileItem | None = None
        self._state = state
        self._shown = self._minimised = False
        self._mirrored: QRectF | None = None
        # Until the user first steers, the board keeps its place as banners and tiles arrive.
        self._untouched = True
        self._title = kit.OneLine()
        self._title.setFont(kit.font(bold=True))
        self._full = _FullPage(self._title)
        self._full.closed.connect(self.restore)
        self.empty = kit.EmptyState(
            "ph.squares-four",
            "This board is empty",
            "Drag something here from the left, drop a file, or paste text, cells or an image."
            if context.can_edit
            else "What your teammates put here will appear at once."
            if context.live is context
            else "Nothing was on it at this moment.",
        )
        self.empty.setParent(self.canvas)
        self.empty.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.thread_card = ThreadCard(self, self.canvas, self.edit)
        self.addWidget(self.canvas)
        self.addWidget(self._full)
        self.setAcceptDrops(True)  # for a maximised tile

        self.canvas.looked.connect(self._look)
        self.canvas.steered.connect(self._take_over)
        self.canvas.rename_wanted.connect(self.rename)
        self.canvas.comments_wanted.connect(self.comment)
        self.canvas.tools.changed.connect(self._show_empty)
        self.canvas.tools.changed.connect(self._take_over)
        self.canvas.maximise_wanted.connect(self.toggle_maximised)
        self.stage.placed.connect(self._show_placed)
        self.stage.displaced.connect(self.canvas.reveal)
        self.stage.tiles_changed.connect(self._tiles_changed)
        self.stage.selection_changed.connect(self._selection_changed)
        context.objects_changed.connect(self._describe)
        context.objects_changed.connect(self._show_title)
        self._tiles_changed()

    @property
    def shown_sight(self) -> QRectF:
        """A follower passes on what it mirrors, or two who follow each other would drift."""
        return self._mirrored or self.canvas.sight

    async def reopen(self, object_ids: set[str]) -> None:
        """Give new views to objects that a seek has replaced, with no blank frame between."""
        stage, full = self.stage, self.maximised
        tiles = [tile for tile in stage.tiles.values() if tile.object_id in object_ids]
        shown = [t for t in tiles if t.body and (t is full or stage.is_awake(t))]
        fresh: dict[str, LiveObject] = {}
        for tile in shown:
            with suppress(NotFound):
                fresh[tile.object_id] = await self.context.team.get(tile.object_id)
        focused = self.window().focusWidget()
        if full in tiles:
            self.restore()
        stage.replace(object_ids, fresh)
        for tile in shown:
            if tile.object_id in fresh:
                await (self._maximise(tile) if tile is full else stage.body_of(tile))
        if full in tiles and focused and self.window().isAncestorOf(focused):
            focused.setFocus()  # the time bar's keys go on working
        if object_ids:
            stage.refresh()

    def resume(self) -> None:
        """Select and maximise what was so when the user left."""
        tiles, left = self.stage.tiles, self._state
        self.stage.select(filter(None, map(tiles.get, left.selection)))
        if left.maximised in tiles:
            self.context.jobs.start(self._maximise(tiles[left.maximised]))

    def mirror(self, sight: QRectF) -> None:
        """Show what a followed teammate sees. Presence also ticks for pointers, hence the check."""
        if sight != self._mirrored:
            self._mirrored = sight
            self._untouched = False
            self.restore()
            self.canvas.frame(sight)

    def toggle_maximised(self) -> None:
        if self.maximised:
            self.restore()
        elif self.stage.selection:
            self.context.jobs.start(self._maximise(self.stage.selection[0]))

    def restore(self) -> None:
        tile, self.maximised = self.maximised, None
        if tile is None:
            return
        if tile.body:
            self._full.room.removeWidget(tile.body)
            tile.body.setParent(None)
            tile.embed(tile.body)
            tile.set_awake(False)
        self.setCurrentWidget(self.canvas)
        self._look()
        self.canvas.setFocus()

    def rename(self) -> None:
        """Edit the selected tile's name in its title bar."""
        if self.stage.shapes.selection and not self.stage.selection:
            self.canvas.tools.reword()
        if not self.stage.selection or not self.stage.board.writable:
            return
        self.restore()
        tile = self.stage.selection[0]
        self.canvas.reveal(tile.frame)
        bar = self.canvas.mapFromScene(tile.frame).boundingRect()
        editor = NameField(self.canvas, tile.look.name)
        height = max(editor.sizeHint().height(), round(TITLE_HEIGHT * self.canvas.zoom) - kit.XS)
        editor.named.connect(
            lambda name: self.context.jobs.start(self.edit.rename(tile.object_id, name))
        )
        editor.open(QRect(bar.x() + kit.XS, bar.y() + 3, bar.width() - kit.S, height))

    def comment(self) -> None:
        """Show the selected tile's comments."""
        if self.stage.selection:
            self.restore()
            self.thread_card.open(self.stage.selection[0])

    def hold_still(self) -> None:
        """Keep this part of the board in sight, whatever comes and goes."""
        self._untouched = False

    def shut(self) -> None:
        left = self._state
        if self._shown and not self._untouched:
            left.viewpoint = self.canvas.sight.center(), self.canvas.zoom
        left.selection = [tile.id for tile in self.stage.selection]
        left.maximised = self.maximised.id if self.maximised else ""
        self.canvas.cancel_gesture()
        self.canvas.drops.leave()
        self.canvas.looked.disconnect(self._look)
        self.canvas.cursors.close()
        self.stage.close()
        self.hide()
        self.deleteLater()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._shown:
            self._shown = True
            self._keep_in_view()
        self._set_minimised(False)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not self.stage.closed:
            self._set_minimised(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.empty.setGeometry(self.rect())
        if self._shown and self._untouched:
            self._keep_in_view()

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(self._aim_at_maximised(event))

    dragMoveEvent = dragEnterEvent

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.canvas.drops.nest.leave()

    def dropEvent(self, event: QDropEvent) -> None:
        if self._aim_at_maximised(event):
            self.canvas.drops.drop_in_nest(event)

    def _aim_at_maximised(self, event: QDropEvent) -> bool:
        if not (tile := self.maximised) or not tile.body:
            return False
        spot = tile.body.mapFrom(self, event.position().toPoint())
        return self.canvas.drops.aim_within(tile, event.mimeData(), spot)

    def _make_body(self, tile: TileItem, obj: LiveObject | None) -> TileBody:
        board = self.stage.board
        private = self.context.private.of(board.id, tile.id)
        place = partial(self.edit.place, beside=tile.id)
        trash = partial(self.edit.trash, [tile.object_id])

        def watch(changed: Callable[[], object]) -> Unsubscribe:
            return board.watch(lambda tile_ids: changed() if tile.id in tile_ids else None)

        settings = board.settings(tile.id)
        return TileBody(
            Mount(self.context, tile.object_id, settings, watch, private, place, trash), obj
        )

    def _keep_in_view(self) -> None:
        if self._state.viewpoint:
            self.canvas.centre(*self._state.viewpoint)
        else:
            self.canvas.fit()

    async def _maximise(self, tile: TileItem) -> None:
        body = await self.stage.body_of(tile)
        if body is None or body.left_out or self.maximised:
            return
        self.thread_card.put_away()
        self.maximised = tile
        tile.lend_body()
        self._look()
        self._show_title()
        self._full.room.addWidget(body, 1)
        self.setCurrentWidget(self._full)
        body.set_awake(True)
        body.show()
        self._full.setFocus()
        if body.view:
            body.view.setFocus()

    def _show_title(self) -> None:
        if self.maximised:
            self._title.setText(self.maximised.look.title)

    def _set_minimised(self, minimised: bool) -> None:
        self._minimised = minimised
        self._look()
        if self.maximised and self.maximised.body:
            self.maximised.body.set_awake(not minimised)

    def _look(self) -> None:
        if self._shown:
            sight = self.canvas.sight
            self.stage.look_at(
                sight, self.canvas.zoom < limits.LIVE_ZOOM, self._minimised or bool(self.maximised)
            )
            show_sight(self.stage.board, self.shown_sight)

    def _take_over(self) -> None:
        self._untouched, self._mirrored = False, None

    def _show_placed(self, reveal: bool) -> None:
        self._take_over()
        self.restore()
        self.canvas.setFocus()
        if reveal:
            self.canvas.reveal(layout.bounds(tile.frame for tile in self.stage.selection))

    def _show_empty(self) -> None:
        drawn = self.stage.shapes.items or self.canvas.tools.tool
        self.empty.setVisible(not (self.stage.tiles or drawn))

    def _tiles_changed(self) -> None:
        self._show_empty()
        if self.maximised and self.maximised.id not in self.stage.tiles:
            self.restore()
        if self._shown and self._untouched and not (self._state.viewpoint or self.stage.editing):
            whole = layout.bounds(item.frame for item in self.stage.everything)
            if not whole.isEmpty() and not self.canvas.sight.contains(whole):
                self.canvas.fit()
        self._selection_changed()

    def _selection_changed(self) -> None:
        if self.stage.chosen:
            self._take_over()
        self._describe()

    def _describe(self) -> None:
        """The cards are painted, not widgets, so a screen reader learns of them from the canvas."""
        chosen = wording.listing(
            [tile.look.title for tile in self.stage.selection]
            + [item.title for item in self.stage.shapes.selection]
        )
        count = wording.count(len(self.stage.tiles), "tile")
        self.canvas.setAccessibleName(f"{chosen}, selected" if chosen else f"Board, {count}")
        self.canvas.setAccessibleDescription(
            "Tab selects the next tile, Enter goes into it, Escape comes out, and arrows move it."
        )


class _FullPage(QWidget):
    closed = Signal()

    def __init__(self, title: QWidget) -> None:
        super().__init__()
        back = kit.tool("ph.arrows-in-simple", "Back to the board", self.closed.emit, titled=True)
        bar = kit.row(title, kit.STRETCH, back, margin=(kit.L, kit.XS, kit.S, kit.XS))
        self.room = kit.column(panel(bar, "header"), gap=0)
        self.setLayout(self.room)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)

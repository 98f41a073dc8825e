"""One board as Qt items, kept level with the shared layout.

Every tile has a card, which is cheap. Its object is opened and its view is built only when it
comes into sight, one tile to a turn of the loop, and the view sleeps again when it leaves.
A wire is kept by its target, so objects that take wires are also opened out of sight, with no view.
"""

import asyncio
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtWidgets import QGraphicsScene

from live_objects import Board, Change, LiveObject, Placement, View
from ui import limits
from ui.board import layout
from ui.board.body import TileBody
from ui.board.shapes import ShapeItem, Shapes
from ui.board.tile import TileItem
from ui.board.wires import WireItem, wires_between
from ui.context import WindowContext
from ui.jobs import explain

# Long enough for input and painting to get their turn between two views.
_BETWEEN_VIEWS_S = 0.002
_STILL_S, _PATIENCE_S = 0.06, 0.5
_LIFT = 1e12


class BoardScene(QGraphicsScene):
    tiles_changed = Signal()  # tiles or shapes have come or gone
    lock_changed = Signal()
    comments_changed = Signal()
    selection_changed = Signal()
    trashed = Signal(list)  # the names of tiles that have gone because their objects have
    placed = Signal(bool)  # this user added the selection; True if not at a spot they chose
    displaced = Signal(QRectF)  # this user's new tile has made way for a teammate's, to here

    def __init__(
        self,
        context: WindowContext,
        board: Board,
        make_body: Callable[[TileItem, LiveObject | None], TileBody],
    ) -> None:
        reach = limits.BOARD_REACH
        super().__init__(-reach, -reach, 2 * reach, 2 * reach)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.context = context
        self.board = board
        self._make_body = make_body
        self.editing = False  # whether a change now being announced is this user's own
        self.newest = ""  # the tile that this user last added
        self.tiles: dict[str, TileItem] = {}
        self.wires: list[WireItem] = []
        self.shapes = Shapes(self, board, self.tiles)
        self._locked = board.locked
        self.objects: dict[str, LiveObject] = {}
        self.selection: list[TileItem] = []
        self.lifted: dict[TileItem, QRectF] = {}  # where this user is holding tiles, mid-drag
        self.sight = QRectF()
        self.closed = False
        self._moved_at = 0.0
        self._far = self._covered = False
        self._placements: dict[str, Placement] = {}
        self._awake: set[TileItem] = set()
        self._resting: dict[TileItem, None] = {}  # in the order in which they left
        self._broken: set[str] = set()
        self._wires_unread: set[str] = set()
        self._wired: dict[str, Callable[[], None]] = {}
        self._eager: TileItem | None = None
        self._opener: asyncio.Task[None] | None = None
        self._subscriptions: list[Callable[[], None]] = [
            board.watch(self.refresh),
            board.drawing.watch(self._shapes_changed),
            board.comments.watch(self._threads_changed),
        ]
        context.objects_changed.connect(self.refresh)
        context.whereabouts.changed.connect(self.refresh)
        context.crashes.changed.connect(self._bring_back)
        context.unseen_changed.connect(self._mark_unseen)
        self.refresh()
        self.shapes.refresh()

    @property
    def everything(self) -> list[TileItem | ShapeItem]:
        return [*self.tiles.values(), *self.shapes.shown]

    @property
    def chosen(self) -> list[TileItem | ShapeItem]:
        return [*self.selection, *self.shapes.selection]

    def held(self, tile: TileItem) -> bool:
        """Whether it is locked, by itself or with the whole layout."""
        return tile.look.locked or self._locked

    def refresh(self, changed: Iterable[str] | None = None) -> None:
        """Bring the named tiles, or all, level with the board. What is in the trash is left out."""
        self._placements = dict(self.board.tiles)
        before, trashed = set(self.tiles), []
        for tile_id in before | set(self._placements) if changed is None else changed:
            placement = self._placements.get(tile_id)
            if placement and placement.object in self.context.objects:
                self._show(placement)
            elif tile_id in self.tiles:
                if placement:
                    trashed.append(self.tiles[tile_id].look.name)
                self._drop(self.tiles.pop(tile_id))
        if trashed and self.context.live is self.context:
            self.trashed.emit(trashed)
        self.shapes.follow_tiles()
        if before != set(self.tiles):
            self._mark_unseen()
            self._draw_wires()
            self._drop_from_selection()
            self.tiles_changed.emit()
        self.route_wires()
        self.look_at(self.sight, self._far, self._covered)

    def look_at(self, sight: QRectF, far: bool, covered: bool) -> None:
        """Wake the views within `sight`, unless too `far` to read or `covered`; rest the others."""
        if sight.topLeft() != self.sight.topLeft() and not self.sight.isEmpty():
            self._moved_at = time.monotonic()
        self.sight, self._covered = sight, covered
        if far != self._far:
            self._far = far
            for tile in self.tiles.values():
                tile.restyle(far=far)
        awake = {
            t for t in self.tiles.values() if not far and not covered and sight.intersects(t.frame)
        }
        for tile in self._awake - awake:
            tile.set_awake(False)
            if tile.body and not covered:
                self._resting[tile] = None
        for tile in awake - self._awake:
            tile.set_awake(True)
            self._resting.pop(tile, None)
        self._awake = awake
        while len(self._resting) > limits.RESTING_VIEWS:
            oldest = next(iter(self._resting))
            del self._resting[oldest]
            oldest.close_body()
        if self._opener is None or self._opener.done():
            wanted = self._next() or self._wires_unread
            self._opener = self.context.jobs.start(self._open_views()) if wanted else None

    @property
    def ready(self) -> bool:
        """Whether every tile in sight has its view."""
        return self._next() is None

    async def body_of(self, tile: TileItem) -> TileBody | None:
        """The tile's body, built now if need be; None if the tile has gone meanwhile."""
        left_out = tile.object_id in self.context.crashes.left_out
        obj = None if left_out else await self.open(tile.object_id)
        if tile.body is None and self.tiles.get(tile.id) is tile:
            body = self._make_body(tile, obj)
            body.setAccessibleName(tile.look.title)
            body.show_view(self.view_of(tile))
            body.draw(partial(tile.embed, body))
            tile.set_awake(tile in self._awake)
        return tile.body

    async def open(self, object_id: str) -> LiveObject:
        if object_id in self.objects:
            return self.objects[object_id]
        obj: LiveObject = await self.context.crashes.open(
            object_id, self.context.team.get(object_id)
        )
        self._wires_unread.discard(object_id)
        if object_id not in self.objects:
            self._keep(obj)
        return obj

    def replace(self, object_ids: set[str], fresh: dict[str, LiveObject]) -> None:
        """Close these objects' views. Any that is not among the `fresh` is opened when needed."""
        for tile in self.tiles.values():
            if tile.object_id in object_ids:
                tile.close_body()
        self._broken -= object_ids
        for object_id in object_ids & self.objects.keys():
            del self.objects[object_id]
            if unsubscribe := self._wired.pop(object_id, None):
                unsubscribe()
        for obj in fresh.values():
            self._keep(obj)

    def is_awake(self, tile: TileItem) -> bool:
        return tile in self._awake

    def _keep(self, obj: LiveObject) -> None:
        self.objects[obj.id] = obj
        if obj.accepts and not self.closed:
            self._wired[obj.id] = obj.subscribe(self._object_changed)
            self._draw_wires()

    def views_of(self, tile: TileItem) -> list[View]:
        info = self.context.objects.get(tile.object_id)
        return list(self.context.team.plugins.views(info.type)) if info else []

    def view_of(self, tile: TileItem) -> View | None:
        """The chosen view; or the first, if the chosen one's plugin is not on this laptop."""
        views, label = self.views_of(tile), self._placements[tile.id].view
        return next((view for view in views if view.label == label), views[0] if views else None)

    def select(self, tiles: Iterable[TileItem], shapes: Iterable[ShapeItem] = ()) -> None:
        chosen, drawn = list(dict.fromkeys(tiles)), list(dict.fromkeys(shapes))
        if (chosen, drawn) != (self.selection, self.shapes.selection):
            self.shapes.selection = drawn
            self.shapes.mark()
            for tile in set(chosen) ^ set(self.selection):
                tile.restyle(selected=tile in chosen)
            self.selection = chosen
            self.selection_changed.emit()
        for tile in chosen:
            if tile.look.unseen:
                self.context.team.mark_seen(tile.object_id)

    def type_into(self, tile: TileItem) -> None:
        """Give the keyboard to a tile's view, as soon as it has one."""
        self._eager = None if tile.body else tile
        tile.take_keyboard()

    def tile_at(
        self, point: QPointF, reach: float = 0, ignoring: Iterable[TileItem] = ()
    ) -> TileItem | None:
        spot = QRectF(point, point).adjusted(-reach - 0.1, -reach - 0.1, reach + 0.1, reach + 0.1)
        under = {tile for tile in self.tiles.values() if spot.intersects(tile.frame)}
        return max(under.difference(ignoring), key=TileItem.zValue, default=None)

    def wire_at(self, point: QPointF) -> WireItem | None:
        return next((w for w in self.wires if w.is_at(point)), None)

    def route_wires(self) -> None:
        for wire in self.wires:
            wire.route(self.tiles.values())

    def close(self) -> None:
        self.closed = True
        self.context.objects_changed.disconnect(self.refresh)
        self.context.whereabouts.changed.disconnect(self.refresh)
        self.context.crashes.changed.disconnect(self._bring_back)
        self.context.unseen_changed.disconnect(self._mark_unseen)
        for unsubscribe in (*self._subscriptions, *self._wired.values()):
            unsubscribe()
        if self._opener:
            self._opener.cancel()
        while self.tiles:
            self._drop(self.tiles.popitem()[1])
        self._draw_wires()

    def _show(self, placement: Placement) -> None:
        tile = self.tiles.get(placement.id)
        if tile is None:
            tile = self.tiles[placement.id] = TileItem(placement.id, placement.object)
            self.addItem(tile)
            kind = self.context.team.plugins.type(self.context.objects[placement.object].type)
            wanted = kind and kind.accepts and placement.object not in self.context.crashes.left_out
            if wanted and placement.object not in self.objects:
                self._wires_unread.add(placement.object)
        frame = layout.confine(layout.frame_of(placement))
        was = tile.frame
        tile.set_frame(self.lifted.get(tile, frame))
        if tile in self.lifted:  # the user is moving it, and the board must not chase it
            self.newest = ""
        watched = tile.id == self.newest and self.selection == [tile]
        if watched and not self.editing and tile.frame != was:
            self.displaced.emit(tile.frame)
        # Tiles raised at the same time tie. Every screen, and the pointer, must settle it alike.
        height = max(0, min(_LIFT, placement.z)) + zlib.crc32(tile.id.encode()) / 2**32
        tile.setZValue(height + _LIFT * (tile in self.lifted))
        info, view = self.context.objects[placement.object], self.view_of(tile)
        tile.restyle(
            name=" ".join(info.name.split()),
            note=self.context.distinction(info.id),
            tiles=self.context.whereabouts.tiles(info.id),
            icon=self.context.icon_name(info.type),
            view=view.label if view and len(self.views_of(tile)) > 1 else "",
            far=self._far,
            locked=placement.locked,
            comments=sum(not each.resolved for each in self.board.comments.thread(tile.id)),
        )
        if tile.body:
            tile.body.setAccessibleName(tile.look.title)
            tile.body.show_view(view)

    def _drop_from_selection(self) -> None:
        shapes = (i for i in self.shapes.selection if i.art and i.id in self.shapes.items)
        self.select((tile for tile in self.selection if tile.id in self.tiles), shapes)

    def _shapes_changed(self, changed: set[str]) -> None:
        before = set(self.shapes.items)
        self.shapes.refresh(changed)
        if self._locked != self.board.locked:
            self._locked = self.board.locked
            self.lock_changed.emit()
        if before != set(self.shapes.items):
            self._drop_from_selection()
            self.tiles_changed.emit()

    def _threads_changed(self, objects: set[str]) -> None:
        self.refresh([tile.id for tile in self.tiles.values() if tile.object_id in objects])
        self.comments_changed.emit()

    def _bring_back(self) -> None:
        left_out = self.context.crashes.left_out
        for tile in self.tiles.values():
            if tile.body and tile.body.left_out and tile.object_id not in left_out:
                tile.close_body()
        self.refresh()

    def _drop(self, tile: TileItem) -> None:
        self._awake.discard(tile)
        self._resting.pop(tile, None)
        tile.close_body()
        self.removeItem(tile)

    def _next(self) -> TileItem | None:
        """The tile in sight, nearest the middle, that still lacks its view."""
        middle = self.sight.center()
        return min(
            (t for t in self._awake if t.body is None and t.object_id not in self._broken),
            key=lambda tile: (tile.frame.center() - middle).manhattanLength(),
            default=None,
        )

    async def _open_views(self) -> None:
        await self._lull()
        while (tile := self._next()) or self._wires_unread:
            if tile:
                await self._open_view(tile)
            else:
                with suppress(Exception):  # its tile says why, once it is in sight
                    await self.open(self._wires_unread.pop())
            await asyncio.sleep(_BETWEEN_VIEWS_S)
            await self._lull()

    async def _open_view(self, tile: TileItem) -> None:
        try:
            await self.body_of(tile)
        except Exception as error:
            self._broken.add(tile.object_id)
            self.context.notify(f"“{tile.look.name}” could not be opened. {explain(error)}")
        if tile is self._eager and self.selection == [tile]:
            self.type_into(tile)

    async def _lull(self) -> None:
        """Building a view takes longer than a frame, so wait, within reason, for a pan to pause."""
        patience = time.monotonic() + _PATIENCE_S
        while True:
            wait_s = min(self._moved_at + _STILL_S, patience) - time.monotonic()
            if wait_s <= 0:
                return
            await asyncio.sleep(wait_s)

    def _object_changed(self, change: Change) -> None:
        if change.part == "wires":
            self._draw_wires()

    def _draw_wires(self) -> None:
        while self.wires:
            self.removeItem(self.wires.pop())
        self.wires += wires_between(self.tiles.values(), self.objects)
        for wire in self.wires:
            self.addItem(wire)
        self.route_wires()

    def _mark_unseen(self) -> None:
        unseen = self.context.team.unseen
        for tile in self.tiles.values():
            tile.restyle(unseen=tile.object_id in unseen)

"""What a press, drag and release on the canvas does: pan, select, move or resize.

A gesture changes only this screen while it lasts, and writes to the board once, when it ends.
"""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from ui import limits
from ui.board import layout
from ui.board.aiming import Aim
from ui.board.editing import Editor
from ui.board.nesting import Nest
from ui.board.tile import TileItem
from ui.board.viewport import Viewport

_SNAP_PX = 6


class Gesture:
    def __init__(self, canvas: Viewport, event: QMouseEvent) -> None:
        self._canvas, self._stage = canvas, canvas.stage
        self._start = canvas.point(event)

    def move(self, event: QMouseEvent) -> None:
        raise NotImplementedError

    def finish(self, event: QMouseEvent) -> None:
        self.cancel()

    def cancel(self) -> None:
        self._canvas.marks.clear()


class Pan(Gesture):
    def __init__(self, canvas: Viewport, event: QMouseEvent) -> None:
        super().__init__(canvas, event)
        self._last = event.position().toPoint()
        canvas.show_cursor(Qt.CursorShape.ClosedHandCursor)

    def move(self, event: QMouseEvent) -> None:
        now = event.position().toPoint()
        self._canvas.pan(self._last - now)
        self._last = now

    def cancel(self) -> None:
        self._canvas.show_cursor(None)


class Band(Gesture):
    """Selects whatever a rectangle touches."""

    def __init__(self, canvas: Viewport, event: QMouseEvent) -> None:
        super().__init__(canvas, event)
        adding = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._kept = list(canvas.stage.selection) if adding else []
        self._kept_shapes = list(canvas.stage.shapes.selection) if adding else []
        canvas.stage.select(self._kept, self._kept_shapes)

    def move(self, event: QMouseEvent) -> None:
        band = QRectF(self._start, self._canvas.point(event)).normalized()
        touched = [tile for tile in self._stage.tiles.values() if band.intersects(tile.frame)]
        self._stage.select(
            self._kept + touched, self._kept_shapes + self._stage.shapes.within(band)
        )
        self._canvas.marks.outline(band)


class Reframe(Gesture):
    """What moving and resizing share: tiles that are lifted, snapped, and put down or back."""

    def __init__(
        self, canvas: Viewport, edit: Editor, event: QMouseEvent, tiles: list[TileItem]
    ) -> None:
        super().__init__(canvas, event)
        self._edit = edit
        self._before = {tile: tile.frame for tile in tiles}
        self._others = [
            tile.frame
            for tile in self._stage.tiles.values()
            if tile not in self._before and tile.frame.intersects(self._stage.sight)
        ]

    def finish(self, event: QMouseEvent) -> None:
        frames = self._stage.lifted
        self.cancel()
        if any(frame != self._before[tile] for tile, frame in frames.items()):
            self._edit.reframe(frames)

    def cancel(self) -> None:
        super().cancel()
        self._canvas.cursors.show_moving([])
        self._stage.lifted = {}
        self._stage.refresh(tile.id for tile in self._before)

    def _lift(self, frames: dict[TileItem, QRectF]) -> None:
        self._stage.lifted = {tile: layout.confine(frame) for tile, frame in frames.items()}
        self._stage.refresh(tile.id for tile in frames)
        self._canvas.cursors.show_moving(list(self._stage.lifted.values()))

    def _snap(self, event: QMouseEvent, xs: list[float], ys: list[float]) -> QPointF:
        """The nudge that lines the given edges up with neighbours, whose lines are then shown."""
        self._canvas.marks.guides([])
        if not self._canvas.snapping or event.modifiers() & Qt.KeyboardModifier.AltModifier:
            return QPointF()
        reach, sight, loose = _SNAP_PX / self._canvas.zoom, self._stage.sight, layout.Snap(0, None)
        upright = (x for f in self._others for x in (f.left(), f.right()))
        level = (y for f in self._others for y in (f.top(), f.bottom()))
        across = layout.snap(xs, upright, reach) if xs else loose
        down = layout.snap(ys, level, reach) if ys else loose
        guides = []
        if across.guide is not None:
            guides.append(QLineF(across.guide, sight.top(), across.guide, sight.bottom()))
        if down.guide is not None:
            guides.append(QLineF(sight.left(), down.guide, sight.right(), down.guide))
        self._canvas.marks.guides(guides)
        return QPointF(across.shift, down.shift)


class Move(Reframe):
    """Carries the selection: across the board, into a tile, to a tab, or out as a file."""

    def __init__(
        self,
        canvas: Viewport,
        edit: Editor,
        event: QMouseEvent,
        board_at: Callable[[QPoint], str | None],
        carry_out: Callable[[list[str]], None],
    ) -> None:
        super().__init__(canvas, edit, event, list(canvas.stage.selection))
        self._board_at, self._carry_out = board_at, carry_out
        self._aim: Aim | None = None
        self._nest = Nest(canvas.stage)

    def move(self, event: QMouseEvent) -> None:
        canvas, tiles = self._canvas, list(self._before)
        point, screen = canvas.point(event), event.globalPosition().toPoint()
        shift = point - self._start
        if not self._stage.lifted:
            if shift.manhattanLength() * canvas.zoom < QApplication.startDragDistance() / 2:
                return
            canvas.show_cursor(Qt.CursorShape.ClosedHandCursor)
            if len(tiles) == 1:
                self._aim = Aim(self._stage, tiles[0].object_id)
        if not canvas.window().frameGeometry().contains(screen):
            self._carry_out([tile.object_id for tile in tiles])
            return
        whole = layout.bounds(self._before.values()).translated(shift)
        shift += self._snap(event, [whole.left(), whole.right()], [whole.top(), whole.bottom()])
        self._lift({tile: frame.translated(shift) for tile, frame in self._before.items()})

        hint = self._aim.at(point) if self._aim else ""
        self._nest.leave()
        if self._aim and not self._aim.fits:
            hint = self._nest.at(point, [tiles[0].object_id]) or hint
        if board := self._board_under(screen):
            hint = f"Move to “{self._stage.context.objects[board].name}”"
        canvas.marks.hint(hint, event.position().toPoint())
        if board or self._nest.holder or (self._aim and self._aim.fits):
            canvas.marks.guides([])  # the tile will not be left here
        for tile in tiles:
            tile.setOpacity(0.45 if hint else 1)

    def finish(self, event: QMouseEvent) -> None:
        aim = self._aim
        if self._stage.lifted and (board := self._board_under(event.globalPosition().toPoint())):
            self.cancel()
            self._stage.context.jobs.start(self._edit.send(list(self._before), board))
        elif aim and aim.fits:
            self.cancel()
            aim.wire(self._edit)
        elif self._nest.holder:
            self._nest.drop_tile(next(iter(self._before)))
            self.cancel()
        else:
            super().finish(event)
            if aim and aim.refusal:
                self._stage.context.notify(aim.refusal)

    def cancel(self) -> None:
        if self._aim:
            self._aim.close()
        self._nest.leave()
        for tile in self._before:
            tile.setOpacity(1)
        self._canvas.show_cursor(None)
        super().cancel()

    def _board_under(self, screen: QPoint) -> str | None:
        board = self._board_at(screen)
        return board if board != self._stage.board.id else None


class Resize(Reframe):
    def __init__(
        self, canvas: Viewport, edit: Editor, event: QMouseEvent, tile: TileItem, edges: Qt.Edge
    ):
        super().__init__(canvas, edit, event, [tile])
        self._edges = edges

    def move(self, event: QMouseEvent) -> None:
        ((tile, was),) = self._before.items()
        edges, frame = self._edges, QRectF(was)
        shift = self._canvas.point(event) - self._start
        xs = {Qt.Edge.LeftEdge: was.left(), Qt.Edge.RightEdge: was.right()}
        ys = {Qt.Edge.TopEdge: was.top(), Qt.Edge.BottomEdge: was.bottom()}
        shift += self._snap(
            event,
            [x + shift.x() for edge, x in xs.items() if edge & edges],
            [y + shift.y() for edge, y in ys.items() if edge & edges],
        )
        if edges & Qt.Edge.LeftEdge:
            frame.setLeft(min(was.left() + shift.x(), was.right() - limits.MIN_TILE_WIDTH))
        if edges & Qt.Edge.RightEdge:
            frame.setRight(was.right() + shift.x())
        if edges & Qt.Edge.TopEdge:
            frame.setTop(min(was.top() + shift.y(), was.bottom() - limits.MIN_TILE_HEIGHT))
        if edges & Qt.Edge.BottomEdge:
            frame.setBottom(was.bottom() + shift.y())
        self._lift({tile: frame})


def resize_cursor(edges: Qt.Edge) -> Qt.CursorShape:
    edge, shape = Qt.Edge, Qt.CursorShape
    if edges in (edge.LeftEdge | edge.TopEdge, edge.RightEdge | edge.BottomEdge):
        return shape.SizeFDiagCursor
    if edges in (edge.LeftEdge | edge.BottomEdge, edge.RightEdge | edge.TopEdge):
        return shape.SizeBDiagCursor
    return shape.SizeHorCursor if edges & (edge.LeftEdge | edge.RightEdge) else shape.SizeVerCursor

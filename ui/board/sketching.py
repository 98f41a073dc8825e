"""The gestures that draw, move, reshape and erase shapes. Each writes once, when it ends."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QMouseEvent

from live_objects import Shape
from live_objects._front_end import MAX_POINTS
from ui.board import layout
from ui.board.editing import Editor
from ui.board.gestures import Gesture, Reframe
from ui.board.shapes import ShapeItem
from ui.board.viewport import Viewport

FRAME_SIZE = QSizeF(640, 400)
_CLICK_PX, _STEP_PX, _ERASER_PX = 5, 2, 6
_LEAST_FRAME = 48


class Shift(Reframe):
    """Moves a selection that has shapes or locked tiles in it, and what is in its frames."""

    def __init__(self, canvas: Viewport, edit: Editor, event: QMouseEvent) -> None:
        stage, shapes = canvas.stage, canvas.stage.shapes
        chosen = [item for item in shapes.selection if not shapes.held(item)]
        free = [tile for tile in stage.selection if not stage.held(tile)]
        self._ids = [item.id for item in chosen], [tile.id for tile in free]
        carried, tiles = stage.board.drawing.carried(*self._ids)
        super().__init__(canvas, edit, event, [stage.tiles[t] for t in tiles if t in stage.tiles])
        self._shapes = [shapes.items[key].drawn for key in carried]
        corners = [QPointF(item.drawn.x, item.drawn.y) for item in chosen if not item.drawn.points]
        self._corner = next(iter(corners + [tile.frame.topLeft() for tile in free]), None)
        self._by = QPointF()

    def move(self, event: QMouseEvent) -> None:
        by = self._canvas.point(event) - self._start
        if self._by.isNull() and by.manhattanLength() * self._canvas.zoom < _CLICK_PX:
            return
        if not any(self._ids):
            where = "the Board menu" if self._stage.board.locked else "its menu"
            self._canvas.marks.hint(f"Locked. Unlock it in {where}.", event.position().toPoint())
            return
        if self._corner is not None:
            corner = self._corner + by
            by += self._snap(event, [corner.x()], [corner.y()])
        self._by = by = QPointF(by.toPoint())
        self._lift({tile: frame.translated(by) for tile, frame in self._before.items()})
        self._stage.shapes.preview(replace(s, x=s.x + by.x(), y=s.y + by.y()) for s in self._shapes)

    def finish(self, event: QMouseEvent) -> None:
        self.cancel()
        if not self._by.isNull():
            with self._edit.rearranging():
                self._stage.board.drawing.shift(*self._ids, self._by.x(), self._by.y())

    def cancel(self) -> None:
        super().cancel()
        self._stage.shapes.refresh(shape.id for shape in self._shapes)


class _Draft(Gesture):
    """Shows a shape that is not yet on the board, or else stands in for one that is."""

    def __init__(
        self,
        canvas: Viewport,
        edit: Editor,
        event: QMouseEvent,
        shape: Shape,
        done: Callable[[Shape], object] = lambda shape: None,
    ) -> None:
        super().__init__(canvas, event)
        self._edit, self._done = edit, done
        self._drawing = canvas.stage.board.drawing
        self._was = self._shape = shape
        self._item = ShapeItem(shape)
        self._stage.addItem(self._item)

    def cancel(self) -> None:
        super().cancel()
        self._stage.removeItem(self._item)
        self._stage.shapes.refresh([self._was.id])

    def _show(self, shape: Shape) -> None:
        self._shape = shape
        if shape.id:
            self._stage.shapes.preview([shape])
        else:
            self._item.draw(shape, self._stage.tiles)

    def _is_click(self, event: QMouseEvent) -> bool:
        away = QLineF(self._start, self._canvas.point(event)).length()
        return away * self._canvas.zoom < _CLICK_PX


def blank(kind: str, colour: str) -> Shape:
    return Shape("", kind, 0, 0, 0, 0, "", colour, (), ())


class Stroke(_Draft):
    def move(self, event: QMouseEvent) -> None:
        points = self._shape.points or ((self._start.x(), self._start.y()),)
        now = self._canvas.point(event)
        if QLineF(QPointF(*points[-1]), now).length() * self._canvas.zoom >= _STEP_PX:
            if len(points) == MAX_POINTS:
                self._write()  # and go on with another
                points = points[-1:]
            points = (*points, (now.x(), now.y()))
        self._show(replace(self._shape, points=points))

    def finish(self, event: QMouseEvent) -> None:
        self.move(event)
        self.cancel()
        self._write()

    def _write(self) -> None:
        with self._stage.context.jobs.reporting(), self._edit.rearranging():
            self._drawing.add_stroke(self._shape.points, self._shape.colour)


class Arrow(_Draft):
    """Draws one from the press, or with `end` set, carries that end of one that is there."""

    end = 1

    def move(self, event: QMouseEvent) -> None:
        shape, point = self._was, self._canvas.point(event)
        points = list(shape.points or [(self._start.x(), self._start.y())] * 2)
        tiles = list(shape.tiles or [self._tile_at(self._start, event)] * 2)
        tile = self._tile_at(point, event)
        if tile == tiles[1 - self.end]:
            tile = ""
        points[self.end], tiles[self.end] = (point.x() - shape.x, point.y() - shape.y), tile
        self._canvas.marks.outline(self._stage.tiles[tile].frame if tile else None)
        self._show(replace(shape, points=tuple(points), tiles=tuple(tiles)))

    def finish(self, event: QMouseEvent) -> None:
        self.move(event)
        self.cancel()
        if self._is_click(event):
            return
        shape = self._shape
        spots = [(shape.x + x, shape.y + y) for x, y in shape.points]
        ends = [tile or spot for tile, spot in zip(shape.tiles, spots, strict=True)]
        # From a tile's edge, an arrow to a point within that tile would run backwards.
        if not shape.id and self._stage.tile_at(QPointF(*spots[1])) and not shape.tiles[1]:
            ends[0] = spots[0]
        with self._edit.rearranging():
            if shape.id:
                self._drawing.set_end(shape.id, self.end, ends[self.end])
            else:
                shape = self._drawing.add_arrow(ends[0], ends[1], colour=shape.colour)
        self._done(shape)

    def _tile_at(self, point: QPointF, event: QMouseEvent) -> str:
        free = event.modifiers() & Qt.KeyboardModifier.AltModifier
        return tile.id if not free and (tile := self._stage.tile_at(point)) else ""


class Outline(_Draft):
    """Draws a frame from the press, or with `anchor` set, resizes one about that corner."""

    anchor: QPointF | None = None

    def move(self, event: QMouseEvent) -> None:
        snap = layout.on_grid if self._canvas.snapping else QPointF
        anchor = snap(self._start) if self.anchor is None else self.anchor
        box = QRectF(anchor, snap(self._canvas.point(event))).normalized()
        least = FRAME_SIZE if self._is_click(event) else QSizeF(_LEAST_FRAME, _LEAST_FRAME)
        size = box.size() if self._was.id else box.size().expandedTo(least)
        self._show(
            replace(self._was, x=box.x(), y=box.y(), width=size.width(), height=size.height())
        )

    def finish(self, event: QMouseEvent) -> None:
        self.move(event)
        self.cancel()
        shape = self._shape
        box = shape.x, shape.y, shape.width, shape.height
        with self._edit.rearranging():
            if not shape.id:
                shape = self._drawing.add_frame("Frame", *box, shape.colour)
            elif not self._is_click(event):
                self._drawing.reframe(shape.id, *box)
        self._done(shape)


class Scale(_Draft):
    """Makes a heading larger or smaller."""

    def move(self, event: QMouseEvent) -> None:
        corner = QPointF(self._was.x, self._was.y)
        was, now = (QLineF(corner, at).length() for at in (self._start, self._canvas.point(event)))
        self._show(
            replace(self._was, height=min(400, max(10, round(self._was.height * now / was))))
        )

    def finish(self, event: QMouseEvent) -> None:
        self.cancel()
        with self._edit.rearranging():
            self._drawing.resize(self._was.id, self._shape.height, self._shape.height)


class Erase(Gesture):
    """Takes away each stroke that the pointer crosses."""

    def __init__(self, canvas: Viewport, edit: Editor, event: QMouseEvent) -> None:
        super().__init__(canvas, event)
        self._edit = edit
        self._crossed: set[ShapeItem] = set()

    def move(self, event: QMouseEvent) -> None:
        way, reach = QLineF(self._start, self._canvas.point(event)), _ERASER_PX / self._canvas.zoom
        self._start, steps = way.p2(), int(way.length() / reach) + 1
        strokes = [item for item in self._stage.shapes.shown if item.drawn.kind == "stroke"]
        for at in (way.pointAt(step / steps) for step in range(steps + 1)):
            spot = QRectF(at, at).adjusted(-reach, -reach, reach, reach)
            for item in strokes:
                if item not in self._crossed and item.touches(spot):
                    self._crossed.add(item)
                    item.setOpacity(0.25)

    def finish(self, event: QMouseEvent) -> None:
        self.move(event)
        self.cancel()
        with self._edit.rearranging():
            for item in self._crossed:
                if item.id in self._stage.shapes.items:
                    self._stage.board.drawing.remove(item.id)

    def cancel(self) -> None:
        for item in self._crossed:
            item.setOpacity(1)

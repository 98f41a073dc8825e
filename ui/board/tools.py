"""The drawing tool in hand, and what a press or a key does with it or to a shape."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from live_objects import Shape
from live_objects._front_end import MAX_CHARS, art_of
from ui import kit
from ui.board import layout, sketching
from ui.board.editing import Editor
from ui.board.gestures import Gesture
from ui.board.name_field import NameField
from ui.board.shapes import ShapeItem
from ui.board.viewport import Viewport

KEYS = {"H": "heading", "F": "frame", "A": "arrow", "P": "pen", "E": "eraser"}
_REACH_PX = 5
_HEADING_PX = 32


class Tools(QObject):
    changed = Signal()

    def __init__(self, canvas: Viewport, edit: Editor) -> None:
        super().__init__(canvas)
        self._canvas, self._edit, self._stage = canvas, edit, canvas.stage
        self._shapes, self._drawing = canvas.stage.shapes, canvas.stage.board.drawing
        self.tool = ""  # with none, the pointer selects
        self.colour = ""  # of the pen

    def take(self, tool: str) -> None:
        """Pick a tool up or put it down. Selected tiles are framed, or two joined, at once."""
        tiles = list(self._stage.selection)
        if tool and tool != self.tool:
            self._drawing.require_unlocked("stroke" if tool in ("pen", "eraser") else tool)
            self._canvas.setFocus()
            if tool == "frame" and tiles:
                room = (-layout.GAP, -layout.GAP, layout.GAP, layout.GAP)
                self._add_frame(layout.bounds(tile.frame for tile in tiles).adjusted(*room))
                return
            if tool == "arrow" and len(tiles) == 2:
                self.join(tiles[0].id, tiles[1].id)
                return
            self._stage.select([])
        self._hold("" if tool == self.tool else tool)

    def join(self, start: str | tuple[float, float], end: str | tuple[float, float]) -> None:
        with self._edit.rearranging():
            self._select(self._drawing.add_arrow(start, end))

    def use_mid_screen(self) -> None:
        """What Enter does with a tool in hand."""
        middle = layout.on_grid(self._stage.sight.center())
        if self.tool == "heading":
            self._add_heading(middle)
        elif self.tool == "frame":
            box = QRectF(QPointF(), sketching.FRAME_SIZE)
            box.moveCenter(middle)
            self._add_frame(box)
        elif self.tool == "arrow":
            self.join((middle.x() - 80, middle.y()), (middle.x() + 80, middle.y()))

    def press(self, event: QMouseEvent) -> Gesture | None:
        """With a tool in hand."""
        parts = self._canvas, self._edit, event
        if self.tool == "pen":
            return sketching.Stroke(*parts, sketching.blank("stroke", self.colour))
        if self.tool == "eraser":
            return sketching.Erase(*parts)
        if self.tool == "arrow":
            return sketching.Arrow(*parts, sketching.blank("arrow", ""), self._select)
        if self.tool == "frame":
            return sketching.Outline(*parts, sketching.blank("frame", ""), self._name)
        self._add_heading(layout.on_grid(self._canvas.point(event) - QPointF(0, _HEADING_PX / 2)))
        return None

    def shape_at(self, point: QPointF) -> ShapeItem | None:
        if not self._shapes.items:
            return None
        reach, over_tile = _REACH_PX / self._canvas.zoom, bool(self._stage.tile_at(point))
        item = self._shapes.at(point, reach, over_tile=over_tile)
        return None if item and over_tile and self._shapes.held(item) else item

    def cursor_at(self, point: QPointF) -> Qt.CursorShape | None:
        if self.tool:
            typing = self.tool == "heading"
            return Qt.CursorShape.IBeamCursor if typing else Qt.CursorShape.CrossCursor
        if self._handle_at(point) is not None:
            return Qt.CursorShape.CrossCursor
        item = self.shape_at(point)
        return Qt.CursorShape.SizeAllCursor if item and not self._shapes.held(item) else None

    def grab_handle(self, event: QMouseEvent) -> Gesture | None:
        if (index := self._handle_at(self._canvas.point(event))) is None:
            return None
        (item,) = self._shapes.selection
        parts = self._canvas, self._edit, event, item.drawn
        if item.drawn.kind == "arrow":
            arrow = sketching.Arrow(*parts)
            arrow.end = index
            return arrow
        if item.drawn.kind == "frame":
            outline = sketching.Outline(*parts)
            outline.anchor = item.handles()[index - 2]
            return outline
        return sketching.Scale(*parts)

    def nudge(self, by: QPoint, *, resizing: bool) -> None:
        shapes = [item.drawn for item in self._shapes.selection]
        with self._edit.rearranging():
            if not resizing:
                tiles = [tile.id for tile in self._stage.selection]
                self._drawing.shift([shape.id for shape in shapes], tiles, by.x(), by.y())
                return
            for shape in shapes:
                if shape.kind == "arrow" and not shape.tiles[1]:
                    head = QPointF(*shape.points[1]) + QPointF(shape.x, shape.y) + QPointF(by)
                    self._drawing.set_end(shape.id, 1, (head.x(), head.y()))
                elif not shape.points:
                    self._drawing.resize(shape.id, shape.width + by.x(), shape.height + by.y())

    def set_colour(self, colour: str) -> None:
        """That of the selected shapes, or with none, the pen's."""
        if not self._shapes.selection:
            self.colour = colour
            self.changed.emit()
        with self._edit.rearranging():
            for item in list(self._shapes.selection):
                self._drawing.set_colour(item.id, colour)

    def duplicate(self) -> None:
        shapes = [item.drawn for item in self._shapes.selection if not any(item.drawn.tiles)]
        with self._edit.rearranging():
            made = [
                self._drawing.duplicate(s.id, s.x + layout.GAP, s.y + layout.GAP) for s in shapes
            ]
        self._stage.select([], [self._shapes.items[shape.id] for shape in made])

    def reword(self) -> None:
        """Type over the selected shape's words."""
        item = self._shapes.selection[0]
        if item.drawn.kind == "stroke" or self._shapes.held(item):
            return

        def write(text: str) -> None:
            if text or item.drawn.kind != "heading":
                self._drawing.set_text(item.id, text)
            else:
                self._drawing.remove(item.id)

        if field := self._ask(item.drawn, write):
            item.words.hide()
            field.ended.connect(item.words.show)

    def _hold(self, tool: str) -> None:
        self.tool = tool
        self._canvas.show_cursor(self.cursor_at(QPointF()) if tool else None)
        self.changed.emit()

    def _handle_at(self, point: QPointF) -> int | None:
        return self._shapes.handle_at(point, _REACH_PX / self._canvas.zoom)

    def _select(self, shape: Shape) -> None:
        self._hold("")
        self._stage.select([], [self._shapes.items[shape.id]])

    def _name(self, frame: Shape) -> None:
        self._select(frame)
        self.reword()

    def _add_frame(self, box: QRectF) -> None:
        with self._edit.rearranging():
            frame = self._drawing.add_frame("Frame", box.x(), box.y(), box.width(), box.height())
        self._name(frame)

    def _add_heading(self, at: QPointF) -> None:
        def write(text: str) -> None:
            if text:
                self._select(self._drawing.add_heading(text, at.x(), at.y(), _HEADING_PX))

        self._hold("")
        draft = replace(sketching.blank("heading", ""), x=at.x(), y=at.y(), height=_HEADING_PX)
        self._ask(draft, write)

    def _ask(self, shape: Shape, write: Callable[[str], object]) -> NameField | None:
        canvas, tiles = self._canvas, self._stage.tiles
        art = art_of(shape, {key: tiles[key].frame for key in shape.tiles if key in tiles})
        if art is None:
            return None
        if not canvas.sight.contains(art.box.topLeft()):
            canvas.ensureVisible(art.box, kit.XL, kit.XL)

        def named(text: str) -> None:
            with self._stage.context.jobs.reporting(), self._edit.rearranging():
                write(text.strip())

        field = NameField(canvas, shape.text, MAX_CHARS)
        field.setPlaceholderText("Label" if shape.kind == "arrow" else shape.kind.capitalize())
        art.font.setPixelSize(max(12, round(art.font.pixelSize() * canvas.zoom)))
        field.setFont(art.font)
        box, size = canvas.mapFromScene(art.box).boundingRect(), field.sizeHint()
        spot = QRect(0, 0, max(box.width() + 2 * kit.XL, size.width()), size.height())
        spot.moveCenter(box.center())
        if shape.kind != "arrow":
            spot.moveLeft(box.left() - kit.M)  # the letters stay where they are

        def grow(text: str) -> None:
            needed = field.fontMetrics().horizontalAdvance(text) + 2 * kit.XL
            field.resize(max(spot.width(), min(needed, canvas.width() - spot.x())), spot.height())

        field.textEdited.connect(grow)
        field.named.connect(named)
        field.open(spot)
        return field

"""A board's headings, frames, arrows and strokes as Qt items, and which of them are selected.

They are all Qt's own items, so panning never enters Python to paint one.
"""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsScene, QGraphicsSimpleTextItem

from live_objects import Board, Shape
from live_objects._front_end import Art, art_of
from ui import kit, limits
from ui.board.marks import ABOVE_TILES
from ui.board.tile import TileItem
from ui.kit import colours

_HEIGHTS = {"frame": -3, "heading": -2, "arrow": ABOVE_TILES / 4, "stroke": ABOVE_TILES / 2}
_HANDLE = 4
_TANGLED = 10  # a stroke that is this many times as long as it is across


class ShapeItem(QGraphicsPathItem):
    def __init__(self, drawn: Shape) -> None:
        super().__init__()
        self.id, self.drawn = drawn.id, drawn
        self.art: Art | None = None
        self.frame = QRectF()  # all that it covers
        self.tangle = 0.0  # its length, if it is a stroke that keeps crossing itself
        self._thin = False
        self._looks: object = None
        self.words = QGraphicsSimpleTextItem(self)
        for item in (self, self.words):
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    @property
    def title(self) -> str:
        kind = self.drawn.kind.capitalize()
        return f"{kind} “{self.drawn.text}”" if self.drawn.text else kind

    def draw(self, drawn: Shape, tiles: Mapping[str, TileItem]) -> None:
        frames = {key: tiles[key].frame for key in drawn.tiles if key in tiles}
        if (looks := (drawn, frames, kit.is_dark())) == self._looks:
            return
        self._looks, self.drawn = looks, drawn
        self.art = art = art_of(drawn, frames, dark=kit.is_dark())
        self.setVisible(art is not None)
        self.setZValue(_HEIGHTS[drawn.kind])
        self.frame = art.bounds if art else QRectF()
        if art:
            self.setPath(art.path)
            length = art.path.length() if drawn.kind == "stroke" else 0
            self.tangle = length * (length > _TANGLED * (self.frame.width() + self.frame.height()))
            self.set_thin(self._thin)
            self.setBrush(art.wash)
            self.words.setText(art.text)
            self.words.setFont(art.font)
            self.words.setBrush(art.ink)
            self.words.setPos(art.box.topLeft())

    def set_thin(self, thin: bool) -> None:
        self._thin = thin
        if self.art:
            self.setPen(QPen(self.art.ink, 0) if thin else self.art.pen)

    def touches(self, area: QRectF) -> bool:
        """By its words or its line: the inside of a frame is still the board."""
        if not self.art or not area.intersects(self.frame):
            return False
        outline = QPainterPathStroker(self.art.pen).createStroke(self.art.path)
        return area.intersects(self.art.box) or outline.intersects(area)

    def handles(self) -> list[QPointF]:
        """An arrow's ends, a frame's corners clockwise, or the corner that scales a heading."""
        if not self.art or self.drawn.kind == "stroke":
            return []
        if self.drawn.kind == "arrow":
            return [self.art.ends.p1(), self.art.ends.p2()]
        if self.drawn.kind == "heading":
            return [self.frame.bottomRight() + QPointF(kit.XS, kit.XS)]
        box = self.art.path.boundingRect()
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]


class Shapes:
    def __init__(self, scene: QGraphicsScene, board: Board, tiles: Mapping[str, TileItem]) -> None:
        self._scene, self._board, self._tiles = scene, board, tiles
        self.items: dict[str, ShapeItem] = {}
        self.selection: list[ShapeItem] = []
        self._outlines, self._handles = QGraphicsPathItem(), QGraphicsPathItem()
        for item in (self._outlines, self._handles):
            item.setZValue(ABOVE_TILES)
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            scene.addItem(item)

    @property
    def shown(self) -> list[ShapeItem]:
        return [item for item in self.items.values() if item.art]

    def held(self, item: ShapeItem) -> bool:
        """Whether it cannot be changed from here."""
        return not self._board.writable or (self._board.locked and item.drawn.kind != "stroke")

    def refresh(self, changed: Iterable[str] | None = None) -> None:
        shapes = self._board.drawing.shapes
        for key in {*shapes, *self.items} if changed is None else changed:
            if key in shapes:
                if key not in self.items:
                    self.items[key] = ShapeItem(shapes[key])
                    self._scene.addItem(self.items[key])
                self.items[key].draw(shapes[key], self._tiles)
            elif key in self.items:
                self._scene.removeItem(self.items.pop(key))
        # Qt takes a hundred times as long over a broad tangle as over a thin one, at every repaint.
        length = 0.0
        for item in sorted((i for i in self.items.values() if i.tangle), key=lambda i: i.tangle):
            length += item.tangle
            item.set_thin(length > limits.BROAD_SCRIBBLE_PX)
        self.mark()

    def preview(self, shapes: Iterable[Shape]) -> None:
        """Show shapes as a gesture has them, until the next `refresh`."""
        for shape in shapes:
            if item := self.items.get(shape.id):
                item.draw(shape, self._tiles)
        self.mark()

    def follow_tiles(self) -> None:
        self.preview([item.drawn for item in self.items.values() if any(item.drawn.tiles)])

    def at(self, point: QPointF, reach: float, *, over_tile: bool = False) -> ShapeItem | None:
        spot = QRectF(point, point).adjusted(-reach, -reach, reach, reach)
        near = (item for item in self.items.values() if spot.intersects(item.frame))
        under = (item for item in near if item.drawn.points or not over_tile)
        return max((i for i in under if i.touches(spot)), key=ShapeItem.zValue, default=None)

    def within(self, band: QRectF) -> list[ShapeItem]:
        """A frame must be enclosed, so that a band across its tiles does not take it too."""
        return [
            item
            for item in self.shown
            if band.contains(item.frame) or (item.drawn.kind != "frame" and item.touches(band))
        ]

    def handle_at(self, point: QPointF, reach: float) -> int | None:
        spots = enumerate(self._handle_spots())
        return next((n for n, at in spots if QLineF(at, point).length() <= reach + _HANDLE), None)

    def mark(self) -> None:
        outlines, handles = QPainterPath(), QPainterPath()
        spots = self._handle_spots()
        for item in self.selection:
            if item.art and item.drawn.kind == "frame":
                outlines.addPath(item.art.path)
            elif item.drawn.kind != "arrow" or not spots:
                outlines.addRoundedRect(item.frame.adjusted(-4, -4, 4, 4), 4, 4)
        for spot in spots:
            handles.addEllipse(spot, _HANDLE, _HANDLE)
        self._handles.setBrush(colours["base"])
        for mark, path in ((self._outlines, outlines), (self._handles, handles)):
            mark.setPen(QPen(colours["accent"], 1.5))
            mark.setPath(path)

    def _handle_spots(self) -> list[QPointF]:
        alone = len(self.selection) == 1 and not self.held(self.selection[0])
        return self.selection[0].handles() if alone else []

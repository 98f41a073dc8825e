import asyncio
from typing import cast

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import (
    QActionGroup,
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygon,
    QTransform,
)
from PySide6.QtWidgets import QToolBar, QWidget

from live_objects import Peer, Tile
from ui import kit

from .model import COLOURS, HEIGHT, MAX_POINTS, PEN_WIDTH, WIDTH, Colour, Point, Sketch, Stroke

ERASER = "Eraser"
SEND_EVERY_S = 1 / 30
FORGET_AFTER_S = 0.5  # a pen that has sent nothing for this long has been lifted, or has gone


class Paper(QWidget):
    def __init__(self, sketch: Sketch, tile: Tile) -> None:
        super().__init__(accessibleName="Sketch")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.sketch, self.tile, self.tool = sketch, tile, "Black"
        self.points: list[Point] = []
        self.pens: dict[Peer, Stroke] = {}
        self.forgetting: dict[Peer, asyncio.Task[None]] = {}
        tile.watch(sketch, self.update)
        tile.hold(sketch.watch_pens(self.hear))

    def hear(self, peer: Peer, stroke: Stroke) -> None:
        if earlier := self.forgetting.get(peer):
            earlier.cancel()
        self.forgetting[peer] = self.tile.spawn(self.forget(peer))
        self.pens[peer] = stroke
        self.update()

    async def forget(self, peer: Peer) -> None:
        await asyncio.sleep(FORGET_AFTER_S)
        del self.pens[peer], self.forgetting[peer]
        self.update()

    def stroke(self) -> Stroke:
        return Stroke(tuple(self.points), cast(Colour, self.tool))

    async def keep_tracing(self, points: list[Point]) -> None:
        while self.points is points:
            self.sketch.trace(self.stroke())
            await asyncio.sleep(SEND_EVERY_S)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.sketch.writable or event.buttons() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        at = self.placing().inverted()[0].map(event.position()).toPoint()
        point = min(max(at.x(), 0), WIDTH), min(max(at.y(), 0), HEIGHT)
        if self.tool == ERASER:
            self.sketch.erase(point)
            return
        self.points.append(point)
        if len(self.points) == MAX_POINTS:
            self.lift()
            self.points.append(point)
        if len(self.points) == 1:
            self.tile.spawn(self.keep_tracing(self.points))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.lift()

    def lift(self) -> None:
        stroke, self.points = self.stroke(), []
        if stroke.points:
            self.sketch.draw(stroke)

    def placing(self) -> QTransform:
        """From the sketch's own coordinates to the widget's."""
        scale = min(self.width() / WIDTH, self.height() / HEIGHT)
        left, top = (self.width() - scale * WIDTH) / 2, (self.height() - scale * HEIGHT) / 2
        return QTransform(scale, 0, 0, scale, left, top)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), self.palette().alternateBase())
            painter.setTransform(self.placing(), True)
            painter.fillRect(QRectF(0, 0, WIDTH, HEIGHT), Qt.GlobalColor.white)
            own = [self.stroke()] if self.points else []
            for stroke in (*self.sketch.strokes.values(), *self.pens.values(), *own):
                pen = QPen(QColor(COLOURS[stroke.colour]), PEN_WIDTH)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                painter.drawPoint(*stroke.points[0])
                painter.drawPolyline(QPolygon([QPoint(*point) for point in stroke.points]))


class SketchView(QWidget):
    def __init__(self, sketch: Sketch, tile: Tile) -> None:
        super().__init__()
        self.paper, bar, tools = Paper(sketch, tile), QToolBar(), QActionGroup(self)
        for name in (*COLOURS, ERASER):
            tools.addAction(name).setCheckable(True)
        tools.actions()[0].setChecked(True)
        tools.triggered.connect(lambda action: setattr(self.paper, "tool", action.text()))
        bar.addActions(tools.actions())
        self.setLayout(layout := kit.column(bar, self.paper, margin=kit.XS))
        layout.setStretchFactor(self.paper, 1)
        tile.watch(sketch, lambda: bar.setVisible(sketch.writable))

"""Looking at an endless board: panning, zooming, fitting, and the dotted ground beneath it."""

import math

from PySide6.QtCore import QEvent, QMarginsF, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen, QPolygonF, QResizeEvent, QSinglePointEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsView

from ui import kit, limits
from ui.board import layout
from ui.board.cursors import RemoteCursors
from ui.board.marks import Marks
from ui.board.scene import BoardScene
from ui.kit import colours

_DOT_SPACING = 24
_FIT_MARGIN_PX = 32


class Viewport(QGraphicsView):
    looked = Signal()  # the part in sight has changed
    steered = Signal()  # and it was this user who changed it

    def __init__(self, stage: BoardScene) -> None:
        super().__init__(stage)
        self.stage = stage
        self.marks = Marks(self)
        self.cursors = RemoteCursors(stage)
        self.snapping = True
        self._cursor: Qt.CursorShape | None = None
        self._settled = True
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Otherwise a wheel that a tile's view has no more use for would go on to pan the board.
        self.horizontalScrollBar().setEnabled(False)
        self.verticalScrollBar().setEnabled(False)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    @property
    def sight(self) -> QRectF:
        return self.viewportTransform().inverted()[0].mapRect(QRectF(self.viewport().rect()))

    def point(self, event: QSinglePointEvent) -> QPointF:
        return self.mapToScene(event.position().toPoint())

    def leave_view(self) -> None:
        """Take the keyboard back from a tile's view, so that keys and undo are the board's."""
        if item := self.stage.focusItem():
            item.clearFocus()

    def show_cursor(self, shape: Qt.CursorShape | None) -> None:
        if shape is not None:
            self.viewport().setCursor(shape)
        elif self._cursor is not None:
            self.viewport().unsetCursor()
        self._cursor = shape

    def pan(self, by: QPoint) -> None:
        self._scroll(by)
        self.steered.emit()

    def zoom_to(self, zoom: float, about: QPoint | None = None) -> None:
        """Zoom, keeping the board still under a point of the screen (by default, the middle)."""
        about = self.viewport().rect().center() if about is None else about
        self._look(self.mapToScene(about), about, zoom)
        self.steered.emit()

    def centre(self, point: QPointF, zoom: float) -> None:
        self._look(point, self.viewport().rect().center(), zoom)

    def frame(self, area: QRectF, *, margin_px: int = 0, most: float = limits.MAX_ZOOM) -> None:
        room = QRectF(self.viewport().rect()).marginsRemoved(QMarginsF(*[margin_px] * 4))
        zoom = min(room.width() / area.width(), room.height() / area.height(), most)
        self.centre(area.center(), zoom)

    def fit(self, *, selection: bool = False) -> None:
        items = self.stage.chosen if selection else self.stage.everything
        whole = layout.bounds(item.frame for item in items)
        if whole.isEmpty():
            self.centre(QPointF(self.viewport().rect().center()) - QPointF(kit.XL, kit.XL), 1)
        else:
            self.frame(whole, margin_px=_FIT_MARGIN_PX, most=1)

    def reveal(self, area: QRectF) -> None:
        """Bring an area into sight and near enough to read, moving no more than that takes."""
        sight = self.sight
        if self.zoom < limits.LIVE_ZOOM or sight.size().expandedTo(area.size()) != sight.size():
            self.frame(area, margin_px=_FIT_MARGIN_PX, most=1)
        elif not sight.contains(area):
            self.ensureVisible(area, kit.XL, kit.XL)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._announce()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._announce()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            for item in self.items():
                item.update()  # its cached picture is in the old theme's colours
            self.stage.shapes.refresh()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, colours["canvas"])
        step = _DOT_SPACING * 2 ** max(0, math.ceil(math.log2(0.7 / self.zoom)))
        rows = range(math.floor(rect.top() / step), math.ceil(rect.bottom() / step) + 1)
        dots = QPolygonF([QPointF(0, row * step) for row in rows])

        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        pen = QPen(colours["quiet"], round(self.devicePixelRatio()))
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.setOpacity(0.55)
        for column in range(math.floor(rect.left() / step), math.ceil(rect.right() / step) + 1):
            painter.drawPoints(dots.translated(column * step, 0))
        painter.restore()

    def _scroll(self, by: QPoint) -> None:
        # Both bars move before anyone is told, so that no view wakes for a half-way position.
        self._settled = False
        across, down = self.horizontalScrollBar(), self.verticalScrollBar()
        across.setValue(across.value() + by.x())
        down.setValue(down.value() + by.y())
        self._settled = True
        self._announce()

    def _look(self, point: QPointF, at: QPoint, zoom: float) -> None:
        zoom = min(limits.MAX_ZOOM, max(limits.MIN_ZOOM, zoom))
        self._settled = False
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self._scroll(self.mapFromScene(point) - at)

    def _announce(self) -> None:
        if self._settled:
            self.looked.emit()

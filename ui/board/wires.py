"""Wires: a curve from each source's tile to its target's, with a knob by which to remove it."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem, QStyleOptionGraphicsItem, QWidget

from live_objects import LiveObject, Wire
from ui import theme
from ui.board.tile import TileItem
from ui.theme import colours

_KNOB = 9
_ARROW = 8


class WireItem(QGraphicsPathItem):
    def __init__(self, wire: Wire, owner: LiveObject, source: TileItem, target: TileItem) -> None:
        super().__init__()
        self.wire = wire
        self.owner = owner
        self.source = source
        self.target = target
        self._heading = QPointF(1, 0)
        # The pen is never drawn with. Its width makes the item's bounds take in the knob.
        self.setPen(QPen(Qt.GlobalColor.transparent, 2 * _KNOB + 4))
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(-1)
        self.route()

    @property
    def knob(self) -> QPointF:
        return self.path().pointAtPercent(0.5)

    def route(self) -> None:
        """Join the two sides that face each other."""
        a, b = self.source.frame, self.target.frame
        gaps = {
            (1, 0): b.left() - a.right(),
            (-1, 0): a.left() - b.right(),
            (0, 1): b.top() - a.bottom(),
            (0, -1): a.top() - b.bottom(),
        }
        self._heading = QPointF(*max(gaps, key=gaps.__getitem__))
        start, end = _side(a, self._heading), _side(b, -self._heading)
        pull = self._heading * max(max(gaps.values()) / 2, theme.M)
        path = QPainterPath(start)
        path.cubicTo(start + pull, end - pull, end)
        self.setPath(path)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colours["accent"], 2))
        painter.drawPath(self.path())
        start, tip = self.path().pointAtPercent(0), self.path().currentPosition()
        base = tip - self._heading * _ARROW
        wing = QPointF(self._heading.y(), self._heading.x()) * _ARROW / 2
        painter.setBrush(colours["accent"])
        painter.drawEllipse(start, 3, 3)
        painter.drawPolygon(QPolygonF([tip, base + wing, base - wing]))
        if QLineF(start, tip).length() > 4 * _KNOB:
            painter.setBrush(colours["base"])
            painter.drawEllipse(self.knob, _KNOB, _KNOB)
            corner = self.knob.toPoint()
            theme.icon("ph.link-bold", "link").paint(
                painter, corner.x() - 6, corner.y() - 6, 12, 12
            )


def _side(frame: QRectF, heading: QPointF) -> QPointF:
    return frame.center() + QPointF(heading.x() * frame.width(), heading.y() * frame.height()) / 2

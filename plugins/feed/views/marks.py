"""What is painted over a plot's curves: labels, limits, cursors and the names of lanes."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from plugins.feed.views.colours import faded
from plugins.feed.views.strokes import Curve
from plugins.feed.views.subplots import Scale
from plugins.feed.views.wording import value_text, with_unit
from ui import kit

_LABEL_PX = 16
_WIDEST_PX = 220


def paint_label(painter: QPainter, box: QRectF, text: str, fill: QColor, ink: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def bounds(curves: Sequence[Curve]) -> Iterator[tuple[float, bool, str]]:
    """Each limit's value, whether it is an upper one, and its words."""
    for limit, unit in dict.fromkeys((each, c.unit) for c in curves for each in c.limits):
        for value, upper in ((limit.low, False), (limit.high, True)):
            if value is not None:
                amount = with_unit(value_text(float(value)), unit)
                yield value, upper, " · ".join(filter(None, (limit.label, amount)))


def paint_limits(painter: QPainter, scale: Scale) -> None:
    """What lies beyond a limit is tinted. One that is out of range is named at that edge."""
    area, ink, taken = scale.area, kit.colours["danger"], list[QRectF]()
    for value, upper, text in bounds(scale.curves):
        wanted = scale.y_of(value)
        y = min(max(wanted, area.top()), area.bottom())
        beyond = QRectF(QPointF(area.left(), y), area.topRight() if upper else area.bottomRight())
        painter.fillRect(beyond.normalized(), faded(ink, 0.07))
        if y == wanted:
            painter.setPen(QPen(ink, 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        else:
            text += " ↑" if wanted < y else " ↓"
        box, text = _fitted(painter, text)
        box.moveBottomRight(QPointF(area.right() - 2, max(y - 1, area.top() + _LABEL_PX)))
        while any(box.intersects(other) for other in taken):
            box.translate(-_LABEL_PX, 0)
        taken.append(box)
        paint_label(painter, box, text, faded(kit.colours["base"], 0.85), ink)


def paint_lane_name(painter: QPainter, scale: Scale) -> None:
    box, text = _fitted(painter, scale.curves[0].name)
    box.moveTopLeft(scale.area.topLeft() + QPointF(0, -13))  # in the gap above the lane
    painter.setPen(scale.curves[0].colour)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def paint_cursors(painter: QPainter, area: QRectF, xs: Sequence[float], movable: bool) -> None:
    """Those of another plot are faint, and have no grips."""
    ink = kit.colours["accent"]
    left, right = (min(max(x, area.left()), area.right()) for x in xs)
    painter.fillRect(QRectF(left, area.top(), right - left, area.height()), faded(ink, 0.06))
    for x in xs:
        if area.left() <= x <= area.right():
            painter.setPen(QPen(faded(ink, 1 if movable else 0.4), 1))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            if movable:
                paint_label(painter, QRectF(x - 3.5, area.bottom() - 14, 7, 18), "", ink, ink)


def _fitted(painter: QPainter, text: str) -> tuple[QRectF, str]:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST_PX)
    return QRectF(0, 0, metrics.horizontalAdvance(text) + 8, _LABEL_PX), text

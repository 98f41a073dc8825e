"""How a board's shapes look, on screen and on paper alike. Qt is loaded only when this is used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from live_objects._objects.board_drawing import Shape

if TYPE_CHECKING:
    from PySide6.QtCore import QLineF, QPointF, QRectF
    from PySide6.QtGui import QBrush, QColor, QFont, QPainterPath, QPen

INKS = {  # on a light ground, and on a dark one
    "": ("#2b2e3a", "#dcdee6"),
    "red": ("#cd2b3a", "#ff7a82"),
    "orange": ("#b86200", "#f0a84a"),
    "green": ("#1c8554", "#4cc38a"),
    "blue": ("#1f6fd0", "#6cb0ff"),
    "purple": ("#8445c9", "#c08cf5"),
}
_TITLE_PX, _LABEL_PX, _CLEARANCE, _BARB = 16, 14, 6, 13


class Art(NamedTuple):
    path: QPainterPath
    pen: QPen
    wash: QBrush
    text: str
    box: QRectF  # of the text
    font: QFont
    ink: QColor
    ends: QLineF  # of an arrow

    @property
    def bounds(self) -> QRectF:
        if self.path.isEmpty():
            return self.box
        around = self.path.boundingRect().adjusted(-2, -2, 2, 2)
        return around.united(self.box) if self.text else around


def art_of(shape: Shape, tiles: Mapping[str, QRectF], *, dark: bool = False) -> Art | None:
    """None for an arrow to a tile that is not among `tiles`."""
    from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
    from PySide6.QtGui import QBrush, QColor, QFont, QFontMetricsF, QPainterPath, QPen

    if any(tile and tile not in tiles for tile in shape.tiles):
        return None
    corner, ink = QPointF(shape.x, shape.y), QColor(INKS[shape.colour][dark])
    points = [corner + QPointF(*point) for point in shape.points]
    path, wash, ends, text, font = QPainterPath(), QBrush(), QLineF(), shape.text, QFont()
    pen = QPen(ink, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    size = {"heading": round(shape.height), "frame": _TITLE_PX}.get(shape.kind, _LABEL_PX)
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.Normal if shape.kind == "arrow" else QFont.Weight.DemiBold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    metrics = QFontMetricsF(font)
    if shape.kind == "frame":
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, shape.width)
    box = QRectF(corner, QSizeF(metrics.horizontalAdvance(text), metrics.height()))
    if shape.kind == "frame":
        path.addRoundedRect(QRectF(corner, QSizeF(shape.width, shape.height)), 12, 12)
        box.moveBottomLeft(corner + QPointF(4, -5))
        rgb = ink.red(), ink.green(), ink.blue()
        pen, wash = QPen(QColor(*rgb, 110 if shape.colour else 60), 1.5), QBrush(QColor(*rgb, 11))
    elif shape.kind == "arrow":
        ends = _between(points, [tiles.get(tile) for tile in shape.tiles])
        box.moveCenter(ends.center())
        if ends.length() < 3 * _BARB + (box.width() if abs(ends.dx()) > abs(ends.dy()) else 0):
            box.moveBottom(ends.center().y() - _BARB / 2)  # it would hide so short an arrow
        _trace_arrow(path, ends, box.adjusted(-5, -2, 5, 2) if text else QRectF())
    elif shape.kind == "stroke":
        pen.setWidthF(3)
        _trace_stroke(path, points)
    return Art(path, pen, wash, text, box, font, ink, ends)


def _between(points: Sequence[QPointF], frames: Sequence[QRectF | None]) -> QLineF:
    """From edge to edge of the tiles: level or upright, if they face each other."""
    from PySide6.QtCore import QLineF

    start, end = (f.center() if f else point for point, f in zip(points, frames, strict=True))
    tail, head = frames
    if tail and head and not tail.intersects(head):
        left, right = max(tail.left(), head.left()), min(tail.right(), head.right())
        top, bottom = max(tail.top(), head.top()), min(tail.bottom(), head.bottom())
        for point in (start, end):
            if right - left > 2 * _BARB:
                point.setX((left + right) / 2)
            elif bottom - top > 2 * _BARB:
                point.setY((top + bottom) / 2)
    return QLineF(
        _exit(start, end, _padded(tail)) if tail else start,
        _exit(end, start, _padded(head)) if head else end,
    )


def _padded(frame: QRectF) -> QRectF:
    return frame.adjusted(-_CLEARANCE, -_CLEARANCE, _CLEARANCE, _CLEARANCE)


def _exit(inside: QPointF, towards: QPointF, frame: QRectF) -> QPointF:
    """Where a ray from a point in a frame leaves it."""
    way, shares = towards - inside, []
    if way.x():
        shares.append(((frame.right() if way.x() > 0 else frame.left()) - inside.x()) / way.x())
    if way.y():
        shares.append(((frame.bottom() if way.y() > 0 else frame.top()) - inside.y()) / way.y())
    return inside + way * min(shares, default=0)


def _trace_arrow(path: QPainterPath, line: QLineF, label: QRectF) -> None:
    from PySide6.QtCore import QLineF

    path.moveTo(line.p1())
    if label.contains(middle := line.center()):
        path.lineTo(_exit(middle, line.p1(), label))
        path.moveTo(_exit(middle, line.p2(), label))
    path.lineTo(line.p2())
    for turn in (152, -152):
        path.moveTo(line.p2())
        path.lineTo(line.p2() + QLineF.fromPolar(_BARB, line.angle() + turn).p2())


def _trace_stroke(path: QPainterPath, points: Sequence[QPointF]) -> None:
    """Through the midpoints, which smooths away the pointer's steps."""
    path.moveTo(points[0])
    for point, following in pairwise(points[1:]):
        path.quadTo(point, (point + following) / 2)
    path.lineTo(points[-1].x() + 0.1, points[-1].y())  # a dot too must have a length

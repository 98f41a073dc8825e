"""A drawing that is the same on a tile and on paper, and the axes that most such drawings have."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPalette, QPen

from plugins.feed.views.colours import channel_colour, faded
from plugins.feed.views.time_axis import round_step
from ui import kit

Align = Qt.AlignmentFlag
LINE_PX = 16
Bounds = tuple[float, float]


class Figure:
    """With nothing to draw, it is only its remarks."""

    def __init__(self, *remarks: str) -> None:
        self.remarks = list(remarks)
        """How it was worked out, and what it leaves out."""
        self.key: list[str] = []
        """The name of each curve, in the order of their colours."""

    def paint(self, painter: QPainter, box: QRectF, palette: QPalette) -> None:
        pass

    def point(self, at: QPointF | None, shared: kit.SharedTime) -> None:
        """The mouse is there, or has left."""

    def paint_pointer(self, painter: QPainter, palette: QPalette, shared: kit.SharedTime) -> None:
        pass

    def zoom(self, factor: float, x: float | None, shared: kit.SharedTime) -> None:
        """By a factor of its width, about a place or its middle. Infinity shows everything."""

    def pan(self, share: float, shared: kit.SharedTime) -> None:
        pass


class Axes:
    """Paints itself, under a key to the curves, and then says where values lie."""

    def __init__(
        self,
        painter: QPainter,
        box: QRectF,
        palette: QPalette,
        key: Sequence[str],
        titles: tuple[str, str],
        bounds: tuple[Bounds, Bounds],
        *,
        decades: bool = False,
    ) -> None:
        """With `decades`, heights are powers of ten."""
        self.across, self.up = bounds
        top = _paint_key(painter, box, palette, key)
        self.area = area = QRectF(box).adjusted(0, top + LINE_PX + 6, -16, -2 * LINE_PX - 4)
        area.setHeight(max(area.height(), 10))
        heights = _ticks(self.up, area.height() / 30, 1 if decades else 0)
        texts = [f"{10**each:g}" if decades else _tick_text(each) for each in heights]
        room = max(map(painter.fontMetrics().horizontalAdvance, ["000", *texts])) + 8
        area.setLeft(min(box.left() + room, area.right() - 10))
        rule, quiet = QPen(faded(palette.mid().color(), 0.55), 0.8), palette.placeholderText()
        for value, text in zip(heights, texts, strict=True):
            y = self.y_of(value)
            painter.setPen(rule)
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(quiet.color())
            label = QRectF(box.left(), y - 8, room - 6, 16)
            painter.drawText(label, Align.AlignRight | Align.AlignVCenter, text)
        for value in _ticks(self.across, area.width() / 64):
            paint_tick(painter, area, palette, self.x_of(value), _tick_text(value))
        painter.setPen(palette.text().color())
        below = QRectF(area.left(), area.bottom() + LINE_PX + 3, area.width(), LINE_PX)
        write(painter, below, titles[0], Align.AlignCenter)
        write(painter, QRectF(box.left(), box.top() + top, box.width(), LINE_PX), titles[1])

    def x_of(self, value: Any) -> Any:
        low, high = self.across
        return self.area.left() + (value - low) / (high - low) * self.area.width()

    def y_of(self, value: Any) -> Any:
        low, high = self.up
        return self.area.bottom() - (value - low) / (high - low) * self.area.height()

    def value_at(self, x: float) -> float:
        low, high = self.across
        return low + (x - self.area.left()) / self.area.width() * (high - low)

    def mark(
        self, painter: QPainter, palette: QPalette, curve: int, x: float, y: float, text: str
    ) -> None:
        """A dot on a curve, with some words beside it."""
        spot = QPointF(self.x_of(x), self.y_of(y))
        painter.setPen(QPen(palette.base().color(), 1.5))
        painter.setBrush(channel_colour(curve, palette))
        painter.drawEllipse(spot, 4, 4)
        if text:
            paint_tag(painter, palette, spot, self.area, text)


def prepare(painter: QPainter) -> None:
    font = QFont(painter.font())
    font.setPixelSize(11)
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def write(painter: QPainter, box: QRectF, text: str, align: Align = Align.AlignLeft) -> None:
    text = " ".join(text.split())
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, align | Align.AlignVCenter, text)


def paint_tick(painter: QPainter, area: QRectF, palette: QPalette, x: float, text: str) -> None:
    painter.setPen(QPen(faded(palette.mid().color(), 0.55), 0.8))
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
    painter.setPen(palette.placeholderText().color())
    x = min(x, area.right() + 16 - painter.fontMetrics().horizontalAdvance(text) / 2)
    painter.drawText(QRectF(x - 50, area.bottom() + 3, 100, LINE_PX), Align.AlignCenter, text)


def paint_tag(painter: QPainter, palette: QPalette, by: QPointF, area: QRectF, text: str) -> None:
    width = min(painter.fontMetrics().horizontalAdvance(text) + 14, area.width())
    left = by.x() + 9 if by.x() + 9 + width <= area.right() else by.x() - 9 - width
    tag = QRectF(max(left, area.left()), by.y() - 9, width, 18)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(palette.text())
    painter.drawRoundedRect(tag, 4, 4)
    painter.setPen(palette.base().color())
    write(painter, tag, text, Align.AlignCenter)


def paint_line(painter: QPainter, colour: QColor, xs: Any, ys: Any) -> None:
    """Piece by piece, as Qt takes seconds to outline one long, jagged line."""
    painter.setPen(QPen(colour, 1.2, c=Qt.PenCapStyle.RoundCap))
    ends = np.column_stack((xs[:-1], ys[:-1], xs[1:], ys[1:]))
    painter.drawLines([QLineF(*each) for each in ends[np.isfinite(ends).all(axis=1)].tolist()])


def titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _paint_key(painter: QPainter, box: QRectF, palette: QPalette, key: Sequence[str]) -> float:
    """Returns its height."""
    x = y = 0.0
    for index, name in enumerate(key):
        width = min(painter.fontMetrics().horizontalAdvance(name) + 30, box.width())
        if x + width > box.width():
            x, y = 0, y + LINE_PX
        entry = QRectF(box.left() + x, box.top() + y, width, LINE_PX)
        swatch = QRectF(entry.left(), entry.center().y() - 1.5, 12, 3)
        painter.fillRect(swatch, channel_colour(index, palette))
        painter.setPen(palette.text().color())
        write(painter, entry.adjusted(17, 0, 0, 0), name)
        x += width
    return y + LINE_PX + 4 if key else 0


def _ticks(bounds: Bounds, most: float, least_step: float = 0) -> list[float]:
    low, high = bounds
    step = round_step(max((high - low) / max(most, 2), least_step))
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _tick_text(value: float) -> str:
    return f"{value + 0.0:.10g}".replace("-", "−", value < 0)

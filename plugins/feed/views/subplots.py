"""The plot's vertical axes and its curves. Two axes share a subplot; more get a subplot each."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPalette, QPen

from plugins.feed.columns import heading
from plugins.feed.rows import Floats
from plugins.feed.views.time_axis import round_step
from plugins.feed.views.trace import Polyline, Trace
from plugins.feed.views.wording import decimals_for, value_text, with_unit

_TICK_SPACING_PX = 28
_BOLD_INK = 2000  # points, plus a share of their length in pixels
_SMOOTH_INK = 12_000  # beyond this, curves are solid bands that smoothing would not change
_REACH_PX = 10_000
_DOT_SPACING_PX = 12


class Curve(NamedTuple):
    key: str
    name: str
    unit: str
    colour: QColor
    trace: Trace
    axis: str  # curves that give the same text share an axis
    shift: float = 0.0  # what to add to its times to put them on the plot's scale


class _ValueAxis(pg.AxisItem):  # type: ignore[misc]
    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        step = round_step((high - low) * min(0.45, _TICK_SPACING_PX / max(size, 1)))
        if high // step - low // step < 2:  # one label alone gives no scale
            step = round_step(step / 2.6)
        return [(step, (np.arange(np.ceil(low / step), high / step) * step + 0.0).tolist())]

    def tickStrings(self, values: list[float], scale: Any, spacing: float) -> list[str]:
        if self.geometry().height() < _TICK_SPACING_PX:
            return [""] * len(values)
        plain = 1e-7 < spacing < 1e7
        form = f".{decimals_for(spacing)}f" if plain else ".4g"
        return [format(value, form).replace("-", "−") for value in values]


class Scale:
    """One vertical axis, and the curves drawn against it."""

    def __init__(self, curves: Sequence[Curve], side: str, palette: QPalette, font: QFont) -> None:
        self.curves = list(curves)
        self.lines: list[Polyline] = []
        self.area = QRectF()
        self.axis = _ValueAxis(side, maxTickLength=0)
        self.axis.enableAutoSIPrefix(False)
        self.axis.setStyle(
            tickFont=font, tickAlpha=0, tickTextOffset=6, hideOverlappingLabels=False
        )
        self.axis.setPen(QColor(0, 0, 0, 0))
        self.axis.label.setFont(font)
        lone = len(curves) == 1
        self.axis.setTextPen(curves[0].colour if lone else palette.placeholderText().color())
        self._metrics = QFontMetrics(font)
        self._title = ""
        self._range: tuple[float, float] | None = None
        self._span = 0.0, 1.0

    def place(self, area: QRectF, axis_x: float, axis_width: int) -> None:
        self.area = area
        if self.axis.fixedWidth != axis_width:
            self.axis.setWidth(axis_width)
        self.axis.setGeometry(QRectF(axis_x, area.top(), axis_width, area.height()))

    def show_span(self, start: float, end: float) -> None:
        pixels = max(50, round(self.area.width()))
        self._span = start, end
        self.lines = []
        for curve in self.curves:
            line = curve.trace.line(start - curve.shift, end - curve.shift, pixels)
            self.lines.append(line._replace(time=line.time + (curve.shift - start)))
        self._fit(end - start)
        if list(self._range or (0, 1)) != self.axis.range:
            self.axis.setRange(*self._range or (0, 1))
        self._set_title()

    def describe(self) -> str:
        """Each curve's range and gaps, within the span on show."""
        said = []
        for curve, line in zip(self.curves, self.lines, strict=True):
            inside = (line.time >= 0) & (line.time <= self._span[1] - self._span[0])
            if not len(values := line.value[inside]):
                said.append(f"{curve.name}, no readings")
                continue
            low, high = value_text(float(values.min())), value_text(float(values.max()))
            gaps = int((~line.joined[inside][:-1]).sum())
            broken = f", with {gaps} gap{'s' * (gaps > 1)}" if gaps else ""
            said.append(f"{curve.name}, {low} to {with_unit(high, curve.unit)}{broken}")
        return f"{self.axis.orientation.title()} axis: {'; '.join(said)}"

    def y_of(self, value: Any) -> Any:
        low, high = self._range or (0, 1)
        return self.area.bottom() - (value - low) / (high - low) * self.area.height()

    def paint(self, painter: QPainter) -> None:
        per_second = self.area.width() / (self._span[1] - self._span[0])
        points = [
            _within_reach(
                self.area.left() + line.time * per_second, self.y_of(line.value), self.area
            )
            for line in self.lines
        ]
        # Qt strokes a hairline far faster than a wider line.
        ink = sum(len(y) + np.abs(np.diff(y)).sum() / 4 for _, y in points)
        painter.save()
        painter.setClipRect(self.area.adjusted(-2, 0, 2, 0))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, bool(ink < _SMOOTH_INK))
        for curve, line, (x, y) in zip(self.curves, self.lines, points, strict=True):
            if len(x) > 1 and ink < _BOLD_INK:
                painter.setPen(QPen(curve.colour, 1.6, c=Qt.PenCapStyle.RoundCap))
                ends = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[line.joined[:-1]]
                painter.drawLines([QLineF(*each) for each in ends.tolist()])
            elif len(x) > 1:
                painter.setPen(QPen(curve.colour, 0))
                painter.drawPath(pg.arrayToQPath(x, y, line.joined, finiteCheck=False))
            # Show where the samples are when they are far apart, and any that no line reaches.
            marked = ~line.joined & ~np.roll(line.joined, 1)
            marked |= len(x) * _DOT_SPACING_PX < self.area.width()
            if marked.any():
                painter.setPen(QPen(curve.colour, 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(list(map(QPointF, x[marked].tolist(), y[marked].tolist())))
        painter.restore()

    def _fit(self, span: float) -> None:
        """Hold every value in view. The range stays put while it is nearly right."""
        inside = [line.value[(line.time >= 0) & (line.time <= span)] for line in self.lines]
        values = np.concatenate(inside)
        if len(values) < 2:
            values = np.concatenate([line.value for line in self.lines])
        if not len(values):
            return
        low, high = float(values.min()), float(values.max())
        if high - low <= 1e-12 * abs(high) + 1e-100:
            low, high = low - max(abs(low) / 100, 0.5), high + max(abs(high) / 100, 0.5)
        if self._range:
            held = self._range[0] < low and high < self._range[1]
            if held and high - low > 0.7 * (self._range[1] - self._range[0]):
                return
        self._range = low - 0.07 * (high - low), high + 0.07 * (high - low)

    def _set_title(self) -> None:
        first = self.curves[0]
        title = heading(first.name, first.unit) if len(self.curves) == 1 else first.unit
        room = int(self.area.height())
        if self._metrics.horizontalAdvance(title) > room:
            title = self._metrics.elidedText(first.unit or title, Qt.TextElideMode.ElideRight, room)
        if title != self._title:
            self._title = title
            self.axis.setLabel(html.escape(title), color=self.axis.textPen().color().name())

    def ticks(self) -> tuple[float, list[float]]:
        """The step between labels, and their values."""
        low, high = self.axis.range
        return self.axis.tickValues(low, high, self.area.height())[0]

    def axis_width(self) -> int:
        step, values = self.ticks()
        labels = self.axis.tickStrings(values, 1, step)
        widest = max(map(self._metrics.horizontalAdvance, labels), default=0)
        return int(widest // 8 * 8 + 18 + (self._metrics.height() + 2) * bool(self._title))


def _within_reach(x: Floats, y: Floats, area: QRectF) -> tuple[Floats, Floats]:
    """Zoomed far in, points beyond the edges are farther than Qt can draw. Slide them nearer."""
    near = np.clip(x, area.left() - _REACH_PX, area.right() + _REACH_PX)
    if len(x) > 1:
        y = np.where(near == x, y, np.interp(near, x, y))
    return near, np.clip(y, -100 * _REACH_PX, 100 * _REACH_PX)


def arrange(curves: Sequence[Curve], stacked: bool) -> list[list[list[Curve]]]:
    """The subplots, top to bottom; in each, the curves of its left axis and then of its right."""
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.key if stacked else curve.axis, []).append(curve)
    if len(groups) <= 2 and not stacked:
        return [list(groups.values())] if groups else []
    return [[group] for group in groups.values()]

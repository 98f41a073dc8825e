"""The plot's vertical axes and its curves. Two axes share a subplot; more get a subplot each."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPalette

from plugins.feed.columns import heading
from plugins.feed.views.strokes import Curve, Strokes
from plugins.feed.views.time_axis import round_step
from plugins.feed.views.trace import Polyline, joins
from plugins.feed.views.wording import decimals_for, value_text, with_unit

_TICK_SPACING_PX = 28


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
        self._strokes = Strokes()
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
        self.titled = False  # whether its axis has room for its curve's name
        self._range: tuple[float, float] | None = None
        self._span = 0.0, 1.0

    def place(self, area: QRectF, axis_x: float, axis_width: int) -> None:
        self.area = area
        if self.axis.fixedWidth != axis_width:
            self.axis.setWidth(axis_width)
        self.axis.setGeometry(QRectF(axis_x, area.top(), axis_width, area.height()))

    def show_span(self, start: float, end: float) -> None:
        self._span = start, end
        self._fit()
        if list(self._range or (0, 1)) != self.axis.range:
            self.axis.setRange(*self._range or (0, 1))
        self._set_title()

    @property
    def lines(self) -> list[Polyline]:
        """What is drawn of each curve, with times from the left edge."""
        return [curve.line(*self._span, max(50, round(self.area.width()))) for curve in self.curves]

    def describe(self) -> str:
        """Each curve's range and gaps, within the span on show."""
        said, (start, end) = [], self._span
        for curve in self.curves:
            (time, values), silences = curve.trace.within(start - curve.shift, end - curve.shift)
            inside = curve.inside(time, start, end)
            if not len(values := values[inside]):
                said.append(f"{curve.name}, no readings")
                continue
            low, high = value_text(float(values.min())), value_text(float(values.max()))
            gaps = (
                int((~joins(time[inside], silences, (end - start) / self.area.width())).sum()) - 1
            )
            broken = f", with {gaps} gap{'s' * (gaps > 1)}" if gaps else ""
            said.append(f"{curve.name}, {low} to {with_unit(high, curve.unit)}{broken}")
        return f"{self.axis.orientation.title()} axis: {'; '.join(said)}"

    def y_of(self, value: Any) -> Any:
        low, high = self._range or (0, 1)
        return self.area.bottom() - (value - low) / (high - low) * self.area.height()

    def paint(self, painter: QPainter) -> None:
        self._strokes.paint(painter, self.curves, self.area, self._span, self._range or (0, 1))

    def _fit(self) -> None:
        """Hold every value in view. The range stays put while it is nearly right."""
        ranges = [found for curve in self.curves if (found := curve.range(*self._span))]
        if not ranges or ranges[0][0] == ranges[0][1]:  # the line may come from beyond the edges
            ranges = [r for curve in self.curves if (r := curve.range(*self._span, beyond=True))]
        if not ranges:
            return
        low, high = min(each[0] for each in ranges), max(each[1] for each in ranges)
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
        self.titled = self._metrics.horizontalAdvance(title) <= room
        if not self.titled:
            title = self._metrics.elidedText(first.unit, Qt.TextElideMode.ElideRight, room)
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


def arrange(curves: Sequence[Curve], stacked: bool) -> list[list[list[Curve]]]:
    """The subplots, top to bottom; in each, the curves of its left axis and then of its right."""
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.key if stacked else curve.axis, []).append(curve)
    if len(groups) <= 2 and not stacked:
        return [list(groups.values())] if groups else []
    return [[group] for group in groups.values()]

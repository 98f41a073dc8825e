"""The plot's vertical axes and its curves. Two axes share a lane; more get a lane each."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPalette

from plugins.feed.views.time_axis import round_step
from plugins.feed.views.trace import Line, Trace
from plugins.feed.views.wording import decimals_for

_TICK_SPACING_PX = 28
_SMOOTH_POINTS = 700  # Qt strokes lines wider than a pixel too slowly beyond this
_DOT_SPACING_PX = 12


class Curve(NamedTuple):
    key: str
    name: str
    unit: str
    colour: QColor
    trace: Trace
    shift: float  # what to add to its times to put them on the plot's scale
    axis: str  # curves that give the same text share an axis


class _ValueAxis(pg.AxisItem):  # type: ignore[misc]
    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        step = round_step((high - low) * min(0.45, _TICK_SPACING_PX / max(size, 1)))
        if high // step - low // step < 2:  # one label alone gives no scale
            step = round_step(step / 2.6)
        return [(step, (np.arange(np.ceil(low / step), high / step) * step + 0.0).tolist())]

    def tickStrings(self, values: list[float], scale: Any, spacing: float) -> list[str]:
        plain = 1e-7 < spacing < 1e7
        form = f".{decimals_for(spacing)}f" if plain else ".4g"
        return [format(value, form).replace("-", "−") for value in values]


class Scale:
    """One vertical axis, and the curves drawn against it."""

    def __init__(self, curves: Sequence[Curve], side: str, palette: QPalette, font: QFont) -> None:
        self.curves = list(curves)
        self.lines: list[Line] = []
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.axis = _ValueAxis(side, linkView=self.box, maxTickLength=0)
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
        self._items = [(pg.PlotCurveItem(), pg.ScatterPlotItem(pen=None, size=4)) for _ in curves]
        for curve, (line, dots) in zip(curves, self._items, strict=True):
            dots.setBrush(curve.colour)
            self.box.addItem(line, ignoreBounds=True)
            self.box.addItem(dots, ignoreBounds=True)

    def place(self, area: QRectF, axis_x: float, axis_width: int) -> None:
        self.box.setGeometry(area)
        if self.axis.fixedWidth != axis_width:
            self.axis.setWidth(axis_width)
        self.axis.setGeometry(QRectF(axis_x, area.top(), axis_width, area.height()))

    def draw(self, start: float, end: float, pixels: int) -> None:
        self.lines = []
        for curve, (item, dots) in zip(self.curves, self._items, strict=True):
            line = curve.trace.line(start - curve.shift, end - curve.shift, pixels)
            line = line._replace(time=line.time + (curve.shift - start))
            self.lines.append(line)
            smooth = len(line.time) < _SMOOTH_POINTS
            pen = pg.mkPen(curve.colour, width=1.5 if smooth else 1)
            item.setData(
                line.time,
                line.value,
                connect=line.joined,
                pen=pen,
                antialias=True,
                skipFiniteCheck=True,
            )
            item.setSegmentedLineMode("on" if smooth else "off")
            # Show where the samples are when they are far apart, and any that no line reaches.
            marked = ~line.joined & ~np.roll(line.joined, 1)
            marked |= len(line.time) * _DOT_SPACING_PX < pixels
            if marked.any() or dots.isVisible():
                dots.setData(line.time[marked], line.value[marked])
                dots.setVisible(bool(marked.any()))
        self._fit(end - start)
        self.box.setRange(xRange=(0, end - start), yRange=self._range or (0, 1), padding=0)
        self._set_title()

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
        title = first.unit
        if len(self.curves) == 1:
            title = f"{first.name} ({first.unit})" if first.unit else first.name
        room = int(self.box.height())
        if self._metrics.horizontalAdvance(title) > room:
            title = self._metrics.elidedText(first.unit or title, Qt.TextElideMode.ElideRight, room)
        if title != self._title:
            self._title = title
            self.axis.setLabel(html.escape(title), color=self.axis.textPen().color().name())

    def ticks(self) -> tuple[float, list[float]]:
        """The step between labels, and their values."""
        low, high = self.axis.range
        return self.axis.tickValues(low, high, self.box.height())[0]

    def axis_width(self) -> int:
        step, values = self.ticks()
        labels = self.axis.tickStrings(values, 1, step)
        widest = max(map(self._metrics.horizontalAdvance, labels), default=0)
        return int(widest // 8 * 8 + 18 + (self._metrics.height() + 2) * bool(self._title))


def arrange(curves: Sequence[Curve], stacked: bool) -> list[list[list[Curve]]]:
    """The lanes, top to bottom; in each, the curves of its left axis and then of its right."""
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.key if stacked else curve.axis, []).append(curve)
    if len(groups) <= 2 and not stacked:
        return [list(groups.values())] if groups else []
    return [[group] for group in groups.values()]

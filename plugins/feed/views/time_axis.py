"""The plot's horizontal axis: elapsed seconds, or a clock that turns into a calendar."""

import math
from typing import Any

import pyqtgraph as pg

from plugins.feed.views.wording import clock_text, decimals_for, time_unit, wall_clock

_DAY_S = 86_400
_CLOCK_STEPS_S = (
    *(1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800),
    *(3600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 168, 336, 672)),
)
_LABEL_SPACING_PX = 76


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def least_span(time: float) -> float:
    """The shortest that can be shown there: a float holds a date to a microsecond or so."""
    return max(1e-12, abs(time) * 6e-15)


def with_margins(first: float, last: float) -> tuple[float, float]:
    margin = (last - first) / 200 if last - first > least_span(last) else 0.5
    return first - margin, last + margin


class TimeAxis(pg.AxisItem):  # type: ignore[misc]
    """It counts from `origin`: Qt's transforms would lose microseconds counting from 1970."""

    def __init__(self) -> None:
        super().__init__("bottom", maxTickLength=0)
        self.setStyle(tickAlpha=0, tickTextOffset=0, hideOverlappingLabels=False)
        self.setPen(pg.mkPen(0, 0, 0, 0))
        self.origin = 0.0
        self.offset_s: float | None = None  # from UTC; None for elapsed time

    def ticks(self, start: float, end: float, pixels: float) -> tuple[float, list[float]]:
        """The step, and the times that get a label."""
        least = (end - start) * _LABEL_SPACING_PX / max(pixels, _LABEL_SPACING_PX)
        if least < 0.01 or (self.offset_s is not None and least < 1):
            least *= 1.4  # decimals make the labels longer
        step = round_step(least)
        if self.offset_s is not None and least > 1:
            in_days = round_step(least / _DAY_S) * _DAY_S
            step = next((size for size in _CLOCK_STEPS_S if size >= least), in_days)
        shift = self.offset_s or 0.0
        first, last = math.ceil((start + shift) / step), math.floor((end + shift) / step)
        return step, [count * step - shift for count in range(first, last + 1)]

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        step, times = self.ticks(self.origin + low, self.origin + high, size)
        return [(step, [time - self.origin for time in times])]

    def tickStrings(self, values: list[float], scale: Any, spacing: float) -> list[str]:
        times = [self.origin + value for value in values]
        if self.offset_s is not None:
            return [self._label(time, spacing, self.offset_s) for time in times]
        power, unit = time_unit(max([spacing, *map(abs, times)]))
        decimals = decimals_for(spacing * 10**power)
        return [f"{round(time * 10**power, decimals) + 0.0:.{decimals}f} {unit}" for time in times]

    def _label(self, time: float, step: float, offset_s: float) -> str:
        decimals = decimals_for(step)
        moment = wall_clock(round(time, decimals), offset_s)
        if moment is None:
            return ""
        if step >= 28 * _DAY_S:
            return f"{moment:%Y-%m-%d}"
        if step >= 60:
            midnight = moment.hour == moment.minute == 0
            return f"{moment.day} {moment:%b}" if midnight else f"{moment:%H:%M}"
        return clock_text(moment, decimals)

"""Curves of how each run differs from the first, worked out from every sample in view."""

import math
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import numpy as np

from live_objects import LimitExceeded, MusterError, Series, Tile
from plugins.feed.views.curves import Plotted, counterparts
from plugins.feed.views.reads import Chore, samples
from plugins.feed.views.strokes import Curve
from plugins.feed.views.trace import Points, Trace
from plugins.feed.views.zoom import Ends

_MOST_PAIRS = 16
_MARGINS = 0.05, 1, 20  # of the span, each tried if the last held no sample
_DENSE = 1000  # samples: among so many, an empty margin is a gap


class Differences:
    def __init__(self, tile: Tile, changed: Callable[[], None]) -> None:
        self.curves: list[Curve] = []
        self.remark = ""
        self._changed = changed
        self._plotted: Sequence[Plotted] = ()
        self._drawn: list[tuple[Curve, Plotted, Plotted]] = []
        self._span: Ends = 0, 1
        self._terms: object = None
        self._chore = Chore(tile, self._work_out, rest_s=0.3)

    def keep_up(self, plotted: Sequence[Plotted], span: Ends) -> None:
        terms = span, [(*each.curve[:5], each.extent()) for each in plotted]
        if not plotted:
            self.curves, self._drawn, self.remark = [], [], ""
        if terms != self._terms and (plotted or self._plotted):
            self._plotted, self._span, self._terms = plotted, span, terms
            self._chore()

    async def rows(self, span: Ends) -> list[Series]:
        """Every sample of the curves that are drawn, each in its later run, for an export."""
        (start, end), found = span, []
        for curve, first, other in self._drawn:
            base, column = await _around(first, span), other.channel.key.column
            query = {"start": start, "end": math.nextafter(end, math.inf), "channels": (column,)}
            async with aclosing(other.cache.batches(False, **query)) as batches:
                async for series in batches:
                    own = other.cache.channel_of(series, column) is other.channel
                    if own and len(base.time) and not isinstance(series.columns[column], list):
                        columns = {curve.name: _less(series.time, series.columns[column], base)}
                        units = {curve.name: curve.unit}
                        found.append(replace(series, columns=columns, units=units))
        return found

    async def _work_out(self) -> None:
        pairs, curves = _pairs(self._plotted), []
        remark = "no two runs share a channel" if self._plotted and not pairs else ""
        if len(pairs) > _MOST_PAIRS:
            remark = f"{_MOST_PAIRS} of {len(pairs)} differences"
        try:
            curves = [await self._difference(*pair) for pair in pairs[:_MOST_PAIRS]]
        except LimitExceeded:
            remark = "zoom in to see the difference"
        except MusterError as error:
            remark = str(error)
        if self._plotted:
            self.curves, self.remark = curves, remark
            self._drawn = [(curve, *pair) for curve, pair in zip(curves, pairs, strict=False)]
            self._changed()

    async def _difference(self, first: Plotted, other: Plotted) -> Curve:
        """At the later run's samples, with the first run's line taken off."""
        span, trace = self._span, Trace(4096)
        base, (time, value) = await _around(first, span), await _around(other, span)
        if len(base.time):
            trace.add(time, _less(time, value, base))
        curve = other.curve
        name = f"{curve.name} − {first.curve.name}"
        return Curve(f"Δ{curve.key}", name, curve.unit, curve.colour, trace, f"Δ{curve.axis}")


async def _around(plotted: Plotted, span: Ends) -> Points:
    """On the plot's scale, with the samples beyond the edges from which the line comes in."""
    (start, end), shift = span, plotted.curve.shift
    first, last = plotted.extent() or span
    for share in _MARGINS:
        margin = (end - start) * share
        ends = start - margin - shift, end + margin - shift
        time, value = await samples(plotted.cache, plotted.channel, *ends)
        time = time + shift
        reached = len(time) and time[0] <= max(start, first) and time[-1] >= min(end, last)
        if reached or len(time) > _DENSE:
            break
    return Points(time, value)


def _less(time: Any, value: Any, base: Points) -> Any:
    return value - np.interp(time, base.time, base.value, np.nan, np.nan)


def _pairs(plotted: Sequence[Plotted]) -> list[tuple[Plotted, Plotted]]:
    caches = [each.cache for each in plotted]
    left = sorted(
        plotted,
        key=lambda e: (
            bool(e.cache.into),
            caches.index(e.cache),
            -e.cache.channels.runs_ago(e.channel.key),
        ),
    )
    pairs = []
    while left:
        first, *left = left
        twins = [each for each in counterparts(first, [first, *left]) if each is not first]
        pairs += [(first, each) for each in twins]
        left = [each for each in left if not any(each is twin for twin in twins)]
    return pairs

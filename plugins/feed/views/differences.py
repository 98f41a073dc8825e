"""Curves of how each run differs from the first, worked out from every sample in view."""

from collections.abc import Callable, Sequence

import numpy as np

from live_objects import LimitExceeded, MusterError, Tile
from plugins.feed.views.curves import Plotted, counterparts
from plugins.feed.views.reads import Chore, samples
from plugins.feed.views.strokes import Curve
from plugins.feed.views.trace import Trace
from plugins.feed.views.zoom import Ends

_MOST_PAIRS = 16


class Differences:
    def __init__(self, tile: Tile, changed: Callable[[], None]) -> None:
        self.curves: list[Curve] = []
        self.remark = ""
        self._changed = changed
        self._plotted: Sequence[Plotted] = ()
        self._span: Ends = 0, 1
        self._terms: object = None
        self._chore = Chore(tile, self._work_out, rest_s=0.3)

    def keep_up(self, plotted: Sequence[Plotted], span: Ends) -> None:
        terms = span, [(*each.curve[:5], each.extent()) for each in plotted]
        if not plotted:
            self.curves, self.remark = [], ""
        if terms != self._terms and (plotted or self._plotted):
            self._plotted, self._span, self._terms = plotted, span, terms
            self._chore()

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
            self._changed()

    async def _difference(self, first: Plotted, other: Plotted) -> Curve:
        """At the later run's samples, with the first run's line taken off."""
        (start, end), points = self._span, []
        for each in (first, other):
            shift, margin = each.curve.shift, (end - start) / 20
            span = start - margin - shift, end + margin - shift
            time, value = await samples(each.cache, each.channel, *span)
            points.append((time + shift, value))
        (base_time, base), (time, value) = points
        trace = Trace(4096)
        if len(base):
            trace.add(time, value - np.interp(time, base_time, base, np.nan, np.nan))
        curve = other.curve
        name = f"{curve.name} − {first.curve.name}"
        return Curve(f"Δ{curve.key}", name, curve.unit, curve.colour, trace, f"Δ{curve.axis}")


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

"""What a view asks of a port beyond what its cache holds: more detail, and exact samples."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import aclosing
from typing import Any

import numpy as np

from live_objects import LimitExceeded, MusterError, Series, Tile
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.trace import FINER, Detail, Points, Trace

MOST_SAMPLES = 2_000_000  # of one channel, held at once
_FEW_POINTS = 256

Sample = tuple[float, float | str]


class Chore:
    """Call it, and `work` runs soon: once for all calls until then, and never twice at a time."""

    def __init__(self, tile: Tile, work: Callable[[], Awaitable[None]], rest_s: float = 0) -> None:
        self.refusal = ""  # why it failed the last time
        self._due = asyncio.Event()
        tile.spawn(self._serve(work, rest_s))

    def __call__(self) -> None:
        self._due.set()

    async def _serve(self, work: Callable[[], Awaitable[None]], rest_s: float) -> None:
        while await self._due.wait():
            self._due.clear()
            try:
                await work()
                self.refusal = ""
            except MusterError as error:
                self.refusal = str(error)
            await asyncio.sleep(rest_s)


async def _parts(
    cache: SeriesCache, channels: Collection[Channel], start: float, end: float, **query: Any
) -> AsyncIterator[tuple[Channel, Series, Any]]:
    """Each batch's values of each of some channels, with both ends included."""
    columns = tuple({channel.key.column for channel in channels})
    query |= {"start": start, "end": math.nextafter(end, math.inf), "channels": columns}
    async with aclosing(cache.batches(False, **query)) as batches:
        async for series in batches:
            for column, values in series.columns.items():
                if (channel := cache.channel_of(series, column)) and channel in channels:
                    yield channel, series, values


async def add_detail(
    cache: SeriesCache, channels: Collection[Channel], start: float, end: float, pixels: int
) -> None:
    """Lay over their traces what a span needs, and some on each side for panning."""
    traces = {channel: channel.trace for channel in channels if channel.trace}
    if not (extents := [extent for trace in traces.values() if (extent := trace.extent())]):
        return
    editions = {channel: trace.edition for channel, trace in traces.items()}
    first = min(extent[0] for extent in extents)
    last = max(trace.rough_until for trace in traces.values())
    step, margin = (end - start) / pixels / FINER, (end - start) / 2
    while (low := max(start - margin, first)) <= (high := min(end + margin, last)):
        steps = max(_FEW_POINTS, min(math.ceil((high - low) / step), 4 * pixels))
        found = {channel: Trace(2 * steps, steps) for channel in traces}
        counts = dict.fromkeys(traces, 0)
        async for channel, series, values in _parts(cache, traces, low, high, points=steps):
            if not isinstance(values, list):
                found[channel].add(series.time, values, rough=series.provenance.thinned)
                counts[channel] += len(values)
        # Zoomed in between two samples, the line comes from beyond the edges.
        if max(counts.values()) < _FEW_POINTS and (low > first or high < last):
            margin *= 8
            continue
        for channel, trace in found.items():
            rough = trace.rough_until > -math.inf
            traces[channel].lay(Detail(low, high, step * rough, trace, editions[channel]))
        return


async def samples(cache: SeriesCache, channel: Channel, start: float, end: float) -> Points:
    """Every number in a span, in order of time."""
    times, values, count = [np.empty(0)], [np.empty(0)], 0
    async for _, series, part in _parts(cache, [channel], start, end):
        if (count := count + len(part)) > MOST_SAMPLES:
            raise LimitExceeded(f"Zoom in to under {MOST_SAMPLES:,} samples.")
        if not isinstance(part, list):
            times.append(series.time[held := np.isfinite(part)])
            values.append(part[held])
    order = (time := np.concatenate(times)).argsort(kind="stable")
    return Points(time[order], np.concatenate(values)[order])


async def samples_before(
    cache: SeriesCache, channels: Collection[Channel], time: float
) -> dict[Channel, Sample]:
    """The last that each channel had by a time. A thinned reading finds when that was."""
    found: dict[Channel, Sample] = {}
    rough: set[Channel] = set()

    async def look(among: Collection[Channel], start: float, end: float, **query: Any) -> None:
        async for channel, series, values in _parts(cache, among, start, end, **query):
            texts = isinstance(values, list)
            held = np.flatnonzero([bool(each) for each in values] if texts else np.isfinite(values))
            if len(held):
                row = held[len(held) - 1 - series.time[held][::-1].argmax()]
                if (at := float(series.time[row])) >= found.get(channel, (at,))[0]:
                    found[channel] = at, values[row] if texts else float(values[row])
                    (rough.add if series.provenance.thinned else rough.discard)(channel)

    await look(channels, -math.inf, time, points=4)
    for at in {found[channel][0] for channel in rough}:
        await look([channel for channel in rough if found[channel][0] == at], at, at)
    return found


async def reach(cache: SeriesCache, channel: Channel, level: float) -> tuple[float, float] | None:
    """The times of a channel's first and last sample at or above a level."""
    ends = []
    for way in (1, -1):
        start, end = -math.inf, math.inf
        # Thinned rows keep every peak, so each reading narrows it down to a step or two.
        for points in (1000, 1000, None):
            times, high = [np.empty(0)], [np.empty(0)]
            async for _, series, values in _parts(cache, [channel], start, end, points=points):
                if not isinstance(values, list):
                    times.append(series.time)
                    high.append(series.time[values >= level])
            if not len(found := np.concatenate(high)):
                return None
            time, at = np.concatenate(times), float(way * (way * found).min())
            before, after = time[time < at], time[time > at]
            start, end = before.max() if len(before) else at, after.min() if len(after) else at
        ends.append(at)
    return ends[0], ends[1]

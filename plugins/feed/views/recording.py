"""What a view knows of a feed: its newest rows and their age and, for a plot, all its history.

Rows are read newest first, so a latecomer sees the present at once and the past fills in. A
laptop that keeps no feeds leases a thinner rate instead.
"""

import asyncio
import bisect
import itertools
import math
import statistics
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from live_objects import LiveObject, Record, Series
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.model import Feed, finite
from plugins.feed.packing import unpack
from plugins.feed.rows import join, numeric, take
from plugins.feed.thinning import watch
from plugins.feed.views.spill import Spill
from plugins.feed.views.trace import Trace
from plugins.feed.views.wording import local_offset_s

Order = tuple[Any, ...]
_STALE_AFTER_S = 3.0
_STALE_AFTER_INTERVALS = 3
_WORK_SLICE_S = 0.008
_LOT_RECORDS = 64
_RECORDS_FOR_THE_LATEST = 2000


@dataclass
class Channel:
    """A column's latest value."""

    column: str
    unit: str = ""
    value: float | str | None = None
    lowest: float = math.inf
    highest: float = -math.inf
    live: bool = False
    order: Order = ()
    heard: list[float] = field(default_factory=list)  # the last few times, on the monotonic clock

    @property
    def stale_s(self) -> float | None:
        """How long it has been silent, once that is longer than usual for it."""
        if not self.live or not self.heard:
            return None
        age_s = time.monotonic() - self.heard[-1]
        usual_s = statistics.median_low([b - a for a, b in itertools.pairwise(self.heard)] or [0])
        return age_s if age_s > max(_STALE_AFTER_S, _STALE_AFTER_INTERVALS * usual_s) else None


class Recording:
    def __init__(self, source: LiveObject, changed: Callable[[], None], *, history: bool) -> None:
        self.source = source
        self.feed = source if isinstance(source, Feed) else None
        self.channels: dict[str, Channel] = {}
        self.traces: dict[str, Trace] = {}
        self.relative = False
        self.began_empty = False
        self.rows = 0  # how many have been read; without `history`, not all
        self.thinned = not source.team.keep_feeds
        self._changed = changed
        self._spill = Spill() if history else None
        self._recent: list[tuple[Order, Series]] = []
        self._recent_rows = 0
        self._newest_published = self._forgotten_at = -math.inf
        self._offsets: dict[str, float] = {}
        self._offsets_read = -math.inf
        self._shown = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None

    def label(self, column: str) -> tuple[str, str]:
        """The name and unit to show. A lone channel with no real name goes by its feed's."""
        unit = self.channels[column].unit
        name, unit = self.feed.channel(column, unit) if self.feed else (column, unit)
        nameless = name == column and len(self.channels) == 1 and name in ("value", "column 2")
        return self.source.name if nameless else name, unit

    def extent(self) -> tuple[float, float] | None:
        spans = [span for trace in self.traces.values() if (span := trace.extent())]
        return (min(span[0] for span in spans), max(span[1] for span in spans)) if spans else None

    def utc_offset_s(self, at: float) -> float:
        """A log's times are shown as it wrote them; live ones on this laptop's clock."""
        offset_s = finite(self.feed.settings.get("utc_offset_s")) if self.feed else None
        return offset_s if offset_s is not None and abs(offset_s) < 86_400 else local_offset_s(at)

    def recent(self) -> list[Series]:
        """The newest rows, oldest first. Only a recording without `history` keeps them."""
        return [series for _, series in self._recent]

    def set_shown(self, shown: bool) -> None:
        """Out of sight, a recording reads nothing and leases nothing."""
        if shown:
            self._shown.set()
        else:
            self._shown.clear()
            if self._reading:
                self._reading.cancel()

    async def run(self, port: AsyncIterator[Series] | None = None) -> None:
        """Follow the feed, or the port of an object that is not one."""
        try:
            await (self._read_port(port) if port else self._read_feed())
        finally:
            if self._reading:
                self._reading.cancel()
            if self._spill:
                self._spill.close()

    async def _read_port(self, port: AsyncIterator[Series]) -> None:
        async for series in port:
            self._take(series, (self.rows,), live=False, heard=time.monotonic(), published=0)
            await self._shown.wait()

    async def _read_feed(self) -> None:
        feed = self.feed
        assert feed is not None
        await self._shown.wait()
        self.began_empty = await anext(feed.samples.read(newest_first=True), None) is None
        self._changed()
        if self._spill or self.thinned:
            async for records in feed.samples.read(follow=not self.thinned, newest_first=True):
                await self._take_records(records)
                await self._shown.wait()
        while await self._shown.wait():
            self._reading = asyncio.create_task((self._watch if self.thinned else self._tail)(feed))
            await asyncio.wait([self._reading])
            if not self._reading.cancelled():
                self._reading.result()

    async def _tail(self, feed: Feed) -> None:
        """Just enough of the past to fill a table, then arrivals."""
        arrivals: deque[Record[Batch]] = deque(maxlen=_RECORDS_FOR_THE_LATEST)
        arrived = asyncio.Event()

        def hear(records: Sequence[Record[Batch]]) -> None:
            arrivals.extend(records)
            arrived.set()

        unsubscribe = feed.samples.subscribe(hear)
        try:
            rows = 0
            async for records in feed.samples.read(newest_first=True):
                await self._take_records(records)
                rows += sum(record.value.rows for record in records)
                if rows >= limits.TABLE_ROWS:
                    break
            while await arrived.wait():
                arrived.clear()
                await self._take_records([arrivals.popleft() for _ in range(len(arrivals))])
        finally:
            unsubscribe()

    async def _watch(self, feed: Feed) -> None:
        async with aclosing(watch(feed, feed.watch_rate_hz)) as reports:
            async for series in reports:
                now = time.monotonic()
                self._take(series, (math.inf, now), live=True, heard=now, published=time.time())

    async def _take_records(self, records: Sequence[Record[Batch]]) -> None:
        pause_at = time.thread_time() + _WORK_SLICE_S
        for lot in self._lots(records):
            newest = lot[0]
            heard = time.monotonic() - self._age_s(newest)
            for series in join(list(unpack(record.value for record in reversed(lot)))):
                self._take(series, newest.order, newest.value.live, heard, newest.time)
            if time.thread_time() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.thread_time() + _WORK_SLICE_S

    def _lots(self, records: Sequence[Record[Batch]]) -> Iterator[list[Record[Batch]]]:
        """Newest first. A plot takes old, small batches together, which is several times faster."""
        lot: list[Record[Batch]] = []
        reach_s = 0.0
        for record in sorted(records, key=lambda record: record.order, reverse=True):
            if lot and (len(lot) == _LOT_RECORDS or not 0 <= lot[0].time - record.time < reach_s):
                yield lot
                lot = []
            if not lot and self._spill:
                reach_s = self._age_s(record) / 20  # so that no age is off by more than 5%
            lot.append(record)
        if lot:
            yield lot

    def _age_s(self, record: Record[Batch]) -> float:
        """By the writer's clock, corrected by its measured offset from ours."""
        if time.monotonic() - self._offsets_read > 1:
            self._offsets_read = time.monotonic()
            links = self.source.team.status().links
            self._offsets |= {link.peer.member.id: link.clock_offset_s or 0.0 for link in links}
        return max(0.0, time.time() + self._offsets.get(record.member.id, 0.0) - record.time)

    def _take(
        self, series: Series, order: Order, live: bool, heard: float, published: float
    ) -> None:
        if not len(series.time) or not (self._spill or self._keep_if_recent(order, series)):
            return
        self.relative = series.relative if not self.rows else self.relative
        self.rows += len(series.time)
        for column, values in series.columns.items():
            if column not in self.channels and len(self.channels) == limits.COLUMNS:
                continue
            channel = self.channels.setdefault(column, Channel(column))
            channel.unit = channel.unit or series.units.get(column, "")
            latest: float | str | None = None
            if isinstance(values, list):
                latest = next(filter(None, reversed(values)), None)
            elif len(held := values[np.isfinite(values)]):
                latest = float(held[-1])
                channel.lowest = min(channel.lowest, float(held.min()))
                channel.highest = max(channel.highest, float(held.max()))
            if latest is not None:
                channel.heard = sorted([*channel.heard, heard])[-6:]
                if order >= channel.order:
                    channel.value, channel.live, channel.order = latest, live, order
        if self._spill:
            self._add_to_traces(series, published, self._spill)
        self._changed()

    def _keep_if_recent(self, order: Order, series: Series) -> bool:
        """Returns False for rows that are held already, as after a tile was out of sight."""
        index = bisect.bisect_left(self._recent, order, key=lambda piece: piece[0])
        if index < len(self._recent) and self._recent[index][0] == order:
            return False
        tail = take(series, slice(-limits.TABLE_ROWS, None))
        self._recent.insert(index, (order, tail))
        self._recent_rows += len(tail.time)
        while self._recent_rows - len(self._recent[0][1].time) >= limits.TABLE_ROWS:
            self._recent_rows -= len(self._recent.pop(0)[1].time)
        return True

    def _add_to_traces(self, series: Series, published: float, spill: Spill) -> None:
        for column, values in numeric(series).items():
            if column in self.channels:
                if column not in self.traces:
                    self.traces[column] = Trace(spill)
                self.traces[column].add(series.time, values, published)
        self._newest_published = max(self._newest_published, published)
        retention_s = self.feed.retention_s if self.feed else None
        if retention_s and self._newest_published - self._forgotten_at > retention_s / 10:
            self._forgotten_at = self._newest_published
            for trace in self.traces.values():
                trace.forget(self._newest_published - retention_s)

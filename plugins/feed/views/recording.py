"""What a view knows of a feed: its newest rows and their age and, for a plot, all its history.

Rows are read newest first, so a latecomer sees the present at once and the past fills in. A
laptop that keeps no feeds leases a thinner rate instead.
"""

import asyncio
import bisect
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, suppress

from live_objects import LiveObject, MusterError, Record, Series
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.columns import Order
from plugins.feed.model import Feed, finite
from plugins.feed.rows import join, take
from plugins.feed.thinning import watch
from plugins.feed.views.channels import Channel, Channels, Key
from plugins.feed.views.spill import Spill
from plugins.feed.views.trace import Trace
from plugins.feed.views.wording import local_offset_s

_WORK_SLICE_S = 0.008
_LOOK_S = 1.0
_LOT_RECORDS = 64
_RECORDS_FOR_THE_LATEST = 2000
_CORRECTION_S = 0.5  # a smaller one is not worth reading everything again


class Recording:
    def __init__(self, source: LiveObject, changed: Callable[[], None], *, history: bool) -> None:
        self.source = source
        self.feed = source if isinstance(source, Feed) else None
        self.began_empty = False
        self.refusal = ""  # why its port gives no more
        self._clock = source.team.clock
        self._changed = changed
        self._history = history
        self._shown = asyncio.Event()
        self._outdated = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        self._clear()

    def _clear(self) -> None:
        self.channels = Channels()
        self.rows = 0  # how many have been read; without `history`, not all
        self.from_the_start = False  # whether that includes the very first
        self._kept = self.source.team.keep_feeds
        self.thinned = bool(self.feed) and not self._kept
        self._spill = Spill() if self._history else None
        self._recent: list[tuple[Order, Series]] = []
        self._recent_rows = 0
        self._newest_published = self._forgotten_at = -math.inf
        # What its times and units rest on: if any of this changes, it is read afresh.
        self._units: dict[tuple[str, str], str] = {}
        self._times: dict[tuple[bytes, bool], tuple[Record[Batch], float]] = {}
        self._clock_ahead_s = self._clock.now() - self._clock.steady_s()

    def name(self, column: str) -> str:
        """The name to show. A lone channel with no real name goes by its feed's."""
        name = self.feed.channel(column)[0] if self.feed else column
        lone = len(self.channels.senders) == 1
        return self.source.name if lone and name == column in ("value", "column 2") else name

    def label(self, channel: Channel) -> str:
        """Its name, and its sender if the column has several."""
        key, senders = channel.key, self.channels.senders[channel.key.column]
        sender = self.channels.sender_text(key.sender, senders) if len(senders) > 1 else ""
        return " · ".join(filter(None, (self.name(key.column), sender)))

    def unit(self, column: str, published: str) -> str:
        if (column, published) not in self._units:
            shown = self.feed.channel(column, published)[1] if self.feed else published
            self._units[column, published] = shown
        return self._units[column, published]

    def extent(self) -> tuple[float, float] | None:
        traces = (channel.trace for channel in self.channels.values())
        spans = [span for trace in traces if trace and (span := trace.extent())]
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

    async def run(self, port: Callable[[], AsyncIterator[Series]] | None = None) -> None:
        """Follow the feed, or the port of an object that is not one."""
        stops = [self._clock.subscribe(self._check_times)]
        if self.feed:
            stops.append(self.feed.settings.subscribe(self._check_units))
        try:
            while True:
                async with asyncio.TaskGroup() as tasks:
                    reading = tasks.create_task(self._read(port))
                    await self._until_outdated()
                    reading.cancel()
                self._outdated.clear()
                self._clear()
        finally:
            for stop in stops:
                stop()

    async def _until_outdated(self) -> None:
        """Nothing announces a change of `keep_feeds`, so it is looked at now and then."""
        while self._kept == self.source.team.keep_feeds and not self._outdated.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_S):
                    await self._outdated.wait()

    def _check_times(self) -> None:
        moved = [record.time - was for record, was in self._times.values()]
        moved.append(self._clock.now() - self._clock.steady_s() - self._clock_ahead_s)
        if max(map(abs, moved)) > _CORRECTION_S:
            self._outdated.set()

    def _check_units(self, _keys: object) -> None:
        assert self.feed is not None
        if any(self.feed.channel(*published)[1] != unit for published, unit in self._units.items()):
            self._outdated.set()

    async def _read(self, port: Callable[[], AsyncIterator[Series]] | None) -> None:
        spill = self._spill
        try:
            await (self._read_port(port()) if port else self._read_feed())
            await asyncio.Future()  # what was read stays on show, and needs its spill
        finally:
            if self._reading:
                self._reading.cancel()
            if spill:
                spill.close()

    async def _read_port(self, port: AsyncIterator[Series]) -> None:
        self.from_the_start, self.refusal = True, ""
        try:
            async for series in port:
                self.thinned |= series.provenance.thinned
                self._take(series, (self.rows,), published=0)
                await self._shown.wait()
        except MusterError as error:
            self.refusal = str(error)
            self._changed()

    async def _read_feed(self) -> None:
        feed = self.feed
        assert feed is not None
        await self._shown.wait()
        self.began_empty = await anext(feed.samples.read(newest_first=True), None) is None
        self._changed()
        if self._spill or self.thinned:
            self.from_the_start = feed.whole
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
                    self.from_the_start = False
                    break
            else:
                self.from_the_start = True
                self._changed()
            while await arrived.wait():
                arrived.clear()
                await self._take_records([arrivals.popleft() for _ in range(len(arrivals))])
        finally:
            unsubscribe()

    async def _watch(self, feed: Feed) -> None:
        async with aclosing(watch(feed, feed.watch_rate_hz)) as reports:
            async for series in reports:
                member, now = feed.team.member(series.provenance.member), self._clock.now()
                self.channels.members[member.id] = member.name
                self._take(series, (math.inf, now, self.rows), published=now)

    async def _take_records(self, records: Sequence[Record[Batch]]) -> None:
        assert self.feed is not None
        await (stored := self.feed.stored).prepare(records)
        pause_at = time.thread_time() + _WORK_SLICE_S
        for lot in self._lots(records):
            newest = lot[0]
            self._note_writer(newest)
            pieces = [series for record in reversed(lot) for series in stored.series(record)]
            for index, series in enumerate(join(pieces)):
                self._take(series, (*newest.order, index), newest.time)
            if time.thread_time() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.thread_time() + _WORK_SLICE_S

    def _note_writer(self, record: Record[Batch]) -> None:
        """Keep its first and last record, to see whether a correction moves either."""
        for last in (False, True):
            held = self._times.get(key := (record.order[1], last))
            if held is None or (record.order > held[0].order) == last:
                self._times[key] = record, record.time
                if last and (held or record.member.id not in self.channels.members):
                    self.channels.members[record.member.id] = record.member.name

    def _lots(self, records: Sequence[Record[Batch]]) -> Iterator[list[Record[Batch]]]:
        """Newest first. A plot takes old, small batches together, which is several times faster."""
        lot: list[Record[Batch]] = []
        reach_s = 0.0
        for record in sorted(records, key=lambda record: record.order, reverse=True):
            if lot and not (
                len(lot) < _LOT_RECORDS
                and record.order[1] == lot[0].order[1]
                and 0 <= lot[0].stamp - record.stamp < reach_s
            ):
                yield lot
                lot = []
            if not lot and self._spill:
                reach_s = record.age_s / 20  # too little to hide that a sender has gone silent
            lot.append(record)
        if lot:
            yield lot

    def _take(self, series: Series, order: Order, published: float) -> None:
        if not len(series.time) or not (self._spill or self._keep_if_recent(order, series)):
            return
        self.rows += len(series.time)
        sender, run = series.provenance.sender, series.provenance.run
        self.channels.runs.note(sender, run, order)
        for column, values in series.columns.items():
            unit = series.units.get(column, "")
            key = Key(column, self.unit(column, unit), sender, run, series.relative)
            if channel := self.channels.find(key, unit, order):
                channel.take(values, series, order)
                if self._spill and not isinstance(values, list):
                    channel.trace = channel.trace or Trace(self._spill)
                    channel.trace.add(series.time, values, published)
        if self._spill:
            self._forget_old(published)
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

    def _forget_old(self, published: float) -> None:
        """As the feed does when rows are published. No time to come makes the present old."""
        retention_s = self.feed.retention_s if self.feed else None
        if not retention_s:
            return
        newest = max(self._newest_published, min(published, self._clock.now()))
        self._newest_published = newest
        if newest - self._forgotten_at > retention_s / 10:
            self._forgotten_at = newest
            for channel in self.channels.values():
                if channel.trace:
                    channel.trace.forget(newest - retention_s)

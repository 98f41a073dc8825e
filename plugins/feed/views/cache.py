"""What a view knows of a series: its newest rows and their age and, for a plot, an outline of all.

A type whose series comes from a bulky log says so with `logged_series`. A plot asks that for a
summary of its past, and a laptop that keeps no feeds leases a lower rate instead. Any other port
is read whole, in its own order.
"""

import asyncio
import bisect
import math
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from live_objects import (
    Hooks,
    LiveObject,
    MusterError,
    NotFound,
    Record,
    Series,
    Traits,
    Wire,
    basis_of,
    filter_of,
)
from plugins.feed import limits
from plugins.feed.checking import checked
from plugins.feed.columns import Order
from plugins.feed.model import Feed
from plugins.feed.rows import take
from plugins.feed.views.channels import Channel, Channels, Key
from plugins.feed.views.trace import FINER, Trace
from plugins.feed.views.wording import local_offset_s

_WORK_SLICE_S = 0.008
_OUTLINE_STEPS = 256  # few, as a log may have thousands of channels; those on show get more
_FEW_CHANNELS = 16  # so few are outlined as finely as the plot needs, to save reading them again
_NEWEST_ROWS = 200  # enough to learn each channel's pace
_RELOAD_S = 0.5
_CORRECTION_S = 0.5  # a smaller one is not worth reading everything again


class SeriesCache:
    def __init__(
        self,
        source: LiveObject,
        changed: Callable[[], None],
        *,
        history: bool,
        into: LiveObject | None = None,
    ) -> None:
        """With `into`, it holds what passes along the wire to that object."""
        self.source, self.into = source, into
        self._converted = filter_of(into, Wire(source.id, "series")).units if into else ()
        self.feed = source if isinstance(source, Feed) else None  # for the settings that it has
        self.began_empty = False
        self._hooks, self._logged = Hooks(source), Traits.of(source).logged_series
        self._clock = source.team.clock
        self._changed = changed
        self._history = history
        self._shown = asyncio.Event()
        self._outdated, self._ready = asyncio.Event(), asyncio.Event()
        self.reloading = False
        """Whether it is reading afresh, as after a seek. A view keeps its picture meanwhile."""
        self.reloaded: Callable[[], None] = changed
        self.pixels = 0
        """The width of its plot, once that has been drawn."""
        self._reading: asyncio.Task[None] | None = None
        self._clear()

    def _clear(self) -> None:
        self.channels = Channels()
        self.refusal = ""  # why its port gives no more
        self.rows = 0  # how many have been read; without `history` or if `summarised`, not all
        self.summarised = False
        self.from_the_start = False  # whether that includes the very first
        self.thinned = self._logged and not self.source.team.keep_feeds
        self.complete = False  # whether this laptop has every row, though new ones come thinned
        self._recent: list[tuple[Order, Series]] = []
        self._recent_rows = 0
        self._newest_published = self._forgotten_at = -math.inf
        # What its times and units rest on: if any of this changes, it is read afresh.
        self._units: dict[tuple[str, str], str] = {}
        self._times: dict[tuple[bytes, bool], tuple[Record[Any], float]] = {}
        self._edition = self._terms()
        self._clock_ahead_s = self._clock.now() - self._clock.steady_s()

    def name(self, column: str) -> str:
        return self.feed.channel(column)[0] if self.feed else column

    def channel_of(self, series: Series, column: str) -> Channel | None:
        sender, unit = series.provenance.sender, self.unit(column, series.units.get(column, ""))
        unit = self.channels.units.of(sender, column, unit)
        return self.channels.get(Key(column, unit, sender, series.provenance.run, series.relative))

    def label(self, channel: Channel) -> str:
        """Its name, and its sender if the column has several."""
        key, senders = channel.key, self.channels.senders[channel.key.column]
        sender = self.channels.sender_text(key.sender, senders) if len(senders) > 1 else ""
        return " · ".join(filter(None, (self.name(key.column), sender)))

    def unit(self, column: str, published: str) -> str:
        if published in self._converted:
            return published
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
        offset_s = self.feed.utc_offset_s if self.feed else None
        return local_offset_s(at) if offset_s is None else offset_s

    def recent(self) -> list[Series]:
        """The newest rows, oldest first. Only a cache without `history` keeps them."""
        return [series for _, series in self._recent]

    def set_shown(self, shown: bool) -> None:
        """Out of sight, a cache reads nothing and leases nothing."""
        if shown:
            self._shown.set()
        else:
            self._shown.clear()
            if self._reading:
                self._reading.cancel()

    async def run(self) -> None:
        stops = [self._clock.subscribe(self._check_times), self.source.subscribe(self._notice)]
        if self.feed:
            stops.append(self.feed.settings.subscribe(self._check_units))
        try:
            while True:
                async with asyncio.TaskGroup() as tasks:
                    reading = tasks.create_task(self._read())
                    if self.reloading:  # a dragged time bar would never let it finish
                        with suppress(TimeoutError):
                            await asyncio.wait_for(self._ready.wait(), _RELOAD_S)
                        self.reloading = False
                        self.reloaded()
                    await self._outdated.wait()
                    reading.cancel()
                self._outdated.clear()
                self._ready.clear()
                self._clear()
                self.reloading = True
        finally:
            for stop in stops:
                stop()

    async def read_once(self) -> None:
        """In place of `run`: what the port holds now."""
        self.set_shown(True)
        if not self._logged:
            await self._take_all(False)
        elif self._history:
            await self._take_outline(False)
        else:
            await self._take_newest(False, joined=True)

    def _outdate(self) -> None:
        self.reloading = True  # at once, or a frame would be spent on what is about to go
        self._outdated.set()

    def _check_times(self) -> None:
        moved = [record.time - was for record, was in self._times.values()]
        moved.append(self._clock.now() - self._clock.steady_s() - self._clock_ahead_s)
        if max(map(abs, moved)) > _CORRECTION_S:
            self._outdate()

    def _notice(self, _change: object) -> None:
        self.check_edition()
        self._changed()

    def check_edition(self) -> None:
        """Call it now and then, as nothing announces a change of `keep_feeds`."""
        if self._terms() != self._edition:
            self._outdate()

    def _terms(self) -> object:
        retention_s = self.feed.retention_s if self.feed and self._history else None
        return self._hooks.port_edition(), self.source.team.keep_feeds, retention_s

    def _check_units(self, _keys: object) -> None:
        assert self.feed is not None
        if any(self.feed.channel(*published)[1] != unit for published, unit in self._units.items()):
            self._outdate()

    async def _read(self) -> None:
        try:
            await self._shown.wait()
            try:
                await (self._read_newest_first() if self._logged else self._read_in_order())
            except MusterError as error:
                self.refusal = str(error)
                self._changed()
            await asyncio.Future()  # what was read stays on show
        finally:
            if self._reading:
                self._reading.cancel()

    async def _read_in_order(self) -> None:
        self.began_empty = self.from_the_start = True
        self._changed()
        await self._take_all(True)

    async def _take_all(self, follow: bool) -> None:
        async with aclosing(self.batches(follow)) as batches:
            async for series in batches:
                self.thinned |= series.provenance.thinned
                self._take(series, self.rows)

    async def _read_newest_first(self) -> None:
        self.began_empty = not await self._holds(1)
        if self.began_empty:
            self._ready.set()
        self._changed()
        if self.thinned:
            description = await self._hooks.describe("series", recent=True)
            self.from_the_start = self.complete = description.complete
            await self._take_newest(False, joined=self._history)
        elif self._history:
            await self._take_outline(True)
        while await self._shown.wait():
            self._reading = asyncio.create_task(self._follow_in_sight())
            await asyncio.wait([self._reading])
            if not self._reading.cancelled():
                self._reading.result()

    async def _take_outline(self, follow: bool) -> None:
        rows = 0
        async with aclosing(self.batches(False, newest_first=True, latest=_NEWEST_ROWS)) as newest:
            async for series in newest:
                self._take(series, -rows, drawn=False)
                if (rows := rows + len(series.time)) >= _NEWEST_ROWS:
                    break
        if self.feed and follow:
            self.feed.flush()
            held = self.feed.samples.cursor()
            steps = math.ceil(self.pixels * FINER) * (len(self.channels) <= _FEW_CHANNELS)
            steps = max(steps, _OUTLINE_STEPS)
            length_s = await self._take_summary(False, points=steps)
            for trace in filter(None, (channel.trace for channel in self.channels.values())):
                trace.finest_pixel = length_s / steps * FINER
            self._ready.set()
            await self._take_summary(True, after=held)
        else:  # it may have no summary to give, and then its present should come first
            await self._take_summary(follow, points=_OUTLINE_STEPS, newest_first=not self.feed)

    async def _take_summary(self, follow: bool, **query: Any) -> float:
        """Returns how much time the rows span, with those that no trace holds."""
        first, last = math.inf, -math.inf
        async with aclosing(self.batches(follow, **query)) as batches:
            async for series in batches:
                self.summarised |= series.provenance.thinned
                self._take(series, self.rows, rough=series.provenance.thinned)
                if len(series.time):
                    first, last = min(first, series.time[0]), max(last, series.time[-1])
        return abs(last - first)

    async def _follow_in_sight(self) -> None:
        if self.thinned:
            await self._take_newest(True, latest=0)
        else:  # just enough of the past to fill a table
            self.from_the_start = not await self._holds(limits.TABLE_ROWS)
            await self._take_newest(True, latest=limits.TABLE_ROWS)

    async def _holds(self, rows: int) -> bool:
        async with aclosing(self.batches(False, newest_first=True)) as batches:
            async for series in batches:
                if (rows := rows - len(series.time)) <= 0:
                    return True
        return False

    async def _take_newest(self, follow: bool, **query: Any) -> None:
        last, piece = None, 0  # a record may come in several pieces
        async with aclosing(self.batches(follow, newest_first=True, **query)) as batches:
            async for series in batches:
                last, piece = series.origin, piece - 1 if series.origin is last else 0
                self._take(series, piece if series.origin else self.rows)

    async def batches(self, follow: bool, **query: Any) -> AsyncGenerator[Series, None]:
        """The port's, in slices of work that leave the window alive, and only while in sight."""
        if self.thinned and not follow:
            query["rate_hz"] = math.inf  # whatever part this laptop holds will do
        pause_at = time.thread_time() + _WORK_SLICE_S
        query |= {"as_published": True, "into": self.into}
        async with aclosing(self.source.read("series", follow, **query)) as port:
            async for series in port:
                if not self.feed:  # any plugin may have made it, of plain lists too
                    sound = checked(series)
                    series = replace(
                        series, time=sound.time, columns=sound.columns, units=sound.units
                    )
                yield series
                if time.thread_time() > pause_at:
                    await asyncio.sleep(0)
                    pause_at = time.thread_time() + _WORK_SLICE_S
                await self._shown.wait()

    def _note_writer(self, record: Record[Any]) -> None:
        """Keep its first and last record, to see whether a correction moves either."""
        for last in (False, True):
            held = self._times.get(key := (record.order[1], last))
            if held is None or (record.order > held[0].order) == last:
                self._times[key] = record, record.time
                if last and (held or record.member.id not in self.channels.members):
                    self.channels.members[record.member.id] = record.member.name

    def _take(self, series: Series, place: int, *, rough: bool = False, drawn: bool = True) -> None:
        """`place` orders the batches of one record, and those that have none."""
        order: Order = (math.inf, place)
        if record := basis_of(series):
            order = (*record.order, place)
            self._note_writer(record)
        elif member := series.provenance.member:
            with suppress(NotFound):
                self.channels.members[member] = self.source.team.member(member).name
        published = record.time if record else self._clock.now()
        if not len(series.time) or not (self._history or self._keep_if_recent(order, series)):
            return
        self.rows += len(series.time) * drawn
        retention_s = self.feed.retention_s if self.feed and self._history else None
        sender, run = series.provenance.sender, series.provenance.run
        self.channels.runs.note(sender, run, order)
        for column, values in series.columns.items():
            unit = series.units.get(column, "")
            key = Key(column, self.unit(column, unit), sender, run, series.relative)
            if channel := self.channels.find(key, unit, order):
                if self._history and drawn and not isinstance(values, list):
                    channel.trace = channel.trace or Trace()
                    channel.trace.add(series.time, values, rough=rough)
                    if retention_s:
                        tenth = int(published * 10 / retention_s)
                        reached = channel.published.get(tenth, -math.inf)
                        channel.published[tenth] = max(reached, series.time[-1])
                channel.take(values, series, order, rough=rough)
        if retention_s:
            self._forget_old(published, retention_s)
        if not (self.feed and self._history) or self.thinned:
            self._ready.set()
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

    def _forget_old(self, published: float, retention_s: float) -> None:
        """As the feed does when rows are published. No time to come makes the present old."""
        newest = max(self._newest_published, min(published, self._clock.now()))
        self._newest_published = newest
        if newest - self._forgotten_at > retention_s / 10:
            self._forgotten_at = newest
            for channel in self.channels.values():
                old = [each for each in channel.published if each + 11 <= newest * 10 / retention_s]
                if old and channel.trace:
                    channel.trace.forget(max(map(channel.published.pop, old)))

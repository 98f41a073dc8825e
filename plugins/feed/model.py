"""A feed: a log of rows, each a time and some named values.

Importing this module loads no numpy, so that listing a team's objects stays quick.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

from msgspec import Meta

from live_objects import (
    ChannelInfo,
    Description,
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    Query,
    Run,
    Series,
    Stream,
    Stretch,
    Tally,
    Track,
    Value,
    hook,
    offers,
)
from plugins.feed import limits
from plugins.feed.labels import Labels
from plugins.feed.notes import Noted, PinnedNote, finite
from plugins.feed.seat import Seat
from plugins.feed.succession import PREFIX, Succession

if TYPE_CHECKING:
    from plugins.feed.downsampling import Leases
    from plugins.feed.publisher import Publisher

__all__ = ["Feed", "PinnedNote", "finite"]

_TRIMS_PER_RETENTION = 10
_INDEX_EVERY_S = 5.0
_EVERYTHING, _RAW = Query(), Query(raw=True)


class Feed(
    Noted,
    type="feed",
    label="Sensor feed",
    icon="ph.chart-line",
    size=(600, 360),
    template_keeps="Settings and sources, but no readings",
    logged_series=True,
):
    """Live readings from a sensor, a log file or a script."""

    thinned = Stream(lifetime_s=1.0)
    settings = Map()
    utc_offset_s = Value[float | None](
        Annotated[float, Meta(gt=-86_400, lt=86_400)] | None, default=None
    )
    """The zone in which a log file wrote its times."""
    problems = Value[list[str]](list[str], default=[])
    """What could not be read of a log file, line by line."""
    accepts = ("series",)

    def opened(self) -> None:
        super().opened()
        self._succession: Succession[Feed] = Succession(self, self.settings, _succession_of)
        self._seat, self._labels = Seat(), Labels(self.settings, self.samples)
        self._trimmed_at, self._rewinds = -math.inf, 0

    async def run(self) -> None:
        with self._seat.held():
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_index())
                await self._succession.follow()

    async def _keep_index(self) -> None:
        while self.team.moment is None:  # a replay shares the present's summaries
            await asyncio.sleep(_INDEX_EVERY_S)
            if self.whole and self.samples.cursor():
                with suppress(MusterError):  # the disk's trouble is reported elsewhere
                    await self._index.update()

    @property
    def current(self) -> Feed:
        """Where live rows given to it go: itself, or its copy once its board was a template."""
        return self._succession.current

    @property
    def successor(self) -> Feed | None:
        """The last of the copies that have replaced it, if any has."""
        return None if (latest := self._succession.latest) is self else latest

    def append(
        self,
        values: Mapping[str, Any],
        time: float | datetime | str | None = None,
        *,
        relative: bool = False,
        device: str = "",
    ) -> None:
        """Publish one row of numbers, texts or None. A name may end in a unit: "thrust (N)".

        `time`, or a value so named, is a datetime, ISO 8601 text or seconds since 1970; with
        `relative`, it is seconds elapsed. It is now unless given. `device` tells apart several
        senders that this member publishes for.
        """
        self.current.publisher.add_row(values, time, relative, device)

    def extend(
        self,
        series: Series,
        *,
        live: bool = True,
        clocked: bool = False,
        restarted: bool = False,
        cursor: bytes = b"",
    ) -> None:
        """Publish many rows, under the `device` and any `run` of their provenance.

        `live=False` marks a recording, which is never shown as stale. `clocked` says that the times
        were read from this laptop's own clock, so that readers put them on the team's. With
        `restarted`, however small a step back in elapsed time begins a new run. A source may store
        a `cursor` with the rows, to find in `samples` when it is started again.
        """
        (self.current if live else self).publisher.add_series(
            series, live, clocked, restarted, cursor
        )

    async def drain(self) -> None:
        """Wait until there is room for more. Call it between big appends."""
        await self.samples.drain()

    def flush(self) -> None:
        for feed in (self, self.current):
            if "publisher" in vars(feed):
                feed.publisher.flush()

    @cached_property
    def publisher(self) -> Publisher:
        from plugins.feed.publisher import Publisher

        return Publisher(self, self.samples, self._seat, self._leases, self._before_storing)

    @cached_property
    def _leases(self) -> Leases:
        from plugins.feed.downsampling import Leases

        return Leases(self.presence, self.thinned, self.team.clock)

    @cached_property
    def _is_mine(self) -> bool:
        listed = self.team.objects(trashed=self.trashed)
        return any(info.id == self.id and info.creator.id == self.team.me.id for info in listed)

    def _before_storing(self, series: Series) -> None:
        if {"lat", "lon"} <= series.columns.keys() and not self.settings.get("positions"):
            self.settings["positions"] = True
        if not self._is_mine and not self.settings.get("shared"):
            self.settings["shared"] = True
        self._labels.note(series)
        retention_s, now = self.retention_s, self.team.clock.steady_s()
        if retention_s and now - self._trimmed_at > retention_s / _TRIMS_PER_RETENTION:
            self._trimmed_at = now
            self.spawn(self._trim(retention_s))

    async def _trim(self, retention_s: float) -> None:
        with suppress(MusterError):  # our role was taken meanwhile, or the disk is full
            await self.samples.trim(self.team.clock.now() - retention_s)

    @property
    def whole(self) -> bool:
        """Whether this laptop keeps every row. One that keeps no feeds has only its own."""
        return self.team.keep_feeds or (not self.settings.get("shared") and self._is_mine)

    def require_all_rows(self, follow: bool = False) -> None:
        if not (self.team.keep_feeds if follow else self.whole):
            raise MusterError(
                f"This laptop does not store teammates' sensor data, so it cannot give every row "
                f"of “{self.name}”. Use another laptop, or turn storing on in the network panel."
            )

    def offered(self) -> Collection[str]:
        self.flush()
        return ("series", "positions") if self.settings.get("positions") else ("series",)

    async def start_afresh(self, original: Self) -> None:
        self.pins.clear()
        self.zeros.clear()
        self.leave_team()
        original._succession.hand_over(self)

    @hook
    def leave_team(self) -> None:
        for key in list(self.settings):
            if key in ("problems", "shared") or key.startswith(PREFIX):
                del self.settings[key]

    @hook
    async def pack_logs(self) -> list[Any]:
        from plugins.feed.carrying import carried

        async with aclosing(self._rows(False, _RAW)) as rows:
            return await carried(rows)

    @hook
    async def arrive(self, logs: list[Any]) -> None:
        if logs:
            from plugins.feed.carrying import arrived

            for series in arrived(logs):
                self.extend(series, live=False)
                await self.drain()

    @hook
    async def copied(self, original: Self) -> None:
        """A loaded log is content, and comes along. Live readings are the original's history."""
        from plugins.feed.carrying import as_recording

        original.flush()
        if original.whole and await original._index.holds_recording():
            async with aclosing(as_recording(original._rows(False, _RAW))) as rows:
                async for series in rows:
                    if series.provenance.taken is None:
                        self.extend(series, live=False)
                        await self.drain()

    @hook
    def rewound(self) -> None:
        self._rewinds += 1

    @hook
    def port_edition(self) -> object:
        return self._rewinds, self._adjustments.edition()

    @hook
    async def run_pieces(self) -> list[Run] | None:
        self.flush()
        return await self._index.run_pieces(_EVERYTHING) if self.whole else None

    @hook
    async def tallies(
        self, channel: str, start: float, end: float
    ) -> list[tuple[Stretch, Tally]] | None:
        self.flush()
        self.require_all_rows()
        column, curve = self.column(channel), self.calibration(channel)
        if curve and curve.table:  # the mean of a curve is not the curve of the mean
            return None
        found = await self._index.tallies(column, Query(start=start, end=end))
        return [(s._replace(unit=self.channel(column, s.unit)[1]), tally) for s, tally in found]

    @offers("series")
    async def series(
        self, follow: bool = False, query: Query = _EVERYTHING
    ) -> AsyncIterator[Series]:
        """Every row, in each source's order, under the names and units that the team has set.

        A laptop that keeps no feeds can only follow, and its batches say that they are thinned.
        """
        if query.channels is not None and not query.as_published:
            query = replace(query, channels={*query.channels, *map(self.column, query.channels)})
        async with aclosing(self._rows(follow, query)) as rows:
            async for series in rows:
                series = self._adjustments.apply(series, query)
                yield series if query.as_published else self.relabel(series)

    @offers("positions")
    async def positions(
        self, follow: bool = False, query: Query = _EVERYTHING
    ) -> AsyncIterator[Track]:
        from plugins.feed.positions import positions

        async with aclosing(self._rows(follow, replace(query, raw=True, points=None))) as rows:
            async for series in rows:
                if found := positions(series):
                    yield found

    async def _rows(self, follow: bool, query: Query) -> AsyncGenerator[Series, None]:
        self.flush()
        if not follow and query.rate_hz is None:
            self.require_all_rows()
        leased, whole = follow and bool(query.rate_hz or not self.team.keep_feeds), self.whole
        if whole and query.latest is None and query.points:
            held = self.samples.cursor()
            async with aclosing(self._index.thinned(query, held)) as thinned:
                async for series in thinned:
                    yield series
            query = replace(query, after=held)
            if not follow:
                return
        elif whole and query.latest is None and (query.start, query.end) != (-math.inf, math.inf):
            query = await self._index.narrowed(query)
        async with aclosing(self._stored.read(follow and not leased, query)) as stored:
            async for series in stored:
                if whole:
                    yield series
                else:
                    yield replace(series, provenance=replace(series.provenance, thinned=True))
        if leased:
            async with aclosing(self._leases.watch(query.rate_hz or self.watch_rate_hz)) as reports:
                async for series in reports:
                    yield series

    @hook
    async def describe(self, port: str, *, recent: bool = False) -> Description:
        if port != "series" or not (recent or self.whole):
            return await super().describe(port, recent=recent)
        self.flush()
        published = await (self._stored.describe_recent() if recent else self._index.describe())
        channels = {}
        for column, each in published.channels.items():
            curve = self._adjustments.calibration(column, each.unit)
            name, unit = self.channel(column, (curve and curve.unit) or each.unit)
            channels[name] = ChannelInfo(unit, each.numeric)
        return Description(channels, set(published.senders), self.whole)

    watch_rate_hz = 10.0
    """How often a laptop that keeps no feeds asks to be told the latest values."""

    def watch(self, rate_hz: float) -> AsyncIterator[Series]:
        """New rows only, thinned to `rate_hz` reports a second that keep every peak."""
        return self.read("series", latest=0, rate_hz=max(rate_hz, limits.WATCH_RATES_HZ[0]))

    async def to_arrow(self) -> Any:
        """All rows as a `pyarrow.Table`, with each unit in its field's metadata."""
        from plugins.feed.layout import arrow_table

        return arrow_table([series async for series in self.series(False)])

    def set_channel(
        self, column: str, *, name: str = "", unit: str = "", instead_of: str | None = None
    ) -> None:
        """Give a column another name or unit, for everyone. Empty text restores its own.

        The unit stands in for one that was published, `instead_of`, by default the latest. Rows
        that come in any other keep theirs.
        """
        self.flush()
        with self.step():
            self._labels.set(column, name, unit, instead_of)

    def channel(self, column: str, unit: str = "") -> tuple[str, str]:
        """The name and unit to show for a column that was published with `unit`."""
        return self._labels.of(column, unit)

    def column(self, name: str) -> str:
        """The name that a channel is published under, which outlasts any that the team gives it."""
        return self._labels.column(name)

    @hook
    def shown_channel(self, published: str, unit: str) -> tuple[str, str]:
        return self.channel(published, unit)

    @hook
    def published_channel(self, shown: str) -> str:
        return self.column(shown)

    def relabel(self, series: Series) -> Series:
        return self._labels.apply(series)

    @property
    def retention_s(self) -> float | None:
        """How long rows are kept after they were published; None keeps them for good."""
        seconds = finite(self.settings.get("retention_s"))
        return None if seconds is None else max(seconds, limits.SHORTEST_RETENTION_S)

    @retention_s.setter
    def retention_s(self, seconds: float | None) -> None:
        if seconds is not None and not limits.SHORTEST_RETENTION_S <= seconds < math.inf:
            raise LimitExceeded(f"Keep readings for at least {limits.SHORTEST_RETENTION_S:g} s.")
        self.settings["retention_s"] = seconds
        self.record("retention", seconds=seconds)


def _succession_of(obj: LiveObject) -> Succession[Feed] | None:
    return obj._succession if isinstance(obj, Feed) else None

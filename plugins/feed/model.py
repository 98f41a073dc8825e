"""A feed: a log of rows, each a time and some named values.

Importing this module loads no numpy, so that listing a team's objects stays quick.
"""

from __future__ import annotations

import math
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from msgspec import Meta

from live_objects import (
    ChannelInfo,
    Description,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    MusterError,
    NotFound,
    Query,
    Series,
    Stream,
    Track,
    Value,
    hook,
    offers,
)
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.labels import Labels, text_of
from plugins.feed.seat import Seat
from plugins.feed.succession import PREFIX, Succession

if TYPE_CHECKING:
    from plugins.feed.downsampling import Leases
    from plugins.feed.publisher import Publisher
    from plugins.feed.stored import Stored

_TRIMS_PER_RETENTION = 10
_EVERYTHING = Query()


class PinnedNote(NamedTuple):
    id: str
    time: float
    text: str
    author: str


class Feed(
    LiveObject,
    type="feed",
    label="Sensor feed",
    icon="ph.chart-line",
    size=(600, 360),
    template_keeps="Settings and sources, but no readings",
    logged_series=True,
):
    """Live readings from a sensor, a log file or a script."""

    samples = Log(Batch, bulky=True)
    thinned = Stream(lifetime_s=1.0)
    settings = Map()
    pins = Map()
    utc_offset_s = Value[float | None](
        Annotated[float, Meta(gt=-86_400, lt=86_400)] | None, default=None
    )
    """The zone in which a log file wrote its times."""
    problems = Value[list[str]](list[str], default=[])
    """What could not be read of a log file, line by line."""
    accepts = ("series",)

    def opened(self) -> None:
        self._succession: Succession[Feed] = Succession(self, self.settings, _succession_of)
        self._seat, self._labels = Seat(), Labels(self.settings, self.samples)
        self._trimmed_at = -math.inf

    async def run(self) -> None:
        with self._seat.held():
            await self._succession.follow()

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
    def _stored(self) -> Stored:
        from plugins.feed.stored import Stored

        return Stored(self.samples)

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

        async with aclosing(self._rows(False, _EVERYTHING)) as rows:
            return await carried(rows)

    @hook
    async def arrive(self, logs: list[Any]) -> None:
        if logs:
            from plugins.feed.carrying import arrived

            for series in arrived(logs):
                self.extend(series, live=False)
                await self.drain()

    @offers("series")
    async def series(
        self, follow: bool = False, query: Query = _EVERYTHING
    ) -> AsyncIterator[Series]:
        """Every row, in each source's order, under the names and units that the team has set.

        A laptop that keeps no feeds can only follow, and its batches say that they are thinned.
        """
        async with aclosing(self._rows(follow, query)) as rows:
            async for series in rows:
                yield series if query.as_published else self.relabel(series)

    @offers("positions")
    async def positions(
        self, follow: bool = False, query: Query = _EVERYTHING
    ) -> AsyncIterator[Track]:
        from plugins.feed.positions import positions

        async with aclosing(self._rows(follow, query)) as rows:
            async for series in rows:
                if found := positions(series):
                    yield found

    async def _rows(self, follow: bool, query: Query) -> AsyncGenerator[Series, None]:
        self.flush()
        if not follow and query.rate_hz is None:
            self.require_all_rows()
        leased, whole = follow and bool(query.rate_hz or not self.team.keep_feeds), self.whole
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
        published, channels = await self._stored.describe(recent), {}
        for column, each in published.channels.items():
            name, unit = self.channel(column, each.unit)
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

    @property
    def notes(self) -> list[PinnedNote]:
        """The notes pinned to times, earliest first."""
        found = [
            PinnedNote(
                key, at, text_of(pin.get("text"), limits.NOTE_CHARS), text_of(pin.get("author"), 80)
            )
            for key, pin in self.pins.items()
            if isinstance(pin, dict) and (at := finite(pin.get("time"))) is not None
        ]
        return sorted(found, key=lambda note: (note.time, note.id))

    def pin(self, time: float, text: str, id: str | None = None, *, run: str | None = None) -> str:
        """Pin a note to a time on the feed's own scale, or rewrite the note `id`.

        An elapsed time is in the latest run, unless `run` names another.
        """
        if not text.strip() or finite(time) is None:
            raise MusterError("A note needs a time and some text.")
        if len(text) > limits.NOTE_CHARS:
            raise LimitExceeded(f"A note holds at most {limits.NOTE_CHARS} characters.")
        if run is None and id in self.pins:
            run = self.run_of(id or "")
        elif run is None:
            self.flush()
            run = next((r.value.run or "" for r in reversed(self.samples.tail(1))), "")
        key, me = id or self.new_id(), self.team.me
        said = {"time": float(time), "text": text.strip(), "run": run}
        self.pins[key] = said | {"author": me.name, "member": me.id}
        self.record("pin", text=text.strip())
        return key

    def run_of(self, note_id: str) -> str:
        """The run that a note is about, if any."""
        return self._of_pin(note_id, "run")

    def credit(self, note: PinnedNote) -> str:
        """Its author's name at the time, and the present one if that differs."""
        with suppress(NotFound):
            if (member := self._of_pin(note.id, "member")) and (
                name := self.team.member(member).name
            ) != note.author:
                return f"{note.author} (now {name})"
        return note.author

    def _of_pin(self, id: str, key: str) -> str:
        pin = self.pins.get(id)
        return text_of(pin.get(key), limits.NAME_CHARS) if isinstance(pin, dict) else ""

    def unpin(self, id: str) -> None:
        self.pins.pop(id, None)

    def search_text(self) -> str:
        return "\n".join(note.text for note in self.notes)


def finite(value: object) -> float | None:
    """A number from shared state, which a teammate may have set to anything."""
    sound = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if sound and abs(value) < 1e300 else None  # type: ignore[arg-type]


def _succession_of(obj: LiveObject) -> Succession[Feed] | None:
    return obj._succession if isinstance(obj, Feed) else None

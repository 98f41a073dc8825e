"""A feed: a log of rows, each a time and some named values.

Importing this module loads no numpy, so that listing a team's objects stays quick.
"""

from __future__ import annotations

import math
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from live_objects import (
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    MusterError,
    NotFound,
    Record,
    Series,
    Stream,
    Track,
    offers,
)
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.names import distinct
from plugins.feed.seat import Seat
from plugins.feed.succession import PREFIX, Succession

if TYPE_CHECKING:
    from plugins.feed.publisher import Publisher
    from plugins.feed.stored import Stored

_LATEST_ENTRIES = 16  # of each process, to learn where it left off


class Note(NamedTuple):
    id: str
    time: float
    text: str
    author: str


class Feed(LiveObject, type="feed", label="Sensor feed", icon="ph.chart-line", size=(600, 360)):
    """Live readings from a sensor, a log file or a script."""

    samples = Log(Batch, bulky=True)
    thinned = Stream(lifetime_s=1.0)
    settings = Map()
    pins = Map()
    accepts = ("series",)
    template_keeps = "Settings and sources, but no readings"

    def opened(self) -> None:
        self._succession, self._seat = Succession(self), Seat()

    async def run(self) -> None:
        with self._seat.held():
            await self._succession.follow()

    @property
    def current(self) -> Feed:
        """Where live rows given to it go: itself, or its copy once its board was a template."""
        return self._succession.current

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
        self.current._publisher.add_row(values, time, relative, device)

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
        (self.current if live else self)._publisher.add_series(
            series, live, clocked, restarted, cursor
        )

    async def drain(self) -> None:
        """Wait until there is room for more. Call it between big appends."""
        await self.samples.drain()

    def flush(self) -> None:
        for feed in (self, self.current):
            if "_publisher" in vars(feed):
                feed._publisher.flush()

    @cached_property
    def _publisher(self) -> Publisher:
        from plugins.feed.publisher import Publisher

        return Publisher(self)

    @cached_property
    def stored(self) -> Stored:
        from plugins.feed.stored import Stored

        return Stored(self.samples)

    def latest_records(self) -> list[Record[Batch]]:
        """The last few that each process stored."""
        return self.samples.tail(_LATEST_ENTRIES)

    def _is_mine(self) -> bool:
        listed = self.team.objects(trashed=self.trashed)
        return any(info.id == self.id and info.creator.id == self.team.me.id for info in listed)

    @property
    def whole(self) -> bool:
        """Whether this laptop keeps every row. One that keeps no feeds has only its own."""
        return self.team.keep_feeds or (not self.settings.get("shared") and self._is_mine())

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
        for key in list(self.settings):
            if key in ("problems", "shared") or key.startswith(PREFIX):
                del self.settings[key]
        original._succession.hand_over(self)

    @offers("series")
    async def series(self, follow: bool = False) -> AsyncIterator[Series]:
        """Every row, in each source's order, under the names and units that the team has set.

        A laptop that keeps no feeds can only follow, and its batches say that they are thinned.
        """
        async with aclosing(self._rows(follow)) as rows:
            async for series in rows:
                yield self.relabel(series)

    @offers("positions")
    async def positions(self, follow: bool = False) -> AsyncIterator[Track]:
        from plugins.feed.export import positions

        async with aclosing(self._rows(follow)) as rows:
            async for series in rows:
                if found := positions(series):
                    yield found

    async def _rows(self, follow: bool) -> AsyncGenerator[Series, None]:
        from plugins.feed.thinning import watch

        self.flush()
        if not follow:
            self.require_all_rows()
        kept, whole = self.team.keep_feeds, self.whole
        async for records in self.samples.read(follow=follow and kept):
            await self.stored.prepare(records)
            for record in records:
                for series in self.stored.series(record):
                    if whole:
                        yield series
                    else:
                        yield replace(series, provenance=replace(series.provenance, thinned=True))
        if follow and not kept:
            async with aclosing(watch(self, self.watch_rate_hz)) as arrivals:
                async for series in arrivals:
                    yield series

    watch_rate_hz = 10.0
    """How often a laptop that keeps no feeds asks to be told the latest values."""

    async def watch(self, rate_hz: float) -> AsyncIterator[Series]:
        """New rows only, thinned to `rate_hz` reports a second that keep every peak."""
        from plugins.feed.thinning import watch

        async with aclosing(watch(self, rate_hz)) as arrivals:
            async for series in arrivals:
                yield self.relabel(series)

    async def to_arrow(self) -> Any:
        """All rows as a `pyarrow.Table`, with each unit in its field's metadata."""
        from plugins.feed.export import arrow_table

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
            for key, text, most in (
                (f"name/{column}", name, limits.NAME_CHARS),
                (f"unit/{column}", unit, limits.UNIT_CHARS),
            ):
                if text.strip() != self.settings.get(key, ""):
                    self.settings[key] = text.strip()[:most]
                    if key.startswith("unit/"):
                        self.settings.pop(f"replaces/{column}", None)
            if instead_of is not None:
                self.settings.pop(f"replaces/{column}", None)
            self._settle_unit(column, instead_of)

    def _settle_unit(self, column: str, known: str | None, coming: str | None = None) -> None:
        """Note which published unit the team's own stands in for, once there is one."""
        if self.settings.get(f"unit/{column}") and f"replaces/{column}" not in self.settings:
            if known is None:
                stored = (each for r in self.latest_records() for each in r.value.columns)
                units = [each.unit for each in stored if each.name == column]
                known = next(filter(None, reversed(units)), "") if units else coming
            if known is not None:
                self.settings[f"replaces/{column}"] = known

    def channel(self, column: str, unit: str = "") -> tuple[str, str]:
        """The name and unit to show for a column that was published with `unit`."""
        ours = _text(self.settings.get(f"unit/{column}"), limits.UNIT_CHARS)
        if ours and (not unit or self.settings.get(f"replaces/{column}", unit) == unit):
            unit = ours
        return _text(self.settings.get(f"name/{column}"), limits.NAME_CHARS) or column, unit

    def relabel(self, series: Series) -> Series:
        shown = [self.channel(column, series.units.get(column, "")) for column in series.columns]
        names = distinct(name for name, _ in shown)
        units = {name: unit for name, (_, unit) in zip(names, shown, strict=True) if unit}
        columns = dict(zip(names, series.columns.values(), strict=True))
        return replace(series, columns=columns, units=units)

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
    def notes(self) -> list[Note]:
        """The notes pinned to times, earliest first."""
        found = [
            Note(key, at, _text(pin.get("text"), limits.NOTE_CHARS), _text(pin.get("author"), 80))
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
            run = next((r.value.run or "" for r in reversed(self.latest_records())), "")
        key, me = id or secrets.token_hex(8), self.team.me
        said = {"time": float(time), "text": text.strip(), "run": run}
        self.pins[key] = said | {"author": me.name, "member": me.id}
        self.record("pin", text=text.strip())
        return key

    def run_of(self, note_id: str) -> str:
        """The run that a note is about, if any."""
        return self._of_pin(note_id, "run")

    def credit(self, note: Note) -> str:
        """Its author's name at the time, and the present one if that differs."""
        with suppress(NotFound):
            if (member := self._of_pin(note.id, "member")) and (
                name := self.team.member(member).name
            ) != note.author:
                return f"{note.author} (now {name})"
        return note.author

    def _of_pin(self, id: str, key: str) -> str:
        pin = self.pins.get(id)
        return _text(pin.get(key), limits.NAME_CHARS) if isinstance(pin, dict) else ""

    def unpin(self, id: str) -> None:
        self.pins.pop(id, None)

    def search_text(self) -> str:
        return "\n".join(note.text for note in self.notes)


def finite(value: object) -> float | None:
    """A number from shared state, which a teammate may have set to anything."""
    sound = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if sound and abs(value) < 1e300 else None  # type: ignore[arg-type]


def _text(value: object, most: int) -> str:
    return value[:most] if isinstance(value, str) else ""

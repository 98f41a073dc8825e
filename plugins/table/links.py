"""Cells that show a channel's latest value. Only the link is stored: each laptop reads it."""

import asyncio
import math
from collections import defaultdict
from contextlib import aclosing, suppress
from typing import NamedTuple

from live_objects import (
    Column,
    Freshness,
    Hooks,
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    Series,
    Signal,
    wording,
)
from plugins.table.cells import cell_text
from plugins.table.limits import MAX_LINKS, MAX_ROWS_SEARCHED
from plugins.table.loops import link_goes_round

_RETRY_S = 2
_CLOCK = Column("", "time")


class Link(NamedTuple):
    source: str
    channel: str
    """As it is published, so that the link outlasts another name."""


class Reading:
    def __init__(self) -> None:
        self.value: float | str | None = None
        self.unit = self.problem = ""
        self.freshness = Freshness()
        self.heard = asyncio.Event()
        self._place = (-math.inf, -math.inf)

    def text(self, column_unit: str = "") -> str:
        """The unit is left out under a column that has the same."""
        if not isinstance(self.value, float):
            return cell_text(self.value)
        number = repr(float(f"{self.value:.12g}")).removesuffix(".0")
        return number if self.unit in ("", column_unit) else f"{number} {self.unit}"

    def age(self, now: float) -> str:
        if self.value is None:
            return self.problem or "No value yet"
        age_s = self.freshness.age_s(now)
        return "recorded" if age_s is None else wording.ago(age_s)

    def since(self, now: float) -> str:
        """For a file, which must not pass a stale value off as the present one."""
        stale = self.freshness.is_stale(now)
        return f" (as of {_CLOCK.text(round(self.freshness.taken or 0))})" if stale else ""

    def take(self, series: Series, channel: str) -> bool:
        """Whether the batch has a value. It may be older than the one held, and is then ignored."""
        values = series.columns.get(channel, ())
        for at in reversed(range(len(values))):
            if isinstance(value := values[at], str) or (value is not None and math.isfinite(value)):
                break
        else:
            return False
        taken = series.provenance.taken
        if taken is not None:  # that is of the batch's last row, which may lack this channel
            taken -= max(float(series.time[-1] - series.time[at]), 0)
        self.freshness.note(taken)
        if (place := (taken or 0, float(series.time[at]))) >= self._place:
            self._place, self.unit = place, series.units.get(channel, "")
            self.value, self.problem = value if isinstance(value, str) else float(value), ""
        return True


class Readings:
    def __init__(self, table: LiveObject, stored: Map) -> None:
        self._table, self._stored = table, stored
        self._readings: defaultdict[Link, Reading] = defaultdict(Reading)
        self._relinked = asyncio.Event()
        self.links: dict[str, Link] = {}
        self.changed: Signal[[set[str]]] = Signal()
        """Gives the keys of the cells."""
        stored.subscribe(self._read_links)
        self._read_links(set())

    def of(self, link: Link) -> Reading:
        return self._readings[link]

    def link_to(self, source: LiveObject, channel: str) -> Link:
        if source.id == self._table.id or "series" not in source.offered():
            raise MusterError(f"{source.name} has no channels for a cell to show. Choose a feed.")
        if not channel:
            raise MusterError(f"Say which channel of {source.name} to show.")
        if len(self._stored) >= MAX_LINKS:
            raise LimitExceeded(f"A table has at most {MAX_LINKS} linked cells.")
        return Link(source.id, Hooks(source).published_channel(channel))

    async def ready(self) -> None:
        for link in list(self.links.values()):
            if link in self.links.values():
                await self._readings[link].heard.wait()

    async def run(self) -> None:
        running: dict[Link, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._relinked.clear()
                wanted = set(self.links.values())
                for link in running.keys() - wanted:
                    running.pop(link).cancel()
                    self._readings.pop(link, Reading()).heard.set()
                for link in sorted(wanted - running.keys()):
                    running[link] = tasks.create_task(self._keep_up(link))
                await self._relinked.wait()

    def _read_links(self, keys: set[str]) -> None:
        self.links = {}
        for key in sorted(self._stored)[: 2 * MAX_LINKS]:  # two may each have filled it apart
            match self._stored[key]:
                case {"source": str(source), "channel": str(channel)}:
                    self.links[key] = Link(source, channel)
        self._relinked.set()
        self.changed.notify(keys)

    async def _keep_up(self, link: Link) -> None:
        while True:
            try:
                await self._follow_edition(await self._table.team.get(link.source), link)
            except* MusterError as errors:
                arrived = self._table.team.type_of(link.source)
                problem = str(errors.exceptions[0]) if arrived else "Its source is not here"
                if problem != (reading := self._readings[link]).problem:
                    reading.problem = problem
                    self._tell(link)
                reading.heard.set()
                await asyncio.sleep(_RETRY_S)

    async def _follow_edition(self, source: LiveObject, link: Link) -> None:
        """Until what the source gave no longer holds, as after a change of formula or of unit."""
        if await link_goes_round(self._table, source):
            self._readings[link].value = None
            raise MusterError(f"{source.name} takes its rows from this table")
        hooks = Hooks(source)

        def edition() -> object:
            return hooks.port_edition(), hooks.shown_channel(link.channel, "")

        first, outdated = edition(), asyncio.Event()
        stop = source.subscribe(lambda _: outdated.set() if edition() != first else None)
        try:
            async with asyncio.TaskGroup() as tasks:
                following = tasks.create_task(self._follow(source, link))
                await outdated.wait()
                following.cancel()
        finally:
            stop()

    async def _follow(self, source: LiveObject, link: Link) -> None:
        name = Hooks(source).shown_channel(link.channel, "")[0]
        reading, searched = Reading(), 0
        with suppress(MusterError):  # a laptop that keeps no feeds can still follow
            async with aclosing(source.read("series", False, newest_first=True)) as batches:
                async for series in batches:
                    searched += len(series.time)
                    if reading.take(series, name) or searched > MAX_ROWS_SEARCHED:
                        break
                    await asyncio.sleep(0)
        reading.heard = self._readings[link].heard
        self._readings[link] = reading
        reading.heard.set()
        self._tell(link)
        async with aclosing(source.read("series", True, latest=1)) as batches:
            async for series in batches:
                if reading.take(series, name):
                    self._tell(link)

    def _tell(self, link: Link) -> None:
        self.changed.notify({key for key, each in self.links.items() if each == link})

"""One condition and its inputs, from their bookmarks on. The `watchers` evaluate it.

Every editor's peer does so, and names each match after the rows or events that make it up. So all
find the same matches under the same ids, whenever they start.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from live_objects import Area, LiveObject, MusterError, Record
from plugins.feed import Feed
from plugins.rule import limits
from plugins.rule.conditions import Cell, Condition, Crossing, Limit, Silence, digest, sources
from plugins.rule.derived import DerivedFeed
from plugins.rule.outcomes import Outcome
from plugins.rule.senders import Senders
from plugins.rule.state import RuleState
from plugins.rule.timer import merged
from plugins.rule.upstream import relays, upstream


class RuleWatch:
    def __init__(self, rule: RuleState, condition: Condition, *, live: bool = True) -> None:
        """Unless it is `live`, it ends with the input that is held."""
        self._live = live
        self.rule, self.condition, self.clock = rule, condition, rule.team.clock
        self.objects: list[LiveObject] = []
        """Those whose settings bear on it."""
        self.inputs: dict[str, tuple[LiveObject, str]] = {}
        """The objects to read, each with its port."""
        self.purpose = ""
        """Names its matches. It changes with what is being watched for."""
        self.mark = ""
        """Names its bookmarks. It changes too with what makes old rows give other values."""
        self.area: Area | None = None
        self._needed: dict[str, Senders] = {}
        self._untracked = ""
        self.relays: list[LiveObject] = []
        """Those through which its own matches could come back to it."""
        self.trouble = ""
        """What its watcher cannot read."""

    async def prepare(self) -> None:
        rule, condition = self.rule, self.condition
        self.objects = await upstream(rule, sources(condition), wait=False)
        direct = self.objects[: len(sources(condition))]
        if isinstance(condition, Crossing):
            direct = await self._find_area(condition, direct)
        for obj in direct:
            self.inputs[obj.id] = obj, _port(condition, obj)
        await relays(rule, sources(condition), self.relays)
        formulas = [
            each.definition_digest for each in self.objects if isinstance(each, DerivedFeed)
        ]
        self.mark = self.purpose = digest(condition, formulas, self.area and self.area.version)
        if isinstance(condition, Limit) and (adjusted := _adjustments(self.objects, condition)):
            self.mark += digest(*adjusted)

    def check_wires(self) -> None:
        wired = {wire.source for wire in self.rule.wires}
        for obj in self.objects:
            if obj.trashed:
                raise MusterError(f"{obj.name} is in the trash.")
            if obj.id in self.rule.sources and obj.id not in wired:
                raise MusterError(f"{obj.name} is no longer wired to this rule.")

    @property
    def reads_feeds(self) -> bool:
        return any(port not in ("events", "rows") for _, port in self.inputs.values())

    def flaws(self) -> list[str]:
        """What it is blind to, whatever its inputs send."""
        paused = (each for each in self.objects if isinstance(each, RuleState) and each.paused)
        trashed = (each for each, _ in self.inputs.values() if each.trashed)
        return [
            *filter(None, [self._untracked]),
            *(f"{each.name} is paused." for each in paused),
            *(f"{each.name} is in the trash." for each in trashed),
        ]

    def troubles(self) -> list[str]:
        """What is wrong with what its inputs send."""
        needed = (each for key, each in self._needed.items() if not self.inputs[key][0].trashed)
        found = [trouble for each in needed for trouble in each.troubles(self.clock.now())]
        return [*found, *filter(None, [self.trouble])]

    async def need(self, source: str, wanted: str) -> Senders:
        """Its senders, of which one that stops is a trouble."""
        senders = self._needed[source] = Senders(self.inputs[source][0], wanted)
        senders.since = (await self.bookmark(source)).time
        return senders

    async def bookmark(self, source: str) -> Record[Any]:
        return await self.rule.bookmarks.placed(*self.inputs[source], self.mark)

    def follow(
        self, source: str, at_rest: Callable[[], bool] | None = None, *, follow: bool = True
    ) -> AsyncGenerator[Any, None]:
        source_and_port = self.inputs[source]
        return self.rule.bookmarks.follow(
            *source_and_port, self.mark, at_rest=at_rest, follow=follow and self._live
        )

    def batches(
        self,
        deadline: Callable[[], float | None] = lambda: None,
        at_rest: Callable[[], bool] | None = None,
    ) -> aclosing[AsyncGenerator[tuple[str, Any], None]]:
        """Each input's batches with its id, and ("", None) whenever the deadline has passed."""
        inputs = {source: self.follow(source, at_rest) for source in self.inputs}
        return aclosing(merged(self.rule.team, inputs, deadline))

    def outcome(self, parts: tuple[object, ...], text: str | None, **more: Any) -> Outcome:
        more.setdefault("purpose", self.purpose)
        return Outcome(digest(self.purpose, *parts), text, **more)

    def judged_until(self) -> tuple[Any, ...]:
        """Rows up to here were judged when matches were not yet named by sender."""
        last = next(self.rule.outcomes.standing(self.purpose, None), None)
        return last.order if last else ()

    async def _find_area(self, crossing: Crossing, direct: list[LiveObject]) -> list[LiveObject]:
        """Returns the feeds to track."""
        chart, *trackers = direct
        self.area = next((each for each in await areas_of(chart) if each.id == crossing.area), None)
        if self.area is None:
            raise MusterError(f"The area “{crossing.name}” is no longer on {chart.name}.")
        if trackers:
            return trackers
        feeds = [wire.source for wire in chart.wires if wire.port != "rows"]
        if not feeds:
            self._untracked = f"No feed of positions is wired to {chart.name}."
        elif len(feeds) > limits.TRACKERS:
            self._untracked = f"Only {limits.TRACKERS} of the feeds on {chart.name} are tracked."
        return [await chart.team.get(feed) for feed in feeds[: limits.TRACKERS]]


async def areas_of(chart: LiveObject) -> list[Area]:
    return [area async for areas in chart.read("areas", follow=False) for area in areas]


def _adjustments(objects: list[LiveObject], limit: Limit) -> list[object]:
    """Old rows are not judged again in a new calibration, nor a formula's from a new zero."""
    if isinstance(source := objects[0], Feed):
        held = source.calibrations
        return [held[key] for key in sorted(held) if key.partition("/")[2] == limit.channel]
    feeds = (each for each in objects if isinstance(each, Feed))
    parts = (part for each in feeds for part in (each.calibrations, each.zeros))
    return [(key, part[key]) for part in parts for key in sorted(part)]


def _port(condition: Condition, source: LiveObject) -> str:
    if isinstance(condition, Cell):
        return "rows"
    if isinstance(condition, Silence):
        return "series" if "series" in source.offered() else "events"
    if isinstance(condition, Crossing):
        return "positions"
    return "series" if isinstance(condition, Limit) else "events"

"""The rule object: what a script or the view can set and read."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self, cast

import msgspec

from live_objects import (
    Event,
    LimitLine,
    LiveObject,
    MusterError,
    NotFound,
    describe_into,
    hook,
    offers,
    wording,
)
from plugins.alert import Alerting, Alerts
from plugins.rule import conditions, limits
from plugins.rule.channels import published_name, shown_name
from plugins.rule.columns import retitled, take_baseline, with_key
from plugins.rule.conditions import (
    Cell,
    CellTest,
    Condition,
    Crossing,
    EventFilter,
    EventSequence,
    Limit,
    Silence,
)
from plugins.rule.outcomes import Match
from plugins.rule.state import RuleState
from plugins.rule.supervisor import Supervisor
from plugins.rule.trial import Trial, try_rule
from plugins.rule.watchers.fence import sides
from plugins.rule.watching import RuleWatch, areas_of

EventSource = LiveObject | tuple[LiveObject, str]
"""An object's events, or those of them whose text contains something."""

_GIVERS = {"series": "a feed", "rows": "a table"}
_BY = "by "  # a bare id would pass for an input, when the copy is copied in turn


class Rule(
    RuleState,
    type="rule",
    label="Rule",
    icon="ph.lightning",
    size=(400, 400),
    always_open=True,
    template_keeps="What it watches for, and whom it alerts",
):
    """Watch a feed, a map, a table or a checklist, and raise an alert."""

    accepts = ("areas", "events", "rows", "series")

    def opened(self) -> None:
        super().opened()
        self._supervisor = Supervisor(self)

    async def run(self) -> None:
        await self._supervisor.run()

    @hook
    async def post_notices(self) -> None:
        await self._supervisor.survey()

    def search_text(self) -> str:
        return f"{self.description}\n{self.message}"

    async def start_afresh(self, original: Self) -> None:
        """The copy takes over from the original, so that one event raises one alarm."""
        if not original.writable:  # it is for a file
            return
        latest = await original._on_duty()
        self.settings.pop("relieved", None)
        self.settings.pop("baseline", None)
        await Alerting(original).copy_to(self)
        if (condition := self.condition) is None or (latest.paused and not latest.trashed):
            return
        self.settings.pop("paused", None)
        with suppress(MusterError):  # such as a missing input, which it will tell the team of
            await self._take_over(condition, latest)
        latest.paused = True
        latest.settings["relieved"] = _BY + self.id

    @hook
    def leave_team(self) -> None:
        for key in ("sides", "baseline"):
            self.settings.pop(key, None)
        if self.settings.pop("relieved", None):
            self.settings.pop("paused", None)

    @hook
    async def arrive(self, logs: list[Any]) -> None:
        """It watches from now, or the first readings would pass for old ones."""
        if (condition := self.condition) is not None and not self.paused:
            with suppress(MusterError):  # such as a missing input, which it will tell the team of
                await (watch := RuleWatch(self, condition)).prepare()
                for source, port in watch.inputs.values():
                    if not isinstance(condition, Cell):
                        await self.bookmarks.place(source, port, watch.mark)
                    elif condition.needs_baseline:
                        self.baseline = self.edited, await take_baseline(self, source, condition)

    @hook
    async def template_stops(self) -> str:
        latest = await self._on_duty()
        if self.condition is None or latest.paused or latest.trashed:
            return ""
        return f"Copying pauses “{latest.name}”. Its copy on the new board takes over."

    # Setting. Each replaces the condition, wires its inputs, and heeds only what comes afterwards.

    async def when_above(
        self, feed: LiveObject, channel: str, limit: float, *, for_s: float = 0, margin: float = 0
    ) -> None:
        """Match once for each excursion. One ends when the value is `margin` inside the limit."""
        await self.set_condition(Limit(feed.id, channel, True, float(limit), for_s, margin))

    async def when_below(
        self, feed: LiveObject, channel: str, limit: float, *, for_s: float = 0, margin: float = 0
    ) -> None:
        await self.set_condition(Limit(feed.id, channel, False, float(limit), for_s, margin))

    async def when_silent(self, source: LiveObject, for_s: float) -> None:
        await self.set_condition(Silence(source.id, for_s))

    async def when_entering(
        self, map: LiveObject, area: str, feed: LiveObject | None = None
    ) -> None:
        """Match when a feed, or else any that is wired to the map, enters the area so named."""
        await self.set_condition(await _crossing(map, area, True, feed))

    async def when_leaving(
        self, map: LiveObject, area: str, feed: LiveObject | None = None
    ) -> None:
        await self.set_condition(await _crossing(map, area, False, feed))

    async def when_event(self, events: EventSource, *, kind: str = "") -> None:
        """`kind` is one of the source's `event_kinds`, if it names its events."""
        await self.set_condition(_filter(events, kind))

    async def when_followed(
        self, first: EventSource, second: EventSource, within_s: float, *, paired: bool = False
    ) -> None:
        """Match A then B. If `paired`, the two must be about one thing, such as one tracker."""
        await self.set_condition(
            EventSequence(_filter(first), _filter(second), within_s, False, paired)
        )

    async def when_not_followed(
        self,
        first: EventSource,
        second: EventSource,
        within_s: float,
        *,
        paired: bool = False,
        patience_s: float = 5,
    ) -> None:
        """Match A with no B, having waited `patience_s` more for one that is delivered late."""
        pair = _filter(first), _filter(second)
        await self.set_condition(EventSequence(*pair, within_s, True, paired, patience_s))

    async def when_cell(
        self, table: LiveObject, column: str, test: CellTest, value: float | str = ""
    ) -> None:
        """Match for each row whose cell is "above" or "below" `value`, or is a time that has
        "passed", even if it is so already; or whose cell "changes", or "becomes" `value`."""
        if test in ("above", "below"):
            await self.set_condition(Cell(table.id, column, test, cast(float, value)))
        else:
            await self.set_condition(Cell(table.id, column, test, value=str(value)))

    async def alert(self, **terms: Any) -> Alerts:
        """Have each match raise an alert. Returns the team's Alerts, which is made if need be."""
        await self.team.caught_up()
        alerts = await Alerting(self).start(**terms)
        self.is_meant_to_alert = True
        return alerts

    async def stop_alerting(self) -> None:
        self.settings.pop("alerting", None)
        await Alerting(self).stop()

    # Reading

    @property
    def description(self) -> str:
        """Its condition as a sentence, or nothing if it has none."""
        return self.sentence()

    def sentence(self, unit: str = "") -> str:
        if (condition := self.condition) is None:
            return ""
        if (source := self.watched) and source.id in self.sources:
            if isinstance(condition, Limit):
                channel = shown_name(source, condition.channel)
                condition = msgspec.structs.replace(condition, channel=channel)
            elif isinstance(condition, Cell):
                condition = retitled(source, condition)
        infos = self.team.objects() + self.team.objects(trashed=True)
        names = {info.id: info.name for info in infos}
        return wording.one_line(
            f"When {conditions.describe(condition, names, unit[: limits.TEXT_CHARS])}"
        )

    @property
    def status(self) -> str:
        """Why it may miss an alarm, or else what this laptop last read."""
        return " ".join(self.troubles) or self.remark

    @property
    def matches(self) -> list[Match]:
        return self.outcomes.matches

    async def try_on(
        self, feed: LiveObject | None = None, *, channel: str = "", limit: float | None = None
    ) -> Trial:
        """Where it would have tripped in what a feed has recorded, by default its own input."""
        return await try_rule(self, feed, channel, limit)

    @hook
    def limit_lines(self, source: str) -> list[LimitLine]:
        limit = self.condition
        if not isinstance(limit, Limit) or limit.source != source or self.trashed:
            return []
        if all(wire.source != source for wire in self.wires):
            return []
        low, high = (None, limit.limit) if limit.above else (limit.limit, None)
        feed = self.watched if self.watched and self.watched.id == source else None
        channel = published_name(feed, shown_name(feed, limit.channel)) if feed else limit.channel
        label = self.name + " (paused)" * self.paused
        return [LimitLine(channel, low, high, self.unit_of_limit(), label)]

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        told = 0
        while follow or not told:
            if news := self.outcomes.events(told):
                told += len(news)
                yield news
            elif follow:
                await self.outcomes.learnt.next()
            else:
                return

    async def set_condition(self, condition: Condition, unit: str = "") -> None:
        if isinstance(condition, Limit):
            self.watched = await self.team.get(condition.source)
            await self.team.caught_up(self.watched)
            channel = published_name(self.watched, condition.channel)
            condition = msgspec.structs.replace(condition, channel=channel)
            latest = await describe_into(self, self.watched, recent=True)
            unit = latest.units.get(shown_name(self.watched, channel)) or unit
        if isinstance(condition := conditions.checked(condition), Cell):
            condition = await with_key(self, condition)
        watch = RuleWatch(self, condition)
        await watch.prepare()
        for source, port in watch.inputs.values():
            if source.missing_plugin:
                raise MusterError(self.misfit(source))
            if port == "series" and "rows" in source.offered():
                raise MusterError(f"{source.name} is watched by its columns. Use when_cell.")
            if port != "positions" and port not in source.offered():
                needed = _GIVERS.get(port, "a checklist, a chat or a rule")
                raise MusterError(f"{source.name} gives no {port}. This rule needs {needed}.")
        if self.unit_of_limit() not in ("", unit):  # rows that were passed over stay so
            self.bookmarks.keep_only(())
        states: dict[str, str] = {}
        for source, port in watch.inputs.values():
            await self.team.caught_up(source)
            if isinstance(condition, Cell):
                states = await take_baseline(self, source, condition)
            else:
                await self.bookmarks.place(source, port, watch.mark)
        with self.step():
            for source in watch.objects[: len(conditions.sources(condition))]:
                if all(wire.source != source.id for wire in self.wires):
                    self.wire(source)
            self.condition, self.edited = condition, self.new_id()
            for key in ("paused", "relieved", "sides", "baseline"):
                self.settings.pop(key, None)
            if isinstance(condition, Cell) and condition.needs_baseline:
                self.baseline = self.edited, states
            self.unit_of_limit(unit)
        self.record("rule set", text=self.description)

    async def _on_duty(self) -> Rule:
        """The last of the copies that have relieved one another."""
        line: list[Rule] = [self]
        with suppress(MusterError):
            while isinstance(note := line[-1].settings.get("relieved"), str):
                found = await self.team.get(note.removeprefix(_BY))
                if found in line or not isinstance(found, Rule):
                    break
                line.append(found)
        return line[-1]

    async def _take_over(self, condition: Condition, before: Rule) -> None:
        if isinstance(condition, Limit):  # setting one takes the name that is shown
            shown = shown_name(await self.team.get(condition.source), condition.channel)
            condition = msgspec.structs.replace(condition, channel=shown)
        await self.set_condition(condition, self.unit_of_limit())
        if isinstance(old := before.condition, Crossing):  # or the next crossing would be missed
            await (watch := RuleWatch(before, old)).prepare()
            self.sides = await sides(watch)


def _filter(events: EventSource, kind: str = "") -> EventFilter:
    source, containing = events if isinstance(events, tuple) else (events, "")
    return conditions.event_filter(source, containing, kind)


async def _crossing(
    chart: LiveObject, name: str, entering: bool, feed: LiveObject | None
) -> Crossing:
    for area in await areas_of(chart):
        if name == area.id or name.casefold() == area.name.casefold():
            label = area.name[: limits.TEXT_CHARS] or "an area"
            return Crossing(chart.id, area.id, label, entering, feed.id if feed else "")
    raise NotFound(f"{chart.name} has no area called “{name}”.")

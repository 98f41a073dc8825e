"""The rule object: what a script or the view can set and read."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from typing import Any, Self, cast

import msgspec

from live_objects import (
    Bookmarks,
    Event,
    Freshness,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    MusterError,
    NotFound,
    ObjectInfo,
    Wire,
    offers,
)
from plugins.rule import conditions, limits
from plugins.rule.conditions import Condition, Crossing, EventFilter, EventSequence, Limit, Silence
from plugins.rule.outcomes import Match, Outcome, Outcomes
from plugins.rule.succession import succeed, what_stops
from plugins.rule.supervisor import Supervisor
from plugins.rule.upstream import latest_unit, published_name, shown_name
from plugins.rule.watching import RuleWatch
from plugins.rule.wording import printable

Events = LiveObject | tuple[LiveObject, str]
"""An object's events, or those of them whose text contains something."""


class Rule(
    LiveObject, type="rule", label="Rule", icon="ph.lightning", size=(400, 400), always_open=True
):
    """Watch a feed, a map or a checklist, and raise an alert."""

    settings = Map()
    found = Log(Outcome)
    bookmarks = Bookmarks()
    accepts = ("series", "events", "areas")
    template_keeps = "What it watches for, and whom it alerts"

    def opened(self) -> None:
        self._say("")
        self._feed: LiveObject | None = None
        """The one that a limit is set on."""
        self._outcomes, self._supervisor = Outcomes(), Supervisor(self)
        self._outcomes.learn(self.found)
        self.found.subscribe(self._outcomes.learn)

    async def run(self) -> None:
        await self._supervisor.run()

    async def post_notices(self) -> None:
        await self._supervisor.survey()

    def search_text(self) -> str:
        return f"{self.description}\n{self.message}"

    async def start_afresh(self, original: Self) -> None:
        await succeed(self, original)

    async def template_stops(self) -> str:
        return await what_stops(self)

    # Setting. Each replaces the condition, wires its inputs, and heeds only what comes afterwards.

    async def when_above(
        self, feed: LiveObject, channel: str, limit: float, *, for_s: float = 0, margin: float = 0
    ) -> None:
        """Match once for each excursion. One ends when the value is `margin` inside the limit."""
        await self._set(Limit(feed.id, channel, True, float(limit), for_s, margin))

    async def when_below(
        self, feed: LiveObject, channel: str, limit: float, *, for_s: float = 0, margin: float = 0
    ) -> None:
        await self._set(Limit(feed.id, channel, False, float(limit), for_s, margin))

    async def when_silent(self, source: LiveObject, for_s: float) -> None:
        await self._set(Silence(source.id, for_s))

    async def when_entering(
        self, map: LiveObject, area: str, feed: LiveObject | None = None
    ) -> None:
        """Match when a feed, or else any that is wired to the map, enters the area so named."""
        await self._set(await _crossing(map, area, True, feed))

    async def when_leaving(
        self, map: LiveObject, area: str, feed: LiveObject | None = None
    ) -> None:
        await self._set(await _crossing(map, area, False, feed))

    async def when_event(self, events: Events) -> None:
        await self._set(_filter(events))

    async def when_followed(
        self, first: Events, second: Events, within_s: float, *, paired: bool = False
    ) -> None:
        """Match A then B. If `paired`, the two must be about one thing, such as one tracker."""
        await self._set(EventSequence(_filter(first), _filter(second), within_s, False, paired))

    async def when_not_followed(
        self,
        first: Events,
        second: Events,
        within_s: float,
        *,
        paired: bool = False,
        patience_s: float = 5,
    ) -> None:
        """Match A with no B, having waited `patience_s` more for one that is delivered late."""
        pair = _filter(first), _filter(second)
        await self._set(EventSequence(*pair, within_s, True, paired, patience_s))

    async def alert(self, **terms: Any) -> Any:
        """Have each match raise an alert. Returns the team's Alerts, which is made if need be."""
        await self.team.caught_up()
        alerts = next(iter(await self.listeners()), None)
        if alerts is None:
            key = next((info.id for info in self.team.objects() if info.type == "alert"), None)
            alerts = await self.team.get(key) if key else self.team.create("alert", "Alerts")
        await alerts.listen(self, **terms)
        self.settings["alerting"] = True
        return alerts

    async def stop_alerting(self) -> None:
        self.settings.pop("alerting", None)
        for alerts in await self.listeners():
            alerts.unwire(Wire(self.id, "events"))

    async def listeners(self) -> list[Any]:
        """The Alerts objects that it is wired to. One in the trash still listens."""
        return [each for each in await self._all_alerts() if Wire(self.id, "events") in each.wires]

    @property
    def message(self) -> str:
        """Words that open each match, such as what to do about it."""
        text = self.settings.get("message")
        return printable(text[: limits.TEXT_CHARS]) if isinstance(text, str) else ""

    @message.setter
    def message(self, text: str) -> None:
        if len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A rule's message holds at most {limits.TEXT_CHARS} characters.")
        self.settings["message"] = text.strip()

    @property
    def paused(self) -> bool:
        """What happens while it is paused never matches."""
        return self.settings.get("paused") is True

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.settings["paused"] = bool(paused)
        self.settings.pop("relieved", None)
        if paused:
            self.bookmarks.keep_only(())
        self.record("rule paused" if paused else "rule resumed")

    # Reading

    @property
    def description(self) -> str:
        """Its condition as a sentence, or nothing if it has none."""
        return self._sentence()

    def _sentence(self, unit: str = "") -> str:
        if (condition := self._condition) is None:
            return ""
        if isinstance(condition, Limit) and self._feed and self._feed.id == condition.source:
            channel = shown_name(self._feed, condition.channel)
            condition = msgspec.structs.replace(condition, channel=channel)
        names = {info.id: info.name for info in self._every_object()}
        return printable(f"When {conditions.describe(condition, names, unit[: limits.TEXT_CHARS])}")

    @property
    def status(self) -> str:
        """Why it may miss an alarm, or else what this laptop last read."""
        return " ".join(self._supervisor.health.causes) or self._said

    @property
    def sources(self) -> list[str]:
        """The ids of the objects that its condition names."""
        return conditions.sources(condition) if (condition := self._condition) else []

    @property
    def matches(self) -> list[Match]:
        return self._outcomes.matches

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        told, arrived = 0, asyncio.Event()
        stop = self.found.subscribe(lambda _: arrived.set())
        try:
            while True:
                arrived.clear()
                if news := self._outcomes.events(told):
                    told += len(news)
                    yield news
                if not follow:
                    return
                await arrived.wait()
        finally:
            stop()

    @property
    def _condition(self) -> Condition | None:
        return conditions.read(self.settings.get("condition"))

    @property
    def _edited(self) -> str:
        """Differs for each time that a condition was set."""
        return str(self.settings.get("edited"))[:32]

    @property
    def _is_meant_to_alert(self) -> bool:
        return self.settings.get("alerting") is True

    @property
    def _sides(self) -> dict[str, bool]:
        """Whether each tracker was inside the area when this copy took over from its original."""
        held = self.settings.get("sides")
        return {key: side is True for key, side in held.items()} if isinstance(held, dict) else {}

    def _every_object(self) -> list[ObjectInfo]:
        return [*self.team.objects(), *self.team.objects(trashed=True)]

    async def _all_alerts(self) -> list[Any]:
        infos = self._every_object()
        return [await self.team.get(info.id) for info in infos if info.type == "alert"]

    def _say(self, status: str, freshness: Freshness | None = None, breach: str = "") -> None:
        self._said, self._freshness, self._breach = status, freshness, breach

    def _unit_of_limit(self, sent: str = "") -> str:
        """The unit that its channel had when it was set, or else the first that is `sent`."""
        match self.settings.get("unit"):
            case [edited, str(unit)] if edited == self._edited:
                return unit
        if sent and self.writable:
            self.settings["unit"] = [self._edited, sent]
        return sent

    async def _set(self, condition: Condition, unit: str = "") -> None:
        if isinstance(condition, Limit):
            self._feed = await self.team.get(condition.source)
            await self.team.caught_up(self._feed)
            channel = published_name(self._feed, condition.channel)
            condition = msgspec.structs.replace(condition, channel=channel)
            unit = await latest_unit(self._feed, channel) or unit
        watch = RuleWatch(self, condition := conditions.checked(condition))
        await watch.prepare()
        for source, port in watch.inputs.values():
            if port != "positions" and port not in source.offered():
                needed = "a feed" if port == "series" else "a checklist, a chat or a rule"
                raise MusterError(f"{source.name} gives no {port}. This rule needs {needed}.")
        if self._unit_of_limit() not in ("", unit):  # rows that were passed over stay so
            self.bookmarks.keep_only(())
        for source, port in watch.inputs.values():
            await self.team.caught_up(source)
            await self.bookmarks.place(source, port, watch.purpose)
        with self.step():
            for source in watch.objects[: len(conditions.sources(condition))]:
                self.wire(source)
            self.settings["condition"] = msgspec.to_builtins(condition)
            self.settings["edited"] = secrets.token_hex(8)
            for key in ("paused", "relieved", "sides"):
                self.settings.pop(key, None)
            self._unit_of_limit(unit)
        self.record("rule set", text=self.description)

    async def _report(self, outcomes: Iterable[Outcome]) -> None:
        if not (news := [each for each in outcomes if self._outcomes.is_news(each)]):
            return
        await self.my_turn()
        written = set()
        for outcome in news:
            if self._outcomes.is_news(outcome) and outcome.id not in written:
                written.add(outcome.id)
                if outcome.text is not None:
                    text = " — ".join(filter(None, [self.message, outcome.text]))[:500]
                    subject = outcome.subject[: limits.TEXT_CHARS]
                    outcome = msgspec.structs.replace(outcome, text=text, subject=subject)
                    action = "rule worsened" if outcome.worse else "rule matched"
                    self.record(action, id=outcome.id, text=text[:200], automatic=True)
                self.found.append(outcome)
        self.found.commit()


def _filter(events: Events) -> EventFilter:
    source, containing = events if isinstance(events, tuple) else (events, "")
    return EventFilter(source.id, containing)


async def _crossing(
    chart: LiveObject, name: str, entering: bool, feed: LiveObject | None
) -> Crossing:
    async with aclosing(cast(Any, chart.read("areas", follow=False))) as batches:
        async for areas in batches:
            for area in areas:
                if name == area.id or name.casefold() == area.name.casefold():
                    label = area.name[: limits.TEXT_CHARS] or "an area"
                    return Crossing(chart.id, area.id, label, entering, feed.id if feed else "")
    raise NotFound(f"{chart.name} has no area called “{name}”.")

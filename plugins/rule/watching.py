"""Evaluates one condition on its inputs, from their bookmarks on.

Every editor's peer does this, and names each match after the rows or events that make it up. So
all find the same matches under the same ids, whenever they start.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any, cast

from live_objects import Area, LiveObject, MusterError
from plugins.rule import limits
from plugins.rule.conditions import (
    Condition,
    Crossing,
    Happening,
    Limit,
    Sequel,
    Silence,
    digest,
    duration,
    sources,
)
from plugins.rule.excursions import Excursions
from plugins.rule.outcomes import Outcome
from plugins.rule.sequels import Sequels, Verdict
from plugins.rule.upstream import shown_name, upstream

if TYPE_CHECKING:
    from plugins.rule.model import Rule


class Watch:
    def __init__(self, rule: Rule, condition: Condition) -> None:
        self._rule, self._condition = rule, condition
        self.objects: list[LiveObject] = []
        """Those whose settings bear on it."""
        self.inputs: dict[str, tuple[LiveObject, str]] = {}
        """The objects to read, each with its port."""
        self.purpose = ""
        """Changes with anything that would make old input give other matches."""
        self._area: Area | None = None

    async def prepare(self) -> None:
        rule, condition = self._rule, self._condition
        self.objects = await upstream(rule, sources(condition), wait=False)
        direct = self.objects[: len(sources(condition))]
        if isinstance(condition, Crossing):
            direct = await self._find_area(condition, direct)
        for obj in direct:
            self.inputs[obj.id] = obj, _port(condition, obj)
        formulas = [cast(Any, each).edition for each in self.objects if each.type == "derived"]
        self.purpose = digest(condition, formulas, self._area and self._area.version)

    async def run(self) -> None:
        team = self._rule.team
        if not team.keep_feeds and any(port != "events" for _, port in self.inputs.values()):
            # It sees only some rows, so it would name its matches differently.
            raise MusterError("This laptop keeps no feeds, so teammates' do the watching.")
        match condition := self._condition:
            case Limit():
                await self._limit(condition)
            case Silence():
                await self._silence(condition)
            case Happening():
                await self._happening(condition)
            case Sequel():
                await self._sequel(condition)
            case Crossing():
                await self._crossing(condition)

    async def _find_area(self, crossing: Crossing, direct: list[LiveObject]) -> list[LiveObject]:
        """Returns the feeds to track."""
        chart, *trackers = direct
        areas = [area async for areas in chart.read("areas", follow=False) for area in areas]
        self._area = next((area for area in areas if area.id == crossing.area), None)
        if self._area is None:
            raise MusterError(f"The area “{crossing.name}” is no longer on {chart.name}.")
        for wire in [] if trackers else chart.wires[: limits.TRACKERS]:
            trackers.append(await chart.team.get(wire.source))
        return trackers

    def _follow(
        self, source: str, at_rest: Callable[[], bool] = lambda: True
    ) -> AsyncGenerator[Any, None]:
        return self._rule.bookmarks.follow(*self.inputs[source], self.purpose, at_rest=at_rest)

    async def _merged(self, deadline_s: Any = lambda: None) -> AsyncIterator[tuple[str, Any]]:
        """Each input's batches with its id, and ("", None) whenever the deadline passes."""
        inputs = {source: self._follow(source) for source in self.inputs}
        reads = {asyncio.ensure_future(anext(each)): source for source, each in inputs.items()}
        try:
            while reads:
                due_s, now_s = deadline_s(), asyncio.get_running_loop().time()
                done, _ = await asyncio.wait(
                    reads,
                    timeout=None if due_s is None else max(due_s - now_s, 0.001),
                    return_when=asyncio.FIRST_COMPLETED,
                )
                if not done:
                    yield "", None
                for read in [each for each in reads if each in done]:
                    source = reads.pop(read)
                    with suppress(StopAsyncIteration):
                        batch = read.result()
                        reads[asyncio.ensure_future(anext(inputs[source]))] = source
                        yield source, batch
        finally:
            for read in reads:
                read.cancel()
            await asyncio.gather(*reads, return_exceptions=True)
            for each in inputs.values():
                await each.aclose()

    def _batches(self, deadline_s: Any = lambda: None) -> aclosing[Any]:
        return aclosing(cast(Any, self._merged(deadline_s)))

    def _outcome(self, parts: tuple[object, ...], text: str | None, **more: Any) -> Outcome:
        return Outcome(digest(self.purpose, *parts), text, purpose=self.purpose, **more)

    async def _limit(self, limit: Limit) -> None:
        rule, (feed, _) = self._rule, self.inputs[limit.source]
        excursions: Excursions | None = None
        following = self._follow(limit.source, lambda: not excursions or excursions.at_rest)
        async with aclosing(following) as batches:
            async for series in batches:
                channel = shown_name(feed, limit.channel)
                values, record = (
                    series.columns.get(channel),
                    series.origin.id if series.origin else "",
                )
                if values is None or isinstance(values, list):
                    if excursions is None:
                        rule.status = f"{feed.name} sends no numbers called “{limit.channel}”."
                    continue
                if excursions is None:
                    # If the feed was trimmed, its first rows may end an excursion that is known.
                    last = rule._outcomes.last_before(self.purpose, series.time[0])
                    known = last is not None and rule.bookmarks.precedes(feed.id, last)
                    excursions = Excursions(limit, reported=known)
                unit = f" {series.units.get(channel, '')}".rstrip()
                side = f"{'above' if limit.above else 'below'} {limit.limit:.15g}{unit}"
                side += f" for {duration(limit.for_s)}" if limit.for_s else ""
                what = _reading_name(feed, channel, len(series.columns))
                for at in range(0, len(values), limits.ROWS_A_TURN):
                    rows = slice(at, at + limits.ROWS_A_TURN)
                    if at:
                        await asyncio.sleep(0)
                    await rule._report(
                        self._outcome(
                            (each.run, each.began),
                            f"{what} is {each.value:.6g}{unit}, {side}",
                            subject=feed.name,
                            at=each.time,
                        )
                        for each in excursions.scan(
                            series.time[rows], values[rows], series.relative, record
                        )
                    )
                if values[-1] == values[-1]:
                    rule.status = f"Latest reading: {values[-1]:.6g}{unit}"
                    rule._heard_s = series.origin and series.origin.seen_s

    async def _silence(self, silence: Silence) -> None:
        (source, port), now = self.inputs[silence.source], asyncio.get_running_loop().time
        last: Any = self._rule._edited  # names what has come, in whatever order it came
        newest: tuple[Any, ...] = ()
        heard, tally = set[str](), 0
        last_time: float | None = None
        deadline_s: float | None = now() + silence.for_s
        async with self._batches(lambda: deadline_s) as batches:
            async for _, batch in batches:
                if batch is None:
                    text = f"{source.name} has been silent for {duration(silence.for_s)}"
                    deadline_s = None
                    await self._rule._report([self._outcome((last,), text, subject=source.name)])
                    continue
                times = batch.time if port == "series" else [event.time for event in batch]
                # It was only out of this peer's reach, and never silent.
                if last_time is not None and 0 <= times[0] - last_time < silence.for_s:
                    verdict = self._outcome((last,), None)
                    if self._rule._outcomes.find(verdict.id):
                        await self._rule._report([verdict])
                last_time, deadline_s = float(times[-1]), now() + silence.for_s
                if port == "events":
                    fresh = {event.id for event in batch} - heard
                    heard |= fresh
                    last = tally = (tally + sum(int(digest(key), 16) for key in fresh)) % 2**63
                elif batch.origin:
                    last = newest = max(newest, batch.origin.order)
                else:
                    last = last_time

    async def _happening(self, happening: Happening) -> None:
        source, _ = self.inputs[happening.source]
        async with aclosing(self._follow(happening.source)) as batches:
            async for events in batches:
                await self._rule._report(
                    self._outcome(
                        (event.id,),
                        f"{source.name}: {event.text}",
                        subject=event.subject or event.text,
                    )
                    for event in events
                    if happening.fits(event)
                )

    async def _sequel(self, sequel: Sequel) -> None:
        sequels, now = Sequels(sequel), asyncio.get_running_loop().time
        async with self._batches(lambda: sequels.deadline_s) as batches:
            async for source, events in batches:
                if events is None:
                    verdicts = list(sequels.expire(now()))
                else:
                    # Stored events come writer by writer, and not as they happened.
                    stored = sorted((e for e in events if e.seen_s is None), key=lambda e: e.time)
                    live, verdicts = [e for e in events if e.seen_s is not None], []
                    for count, event in enumerate(stored + live, 1):
                        verdicts += sequels.hear(source, event, now())
                        if count % 64 == 0:
                            await asyncio.sleep(0)
                await self._rule._report(self._judge(sequel, verdict) for verdict in verdicts)

    def _judge(self, sequel: Sequel, verdict: Verdict) -> Outcome:
        first, second = verdict
        subject, within = first.subject or first.text, duration(sequel.within_s)
        if not sequel.missing and second:
            text = f"“{first.text[:80]}”, then “{second.text[:80]}” within {within}"
            return self._outcome((second.id,), text, subject=subject)
        # That a sequel did come is recorded too, for a later peer that has only stamps to go by.
        awaited = sequel.second.containing
        lack = f"no “{awaited}”" if awaited else "nothing"
        where = self.inputs[sequel.second.source][0].name
        text = f"“{first.text[:80]}”, then {lack} in {where} within {within}"
        return self._outcome((first.id,), None if second else text, subject=subject)

    async def _crossing(self, crossing: Crossing) -> None:
        assert self._area is not None
        area, verb = self._area, "entered" if crossing.entering else "left"
        if not self.inputs:
            self._rule.status = "Wire a feed of positions to the map."
        inside: dict[str, bool] = {}
        async with self._batches() as batches:
            async for source, positions in batches:
                name, found = self.inputs[source][0].name, []
                for count, fix in enumerate(positions, 1):
                    if fix.lat or fix.lon:  # a receiver with no fix may say 0, 0
                        was, inside[source] = inside.get(source), area.contains(fix.lat, fix.lon)
                        if was is not None and was != inside[source] == crossing.entering:
                            parts = source, fix.time, fix.lat, fix.lon
                            text = f"{name} {verb} {area.name or 'the area'}"
                            found.append(self._outcome(parts, text, subject=name))
                    if count % 64 == 0:
                        await asyncio.sleep(0)
                await self._rule._report(found)


def _reading_name(feed: LiveObject, channel: str, channels: int) -> str:
    unnamed = channels == 1 and channel in ("value", "column 2")
    same = channel.casefold() == feed.name.casefold()
    return feed.name if unnamed or same else f"{feed.name}: {channel}"


def _port(condition: Condition, source: LiveObject) -> str:
    if isinstance(condition, Silence):
        return "series" if "series" in source.offered() else "events"
    if isinstance(condition, Crossing):
        return "positions"
    return "series" if isinstance(condition, Limit) else "events"

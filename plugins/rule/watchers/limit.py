"""Watches each sender of a channel for staying beyond a limit."""

import asyncio
from contextlib import aclosing
from typing import Any

from live_objects import Series
from plugins.rule import limits
from plugins.rule.batches import basis_of, problem_of, remember, stale_input
from plugins.rule.conditions import Limit
from plugins.rule.excursions import Excursions
from plugins.rule.senders import Sender, Senders
from plugins.rule.upstream import is_in_unit, shown_name
from plugins.rule.watching import Watch
from plugins.rule.wording import duration


class LimitWatcher:
    def __init__(self, watch: Watch, limit: Limit) -> None:
        self._watch, self._rule, self._limit = watch, watch.rule, limit
        self._feed = watch.inputs[limit.source][0]
        self._runs: dict[tuple[str, str], Excursions] = {}
        self._latest: dict[str, Excursions] = {}
        self._judged, self._unit = watch.judged_until(), ""

    async def run(self) -> None:
        senders = await self._watch.need(self._limit.source, "readings")
        async with aclosing(self._watch.follow(self._limit.source, self._at_rest)) as batches:
            async for series in batches:
                channel = shown_name(self._feed, self._limit.channel)
                values = series.columns.get(channel)
                if values is not None and not isinstance(values, list):
                    if self._is_reading(series, channel, senders):
                        await self._scan(series, channel, senders)
                elif not self._latest:
                    senders.excuse = f"{self._feed.name} sends no numbers called “{channel}”."
                    self._rule._say(senders.excuse)

    def _at_rest(self) -> bool:
        return all(each.at_rest for each in self._latest.values())

    def _is_reading(self, series: Series, channel: str, senders: Senders) -> bool:
        feed, values = self._feed, series.columns[channel]
        unit, misfit = series.units.get(channel, ""), problem_of(series)
        if not (misfit or (values == values).any()):
            return False
        if stale := stale_input(series):
            senders.of(series).excuse = why = (
                f"{feed.name} rests on an old value: {stale} has stopped."
            )
            self._rule._say(why)
            return False
        sender = senders.hear(series)
        if unit != self._unit:
            if is_in_unit(feed, channel, unit, wanted := self._rule._unit_of_limit(unit)):
                self._unit = unit
            else:
                who = senders.who(sender)
                misfit = f"{who} sends {channel} in {unit}, but the limit is in {wanted}."
        sender.misfit, sender.excuse = misfit, ""
        if misfit:
            self._rule._say(misfit)
        return not misfit

    async def _scan(self, series: Series, channel: str, senders: Senders) -> None:
        limit, values, basis = self._limit, series.columns[channel], basis_of(series)
        sender = senders.of(series)
        excursions, who = self._excursions(sender, series), senders.who(sender)
        unit = f" {series.units.get(channel, '')}".rstrip()
        side = f"{'above' if limit.above else 'below'} {limit.limit:.15g}{unit}"
        side += f" for {duration(limit.for_s)}" if limit.for_s else ""
        unnamed = len(series.columns) == 1 and channel in ("value", "column 2")
        same = channel.casefold() == self._feed.name.casefold()
        what = who if unnamed or same else f"{who}: {channel}"
        for at in range(0, len(values), limits.ROWS_A_TURN):
            rows = slice(at, at + limits.ROWS_A_TURN)
            if at:
                await asyncio.sleep(0)
            scan = excursions.scan(
                series.time[rows], values[rows], series.relative, basis.id if basis else ""
            )
            found = [
                self._watch.outcome(
                    (each.name, "" if basis else sender.key),
                    f"{what} is {each.value:.6g}{unit}, {side}",
                    subject=who,
                    at=each.time,
                    sender=sender.key,
                )
                for each in scan
            ]
            if basis is None or basis.order > self._judged:
                await self._rule._report(found)
        if values[-1] == values[-1]:
            whose = f" from {who}" if who != self._feed.name else ""
            self._rule._say(f"Latest reading{whose}: {values[-1]:.6g}{unit}", sender.freshness)

    def _excursions(self, sender: Sender, series: Series) -> Excursions:
        key = sender.key, series.provenance.run
        excursions = self._runs.get(key)
        if excursions is None:
            known = sender.key not in self._latest and self._was_under_way(sender, series.time[0])
            excursions = Excursions(self._limit, reported=known)
        remember(self._runs, key, excursions)
        return remember(self._latest, sender.key, excursions)

    def _was_under_way(self, sender: Sender, time: Any) -> bool:
        """If the feed was trimmed, a sender's first rows may end an excursion that is known."""
        whose = sender.key, sender.key if self._latest else None
        records = self._rule._outcomes.standing(self._watch.purpose, *whose)
        last = next((r for r in records if r.value.at is not None and r.value.at < time), None)
        return last is not None and self._rule.bookmarks.precedes(self._feed.id, last)

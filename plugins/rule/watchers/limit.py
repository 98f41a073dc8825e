"""Watches each sender of a channel for staying beyond a limit."""

import asyncio
from contextlib import aclosing
from copy import deepcopy

from live_objects import Series, basis_of, wording
from plugins.rule import limits
from plugins.rule.batches import remember
from plugins.rule.channels import is_in_unit, shown_name
from plugins.rule.conditions import Limit
from plugins.rule.excursions import Excursions
from plugins.rule.outcomes import Outcome
from plugins.rule.senders import Sender, Senders
from plugins.rule.watching import RuleWatch


class LimitWatcher:
    def __init__(self, watch: RuleWatch, limit: Limit) -> None:
        self._watch, self._rule, self._limit = watch, watch.rule, limit
        self._feed = watch.inputs[limit.source][0]
        self._runs: dict[tuple[str, str], Excursions] = {}
        self._latest: dict[str, Excursions] = {}
        self._open: dict[Excursions, str] = {}  # the id of the match that each is in
        self._beyond: dict[str, str] = {}  # the senders whose last reading was, with their names
        self._reached: dict[bytes, int] = {}  # each writer's last entry
        self._writers: dict[tuple[Excursions, bytes], None] = {}
        # Where each run's newest writer began, and the run as it stood until then.
        self._launches: dict[Excursions, tuple[int, Excursions]] = {}
        self._judged, self._unit = watch.judged_until(), ""

    async def run(self) -> None:
        senders = await self._watch.need(self._limit.source, "readings")
        async with aclosing(self._watch.follow(self._limit.source, self._at_rest)) as batches:
            async for series in batches:
                self._mind_gap(series)
                channel = shown_name(self._feed, self._limit.channel)
                values = series.columns.get(channel)
                if values is not None and not isinstance(values, list):
                    if self._is_reading(series, channel, senders):
                        await self._scan(series, channel, senders)
                elif not self._latest:
                    senders.excuse = f"{self._feed.name} sends no numbers called “{channel}”."
                    self._rule.say(senders.excuse)

    def _mind_gap(self, series: Series) -> None:
        """If rows were trimmed before they got here, their member's senders start afresh."""
        if series.origin is None:
            return
        _, writer, seq, _ = series.origin.order
        if seq > self._reached.get(writer, 0) + 1:
            theirs = f"{series.provenance.member}/"
            self._runs = {k: v for k, v in self._runs.items() if not k[0].startswith(theirs)}
            self._latest = {k: v for k, v in self._latest.items() if not k.startswith(theirs)}
        remember(self._reached, writer, seq)

    def _at_rest(self) -> bool:
        return all(each.at_rest for each in self._latest.values())

    def _is_reading(self, series: Series, channel: str, senders: Senders) -> bool:
        feed, values = self._feed, series.columns[channel]
        unit, misfit = series.units.get(channel, ""), series.provenance.problem
        if not (misfit or (values == values).any()):
            return False
        if stale := series.provenance.stale:
            why = f"{feed.name} rests on an old value: {stale} has stopped."
            senders.of(series).excuse = why
            self._rule.say(why)
            return False
        sender = senders.hear(series)
        if unit != self._unit:
            if is_in_unit(feed, channel, unit, wanted := self._rule.unit_of_limit(unit)):
                self._unit = unit
            else:
                who = senders.who(sender)
                misfit = f"{who} sends {channel} in {unit}, but the limit is in {wanted}."
        sender.misfit, sender.excuse = misfit, ""
        if misfit:
            self._rule.say(misfit)
        return not misfit

    async def _scan(self, series: Series, channel: str, senders: Senders) -> None:
        limit, values, basis = self._limit, series.columns[channel], basis_of(series)
        sender, lamport = senders.of(series), basis.order[0] if basis else None
        excursions, who = self._excursions(sender, series), senders.who(sender)
        if basis:
            excursions = self._as_of(excursions, *basis.order[:2])
        unit = f" {series.units.get(channel, '')}".rstrip()
        side = f"{'above' if limit.above else 'below'} {limit.limit:.15g}{unit}"
        held = f"{side} for {wording.duration(limit.for_s)}" if limit.for_s else side
        further = f"further {side}"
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
                    f"{what} is {each.value:.6g}{unit}, {further if each.worse else held}",
                    subject=who,
                    at=each.time,
                    sender=sender.key,
                    lamport=lamport,
                    worse=each.worse,
                    run=series.provenance.run,
                )
                for each in scan
            ]
            if basis is None or basis.order > self._judged:
                await self._rule.report([*found, *self._ended(excursions, found, lamport)])
        if values[-1] == values[-1]:
            whose = f" from {who}" if who != self._feed.name else ""
            beyond = values[-1] > limit.limit if limit.above else values[-1] < limit.limit
            latest = f"Latest reading{whose}: {values[-1]:.6g}{unit}"
            self._rule.say(latest, sender.freshness, self._breach(sender.key, who, beyond))

    def _breach(self, sender: str, who: str, beyond: bool) -> str:
        """That the limit is exceeded, also while a sender that is within it has spoken last."""
        words = f"{'above' if self._limit.above else 'below'} the limit"
        if beyond:
            remember(self._beyond, sender, who)
            return words.capitalize()
        self._beyond.pop(sender, None)
        return next((f"{other} was last {words}" for other in self._beyond.values()), "")

    def _excursions(self, sender: Sender, series: Series) -> Excursions:
        key = sender.key, series.provenance.run
        excursions = self._runs.get(key)
        if excursions is None:
            known = sender.key not in self._latest and self._under_way(sender, series)
            excursions = Excursions(self._limit, reported=bool(known))
            if known:
                remember(self._open, excursions, known)
        remember(self._runs, key, excursions)
        return remember(self._latest, sender.key, excursions)

    def _as_of(self, run: Excursions, lamport: int, writer: bytes) -> Excursions:
        """Rows from before a sender's relaunch may come late, and must not end what began since."""
        began, before = self._launches.get(run, (0, run))
        if lamport < began:
            return before
        if (run, writer) not in self._writers:
            remember(self._writers, (run, writer), None)
            remember(self._launches, run, (lamport, deepcopy(run)))
        return run

    def _ended(
        self, excursions: Excursions, found: list[Outcome], lamport: int | None
    ) -> list[Outcome]:
        """An excursion's end is written down, as the rows that show it may be trimmed."""
        if matches := [each for each in found if not each.worse]:
            remember(self._open, excursions, matches[-1].id)
        if excursions.under_way or excursions not in self._open:
            return []
        return [self._end_of(self._open.pop(excursions), lamport)]

    def _end_of(self, match: str, lamport: int | None = None) -> Outcome:
        return self._watch.outcome((match, "goes on"), None, lamport=lamport)

    def _under_way(self, sender: Sender, series: Series) -> str | None:
        """After a trim or a calibration, the first rows may be the rest of a match. Its id."""
        outcomes, whose = self._rule.outcomes, (sender.key, sender.key if self._latest else None)
        records = outcomes.standing(self._watch.purpose, *whose)
        last = next((each for each in records if _is_before(each.value, series)), None)
        if last is None or last.value.run not in (None, series.provenance.run):
            return None
        if not self._rule.bookmarks.precedes(self._feed.id, last, self._watch.purpose):
            return None
        end = outcomes.refutation(self._end_of(last.value.id).id)
        return None if end and _is_before(end, series) else last.value.id


def _is_before(outcome: Outcome, series: Series) -> bool:
    if outcome.lamport is not None and (basis := basis_of(series)):
        return outcome.lamport < basis.order[0]
    return outcome.at is not None and bool(outcome.at < series.time[0])

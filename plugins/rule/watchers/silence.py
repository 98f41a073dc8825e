"""Watches for an input that falls silent, or one of its senders while others like it go on."""

from __future__ import annotations

import math
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from live_objects import Series, basis_of, wording
from plugins.rule.batches import paced_at, published_at, remember
from plugins.rule.conditions import Silence
from plugins.rule.outcomes import Outcome
from plugins.rule.senders import Sender, Senders
from plugins.rule.watching import RuleWatch

_SLACK_S = 0.1  # between two laptops' reckonings of one moment
_TOGETHER_S = 10.0


@dataclass
class _Wait:
    """For whatever comes next."""

    since: float
    name: object
    """Of the last thing heard. The silence after it is named after it."""
    sender: Sender | None = None
    channels: frozenset[str] = frozenset()
    over: bool = False
    match: str = ""
    """The id of the match that tells of it. If that is withdrawn, the wait goes on."""


class SilenceWatcher:
    def __init__(self, watch: RuleWatch, silence: Silence) -> None:
        self._watch, self._id, self._for_s = watch, silence.source, silence.for_s
        self._source, self._port = watch.inputs[silence.source]
        self._senders = Senders(self._source)
        self._whole = _Wait(0, "")
        self._singly: dict[str, _Wait] = {}
        self._heard: dict[frozenset[str], float] = {}
        self._refuted: list[Outcome] = []  # and not yet reported

    async def run(self) -> None:
        watch = self._watch
        bookmark = await watch.bookmark(self._id)
        name = "bookmark", bookmark.id  # a record in another log may have the same id
        self._whole = _Wait(min(bookmark.time, watch.clock.now()), name)
        if self._source.type == "derived":  # a long history may take longer than a deadline waits
            async with aclosing(watch.follow(self._id, follow=False)) as history:
                async for batch in history:
                    await self._hear(batch)
        async with watch.batches(self._deadline, self._at_rest) as batches:
            async for _, batch in batches:
                await (self._expire() if batch is None else self._hear(batch))

    def _waits(self) -> list[_Wait]:
        """A sender that has no like, such as a door among thermometers, has no wait of its own."""
        outlasted = (
            each
            for each in self._singly.values()
            if self._heard.get(each.channels, 0) >= each.since + self._for_s
        )
        refutation = self._watch.rule.outcomes.refutation
        return [w for w in (self._whole, *outlasted) if not w.over or refutation(w.match)]

    def _deadline(self) -> float:
        """If there is none it is still looked for now and then, as a match may be withdrawn."""
        return min((each.since + self._for_s for each in self._waits()), default=math.inf)

    def _at_rest(self) -> bool:
        recently = self._whole.since - _TOGETHER_S
        return all(each.over or each.since > recently for each in self._singly.values())

    async def _hear(self, batch: Any) -> None:
        if self._port == "series":
            self._refuted += self._hear_rows(batch)
        else:
            events = sorted(batch, key=lambda each: (each.time, each.id))
            self._refuted += [false for e in events for false in self._renew(e.time, e.id)]
        # If it is silent all the same, a false match stands until the true one takes its place.
        if self._refuted and self._deadline() > self._watch.clock.now():
            await self._report([])

    async def _report(self, found: list[Outcome]) -> None:
        refuted, self._refuted = self._refuted, []
        await self._watch.rule.report([*found, *refuted])

    def _hear_rows(self, series: Series) -> list[Outcome]:
        if not len(series.time) or series.provenance.stale:
            return []
        sender, basis = self._senders.hear(series), basis_of(series)
        time = paced_at(series) or published_at(series) or self._watch.clock.now()
        name = basis.id if basis else float(series.time[-1])
        refuted, channels = self._renew(time, name), frozenset(series.columns)
        if (wait := self._singly.get(sender.key)) is None or time >= wait.since:
            refuted += self._refute(wait, time) if wait else []
            remember(self._singly, sender.key, _Wait(time, name, sender, channels))
        remember(self._heard, channels, max(time, self._heard.get(channels, time)))
        return refuted

    def _renew(self, time: float, name: object) -> list[Outcome]:
        wait, time = self._whole, min(time, self._watch.clock.now())
        if time < wait.since:
            return []
        if time - wait.since >= self._for_s:  # one match stands for all who fell silent together
            self._singly.clear()
        self._whole = _Wait(time, name)
        return self._refute(wait, time)

    def _refute(self, wait: _Wait, time: float) -> list[Outcome]:
        """If it was only out of some peer's reach, and never silent."""
        outcomes = self._watch.rule.outcomes
        if not outcomes or time - wait.since >= self._for_s:
            return []
        verdict = self._outcome(wait, None)
        return [verdict] if outcomes.find(verdict.id) else []

    async def _expire(self) -> None:
        now, found = self._watch.clock.now(), []
        for wait in self._waits():
            if wait.since + self._for_s <= now:
                wait.over, wait.match = True, ""
                who = self._senders.who(wait.sender) if wait.sender else self._source.name
                if not (wait.sender and self._senders.was_relieved(wait.sender)):
                    text = f"{who} has been silent for {wording.duration(self._for_s)}"
                    outcome, known = self._outcome(wait, text, who), self._known(wait)
                    wait.match = known or outcome.id
                    found += [] if known else [outcome]
        await self._report(found)

    def _known(self, wait: _Wait) -> str | None:
        """The id under which a peer that had heard more or less has matched it."""
        whose = wait.sender.key if wait.sender else None
        false = {each.id for each in self._refuted}
        standing = self._watch.rule.outcomes.standing(self._watch.purpose, whose)
        last = next((each for each in standing if each.value.id not in false), None)
        return last.value.id if last and last.time > wait.since + self._for_s - _SLACK_S else None

    def _outcome(self, wait: _Wait, text: str | None, subject: str = "") -> Outcome:
        """One that has been withdrawn can be found again, under the next of its names."""
        whose = wait.sender.key if wait.sender else None
        parts: tuple[object, ...] = wait.name, wait.sender is not None
        while True:
            outcome = self._watch.outcome(parts, text, subject=subject, sender=whose)
            if not self._watch.rule.outcomes.refutation(outcome.id):
                return outcome
            parts = (outcome.id,)

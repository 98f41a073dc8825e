"""Pairs events: A then B within a time, and A with no B. It is given the time, and does no I/O."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from live_objects import Event
from plugins.rule import limits
from plugins.rule.conditions import EventSequence

T = TypeVar("T")

_CLOCK_ERROR_S = 1.0  # so far, the order in which two events arrived overrules their times


class Verdict(NamedTuple):
    first: Event
    second: Event | None
    void: bool = False
    """Whether an event that it rested on has been withdrawn."""


class SequenceMatcher:
    def __init__(self, sequence: EventSequence) -> None:
        self._sequence = sequence
        self._firsts: dict[str, Event] = {}
        self._seconds: dict[str, Event] = {}
        self._pairs: dict[str, Verdict] = {}
        self._deadlines: dict[str, float] = {}

    @property
    def deadline(self) -> float | None:
        return min(self._deadlines.values(), default=None)

    def hear(self, source: str, event: Event, now: float) -> Iterator[Verdict]:
        """The pairs that an event completes, the latest first event first, or that it voids."""
        if event.kind == "withdrawn":
            yield from self._withdraw(event.id)
            return
        for verdict in self._pair(source, event, now):
            _remember(self._pairs, verdict.first.id, verdict)
            yield verdict

    def expire(self, now: float) -> Iterator[Verdict]:
        """The events whose sequel has not come. One that comes yet still makes a pair."""
        for key in [key for key, deadline in self._deadlines.items() if deadline <= now]:
            del self._deadlines[key]
            yield Verdict(self._firsts[key], None)

    def _withdraw(self, id: str) -> Iterator[Verdict]:
        self._seconds.pop(id, None)
        self._deadlines.pop(id, None)
        if (first := self._firsts.pop(id, None)) and self._sequence.missing:
            yield Verdict(first, None, void=True)
        for pair in self._pairs.values():
            if pair.second and id in (pair.first.id, pair.second.id):
                yield pair._replace(void=True)

    def _pair(self, source: str, event: Event, now: float) -> Iterator[Verdict]:
        sequence = self._sequence
        if source == sequence.second.source and sequence.second.fits(event):
            for first in reversed([a for a in self._firsts.values() if self._follows(a, event)]):
                del self._firsts[first.id]
                self._deadlines.pop(first.id, None)
                yield Verdict(first, event)
            _remember(self._seconds, event.id, event)
        if source == sequence.first.source and sequence.first.fits(event):
            if second := next((b for b in self._seconds.values() if self._follows(event, b)), None):
                yield Verdict(event, second)
                return
            self._deadlines.pop(_remember(self._firsts, event.id, event), None)
            if sequence.missing:
                began = min(event.time, now)
                self._deadlines[event.id] = began + sequence.within_s + sequence.patience_s

    def _follows(self, first: Event, second: Event) -> bool:
        sequence = self._sequence
        if first.id == second.id or (sequence.paired and _subject(first) != _subject(second)):
            return False
        came_after = (second.seen_s or -math.inf) >= (first.seen_s or math.inf)
        return -_CLOCK_ERROR_S * came_after <= second.time - first.time <= sequence.within_s


def _subject(event: Event) -> str:
    return (event.subject or event.text).casefold()


def _remember(held: dict[str, T], id: str, value: T) -> str:
    """Returns the id of the event that had to make room, if any."""
    held[id] = value
    if len(held) <= limits.OPEN_ATTEMPTS:
        return ""
    del held[oldest := next(iter(held))]
    return oldest

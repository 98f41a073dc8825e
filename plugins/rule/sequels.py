"""Pairs events: A then B within a time, and A with no B. It is given the time, and does no I/O.

Two events are compared by when this peer saw them happen, if it saw both. Their writers' stamps
count too where they roughly agree with that, which excuses a late delivery, and alone for events
that came by catching up.
"""

from collections.abc import Iterator
from typing import NamedTuple

from live_objects import Event
from plugins.rule import limits
from plugins.rule.conditions import Sequel

_CLOCK_ERROR_S = 1.0


class Verdict(NamedTuple):
    first: Event
    second: Event | None


class Sequels:
    def __init__(self, sequel: Sequel) -> None:
        self._sequel = sequel
        self._firsts: dict[str, Event] = {}
        self._seconds: dict[str, Event] = {}
        self._deadlines_s: dict[str, float] = {}

    @property
    def deadline_s(self) -> float | None:
        return min(self._deadlines_s.values(), default=None)

    def hear(self, source: str, event: Event, now_s: float) -> Iterator[Verdict]:
        """The pairs that an event completes, the latest first event first."""
        sequel = self._sequel
        if source == sequel.second.source and sequel.second.fits(event):
            for first in reversed([a for a in self._firsts.values() if self._follows(a, event)]):
                del self._firsts[first.id]
                self._deadlines_s.pop(first.id, None)
                yield Verdict(first, event)
            _remember(self._seconds, event)
        if source == sequel.first.source and sequel.first.fits(event):
            if second := next((b for b in self._seconds.values() if self._follows(event, b)), None):
                yield Verdict(event, second)
                return
            self._deadlines_s.pop(_remember(self._firsts, event), None)
            if sequel.missing:
                began_s = now_s if event.seen_s is None else event.seen_s
                self._deadlines_s[event.id] = began_s + sequel.within_s + sequel.patience_s

    def expire(self, now_s: float) -> Iterator[Verdict]:
        """The events whose sequel has not come. One that comes yet still makes a pair."""
        for key in [key for key, deadline_s in self._deadlines_s.items() if deadline_s <= now_s]:
            del self._deadlines_s[key]
            yield Verdict(self._firsts[key], None)

    def _follows(self, first: Event, second: Event) -> bool:
        sequel = self._sequel
        if first.id == second.id or (sequel.paired and _subject(first) != _subject(second)):
            return False
        stamped_s = second.time - first.time
        if first.seen_s is None or second.seen_s is None:
            return 0 <= stamped_s <= sequel.within_s
        seen_s = second.seen_s - first.seen_s
        agreed = abs(seen_s - stamped_s) <= sequel.patience_s + _CLOCK_ERROR_S
        return 0 <= seen_s <= sequel.within_s or (agreed and 0 <= stamped_s <= sequel.within_s)


def _subject(event: Event) -> str:
    return (event.subject or event.text).casefold()


def _remember(events: dict[str, Event], event: Event) -> str:
    """Returns the id of the event that had to make room, if any."""
    events[event.id] = event
    return events.pop(next(iter(events))).id if len(events) > limits.OPEN_ATTEMPTS else ""

"""How each laptop's wall clock stood to the team's, for every entry that it ever stamped.

The team keeps one unbroken *base* time, which began as its founder's clock. Each laptop writes its
own offset from that, and may correct it for its past. So every peer gives an entry the same time.
If most laptops find the base wrong, all times are shifted together, which changes no age.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from statistics import median_low
from typing import Annotated

from msgspec import Meta

from live_objects._encoding import Count, Packed, decode
from live_objects._errors import Malformed
from live_objects._storage.entries import LOG, OPEN, TEAM_OBJECT, Entry, make_log_id, member_of

LOG_ID = make_log_id(TEAM_OBJECT, LOG | OPEN, "clock")
ALIKE_S = 60.0  # clocks that were set by hand, and are both right, differ by less
FARTHEST_S = 1e12
_SINCE = attrgetter("since")

Seconds = Annotated[float, Meta(gt=-FARTHEST_S, lt=FARTHEST_S)]


class Offset(Packed, frozen=True):
    """From this Lamport time on, my wall clock plus so much is the base time."""

    since: Count
    seconds: Seconds


class Offsets:
    def __init__(self) -> None:
        self._written: dict[bytes, list[tuple[int, bytes, int, float]]] = {}
        self._spans: dict[bytes, list[Offset]] = {}
        self.edition = 0
        """Grows whenever a stamp may have moved."""

    def __contains__(self, member: bytes) -> bool:
        return member in self._spans

    def take(self, entries: Iterable[Entry]) -> float:
        """Returns the furthest that this moves any stamp, past or to come."""
        touched: dict[bytes, int] = {}
        furthest_s = 0.0
        for entry in entries:
            with suppress(Malformed):
                offset, member = decode(entry.body, Offset), member_of(entry.writer)
                row = entry.clock, entry.writer, offset.since, offset.seconds
                insort(self._written.setdefault(member, []), row)
                touched[member] = min(offset.since, touched.get(member, offset.since))
        for member, first in touched.items():
            before = self._spans.get(member, [])
            spans = self._spans[member] = []
            for _, _, since, seconds in self._written[member]:  # the later word covers the earlier
                while spans and spans[-1].since >= since:
                    spans.pop()
                spans.append(Offset(since, seconds))
            for at in (each.since for each in (*before, *spans) if each.since >= first):
                furthest_s = max(furthest_s, abs(_at(spans, at) - _at(before, at)))
        self.edition += furthest_s > 0
        return furthest_s

    def frozen(self) -> Offsets:
        """A copy for another thread to read."""
        copy = Offsets()
        copy._spans = dict(self._spans)
        return copy

    def at(self, member: bytes, lamport: int) -> float:
        return _at(self._spans.get(member, ()), lamport)

    def spans(self, member: bytes) -> Sequence[Offset]:
        return self._spans.get(member, ())

    def covers(self, member: bytes, lamport: int) -> bool:
        """Whether its clock was being kept track of by then."""
        return member in self._spans and self._spans[member][0].since <= lamport

    def latest(self, member: bytes) -> float:
        return self._spans[member][-1].seconds if member in self._spans else 0.0

    def moved(self, member: bytes, moves: Sequence[Offset]) -> list[Offset]:
        """What to write so that a member's stamps from each `since` on move by so much."""
        first = min(move.since for move in moves)
        changes = {each.since for each in (*moves, *self._spans.get(member, ()))}
        return [
            Offset(at, self.at(member, at) + sum(m.seconds for m in moves if m.since <= at))
            for at in sorted(changes)
            if at >= first
        ]

    def shift_s(self, members: list[bytes]) -> float:
        """How far most of these members' clocks are ahead of the base, if that is far."""
        ahead = [-self.latest(member) for member in members]
        middle = median_low(ahead or [0])
        most = 2 * sum(abs(each - middle) < ALIKE_S for each in ahead) > len(ahead)
        return round(middle) if most and abs(middle) > ALIKE_S else 0.0


def _at(spans: Sequence[Offset], lamport: int) -> float:
    index = bisect_right(spans, lamport, key=_SINCE)
    return spans[index - 1].seconds if index else 0.0

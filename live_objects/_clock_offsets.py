"""How each laptop's wall clock stood to the team's, for every entry that it ever stamped.

The team keeps one unbroken *base* time, which began as its founder's clock. Each laptop writes its
own offset from that, and may correct it for its past. So every peer gives an entry the same time.
If most laptops find the base wrong, all times are shifted together, which changes no age.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable
from contextlib import suppress
from statistics import median_low
from typing import Annotated

from msgspec import Meta

from ._encoding import Count, Packed, decode
from ._entries import LOG, OPEN, TEAM_OBJECT, Entry, lane_id, member_of
from ._errors import Malformed

LANE = lane_id(TEAM_OBJECT, LOG | OPEN, "clock")
ALIKE_S = 60.0  # clocks that were set by hand, and are both right, differ by less
FARTHEST_S = 1e12

Seconds = Annotated[float, Meta(gt=-FARTHEST_S, lt=FARTHEST_S)]


class Offset(Packed, frozen=True):
    """From this Lamport time on, my wall clock plus so much is the base time."""

    since: Count
    seconds: Seconds


class Offsets:
    def __init__(self) -> None:
        self._written: dict[bytes, list[tuple[int, bytes, int, float]]] = {}
        self._spans: dict[bytes, list[Offset]] = {}

    def __contains__(self, member: bytes) -> bool:
        return member in self._spans

    def take(self, entries: Iterable[Entry]) -> None:
        touched = set()
        for entry in entries:
            with suppress(Malformed):
                offset, member = decode(entry.body, Offset), member_of(entry.writer)
                row = entry.clock, entry.writer, offset.since, offset.seconds
                insort(self._written.setdefault(member, []), row)
                touched.add(member)
        for member in touched:
            spans = self._spans[member] = []
            for _, _, since, seconds in self._written[member]:  # the later word covers the earlier
                while spans and spans[-1].since >= since:
                    spans.pop()
                spans.append(Offset(since, seconds))

    def at(self, member: bytes, lamport: int) -> float:
        for offset in reversed(self._spans.get(member, ())):
            if offset.since <= lamport:
                return offset.seconds
        return 0.0

    def latest(self, member: bytes) -> float:
        return self._spans[member][-1].seconds if member in self._spans else 0.0

    def moved(self, member: bytes, since: int, by_s: float) -> list[Offset]:
        """What to write so that all of a member's stamps from `since` on move by so much."""
        later = [offset for offset in self._spans.get(member, ()) if offset.since > since]
        first = Offset(since, self.at(member, since))
        return [Offset(offset.since, offset.seconds + by_s) for offset in (first, *later)]

    def shift_s(self, members: list[bytes]) -> float:
        """How far most of these members' clocks are ahead of the base, if that is far."""
        ahead = [-self.latest(member) for member in members]
        middle = median_low(ahead or [0])
        most = 2 * sum(abs(each - middle) < ALIKE_S for each in ahead) > len(ahead)
        return round(middle) if most and abs(middle) > ALIKE_S else 0.0

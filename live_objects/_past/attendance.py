"""Who was in the team when, and who was out of reach, from everybody's session logs."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from math import inf

from msgspec import Raw

from live_objects._encoding import Packed
from live_objects._roster.membership import Member
from live_objects._storage.entries import EntrySpan, member_of
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync.session_log import LOG_ID, Sighting
from live_objects._time.clock import Timekeeper

from .receptions import unread_pages


@dataclass(frozen=True)
class Outage:
    """A stretch in which some teammates had lost a member who had not said goodbye."""

    member: Member
    start: float
    end: float | None
    """None if it is not known to have ended."""
    noticed_by: tuple[Member, ...]


class _Sightings(Packed, frozen=True):
    """A `SessionPage`, without the cost of reading its deliveries."""

    version: int
    deliveries: Raw
    sightings: list[Sighting]


class Attendance:
    def __init__(self, replica: Replica, keeper: Timekeeper) -> None:
        self._replica, self._keeper = replica, keeper
        self._read: dict[bytes, Runs] = {}
        self._sightings: list[tuple[bytes, int, Sighting]] = []

    async def stays(self) -> dict[bytes, tuple[float, float]]:
        """For each member, when its first session began, and when its last page was written."""
        spans = self._replica.holdings.spans(LOG_ID)
        ends = [EntrySpan(LOG_ID, s.writer, seq, seq) for s in spans for seq in {s.first, s.last}]
        found, _ = await self._replica.disk.call(lambda store: Store.read(store, ends))
        times = defaultdict(list)
        for entry, page in self._replica.decoded((each.entry for each in found), _Sightings):
            for time_us in (entry.time_us, *(each.time_us for each in page.sightings[:1])):
                time = self._keeper.time_of(entry.writer, entry.clock, time_us / 1e6)
                times[member_of(entry.writer)].append(time)
        return {member: (min(each), max(each)) for member, each in times.items()}

    async def outages(self, noticed_by: bytes | None) -> list[Outage]:
        async for entries in unread_pages(self._replica, self._read, noticed_by):
            for entry, page in self._replica.decoded(entries, _Sightings):
                self._sightings += [(entry.writer, entry.clock, each) for each in page.sightings]
        member_by_id, outages = self._replica.membership.member, []
        for member, losses in self._losses().items():
            joined: list[tuple[float, float, set[bytes]]] = []
            for start, end, witness in sorted(losses):
                witnesses = {witness}
                if joined and start <= joined[-1][1]:
                    start, earlier_end, others = joined.pop()
                    end, witnesses = max(end, earlier_end), witnesses | others
                joined.append((start, end, witnesses))
            for start, end, witnesses in joined:
                who = tuple(map(member_by_id, sorted(witnesses)))
                outages.append(Outage(member_by_id(member), start, end if end < inf else None, who))
        return sorted(outages, key=lambda each: each.start)

    def _losses(self) -> dict[bytes, list[tuple[float, float, bytes]]]:
        """For each member: when a witness lost its last process, and when that knew no more."""
        dated = [
            (self._keeper.time_of(writer, clock, seen.time_us / 1e6), writer, seen)
            for writer, clock, seen in self._sightings
        ]
        in_reach: dict[tuple[bytes, bytes], set[bytes]] = defaultdict(set)
        lost: dict[bytes, dict[bytes, float]] = defaultdict(dict)
        losses = defaultdict(list)
        for time, writer, seen in sorted(dated, key=lambda each: each[0]):
            witness, peers = member_of(writer), in_reach[writer, seen.member]
            if seen.event == "up":
                peers.add(seen.peer)
            else:
                peers.discard(seen.peer)
            if seen.event == "down" and not peers and seen.member != witness:
                lost[witness].setdefault(seen.member, time)
            for member in list(lost[witness]):
                if seen.event == "stop" or (seen.event, seen.member) == ("up", member):
                    losses[member].append((lost[witness].pop(member), time, witness))
        for witness, members in lost.items():
            for member, start in members.items():
                losses[member].append((start, inf, witness))
        return losses

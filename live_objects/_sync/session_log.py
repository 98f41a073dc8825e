"""What this peer saw and measured, kept as entries so that it reaches the team like any other.

What a peer *did* is not here: actions ride in the entries of the changes that they describe, so
the two are saved together or not at all.
"""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from live_objects._callbacks import Tasks
from live_objects._encoding import Count, Id8, Id16, Packed, encode
from live_objects._errors import MusterError
from live_objects._network.sessions import PeerSessions
from live_objects._storage.entries import (
    LOG,
    OPEN,
    QUIET,
    TEAM_OBJECT,
    Signed,
    WriterLog,
    flags_of,
    make_log_id,
    peer_of,
)
from live_objects._storage.replica import Replica, Route
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from transport.interface import PeerId

LOG_ID = make_log_id(TEAM_OBJECT, LOG | OPEN | QUIET, "session")
VERSION = 1
PAGE_S = 2.0
LINK_READING_S = 10.0
IDLE_READING_S = 30.0  # a page of readings alone still costs every teammate a fetch and a commit
_ROWS_PER_PAGE = 5000
_STALL_S = 2.0  # a timer this late means that the laptop slept, or that the process was frozen
_WAKING_S = 10.0  # for this long afterwards, a silent teammate may be our own doing

Event = Literal["start", "stop", "up", "down", "left", "slept"]


class DeliveredRun(Packed, frozen=True):
    """A run of one writer's entries that arrived together."""

    log_id: Id16
    writer: Id16
    first: Count
    last: Count
    time_us: int
    path: str


class Sighting(Packed, frozen=True):
    """`start` and `stop` are about this peer, and the others about the one named.

    `slept` is a `down` that this peer found on waking, which says nothing about the other.
    """

    time_us: int
    event: Event
    member: Id8
    peer: Id8


class LinkReading(Packed, frozen=True):
    time_us: int
    member: Id8
    peer: Id8
    rtt_s: float
    loss: float
    clock_offset_s: float
    """The other's wall clock minus ours."""


class SessionPage(Packed, frozen=True):
    """The body of an entry in `LOG_ID`."""

    version: Count
    deliveries: list[DeliveredRun]
    sightings: list[Sighting]
    links: list[LinkReading]
    began: Count | None = None
    """The earliest Lamport time that an entry of the session can have."""
    held: list[DeliveredRun] = []  # noqa: RUF012  (msgspec copies an empty default)
    """What the peer showed from then on with no delivery: the entries behind a borrowed
    checkpoint, and those that a crash kept out of the last launch's log."""


class SessionLog:
    def __init__(self, replica: Replica, sessions: PeerSessions, tasks: Tasks) -> None:
        self._replica, self._sessions = replica, sessions
        self._page = SessionPage(VERSION, [], [], [], replica.clock + 1)
        self._due: dict[PeerId, bool] = {}
        """For each peer present, whether its link is to be read for the next page."""
        self._round_at = asyncio.get_running_loop().time()
        self._awake_at = self._waking_until = replica.host.steady_s()
        self.caught_up: Counter[PeerId] = Counter()
        """For each peer present, how many of its entries came by catch-up."""
        replica.added.add(self._delivered)
        sessions.arrived.add(self._arrived)
        sessions.departed.add(self._departed)
        self._sighted("start", replica.membership.me.id, sessions.network.peer)
        self._note_unlogged()
        tasks.spawn(self._keep_writing())

    def borrowed(self, log_id: bytes, covers: Mapping[bytes, int]) -> None:
        now = self._replica.host.wall_us()
        for writer, last in covers.items():
            self._page.held.append(DeliveredRun(log_id, writer, 1, last, now, "checkpoint"))

    def write(self) -> None:
        self._read_links()
        page, self._page = self._page, SessionPage(VERSION, [], [], [], self._page.began)
        if page.deliveries or page.sightings or page.links or page.held:
            self._replica.write(LOG_ID, encode(page))

    def stop(self) -> None:
        self._due = dict.fromkeys(self._due, True)
        self._sighted("stop", self._replica.membership.me.id, self._sessions.network.peer)
        self.write()

    def _note_unlogged(self) -> None:
        """Entries are saved in order, so those after this member's last page are on no page."""
        replica, unlogged = self._replica, defaultdict[WriterLog, Runs](Runs)
        find = partial(Store.stored_after, log_id=LOG_ID, member=replica.membership.me.id)
        with suppress(MusterError):  # a disk in trouble is reported where it matters
            for log_id, writer, seq in replica.disk.call_now(find):
                if not flags_of(log_id) & QUIET:
                    unlogged[log_id, writer].add(seq, seq)
        now = replica.host.wall_us()
        found = [(*log, *run) for log, runs in unlogged.items() for run in runs]
        self._page.held.extend(DeliveredRun(*each, now, "disk") for each in found[:_ROWS_PER_PAGE])

    async def _keep_writing(self) -> None:
        while True:
            await asyncio.sleep(PAGE_S)
            self._just_woke()
            self.write()

    def _delivered(self, batch: Sequence[Signed], route: Route) -> None:
        if route in ("local", "profile"):
            return
        now, rows = self._replica.host.wall_us(), self._page.deliveries
        start = len(rows)
        for entry, _ in batch:
            if flags_of(entry.log_id) & QUIET:
                continue
            if route == "catch-up" and peer_of(entry.writer) in self._due:
                self.caught_up[peer_of(entry.writer)] += 1
            log, first = (entry.log_id, entry.writer), entry.seq
            run = rows[-1] if len(rows) > start else None
            if run and (run.log_id, run.writer) == log and run.last + 1 == first:
                first = rows.pop().first
            rows.append(DeliveredRun(*log, first, entry.seq, now, route))
        if len(rows) >= _ROWS_PER_PAGE:
            self._replica.draft(self.write, edit=False)

    def _arrived(self, peer: PeerId) -> None:
        self._due[peer] = True
        self._sighted("up", self._sessions.members[peer], peer)

    def _departed(self, peer: PeerId, member: bytes, left: bool) -> None:
        del self._due[peer]
        self.caught_up.pop(peer, None)
        self._sighted("left" if left else "slept" if self._just_woke() else "down", member, peer)

    def _just_woke(self) -> bool:
        now = self._replica.host.steady_s()
        if now - self._awake_at > PAGE_S + _STALL_S:
            self._waking_until = now + _WAKING_S
        self._awake_at = now
        return now < self._waking_until

    def _sighted(self, event: Event, member: bytes, peer: PeerId) -> None:
        self._page.sightings.append(Sighting(self._replica.host.wall_us(), event, member, peer))

    def _read_links(self) -> None:
        """All links are read together, so that their readings share a page."""
        now, busy = asyncio.get_running_loop().time(), self._page.deliveries or self._page.sightings
        if now - self._round_at >= (LINK_READING_S if busy else IDLE_READING_S):
            self._round_at, self._due = now, dict.fromkeys(self._due, True)
        due = [peer for peer, is_due in self._due.items() if is_due]
        links = self._sessions.network.status().links if due else {}
        for peer in due:
            link = links.get(peer)
            if link and link.rtt_s is not None and link.clock_offset_s is not None:
                self._due[peer] = False
                who = self._replica.host.wall_us(), self._sessions.members[peer], peer
                self._page.links.append(
                    LinkReading(*who, link.rtt_s, link.loss, link.clock_offset_s)
                )

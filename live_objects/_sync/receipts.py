"""Who else has saved this laptop's work: the ground for "saved on 2 laptops", and for `synced`.

That is all that its member wrote, from any process, with its sensor data and its files.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks, wait_for_event
from live_objects._encoding import Id8, Id12, Packed, Rpc, encode
from live_objects._network.sessions import PeerSessions, Silent, Unreachable
from live_objects._storage.entries import (
    BULKY,
    OPEN,
    QUIET,
    EntrySpan,
    Signed,
    WriterLog,
    flags_of,
    member_of,
    object_of,
)
from live_objects._storage.replica import Replica, Route
from transport.interface import PeerId

from .anti_entropy import AntiEntropy

_NOTE = "holders"
_NOTE_EVERY_S = 30.0
PAUSE_S = 0.25  # between receipts, while somebody types
FEED_PAUSE_S = 1.0  # and while only a sensor writes
FEED_LAG_S = 3.0  # a laptop that keeps confirming a live feed counts, though it is this far behind
RETRY_S = 5.0
REPORT_S = 5.0
IDLE_REPORTS = 24  # a peer that says it is working, but fetches little, is given up after these


class Save(Rpc, frozen=True, tag="save"):
    """Reply once these entries are on your disk; or, given None, all that I hold."""

    spans: Annotated[list[EntrySpan], Meta(max_length=limits.SPANS_PER_REQUEST)] | None


class _Receipt(Packed, frozen=True):
    outcome: Literal["saved", "refused", "working"]
    with_feeds: bool = True
    turned_away: tuple[Id12, ...] = ()
    """The objects in which the asker's own work goes beyond its role."""


class _Remembered(Packed, frozen=True):
    """What teammates have confirmed, as it is kept between launches."""

    work: bytes = b""
    """A digest of this member's work when a process of the profile last closed."""
    holders: tuple[Id8, ...] = ()
    """Who had all of that. Anything written since, by any process, voids this."""
    up_to: int = 0
    """The Lamport time up to which some teammate has confirmed this laptop's work."""
    refused: tuple[Id12, ...] = ()
    """The objects in which a teammate last refused some of it."""


class _Confirmed(NamedTuple):
    change: int
    with_feeds: bool
    keeps_up_until_s: float


class Receipts:
    def __init__(
        self,
        replica: Replica,
        sessions: PeerSessions,
        anti_entropy: AntiEntropy,
        tasks: Tasks,
        holds_our_files: Callable[[bytes], bool],
    ) -> None:
        self._replica, self._sessions = replica, sessions
        self._anti_entropy, self._tasks = anti_entropy, tasks
        self._holds_our_files = holds_our_files
        self._me, self._loop = replica.membership.me.id, asyncio.get_running_loop()
        # Changes are numbered from 1. Number 0 stands for the work of earlier launches.
        self._changes = self._last_edit = self._last_reading = 0
        self._last_change: dict[WriterLog, int] = {}
        feeds = (log for log in replica.holdings.clocks if flags_of(log[0]) & BULKY)
        self._has_readings = any(map(self._is_ours, feeds))
        self._confirmed: dict[bytes, _Confirmed] = {}
        self._kept = kept = replica.disk.note(_NOTE, _Remembered) or _Remembered()
        self._noted_at = -_NOTE_EVERY_S
        # They count until there is new work or they answer. Each is still asked afresh.
        self._earlier = set(kept.holders if kept.holders and kept.work == self._work() else ())
        self._wake: dict[PeerId, asyncio.Event] = {}
        self._edited: dict[PeerId, asyncio.Event] = {}
        self._lapses: dict[bytes, asyncio.TimerHandle] = {}
        self._queued_at_edit = 0
        self.contributed = False
        """Whether this process has written as an editor."""
        self.changed: Signal[[]] = Signal()
        replica.added.add(self._count)
        sessions.serve(Save, self._save)
        sessions.arrived.add(self._greet)
        sessions.departed.add(self._see_off)

    @property
    def saved(self) -> bool:
        """Whether this peer's edits are on its disk. Live sensor data is never quite finished."""
        disk, editing = self._replica.disk, self._replica.editing
        return disk.committed >= self._queued_at_edit and not (editing or disk.problem)

    @property
    def copies(self) -> int:
        others = sum(map(self._has_it_all, {*self._confirmed, *self._earlier}))
        return others * (not self._replica.editing) + (self._replica.disk.problem is None)

    @property
    def refused(self) -> Collection[bytes]:
        """The objects in which a teammate last refused some of this member's work."""
        return self._kept.refused

    def unconfirmed(self) -> set[bytes]:
        """The objects with work of this member's that no teammate has confirmed."""
        clocks = self._replica.holdings.clocks
        return {object_of(log[0]) for log in self._own_logs() if clocks[log] > self._kept.up_to}

    async def hand_over(self, peer: PeerId) -> None:
        """Return once the peer has saved all that we hold now."""
        await self._confirm(peer, Save(None))

    def remember(self) -> None:
        level = {member for member in self._confirmed if not self._owes(member)} | self._earlier
        holders = tuple(sorted(filter(self._has_it_all, level)))
        self._replica.disk.put_note(_NOTE, replace(self._kept, work=self._work(), holders=holders))

    def _is_ours(self, log: WriterLog) -> bool:
        return member_of(log[1]) == self._me and not flags_of(log[0]) & QUIET

    def _own_logs(self) -> Iterator[WriterLog]:
        return filter(self._is_ours, self._replica.holdings.clocks)

    def _work(self) -> bytes:
        ours = sorted((*log, self._replica.holdings.of(*log).runs) for log in self._own_logs())
        return blake2b(encode(ours), digest_size=16).digest()

    def _has_it_all(self, member: bytes) -> bool:
        change, with_feeds, keeps_up_until_s = self._confirmed.get(member, _Confirmed(0, True, 0))
        level = change == self._changes or self._loop.time() < keeps_up_until_s
        return (
            member != self._me
            and self._replica.membership.role(member) is not None
            and change >= self._last_edit
            and (not self._has_readings or (with_feeds and level))
            and self._holds_our_files(member)
        )

    def _count(self, batch: Sequence[Signed], route: Route) -> None:
        logs = set(filter(self._is_ours, {(entry.log_id, entry.writer) for entry, _ in batch}))
        if not logs:
            return
        before, self._changes = self._changes, self._changes + 1
        self._last_change.update(dict.fromkeys(logs, self._changes))
        bulky = [bool(flags_of(log_id) & BULKY) for log_id, _ in logs]
        if route == "local":
            self.contributed |= any(not flags_of(log_id) & OPEN for log_id, _ in logs)
        if any(bulky):
            self._has_readings, self._last_reading = True, self._changes
        if not all(bulky):
            self._last_edit = self._changes
            if route == "local":
                self._queued_at_edit = self._replica.disk.queued
            for edited in self._edited.values():
                edited.set()
        for wake in self._wake.values():
            wake.set()
        level = self._earlier or any(each.change == before for each in self._confirmed.values())
        self._earlier = set()
        if level or not all(bulky):
            self.changed.notify()

    def _greet(self, peer: PeerId) -> None:
        if peer not in self._wake:
            self._wake[peer], self._edited[peer] = asyncio.Event(), asyncio.Event()
            self._tasks.spawn(self._keep_confirming(peer))

    def _see_off(self, peer: PeerId, _member: bytes, _left: bool) -> None:
        if wake := self._wake.get(peer):
            wake.set()

    def _owes(self, member: bytes) -> bool:
        known = self._confirmed.get(member)
        return known is None or known.change != self._changes

    async def _keep_confirming(self, peer: PeerId) -> None:
        while member := self._sessions.members.get(peer):
            self._edited[peer].clear()
            asked_at_s, readings = self._loop.time(), self._last_reading
            if self._owes(member):
                with suppress(Unreachable):
                    await self._confirm(peer, self._request_to(member))
            await wait_for_event(self._wake[peer], RETRY_S if self._owes(member) else None)
            if readings:
                rest_s = asked_at_s + FEED_PAUSE_S - PAUSE_S - self._loop.time()
                await wait_for_event(self._edited[peer], max(0, rest_s))
            await asyncio.sleep(PAUSE_S)
        del self._wake[peer], self._edited[peer]

    def _request_to(self, member: bytes) -> Save:
        known = self._confirmed.get(member)
        if known is None:
            return Save(None)
        logs = [log for log, change in self._last_change.items() if change > known.change]
        if len(logs) > limits.SPANS_PER_REQUEST:
            return Save(None)
        return Save([EntrySpan(*log, 1, self._replica.holdings.of(*log).last) for log in logs])

    async def _confirm(self, peer: PeerId, request: Save) -> None:
        member, change = self._sessions.members.get(peer, b""), self._changes
        asked_at_s, lamport, readings = self._loop.time(), self._replica.clock, self._last_reading
        fetched, idle, enough = self._anti_entropy.fetched, 0, None
        before = fetched[peer]
        while (receipt := await self._sessions.ask(peer, request, _Receipt)).outcome == "working":
            # It needs each entry once, and a pull that broke off may repeat some. Fetching more
            # than that is no progress, or it could keep us waiting for ever.
            enough = enough or before + 2 * self._entries_held()
            idle = 0 if before < fetched[peer] <= enough else idle + 1
            before = fetched[peer]
            if idle > IDLE_REPORTS:
                raise Silent
        if member != self._me and (receipt.outcome == "saved" or receipt.turned_away):
            self._note_answer(lamport, tuple(sorted(receipt.turned_away)))
        if member in self._earlier:
            self._earlier.remove(member)
            self._loop.call_soon(self.changed.notify)
        known = self._confirmed.get(member, _Confirmed(-1, False, 0))
        if receipt.outcome == "saved" and change >= known.change:
            # Feeds that it once passed over are vouched for only by a look at all that we hold.
            with_feeds = receipt.with_feeds and (known.with_feeds or request.spans is None)
            until_s = known.keeps_up_until_s
            if readings > max(0, known.change):
                until_s = asked_at_s + FEED_LAG_S
                if lapse := self._lapses.get(member):
                    lapse.cancel()
                self._lapses[member] = self._loop.call_at(until_s, self.changed.notify)
            self._confirmed[member] = _Confirmed(change, with_feeds, until_s)
            self.changed.notify()
            if receipt.with_feeds and not with_feeds:
                await self._confirm(peer, Save(None))

    def _note_answer(self, lamport: int, refused: tuple[bytes, ...]) -> None:
        before, now = self._kept, self._replica.host.steady_s()
        up_to = before.up_to if refused else max(lamport, before.up_to)
        self._kept = replace(before, up_to=up_to, refused=refused)
        if refused != before.refused:
            self.changed.notify()
        elif self._kept == before or now - self._noted_at < _NOTE_EVERY_S:
            return
        self._noted_at = now
        self._replica.disk.put_note(_NOTE, self._kept)

    def _entries_held(self) -> int:
        log_ids = self._replica.holdings.log_ids.values()
        return sum(len(runs) for writers in log_ids for runs in writers.values())

    async def _save(self, peer: PeerId, request: Save) -> _Receipt:
        holdings, with_feeds = self._replica.holdings, self._anti_entropy.takes_feeds

        def held() -> bool:
            spans = (s for s in request.spans or () if with_feeds or not flags_of(s.log_id) & BULKY)
            return all(holdings.of(s.log_id, s.writer).unbroken >= s.last for s in spans)

        complete = True
        if request.spans is None or not held():
            # A long catch-up is reported as it goes, so that it differs from a frozen program.
            pulled = self._anti_entropy.pull_soon(peer)
            if not (await asyncio.wait([pulled], timeout=REPORT_S))[0]:
                return _Receipt("working")
            if pulled.result() is None:
                raise Unreachable
            complete = bool(pulled.result())
        await self._replica.disk.saved()
        with_feeds &= self._anti_entropy.takes_feeds
        if complete and held():
            return _Receipt("saved", with_feeds)
        return _Receipt("refused", with_feeds, tuple(self._anti_entropy.turned_away.get(peer, ())))

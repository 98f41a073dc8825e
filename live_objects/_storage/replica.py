"""This peer's copy of the team's entries: the one way in, for its own and for others'."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import Literal, TypeVar

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._encoding import decode
from live_objects._errors import LimitExceeded, Malformed, MusterError
from live_objects._host import Host
from live_objects._roster.identity import SIGNATURE_BYTES
from live_objects._roster.membership import Membership

from .arrivals import Arrivals
from .digest_tree import DigestTree
from .disk import Disk
from .entries import (
    BULKY,
    OPEN,
    Action,
    Entry,
    EntrySpan,
    Signed,
    flags_of,
    member_of,
    read_entry,
    sign_entry,
)
from .summaries import Summaries

T = TypeVar("T")

Route = Literal["local", "profile", "direct", "lateral", "request", "catch-up"]
"""How entries came: written here, by another process on this profile, or over the network."""

NO_ROOM_FOR_FEEDS = "sensor data with no room to save it"
_DRAFT_GAP_S, _DRAFT_BURST = 0.005, 100
_CLOCK_LEAP = 1 << 32  # so that one member's absurd clock cannot use up everybody's


class Replica:
    def __init__(
        self, membership: Membership, peer: bytes, holdings: DigestTree, disk: Disk, host: Host
    ) -> None:
        self.membership, self.holdings, self.disk, self.host = membership, holdings, disk, host
        self.writer = membership.me.id + peer
        self.refused: Counter[str] = Counter()
        self.added: Signal[[Sequence[Signed], Route]] = Signal()
        self.summaries = Summaries(disk)
        self.arrivals = Arrivals()
        self.added.add(self.arrivals.note)
        self.clock = 0
        for clock in sorted(holdings.clocks.values()):
            self.witness(clock)
        self._witness_renaming()
        membership.changed.add(self._witness_renaming)
        self._watchers: dict[bytes, Signal[[Sequence[Entry], bool]]] = {}
        self._drafts: dict[Callable[[], None], bool] = {}
        self._loop = asyncio.get_running_loop()
        self._write_at = -inf
        self.closed = False

    def watch(
        self, log_id: bytes, callback: Callable[[Sequence[Entry], bool], None]
    ) -> Unsubscribe:
        """Be told of each entry added to a log, and whether it was written here."""
        return self._watchers.setdefault(log_id, Signal()).add(callback)

    def decoded(
        self, entries: Iterable[Entry], shape: type[T], reason: str = "malformed entry"
    ) -> Iterator[tuple[Entry, T]]:
        """Each entry with its body read. One of another shape is counted as refused."""
        for entry in entries:
            try:
                yield entry, decode(entry.body, shape)
            except Malformed:
                self.refused[reason] += 1

    def check_room(self) -> None:
        if self.closed:
            raise MusterError("The team is closed. Open it again to make changes.")
        if self.disk.unsaved_bytes > limits.UNSAVED_BYTES:
            raise LimitExceeded(self.disk.problem or "Too much is waiting to be saved.")

    @property
    def editing(self) -> bool:
        """Whether somebody's edit has yet to become an entry."""
        return any(self._drafts.values())

    def draft(self, write: Callable[[], None], *, edit: bool = True) -> None:
        """Call `write` once this turn of the loop ends, so that its changes share an entry.

        After a run of changes quicker than any person's, turns share entries too.
        """
        if not self._drafts:
            now = self._loop.time()
            earliest = now - _DRAFT_BURST * _DRAFT_GAP_S
            self._write_at = min(now, max(earliest, self._write_at)) + _DRAFT_GAP_S
            if self._write_at <= now:
                self._loop.call_soon(self.flush)
            else:
                self._loop.call_at(self._write_at, self.flush)
        self._drafts[write] = edit or self._drafts.get(write, False)

    def flush(self) -> None:
        try:
            while self._drafts:
                write = next(iter(self._drafts))
                del self._drafts[write]
                write()
        finally:
            if self._drafts:
                self._loop.call_soon(self.flush)

    def close(self) -> None:
        self.flush()
        self.closed = True

    def write(self, log_id: bytes, body: bytes, actions: Sequence[Action] = ()) -> None:
        self.clock += 1
        seq = self.holdings.of(log_id, self.writer).last + 1
        entry = Entry(
            log_id, self.writer, seq, self.clock, self.host.wall_us(), list(actions), body
        )
        self.add([sign_entry(entry, self.membership.me, self.membership.team)], "local")

    def welcomes(self, log_id: bytes, writer: bytes, source: bytes) -> bool:
        """Whether the author's role allows this log, for entries handed over by `source`.

        What a member wrote while it could must reach everybody, or replicas would differ. So a
        former writer's entries are taken from other members, though never from itself.
        """
        author = member_of(writer)
        state = self.membership.state_of(author)
        if state is None or not self.membership.role(source):
            return False
        if flags_of(log_id) & OPEN or self.membership.may_write(author):
            return True
        return state.ever_wrote and author != source

    def verify(self, datas: Sequence[bytes]) -> list[Signed]:
        """The entries that are new, well formed and signed by their authors. Safe on any thread."""
        sound = []
        for data in datas:
            try:
                signed = read_entry(data)
            except Malformed:
                oversized = len(data) > limits.ENTRY_BYTES
                self.refused["oversized entry" if oversized else "malformed entry"] += 1
                continue
            if signed.entry.seq in self.holdings.of(signed.entry.log_id, signed.entry.writer):
                continue
            author, body = member_of(signed.entry.writer), memoryview(data)[SIGNATURE_BYTES:]
            if self.membership.signed_by(author, b"entry", body, data[:SIGNATURE_BYTES]):
                sound.append(signed)
            else:
                self.refused["entry not signed by its author"] += 1
        return sound

    def accept(self, verified: Sequence[Signed], source: bytes, route: Route) -> None:
        if self.disk.unsaved_bytes > limits.UNSAVED_BYTES:
            self.refused["entry with no room to save it"] += len(verified)
            return
        allowed = [s for s in verified if self.welcomes(s.entry.log_id, s.entry.writer, source)]
        if len(allowed) < len(verified):
            self.refused["entry beyond its author's role"] += len(verified) - len(allowed)
        if self.disk.cramped:
            kept = [s for s in allowed if not flags_of(s.entry.log_id) & BULKY]
            self.refused[NO_ROOM_FOR_FEEDS] += len(allowed) - len(kept)
            allowed = kept
        self.add(allowed, route)

    def add(self, batch: Sequence[Signed], route: Route) -> None:
        new: list[Signed] = []
        by_log: dict[bytes, list[Entry]] = {}
        for signed in batch:
            entry = signed.entry
            if entry.seq in self.holdings.of(entry.log_id, entry.writer):
                continue
            self.holdings.add(entry.log_id, entry.writer, entry.seq, entry.seq, entry.clock)
            self.witness(entry.clock)
            if route != "profile":
                self.disk.put(signed)
            new.append(signed)
            by_log.setdefault(entry.log_id, []).append(entry)
        if new:
            self.added.notify(new, route)
        for log_id, entries in by_log.items():
            if watchers := self._watchers.get(log_id):
                watchers.notify(entries, route == "local")

    def witness(self, clock: int) -> None:
        self.clock = max(self.clock, min(clock, self.clock + _CLOCK_LEAP))

    def _witness_renaming(self) -> None:
        """So that this member's next entry bears a name that another of its processes gave it."""
        if state := self.membership.state_of(self.membership.me.id):
            self.witness(state.names[-1][0])

    def trim(self, span: EntrySpan) -> None:
        self.holdings.add(span.log_id, span.writer, span.first, span.last, 0)
        self.summaries.floors[span.log_id, span.writer] = span.last
        self.disk.put_chore(("trim", span.log_id, span.writer), lambda store: store.trim(span))

    async def saved(self) -> None:
        self.flush()
        await self.disk.saved()

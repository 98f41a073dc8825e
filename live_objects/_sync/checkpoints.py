"""Snapshots of merged state, so that opening and joining depend on its size and not its age.

A peer makes its own from entries that it has checked. A newcomer may *borrow* one from an editor
to show the object at once. That one has no authors' signatures, so it is replaced as soon as the
entries behind it have arrived.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from loro import ExportMode, LoroDoc

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks, wait_for_event
from live_objects._crdt.documents import (
    build_document,
    guarded,
    loro_peer,
    new_document,
    survives_import,
)
from live_objects._crdt.memory import release_free_memory
from live_objects._encoding import Count, Id16, Packed, Rpc, Signature, decode, encode
from live_objects._errors import Malformed, MusterError
from live_objects._host import Host
from live_objects._network.sessions import PeerSessions
from live_objects._storage.entries import LOG, EntrySpan, Signed, flags_of
from live_objects._storage.replica import Replica, Route
from live_objects._storage.store import Store
from transport.interface import PeerId

EVERY = 500  # entries
PAUSE_S = 2.0


class Checkpoint(Packed, frozen=True):
    covers: dict[Id16, Count] = {}  # noqa: RUF012  (msgspec copies an empty default)
    """For each writer, the entry up to which all are in the snapshot."""
    clock: Count = 0
    snapshot: bytes = b""


class Lend(Rpc, frozen=True, tag="checkpoint"):
    log_id: Id16


def _stored(store: Store, log_id: bytes) -> tuple[Checkpoint, bool]:
    data, borrowed = store.checkpoint(log_id) or (encode(Checkpoint()), False)
    return decode(data, Checkpoint), borrowed


def _beyond(checkpoint: Checkpoint, held: Sequence[EntrySpan]) -> list[EntrySpan]:
    return [
        EntrySpan(span.log_id, span.writer, max(span.first, covered + 1), span.last)
        for span in held
        if (covered := checkpoint.covers.get(span.writer, 0)) < span.last
    ]


def load(store: Store, log_id: bytes, held: Sequence[EntrySpan]) -> tuple[LoroDoc, int]:
    """A log's document, and the number of entries that it refused."""
    checkpoint, borrowed = _stored(store, log_id)
    entries, _ = store.read(held if borrowed else _beyond(checkpoint, held))
    document, _, refused = build_document(checkpoint.snapshot, [each.entry for each in entries])
    return document, refused


def _renew(
    store: Store, log_id: bytes, held: Sequence[EntrySpan], *, overdue: bool
) -> Checkpoint | None:
    """Bring the checkpoint up to date. None while a borrowed one is still needed."""
    checkpoint, borrowed = _stored(store, log_id)
    unbroken = {span.writer: span.last for span in held if span.first == 1}
    if borrowed:
        ahead = any(unbroken.get(writer, 0) < last for writer, last in checkpoint.covers.items())
        if ahead and not overdue:
            return None
        checkpoint = Checkpoint()
    entries = [each.entry for each in store.read(_beyond(checkpoint, held))[0]]
    if not entries and not borrowed:
        return checkpoint
    document, ends, _ = build_document(checkpoint.snapshot, entries)
    covers, version = dict(checkpoint.covers), document.oplog_vv
    for writer, last in unbroken.items():
        # Operations that still wait for others are not in a snapshot.
        reached = version.get_last(loro_peer(writer))
        if (0 if reached is None else reached + 1) >= ends.get(writer, 0):
            covers[writer] = last
    clock = max([checkpoint.clock, *(entry.clock for entry in entries)])
    checkpoint = Checkpoint(covers, clock, guarded(document.export, ExportMode.Snapshot()))
    store.commit()  # a checkpoint must never be ahead of the entries on the disk
    store.save_checkpoint(log_id, encode(checkpoint), borrowed=False)
    return checkpoint


async def _can_import(host: Host, snapshot: bytes) -> bool:
    """Try a lent snapshot where it can do no harm."""
    if not host.simulated:
        return await host.offload(partial(survives_import, snapshot))
    try:
        guarded(new_document().import_, snapshot)
    except Malformed:
        return False
    return True


class Checkpoints:
    def __init__(self, replica: Replica, sessions: PeerSessions, tasks: Tasks) -> None:
        self._replica, self._sessions = replica, sessions
        self._since: Counter[bytes] = Counter()
        self._due = asyncio.Event()
        self._lenders: dict[bytes, PeerId] = {}
        self.borrowed: Signal[[bytes, bytes]] = Signal()
        """A log, and a snapshot that is ahead of its entries."""
        self.covered: Signal[[bytes, dict[bytes, int]]] = Signal()
        """The same log, and how far into each writer's entries that snapshot goes."""
        replica.added.add(self._count)
        sessions.serve(Lend, self._lend)
        tasks.spawn(self._keep_renewing())

    async def current(self, log_id: bytes, *, overdue: bool = False) -> Checkpoint | None:
        held = self._replica.holdings.spans(log_id)
        self._since.pop(log_id, None)
        return await self._replica.disk.call(
            partial(_renew, log_id=log_id, held=held, overdue=overdue)
        )

    def lent_by(self, peer: PeerId) -> list[bytes]:
        return [log_id for log_id, lender in self._lenders.items() if lender == peer]

    async def give_back(self, log_ids: Sequence[bytes]) -> None:
        """Their lender has since sent all that it has. What it cannot back up was never true."""
        for log_id in log_ids:
            self._lenders.pop(log_id, None)
            await self.current(log_id, overdue=True)

    async def renew_due(self) -> None:
        for log_id in [log_id for log_id, count in self._since.items() if count >= EVERY]:
            with suppress(MusterError):  # a disk in trouble is reported where it matters
                if await self.current(log_id) is None:
                    self._since[log_id] = EVERY

    async def borrow(self, peer: PeerId, log_id: bytes) -> bool:
        membership, lender = self._replica.membership, self._sessions.members.get(peer, b"")
        if not membership.may_write(lender):
            return False
        data, signature = await self._sessions.ask(peer, Lend(log_id), tuple[bytes, Signature])
        signed = membership.signed_by(lender, b"checkpoint", log_id + data, signature)
        if adopted := signed and await self.adopt(log_id, data):
            self._lenders[log_id] = peer
        return adopted

    async def adopt(self, log_id: bytes, data: bytes) -> bool:
        """Show an editor's checkpoint until its entries come, unless it lacks some of ours."""
        try:
            checkpoint = decode(data, Checkpoint)
        except Malformed:
            return False
        if not await _can_import(self._replica.host, checkpoint.snapshot):
            return False

        def keep(store: Store) -> bool:
            ours, borrowed = _stored(store, log_id)
            behind = any(checkpoint.covers.get(w, 0) < last for w, last in ours.covers.items())
            if not checkpoint.snapshot or (borrowed and behind):
                return False
            store.save_checkpoint(log_id, data, borrowed=True)
            return True

        if kept := await self._replica.disk.call(keep):
            self._replica.witness(checkpoint.clock)
            self._since[log_id] = EVERY
            self.covered.notify(log_id, checkpoint.covers)
            self.borrowed.notify(log_id, checkpoint.snapshot)
        return kept

    def worth_borrowing(self, log_id: bytes, missing: int) -> bool:
        return not flags_of(log_id) & LOG and missing > 2 * EVERY

    async def _lend(self, _: PeerId, request: Lend) -> tuple[bytes, bytes]:
        checkpoint = None if flags_of(request.log_id) & LOG else await self.current(request.log_id)
        small = checkpoint and len(checkpoint.snapshot) <= limits.CHECKPOINT_BYTES
        data = encode(checkpoint if small else Checkpoint())
        return data, self._replica.membership.sign(b"checkpoint", request.log_id + data)

    def _count(self, batch: Sequence[Signed], route: Route) -> None:
        for entry, _ in batch:
            if not flags_of(entry.log_id) & LOG and route != "profile":
                self._since[entry.log_id] += 1
                # By number too, so that many short sessions also end in a checkpoint.
                if entry.clock % EVERY == 0:
                    self._since[entry.log_id] += EVERY
                if self._since[entry.log_id] >= EVERY:
                    self._due.set()

    async def _keep_renewing(self) -> None:
        while True:
            await wait_for_event(self._due, None)
            await asyncio.sleep(PAUSE_S)
            await self.renew_due()
            await self._replica.host.offload(release_free_memory)

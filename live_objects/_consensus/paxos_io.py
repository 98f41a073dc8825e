"""The real world of one object's node: its entries, signatures, voters and disk."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, TypeVar

from msgspec import structs

from live_objects._callbacks import Tasks
from live_objects._encoding import encode
from live_objects._storage.entries import LOG, Action, Entry, make_log_id, member_of, peer_of
from live_objects._storage.replica import Replica
from live_objects._storage.store import Store
from live_objects._sync.catalog import Catalog

from .acceptors import Acceptors
from .node import PaxosNode
from .order import EpochStart, Order
from .records import AcceptorState, Command, Decided, Proposal, Start, VoteReply

T = TypeVar("T")

LOG_ID_END = make_log_id(b"", LOG, "#agreed")
_RECORD: Any = Start | Decided


class PaxosIO:
    def __init__(
        self,
        object_id: bytes,
        replica: Replica,
        catalog: Catalog,
        acceptors: Acceptors,
        tasks: Tasks,
    ) -> None:
        self._replica, self._membership = replica, replica.membership
        self._catalog, self._acceptors = catalog, acceptors
        self.object, self.peer = object_id, peer_of(replica.writer)
        self.chance = Random(replica.host.random_bytes(16))
        self._log_id = object_id + LOG_ID_END
        self._verified: Command | None = None  # a command comes to be voted on, then as decided
        self.present, self.spawn = acceptors.present, tasks.spawn
        self.may_vote = self._membership.may_write
        self.node = PaxosNode(Order(self._may_open, self.is_sound), self)
        if spans := replica.holdings.spans(self._log_id):
            stored, _ = replica.disk.call_now(partial(Store.read, spans=spans))
            self._receive([signed.entry for signed in stored], False)
        replica.watch(self._log_id, self._receive)
        self.spawn(self.node.run())

    @property
    def voter(self) -> bytes | None:
        return self._acceptors.own

    async def look_around(self) -> None:
        await self._acceptors.look_around(self._log_id)

    async def ask(self, voter: bytes, proposal: Proposal) -> VoteReply | None:
        return await self._acceptors.ask(voter, proposal, self.chance)

    async def amend(
        self, epoch: bytes, change: Callable[[AcceptorState], tuple[AcceptorState, T]]
    ) -> T:
        return await self._replica.disk.call(
            lambda store: self._acceptors.store.amend(store, epoch, change)
        )

    def sign(self, part: str, body: bytes) -> Command:
        membership, host = self._membership, self._replica.host
        me = membership.me
        as_owner = membership.role(me.id) == "owner"
        draft = Command(me.id, host.random_bytes(8), as_owner, host.wall_us(), part, body, b"")
        signature = membership.sign(b"command", self._signed_part(draft))
        self._verified = structs.replace(draft, signature=signature)
        return self._verified

    def is_sound(self, command: Command, scribe: bytes | None = None) -> bool:
        """Past roles count, since a command that may have been chosen must stay acceptable.

        In an entry of its own member's, it is signed already. That keeps opening a team quick.
        """
        state = self._membership.state_of(command.member)
        if state is None or not (state.ever_owned if command.as_owner else state.ever_wrote):
            return False
        if scribe != command.member and command != self._verified:
            signed = self._signed_part(command)
            if not self._membership.signed_by(
                command.member, b"command", signed, command.signature
            ):
                return False
            self._verified = command
        return True

    def publish(self, record: Start | Decided) -> None:
        self._replica.flush()  # a new object is listed before its order starts
        self._replica.write(self._log_id, encode(record), self._actions(record))

    def saving(self) -> Callable[[], bool]:
        disk, queued = self._replica.disk, self._replica.disk.queued
        return lambda: disk.committed >= queued

    def _signed_part(self, command: Command) -> bytes:
        return self.object + encode(structs.astuple(command)[:-1])

    def _actions(self, record: Start | Decided) -> list[Action]:
        if isinstance(record, Start):
            return [self._listing("takeover", record.voters)] if record.takeover else []
        voters = record.command and record.command.new_voters
        return [self._listing("voters", voters, automatic=True)] if voters else []

    def _listing(self, action: str, voters: list[bytes], **details: bool) -> Action:
        names = [self._membership.member(member_of(each)).name for each in voters]
        return Action(action, 1, 1.0, json.dumps({"voters": names, **details}, ensure_ascii=False))

    def _may_open(self, opening: EpochStart) -> bool:
        if opening.start.takeover:
            state = self._membership.state_of(opening.member)
            return state is not None and state.ever_owned
        listing = self._catalog.get(self.object)
        creator = member_of(listing.created[1]) if listing and listing.created else None
        return opening.member == creator and opening.start.parent is None

    def _receive(self, entries: Sequence[Entry], _local: bool) -> None:
        order = self.node.order
        for entry, record in self._replica.decoded(entries, _RECORD, "malformed record"):
            order.add(member_of(entry.writer), entry.time_us, record)
            if made := record if isinstance(record, Start) else record.command:
                known = order.lamports.get(made.nonce, entry.clock)
                order.lamports[made.nonce] = min(known, entry.clock)
        self.node.learn()

"""The voters in reach: this profile's own vote, and those of the other peers."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial
from random import Random

from live_objects._callbacks import Signal, Tasks
from live_objects._errors import MusterError
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.entries import member_of
from live_objects._storage.replica import Replica
from live_objects._sync.barrier import Barrier
from transport.interface import PeerId

from .acceptor_store import AcceptorStore
from .records import Proposal, VoteReply, WhichVoter

_ASKING_S = 3.0


class Acceptors:
    def __init__(
        self,
        replica: Replica,
        sessions: PeerSessions,
        barrier: Barrier,
        tasks: Tasks,
        store: AcceptorStore,
    ) -> None:
        self._replica, self._sessions = replica, sessions
        self._barrier, self._tasks = barrier, tasks
        self.store = store
        self.changed: Signal[[]] = Signal()
        self._token: bytes | None = None
        self._others: dict[PeerId, bytes] = {}
        self._asking: dict[PeerId, asyncio.Task[None]] = {}
        sessions.serve(WhichVoter, self._tell)
        sessions.departed.add(self._forget)

    @property
    def own(self) -> bytes | None:
        membership = self._replica.membership
        if membership.told_removed or not membership.role(membership.me.id):
            return None
        if self._token is None:
            register = partial(self.store.token, spare=self._replica.host.random_bytes(8))
            try:
                self._token = self._replica.disk.call_now(register)
            except MusterError:  # the disk reports its own trouble
                return None
        return membership.me.id + self._token

    def present(self) -> list[bytes]:
        own, others = self.own, sorted(set(self._others.values()))
        return list(dict.fromkeys([own, *others])) if own else others

    def peers_of(self, voter: bytes) -> list[PeerId]:
        return [other for other, each in self._others.items() if each == voter]

    async def ask(self, voter: bytes, proposal: Proposal, chance: Random) -> VoteReply | None:
        with suppress(Unreachable):
            if peers := self.peers_of(voter):
                return await self._sessions.ask(chance.choice(peers), proposal, VoteReply)
        return None

    async def look_around(self, log_id: bytes | None = None) -> None:
        """Wait for the voters nearby to show up, and for what they have decided in a log."""
        await self._barrier.met_everyone()
        if self._asking:
            await asyncio.wait(list(self._asking.values()), timeout=_ASKING_S)
        if log_id:
            await self._barrier.caught_up(log_id)

    def greet(self, other: PeerId) -> None:
        if other not in self._others and other not in self._asking:
            self._asking[other] = self._tasks.spawn(self._identify(other))

    async def _identify(self, other: PeerId) -> None:
        members = self._sessions.members
        try:
            while other in members:
                with suppress(Unreachable):
                    voter = await self._sessions.ask(other, WhichVoter(), bytes)
                    if len(voter) == 16 and member_of(voter) == members.get(other):
                        self._others[other] = voter
                        self.changed.notify()
                        return
                await asyncio.sleep(1)
        finally:
            del self._asking[other]

    def _forget(self, other: PeerId, _member: bytes, _left: bool) -> None:
        if self._others.pop(other, None):
            self.changed.notify()

    async def _tell(self, _other: PeerId, _request: WhichVoter) -> bytes:
        return self.own or b""

"""A node for every object that has an agreed order, whether or not a plugin here knows it."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from live_objects._encoding import Rpc
from live_objects._errors import MusterError
from live_objects._network.sessions import Unreachable
from live_objects._storage.entries import Signed, member_of, object_of
from live_objects._storage.folder import TeamFolder
from live_objects._storage.replica import Route
from transport.interface import PeerId

from .acceptor_store import AcceptorStore
from .node import PaxosNode
from .paxos_io import LOG_ID_END, PaxosIO
from .records import Motion, VoteReply

if TYPE_CHECKING:
    from live_objects._peer import LocalPeer

LEAVING_S = 3.0


class WhichVoter(Rpc, frozen=True, tag="paxos.voter"):
    """Tell me your profile's token."""


class ConsensusService:
    def __init__(self, peer: LocalPeer, folder: TeamFolder) -> None:
        self.peer, self.store = peer, AcceptorStore(folder)
        self._nodes: dict[bytes, PaxosNode] = {}
        self._token: bytes | None = None
        self._others: dict[PeerId, bytes] = {}
        self._asking: dict[PeerId, asyncio.Task[None]] = {}
        peer.sessions.serve(Motion, self._vote)
        peer.sessions.serve(WhichVoter, self._tell)
        peer.sessions.arrived.add(self._greet)
        peer.sessions.departed.add(self._forget)
        peer.replica.added.add(self._notice)
        peer.membership.changed.add(lambda: self._reconsider(list(self._nodes)))
        peer.catalog.changed.add(self._reconsider)
        peer.tasks.spawn(self._convene_stored())

    def node(self, object_id: bytes) -> PaxosNode:
        if object_id not in self._nodes:
            self._nodes[object_id] = PaxosIO(self, object_id).node
            for other in self.peer.sessions.members:
                self._greet(other)
        return self._nodes[object_id]

    @property
    def voter(self) -> bytes | None:
        membership = self.peer.membership
        if membership.told_removed or not membership.role(membership.me.id):
            return None
        if self._token is None:
            register = partial(self.store.token, spare=self.peer.host.random_bytes(8))
            try:
                self._token = self.peer.disk.call_now(register)
            except MusterError:  # the disk reports its own trouble
                return None
        return membership.me.id + self._token

    def present(self) -> list[bytes]:
        own, others = self.voter, sorted(set(self._others.values()))
        return list(dict.fromkeys([own, *others])) if own else others

    def peers_of(self, voter: bytes) -> list[PeerId]:
        return [other for other, each in self._others.items() if each == voter]

    async def look_around(self) -> None:
        await self.peer.met_everyone()
        if self._asking:
            await asyncio.wait(list(self._asking.values()), timeout=LEAVING_S)

    async def hand_over(self) -> None:
        if not (self._nodes and self.voter):
            return
        with suppress(TimeoutError, MusterError):
            async with asyncio.timeout(LEAVING_S):
                await self.look_around()
                last = not self.peers_of(self.voter)
                await asyncio.gather(*(each.leave(resign=last) for each in self._nodes.values()))

    async def _convene_stored(self) -> None:
        for log_id in [
            each for each in self.peer.replica.holdings.log_ids if each[12:] == LOG_ID_END
        ]:
            with suppress(MusterError):
                self.node(object_of(log_id))
            await asyncio.sleep(0)

    def _notice(self, batch: Sequence[Signed], _route: Route) -> None:
        for entry, _ in batch:
            if entry.log_id[12:] == LOG_ID_END:
                with suppress(MusterError):
                    self.node(object_of(entry.log_id))

    def _reconsider(self, objects: Sequence[bytes]) -> None:
        for node in filter(None, map(self._nodes.get, objects)):
            node.order.reconsider()
            node.learn()
            node.wake()

    def _greet(self, other: PeerId) -> None:
        known = other in self._others or other in self._asking
        if self._nodes and not known:
            self._asking[other] = self.peer.tasks.spawn(self._identify(other))

    async def _identify(self, other: PeerId) -> None:
        sessions = self.peer.sessions
        try:
            while other in sessions.members:
                with suppress(Unreachable):
                    voter = await sessions.ask(other, WhichVoter(), bytes)
                    if len(voter) == 16 and member_of(voter) == sessions.members.get(other):
                        self._others[other] = voter
                        self._wake()
                        return
                await asyncio.sleep(1)
        finally:
            del self._asking[other]

    def _forget(self, other: PeerId, _member: bytes, _left: bool) -> None:
        if self._others.pop(other, None):
            self._wake()

    def _wake(self) -> None:
        for node in list(self._nodes.values()):
            node.wake()

    async def _tell(self, _other: PeerId, _request: WhichVoter) -> bytes:
        return self.voter or b""

    async def _vote(self, other: PeerId, motion: Motion) -> VoteReply:
        node, asker = self._nodes.get(motion.object), self.peer.sessions.members.get(other, b"")
        if not self.peer.membership.may_write(asker) or len(motion.ballot[1]) > len(other):
            self.peer.replica.refused["motion beyond its author's role"] += 1
        elif node and (answer := await node.vote(motion)):
            return answer
        raise Unreachable

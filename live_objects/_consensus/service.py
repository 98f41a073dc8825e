"""A node for every object that has an agreed order, whether or not a plugin here knows it."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from live_objects._callbacks import Tasks
from live_objects._errors import MusterError
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.entries import Signed, object_of
from live_objects._storage.folder import TeamFolder
from live_objects._storage.replica import Replica, Route
from live_objects._sync.barrier import Barrier
from live_objects._sync.catalog import Catalog
from transport.interface import PeerId

from .acceptor_store import AcceptorStore
from .acceptors import Acceptors
from .node import PaxosNode
from .paxos_io import LOG_ID_END, PaxosIO
from .records import Accept, Prepare, Proposal, VoteReply

LEAVING_S = 3.0


class ConsensusService:
    def __init__(
        self,
        replica: Replica,
        sessions: PeerSessions,
        catalog: Catalog,
        barrier: Barrier,
        tasks: Tasks,
        folder: TeamFolder,
    ) -> None:
        self._replica, self._sessions = replica, sessions
        self._catalog, self._tasks = catalog, tasks
        self.acceptors = Acceptors(replica, sessions, barrier, tasks, AcceptorStore(folder))
        self._nodes: dict[bytes, PaxosNode] = {}
        sessions.serve(Prepare, self._vote)
        sessions.serve(Accept, self._vote)
        sessions.arrived.add(lambda other: self.acceptors.greet(other) if self._nodes else None)
        self.acceptors.changed.add(self._wake)
        replica.added.add(self._notice)
        replica.membership.changed.add(lambda: self._reconsider(list(self._nodes)))
        catalog.changed.add(self._reconsider)
        tasks.spawn(self._open_stored())

    def node(self, object_id: bytes) -> PaxosNode:
        if object_id not in self._nodes:
            io = PaxosIO(object_id, self._replica, self._catalog, self.acceptors, self._tasks)
            self._nodes[object_id] = io.node
            for other in self._sessions.members:
                self.acceptors.greet(other)
        return self._nodes[object_id]

    async def hand_over(self) -> None:
        if not (self._nodes and self.acceptors.own):
            return
        with suppress(TimeoutError, MusterError):
            async with asyncio.timeout(LEAVING_S):
                await self.acceptors.look_around()
                last = not self.acceptors.peers_of(self.acceptors.own)
                await asyncio.gather(*(each.leave(resign=last) for each in self._nodes.values()))

    async def _open_stored(self) -> None:
        for log_id in [each for each in self._replica.holdings.log_ids if each[12:] == LOG_ID_END]:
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

    def _wake(self) -> None:
        for node in list(self._nodes.values()):
            node.wake()

    async def _vote(self, other: PeerId, proposal: Proposal) -> VoteReply:
        node, asker = self._nodes.get(proposal.object), self._sessions.members.get(other, b"")
        if not self._replica.membership.may_write(asker) or len(proposal.ballot[1]) > len(other):
            self._replica.refused["proposal beyond its author's role"] += 1
        elif node and (answer := await node.vote(proposal)):
            return answer
        raise Unreachable

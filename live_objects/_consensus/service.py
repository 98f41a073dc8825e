"""A council for every object that has an agreed order, whether or not a plugin here knows it."""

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

from .acceptor_store import BallotBox
from .node import Council
from .paxos_io import LANE_END, Chamber
from .records import Answer, Motion

if TYPE_CHECKING:
    from live_objects._peer import LocalPeer

LEAVING_S = 3.0


class WhichVoter(Rpc, frozen=True, tag="paxos.voter"):
    """Tell me your profile's token."""


class Agreements:
    def __init__(self, peer: LocalPeer, folder: TeamFolder) -> None:
        self.peer, self.box = peer, BallotBox(folder)
        self._councils: dict[bytes, Council] = {}
        self._token: bytes | None = None
        self._others: dict[PeerId, bytes] = {}
        self._asking: dict[PeerId, asyncio.Task[None]] = {}
        peer.links.serve(Motion, self._vote)
        peer.links.serve(WhichVoter, self._tell)
        peer.links.arrived.add(self._greet)
        peer.links.departed.add(self._forget)
        peer.replica.added.add(self._notice)
        peer.membership.changed.add(lambda: self._reconsider(list(self._councils)))
        peer.catalog.changed.add(self._reconsider)
        peer.tasks.spawn(self._convene_stored())

    def council(self, object_id: bytes) -> Council:
        if object_id not in self._councils:
            self._councils[object_id] = Chamber(self, object_id).council
            for other in self.peer.links.members:
                self._greet(other)
        return self._councils[object_id]

    @property
    def voter(self) -> bytes | None:
        membership = self.peer.membership
        if membership.told_removed or not membership.role(membership.me.id):
            return None
        if self._token is None:
            register = partial(self.box.token, spare=self.peer.host.random_bytes(8))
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
        if not (self._councils and self.voter):
            return
        with suppress(TimeoutError, MusterError):
            async with asyncio.timeout(LEAVING_S):
                await self.look_around()
                last = not self.peers_of(self.voter)
                await asyncio.gather(*(each.leave(resign=last) for each in self._councils.values()))

    async def _convene_stored(self) -> None:
        for lane in [each for each in self.peer.replica.holdings.lanes if each[12:] == LANE_END]:
            with suppress(MusterError):
                self.council(object_of(lane))
            await asyncio.sleep(0)

    def _notice(self, batch: Sequence[Signed], _route: Route) -> None:
        for entry, _ in batch:
            if entry.lane[12:] == LANE_END:
                with suppress(MusterError):
                    self.council(object_of(entry.lane))

    def _reconsider(self, objects: Sequence[bytes]) -> None:
        for council in filter(None, map(self._councils.get, objects)):
            council.order.reconsider()
            council.learn()
            council.stir()

    def _greet(self, other: PeerId) -> None:
        known = other in self._others or other in self._asking
        if self._councils and not known:
            self._asking[other] = self.peer.tasks.spawn(self._identify(other))

    async def _identify(self, other: PeerId) -> None:
        links = self.peer.links
        try:
            while other in links.members:
                with suppress(Unreachable):
                    voter = await links.ask(other, WhichVoter(), bytes)
                    if len(voter) == 16 and member_of(voter) == links.members.get(other):
                        self._others[other] = voter
                        self._stir()
                        return
                await asyncio.sleep(1)
        finally:
            del self._asking[other]

    def _forget(self, other: PeerId, _member: bytes, _left: bool) -> None:
        if self._others.pop(other, None):
            self._stir()

    def _stir(self) -> None:
        for council in list(self._councils.values()):
            council.stir()

    async def _tell(self, _other: PeerId, _request: WhichVoter) -> bytes:
        return self.voter or b""

    async def _vote(self, other: PeerId, motion: Motion) -> Answer:
        council, asker = self._councils.get(motion.object), self.peer.links.members.get(other, b"")
        if not self.peer.membership.may_write(asker) or len(motion.ballot[1]) > len(other):
            self.peer.replica.refused["motion beyond its author's role"] += 1
        elif council and (answer := await council.vote(motion)):
            return answer
        raise Unreachable

"""Other processes on the same profile, such as a command beside an open window.

They are ordinary peers on the network. Watching the database as well keeps them in step when the
network cannot, and catches what a command wrote and left before anybody had met it.
"""

from __future__ import annotations

import asyncio
import platform
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks
from live_objects._encoding import Rpc
from live_objects._errors import MusterError
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.entries import EntrySpan
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from transport.interface import PeerId

INTERVAL_S = 0.5


async def keep_watching_profile(replica: Replica) -> None:
    while True:
        await asyncio.sleep(INTERVAL_S)
        with suppress(MusterError):  # the disk reports its own trouble
            await read_profile(replica)


async def read_profile(replica: Replica) -> None:
    written = await replica.disk.call(Store.written_elsewhere)
    if written is None:
        return
    membership = replica.membership
    membership.merge(await replica.disk.call(Store.roster), source=membership.me.id)
    spans = [
        EntrySpan(span.log_id, span.writer, *run)
        for span in written
        for run in Runs([(span.first, span.last)]) - replica.holdings.of(span.log_id, span.writer)
    ]
    while spans:
        read = partial(Store.read, spans=spans, budget=limits.BATCH_BYTES)
        entries, spans = await replica.disk.call(read)
        replica.add(entries, "profile")


class WhichProfile(Rpc, frozen=True, tag="profile"):
    pass


class ProfileCopies:
    """Tells a sibling from another laptop that runs a copy of this profile."""

    def __init__(
        self, replica: Replica, sessions: PeerSessions, tasks: Tasks, folder: Path
    ) -> None:
        self._me, self._sessions, self._tasks = replica.membership.me.id, sessions, tasks
        place = platform.node(), replica.host.boot_id(), folder.stat().st_ino
        self._place = blake2b(repr(place).encode(), digest_size=16).digest()
        self._present: set[PeerId] = set()
        self.changed: Signal[[]] = Signal()
        sessions.serve(WhichProfile, self._tell)
        sessions.arrived.add(self._greet)
        sessions.departed.add(lambda peer, _member, _left: self._present.discard(peer))

    @property
    def problem(self) -> str | None:
        if not self._present:
            return None
        return (
            "A copy of this profile is running too, so the record cannot tell the two apart. "
            "Nothing is lost. On the other laptop, join the team again from a new profile."
        )

    async def _tell(self, _peer: PeerId, _request: WhichProfile) -> bytes:
        return self._place

    def _greet(self, peer: PeerId) -> None:
        if self._sessions.members[peer] == self._me:
            self._tasks.spawn(self._ask(peer))

    async def _ask(self, peer: PeerId) -> None:
        with suppress(Unreachable):
            if await self._sessions.ask(peer, WhichProfile(), bytes) != self._place:
                self._present.add(peer)
                self.changed.notify()

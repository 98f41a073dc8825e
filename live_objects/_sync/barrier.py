"""Sync barriers: what to wait for after opening, in `Team.synced`, and before leaving."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from live_objects._callbacks import Tasks
from live_objects._network.sessions import PeerSessions, Silent, Unreachable
from live_objects._storage.entries import QUIET, Signed, flags_of
from live_objects._storage.replica import Replica, Route
from transport.interface import PeerId

from .anti_entropy import AntiEntropy
from .receipts import Receipts
from .siblings import read_profile

DISCOVERY_S = 0.6  # whoever is nearby has answered by then
_LOOK_S = 0.02
GREETING_S = 5.0
HAND_OVER_S = 120.0


class Barrier:
    def __init__(
        self,
        replica: Replica,
        sessions: PeerSessions,
        anti_entropy: AntiEntropy,
        receipts: Receipts,
        tasks: Tasks,
        greeting: Callable[[], bool],
    ) -> None:
        """`greeting` says whether some peer that has just shown up is still being met."""
        self._replica, self._sessions, self._tasks = replica, sessions, tasks
        self._anti_entropy, self._receipts, self._greeting = anti_entropy, receipts, greeting
        self._loop = asyncio.get_running_loop()
        self.wrote = False
        """Whether this process has changed something that the others should have."""
        self._begin_search()
        replica.added.add(self._note_writing)
        replica.membership.changed.add(self._roster_changed)

    async def met_everyone(self, *, or_anyone: bool = False) -> None:
        """Wait until the peers nearby have had time to show up and say who they are."""
        while not (or_anyone and self._sessions.members):
            busy = self._greeting() and self._loop.time() - self._searching_since < GREETING_S
            if self._search.done() and not busy:
                return
            await asyncio.sleep(_LOOK_S)

    async def caught_up(self, prefix: bytes) -> None:
        """Wait until no peer is still bringing what we missed in a log, or in a whole object."""
        await self.met_everyone(or_anyone=True)
        while self._anti_entropy.catching_up(prefix):
            await self._anti_entropy.progressed.next()

    async def replicated(self, *, fetch: bool) -> None:
        """Have every reachable peer save what we hold, having first fetched what they hold."""
        while True:
            await self.met_everyone()
            key = self._key
            self._replica.flush()
            await read_profile(self._replica)
            if fetch:
                await self._with_each(self._anti_entropy.pull)
            self._replica.flush()
            await self._with_each(self._receipts.hand_over)
            if key == self._key:
                return

    async def hand_over(self) -> None:
        if self.wrote:
            handing, patience_s = self.replicated(fetch=False), HAND_OVER_S
        else:  # only the session log is new, which is not worth keeping anybody waiting for
            handing, patience_s = self._with_each(self._receipts.hand_over), 1.0
        with suppress(TimeoutError):
            await asyncio.wait_for(handing, patience_s)

    async def _with_each(self, step: Callable[[PeerId], Awaitable[object]]) -> None:
        async def attempt(peer: PeerId) -> None:
            for _ in range(3):  # a peer that lost us and found us again drops its requests
                try:
                    await step(peer)
                    return
                except Silent:
                    return
                except Unreachable:
                    continue

        await asyncio.gather(*map(attempt, list(self._sessions.members)))

    def _begin_search(self) -> None:
        async def listen() -> None:
            # In short steps, so that time in which this process could hear nothing does not count.
            for _ in range(round(DISCOVERY_S / _LOOK_S)):
                await asyncio.sleep(_LOOK_S)

        self._key, self._searching_since = self._replica.membership.key, self._loop.time()
        self._search = self._tasks.spawn(listen())

    def _note_writing(self, batch: Sequence[Signed], route: Route) -> None:
        self.wrote |= route == "local" and not flags_of(batch[0].entry.log_id) & QUIET

    def _roster_changed(self) -> None:
        self.wrote = True
        if self._replica.membership.key != self._key:
            self._begin_search()

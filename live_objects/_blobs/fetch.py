"""Fetching one blob from every peer that has any of it, as a swarm.

Each chunk is asked of the peers that are still fetching before the ones that have it all, and
chunks are taken in random order. So a file that one laptop shares with several leaves that
laptop little more than once.
"""

from __future__ import annotations

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from live_objects._callbacks import wait_for_event
from live_objects._encoding import Count, Packed, Rpc
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.replica import Replica
from live_objects._sync.catalog import BlobRef
from transport.interface import PeerId

from .files import BlobFiles, chunk_count, is_index

IN_FLIGHT = 3  # chunks asked of one peer at a time
REFRESH_S = 0.25
IDLE_S = 2.0


class Offer(Rpc, frozen=True, tag="blob.offer"):
    """Which chunks do you have, beyond the first `since` that you got?"""

    blob: BlobRef
    since: Count
    with_index: bool


class Offered(Packed, frozen=True):
    whole: bool
    chunks: list[Count]
    index: bytes | None


class Chunk(Rpc, frozen=True, tag="blob.chunk"):
    blob: BlobRef
    number: Count


class BlobFetch:
    def __init__(
        self,
        ref: str,
        files: BlobFiles,
        replica: Replica,
        sessions: PeerSessions,
        on_progress: Callable[[], None],
    ) -> None:
        self._ref, self._files = ref, files
        self._sessions, self._on_progress = sessions, on_progress
        self._host, self._refused = replica.host, replica.refused
        self._chance = random.Random(replica.host.random_bytes(16))
        self.index: bytes | None = None
        self.have: list[int] = []
        """In the order that they came."""
        self._wanted: dict[int, None] = {}
        self._partial: dict[PeerId, dict[int, None]] = {}
        self._wake = asyncio.Event()

    async def run(self) -> None:
        """Return when every chunk is on the disk, however long the holders stay away."""
        if (index := await self._host.offload(partial(self._files.index, self._ref))) is not None:
            await self._start(index)
        tapped: dict[PeerId, asyncio.Task[None]] = {}
        stop_watching = self._sessions.arrived.add(lambda _: self._wake.set())
        try:
            while self.index is None or len(self.have) < chunk_count(self._ref):
                for peer in [peer for peer, task in tapped.items() if task.done()]:
                    tapped.pop(peer).result()
                for peer in self._sessions.members:
                    if peer not in tapped:
                        tapped[peer] = asyncio.create_task(self._tap(peer))
                await wait_for_event(self._wake, IDLE_S)
        finally:
            stop_watching()
            for task in tapped.values():
                task.cancel()
            await asyncio.gather(*tapped.values(), return_exceptions=True)

    async def _start(self, index: bytes) -> None:
        sound = await self._host.offload(partial(self._files.resume, self._ref, index))
        if self.index is None:
            self.index, self.have = index, sorted(sound)
            wanted = [number for number in range(chunk_count(self._ref)) if number not in sound]
            self._chance.shuffle(wanted)
            self._wanted = dict.fromkeys(wanted)
            self._wake.set()
            self._on_progress()

    async def _tap(self, peer: PeerId) -> None:
        """Take from one peer until it leaves, or sends something false."""
        offered = self._partial[peer] = {}
        since, pause = 0, REFRESH_S
        try:
            with suppress(Unreachable):
                while True:
                    request = Offer(self._ref, since, self.index is None)
                    reply = await self._sessions.ask(peer, request, Offered)
                    if self.index is None and reply.index is not None:
                        await self._take_index(reply.index)
                    if self.index is not None:
                        since += len(reply.chunks)
                        offered.update((n, None) for n in reply.chunks if n in self._wanted)
                    busy = await self._drain(peer, None if reply.whole else offered)
                    pause = REFRESH_S if busy or reply.chunks else min(2 * pause, IDLE_S)
                    if not busy:
                        await asyncio.sleep(pause)
        finally:
            del self._partial[peer]

    async def _take_index(self, index: bytes) -> None:
        if not is_index(self._ref, index):
            self._refused["file chunk that fails its hash"] += 1
            raise Unreachable
        await self._host.offload(partial(self._files.save_index, self._ref, index))
        await self._start(index)

    async def _drain(self, peer: PeerId, offered: dict[int, None] | None) -> bool:
        before = len(self.have)
        workers = (self._take_chunks(peer, offered) for _ in range(IN_FLIGHT))
        for outcome in await asyncio.gather(*workers, return_exceptions=True):
            if outcome is not None:
                raise outcome
        return len(self.have) > before

    async def _take_chunks(self, peer: PeerId, offered: dict[int, None] | None) -> None:
        while (number := self._choose(offered)) is not None:
            assert self.index is not None
            del self._wanted[number]
            try:
                data = await self._sessions.ask(peer, Chunk(self._ref, number), bytes)
                write = partial(self._files.write, self._ref, self.index, number, data)
                if not await self._host.offload(write):
                    self._refused["file chunk that fails its hash"] += 1
                    raise Unreachable
            except BaseException:
                self._wanted[number] = None
                raise
            self.have.append(number)
            if len(self.have) == chunk_count(self._ref):
                self._wake.set()
            self._on_progress()

    def _choose(self, offered: dict[int, None] | None) -> int | None:
        while offered:
            if (number := offered.popitem()[0]) in self._wanted:
                return number
        if offered is not None:
            return None
        elsewhere = self._partial.values()
        rare = (n for n in self._wanted if not any(n in chunks for chunks in elsewhere))
        return next(rare, next(iter(self._wanted), None))

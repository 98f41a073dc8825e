"""Anti-entropy, the sure way for entries: peers compare digests, and each fetches what it lacks.

Everything is pulled, so a slow peer sets its own pace and nobody else's. A peer pulls from each
that arrives, from one whose channel skipped something, and every second from one at random.
"""

from __future__ import annotations

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks
from live_objects._encoding import Count, Id16, Packed, Rpc
from live_objects._errors import MusterError
from live_objects._network.channels import EDITS, FEEDS, LARGE
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.digest_tree import ROOT, children
from live_objects._storage.entries import (
    BULKY,
    LOG,
    QUIET,
    TEAM_OBJECT,
    EntrySpan,
    WriterLog,
    flags_of,
    member_of,
    object_of,
)
from live_objects._storage.replica import NO_ROOM_FOR_FEEDS, Replica
from live_objects._storage.runs import Runs
from transport.interface import PeerId

from .checkpoints import Checkpoints

INTERVAL_S = 1.0
LISTED_LOGS = 16  # a node with no more than this is listed rather than split
NODES_PER_REQUEST = 256
TIP = 8  # the newest entries of a long feed come first


class Compare(Rpc, frozen=True, tag="compare"):
    digests: Annotated[dict[Count, Count], Meta(max_length=NODES_PER_REQUEST)]


class _Differences(Packed, frozen=True):
    digests: dict[Count, Count]
    """The children of each node that differs and is large."""
    logs: list[tuple[Id16, Id16, list[tuple[Count, Count]]]]
    """What is held under each node that differs and is small."""


class Fetch(Rpc, frozen=True, tag="fetch"):
    spans: Annotated[list[EntrySpan], Meta(max_length=limits.SPANS_PER_REQUEST)]


class _Fetched(Packed, frozen=True):
    entries: list[bytes]
    rest: list[EntrySpan]


class AntiEntropy:
    def __init__(
        self, replica: Replica, sessions: PeerSessions, checkpoints: Checkpoints, tasks: Tasks
    ) -> None:
        self._replica, self._sessions, self._checkpoints = replica, sessions, checkpoints
        self._tasks = tasks
        self._turns: dict[PeerId, asyncio.Lock] = {}
        self._queued: dict[PeerId, asyncio.Task[bool | None]] = {}
        self._fetching: dict[WriterLog, asyncio.Event] = {}
        self._awaited: dict[PeerId, set[WriterLog] | None] = {}
        """What the first pull from each peer has yet to bring. None until that is known."""
        self.fetched: Counter[PeerId] = Counter()
        """How many entries each peer has had in full requests, as it makes in a long catch-up."""
        self.keep_feeds = True
        self.turned_away: dict[PeerId, set[bytes]] = {}
        """For each peer, the objects in which it holds work that its own role no longer allows."""
        self.turned_away_changed: Signal[[]] = Signal()
        self.is_open: Callable[[bytes], bool] = lambda _: False
        self.progressed: Signal[[]] = Signal()
        sessions.serve(Compare, self._compare)
        sessions.serve(Fetch, self._serve_entries)
        sessions.arrived.add(self._greet)
        sessions.departed.add(self._drop)
        sessions.missed.add(self._fill_gap)
        tasks.spawn(self._keep_pulling())

    @property
    def meeting(self) -> bool:
        """Whether the first pull from some peer is still under way."""
        return bool(self._awaited)

    @property
    def takes_feeds(self) -> bool:
        return self.keep_feeds and not self._replica.disk.cramped

    def catching_up(self, prefix: bytes) -> bool:
        """Whether a peer that has just arrived may have more in a log, or in an object's logs."""
        return any(
            logs is None or any(log_id.startswith(prefix) for log_id, _ in logs)
            for logs in self._awaited.values()
        )

    def is_fetching(self, log: WriterLog) -> bool:
        return log in self._fetching

    def pull_soon(self, peer: PeerId) -> asyncio.Task[bool | None]:
        """Fetch all that the peer holds now. Callers share a pull that has yet to begin.

        The result is False if some of it was refused, and None if the pull failed.
        """
        if peer not in self._queued:
            self._queued[peer] = self._tasks.spawn(self._pull(peer))
        return self._queued[peer]

    async def pull(self, peer: PeerId) -> None:
        await self._sessions.ask(peer, Compare({}), _Differences)  # raises if it is gone or frozen
        if await asyncio.shield(self.pull_soon(peer)) is None:
            raise Unreachable

    async def _pull(self, peer: PeerId) -> bool | None:
        async with self._turns.get(peer) or asyncio.Lock():
            del self._queued[peer]
            try:
                lent = self._checkpoints.lent_by(peer)
                complete = await self._fetch_all(peer, await self._find_missing(peer))
                await self._checkpoints.give_back(lent)
                return complete
            except (Unreachable, MusterError):
                return None
            finally:
                self._awaited.pop(peer, None)
                self.progressed.notify()

    async def _keep_pulling(self) -> None:
        chance = random.Random(self._replica.host.random_bytes(16))
        while True:
            await asyncio.sleep(INTERVAL_S * chance.uniform(0.75, 1.25))
            if self._turns:
                self.pull_soon(chance.choice(list(self._turns)))

    def _greet(self, peer: PeerId) -> None:
        self._turns[peer] = asyncio.Lock()
        self._awaited[peer] = None
        self.pull_soon(peer)

    def _drop(self, peer: PeerId, _member: bytes, _left: bool) -> None:
        del self._turns[peer], self.fetched[peer]
        self._awaited.pop(peer, None)
        self.turned_away.pop(peer, None)
        self.progressed.notify()

    def _fill_gap(self, peer: PeerId, channel: int) -> None:
        if channel in (EDITS, FEEDS, LARGE) and peer in self._turns:
            self.pull_soon(peer)

    async def _find_missing(self, peer: PeerId) -> dict[WriterLog, Runs]:
        holdings = self._replica.holdings
        nodes, missing = [ROOT], {}
        while nodes:
            asked, nodes = nodes[:NODES_PER_REQUEST], nodes[NODES_PER_REQUEST:]
            digests = {node: holdings.digest(node) for node in asked}
            reply = await self._sessions.ask(peer, Compare(digests), _Differences)
            nodes += [
                child
                for node in asked
                for child in children(node)
                if reply.digests.get(child, 0) not in (0, holdings.digest(child))
            ]
            for log_id, writer, runs in reply.logs:
                wanted = self.keep_feeds or not flags_of(log_id) & BULKY
                if wanted and (lacking := Runs(runs) - holdings.of(log_id, writer)):
                    if flags_of(log_id) & BULKY and self._replica.disk.cramped:
                        self._replica.refused[NO_ROOM_FOR_FEEDS] += 1
                    else:
                        missing[log_id, writer] = lacking
        return missing

    async def _fetch_all(self, peer: PeerId, missing: dict[WriterLog, Runs]) -> bool:
        source = self._sessions.members.get(peer, b"")
        wanted = {
            log: missing[log]
            for log in sorted(missing, key=self._urgency)
            if self._replica.welcomes(*log, source)
        }
        refused = missing.keys() - wanted.keys()
        own = {object_of(log_id) for log_id, writer in refused if member_of(writer) == source}
        if peer in self._turns and own != self.turned_away.get(peer, set()):
            self.turned_away[peer] = own
            self.turned_away_changed.notify()
        awaited = set(wanted)
        if peer in self._awaited:
            self._awaited[peer] = awaited
        await self._fetch_previews(peer, wanted, awaited)
        await self._fetch_logs(peer, wanted, awaited)
        return not refused

    def _urgency(self, log: WriterLog) -> tuple[bool, bool, bool, bool]:
        flags, of = flags_of(log[0]), object_of(log[0])
        return bool(flags & QUIET), of != TEAM_OBJECT, bool(flags & BULKY), not self.is_open(of)

    async def _fetch_previews(
        self, peer: PeerId, wanted: dict[WriterLog, Runs], awaited: set[WriterLog]
    ) -> None:
        """Before a long history: the list of objects, checkpoints, and the tips of feeds."""
        lacking: Counter[bytes] = Counter()
        for (log_id, _), runs in wanted.items():
            lacking[log_id] += len(runs)
        long = [each for each in lacking if self._checkpoints.worth_borrowing(each, lacking[each])]
        tips = {
            log: Runs([(runs.last - TIP + 1, runs.last)])
            for log, runs in wanted.items()
            if flags_of(log[0]) & (LOG | QUIET) == LOG and len(runs) > 8 * TIP
        }
        if not long and not tips:
            return
        first = {log: runs for log, runs in wanted.items() if self._urgency(log)[:2] == (0, 0)}
        await self._fetch_logs(peer, first, awaited)
        await self._fetch_logs(peer, tips, set())  # the rest of these logs is still awaited
        awaited -= {log for log in awaited if not wanted[log] - self._replica.holdings.of(*log)}
        for log_id in long:
            self.progressed.notify()
            if await self._checkpoints.borrow(peer, log_id):
                awaited -= {log for log in awaited if log[0] == log_id}

    async def _fetch_logs(
        self, peer: PeerId, wanted: dict[WriterLog, Runs], awaited: set[WriterLog]
    ) -> None:
        while wanted:
            self.progressed.notify()
            for log in await self._fetch_some(peer, wanted):
                del wanted[log]
                awaited.discard(log)

    async def _fetch_some(self, peer: PeerId, wanted: dict[WriterLog, Runs]) -> list[WriterLog]:
        """One request. Takes what was served out of `wanted`, and returns the finished logs."""
        spans: list[EntrySpan] = []
        finished = []
        elsewhere = None
        for log, runs in wanted.items():
            if len(spans) >= limits.SPANS_PER_REQUEST // 4:
                break
            if log in self._fetching:  # from another peer: what is left after that is ours
                elsewhere = self._fetching[log]
            elif lacking := runs - self._replica.holdings.of(*log):
                spans += (
                    EntrySpan(*log, *run) for run in lacking.runs[: limits.SPANS_PER_REQUEST // 2]
                )
            else:
                finished.append(log)
        if not spans:
            if elsewhere and not finished:
                await elsewhere.wait()
            return finished
        asked = dict.fromkeys(((span.log_id, span.writer) for span in spans), asyncio.Event())
        self._fetching.update(asked)
        try:
            rest = await self._fetch(peer, spans)
        finally:
            for log, done in asked.items():
                del self._fetching[log]
                done.set()
        # Whatever was asked for and is not in the rest is either held now, or never will be.
        for span in spans[: len(spans) - len(rest)]:
            wanted[span.log_id, span.writer] -= Runs([(span.first, span.last)])
        if rest:
            wanted[rest[0].log_id, rest[0].writer] -= Runs([(0, rest[0].first - 1)])
        return finished + [log for log in asked if not wanted[log]]

    async def _fetch(self, peer: PeerId, spans: list[EntrySpan]) -> list[EntrySpan]:
        replica, source = self._replica, self._sessions.members.get(peer, b"")
        reply = await self._sessions.ask(peer, Fetch(spans), _Fetched)
        rest = spans[len(spans) - len(reply.rest) :] if 0 < len(reply.rest) <= len(spans) else []
        if rest:
            start = rest[0]
            rest[0] = EntrySpan(start.log_id, start.writer, reply.rest[0].first, start.last)
            if not reply.entries or (len(rest) == len(spans) and rest[0].first <= start.first):
                raise Unreachable  # it would have us ask for ever
        if len(reply.entries) > 16:
            verified = await replica.host.offload(partial(replica.verify, reply.entries))
        else:
            verified = replica.verify(reply.entries)
        replica.accept(verified, source, "catch-up")
        if replica.disk.unsaved_bytes > limits.DRAIN_BYTES and not replica.disk.problem:
            await replica.disk.saved()
        return rest

    async def _compare(self, _: PeerId, request: Compare) -> _Differences:
        holdings, reply = self._replica.holdings, _Differences({}, [])
        for node, digest in request.digests.items():
            if digest == holdings.digest(node):
                continue
            if holdings.count(node) > LISTED_LOGS and children(node):
                reply.digests.update((child, holdings.digest(child)) for child in children(node))
            else:
                reply.logs.extend((*log, holdings.of(*log).runs) for log in holdings.logs(node))
        return reply

    async def _serve_entries(self, peer: PeerId, request: Fetch) -> _Fetched:
        found, rest = await self._replica.disk.call(
            lambda store: store.read(request.spans, limits.BATCH_BYTES)
        )
        if peer in self._turns and (rest or len(request.spans) >= limits.SPANS_PER_REQUEST // 4):
            self.fetched[peer] += max(len(found), len(request.spans) - len(rest))
        return _Fetched([signed.data for signed in found], rest)

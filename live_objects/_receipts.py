"""Who else has saved this peer's work: the ground for "saved on 2 laptops", and for `synced`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta

from transport.interface import PeerId

from . import _limits as limits
from ._callbacks import Subscribers, Tasks, wait_for_event
from ._encoding import Count, Id16, Packed
from ._entries import BULKY, QUIET, Signed, flags_of
from ._gossip import Gossip
from ._links import Links, Silent, Unreachable
from ._replica import Replica, Route

PAUSE_S = 0.25  # between receipts, while somebody types
RETRY_S = 5.0
REPORT_S = 5.0
IDLE_REPORTS = 24  # a peer that says it is working, but fetches little, is given up after these


class Save(Packed, frozen=True):
    """Reply once my entries up to these numbers are on your disk; or, given None, all I hold."""

    lanes: Annotated[dict[Id16, Count], Meta(max_length=limits.SPANS_PER_REQUEST)] | None


class Receipts:
    def __init__(self, replica: Replica, links: Links, gossip: Gossip, tasks: Tasks) -> None:
        self._replica, self._links, self._gossip, self._tasks = replica, links, gossip, tasks
        # Edits are numbered from 1. Number 0 stands for the work of earlier launches.
        self._edits = 0
        self._last_edit: dict[bytes, int] = {}
        self._confirmed: dict[bytes, int] = {}
        self._wake: dict[PeerId, asyncio.Event] = {}
        self._queued_at_edit = 0
        self.changed: Subscribers[[]] = Subscribers()
        replica.added.add(self._count)
        links.serve(Save, self._save)
        links.arrived.add(self._greet)
        links.departed.add(self._see_off)

    @property
    def saved(self) -> bool:
        """Whether this peer's edits are on its disk. Live sensor data is never quite finished."""
        disk, editing = self._replica.disk, self._replica.editing
        return disk.committed >= self._queued_at_edit and not (editing or disk.problem)

    @property
    def copies(self) -> int:
        membership = self._replica.membership
        others = sum(
            confirmed == self._edits
            and member != membership.me.id
            and bool(membership.role(member))
            for member, confirmed in self._confirmed.items()
        )
        return others * (not self._replica.editing) + (self._replica.disk.problem is None)

    async def hand_over(self, peer: PeerId) -> None:
        """Return once the peer has saved all that we hold now."""
        await self._confirm(peer, Save(None))

    def _count(self, batch: Sequence[Signed], route: Route) -> None:
        if route == "local" and not flags_of(lane := batch[0].entry.lane) & (BULKY | QUIET):
            self._edits += 1
            self._last_edit[lane] = self._edits
            self._queued_at_edit = self._replica.disk.queued
            for wake in self._wake.values():
                wake.set()
            self.changed.notify()

    def _greet(self, peer: PeerId) -> None:
        if peer not in self._wake:
            self._wake[peer] = asyncio.Event()
            self._tasks.spawn(self._keep_confirming(peer))

    def _see_off(self, peer: PeerId, _member: bytes, _left: bool) -> None:
        if wake := self._wake.get(peer):
            wake.set()

    async def _keep_confirming(self, peer: PeerId) -> None:
        while member := self._links.members.get(peer):
            if (confirmed := self._confirmed.get(member)) != self._edits:
                with suppress(Unreachable):
                    await self._confirm(peer, self._request_since(confirmed))
            owed = self._confirmed.get(member) != self._edits
            await wait_for_event(self._wake[peer], RETRY_S if owed else None)
            await asyncio.sleep(PAUSE_S)
        del self._wake[peer]

    def _request_since(self, confirmed: int | None) -> Save:
        if confirmed is None:
            return Save(None)
        lanes = [lane for lane, edit in self._last_edit.items() if edit > confirmed]
        if len(lanes) > limits.SPANS_PER_REQUEST:
            return Save(None)
        holdings, writer = self._replica.holdings, self._replica.writer
        return Save({lane: holdings.of(lane, writer).last for lane in lanes})

    async def _confirm(self, peer: PeerId, request: Save) -> None:
        member, edits = self._links.members.get(peer, b""), self._edits
        fetched, idle, enough = self._gossip.fetched, 0, None
        before = fetched[peer]
        while (outcome := await self._links.ask(peer, request, str)) == "working":
            # It needs each entry once, and a pull that broke off may repeat some. Fetching more
            # than that is no progress, or it could keep us waiting for ever.
            enough = enough or before + 2 * self._entries_held()
            idle = 0 if before < fetched[peer] <= enough else idle + 1
            before = fetched[peer]
            if idle > IDLE_REPORTS:
                raise Silent
        if outcome == "saved":
            self._confirmed[member] = max(edits, self._confirmed.get(member, 0))
            self.changed.notify()

    def _entries_held(self) -> int:
        lanes = self._replica.holdings.lanes.values()
        return sum(len(runs) for writers in lanes for runs in writers.values())

    async def _save(self, peer: PeerId, request: Save) -> Literal["saved", "refused", "working"]:
        writer, holdings = self._links.members.get(peer, b"") + peer, self._replica.holdings

        def held() -> bool:
            lanes = request.lanes or {}
            return all(holdings.of(lane, writer).unbroken >= last for lane, last in lanes.items())

        complete = True
        if request.lanes is None or not held():
            # A long catch-up is reported as it goes, so that it differs from a frozen program.
            pulled = self._gossip.pull_soon(peer)
            if not (await asyncio.wait([pulled], timeout=REPORT_S))[0]:
                return "working"
            if pulled.result() is None:
                raise Unreachable
            complete = bool(pulled.result())
        await self._replica.disk.saved()
        return "saved" if complete and held() else "refused"

"""One running peer: the parts beneath a `Team`, put together, started and stopped."""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Callable, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from transport.interface import (
    Address,
    Answer,
    Event,
    Knock,
    Network,
    NetworkError,
    PeerId,
    Settings,
)

from ._admission import invites as _invites
from ._admission.pre_auth import AdmissionService
from ._blobs import ledger as _blob_ledger
from ._blobs.files import BlobFiles
from ._blobs.keeper import BlobKeeper
from ._blobs.policy import Attendance
from ._callbacks import Tasks, wait_for_event
from ._consensus.service import ConsensusService
from ._errors import MusterError
from ._host import Host, chosen_interfaces
from ._network.addresses import Addresses, read_learnt, read_typed, usual_port
from ._network.gossip import GossipService
from ._network.presence import PresenceBoard
from ._network.sessions import PeerSessions, Silent, Unreachable
from ._roster.identity import Identity
from ._roster.membership import Membership
from ._storage.disk import ROSTER, Disk, explain_storage
from ._storage.entries import QUIET, Signed, flags_of
from ._storage.folder import Opened, TeamFolder
from ._storage.replica import NO_ROOM_FOR_FEEDS, Replica, Route
from ._storage.store import Store
from ._sync import catalog as _catalog
from ._sync import receipts as _receipts
from ._sync import stranded as _stranded
from ._sync.anti_entropy import AntiEntropy
from ._sync.checkpoints import Checkpoints
from ._sync.multicast import Multicast
from ._sync.receipts import Receipts
from ._sync.session_log import SessionLog
from ._sync.siblings import ProfileCopies, keep_watching_profile, read_profile
from ._time import clock as _clock
from ._time import memory as _clock_memory
from ._time import offsets as _clock_offsets

DISCOVERY_S = 0.6  # whoever is nearby has answered by then
_LOOK_S = 0.02
GREETING_S = 5.0
HAND_OVER_S = 120.0
DEFAULT_QUOTA_GB = 20
_CRAMPED = (
    "This laptop's disk is nearly full, so it is not taking teammates' sensor data, and its "
    "feeds are behind. Your own work is still saved. Free some space, and they will catch up."
)


async def _connect(
    host: Host, wanted: Settings, usual: int, deliver: Callable[[Sequence[Event]], None]
) -> Network:
    if not wanted.port:
        with suppress(MusterError, NetworkError):  # another process of this profile has that port
            return await host.open_network(replace(wanted, port=usual), deliver)
    return await host.open_network(wanted, deliver)


class LocalPeer:
    @classmethod
    async def start(
        cls,
        folder: TeamFolder,
        me: Identity,
        host: Host,
        settings: MutableMapping[str, Any],
        port: int,
        peers: Sequence[Address],
    ) -> LocalPeer:
        try:
            log_ids = [_catalog.LOG_ID, _blob_ledger.LOG_ID, _clock_offsets.LOG_ID]
            opened = await host.offload(partial(folder.open, log_ids))
        except (sqlite3.Error, OSError) as error:
            raise explain_storage(error, folder) from error
        early: list[Event] = []
        deliver: Callable[[Sequence[Event]], None] = early.extend
        try:
            membership = Membership(me, opened.roster, host.random_bytes)
            wanted = Settings(
                membership.key,
                membership.team,
                port,
                read_typed(opened.store, peers),
                chosen_interfaces(settings.get("interfaces")),
                [at for member, at in read_learnt(opened.store) if membership.role(member)],
            )
            usual = usual_port(membership)
            network = await _connect(host, wanted, usual, lambda events: deliver(events))
        except BaseException:
            opened.store.db.close()
            folder.close()
            raise
        peer = cls(folder, opened, membership, network, host, settings)
        if peers:
            peer.addresses.keep(peers)
        deliver = peer._on_events
        deliver(early)
        return peer

    def __init__(
        self,
        folder: TeamFolder,
        opened: Opened,
        membership: Membership,
        network: Network,
        host: Host,
        settings: MutableMapping[str, Any],
    ) -> None:
        self._folder, self.membership, self.network, self.host = folder, membership, network, host
        self._notice = opened.notice
        self._loop = asyncio.get_running_loop()
        self._wrote = False
        self.tasks = tasks = Tasks()
        self._begin_search()
        store = opened.store
        clock_memory = store.note(_clock.NOTE, _clock_memory.Memory)
        first_opened = store.note(_invites.NOTE, float)
        delivered = store.note(_stranded.NOTE, _stranded.Delivered)
        holders = store.note(_receipts.NOTE, _receipts.Holders)
        self.disk = Disk(folder, store, tasks, threaded=not host.simulated)
        replica = Replica(membership, network.peer, opened.holdings, self.disk, host)
        self.replica = replica
        self.sessions = sessions = PeerSessions(membership, network, replica.refused, tasks)
        self.addresses = Addresses(membership, sessions, self.disk, tasks)
        self.multicast = Multicast(replica, sessions, tasks)
        self.timekeeper = _clock.Timekeeper(
            replica, sessions, tasks, opened.entries[_clock_offsets.LOG_ID], clock_memory
        )
        if first_opened is None:
            first_opened = self.timekeeper.base()
            save = partial(Store.save_note, name=_invites.NOTE, value=first_opened)
            self.disk.put_chore(_invites.NOTE, save)
        self.invites = _invites.Invites(membership, self.timekeeper, tasks, first_opened)
        self.admission = AdmissionService(membership, self.invites, network, host, tasks)
        self.checkpoints = Checkpoints(replica, sessions, tasks)
        self.anti_entropy = AntiEntropy(replica, sessions, self.checkpoints, tasks)
        self.session_log = SessionLog(replica, sessions, tasks)
        self.presence = PresenceBoard(replica, sessions, tasks.spawn)
        self.catalog = _catalog.Catalog(replica, opened.entries[_catalog.LOG_ID])
        self.consensus = ConsensusService(self, folder)
        self.gossip = GossipService(sessions, tasks, host.random_bytes)
        self.blobs = BlobKeeper(
            BlobFiles(folder.path / "files", folder.room, durable=folder.durable),
            _blob_ledger.BlobLedger(replica, opened.entries[_blob_ledger.LOG_ID]),
            self.catalog,
            replica,
            sessions,
            tasks,
            Attendance(store.note("attendance", dict[bytes, float]) or {}),
            int(settings.get("file_quota_gb", DEFAULT_QUOTA_GB) * (1 << 30)),
        )
        self.stranded = _stranded.Stranded(replica, self.catalog, delivered)
        self.receipts = Receipts(
            replica,
            sessions,
            self.anti_entropy,
            tasks,
            self.blobs.holds_ours,
            self.stranded.hear,
            holders,
        )
        self.copies = ProfileCopies(replica, sessions, tasks, folder.path)
        tasks.spawn(keep_watching_profile(replica))
        membership.changed.add(self._roster_changed)
        replica.added.add(self._note_writing)
        if set(store.roster()) != set(membership.roster.records):
            self._roster_changed()

    @property
    def problem(self) -> str | None:
        """What the user most needs to know, if anything is wrong."""
        if self.membership.removed:
            return self.stranded.problem
        cramped = self.disk.cramped and self.replica.refused[NO_ROOM_FOR_FEEDS]
        return (
            self.disk.problem
            or self.stranded.problem
            or (_CRAMPED if cramped else None)
            or self.blobs.problem
            or self.copies.problem
            or self._notice
        )

    async def met_everyone(self, *, or_anyone: bool = False) -> None:
        """Wait until the peers nearby have had time to show up and say who they are."""
        while not (or_anyone and self.sessions.members):
            waited = self._loop.time() - self._searching_since
            greeting = self.admission.busy or self.sessions.greeting or self.timekeeper.comparing
            busy = greeting and waited < GREETING_S
            if self._search.done() and not busy:
                return
            await asyncio.sleep(_LOOK_S)

    def _begin_search(self) -> None:
        async def listen() -> None:
            # In short steps, so that time in which this process could hear nothing does not count.
            for _ in range(round(DISCOVERY_S / _LOOK_S)):
                await asyncio.sleep(_LOOK_S)

        self._key, self._searching_since = self.membership.key, self._loop.time()
        self._search = self.tasks.spawn(listen())

    async def caught_up(self, prefix: bytes) -> None:
        """Wait until no peer is still bringing what we missed in a log, or in a whole object."""
        progress = asyncio.Event()
        stop = self.anti_entropy.progressed.add(progress.set)
        try:
            await self.met_everyone(or_anyone=True)
            while self.anti_entropy.catching_up(prefix):
                await wait_for_event(progress, 0.5)
        finally:
            stop()

    async def level(self, *, fetch: bool) -> None:
        """Have every reachable peer save what we hold, having first fetched what they hold."""
        while True:
            await self.met_everyone()
            key = self._key
            self.replica.flush()
            await read_profile(self.replica)
            if fetch:
                await self._with_each(self.anti_entropy.pull)
            self.replica.flush()
            await self._with_each(self.receipts.hand_over)
            if key == self._key:
                return

    async def _with_each(self, step: Callable[[PeerId], Any]) -> None:
        async def attempt(peer: PeerId) -> None:
            for _ in range(3):  # a peer that lost us and found us again drops its requests
                try:
                    await step(peer)
                    return
                except Silent:
                    return
                except Unreachable:
                    continue

        await asyncio.gather(*map(attempt, list(self.sessions.members)))

    async def stop(self, *, hand_over: bool) -> None:
        try:
            self.replica.flush()
            self.session_log.stop()
            if hand_over and (self._wrote or self.sessions.members):
                await self.consensus.hand_over()
                with suppress(MusterError):  # with no room on this disk, the others matter most
                    await self.disk.saved()
                await self._hand_over()
        finally:
            self.timekeeper.remember()
            self.stranded.remember()
            self.receipts.remember()
            self.replica.close()
            self.presence.close()
            await self.network.close()
            await self.tasks.close()
            try:
                self.replica.flush()
                await self.disk.saved()
                await self.checkpoints.renew_due()
            finally:
                await self.disk.close()

    async def _hand_over(self) -> None:
        if self._wrote:
            handing, patience_s = self.level(fetch=False), HAND_OVER_S
        else:  # only the session log is new, which is not worth keeping anybody waiting for
            handing, patience_s = self._with_each(self.receipts.hand_over), 1.0
        with suppress(TimeoutError):
            await asyncio.wait_for(handing, patience_s)
        await self.blobs.hand_over()

    def _on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Knock | Answer):
                self.admission.on_event(event)
            else:
                self.sessions.on_event(event)

    def _note_writing(self, batch: Sequence[Signed], route: Route) -> None:
        self._wrote |= route == "local" and not flags_of(batch[0].entry.log_id) & QUIET

    def _roster_changed(self) -> None:
        roster, self._wrote = self.membership.roster, True
        if self.membership.key != self._key:
            self._begin_search()

        def save_spare(store: Store) -> None:
            self._folder.save_spare(roster.merged(store.roster()))

        self.disk.put_chore(ROSTER, partial(Store.save_roster, records=roster.records))
        self.disk.put_chore("spare roster", save_spare)

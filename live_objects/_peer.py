"""One running peer: the parts beneath a `Team`, put together, started and stopped."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from transport.interface import (
    Address,
    Event,
    Network,
    NetworkError,
    NetworkSettings,
    PreAuthReply,
    PreAuthRequest,
)

from ._admission.invites import Invites
from ._admission.pre_auth import AdmissionService
from ._blobs import ledger
from ._blobs.files import BlobFiles
from ._blobs.keeper import BlobKeeper
from ._callbacks import Tasks
from ._consensus.service import ConsensusService
from ._errors import MusterError
from ._host import Host, chosen_interfaces
from ._network.addresses import Addresses, read_learnt, read_typed, usual_port
from ._network.gossip import GossipService
from ._network.presence import PresenceBoard
from ._network.sessions import PeerSessions
from ._roster.identity import Identity
from ._roster.membership import Membership
from ._storage.disk import ROSTER, Disk, explain_storage
from ._storage.folder import Opened, TeamFolder
from ._storage.replica import NO_ROOM_FOR_FEEDS, Replica
from ._storage.store import Store
from ._sync import catalog
from ._sync.anti_entropy import AntiEntropy
from ._sync.barrier import Barrier
from ._sync.checkpoints import Checkpoints
from ._sync.multicast import Multicast
from ._sync.receipts import Receipts
from ._sync.session_log import SessionLog
from ._sync.siblings import ProfileCopies, keep_watching_profile
from ._sync.stranded import Stranded
from ._time import offsets
from ._time.clock import Timekeeper

DEFAULT_QUOTA_GB = 20
_CRAMPED = (
    "This laptop's disk is nearly full, so it is not taking teammates' sensor data, and its "
    "feeds are behind. Your own work is still saved. Free some space, and they will catch up."
)


async def _connect(
    host: Host, wanted: NetworkSettings, usual: int, deliver: Callable[[Sequence[Event]], None]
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
            log_ids = [catalog.LOG_ID, catalog.PLUGINS_LOG_ID, ledger.LOG_ID, offsets.LOG_ID]
            opened = await host.offload(partial(folder.open, log_ids))
        except (sqlite3.Error, OSError) as error:
            raise explain_storage(error, folder) from error
        early: list[Event] = []
        deliver: Callable[[Sequence[Event]], None] = early.extend
        try:
            membership = Membership(me, opened.roster, host.random_bytes)
            wanted = NetworkSettings(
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
        self.tasks = tasks = Tasks()
        self.disk = Disk(folder, opened.store, tasks, threaded=not host.simulated)
        replica = Replica(membership, network.peer, opened.holdings, self.disk, host)
        self.replica = replica
        self.sessions = sessions = PeerSessions(membership, network, replica.refused, tasks)
        self.addresses = Addresses(membership, sessions, self.disk, tasks)
        self.multicast = Multicast(replica, sessions, tasks)
        self.timekeeper = Timekeeper(replica, sessions, tasks, opened.entries[offsets.LOG_ID])
        self.invites = Invites(membership, self.timekeeper, self.disk, tasks)
        self.admission = AdmissionService(membership, self.invites, network, host, tasks)
        self.checkpoints = Checkpoints(replica, sessions, tasks)
        self.anti_entropy = AntiEntropy(replica, sessions, self.checkpoints, tasks)
        self.session_log = SessionLog(replica, sessions, tasks)
        self.checkpoints.covered.add(self.session_log.borrowed)
        self.presence = PresenceBoard(replica, sessions, tasks)
        self.catalog = catalog.Catalog(replica, opened.entries[catalog.LOG_ID])
        self.plugin_entries = opened.entries[catalog.PLUGINS_LOG_ID]
        self.gossip = GossipService(sessions, tasks, host.random_bytes)
        self.blobs = BlobKeeper(
            BlobFiles(folder.path / "files", folder.room, durable=folder.durable),
            ledger.BlobLedger(replica, opened.entries[ledger.LOG_ID]),
            self.catalog,
            replica,
            sessions,
            tasks,
            int(settings.get("file_quota_gb", DEFAULT_QUOTA_GB) * (1 << 30)),
        )
        self.receipts = Receipts(replica, sessions, self.anti_entropy, tasks, self.blobs.holds_ours)
        self.stranded = Stranded(membership, self.catalog, self.receipts)
        self.barrier = Barrier(
            replica, sessions, self.anti_entropy, self.receipts, tasks, self._is_greeting
        )
        self.consensus = ConsensusService(
            replica, sessions, self.catalog, self.barrier, tasks, folder
        )
        self.copies = ProfileCopies(replica, sessions, tasks, folder.path)
        tasks.spawn(keep_watching_profile(replica))
        membership.changed.add(self._save_roster)
        if set(opened.store.roster()) != set(membership.roster.records):
            self.barrier.wrote = True
            self._save_roster()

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

    async def stop(self, *, hand_over: bool) -> None:
        try:
            self.replica.flush()
            self.session_log.stop()
            if hand_over and (self.barrier.wrote or self.sessions.members):
                await self.consensus.hand_over()
                with suppress(MusterError):  # with no room on this disk, the others matter most
                    await self.disk.saved()
                await self.barrier.hand_over()
                await self.blobs.hand_over()
        finally:
            self.timekeeper.remember()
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

    def _is_greeting(self) -> bool:
        return self.admission.busy or self.sessions.greeting or self.timekeeper.comparing > 0

    def _on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, PreAuthRequest | PreAuthReply):
                self.admission.on_event(event)
            else:
                self.sessions.on_event(event)

    def _save_roster(self) -> None:
        roster = self.membership.roster

        def save_spare(store: Store) -> None:
            self._folder.save_spare(roster.merged(store.roster()))

        self.disk.put_chore(ROSTER, partial(Store.save_roster, records=roster.records))
        self.disk.put_chore("spare roster", save_spare)

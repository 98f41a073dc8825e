"""What ties one open object's parts to the peer: permission, drafts, actions and changes."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from loro import LoroDoc

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._consensus.node import PaxosNode
from live_objects._crdt.authors import Authors
from live_objects._crdt.forks import company_label
from live_objects._crdt.merged import Merged
from live_objects._errors import LimitExceeded, NotAllowed
from live_objects._network.channels import StreamChannel
from live_objects._network.gossip import GossipHandler
from live_objects._network.presence import Presence
from live_objects._roster.membership import Member
from live_objects._storage.entries import (
    BULKY,
    Action,
    Entry,
    actions_log_id,
    flags_of,
    make_log_id,
    member_of,
)
from live_objects._sync import checkpoints
from live_objects._sync.catalog import Listing
from live_objects._user_text import checked_name
from transport.interface import Priority

from .services import PartServices


@dataclass(frozen=True)
class Change:
    """Something in an object changed."""

    part: str
    """The name of the part, or "name", or "wires"."""
    local: bool
    """Whether this process did it."""
    member: Member | None
    """Who did it, where that is one known member."""


class Binding:
    def __init__(
        self,
        services: PartServices,
        object_id: bytes,
        document: LoroDoc,
        version: int,
        *,
        live: bool,
    ) -> None:
        """A binding that is not `live` is a read-only copy, which nothing keeps up to date."""
        self._services, self.id, self.replica = services, object_id, services.replica
        self.membership, self.host = self.replica.membership, self.replica.host
        self.catalog, self.timekeeper = services.catalog, services.timekeeper
        self.blobs = services.blobs
        self.log_id, self.live, self._version = make_log_id(object_id), live, version
        writer, log_ids = self.replica.writer, self.replica.holdings.log_ids
        authors = Authors(lambda: [writer, *log_ids.get(self.log_id, ())])
        self.merged = Merged(document, writer, self._before_merged_edit, self._reload, authors)
        self.merged.write_as(version)
        self.changed: Signal[[Change]] = Signal()
        self.is_draft = False
        """Of a copy: whether its merged parts can be edited, though nothing of it is stored."""
        self._drafted = False
        self._logs: dict[bytes, Callable[[], list[bytes]]] = {}
        self._actions: list[Action] = []
        self.tallies: dict[str, list[int]] = {}
        """Counts and amounts of the actions that happen too often to list one by one."""
        self.merged.settled.add(self.announce)
        self._watches: list[Unsubscribe] = []
        self._retired = False
        if live:
            self.watch(self.log_id, self._receive)

    def watch(self, log_id: bytes, callback: Callable[[Sequence[Entry], bool], None]) -> None:
        self._watches.append(self.replica.watch(log_id, callback))

    def retire(self) -> None:
        """Hear and write no more, since another binding takes this one's place."""
        self.live, self._retired = False, True
        while self._watches:
            self._watches.pop()()

    @property
    def writable(self) -> bool:
        allowed = self.live and self.membership.writable
        return self.is_draft or (allowed and not (self.outdated or self.replica.closed))

    @property
    def outdated(self) -> bool:
        """Whether a newer plugin has written the object."""
        return (listing := self.listing) is not None and listing.version > self._version

    @property
    def listing(self) -> Listing | None:
        return self.catalog.get(self.id)

    def copy(self, document: LoroDoc) -> Binding:
        """For a read-only view of the object in another state."""
        return Binding(self._services, self.id, document, self._version, live=False)

    def presence(self) -> Presence:
        return Presence(self._services.presence, self.id)

    def open_channel(self, part: str, layer: int) -> StreamChannel:
        sessions, stream = self._services.sessions, self.id + part.encode()
        return StreamChannel(self.membership, sessions, self.replica.refused, stream, layer)

    def join_gossip(self, part: str, handler: GossipHandler) -> Unsubscribe:
        return self._services.gossip.join(make_log_id(self.id, 0, part), handler)

    def paxos_node(self) -> PaxosNode:
        return self._services.consensus.node(self.id)

    def is_fetching(self, log_id: bytes, writer: bytes) -> bool:
        return self._services.anti_entropy.is_fetching((log_id, writer))

    async def caught_up(self) -> None:
        await self._services.barrier.caught_up(self.id)

    async def drain(self, priority: Priority) -> None:
        await self._services.sessions.network.drain(priority)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run something until it ends, or the peer stops."""
        self._services.tasks.spawn(work)

    def require(self, role: Literal["editor", "viewer"] = "editor") -> None:
        self.replica.check_room()
        self.membership.require(role, "edit")
        if self._retired:
            raise NotAllowed("This object's plugin has changed. Get the object again to edit it.")
        if not self.live:
            raise NotAllowed("This is a copy from the object's history, and cannot be edited.")
        if self.outdated:
            raise NotAllowed("A newer plugin wrote this object. Update yours to edit it.")

    def draft_log(self, log_id: bytes, take: Callable[[], list[bytes]]) -> None:
        self._logs[log_id] = take
        self.replica.draft(self._write, edit=not flags_of(log_id) & BULKY)

    def record(self, name: str, amount: float, details: dict[str, Any]) -> None:
        data = _as_json(details) if details else b""
        if len(data) > limits.ACTION_DETAIL_BYTES:
            data = _as_json({key: each for key, each in details.items() if len(repr(each)) <= 200})
        if len(data) > limits.ACTION_DETAIL_BYTES:
            raise LimitExceeded(
                f"An action's details can be at most {limits.ACTION_DETAIL_BYTES >> 10} KB."
            )
        self.replica.check_room()
        self._actions.append(Action(checked_name(name, "an action"), 1, amount, data.decode()))
        self.replica.draft(self._write)

    def announce(self, part: str, local: bool, member: bytes | None) -> None:
        if self.changed:
            author = self.membership.me.id if local else member
            self.changed.notify(
                Change(part, local, self.membership.member(author) if author else None)
            )

    def author(self, peer: int | None) -> Member | None:
        """The member behind a loro peer, under the name that it had when it last wrote here."""
        if (writer := self.merged.authors.writer(peer)) is None:
            return None
        lamport = self.replica.holdings.clocks.get((self.log_id, writer), self.replica.clock)
        return self.membership.author(member_of(writer), lamport)

    def _before_merged_edit(self) -> None:
        if not (self._drafted or self.is_draft):
            self.require()
            self._drafted = True
            if self.merged.notes_company:
                self.merged.note_company(company_label(self._services.sessions.members.values()))
            self.replica.draft(self._write)

    def _write(self) -> None:
        bodies = [(self.log_id, update) for update in self.merged.take_updates()]
        bodies += [(log_id, body) for log_id, take in self._logs.items() for body in take()]
        actions = [Action(name, count, amount) for name, (count, amount) in self.tallies.items()]
        actions += self._actions
        self._drafted, self._logs, self._actions = False, {}, []
        self.tallies.clear()
        # Actions ride with the change that they describe, and alone when there is none.
        at_once = limits.ACTIONS_PER_ENTRY // 4
        groups = [actions[at : at + at_once] for at in range(0, len(actions), at_once)]
        bodies += [(actions_log_id(self.id), b"")] * (len(groups) - len(bodies))
        for at, (log_id, body) in enumerate(bodies):
            self.replica.write(log_id, body, groups[at] if at < len(groups) else ())

    def _receive(self, entries: Sequence[Entry], local: bool) -> None:
        if not local:
            if self._drafted:  # so that a bad entry cannot take unwritten edits with it
                self._write()
            self.merged.receive(entries)
            self.replica.refused["malformed entry"] += self.merged.refused
            self.merged.refused = 0

    def _reload(self) -> LoroDoc:
        held = self.replica.holdings.spans(self.log_id)
        load = partial(checkpoints.load, log_id=self.log_id, held=held)
        return self.replica.disk.call_now(load)[0]


def _as_json(details: dict[str, Any]) -> bytes:
    return json.dumps(details, ensure_ascii=False, default=str).encode(errors="replace")

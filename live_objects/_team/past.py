"""The team as it was at a moment that can be moved. It writes nothing, and sends nothing."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NoReturn, Self

from live_objects._callbacks import Signal, Tasks
from live_objects._crdt.documents import new_document
from live_objects._errors import MusterError
from live_objects._network.sessions import Peer
from live_objects._notices import Notices
from live_objects._objects.lookup import choose_object, find_object, id_of, require_member
from live_objects._objects.object import LiveObject
from live_objects._objects.ports import Event
from live_objects._parts.attributes import Attributes
from live_objects._past import stand_ins
from live_objects._past.attendance import Attendance, Outage
from live_objects._past.binding import PastBinding
from live_objects._past.timeline import Timeline
from live_objects._plugin.sharing import Sharing
from live_objects._roster.membership import Member
from live_objects._storage.entries import TEAM_OBJECT
from live_objects._sync.session_log import IDLE_READING_S, PAGE_S
from live_objects.wording import local_time

from .past_edits import Edit, PastEdits, marks_of
from .past_objects import PastObjects
from .team import Team

Objects = Iterable[LiveObject | str]


class Past(stand_ins.StandIn, Team):
    """Comes from `Team.at`. Close it, or use it in `async with`."""

    _objects: PastObjects

    def __init__(self, live: Team, time: float, seen_by: Member | str | None) -> None:
        self._live, peer = live, live._peer
        everybody = list(peer.membership.members.values())
        self.seen_by = None if seen_by is None else require_member(everybody, id_of(seen_by))
        """The member whose laptop it shows. With None, it shows all that had been written."""
        self.reopened: set[str] = set()
        """What the last `seek` returned."""
        self._witness = bytes.fromhex(self.seen_by.id) if self.seen_by else None
        self._replica = replica = stand_ins.PastReplica(peer.replica)
        self._membership = self._names = stand_ins.PastMembership(peer.membership)
        replica.membership = self._names
        self._timekeeper = self._keeper = stand_ins.PastTimekeeper(peer.timekeeper, time)
        self._catalog = stand_ins.PastCatalog(replica, ())
        self.clock, self.blobs = stand_ins.PastClock(self._keeper), stand_ins.PastBlobs(peer.blobs)
        self.notices, self._topics, self._presenter = Notices(), Signal(), None
        self._problem, self._closed = peer.problem, False
        services = replace(
            live._objects.services,
            replica=replica,
            catalog=self._catalog,
            timekeeper=self._keeper,
            blobs=self.blobs,
            tasks=Tasks(),
        )
        self.attributes = Attributes(PastBinding(services, TEAM_OBJECT, new_document(), 1))
        self._timeline = Timeline(peer.replica, peer.timekeeper, self._witness)
        self._objects = PastObjects(
            services, peer.replica, self._timeline, live.plugins, lambda kind, *a: kind(self, *a)
        )
        self._edits = PastEdits(peer.replica, self._timeline, self._objects)
        self._attendance = Attendance(peer.replica, peer.timekeeper)
        self._attending = asyncio.Lock()
        self._stays: dict[bytes, tuple[float, float]] = {}
        self._catalog.changed.add(lambda _: self._topics.notify("objects"))
        self._holds = [
            live._objects.tasks.closed.add(self._objects.abandon),
            live.shared_plugins.swapped.add(self._swap_types),
        ]

    def __repr__(self) -> str:
        return f"<Past of {self.name!r} at {self.time:.3f}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def time(self) -> float:
        return self._keeper.time

    @property
    def moment(self) -> float:
        return self.time

    @property
    def present(self) -> Team:
        live: Team = self._live
        return live

    @property
    def caveat(self) -> str:
        """What is not known of this moment, in words for the user."""
        known, live, doubts = self._timeline.receptions, self.present._peer, []
        if self.seen_by and known and known.known_until == -math.inf:
            doubts.append(f"No record of what reached {self.seen_by.name} is on this laptop.")
        elif self.seen_by and known and self.time > known.known_until + PAGE_S:
            here = self.seen_by in (self.me, *(peer.member for peer in self.present.peers))
            if not here or self.time > known.known_until + 2 * IDLE_READING_S:
                end = f"{local_time(known.known_until):%d %b, %H:%M:%S}"
                doubts.append(f"The record of what reached {self.seen_by.name} ends at {end}.")
        held = self._replica.holdings.log_ids
        if any(
            log[0] in held and last > self._catalog.floors.get(log, 0)
            for log, last in live.catalog.floors.items()
        ):
            doubts.append("Readings that were dropped since, for their age, cannot be shown.")
        return " ".join(doubts)

    async def seek(self, time: float) -> set[str]:
        """Move the moment. Returns the ids of the objects that must be got again."""
        if not math.isfinite(time):
            raise MusterError("A moment is a finite number of seconds since 1970.")
        async with self._objects.turn:
            self._require_open()
            if not self._stays:
                self._stays = await self._attendance.stays()
            members = [(each, each.name) for each in self.members]

            def moved(attributes_went_back: bool) -> None:
                self._keeper.time = time
                self._names.lamport = max(self._replica.holdings.clocks.values(), default=0)
                if attributes_went_back:
                    self.attributes._relearn()

            self.reopened = dropped = {each.hex() for each in await self._objects.move(time, moved)}
        if members != [(each, each.name) for each in self.members]:
            self._topics.notify("members")
        self._topics.notify("moment")
        return dropped

    # The whole history, whatever the moment

    async def span(self, objects: Objects) -> tuple[float, float] | None:
        """The times of these objects' first and last change."""
        return await self._edits.span(self._keys(objects))

    async def next_change(self, objects: Objects) -> float | None:
        """The moment at which these objects have one more edit. Sensor data does not count."""
        return await self._edits.next(self._keys(objects), self.time)

    async def previous_change(self, objects: Objects) -> float | None:
        """The moment at which they have one edit less."""
        return await self._edits.previous(self._keys(objects), self.time)

    async def changes(self, objects: Objects, start: float, end: float) -> list[Edit]:
        """The last thousand edits after `start` and up to `end`, oldest first."""
        return await self._edits.between(self._keys(objects), start, end)

    async def marks(self, objects: Objects) -> list[tuple[str, Event]]:
        """Alarms, messages, notes and other events, each with its object's id, oldest first."""
        return await marks_of(self.present._objects, self._keys(objects))

    async def outages(self) -> list[Outage]:
        """Oldest first. As seen by a member, only those that it noticed."""
        async with self._attending:
            return await self._attendance.outages(self._witness)

    # As a team

    @property
    def me(self) -> Member:
        return stand_ins.as_viewer(self.present.me)

    @property
    def members(self) -> list[Member]:
        """The roster has no dates, so a member counts from its first session to its removal."""

        def was_in(key: bytes, member: Member) -> bool:
            first, last = self._stays.get(key, (-math.inf, -math.inf))
            return first <= self.time and not (member.removed and self.time > last)

        roster = self._names.members
        known = (key for key, member in roster.items() if was_in(key, member))
        return [replace(self._names.member(key), removed=False) for key in known]

    @property
    def peers(self) -> list[Peer]:
        return []

    @property
    def sharing(self) -> list[Sharing]:
        return []

    @property
    def unseen(self) -> dict[str, set[Member]]:
        return {}

    def mark_seen(self, id: str) -> None:
        pass

    async def get(self, name: str, timeout: float | None = 0) -> Any:
        """With no timeout, it waits for a seek to a moment at which the object is there."""
        while timeout is None and find_object(self._catalog, name) is None:
            await self._catalog.changed.next()
        self._require_open()
        return await self._objects.get(choose_object(self._catalog, name))

    async def caught_up(self, obj: LiveObject | None = None) -> None:
        pass

    async def saved(self) -> None:
        pass

    async def synced(self) -> None:
        pass

    async def close(self, *, hand_over: bool = True) -> None:
        """End the replay. The team itself stays open."""
        async with self._objects.turn:
            self._closed = True
            while self._holds:
                self._holds.pop()()
        await self._objects.close()

    def _require_open(self) -> None:
        if self._closed:
            raise MusterError("This replay is closed.")

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        stand_ins.refuse()

    add = duplicate = play = save_live = search = near_copy = _refuse
    impair = reach = rename_me = revoke = _refuse

    def _keys(self, objects: Objects) -> set[bytes]:
        """Objects that did not exist yet count too."""
        catalog = self.present._catalog
        return {key for each in objects for key in catalog.named(id_of(each))[-1:]}

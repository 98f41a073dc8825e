"""Which invites still admit. The roster says which were revoked, and the team's clock the rest."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks
from live_objects._roster.membership import Member, Membership
from live_objects._roster.records import Role
from live_objects._roster.state import OpenInvite
from live_objects._storage.disk import Disk
from live_objects._time.clock import Timekeeper

_NOTE = "undated invites"
_LOOK_S = 1.0


@dataclass(frozen=True)
class Invite:
    """An invite that still admits. Its code is shown once, and stored nowhere."""

    id: str
    role: Role
    issuer: Member
    expires: float
    """On the team's clock."""
    ending: str
    """The last two symbols of its code, by which people can tell it from others."""


class Invites:
    def __init__(
        self, membership: Membership, timekeeper: Timekeeper, disk: Disk, tasks: Tasks
    ) -> None:
        self._membership, self._timekeeper, self._tasks = membership, timekeeper, tasks
        if (first_opened := disk.note(_NOTE, float)) is None:
            disk.put_note(_NOTE, first_opened := timekeeper.base())
        self._first_opened = first_opened
        """A base time. An invite stored with no lifetime lasts from then, as a new one does."""
        self.open: dict[bytes, Invite] = {}
        self.changed: Signal[[]] = Signal()
        self._watching: asyncio.Task[None] | None = None
        membership.changed.add(self.refresh)
        timekeeper.corrected.add(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        now, issued = self._timekeeper.now(), self._membership.roster.state.invites
        described = {name: self._described(name, each) for name, each in issued.items()}
        before, self.open = self.open, {n: i for n, i in described.items() if now < i.expires}
        if self.open and (self._watching is None or self._watching.done()):
            self._watching = self._tasks.spawn(self._watch())
        if before != self.open:
            self.changed.notify()

    def _described(self, name: bytes, invite: OpenInvite) -> Invite:
        issue, keeper = invite.issue, self._timekeeper
        if term := issue.term:
            expires = keeper.time_of(invite.issuer, term.lamport, term.stamp) + term.lifetime_s
        else:
            expires = self._first_opened + keeper.shift_s + limits.INVITE_S
        issuer = self._membership.member(invite.issuer)
        return Invite(name.hex(), issue.role, issuer, expires, issue.ending)

    async def _watch(self) -> None:
        while self.open:
            await asyncio.sleep(_LOOK_S)
            if any(each.expires <= self._timekeeper.now() for each in self.open.values()):
                self.refresh()

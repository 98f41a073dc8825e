"""Work that the team will never get, because its author lost the right to write it meanwhile."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from live_objects._callbacks import Signal
from live_objects._encoding import Id12, Packed
from live_objects._network.sessions import PeerSessions
from live_objects._notices import Notice, Notices
from live_objects._roster.membership import Membership
from live_objects._roster.records import SetRole
from live_objects._storage.entries import QUIET, TEAM_OBJECT, flags_of, member_of, object_of
from live_objects._storage.replica import Replica

from .anti_entropy import AntiEntropy
from .catalog import Catalog

NOTE = "delivered"
_NOTE_EVERY_S = 30.0
_NAMED = 5


class Delivered(Packed, frozen=True):
    up_to: int = 0
    """The Lamport time up to which some teammate has confirmed this laptop's work."""
    refused: tuple[Id12, ...] = ()
    """The objects in which a teammate last refused some of it."""


class Stranded:
    def __init__(self, replica: Replica, catalog: Catalog, known: Delivered | None) -> None:
        self._replica, self._catalog, self._membership = replica, catalog, replica.membership
        self._known = self._noted = known or Delivered()
        self._noted_at = -_NOTE_EVERY_S
        self.changed: Signal[[]] = Signal()

    def hear(self, up_to: int, refused: Collection[bytes]) -> None:
        """Take a teammate's answer to a request that it save all of our work until a time."""
        before = self._known
        up_to = before.up_to if refused else max(up_to, before.up_to)
        self._known = Delivered(up_to, tuple(sorted(refused)))
        if before.refused != self._known.refused:
            self.remember()
            self.changed.notify()
        elif self._replica.host.steady_s() - self._noted_at > _NOTE_EVERY_S:
            self.remember()

    def remember(self) -> None:
        if (known := self._known) != self._noted:
            self._noted, self._noted_at = known, self._replica.host.steady_s()
            self._replica.disk.put_note(NOTE, known)

    @property
    def objects(self) -> list[bytes]:
        if self._membership.writable:
            return []
        found = set(self._known.refused)
        if self._membership.removed:
            found |= {
                object_of(log_id)
                for (log_id, writer), clock in self._replica.holdings.clocks.items()
                if member_of(writer) == self._membership.me.id
                and clock > self._known.up_to
                and not flags_of(log_id) & QUIET
            }
        return [object_id for object_id, _ in self._catalog.items() if object_id in found]

    @property
    def problem(self) -> str | None:
        saving = "To keep a copy, use “Save my work” in the window, or `muster cat`."
        if self._membership.removed:
            said = (
                "You were removed from this team. What is on this laptop stays readable, but "
                "nothing more is shared. An owner can give you a new invite."
            )
            if names := self._names():
                said += f" No teammate confirmed getting your changes to {names}. {saving}"
            return said
        if self._membership.writable or not self._known.refused:
            return None
        renamed = "the list of objects" if TEAM_OBJECT in self._known.refused else "some objects"
        return (
            f"The team has not taken your changes to {self._names() or renamed}: you made them "
            "before hearing that you are now a viewer. They are only on this laptop, until an "
            f"owner makes you an editor again. {saving}"
        )

    def _names(self) -> str:
        return _listed(self._catalog, self.objects)


def tell_of_refusals(
    membership: Membership,
    sessions: PeerSessions,
    anti_entropy: AntiEntropy,
    catalog: Catalog,
    notices: Notices,
) -> None:
    """The other side: an owner hears of a viewer's stranded work, and can take it."""
    posted: set[str] = set()
    dismissed: set[str] = set()

    def dismiss(key: str) -> None:
        dismissed.add(key)
        notices.withdraw(key)

    def show() -> None:
        due = []
        for peer, objects in anti_entropy.turned_away.items():
            member = sessions.members.get(peer, b"")
            key = f"stranded/{member.hex()}"
            if not objects or membership.role(member) != "viewer" or key in dismissed:
                continue
            names = _listed(catalog, sorted(objects))
            did = f"changed {names}" if names else "made them"
            take = partial(membership.record, SetRole(member, "editor"))
            due.append(
                Notice(
                    key,
                    next((each.hex() for each in sorted(objects) if catalog.get(each)), ""),
                    f"{membership.member(member).name} has changes that the team has not taken",
                    f"They {did} before hearing that they are now a viewer.",
                    "notice",
                    {"Leave them out": partial(dismiss, key), "Make editor, and take them": take},
                )
            )
        notices.supersede(posted, due)

    def show_to_owners() -> None:
        if membership.role(membership.me.id) == "owner":
            show()

    anti_entropy.turned_away_changed.add(show_to_owners)
    membership.changed.add(show_to_owners)


def _listed(catalog: Catalog, objects: Iterable[bytes]) -> str:
    names = [f"“{each.name}”" for each in map(catalog.get, objects) if each]
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more

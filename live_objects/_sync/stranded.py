"""Work that the team will never get, because its author lost the right to write it meanwhile."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from live_objects._network.sessions import PeerSessions
from live_objects._notices import Notice, Notices
from live_objects._roster.membership import Membership
from live_objects._roster.records import SetRole
from live_objects._storage.entries import TEAM_OBJECT

from .anti_entropy import AntiEntropy
from .catalog import Catalog
from .receipts import Receipts

_NAMED = 5


class Stranded:
    def __init__(self, membership: Membership, catalog: Catalog, receipts: Receipts) -> None:
        self._membership, self._catalog, self._receipts = membership, catalog, receipts

    @property
    def objects(self) -> list[bytes]:
        if self._membership.writable:
            return []
        found = set(self._receipts.refused)
        if self._membership.removed:
            found |= self._receipts.unconfirmed()
        return [object_id for object_id, _ in self._catalog.items() if object_id in found]

    @property
    def problem(self) -> str | None:
        saving = "To keep a copy, use “Save my work” in the window, or `muster cat`."
        if self._membership.removed:
            said = (
                "You were removed from this team. What is on this laptop stays readable, but "
                "nothing more is shared. An owner can give you a new invite."
            )
            if names := _listed(self._catalog, self.objects):
                said += f" No teammate confirmed getting your changes to {names}. {saving}"
            return said
        if self._membership.writable or not self._receipts.refused:
            return None
        renamed = "the list of objects" if TEAM_OBJECT in self._receipts.refused else "some objects"
        names = _listed(self._catalog, self.objects) or renamed
        return (
            f"The team has not taken your changes to {names}: you made them "
            "before hearing that you are now a viewer. They are only on this laptop, until an "
            f"owner makes you an editor again. {saving}"
        )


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
        if membership.role(membership.me.id) != "owner":
            return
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

    anti_entropy.turned_away_changed.add(show)
    membership.changed.add(show)


def _listed(catalog: Catalog, objects: Iterable[bytes]) -> str:
    names = [f"“{each.name}”" for each in map(catalog.get, objects) if each]
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more

"""Who is in a team, given a set of roster records: the same answer in any order of arrival.

Anyone can date a record back by naming old parents, so "concurrent" may mean "written after
being ousted". Hence, when a member is removed or made a viewer, whatever it *granted* counts
only if the ousting record had seen it. So does the use of an invite that an owner ended, by
revoking it or by removing anybody. What it *took away* always counts, so concurrent
removals all hold.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from live_objects import _limits as limits
from live_objects._user_text import one_line

from .identity import is_usable, member_id, verify
from .records import (
    RANK,
    Admit,
    Found,
    Issue,
    NewKey,
    Remove,
    Rename,
    Revoke,
    Role,
    RosterRecord,
    SetRole,
    ShareKey,
)


class Placed(NamedTuple):
    """A record's place in the history. Sets of records are bit masks."""

    depth: int
    id: bytes
    bit: int
    past: int
    record: RosterRecord

    def saw(self, other: Placed) -> bool:
        return bool(self.past & other.bit)


@dataclass
class MemberState:
    key: bytes
    role: Role
    names: list[tuple[int, str]] = field(default_factory=list)
    """Each name that it has had, after the Lamport time from which it had it, or 0 if unknown."""
    removed: bool = True
    ever_wrote: bool = False
    """Held a writing role at some time, so its entries may be passed on by others."""
    ever_owned: bool = False
    """Was an owner at some time, so what it did as one stands."""

    @property
    def name(self) -> str:
        return self.names[-1][1]


@dataclass
class TeamKey:
    check: bytes
    maker: bytes
    copies: dict[bytes, list[tuple[bytes, bytes]]] = field(default_factory=dict)
    """For each holder: who sealed a copy for it, and the copy."""


class OpenInvite(NamedTuple):
    issue: Issue
    issuer: bytes


def _likeness(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


class RosterState:
    def __init__(self, history: Sequence[Placed]) -> None:
        """`history` is sorted, and holds every ancestor of each of its records."""
        self.team = history[0].id
        self.members: dict[bytes, MemberState] = {}
        self.invites: dict[bytes, OpenInvite] = {}
        self.keys: dict[bytes, TeamKey] = {}
        self._removals: dict[bytes, list[Placed]] = {}
        self._demotions: dict[bytes, list[Placed]] = {}
        self._issued: dict[bytes, tuple[Placed, Issue]] = {}
        self._admitted: set[bytes] = set()
        self._bearers: dict[str, bytes] = {}
        self._revocations: dict[bytes, list[Placed]] = {}
        for placed in history:
            match placed.record.change:
                case Revoke(invite, True):
                    self._revocations.setdefault(invite, []).append(placed)
                case Remove(member):
                    self._removals.setdefault(member, []).append(placed)
                case SetRole(member, "viewer"):
                    self._demotions.setdefault(member, []).append(placed)
        for placed in history:
            self._apply(placed)

    def role(self, member: bytes) -> Role | None:
        """None for a stranger or a removed member."""
        state = self.members.get(member)
        return state.role if state and not state.removed else None

    def present(self) -> list[bytes]:
        return [member for member, state in self.members.items() if not state.removed]

    def safe_keys(self) -> list[tuple[bytes, TeamKey]]:
        """Keys that no outsider holds, the one to use first."""
        return [
            (name, key)
            for name, key in reversed(self.keys.items())
            if all(self.role(holder) for holder in (key.maker, *key.copies))
        ]

    def permits(self, record: RosterRecord) -> bool:
        """Whether a record may be written by someone who has seen just this history."""
        role = self.role(record.author)
        if role is None or self.members[record.author].key != record.author_key:
            return False
        match record.change:
            case Issue(key, _, offered, proof):
                entitled = RANK[role] >= max(RANK[offered], RANK["editor"])
                own_invites = sum(each.issuer == record.author for each in self.invites.values())
                room = own_invites < limits.OPEN_INVITES
                return entitled and room and verify(key, b"invite", self.team, b"", proof)
            case Revoke(invite, by_owner):
                known = self.invites.get(invite)
                own = known is not None and known.issuer == record.author and not by_owner
                return own or (known is not None and role == "owner")
            case Admit(key, name, invite, proof):
                known, state = self.invites.get(invite), self.members.get(member_id(key))
                return (
                    known is not None
                    and (state is None or (state.removed and state.key == key))
                    and len(self.present()) < limits.MEMBERS
                    and is_usable(key)
                    and verify(known.issue.key, b"admit", b"", key + name.encode(), proof)
                )
            case SetRole(member):
                # An owner who was merely demoted could date a removal of everybody back.
                return role == "owner" and self.role(member) in ("editor", "viewer")
            case Remove(member):
                return role == "owner" and member != record.author and bool(self.role(member))
            case NewKey(_, sealed):
                spare = any(key.maker == record.author for _, key in self.safe_keys())
                return sealed.keys() == set(self.present()) and not spare
            case ShareKey(key, sealed):
                holders = self.keys[key].copies if key in self.keys else {}
                lacking = all(self.role(member) and member not in holders for member in sealed)
                return record.author in holders and bool(sealed) and lacking
            case other:
                return isinstance(other, Rename)

    def _apply(self, placed: Placed) -> None:
        record = placed.record
        match record.change:
            case Found(_, name):
                self._seat(placed, record.author_key, name, "owner", valid=True)
            case Issue() as issue:
                self._issued[placed.id] = placed, issue
                removals = (each for some in self._removals.values() for each in some)
                demotions = self._demotions.get(record.author, ())
                if self._trusted(placed) and all(map(placed.saw, (*removals, *demotions))):
                    self.invites[placed.id] = OpenInvite(issue, record.author)
            case Revoke(invite):
                self.invites.pop(invite, None)
            case Admit(key, name, invite):
                issued, issue = self._issued[invite]
                issuer = issued.record.author
                oustings = (*self._removals.get(issuer, ()), *self._demotions.get(issuer, ()))
                vouched = all(each.saw(placed) or issued.saw(each) for each in oustings)
                removals = (each for some in self._removals.values() for each in some)
                endings = (*self._revocations.get(invite, ()), *removals)
                in_time = all(each.saw(placed) for each in endings if each.saw(issued))
                valid = vouched and in_time and self._trusted(issued) and self._trusted(placed)
                self._seat(placed, key, name, issue.role, valid=valid)
            case SetRole(member, role):
                state = self.members[member]
                state.ever_wrote |= role != "viewer"
                if state.role != "owner" and self._trusted(placed):
                    state.role = role
                    state.ever_owned |= role == "owner"
            case NewKey(check, sealed):
                self.keys[placed.id] = TeamKey(check, record.author)
                self._hand_out(placed.id, record, sealed)
            case ShareKey(key, sealed):
                self._hand_out(key, record, sealed)
            case Rename(name, since):
                self._name(record.author, name, since)

    def _trusted(self, placed: Placed) -> bool:
        """Whether its author was validly in, and no removal of the author ran beside it."""
        author = placed.record.author
        removals = self._removals.get(author, ())
        ordered = all(each.saw(placed) or placed.saw(each) for each in removals)
        return ordered and author in self._admitted

    def _seat(self, placed: Placed, key: bytes, name: str, role: Role, *, valid: bool) -> None:
        member = member_id(key)
        state = self.members.setdefault(member, MemberState(key, role))
        if not state.names:
            self._name(member, name, 0)
        state.ever_wrote |= role != "viewer"
        if valid:
            self._admitted.add(member)
            if state.removed and all(map(placed.saw, self._removals.get(member, ()))):
                self._name(member, name, 0)
                state.role, state.removed = role, False
                state.ever_owned |= role == "owner"

    def _name(self, member: bytes, wanted: str, since: int) -> None:
        """A name stays its first bearer's for good, so that the record never shows two alike."""
        name = wanted = one_line(wanted)
        number = 1
        while self._bearers.setdefault(_likeness(name), member) != member:
            number += 1
            name = f"{wanted} ({number})"
        names = self.members[member].names
        if not names or names[-1][1] != name or (since and not names[-1][0]):
            names.append((since, name))

    def _hand_out(self, key: bytes, record: RosterRecord, sealed: dict[bytes, bytes]) -> None:
        for member, copy in sealed.items():
            self.keys[key].copies.setdefault(member, []).append((record.author_key, copy))

"""This member's place in its team: the current roster, and the key that follows from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from live_objects._callbacks import Signal
from live_objects._errors import Malformed, NotAllowed

from .identity import NONCE_BYTES, Identity, verify
from .records import Change, Found, NewKey, Role, ShareKey, key_check, write_record
from .roster import Roster
from .state import MemberState, TeamKey

_COLOURS = (
    *("#e8590c", "#1c7ed6", "#2f9e44", "#ae3ec9", "#d6336c", "#0c8599"),
    *("#b08000", "#6741d9", "#66a80f", "#e03131", "#4263eb", "#a0612a"),
)


@dataclass(frozen=True, eq=False)
class Member:
    """A device key in the team's roster. Two values are equal if they name the same member."""

    id: str
    name: str
    role: Role
    removed: bool = False
    colour: str = _COLOURS[0]
    former_names: tuple[str, ...] = ()
    """Oldest first. A record's member has the name that it had then."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Member) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)


def found_team(me: Identity, team: str, name: str, random_bytes: Callable[[int], bytes]) -> Roster:
    founding = write_record(me, [], Found(team, name, random_bytes(32)))
    return Membership(me, Roster.of([founding]), random_bytes).roster


class Membership:
    def __init__(self, me: Identity, roster: Roster, random_bytes: Callable[[int], bytes]) -> None:
        self.me = me
        self.team = roster.team
        self.changed: Signal[[]] = Signal()
        self.key: bytes | None = None
        """None once this member is removed."""
        self.told_removed = False
        """A member has said so on the pre-auth channel. It is only a word, so it is not stored."""
        self._random_bytes = random_bytes
        self._adopt(roster)

    @property
    def writable(self) -> bool:
        return self.may_write(self.me.id) and not self.told_removed

    @property
    def removed(self) -> bool:
        return self.told_removed or self.key is None

    def role(self, member: bytes) -> Role | None:
        return self.roster.state.role(member)

    def state_of(self, member: bytes) -> MemberState | None:
        """All that the roster knows of a member, even one who was removed."""
        return self.roster.state.members.get(member)

    def past_keys(self) -> Iterable[bytes]:
        """Every key of the team's that this member has held."""
        return filter(None, map(self._open, self.roster.state.keys.values()))

    def may_write(self, member: bytes) -> bool:
        return self.role(member) in ("owner", "editor")

    def require(self, role: Role, to: str) -> None:
        mine = self.role(self.me.id)
        if mine is None or self.told_removed:
            raise NotAllowed(f"You were removed from this team, so you cannot {to}.")
        if mine != "owner" and role not in (mine, "viewer"):
            needed = "an owner" if role == "owner" else "an editor"
            raise NotAllowed(f"Only {needed} can {to}, and your role is {mine}. Ask an owner.")

    def member(self, member: bytes) -> Member:
        return self.members.get(member) or Member(member.hex(), "Unknown", "viewer", True)

    def author(self, member: bytes, lamport: int) -> Member:
        """A member under the name that it had at a Lamport time."""
        now = self.member(member)
        if not now.former_names:
            return now
        names = self.roster.state.members[member].names
        last = next((n for n, (since, _) in enumerate(names) if since > lamport), len(names)) - 1
        first = last
        while first and not names[first][0]:  # nothing says when it took this one
            first -= 1
        name, doubted = names[last][1], ", ".join(each for _, each in names[first:last])
        shown = f"{name} (earlier {doubted})" if doubted else name
        return replace(now, name=shown, former_names=tuple(each for _, each in names[:last]))

    def sign(self, purpose: bytes, data: bytes) -> bytes:
        return self.me.sign(purpose, self.team, data)

    def signed_by(
        self, member: bytes, purpose: bytes, data: bytes | memoryview, signature: bytes
    ) -> bool:
        state = self.state_of(member)
        return state is not None and verify(state.key, purpose, self.team, data, signature)

    def record(self, change: Change) -> None:
        self._adopt(self.roster.extended(self.me, change))

    def merge(self, records: Iterable[bytes], *, source: bytes) -> None:
        """Take records from a member who is in the team either before or after them."""
        merged = self.roster.merged(records)
        if merged is not self.roster and (self.role(source) or merged.state.role(source)):
            self._adopt(merged)

    def hear_of_removal(self) -> None:
        if not self.told_removed:
            self.told_removed = True
            self.changed.notify()

    def _adopt(self, roster: Roster) -> None:
        self.told_removed = False
        self.roster, self.key = self._with_key(roster)
        self.members = {
            member: Member(
                member.hex(),
                state.name,
                state.role,
                state.removed,
                _COLOURS[at % len(_COLOURS)],
                tuple(dict.fromkeys(name for _, name in state.names if name != state.name)),
            )
            for at, (member, state) in enumerate(self.roster.state.members.items())
        }
        self.changed.notify()

    def _with_key(self, roster: Roster) -> tuple[Roster, bytes | None]:
        """The best safe key that this member holds, shared with all. If there is none, make one.

        Members who do this at the same moment end with the same key once they swap rosters.
        """
        present = roster.state.present()
        if self.me.id not in present:
            return roster, None
        for name, candidate in roster.state.safe_keys():
            if key := self._open(candidate):
                if without := [each for each in present if each not in candidate.copies]:
                    share = ShareKey(name, self._seal(roster, key, without))
                    with suppress(NotAllowed):  # over its quota: another holder will do it
                        roster = roster.extended(self.me, share)
                return roster, key
        key = self._random_bytes(32)
        new = NewKey(key_check(key), self._seal(roster, key, present))
        with suppress(NotAllowed):  # over its quota: on a key of its own until another makes one
            roster = roster.extended(self.me, new)
        return roster, key

    def _open(self, candidate: TeamKey) -> bytes | None:
        for sender, copy in candidate.copies.get(self.me.id, ()):
            try:
                key = self.me.unseal(sender, copy)
            except Malformed:
                continue
            if len(key) == 32 and key_check(key) == candidate.check:
                return key
        return None

    def _seal(self, roster: Roster, key: bytes, members: list[bytes]) -> dict[bytes, bytes]:
        states = roster.state.members
        return {
            member: self.me.seal(states[member].key, key, self._random_bytes(NONCE_BYTES))
            for member in members
        }

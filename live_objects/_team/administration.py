"""Members and invites. A change is refused here, with a reason, before it is signed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

from live_objects import _limits as limits
from live_objects._admission.invites import Invite, Invites
from live_objects._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from live_objects._host import Host
from live_objects._objects.lookup import id_of, require_member
from live_objects._roster import invite_code
from live_objects._roster.membership import Member, Membership
from live_objects._roster.records import RANK, Issue, Remove, Rename, Revoke, Role, SetRole, Term
from live_objects._roster.roster import Roster
from live_objects._storage.replica import Replica
from live_objects._time.clock import Timekeeper


def check_lifetime(lifetime_s: float) -> None:
    if not 0 < lifetime_s <= limits.LONGEST_INVITE_S:
        days = limits.LONGEST_INVITE_S / 86400
        raise LimitExceeded(f"Give an invite a lifetime above zero, and of at most {days:g} days.")


class Administration:
    """The half of `Team` that is about its roster."""

    def __init__(
        self,
        membership: Membership,
        invites: Invites,
        replica: Replica,
        timekeeper: Timekeeper,
        host: Host,
    ) -> None:
        self._membership, self._invites, self._replica = membership, invites, replica
        self._timekeeper, self._host = timekeeper, host

    @property
    def me(self) -> Member:
        me = self._membership.member(self._membership.me.id)
        return replace(me, removed=True) if self._membership.told_removed else me

    @property
    def members(self) -> list[Member]:
        """Everybody who is in the team now, in order of joining."""
        present, me = self._present(), self.me
        return [member for member in present if not (me.removed and member == me)]

    def member(self, id: str) -> Member:
        """The member with an id, even one who was removed."""
        try:
            return self._membership.member(bytes.fromhex(id))
        except ValueError:
            raise NotFound(f"{id!r} is not a member's id. `members` has their names.") from None

    @property
    def invites(self) -> list[Invite]:
        self._invites.refresh()
        return list(self._invites.open.values())

    async def invite(self, role: Role = "editor", lifetime_s: float = limits.INVITE_S) -> str:
        """A new invite, which admits any number of people until it lapses or is revoked."""
        membership, host = self._membership, self._host
        _require_role(role)
        membership.require("owner" if role == "owner" else "editor", f"invite {role}s")
        check_lifetime(lifetime_s)
        self._invites.refresh()
        if len(self._invites.open) >= limits.OPEN_INVITES:
            raise LimitExceeded(f"A team can have {limits.OPEN_INVITES} invites. Revoke some.")
        code = invite_code.new_code(host.random_bytes(invite_code.RANDOM_SYMBOLS))
        keys = await host.offload(partial(invite_code.stretch, code, cheaply=host.simulated))
        issued = membership.roster.state.invites
        own = [name for name, each in issued.items() if each.issuer == membership.me.id]
        lapsed = [name for name in own if name not in self._invites.open]
        if lapsed and len(own) >= limits.OPEN_INVITES:
            membership.record(Revoke(lapsed[0]))
        proof = keys.identity.sign(b"invite", membership.team, b"")
        self._timekeeper.base()  # so that a step of the wall clock is noted before it is read
        term = Term(self._replica.clock, host.wall_s(), float(lifetime_s))
        membership.record(Issue(keys.identity.key, keys.pre_auth_key, role, proof, term, code[-2:]))
        await self._replica.disk.saved()
        return code

    def revoke(self, id: str) -> None:
        """End an invite, given its id or its code."""
        membership = self._membership
        issued = membership.roster.state.invites
        if len(id) < 32:
            pre_auth_key = invite_code.stretch(id, cheaply=self._host.simulated).pre_auth_key
            found = [name for name in issued if issued[name].issue.pre_auth_key == pre_auth_key]
        else:
            found = [name for name in issued if name.hex() == id]
        if not found:
            raise NotFound("That invite is already revoked, or unknown.")
        if issued[found[0]].issuer != membership.me.id:
            membership.require("owner", "revoke another member's invite")
        membership.record(Revoke(found[0], membership.role(membership.me.id) == "owner"))

    def set_role(self, member: Member | str, role: Role) -> None:
        self._membership.require("owner", "change roles")
        found = require_member(self._present(), id_of(member))
        _require_role(role)
        if found.role != role:
            if found.role == "owner":
                raise NotAllowed("An owner stays an owner, though another owner can remove them.")
            self._membership.record(SetRole(bytes.fromhex(found.id), role))

    def remove(self, member: Member | str) -> None:
        """Lock a member out, by id or name. The team gets a new key, and its invites end."""
        self._membership.require("owner", "remove members")
        found = bytes.fromhex(require_member(self._present(), id_of(member)).id)
        if found == self._membership.me.id:
            raise NotAllowed("You cannot remove yourself. Another owner can.")
        self._membership.record(Remove(found))

    def _present(self) -> list[Member]:
        return [member for member in self._membership.members.values() if not member.removed]

    def _date_my_name(self) -> None:
        """Where nothing says when this member took its name, say that it has it from now on."""
        state = self._membership.state_of(self._membership.me.id)
        if state and len(state.names) > 1 and not state.names[-1][0]:
            name = state.name[: limits.NAME_CHARS]
            with suppress(NotAllowed):
                self._membership.record(Rename(name, self._replica.clock + 1))

    def _roster(self, team_id: str) -> Roster | None:
        """As a profile gives it, if this is that team."""
        return self._membership.roster if team_id == self._membership.team.hex() else None


def _require_role(role: str) -> None:
    if role not in RANK:
        raise MusterError(f"There is no role {role!r}. Choose owner, editor or viewer.")

"""Changes to the roster that a user asks for, refused here with a reason before they are signed."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from live_objects import _limits as limits
from live_objects._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from live_objects._objects.lookup import require_member
from live_objects._peer import LocalPeer
from live_objects._roster import invite_code
from live_objects._roster.membership import Member, Membership
from live_objects._roster.records import RANK, Issue, Remove, Rename, Revoke, Role, SetRole, Term


def present_members(membership: Membership) -> list[Member]:
    return [member for member in membership.members.values() if not member.removed]


def check_lifetime(lifetime_s: float) -> None:
    if not 0 < lifetime_s <= limits.LONGEST_INVITE_S:
        days = limits.LONGEST_INVITE_S / 86400
        raise LimitExceeded(f"Give an invite a lifetime above zero, and of at most {days:g} days.")


async def invite(peer: LocalPeer, role: Role, lifetime_s: float) -> str:
    membership, host = peer.membership, peer.host
    _require_role(role)
    membership.require("owner" if role == "owner" else "editor", f"invite {role}s")
    check_lifetime(lifetime_s)
    peer.invites.refresh()
    if len(peer.invites.open) >= limits.OPEN_INVITES:
        raise LimitExceeded(f"A team can have {limits.OPEN_INVITES} invites. Revoke some.")
    code = invite_code.new_code(host.random_bytes(invite_code.RANDOM_SYMBOLS))
    keys = await host.offload(partial(invite_code.stretch, code, cheaply=host.simulated))
    issued = membership.roster.state.invites
    own = [name for name, each in issued.items() if each.issuer == membership.me.id]
    lapsed = [name for name in own if name not in peer.invites.open]
    if lapsed and len(own) >= limits.OPEN_INVITES:
        membership.record(Revoke(lapsed[0]))
    proof = keys.identity.sign(b"invite", membership.team, b"")
    peer.timekeeper.base()  # so that a step of the wall clock is noted before it is read
    term = Term(peer.replica.clock, host.wall_s(), float(lifetime_s))
    membership.record(Issue(keys.identity.key, keys.door, role, proof, term, code[-2:]))
    await peer.disk.saved()
    return code


def revoke(peer: LocalPeer, id_or_code: str) -> None:
    membership = peer.membership
    issued = membership.roster.state.invites
    if len(id_or_code) < 32:
        door = invite_code.stretch(id_or_code, cheaply=peer.host.simulated).door
        found = [name for name in issued if issued[name].issue.door == door]
    else:
        found = [name for name in issued if name.hex() == id_or_code]
    if not found:
        raise NotFound("That invite is already revoked, or unknown.")
    if issued[found[0]].issuer != membership.me.id:
        membership.require("owner", "revoke another member's invite")
    membership.record(Revoke(found[0], membership.role(membership.me.id) == "owner"))


def date_my_name(peer: LocalPeer) -> None:
    """Where nothing says when this member took its name, say that it has it from now on."""
    membership = peer.membership
    state = membership.state_of(membership.me.id)
    if state and len(state.names) > 1 and not state.names[-1][0]:
        with suppress(NotAllowed):
            membership.record(Rename(state.name[: limits.NAME_CHARS], peer.replica.clock + 1))


def set_role(membership: Membership, member: str, role: Role) -> None:
    membership.require("owner", "change roles")
    found = require_member(present_members(membership), member)
    _require_role(role)
    if found.role != role:
        if found.role == "owner":
            raise NotAllowed("An owner stays an owner, though another owner can remove them.")
        membership.record(SetRole(bytes.fromhex(found.id), role))


def remove(membership: Membership, member: str) -> None:
    membership.require("owner", "remove members")
    found = bytes.fromhex(require_member(present_members(membership), member).id)
    if found == membership.me.id:
        raise NotAllowed("You cannot remove yourself. Another owner can.")
    membership.record(Remove(found))


def _require_role(role: str) -> None:
    if role not in RANK:
        raise MusterError(f"There is no role {role!r}. Choose owner, editor or viewer.")

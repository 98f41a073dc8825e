"""Changes to the roster that a user asks for, refused here with a reason before they are signed."""

from __future__ import annotations

from functools import partial

from . import _invite_code
from . import _limits as limits
from ._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from ._lookup import require_member
from ._membership import Invite, Member, Membership
from ._peer import LocalPeer
from ._roster_records import RANK, Issue, Remove, Revoke, Role, SetRole


def present_members(membership: Membership) -> list[Member]:
    return [member for member in membership.members.values() if not member.removed]


def open_invites(membership: Membership) -> list[Invite]:
    return [
        Invite(name.hex(), invite.issue.role, membership.member(invite.issuer))
        for name, invite in membership.roster.standing.invites.items()
    ]


async def invite(peer: LocalPeer, role: Role) -> str:
    membership, host = peer.membership, peer.host
    _require_role(role)
    membership.require("owner" if role == "owner" else "editor", f"invite {role}s")
    if len(membership.roster.standing.invites) >= limits.OPEN_INVITES:
        raise LimitExceeded(f"A team can have {limits.OPEN_INVITES} invites. Revoke some.")
    code = _invite_code.new_code(host.random_bytes(_invite_code.RANDOM_SYMBOLS))
    keys = await host.offload(partial(_invite_code.stretch, code, cheaply=host.simulated))
    proof = keys.identity.sign(b"invite", membership.team, b"")
    membership.record(Issue(keys.identity.key, keys.door, role, proof))
    await peer.disk.saved()
    return code


def revoke(peer: LocalPeer, id_or_code: str) -> None:
    membership = peer.membership
    issued = membership.roster.standing.invites
    if len(id_or_code) < 32:
        door = _invite_code.stretch(id_or_code, cheaply=peer.host.simulated).door
        found = [name for name in issued if issued[name].issue.door == door]
    else:
        found = [name for name in issued if name.hex() == id_or_code]
    if not found:
        raise NotFound("That invite is already revoked, or unknown.")
    if issued[found[0]].issuer != membership.me.id:
        membership.require("owner", "revoke another member's invite")
    membership.record(Revoke(found[0], membership.role(membership.me.id) == "owner"))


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

"""Who is in the team: `members`, `role`, `remove`, `invites` and `revoke`."""

from typing import Annotated

import typer

from app.commands.teams import RoleName
from app.listing import print_rows
from app.options import Home, Json, TeamName, team_command
from app.running import note, opened_team
from live_objects import Team
from live_objects.wording import local_time

MemberName = Annotated[str, typer.Argument(metavar="MEMBER", help="A member's name or id.")]


@team_command
async def members(team: Team, as_json: Json = False) -> None:
    """List the team's members, and whether each is in reach.

    Example: muster members --json
    """
    here = {team.me, *(peer.member for peer in team.peers)}
    rows = [
        {"name": m.name, "role": m.role, "online": m in here, "me": m == team.me, "id": m.id}
        | {"former_names": list(m.former_names) if as_json else ", ".join(m.former_names)}
        for m in team.members
    ]
    print_rows(rows, as_json, "The team has no members.")


@team_command
async def role(
    team: Team,
    member: MemberName,
    role: Annotated[RoleName, typer.Argument(metavar="ROLE", help="owner, editor or viewer.")],
) -> None:
    """Change what a member may do.

    Example: muster role Visitor viewer
    """
    team.set_role(member, role.value)


async def remove(member: MemberName, home: Home = None, team: TeamName = None) -> None:
    """Lock a member out. The team gets a new key, and all its invites end.

    Example: muster remove Visitor
    """
    async with opened_team(home, team) as opened:
        await opened.caught_up()
        opened.remove(member)
    note(f"Removed {member}. Earlier invites no longer work: `muster invite` prints a new one.")


@team_command
async def invites(team: Team, as_json: Json = False) -> None:
    """List the invites that still admit, oldest first.

    Example: muster invites
    """
    rows = [
        {"id": each.id, "role": each.role, "issuer": each.issuer.name, "ends_in": each.ending}
        | {"expires": local_time(round(each.expires)).isoformat()}
        for each in team.invites
    ]
    print_rows(rows, as_json, "No invite is open. `muster invite` prints one.")


@team_command
async def revoke(
    team: Team,
    invite: Annotated[
        str, typer.Argument(metavar="INVITE", help="The invite, or its id from `muster invites`.")
    ],
) -> None:
    """End an invite. Those known to have used it stay.

    Example: muster revoke 7K2M-QX9D-4TBH-W3RC
    """
    team.revoke(invite)

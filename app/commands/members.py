"""Who is in the team: `members`, `role`, `remove`, `invites` and `revoke`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from app.commands.teams import RoleName
from app.listing import print_rows
from app.options import Home, Json, TeamName
from app.running import note, opened_team, run
from live_objects import Team
from live_objects.wording import local_time

MemberName = Annotated[str, typer.Argument(metavar="MEMBER", help="A member's name or id.")]


def with_team(home: Path | None, name: str | None, act: Callable[[Team], object]) -> None:
    """Do one quick thing to a team, having first heard from whoever is nearby."""

    async def work() -> None:
        async with opened_team(home, name) as team:
            await team.caught_up()
            act(team)

    run(work())


def members(as_json: Json = False, home: Home = None, team: TeamName = None) -> None:
    """List the team's members, and whether each is in reach.

    Example: muster members --json
    """

    def show(opened: Team) -> None:
        here = {opened.me, *(peer.member for peer in opened.peers)}
        rows = [
            {"name": m.name, "role": m.role, "online": m in here, "me": m == opened.me, "id": m.id}
            | {"former_names": list(m.former_names) if as_json else ", ".join(m.former_names)}
            for m in opened.members
        ]
        print_rows(rows, as_json, "The team has no members.")

    with_team(home, team, show)


def role(
    member: MemberName,
    role: Annotated[RoleName, typer.Argument(metavar="ROLE", help="owner, editor or viewer.")],
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Change what a member may do.

    Example: muster role Visitor viewer
    """
    with_team(home, team, lambda opened: opened.set_role(member, role.value))


def remove(member: MemberName, home: Home = None, team: TeamName = None) -> None:
    """Lock a member out. The team gets a new key, and all its invites end.

    Example: muster remove Visitor
    """
    with_team(home, team, lambda opened: opened.remove(member))
    note(f"Removed {member}. Earlier invites no longer work: `muster invite` prints a new one.")


def invites(as_json: Json = False, home: Home = None, team: TeamName = None) -> None:
    """List the invites that still admit, oldest first.

    Example: muster invites
    """

    def show(opened: Team) -> None:
        rows = [
            {"id": each.id, "role": each.role, "issuer": each.issuer.name, "ends_in": each.ending}
            | {"expires": local_time(round(each.expires)).isoformat()}
            for each in opened.invites
        ]
        print_rows(rows, as_json, "No invite is open. `muster invite` prints one.")

    with_team(home, team, show)


def revoke(
    invite: Annotated[
        str, typer.Argument(metavar="INVITE", help="The invite, or its id from `muster invites`.")
    ],
    home: Home = None,
    team: TeamName = None,
) -> None:
    """End an invite. Those known to have used it stay.

    Example: muster revoke 7K2M-QX9D-4TBH-W3RC
    """
    with_team(home, team, lambda opened: opened.revoke(invite))

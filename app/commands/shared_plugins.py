"""Plugins that travel with a team: `plugin share`, `offers`, `accept`, `decline` and `withdraw`."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.listing import print_rows
from app.options import Command, Home, Json, TeamName, team_command
from app.running import note, opened_team
from live_objects import MusterError, Team
from live_objects._front_end import RIGHTS, SharedPlugin

Offered = Annotated[str, typer.Argument(metavar="NAME", help="A name from `muster plugin offers`.")]


@team_command
async def share(
    team: Team,
    wheel: Annotated[Path, typer.Argument(metavar="WHEEL", help="A pure-Python .whl file.")],
) -> None:
    """Offer a plugin to the team, and run it here. For owners. Each teammate must agree to it.

    Example: muster plugin share muster_poll-0.1.0-py3-none-any.whl
    """
    await team.synced()
    shared = await team.shared_plugins.share(wheel)
    note(f"{team.name} is offered {shared.name} {shared.version}, with SHA-256 {shared.sha256}.")
    note(f"Teammates agree in Team › Plugins…, or with `muster plugin accept {shared.name}`.")


@team_command
async def offers(team: Team, as_json: Json = False) -> None:
    """List the plugins that owners offer to this team, and who has accepted each.

    Example: muster plugin offers --json
    """
    await team.synced()
    rows = []
    for each in team.shared_plugins.offers():
        names = [member.name for member in each.accepted]
        rows.append(
            {
                "name": each.name,
                "state": each.state,
                "package": each.package,
                "version": each.version,
                "owner": each.owner.name,
                "accepted": names if as_json else ", ".join(names),
                "sha256": each.sha256 if as_json else each.sha256[:16],
                "error": each.error,
            }
        )
    print_rows(rows, as_json, "None is offered. An owner can run `muster plugin share WHEEL`.")


def accept(
    name: Offered,
    sha256: Annotated[
        str, typer.Option("--sha256", metavar="HASH", help="Only if its hash starts like this.")
    ] = "",
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Agree to run the version of a plugin that is now offered, with your rights, in this team.

    Example: muster plugin accept poll
    """

    async def consider(wanted: str, *, agreed: bool) -> SharedPlugin:
        async with opened_team(home, team) as opened:
            await opened.synced()
            shown = opened.shared_plugins.find(name)
            if not shown.sha256.startswith(wanted.lower()):
                raise MusterError(f"{shown.offer} Its SHA-256 is {shown.sha256}, not {wanted}.")
            if agreed:
                await opened.shared_plugins.accept(shown)
            return shown

    # The team is closed while the user thinks, and then only what was shown is accepted.
    asking = sys.stdin.isatty() and not sha256
    shown = asyncio.run(consider(sha256, agreed=not asking))
    if shown.state == "installed":
        note(f"This laptop has {shown.package} installed, and goes on using that.")
        return
    note(f"{shown.offer}\nSHA-256: {shown.sha256}\n{RIGHTS}")
    if asking and shown.state != "on":
        if not typer.confirm("Run it?", err=True):
            raise MusterError("It was not accepted, and none of it has run.")
        asyncio.run(consider(shown.sha256, agreed=True))
    note(f"{shown.name} {shown.version} is on.")


@team_command
async def decline(team: Team, name: Offered) -> None:
    """Refuse a shared plugin, or stop running it. Its objects are still kept and passed on.

    Example: muster plugin decline poll
    """
    await team.synced()
    team.shared_plugins.decline(name)


@team_command
async def withdraw(team: Team, name: Offered) -> None:
    """Stop a shared plugin on every laptop. For owners. Its objects lose nothing.

    Example: muster plugin withdraw poll
    """
    await team.synced()
    team.shared_plugins.withdraw(name)


COMMANDS: list[Command] = [share, offers, accept, decline, withdraw]

"""Making, joining and keeping a team: `new`, `starter`, `invite`, `join` and `serve`."""

import asyncio
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from app.listing import print_rows
from app.options import Home, Peers, TeamName
from app.running import note, opened_team, until_stopped
from live_objects import Member, Profile, Team
from live_objects._front_end import check_lifetime
from ui.starters import STARTERS, find_starter

FIRST_SYNC_S = 5.0
_STARTERS = ", ".join(each.name for each in STARTERS)

MyName = Annotated[
    str | None, typer.Option("--name", metavar="ME", help="Your name, as teammates will see it.")
]
Hours = Annotated[
    float, typer.Option(metavar="N", help="How many hours the invite admits for, up to 720.")
]


class RoleName(StrEnum):
    owner = "owner"
    editor = "editor"
    viewer = "viewer"


async def new(
    title: Annotated[str, typer.Argument(metavar="TEAM", help="The team's name.")],
    name: MyName = None,
    hours: Hours = 1,
    starter: Annotated[
        str | None, typer.Option(metavar="BOARD", help=f"Start with a board: {_STARTERS}.")
    ] = None,
    home: Home = None,
) -> None:
    """Create a team, and print its invite.

    Example: muster new "North ridge" --name Planning
    """
    profile = Profile(home)
    if name is not None:
        profile.name = name
    check_lifetime(hours * 3600)
    info = await profile.create_team(title, board=find_starter(starter).path if starter else None)
    async with opened_team(home, info.id) as team:
        print(await team.invite(lifetime_s=hours * 3600), flush=True)
        note(
            f"Created {team.name}. Keep Muster open here (`muster` or `muster serve`) while "
            f"teammates join with that invite. {_lapses(hours)}"
        )


async def starter(
    name: Annotated[str | None, typer.Argument(metavar="BOARD", help=f"{_STARTERS}.")] = None,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Add a ready-made board to the team, and print its id. With no name, list them.

    Example: muster starter engine-test
    """
    if name is None:
        print_rows([{"name": each.name, "about": each.about} for each in STARTERS], False, "")
        return
    path = find_starter(name).path
    async with opened_team(home, team) as opened:
        await opened.caught_up()
        board = await opened.add(path, report=note)
        await opened.saved()
        print(board.id, flush=True)


async def invite(
    role: Annotated[RoleName, typer.Option(help="What its holders may do.")] = RoleName.editor,
    hours: Hours = 1,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Print another invite. It admits anybody who has it, until it lapses or is revoked.

    Example: muster invite --role viewer --hours 12
    """
    async with opened_team(home, team) as opened:
        await opened.caught_up()  # an invite that has not seen a removal would be void
        code = await opened.invite(role.value, hours * 3600)
    print(code)  # only now have the members nearby heard of it
    note(_lapses(hours))


def _lapses(hours: float) -> str:
    return f"It admits anybody who has it, for {hours:g} hour{'' if hours == 1 else 's'}."


async def join(
    words: Annotated[list[str], typer.Argument(metavar="INVITE", help="In any case and spacing.")],
    name: MyName = None,
    peers: Peers = None,
    timeout: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to look.")
    ] = 15,
    home: Home = None,
) -> None:
    """Join a team through any member nearby.

    Example: muster join 7K2M-QX9D-4TBH-W3RC --name Radio
    """
    profile = Profile(home)
    if name is not None:
        profile.name = name
    info = await profile.join_team(" ".join(words), peers or (), timeout)
    async with opened_team(home, info.id) as team:
        note(f"Joined {team.name} as {team.me.name} ({team.me.role}).")
        with suppress(TimeoutError):
            await asyncio.wait_for(team.synced(), FIRST_SYNC_S)


async def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="A fixed UDP port, for --peer.")
    ] = 0,
    peers: Peers = None,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Run a peer with no window, which keeps everything available and admits newcomers.

    Example: muster serve --port 7777
    """
    async with opened_team(home, team, port, peers) as opened:
        _narrate_arrivals(opened)
        where = f"on UDP port {opened.status().port}"
        ready = f"Serving {opened.name} as {opened.me.name}, {where}. Ctrl+C stops it."
        asyncio.get_running_loop().call_soon(note, ready)
        await until_stopped(asyncio.Event().wait())


def _narrate_arrivals(team: Team) -> None:
    present: set[Member] = set()

    def compare(topic: str) -> None:
        if topic == "peers":
            now = {peer.member for peer in team.peers} - {team.me}
            for member in now ^ present:
                note(f"{member.name} is {'here' if member in now else 'out of reach'}.")
            present.symmetric_difference_update(now ^ present)

    team.subscribe(compare)

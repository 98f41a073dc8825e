"""Putting things in: `add`, `preview`, `feed` and `stream`. Plugins add flags to all four."""

import asyncio
import gc
from pathlib import Path
from typing import Annotated

import typer

from app.commands.objects import Format, print_chunks
from app.options import Home, TeamName
from app.progress import cancellable, showing_progress
from app.running import note, opened_team, until_stopped
from live_objects import Board, LiveObject, Team
from live_objects._front_end import open_scratch_team

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="A document, table, log, map, picture, video or any other file."
    ),
]
TypeName = Annotated[
    str | None,
    typer.Option("--type", metavar="TYPE", help="Read it as this type, such as feed or table."),
]
NewName = Annotated[str, typer.Argument(metavar="NAME", help="A new object, or one to go on with.")]


@cancellable
async def add(
    file: File,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Default: the file's name.")
    ] = None,
    type: TypeName = None,
    into: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add it to this object, such as a map.")
    ] = None,
    home: Home = None,
    team: TeamName = None,
    **given: str,
) -> None:
    """Make an object from a file, put it on the board, and print its id.

    Example: muster add briefing.md --name Briefing
    """
    gc.set_threshold(50_000)  # a file's cells and points are many, and none is garbage
    async with opened_team(home, team) as opened:
        heard = asyncio.ensure_future(opened.caught_up())  # a wait in which the file can be read
        try:
            target = None
            if into:
                await heard
                await opened.caught_up(target := await opened.get(into))
            with showing_progress(file.name):
                obj = await opened.add(file, name, type, given, target, note, meanwhile=heard)
        finally:
            heard.cancel()
        await _show_on_board(opened, obj)
        await opened.saved()
        print(obj.id, flush=True)
        if not into and (twin := await opened.near_copy(obj)):
            note(f"This is nearly “{twin.name}” ({twin.id}). Both are kept; nothing was merged.")


@cancellable
async def preview(
    file: File,
    format: Format = None,
    type: TypeName = None,
    home: Home = None,
    team: Annotated[str | None, typer.Option("--team", hidden=True)] = None,
    **given: str,
) -> None:
    """Print what `cat` would after `add`, and on stderr how the file was read. Needs no team.

    Example: muster preview log.csv --delimiter ";"
    """
    async with open_scratch_team(home) as scratch:
        with showing_progress(file.name):
            obj = await scratch.add(file, type=type, options=given, report=note)
        await print_chunks(scratch.write(obj, format))


async def feed(
    name: NewName,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="-, a file, serial:/dev/ttyUSB0, udp:PORT, tcp:HOST:PORT, mqtt://HOST/TOPIC, "
            "mavlink:udp:PORT, modbus://HOST, lsl:NAME or laptop.",
        ),
    ],
    home: Home = None,
    team: TeamName = None,
    **given: str,
) -> None:
    """Publish live readings until the source ends.

    Example: ./read-sensor | muster feed Pressure -
    """
    await _publish(home, team, "feed", name, source, given)


async def stream(
    name: NewName,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A file, camera, screen, window:TITLE, rtsp://... or test."
        ),
    ],
    home: Home = None,
    team: TeamName = None,
    **given: str,
) -> None:
    """Publish video until the source ends.

    Example: muster stream Camera clip.mp4 --loop
    """
    await _publish(home, team, "video", name, source, given)


async def _publish(
    home: Path | None, team: str | None, type: str, name: str, source: str, given: dict[str, str]
) -> None:
    async with opened_team(home, team) as opened:
        sharing = await opened.publish(type, name, source, given)
        told = ""

        def tell(_topic: str) -> None:
            nonlocal told
            if sharing.status != told:
                note(told := sharing.status)

        opened.subscribe(tell)
        await _show_on_board(opened, sharing.object)
        await until_stopped(sharing.wait())
        sharing.stop()
        await sharing.wait()  # for its last rows, and its last word on them


async def _show_on_board(team: Team, obj: LiveObject) -> None:
    """Put an object on the first board, unless some board already shows it."""
    boards: list[Board] = [await team.get(o.id) for o in team.objects() if o.type == "board"]
    for board in boards:
        await team.caught_up(board)
    shown = any(tile.object == obj.id for board in boards for tile in board.tiles.values())
    if boards and boards[0].writable and not shown and obj.type != "board":
        boards[0].place(obj)

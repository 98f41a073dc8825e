"""Finding and reading objects: `ls`, `cat`, `search`, `duplicate`, `trash` and `restore`."""

import asyncio
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from app.commands.maps import Around, Orientation, Paper, Scale, chosen
from app.commands.measuring import From, To, excerpt
from app.commands.past import At, SeenBy, as_it_was, is_elapsed
from app.commands.settling import noting_collisions
from app.listing import print_rows
from app.options import Home, Json, TeamName, team_command
from app.running import note, opened_team, until_stopped
from live_objects import Agreed, Board, LiveObject, MusterError, Team
from live_objects._front_end import Fate, plan_file, plan_template, what_stops, write_file

ObjectName = Annotated[str, typer.Argument(metavar="NAME", help="An object's name or id.")]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="F", help="Such as text, markdown, csv, geojson or gpx."),
]


@team_command
async def ls(
    team: Team,
    trash: Annotated[bool, typer.Option("--trash", help="List the trash instead.")] = False,
    as_json: Json = False,
) -> None:
    """List the team's objects.

    Example: muster ls --json
    """
    rows = [
        {"name": each.name, "type": each.type, "creator": each.creator.name, "id": each.id}
        for each in team.objects(trash)
    ]
    print_rows(rows, as_json, "The trash is empty." if trash else "There are no objects yet.")


async def cat(
    name: ObjectName,
    format: Format = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for it, and go on printing as it grows.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", dir_okay=False, help="Write to a file instead."),
    ] = None,
    empty: Annotated[
        bool, typer.Option("--empty", help="A board's file without content, as a template is.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="OBJECT", help="In a board's file, only this object has content."),
    ] = None,
    logs: Annotated[
        bool, typer.Option("--logs", help="A board's file with readings and messages too.")
    ] = False,
    at: At = None,
    seen_by: SeenBy = None,
    start: From = None,
    end: To = None,
    channels: Annotated[str | None, typer.Option(metavar="A,B", help="Of a series.")] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="A feed without its calibration and time zero.")
    ] = False,
    scale: Scale = None,
    paper: Paper = None,
    orientation: Orientation = None,
    around: Around = None,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Catch up with the peers in reach, then print an object.

    Example: muster cat Pressure --follow
    """

    if at is not None and follow:
        raise MusterError("--at shows one moment, so it cannot go with --follow.")
    if at is not None and is_elapsed(at) and end is None and seen_by is None:
        at, end = None, at
    if at is None and seen_by is not None:
        raise MusterError("--as-seen-by goes with --at TIME.")
    options = chosen(scale=scale, paper=paper, orientation=orientation, around=around)

    async def show(opened: Team) -> None:
        await opened.caught_up()
        if len(opened.members) > 1 and all(peer.member == opened.me for peer in opened.peers):
            note("No teammate is in reach, so this may be out of date.")
        if at is not None:
            async with as_it_was(opened, name, at, seen_by) as then:
                await put_out(then)
            return
        if follow and not any(name in (each.name, each.id) for each in opened.objects()):
            note(f"Waiting for {name} to appear. Ctrl+C stops.")
        obj: LiveObject = await opened.get(name, timeout=None if follow else 0)
        await opened.caught_up(obj)
        for part in (getattr(obj, each) for each in obj._parts):
            if isinstance(part, Agreed) and not part.available:
                note(f"Without a majority this may lag behind what is agreed. {part.shortfall}")
        async with noting_collisions(obj, follow):
            await put_out(obj)

    async def put_out(obj: LiveObject) -> None:
        if isinstance(obj, Board) and (format or "").lower() == "live" and not follow:
            chunks = await _board_file(obj, keep or ([] if empty else None), logs)
        elif empty or keep or logs:
            raise MusterError("--empty, --keep and --logs are for a board, with --format live.")
        elif raw or {start, end, channels} != {None}:
            part = await excerpt(obj, start, end, channels, raw)
            chunks = part.write(format or "csv", follow)
        else:
            chunks = obj.team.write(obj, format, follow, options=options)
        if out is None:
            await print_chunks(chunks)
        elif follow or (out.exists() and not out.is_file()):  # it grows, or is a pipe
            with out.open("wb") as file:
                await print_chunks(chunks, file)
        else:
            await write_file(chunks, out.resolve())

    async with opened_team(home, team) as opened:
        await (until_stopped(show(opened)) if follow else show(opened))


async def _board_file(board: Board, keep: list[str] | None, logs: bool) -> AsyncIterator[bytes]:
    await (team := board.team).synced()
    kept = None if keep is None else [(await team.get(each)).id for each in keep]
    plan = [each for each in await plan_file(board, kept) if each.fate is not Fate.SHARED]
    for label, fates in (
        ("With content", [Fate.WHOLE]),
        ("Without content", [Fate.AFRESH, Fate.EMPTY]),
        ("Left out", [Fate.LEFT_OUT]),
    ):
        if names := sorted(each.object.name for each in plan if each.fate in fates):
            note(f"{label}: {', '.join(names)}.")
    if not logs:
        note("Readings and messages stay behind (--logs brings them).")
    return team.write_board(board, keep=kept, logs=logs)


async def print_chunks(chunks: AsyncIterator[bytes], file: BinaryIO | None = None) -> None:
    def write(chunk: bytes) -> None:
        to = file or sys.stdout.buffer
        to.write(chunk)
        to.flush()

    async for chunk in chunks:
        await asyncio.to_thread(write, chunk)  # a slow reader must not freeze this peer


@team_command
async def search(
    team: Team,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="Words, or their starts.")],
    as_json: Json = False,
) -> None:
    """Find the objects whose name or text has all of these words.

    Example: muster search red jacket
    """
    await team.synced()
    hits = [(hit.object, hit.excerpt) for hit in await team.search(" ".join(words))]
    rows = [{"name": o.name, "type": o.type, "id": o.id, "text": text} for o, text in hits]
    print_rows(rows, as_json, "Nothing matches.")
    if caveat := team.search_caveat:
        note(caveat)


@team_command
async def duplicate(
    team: Team,
    name: ObjectName,
    new: Annotated[str, typer.Argument(metavar="NEW", help="The copy's name.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="OBJECT", help="On a board, an object whose content comes too."),
    ] = None,
) -> None:
    """Copy an object. A board is copied for a new case: its layout, and nothing of the old case.

    Example: muster duplicate Board "Case 2" --keep Contacts
    """
    await team.synced()
    kept = [await team.get(each) for each in keep or ()]
    original, stopped = await team.get(name), []
    if isinstance(original, Board):
        plan = await plan_template(original, {each.id for each in kept})
        stopped = await what_stops(plan)
    await team.duplicate(original, new, keep=kept)
    for sentence in stopped:
        note(sentence)


@team_command
async def trash(team: Team, name: ObjectName) -> None:
    """Move an object to the trash, for everybody.

    Example: muster trash "Old plan"
    """
    team.trash(name)


@team_command
async def restore(team: Team, name: ObjectName) -> None:
    """Bring an object back from the trash.

    Example: muster restore "Old plan"
    """
    team.restore(name)

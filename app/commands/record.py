"""`muster record`: the hand-over record, and checking one."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from app.commands.past import At, parse_moment
from app.options import Home, TeamName
from app.progress import cancellable, showing_progress
from app.running import note, opened_team
from live_objects import MusterError, Profile, wording
from live_objects._front_end import check_record, make_record, require_empty

_ALTERED, _UNCONFIRMED = 1, 3


@cancellable
async def record(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    at: At = None,
    check: Annotated[
        bool, typer.Option("--check", help="Say who signed the record in DIR, and what differs.")
    ] = False,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Write the hand-over record: a signed folder that opens in any browser, at DIR/index.html.

    Example: muster record "Day shift"
    """
    if check:
        if at is not None:
            raise MusterError("A record shows one moment, so --check cannot go with --at.")
        with showing_progress(folder.name):
            verdict = await asyncio.to_thread(check_record, folder, Profile(home))
        print(f"{verdict.headline}.", *verdict.lines(), sep="\n")
        if verdict.differences or verdict.signer is None:
            raise typer.Exit(_ALTERED if verdict.differences else _UNCONFIRMED)
        return
    time = None if at is None else parse_moment(at)
    require_empty(folder)
    async with opened_team(home, team) as opened:
        with showing_progress(folder.name):
            await opened.synced()
            made = await make_record(opened, folder, time)
    for gap in made.left_out:
        note(f"Left out: {wording.printable(gap)}")
    note(f"Fingerprint: {made.fingerprint}")
    print(made.index)

"""Keeping a radio log: `call` and `calls`."""

from typing import Annotated, Any

import typer

from app.options import team_command
from live_objects import MusterError, Team
from live_objects.wording import printable

LogName = Annotated[str, typer.Argument(metavar="LOG", help="Its name or id.")]


@team_command
async def call(
    team: Team,
    name: LogName,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What was said.")] = None,
    sender: Annotated[
        str | None, typer.Option("--from", metavar="UNIT", help="Who called.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="UNIT", help="Who was called.")] = None,
    heard: Annotated[
        str | None, typer.Option(metavar="TIME", help="14:05, or -10 for ten minutes ago.")
    ] = None,
    correct: Annotated[str, typer.Option(metavar="ID", help="Correct this call.")] = "",
    strike: Annotated[str, typer.Option(metavar="ID", help="Strike this call out.")] = "",
) -> None:
    """Add a call to a radio log, or a correction, and print its id.

    Example: muster call "Radio log" --from "Team 1" --to Base "At the creek"
    """
    log = await _log(team, name)
    if strike and (correct or {text, sender, to, heard} != {None}):
        raise MusterError("Give --strike alone, or use --correct.")
    if strike:
        entry = log.strike(strike)
    elif correct:
        entry = log.correct(correct, sender=sender, to=to, text=text, heard=heard)
    else:
        entry = log.log(sender or "", to or "", text or "", heard)
    print(entry.id)


@team_command
async def calls(
    team: Team,
    name: LogName,
    unit: Annotated[str, typer.Option("--unit", help="Only those from or to it.")] = "",
) -> None:
    """List a radio log's entries, by when they were heard.

    Example: muster calls "Radio log" --unit "Team 1"
    """
    log = await _log(team, name)
    for entry in log.of_unit(unit) if unit else log.entries:
        print(printable(entry.line))


async def _log(team: Team, name: str) -> Any:
    log = await team.get(name)
    if log.type != "radio" or log.missing_plugin:
        raise MusterError(f"{log.name} is a {log.type}, not a radio log.")
    return log

"""Joining two objects: `wire`."""

from typing import Annotated

import typer

from app.options import team_command
from app.running import note
from live_objects import (
    Hooks,
    LiveObject,
    MusterError,
    NotFound,
    Team,
    WireFilter,
    filter_of,
    set_filter,
    split_row,
)
from live_objects._front_end import checked_filter


@team_command
async def wire(
    team: Team,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The object that gives.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The object that takes.")],
    channels: Annotated[
        str, typer.Option(metavar="A,B", help="Let only these channels or columns through.")
    ] = "",
    unit: Annotated[
        list[str] | None,
        typer.Option("--unit", metavar="UNIT", help="Convert each channel of its kind to this."),
    ] = None,
    word: Annotated[
        str, typer.Option(metavar="TEXT", help="Let only events or rows with this through.")
    ] = "",
    no_filter: Annotated[bool, typer.Option("--no-filter", help="Take its filter off.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the wire.")] = False,
) -> None:
    """Wire one object into another, as dropping its tile there does.

    Example: muster wire Teams "Search map"
    """
    await team.synced()
    giver, taker = await team.get(source), await team.get(target)
    names = tuple(filter(None, map(str.strip, split_row(channels, ",")))) if channels else ()
    chosen = WireFilter(names, tuple(unit or ()), word)
    if sum(map(bool, (chosen, no_filter, remove))) > 1:
        raise MusterError("Give a filter, --no-filter or --remove, but only one of them.")
    if remove:
        _unwire(giver, taker)
    else:
        await _wire(giver, taker, chosen, no_filter)
    await Hooks(taker).rewired()


async def _wire(giver: LiveObject, taker: LiveObject, chosen: WireFilter, clear: bool) -> None:
    if reason := taker.misfit(giver):
        raise MusterError(reason)
    if chosen:  # first, so that a refusal leaves no wire without its filter
        await checked_filter(giver, taker._fitting_port(giver) or "", chosen)
    made = taker.wire(giver)
    if chosen or clear:
        await set_filter(taker, made, chosen)
    filtered = f": {held}" if (held := filter_of(taker, made)) else ""
    note(f"{giver.name} flows into {taker.name}{filtered}.")


def _unwire(giver: LiveObject, taker: LiveObject) -> None:
    if not (wires := [each for each in taker.wires if each.source == giver.id]):
        raise NotFound(f"{giver.name} is not wired to {taker.name}.")
    for each in wires:
        taker.unwire(each)

"""Ground for a map, and paper for those who walk it: `area` and `sheets`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from app.options import team_command
from app.progress import cancellable, showing_progress
from app.running import note
from live_objects import MusterError, Team
from live_objects._front_end import write_file

MapName = Annotated[str, typer.Argument(metavar="MAP", help="Its name or id.")]
Scale = Annotated[
    str | None, typer.Option(metavar="N", help="Of a map as pdf: 25000. By default it fits a page.")
]
Paper = Annotated[str | None, typer.Option(metavar="SIZE", help="Of a map as pdf: a4 or letter.")]
Orientation = Annotated[
    str | None, typer.Option(metavar="WAY", help="Of a map as pdf: portrait or landscape.")
]
Around = Annotated[
    str | None, typer.Option(metavar="A,B", help="Of a map as pdf: only the ground around these.")
]


def chosen(**options: str | None) -> dict[str, str]:
    return {name: value for name, value in options.items() if value is not None}


async def _get_map(team: Team, name: str) -> Any:
    chart = await team.get(name)
    if chart.type != "map" or chart.missing_plugin:
        raise MusterError(f"{chart.name} is a {chart.type}, not a map.")
    return chart


@cancellable
@team_command
async def area(
    team: Team,
    name: MapName,
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="Of a .pmtiles file.")],
    corner: Annotated[str, typer.Option("--from", metavar="PLACE", help="One corner.")],
    opposite: Annotated[str, typer.Option("--to", metavar="PLACE", help="The opposite corner.")],
    zoom: Annotated[int | None, typer.Option(min=0, help="The finest zoom to get.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Get it without asking.")] = False,
) -> None:
    """Get an area of a PMTiles map on the web, as a base map. Its size is told first.

    Example: muster area Search https://example.org/map.pmtiles --from 46,-114.4 --to 46.2,-114.1
    """
    chart = await _get_map(team, name)
    plan = await chart.plan_area(address, corner, opposite, zoom)
    print(plan, flush=True)
    if not (yes or sys.stdin.isatty()):
        note("Nothing was fetched. --yes gets it.")
    elif yes or await chart.offload(typer.confirm, "Get it?", err=True):
        with showing_progress(plan.name):
            await chart.get_area(plan)
        note(f"{plan.name} is a base map of {chart.name}.")


@cancellable
@team_command
async def sheets(
    team: Team,
    name: MapName,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The PDF to write.")],
    only: Annotated[
        str, typer.Option(metavar="A,B", help="Units or segments. By default, all not yet done.")
    ] = "",
    scale: Scale = None,
    paper: Paper = None,
    orientation: Orientation = None,
) -> None:
    """Print a sheet for each assignment: its segment to scale, task, channel and check-in times.

    Example: muster sheets Search --out sheets.pdf --scale 10000
    """
    await team.caught_up()
    await team.caught_up(chart := await _get_map(team, name))
    options = chosen(assignments=only or "all", scale=scale, paper=paper, orientation=orientation)
    with showing_progress(out.name):
        await write_file(team.write(chart, "pdf", options=options), out.resolve())
    note(f"Saved {out}. Print it at actual size, or the scale will be wrong.")

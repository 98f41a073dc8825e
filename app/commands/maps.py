"""Ground for a map, while there is internet: `area`."""

import sys
from typing import Annotated, Any

import typer

from app.options import team_command
from app.progress import cancellable, showing_progress
from app.running import note
from live_objects import MusterError, Team


@cancellable
@team_command
async def area(
    team: Team,
    name: Annotated[str, typer.Argument(metavar="MAP", help="Its name or id.")],
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="Of a .pmtiles file.")],
    corner: Annotated[str, typer.Option("--from", metavar="PLACE", help="One corner.")],
    opposite: Annotated[str, typer.Option("--to", metavar="PLACE", help="The opposite corner.")],
    zoom: Annotated[int | None, typer.Option(min=0, help="The finest zoom to get.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Get it without asking.")] = False,
) -> None:
    """Get an area of a PMTiles map on the web, as a base map. Its size is told first.

    Example: muster area Search https://example.org/map.pmtiles --from 46,-114.4 --to 46.2,-114.1
    """
    chart: Any = await team.get(name)
    if chart.type != "map" or chart.missing_plugin:
        raise MusterError(f"{chart.name} is a {chart.type}, not a map.")
    plan = await chart.plan_area(address, corner, opposite, zoom)
    print(plan, flush=True)
    if not (yes or sys.stdin.isatty()):
        note("Nothing was fetched. --yes gets it.")
    elif yes or await chart.offload(typer.confirm, "Get it?", err=True):
        with showing_progress(plan.name):
            await chart.get_area(plan)
        note(f"{plan.name} is a base map of {chart.name}.")

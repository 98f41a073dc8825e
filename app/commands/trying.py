"""Trying a rule on a recording: `try`."""

import json
from typing import Annotated, Any

import typer

from app.options import team_command
from app.running import note
from live_objects import MusterError, Team
from live_objects.wording import printable


@team_command
async def try_(
    team: Team,
    name: Annotated[str, typer.Argument(metavar="RULE", help="Its name or id.")],
    feed: Annotated[
        str | None, typer.Argument(metavar="[FEED]", help="The recording. Default: its own input.")
    ] = None,
    channel: Annotated[str, typer.Option(metavar="C", help="If it has another name there.")] = "",
    limit: Annotated[float | None, typer.Option(help="Try this in place of its own.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """List where a rule would have tripped in a recording. Nobody is alerted.

    Example: muster try Overload "Run 2" --limit 2000
    """
    await team.synced()
    rule: Any = await team.get(name)
    if rule.type != "rule" or rule.missing_plugin:
        raise MusterError(f"{rule.name} is not a rule.")
    trial = await rule.try_on(await team.get(feed) if feed else None, channel=channel, limit=limit)
    for trip in trial.trips:
        print(json.dumps(trip._asdict()) if as_json else printable(str(trip)))
    note(trial.summary)

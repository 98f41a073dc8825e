"""Drawing on a map: `draw`, `split`, `letter` and `coverage`."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any

import typer

from app.options import team_command
from live_objects import MusterError, Team, csv_text
from live_objects.wording import printable

MapName = Annotated[str, typer.Argument(metavar="MAP", help="Its name or id.")]
Places = Annotated[
    list[str] | None,
    typer.Option("--at", metavar="PLACE", help="In any style. Repeat it for each point."),
]


class Shape(StrEnum):
    marker = "marker"
    line = "line"
    segment = "segment"
    ring = "ring"
    bearing = "bearing"
    sector = "sector"
    buffer = "buffer"


_NEEDS = {
    Shape.ring: {"--at", "--distance"},
    Shape.bearing: {"--at", "--distance", "--bearing"},
    Shape.sector: {"--at", "--distance", "--bearing", "--to"},
    Shape.buffer: {"--around", "--distance"},
}


@team_command
async def draw(
    team: Team,
    map_name: MapName,
    shape: Annotated[Shape, typer.Argument(metavar="SHAPE", help=f"One of {', '.join(Shape)}.")],
    at: Places = None,
    distance: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="A radius or a length, such as '300 m'.")
    ] = None,
    bearing: Annotated[float | None, typer.Option(metavar="DEGREES", help="From north.")] = None,
    to: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Where a sector ends, clockwise.")
    ] = None,
    magnetic: Annotated[bool, typer.Option("--magnetic", help="As on a compass.")] = False,
    around: Annotated[
        str | None, typer.Option(metavar="FEATURE", help="The name of what a buffer goes round.")
    ] = None,
    name: Annotated[str, typer.Option(help="A segment with none gets the next letter.")] = "",
    colour: Annotated[str, typer.Option(help="Such as red, or #rrggbb.")] = "",
) -> None:
    """Draw on a map, and print the name of what was drawn.

    Example: muster draw Search bearing --at "11T QM 114 094" --bearing 45 --distance "1 km"
    """
    flags = {"--at": at or None, "--distance": distance, "--around": around}
    given = {f for f, v in (flags | {"--bearing": bearing, "--to": to}).items() if v is not None}
    needs, places = _NEEDS.get(shape, {"--at"}), at or []
    if given != needs or (magnetic and bearing is None):
        raise MusterError(f"A {shape} takes {', '.join(sorted(needs))}, and no other measure.")
    if len(places) > 1 and shape not in (Shape.line, Shape.segment):
        raise MusterError(f"A {shape} takes --at only once.")
    chart = await _map(team, map_name)
    details = {field: text for field, text in (("name", name), ("colour", colour)) if text}
    match shape:
        case Shape.marker:
            made = chart.add_marker(places[0], **details)
        case Shape.line:
            made = chart.add_line(places, **details)
        case Shape.segment:
            made = chart.segments.add(places, **details)
        case Shape.ring:
            made = chart.add_ring(
                places[0], distance, **{"name": distance, "colour": "black"} | details
            )
        case Shape.bearing:
            made = chart.add_bearing(places[0], bearing, distance, magnetic, **details)
        case Shape.sector:
            made = chart.add_sector(places[0], bearing, to, distance, magnetic, **details)
        case Shape.buffer:
            made = chart.add_buffer(chart.find(around), distance, **details)
    print("\t".join(printable(text) for text in (made.name or made.kind, made.notes) if text))


@team_command
async def split(
    team: Team,
    map_name: MapName,
    area: Annotated[str, typer.Argument(metavar="AREA", help="Its name.")],
    along: Annotated[str, typer.Option(metavar="LINE", help="The name of a line.")] = "",
    at: Places = None,
) -> None:
    """Split an area along a line, and print the names of the pieces.

    Example: muster split Search A --along "Creek trail"
    """
    if bool(along) == bool(at):
        raise MusterError("Give either --along a line, or --at for each point of the cut.")
    chart = await _map(team, map_name)
    _print_names(chart.segments.split(chart.find(area), at or chart.find(along)))


@team_command
async def letter(team: Team, map_name: MapName) -> None:
    """Letter a map's unnamed areas, and give neighbours different colours.

    Example: muster letter Search
    """
    _print_names((await _map(team, map_name)).segments.letter())


@team_command
async def coverage(
    team: Team,
    map_name: MapName,
    width: Annotated[
        str, typer.Option(metavar="LENGTH", help="Set the team's sweep width, such as '30 m'.")
    ] = "",
    off: Annotated[bool, typer.Option("--off", help="Stop shading.")] = False,
) -> None:
    """Print, as CSV, how much of each area the tracks have swept.

    Example: muster coverage Search --width "30 m"
    """
    if width and off:
        raise MusterError("Give --width or --off, but not both.")
    chart = await _map(team, map_name)
    if width or off:
        chart.coverage.set_width(width or None)
    if off:
        return
    if not chart.coverage.width_m:
        raise MusterError(f"{chart.name} has no sweep width. Give one, such as --width '30 m'.")
    for source in {wire.source for wire in chart.wires} & {info.id for info in team.objects()}:
        await team.caught_up(await team.get(source))
    if (swept := await chart.coverage.measure()).trouble:
        raise MusterError(swept.trouble)
    shares = ((chart.features.get(uid), share) for uid, share in swept.shares.items())
    rows = [(area.name, round(area.area_m2), round(100 * n, 1)) for area, n in shares if area]
    print(csv_text([("Name", "Area (m²)", "Swept (%)"), *sorted(rows)]), end="")


async def _map(team: Team, name: str) -> Any:
    chart = await team.get(name)
    if chart.type != "map" or chart.missing_plugin:
        raise MusterError(f"{chart.name} is a {chart.type}, not a map.")
    await team.caught_up(chart)  # or it might give a letter that a teammate has used
    return chart


def _print_names(features: Iterable[Any]) -> None:
    for feature in features:
        print(printable(feature.name))

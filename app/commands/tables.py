"""Working in a table: `column`, `cell` and `rows`."""

import re
from typing import Annotated, Any

import typer

from app.options import team_command
from live_objects import Hooks, MusterError, NotFound, Team, csv_text
from live_objects.wording import printable

TableName = Annotated[str, typer.Argument(metavar="TABLE", help="Its name or id.")]


@team_command
async def column(
    team: Team,
    name: TableName,
    title: Annotated[
        str | None, typer.Argument(metavar="[COLUMN]", help="Its title. A new one is added.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option("--kind", metavar="KIND", help="text, number, time, choice, tick or member."),
    ] = None,
    unit: Annotated[str | None, typer.Option("--unit", help="Of numbers, such as km.")] = None,
    choices: Annotated[str | None, typer.Option(metavar="A,B", help="Of a choice.")] = None,
    zone: Annotated[str | None, typer.Option(help="Of times, such as Europe/Oslo.")] = None,
    summed: Annotated[
        bool | None, typer.Option("--sum/--no-sum", help="Show its sum below the table.")
    ] = None,
) -> None:
    """List a table's columns with their kinds, or add or change one.

    Example: muster column Tasks State --choices open,done
    """
    table = await _table(team, name)
    kind = kind or ("choice" if choices else "number" if unit else "time" if zone else kind)
    if title is None and {kind, unit, choices, zone, summed} != {None}:
        raise MusterError("Say which column, after the table's name.")
    if title is None:
        for each in table.columns:
            detail = each.zone if each.kind == "time" else each.unit or ",".join(each.choices)
            print("\t".join(printable(part) for part in (each.name, each.kind, detail) if part))
        return
    names = [each.name for each in table.columns]
    given = {"unit": unit, "zone": zone, "choices": None if choices is None else choices.split(",")}
    table.set_column(names.index(title) if title in names else title, kind, **given, sum=summed)


@team_command
async def cell(
    team: Team,
    name: TableName,
    row: Annotated[int, typer.Argument(metavar="ROW", min=1, help="From 1, as the window shows.")],
    title: Annotated[str, typer.Argument(metavar="COLUMN", help="Its title; if none, its letter.")],
    value: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What to write.")] = None,
    link: Annotated[str, typer.Option(metavar="FEED", help="Show its latest value.")] = "",
    channel: Annotated[str, typer.Option(metavar="C", help="Which, if it has several.")] = "",
) -> None:
    """Print a table's cell, write it, or make it show a channel's latest value.

    Example: muster cell Kit 1 Now --link Probe --channel temperature
    """
    table = await _table(team, name)
    at = _place(table, title)
    if (link and value is not None) or (channel and not link):
        raise MusterError("Give either some text, or --link with or without --channel.")
    if link:
        source = await team.get(link)
        table.link_cell(row - 1, at, source, await _channel(source, channel))
    elif value is not None:
        table.set_cell(row - 1, at, value)
    elif row > len(table.row_ids):
        raise NotFound(f"{table.name} has no row {row}: it has {len(table.row_ids)}.")
    else:
        print(*map(printable, table.exported_rows[row - 1][at].split("\n")), sep="\n")


@team_command
async def rows(
    team: Team,
    name: TableName,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FILTER", help="Such as 'Hours > 2' or 'Area: ridge'. Repeat it."),
    ] = None,
    summed: Annotated[
        str, typer.Option("--sum", metavar="COLUMN", help="Print only this column's sum.")
    ] = "",
) -> None:
    """Print the rows of a table that pass some filters, as CSV, or their sum.

    Example: muster rows Tasks --where "State = open" --sum Hours
    """
    table = await _table(team, name)
    passing = set(range(len(table.row_ids)))
    for each in where or ():
        passing.intersection_update(table.where(_filter(table, each)))
    if summed:
        print(printable(str(table.total(_place(table, summed), passing))))
        return
    cells = table.exported_rows
    print(
        csv_text([[c.name for c in table.columns], *(cells[at] for at in sorted(passing))]), end=""
    )


async def _table(team: Team, name: str) -> Any:
    table = await team.get(name)
    if table.type != "table" or table.missing_plugin:
        raise MusterError(f"{table.name} is a {table.type}, not a table.")
    await table.ready()
    return table


def _place(table: Any, title: str) -> int:
    if title not in (names := [each.name for each in table.columns]):
        raise NotFound(f"{table.name} has no column “{title}”. It has: {', '.join(names)}.")
    return names.index(title)


def _filter(table: Any, text: str) -> dict[int, str]:
    """A title may itself hold a sign, so the longest that fits is taken."""
    for name in sorted((each.name for each in table.columns), key=len, reverse=True):
        if found := re.fullmatch(
            rf"\s*{re.escape(name)}\s*(?::|(?=[<>=]|!=))(.*)", text, re.DOTALL
        ):
            return {_place(table, name): found[1]}
    names = ", ".join(each.name for each in table.columns)
    raise NotFound(f"A filter is a column, then : = != < or >, and a value. The columns: {names}.")


async def _channel(source: Any, channel: str) -> str:
    if "series" not in source.offered():
        return channel  # the table refuses it, and says why
    names = list((await Hooks(source).describe("series")).channels)
    if len(names) == 1 and not channel:
        return names[0]
    if names and channel not in names:
        raise NotFound(f"Choose a --channel of {source.name} from: {', '.join(names)}.")
    return channel

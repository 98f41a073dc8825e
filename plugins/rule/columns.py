"""How a rule reads the cells of a column."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from live_objects import Column, HeldRows, LimitExceeded, LiveObject, NotFound, wording
from plugins.rule import limits
from plugins.rule.conditions import Cell, digest
from plugins.table import Table


async def held_rows(rule: LiveObject, source: LiveObject) -> HeldRows:
    held = HeldRows()
    async for batch in source.read("rows", False, into=rule):
        held.apply(batch)
    return held


def column_in(
    source: LiveObject, columns: Sequence[Column], cell: Cell
) -> tuple[Column | None, str]:
    """The column to watch, or why there is none."""
    alike = [each for each in columns if each.key and each.key == cell.key]
    alike = alike or [each for each in columns if each.name.casefold() == cell.column.casefold()]
    if alike:
        return min(alike, key=lambda each: each.name != cell.column), ""
    names = wording.one_line(", ".join(each.name for each in columns[:20]))
    return None, f"{source.name} has no column “{cell.column}”. It has: {names or 'none'}."


def retitled(source: LiveObject, cell: Cell) -> Cell:
    """The condition, with the title that its column has now."""
    column, _ = column_in(source, source.columns if isinstance(source, Table) else (), cell)
    return replace(cell, column=column.name) if column else cell


async def with_key(rule: LiveObject, cell: Cell) -> Cell:
    source = await rule.team.get(cell.source)
    if "rows" not in source.offered():
        return cell
    await rule.team.caught_up(source)
    column, _ = column_in(source, (await held_rows(rule, source)).columns, cell)
    return replace(cell, key=column.key) if column else cell


def state_of(cell: Cell, column: Column, text: str, now: float) -> tuple[str | None, float]:
    """A cell's state, and when that will change by itself.

    The state is empty at rest, and None if the cell cannot be read, which changes nothing.
    """
    if cell.needs_baseline:
        value = _meaning(column, text)
        if cell.test == "becomes":
            return "yes" * (value == _meaning(column, cell.value)), math.inf
        return digest(value)[:8] if value != "" else "", math.inf
    if not text:
        return "", math.inf
    read = column._replace(kind="time" if cell.test == "passed" else "number").value(text)
    if not isinstance(read, float):
        return None, math.inf
    if cell.test == "passed":  # a time that is put off, and passes again, is news again
        return (digest(text)[:8], math.inf) if read <= now else ("", read)
    return "yes" * (read > cell.limit if cell.test == "above" else read < cell.limit), math.inf


async def take_baseline(rule: LiveObject, source: LiveObject, cell: Cell) -> dict[str, str]:
    """Each row's state now, if the rule heeds only changes. The column must be there."""
    held = await held_rows(rule, source)
    column, lack = column_in(source, held.columns, cell)
    if column is None:
        raise NotFound(lack)
    choices = [each.casefold() for each in column.choices]
    if cell.test == "becomes" and choices and cell.value.strip().casefold() not in (*choices, ""):
        raise NotFound(f"“{column.name}” is one of: {', '.join(column.choices[:20])}.")
    if not cell.needs_baseline:
        return {}
    texts = ((key, row.get(column.name, "").strip()) for key, row in held.rows.items())
    states = {key: state for key, text in texts if (state := state_of(cell, column, text, 0)[0])}
    if len(states) > limits.CHANGING_ROWS:
        raise LimitExceeded(f"A rule watches at most {limits.CHANGING_ROWS:,} cells for changes.")
    return states


def _meaning(column: Column, text: str) -> str:
    """Another spelling of the same tick or choice is no change."""
    if column.kind == "tick" and (ticked := column.value(text)) is not None:
        return "yes" * bool(ticked)
    return text.strip().casefold()

"""What the window and paper both show: a cell's words, a tile's filters, and the line below."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from live_objects import MusterError, wording
from plugins.table.filters import matcher, value_of
from plugins.table.model import Table


def shown(table: Table, row: str, column: str) -> str:
    """A time that came down a wire is put on this laptop's clock. What was typed stays."""
    text = table.text_at(row, column)
    wired = table.wired.columns.get(column) if row in table.wired.rows else None
    if wired and wired.kind == "time" and text.endswith("Z"):
        time = value_of(wired, text)
        return text if time is None else wording.moment(time)
    return text


def filters_in(table: Table, settings: Mapping[str, Any]) -> dict[int, str]:
    """By column. One that makes no sense, as after a change of kind, hides nothing."""
    filters = {}
    for at, each in enumerate(table.column_ids):
        if isinstance(wanted := settings.get(f"filter/{each}"), str) and wanted:
            with suppress(MusterError):
                matcher(table.form(each), wanted)
                filters[at] = wanted
    return filters


def filtered(table: Table, settings: Mapping[str, Any]) -> list[int]:
    return table.where(filters_in(table, settings))


def summary(table: Table, settings: Mapping[str, Any], passing: Sequence[int]) -> str:
    parts, names = [], [each.name[:60] for each in table.columns]
    if filters := filters_in(table, settings):
        by = ", ".join(
            f"{names[at]} {text}" if text.lstrip()[:1] in "<>=!" else f"{names[at]}: {text}"
            for at, text in filters.items()
        )
        parts.append(f"{len(passing):,} of {wording.count(len(table.row_ids), 'row')} ({by})")
    for at, each in enumerate(table.column_ids):
        if table.is_summed(each):
            verb = "" if table.form(each).kind == "tick" else "Sum of "
            parts.append(f"{verb}{names[at]}: {table.total(at, passing)}")
    if table.wired.left_out:
        parts.append(f"{wording.count(table.wired.left_out, 'earlier row')} did not fit")
    return " · ".join([*parts, *table.wired.problems])

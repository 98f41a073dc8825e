"""Reads the lines above the readings: which holds the names, which the units, and what they say."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from live_objects import MusterError, is_unit, split_row
from plugins.feed import limits
from plugins.feed.names import names_time, split_heading, split_headings
from plugins.feed.reading import cells, dates, durations
from plugins.feed.reading.cells import is_value
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.field import LogField, column_unit

Row = list[str]


def renames(row: Sequence[str], earlier: Sequence[str]) -> bool:
    """Whether a row of words is a new list of names, rather than a message."""
    if any(map(is_value, reversed(row))):
        return False
    new, old = ({split_heading(cell)[0] for cell in each} - {""} for each in (row, earlier))
    shared = new & old
    in_place = (split_heading(a)[0] for a, b in zip(row, earlier, strict=False) if a == b)
    first = {split_heading(cell)[0] for cell in row[:1]} & shared
    alike = 2 * len(shared) >= len(new) or any(map(names_time, (*first, *in_place)))
    return len(new) > 1 and alike


def aligned(names: Row, row: Row, line: str) -> Row:
    """The names, with a place for the one column that some writers leave without."""
    if not names or len(names) != len(row) - 1 or not row[-1]:
        return names
    for index, (day, clock) in enumerate(pairwise(row), 1):
        if dates.any_stamp(day) and not math.isnan(dates.time_of_day(clock)):
            return [*names[:index], "time of day", *names[index:]]
    return ["row", *names] if line.startswith('"1"') else names  # as R labels its rows


def heading_row(line: str, delimiter: str, width: int) -> Row:
    bare = re.sub(r"^\s*(?:#|//|%)+ *(?=[^\W\d]|[\"(\[])", "", line)
    row = [cell.strip() for cell in split_row(bare, delimiter)]
    if delimiter == " " and len(row) > width:  # aligned columns, whose names hold single spaces
        spaced = re.split(r"\s{2,}", bare.strip())
        return spaced if len(spaced) == width else row
    return row


def best_header(above: Mapping[int, Row], width: int) -> int:
    def score(index: int) -> float:
        row = above[index]
        names = {cell for cell in row if cell and not is_value(cell)}
        if len(row) < width - 1 or 2 * len(names) < width or len(row) == 1 < width:
            return 0
        units = sum(map(is_unit, names))
        timed = any(names_time(split_heading(cell)[0]) for cell in names)
        filled = (len(names) - 0.6 * units) / max(width, len(row))
        return filled + 0.3 * timed + 0.3 * (len(row) == width)

    best = max(reversed(list(above)), key=score, default=-1)
    if best >= 0 and score(best):
        return best
    # Numbered channels, as in "time,1,2,3".
    return next((i for i in list(above)[-1:] if len(above[i]) == width and all(above[i])), -1)


def holds_units(row: Row, width: int) -> bool:
    filled = [cell for cell in row if not cells.is_missing(cell)]
    short = all(len(cell) <= limits.UNIT_CHARS for cell in filled)
    return abs(len(row) - width) <= 1 and short and 4 * sum(map(_is_unit, filled)) >= len(filled)


def _is_unit(cell: str) -> bool:
    return is_unit(cell) or cell.lower() in durations.UNIT_WORDS or cell in ("Sequence", "Ampere")


def make_fields(names: Row, units: Row, sample: Sequence[Row], width: int) -> list[LogField]:
    while names and not names[-1]:
        names = names[:-1]
    width = max(width, len(names))
    headings = split_headings(names)
    fields = []
    for index in range(width):
        name, unit = headings[index] if index < len(names) else ("", "")
        if index < len(units) and not cells.is_missing(units[index]):
            unit = unit or units[index].strip("()[] ")
        column = (row[index] for row in sample if index < len(row) <= width + 1)
        filled = [cell for cell in column if not cells.is_missing(cell)]
        unit = column_unit(name, unit, filled)
        fields.append(LogField(name or f"column {index + 1}", unit, filled, named=bool(name)))
    return fields


def settle_decimals(fields: Sequence[LogField], delimiter: str, context: ParseContext) -> None:
    chosen = {".": "point", ",": "comma"}.get(mark := context.option("decimal"), mark)
    if chosen not in ("", "point", "comma"):
        raise MusterError("--decimal must be point or comma.")
    marks = [cells.decimal_marks(field.sample[:: 1 + len(field.sample) // 100]) for field in fields]
    points, commas = sum(mark[0] for mark in marks), sum(mark[1] for mark in marks)
    doubtful = next((mark[2] for mark in marks if "," in mark[2]), "")
    comma = commas > 0 if points or commas else bool(doubtful) and delimiter != ","
    comma = chosen == "comma" if chosen else comma
    for field, (own_points, own_commas, own_doubt) in zip(fields, marks, strict=True):
        field.comma = comma and (bool(chosen) or own_commas >= own_points)
        if own_doubt and not (chosen or own_points or own_commas):
            grouped = ("," in own_doubt) != field.comma
            if grouped or (doubtful and not commas):
                context.note(
                    f"{excerpt(own_doubt)} in {excerpt(field.name)} is ambiguous: it was read as "
                    f"{cells.number(own_doubt, field.comma):g}. If that is wrong, use "
                    f"--decimal {'point' if field.comma else 'comma'}."
                )
    if comma:
        context.note("Decimal mark: comma.")
    if not comma or all(field.comma for field in fields):
        context.guesses["decimal"] = "comma" if comma else "point"

"""Works out how delimited text is laid out, from as many lines as there are.

The separator is the one that cuts most digits into whole numbers and dates. The readings start
at the first line shaped like the lines below it. Of the lines above, the one that looks most
like a list of names is the header, and units may follow it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from live_objects import (
    MusterError,
    chosen_separator,
    separator_name,
    sniff_separator,
    split_row,
    usual_width,
    wording,
)
from plugins.feed import limits
from plugins.feed.names import is_unit, names_time, split_heading, split_headings
from plugins.feed.reading import cells, dates
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.timing import LogField

Row = list[str]
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|//|```|%)")
_PROBE_LINES = 24


@dataclass
class Layout:
    delimiter: str
    start: int  # the index of the first line of readings
    fields: list[LogField]
    headings: frozenset[str]  # the lines above, which a restarted logger prints again

    def holds_reading(self, row: Row) -> bool:
        """Whether the row has a value, or is empty wherever numbers belong."""
        if any(map(is_value, row)) or all(map(cells.is_missing, row)):
            return True
        numeric = [cell for cell, field in zip(row, self.fields, strict=False) if field.numbers]
        return len(row) == len(self.fields) and set(map(cells.is_missing, numeric)) == {True}


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a date or a time."""
    return (
        cells.is_number(cell)
        or dates.any_stamp(cell.strip()) is not None
        or not math.isnan(dates.time_of_day(cell))
    )


def find_layout(
    lines: Sequence[str], context: ParseContext, later: Sequence[str] = ()
) -> Layout | None:
    """The layout, or None if no line holds readings. `later` samples the rest of a file."""
    body = [line for line in (*lines, *later) if re.search(r"\d", line) and not is_comment(line)]
    body = body[len(body) // 2 :]
    probe = body[:: max(1, len(body) // _PROBE_LINES)]
    candidates = ",\t;|" if all(map(dates.any_stamp, probe)) else ",\t;| "
    chosen = chosen_separator(context.option("delimiter"))
    delimiter = chosen or sniff_separator(probe, candidates, lines[:2], _digits_used)
    rows = [[cell.strip() for cell in split_row(line, delimiter)] for line in lines]
    typical = [row for line in probe if any(map(is_value, row := split_row(line, delimiter)))]
    if not typical:
        return None
    width = usual_width(typical)
    if width > limits.COLUMNS:
        raise MusterError(f"A row has {width:,} columns; a feed holds at most {limits.COLUMNS:,}.")
    header = _chosen_header(context.option("header").lower(), len(lines))
    start = _first_reading(lines, rows, typical, width, 0 if header is None else header + 1)
    if start is None:
        return None
    above = {i: _heading_row(lines[i], delimiter, width) for i in range(start) if any(rows[i])}
    if header is None:
        header = _best_header(above, width)
    first = rows[start]
    while start - 1 > header >= 0 and _is_poor_reading(rows[start - 1], first, width):
        start -= 1
        above.pop(start, None)
    names = _aligned(above.get(header, []), first, lines[start])
    units = next((i for i in above if i > header >= 0 and _holds_units(above[i], width)), -1)
    if context.option("names"):
        names = context.option("names").split(",")
    sample = rows[start:] + [[c.strip() for c in split_row(line, delimiter)] for line in later]
    fields = _fields(names[: limits.COLUMNS], above.get(units, []), sample, width)
    _settle_decimals(fields, delimiter, context)

    name = separator_name(delimiter)
    context.guesses |= {"delimiter": name, "header": str(header + 1) if header >= 0 else "none"}
    context.note(
        f"Separator: {name}. "
        + (
            f"Names: line {header + 1}."
            if header >= 0
            else "No line of names (--names gives some)."
        )
        + (f" Units: line {units + 1}." if units >= 0 else "")
    )
    if 0 < len(names) < len(first) and any(first[len(names) :]):
        context.note(
            f"There are {wording.count(len(names), 'name')} for {len(first)} columns, so the last "
            "have none. If the names are out of step, give them all with --names."
        )
    if passed := [i for i in above if i not in (header, units)]:
        shown = "; ".join(f"line {i + 1} {excerpt(lines[i])}" for i in passed[:3])
        context.note(
            f"Passed over {wording.count(len(passed), 'line')} of title or metadata: {shown}."
        )
    return Layout(delimiter, start, fields, frozenset(lines[i] for i in above))


def _chosen_header(chosen: str, lines: int) -> int | None:
    if not chosen or chosen == "none":
        return -1 if chosen else None
    if not chosen.isdecimal() or not 1 <= int(chosen) <= limits.PREAMBLE_LINES:
        raise MusterError(f"--header must be none, or a line from 1 to {limits.PREAMBLE_LINES}.")
    return min(int(chosen), lines) - 1


def _digits_used(rows: Sequence[Row]) -> float:
    """A weight that grows with the share of digits that lie in whole numbers and dates."""
    digits = [(sum(map(str.isdigit, cell)), cell) for row in rows for cell in row]
    used = sum(count for count, cell in digits if is_value(cell))
    return 0.1 + (used / max(1, sum(count for count, _ in digits))) ** 2


def _first_reading(
    lines: Sequence[str], rows: Sequence[Row], typical: Sequence[Row], width: int, earliest: int
) -> int | None:
    full = [row for row in typical if len(row) == width]
    valued = [i for i in range(width) if 2 * sum(is_value(row[i]) for row in full) >= len(full)]
    valued = valued or list(range(width))
    after_names = False
    for index in range(earliest, min(len(rows), limits.PREAMBLE_LINES + 1)):
        row = rows[index]
        if not any(row):
            continue
        held = [row[i] for i in valued if i < len(row)]
        sound = [is_value(cell) or cells.is_missing(cell) for cell in held]
        fits = len(row) == width or after_names or (len(row) > width and not any(row[width:]))
        reading = any(map(is_value, row)) and any(sound[:1]) and 2 * sum(sound) >= len(sound)
        if fits and reading and not is_comment(lines[index]):
            return index
        after_names = len(row) >= width and not any(map(is_value, row))
    return None


def _is_poor_reading(row: Row, sound: Row, width: int) -> bool:
    """Whether a line under the names is a reading with a damaged time, or with no numbers yet."""
    if 2 * sum(map(is_value, row)) > width:
        return True
    numbers = (cell for cell, model in zip(row, sound, strict=False) if is_value(model))
    return len(row) == width and all(map(cells.is_missing, numbers))


def _aligned(names: Row, row: Row, line: str) -> Row:
    """The names, with a place for the one column that some writers leave without."""
    if not names or len(names) != len(row) - 1 or not row[-1]:
        return names
    for index, (day, clock) in enumerate(pairwise(row), 1):
        if dates.any_stamp(day) and not math.isnan(dates.time_of_day(clock)):
            return [*names[:index], "time of day", *names[index:]]
    return ["row", *names] if line.startswith('"1"') else names  # as R labels its rows


def _heading_row(line: str, delimiter: str, width: int) -> Row:
    bare = re.sub(r"^\s*(?:#|//|%)+ *(?=[^\W\d]|[\"(\[])", "", line)
    row = [cell.strip() for cell in split_row(bare, delimiter)]
    if delimiter == " " and len(row) > width:  # aligned columns, whose names hold single spaces
        spaced = re.split(r"\s{2,}", bare.strip())
        return spaced if len(spaced) == width else row
    return row


def _best_header(above: Mapping[int, Row], width: int) -> int:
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


def _holds_units(row: Row, width: int) -> bool:
    filled = [cell for cell in row if not cells.is_missing(cell)]
    short = all(len(cell) <= limits.UNIT_CHARS for cell in filled)
    return abs(len(row) - width) <= 1 and short and 4 * sum(map(is_unit, filled)) >= len(filled)


def _fields(names: Row, units: Row, sample: Sequence[Row], width: int) -> list[LogField]:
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
        unit = unit or (cells.unit_of(filled[0]) if filled else "")
        fields.append(LogField(name or f"column {index + 1}", unit, filled, named=bool(name)))
    return fields


def _settle_decimals(fields: Sequence[LogField], delimiter: str, context: ParseContext) -> None:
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

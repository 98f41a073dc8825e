"""Reading a cell as a number however it was written."""

import math
import re
from collections.abc import Iterable

from live_objects import read_coordinate, read_quantity
from plugins.feed.names import Axis, names_identifier, names_label, names_version
from plugins.feed.reading import dates

MISSING = frozenset(
    ("", "-", "--", "---", "—", "?", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nil")
)

_EITHER = re.compile(r"[-+]? ?[1-9]\d{0,2}[.,]\d{3}(?![\d.,]|[eE][-+\d]).*")
_FINE_ANGLE = re.compile(r"°|[.,]\d{4}|\d \d\d?[., ]\d")
_SIDE = re.compile(r"^\s*[NSEW]|[NSEW]\s*$")
_MINUTES = re.compile(r"[\d.,]+ ?m")
_VERSION = r"[0-9]+(?:\.[0-9]+)+"
IDENTIFIER = r"0[0-9]+|\+[0-9]{8,}|9[0-9]{15}|[0-9]{17,}"
"""Digits that a float would not give back: leading zeros, a phone number's plus, or too many."""


def identifier_in(column: str) -> str:
    """The pattern of an id in a column so named. Loggers pad hours and counts to two digits."""
    code = "|0x[0-9a-fA-F]+|[0-9]+[A-Z][0-9A-Z]*" * names_label(column)
    code += f"|{_VERSION}" * names_version(column)
    if names_identifier(column):
        return IDENTIFIER + code
    return IDENTIFIER.replace("0[0-9]+", "0[0-9]{2,}") + code


def version_among(column: str, lines: str) -> str:
    """A cell whose point is no decimal mark, from a column with a cell on each line.

    Numbers are printed with equally many decimals, or with no zero at the end. So in a column of
    ids, "1.10" beside "1.9" is none.
    """
    found: list[str] = re.findall(rf"(?m)^ *({_VERSION}) *$", lines) if names_label(column) else []
    if found and names_version(column):
        return found[0]
    ends = {cell: cell.rpartition(".")[2] for cell in found}
    if len(set(map(len, ends.values()))) < 2:
        return ""
    return next((cell for cell, end in ends.items() if end[1:].endswith("0")), "")


def number(cell: str, comma: bool = False) -> float | None:
    """The cell's value; NaN if it is a mark for a missing one; None if it is something else."""
    return reading(cell, comma)[0]


def reading(
    cell: str, comma: bool = False, *, unit: str = "", axis: Axis | None = None
) -> tuple[float | None, str]:
    """The cell's `number`, and its own unit if it has one. A multiple of `unit` is converted."""
    text = cell.strip()
    if not (comma and "." in text) and "_" not in text:
        try:
            return float(text.replace(",", ".") if comma else text), ""
        except ValueError:
            pass
    if text.lower() in MISSING:
        return math.nan, ""
    if unit in ("ms", "s", "sec", "min", "h", "hr") and _MINUTES.fullmatch(text):
        text += "in"
    found = read_quantity(text, comma=comma, unit=unit)
    if axis and (not found or found[1] in ("N", "S", "W")):  # no newtons or watts in this column
        return read_coordinate(text, axis), ""
    if found and found[1] == "°" and not axis and _SIDE.search(text) and _is_bearing(text):
        return None, ""
    return found or (None, "")


def _is_bearing(text: str) -> bool:
    """Whether it is like a wind's "270° W", whose letter is no sign."""
    lat, lon = read_coordinate(text, "lat"), read_coordinate(text, "lon")
    return abs(lat or 0) > 90 or abs(lon or 0) > 180 or (lat or lon or 0.0).is_integer()


def unit_of(cell: str) -> str:
    """The unit in "21.5 °C", or nothing."""
    return reading(cell)[1] or reading(cell, comma=True)[1]


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    values = (number(cell, comma) for comma in (False, True))
    return any(value is not None and not math.isnan(value) for value in values)


def is_value(cell: str) -> bool:
    """Whether the cell is a number, a coordinate, a date or a time."""
    return (
        is_number(cell)
        or dates.any_stamp(cell.strip()) is not None
        or not math.isnan(dates.time_of_day(cell))
        or lettered_axis(cell) is not None
    )


def lettered_axis(cell: str) -> Axis | None:
    """The axis of a cell that can hardly be other than a coordinate, as "7.4012 E" or "7°24'E"."""
    if not _FINE_ANGLE.search(cell) or not _SIDE.search(cell):
        return None
    axes: tuple[Axis, ...] = ("lat", "lon")
    return next((axis for axis in axes if read_coordinate(cell, axis) is not None), None)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_ambiguous(cell: str) -> bool:
    """Whether it is like "1,250", which the two decimal marks read differently."""
    return bool(_EITHER.fullmatch(cell.strip())) and is_number(cell)


def decimal_marks(cells: Iterable[str]) -> tuple[int, int, str]:
    """How many cells surely have a decimal point, and a comma; and one that could go either way."""
    points = commas = 0
    doubtful = ""
    for cell in map(str.strip, cells):
        last = max(cell.rfind("."), cell.rfind(","))
        if last < 0:
            continue
        if is_ambiguous(cell):
            doubtful = doubtful or cell
        elif cell.count(cell[last]) == 1 and number(cell, cell[last] == ",") is not None:
            points += cell[last] == "."
            commas += cell[last] == ","
    return points, commas, doubtful

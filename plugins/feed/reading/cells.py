"""Reading a cell as a number however it was written."""

import math
import re
import unicodedata
from collections.abc import Iterable

from plugins.feed.names import is_unit, names_identifier

MISSING = frozenset(
    ("", "-", "--", "---", "—", "?", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nil")
)

_GROUPED = {
    False: re.compile(r"[-+]?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d*)?"),
    True: re.compile(r"[-+]?[1-9]\d{0,2}(?:[. '’]\d{3})+(?:,\d*)?"),
}
_WITH_UNIT = re.compile(r"([-+]?\d[\d.,]*) ?([^\d\s.,]\S{0,11})")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_LONGEST_NUMBER = 64
IDENTIFIER = r"0[0-9]+|\+[0-9]{8,}|9[0-9]{15}|[0-9]{17,}"
"""Digits that a float would not give back: leading zeros, a phone number's plus, or too many."""


def identifier_in(column: str) -> str:
    """The pattern of an id in a column so named. Loggers pad hours and counts to two digits."""
    return IDENTIFIER if names_identifier(column) else IDENTIFIER.replace("0[0-9]+", "0[0-9]{2,}")


def number(cell: str, comma: bool = False) -> float | None:
    """The cell's value; NaN if it is a mark for a missing one; None if it is something else."""
    text = cell.strip()
    if not (comma and "." in text) and "_" not in text:
        try:
            return float(text.replace(",", ".") if comma else text)
        except ValueError:
            pass
    if text.lower() in MISSING:
        return math.nan
    return _typeset_number(text, comma) if len(text) <= _LONGEST_NUMBER else None


def _typeset_number(text: str, comma: bool) -> float | None:
    """A number dressed up for people: grouped, with a unit, or with an unusual minus."""
    if unit_of(text):
        text = _WITH_UNIT.sub(r"\1", text)
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if text[:1] == "(" and text[-1:] == ")":
        text = "-" + text[1:-1]
    elif text[-1:] == "-":
        text = "-" + text[:-1]
    if _GROUPED[comma].fullmatch(text):
        text = re.sub(r"[. '’]" if comma else r"[, '’]", "", text)
    try:
        return None if "_" in text else float(text.replace(",", ".") if comma else text)
    except ValueError:
        return None


def unit_of(cell: str) -> str:
    """The unit in "21.5 °C", or nothing."""
    found = _WITH_UNIT.fullmatch(cell.strip())
    return found[2] if found and is_unit(found[2]) else ""


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    values = (number(cell, comma) for comma in (False, True))
    return any(value is not None and not math.isnan(value) for value in values)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def decimal_marks(cells: Iterable[str]) -> tuple[int, int, str]:
    """How many cells surely have a decimal point, and a comma; and one that could go either way."""
    points = commas = 0
    doubtful = ""
    for cell in map(str.strip, cells):
        last = max(cell.rfind("."), cell.rfind(","))
        if last < 0:
            continue
        if _EITHER.fullmatch(cell):
            doubtful = doubtful or cell
        elif cell.count(cell[last]) == 1 and number(cell, cell[last] == ",") is not None:
            points += cell[last] == "."
            commas += cell[last] == ","
    return points, commas, doubtful

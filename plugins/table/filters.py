"""Which of a column's cells pass a filter, and what they add up to."""

import operator
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from live_objects import Column, LimitExceeded, MusterError, wording
from plugins.table.limits import MAX_SETTING_CHARACTERS

_FILTER = re.compile(r"\s*(>=|<=|!=|[<>=]|)\s*(.*?)\s*", re.DOTALL)
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
EXAMPLES = {"number": "12.5", "time": "2027-01-31 14:30", "tick": "yes or no"}
_LONGEST_VALUE = 100
_read = lru_cache(maxsize=50_000)(Column.value)


def value_of(column: Column, text: str) -> Any:
    """As `Column.value`, which is too slow to ask of a whole column after each edit."""
    return _read(column, text) if len(text) <= _LONGEST_VALUE else column.value(text)


def matcher(column: Column, wanted: str) -> Callable[[str], bool]:
    """Words that a cell contains; or `= a | b`, `!= a`, `> 5`, `5 .. 9`. `=` alone finds blanks."""
    if len(wanted) > MAX_SETTING_CHARACTERS:
        raise LimitExceeded(f"A filter has at most {MAX_SETTING_CHARACTERS} characters.")
    found = _FILTER.fullmatch(wanted)
    assert found is not None
    sign, rest = found.groups()
    measured = column.kind in ("number", "time")
    if measured and not sign and ".." in rest:
        low, high = (_bound(column, each) for each in rest.split("..", 1))
        return lambda text: (value := value_of(column, text)) is not None and low <= value <= high
    if sign in _ORDERS:
        column = column if measured else Column("", "number")
        order, bound = _ORDERS[sign], _bound(column, rest)
        return lambda text: (value := value_of(column, text)) is not None and order(value, bound)
    if sign or (column.kind == "tick" and rest):
        allowed = {_identity(column, each) for each in (rest, *rest.split("|"))}
        return lambda text: (_identity(column, text) in allowed) != (sign == "!=")
    return lambda text: rest.casefold() in text.casefold()


def _bound(column: Column, text: str) -> Any:
    if (value := value_of(column, text)) is None:
        raise MusterError(
            f"Compare with a {column.kind} such as {EXAMPLES[column.kind]}, not “{text.strip()}”."
        )
    return value


def _identity(column: Column, text: str) -> object:
    value = value_of(column, text) if column.kind in EXAMPLES else None
    return text.strip().casefold() if value is None else value


class Total(NamedTuple):
    value: float
    unit: str
    skipped: int
    """How many cells hold something else."""

    def __str__(self) -> str:
        remark = f"({wording.count(self.skipped, 'cell')} not counted)" if self.skipped else ""
        return " ".join(filter(None, (f"{self.value:.15g}", self.unit, remark)))


def total_of(column: Column, texts: Iterable[str]) -> Total:
    if column.kind not in ("number", "tick"):
        column = Column("", "number")
    values = [value_of(column, text) for text in texts if text.strip()]
    # In decimal, so that 0.1 + 0.2 - 0.3 is 0.
    exact = sum(Decimal(repr(float(each))) for each in values if each is not None)
    unit = "ticked" if column.kind == "tick" else column.unit
    return Total(float(exact), unit, values.count(None))

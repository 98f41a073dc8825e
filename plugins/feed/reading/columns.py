"""Turns columns of cells into a series, and accounts for every cell that it cannot use."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from live_objects import Series
from plugins.feed import limits
from plugins.feed.packing import in_calendar
from plugins.feed.reading import cells
from plugins.feed.reading.account import Account, excerpt
from plugins.feed.reading.timing import Field
from plugins.feed.rows import Floats, Values, take

Line = tuple[int, str]  # its number, from 1, and its text
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class Columns:
    """A column is numeric for as long as most of what it has held is numbers."""

    def __init__(self, options: Mapping[str, str], account: Account) -> None:
        self._account = account
        self._lead_of_numbers: Counter[str] = Counter()
        marks = options.get("missing", "")
        marks = "" if marks == "none" else marks
        self._marks = {mark.strip() for mark in re.split(r"[;,]", marks)} - {""}
        self._marked_numbers = [n for m in self._marks if (n := cells.number(m)) is not None]

    def read(self, field: Field, column: Sequence[str], lines: Sequence[Line]) -> Values:
        if self._marks:
            column = ["" if cell.strip() in self._marks else cell for cell in column]
        values, words = _numbers(column, field.comma)
        self._lead_of_numbers[field.name] += int(np.count_nonzero(values == values)) - len(words)
        if self._lead_of_numbers[field.name] < 0:
            for row in words:
                if len(column[row]) > limits.TEXT_CHARS:
                    why = f"over {limits.TEXT_CHARS} characters"
                    self._account.count("long text{s} cut short", lines[row][0], column[row], why)
            return list(map(self.text, column))
        for row in words:
            why = f"not a number in {excerpt(field.name)}"
            self._account.count("bad value{s} left empty", lines[row][0], column[row], why)
        return self.unmarked(values)

    def unmarked(self, values: Floats) -> Floats:
        """The values, without those that the user calls missing."""
        if not self._marked_numbers:
            return values
        return np.where(np.isin(values, self._marked_numbers), np.nan, values)

    def timed(self, series: Series, lines: Sequence[Line]) -> Series:
        """The rows whose time could be read."""
        sound = in_calendar(series.time)
        if sound.all():
            return series
        for row in np.flatnonzero(~sound).tolist():
            self._account.bad_line(*lines[row], "no readable time")
        return take(series, sound)

    def text(self, cell: str) -> str | None:
        text = cell.strip()
        if not text.isprintable() or not text.isascii():
            text = unicodedata.normalize("NFC", _CONTROLS.sub("", text))
        return text[: limits.TEXT_CHARS] if text.strip("-") and text not in self._marks else None


def _numbers(column: Sequence[str], comma: bool) -> tuple[Floats, list[int]]:
    """The values, and the rows that hold neither a number nor a mark for a missing one."""
    if not comma and "_" not in "".join(column):
        try:
            return np.array([float(cell) if cell else math.nan for cell in column], float), []
        except ValueError:
            pass
    known = {cell: cells.number(cell, comma) for cell in set(column)}
    values = [known[cell] for cell in column]
    return np.array(values, float), [row for row, value in enumerate(values) if value is None]

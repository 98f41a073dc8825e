"""Reads what a script appends as the same cells in a file would be read. No word is ever lost."""

import logging
import math
import re

from live_objects import Series
from plugins.feed import limits
from plugins.feed.columns import heading
from plugins.feed.names import axis_of, names_label, split_heading
from plugins.feed.reading import cells, shorthand
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.coordinates import Coordinates
from plugins.feed.reading.field import column_unit

Cell = float | str | None
log = logging.getLogger(__name__)


class Appended:
    def __init__(self) -> None:
        self._units: dict[str, str | None] = {}  # of each column's first text; None if no number
        self._context = ParseContext({}, live=True)
        self._coordinates = Coordinates(self._context)

    def read(self, row: dict[str, Cell]) -> dict[str, Cell]:
        """The row, with each text that spells a number read, and its unit put in its name."""
        read: dict[str, Cell] = {}
        for name, value in row.items():
            new, cell = self._cell(name, value) if type(value) is str else (name, value)
            clash = new != name and (new in row or new in read)
            if type(value) is str and type(cell) is float and (mark := shorthand.bound(value)):
                beside = shorthand.bound_name(split_heading(name)[0])
                clash = clash or beside in row
                read |= {} if clash else {beside: mark}
            read[name if clash else new] = value if clash else cell
        return read

    def finish(self, series: Series) -> Series:
        if not self._coordinates.survey(series):
            return series
        guessed = bool(self._context.guesses)
        series = self._coordinates.in_degrees(series)
        if not guessed and (form := self._context.guesses.get("coordinates")):
            log.warning("lat and lon were read as %s. Feed.extend stores them as given.", form)
        return series

    def _cell(self, name: str, text: str) -> tuple[str, Cell]:
        if not isinstance(name, str) or (known := self._units.get(name, "")) is None:
            return name, text
        if len(self._units) > limits.COLUMNS:
            self._units.clear()
        bare, unit = split_heading(name)
        wanted = unit or known or column_unit(bare, "", [text])
        value, own = cells.reading(shorthand.in_full(text), unit=wanted, axis=axis_of(bare))
        if value is not None and math.isnan(value):
            return name, None if name in self._units else text
        if "," in text and cells.is_ambiguous(text):  # and there is no preview to say so
            return name, text
        may_be_id = not unit and (name not in self._units or names_label(bare))
        if value is None or (may_be_id and re.fullmatch(cells.identifier_in(bare), text.strip())):
            self._units.setdefault(name, None)
            return name, text
        self._units[name] = known or own
        own = own or unit or known
        return name if own == unit else heading(bare, own), value

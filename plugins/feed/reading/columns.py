"""Turns columns of cells into a series, and accounts for every cell that it cannot use."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from plugins.feed import limits
from plugins.feed.names import Axis, axis_of, distinct, names_label
from plugins.feed.packing import in_calendar
from plugins.feed.reading import cells, durations, shorthand
from plugins.feed.reading.clock import Arrival, RowClock
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.timing import LogField
from plugins.feed.rows import Floats, Values, take

Line = tuple[int, str]  # its number, from 1, and its text
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_SURELY_WORDS = 16
_NUMBER_LIKE = re.compile(r"[^\w]{0,3}\d+(?:[.,]\d+)? ?\D{0,8}")
_TELLING = re.compile(r"[.,+xA-Z]|(?<![0-9])0[0-9]|[0-9]{16}")  # in every fraction and id


class Columns:
    """A column is numeric for as long as most of what it has held is numbers, and none an id.

    With `alone`, each cell was a message of its own, and a word is kept even among numbers.
    """

    def __init__(self, context: ParseContext, *, alone: bool = False) -> None:
        self._context, self._alone = context, alone
        self._lead_of_numbers: Counter[str] = Counter()
        marks = context.option("missing")
        marks = "" if marks == "none" else marks
        self._marks = {mark.strip() for mark in re.split(r"[;,]", marks)} - {""}
        self._marked_numbers = [n for m in self._marks if (n := cells.number(m)) is not None]
        self._numbers = {name.strip().lower() for name in context.option("numbers").split(",")}
        self._holds_ids: dict[str, bool] = {}  # absent while a column could be either
        self._sampled: set[str] = set()
        self._worded: set[str] = set()  # columns that have been text
        self._pointed: set[str] = set()  # columns that have shown a decimal point
        self._units: dict[str, str] = {}  # of the first cell to have one, where no heading does
        self._multipliers: dict[str, str] = {}
        self._bounded: set[str] = set()  # columns that have held such as "<0.5"

    def pieces(
        self,
        clock: RowClock,
        time: Floats,
        table: Sequence[tuple[LogField, Sequence[str]]],
        lines: Sequence[Line],
    ) -> list[ParsedPiece]:
        """The rows whose time could be read, cut wherever a value changes its unit."""
        self._name_position(table)
        columns: dict[str, Values] = {}
        units: dict[str, str] = {}
        own_units: dict[str, list[str]] = {}
        for field, column in table:
            columns[field.name], dressed = self._read(field, column, lines)
            if field.name in self._bounded and any(bounds := list(map(shorthand.bound, column))):
                taken = (each.name for each, _ in table)
                columns[distinct([shorthand.bound_name(field.name)], taken)[0]] = bounds
            if unit := self.unit(field):
                units[field.name] = unit
            if dressed and set(dressed.values()) - {unit}:
                own_units[field.name] = [dressed.get(cell, unit) for cell in column]
        piece = ParsedPiece(
            time, columns, units, clock.relative, clocked=isinstance(clock, Arrival)
        )
        if not own_units:
            return [self._timed(piece, lines)]
        pieces, start = [], 0
        for each, rows in groupby(zip(*own_units.values(), strict=True)):
            rows_alike = slice(start, start := start + len(list(rows)))
            part = replace(piece, units=units | dict(zip(own_units, each, strict=True)))
            pieces.append(self._timed(take(part, rows_alike), lines[rows_alike]))
        return pieces

    def _name_position(self, table: Sequence[tuple[LogField, Sequence[str]]]) -> None:
        """Two columns are lat and lon if their first cells say so, and no heading differs."""
        if self._sampled or any(axis_of(field.name) for field, _ in table):
            return
        found = {
            cells.lettered_axis(column[0]): field
            for field, column in table
            if len(column) and (not field.named or "°" in column[0])
        }
        if "lat" in found and "lon" in found:
            names = f"{excerpt(found['lat'].name)} and {excerpt(found['lon'].name)}"
            self._context.note(f"{names} were read as lat and lon (--names changes that).")
            found["lat"].name, found["lon"].name = "lat", "lon"

    def unit(self, field: LogField) -> str:
        lettered = field.unit in ("N", "S", "W") and axis_of(field.name)
        return "" if lettered else field.unit or self._units.get(field.name, "")

    def holds_ids(self, field: LogField, column: Sequence[str] = ()) -> bool | None:
        """Whether a float would spoil the column's digits; None if only later cells can tell."""
        if field.name not in self._holds_ids:
            if field.name in self._sampled and not _TELLING.search("\n".join(column)):
                return None
            sample = () if field.name in self._sampled else field.sample
            self._sampled.add(field.name)
            text = "\n".join(("", *column, *sample, ""))
            if field.measured or field.unit or self._numbers & {"all", field.name.lower()}:
                self._holds_ids[field.name] = False
            elif version := cells.version_among(field.name, text):
                self._holds_ids[field.name] = True
                self._context.note(
                    f"{excerpt(field.name)} is kept as text, since {excerpt(version)} looks like "
                    "a version (--numbers changes that)."
                )
            elif re.search(r"[.,][0-9]", text):
                self._holds_ids[field.name] = False
            elif found := re.search(rf"\n *({cells.identifier_in(field.name)}) *\n", text):
                self._holds_ids[field.name] = True
                self._context.note(
                    f"{excerpt(field.name)} is kept as text, since {excerpt(found[1])} would not "
                    "stay the same as a number (--numbers changes that)."
                )
        return self._holds_ids.get(field.name)

    def _read(
        self, field: LogField, column: Sequence[str], lines: Sequence[Line]
    ) -> tuple[Values, dict[str, str]]:
        """The values, and the unit of each cell that has its own."""
        if self._marks:
            column = ["" if cell.strip() in self._marks else cell for cell in column]
        if names_label(field.name) and self.holds_ids(field, column):
            return self._texts(column, lines), {}
        full = self._in_full(field, column)
        values, words, dressed = self._numbers_in(field, full)
        # A live source mostly gives one row at a time, for which numpy costs more than it saves.
        lone = len(column) == 1
        numbers = not math.isnan(values.item()) if lone else int(np.count_nonzero(values == values))
        # Shorthand has no vote: "<18" and ">65" may be among words such as "18-65".
        short = [] if full is column else [a for a, b in zip(column, full, strict=True) if a != b]
        self._lead_of_numbers[field.name] += numbers - len(short) - len(words)
        wordy = bool(words) if self._alone else self._lead_of_numbers[field.name] < 0
        if wordy and words and field.name not in self._worded:
            self._worded.add(field.name)
            if _NUMBER_LIKE.fullmatch(word := column[words[0]].strip()) and not cells.is_value(
                word
            ):
                why = f"{excerpt(word)} is not a number in a known unit"
                self._context.note(f"{excerpt(field.name)} is kept as text, since {why}.")
        if wordy or self.holds_ids(field, column):
            self._bounded.discard(field.name)
            return self._texts(column, lines), {}
        self._tell_of_shorthand(field, short)
        for row in words:
            why = f"not a number in {excerpt(field.name)}"
            self._context.count("bad value{s} left empty", lines[row][0], column[row], why)
        return self.unmarked(values), dressed

    def _texts(self, column: Sequence[str], lines: Sequence[Line]) -> list[str | None]:
        for cell, (number, _) in zip(column, lines, strict=True):
            if len(cell) > limits.TEXT_CHARS:
                why = f"over {limits.TEXT_CHARS} characters"
                self._context.count("long text{s} cut short", number, cell, why)
        return list(map(self.text, column))

    def _in_full(self, field: LogField, column: Sequence[str]) -> Sequence[str]:
        if self._lead_of_numbers[field.name] < -_SURELY_WORDS:
            return column
        if not shorthand.MAY_HOLD("\n".join(column)):
            return column
        letters = self._multipliers.get(field.name, "k")
        if letters == "k" and self.unit(field) not in ("K", "M", "G"):
            letters = shorthand.multipliers({*field.sample[:100], *column[:1000]})
            self._multipliers[field.name] = letters
        full = {cell: shorthand.in_full(cell, letters) for cell in set(column)}
        return [full[cell] for cell in column]

    def _tell_of_shorthand(self, field: LogField, short: Sequence[str]) -> None:
        if not short:
            return
        name = excerpt(field.name)
        for letter in sorted({cell.rstrip()[-1] for cell in short if not shorthand.bound(cell)}):
            times = 10 ** shorthand.POWERS[letter]
            self._context.note(f"Values of {name} that end in {letter} are times {times:,}.")
        if any(map(shorthand.bound, short)):
            self._bounded.add(field.name)
            self._context.note(
                f"Some values of {name} are only bounds. Each is read as its number, "
                "and the next column keeps its < or >."
            )

    def _numbers_in(
        self, field: LogField, column: Sequence[str]
    ) -> tuple[Floats, list[int], dict[str, str]]:
        """The values; the rows with neither a number nor a mark for a missing one; cells' units."""
        if not field.comma and "_" not in (text := "".join(column)):
            with suppress(ValueError):
                plain = np.array([float(cell) if cell else math.nan for cell in column], float)
                if "." in text:
                    self._pointed.add(field.name)
                return plain, [], {}
            if "," in text and field.name not in self._pointed:
                self._settle_decimal(field, column)
        axis = axis_of(field.name)
        known = {cell: self._reading(field, cell, axis) for cell in dict.fromkeys(column)}
        values = [known[cell][0] for cell in column]
        words = [row for row, value in enumerate(values) if value is None]
        return np.array(values, float), words, {c: unit for c, (_, unit) in known.items() if unit}

    def _settle_decimal(self, field: LogField, column: Sequence[str]) -> None:
        """Judge by later cells, where the first ones did not show the mark."""
        if self._context.option("decimal"):
            return
        points, commas, doubtful = cells.decimal_marks([*field.sample[:100], *column[:1000]])
        if commas > points:
            field.comma = True
            self._context.note(
                f"Decimal mark of {excerpt(field.name)}: comma (--decimal changes it)."
            )
        elif points:
            self._pointed.add(field.name)
        elif "," in doubtful and doubtful not in field.sample:
            self._context.note(
                f"A comma in {excerpt(field.name)} is ambiguous: it was read as marking thousands. "
                "If that is wrong, use --decimal comma."
            )

    def _reading(self, field: LogField, cell: str, axis: Axis | None) -> tuple[float | None, str]:
        value, own = cells.reading(cell, field.comma, axis=axis)
        if own and not self.unit(field) and (field.sample or self._lead_of_numbers[field.name] > 0):
            self._context.note(f"Values of {excerpt(field.name)} with no unit are taken as {own}.")
        if own and own != (unit := self.unit(field) or self._units.setdefault(field.name, own)):
            value, now = cells.reading(cell, field.comma, unit=unit)
            fate = f"are converted to {unit}" if now == unit else f"keep it, beside those in {unit}"
            if own == "m" and now in durations.UNIT_WORDS:
                fate = "are read as minutes"
            self._context.note(f"Values of {excerpt(field.name)} with the unit {own} {fate}.")
            return value, now
        if value and value < 0 and "-" not in cell and "−" not in cell:
            mark = "in brackets" if "(" in cell else "marked south or west"
            self._context.note(f"Values of {excerpt(field.name)} {mark} are negative.")
        return value, own

    def unmarked(self, values: Floats) -> Floats:
        """The values, without those that the user calls missing."""
        if not self._marked_numbers:
            return values
        return np.where(np.isin(values, self._marked_numbers), np.nan, values)

    def _timed(self, series: ParsedPiece, lines: Sequence[Line]) -> ParsedPiece:
        if len(lines) == 1 and limits.EARLIEST_TIME_S <= series.time[0] <= limits.LATEST_TIME_S:
            return series
        sound = in_calendar(series.time)
        if sound.all():
            return series
        for row in np.flatnonzero(~sound).tolist():
            self._context.bad_line(*lines[row], "no readable time")
        return take(series, sound)

    def text(self, cell: str) -> str | None:
        text = cell.strip()
        if not text.isprintable() or not text.isascii():
            text = unicodedata.normalize("NFC", _CONTROLS.sub("", text))
        return text[: limits.TEXT_CHARS] if text.strip("-") and text not in self._marks else None

"""The kinds of a table's columns. A kind says how to read a cell, and never changes its text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice
from typing import Any
from zoneinfo import ZoneInfo

import live_objects
from live_objects import LimitExceeded, MusterError, read_quantity
from plugins.table.cells import cell_text, column_letters
from plugins.table.contents import ZONE, TableContents
from plugins.table.filters import Total, matcher, total_of, value_of
from plugins.table.limits import MAX_CHOICES, MAX_SETTING_CHARACTERS
from plugins.table.shape import Column
from plugins.table.sorting import commas_group_thousands, in_order

Form = live_objects.Column
KINDS = ("text", "number", "time", "choice", "tick", "member")
# A guess rests on the first cells alone, so that an edit costs the same in a table of any length.
_ROWS_SAMPLED, _CELLS_SAMPLED = 500, 40
_MOSTLY = 0.75


class TableKinds(TableContents):
    def opened(self) -> None:
        self._forms: dict[str, Form] = {}
        super().opened()
        for part in (self.column_settings, self.removed, self.row_order):
            part.subscribe(lambda *_: self._forms.clear())
        self.wired.changed.add(lambda *_: self._forms.clear())
        self.cells.subscribe(self._guess_again)
        self.readings.changed.add(self._guess_again)

    @property
    def columns(self) -> list[Form]:
        """Each with a name that no other has. A kind that nobody has set is guessed."""
        forms: dict[str, Form] = {}
        for at, (each, title) in enumerate(zip(self.column_ids, self.titles, strict=True)):
            stem = title or column_letters(at)
            names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
            name = next(name for name in names if name not in forms)
            forms[name] = self.form(each)._replace(name=name, key=each)
        return list(forms.values())

    def form(self, column_id: str) -> Form:
        """As in `columns`, but with no name or key."""
        if column_id not in self._forms:
            self._forms[column_id] = self._read_form(column_id)
        return self._forms[column_id]

    def is_guessed(self, column_id: str) -> bool:
        return self._setting(column_id, "kind") not in KINDS and column_id not in self.wired.columns

    def is_summed(self, column_id: str) -> bool:
        return self.column_settings.get(f"{column_id}/sum") is True

    def set_column(
        self,
        column: Column,
        kind: str | None = None,
        *,
        unit: str | None = None,
        choices: Sequence[str] | None = None,
        zone: str | None = None,
        sum: bool | None = None,
    ) -> None:
        """Change what is given, and leave the rest. A title that is new adds a column.

        The kind "" has it guessed again.
        """
        named = list(dict.fromkeys(filter(None, map(str.strip, choices or ()))))
        _check(kind, unit or "", named, zone or "")
        given = {"kind": kind, "unit": unit and unit.strip(), "zone": zone, "sum": sum}
        # A key for each choice, so that those which two members add apart are both kept.
        wanted: dict[str, object] = {
            key: value for key, value in given.items() if value is not None
        }
        wanted |= {f"choice/{each}": at for at, each in enumerate(named)}
        with self.step():
            if isinstance(column, str) and column not in self.titles:
                self.add_column(column)
            column_id = self._columns.at(self._index(column))
            settings = self.column_settings.within(f"{column_id}/")
            for key in list(settings) if choices is not None else ():
                if key.startswith("choice/") and key not in wanted:
                    del settings[key]
            settings.update({k: v for k, v in wanted.items() if settings.get(k) != v})
        self._forms.clear()
        self.record("column kind", kind=self.form(column_id).kind)

    def where(self, filters: Mapping[Any, str]) -> list[int]:
        """The rows that pass a filter for each of some columns, such as "ridge" or ">= 5"."""
        passing: Iterable[int] = range(len(self.row_ids))
        for column, wanted in filters.items():
            each, rows = self._columns.at(self._index(column)), self.row_ids
            passes = matcher(self.form(each), wanted)
            passing = [at for at in passing if passes(self.text_at(rows[at], each))]
        return list(passing)

    def total(self, column: Column, rows: Iterable[int] | None = None) -> Total:
        """The sum of a column's numbers, or the count of its ticks."""
        each = self._columns.at(self._index(column))
        ids = self.row_ids if rows is None else map(self._rows.at, rows)
        return total_of(self.form(each), (self.text_at(row, each) for row in ids))

    def _sorted_by(self, column_id: str, descending: bool) -> list[str]:
        form = self.form(column_id)
        texts = {row: self.text_at(row, column_id) for row in self.row_ids}
        ids = in_order(texts, descending)
        if form.kind == "choice":
            places = {each: at for at, each in enumerate(form.choices)}
            ranks: dict[str, Any] = {row: places.get(texts[row]) for row in ids}
        elif form.kind in ("time", "tick") or (form.kind == "number" and form.unit):
            ranks = {row: value_of(form, texts[row]) for row in ids}
        else:
            return ids
        fitting = [row for row in ids if ranks[row] is not None]
        fitting.sort(key=ranks.__getitem__, reverse=descending)
        return fitting + [row for row in ids if ranks[row] is None]

    def _setting(self, column_id: str, name: str) -> str:
        value = self.column_settings.get(f"{column_id}/{name}")
        return value[:MAX_SETTING_CHARACTERS] if isinstance(value, str) else ""

    def _read_form(self, column_id: str) -> Form:
        kind: Any = self._setting(column_id, "kind")
        if kind not in KINDS and column_id in self.wired.columns:
            return self.wired.columns[column_id]._replace(name="", key="")
        texts = (self.text_at(row, column_id).strip() for row in self.row_ids[:_ROWS_SAMPLED])
        sample = list(islice(filter(None, texts), _CELLS_SAMPLED))
        comma = not commas_group_thousands(each.split()[0] for each in sample)
        units = Counter(read[1] for each in sample if (read := read_quantity(each, comma=comma)))
        unit = self._setting(column_id, "unit") or next(
            (u for u, _ in units.most_common() if u), ""
        )
        zone = self._setting(column_id, "zone") or cell_text(self.column_settings.get(ZONE))
        # Text has one too, as a rule may look for times in it.
        form = Form("", "text", zone=zone[:MAX_SETTING_CHARACTERS])
        number = Form("", "number", unit, comma=comma)
        if kind == "choice":
            return Form("", kind, choices=self._choices(column_id))
        if kind in KINDS:
            return number if kind == "number" else form._replace(kind=kind)
        for guess in (form._replace(kind="time"), number) if sample else ():
            if sum(value_of(guess, each) is not None for each in sample) >= _MOSTLY * len(sample):
                return guess
        return form

    def _choices(self, column_id: str) -> tuple[str, ...]:
        stored = self.column_settings.within(f"{column_id}/choice/")
        places = sorted((at, name) for name, at in stored.items() if isinstance(at, int))
        return tuple(name[:MAX_SETTING_CHARACTERS] for _, name in places[: 2 * MAX_CHOICES])

    def _guess_again(self, keys: set[str]) -> None:
        for key in keys if self._forms else ():
            self._forms.pop(key.partition("/")[2], None)


def _check(kind: str | None, unit: str, choices: list[str], zone: str) -> None:
    if kind and kind not in KINDS:
        raise MusterError(f"There is no kind {kind!r}. Choose from: {', '.join(KINDS)}.")
    if len(choices) > MAX_CHOICES:
        raise LimitExceeded(f"A column has at most {MAX_CHOICES} choices.")
    if max(map(len, [unit, *choices])) > MAX_SETTING_CHARACTERS:
        raise LimitExceeded(f"A choice or a unit has at most {MAX_SETTING_CHARACTERS} characters.")
    try:
        if zone:
            ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise MusterError(f"There is no time zone {zone!r}. Give one like Europe/Oslo.") from None

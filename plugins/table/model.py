"""The table: two movable lists of ids, and a map from a row's and a column's id to a cell.

Cells belong to ids, not to places, so an edit follows its row when a teammate moves it. Deleting
a row or a column removes only its id: undo brings it back with whatever was typed meanwhile.
"""

import re
import secrets
from collections.abc import Iterable, Sequence
from itertools import count, islice

from live_objects import LimitExceeded, List, LiveObject, Map, NotFound
from plugins.table import limits

Column = int | str
"""A column's index or its title."""

_NUMBER = re.compile(r" *[-+]?(\d+([.,]\d+)?|\.\d+)([eE][-+]?\d+)? *")
_THOUSANDS = re.compile(r" *[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)? *")


class Table(LiveObject, type="table", label="Table", icon="ph.table", size=(560, 320)):
    """Rows and columns that everyone edits. Paste from a spreadsheet."""

    row_order = List()
    column_order = List()
    column_titles = Map()
    cells = Map(keep_rivals=True)

    def opened(self) -> None:
        self._row_ids: list[str] | None = None
        self._column_ids: list[str] | None = None
        self.row_order.subscribe(self._reordered)
        self.column_order.subscribe(self._reordered)

    @property
    def row_ids(self) -> list[str]:
        if self._row_ids is None:
            self._row_ids = _ids(self.row_order, 2 * limits.MAX_ROWS)
        return self._row_ids

    @property
    def column_ids(self) -> list[str]:
        if self._column_ids is None:
            self._column_ids = _ids(self.column_order, 2 * limits.MAX_COLUMNS)
        return self._column_ids

    @property
    def titles(self) -> list[str]:
        return [_text(self.column_titles.get(column)) for column in self.column_ids]

    @property
    def rows(self) -> list[list[str]]:
        cells, columns = dict(self.cells), self.column_ids
        return [[_text(cells.get(f"{row}/{each}")) for each in columns] for row in self.row_ids]

    def search_text(self) -> str:
        return "\n".join(" ".join(row) for row in [self.titles, *self.rows])

    def cell(self, row: int, column: Column) -> str:
        return _text(self.cells.get(self._key(row, column)))

    def rivals(self, row: int, column: Column) -> list[str]:
        """Other values that teammates gave a cell while they could not see this one."""
        key = self._key(row, column)
        others = dict.fromkeys(_text(value) for value in self.cells.rivals(key))
        return [value for value in others if value != _text(self.cells.get(key))]

    def set_cell(self, row: int, column: Column, value: object) -> None:
        """Write a cell, adding rows and columns to reach it. This also settles its rivals."""
        index = self._index(column)
        self._write(row, index, [[value]])
        title = self.titles[index] or column_letters(index)
        self.record("cell", row=row + 1, column=title[:200], value=self.cell(row, index)[:200])

    def paste(self, row: int, column: Column, block: Sequence[Sequence[object]]) -> None:
        """Write a block of cells as one step, adding rows and columns to hold it."""
        self._write(row, self._index(column), block)
        self.record("paste", amount=sum(map(len, block)))

    def fill(self, cells: Iterable[tuple[int, int]], value: object) -> None:
        """Give many cells one value, as one step."""
        [[text]], keys = _texts([[value]]), [self._key(*place) for place in cells]
        with self.step():
            self.cells.update(dict.fromkeys(keys, text))
        self.record("paste", amount=len(keys))

    def clear(self, cells: Iterable[tuple[int, int]]) -> None:
        keys = [key for place in cells if self.cells.get(key := self._key(*place))]
        with self.step():
            self.cells.update(dict.fromkeys(keys, ""))
        if keys:
            self.record("clear", amount=len(keys))

    def add_row(self, values: Sequence[object] = (), at: int | None = None) -> int:
        """Add a row, by default at the end. Returns its index."""
        at = len(self.row_ids) if at is None else at
        check_size(len(self.row_ids) + 1, max(len(self.column_ids), len(values)))
        block = _texts([values])
        with self.step():
            if at != len(self.row_ids):
                self._insert(self.row_order, self.row_ids, at, _new_id())
            self._write(at, 0, block)
        self.record("add row")
        return at

    def add_column(self, title: str = "", at: int | None = None) -> int:
        """Add a column, by default at the end. Returns its index."""
        at = len(self.column_ids) if at is None else at
        check_size(len(self.row_ids), len(self.column_ids) + 1)
        [[title]], column = _texts([[title]]), _new_id()
        with self.step():
            self._insert(self.column_order, self.column_ids, at, column)
            self.column_titles[column] = title
        self.record("add column", column=title[:200])
        return at

    def set_title(self, column: Column, title: str) -> None:
        index, [[title]] = self._index(column), _texts([[title]])
        with self.step():
            self._grow(0, index + 1)
            self.column_titles[self.column_ids[index]] = title
        self.record("title", column=title[:200])

    def promote_first_row(self) -> None:
        """Make the first row the titles of the columns."""
        with self.step():
            for index in range(len(self.column_ids)):
                self.set_title(index, self.cell(0, index))
            self.delete_rows([0])

    def delete_rows(self, rows: Iterable[int]) -> None:
        doomed = {_at(self.row_ids, row, "row") for row in rows}
        _check_step(len(doomed), "Delete")
        self._remove(self.row_order, doomed)
        self.record("delete row", amount=len(doomed))

    def delete_columns(self, columns: Iterable[Column]) -> None:
        doomed = {_at(self.column_ids, self._index(column), "column") for column in columns}
        self._remove(self.column_order, doomed)
        self.record("delete column", amount=len(doomed))

    def move_row(self, row: int, to: int) -> None:
        self._move(self.row_order, *(_at(self.row_ids, each, "row") for each in (row, to)))
        self.record("move row")

    def move_column(self, column: Column, to: int) -> None:
        ends = (_at(self.column_ids, each, "column") for each in (self._index(column), to))
        self._move(self.column_order, *ends)
        self.record("move column")

    def sort(self, column: Column, descending: bool = False) -> None:
        """Reorder the rows for everyone: numbers by value, then text, and empty cells last."""
        index = self._index(column)
        _check_step(len(self.row_ids), "Sort")
        values = {each: self.cell(row, index) for row, each in enumerate(self.row_ids)}
        filled = [each for each, value in values.items() if value]
        grouped = _commas_group_thousands(values.values())
        filled.sort(key=lambda each: _sort_key(values[each], grouped), reverse=descending)
        held = list(self.row_order)
        with self.step():
            for to, each in enumerate(filled):
                if (at := held.index(each, to)) != to:
                    held.insert(to, held.pop(at))
                    self.row_order.move(at, to)
        self._reordered()
        self.record("sort")

    def _reordered(self) -> None:
        """Also called after our own edits: inside a subscriber, their events come only later."""
        self._row_ids = self._column_ids = None

    def _index(self, column: Column) -> int:
        if isinstance(column, int):
            if column < 0:
                raise NotFound(f"There is no column {column}: they count from 0.")
            return column
        if column not in self.titles:
            raise NotFound(f"“{self.name}” has no column {column!r}. It has {self.titles}.")
        return self.titles.index(column)

    def _key(self, row: int, column: Column) -> str:
        column_id = _at(self.column_ids, self._index(column), "column")
        return f"{_at(self.row_ids, row, 'row')}/{column_id}"

    def _write(self, row: int, column: int, block: Sequence[Sequence[object]]) -> None:
        if row < 0:
            raise NotFound(f"There is no row {row}: they count from 0.")
        rows, columns = row + len(block), column + max(map(len, block), default=0)
        if rows > len(self.row_ids) or columns > len(self.column_ids):
            check_size(rows, columns)  # before the block is copied
        texts = _texts(block)
        with self.step():
            self._grow(rows, columns)
            column_ids, written = self.column_ids[column:], {}
            for row_id, values in zip(self.row_ids[row:], texts, strict=False):
                for column_id, value in zip(column_ids, values, strict=False):
                    key = f"{row_id}/{column_id}"
                    if value or key in self.cells:
                        written[key] = value
            self.cells.update(written)

    def _grow(self, rows: int, columns: int) -> None:
        held_rows, held_columns = len(self.row_ids), len(self.column_ids)
        if rows <= held_rows and columns <= held_columns:
            return
        check_size(max(rows, held_rows), max(columns, held_columns))
        _check_step(rows - held_rows, "Add")
        # Two members who type in the same blank column mean one column, so both give it the same
        # id. Two who type in the blank row mean two rows.
        unused = (name for number in count() if (name := f"c{number}") not in self.column_titles)
        for column in list(islice(unused, max(columns - held_columns, 0))):
            self.column_titles[column] = ""
            self.column_order.append(column)
        held, new = self.row_ids, [_new_id() for _ in range(rows - held_rows)]
        self.row_order.extend(new)
        self._reordered()
        if len(self.row_order) == len(held) + len(new):
            self._row_ids = held + new  # so that adding row after row is not quadratic

    def _insert(self, order: List, ids: list[str], at: int, new: str) -> None:
        order.insert(
            len(order) if at == len(ids) else list(order).index(_at(ids, at, "place")), new
        )
        self._reordered()

    def _remove(self, order: List, doomed: set[str]) -> None:
        with self.step():
            for index, each in reversed(list(enumerate(order))):
                if isinstance(each, str) and each in doomed:
                    del order[index]
        self._reordered()

    def _move(self, order: List, moved: str, target: str) -> None:
        with self.step():
            held = list(order)
            for index in reversed(range(held.index(moved) + 1, len(held))):
                if held[index] == moved:  # a twin would hold the old place
                    del order[index], held[index]
            order.move(held.index(moved), held.index(target))
        self._reordered()


def check_size(rows: int, columns: int) -> None:
    if rows > limits.MAX_ROWS or columns > limits.MAX_COLUMNS or rows * columns > limits.MAX_CELLS:
        raise too_large(f"That makes {rows:,} rows of {columns:,} columns.")


def too_large(why: str) -> LimitExceeded:
    return LimitExceeded(
        f"{why} A table holds at most {limits.MAX_ROWS:,} rows, {limits.MAX_COLUMNS} columns and "
        f"{limits.MAX_CELLS:,} cells; use a feed or a file for more."
    )


def _check_step(rows: int, verb: str) -> None:
    if rows > limits.MAX_ROWS_AT_ONCE:
        raise LimitExceeded(
            f"{verb} at most {limits.MAX_ROWS_AT_ONCE:,} rows at once; that is {rows:,}. "
            f"A file that is dropped on a table may have up to {limits.MAX_ROWS:,}."
        )


def column_letters(index: int) -> str:
    """A, B, ... Z, AA, as in a spreadsheet."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _new_id() -> str:
    return secrets.token_urlsafe(6)


def _ids(order: Iterable[object], most: int) -> list[str]:
    """The ids once each. `most` leaves room for two sides that each filled the table apart."""
    return list(dict.fromkeys(each for each in order if isinstance(each, str)))[:most]


def _at(ids: list[str], index: int, what: str) -> str:
    if not 0 <= index < len(ids):
        raise NotFound(f"There is no {what} {index}: the table has {len(ids)}, counted from 0.")
    return ids[index]


def _text(value: object) -> str:
    return "" if value is None else str(value)[: limits.MAX_CELL_CHARACTERS]


def _texts(block: Sequence[Sequence[object]]) -> list[list[str]]:
    texts = [["" if value is None else str(value) for value in row] for row in block]
    if any(len(text) > limits.MAX_CELL_CHARACTERS for row in texts for text in row):
        raise LimitExceeded(f"A cell holds at most {limits.MAX_CELL_CHARACTERS:,} characters.")
    return texts


def _commas_group_thousands(values: Iterable[str]) -> bool:
    """1,250 is over a thousand, unless a neighbour such as 2,5 shows that commas are decimal."""
    numbers = (value for value in values if "," in value and _NUMBER.fullmatch(value))
    return all(map(_THOUSANDS.fullmatch, numbers))


def _sort_key(value: str, grouped: bool) -> tuple[int, float, list[str]]:
    if grouped and _THOUSANDS.fullmatch(value):
        return 0, float(value.replace(",", "")), []
    if _NUMBER.fullmatch(value):
        return 0, float(value.replace(",", ".")), []
    # Padding the digits puts "Team 9" before "Team 10".
    parts = re.split(r"(\d+)", value.casefold())
    return 1, 0.0, [part.zfill(20) if part.isdigit() else part for part in parts]

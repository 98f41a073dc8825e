"""The table: two movable lists of ids, and a map from a row's and a column's id to a cell.

Cells belong to ids, not to places, so an edit follows its row when a teammate moves it. Deleting a
row or a column hides its id, and acknowledges the writes to it that were seen. One that was not
seen brings it back, as in an observed-remove set.
"""

from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import count, islice
from typing import Self

from live_objects import Collision, LimitExceeded, List, LiveObject, Map, NotFound, hook
from plugins.table import limits
from plugins.table.axis import Axis
from plugins.table.cells import cell_text, column_letters
from plugins.table.collisions import collisions_in
from plugins.table.sorting import in_order
from plugins.table.undoing import Undoing

Column = int | str
"""A column's index or its title."""


class Table(
    LiveObject,
    type="table",
    label="Table",
    icon="ph.table",
    size=(560, 320),
    template_keeps="Column titles",
):
    """Rows and columns that everyone edits. Paste from a spreadsheet."""

    row_order = List()
    column_order = List()
    column_titles = Map(keep_rivals=True)
    cells = Map(keep_rivals=True)
    removed = Map()

    def opened(self) -> None:
        self._removed = set(self.removed)
        self._hidden: set[str] | None = None
        self._rows = Axis(self.row_order, "row", limits.MAX_ROWS, self._hidden_ids)
        self._columns = Axis(self.column_order, "column", limits.MAX_COLUMNS, self._hidden_ids)
        self._undoing = Undoing(self, (self.row_order, self.column_order), self.removed, self._hide)
        self.removed.subscribe(lambda _: self._look_again())
        self.cells.subscribe(self._written)
        self.column_titles.subscribe(self._written)

    @property
    def row_ids(self) -> list[str]:
        return self._rows.ids

    @property
    def column_ids(self) -> list[str]:
        return self._columns.ids

    @property
    def returned(self) -> set[str]:
        """The rows and columns that one member deleted while another wrote in them."""
        return self._removed - self._hidden_ids()

    @property
    def titles(self) -> list[str]:
        return [cell_text(self.column_titles.get(column)) for column in self.column_ids]

    @property
    def rows(self) -> list[list[str]]:
        cells, columns = dict(self.cells), self.column_ids
        return [[cell_text(cells.get(f"{row}/{each}")) for each in columns] for row in self.row_ids]

    def search_text(self) -> str:
        parts = self.cells, self.column_titles
        rivals = [
            cell_text(v) for part in parts for key in part.contested() for v in part.rivals(key)
        ]
        return "\n".join(" ".join(row) for row in [self.titles, *self.rows, rivals])

    @hook
    async def collisions(self) -> list[Collision]:
        return list(islice(collisions_in(self), limits.MAX_COLLISIONS_LISTED))

    def undo(self) -> bool:
        return self._undoing.undo(super().undo)

    def redo(self) -> bool:
        return self._undoing.redo(super().redo)

    async def start_afresh(self, original: Self) -> None:
        titles = dict(zip(self.column_ids, self.titles, strict=True))
        del self.row_order[:], self.column_order[:]
        for part in (self.cells, self.column_titles, self.removed):
            part.acknowledge(part.unacknowledged())
            for key in list(part):
                del part[key]
        self.column_order.extend(titles)
        self.column_titles.update(titles)
        self._look_again()

    def cell(self, row: int, column: Column) -> str:
        return cell_text(self.cells.get(self._key(row, column)))

    def rivals(self, row: int, column: Column) -> list[str]:
        """Other values that teammates gave a cell while they could not see this one."""
        key = self._key(row, column)
        others = dict.fromkeys(cell_text(value) for value in self.cells.rivals(key))
        return [value for value in others if value != cell_text(self.cells.get(key))]

    def set_cell(self, row: int, column: Column, value: object) -> None:
        """Write a cell, adding rows and columns to reach it. This also settles its rivals."""
        index = self._index(column)
        self._write(row, index, [[value]])
        self._record_cell(row, index)

    def enter(self, row: int, column: int, value: str, over: str) -> None:
        """Write what was typed `over` a value. One that has arrived since stays as a rival."""
        held = row < len(self.row_ids) and column < len(self.column_ids)
        if not held or self.cell(row, column) in (over, value):
            self.set_cell(row, column, value)
            return
        with self.step():
            self.cells.contest(self._key(row, column), _texts([[value]])[0][0])
        self._record_cell(row, column)

    def enter_title(self, column_id: str, title: str, over: str) -> None:
        """As `enter`. If a teammate has deleted the column meanwhile, it comes back."""
        with self.step():
            if cell_text(self.column_titles.get(column_id)) in (over, title):
                self.column_titles[column_id] = title
            else:
                self.column_titles.contest(column_id, title)
        self.record("title", column=title[:200])

    def touch(self, row_id: str, column_id: str) -> None:
        """Bring back a cell that a teammate deleted while it was being typed in."""
        key = f"{row_id}/{column_id}"
        self.cells.contest(key, cell_text(self.cells.get(key)))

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
                self._rows.insert(at, self._new_id())
            self._write(at, 0, block)
        self.record("add row")
        return at

    def add_column(self, title: str = "", at: int | None = None) -> int:
        """Add a column, by default at the end. Returns its index."""
        at = len(self.column_ids) if at is None else at
        check_size(len(self.row_ids), len(self.column_ids) + 1)
        [[title]] = _texts([[title]])
        column = next(self._common_ids(title)) if title else self._new_id()
        with self.step():
            self._columns.insert(at, column)
            self.column_titles[column] = title
        self.record("add column", column=title[:200])
        return at

    def set_title(self, column: Column, title: str) -> None:
        index, [[title]] = self._index(column), _texts([[title]])
        if index >= len(self.column_ids):
            check_size(len(self.row_ids), index + 1)
        with self.step():
            self._grow(0, index, self._new_ids())
            self._grow(0, index + 1, self._common_ids(title) if title else self._new_ids())
            self.column_titles[self.column_ids[index]] = title
        self.record("title", column=title[:200])

    def promote_first_row(self) -> None:
        """Make the first row the titles of the columns."""
        with self.step():
            for index in range(len(self.column_ids)):
                self.set_title(index, self.cell(0, index))
            self.delete_rows([0])

    def delete_rows(self, rows: Iterable[int]) -> None:
        doomed = set(map(self._rows.at, rows))
        _check_step(len(doomed), "Delete")
        self._remove(doomed)
        self.record("delete row", amount=len(doomed))

    def delete_columns(self, columns: Iterable[Column]) -> None:
        doomed = {self._columns.at(self._index(column)) for column in columns}
        self._remove(doomed)
        self.record("delete column", amount=len(doomed))

    def move_row(self, row: int, to: int) -> None:
        with self.step():
            self._rows.move(row, to)
        self.record("move row")

    def move_column(self, column: Column, to: int) -> None:
        with self.step():
            self._columns.move(self._index(column), to)
        self.record("move column")

    def sort(self, column: Column, descending: bool = False) -> None:
        """Reorder the rows for everyone: numbers by value, then text, and empty cells last."""
        index = self._index(column)
        _check_step(len(self.row_ids), "Sort")
        values = {each: self.cell(row, index) for row, each in enumerate(self.row_ids)}
        if (ids := in_order(values, descending)) != self.row_ids:
            with self.step():
                self._rows.arrange(ids)
        self.record("sort")

    def _record_cell(self, row: int, index: int) -> None:
        title = self.titles[index] or column_letters(index)
        self.record("cell", row=row + 1, column=title[:200], value=self.cell(row, index)[:200])

    def _hidden_ids(self) -> set[str]:
        if self._hidden is None:
            parts = (self.cells, self.column_titles) if self._removed else ()
            keys = (key for part in parts for key in part.unacknowledged())
            self._hidden = self._removed.difference(each for key in keys for each in key.split("/"))
        return self._hidden

    def _look_again(self) -> None:
        self._removed, self._hidden = set(self.removed), None
        self._rows.forget()
        self._columns.forget()

    def _written(self, keys: set[str]) -> None:
        if self._removed and any(_lies_in(key, self._removed) for key in keys):
            self._look_again()

    def _hide(self, ids: set[str]) -> None:
        mark = {"by": self.team.me.id, "name": self.team.me.name, "time": self.team.clock.now()}
        self.removed.update(dict.fromkeys(ids, mark))
        self._look_again()

    def _remove(self, doomed: set[str]) -> None:
        spared = self.returned - doomed
        with self.step():
            for part in (self.cells, self.column_titles):
                part.acknowledge([key for key in part.unacknowledged() if _lies_in(key, doomed)])
            self._hide(doomed)
            for each in sorted(spared - self.returned):  # what had brought it back is deleted
                del self.removed[each]
        self._look_again()

    def _index(self, column: Column) -> int:
        if isinstance(column, int):
            if column < 0:
                raise NotFound(f"There is no column {column}: they count from 0.")
            return column
        if column not in self.titles:
            raise NotFound(f"“{self.name}” has no column {column!r}. It has {self.titles}.")
        return self.titles.index(column)

    def _key(self, row: int, column: Column) -> str:
        column_id = self._columns.at(self._index(column))
        return f"{self._rows.at(row)}/{column_id}"

    def _write(self, row: int, column: int, block: Sequence[Sequence[object]]) -> None:
        if row < 0:
            raise NotFound(f"There is no row {row}: they count from 0.")
        rows, columns = row + len(block), column + max(map(len, block), default=0)
        if rows > len(self.row_ids) or columns > len(self.column_ids):
            check_size(rows, columns)  # before the block is copied
        texts = _texts(block)
        with self.step():
            # Whole rows have their columns by position. Anything else is its writer's own idea.
            self._grow(rows, columns, self._new_ids() if column else self._common_ids())
            column_ids, written = self.column_ids[column:], {}
            for row_id, values in zip(self.row_ids[row:], texts, strict=False):
                for column_id, value in zip(column_ids, values, strict=False):
                    key = f"{row_id}/{column_id}"
                    if value or key in self.cells:
                        written[key] = value
            self.cells.update(written)

    def _grow(self, rows: int, columns: int, column_ids: Iterator[str]) -> None:
        held_rows, held_columns = len(self.row_ids), len(self.column_ids)
        if rows <= held_rows and columns <= held_columns:
            return
        check_size(max(rows, held_rows), max(columns, held_columns))
        _check_step(rows - held_rows, "Add")
        if columns > held_columns:
            self._columns.extend(list(islice(column_ids, columns - held_columns)))
        if rows > held_rows:
            self._rows.extend(list(islice(self._new_ids(), rows - held_rows)))

    def _new_id(self) -> str:
        """Eight characters, since each cell's key holds two ids."""
        return urlsafe_b64encode(bytes.fromhex(self.new_id())[:6]).decode()

    def _new_ids(self) -> Iterator[str]:
        return iter(self._new_id, None)

    def _common_ids(self, title: str = "") -> Iterator[str]:
        """Ids that a teammate would pick too, so that a column which both add is one column."""
        stem = blake2b(title.encode(errors="replace"), digest_size=4).hexdigest() if title else "c"
        used = [*self.column_order, *self.column_titles]
        yield from (each for number in count() if (each := f"{stem}{number}") not in used)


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


def _lies_in(key: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(key.split("/"))


def _texts(block: Sequence[Sequence[object]]) -> list[list[str]]:
    texts = [["" if value is None else str(value) for value in row] for row in block]
    if any(len(text) > limits.MAX_CELL_CHARACTERS for row in texts for text in row):
        raise LimitExceeded(f"A cell holds at most {limits.MAX_CELL_CHARACTERS:,} characters.")
    return texts

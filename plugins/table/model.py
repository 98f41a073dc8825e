"""The table: a map from a row's and a column's id to a cell.

Cells belong to ids, not to places, so an edit follows its row when a teammate moves it.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Self

from live_objects import Collision, NotFound, hook
from plugins.table.cells import cell_text, checked_text, column_letters
from plugins.table.collisions import collisions_in
from plugins.table.limits import MAX_COLLISIONS_LISTED, check_size, check_step
from plugins.table.shape import Column, TableShape
from plugins.table.sorting import in_order


class Table(
    TableShape,
    type="table",
    label="Table",
    icon="ph.table",
    size=(560, 320),
    template_keeps="Column titles",
):
    """Rows and columns that everyone edits. Paste from a spreadsheet."""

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
        return list(islice(collisions_in(self), MAX_COLLISIONS_LISTED))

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
            self.cells.contest(self._key(row, column), checked_text(value))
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
        text, keys = checked_text(value), [self._key(*place) for place in cells]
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
        block = [[checked_text(value) for value in values]]
        with self.step():
            if at != len(self.row_ids):
                self._rows.insert(at, self._new_id())
            self._write(at, 0, block)
        self.record("add row")
        return at

    def set_title(self, column: Column, title: str) -> None:
        index, title = self._index(column), checked_text(title)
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

    def sort(self, column: Column, descending: bool = False) -> None:
        """Reorder the rows for everyone: numbers by value, then text, and empty cells last."""
        index = self._index(column)
        check_step(len(self.row_ids), "Sort")
        values = {each: self.cell(row, index) for row, each in enumerate(self.row_ids)}
        if (ids := in_order(values, descending)) != self.row_ids:
            with self.step():
                self._rows.arrange(ids)
        self.record("sort")

    def _record_cell(self, row: int, index: int) -> None:
        title = self.titles[index] or column_letters(index)
        self.record("cell", row=row + 1, column=title[:200], value=self.cell(row, index)[:200])

    def _key(self, row: int, column: Column) -> str:
        column_id = self._columns.at(self._index(column))
        return f"{self._rows.at(row)}/{column_id}"

    def _write(self, row: int, column: int, block: Sequence[Sequence[object]]) -> None:
        if row < 0:
            raise NotFound(f"There is no row {row}: they count from 0.")
        rows, columns = row + len(block), column + max(map(len, block), default=0)
        if rows > len(self.row_ids) or columns > len(self.column_ids):
            check_size(rows, columns)  # before the block is copied
        texts = [[checked_text(value) for value in values] for values in block]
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

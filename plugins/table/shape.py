"""A table's rows and columns: two movable lists of ids.

Deleting a row or a column hides its id, and acknowledges the writes to it that were seen. One that
was not seen brings it back, as in an observed-remove set.

Undoing an addition deletes too, so that a teammate's writing survives. loro's undo would take the
ids out of the list, and leave no way back to their cells. So each is parked: put back and hidden,
out of undo's sight, until a redo adds it again.
"""

from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import count, islice

from live_objects import Change, List, LiveObject, Map, NotFound, Signal, Unsubscribe
from plugins.table.axis import Axis
from plugins.table.cells import cell_text, checked_text
from plugins.table.limits import MAX_COLUMNS, MAX_ROWS, check_size, check_step
from plugins.table.wired import Wired

Column = int | str
"""A column's index or its title."""


class TableShape(LiveObject):
    row_order = List()
    column_order = List()
    column_titles = Map(keep_rivals=True)
    cells = Map(keep_rivals=True)
    removed = Map()
    kept = Map()
    salts = Map()

    def opened(self) -> None:
        self._removed = set(self.removed)
        self._hidden: set[str] | None = None
        self._derived: Signal[[Change]] = Signal()
        self.wired = wired = Wired(self, self.kept, self.salts)
        wired.changed.add(self._rewired)
        self._rows = Axis(self.row_order, "row", MAX_ROWS, self._hidden_ids, lambda: wired.rows)
        self._columns = Axis(
            self.column_order, "column", MAX_COLUMNS, self._hidden_ids, lambda: wired.columns
        )
        self._parked: list[set[str]] = []  # by each undo that may yet be redone
        self.removed.subscribe(lambda _: self._look_again())
        self.cells.subscribe(self._written)
        self.column_titles.subscribe(self._written)

    def subscribe(self, callback: Callable[[Change], object]) -> Unsubscribe:
        """Also tells of what is shown but not stored, as the parts "wired" and "readings"."""
        stops = super().subscribe(callback), self._derived.add(callback)

        def stop() -> None:
            for each in stops:
                each()

        return stop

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
        titles, wired = self.column_titles, self.wired.columns
        return [
            cell_text(titles.get(each, wired[each].name if each in wired else ""))
            for each in self.column_ids
        ]

    def add_column(self, title: str = "", at: int | None = None) -> int:
        """Add a column, by default at the end. Returns its index."""
        at = len(self.column_ids) if at is None else at
        check_size(len(self.row_ids), len(self.column_ids) + 1)
        title = checked_text(title)
        column = next(self._common_ids(title)) if title else self._new_id()
        with self.step():
            self._columns.insert(at, column)
            self.column_titles[column] = title
        self.record("add column", column=title[:200])
        return at

    def delete_rows(self, rows: Iterable[int]) -> None:
        doomed = set(map(self._rows.at, rows))
        check_step(len(doomed), "Delete")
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

    def undo(self) -> bool:
        if not self.can_redo:
            self._parked.clear()
        before = self._rows.held(), self._columns.held()
        if done := super().undo():
            self._parked.append(self._park(*before))
        return done

    def redo(self) -> bool:
        if not (self.can_redo and self._parked and (ids := self._parked.pop())):
            return super().redo()
        before = self._rows.held(), self._columns.held()
        with self.beyond_undo():
            self._rows.drop(ids)
            self._columns.drop(ids)
            for each in ids:
                self.removed.pop(each, None)
        done = super().redo()
        self._park(*before)  # any that it did not bring back
        return done

    def _park(self, rows: list[object], columns: list[object]) -> set[str]:
        with self.beyond_undo():
            gone = self._rows.put_back(rows) | self._columns.put_back(columns)
            self._hide(gone)
        return gone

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

    def _rewired(self, _rows: set[str], reshaped: bool) -> None:
        if reshaped:
            self._rows.forget()
            self._columns.forget()
        self._derived.notify(Change("wired", False, None))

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

    def _grow(self, rows: int, columns: int, column_ids: Iterator[str]) -> None:
        held_rows, held_columns = len(self.row_ids), len(self.column_ids)
        if rows <= held_rows and columns <= held_columns:
            return
        check_size(max(rows, held_rows), max(columns, held_columns))
        check_step(rows - held_rows, "Add")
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


def _lies_in(key: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(key.split("/"))

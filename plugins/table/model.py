"""The table: a map from a row's and a column's id to a cell.

Cells belong to ids, not to places, so an edit follows its row when a teammate moves it.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from itertools import islice
from typing import Self

from live_objects import Change, Collision, LiveObject, NotFound, Rows, Series, Wire, hook, offers
from plugins.table import ports
from plugins.table.axis import WIRED
from plugins.table.cells import cell_text, checked_text, column_letters
from plugins.table.collisions import collisions_in
from plugins.table.kinds import TableKinds
from plugins.table.limits import MAX_COLLISIONS_LISTED, check_size, check_step
from plugins.table.shape import Column
from plugins.table.times import dated


class Table(
    TableKinds,
    type="table",
    label="Table",
    icon="ph.table",
    size=(560, 320),
    template_keeps="Columns and linked cells",
    own_content=True,
):
    """Rows and columns that everyone edits. Paste from a spreadsheet."""

    accepts = ("rows", "events")

    def opened(self) -> None:
        super().opened()
        self._edition = 0
        self.subscribe(self._count_edition)

    async def run(self) -> None:
        await asyncio.gather(self.wired.run(), self.readings.run())

    @offers("rows")
    def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        return ports.rows(self, follow)

    @offers("series")
    def _series_port(self, follow: bool) -> AsyncIterator[Series]:
        return ports.series(self, follow)

    def offered(self) -> Collection[str]:
        return ("rows", "series") if ports.plotted(self) else ("rows",)

    @hook
    def port_edition(self) -> int:
        return self._edition

    @hook
    def embedded(self) -> list[str]:
        return sorted({link.source for link in self.readings.links.values()})

    @hook
    def row_titles(self) -> list[str]:
        return [each.name for each in self.columns]

    def misfit(self, source: LiveObject) -> str | None:
        offered = set(source.offered())
        if "series" in offered and offered.isdisjoint(self.accepts):
            return (
                f"{source.name} has readings, not rows. To show its latest value, drop it on a "
                f"cell of {self.name}, or use muster cell --link."
            )
        if "rows" in offered and Wire(self.id, "rows") in source.wires:
            return f"{source.name} takes its rows from {self.name}, so they would go round."
        return super().misfit(source)

    def wire(self, source: LiveObject) -> Wire:
        with self.step():
            wire = super().wire(source)
            self.wired.salt(source.id)
        return wire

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
        """The columns stay, and so does each row that has a link, with its first cell as a name."""
        placed = (each for each in self.column_order if isinstance(each, str))
        columns = list(dict.fromkeys(e for e in placed if e in self.column_ids or e[:1] == WIRED))
        titles = {each: self.column_titles[each] for each in columns if each in self.column_titles}
        own = {each for each in self.row_ids if not each.startswith(WIRED)}
        links = {key: self.links[key] for key in self.readings.links if key.split("/")[0] in own}
        linked = {key.split("/")[0] for key in links}
        rows = [each for each in self.row_ids if each in linked]
        firsts = (f"{row}/{column}" for row in rows for column in self.column_ids[:1])
        names = {key: self.cells[key] for key in firsts if key in self.cells}
        hidden = {each: True for each in self._hidden_ids() if each in columns}
        for key in [
            k for k in self.column_settings if k.split("/")[0] not in {*self.column_ids, *columns}
        ]:
            del self.column_settings[key]
        del self.row_order[:], self.column_order[:]
        for part in (self.cells, self.column_titles, self.removed, self.kept, self.links):
            part.acknowledge(part.unacknowledged())
            for key in list(part):
                del part[key]
        self.column_order.extend(columns)
        self.column_titles.update(titles)
        self.row_order.extend(rows)
        self.cells.update(names)
        self.links.update(links)
        self.removed.update(hidden)
        self._look_again()

    @hook
    def leave_team(self) -> None:
        """What was deleted is only hidden, for the sake of undo and merging."""
        hidden = set(self._hidden_ids())
        for part in (self.cells, self.column_titles, self.links, self.column_settings, self.kept):
            for key in [key for key in part if not hidden.isdisjoint(key.split("/")[:2])]:
                del part[key]
        self._rows.drop(hidden)
        self._columns.drop(hidden)
        self.removed.clear()
        self.removed.update({each: True for each in hidden if each.startswith(WIRED)})

    def rivals(self, row: int, column: Column) -> list[str]:
        """Other values that teammates gave a cell while they could not see this one."""
        key = self._key(row, column)
        others = dict.fromkeys(cell_text(value) for value in self.cells.rivals(key))
        return [value for value in others if value != cell_text(self.cells.get(key))]

    def set_cell(self, row: int, column: Column, value: object) -> None:
        """Write a cell, adding rows and columns to reach it. This also settles its rivals."""
        index = self._index(column)
        self._write(row, index, [[self._typed(index, value)]])
        self._record_cell(row, index)

    def enter(self, row: int, column: int, value: str, over: str) -> None:
        """Write what was typed `over` a value. One that has arrived since stays as a rival."""
        held = row < len(self.row_ids) and column < len(self.column_ids)
        if not held or self.link(row, column) or self.cell(row, column) in (over, value):
            self.set_cell(row, column, value)
            return
        key, text = self._key(row, column), self._typed(column, value)
        with self.step():
            self._prepare({key: text})
            self.cells.contest(key, text)
        self._record_cell(row, column)

    def enter_title(self, column_id: str, title: str, over: str) -> None:
        """As `enter`. If a teammate has deleted the column meanwhile, it comes back."""
        with self.step():
            if cell_text(self.column_titles.get(column_id, over)) in (over, title):
                self.column_titles[column_id] = title
            else:
                self.column_titles.contest(column_id, title)
        self.record("title", column=title[:200])

    def touch(self, row_id: str, column_id: str) -> None:
        """Bring back a cell that a teammate deleted while it was being typed in."""
        key = f"{row_id}/{column_id}"
        self.cells.contest(key, cell_text(self.cells.get(key)))

    def link_cell(self, row: int, column: Column, source: LiveObject, channel: str) -> None:
        """Make a cell show a channel's latest value, until something is written in it."""
        link, index = self.readings.link_to(source, channel), self._index(column)
        with self.step():
            self._write(row, index, [[""]])
            self._store({(key := self._key(row, index)): ""})
            self.links[key] = link._asdict()
        self.record("link cell", row=row + 1, source=source.id, channel=channel[:200])

    def paste(self, row: int, column: Column, block: Sequence[Sequence[object]]) -> None:
        """Write a block of cells as one step, adding rows and columns to hold it."""
        self._write(row, self._index(column), block)
        self.record("paste", amount=sum(map(len, block)))

    def fill(self, cells: Iterable[tuple[int, int]], value: object) -> None:
        """Give many cells one value, as one step."""
        text, keys = checked_text(value), [self._key(*place) for place in cells]
        with self.step():
            self._store(dict.fromkeys(keys, text))
        self.record("paste", amount=len(keys))

    def clear(self, cells: Iterable[tuple[int, int]]) -> None:
        chosen = [self._key(*place) for place in cells]
        keys = [key for key in chosen if self.cells.get(key) or key in self.readings.links]
        with self.step():
            self._store(dict.fromkeys(keys or filter(self.wired.fills, chosen), ""))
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
        if (ids := self._sorted_by(self._columns.at(index), descending)) != self.row_ids:
            with self.step():
                self._rows.arrange(ids)
        self.record("sort")

    def _typed(self, index: int, value: object) -> str:
        """Nothing could tell later which day was meant, so a time of day gains its date now."""
        text = checked_text(value)
        for each in self.column_ids[index : index + 1]:
            if not self.is_guessed(each) and (form := self.form(each)).kind == "time":
                return dated(text, self.team.clock.now(), form.zone)
        return text

    def _record_cell(self, row: int, index: int) -> None:
        title = self.titles[index] or column_letters(index)
        self.record("cell", row=row + 1, column=title[:200], value=self.cell(row, index)[:200])

    def _count_edition(self, change: Change) -> None:
        self._edition += change.part != "readings"

    def _write(self, row: int, column: int, block: Sequence[Sequence[object]]) -> None:
        if row < 0:
            raise NotFound(f"There is no row {row}: they count from 0.")
        rows, columns = row + len(block), column + max(map(len, block), default=0)
        if rows > len(self.row_ids) or columns > len(self.column_ids):
            check_size(rows, columns)  # before the block is copied
        texts = [[checked_text(value) for value in values] for values in block]
        self.wired.refuse(
            f"{row_id}/{column_id}"
            for row_id, values in zip(self.row_ids[row : row + len(texts)], texts, strict=False)
            for column_id in self.column_ids[column : column + len(values)]
        )
        with self.step():
            # Whole rows have their columns by position. Anything else is its writer's own idea.
            self._grow(rows, columns, self._new_ids() if column else self._common_ids())
            column_ids, written = self.column_ids[column:], {}
            for row_id, values in zip(self.row_ids[row:], texts, strict=False):
                for column_id, value in zip(column_ids, values, strict=False):
                    key = f"{row_id}/{column_id}"
                    if value or key in self.cells:
                        written[key] = value
            self._store(written)

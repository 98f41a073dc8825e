"""Everybody edits one table. Each value is a unique token."""

from dataclasses import dataclass
from functools import partial

from tests.live_objects.exercise.world import Deed


@dataclass(eq=False, kw_only=True)
class Cell(Deed):
    title: str
    row: str = ""
    over: frozenset[str]
    """The values that its writer saw in its place."""


def values_at(table, row, column):
    return {table.cell(row, column), *table.rivals(row, column)} - {""}


def cells_of(table):
    """Each value and rival, with its row's id and its column's title."""
    return {
        value: (row_id, title)
        for row, row_id in enumerate(table.row_ids)
        for column, title in enumerate(table.titles)
        for value in values_at(table, row, column)
    }


class Cells:
    def __init__(self, world):
        self.world, self.chance = world, world.chance
        self.written = {}
        self.done_with = set()
        """The values that somebody who saw them has changed or deleted."""
        self.steps = {self.edit: 6}

    async def set_up(self, team):
        table = team.create("table", "Roll")
        for title in ("Who", "Where"):
            table.add_column(title)
        for _ in range(2):
            table.add_row()

    async def edit(self):
        """Several at once, so that they collide even where the network is whole."""
        for index in self.world.running:
            table = await self.world.crew[index].get("Roll")
            edits = {self._write: 5, self._new_column: 1, self._delete: 2, self._reorder: 1}
            (edit,) = self.chance.choices(list(edits), list(edits.values()))
            (edit if table.row_ids and table.titles else self._new_column)(index, table)

    def _write(self, index, table, column=None):
        row = self.chance.randrange(len(table.row_ids) + 1)
        column = self.chance.randrange(len(table.titles)) if column is None else column
        over = frozenset(values_at(table, row, column) if row < len(table.row_ids) else ())
        cell = self.world.deed(index, Cell, title=table.titles[column], over=over)
        table.set_cell(row, column, token := f"<{cell.n}>")
        cell.row, self.written[token] = table.row_ids[row], cell
        self.done_with |= over

    def _new_column(self, index, table):
        title = self.chance.choice(["Radio", "Team", "Notes", "Time"])
        if self.chance.random() < 0.5:
            table.add_column(title)
        else:
            table.set_title(len(table.titles), title)
        self._write(index, table, len(table.titles) - 1)

    def _delete(self, _index, table):
        before = cells_of(table)
        rows, columns = range(len(table.row_ids)), range(len(table.titles))
        if self.chance.random() < 0.7:
            delete = partial(table.delete_rows, rows := [self.chance.choice(rows)])
        else:
            delete = partial(table.delete_columns, columns := [self.chance.choice(columns)])
        doomed = {value for r in rows for c in columns for value in values_at(table, r, c)}
        delete()
        assert cells_of(table).keys() == before.keys() - doomed, "a deletion took other cells"
        self.done_with |= doomed

    def _reorder(self, _index, table):
        rows, columns = len(table.row_ids), len(table.titles)
        match self.chance.randrange(3):
            case 0:
                table.sort(self.chance.randrange(columns))
            case 1:
                table.move_row(self.chance.randrange(rows), self.chance.randrange(rows))
            case 2:
                table.move_column(self.chance.randrange(columns), self.chance.randrange(columns))

    async def check(self):
        tables = [await team.get("Roll") for team in self.world.crew]
        views = [(table.titles, table.rows, cells_of(table)) for table in tables]
        assert all(view == views[0] for view in views), "tables differ"
        shown = views[0][2]
        for token, cell in self.written.items():
            if token in shown:
                assert shown[token] == (cell.row, cell.title), f"a cell strayed: {cell}"
                assert not cell.over & shown.keys(), f"a changed value came back: {cell}"
            else:
                assert token in self.done_with or not cell.kept, f"a cell was lost: {cell}"

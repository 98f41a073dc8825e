"""A table's collisions: rival cells and titles, and work in a row or column that was deleted."""

from collections.abc import Iterator
from functools import partial

from live_objects import Choice, Collision, Map, Member
from plugins.table.cells import cell_text, column_letters
from plugins.table.shape import TableShape

_NAME_CHARACTERS = 250


def collisions_in(table: TableShape) -> Iterator[Collision]:
    titles, cells = table.column_titles.contested(), table.cells.contested()
    returned = table.returned
    if not (titles or cells or returned):
        return
    rows = {each: at for at, each in enumerate(table.row_ids)}
    columns = {each: at for at, each in enumerate(table.column_ids)}
    names = [
        f"“{title[:60]}”" if title else column_letters(at) for at, title in enumerate(table.titles)
    ]
    for each, at in columns.items():
        if each in returned:
            yield _returned(table, each, f"Column {names[at]}", (-1, at))
        if each in titles:
            choices = _versions(table, table.column_titles, each) + _split(table, each)
            yield Collision(f"Column {column_letters(at)} was given two titles.", choices, (-1, at))
    for each, at in rows.items():
        if each in returned:
            yield _returned(table, each, f"Row {at + 1}", (at, -1))
    places = {
        (rows[row], columns[column]): key
        for key in cells
        for row, _, column in [key.partition("/")]
        if row in rows and column in columns
    }
    for (row, column), key in sorted(places.items()):
        if len(choices := _versions(table, table.cells, key)) > 1:
            summary = f"Row {row + 1} of {names[column]} was written twice at once."
            yield Collision(summary, choices, (row, column))


def _versions(table: TableShape, part: Map, key: str) -> tuple[Choice, ...]:
    """The value that is shown comes first."""
    writers: dict[str, Member | None] = {cell_text(part.get(key)): None}
    for member, value in part.writes(key):
        writers[cell_text(value)] = member

    def use(text: str) -> None:
        with table.step():
            part[key] = text
        table.record("settle", value=text[:200])

    return tuple(Choice.version(by, text, partial(use, text)) for text, by in writers.items())


def _returned(table: TableShape, id_: str, what: str, place: tuple[int, int]) -> Collision:
    mark, is_row = table.removed.get(id_), place[1] < 0
    deleter = str(mark.get("name") if isinstance(mark, dict) else "someone")[:_NAME_CHARACTERS]
    keys = (
        (f"{id_}/{each}" for each in table.column_ids)
        if is_row
        else (f"{each}/{id_}" for each in table.row_ids)
    )
    writes = [
        *table.column_titles.writes(id_),
        *(w for key in keys for w in table.cells.writes(key)),
    ]
    editors = " and ".join(sorted({member.name for member, _ in writes if member})) or "someone"

    def keep() -> None:
        with table.step():
            table.removed.pop(id_, None)
        table.record("settle")

    def delete() -> None:
        if id_ in (ids := table.row_ids if is_row else table.column_ids):
            (table.delete_rows if is_row else table.delete_columns)([ids.index(id_)])

    summary = f"{what} is back: {deleter} deleted it while {editors} wrote in it."
    return Collision(summary, (Choice("Keep it", keep), Choice("Delete it", delete)), place)


def _split(table: TableShape, column: str) -> tuple[Choice, ...]:
    """Where both made the column, each may have meant another: give the second theirs."""
    shown = table.column_titles.get(column)
    others = [each for each in table.column_titles.writes(column) if each[1] != shown]
    other, title = others[0]
    if other is None or len(others) > 1 or table.column_order.count(column) < 2:
        return ()

    def split() -> None:
        if column not in table.column_ids:
            return
        with table.step():
            at = table.add_column(cell_text(title), table.column_ids.index(column) + 1)
            cells = {}
            for row in table.row_ids:
                writes = table.cells.writes(key := f"{row}/{column}")
                if theirs := [value for member, value in writes if member == other]:
                    cells[f"{row}/{table.column_ids[at]}"] = theirs[0]
                    cells[key] = next((value for member, value in writes if member != other), "")
            table.cells.update(cells)
            table.column_titles[column] = shown

    return (Choice("Make two columns", split),)

"""What a table offers: its rows, and a series if it has times and numbers."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import ExitStack, aclosing

from live_objects import Column, MusterError, Rows, Series
from plugins.table.filters import value_of
from plugins.table.kinds import TableKinds


async def rows(table: TableKinds, follow: bool) -> AsyncGenerator[Rows, None]:
    await table.ready()
    async with aclosing(_deltas(table, follow, readings=True)) as batches:
        async for batch in batches:
            yield batch


def plotted(table: TableKinds) -> bool:
    return {"time", "number"} <= {table.form(each).kind for each in table.column_ids}


async def series(table: TableKinds, follow: bool) -> AsyncGenerator[Series, None]:
    """Rows at the time in the first column of times. A row that is edited comes again."""
    import numpy as np

    await table.wired.ready()
    if follow and not plotted(table):  # a view shows this; a lone look just finds no readings
        raise MusterError(
            f"{table.name} needs a column of times, such as 2027-01-31 14:30, and one of numbers."
        )
    sent: dict[str, object] = {}
    async with aclosing(_deltas(table, follow, readings=False)) as batches:
        async for batch in batches:
            clock = next((each for each in batch.columns if each.kind == "time"), None)
            numbers = [each for each in batch.columns if each.kind == "number"]
            fresh = []
            for key, row in batch.changed.items():
                if clock and (time := value_of(clock, row.get(clock.name, ""))) is not None:
                    values = [time, *(value_of(each, row.get(each.name, "")) for each in numbers)]
                    if sent.get(key) != values:
                        fresh.append(values)
                    sent[key] = values
            if fresh and numbers:
                times, *columns = np.array(sorted(fresh, key=lambda row: row[0]), float).T.copy()
                named = {each.name: held for each, held in zip(numbers, columns, strict=True)}
                yield Series(times, named, {each.name: each.unit for each in numbers if each.unit})


async def _deltas(table: TableKinds, follow: bool, readings: bool) -> AsyncGenerator[Rows, None]:
    """A linked value is of now, and not of its row's time, so a series does without `readings`."""
    changed, touched = asyncio.Event(), set[str]()

    def touch(keys: Iterable[str], *_: object) -> None:
        touched.update(key.partition("/")[0] for key in keys)
        changed.set()

    def read(ids: Iterable[str]) -> dict[str, dict[str, str]]:
        names = [(id_, each.name) for id_, each in zip(column_ids, columns, strict=True)]
        return {
            row: {
                name: text
                for column, name in names
                if (text := table.text_at(row, column))
                and (readings or not table.link_at(f"{row}/{column}"))
            }
            for row in ids
        }

    with ExitStack() as stack:
        stack.callback(table.cells.subscribe(touch))
        stack.callback(table.wired.changed.add(touch))
        stack.callback(table.readings.changed.add(touch))
        stack.callback(table.subscribe(lambda _: changed.set()))
        columns: list[Column] = table.columns
        column_ids, row_ids, known = table.column_ids, table.row_ids, set(table.row_ids)
        yield Rows(columns, read(row_ids), whole=True)
        while follow:
            await changed.wait()
            changed.clear()
            before, edited = known, touched.copy()
            touched.clear()
            if table.row_ids is not row_ids:
                row_ids, known = table.row_ids, set(table.row_ids)
                edited = {each for each in row_ids if each not in before} | edited
            if (table.column_ids, now := table.columns) != (column_ids, columns):
                column_ids, columns = table.column_ids, now
                yield Rows(columns, read(row_ids), whole=True)
                continue
            removed = [] if before is known else sorted(before - known)
            if (edited := edited & known) or removed:
                ordered = edited if len(edited) < 2 else filter(edited.__contains__, row_ids)
                yield Rows(columns, read(ordered), removed)

"""A table on paper."""

from live_objects import Page
from plugins.table.looks import filtered, shown, summary
from plugins.table.model import Table


async def draw(table: Table, page: Page) -> str:
    await table.ready()
    columns, passing = table.columns, filtered(table, page.settings)
    rows = {
        at: [shown(table, table.row_ids[at], each) for each in table.column_ids] for at in passing
    }
    ticks = [at for at, each in enumerate(columns) if each.kind == "tick"]
    for row in rows.values():
        for at in ticks:
            if (ticked := columns[at].value(row[at])) is not None:
                row[at] = "☑" if ticked else "☐"
    for (at, column), link in table.linked().items():
        if at in rows:
            reading = table.readings.of(link)
            stale = ", stale" * reading.freshness.is_stale(page.time)
            rows[at][column] = f"{rows[at][column]} ({reading.age(page.time)}{stale})".strip()
    html = page.table([[each.name for each in columns], *rows.values()])
    remarks = summary(table, page.settings, passing)
    return html + (page.note(remarks) if remarks else "")

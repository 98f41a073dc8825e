"""A table on paper."""

from live_objects import Page
from plugins.table.cells import column_letters
from plugins.table.model import Table


def draw(table: Table, page: Page) -> str:
    titles = [title or column_letters(index) for index, title in enumerate(table.titles)]
    return page.table([titles, *table.rows])

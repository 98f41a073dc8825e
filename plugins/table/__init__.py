"""A table whose cells merge one by one, and whose rows and columns move."""

from functools import partial

from live_objects import (
    ENCODING,
    SEPARATORS,
    SHEET,
    SHEET_SUFFIXES,
    Option,
    Plugin,
    Reader,
    View,
    Writer,
)
from plugins.table.files import fits, write
from plugins.table.model import Table

_TITLES = Option("titles", "Column titles", "Whether the first row has them", ("yes", "no"))
_VALUES = Option(
    "values", "Numbers and dates", "As the sheet shows them, or as stored", ("shown", "stored")
)

plugin = Plugin(
    types=[Table],
    views=[
        View("table", "Table", "plugins.table.view:TableView", paper="plugins.table.paper:draw")
    ],
    readers=[
        Reader(
            "table",
            "Table",
            "plugins.table.files:read",
            suffixes=(".csv", ".tsv"),
            fits=partial(fits, (".csv", ".tsv")),
            options=[
                Option("delimiter", "Separator", "What lies between cells", tuple(SEPARATORS)),
                _TITLES,
                ENCODING,
            ],
        ),
        Reader(
            "table",
            "Spreadsheet",
            "plugins.table.sheets:read_sheet",
            suffixes=SHEET_SUFFIXES,
            fits=partial(fits, SHEET_SUFFIXES),
            options=[SHEET, _TITLES, _VALUES],
        ),
        Reader(
            "table",
            "Parquet table",
            "plugins.table.sheets:read_parquet",
            suffixes=(".parquet",),
            fits=partial(fits, (".parquet",)),
        ),
    ],
    writers=[
        Writer("table", "csv", ".csv", partial(write, "csv")),
        Writer("table", "tsv", ".tsv", partial(write, "tsv")),
        Writer("table", "xlsx", ".xlsx", "plugins.table.sheets:write_xlsx"),
        Writer("table", "parquet", ".parquet", "plugins.table.sheets:write_parquet"),
    ],
)

__all__ = ["Table", "plugin"]

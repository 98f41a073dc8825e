"""A table whose cells merge one by one, and whose rows and columns move."""

from live_objects import ENCODING, SEPARATORS, Option, Plugin, Reader, View, Writer
from plugins.table.files import fits
from plugins.table.model import Table

plugin = Plugin(
    types=[Table],
    views=[View("table", "Table", "plugins.table.view:TableView")],
    readers=[
        Reader(
            "table",
            "Table",
            "plugins.table.files:read",
            suffixes=(".csv", ".tsv"),
            fits=fits,
            options=[
                Option("delimiter", "Separator", "What lies between cells", tuple(SEPARATORS)),
                Option("titles", "Column titles", "Whether the first row has them", ("yes", "no")),
                ENCODING,
            ],
        )
    ],
    writers=[
        Writer.csv("table", "plugins.table.files:rows_by_id"),
        Writer.csv("table", "plugins.table.files:rows_by_id", format="tsv"),
    ],
)

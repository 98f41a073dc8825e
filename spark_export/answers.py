"""Prints a query's rows for a person, a spreadsheet or a program. Times are ISO 8601."""

import csv
from collections.abc import Iterator
from typing import TextIO

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, NumericType, StringType, TimestampType
from rich.console import Console
from rich.table import Table
from rich.text import Text

from spark_export import limits
from spark_export.report.wording import printable

_ISO = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_csv(answer: DataFrame, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(answer.columns)
    textual = [isinstance(each.dataType, StringType) for each in answer.schema]
    for row in _texts(answer):
        # A teammate's name must not become a formula in the analyst's spreadsheet.
        writer.writerow(
            f"'{cell}" if text and cell.startswith(_FORMULA_STARTS) else cell
            for cell, text in zip(row, textual, strict=True)
        )


def as_json(answer: DataFrame, out: TextIO) -> None:
    """One object a line."""
    options = {"ignoreNullFields": "false", "timestampFormat": _ISO}
    for (line,) in answer.select(F.to_json(F.struct("*"), options)).toLocalIterator():
        print(line, file=out)


def as_table(answer: DataFrame, out: TextIO) -> None:
    table = Table(box=None)
    for each in answer.schema:
        numeric = isinstance(each.dataType, NumericType)
        table.add_column(Text(each.name), justify="right" if numeric else "left", overflow="fold")
    rows = list(_texts(answer.limit(limits.SHOWN_ROWS + 1)))
    for row in rows[: limits.SHOWN_ROWS]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if len(rows) > limits.SHOWN_ROWS:
        table.caption = f"The first {limits.SHOWN_ROWS:,} rows; --format csv gives all."
    Console(file=out).print(table)


def _texts(answer: DataFrame) -> Iterator[tuple[str, ...]]:
    def text(name: str, kind: DataType) -> Column:
        value = F.date_format(name, _ISO) if isinstance(kind, TimestampType) else F.col(name)
        return F.coalesce(value.cast("string"), F.lit(""))

    # A query's own column names may repeat, or hold dots.
    numbered = answer.toDF(*(f"c{index}" for index in range(len(answer.columns))))
    return numbered.select(
        [text(each.name, each.dataType) for each in numbered.schema]
    ).toLocalIterator()

"""Spreadsheets and Parquet files in, and xlsx out."""

import io
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from typing import Any

from live_objects import Contents, MusterError, Sheet, open_sheet, wording
from plugins.table import limits
from plugins.table.cells import column_letters
from plugins.table.files import contents_of, gather
from plugins.table.model import Table
from plugins.table.sheet_looks import looks

# No leading zero, plus sign or exponent, and no more digits than Excel shows without one.
_PLAIN_NUMBER = re.compile(r"(?!-0\.?0*$)-?(?:0|[1-9][0-9]{0,10})(?:\.([0-9]+))?")
_KEPT_DIGITS = 15
_COLUMN_WIDTHS = range(9, 61)
_PARQUET_BYTES = 256_000_000


def read_sheet(path: Path, options: Mapping[str, str]) -> Contents:
    values = options.get("values") or "shown"
    if values not in ("shown", "stored"):
        raise MusterError("--values is shown or stored.")
    with open_sheet(path, options.get("sheet", "")) as sheet:
        if sheet.height > 2 * limits.MAX_ROWS:
            raise limits.too_large(f"The sheet “{sheet.name}” has {sheet.height:,} rows.")
        numbers: list[int] = []

        def filled() -> Iterator[list[str]]:
            for number, row in enumerate(sheet.rows):
                if any(map(str.strip, row)):
                    limits.check_size(0, len(row))
                    numbers.append(number)
                    yield row

        rows = gather(filled(), blank_rows=True)
    notes = ["Read as a table.", *sheet.notes]
    if values == "shown":
        notes += _show(path, sheet, dict(zip(numbers, rows, strict=True)))
    return contents_of(rows, options, notes, {"sheet": sheet.name, "values": values})


def _show(path: Path, sheet: Sheet, rows: dict[int, list[str]]) -> list[str]:
    """Make the cells look as they did, and say so: a format may round, or hide a time."""
    changes = []
    try:
        for look in looks(path, sheet):
            row, at = rows.get(look.row, []), look.column - sheet.left
            if 0 <= at < len(row) and row[at] and (text := look.of(row[at])) != row[at]:
                changes.append((look, row, at, text[: limits.MAX_CELL_CHARACTERS]))
    except Exception:  # the readers of zip, XML and xls have no errors in common
        return ["Numbers and dates are as they are stored: their formats could not be read."]
    if not changes:
        return []
    look, row, at, text = changes[0]
    example = f"{column_letters(look.column)}{look.row + 1}, {text} for {row[at]}"
    for _, row, at, text in changes:
        row[at] = text
    return [
        f"{wording.count(len(changes), 'cell')} as the sheet shows them, such as {example}. "
        "--values stored keeps every digit."
    ]


def read_parquet(path: Path, options: Mapping[str, str]) -> Contents:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file)
            about = parquet.metadata
            limits.check_size(about.num_rows, len(parquet.schema_arrow))
            groups = map(about.row_group, range(about.num_row_groups))
            if sum(group.total_byte_size for group in groups) > _PARQUET_BYTES:
                raise limits.too_large(f"{path.name} unpacks to over {_PARQUET_BYTES // 10**6} MB.")
            body = (
                list(row)
                for batch in parquet.iter_batches(64)
                for row in zip(*map(_texts, batch.columns), strict=True)
            )
            rows = [parquet.schema_arrow.names, *gather(body, blank_rows=True)]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = wording.shortened(wording.one_line(str(error)), 120)
        raise MusterError(f"{path.name} is damaged, cut short or not Parquet: {cause}") from error
    return contents_of(rows, {"titles": "yes"}, ["Read as a table."], {}, captions=False)


def _texts(column: Any) -> list[str]:
    import pyarrow as pa

    def plain(value: object) -> str:
        return value.hex() if isinstance(value, bytes) else str(value)

    try:
        texts = [each or "" for each in column.cast(pa.string()).to_pylist()]
    except pa.ArrowException:  # lists, structs, and bytes that are no text
        return [
            json.dumps(each, default=plain, ensure_ascii=False)
            if isinstance(each, list | dict)
            else plain("" if each is None else each)
            for each in column.to_pylist()
        ]
    if pa.types.is_temporal(column.type):
        return [re.sub(r"(?<=:\d\d)\.0+(?!\d)", "", each) for each in texts]
    return texts


async def write_xlsx(table: Table, follow: bool) -> AsyncIterator[bytes]:
    await table.ready()
    titles = table.titles if any(table.titles) else []
    yield await table.offload(_workbook, table.name, titles, table.exported_rows)


async def write_parquet(table: Table, follow: bool) -> AsyncIterator[bytes]:
    """Every column, as text. That of its series would leave out all but times and numbers."""
    await table.ready()
    yield await table.offload(_parquet, [each.name for each in table.columns], table.exported_rows)


def _parquet(names: list[str], rows: list[list[str]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(len(names))]
    pq.write_table(pa.table(columns, names), out := io.BytesIO())
    return out.getvalue()


def _workbook(name: str, titles: list[str], rows: list[list[str]]) -> bytes:
    """Nothing becomes a formula, link or date. A number is one only if it then looks the same."""
    import xlsxwriter

    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\]", " ", name)[:31].strip("' ") or None)
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        wrapped = book.add_format({"text_wrap": True})
        decimals = [None] + [
            book.add_format({"num_format": "0." + "0" * count}) for count in range(1, _KEPT_DIGITS)
        ]
        for column, title in enumerate(titles):
            _write_text(sheet, 0, column, title, bold)
        for row, cells in enumerate(rows, bool(titles)):
            for column, cell in enumerate(cells):
                number = _PLAIN_NUMBER.fullmatch(cell)
                if number and sum(map(str.isdigit, cell)) <= _KEPT_DIGITS:
                    sheet.write_number(row, column, float(cell), decimals[len(number[1] or "")])
                elif cell:
                    _write_text(sheet, row, column, cell, wrapped if "\n" in cell else text)
        for column, texts in enumerate(zip(*filter(None, [titles, *rows]), strict=True)):
            width = max(max(map(len, texts)) + 2, _COLUMN_WIDTHS[0])
            sheet.set_column(column, column, min(width, _COLUMN_WIDTHS[-1]))
        if titles:
            sheet.freeze_panes(1, 0)
    return out.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
    else:
        sheet.write_string(row, column, text, look)

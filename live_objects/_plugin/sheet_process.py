"""A program that prints a sheet's cells, as lines of JSON: `sheet_process.py FILE ROWS BYTES`.

It prints the sheets' names, reads which one is wanted, and prints its name, size and rows.
calamine lays a sheet out as a full rectangle, so a tiny file can ask for gigabytes, and Rust ends
the process that is refused memory. That process must not be the window's. This one imports nothing
of Muster's, so as to start at once.
"""

import io
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice
from zipfile import BadZipFile, ZipFile

import msgspec

_STORED_DURATION = re.compile(r"PT(\d{2,9})H(\d\d)M(\d\d(?:\.\d+)?)S")
_ROWS_A_WRITE = 200
_HEAD_BYTES = 1 << 20
CELLS = 50_000_000  # from the first cell that holds anything to the last


def cell_text(cell: object) -> str:
    """A stored value, as a CSV would spell it."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime | time):
        return str(cell).removesuffix("000") if cell.microsecond else str(cell)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (cell.days < 0) + text
    return str(cell if isinstance(cell, str | int | date) else getattr(cell, "value", cell))


def _duration(cell: object) -> object:
    """calamine leaves an ods's duration of a day or more as it is stored."""
    if isinstance(cell, str) and (found := _STORED_DURATION.fullmatch(cell)):
        hours, minutes, seconds = map(float, found.groups())
        return timedelta(hours=hours, minutes=minutes, seconds=round(seconds, 3))
    return cell


def _line(row: Sequence[object]) -> str:
    """Most rows of a large sheet are plain numbers, which msgspec spells several times faster."""
    if set(map(type, row)) == {float}:
        numbers = msgspec.json.encode(row)[1:-1].decode() + ","
        if "e" not in numbers and "null" not in numbers:
            return '["' + numbers.replace(".0,", ",")[:-1].replace(",", '","') + '"]'
    return json.dumps(list(map(cell_text, row)))


def _head(path: str) -> io.BytesIO:
    """A copy of an xlsx with only the first rows of each sheet, as calamine parses one whole."""
    with ZipFile(path) as book, ZipFile(copy := io.BytesIO(), "w") as short:
        for name in book.namelist():
            if name.startswith("xl/worksheets/"):
                with book.open(name) as file:
                    rows, end, _ = (head := file.read(_HEAD_BYTES)).rpartition(b"</row>")
                if b"</v>" in rows and b"</sheetData>" not in head:
                    short.writestr(name, rows + end + b"</sheetData></worksheet>")
                    continue
            if name.lower().endswith((".xml", ".rels")):
                short.writestr(name, book.read(name))
    copy.seek(0)
    return copy


def _print_sheet(path: str, most_rows: int) -> None:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_path(path)
    except CalamineError as by_suffix:
        try:
            with open(path, "rb") as file:  # many programs call any workbook .xls
                book = CalamineWorkbook.from_filelike(file)
        except CalamineError:
            raise by_suffix from None
    if most_rows and path.lower().endswith((".xlsx", ".xlsm")):
        with suppress(BadZipFile, CalamineError):  # it is some other workbook under that name
            book = CalamineWorkbook.from_filelike(_head(path))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    print(json.dumps(names), flush=True)
    wanted = json.loads(input())
    shown_first = sorted(sheets, key=lambda each: each.visible != SheetVisibleEnum.Visible)
    for name in [wanted] if wanted else (each.name for each in shown_first):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.start is None and not wanted:
            continue
        if sheet.height * sheet.width > CELLS:
            raise MemoryError
        left = sheet.start[1] if sheet.start else 0
        print(json.dumps([name, sheet.height, left]))
        if sheet.start is not None:
            rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
            if path.lower().endswith(".ods"):
                rows = (list(map(_duration, row)) for row in rows)
            lines = map(_line, islice(rows, most_rows + sheet.start[0] if most_rows else None))
            while some := list(islice(lines, _ROWS_A_WRITE)):
                print("\n".join(some))
        return
    print(json.dumps([None, 0, 0]))


def main() -> None:
    if sys.platform == "linux":
        import resource

        memory, cap = int(sys.argv[3]), resource.getrlimit(resource.RLIMIT_AS)
        if not 0 <= cap[0] < memory:
            resource.setrlimit(resource.RLIMIT_AS, (memory, cap[1]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _print_sheet(sys.argv[1], int(sys.argv[2]))


if __name__ == "__main__":
    main()

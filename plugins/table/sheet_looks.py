"""How a sheet showed its numbers and dates, which calamine does not tell.

xlsx and xls files give each cell a number format. An ods file has the very text that was shown.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from live_objects import Sheet
from plugins.table.limits import MAX_COLUMNS, MAX_ROWS
from plugins.table.number_format import BUILT_IN, shown

_ADDRESS = re.compile(r"([A-Z]{1,3})(\d+)")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_LARGEST_INDEX_BYTES = 16_000_000  # of the list of styles, which is read whole


class Look(NamedTuple):
    row: int
    column: int
    code: str = ""
    text: str = ""

    def of(self, stored: str) -> str:
        return self.text or shown(stored, self.code)


def looks(path: Path, sheet: Sheet) -> Iterator[Look]:
    """Of the cells that may look unlike what they store, counted from A1."""
    if not is_zipfile(path):
        yield from _xls(path, sheet.name)
        return
    with ZipFile(path) as book:
        is_ods = "content.xml" in book.namelist()
        yield from _ods(book, sheet.name) if is_ods else _xlsx(book, sheet.member)


def _xlsx(book: ZipFile, member: str) -> Iterator[Look]:
    if "xl/styles.xml" not in book.namelist() and "xl/workbook.xml" in book.namelist():
        return
    with book.open("xl/styles.xml") as file:
        styles = ElementTree.fromstring(file.read(_LARGEST_INDEX_BYTES))
    known = BUILT_IN | {
        int(each.attrib["numFmtId"]): each.attrib["formatCode"]
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    codes = {
        str(style): code
        for style, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (code := known.get(int(each.get("numFmtId", 0)), "General")) != "General"
    }
    if not codes:
        return
    row, column = 0, -1
    with book.open(member) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}c"):
                column += 1
                if address := _ADDRESS.fullmatch(element.get("r", "")):
                    row, column = int(address[2]) - 1, -1
                    for letter in address[1]:
                        column = (column + 1) * 26 + ord(letter) - ord("A")
                code = codes.get(element.get("s", "0"), "")
                if code and len(element) and element.get("t", "n") in ("n", "d"):
                    yield Look(row, column, code)
            elif element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), -1
                element.clear()


def _xls(path: Path, sheet: str) -> Iterator[Look]:
    import xlrd

    how = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "use_mmap": False}
    with xlrd.open_workbook(path, logfile=io.StringIO(), **how) as book:
        cells = book.sheet_by_name(sheet)
        for row in range(cells.nrows):
            for column, cell in enumerate(cells.row(row)):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    key = book.xf_list[cell.xf_index].format_key
                    own = key > 22 and key in book.format_map and book.format_map[key].format_str
                    if code := BUILT_IN.get(key, own):
                        yield Look(row, column, code)


def _ods(book: ZipFile, sheet: str) -> Iterator[Look]:
    row, wanted = 0, False
    with book.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if element.tag == f"{_ODS}table":
                if wanted:
                    return
                wanted = event == "start" and element.get(f"{_ODS}name") == sheet
            elif element.tag == f"{_ODS}table-row" and event == "end":
                if wanted:
                    rows = int(element.get(f"{_ODS}number-rows-repeated", 1))
                    for column, text in _ods_row(element):
                        for each in range(row, row + min(rows, MAX_ROWS)):
                            yield Look(each, column, text=text)
                    row += rows
                element.clear()


def _ods_row(row: ElementTree.Element) -> Iterator[tuple[int, str]]:
    column = 0
    for cell in row:
        columns = int(cell.get(f"{_ODS}number-columns-repeated", 1))
        if cell.get(_ODS_TYPE, "string") != "string":
            text = "".join(part for each in cell.iterfind("{*}p") for part in each.itertext())
            if text.strip("# "):  # or else its column was too narrow
                for each in range(column, column + min(columns, MAX_COLUMNS)):
                    yield each, text.strip()
        column += columns

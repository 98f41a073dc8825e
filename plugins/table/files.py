"""CSV and tab-separated text, in and out. Cells are kept as they were written."""

import asyncio
import csv
import io
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from live_objects import (
    Contents,
    LimitExceeded,
    MusterError,
    Writer,
    chosen_separator,
    decode_text,
    encoding_notes,
    report_progress,
    separator_name,
    sniff_separator,
    usual_width,
    wording,
)
from plugins.table import limits
from plugins.table.model import Table

_ROW = re.compile(r'(?:(?<![^\n,;\t| ])"[^"]*"|[^\n])+')  # a quoted cell may hold line ends
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n')
_FENCED = re.compile(r"\s*```\w*\n(.*\n)```\s*", re.DOTALL)  # as copied out of a chat
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_CELLS_A_TURN = 2_000
_STALE_LOOK_S = 5


def fits(suffixes: tuple[str, ...], name: str, head: bytes) -> float:
    """Less than a feed's reader gives a file of readings, and more than it gives any other."""
    return 0.4 if name.lower().endswith(suffixes) else 0.0


def read(path: Path, options: Mapping[str, str]) -> Contents:
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise LimitExceeded(
            f"{path.name} is over a table's {limits.MAX_FILE_BYTES // 10**6} MB. "
            "Add it as a feed or a file instead (--type)."
        )
    text, encoding = decode_text(path.read_bytes(), options.get("encoding", ""))
    about_encoding = encoding_notes(text, encoding)
    if "\x00" in text:
        raise MusterError(f"{path.name} is not text. Save it as CSV, or add it as a file.")
    text = text.removesuffix("\x1a")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    separator = chosen_separator(options.get("delimiter", ""))
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or chosen_separator(hint[1])
    separator = separator or _guess_separator(text, path.suffix.lower() == ".tsv")
    name = separator_name(separator)
    notes = [f"Read as a table, separated by {name}.", *about_encoding]

    rows = split_cells(text, separator, notes, blank_rows=False)
    return contents_of(rows, options, notes, {"delimiter": name, "encoding": encoding})


def contents_of(
    rows: list[list[str]],
    options: Mapping[str, str],
    notes: list[str],
    guesses: Mapping[str, str],
    *,
    captions: bool = True,
) -> Contents:
    """Find the titles among a file's rows, whatever its format."""
    if captions and options.get("titles") != "no" and (above := _rows_above_titles(rows)):
        skipped = "; ".join(" ".join(filter(None, row)) for row in rows[:above])
        notes.append(f"Left out above the titles: {skipped[:300]}. Keep it with --titles no.")
        rows = rows[above:]
    width = max(map(_width, rows), default=0)
    limits.check_size(len(rows) - 1, width)
    rows = [(row + [""] * width)[:width] for row in rows]
    numeric = not rows or all(_NUMBER.fullmatch(cell) for cell in rows[0] if cell)
    titled = options.get("titles") or ("no" if numeric else "yes")
    if titled not in ("yes", "no"):
        raise MusterError("--titles is yes or no.")
    titles, body = (rows[0], rows[1:]) if rows and titled == "yes" else ([], rows)
    limits.check_size(len(body), width)
    size = f"{wording.count(len(body), 'row')} of {wording.count(width, 'column')}"
    notes.append(f"{size}, {'with' if titles else 'no'} titles.")
    fill = partial(_append, titles, body, width)
    return Contents(fill, notes=notes, guesses={**guesses, "titles": titled}, sample=rows[:20])


def split_cells(
    text: str, separator: str, notes: list[str] | None = None, *, blank_rows: bool = True
) -> list[list[str]]:
    """Split as spreadsheets do. Text whose quotes do not pair up keeps them as characters."""
    lines = (line.removesuffix("\n") for line in io.StringIO(text))
    dittos = _has_ditto_marks(text, separator)
    try:
        if not dittos:
            return gather(_parse(text, separator), blank_rows)
        why = "A quotation mark alone in a cell is kept as a ditto mark"
    except csv.Error:
        why = "Some quotation marks do not pair up"
    if notes is not None:
        notes.append(f"{why}, so no cell spans two lines.")
    return gather((_split_line(line, separator, dittos) for line in lines), blank_rows)


def _has_ditto_marks(text: str, separator: str) -> bool:
    """Whether every quote that a line leaves open is a whole cell, in a row of the usual width.

    Two such marks would pass for the ends of one cell, which swallows the rows between them.
    """
    if '"' not in text:
        return False
    lines = [line for line in text.split("\n") if line.strip()]
    marked = [line for line in lines if line.count('"') % 2 or _ditto(separator).search(line)]
    width = usual_width(
        _split_line(line, separator) for line in lines[:200] if line not in marked[:200]
    )
    # A quoted separator, ",", also looks like two marks, but then the row comes out too wide.
    return (
        bool(marked)
        and width > 1
        and all(
            len(cells := _split_line(line, separator, dittos=True)) == width
            and '"' in map(str.strip, cells)
            for line in marked
        )
    )


def _ditto(separator: str) -> re.Pattern[str]:
    other = f"[^{re.escape(separator)}]"
    return re.compile(f'(?<!{other}) *" *(?!{other})')


def gather(parsed: Iterable[list[str]], blank_rows: bool) -> list[list[str]]:
    """It stops once no table could hold them, since rows take far more memory than their text."""
    rows, cells = [], 0
    for number, row in enumerate(parsed, 1):
        if not (blank_rows or any(map(str.strip, row))):
            continue
        if max(map(len, row), default=0) > limits.MAX_CELL_CHARACTERS:
            raise LimitExceeded(
                f"Row {number} has a cell of over {limits.MAX_CELL_CHARACTERS:,} characters."
            )
        rows.append(row)
        cells += len(row) - row.count("")
        if len(rows) > 2 * limits.MAX_ROWS or cells > 2 * limits.MAX_CELLS:
            raise limits.too_large(f"That has {cells:,} cells in its first {number:,} rows.")
    return rows


async def write(format: Literal["csv", "tsv"], table: Table, follow: bool) -> AsyncIterator[bytes]:
    await table.ready()
    # Nothing announces that a linked value has gone stale.
    every_s = _STALE_LOOK_S if table.links else None
    plain = Writer.csv(table.type, _rows_by_id, format=format, every_s=every_s).write
    assert callable(plain)
    async for chunk in plain(table, follow):
        yield chunk


def _rows_by_id(table: Table) -> dict[str, list[str]]:
    """So that --follow gives a row again whenever it changes."""
    titles = {"": table.titles} if any(table.titles) else {}
    return titles | dict(zip(table.row_ids, table.exported_rows, strict=True))


async def _append(titles: list[str], body: list[list[str]], width: int, table: Table) -> None:
    """Add rows below those held. Titled columns go under the same title, or beside the rest."""
    held = table.titles if any(table.titles) or table.row_ids else []
    places = list(range(width))
    if titles:
        free: list[str | None] = list(held)
        for index, title in enumerate(titles):
            places[index] = free.index(title) if title in free else len(free)
            free[places[index] : places[index] + 1] = [None]
    across = max(places, default=-1) + 1
    limits.check_size(len(table.row_ids) + len(body), max(across, len(held)))
    for place, title in zip(places, titles, strict=False):
        if place >= len(held):
            table.set_title(place, title)
    batch = _CELLS_A_TURN // max(across, 1)
    for start in range(0, len(body), batch):
        block = body[start : start + batch]
        if places != list(range(across)):
            placed = (dict(zip(places, row, strict=True)) for row in block)
            block = [[row.get(place, "") for place in range(across)] for row in placed]
        table.paste(len(table.row_ids), 0, block)
        report_progress(start, len(body))
        await asyncio.sleep(0)


def _parse(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=separator in ",;"
    )


def _split_line(line: str, separator: str, dittos: bool = False) -> list[str]:
    try:
        return next(_parse(_ditto(separator).sub('""""', line) if dittos else line, separator), [])
    except csv.Error:
        return line.split(separator)


def _guess_separator(text: str, tabs_expected: bool) -> str:
    head = text[:65536]
    if tabs_expected and "\t" in head:
        return "\t"
    # Commas come last in a tie, because they also turn up in numbers and prose.
    candidates = "\t;|," if tabs_expected or "," in head else ",\t;|"
    rows = _ROW.findall(head)[:200]
    return sniff_separator(rows, candidates, rows[:2])


def _rows_above_titles(rows: list[list[str]]) -> int:
    """How many leading rows are a caption: a lone cell, or a comment, above a wider table."""
    usual = Counter(map(_width, rows[:200])).most_common(1)[0][0] if rows else 0
    for index, row in enumerate(rows[:20]):
        if _width(row) > 1 and not (row[0].startswith("# ") and _width(row) < usual):
            return index if usual > 1 else 0
    return 0


def _width(row: list[str]) -> int:
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)

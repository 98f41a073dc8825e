"""A sheet of readings. It is written out as a CSV, and so read by the very same stages."""

import csv
import re
import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from live_objects import SHEET, MusterError, Series, open_sheet
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.formats import fits
from plugins.feed.reading.logfile import read_log

_INSPECTED_ROWS = 200


def inspect(path: Path) -> float:
    """It is a log if a column tells the time and most cells are numbers, and a table if not."""
    context = ParseContext({})
    try:
        with tempfile.TemporaryDirectory(prefix="muster-") as folder:
            text = _as_csv(path, context, Path(folder), _INSPECTED_ROWS)
            numeric = fits(text.name, text.read_bytes()) > 0.5
            _read(text, context)
    except MusterError:
        return 0.1
    return 0.7 if numeric and context.guesses.get("time", "none") != "none" else 0.1


def batches(path: Path, context: ParseContext) -> Iterable[Series]:
    with tempfile.TemporaryDirectory(prefix="muster-") as folder:
        return _read(_as_csv(path, context, Path(folder)), context)


def _as_csv(path: Path, context: ParseContext, folder: Path, most_rows: int = 0) -> Path:
    """A row is a line, so that a note's line is the row of that number."""
    text = folder / "sheet.csv"
    with (
        open_sheet(path, context.option(SHEET.name), most_rows=most_rows) as sheet,
        text.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        for note in sheet.notes:
            context.note(note)
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        for row in islice(sheet.rows, most_rows or None):
            plain = (cells := "".join(row)).isprintable()
            if plain and '"' not in cells:  # several times faster than `writer`
                file.write("\t".join(row if cells else ()) + "\n")
            else:
                writer.writerow(row if plain else [" ".join(cell.split()) for cell in row])
    return text


def _read(text: Path, context: ParseContext) -> Iterable[Series]:
    context.fix(delimiter="tab", encoding="utf-8")
    rows = read_log(text, context)
    notes = (re.sub(r"^(Separator|Encoding): [\w-]+\. ?", "", note) for note in context.notes)
    context.notes[:] = ["Read as a sheet.", *filter(None, notes)]
    return rows

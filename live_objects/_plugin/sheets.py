"""The cells of a sheet in an xlsx, xls or ods file, as text."""

from __future__ import annotations

import json
import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import msgspec

from live_objects import wording
from live_objects._errors import LimitExceeded, MusterError
from live_objects._progress import report_progress

from . import sheet_process
from .archives import open_archive
from .declarations import Option
from .files import read_head

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SHEET = Option("sheet", "Sheet", help="The sheet to read, by its name or number", from_file="one")
_LEAST_MEMORY_BYTES, _MOST_MEMORY_BYTES = 512 << 20, 4 << 30
_MEMORY_PER_BYTE = 24  # a cell of six bytes in an xls is held twice over, in 32 and 40
_LOOK_S = 0.1
_LARGEST_INDEX_BYTES = 16_000_000  # of the list of sheets, which is read whole
# A formula whose result is an empty text is marked t="str".
_NO_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class Sheet:
    name: str
    names: list[str]
    """Of all the file's sheets."""
    height: int
    left: int
    """How many empty columns lie before those in `rows`."""
    rows: Iterator[list[str]]
    """From the top of the sheet, equally long. They can be read once, while the sheet is open."""
    member: str = ""
    """Its XML's name within an xlsx file."""
    notes: tuple[str, ...] = ()
    """What to tell the user about a sheet that is read whole."""


@contextmanager
def open_sheet(path: Path, sheet: str = "", *, most_rows: int = 0) -> Iterator[Sheet]:
    """A sheet by its name or number, or else the first that holds anything. Slow: use a worker."""
    memory = _memory_for(path)
    command = [sys.executable, "-P", sheet_process.__file__, str(path), str(most_rows), str(memory)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
    ):

        def lines() -> Iterator[bytes]:
            yield from (line for line in process.stdout or () if line.endswith(b"\n"))
            if process.wait():
                errors.seek(0)
                raise _refusal(path, memory, errors.read().decode(errors="replace"))

        try:
            printed = lines()
            names = json.loads(_awaited(printed))
            wanted = SHEET.pick({SHEET.name: sheet}, names)[0] if sheet else ""
            assert process.stdin
            process.stdin.write(f"{json.dumps(wanted)}\n".encode())
            process.stdin.close()
            name, height, left = json.loads(_awaited(printed))
            if name is None:
                raise MusterError(f"Every sheet of {path.name} is empty.")
            SHEET.pick({SHEET.name: name}, names)
            member = _member(path, name)
            notes = _notes(path, member) if member and not most_rows else ()
            yield Sheet(name, names, height, left, _rows(printed, height), member, notes)
        finally:
            process.kill()


def _member(path: Path, sheet: str) -> str:
    def index(name: str) -> ElementTree.Element:
        with ZipFile(path) as book, book.open(name) as file:
            return ElementTree.fromstring(file.read(_LARGEST_INDEX_BYTES))

    with suppress(Exception):  # it is no xlsx; the readers of zip and XML have no errors in common
        [listed] = (
            e
            for e in index("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            if e.get("name") == sheet
        )
        [key] = (value for name, value in listed.items() if name.endswith("}id"))
        targets = {e.get("Id"): e.attrib["Target"] for e in index("xl/_rels/workbook.xml.rels")}
        return posixpath.join("/xl", targets[key]).lstrip("/")
    return ""


def _notes(path: Path, member: str) -> tuple[str, ...]:
    """A workbook that a script wrote has formulas that were never worked out."""
    with suppress(KeyError, BadZipFile), ZipFile(path) as book, book.open(member) as file:
        text = b""
        while block := file.read(1 << 20):
            report_progress(0, 0)
            text = text[-1024:] + block
            if b"f" in text and _NO_RESULT.search(text):  # few blocks of numbers have that letter
                return (
                    "Some formulas have no saved result, so their cells are empty. "
                    "Open the file in a spreadsheet program and save it.",
                )
    return ()


def _memory_for(path: Path) -> int:
    """In proportion to what the file holds, so that a tiny one cannot ask for gigabytes."""
    size = path.stat().st_size
    if read_head(path).startswith(b"PK"):
        with open_archive(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    return min(_LEAST_MEMORY_BYTES + _MEMORY_PER_BYTE * size, _MOST_MEMORY_BYTES)


def _awaited(printed: Iterator[bytes]) -> bytes:
    """The next line, which takes as long as parsing the sheet. Cancel is heard meanwhile."""
    pool = ThreadPoolExecutor(1)
    line = pool.submit(next, printed)
    pool.shutdown(wait=False)
    while not wait([line], _LOOK_S).done:
        report_progress(0, 0)
    return line.result()


def _rows(printed: Iterator[bytes], height: int) -> Iterator[list[str]]:
    for number, line in enumerate(printed):
        if not number % 1000:
            report_progress(number, height)
        yield msgspec.json.decode(line)


def _refusal(path: Path, memory: int, printed: str) -> MusterError:
    if not printed or re.search("memory|capacity overflow|limit exceeded", printed, re.I):
        return LimitExceeded(
            f"{path.name} is too large: a sheet may span {sheet_process.CELLS:,} cells, from its "
            f"first to its last, and one in a file of this size take {memory >> 20:,} MB of memory."
        )
    if "password" in printed.lower():
        return MusterError(f"{path.name} is protected by a password. Save a copy without one.")
    cause = wording.shortened(printed.strip().splitlines()[-1].partition(": ")[2], 100)
    return MusterError(f"{path.name} is damaged, cut short or not a spreadsheet ({cause}).")

"""The cells of a sheet in an xlsx, xls or ods file, as text."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from live_objects import wording
from live_objects._errors import LimitExceeded, MusterError

from . import sheet_process
from .declarations import Option

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SHEET = Option("sheet", "Sheet", help="The sheet to read, by its name or number")


@dataclass(frozen=True)
class Sheet:
    name: str
    names: list[str]
    """Of all the file's sheets."""
    height: int
    rows: Iterator[list[str]]
    """From the top of the sheet, equally long. They can be read once, while the sheet is open."""

    @property
    def notes(self) -> list[str]:
        """Which sheet was read, if there are others."""
        others = [f"“{name}”" for name in self.names if name != self.name]
        said = f"Sheet: “{self.name}”. --sheet picks another: {wording.listing(others, 8)}."
        return [said] if others else []


@contextmanager
def open_sheet(path: Path, sheet: str = "", *, most_rows: int = 0) -> Iterator[Sheet]:
    """A sheet by its name or number, or else the first that holds anything. Slow: use a worker."""
    command = [sys.executable, "-P", sheet_process.__file__, str(path), sheet, str(most_rows)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
    ):

        def lines() -> Iterator[bytes]:
            yield from (line for line in process.stdout or () if line.endswith(b"\n"))
            if process.wait():
                errors.seek(0)
                raise _refusal(path, errors.read().decode(errors="replace"))

        try:
            printed = lines()
            said = json.loads(next(printed))
            if said["name"] is None and sheet:
                names = wording.listing((f"“{name}”" for name in said["names"]), 12)
                raise MusterError(f"{path.name} has no sheet “{sheet}”. It has {names}.")
            if said["name"] is None:
                raise MusterError(f"Every sheet of {path.name} is empty.")
            yield Sheet(said["name"], said["names"], said["height"], map(json.loads, printed))
        finally:
            process.kill()


def _refusal(path: Path, printed: str) -> MusterError:
    if not printed or "memory" in printed.lower() or "capacity overflow" in printed:
        return LimitExceeded(
            f"{path.name} is too large: a sheet may span {sheet_process.CELLS:,} cells, from its "
            f"first to its last, and take {sheet_process.MEMORY_BYTES >> 30} GB of memory."
        )
    if "password" in printed.lower():
        return MusterError(f"{path.name} is protected by a password. Save a copy without one.")
    cause = wording.shortened(printed.strip().splitlines()[-1].partition(": ")[2], 100)
    return MusterError(f"{path.name} is damaged, cut short or not a spreadsheet ({cause}).")

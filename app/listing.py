"""Rows as JSON, or as columns for people. A teammate's text is never markup."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from app.running import note
from live_objects.wording import printable


def print_json(value: object) -> None:
    # A pipe on Windows has a legacy encoding, in which a name would turn to question marks.
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    print(json.dumps(value, indent=2, ensure_ascii=not unicode))


def print_rows(rows: Sequence[Mapping[str, Any]], as_json: bool, if_empty: str) -> None:
    if as_json:
        print_json(rows)
    elif not rows:
        note(if_empty)
    else:
        from rich.cells import cell_len

        lines = [[name.replace("_", " ").upper() for name in rows[0]]]
        lines += [[_cell(value) for value in row.values()] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            gaps = (
                " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
            )
            print("  ".join(map(str.__add__, line, gaps)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return printable("" if value is None else str(value))

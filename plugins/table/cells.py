"""A cell's text, and its column's name when that has no title."""

from live_objects import LimitExceeded
from plugins.table.limits import MAX_CELL_CHARACTERS


def cell_text(value: object) -> str:
    return "" if value is None else str(value)[:MAX_CELL_CHARACTERS]


def checked_text(value: object) -> str:
    text = "" if value is None else str(value)
    if len(text) > MAX_CELL_CHARACTERS:
        raise LimitExceeded(f"A cell holds at most {MAX_CELL_CHARACTERS:,} characters.")
    return text


def column_letters(index: int) -> str:
    """A, B, ... Z, AA, as in a spreadsheet."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)

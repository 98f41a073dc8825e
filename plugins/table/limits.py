"""How large a table may be. Long runs of readings belong in a feed."""

from live_objects import LimitExceeded

MAX_ROWS = 20_000
# Undoing a step takes loro a time that grows with the square of the rows that it touched.
MAX_ROWS_AT_ONCE = 3_000
MAX_COLUMNS = 256
MAX_CELLS = 100_000
MAX_CELL_CHARACTERS = 32_767  # as in Excel, so that any of its cells can be pasted
MAX_FILE_BYTES = 16_000_000
MAX_WIRED_COLUMNS = 64
MAX_LINKS = 200
MAX_ROWS_SEARCHED = 200_000  # back through a series, for a channel's latest value
MAX_CHOICES = 100
MAX_SETTING_CHARACTERS = 200  # of a choice, a unit or a filter
MAX_COLLISIONS_LISTED = 1_000  # the rest follow as these are settled


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise too_large(f"That makes {rows:,} rows of {columns:,} columns.")


def too_large(why: str) -> LimitExceeded:
    return LimitExceeded(
        f"{why} A table holds at most {MAX_ROWS:,} rows, {MAX_COLUMNS} columns and "
        f"{MAX_CELLS:,} cells; use a feed or a file for more."
    )


def check_step(rows: int, verb: str) -> None:
    if rows > MAX_ROWS_AT_ONCE:
        raise LimitExceeded(
            f"{verb} at most {MAX_ROWS_AT_ONCE:,} rows at once; that is {rows:,}. "
            f"A file that is dropped on a table may have up to {MAX_ROWS:,}."
        )

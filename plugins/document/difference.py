"""What differs between two texts."""

from collections.abc import Iterator
from difflib import SequenceMatcher

# Matching lines is quadratic at worst; a longer change counts as one stretch.
_MOST_LINES_MATCHED = 2_000


def trimmed(old: str, new: str) -> tuple[int, str, str]:
    """How many characters both start with, and each text without its shared start and end."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return head, old[head : len(old) - tail], new[head : len(new) - tail]


def additions(before: str, after: str) -> Iterator[tuple[int, int]]:
    """The ranges of `after` that are new."""
    start, old, new = trimmed(before, after)
    old_rows, new_rows = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if max(len(old_rows), len(new_rows)) > _MOST_LINES_MATCHED:
        yield start, start + len(new)
        return
    for _tag, low, high, new_low, new_high in SequenceMatcher(
        None, old_rows, new_rows
    ).get_opcodes():
        rows = "".join(new_rows[new_low:new_high])
        skipped, _, added = trimmed("".join(old_rows[low:high]), rows)
        if added:
            yield start + skipped, start + skipped + len(added)
        start += len(rows)


def _shared(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low

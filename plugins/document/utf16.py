"""Positions in code points, which the model counts, and in UTF-16 units, which Qt counts."""

import re
from bisect import bisect_left

_WIDE = re.compile("[\U00010000-\U0010ffff]")


def units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


class Positions:
    """Tracks where the two-unit characters are.

    The model cannot answer for us: by the time it reports a batch of edits it has applied them
    all, while Qt's copy still has to go through them one by one.
    """

    def __init__(self) -> None:
        self._wide: list[int] = []

    def to_qt(self, position: int) -> int:
        return position + bisect_left(self._wide, position)

    def from_qt(self, unit: int) -> int:
        wide = self._wide
        return unit - bisect_left(range(len(wide)), unit, key=lambda index: wide[index] + index)

    def replace(self, position: int, deleted: int, inserted: str) -> None:
        wide, shift = self._wide, len(inserted) - deleted
        after = [each + shift for each in wide[bisect_left(wide, position + deleted) :]]
        new = [position + found.start() for found in _WIDE.finditer(inserted)]
        wide[bisect_left(wide, position) :] = new + after

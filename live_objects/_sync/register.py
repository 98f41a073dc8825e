"""One value that any editor may overwrite, such as an object's name.

Each write names the writes that it replaces. So a later one always wins, whatever clock an
earlier one claimed, and the clock settles only writes that did not see each other.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

Stamp = tuple[int, bytes, int]
"""A clock, a writer, and a place within the entry."""


class Register(Generic[T]):
    def __init__(self) -> None:
        self.standing: dict[bytes, tuple[Stamp, T]] = {}
        self._replaced: set[bytes] = set()

    def write(self, tag: bytes, replaces: Iterable[bytes], stamp: Stamp, value: T) -> None:
        for earlier in replaces:
            self._replaced.add(earlier)
            self.standing.pop(earlier, None)
        if tag not in self._replaced:
            self.standing[tag] = max((stamp, value), self.standing.get(tag, (stamp, value)))

    def winner(self) -> tuple[Stamp, T] | None:
        return max(self.standing.values(), default=None)

"""Sets of sequence numbers, kept as sorted runs."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator

Run = tuple[int, int]
"""The first and the last number."""


class Runs:
    __slots__ = ("runs",)

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        self.runs: list[Run] = []
        for first, last in runs:
            self.add(first, last)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __bool__(self) -> bool:
        return bool(self.runs)

    def __len__(self) -> int:
        return sum(last - first + 1 for first, last in self.runs)

    def __contains__(self, number: int) -> bool:
        at = self._reaching(number)
        # A slice, because a worker may ask while the event loop is adding.
        return any(first <= number <= last for first, last in self.runs[at : at + 1])

    @property
    def last(self) -> int:
        return self.runs[-1][1] if self.runs else 0

    @property
    def unbroken(self) -> int:
        """The number up to which all are present."""
        return self.runs[0][1] if self.runs and self.runs[0][0] <= 1 else 0

    def add(self, first: int, last: int) -> None:
        if first > last:
            return
        start = end = self._reaching(first - 1)
        while end < len(self.runs) and self.runs[end][0] <= last + 1:
            first, last = min(first, self.runs[end][0]), max(last, self.runs[end][1])
            end += 1
        self.runs[start:end] = [(first, last)]

    def __sub__(self, other: Runs) -> Runs:
        left = Runs()
        for first, last in self.runs:
            at = other._reaching(first)
            while at < len(other.runs) and other.runs[at][0] <= last:
                left.add(first, other.runs[at][0] - 1)
                first = other.runs[at][1] + 1
                at += 1
            left.add(first, last)
        return left

    def _reaching(self, number: int) -> int:
        """The index of the first run that ends at or after `number`."""
        return bisect_left(self.runs, number, key=lambda run: run[1])

"""What the readers of one file or link share: its options, each guess, and each unusable line."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from live_objects.wording import printable
from plugins.feed import limits

_EXAMPLES = 5
_EXCERPT_CHARS = 60


class ParseContext:
    def __init__(self, options: Mapping[str, str], *, live: bool = False) -> None:
        self._options, self.live = options, live
        self.decimal_comma = options.get("decimal") in ("comma", ",")
        self.wall_s: Callable[[], float] = time.time  # a source puts its team's host's here
        self.guesses: dict[str, str] = {}  # option name -> the value that was assumed
        self.notes: list[str] = []
        self.counts: Counter[str] = Counter()
        self.utc_offset_s: float | None = None  # of the clock that the times were written in
        self.framed = False  # the lines are packets, whose first value is seldom a time
        self._examples: dict[str, list[str]] = {}

    def option(self, name: str, default: str = "") -> str:
        return self._options.get(name, default)

    def fix(self, **options: str) -> None:
        """Set options that the file's format leaves no choice about."""
        self._options = {**self._options, **options}

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < 100:
            self.notes.append(text)

    def bad_line(self, number: int, line: str, why: str) -> None:
        self.count("bad line{s} skipped", number, line, why)

    def endless_line(self, number: int, line: str) -> None:
        self.bad_line(number, line, f"longer than {limits.LINE_CHARS:,} characters")

    def count(self, what: str, number: int, text: str, why: str) -> None:
        """Count one occurrence of `what`, whose "{s}" stands for a plural ending."""
        self.counts[what] += 1
        examples = self._examples.setdefault(what, [])
        if len(examples) < _EXAMPLES:
            examples.append(f"  line {number}: {why}: {excerpt(text)}")

    def tally(self, what: str, count: int, why: str) -> None:
        """Count occurrences that belong to no one line."""
        self.counts[what] += count
        self._examples.setdefault(what, [f"  {why}"])

    def count_waiting(self, lines: Sequence[tuple[int, str]]) -> None:
        """Count the lines that are held back just now, in place of those that were."""
        what = "line{s} waiting"
        self.counts.pop(what, None)
        self._examples.pop(what, None)
        for number, text in lines:
            self.count(what, number, text, "the next lines will show what it is")

    def totals(self) -> list[str]:
        return [self._total(what) for what in sorted(self.counts)]

    def problems(self) -> list[str]:
        """Each count, followed by its first few examples."""
        return [
            line
            for what, examples in sorted(self._examples.items())
            for line in (f"{self._total(what)}:", *examples)
        ]

    def _total(self, what: str) -> str:
        count = self.counts[what]
        return f"{count:,} {what.format(s='' if count == 1 else 's')}"


def excerpt(text: str) -> str:
    """A short quotation that is safe to print on a terminal."""
    shown = printable(text[:_EXCERPT_CHARS]).strip()
    return f"“{shown}{'…' if len(text) > _EXCERPT_CHARS else ''}”"

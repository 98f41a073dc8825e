"""A three-way comparison of a text: the lines that both sides of a fork changed.

The CRDT has merged them letter by letter. A line that came out as neither side wrote it is what
nobody has read yet.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from loro import Diff, Frontiers, IdSpan, LoroDoc, LoroText, Side, TextDelta

from .authors import Authors
from .documents import guarded
from .forks import Fork, version_at
from .text_edits import WORD

_LETTERS_TRACED = 2_000


@dataclass(frozen=True)
class MergedLine:
    anchor: bytes
    """Of its first character."""
    text: str
    versions: tuple[tuple[int | None, str], ...]
    """What each side had, and the loro peer that wrote it."""


class _Edition:
    """A text, as it differs from the base."""

    def __init__(self, base: str, delta: list[TextDelta]) -> None:
        self._base = base
        self.edits: list[tuple[int, int, str]] = []
        """The start and end in the base of each stretch that was replaced, and by what."""
        at = 0
        for run in delta:
            if isinstance(run, TextDelta.Insert):
                self.edits.append((at, at, run.insert))
            elif isinstance(run, TextDelta.Delete):
                self.edits.append((at, at := at + run.delete, ""))
            elif isinstance(run, TextDelta.Retain):
                at += run.retain
        growth = (len(text) - (end - start) for start, end, text in self.edits)
        self._growth = [0, *accumulate(growth)]

    def within(self, start: int, end: int) -> range:
        """The edits in a block, which none of them straddles."""
        first = bisect_left(self.edits, start, key=lambda edit: edit[0])
        return range(first, bisect_right(self.edits, end, key=lambda edit: edit[0]))

    def block(self, start: int, end: int) -> tuple[int, list[str]]:
        """Where some lines of the base now start, and what they have become."""
        inside, at, pieces = self.within(start, end), start, []
        for low, high, text in self.edits[inside.start : inside.stop]:
            pieces += [self._base[at:low], text]
            at = high
        text = "".join(pieces) + self._base[at:end]
        return start + self._growth[inside.start], text.split("\n")

    def words_cut(self, start: int, end: int) -> set[int]:
        """The starts of the words in a block from which anything was deleted."""
        inside = self.within(start, end)
        cuts = [(a, b) for a, b, _ in self.edits[inside.start : inside.stop] if a < b]
        return {
            word.start()
            for word in WORD.finditer(self._base, start, end)
            if (last := bisect_left(cuts, (word.end(),))) and cuts[last - 1][1] > word.start()
        }


def merged_lines(document: LoroDoc, name: str, fork: Fork, authors: Authors) -> list[MergedLine]:
    versions = [version_at(document, [side]) for side in fork.sides]
    shared = guarded(document.vv_to_frontiers, versions[0].intersection(versions[1]))
    merged = guarded(document.vv_to_frontiers, version_at(document, fork.merged))
    then = guarded(document.fork_at, merged)
    base = guarded(then.fork_at, shared).get_text(name).to_string()

    def edition(frontiers: Frontiers) -> _Edition:
        for container, diff in guarded(then.diff, shared, frontiers).get_diff():
            if getattr(container, "name", None) == name and isinstance(diff, Diff.Text):
                return _Edition(base, diff.diff)
        return _Edition(base, [])

    one, other = (edition(guarded(document.vv_to_frontiers, each)) for each in versions)
    blocks = [
        block
        for block in _blocks(base, sorted(one.edits + other.edits))
        if one.within(*block) and other.within(*block)
        if fork.apart or one.words_cut(*block) & other.words_cut(*block)
    ]
    if not blocks:
        return []
    both, text, found = edition(merged), then.get_text(name), []
    spans = versions[0].sub_iter(versions[1]), versions[1].sub_iter(versions[0])
    for block in blocks:
        start, rows = both.block(*block)
        ours, theirs = one.block(*block)[1], other.block(*block)[1]
        lost = [_odd(each, set(rows)) for each in (ours, theirs)]
        if (mixed := _odd(rows, {*ours, *theirs})) and lost[0] and lost[1]:
            start += sum(len(row) + 1 for row in rows[: mixed.start])
            line = "\n".join(rows[mixed])
            places = range(start, start + len(line))
            writers = [_author(text, places, each, authors) for each in spans]
            texts = "\n".join(ours[lost[0]]), "\n".join(theirs[lost[1]])
            cursor = text.get_cursor(start, Side.Middle)
            anchor = cursor.encode() if cursor else b""
            found.append(MergedLine(anchor, line, tuple(zip(writers, texts, strict=True))))
    return found


def _blocks(base: str, edits: list[tuple[int, int, str]]) -> Iterator[tuple[int, int]]:
    """The lines that were edited. Those whose break was deleted make one block."""
    start = end = -1
    for low, high, _ in edits:
        if low > end:
            if start >= 0:
                yield start, end
            start = base.rfind("\n", 0, low) + 1
        if high > end:
            end = found if (found := base.find("\n", high)) >= 0 else len(base)
    if start >= 0:
        yield start, end


def _odd(rows: list[str], known: set[str]) -> slice | None:
    """From the first row that is not known to the last."""
    odd = [at for at, row in enumerate(rows) if row not in known]
    return slice(odd[0], odd[-1] + 1) if odd else None


def _author(text: LoroText, places: range, side: list[IdSpan], authors: Authors) -> int | None:
    """Who typed on a side at these places, or else did anything on it, if that is one member."""
    cursors = (text.get_cursor(at, Side.Middle) for at in places[:_LETTERS_TRACED])
    letters = [cursor.id for cursor in cursors if cursor and cursor.id]
    typed = [
        span
        for span in side
        if any(
            each.peer == span.peer and span.counter.start <= each.counter < span.counter.end
            for each in letters
        )
    ]
    members = {authors.member(span.peer) for span in typed or side}
    return (typed or side)[0].peer if len(members) == 1 else None

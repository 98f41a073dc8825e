"""Edits to a text, and the small ones that lead from one text to another."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any, NamedTuple

# A time or a number is one word, so that two corrections of it cannot make a third. Scripts that
# put no spaces between words go by the character.
WORD = re.compile(r"[0-9A-Za-z\u00c0-\u0dff\u1e00-\u1fff]+(?:[:.,/-][0-9]+)*|.", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WELL_MATCHED = 200  # from here on difflib ignores spaces, and can pair words that lie far apart
_MOST_MATCHED = 2_000  # matching is quadratic at worst


class TextEdit(NamedTuple):
    """One of three things at a position: characters deleted, inserted, or restyled."""

    position: int
    deleted: int = 0
    inserted: str = ""
    styles: Mapping[str, Any] = {}
    """Of the inserted text; or the styles that changed, where None removes one."""
    restyled: int = 0


def edits_between(old: str, new: str, caret: int = 0) -> list[TextEdit]:
    """Edits to apply in order, which leave alone every line and word that both texts have.

    One may both delete and insert. `caret`, where the change ends in the new text, tells which of
    two like letters is new.
    """
    return list(_edits(old, new, 0, (_LINE, WORD), caret))


def _edits(
    old: str, new: str, at: int, units: tuple[re.Pattern[str], ...], caret: int = 0
) -> Iterator[TextEdit]:
    late = _shared(old[::-1], new[caret:][::-1]) if caret else 0
    head = _shared(old[: len(old) - late], new[: len(new) - late])
    tail = _shared(old[head:][::-1], new[head:][::-1])
    if head + tail == min(len(old), len(new)):
        if old != new:
            yield TextEdit(at + head, len(old) - head - tail, new[head : len(new) - tail])
    elif not units:
        yield TextEdit(at, len(old), new)
    else:
        before, after = units[0].findall(old), units[0].findall(new)
        starts = [at, *(at + end for end in accumulate(map(len, after)))]
        for gone, come in _differences(before, after, range(len(before)), range(len(after))):
            texts = "".join(before[gone.start : gone.stop]), "".join(after[come.start : come.stop])
            yield from _edits(*texts, starts[come.start], units[1:])


def _differences(
    old: list[str], new: list[str], gone: range, come: range
) -> Iterator[tuple[range, range]]:
    """The stretches that differ, within two ranges of lines or words."""
    while gone and come and old[gone[0]] == new[come[0]]:
        gone, come = gone[1:], come[1:]
    while gone and come and old[gone[-1]] == new[come[-1]]:
        gone, come = gone[:-1], come[:-1]
    before, after = old[gone.start : gone.stop], new[come.start : come.stop]
    longer = max(len(gone), len(come))
    anchor = _anchor(before, after) if longer >= _WELL_MATCHED else None
    if anchor is None:
        if longer > _MOST_MATCHED:
            yield gone, come
            return
        for tag, low, high, new_low, new_high in SequenceMatcher(None, before, after).get_opcodes():
            if tag != "equal":
                yield gone[low:high], come[new_low:new_high]
        return
    middle, new_middle = anchor
    yield from _differences(old, new, gone[:middle], come[:new_middle])
    yield from _differences(old, new, gone[middle + 1 :], come[new_middle + 1 :])


def _anchor(before: list[str], after: list[str]) -> tuple[int, int] | None:
    """Where to halve both. As in patience diff, what stands once in each is taken to be the same.

    Of those, the one with the median shift is not part of something that was moved.
    """
    counts, new_counts = Counter(before), Counter(after)
    places = {each: at for at, each in enumerate(after) if counts[each] == new_counts[each] == 1}
    shifts = sorted((places[each] - at, at) for at, each in enumerate(before) if each in places)
    if not shifts:
        return None
    shift, at = shifts[len(shifts) // 2]
    return at, at + shift


def _shared(one: str, other: str) -> int:
    """How many characters two texts start with in common."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low

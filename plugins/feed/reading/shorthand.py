"""Numbers in shorthand: "1.2k" for 1200, and "<0.5" for a reading beyond an instrument's range."""

import re
from collections.abc import Iterable

from plugins.feed import limits
from plugins.feed.reading import cells

MAY_HOLD = re.compile(r"[<>≤≥]|\d[kKMG]\s*$", re.M).search
POWERS = {"k": 3, "K": 3, "M": 6, "G": 9}
_SCALED = re.compile(r"\s*([-+]?\d+(?:[.,]\d+)?)([kKMG])\s*")
_BOUND = re.compile(r"\s*([<>]=?|[≤≥])(.+)")


def multipliers(column: Iterable[str]) -> str:
    """The letters that multiply here. K, M and G may as well be kelvin, molar and gauss."""
    letters, least, most_bare = set(), float("inf"), 0.0
    for cell in column:
        if found := _SCALED.fullmatch(cell):
            letters.add(found[2])
            least = min(least, abs(float(found[1].replace(",", "."))))
        else:
            most_bare = max(most_bare, abs(cells.number(cell) or 0))
    return "kKMG" if len(letters) > 1 or 10 * least < most_bare else "k"


def bound(cell: str) -> str | None:
    """The "<" of "<0.5"."""
    found = _BOUND.fullmatch(cell)
    return found[1] if found and cells.is_number(found[2]) else None


def bound_name(name: str) -> str:
    """The column that keeps each `bound`, beside that of the numbers."""
    return f"{name[: limits.NAME_CHARS - 6]} bound"


def in_full(cell: str, letters: str = "k") -> str:
    """The cell as an ordinary number, or else as it is."""
    if (found := _SCALED.fullmatch(cell)) and found[2] in letters:
        return f"{found[1]}e{POWERS[found[2]]}"
    return cell.strip().removeprefix(mark) if (mark := bound(cell)) else cell

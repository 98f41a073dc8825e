"""The dialect of delimited text: what separates its cells, as the user says or as sniffed."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ._errors import MusterError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}
_SPELLINGS = {**SEPARATORS, "bar": "|", "\\t": "\t"}
_WORD = re.compile(r'"[^"]*"|\S+(?:\s+(?:[AP]M\b|[(\[][^\s()\[\]]+[)\]]))?')
_CELLS_JUDGED = 64


def chosen_separator(option: str) -> str:
    """The character that `--delimiter` names, or nothing if it was not given."""
    chosen = _SPELLINGS.get(option, option)
    if len(chosen) > 1 or chosen in ('"', "\n", "\r"):
        raise MusterError(f"--delimiter must be one character, or {', '.join(SEPARATORS)}.")
    return chosen


def separator_name(separator: str) -> str:
    return next((name for name, each in SEPARATORS.items() if each == separator), separator)


def split_row(line: str, separator: str) -> list[str]:
    """A row's cells. A space does not part a time from its "PM", or a name from its "(unit)"."""
    if separator == " ":
        return [word.strip('"') if word[0] == '"' else word for word in _WORD.findall(line)]
    # Among tabs, a lone quotation mark is an inch or a ditto.
    if '"' not in line or (separator == "\t" and line.count('"') == 1):
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def sniff_separator(
    lines: Sequence[str],
    candidates: str,
    headings: Sequence[str] = (),
    sense: Callable[[list[list[str]]], float] = lambda rows: 1.0,
) -> str:
    """The candidate that cuts most lines into the same number of cells; the first, in a tie.

    `sense` weighs the cells that a candidate gives, for a reader that knows what they should hold.
    """

    def score(separator: str) -> float:
        rows = [split_row(line, separator)[:_CELLS_JUDGED] for line in lines]
        width = usual_width(rows)
        regular = sum(len(row) == width for row in rows) / len(rows)
        heads = sum(len(split_row(line, separator)) == width for line in headings)
        # Spaces also occur inside cells, and any separator that is absent gives one column.
        weight = 0.5 if width == 1 else 0.7 if separator == " " else 1.0
        return weight * sense(rows) * (1 + regular + heads / 8)

    return max(candidates, key=score) if lines else candidates[0]

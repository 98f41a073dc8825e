"""Numbers that loggers write for "no reading", such as -999."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from live_objects import wording
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece

_SENTINELS = (
    *(-999, -999.9, -999.99, -999.25, -9999, -9999.9, -9999.99, -99999, -999999),
    *(2**31 - 1, 9.91e37),
)
_FAR_FROM_ALL = min(map(abs, _SENTINELS)) / 2


class Sentinels:
    """One is a missing value unless its column's readings come at least halfway to it."""

    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._guessing = not context.option("missing")
        self._reach: dict[str, tuple[float, float]] = {}

    def survey(self, piece: ParsedPiece) -> bool:
        """Whether it may hold one. Give it all of a file, before any goes to `blank_each`."""
        return self._guessing and bool(self._suspects([piece]))

    def blank_each(self, pieces: Iterable[ParsedPiece]) -> Iterator[ParsedPiece]:
        blanked: Counter[float] = Counter()
        for piece in pieces:
            for _, name in self._suspects([piece]) if self._guessing else ():
                low, high = self._reach[name]
                values = piece.columns[name]
                marks = [mark for mark in _SENTINELS if not low <= mark / 2 <= high]
                missing = np.isin(values, marks)
                blanked.update(values[missing].tolist())
                cleared = {**piece.columns, name: np.where(missing, np.nan, values)}
                piece = replace(piece, columns=cleared)
            yield piece
        self._tell(blanked)

    def _suspects(self, pieces: Sequence[ParsedPiece]) -> list[tuple[int, str]]:
        """The columns that hold one. Also notes how far each column's readings reach."""
        found = []
        for index, piece in enumerate(pieces):
            for name, values in piece.columns.items():
                if isinstance(values, list):
                    continue
                if len(values) == 1:  # as from a live source, and much quicker without numpy
                    if not abs(value := values.item()) >= _FAR_FROM_ALL:
                        continue
                    low, high = min(0, value), max(0, value)
                else:
                    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
                if float(low) in _SENTINELS or float(high) in _SENTINELS:
                    found.append((index, name))
                    real = values[~np.isin(values, _SENTINELS)]
                    low, high = np.fmin.reduce(real, initial=0), np.fmax.reduce(real, initial=0)
                before = self._reach.get(name, (0.0, 0.0))
                self._reach[name] = min(before[0], low), max(before[1], high)
        return found

    def _tell(self, blanked: Mapping[float, int]) -> None:
        for mark, count in blanked.items():
            if self._context.live:
                why = "a guess from the readings so far (--missing none keeps it)"
                self._context.tally(f"value{{s}} of {mark:.10g} read as missing", count, why)
            else:
                self._context.note(
                    f"Read {mark:.10g} as a mark for a missing value, "
                    f"{wording.count(count, 'time')} (--missing none keeps it)."
                )
        if blanked:
            self._context.guesses["missing"] = ",".join(f"{mark:.10g}" for mark in blanked)

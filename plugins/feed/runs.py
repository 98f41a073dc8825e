"""Notices where elapsed time begins again.

A run ends when a channel's time goes back. Channels that merely take turns over the same times
belong to one run, and so do rows that are only a little out of order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from live_objects import Series
from plugins.feed import limits
from plugins.feed.rows import present, take

_JITTER_S, _JITTER_STEPS = 2.0, 10  # a step back within either is disorder, not a restart,
_MOST = 0.7  # unless it undoes this much of the run


class RunTracker:
    """How far one sender's current run has got."""

    def __init__(self, id: str) -> None:
        self._begin(id)

    def _begin(self, id: str) -> None:
        self.id = id
        self._first, self._peak, self._rows = np.inf, -np.inf, 0
        self._reached: dict[str, float] = {}

    def split(
        self, series: Series, new_id: Callable[[int], str], *, resumed: bool = False
    ) -> Iterator[Series]:
        """The rows, cut at each restart and marked with their run. `new_id` is given the row.

        `resumed` says that the sender was silent, after which any step back is a restart.
        """
        start = 0
        for row in self.restarts(series, resumed=resumed):
            if row:
                yield in_run(take(series, slice(start, row)), self.id)
            self._begin(new_id(start := row))
        self.note(rest := take(series, slice(start, None)) if start else series)
        yield in_run(rest, self.id)

    def note(self, series: Series) -> None:
        """Take rows that are known to belong to it."""
        if len(time := series.time):
            self._first = time[0] if not self._rows else self._first
            self._peak, self._rows = max(self._peak, time.max()), self._rows + len(time)
            if len(self._reached) > limits.CHANNELS:
                self._reached.clear()
            for name, values in series.columns.items():
                if values[-1] is not None and values[-1] == values[-1]:
                    self._reached[name] = time[-1]
                elif len(held := time[present(values)]):
                    self._reached[name] = held[-1]

    def restarts(self, series: Series, *, resumed: bool) -> list[int]:
        time = series.time
        if not len(time) or (time[0] > self._peak and (time[1:] >= time[:-1]).all()):
            return []
        # For each row, the last row that shares a channel with it, or -1 and that channel's time.
        earlier, before = np.full(len(time), -1), np.full(len(time), -np.inf)
        for name, values in series.columns.items():
            if len(rows := np.flatnonzero(present(values))):
                earlier[rows[1:]] = np.maximum(earlier[rows[1:]], rows[:-1])
                before[rows[0]] = max(before[rows[0]], self._reached.get(name, -np.inf))
        before = np.where(earlier < 0, before, time[earlier])
        found: list[int] = []
        first, start = self._first if self._rows else time[0], -self._rows
        for row in np.flatnonzero(time <= before).tolist():
            if found and earlier[row] < start:
                continue
            back, span = before[row] - time[row], before[row] - first
            if resumed and earlier[row] < 0:
                restart = back > 0 or span <= 0
            else:
                jitter = max(_JITTER_S, _JITTER_STEPS * span / max(1, row - start))
                restart = span > 0 and back > min(_MOST * span, jitter)
            if restart:
                found.append(row)
                first, start = time[row], row
        return found


def in_run(series: Series, run: str) -> Series:
    return replace(series, provenance=replace(series.provenance, run=run))

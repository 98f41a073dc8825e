"""One sender's run of one channel, held so that a formula can look its values up."""

from __future__ import annotations

import bisect
import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from live_objects import Freshness, Series
from plugins.rule import limits
from plugins.rule.batches import published_at
from plugins.rule.computing import Floats

CLOCK_ERROR_S = 0.05  # two laptops' rows that are this close are of one moment
_SITTING_S = 600.0  # runs published this close together may be of one trial


class RunKey(NamedTuple):
    member: str
    device: str
    run: str
    relative: bool

    @classmethod
    def of(cls, series: Series) -> RunKey:
        return cls(*series.provenance.sender, series.provenance.run, series.relative)

    @property
    def sender(self) -> tuple[str, str]:
        return self.member, self.device


class RunSpan:
    """When a run was published, on the team's clock."""

    def __init__(self, series: Series) -> None:
        self.key, self.live = RunKey.of(series), series.provenance.taken is not None
        self.began = self.ended = published_at(series) or 0.0

    def note(self, series: Series) -> None:
        time = published_at(series) or 0.0
        self.began, self.ended = min(self.began, time), max(self.ended, time)

    def distance(self, other: RunSpan) -> int:
        """0 if they ran side by side, 1 if they may be of one trial, and otherwise 2."""
        gap_s = max(self.began, other.began) - min(self.ended, other.ended)
        if not (self.live and other.live):
            return 1
        return 0 if gap_s < 0 else 1 if gap_s < _SITTING_S else 2


class Values(NamedTuple):
    """A channel's value for each of some rows.

    Values that were looked up for live rows also say when each was taken, and if it was stale.
    """

    values: Floats
    taken: Floats = None
    stale: Floats = None

    def dated(self) -> Values:
        if self.taken is not None:
            return self
        count = len(self.values)
        return Values(self.values, np.full(count, math.inf), np.zeros(count, bool))


class RunBuffer(RunSpan):
    def __init__(self, series: Series, unit: str) -> None:
        super().__init__(series)
        self.unit, self._freshness = unit, Freshness()
        self._times, self._values = array("d"), array("d")
        # For each batch: its first time, when it was taken, and how long it stayed fresh.
        self._starts, self._taken, self._patience_s = array("d"), array("d"), array("d")

    @property
    def reached(self) -> float:
        return self._times[-1]

    def add(self, series: Series, times: Floats, values: Floats) -> None:
        self.note(series)
        self._freshness.note(series.provenance.taken)
        start, taken = float(times.min()), published_at(series)
        cut = bisect.bisect_right(self._times, start)
        if cut < len(self._times) or (times[1:] < times[:-1]).any():
            times = np.append(self._times[cut:], times)
            order = np.argsort(times, kind="stable")
            times, values = times[order], np.append(self._values[cut:], values)[order]
            del self._times[cut:], self._values[cut:]
        self._times.frombytes(np.asarray(times, np.float64).tobytes())
        self._values.frombytes(np.asarray(values, np.float64).tobytes())
        at = bisect.bisect_right(self._starts, start)
        self._starts.insert(at, start)
        self._taken.insert(at, math.inf if taken is None else taken)
        self._patience_s.insert(at, self._freshness.patience_s)

    def shed(self) -> None:
        if len(self._times) > 2 * limits.HELD_ROWS:
            del self._times[: -limits.HELD_ROWS], self._values[: -limits.HELD_ROWS]
            cut = bisect.bisect_right(self._starts, self._times[0]) - 1
            del self._starts[:cut], self._taken[:cut], self._patience_s[:cut]

    def at_times(self, times: Floats, now: float | None, slack_s: float) -> Values:
        """Its latest values as of times on its own scale, for rows that were taken `now`."""
        held, last = np.frombuffer(self._times), len(self._times) - 1
        rows = held.searchsorted(times, "right") - 1
        if slack_s:
            ahead_s = held[np.minimum(rows + 1, last)] - times
            nearer = (rows < 0) | (ahead_s < times - held[rows])
            rows += (rows < last) & (ahead_s <= slack_s) & nearer
        found = self._look_up(rows, now)
        if found.stale is not None:
            found.stale[held[rows] == times] = False
        return found

    def at_moment(self, now: float, count: int) -> Values:
        """Its latest value as of a moment, for rows whose times are on another scale."""
        batches = bisect.bisect_right(self._taken, now + CLOCK_ERROR_S)
        end = self._starts[batches] if batches < len(self._starts) else math.inf
        return self._look_up(np.full(count, bisect.bisect_left(self._times, end) - 1), now)

    def _look_up(self, rows: Floats, now: float | None) -> Values:
        held, starts, taken = map(np.frombuffer, (self._times, self._starts, self._taken))
        absent, values = rows < 0, np.frombuffer(self._values)[rows]
        values[absent] = math.nan
        if now is None or taken[0] == math.inf:
            return Values(values)
        own = starts.searchsorted(held[rows], "right") - 1
        then, patience_s = taken[own], np.frombuffer(self._patience_s)[own]
        then[absent] = math.inf
        if (stale := now - then > patience_s).any():
            # A value whose successor came promptly was never stale, however late this row is.
            successors = held[np.minimum(rows + 1, len(held) - 1)]
            silent_s = taken[starts.searchsorted(successors, "right") - 1] - then
            stale &= (rows == len(held) - 1) | (silent_s > patience_s)
        return Values(values, then, stale)


def partner(run: RunSpan, ours: Sequence[RunSpan], theirs: Sequence[RunBuffer]) -> RunBuffer | None:
    """Which of another feed's runs has the same zero as one of ours.

    They pair off in order, but for a run whose neighbour is plainly nearer in time.
    """
    ours, theirs = sorted(ours, key=lambda s: s.began), sorted(theirs, key=lambda s: s.began)
    i = j = 0
    while i < len(ours) and j < len(theirs):
        distance = ours[i].distance(theirs[j])
        if j + 1 < len(theirs) and ours[i].distance(theirs[j + 1]) < distance:
            j += 1
        elif i + 1 < len(ours) and ours[i + 1].distance(theirs[j]) < distance:
            i += 1
        elif ours[i] is run:
            return theirs[j]
        else:
            i, j = i + 1, j + 1
    return None

"""The one rule for when a live reading has gone stale."""

from __future__ import annotations

import bisect
from itertools import pairwise
from statistics import median_low

_AT_LEAST_S = 10.0
_INTERVALS = 3  # of the sender's usual pace, so that one lost reading is not a silence
_REMEMBERED = 9
_BURSTS = 3  # and so two pauses, as one alone may have been an outage
_ALIKE = 1.5
_LONGEST_PAUSE_S = 900.0  # or two nights off would excuse a sensor that dies by day


class Freshness:
    """Follows one sender, or one of its channels. All times are on the team's clock."""

    def __init__(self) -> None:
        self._taken: list[float] = []
        self._bursts: list[tuple[float, float]] = []  # the first and last reading of each

    def note(self, taken: float | None) -> None:
        """Give it each batch's `Provenance.taken`, from history too, in any order."""
        if taken is None or taken in self._taken:
            return
        bisect.insort(self._taken, taken)
        del self._taken[:-_REMEMBERED]
        start, end, apart = taken, taken, []
        for first, last in self._bursts:
            if first - _AT_LEAST_S <= taken <= last + _AT_LEAST_S:
                start, end = min(start, first), max(end, last)
            else:
                apart.append((first, last))
        self._bursts = sorted([*apart, (start, end)])[-_BURSTS:]

    @property
    def taken(self) -> float | None:
        """When the newest reading was. None for a recording, which is neither live nor stale."""
        return self._taken[-1] if self._taken else None

    @property
    def patience_s(self) -> float:
        """The longest silence that is usual for this sender."""
        usual_s = median_low([b - a for a, b in pairwise(self._taken)] or [0])
        return max(_AT_LEAST_S, _INTERVALS * usual_s, _ALIKE * self._usual_pause_s())

    def _usual_pause_s(self) -> float:
        """Between bursts. 0 unless the last two were alike, and it has not since sent steadily."""
        if len(self._bursts) < _BURSTS:
            return 0.0
        short_s, long_s = sorted(b[0] - a[1] for a, b in pairwise(self._bursts))
        sending_s = max(last - first for first, last in self._bursts[1:])
        regular = long_s <= min(_ALIKE * short_s, _LONGEST_PAUSE_S)
        return long_s if regular and sending_s <= _INTERVALS * short_s else 0.0

    def age_s(self, now: float) -> float | None:
        return max(0.0, now - self._taken[-1]) if self._taken else None

    def is_stale(self, now: float) -> bool:
        return (self.age_s(now) or 0) > self.patience_s

"""The one rule for when a live reading has gone stale."""

from __future__ import annotations

from collections import deque
from itertools import pairwise
from statistics import median_low

_AT_LEAST_S = 10.0
_INTERVALS = 3  # of the sender's usual pace, so that one lost reading is not a silence
_REMEMBERED = 9


class Freshness:
    """Follows one sender, or one of its channels. All times are on the team's clock."""

    def __init__(self) -> None:
        self._taken: deque[float] = deque(maxlen=_REMEMBERED)

    def note(self, taken: float | None) -> None:
        """Give it each batch's `Provenance.taken`, from history too."""
        if taken is not None and (not self._taken or taken > self._taken[-1]):
            self._taken.append(taken)

    @property
    def taken(self) -> float | None:
        """When the newest reading was. None for a recording, which is neither live nor stale."""
        return self._taken[-1] if self._taken else None

    @property
    def patience_s(self) -> float:
        """The longest silence that is usual for this sender."""
        usual_s = median_low([b - a for a, b in pairwise(self._taken)] or [0])
        return max(_AT_LEAST_S, _INTERVALS * usual_s)

    def age_s(self, now: float) -> float | None:
        return max(0.0, now - self._taken[-1]) if self._taken else None

    def is_stale(self, now: float) -> bool:
        return (self.age_s(now) or 0) > self.patience_s

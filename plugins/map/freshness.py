"""How old a feed's newest position is, without trusting anybody's wall clock.

Arrival alone proves nothing: a track from an hour ago also arrives, when a laptop catches up. But
catching up comes in bursts, while a live receiver trickles in step with this laptop's own timer.
Once that has been seen, every later fix is dated by how far the receiver's clock has moved on.
Until then the age is unknown, and unknown counts as stale.
"""

import math
import sys
import time
from collections.abc import Sequence

_BURST_GAP_S = 0.04  # arrivals closer than this are one burst
_TRICKLE_POSITIONS = 20  # in one arrival
_TRICKLE_SPAN_S = 1.5
_TRICKLE_RUN = 10  # this many in a row are live at any pace, as in a quickened replay
_CLOCKS_AGREE_S = 3.0
_FRESH_S = (10.0, 180.0)  # a position stays live for a few of the feed's intervals, within these


def steady_s() -> float:
    """A monotonic clock that also runs while the laptop sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


class Freshness:
    def __init__(self) -> None:
        self._arrived_s = -math.inf
        self._stamp: float | None = None  # of the newest position, by its source's clock
        self._taken_s: float | None = None  # of the newest position, by our timer
        self._interval_s = 0.0
        self._run = 0

    def arrive(self, stamps: Sequence[float | None], now_s: float, wall_s: float) -> None:
        """Takes the times that a batch of positions claims, oldest first."""
        first, last = stamps[0], stamps[-1]
        waited = now_s - self._arrived_s
        advanced = None if last is None or self._stamp is None else last - self._stamp
        span = 0.0 if first is None or last is None else last - first
        trickled = _BURST_GAP_S <= waited < math.inf and len(stamps) <= _TRICKLE_POSITIONS
        self._run = self._run + 1 if trickled and (advanced is None or advanced > 0) else 0
        if advanced is None:
            in_step = trickled and len(stamps) == 1
        else:
            in_step = trickled and span <= _TRICKLE_SPAN_S and waited / 2 <= advanced <= waited * 2
        # Two clocks that were set apart and agree to seconds are both right.
        agreed = last is not None and abs(wall_s - last) <= _CLOCKS_AGREE_S

        if self._taken_s is not None and advanced is not None and advanced >= 0:
            self._taken_s = min(now_s, self._taken_s + advanced)
        elif advanced is not None:
            self._taken_s = None
        if in_step or agreed or self._run >= _TRICKLE_RUN:
            self._taken_s = now_s
        if in_step:
            # The lesser of two, so that one long silence is not taken for the feed's pace.
            self._interval_s = min(waited, 2 * self._interval_s or waited)
        self._arrived_s, self._stamp = now_s, last

    def adopt(self, age_s: float, now_s: float) -> None:
        """Takes the age from a teammate who timed this very position."""
        if self._taken_s is None:
            self._taken_s = now_s - age_s

    def age_s(self, now_s: float) -> float | None:
        return None if self._taken_s is None else now_s - self._taken_s

    def is_live(self, now_s: float) -> bool:
        age_s = self.age_s(now_s)
        shortest, longest = _FRESH_S
        return age_s is not None and age_s <= min(longest, max(shortest, 2.5 * self._interval_s))

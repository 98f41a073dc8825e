"""Finds a channel's gaps, and pairs the samples of two channels that were not taken together."""

from typing import Any, NamedTuple

import numpy as np

Floats = Any
_GAP_STEPS = 5  # of its ordinary longest, so that jitter and a lost sample or two are no gap


class Samples(NamedTuple):
    time: Floats
    value: Floats


class Pairs(NamedTuple):
    time: Floats
    x: Floats
    y: Floats
    joined: Floats
    """For each pair but the last, whether the next follows it without a gap."""
    paced_by: int | None
    """0 or 1 for the channel whose times these are, or None if they are both's."""
    unpaired: int


def in_order(time: Floats, value: Floats) -> Samples:
    """Those that are not missing, by time."""
    present = np.isfinite(value)
    order = np.argsort(time[present], kind="stable")
    return Samples(time[present][order], value[present][order])


def gaps(time: Floats) -> Floats:
    """For each step from one time to the next, whether samples are plainly missing there."""
    steps = np.diff(time)
    moving = steps[steps > 0]
    usual = np.percentile(moving, 90, method="lower") if len(moving) else 0
    return steps > _GAP_STEPS * usual


def pair(x: Samples, y: Samples) -> Pairs:
    """Each sample of the slower, with the faster's value then, on the line between two of its own.

    So no point is made up for the slower. Nothing is paired across a gap, or beyond an end.
    """
    if np.array_equal(x.time, y.time):
        return Pairs(x.time, x.value, y.value, ~gaps(x.time), None, 0)
    paced_by = int(_step(y.time) > _step(x.time))
    slow, fast = (y, x) if paced_by else (x, y)
    if not len(fast.time):
        return Pairs(fast.time, fast.time, fast.time, gaps(fast.time), paced_by, len(slow.time))
    before = fast.time.searchsorted(slow.time, "right") - 1
    open_after = np.append(gaps(fast.time), True)
    kept = np.flatnonzero((before >= 0) & (~open_after[before] | (fast.time[before] == slow.time)))
    time, own = slow.time[kept], slow.value[kept]
    other = np.interp(time, *fast)
    joined = (np.diff(kept) == 1) & ~gaps(slow.time)[kept[:-1]]
    across, up = (other, own) if paced_by else (own, other)
    return Pairs(time, across, up, joined, paced_by, len(slow.time) - len(kept))


def _step(time: Floats) -> float:
    return float(np.median(np.diff(time))) if len(time) > 1 else np.inf

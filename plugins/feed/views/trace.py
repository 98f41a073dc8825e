"""One column over time, ready to draw at any zoom for the same small cost.

Points arrive in any order and are sealed into sorted blocks. A block has three levels of
detail: its points, and the lowest and highest value in each 512th and each 16th of its span. A
query takes, from each block, the coarsest level whose steps are under a pixel. So no peak is ever
lost, and at most a few blocks are read in full. Only the coarsest level stays in memory.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plugins.feed.rows import Floats
from plugins.feed.views.spill import Points, Spill, SpillSlot

_BLOCK_POINTS = 16_384
_COARSE_STEPS, _FINE_STEPS = 16, 512
_GAP_IN_STEPS = 5  # a silence this many times the usual step is a gap
_SPARSE = 0.2  # a column missing from more rows than this just has a slower rate of its own
_LARGEST = 1e100  # a range must survive arithmetic
_NO_POINTS = Points(np.empty(0), np.empty(0))


class Polyline(NamedTuple):
    time: Floats
    value: Floats
    joined: NDArray[np.bool_]  # whether each point connects to the next


@dataclass(slots=True)
class _Block:
    first: tuple[float, float]
    last: tuple[float, float]
    coarse: Points
    fine: Points | SpillSlot
    full: Points | SpillSlot
    gaps: Floats  # rows of start and end
    longest_step: float
    published: float


class Trace:
    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._sealed: list[_Block] = []
        self._loose: list[Points] = []
        self._loose_count = 0
        self._loose_blocks: list[_Block] | None = []
        self._published = -math.inf
        self._rises = self._falls = False
        self._last_value = math.nan

    @property
    def wanders(self) -> bool:
        """Whether it has gone both up and down, unlike a constant or a counter."""
        return self._rises and self._falls

    def add(self, time: Floats, value: Floats, published: float = 0.0) -> None:
        self._loose.append(Points(time, value))
        self._loose_count += len(time)
        self._loose_blocks = None
        self._published = max(self._published, published)
        if not self.wanders and len(held := value[np.isfinite(value)]):
            run = np.append(self._last_value, held) if len(held) < 3 else held
            self._rises |= bool((run[1:] > run[:-1]).any())
            self._falls |= bool((run[1:] < run[:-1]).any())
            self._last_value = held[-1]
        if self._loose_count >= _BLOCK_POINTS:
            for block in self._cut():
                block.fine, block.full = (
                    self._spill.put(level) if isinstance(level, Points) else level
                    for level in (block.fine, block.full)
                )
                self._sealed.append(block)
            self._loose, self._loose_count, self._published = [], 0, -math.inf

    def forget(self, published_before: float) -> None:
        for block in self._sealed:
            if block.published < published_before:
                for level in (block.fine, block.full):
                    assert isinstance(level, SpillSlot)
                    self._spill.release(level)
        self._sealed = [block for block in self._sealed if block.published >= published_before]

    def extent(self) -> tuple[float, float] | None:
        blocks = self._blocks()
        if not blocks:
            return None
        return min(block.first[0] for block in blocks), max(block.last[0] for block in blocks)

    def line(self, start: float, end: float, pixels: int) -> Polyline:
        """What to draw between two times: at most two points a pixel, and one beyond each edge."""
        pixel = (end - start) / pixels
        blocks = self._around(start, end)
        parts = [self._detail(block, start, end, pixel) for block in blocks]
        time, value = _in_order(parts)
        low, high = int(time.searchsorted(start)), int(time.searchsorted(end, "right"))
        inside = Points(time[low:high], value[low:high])
        if high - low > 2 * pixels:
            # Steps fall on multiples of a pixel, so that the line keeps its shape as it scrolls.
            inside = _envelope(
                inside, (math.floor(start / pixel) + np.arange(pixels + 1.0)) * pixel
            )
        before, after = slice(max(low - 1, 0), low), slice(high, high + 1)
        time = np.concatenate([time[before], inside.time, time[after]])
        value = np.concatenate([value[before], inside.value, value[after]])
        return Polyline(time, value, _joins(time, _gaps(blocks), pixel))

    def sample_near(self, time: float, pixel: float, reach: float) -> tuple[float, float] | None:
        """The sample to show under a crosshair: of those within a pixel, the one that stands out
        most; else the closest, unless the time lies out of reach in a gap or beyond the ends.
        """
        start, end = time - pixel, time + pixel
        blocks = self._around(start, end)
        times, values = _in_order([self._detail(block, start, end, pixel) for block in blocks])
        if not len(times):
            return None
        near = np.flatnonzero((start <= times) & (times <= end))
        if len(near) > 2:
            index = near[np.abs(values[near] - values[near].mean()).argmax()]
        else:
            index = np.abs(times - time).argmin()
        gaps = _gaps(blocks)
        silent = ((gaps[:, 0] < time) & (time < gaps[:, 1])).any()
        if (silent or not times[0] <= time <= times[-1]) and abs(times[index] - time) > reach:
            return None
        return float(times[index]), float(values[index])

    def _blocks(self) -> list[_Block]:
        if self._loose_blocks is None:
            self._loose_blocks = list(self._cut())
        return self._sealed + self._loose_blocks

    def _around(self, start: float, end: float) -> list[_Block]:
        """The blocks that touch a span, and the nearest on each side, by their first time."""
        blocks = self._blocks()
        found = [block for block in blocks if block.last[0] >= start and block.first[0] <= end]
        if earlier := [block for block in blocks if block.last[0] < start]:
            found.append(max(earlier, key=lambda block: block.last))
        if later := [block for block in blocks if block.first[0] > end]:
            found.append(min(later, key=lambda block: block.first))
        return sorted(found, key=lambda block: block.first)

    def _detail(self, block: _Block, start: float, end: float, pixel: float) -> Points:
        if block.last[0] < start or block.first[0] > end:
            time, value = block.last if block.last[0] < start else block.first
            return Points(np.array([time]), np.array([value]))
        span = block.last[0] - block.first[0]
        # A step that straddles the edge of the view could put its peak on the wrong side.
        whole = start <= block.first[0] and block.last[0] <= end
        if whole and span < pixel * _COARSE_STEPS:
            return block.coarse
        level = block.fine if whole and span < pixel * _FINE_STEPS else block.full
        points = self._spill.get(level) if isinstance(level, SpillSlot) else level
        low, high = points.time.searchsorted(start), points.time.searchsorted(end, "right")
        shown = slice(max(low - 1, 0), high + 1)
        return Points(points.time[shown], points.value[shown])

    def _cut(self) -> Iterator[_Block]:
        points = _in_order(self._loose)
        self._loose = [points]
        count = max(1, round(len(points.time) / _BLOCK_POINTS))
        cuts = {len(points.time) * part // count for part in range(1, count)}
        if len(points.time) >= _BLOCK_POINTS:
            # History fills in while new rows arrive; one block must not span both.
            span = points.time[-1] - points.time[0]
            cuts.update((np.flatnonzero(np.diff(points.time) > span / 4) + 1).tolist())
        at = sorted(cuts)
        for time, value in zip(np.split(points.time, at), np.split(points.value, at), strict=True):
            if block := _make_block(time, value, self._published):
                yield block


def _in_order(parts: list[Points]) -> Points:
    time = np.concatenate([_NO_POINTS.time, *(part.time for part in parts)])
    value = np.concatenate([_NO_POINTS.value, *(part.value for part in parts)])
    if (time[1:] < time[:-1]).any():
        order = time.argsort(kind="stable")
        return Points(time[order], value[order])
    return Points(time, value)


def _make_block(time: Floats, value: Floats, published: float) -> _Block | None:
    held = np.flatnonzero(np.abs(value) < _LARGEST)
    if not len(held):
        return None
    points = Points(time[held], value[held])
    broken, longest_step = _long_steps(np.diff(points.time))
    if len(held) > (1 - _SPARSE) * len(time):
        broken |= np.diff(held) > 1
    gaps = np.column_stack([points.time[:-1][broken], points.time[1:][broken]])
    first, last = ((float(points.time[i]), float(points.value[i])) for i in (0, -1))
    coarse, fine = (
        _envelope(points, np.linspace(first[0], last[0], steps, endpoint=False))
        for steps in (_COARSE_STEPS, _FINE_STEPS)
    )
    return _Block(first, last, coarse, fine, points, gaps, longest_step, published)


def _long_steps(steps: Floats) -> tuple[NDArray[np.bool_], float]:
    """Which steps are gaps, and the longest that would not be one."""
    moving = steps[steps > 0]
    if not len(moving):
        return np.zeros(len(steps), bool), 0.0
    rank = int(0.95 * (len(moving) - 1))
    longest = _GAP_IN_STEPS * float(np.partition(moving, rank)[rank])
    long = steps > longest
    # Three long steps in a row are a slower rate, as when a flight computer starts its descent.
    steady = np.flatnonzero(long[:-2] & long[1:-1] & long[2:])
    if len(steady):
        slow = np.unique([steady, steady + 1, steady + 2])
        long[slow] = steps[slow] > _GAP_IN_STEPS * np.median(steps[slow])
    return long, longest


def _envelope(points: Points, edges: Floats) -> Points:
    """Each step's lowest and highest value, at its first and last time, in the order of travel."""
    time, value = points
    if len(time) <= 2 * len(edges):
        return points
    starts = np.append(0, time.searchsorted(edges))
    starts = starts[(np.diff(starts, append=len(time)) > 0)]
    ends = np.append(starts[1:], len(time)) - 1
    low, high = np.minimum.reduceat(value, starts), np.maximum.reduceat(value, starts)
    rising = value[starts] <= value[ends]
    pairs = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)])
    return Points(np.column_stack([time[starts], time[ends]]).ravel(), pairs.ravel())


def _gaps(blocks: list[_Block]) -> Floats:
    between = []
    reached, longest_step = math.inf, 0.0
    for block in blocks:
        if block.first[0] - reached > max(longest_step, block.longest_step):
            between.append((reached, block.first[0]))
        if reached == math.inf or block.last[0] > reached:
            reached, longest_step = block.last[0], block.longest_step
    inner = [block.gaps for block in blocks if len(block.gaps)]
    return np.concatenate([np.array(between).reshape(-1, 2), *inner])


def _joins(time: Floats, gaps: Floats, pixel: float) -> NDArray[np.bool_]:
    joined = np.ones(len(time), bool)
    gaps = gaps[gaps[:, 1] - gaps[:, 0] > pixel]
    after = time.searchsorted(gaps[:, 0], "right")
    # Another block, from another writer or a later arrival, may have filled the gap.
    empty = (after == time.searchsorted(gaps[:, 1])) & (after > 0)
    joined[after[empty] - 1] = False
    joined[-1:] = False
    return joined

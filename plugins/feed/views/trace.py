"""One column over time, ready to draw at any zoom, in memory that does not grow with the hours.

The newest points are held as they are. Older ones are rough: only the lowest and highest value in
each step of time, so no peak is ever lost. Where a view needs more than that, it reads that part
again and lays it over the rough points as a `Detail`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plugins.feed.rows import Floats

FINER = 1.3  # than the pixels, so that a notch of zoom needs no new reading
_GAP_IN_STEPS = 5  # a silence this many times the usual step is a gap
_SPARSE = 0.2  # a column missing from more rows than this just has a slower rate of its own
_LARGEST = 1e100  # a range must survive arithmetic
_SETTLED_POINTS = 256  # enough to know the usual step
_MOST_PENDING, _MOST_MISSING = 256, 4096
_NOTHING, _NO_GAPS = np.empty(0), np.empty((0, 2))


class Points(NamedTuple):
    time: Floats
    value: Floats


class Polyline(NamedTuple):
    time: Floats
    value: Floats
    joined: NDArray[np.bool_]  # whether each point connects to the next


class Detail(NamedTuple):
    start: float
    end: float
    step: float  # 0 if it has every sample
    trace: "Trace"
    edition: int  # of the trace that it lies over, when it was asked for


class Trace:
    def __init__(self, steps: int = 1024, exact: int = 16_384) -> None:
        """It keeps at least the `exact` newest points, and at most `steps` steps of the rest."""
        self._steps, self._exact = steps, exact
        self._room = Points(_NOTHING, _NOTHING)  # the points, and space for more after them
        self._points = self._room
        self._pending: list[Points] = []
        self._pending_count = self._rows = self._held = 0
        self._missing = _NOTHING
        self._gaps = self._rough_gaps = _NO_GAPS
        self._longest_step = 0.0
        self._rough_until = -math.inf
        self.finest_pixel = math.inf
        """The shortest for which its rough points will do, if whoever gave them has said."""
        self._details: list[Detail] = []
        self._edition = self._revision = 0
        self._wanders = False

    def add(self, time: Floats, value: Floats, *, rough: bool = False) -> None:
        if rough and len(time):
            self._rough_until = max(self._rough_until, float(time.max()))
        self._pending.append(Points(time, value))
        self._pending_count += len(time)
        if self._pending_count > self._exact or len(self._pending) > _MOST_PENDING:
            self._settle()

    def forget(self, until: float) -> None:
        time, value = self._settle()
        kept = slice(time.searchsorted(until, "right"), None)
        self._details, self._edition = [], self._edition + 1
        self._replace(Points(time[kept], value[kept]))

    @property
    def wanders(self) -> bool:
        """Whether it has gone both up and down, unlike a constant or a counter."""
        if not self._wanders:
            steps = np.diff(self._settle().value)
            self._wanders = bool((steps > 0).any() and (steps < 0).any())
        return self._wanders

    @property
    def rough_until(self) -> float:
        self._settle()
        return self._rough_until

    @property
    def edition(self) -> int:
        """Changes when points come or go among the rough ones, which outdates every detail."""
        self._settle()
        return self._edition

    @property
    def revision(self) -> int:
        """Changes with what is drawn, except when points are only added at the end."""
        self._settle()
        return self._revision

    def extent(self) -> tuple[float, float] | None:
        time = self._settle().time
        return (float(time[0]), float(time[-1])) if len(time) else None

    def lacks_detail(self, start: float, end: float, pixel: float) -> bool:
        if not (extent := self.extent()) or start > self._rough_until or end < extent[0]:
            return False
        start, end = max(start, extent[0]), min(end, self._rough_until)
        return self.finest_pixel > pixel and not any(
            d.start <= start and end <= d.end and d.step <= pixel and d.edition == self._edition
            for d in self._details
        )

    def lay(self, detail: Detail) -> None:
        """The widest stays too, so that zooming out is never blank."""
        wider = [d for d in self._details if d.end - d.start > detail.end - detail.start]
        self._details = [*wider[:1], detail]
        self._revision += 1

    def within(self, start: float, end: float) -> tuple[Points, Floats]:
        """The best that it has between two times, with one point beyond each edge; and its gaps."""
        own = self._settle()
        if start <= self._rough_until and len(own.time):
            first = max(start, own.time[0])
            fitting = [
                d
                for d in self._details
                if d.start <= first <= d.end and (end <= d.end or d.end >= self._rough_until)
            ] or [d for d in self._details if d.start <= own.time[0] and first <= d.end]
            if detail := min(fitting, key=lambda d: (-d.edition, d.step), default=None):
                points, gaps = detail.trace.within(start, end)
                if not len(points.time) or points.time[-1] <= end:
                    later = own.time.searchsorted(detail.end, "right")
                    rest = _around(Points(own.time[later:], own.value[later:]), start, end)
                    points = _concatenated([points, rest])
                    gaps = np.concatenate([gaps, self._gaps[self._gaps[:, 1] > detail.end]])
                return points, gaps
        return _around(own, start, end), self._gaps

    def line(self, start: float, end: float, pixels: int) -> Polyline:
        """What to draw between two times: at most two points a pixel, and one beyond each edge."""
        pixel = (end - start) / pixels
        (time, value), gaps = self.within(start, end)
        if len(time) > 2 * pixels + 6:
            edges = start + np.arange(pixels + 1.0) * pixel
            edges[-1] = math.nextafter(end, math.inf)
            time, value = _envelope(Points(time, value), edges)
        return Polyline(time, value, joins(time, gaps, pixel))

    def sample_near(self, time: float, pixel: float, reach: float) -> tuple[float, float] | None:
        """The sample to show under a crosshair: of those within a pixel, the one that stands out
        most; else the closest, unless the time lies out of reach in a gap or beyond the ends.
        """
        start, end = time - pixel, time + pixel
        (times, values), gaps = self.within(start, end)
        if not len(times):
            return None
        near = np.flatnonzero((start <= times) & (times <= end))
        if len(near) > 2:
            index = near[np.abs(values[near] - values[near].mean()).argmax()]
        else:
            index = np.abs(times - time).argmin()
        silent = ((gaps[:, 0] < time) & (time < gaps[:, 1])).any()
        if (silent or not times[0] <= time <= times[-1]) and abs(times[index] - time) > reach:
            return None
        return float(times[index]), float(values[index])

    def _settle(self) -> Points:
        if not self._pending:
            return self._points
        time, value = _concatenated(self._pending)
        self._pending, self._pending_count = [], 0
        self._rows += len(time)
        if not (whole := (held := np.abs(value) < _LARGEST).all()):
            self._missing = np.append(self._missing, time[~held])[-_MOST_MISSING:]
            time, value = time[held], value[held]
        self._held += len(time)
        if not len(time):
            return self._points
        own = self._points.time
        steps = time - np.concatenate([own[-1:] if len(own) else time[:1], time[:-1]])
        if steps.min() < 0 or time[0] <= self._rough_until:
            self._edition += bool(time.min() <= self._rough_until)
            points = _concatenated([self._points, Points(time, value)])
            order = points.time.argsort(kind="stable")
            self._replace(Points(points.time[order], points.value[order]))
        else:
            after_hole = len(self._missing) and len(own) and self._missing[-1] > own[-1]
            self._append(time, value)
            steady = whole and not after_hole and steps.max() <= self._longest_step
            if not steady or len(own) < _SETTLED_POINTS:
                self._find_gaps()
        if len(self._points.time) > 2 * (self._exact + 2 * self._steps):
            self._roughen()
        return self._points

    def _append(self, time: Floats, value: Floats) -> None:
        had = len(self._points.time)
        if (has := had + len(time)) > len(self._room.time):
            self._room = Points(*(np.resize(each, has + had // 2) for each in self._points))
        self._room.time[had:has], self._room.value[had:has] = time, value
        self._points = Points(self._room.time[:has], self._room.value[:has])

    def _replace(self, points: Points) -> None:
        self._points = self._room = points
        self._revision += 1
        rough = points.time[: points.time.searchsorted(self._rough_until, "right")]
        self._rough_gaps = _between(rough, _long_steps(np.diff(rough))[0])
        self._find_gaps()

    def _roughen(self) -> None:
        time, value = self._points
        cut = max(len(time) - self._exact, int(time.searchsorted(self._rough_until, "right")))
        first, last = float(time[0]), float(time[cut - 1])
        # Steps of a power of two nest, so that a peak does not drift each time this is done.
        step = 2.0 ** math.ceil(math.log2(max((last - first) / self._steps, 1e-15)))
        edges = (math.floor(first / step) + np.arange(self._steps + 1.0)) * step
        rough = _envelope(Points(time[:cut], value[:cut]), edges)
        gaps = self._gaps[(self._gaps[:, 1] <= last) & (np.diff(self._gaps)[:, 0] > step)]
        self._points = self._room = _concatenated([rough, Points(time[cut:], value[cut:])])
        self._rough_until, self._rough_gaps, self.finest_pixel = last, gaps, math.inf
        self._find_gaps()

    def _find_gaps(self) -> None:
        time = self._points.time
        time = time[max(int(time.searchsorted(self._rough_until, "right")) - 1, 0) :]
        broken, self._longest_step = _long_steps(np.diff(time))
        if self._held > (1 - _SPARSE) * self._rows:
            after = time.searchsorted(self._missing)
            broken[after[(after > 0) & (after < len(time))] - 1] = True
        self._gaps = np.concatenate([self._rough_gaps, _between(time, broken)])


def joins(time: Floats, gaps: Floats, pixel: float) -> NDArray[np.bool_]:
    joined = np.ones(len(time), bool)
    if len(gaps):
        gaps = gaps[gaps[:, 1] - gaps[:, 0] > pixel]
        after = time.searchsorted(gaps[:, 0], "right")
        empty = (after == time.searchsorted(gaps[:, 1])) & (after > 0)
        joined[after[empty] - 1] = False
    joined[-1:] = False
    return joined


def _concatenated(parts: list[Points]) -> Points:
    if len(parts) == 1:
        return parts[0]
    times, values = zip(*parts, strict=True)
    return Points(np.concatenate(times), np.concatenate(values))


def _around(points: Points, start: float, end: float) -> Points:
    low, high = points.time.searchsorted(start), points.time.searchsorted(end, "right")
    shown = slice(max(low - 1, 0), high + 1)
    return Points(points.time[shown], points.value[shown])


def _between(time: Floats, broken: NDArray[np.bool_]) -> Floats:
    return np.column_stack([time[:-1][broken], time[1:][broken]])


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
    bounds = np.concatenate([(0,), time.searchsorted(edges), (len(time),)])
    filled = bounds[1:] > bounds[:-1]
    starts, ends = bounds[:-1][filled], bounds[1:][filled] - 1
    low, high = np.minimum.reduceat(value, starts), np.maximum.reduceat(value, starts)
    rising = value[starts] <= value[ends]
    thin = Points(np.empty(2 * len(starts)), np.empty(2 * len(starts)))
    thin.time[::2], thin.time[1::2] = time[starts], time[ends]
    thin.value[::2], thin.value[1::2] = np.where(rising, low, high), np.where(rising, high, low)
    return thin

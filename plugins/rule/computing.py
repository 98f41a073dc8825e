"""Works a formula out, a batch of rows at a time. The result does not depend on the batching."""

import cmath
import math
from collections import deque
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from plugins.rule import limits
from plugins.rule.formulas import COMPARISONS, ChannelRef, Node, Operation

Floats = Any
Compute = Callable[[Floats, Mapping[ChannelRef, Floats]], Floats]

_CROWDED = limits.WINDOW_ROWS // 2
_ACROSS: dict[str, Callable[..., Floats]] = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "mean": lambda *values: sum(values) / len(values),
    "if": lambda *values: _known(np.where(*values), values[0]),
}
_TESTS = {*COMPARISONS.values(), "logical_and", "logical_or"}


def build(node: Node, relative: bool = True) -> Compute:
    """A function from times and channels to values, which remembers what its windows need.

    What cannot be worked out, such as a division by zero, is missing.
    """
    if isinstance(node, ChannelRef):
        return lambda times, columns: columns[node]
    if not isinstance(node, Operation):
        return lambda times, columns: np.full(len(times), node)
    if node.name == "time":
        return lambda times, columns: np.array(times, np.float64)
    operands = [build(operand, relative) for operand in node.operands]
    window: _Integral | _LowPass | _Window | None = None
    if node.name == "integral":
        window = _Integral(relative)
    elif node.window_s is not None:
        lowpass = node.name == "lowpass"
        window = _LowPass(node.window_s) if lowpass else _Window(node.name, node.window_s)

    def compute(times: Floats, columns: Mapping[ChannelRef, Floats]) -> Floats:
        values = [operand(times, columns) for operand in operands]
        with np.errstate(all="ignore"):
            if window:
                result = window.slide(times, values[0])
            elif node.name in _TESTS:
                result = _known(getattr(np, node.name)(*values), *values)
            else:
                result = (_ACROSS.get(node.name) or getattr(np, node.name))(*values)
        return np.where(np.isfinite(result), result, np.nan)

    return compute


def _known(result: Floats, *tested: Floats) -> Floats:
    """A missing value is neither true nor false."""
    return np.where(np.isnan(tested).any(axis=0), np.nan, result)


class _Integral:
    """By trapezoids, over missing values too. Elapsed time before its zero adds nothing."""

    def __init__(self, relative: bool) -> None:
        self._relative = relative
        self._last: tuple[float, float] | None = None
        self._total = 0.0

    def slide(self, times: Floats, values: Floats) -> Floats:
        result, present = np.full(len(times), np.nan), ~np.isnan(values)
        if not present.any():
            return result
        times, values = times[present], values[present]
        then, was = self._last or (times[0], values[0])
        starts, befores = np.append(then, times[:-1]), np.append(was, values[:-1])
        steps, restarts = times - starts, []
        if self._relative:
            restarts = np.flatnonzero(steps < 0).tolist()  # on a port that marks no runs
            at_zero = befores - (values - befores) * starts / steps
            befores = np.where((starts < 0) & (times > 0), at_zero, befores)
            steps = (times.clip(0) - starts.clip(0)).clip(0)
        totals: list[Floats] = []
        for areas in np.split(steps * (befores + values) / 2, restarts):
            # One by one from the total so far, so that no batching changes the rounding.
            totals.append(np.cumsum(np.append(0.0 if totals else self._total, areas))[1:])
        result[present] = np.concatenate(totals)
        self._last, self._total = (times[-1], values[-1]), totals[-1][-1]
        return result


class _LowPass:
    """A second-order Butterworth filter, solved exactly for the lines between the samples.

    So they need not come evenly. It starts at rest, and afresh where time runs backwards.
    """

    def __init__(self, period_s: float) -> None:
        self._pole = math.tau / period_s * (-1 + 1j) / math.sqrt(2)
        self._time, self._value = math.inf, 0.0
        self._lag = 0j  # its real part is the output less the input

    def slide(self, times: Floats, values: Floats) -> Floats:
        result, then, was, lag = [], self._time, self._value, self._lag
        for time, value in zip(times.tolist(), values.tolist(), strict=True):
            if not abs(value) < 1e300:
                result.append(math.nan)
                continue
            if time < then:
                lag = 0j
            else:
                decay = cmath.exp(turn := self._pole * (time - then))
                ramp = (decay - 1) / turn if abs(turn) > 1e-5 else 1 + turn / 2
                lag = lag * decay + (value - was) * (-1 + 1j) * ramp
            then, was = time, value
            result.append(value + lag.real)
        self._time, self._value, self._lag = then, was, lag
        return np.array(result, np.float64)


class _Window:
    """The rows of the last so many seconds. It starts afresh where time runs backwards.

    When it is crowded, rows that are close together share an entry. So it always spans its whole
    time, and only its far edge blurs, by a fifty-thousandth of that.
    """

    def __init__(self, name: str, seconds: float) -> None:
        self._step = {"mean": self._mean, "rate": self._rate}.get(name, self._extreme)
        self._sign = -1 if name == "min" else 1
        self._seconds = seconds - 1e-6  # so that rounding never decides about a row on the edge
        self._grain_s = seconds / _CROWDED
        self._rows: deque[tuple[float, float, int]] = deque()  # a time, a sum, and of how many
        self._sum = self._largest = 0.0
        self._count = 0

    def slide(self, times: Floats, values: Floats) -> Floats:
        result, rows = [], self._rows
        for time, value in zip(times.tolist(), values.tolist(), strict=True):
            if rows and time < rows[-1][0]:
                rows.clear()
                self._sum, self._largest, self._count = 0.0, 0.0, 0
            result.append(self._step(time, value) if abs(value) < 1e300 else math.nan)
        return np.array(result, np.float64)

    def _is_close(self, time: float) -> bool:
        return len(self._rows) > _CROWDED and time - self._rows[-1][0] < self._grain_s

    def _mean(self, time: float, value: float) -> float:
        rows = self._rows
        then, total, count = rows.pop() if self._is_close(time) else (time, 0.0, 0)
        rows.append((then, total + value, count + 1))
        self._sum += value
        self._count += 1
        self._largest = max(self._largest, abs(self._sum))
        while len(rows) > 1 and time - rows[0][0] >= self._seconds:
            _, gone, count = rows.popleft()
            self._sum -= gone
            self._count -= count
            # A glitch that has left the window must not leave its rounding error behind.
            if abs(gone) > self._largest / 2 > 1e6 * abs(self._sum):
                self._sum = math.fsum(each for _, each, _ in rows)
                self._largest = abs(self._sum)
        return self._sum / self._count

    def _extreme(self, time: float, value: float) -> float:
        rows, value = self._rows, self._sign * value
        while rows and rows[-1][1] <= value:
            rows.pop()
        if not self._is_close(time):
            rows.append((time, value, 1))
        while len(rows) > 1 and time - rows[0][0] >= self._seconds:
            rows.popleft()
        return self._sign * rows[0][1]

    def _rate(self, time: float, value: float) -> float:
        """The change a second, since the latest row that is at least the window old."""
        rows = self._rows
        if not self._is_close(time):
            rows.append((time, value, 1))
        while len(rows) > 2 and time - rows[1][0] >= self._seconds:
            rows.popleft()
        then, before, _ = rows[0]
        return (value - before) / (time - then) if time > then else math.nan

"""Works a formula out, a batch of rows at a time. The result does not depend on the batching."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from plugins.rule import limits
from plugins.rule.formulas import ChannelRef, Node, Operation

Floats = Any
Compute = Callable[[Floats, Mapping[ChannelRef, Floats]], Floats]

_CROWDED = limits.WINDOW_ROWS // 2
_ACROSS: dict[str, Callable[..., Floats]] = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "mean": lambda *values: sum(values) / len(values),
}


def build(node: Node) -> Compute:
    """A function from times and channels to values, which remembers what its windows need.

    What cannot be worked out, such as a division by zero, is missing.
    """
    if isinstance(node, ChannelRef):
        return lambda times, columns: columns[node]
    if not isinstance(node, Operation):
        return lambda times, columns: np.full(len(times), node)
    operands = [build(operand) for operand in node.operands]
    window = None if node.window_s is None else _Window(node.name, node.window_s)

    def compute(times: Floats, columns: Mapping[ChannelRef, Floats]) -> Floats:
        values = [operand(times, columns) for operand in operands]
        with np.errstate(all="ignore"):
            if window:
                result = window.slide(times, values[0])
            else:
                result = (_ACROSS.get(node.name) or getattr(np, node.name))(*values)
        return np.where(np.isfinite(result), result, np.nan)

    return compute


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

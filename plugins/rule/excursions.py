"""Finds where a channel stays beyond a limit. The same rows give the same result in any batches."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from plugins.rule import limits
from plugins.rule.conditions import Limit


class Excursion(NamedTuple):
    run: tuple[str, int]
    """The record that it began in, if known, and how often elapsed time started afresh in that."""
    began: float
    time: float
    value: float


class Excursions:
    def __init__(self, limit: Limit, *, reported: bool = False) -> None:
        """With `reported`, an excursion that is under way at the first row is known already."""
        self._limit, self._sign = limit, 1 if limit.above else -1
        self._reported = reported
        self._began: float | None = None
        self._run = self._began_in = "", 0
        self._time = self._matched_at = -math.inf

    @property
    def at_rest(self) -> bool:
        """Whether starting afresh at the next row would find the same."""
        rested = abs(self._time - self._matched_at) >= limits.MATCH_INTERVAL_S
        return self._began is None and not self._reported and rested

    def scan(
        self, times: Any, values: Any, relative: bool, record: str = ""
    ) -> Iterator[Excursion]:
        limit, bound = self._limit, self._sign * self._limit.limit
        present = values == values
        times, values = times[present], self._sign * values[present]
        if not len(times):
            return
        if record != self._run[0]:  # counted from here, so that no trimming changes the count
            self._run = record, -int(relative and times[0] < self._time)
        restarts = relative and (times[0] < self._time or (times[1:] < times[:-1]).any())
        if not (self._reported or restarts or (values > bound).any()):
            self._began, self._time = None, float(times[-1])
            return
        for time, value in zip(times.tolist(), values.tolist(), strict=True):
            if relative and time < self._time:
                self._run, self._began = (record, self._run[1] + 1), None
                self._reported, self._matched_at = False, -math.inf
            self._time = time
            if value <= bound:
                self._began = None
                self._reported &= value > bound - limit.margin
            elif not self._reported:
                if self._began is None or time < self._began:
                    self._began, self._began_in = time, self._run
                rested = abs(time - self._matched_at) >= limits.MATCH_INTERVAL_S
                if rested and time - self._began >= limit.for_s - 1e-6:
                    self._reported, self._matched_at = True, time
                    yield Excursion(self._began_in, self._began, time, self._sign * value)

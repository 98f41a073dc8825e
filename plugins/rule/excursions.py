"""Finds where a channel stays beyond a limit. The same rows give the same result in any batches."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from plugins.rule import limits
from plugins.rule.conditions import Limit

_GAP_STEPS = 3  # of the longest that the sensor has lately made
_SHORTEST_GAP_S = 2.0
_FIRST_GAP_S = 10.0  # while its pace is unknown
_REMEMBERED_ROWS = 10
_WORSE = 2  # times as far beyond the limit
_NOTICEABLY = 0.05  # of the limit, or noise just beyond it would ring again and again


class Excursion(NamedTuple):
    name: tuple[str, int, float]
    """The record that it began in, and how many began there before it. Times are no part of it,
    as they move when a clock is put right, except for rows that come from no record."""
    time: float
    value: float
    worse: bool = False
    """Whether it only tells that the one under way has gone much further."""


class Excursions:
    """Follows one run of one sender."""

    def __init__(self, limit: Limit, *, reported: bool = False) -> None:
        """With `reported`, an excursion that is under way at the first row is known already."""
        self._limit, self._sign = limit, 1 if limit.above else -1
        self._reported = reported
        self._began: float | None = None
        self._name = "", 0, 0.0
        self._record, self._count = "", 0
        self._times = deque([-math.inf], maxlen=_REMEMBERED_ROWS)
        self._matched_at: float | None = None  # until a row shows that its interval is over
        self._matched_by = 0.0
        self._longest_gap_s = 0.0
        self._told: tuple[float, float] | None = None  # when, and how far out it then was
        self._worsenings = 0  # in this record

    @property
    def under_way(self) -> bool:
        """Whether the last one that was found has yet to end."""
        return self._reported

    @property
    def at_rest(self) -> bool:
        """Whether starting afresh at the next row would find the same."""
        return self._began is None and not self._reported and self._matched_at is None

    def scan(
        self, times: Any, values: Any, relative: bool, record: str = ""
    ) -> Iterator[Excursion]:
        limit, bound = self._limit, self._sign * self._limit.limit
        present = values == values
        times, values = times[present], self._sign * values[present]
        if not len(times):
            return
        if record != self._record:
            self._record, self._count, self._worsenings = record, 0, 0
        restarts = relative and (times[0] < self._times[-1] or (times[1:] < times[:-1]).any())
        if not (self._reported or restarts or (values > bound).any()):
            self._began = None
            if self._matched_at is not None:
                self._note_rest(times[abs(times - self._matched_at).argmax()])
            self._times.extend(times[-_REMEMBERED_ROWS:].tolist())
            return
        for time, value in zip(times.tolist(), values.tolist(), strict=True):
            if relative and time < self._times[-1] and not record:  # a port that marks no runs
                self._count, self._began = self._count + 1, None
                self._reported, self._matched_at = False, None
            self._note_rest(time)
            if value <= bound:
                self._began = None
                self._reported &= value > bound - limit.margin
            elif not self._reported:
                began = self._held_since(time)
                rested = self._matched_at is None
                worse = value - bound > _WORSE * self._matched_by  # which no pause may hide
                if (rested or worse) and time - began >= limit.for_s - 1e-6:
                    self._reported, self._matched_at, self._matched_by = True, time, value - bound
                    self._told = time, value - bound
                    yield Excursion(self._name, time, self._sign * value)
            elif self._has_worsened(time, value - bound):
                self._told, self._worsenings = (time, value - bound), self._worsenings + 1
                name = record, -self._worsenings, 0.0 if record else time
                yield Excursion(name, time, self._sign * value, worse=True)
            self._times.append(time)

    def _has_worsened(self, time: float, out_by: float) -> bool:
        told_at, told_by = self._told = self._told or (time, out_by)
        much = max(_WORSE * told_by, told_by + _NOTICEABLY * abs(self._limit.limit))
        return out_by > much and abs(time - told_at) >= limits.MATCH_INTERVAL_S

    def _note_rest(self, time: float) -> None:
        if self._matched_at is not None and abs(time - self._matched_at) >= limits.MATCH_INTERVAL_S:
            self._matched_at = None

    def _held_since(self, time: float) -> float:
        """Since when the value is known to have been beyond the limit."""
        if self._began is None:
            self._name = self._record, self._count, 0.0 if self._record else time
            self._count += bool(self._record)
            self._began, self._longest_gap_s = time, 0.0
        elif time < self._began:
            self._began = time
        elif (step_s := time - self._times[-1]) > _SHORTEST_GAP_S and step_s > self._gap_s():
            # Its like is no gap from now on, or a sensor that sends in bursts would never match.
            self._began, self._longest_gap_s = time, step_s
        return self._began

    def _gap_s(self) -> float:
        steps_s = [b - a for a, b in pairwise(self._times) if a > -math.inf]
        return _GAP_STEPS * max(self._longest_gap_s, *steps_s) if steps_s else _FIRST_GAP_S

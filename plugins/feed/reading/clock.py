"""The ways in which a row can tell its time. Each turns cells into seconds, or NaN."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from decimal import Decimal

import numpy as np

from plugins.feed import limits
from plugins.feed.reading import cells, dates, durations
from plugins.feed.rows import Floats

Cells = Sequence[str]


@dataclass
class RowClock:
    """No column tells the time, so rows are numbered."""

    columns: tuple[int, ...] = ()
    relative: bool = True
    _rows: int = 0

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        self._rows += rows
        return np.arange(self._rows - rows, self._rows, dtype=np.float64)


@dataclass
class Steps(RowClock):
    """A start and a step that the file states once. A column may hold the number of steps."""

    start_s: float = 0.0
    step_s: float = 1.0

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        steps = _numbers(columns[0], False) if columns else super().read(columns, rows)
        # To as many decimals as were written, so that 3 steps of 0.1 are 0.3.
        written = (
            Decimal(repr(value)).as_tuple().exponent for value in (self.start_s, self.step_s)
        )
        with np.errstate(all="ignore"):
            return np.round(self.start_s + steps * self.step_s, min(22, -min(map(int, written))))


@dataclass
class Arrival(RowClock):
    """No column tells the time, so rows get this laptop's."""

    relative: bool = False
    wall_s: Callable[[], float] = field(kw_only=True)
    _last: float = 0.0

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        # Lines that were read together arrived at some time since the read before.
        now = self.wall_s()
        span = min(max(now - self._last, 0.0), limits.BATCH_INTERVAL_S)
        self._last = now
        if rows == 1:
            return np.array([round(now, 6)])
        return np.round(np.linspace(now - span, now, rows + 1)[1:], 6)


@dataclass
class Count(RowClock):
    """A number of units, since the start or since an epoch."""

    unit_s: float = 1.0
    epoch_s: float = 0.0
    comma: bool = False

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        try:
            if not self.comma and "_" not in "".join(columns[0]):
                return self.scale(np.array(list(map(float, columns[0])), float))
        except ValueError:
            pass
        seconds = self.scale(_numbers(columns[0], self.comma))
        for row, cell in enumerate(columns[0]):
            if cell.rstrip()[-1:].isalpha():  # its own unit, which may not be the column's
                seconds[row] = durations.seconds_in(cell, self.comma) + self.epoch_s
        return seconds

    def scale(self, counts: Floats) -> Floats:
        if self.unit_s < 1:  # dividing keeps 9 ms exactly 0.009
            return counts / round(1 / self.unit_s)
        if self.unit_s == 1 and not self.epoch_s:
            return counts
        with np.errstate(over="ignore"):
            seconds = counts * self.unit_s + self.epoch_s
            return np.round(seconds, 3) if self.epoch_s and self.unit_s > 1 else seconds


@dataclass
class Stopwatch(RowClock):
    """Hours, minutes and seconds with no date. It counts on past midnight."""

    _last: float = -math.inf
    _days: int = 0

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        seconds = np.array([dates.time_of_day(cell) for cell in columns[0]], float)
        for row, value in enumerate(seconds.tolist()):
            if not math.isnan(value):
                self._days += self._last - value > dates.DAY_S / 2
                self._last = value
                seconds[row] += self._days * dates.DAY_S
        return seconds


@dataclass
class Calendar(RowClock):
    """A date and time in one cell, or in two."""

    relative: bool = False
    zone: tzinfo | None = UTC
    day_first: bool = True
    _last: float = -math.inf
    _step: float = 0.0

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        texts = (" ".join(map(str.strip, row)) for row in zip(*columns, strict=True))
        stamps = [dates.stamp(text, self.day_first) for text in texts]
        wall = np.array([found and found.seconds for found in stamps], float)
        offsets = np.array([found and found.offset_s for found in stamps], float)
        return np.where(np.isnan(offsets), self.to_utc(wall), wall - offsets)

    def to_utc(self, wall: Floats) -> Floats:
        if self.zone is UTC:
            return wall
        # Zones change their offset only on a quarter of an hour.
        quarters, which = np.unique(np.nan_to_num(wall) // 900, return_inverse=True)
        early, late = (
            wall - np.array([dates.offset_at(q * 900, self.zone, fold) for q in quarters])[which]
            for fold in (0, 1)
        )
        return self._in_order(early, late)

    def _in_order(self, early: Floats, late: Floats) -> Floats:
        """Where a clock shows the same hour twice, the one that follows on from the rows before."""
        if not len(known := np.flatnonzero(~np.isnan(early))):
            return early
        # Only the doubtful rows, the last row, and the two before each make a difference.
        ends = np.append(np.flatnonzero(late[known] > early[known]), len(known) - 1)
        for row in known[np.unique(np.maximum(0, [ends - 2, ends - 1, ends]))].tolist():
            first, second = float(early[row]), float(late[row])
            if second > first and (first <= self._last or self._step < 0):
                due = self._last + min(self._step, second - first)
                early[row] = second if abs(second - due) <= abs(first - due) else first
            self._step = early[row] - self._last if math.isfinite(self._last) else 0.0
            self._last = early[row]
        return early


@dataclass
class Packed(Calendar):
    """A date, and perhaps a time of day, with no marks between their digits."""

    order: str = "year-first"
    width: int = 6  # of the time of day: 4 if it has no seconds

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        days = [dates.packed_date(cell.strip(), self.order) for cell in columns[0]]
        times = [
            [dates.packed_time(cell.strip(), self.width) for cell in column]
            for column in columns[1:]
        ]
        return super().read([days, *times], rows)


@dataclass
class DateParts(Calendar):
    """Year, month, day, hour, minute and second in columns of their own; the last may be absent."""

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        return self.to_utc(np.array([_assemble(row) for row in zip(*columns, strict=True)], float))


@dataclass
class WithFraction(RowClock):
    """Whole seconds, and in the last column the part of a second that has passed since."""

    whole: RowClock = field(kw_only=True)
    part: Count = field(kw_only=True)

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        return self.whole.read(columns[:-1], rows) + self.part.read(columns[-1:], rows)


@dataclass
class WithElapsed(RowClock):
    """A coarse clock, and in the last column a finer count from some start."""

    coarse: RowClock = field(kw_only=True)
    fine: Count = field(kw_only=True)
    start_s: float = 0.0
    slack_s: float = 2.0  # a count that is further from the clock has drifted, or begun again

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        time, fine = self.coarse.read(columns[:-1], rows), self.fine.read(columns[-1:], rows)
        for row, (shown, elapsed) in enumerate(zip(time.tolist(), fine.tolist(), strict=True)):
            if math.isfinite(shown - elapsed):
                if abs(shown - elapsed - self.start_s) > self.slack_s:
                    self.start_s = shown - elapsed
                time[row] = self.start_s + elapsed
        return time


def _numbers(column: Cells, comma: bool) -> Floats:
    return np.array([cells.number(cell, comma) for cell in column], float)


def _assemble(row: Cells) -> float | None:
    try:
        year, month, day, *clock = (float(cell.replace(",", ".")) for cell in row)
        days = dates.days_since_1970(int(year + 2000 * (year < 100)), int(month), int(day))
    except (ValueError, OverflowError):
        return None
    seconds = sum(value * unit for value, unit in zip(clock, (3600, 60, 1), strict=False))
    return days * dates.DAY_S + seconds if days is not None and 0 <= seconds <= 86_401 else None

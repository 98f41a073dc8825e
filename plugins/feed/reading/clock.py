"""The ways in which a row can tell its time. Each turns cells into seconds, or NaN."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo

import numpy as np

from plugins.feed import limits
from plugins.feed.reading import cells, dates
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
        return self.scale(np.array([cells.number(c, self.comma) for c in columns[0]], float))

    def scale(self, counts: Floats) -> Floats:
        if self.unit_s < 1:  # dividing keeps 9 ms exactly 0.009
            return counts / round(1 / self.unit_s)
        if self.unit_s == 1 and not self.epoch_s:
            return counts
        with np.errstate(over="ignore"):
            seconds = counts * self.unit_s
            return np.round(seconds + self.epoch_s, 3) if self.epoch_s else seconds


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
        offsets = np.array([dates.offset_at(q * 900, self.zone) for q in quarters.tolist()], float)
        return np.asarray(wall - offsets[which])


@dataclass
class DateParts(Calendar):
    """Year, month, day, hour, minute and second in columns of their own; the last may be absent."""

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        return self.to_utc(np.array([_assemble(row) for row in zip(*columns, strict=True)], float))


def _assemble(row: Cells) -> float | None:
    try:
        year, month, day, *clock = (float(cell.replace(",", ".")) for cell in row)
        days = dates.days_since_1970(int(year + 2000 * (year < 100)), int(month), int(day))
    except (ValueError, OverflowError):
        return None
    seconds = sum(value * unit for value, unit in zip(clock, (3600, 60, 1), strict=False))
    return days * dates.DAY_S + seconds if days is not None and 0 <= seconds <= 86_401 else None

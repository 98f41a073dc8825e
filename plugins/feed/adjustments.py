"""Time zero and calibration: what the team has set, and the port applies. Stored rows stay raw."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from live_objects import Map, Query, Series
from plugins.feed import limits

S = TypeVar("S")
_Number = Annotated[float, Meta(gt=-1e100, lt=1e100)]
_Time = Annotated[float, Meta(ge=limits.EARLIEST_TIME_S, le=limits.LATEST_TIME_S)]
_Text = Annotated[str, Meta(max_length=2 * limits.NAME_CHARS)]
_Unit = Annotated[str, Meta(max_length=limits.UNIT_CHARS)]
_Table = Annotated[tuple[tuple[_Number, _Number], ...], Meta(max_length=limits.CALIBRATION_POINTS)]


class Zero(msgspec.Struct, frozen=True):
    time: _Time
    """On the scale that the rows were published on."""
    how: _Text = ""
    by: _Text = ""
    at: _Time = 0.0

    def __str__(self) -> str:
        return f"Zero {self.how}, set by {self.by}"


class Tare(msgspec.Struct, frozen=True):
    """Kept as a raw reading, so that it holds whatever scale a teammate sets meanwhile."""

    raw: _Number
    raw_unit: _Unit = ""
    by: _Text = ""
    at: _Time = 0.0


class Calibration(msgspec.Struct, frozen=True):
    scale: _Number = 1.0
    offset: _Number = 0.0
    table: _Table = ()
    """Pairs of a raw reading and its true value. It takes the place of scale and offset."""
    tare: _Number = 0.0
    """Taken off at the end, in the new unit."""
    unit: _Unit = ""
    raw_unit: _Unit = ""
    """It holds for rows that were published in this unit, or in none."""
    by: _Text = ""
    at: _Time = 0.0

    def __post_init__(self) -> None:
        if not self.scale:
            raise ValueError("The scale cannot be 0")
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(self.table)]
        if len(self.table) == 1 or any(raw <= 0 for raw, _ in steps):
            raise ValueError("A table needs two or more points, each for another raw reading")
        if any(rise > 0 for _, rise in steps) and any(rise < 0 for _, rise in steps):
            raise ValueError("A table's values must all rise, or all fall, with the raw reading")

    def __call__(self, raw: Any) -> Any:
        """Beyond a table's ends its last slopes go on, so that an overload still shows."""
        import numpy as np

        with np.errstate(over="ignore", invalid="ignore"):
            if not self.table:
                return raw * self.scale + (self.offset - self.tare)
            x, y = np.array(self.table).T
            at = np.clip(x.searchsorted(raw, "right") - 1, 0, len(x) - 2)
            return y[at] + (raw - x[at]) * (np.diff(y) / np.diff(x))[at] - self.tare

    def __str__(self) -> str:
        line = f"raw * {self.scale:g} {'-' if self.offset < 0 else '+'} {abs(self.offset):g}"
        how = f"A table of {len(self.table)} points" if self.table else line
        tare = f", less a tare of {self.tare:g}" if self.tare else ""
        return f"{how}{tare}{f', in {self.unit}' if self.unit else ''}, set by {self.by}"


def zero_key(run: str) -> str:
    """Dated rows are all on one clock, and so share one zero."""
    return f"run/{run}" if run else "dates"


class Adjustments:
    def __init__(self, zeros: Map, calibrations: Map) -> None:
        self._zeros, self._calibrations = zeros, calibrations

    def edition(self) -> object:
        return dict(self._zeros), dict(self._calibrations)

    def zero(self, run: str) -> Zero | None:
        return _read(self._zeros.get(zero_key(run)), Zero)

    def zero_s(self, series: Series) -> float | None:
        zero = self.zero(series.provenance.run)
        return zero.time if zero else None

    def times(self, time: Any, like: Series) -> Any:
        """Stored times of a batch's sender and run, as the port gives them."""
        return time if (zero_s := self.zero_s(like)) is None else since(zero_s, time)

    def calibration(self, column: str, unit: str | None = None) -> Calibration | None:
        """With its tare. Given a `unit`, only if it holds for rows that were published in that."""
        found = _read(self._calibrations.get(f"curve/{column}"), Calibration)
        if tare := _read(self._calibrations.get(f"tare/{column}"), Tare):
            found = found or Calibration(raw_unit=tare.raw_unit)
            if tare.raw_unit == found.raw_unit:
                last = tare if tare.at >= found.at else found
                changes = {"tare": float(found(tare.raw)), "by": last.by, "at": last.at}
                found = msgspec.structs.replace(found, **changes)
        return found if found and (not unit or found.raw_unit == unit) else None

    def apply(self, series: Series, query: Query) -> Series:
        if query.zeroed and (zero_s := self.zero_s(series)) is not None:
            series = replace(series, time=since(zero_s, series.time), relative=True)
        if not (query.calibrated and self._calibrations):
            return series
        columns, units = dict(series.columns), dict(series.units)
        for name in {key.partition("/")[2] for key in self._calibrations} & columns.keys():
            curve = self.calibration(name, units.get(name, ""))
            if curve and not isinstance(columns[name], list):
                columns[name] = curve(columns[name])
                units |= {name: curve.unit} if curve.unit else {}
        return replace(series, columns=columns, units=units)


def since(zero_s: float, time: Any) -> Any:
    """Without the noise of subtracting: 17.666 less 17.2 is 0.466."""
    import numpy as np

    if not zero_s:
        return time
    return np.round(time - zero_s, max(6, min(18, 13 - math.ceil(math.log10(abs(zero_s))))))


def _read(stored: object, shape: type[S]) -> S | None:
    """A teammate may have set it to anything."""
    try:
        return None if stored is None else msgspec.convert(stored, shape)
    except msgspec.ValidationError:
        return None

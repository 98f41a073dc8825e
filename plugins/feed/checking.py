"""Checks what a script or a source publishes, and gives it the types that are stored."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from live_objects import LimitExceeded, MusterError, Provenance, Series
from plugins.feed import limits
from plugins.feed.names import axis_of, coordinates, distinct, is_no_angle
from plugins.feed.packing import in_calendar
from plugins.feed.reading.dates import seconds_of
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Values


def checked(series: Series) -> Series:
    """The series as it is stored: typed, within the limits, and with `lat` and `lon`."""
    seconds = np.array(series.time, np.float64)
    if seconds.ndim != 1 or not in_calendar(seconds).all():
        raise MusterError("A time is missing or out of range. Give it in seconds.")
    columns, units = {}, {}
    unplaced = any(axis_of(name) and is_no_angle(unit) for name, unit in series.units.items())
    as_given = unplaced or (isinstance(series, ParsedPiece) and series.named)
    names = stored_names(tuple(series.columns), as_given)
    for name, (given, values) in zip(names, series.columns.items(), strict=True):
        if len(values) != len(seconds):
            raise MusterError(f"“{given}” has {len(values)} values for {len(seconds)} times.")
        columns[name] = _column(given, values)
        if (unit := series.units.get(given)) and (unplaced or name not in ("lat", "lon")):
            units[name] = unit[: limits.UNIT_CHARS]
    texts = [values for values in columns.values() if isinstance(values, list)]
    if len(texts) * limits.TEXT_CHARS > limits.ROW_CHARS:
        for row in zip(*texts, strict=True):
            check_size(sum(map(len, filter(None, row))))
    source = series.provenance
    stored = Provenance("", checked_label(source.device), checked_label(source.run))
    return Series(seconds, columns, units, bool(series.relative), None, stored)


def checked_label(text: object) -> str:
    if not isinstance(text, str) or len(text) > limits.NAME_CHARS:
        raise MusterError(f"Name a device or a run with at most {limits.NAME_CHARS} characters.")
    return text.encode(errors="replace").decode()


@lru_cache(64)
def stored_names(names: tuple[str, ...], as_given: bool = False) -> list[str]:
    if len(names) > limits.COLUMNS:
        raise LimitExceeded(f"A row holds at most {limits.COLUMNS:,} values.")
    if not all(isinstance(name, str) and 0 < len(name) <= limits.NAME_CHARS for name in names):
        raise MusterError(f"Each value needs a name of 1 to {limits.NAME_CHARS} characters.")
    check_size(sum(map(len, names)))
    renamed = {} if as_given else coordinates(names)
    return distinct(renamed.get(name, name) for name in names)


def check_size(chars: int) -> None:
    if chars > limits.ROW_CHARS:
        raise LimitExceeded(f"A row holds at most {limits.ROW_CHARS:,} characters.")


def checked_cell(name: str, value: object) -> float | str | None:
    if value is None or type(value) is float:
        return value
    if isinstance(value, str):
        if len(value) > limits.TEXT_CHARS:
            raise LimitExceeded(f"“{name}” is longer than {limits.TEXT_CHARS} characters.")
        return value.encode(errors="replace").decode()
    if isinstance(value, Real | np.bool_):
        return float(value)
    raise MusterError(f"“{name}” is a {type(value).__name__}. Give a number, text or None.")


def _column(name: str, values: Values | Sequence[Any]) -> Values:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and values.ndim == 1:
        return values.astype(np.float64)  # a copy, as drivers refill their buffers
    cells = [checked_cell(name, value) for value in values]
    if any(isinstance(cell, str) for cell in cells):
        return [None if cell is None else str(cell) for cell in cells]
    return np.array(cells, np.float64)


def checked_time(when: object) -> float:
    seconds = seconds_of(when)
    if not limits.EARLIEST_TIME_S <= seconds <= limits.LATEST_TIME_S:
        raise MusterError(
            f"{when!r:.60} is not a time in the years 1 to 9999. "
            "Give a datetime, ISO 8601 text or seconds."
        )
    return seconds

"""The writing end of a feed: checks rows, gathers them into batches, and enforces retention."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from live_objects import LimitExceeded, MusterError, NotAllowed, Series
from plugins.feed import limits
from plugins.feed.names import coordinates, distinct, split_headings
from plugins.feed.packing import in_calendar, pack
from plugins.feed.rows import Values, join
from plugins.feed.thinning import Leases

if TYPE_CHECKING:
    from plugins.feed.model import Feed

_Row = tuple[float, dict[str, float | str | None]]
_TRIMS_PER_RETENTION = 10
_DENSE_ROWS = 8
"""A sensor that fills a batch this far gathers twice as long, to store half as many."""


class Publisher:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._leases = Leases(feed)
        self._rows: list[_Row] = []
        self._rows_are_relative = False
        self._kinds: dict[str, type] = {}  # of the values in `_rows`
        self._pieces: list[Series] = []
        self._timer: asyncio.TimerHandle | None = None
        self._flushed_at = self._trimmed_at = -math.inf
        self._interval_s = limits.BATCH_INTERVAL_S
        self._trimming: asyncio.Task[None] | None = None

    def add_row(self, values: Mapping[str, Any], when: object, relative: bool) -> None:
        self._check_writable()
        row = {name: _cell(name, value) for name, value in values.items() if name != "time"}
        seconds = _seconds(values.get("time") if when is None else when, relative)
        _check_size(sum(len(value) for value in row.values() if isinstance(value, str)))
        alike = all(
            name in self._kinds and (value is None or type(value) is self._kinds[name])
            for name, value in row.items()
        )
        if not alike or relative != self._rows_are_relative:
            _naming(tuple(row))
            self._close_rows()
            self._kinds = {name: str if type(v) is str else float for name, v in row.items()}
        self._rows_are_relative = relative
        self._rows.append((seconds, row))
        self._flush_soon()

    def add_series(self, series: Series, live: bool) -> None:
        self._check_writable()
        checked = self._checked(series)
        if live:
            self._close_rows()
            self._pieces.append(checked)
            self._flush_soon()
        else:
            self.flush()
            self._store(checked, live=False)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._close_rows()
        pieces, self._pieces = self._pieces, []
        if pieces:
            # The interval is kept on average, so that a sensor at just that pace never waits.
            now, interval_s = time.monotonic(), self._interval_s
            self._flushed_at = min(now, max(self._flushed_at + interval_s, now - interval_s))
            dense = sum(len(piece.time) for piece in pieces) >= _DENSE_ROWS
            self._interval_s = limits.BATCH_INTERVAL_S * (2 if dense else 1)
        for series in join(pieces) if self._feed.writable else ():
            self._store(series, live=True)
            self._leases.offer(series)

    def _check_writable(self) -> None:
        if self._feed.writable:
            return
        if self._feed.team.me.role == "viewer":
            raise NotAllowed(
                "A viewer cannot publish readings. Ask an owner to make you an editor."
            )
        raise NotAllowed(
            "This feed takes no more readings: the team is closed, you were removed from it, "
            "or a newer Muster wrote the feed."
        )

    def _flush_soon(self) -> None:
        if len(self._rows) * (len(self._kinds) + 1) >= limits.BATCH_CELLS:
            self.flush()
        elif self._timer is None:
            wait_s = max(0, self._flushed_at + self._interval_s - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(wait_s, self.flush)

    def _close_rows(self) -> None:
        rows, self._rows = self._rows, []
        if not rows:
            return
        columns: dict[str, Any] = {
            name: [row.get(name) for _, row in rows]
            for name in dict.fromkeys(name for _, row in rows for name in row)
        }
        split = split_headings(list(columns))
        names = distinct(name or "value" for name, _ in split)
        series = Series(
            np.array([seconds for seconds, _ in rows]),
            dict(zip(names, columns.values(), strict=True)),
            {name: unit for name, (_, unit) in zip(names, split, strict=True)},
            self._rows_are_relative,
        )
        self._pieces.append(self._checked(series))

    def _checked(self, series: Series) -> Series:
        """The series as it is stored: typed, within the limits, and with `lat` and `lon`."""
        seconds = np.array(series.time, np.float64)
        if seconds.ndim != 1 or not in_calendar(seconds).all():
            raise MusterError("A time is missing or out of range. Give it in seconds.")
        columns, units = {}, {}
        names = _naming(tuple(series.columns))
        for name, (given, values) in zip(names, series.columns.items(), strict=True):
            if len(values) != len(seconds):
                raise MusterError(f"“{given}” has {len(values)} values for {len(seconds)} times.")
            columns[name] = _column(given, values)
            if (unit := series.units.get(given)) and name not in ("lat", "lon"):
                units[name] = unit[: limits.UNIT_CHARS]
        texts = [values for values in columns.values() if isinstance(values, list)]
        if len(texts) * limits.TEXT_CHARS > limits.ROW_CHARS:
            for row in zip(*texts, strict=True):
                _check_size(sum(map(len, filter(None, row))))
        return Series(seconds, columns, units, bool(series.relative))

    def _store(self, series: Series, live: bool) -> None:
        feed = self._feed
        if {"lat", "lon"} <= series.columns.keys() and not feed.settings.get("positions"):
            feed.settings["positions"] = True
        if live and series.relative and not feed.settings.get("elapsed"):
            feed.settings["elapsed"] = True
        for batch in pack(series, live=live):
            feed.samples.append(batch)
        # Only a publisher trims: the clock that dated the rows is the one that can age them.
        retention_s = feed.retention_s
        if retention_s and time.monotonic() - self._trimmed_at > retention_s / _TRIMS_PER_RETENTION:
            self._trimmed_at = time.monotonic()
            before = feed.samples.now() - retention_s
            self._trimming = asyncio.create_task(feed.samples.trim(before))


@lru_cache(64)
def _naming(names: tuple[str, ...]) -> list[str]:
    if len(names) > limits.COLUMNS:
        raise LimitExceeded(f"A row holds at most {limits.COLUMNS:,} values.")
    if not all(isinstance(name, str) and 0 < len(name) <= limits.NAME_CHARS for name in names):
        raise MusterError(f"Each value needs a name of 1 to {limits.NAME_CHARS} characters.")
    _check_size(sum(map(len, names)))
    renamed = coordinates(names)
    return distinct(renamed.get(name, name) for name in names)


def _check_size(chars: int) -> None:
    if chars > limits.ROW_CHARS:
        raise LimitExceeded(f"A row holds at most {limits.ROW_CHARS:,} characters.")


def _cell(name: str, value: object) -> float | str | None:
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
    cells = [_cell(name, value) for value in values]
    if any(isinstance(cell, str) for cell in cells):
        return [None if cell is None else str(cell) for cell in cells]
    return np.array(cells, np.float64)


def _seconds(when: object, relative: bool) -> float:
    if when is None and not relative:
        return round(time.time(), 6)
    try:
        moment = datetime.fromisoformat(when) if isinstance(when, str) else when
        seconds = moment.timestamp() if isinstance(moment, datetime) else float(moment)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not limits.EARLIEST_TIME_S <= seconds <= limits.LATEST_TIME_S:
        raise MusterError(
            f"{when!r:.60} is not a time in the years 1 to 9999. "
            "Give a datetime, ISO 8601 text or seconds."
        )
    return seconds

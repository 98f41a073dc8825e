"""The writing end of a feed: gathers rows into batches, and marks runs."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from live_objects import LimitExceeded, LiveObject, Log, NotAllowed, Provenance, Series
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.checking import (
    check_size,
    checked,
    checked_cell,
    checked_label,
    checked_time,
    stored_names,
)
from plugins.feed.downsampling import Leases
from plugins.feed.names import distinct, split_headings
from plugins.feed.packing import pack, unpack
from plugins.feed.reading.appended import Appended
from plugins.feed.rows import join
from plugins.feed.runs import RunTracker
from plugins.feed.seat import Seat
from plugins.feed.stored import on_team_clock

_Row = tuple[float, dict[str, float | str | None]]
_Runs = dict[tuple[str, str], tuple[RunTracker, float]]  # by device and given run; when last heard
_DENSE_ROWS = 8
"""A sensor that fills a batch this far gathers twice as long, to store half as many."""
_PAUSE_S = 2.0  # rows that come this long after the last are not merely out of order
_STEP_S = 0.25
_CURSOR_BYTES = 256
_REMEMBERED_RUNS = 4096  # one for each device


class _Piece(NamedTuple):
    series: Series
    clocked: bool
    cursor: bytes = b""


class Publisher:
    def __init__(
        self,
        feed: LiveObject,
        samples: Log[Batch],
        seat: Seat,
        leases: Leases,
        before_storing: Callable[[Series], None],
    ) -> None:
        self._feed, self._samples, self._seat, self._leases = feed, samples, seat, leases
        self._before_storing, self._clock = before_storing, feed.team.clock
        self._appended = Appended()
        self._rows: list[_Row] = []
        self._rows_are = (False, False, "", seat)  # relative, clocked, and whose
        self._kinds: dict[str, type] = {}  # of the values in `_rows`
        self._pieces: list[_Piece] = []
        self._wall_ahead_s = 0.0  # of the steady clock, when the first of them came
        self._runs: _Runs | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._flushed_at = -math.inf
        self._interval_s = limits.BATCH_INTERVAL_S

    def add_row(
        self,
        values: Mapping[str, Any],
        when: object,
        relative: bool,
        device: str,
        seat: Seat | None = None,
    ) -> None:
        """A source with its own `seat` is told apart from others in this process too."""
        self._check_writable()
        row = {name: checked_cell(name, value) for name, value in values.items() if name != "time"}
        if str in map(type, row.values()):
            row = self._appended.read(row)
        when = values.get("time") if when is None else when
        clocked = when is None and not relative
        seconds = round(self._clock.wall_s(), 6) if clocked else checked_time(when)
        check_size(sum(len(value) for value in row.values() if isinstance(value, str)))
        alike = all(
            name in self._kinds and (value is None or type(value) is self._kinds[name])
            for name, value in row.items()
        )
        rows_are = relative, clocked, device, seat or self._seat
        if not alike or rows_are != self._rows_are:
            stored_names(tuple(row))
            checked_label(device)
            self._close_rows()
            self._kinds = {name: str if type(v) is str else float for name, v in row.items()}
            self._rows_are = rows_are
        self._rows.append((seconds, row))
        self._flush_soon()

    def add_series(
        self,
        series: Series,
        live: bool,
        clocked: bool,
        restarted: bool,
        cursor: bytes,
        seat: Seat | None = None,
    ) -> None:
        self._check_writable()
        if not isinstance(cursor, bytes) or len(cursor) > _CURSOR_BYTES:
            raise LimitExceeded(f"A cursor is at most {_CURSOR_BYTES} bytes.")
        series = checked(series)
        if live:
            series = (seat or self._seat).mark(self._feed, series)
        if restarted:
            self.flush()
            key = series.provenance.device, series.provenance.run
            if self._runs and key in self._runs:
                self._runs[key] = self._runs[key][0], -math.inf
        if live:
            self._close_rows()
            self._pieces.append(_Piece(series, clocked and not series.relative, cursor))
            self._flush_soon()
        else:
            self.flush()
            for part in self._in_runs(series):
                self._store(part, live=False, clocked=False, cursor=cursor)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._close_rows()
        pieces, self._pieces = self._pieces, []
        if not pieces or not self._feed.writable:
            return
        # The interval is kept on average, so that a sensor at just that pace never waits.
        now, interval_s = self._clock.steady_s(), self._interval_s
        self._flushed_at = min(now, max(self._flushed_at + interval_s, now - interval_s))
        dense = sum(len(piece.series.time) for piece in pieces) >= _DENSE_ROWS
        self._interval_s = limits.BATCH_INTERVAL_S * (2 if dense else 1)
        wall = self._clock.wall_s()
        step_s = wall - now - self._wall_ahead_s
        for (clocked, cursor), alike in groupby(pieces, lambda piece: piece[1:]):
            for series in join([piece.series for piece in alike]):
                if clocked and abs(step_s) > _STEP_S:  # they must agree with their record's stamp
                    series = replace(series, time=_after_step(series.time, wall, step_s))
                for part in self._in_runs(series):
                    self._store(part, live=True, clocked=clocked, cursor=cursor)
                    if rate_hz := self._leases.rate_hz():
                        correction_s = self._clock.now() - self._clock.wall_s()
                        part = on_team_clock(part, wall, round(correction_s, 3), clocked=clocked)
                        self._leases.offer(part, rate_hz)
        if any(piece.clocked for piece in pieces):
            self._samples.commit()  # so that the same clock stamps the record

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
        if self._timer is None:
            now = self._clock.steady_s()
            self._wall_ahead_s = self._clock.wall_s() - now
            wait_s = max(0, self._flushed_at + self._interval_s - now)
            self._timer = asyncio.get_running_loop().call_later(wait_s, self.flush)
        if len(self._rows) * (len(self._kinds) + 1) >= limits.BATCH_CELLS:
            self.flush()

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
        relative, clocked, device, seat = self._rows_are
        series = Series(
            np.array([seconds for seconds, _ in rows]),
            dict(zip(names, columns.values(), strict=True)),
            {name: unit for name, (_, unit) in zip(names, split, strict=True)},
            relative,
            provenance=Provenance(device=device),
        )
        series = self._appended.finish(checked(series))
        self._pieces.append(_Piece(seat.mark(self._feed, series), clocked))

    def _in_runs(self, series: Series) -> Iterator[Series]:
        if not series.relative or not len(series.time):
            yield series
            return
        if self._runs is None:
            self._runs = self._earlier_runs()
        given, now = series.provenance.run, self._clock.steady_s()
        key = series.provenance.device, given
        known = self._runs.pop(key, None)
        run, heard = known or (RunTracker(given or self._run_id()), now)
        self._runs[key] = run, now
        if len(self._runs) > _REMEMBERED_RUNS:
            del self._runs[next(iter(self._runs))]
        yield from run.split(series, self._run_id, resumed=now - heard > _PAUSE_S)

    def _earlier_runs(self) -> _Runs:
        """Where this member's last processes left off, so that time which goes on is one run."""
        runs: dict[str, RunTracker] = {}
        me = self._feed.team.me.id
        for record in self._samples.tail(limits.LATEST_ENTRIES):
            batch = record.value
            if record.member.id == me and batch.relative and batch.run:
                if batch.device not in runs or runs[batch.device].id != batch.run:
                    runs[batch.device] = RunTracker(batch.run)
                for series in unpack([batch]):
                    runs[batch.device].note(series)
        return {(device, ""): (run, -math.inf) for device, run in runs.items()}

    def _store(self, series: Series, *, live: bool, clocked: bool, cursor: bytes) -> None:
        self._before_storing(series)
        for batch in pack(series, live=live, clocked=clocked, cursor=cursor):
            self._samples.append(batch)

    def _run_id(self, _row: int = 0) -> str:
        return self._feed.new_id()[:8]  # every batch carries it


def _after_step(time: Any, wall: float, step_s: float) -> Any:
    """Wall times as the clock would give them now, if it stepped after they were read."""
    moved = np.round(time + step_s, 6)
    return np.where(np.abs(moved - wall) < np.abs(time - wall), moved, time)

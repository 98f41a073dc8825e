"""Setting a feed's time zero and calibration, for the whole team."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from live_objects import (
    Hooks,
    LiveObject,
    Log,
    Map,
    MusterError,
    Run,
    Series,
    measure,
    runs_of,
    shown_name,
)
from plugins.feed import limits
from plugins.feed.adjustments import Adjustments, Calibration, Tare, Zero, zero_key
from plugins.feed.batch import Batch

if TYPE_CHECKING:
    from plugins.feed.index import Index
    from plugins.feed.stored import Stored

_TARE_S = 1.0


class Adjustable(LiveObject):
    """The base of `Feed`. Wherever it takes a time, that is on the scale which the port now has."""

    samples = Log(Batch, bulky=True)
    zeros = Map()
    calibrations = Map()

    def opened(self) -> None:
        self._adjustments = Adjustments(self.zeros, self.calibrations)

    def zero_of(self, run: Run) -> Zero | None:
        return self._adjustments.zero(run.id)

    async def set_zero(self, time: float, run: Run | None = None, *, how: str = "by hand") -> None:
        """Call a moment 0 in one run, or else in each sender's latest."""
        self._store_zeros(dict.fromkeys(await self._chosen(run), time), how)

    async def zero_at_threshold(
        self, channel: str, level: float, *, falling: bool = False, run: Run | None = None
    ) -> list[Run]:
        """At the first sample that reaches a level, in one run or in each. Returns which did."""
        name = await shown_name(self, channel, numeric=True)
        runs = {(each.sender, each.id): each for each in ([run] if run else await runs_of(self))}
        found: dict[Run, float] = {}
        for figures in await measure(self, name):
            reached = figures.minimum <= level if falling else figures.maximum >= level
            if reached and (each := runs.get((figures.sender, figures.run))):
                peak = figures.time_of_minimum if falling else figures.time_of_maximum
                found[each] = await self._first_reaching(name, level, falling, each, peak)
        if not found:
            raise MusterError(f"“{name}” never {'falls' if falling else 'rises'} to {level:g}.")
        self._store_zeros(found, f"where {name} {'falls' if falling else 'rises'} to {level:g}")
        return list(found)

    async def zero_at_event(self, time: float, run: Run | None = None, *, text: str = "") -> None:
        """At a moment on the team's clock: in one run, or in what each sender then had going."""
        found: dict[Run, float] = {}
        going: dict[tuple[str, str], Run] = {}
        for each in [run] if run else await runs_of(self):
            if not each.id:
                zero = self.zero_of(each)
                found[each] = time - (zero.time if zero else 0.0)
            elif each.began is not None and (
                each.sender not in going or each.began + each.start <= time
            ):
                going[each.sender] = each
        found |= {each: time - (each.began or 0.0) for each in going.values()}
        if not found:
            raise MusterError(
                f"“{self.name}” has no readings with dates or that came live, so an event has no "
                "place in it. Use a time or a threshold."
            )
        self._store_zeros(found, f"at “{text[: limits.NAME_CHARS]}”" if text else "at an event")

    def clear_zero(self, run: Run | None = None) -> None:
        with self.step():
            for key in [zero_key(run.id)] if run else list(self.zeros):
                self.zeros.pop(key, None)
        self.record("clear zero")

    def calibration(self, channel: str) -> Calibration | None:
        return self._adjustments.calibration(Hooks(self).published_channel(channel))

    async def calibrate(
        self,
        channel: str,
        scale: float = 1.0,
        offset: float = 0.0,
        table: Iterable[tuple[float, float]] = (),
        unit: str = "",
    ) -> None:
        """Values become `raw * scale + offset`, or follow a table of (raw, value). A tare stays."""
        column, raw_unit = await self._raw_channel(channel)
        points = sorted((float(raw), float(value)) for raw, value in table)
        if points and (scale != 1 or offset):
            raise MusterError("Give a table, or a scale and an offset, but not both.")
        if len(points) > limits.CALIBRATION_POINTS or len(unit) > limits.UNIT_CHARS:
            raise MusterError(
                f"A calibration has at most {limits.CALIBRATION_POINTS} points, and a unit of "
                f"{limits.UNIT_CHARS} characters."
            )
        given = {"scale": float(scale), "offset": float(offset), "table": [*map(list, points)]}
        stored = self._signed(Calibration, **given, unit=unit.strip(), raw_unit=raw_unit)
        with self.step():
            self.calibrations[f"curve/{column}"] = stored
        self.record("calibrate", channel=column, scale=scale, offset=offset, unit=unit)

    async def tare(
        self, channel: str, start: float | None = None, end: float | None = None
    ) -> None:
        """Make its mean over a span read 0. The span is its last second, unless given."""
        import numpy as np

        column, raw_unit = await self._raw_channel(channel)
        span = -math.inf if start is None else start, math.inf if end is None else end
        if not (found := await measure(self, column, *span)):
            raise MusterError(f"“{channel}” has no readings in that span to take a tare from.")
        if len({each.sender for each in found}) > 1:
            raise MusterError(f"“{channel}” has several senders, and one tare would not fit all.")
        last = found[-1]
        first = last.end - _TARE_S if start is None and end is None else last.start
        query = {"start": first, "end": math.nextafter(last.end, math.inf), "channels": (column,)}
        total, count = 0.0, 0
        async for series in self.read(
            "series", False, as_published=True, calibrated=False, **query
        ):
            values = series.columns[column]
            if series.provenance.run == last.run and not isinstance(values, list):
                held = values[np.isfinite(values)]
                total, count = total + float(held.sum()), count + len(held)
        stored = self._signed(Tare, raw=total / max(count, 1), raw_unit=raw_unit)
        with self.step():
            self.calibrations[f"tare/{column}"] = stored
        self.record("tare", channel=column)

    def clear_calibration(self, channel: str) -> None:
        """And its tare."""
        column = Hooks(self).published_channel(channel)
        with self.step():
            for kind in ("curve", "tare"):
                self.calibrations.pop(f"{kind}/{column}", None)
        self.record("clear calibration", channel=column)

    @cached_property
    def _stored(self) -> Stored:
        from plugins.feed.stored import Stored

        return Stored(self.samples)

    @cached_property
    def _index(self) -> Index:
        from plugins.feed.index import Index

        return Index(self.samples, self._stored, self._adjustments)

    async def _raw_channel(self, channel: str) -> tuple[str, str]:
        column = Hooks(self).published_channel(await shown_name(self, channel, numeric=True))
        known = (await self._index.describe()).channels.get(column)
        return column, known.unit if known else ""

    async def _chosen(self, run: Run | None) -> list[Run]:
        runs = [run] if run else list({each.sender: each for each in await runs_of(self)}.values())
        if not runs:
            raise MusterError(f"“{self.name}” has no readings yet.")
        if len({each.relative for each in runs}) > 1:
            raise MusterError(f"“{self.name}” has both dates and elapsed times. Choose a sender.")
        return runs

    async def _first_reaching(
        self, name: str, level: float, falling: bool, run: Run, peak: float
    ) -> float:
        """Narrows down on thinned rows, which keep every peak, until the rows themselves come."""
        start, end, points = run.start, peak, list[int | None]([1000] * 3)
        for each in (*points, None):
            span = {"start": start, "end": math.nextafter(end, math.inf), "points": each}
            async with aclosing(self.read("series", False, channels=(name,), **span)) as batches:
                found = [_reaching(rows, name, level, falling, run) async for rows in batches]
            if not (spans := [each for each in found if each]):
                break
            start, end = min(low for low, _ in spans), min(high for _, high in spans)
        return end

    def _store_zeros(self, times: dict[Run, float], how: str) -> None:
        zeros: dict[str, float] = {}
        for run, time in times.items():  # of senders that share a clock, the earliest counts
            key, before = zero_key(run.id), self.zero_of(run)
            zeros[key] = min(zeros.get(key, math.inf), time + (before.time if before else 0.0))
        stored = {key: self._signed(Zero, time=float(t), how=how) for key, t in zeros.items()}
        with self.step():
            self.zeros.update(stored)
        self.record("set zero", how=how)

    def _signed(self, shape: type, **values: Any) -> dict[str, Any]:
        stored = values | {"by": self.team.me.name, "at": self.team.clock.now()}
        try:
            msgspec.convert(stored, shape)
        except msgspec.ValidationError as error:
            plain = "Expected" not in str(error)
            raise MusterError(f"{error}." if plain else "That number is out of range.") from None
        return stored


def _reaching(
    rows: Series, name: str, level: float, falling: bool, run: Run
) -> tuple[float, float] | None:
    """The earliest and the latest that a batch's first sample at a level can be."""
    values, source = rows.columns[name], rows.provenance
    if (source.sender, source.run) != (run.sender, run.id) or isinstance(values, list):
        return None
    if not len(times := rows.time[values <= level if falling else values >= level]):
        return None
    if not source.thinned:
        return float(times.min()), float(times.min())
    first, time = times.min(), rows.time  # it is at one end of a step, which has a row at each
    before, after = time[time < first], time[time > first]
    return float(before.max() if len(before) else first), float(
        after.min() if len(after) else first
    )

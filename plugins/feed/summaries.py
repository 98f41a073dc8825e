"""What the index keeps of a block of a feed's log: its tallies, and its rows thinned.

All is as it was stored. Clock corrections, calibration and time zero can change, so they are
applied when it is read.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from live_objects import Provenance, Record, Series, Tally
from plugins.feed.batch import Batch
from plugins.feed.packing import unpack_together
from plugins.feed.rows import Values, join, numeric
from plugins.feed.thinning import step_within, thinned

EDITION = "1"
_STEPS = 128  # at least, and under twice as many


class Mark(NamedTuple):
    """A record, and the time of its last row."""

    order: tuple[int, bytes, int, int]
    stamp: float
    time: float


class Kind(NamedTuple):
    """What batches must have in common to be summarized together."""

    device: str
    run: str | None
    relative: bool
    live: bool
    clocked: bool


class Part(msgspec.Struct, array_like=True, frozen=True):
    kind: Kind
    first: Mark
    last: Mark
    rows: int
    start: float
    end: float
    lead_s: tuple[float, float]
    """The least and most that a batch's last time was ahead of its record's stamp."""
    step: float
    """Of the rows that follow; 0 if they are all there."""
    time: bytes
    columns: dict[str, bytes | list[str | None]]
    units: dict[str, str]
    tallies: dict[str, Tally]

    def series(self, names: Iterable[str]) -> Series:
        columns: dict[str, Values] = {}
        for name in names:
            values = self.columns[name]
            columns[name] = np.frombuffer(values) if isinstance(values, bytes) else list(values)
        units = {name: unit for name, unit in self.units.items() if name in columns}
        source = Provenance("", self.kind.device, self.kind.run or "", thinned=bool(self.step))
        return Series(np.frombuffer(self.time), columns, units, self.kind.relative, None, source)


class Summary(msgspec.Struct, array_like=True, frozen=True):
    parts: list[Part]


def summarize(records: list[Record[Batch]]) -> Summary:
    groups: dict[Hashable, list[Record[Batch]]] = {}
    for record in records:
        groups.setdefault(record.value.shape(), []).append(record)
    return Summary([part for alike in groups.values() if (part := _part(alike))])


def merge(summaries: list[Summary]) -> Summary:
    groups: dict[Hashable, list[Part]] = {}
    for part in (part for summary in summaries for part in summary.parts):
        names = tuple((n, part.units.get(n), type(v)) for n, v in part.columns.items())
        groups.setdefault((part.kind, names), []).append(part)
    return Summary([_merged(alike) for alike in groups.values()])


def _part(records: list[Record[Batch]]) -> Part | None:
    series, sound = unpack_together([record.value for record in records])
    if series is None:
        return None
    records = [records[at] for at in sound]
    ends = series.time[np.cumsum([record.value.rows for record in records]) - 1]
    leads = ends - [record.stamp for record in records]
    first, last = (Mark(records[at].order, records[at].stamp, float(ends[at])) for at in (0, -1))
    source, batch = series.provenance, records[0].value
    kind = Kind(source.device, batch.run and source.run, batch.relative, batch.live, batch.clocked)
    span = float(series.time.min()), float(series.time.max())
    tallies = {name: Tally.of(series.time, values) for name, values in numeric(series).items()}
    return Part(
        kind,
        first,
        last,
        len(series.time),
        span[0],
        span[1],
        (float(leads.min()), float(leads.max())),
        *_kept(series, span, 0.0),
        {name: tally for name, tally in tallies.items() if tally},
    )


def _merged(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    span = min(part.start for part in parts), max(part.end for part in parts)
    series = next(join([part.series(part.columns) for part in parts]))
    tallies = {n: [p.tallies[n] for p in parts if n in p.tallies] for n in series.columns}
    return Part(
        parts[0].kind,
        parts[0].first,
        parts[-1].last,
        sum(part.rows for part in parts),
        span[0],
        span[1],
        (min(part.lead_s[0] for part in parts), max(part.lead_s[1] for part in parts)),
        *_kept(series, span, max(part.step for part in parts)),
        {name: Tally.sum(each) for name, each in tallies.items() if each},
    )


def _kept(
    series: Series, span: tuple[float, float], step: float
) -> tuple[float, bytes, dict[str, bytes | list[str | None]], dict[str, str]]:
    coarser = step_within(max(span[1] - span[0], 1e-12) / _STEPS)
    if (fewer := thinned(series, coarser)) is not series:
        step = max(step, coarser)
    columns = {n: v if isinstance(v, list) else v.tobytes() for n, v in fewer.columns.items()}
    return step, fewer.time.tobytes(), columns, dict(fewer.units)

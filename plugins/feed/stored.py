"""A feed's records as series that say whose rows they are, with times on the team's clock."""

from __future__ import annotations

import bisect
from collections.abc import AsyncGenerator, Collection, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
from msgspec import structs

from live_objects import Description, Log, Provenance, Query, Record, Series
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.packing import unpack, unpack_together
from plugins.feed.rows import join, take
from plugins.feed.runs import RunTracker, in_run

_PLAINLY_WRONG_S = 5.0
_LAG_S = 60.0  # between a script reading the clock and its row being published
_LOT_RECORDS = 64


def on_team_clock(series: Series, wall: float, correction_s: float, *, clocked: bool) -> Series:
    """Live rows, corrected if the publisher's wall clock dated them. It then said `wall`.

    Times that a script or a device gave stay as they are, unless they follow a clock that is
    plainly wrong: they are then that clock's, as when a script prints the time before each reading.
    """
    if series.relative or not len(series.time) or not correction_s:
        return series
    lead_s = series.time[-1] - wall
    if not correction_of((lead_s, lead_s), correction_s, clocked=clocked):
        return series
    time = np.round(series.time + correction_s, 6)
    time = np.clip(time, limits.EARLIEST_TIME_S, limits.LATEST_TIME_S)
    return Series(time, series.columns, series.units, False, series.origin, series.provenance)


def correction_of(
    lead_s: tuple[float, float], correction_s: float, *, clocked: bool
) -> float | None:
    """What `on_team_clock` adds to times that were between so far ahead of the wall clock.

    None if that is not the same for all of them.
    """
    reach_s = min(abs(correction_s) / 2, _LAG_S)
    if clocked:
        return correction_s
    if abs(correction_s) < _PLAINLY_WRONG_S or lead_s[0] >= reach_s or lead_s[1] <= -reach_s:
        return 0.0
    return correction_s if max(map(abs, lead_s)) < reach_s else None


class Stored:
    def __init__(self, samples: Log[Batch]) -> None:
        self._samples = samples
        self._unmarked: dict[bytes, _Unmarked] = {}

    async def read(self, follow: bool, query: Query) -> AsyncGenerator[Series, None]:
        async with aclosing(self._records(follow, query)) as chunks:
            async for records in chunks:
                await self._prepare(records)
                if not query.newest_first:
                    for record in records:
                        for series in self.series(record, query.channels):
                            yield series
                    continue
                for lot in _lots(records, _LOT_RECORDS if query.joined else 1):
                    pieces = [
                        s for each in reversed(lot) for s in self.series(each, query.channels)
                    ]
                    for series in reversed(list(join(pieces))):
                        yield series

    async def _records(
        self, follow: bool, query: Query
    ) -> AsyncGenerator[list[Record[Batch]], None]:
        read, after = self._samples.read, query.after
        if query.latest is not None:
            held, newest, rows = self._samples.cursor(), list[Record[Batch]](), 0
            async with aclosing(read(newest_first=True, after=after)) as chunks:
                while rows < query.latest and (records := await anext(chunks, None)):
                    newest += records
                    rows += sum(record.value.rows for record in records)
            yield sorted(newest, key=lambda record: record.order)
            after = held
        if follow or query.latest is None:
            chunks = read(follow=follow, newest_first=query.newest_first, after=after)
            async with aclosing(chunks):
                async for records in chunks:
                    yield records

    async def describe_recent(self) -> Description:
        """As published. It unpacks no values."""
        description = Description()
        async for records in self._records(False, Query(latest=1)):
            for record in records:
                description.note(_heading(record))
        return description

    async def joined(
        self, records: Sequence[Record[Batch]], channels: Collection[str] | None
    ) -> list[Series]:
        """Of one writer. The same rows as `series` gives, but several times faster."""
        await self._prepare(records)
        found: list[Series] = []
        chosen = [(record, batch) for record in records if (batch := _only(record.value, channels))]
        for _, group in groupby(chosen, lambda each: each[1].shape()):
            alike = list(group)
            if _is_unmarked(alike[0][0]):
                found += join([rows for each, _ in alike for rows in self.series(each, channels)])
                continue
            rows, sound = unpack_together([batch for _, batch in alike])
            if rows is not None:
                found.append(_placed(rows, [alike[at][0] for at in sound]))
        return found

    async def _prepare(self, records: Sequence[Record[Batch]]) -> None:
        """Call it before `series`. Runs that were stored unmarked take a pass over the log."""
        for record in filter(_is_unmarked, records):
            known = self._unmarked.get(record.order[1])
            if not known or not known.first.order <= record.order <= known.last:
                self._unmarked = await _find_runs(self._samples)
                return

    def series(self, record: Record[Batch], channels: Collection[str] | None) -> Iterator[Series]:
        if (batch := _only(record.value, channels)) is None:
            return
        for rows in unpack([batch]):
            taken = record.time if batch.live else None
            if taken is not None:
                rows = on_team_clock(
                    rows, record.stamp, taken - record.stamp, clocked=batch.clocked
                )
                if batch.clocked and batch.rows:
                    taken = min(taken, float(rows.time[-1]))
            device, run = rows.provenance.device, rows.provenance.run
            source = Provenance(record.member.id, device, run, taken)
            series = Series(rows.time, rows.columns, rows.units, rows.relative, record, source)
            if _is_unmarked(record) and (known := self._unmarked.get(record.order[1])):
                yield from known.split(series, record)
            else:
                yield series


def _only(batch: Batch, channels: Collection[str] | None) -> Batch | None:
    if channels is None:
        return batch
    columns = [each for each in batch.columns if each.name in channels]
    return structs.replace(batch, columns=columns) if columns else None


def _placed(rows: Series, records: list[Record[Batch]]) -> Series:
    """The rows of several records that are alike, with whose they are and on the team's clock."""
    last, time = records[-1], rows.time
    if last.value.live and not rows.relative:
        counts = [record.value.rows for record in records]
        leads = time[np.cumsum(counts) - 1] - [record.stamp for record in records]
        each_s = [
            correction_of((lead, lead), record.time - record.stamp, clocked=last.value.clocked)
            for lead, record in zip(leads.tolist(), records, strict=True)
        ]
        moves = np.array(each_s, np.float64).repeat(counts)
        moved = np.clip(np.round(time + moves, 6), limits.EARLIEST_TIME_S, limits.LATEST_TIME_S)
        time = np.where(moves == 0, time, moved)
    taken = last.time if last.value.live else None
    source = replace(rows.provenance, member=last.member.id, taken=taken)
    return replace(rows, time=time, origin=last, provenance=source)


def _heading(record: Record[Batch]) -> Series:
    """A record's channels and sender, with no rows."""
    named = {
        each.name[: limits.NAME_CHARS]: each for each in record.value.columns[: limits.COLUMNS]
    }
    columns: dict[str, Sequence[str]] = {
        name: () if each.numbers else [] for name, each in named.items()
    }
    units = {name: each.unit[: limits.UNIT_CHARS] for name, each in named.items()}
    sender = Provenance(record.member.id, record.value.device[: limits.NAME_CHARS])
    return Series((), columns, units, provenance=sender)


def _lots(records: Sequence[Record[Batch]], most: int) -> Iterator[list[Record[Batch]]]:
    """Newest first. A plot takes old, small batches together, which is several times faster."""
    lot: list[Record[Batch]] = []
    reach_s = 0.0
    for record in sorted(records, key=lambda record: record.order, reverse=True):
        if lot and not (
            len(lot) < most
            and record.order[1] == lot[0].order[1]
            and 0 <= lot[0].stamp - record.stamp < reach_s
        ):
            yield lot
            lot = []
        if not lot and most > 1:
            reach_s = record.age_s / 20  # too little to hide that a sender has gone silent
        lot.append(record)
    if lot:
        yield lot


_Place = tuple[tuple[int, bytes, int, int], int]  # a record's order, and a row in it


@dataclass
class _Unmarked:
    """The runs in what one process published before batches named their run."""

    first: Record[Batch]
    last: tuple[int, bytes, int, int]
    run: RunTracker
    starts: list[_Place] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # one more than `starts`

    def take(self, series: Series, record: Record[Batch]) -> None:
        def begin(row: int) -> str:
            self.starts.append((record.order, row))
            self.ids.append(f"{record.id}-{row}")
            return self.ids[-1]

        list(self.run.split(series, begin))

    def split(self, series: Series, record: Record[Batch]) -> Iterator[Series]:
        low, high = (
            bisect.bisect_right(self.starts, (record.order, row)) for row in (0, len(series.time))
        )
        cuts = [0, *(row for _, row in self.starts[low:high]), None]
        for index, run in enumerate(self.ids[low : high + 1]):
            yield in_run(take(series, slice(cuts[index], cuts[index + 1])), run)


def _is_unmarked(record: Record[Batch]) -> bool:
    return record.value.run is None and record.value.relative


async def _find_runs(samples: Log[Batch]) -> dict[bytes, _Unmarked]:
    found: dict[bytes, _Unmarked] = {}
    async for records in samples.read():
        for record in filter(_is_unmarked, records):
            if (writer := record.order[1]) not in found:
                run = RunTracker(writer.hex())
                found[writer] = _Unmarked(record, record.order, run, ids=[run.id])
            found[writer].last = record.order
            for series in unpack([record.value]):
                found[writer].take(series, record)
    latest: dict[str, _Unmarked] = {}
    for each in sorted(found.values(), key=lambda each: each.first.order):
        if before := latest.get(each.first.member.id):
            for series in unpack([each.first.value]):
                if not before.run.restarts(take(series, slice(1)), resumed=True):
                    each.ids[0] = before.ids[-1]
        latest[each.first.member.id] = each
    return found

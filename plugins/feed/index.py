"""Answers questions about a span of a feed from summaries, and reads rows only at its edges."""

from __future__ import annotations

import math
from collections.abc import AsyncGenerator, Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from live_objects import (
    Block,
    Description,
    Log,
    LogIndex,
    Query,
    Record,
    Run,
    Series,
    Stretch,
    Tally,
)
from plugins.feed import summaries
from plugins.feed.adjustments import Adjustments
from plugins.feed.batch import Batch
from plugins.feed.rows import take
from plugins.feed.stored import Stored, correction_of
from plugins.feed.summaries import Part, Summary
from plugins.feed.thinning import step_within, thinned

_FEW_ENTRIES, _FEW_ROWS = 16, 16_384  # so little is quicker to read than to narrow down
_FEW_TOGETHER = 256  # entries, when they are unpacked as one
_SLACK_S = 2e-6  # corrected times are rounded to microseconds


class _Placed(NamedTuple):
    """A part, and where it lies on the port's scale of time."""

    part: Part
    last: Record[Any]
    correction_s: float
    start: float
    end: float

    def corrected(self, time: Any) -> Any:
        return np.round(time + self.correction_s, 6) if self.correction_s else time

    def meets(self, query: Query) -> bool:
        slack = _SLACK_S if self.correction_s else 0.0
        return self.start - slack < query.end and query.start <= self.end + slack

    def within(self, query: Query) -> bool:
        slack = _SLACK_S if self.correction_s else 0.0
        return query.start <= self.start - slack and self.end + slack < query.end

    def series(self, channels: Collection[str] | None) -> Series:
        rows = self.part.series(n for n in self.part.columns if channels is None or n in channels)
        taken = self.last.time if self.part.kind.live else None
        source = replace(rows.provenance, member=self.last.member.id, taken=taken)
        return replace(rows, time=self.corrected(rows.time), provenance=source, basis=self.last)


class Index:
    """A query's `channels` are published names here. Rows are given as they are stored."""

    def __init__(self, samples: Log[Batch], stored: Stored, adjustments: Adjustments) -> None:
        self._samples, self._stored, self._adjustments = samples, stored, adjustments
        self._tree = LogIndex(
            samples, Summary, summaries.summarize, summaries.merge, summaries.EDITION
        )

    async def update(self) -> None:
        """Summarize what has come, so that no later question has to wait for that."""
        for block in self._tree.cover(self._samples.cursor()):
            if block.entries > 1:
                await self._tree.summary(block)

    async def holds_recording(self) -> bool:
        for block in self._tree.cover(self._samples.cursor()):
            if not all(part.kind.live for part in (await self._tree.summary(block)).parts):
                return True
        return False

    async def describe(self) -> Description:
        """As published."""
        description = Description()
        for block in self._tree.cover(self._samples.cursor(), joined=True):
            for part in (await self._tree.summary(block)).parts:
                last = self._tree.heading(*part.last[:2])
                description.note(_Placed(part, last, 0, 0, 0).series(None))
        return description

    async def narrowed(self, query: Query) -> Query:
        """The same query, made to pass over the entries that have no row in its range."""
        skipped: list[Block] = []
        blocks = self._tree.cover(self._samples.cursor(), query.after)
        while blocks:
            summary = await self._tree.summary(block := blocks.pop())
            wanted = self._wanted(summary, query)
            if wanted == []:
                skipped.append(block)
            elif not (
                _is_small(block, summary) or (wanted and all(p.within(query) for p in wanted))
            ):
                blocks += block.children()
        return replace(query, after=self._tree.skipping(skipped, query.after))

    async def thinned(self, query: Query, held: Any) -> AsyncGenerator[Series, None]:
        """What a cursor holds of the range, in about `points` steps."""
        start, end = query.start, query.end
        if math.isinf(start) or math.isinf(end):  # the longest run then sets the scale
            spans: dict[object, tuple[float, float]] = {}
            for run in await self.run_pieces(query):
                low, high = spans.get(key := (run.relative, run.id), (run.start, run.end))
                spans[key] = min(low, run.start), max(high, run.end)
            length = max((min(b, end) - max(a, start) for a, b in spans.values()), default=0.0)
        else:
            length = end - start
        step = step_within(1.5 * length / (query.points or 1))

        def will_do(placed: _Placed) -> bool:
            return not placed.part.step or (placed.part.step <= step and placed.within(query))

        async for found in self._walk(query, will_do, held):
            rows = found if isinstance(found, Series) else found.series(query.channels)
            yield thinned(self._in_range(rows, query), step)

    async def tallies(self, column: str, query: Query) -> list[tuple[Stretch, Tally]]:
        """With zero and any linear calibration applied, in the published or calibrated unit."""
        found: list[tuple[Stretch, Tally]] = []
        adjust, query = self._adjustments, replace(query, channels=(column,))
        async for each in self._walk(query, lambda placed: placed.within(query)):
            if isinstance(each, Series):
                rows = adjust.apply(self._in_range(each, query), query)
                values = rows.columns[column]
                tally = None if isinstance(values, list) else Tally.of(rows.time, values)
            else:
                rows, tally = each.series((column,)), each.part.tallies.get(column)
                if tally:
                    times = tally.start, tally.end, tally.time_of_minimum, tally.time_of_maximum
                    moved = adjust.times(each.corrected(np.array(times)), rows)
                    tally = tally.at_times(*moved.tolist())
                    if line := adjust.calibration(column, rows.units.get(column, "")):
                        tally = tally.scaled(line.scale, line.offset - line.tare)
                rows = adjust.apply(rows, query)
            if tally:
                source, unit = rows.provenance, rows.units.get(column, "")
                found.append((Stretch(source.sender, source.run, rows.relative, unit), tally))
        return found

    async def run_pieces(self, query: Query) -> list[Run]:
        """In the order in which they were written."""
        found: list[tuple[object, Run]] = []
        async for each in self._walk(query, lambda _: True):
            if isinstance(each, Series):
                assert each.origin
                rows = replace(each, columns={})
                run = Run.of(self._adjustments.apply(rows, query))
                found.append((each.origin.order, run))
                continue
            part, rows = each.part, each.series(())
            zero = self._adjustments.zero_s(rows) if query.zeroed else None
            began = None
            if part.kind.relative and part.kind.live:
                began = self._tree.heading(*part.first[:2]).time - part.first.time + (zero or 0.0)
            relative, source = part.kind.relative or zero is not None, rows.provenance
            span = each.start, each.end, part.rows
            found.append(
                (part.first.order, Run(source.sender, source.run, 0, relative, *span, began))
            )
        return [run for _, run in sorted(found, key=lambda each: each[0])]  # type: ignore[arg-type, return-value]

    async def _walk(
        self, query: Query, will_do: Callable[[_Placed], bool], held: Any = None
    ) -> AsyncGenerator[_Placed | Series, None]:
        """The largest parts that will do, and rows where none does, in each writer's order."""
        held = self._samples.cursor() if held is None else held
        blocks = self._tree.cover(held, query.after, joined=True)
        if not query.newest_first:
            blocks.reverse()
        turn = -1 if query.newest_first else 1
        while blocks:
            summary = await self._tree.summary(block := blocks.pop())
            wanted = self._wanted(summary, query)
            if wanted is not None and all(map(will_do, wanted)):
                for placed in wanted[::turn]:
                    yield placed
            elif not _is_small(block, summary, _FEW_TOGETHER):
                blocks += block.children()[::-turn]
            else:
                records = [record async for lot in self._tree.records(block) for record in lot]
                for series in (await self._stored.joined(records, query.channels))[::turn]:
                    yield series

    def _wanted(self, summary: Summary, query: Query) -> list[_Placed] | None:
        """Its parts that may have rows for a query. None if only the rows can tell."""
        wanted = []
        for part in summary.parts:
            if query.channels is None or not part.columns.keys().isdisjoint(query.channels):
                if (placed := self._place(part, query.zeroed)) is None:
                    return None
                if placed.meets(query):
                    wanted.append(placed)
        return wanted

    def _place(self, part: Part, zeroed: bool) -> _Placed | None:
        kind, last = part.kind, self._tree.heading(*part.last[:2])
        correction_s: float | None = 0.0
        if kind.relative and kind.run is None:  # stored before batches named their run
            return None
        if kind.live and not kind.relative:
            if not self._tree.one_correction(self._tree.heading(*part.first[:2]), last):
                return None
            correction_s = correction_of(part.lead_s, last.time - last.stamp, clocked=kind.clocked)
        if correction_s is None:
            return None
        placed = _Placed(part, last, correction_s, part.start, part.end)
        span = placed.corrected(np.array([part.start, part.end]))
        start, end = (self._adjustments.times(span, part.series(())) if zeroed else span).tolist()
        return placed._replace(start=start, end=end)

    def _in_range(self, rows: Series, query: Query) -> Series:
        time = self._adjustments.times(rows.time, rows) if query.zeroed else rows.time
        inside = (query.start <= time) & (time < query.end)
        return rows if inside.all() else take(rows, inside)


def _is_small(block: Block, summary: Summary, entries: int = _FEW_ENTRIES) -> bool:
    rows = sum(part.rows for part in summary.parts)
    return block.entries == 1 or (block.entries <= entries and rows <= _FEW_ROWS)

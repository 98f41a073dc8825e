"""A broker gives its retained messages to each new subscriber. They may be in the feed already."""

import asyncio
from contextlib import suppress

from live_objects import Record, Series
from plugins.feed.batch import Batch
from plugins.feed.checking import checked
from plugins.feed.model import Feed
from plugins.feed.packing import unpack
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece

_SEARCH_S = 3.0  # any longer, and the broker would take this subscriber for dead


class RetainedReadings:
    def __init__(self, feed: Feed, context: ParseContext) -> None:
        self._feed, self._context = feed, context
        self._last: dict[str, Record[Batch]] = {}
        self._recalled = False

    async def recall(self) -> None:
        """Find what each device last said to the feed."""
        if self._recalled:
            return
        self._recalled = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_SEARCH_S):
                async for records in self._feed.current.samples.read(newest_first=True):
                    for record in records:
                        if record.order >= self._last.get(record.value.device, record).order:
                            self._last[record.value.device] = record

    def is_repeat(self, piece: ParsedPiece) -> bool:
        rows, timed = checked(piece), not piece.clocked
        last = self._last.pop(piece.provenance.device, None)
        if last and any(_end(held, timed) == _end(rows, timed) for held in unpack([last.value])):
            self._context.note("Retained messages that the feed already has are passed over.")
            return True
        if not timed:
            why = "the broker kept it from some earlier time, and it was given the present one"
            self._context.tally("retained reading{s} of unknown age", len(rows.time), why)
        return False


def _end(series: Series, timed: bool) -> object:
    """The last row, in a form that can be compared."""
    cells = {name: value for name, column in series.columns.items() for value in column[-1:]}
    values = {name: value for name, value in cells.items() if value is not None and value == value}
    return values, timed and series.time[-1:].tolist()

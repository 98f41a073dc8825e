"""A tree of summaries over a log, so that a question about all of it reads little of it.

A block is 1, 16, 256… of one writer's entries, and begins at a multiple of its size. Entries never
change, so a block's summary holds for good: whatever arrives later, in any order, and for a copy
of the log as of any moment. A summary is made when it is first asked for.

A log seldom ends where a block does. So up to 15 neighbours of one size can be asked for as one
*partial* block, whose summary is remembered only until the log's end moves.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar, cast

from live_objects._encoding import decode, encode
from live_objects._errors import Malformed
from live_objects._storage.entries import Entry, EntrySpan, member_of
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._storage.summaries import Key

from .log import READ_BYTES, Cursor, Log, Record

T = TypeVar("T")
S = TypeVar("S")

FAN_OUT = 16
_WORTH_BYTES = 16 << 10  # a smaller entry is quicker to read again than a summary of it is to keep


class Block(NamedTuple):
    writer: bytes
    first: int
    last: int

    @property
    def entries(self) -> int:
        return self.last - self.first + 1

    def children(self) -> list[Block]:
        step = self._child_entries
        return [Block(self.writer, n, n + step - 1) for n in range(self.first, self.last + 1, step)]

    @property
    def _child_entries(self) -> int:
        step = 1
        while step * FAN_OUT < self.entries:
            step *= FAN_OUT
        return step

    @property
    def _is_partial(self) -> bool:
        return 1 < self.entries < self._child_entries * FAN_OUT


class LogIndex(Generic[T, S]):
    def __init__(
        self,
        log: Log[T],
        of: type[S],
        summarize: Callable[[list[Record[T]]], S],
        merge: Callable[[list[S]], S],
        edition: str,
    ) -> None:
        """Both functions get their arguments in the writer's order, and may get none.

        A summary must not rest on a record's `time` or `member`, which can change. Change the
        `edition` whenever summaries that are already stored would no longer do.
        """
        self._log, self._of, self._summarize, self._merge = log, of, summarize, merge
        self._binding, self._edition = log._binding, edition
        self._kept = self._binding.replica.summaries
        self._making = asyncio.Lock()

    def cover(
        self, held: Cursor, after: Cursor | None = None, *, joined: bool = False
    ) -> list[Block]:
        """The fewest blocks that make up what a `Log.cursor` holds, in each writer's order.

        With `joined`, they may be partial.
        """
        blocks: list[Block] = []
        for writer, entries in held.items():
            floor = self._kept.floors.get((self._log._log_id, writer), 0)
            for first, last in _runs(entries) - _runs(floor) - _runs((after or {}).get(writer, 0)):
                aligned = _aligned(writer, first, last)
                blocks += _with_neighbours(aligned) if joined else aligned
        return blocks

    @staticmethod
    def skipping(blocks: Iterable[Block], after: Cursor) -> Cursor:
        """For a `Log.read` that is to pass over these blocks too."""
        skipped = {writer: Runs(_runs(entries)) for writer, entries in after.items()}
        for writer, first, last in blocks:
            skipped.setdefault(writer, Runs()).add(first, last)
        return skipped

    async def summary(self, block: Block) -> S:
        if (found := self._kept.held(self._key(block))) is not None:
            return cast(S, found)
        async with self._making:  # or each view of a long log would make the same ones
            if block._is_partial:
                return await self._find_partial(block)
            return (await self._find(block))[0]

    async def records(self, block: Block) -> AsyncGenerator[list[Record[T]], None]:
        async for entries in self._entries(block):
            yield self._log._records(entries)

    def heading(self, order: tuple[int, bytes, int, int], stamp: float) -> Record[Any]:
        """A record without its value: who wrote it, and when by the team's clock as it is now."""
        clock, writer, seq, at = order
        member = self._binding.membership.author(member_of(writer), clock)
        name, made = f"{writer.hex()}-{seq}-{at}", cast(Any, self._log._record)
        return cast(Record[Any], made(None, member, stamp, name, order, self._binding.timekeeper))

    def one_correction(self, first: Record[Any], last: Record[Any]) -> bool:
        """Whether all of a writer's records between two have `time` equally far from `stamp`."""
        changes = self._binding.timekeeper.offsets.spans(member_of(first.order[1]))
        return not any(first.order[0] < each.since <= last.order[0] for each in changes)

    def _key(self, block: Block) -> Key:
        return Key(self._log._log_id, *block, self._edition)

    async def _kept_for(self, block: Block) -> S | None:
        if (found := self._kept.held(key := self._key(block))) is None and (
            data := await self._kept.load(key)
        ):
            with suppress(Malformed):
                self._kept.hold(key, found := decode(data, self._of), len(data))
        return cast(S | None, found)

    async def _find(self, block: Block) -> tuple[S, bool]:
        """Also whether each of its entries was there. If not, it is not remembered."""
        if (found := await self._kept_for(block)) is not None:
            return found, True
        if worth := block.entries > FAN_OUT:
            summary, whole = await self._from_children(block)
        else:
            summary, whole, worth = await self._from_entries(block)
        if whole:
            self._kept.hold(key := self._key(block), summary, len(data := encode(summary)))
            if worth:
                self._kept.save(key, data)
        return summary, whole

    async def _find_partial(self, block: Block) -> S:
        # One of each size is held, under a key that no real block has.
        slot = self._key(Block(block.writer, 0, block._child_entries))
        if (known := self._kept.held(slot)) and known[0] == block:
            return cast(S, known[1])
        # Small entries are summarized together far more quickly than in their several blocks.
        if block.entries < FAN_OUT**2 and await self._kept_for(block.children()[0]) is None:
            summary, whole, _ = await self._from_entries(block)
        else:
            summary, whole = await self._from_children(block)
        if whole:
            self._kept.hold(slot, (block, summary), len(encode(summary)))
        return summary

    async def _from_children(self, block: Block) -> tuple[S, bool]:
        below = [await self._find(child) for child in block.children()]
        return self._merge([each[0] for each in below]), all(each[1] for each in below)

    async def _from_entries(self, block: Block) -> tuple[S, bool, bool]:
        """Large entries get summaries of their own on the way, as they are costly to read again."""
        parts: list[S] = []
        count, any_large = 0, False
        async for entries in self._entries(block):
            count += len(entries)
            for large, alike in groupby(entries, lambda entry: len(entry.body) > _WORTH_BYTES):
                any_large |= large
                for lot in [[entry] for entry in alike] if large else [list(alike)]:
                    parts.append(self._summarize(self._log._records(lot)))
                    if large and block.entries > 1:
                        alone = Block(block.writer, lot[0].seq, lot[0].seq)
                        self._kept.save(self._key(alone), encode(parts[-1]))
        summary = parts[0] if len(parts) == 1 else self._merge(parts)
        return summary, count == block.entries, any_large

    async def _entries(self, block: Block) -> AsyncGenerator[list[Entry], None]:
        spans = [EntrySpan(self._log._log_id, *block)]
        while spans:
            read = partial(Store.read, spans=spans, budget=READ_BYTES)
            found, spans = await self._binding.replica.disk.call(read)
            yield [signed.entry for signed in found]


def _runs(entries: int | Runs) -> Runs:
    return Runs([(1, entries)]) if isinstance(entries, int) else entries


def _with_neighbours(blocks: Iterable[Block]) -> Iterator[Block]:
    def parent(block: Block) -> tuple[int, int]:
        return block.entries, (block.first - 1) // (block.entries * FAN_OUT)

    for _, group in groupby(blocks, parent):
        alike = list(group)
        yield alike[0]._replace(last=alike[-1].last)


def _aligned(writer: bytes, first: int, last: int) -> Iterator[Block]:
    while first <= last:
        size = 1
        while (first - 1) % (size * FAN_OUT) == 0 and first + size * FAN_OUT - 1 <= last:
            size *= FAN_OUT
        yield Block(writer, first, first + size - 1)
        first += size

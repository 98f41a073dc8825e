"""A part that is only ever added to. It lives on the disk, and is read in batches."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, Literal, TypeVar

from msgspec import Raw

from live_objects import _limits as limits
from live_objects._callbacks import Unsubscribe, wait_for_event
from live_objects._encoding import check_shape, decode, encode
from live_objects._errors import LimitExceeded, Malformed
from live_objects._roster.membership import Member
from live_objects._storage.entries import BULKY, LOG, OPEN, Entry, EntrySpan, make_log_id, member_of
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync.catalog import Trim
from live_objects._time.clock import Timekeeper
from transport.interface import Priority

from .part import Part

T = TypeVar("T")

_FIRST_READ_BYTES = 4 << 10
READ_BYTES = 1 << 20
RECENT_ENTRIES = 256  # kept for each follower, so that one that keeps up never reads the disk
GAP_PATIENCE_S = 5.0  # for an entry that nobody in reach seems to have

Cursor = Mapping[bytes, int | Runs]
"""A place in a log: for each writer, the entries before it, or just the last of them."""


@dataclass(frozen=True)
class Record(Generic[T]):
    value: T
    member: Member
    stamp: float
    """What its writer's own wall clock said, which may have been wrong."""
    id: str
    order: tuple[int, bytes, int, int]
    """Sorts the same on every peer, and after everything that its writer had seen."""
    _timekeeper: Timekeeper = field(repr=False, compare=False)
    seen_s: float | None = None
    """The event loop's time when it got here, if it came as it was written and not by catching
    up. It dates the record without anybody's wall clock. Old and bulky records have none."""

    @property
    def time(self) -> float:
        """When it was written, on the team's clock. To be shown, never to be sorted by."""
        return self._timekeeper.time_of(self.order[1], self.order[0], self.stamp)

    @property
    def age_s(self) -> float:
        return max(0.0, self._timekeeper.now() - self.time)


class _UncorrectedRecord(Record[T]):
    @property
    def time(self) -> float:
        return self.stamp


class Log(Part, Generic[T]):
    """Values of one type: a dataclass, a msgspec Struct, or a plain type.

    With `role="viewer"`, viewers may append too. `bulky` marks sensor data, which travels after
    edits, which a laptop may choose not to keep, and which alone can be trimmed.
    """

    def __init__(
        self, of: type[T], *, role: Literal["editor", "viewer"] = "editor", bulky: bool = False
    ) -> None:
        self._of, self._role = of, role
        self._flags = LOG | (OPEN if role == "viewer" else 0) | (BULKY if bulky else 0)

    def append(self, value: T) -> None:
        self._binding.require(self._role)
        encoded = encode(value)
        if len(encoded) > limits.VALUE_BYTES:
            raise LimitExceeded(f"A log's value can be at most {limits.VALUE_BYTES >> 20} MB.")
        check_shape(encoded, self._of)
        self._drafts.append(encoded)
        self._binding.draft_log(self._log_id, self._take_drafts)

    def now(self) -> float:
        """The `time` that a record written now would have."""
        return self._binding.timekeeper.now()

    def commit(self) -> None:
        """Write now, not with the changes that follow. Subscribers have then been told."""
        self._binding.replica.flush()

    async def drain(self) -> None:
        """Wait for the disk and the network to keep up. Call it between large appends."""
        replica = self._binding.replica
        replica.flush()
        await asyncio.sleep(0)
        if replica.disk.unsaved_bytes > limits.DRAIN_BYTES:
            await replica.disk.saved()
        await self._binding.drain(Priority.FEED)

    def __iter__(self) -> Iterator[Record[T]]:
        """All that is held, in causal order. For a long log use `read`."""
        self.commit()
        return iter(self._read_now(self._binding.replica.holdings.spans(self._log_id)))

    def tail(self, entries: int) -> list[Record[T]]:
        """The records in each writer's last so many entries, in causal order."""
        self.commit()
        last = {span.writer: span for span in self._binding.replica.holdings.spans(self._log_id)}
        ends = [
            EntrySpan(span.log_id, writer, max(span.first, span.last - entries + 1), span.last)
            for writer, span in last.items()
        ]
        return self._read_now(ends)

    def cursor(self) -> Cursor:
        """All that is held now, for a later `read` to go on `after`."""
        self.commit()
        held: dict[bytes, Runs] = {}
        for span in self._binding.replica.holdings.spans(self._log_id):
            held.setdefault(span.writer, Runs()).add(span.first, span.last)
        return held

    async def read(
        self, *, follow: bool = False, newest_first: bool = False, after: Cursor | None = None
    ) -> AsyncGenerator[list[Record[T]], None]:
        """Each record once, in batches, and in each writer's order unless `newest_first`."""
        replica = self._binding.replica
        replica.flush()
        reader = _Reader(self, after or {}, backwards=newest_first)
        stop = replica.watch(self._log_id, reader.arrived)
        try:
            spans = reader.unseen()
            while follow or spans:
                if follow:
                    spans = await reader.next_spans()
                entries, spans = await reader.take(spans)
                if records := self._records(entries):
                    yield records
        finally:
            stop()

    def subscribe(self, callback: Callable[[list[Record[T]]], object]) -> Unsubscribe:
        """Get records as they arrive, which after an absence need not be in order."""
        return self._subscribers.add(callback)

    async def trim(self, before: float) -> None:
        """Drop, for the whole team, what was written before a time on the team's clock.

        What may be younger, for all that the laptops' clocks can show, is kept.
        """
        binding = self._binding
        binding.require()
        if not self._flags & BULKY:
            raise TypeError("Only a log declared with bulky=True can be trimmed.")
        binding.replica.flush()
        up_to: dict[bytes, int] = {}
        kept = set()
        age_s = self.now() - before
        stamps = await binding.replica.disk.call(partial(Store.stamps, log_id=self._log_id))
        is_older = binding.timekeeper.older_than(max(age_s, self.now() - before))
        for lamport, writer, seq, time_us in stamps:
            if not is_older(writer, lamport, time_us / 1e6):
                kept.add(writer)
            elif writer not in kept:
                up_to[writer] = seq
        if up_to:
            binding.catalog.submit(Trim(self._log_id, up_to))

    def _start(self) -> None:
        self._log_id = make_log_id(self._binding.id, self._flags, self._name)
        self._drafts: list[bytes] = []
        self._record: type[Record[T]] = Record
        if self._binding.live:
            self._binding.watch(self._log_id, self._arrived)

    def _leave_uncorrected(self) -> None:
        """From now on a record's time is its stamp. It is for a copy that an export reads."""
        self._record = _UncorrectedRecord

    def _read_now(self, spans: list[EntrySpan]) -> list[Record[T]]:
        disk = self._binding.replica.disk
        found = disk.call_now(partial(Store.read, spans=spans))[0] if spans else []
        return sorted(self._records([entry for entry, _ in found]), key=lambda each: each.order)

    def _take_drafts(self) -> list[bytes]:
        batches: list[list[Raw]] = []
        size = limits.BATCH_BYTES
        for draft in self._drafts:
            if size + len(draft) > limits.BATCH_BYTES:
                batches.append([])
                size = 0
            batches[-1].append(Raw(draft))
            size += len(draft)
        self._drafts = []
        return [encode(batch) for batch in batches]

    def _arrived(self, entries: Sequence[Entry], local: bool) -> None:
        if self._subscribers and (records := self._records(entries)):
            self._subscribers.notify(records)
        for member in dict.fromkeys(member_of(entry.writer) for entry in entries):
            self._binding.announce(self._name, local, member)

    def _records(self, entries: Sequence[Entry]) -> list[Record[T]]:
        replica, timekeeper, records = self._binding.replica, self._binding.timekeeper, []
        for entry in entries:
            member = replica.membership.author(member_of(entry.writer), entry.clock)
            stamp = entry.time_us / 1e6
            name = f"{entry.writer.hex()}-{entry.seq}"
            seen_s = replica.arrivals.seen_s(entry)
            try:
                for at, raw in enumerate(decode(entry.body, list[Raw])):
                    order = entry.clock, entry.writer, entry.seq, at
                    value = decode(raw, self._of)
                    records.append(
                        self._record(
                            value, member, stamp, f"{name}-{at}", order, timekeeper, seen_s
                        )
                    )
            except Malformed:
                replica.refused["malformed record"] += 1
        return records


class _Reader:
    """One pass over a log: what it has yielded, and what it may yield next."""

    def __init__(self, log: Log[T], after: Cursor, *, backwards: bool) -> None:
        self._log_id, self._binding, self._backwards = log._log_id, log._binding, backwards
        self._seen = {
            writer: Runs([(1, held)] if isinstance(held, int) else held)
            for writer, held in after.items()
            if not isinstance(held, int) or held > 0
        }
        self._recent: dict[tuple[bytes, int], Entry] = {}
        self._blocked_since: dict[bytes, float] = {}
        self._wake = asyncio.Event()
        # Whoever reads from the end often wants just the last few, so the lots start small.
        self._budget = min(_FIRST_READ_BYTES, READ_BYTES) if backwards else READ_BYTES

    def arrived(self, entries: Sequence[Entry], _local: bool) -> None:
        if len(self._recent) + len(entries) > RECENT_ENTRIES:
            self._recent.clear()
        else:
            self._recent.update(((entry.writer, entry.seq), entry) for entry in entries)
        self._wake.set()

    def unseen(self) -> list[EntrySpan]:
        return self._binding.replica.holdings.spans(self._log_id, self._seen)

    async def next_spans(self) -> list[EntrySpan]:
        while True:
            self._wake.clear()
            unseen = self.unseen()
            if ready := unseen if self._backwards else self._in_order(unseen):
                return ready
            await wait_for_event(self._wake, 0.5 if unseen else None)

    async def take(self, spans: list[EntrySpan]) -> tuple[list[Entry], list[EntrySpan]]:
        """The next batch from the spans, and the spans that are left."""
        entries, rest = self._from_memory(spans), list[EntrySpan]()
        if entries is None:
            ordered = spans[::-1] if self._backwards else spans
            read = partial(
                Store.read, spans=ordered, budget=self._budget, backwards=self._backwards
            )
            self._budget = min(3 * self._budget, READ_BYTES)
            found, rest = await self._binding.replica.disk.call(read)
            entries = [signed.entry for signed in found]
            if self._backwards:
                entries.reverse()
                rest.reverse()
        for span in spans:
            left = Runs((each.first, each.last) for each in rest if each.writer == span.writer)
            for run in Runs([(span.first, span.last)]) - left:
                self._seen.setdefault(span.writer, Runs()).add(*run)
        return entries, rest

    def _from_memory(self, spans: list[EntrySpan]) -> list[Entry] | None:
        if sum(span.last - span.first + 1 for span in spans) > len(self._recent):
            return None
        names = [(span.writer, n) for span in spans for n in range(span.first, span.last + 1)]
        if not all(name in self._recent for name in names):
            return None
        return [self._recent.pop(name) for name in names]

    def _in_order(self, unseen: list[EntrySpan]) -> list[EntrySpan]:
        now, ready = asyncio.get_running_loop().time(), []
        for span in unseen:
            writer = span.writer
            reached = self._seen[writer].last if writer in self._seen else 0
            if span.first <= reached + 1:
                self._blocked_since.pop(writer, None)
                ready.append(span)
            elif any(each.writer == writer for each in ready):
                continue
            elif self._binding.is_fetching(self._log_id, writer):
                self._blocked_since[writer] = now
            elif now - self._blocked_since.setdefault(writer, now) > GAP_PATIENCE_S:
                ready.append(span)
        return ready

"""A part for objects that act on what is new: it remembers, for the team, where "new" begins.

A port starts with all that its object holds. Every peer must leave out the same part of that,
whenever it joins, and no clock can say which. So a bookmark lists what was there: events by their
ids, rows by each writer's last entry, and rows that come from no record by their number and their
latest time.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncGenerator, Callable, Collection, Iterable
from contextlib import aclosing, suppress
from hashlib import blake2b
from typing import Any

from live_objects._callbacks import wait_for_event
from live_objects._encoding import Packed
from live_objects._errors import LimitExceeded, MusterError
from live_objects._parts.collections import Map
from live_objects._parts.log import Log, Record
from live_objects._parts.part import Part
from live_objects._storage.entries import BULKY, flags_of, object_of

from .object import LiveObject
from .ports import Wire, basis_of, cut, origin_of, provenance_of, times_of
from .queries import is_within
from .wiring import filter_of

EVENTS = 150_000  # their digests fit one record
STRIDE_BATCHES = 20_000  # a bookmark moves on about this often: a second or two of reading
_ROWS_A_BATCH = 400  # so many rows cost as much to read as one more batch
_BATCHES_A_TURN = 64  # so that a long history never holds up the event loop
_DIGEST_BYTES = 6
_FILTERED = "\0"  # in a purpose, before what stands for the filter on the source's wire
_PATIENCE_S = 1.0  # for the bookmark of whoever made the change to follow it


class _Bookmark(Packed, frozen=True):
    source: str
    purpose: str | None
    rows: int = 0
    latest: float = -math.inf
    events: bytes = b""
    heads: dict[bytes, int] | None = None
    """Each writer's last entry, if the rows are those of a log."""
    moves: str = ""
    """The id of the bookmark that this one only moves on."""


class Bookmarks(Part):
    """One bookmark for each source. It holds for one `purpose`, and one filter on their wire."""

    async def place(self, source: LiveObject, port: str, purpose: str = "") -> None:
        """Mark the end of a "series", "positions" or "events" port, unless it is marked."""
        await self._place(source, port, self._through(source, port, purpose))

    async def place_on_wires(self, target: LiveObject) -> None:
        """Mark each object that is wired to this part's own, and no other."""
        self.keep_only([wire.source for wire in target.wires])
        for wire in target.wires if target.writable else ():
            with suppress(MusterError):  # it is left to a teammate who has the source
                await self.place(await target.team.get(wire.source), wire.port)

    async def _renew(self, source: LiveObject, port: str) -> None:
        """Its wire has a new filter, which must not make news of what the old one held back."""
        marks = [each.value for each in self._placed() if each.value.source == source.id]
        if marks and (purpose := marks[-1].purpose) is not None:
            await self.place(source, port, purpose.partition(_FILTERED)[0])

    def _through(self, source: LiveObject, port: str, purpose: str) -> str:
        chosen = filter_of(self, Wire(source.id, port))
        return f"{purpose}{_FILTERED}{_digest(ascii(chosen)).hex()}" if chosen else purpose

    async def _place(self, source: LiveObject, port: str, purpose: str) -> None:
        if self._find(source.id, purpose) or not (port == "events" or source.team.keep_feeds):
            return  # with no rows to count, it is left to a teammate who has them
        source.flush()
        self._log.commit()
        held = self._binding.replica.holdings.log_ids.get(log_id := self._log_id_of(source), {})
        heads = {writer: runs.last for writer, runs in held.items() if runs}
        rows, latest, events, reached = 0, -math.inf, bytearray(), dict[bytes, int]()
        async with aclosing(source.read(port, follow=False, zeroed=False)) as batches:
            async for batch in batches:
                if log_id and origin_of(batch):
                    self._write(_Bookmark(source.id, purpose, heads=heads))
                    return
                if port == "events":
                    events += b"".join(_digest(event.id) for event in batch)
                elif basis := basis_of(batch):
                    _, writer, seq, _ = basis.order
                    reached[writer] = max(seq, reached.get(writer, 0))
                elif len(times := times_of(batch)):
                    rows, latest = rows + len(times), max(latest, float(max(times)))
        if len(events) > EVENTS * _DIGEST_BYTES:
            raise LimitExceeded(f"{source.name} holds over {EVENTS:,} events, too many to watch.")
        if port == "positions":
            rows -= 1  # a track goes on from where it was
        self._write(_Bookmark(source.id, purpose, rows, latest, bytes(events), reached or None))

    async def placed(self, source: LiveObject, port: str, purpose: str = "") -> Record[Any]:
        """The record of a bookmark, whose time is when watching began. An editor places it soon."""

        def find() -> Record[_Bookmark] | None:
            return self._find(source.id, self._through(source, port, purpose))

        while (placed := find()) is None:
            self._arrived.clear()
            await wait_for_event(self._arrived, _PATIENCE_S)
            await self._binding.caught_up()
            if self._binding.writable and find() is None:
                await source.team.caught_up(source)
                await self.place(source, port, purpose)
        return placed

    def precedes(self, source: str, record: Record[Any], kin: str = "") -> bool:
        """Whether a record was written since a source's bookmark was last placed or moved.

        Bookmarks in a row whose purposes begin with `kin` count as the first of them.
        """
        marks = [each for each in self._in_order() if each.value.source == source]
        while kin and len(marks) > 1 and not marks[-1].value.moves:
            if not all((each.value.purpose or "").startswith(kin) for each in marks[-2:]):
                break
            marks.pop()
        return bool(marks) and marks[-1].order < record.order

    def keep_only(self, sources: Collection[str]) -> None:
        """Lift the other bookmarks, so that what comes while nobody follows is left out."""
        latest = {record.value.source: record.value for record in self._placed()}
        for source, mark in latest.items():
            if source not in sources and mark.purpose is not None and self._binding.writable:
                self._write(_Bookmark(source, None))

    async def follow(
        self,
        source: LiveObject,
        port: str,
        purpose: str = "",
        *,
        at_rest: Callable[[], bool] | None = None,
        follow: bool = True,
    ) -> AsyncGenerator[Any, None]:
        """The batches after the bookmark. If there is none, an editor soon places it.

        `at_rest` says whether the batches so far can be forgotten. If so, the bookmark on a feed
        moves on now and then, so that the next launch has little to read. Without `follow`, it ends
        with what is held.
        """
        placed = await self.placed(source, port, purpose)
        mark = self._moved(placed).value
        size, left, heads = _DIGEST_BYTES, mark.rows, mark.heads or {}
        old = {mark.events[at : at + size] for at in range(0, len(mark.events), size)}
        progress = _Progress(heads, self._binding.replica.writer, at_rest, self._mover(placed))
        tracks: dict[object, Any] = {}  # each goes on from where it was
        unread = {} if port == "positions" else heads
        # Rows keep their own times, which a new time zero would make jump.
        reading = source.read(port, follow, after=unread, into=self, zeroed=False)
        async with aclosing(reading) as batches:
            count = 0
            async for batch in batches:
                if (count := count + 1) % _BATCHES_A_TURN == 0:
                    await asyncio.sleep(0)
                if port == "events":
                    if fresh := [event for event in batch if _digest(event.id) not in old]:
                        yield fresh
                    continue
                times, sender, skip = times_of(batch), provenance_of(batch).sender, 0
                if is_within(batch, heads):
                    if batch:
                        tracks[sender] = cut(batch, slice(-1, None))
                    continue
                if port == "series" and (origin := origin_of(batch)):
                    progress.reach(origin, len(times))
                if track := tracks.pop(sender, None):
                    yield track
                if left > 0:  # fewer are left to skip than were counted, if some were trimmed
                    newer = (at for at, time in enumerate(times) if time > mark.latest)
                    left -= (skip := min(left, next(newer, len(times))))
                if skip < len(times):
                    yield cut(batch, slice(skip, None)) if skip else batch

    def _log_id_of(self, source: LiveObject) -> bytes:
        """That of its bulky log, if it has just one."""
        key, log_ids = bytes.fromhex(source.id), self._binding.replica.holdings.log_ids
        bulky = [
            log_id for log_id in log_ids if object_of(log_id) == key and flags_of(log_id) & BULKY
        ]
        return bulky[0] if len(bulky) == 1 else b""

    def _start(self) -> None:
        self._log = Log(_Bookmark)._bind(self._name, self._binding)
        self._wires = Map()._bind("wires", self._binding)
        self._marks: dict[str, Record[_Bookmark]] | None = None
        self._arrived = asyncio.Event()
        self._log.subscribe(self._learn)

    def _write(self, mark: _Bookmark) -> None:
        self._log.append(mark)
        self._log.commit()

    def _learn(self, records: Iterable[Record[_Bookmark]]) -> None:
        if self._marks is not None:
            self._marks.update((record.id, record) for record in records)
        self._arrived.set()

    def _in_order(self) -> list[Record[_Bookmark]]:
        if self._marks is None:
            self._marks = {record.id: record for record in self._log}
        return sorted(self._marks.values(), key=lambda record: record.order)

    def _placed(self) -> list[Record[_Bookmark]]:
        return [record for record in self._in_order() if not record.value.moves]

    def _find(self, source: str, purpose: str) -> Record[_Bookmark] | None:
        """Of several that were placed in a row for one purpose, the first."""
        found = None
        for record in self._placed():
            if record.value.source == source:
                found = (found or record) if record.value.purpose == purpose else None
        return found

    def _moved(self, placed: Record[_Bookmark]) -> Record[_Bookmark]:
        """Where a bookmark has got to."""
        moves = [record for record in self._in_order() if record.value.moves == placed.id]
        return max([placed, *moves], key=lambda each: sum((each.value.heads or {}).values()))

    def _mover(self, placed: Record[_Bookmark]) -> Callable[[dict[bytes, int]], None]:
        """What moves a bookmark up, unless a teammate has since it was last called."""
        last_move = self._moved(placed).id

        def move(heads: dict[bytes, int]) -> None:
            nonlocal last_move
            if self._moved(placed).id == last_move:
                source, purpose = placed.value.source, placed.value.purpose
                with suppress(MusterError):  # it only saves time
                    self._write(_Bookmark(source, purpose, heads=heads, moves=placed.id))
            last_move = self._moved(placed).id

        return move


class _Progress:
    """How far one follower has read a log. Now and then it moves the bookmark up."""

    def __init__(
        self,
        heads: dict[bytes, int],
        own_writer: bytes,
        at_rest: Callable[[], bool] | None,
        move: Callable[[dict[bytes, int]], None],
    ) -> None:
        self._at_rest, self._move = at_rest, move
        self._heads, self._newest, self._cost = dict(heads), (0, b"", 0, 0), 0.0
        # Each peer has its own stride, so that they do not all write at once.
        self._stride = STRIDE_BATCHES * (1 + _digest(own_writer.hex())[0] / 512)

    def reach(self, origin: Record[Any], rows: int) -> None:
        """It moves only to just before the newest entry, which a silence is named after."""
        _, writer, seq, at = origin.order
        due = self._cost >= self._stride and at == 0 and origin.order > self._newest
        if due and self._at_rest and self._at_rest():
            self._cost = 0.0
            self._move(self._heads)
        self._heads[writer], self._newest = seq, max(self._newest, origin.order)
        self._cost += 1 + rows / _ROWS_A_BATCH


def _digest(id: str) -> bytes:
    return blake2b(id.encode(errors="replace"), digest_size=_DIGEST_BYTES).digest()

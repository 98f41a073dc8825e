"""A part for objects that act on what is new: it remembers, for the team, where "new" begins.

A port starts with all that its object holds. Every peer must leave out the same part of that,
whenever it joins, and no clock can say which. So a bookmark lists what was there: events by their
ids, and rows by their number and their latest time.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncGenerator, Collection, Iterable
from contextlib import aclosing
from dataclasses import replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, cast

from ._callbacks import wait_for_event
from ._encoding import Packed
from ._errors import LimitExceeded
from ._log import Log, Record
from ._part import Part

if TYPE_CHECKING:
    from ._object import LiveObject

EVENTS = 150_000  # their digests fit one record
_DIGEST_BYTES = 6
_PATIENCE_S = 1.0  # for the bookmark of whoever made the change to follow it


class _Bookmark(Packed, frozen=True):
    source: str
    purpose: str | None
    rows: int = 0
    latest: float = -math.inf
    events: bytes = b""


class Bookmarks(Part):
    """One bookmark for each source. It holds for one `purpose`, and another needs a new one."""

    async def place(self, source: LiveObject, port: str, purpose: str = "") -> None:
        """Mark the end of a "series", "positions" or "events" port, unless it is marked."""
        if self._find(source.id, purpose):
            return
        rows, latest, events = 0, -math.inf, bytearray()
        async for batch in source.read(port, follow=False):
            if port == "events":
                events += b"".join(_digest(event.id) for event in batch)
            elif len(times := _times(batch, port)):
                rows, latest = rows + len(times), max(latest, _latest(times))
        if len(events) > EVENTS * _DIGEST_BYTES:
            raise LimitExceeded(f"{source.name} holds over {EVENTS:,} events, too many to watch.")
        if port == "positions":
            rows -= 1  # a track goes on from where it was
        self._write(_Bookmark(source.id, purpose, rows, latest, bytes(events)))

    def precedes(self, source: str, record: Record[Any]) -> bool:
        """Whether a record was written since a source's bookmark was last placed."""
        marks = [each for each in self._in_order() if each.value.source == source]
        return bool(marks) and marks[-1].order < record.order

    def keep_only(self, sources: Collection[str]) -> None:
        """Lift the other bookmarks, so that what comes while nobody follows is left out."""
        latest = {record.value.source: record.value for record in self._in_order()}
        for source, mark in latest.items():
            if source not in sources and mark.purpose is not None and self._binding.writable:
                self._write(_Bookmark(source, None))

    async def follow(
        self, source: LiveObject, port: str, purpose: str = ""
    ) -> AsyncGenerator[Any, None]:
        """The batches after the bookmark. If there is none, an editor soon places it."""
        while (mark := self._find(source.id, purpose)) is None:
            self._arrived.clear()
            await wait_for_event(self._arrived, _PATIENCE_S)
            await self._binding.peer.caught_up(self._binding.id)
            if self._binding.writable and self._find(source.id, purpose) is None:
                await source.team.caught_up(source)
                await self.place(source, port, purpose)
        size, left = _DIGEST_BYTES, mark.rows
        old = {mark.events[at : at + size] for at in range(0, len(mark.events), size)}
        async with aclosing(cast(Any, source.read(port))) as batches:
            async for batch in batches:
                if port == "events":
                    if fresh := [event for event in batch if _digest(event.id) not in old]:
                        yield fresh
                    continue
                times, skip = _times(batch, port), 0
                if left > 0:  # fewer are left to skip than were counted, if some were trimmed
                    skip = min(left, _count_until(times, mark.latest))
                    left -= skip
                if skip < len(times):
                    yield _after(batch, port, skip) if skip else batch

    def _start(self) -> None:
        self._log = Log(_Bookmark)._bind(self._name, self._binding)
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

    def _find(self, source: str, purpose: str) -> _Bookmark | None:
        """Of several that were placed in a row for one purpose, the first."""
        found = None
        for record in self._in_order():
            if record.value.source == source:
                found = (found or record.value) if record.value.purpose == purpose else None
        return found


def _digest(id: str) -> bytes:
    return blake2b(id.encode(errors="replace"), digest_size=_DIGEST_BYTES).digest()


def _times(batch: Any, port: str) -> Any:
    return batch.time if port == "series" else [position.time or 0.0 for position in batch]


def _latest(times: Any) -> float:
    return float(max(times) if isinstance(times, list) else times.max())


def _count_until(times: Any, latest: float) -> int:
    if not len(times) or _latest(times) <= latest:
        return len(times)
    return next((at for at, time in enumerate(times) if time > latest), len(times))


def _after(batch: Any, port: str, skip: int) -> Any:
    if port != "series":
        return batch[skip:]
    columns = {name: values[skip:] for name, values in batch.columns.items()}
    return replace(batch, time=batch.time[skip:], columns=columns)

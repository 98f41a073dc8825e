"""How much of a file a feed already has, so that publishing it again doubles nothing.

Each batch from a file carries a cursor, which says what the file's bytes were and which of its rows
these are. The memory is thus saved and shared with the rows, and cannot get out of step with them.
A file is known by its contents, not its name: it is the same one if it starts with all the bytes
that were read before.
"""

import asyncio
import secrets
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from plugins.feed.model import Feed
from plugins.feed.reading.devices import by_device
from plugins.feed.reading.piece import Piece
from plugins.feed.rows import take

_READ_BYTES = 1 << 20


class Prefix(NamedTuple):
    """A file's first bytes."""

    size: int = 0
    crc: int = 0

    def plus(self, data: bytes) -> "Prefix":
        return Prefix(self.size + len(data), zlib.crc32(data, self.crc))


class _Cursor(msgspec.Struct, array_like=True, frozen=True):
    file: bytes  # stays the same as the file grows
    read: Prefix
    first: int
    end: int  # the file's rows from `first` up to this are one lot, of one or more batches


@dataclass
class _Lot:
    cursor: _Cursor
    published: Counter[str] = field(default_factory=Counter)  # by device; a crash may cut it short


class Progress:
    def __init__(self) -> None:
        self.passed_over = 0
        self._furthest: dict[bytes, _Lot] = {}
        self._begin(None)

    @classmethod
    async def of(cls, feed: Feed, path: Path, whole: Prefix | None = None) -> Self:
        """What the feed has of the file. `whole` is all of it, if it has been read."""
        self = cls()
        await feed.team.caught_up(feed)
        feed.flush()
        same = None  # an older copy of a file that has since grown is known by this alone
        async for records in feed.samples.read():
            for batch in (record.value for record in records if record.value.cursor):
                with suppress(msgspec.DecodeError):
                    cursor = msgspec.msgpack.decode(batch.cursor, type=_Cursor)
                    self._note(cursor, batch.device, batch.rows)
                    same = cursor.file if cursor.read == whole else same
        if same:
            self._begin(self._furthest[same])
        else:
            await self.rewind(path)
        return self

    async def rewind(self, path: Path) -> None:
        """The file, or another in its place, is about to be read from the top."""
        self._begin(await asyncio.to_thread(_recognise, path, list(self._furthest.values())))

    @property
    def complete_rows(self) -> int:
        """How many of the file's first rows the feed had when reading began."""
        return self._last.end if self._whole else self._last.first

    def fresh(self, piece: Piece, read: Prefix) -> Iterator[tuple[Piece, bytes]]:
        """Of the file's next rows, those that the feed lacks, by device and with their cursor."""
        start, rows, last = self._row, len(piece.time), self._last
        self._row += rows
        low, high = (min(max(row - start, 0), rows) for row in (last.first, last.end))
        self.passed_over += low
        if self._whole:
            self.passed_over += high - low
        elif high > low:
            for part in by_device(take(piece, slice(low, high))):
                had = min(self._had[part.provenance.device], len(part.time))
                self._had[part.provenance.device] -= had
                self.passed_over += had
                if had < len(part.time):
                    yield self._marked(take(part, slice(had, None)), last)
        if high < rows or not rows:
            cursor = _Cursor(last.file, read, start + high, start + rows)
            rest = replace(take(piece, slice(high, None)), restarted=False) if high else piece
            for part in by_device(rest):
                yield self._marked(part, cursor)

    def _begin(self, lot: _Lot | None) -> None:
        lot = lot or _Lot(_Cursor(secrets.token_bytes(4), Prefix(), 0, 0))
        self._row, self._last, self._had = 0, lot.cursor, lot.published.copy()
        self._whole = self._had.total() >= self._last.end - self._last.first

    def _marked(self, piece: Piece, cursor: _Cursor) -> tuple[Piece, bytes]:
        if len(piece.time):
            self._note(cursor, piece.provenance.device, len(piece.time))
        return piece, msgspec.msgpack.encode(cursor)

    def _note(self, cursor: _Cursor, device: str, rows: int) -> None:
        lot = self._furthest.get(cursor.file)
        if lot is None or cursor.end > lot.cursor.end:
            lot = self._furthest[cursor.file] = _Lot(cursor)
        if lot.cursor == cursor:
            lot.published[device] += rows


def _recognise(path: Path, lots: Iterable[_Lot]) -> _Lot | None:
    """The furthest of the lots that were read from this very file."""
    found, read = None, Prefix()
    with suppress(OSError), path.open("rb") as file:
        for lot in sorted(lots, key=lambda lot: (lot.cursor.read.size, lot.cursor.end)):
            while data := file.read(min(max(lot.cursor.read.size - read.size, 0), _READ_BYTES)):
                read = read.plus(data)
            found = lot if read == lot.cursor.read else found
    return found

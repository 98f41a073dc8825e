"""How much of a file a feed already has, so that publishing it again doubles nothing.

Each batch from a file carries a cursor, which says what the file's bytes were and which of its rows
these are. The memory is thus saved and shared with the rows, and cannot get out of step with them.
A file is known by its contents, not its name: it is the same one if it starts with all the bytes
that were read before. What a different file has in common with the feed is left to `Overlap`.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from live_objects import report_progress
from plugins.feed.model import Feed
from plugins.feed.reading.devices import by_device
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import take
from plugins.feed.sources.overlap import Overlap

_READ_BYTES = 1 << 20
_EVER = (-math.inf, math.inf)


class Prefix(NamedTuple):
    """A file's first bytes."""

    size: int = 0
    crc: int = 0

    def plus(self, data: bytes) -> "Prefix":
        return Prefix(self.size + len(data), zlib.crc32(data, self.crc))

    @classmethod
    def of(cls, path: Path, seed: int = 0) -> "Prefix":
        """All that the file holds now."""
        read = cls(0, seed)
        with path.open("rb") as file:
            while data := file.read(_READ_BYTES):
                read = read.plus(data)
                report_progress(0, 0)
        return read


class _FilePosition(msgspec.Struct, array_like=True, frozen=True):
    file: bytes  # stays the same as the file grows
    read: Prefix
    first: int
    end: int  # the file's rows from `first` up to this are one lot, of one or more batches
    held: int = 0  # of those, how many the feed had from elsewhere


@dataclass
class _Lot:
    cursor: _FilePosition
    published: Counter[str] = field(default_factory=Counter)  # by device; a crash may cut it short


class Progress:
    def __init__(self, feed: Feed, *, again: bool = False, seed: int = 0) -> None:
        """With `again`, no row is passed over for being in another file.

        Checksums start from `seed`, so that another sheet of one file counts as another file.
        """
        self.passed_over, self._seed = 0, seed
        self._feed, self._again, self._overlap = feed, again, Overlap()
        self._furthest: dict[bytes, _Lot] = {}
        self._begin(None)

    @classmethod
    async def of(
        cls,
        feed: Feed,
        path: Path,
        whole: Prefix | None = None,
        dated: tuple[float, float] = _EVER,
        *,
        again: bool = False,
        seed: int = 0,
    ) -> Self:
        """What the feed has of the file. If it is all read, it is `whole` and spans `dated`."""
        self = cls(feed, again=again, seed=seed)
        if again:
            return self
        await feed.team.caught_up(feed)
        feed.flush()
        same = None  # an older copy of a file that has since grown is known by this alone
        async for records in feed.samples.read():
            for batch in (record.value for record in records if record.value.cursor):
                with suppress(msgspec.DecodeError):
                    cursor = msgspec.msgpack.decode(batch.cursor, type=_FilePosition)
                    self._note(cursor, batch.device, batch.rows)
                    same = cursor.file if cursor.read == whole else same
        await self.rewind(path, dated)
        if same:
            self._begin(self._furthest[same])
        return self

    async def rewind(self, path: Path, dated: tuple[float, float] = _EVER) -> None:
        """The file, or another in its place, is about to be read from the top."""
        lots = list(self._furthest.values())
        self._begin(await self._feed.offload(_recognise, path, lots, self._seed))
        if not self._again:
            self._feed.flush()
            self._overlap = await Overlap.of(self._feed, *dated)

    @property
    def complete_rows(self) -> int:
        """How many of the file's first rows the feed had when reading began."""
        return self._last.end if self._whole else self._last.first

    def fresh(self, piece: ParsedPiece, read: Prefix) -> Iterator[tuple[ParsedPiece, bytes]]:
        """Of the file's next rows, those that the feed lacks, by device and with their cursor."""
        start, rows, last = self._row, len(piece.time), self._last
        self._row += rows
        low, high = (min(max(row - start, 0), rows) for row in (last.first, last.end))
        if known := high if self._whole else low:
            for part in by_device(take(piece, slice(known))) if self._overlap else ():
                self._overlap.lacking(part)  # so that a later row like one of these is new
            self.passed_over += known
        if high > known:
            for part in by_device(take(piece, slice(low, high))):
                had = min(self._had[part.provenance.device], len(part.time))
                self._had[part.provenance.device] -= had
                self._overlap.lacking(take(part, slice(had)))
                new = self._overlap.lacking(take(part, slice(had, None)))
                self.passed_over += len(part.time) - len(new.time)
                if len(new.time):
                    yield self._marked(new, last)
        if high < rows or not rows:
            rest = replace(take(piece, slice(high, None)), restarted=False) if high else piece
            parts = [self._overlap.lacking(part) for part in by_device(rest)]
            held = rows - high - sum(len(part.time) for part in parts)
            self.passed_over += held
            cursor = _FilePosition(last.file, read, start + high, start + rows, held)
            yield from (self._marked(part, cursor) for part in parts if len(part.time) or not rows)

    def _begin(self, lot: _Lot | None) -> None:
        lot = lot or _Lot(_FilePosition(bytes.fromhex(self._feed.new_id())[:4], Prefix(), 0, 0))
        self._row, self._last, self._had = 0, lot.cursor, lot.published.copy()
        self._whole = self._had.total() + self._last.held >= self._last.end - self._last.first

    def _marked(self, piece: ParsedPiece, cursor: _FilePosition) -> tuple[ParsedPiece, bytes]:
        if len(piece.time):
            self._note(cursor, piece.provenance.device, len(piece.time))
        return piece, msgspec.msgpack.encode(cursor)

    def _note(self, cursor: _FilePosition, device: str, rows: int) -> None:
        lot = self._furthest.get(cursor.file)
        if lot is None or cursor.end > lot.cursor.end:
            lot = self._furthest[cursor.file] = _Lot(cursor)
        if lot.cursor == cursor:
            lot.published[device] += rows


def _recognise(path: Path, lots: Iterable[_Lot], seed: int) -> _Lot | None:
    """The furthest of the lots that were read from this very file."""
    found, read = None, Prefix(0, seed)
    with suppress(OSError), path.open("rb") as file:
        for lot in sorted(lots, key=lambda lot: (lot.cursor.read.size, lot.cursor.end)):
            while data := file.read(min(max(lot.cursor.read.size - read.size, 0), _READ_BYTES)):
                read = read.plus(data)
            found = lot if read == lot.cursor.read else found
    return found

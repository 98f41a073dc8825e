"""Keeps a plot's detail in temporary files, so that its memory does not grow with the run."""

import os
import tempfile
from collections import Counter, OrderedDict
from typing import IO, NamedTuple

import msgspec

from plugins.feed.batch import Numbers
from plugins.feed.packing import pack_numbers, unpack_numbers
from plugins.feed.rows import Floats

_FILE_BYTES = 256 << 20  # a file goes when all that it holds has passed its retention
_CACHED_POINTS = 1 << 20


class Points(NamedTuple):
    time: Floats
    value: Floats


class SpillSlot(NamedTuple):
    file: IO[bytes]
    offset: int
    size: int
    points: int


class Spill:
    def __init__(self) -> None:
        self._current: IO[bytes] | None = None
        self._places: Counter[IO[bytes]] = Counter()
        self._cache: OrderedDict[SpillSlot, Points] = OrderedDict()
        self._cached_points = 0

    def put(self, points: Points) -> SpillSlot:
        if self._current is None or self._current.seek(0, os.SEEK_END) > _FILE_BYTES:
            self._current = tempfile.TemporaryFile(prefix="muster-plot-")  # noqa: SIM115
        offset = self._current.tell()
        size = self._current.write(msgspec.msgpack.encode(list(map(pack_numbers, points))))
        self._places[self._current] += 1
        return SpillSlot(self._current, offset, size, len(points.time))

    def get(self, place: SpillSlot) -> Points:
        if place not in self._cache:
            place.file.seek(place.offset)
            packed = msgspec.msgpack.decode(place.file.read(place.size), type=list[Numbers])
            self._cache[place] = Points(*(unpack_numbers(p, place.points) for p in packed))
            self._cached_points += place.points
            while self._cached_points > _CACHED_POINTS:
                self._cached_points -= self._cache.popitem(last=False)[0].points
        self._cache.move_to_end(place)
        return self._cache[place]

    def release(self, place: SpillSlot) -> None:
        self._places[place.file] -= 1
        if not self._places[place.file] and place.file is not self._current:
            del self._places[place.file]
            place.file.close()

    def close(self) -> None:
        for file in self._places:
            file.close()

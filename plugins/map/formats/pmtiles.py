"""PMTiles, version 3: tiles in one file, found through directories, from a disk or a server.

The library's own reader trusts every length that it meets, so only its codecs are used.
"""

import gzip
import io
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
from pmtiles import tile as codec

from live_objects import MusterError
from plugins.map import limits
from plugins.map.formats.tile_set import BaseMap, is_vector, plain_text, unpacked

_HEADER_BYTES = 127
_DIRECTORY_BYTES = 2**20
_DEPTH = 4
_ENDLESS_NUMBER = re.compile(rb"[\x80-\xff]{10}")
_DAMAGED = "It is damaged: its directory of tiles makes no sense."


class _Directory:
    """Its entries as columns, which take a fraction of the room of the library's objects."""

    def __init__(self, entries: list[codec.Entry]) -> None:
        fields = ("tile_id", "offset", "length", "run_length")
        self._columns = [array("q", [getattr(each, name) for each in entries]) for name in fields]

    def find(self, tile_id: int | None) -> codec.Entry | None:
        """The entry that leads to a tile, or else the first."""
        ids = self._columns[0]
        at = 0 if tile_id is None else bisect_right(ids, tile_id) - 1
        if not 0 <= at < len(ids):
            return None
        entry = codec.Entry(*(column[at] for column in self._columns))
        return entry if tile_id is None else codec.find_tile([entry], tile_id)


class Archive:
    """`read(offset, length)` gives bytes, of which there are `size()` in all."""

    def __init__(self, name: str, read: Callable[[int, int], bytes], size: Callable[[], int]):
        self._name, self._read, self._size = name, read, size
        self.directory = lru_cache(16)(self._directory)
        self.start = read(0, _HEADER_BYTES)
        if not self.start.startswith(b"PMTiles") or len(self.start) < _HEADER_BYTES:
            raise MusterError("It is not a PMTiles archive of version 3.")
        try:
            self._header: Any = codec.deserialize_header(self.start)
        except (codec.SpecVersionUnsupported, ValueError):
            raise MusterError("It is damaged, or of a version of PMTiles other than 3.") from None
        header = self._header
        if codec.Compression.BROTLI in (header["internal_compression"], header["tile_compression"]):
            raise MusterError("It is packed with Brotli. Make it again with gzip.")
        if header["tile_data_offset"] + header["tile_data_length"] > size():
            raise MusterError("It is cut short. Copy or download it again.")

    def tile(self, zoom: int, column: int, row: int) -> bytes | None:
        """Rows count from the north."""
        found = self.locate(zoom, column, row)
        return self._part(*found) if found else None

    def locate(self, zoom: int, column: int, row: int) -> tuple[int, int] | None:
        """A tile's offset and length."""
        return self._descend(codec.zxy_to_tileid(zoom, column, row))

    def survey(self) -> BaseMap:
        header = self._header
        if not (first := self._descend(None)):
            raise MusterError("It holds no tiles.")
        if not header["min_zoom"] <= header["max_zoom"] <= limits.TILE_ZOOM:
            raise MusterError(f"Its tiles are not numbered by zoom 0 to {limits.TILE_ZOOM}.")
        edges = ("min_lon", "min_lat", "max_lon", "max_lat")
        west, south, east, north = (header[f"{edge}_e7"] / 1e7 for edge in edges)
        if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
            west, south, east, north = -180, -85, 180, 85
        about = self._metadata()
        return BaseMap(
            name=plain_text(about.get("name")) or plain_text(self._name),
            tiles=min(header["addressed_tiles_count"], 2**53),
            min_zoom=header["min_zoom"],
            max_zoom=header["max_zoom"],
            bounds=(west, south, east, north),
            attribution=plain_text(about.get("attribution")),
            rows_from_north=True,
            vector=is_vector(self._part(*first)),
        )

    def _descend(self, tile_id: int | None) -> tuple[int, int] | None:
        header = self._header
        where = header["root_offset"], header["root_length"]
        for _ in range(_DEPTH):
            if (entry := self.directory(*where).find(tile_id)) is None:
                return None
            if entry.run_length:
                return self._checked(header["tile_data_offset"] + entry.offset, entry.length)
            where = header["leaf_directory_offset"] + entry.offset, entry.length
        raise MusterError(_DAMAGED)

    def _directory(self, offset: int, length: int) -> _Directory:
        data = unpacked(self._part(offset, length), _DIRECTORY_BYTES)
        if _ENDLESS_NUMBER.search(data):
            raise MusterError(_DAMAGED)
        try:
            if codec.read_varint(io.BytesIO(data)) > (most := limits.DIRECTORY_ENTRIES):
                raise MusterError(f"A directory of its tiles has over {most:,} entries.")
            packed = gzip.compress(data, 0)  # it takes nothing else
            return _Directory(codec.deserialize_directory(packed))
        except (EOFError, OverflowError):
            raise MusterError(_DAMAGED) from None

    def _metadata(self) -> dict[str, Any]:
        if not 0 < (length := self._header["metadata_length"]) <= limits.TILE_BYTES:
            return {}
        data = self._part(self._header["metadata_offset"], length)
        try:
            return msgspec.json.decode(unpacked(data), type=dict[str, Any])
        except (MusterError, msgspec.DecodeError, UnicodeError, RecursionError):
            return {}  # tiles can be shown without it

    def _part(self, offset: int, length: int) -> bytes:
        return self._read(*self._checked(offset, length))

    def _checked(self, offset: int, length: int) -> tuple[int, int]:
        if not (length and 0 <= offset <= self._size() - length):
            raise MusterError(_DAMAGED)
        if length > limits.TILE_BYTES:
            raise MusterError(f"A tile is too big, at over {limits.TILE_BYTES // 2**20} MB.")
        return offset, length

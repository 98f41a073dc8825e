"""Which files are base maps."""

import mmap
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from live_objects import Option, Reader
from plugins.map.ground import limits
from plugins.map.options import CRS

PIN = Option("pin", "Pins", help="Three points of a picture: X,Y=PLACE; X,Y=PLACE; X,Y=PLACE")
CREDIT = Option("credit", "Credit", help="Whom a base map is by, shown with it and on paper")
_PLACING_TAGS = {33922, 34264}  # ModelTiepoint and ModelTransformation
_OBJECT_STREAM = re.compile(rb"/ObjStm\b.{0,300}?stream\r?\n", re.S)
_GEOSPATIAL = b"/GPTS"


def _fits_tiles(name: str, head: bytes) -> float:
    tiles = head.startswith(b"SQLite format 3") and b"tile_column" in head
    named = name.lower().endswith((".mbtiles", ".pmtiles"))
    return 0.9 if tiles or named or head.startswith(b"PMTiles\3") else 0.0


def _inspect_tiff(path: Path) -> float:
    """Without its extra, it is first of all a picture."""
    with path.open("rb") as file, suppress(struct.error, ValueError, OSError):
        head = file.read(16)
        order = "<" if head.startswith(b"II") else ">"
        big = b"+" in head[2:4]
        file.seek(struct.unpack_from(order + ("8xQ" if big else "4xI"), head)[0])
        (count,) = struct.unpack(order + "HQ"[big], file.read(8 if big else 2))
        size = 20 if big else 12
        entries = struct.iter_unpack(f"{order}H{size - 2}x", file.read(min(count, 500) * size))
        if _PLACING_TAGS & {tag for (tag,) in entries}:
            return 0.95 if find_spec("rasterio") else 0.5
    return 0.0


def _inspect_pdf(path: Path) -> float:
    if not path.stat().st_size:
        return 0.0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data.find(_GEOSPATIAL) >= 0:
            return 0.99
        room = limits.PDF_SEARCH_BYTES
        start = 0
        while room > 0 and (stream := _OBJECT_STREAM.search(data, start)):
            start, room = stream.end(), room - 2**16
            with suppress(zlib.error):
                objects = zlib.decompressobj().decompress(data[start : start + 2**20], 2**22)
                if _GEOSPATIAL in objects:
                    return 0.99
                room -= len(objects)
    return 0.0


_PICTURE = "plugins.map.ground.reading:read_picture"
_TILES = Reader(
    "map",
    "Base map",
    "plugins.map.ground.reading:read_tiles",
    suffixes=(".mbtiles", ".pmtiles"),
    fits=_fits_tiles,
)
READERS = [
    _TILES,
    # Apart, because a reader with an option stops each drop to ask. Only the flag chooses it.
    replace(_TILES, label="Base map with a credit", fits=lambda name, head: 0.0, options=[CREDIT]),
    Reader(
        "map",
        "GeoTIFF base map",
        _PICTURE,
        suffixes=(".tif", ".tiff"),
        inspect=_inspect_tiff,
        options=[CRS, CREDIT],
    ),
    Reader(
        "map",
        "Geospatial PDF",
        _PICTURE,
        suffixes=(".pdf",),
        inspect=_inspect_pdf,
        options=[CRS, CREDIT],
    ),
    # It claims no file: its pins say that it is meant.
    Reader("map", "Pinned picture", _PICTURE, options=[PIN, CRS, CREDIT]),
]

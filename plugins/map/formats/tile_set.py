"""What MBTiles and PMTiles share: how a base map is described, and how its tiles are packed."""

import gzip
import html
import io
import math
import re
import zlib
from typing import Annotated

import msgspec

from live_objects import MusterError
from plugins.map import limits
from plugins.map.formats import mvt
from plugins.map.formats.result import xml_safe
from plugins.map.pictures import picture_format

_Text = Annotated[str, msgspec.Meta(max_length=limits.NAME_CHARACTERS)]
_Zoom = Annotated[int, msgspec.Meta(ge=0, le=limits.TILE_ZOOM)]
_Degrees = Annotated[float, msgspec.Meta(ge=-180, le=180)]


class BaseMap(msgspec.Struct, frozen=True):
    """One file of tiles. `bounds` is west, south, east, north; `ref` names its blob."""

    name: _Text
    tiles: int
    min_zoom: _Zoom
    max_zoom: _Zoom
    bounds: tuple[_Degrees, _Degrees, _Degrees, _Degrees]
    attribution: _Text = ""
    rows_from_north: bool = False
    ref: str = ""
    vector: bool = False


def unpacked(data: bytes, most: int = limits.TILE_BYTES) -> bytes:
    """A tile or a directory, less its gzip or Zstandard."""
    import zstandard

    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
        elif data.startswith(zstandard.FRAME_HEADER):
            data = zstandard.ZstdDecompressor().stream_reader(data).read(most + 1)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError):
        raise MusterError("It is damaged: a part of it does not unpack.") from None
    if len(data) > most:
        raise MusterError(f"A part of it unpacks to over {most // 2**20} MB.")
    return data


def is_vector(tile: object) -> bool:
    """Of a file's first tile, which must be sound."""
    if not isinstance(tile, bytes):
        raise MusterError("Its tiles are neither pictures nor vector tiles.")
    if picture_format(data := unpacked(tile)):
        return False
    try:
        mvt.parse(data)
    except MusterError:
        raise MusterError("Its tiles are not PNG, JPEG, WebP or vector tiles.") from None
    return True


def plain_text(value: object) -> str:
    """A name or a credit, which is often HTML."""
    text = html.unescape(re.sub("<[^<>]*>", "", value[:4000] if isinstance(value, str) else ""))
    return xml_safe(" ".join(text.split()))[: limits.NAME_CHARACTERS]


def latitude(from_south: float) -> float:
    """At a fraction of the height of Web Mercator's square."""
    return math.degrees(math.atan(math.sinh(math.pi * (2 * from_south - 1))))

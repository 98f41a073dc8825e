"""A feature's geometry as one stored value, so that two people's reshaping never interleaves.

Coordinates keep every digit. They are stored a column at a time, which compresses well.
"""

import math
import struct
import zlib
from itertools import islice
from typing import Annotated

import msgspec

from plugins.map import limits
from plugins.map.features import FEWEST_POINTS, Feature, Kind, checked_point


class _Shape(msgspec.Struct, array_like=True):
    kind: Kind
    sizes: Annotated[list[int], msgspec.Meta(min_length=1, max_length=limits.FEATURE_POINTS)]
    holes: frozenset[int]
    columns: bytes  # latitudes, longitudes, altitudes and times, as doubles; NaN is unknown


def pack(feature: Feature) -> bytes:
    points = [point for part in feature.parts for point in part]
    values = [math.nan if v is None else v for column in zip(*points, strict=True) for v in column]
    # Setting up zlib's usual tables takes longer than packing a small shape.
    packer = zlib.compressobj(1, wbits=9, memLevel=1) if len(points) < 16 else zlib.compressobj(1)
    columns = packer.compress(struct.pack(f"<{len(values)}d", *values)) + packer.flush()
    sizes = [len(part) for part in feature.parts]
    return msgspec.msgpack.encode(_Shape(feature.kind, sizes, feature.holes, columns))


def unpack(value: object) -> Feature | None:
    """The bare geometry, or None for whatever is not a sound shape."""
    if not isinstance(value, bytes):
        return None
    try:
        shape = msgspec.msgpack.decode(value, type=_Shape)
        count = sum(shape.sizes)
        if min(shape.sizes) < FEWEST_POINTS[shape.kind] or 0 in shape.holes:
            return None
        if count > (1 if shape.kind == "marker" else limits.FEATURE_POINTS):
            return None
        columns = zlib.decompressobj().decompress(shape.columns, count * 32)
        values = struct.unpack(f"<{count * 4}d", columns)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, zlib.error, struct.error):
        return None
    rows = map(checked_point, *(values[i * count : (i + 1) * count] for i in range(4)))
    points = [point for point in rows if point]
    if len(points) < count:
        return None
    remaining = iter(points)
    return Feature(shape.kind, tuple(tuple(islice(remaining, n)) for n in shape.sizes), shape.holes)

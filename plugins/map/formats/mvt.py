"""Mapbox Vector Tiles, version 2: layers of points, lines and polygons in a tile's own units."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from live_objects import MusterError

POINT, LINE, POLYGON = 1, 2, 3
_MOVE_TO, _LINE_TO, _CLOSE_PATH = 1, 2, 7
# Only the fields that are drawn. Text is taken as bytes, since not all of it is sound UTF-8.
_SCHEMA = {
    "Tile": ["3 layers Layer*"],
    "Layer": [
        *("1 name bytes", "2 features Feature*", "3 keys bytes*", "4 values Value*"),
        "5 extent uint32",
    ],
    "Feature": ["2 tags uint32*", "3 type uint32", "4 geometry uint32*"],
    "Value": ["1 a bytes", "2 b float", "3 c double", "4 d int64", "5 e uint64", "6 f sint64"],
}


@cache
def tile_message() -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="mvt.proto", package="mvt")
    for message, fields in _SCHEMA.items():
        described = file.message_type.add(name=message)
        for number, name, kind in map(str.split, fields):
            field = described.field.add(name=name, number=int(number))
            field.label = field.LABEL_REPEATED if "*" in kind else field.LABEL_OPTIONAL
            if (kind := kind.rstrip("*")) in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".mvt.{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file])["mvt.Tile"]


def parse(data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return tile_message().FromString(data)
    except DecodeError:
        raise MusterError("A tile is damaged.") from None


def features(data: bytes) -> Iterator[tuple[str, int, dict[str, Any], list[list[float]]]]:
    """Each one's layer, type and properties, and its parts as x, y, x, y... from 0 to 1."""
    for layer in parse(data).layers:
        name, keys = _plain(layer.name), list(map(_plain, layer.keys))
        values = [next((_plain(v) for _, v in each.ListFields()), "") for each in layer.values]
        for feature in layer.features:
            tags = list(feature.tags)
            try:
                found = {keys[k]: values[v] for k, v in zip(tags[::2], tags[1::2], strict=True)}
                parts = _parts(list(feature.geometry), 1 / (layer.extent or 4096))
            except (IndexError, ValueError):
                raise MusterError("A tile is damaged.") from None
            yield name, feature.type, found, parts


def _plain(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _parts(words: Sequence[int], unit: float) -> list[list[float]]:
    parts: list[list[float]] = []
    at = x = y = 0
    while at < len(words):
        count, command = divmod(words[at], 8)
        at += 1
        if command == _CLOSE_PATH:
            parts[-1] += parts[-1][:2]
            continue
        if command not in (_MOVE_TO, _LINE_TO):
            raise ValueError(command)
        for _ in range(count):
            across, down = words[at], words[at + 1]
            x += (across >> 1) ^ -(across & 1)
            y += (down >> 1) ^ -(down & 1)
            at += 2
            if command == _MOVE_TO:
                parts.append([])
            parts[-1] += x * unit, y * unit
    return parts

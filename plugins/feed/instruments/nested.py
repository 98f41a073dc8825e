"""Spreads nested messages into columns named like `pose/position/x`, a level at a time."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from typing import Any

import numpy as np

from live_objects import cell_text
from plugins.feed import limits
from plugins.feed.instruments.topics import BYTES, LONG_ARRAYS, TOO_DEEP

Remark = Callable[[str, str], None]
_Children = Iterator[tuple[str, list[Any]]]
_NUMBERS = {float, int, bool}
_KEYS = 2 * limits.COLUMNS


def spread(values: list[Any], path: str, remark: Remark, depth: int = 0) -> dict[str, Any]:
    """One column of decoded values, as the columns that `Topics.pieces` takes."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return {}
    if kinds <= _NUMBERS:
        return {path: np.array(values, object if int in kinds else np.float64)}
    columns: dict[str, Any] = {}
    shapes = {kind: _shape(kind) for kind in kinds}
    for shape in sorted(set(shapes.values())):
        alike = values
        if len(set(shapes.values())) > 1:
            alike = [v if shapes.get(type(v)) == shape else None for v in values]
        if shape == "bytes":
            remark(BYTES, path)
        elif shape == "cell" and all(k in _NUMBERS for k in kinds if shapes[k] == shape):
            columns |= spread(alike, path, remark)
        elif shape == "cell":
            columns[path] = [None if v is None else cell_text(v) for v in alike]
        elif depth == limits.JSON_DEPTH:
            remark(TOO_DEEP, path)
        else:
            for key, child in _CHILDREN[shape](alike, lambda why: remark(why, path)):
                for name, column in spread(child, _join(path, key), remark, depth + 1).items():
                    while name in columns:  # as {"a/b": 1, "a": {"b": 2}} would have it
                        name += "'"
                    columns[name] = column
                if len(columns) > limits.CHANNELS:  # enough to be refused
                    return columns
    return columns


def _join(path: str, key: str) -> str:
    return f"{path}/{key}" if path else key


def _shape(kind: type) -> str:
    if issubclass(kind, bytes | bytearray | memoryview):
        return "bytes"
    if hasattr(kind, "ListFields"):
        return "protobuf"
    if dataclasses.is_dataclass(kind):
        return "ros"
    if issubclass(kind, Mapping):
        return "mapping"
    listed = issubclass(kind, Sequence | MutableSequence | np.ndarray) and kind is not str
    return "array" if listed else "cell"


def _of_mappings(values: list[Any], leave_out: Callable[[str], None]) -> _Children:
    keys = dict.fromkeys(key for each in values if each for key in each)
    if len(keys) > _KEYS:
        leave_out(f"Left out, as they have over {_KEYS:,} different keys")
        return
    for key in keys:
        yield cell_text(key), [each.get(key) if each else None for each in values]


def _of_arrays(values: list[Any], leave_out: Callable[[str], None]) -> _Children:
    longest = max(len(each) for each in values if each is not None)
    if longest > limits.ARRAY_ITEMS:
        leave_out(LONG_ARRAYS)
        return
    lists = [v.tolist() if isinstance(v, np.ndarray) else () if v is None else v for v in values]
    for index in range(longest):
        yield str(index), [each[index] if index < len(each) else None for each in lists]


def _of_ros(values: list[Any], _leave_out: object) -> _Children:
    for field in dataclasses.fields(next(each for each in values if each is not None)):
        # rosbags makes a message's constants, and its type's name, fields with a default.
        if field.default is dataclasses.MISSING:
            yield field.name, [getattr(each, field.name, None) for each in values]


def _of_protobuf(values: list[Any], _leave_out: object) -> _Children:
    for field in next(each for each in values if each is not None).DESCRIPTOR.fields:
        name, optional = field.name, field.has_presence
        held = (v if v is not None and (not optional or v.HasField(name)) else None for v in values)
        yield name, [None if each is None else getattr(each, name) for each in held]


_CHILDREN: dict[str, Callable[[list[Any], Callable[[str], None]], _Children]] = {
    "mapping": _of_mappings,
    "array": _of_arrays,
    "ros": _of_ros,
    "protobuf": _of_protobuf,
}

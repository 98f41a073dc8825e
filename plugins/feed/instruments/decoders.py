"""Decodes the messages of an MCAP channel, by the schema that the file itself gives."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from mcap.records import Channel, Schema

from live_objects import wording
from plugins.feed import limits
from plugins.feed.instruments.damage import cause

Decode = Callable[[bytes], Any]
_PLACEHOLDER = "structure_needs_at_least_one_member"
_IDL_SEPARATOR = "=" * 80 + "\n"


class Undecodable(Exception):
    """Says why, in words that follow "as"."""


def decoder(channel: Channel, schema: Schema | None) -> Decode:
    encoding = channel.message_encoding
    if encoding == "json":
        return json.loads
    if encoding not in ("protobuf", "cdr", "ros1"):
        name = wording.shortened(encoding, 40)
        raise Undecodable(f"their encoding is “{name}”, and Muster reads JSON, protobuf and ROS")
    if schema is None or not schema.data:
        raise Undecodable("the file has no schema for them")
    if len(schema.data) > limits.SCHEMA_BYTES:
        raise Undecodable(f"their schema is over {limits.SCHEMA_BYTES >> 10} kB")
    try:
        return _protobuf(schema) if encoding == "protobuf" else _ros(schema, encoding == "ros1")
    except Exception as error:
        raise Undecodable(f"their schema cannot be read ({cause(error)})") from None


def units(schema: Schema | None) -> dict[str, str]:
    """Those that a JSON Schema gives its properties, as Muster's own does."""
    if schema is None or schema.encoding != "jsonschema":
        return {}
    try:
        fields = json.loads(schema.data)["properties"].items()
        return {name: unit for name, each in fields if isinstance(unit := each.get("unit"), str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _protobuf(schema: Schema) -> Decode:
    from mcap_protobuf.decoder import DecoderFactory

    if (decode := DecoderFactory().decoder_for("protobuf", schema)) is None:
        raise ValueError(f"it is in {schema.encoding}")
    return decode


def _ros(schema: Schema, first_version: bool) -> Decode:
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
    from rosbags.typesys.msg import normalize_msgtype

    text, name = schema.data.decode(), normalize_msgtype(schema.name.replace("::", "/"))
    if not schema.encoding.endswith("idl"):
        types = get_types_from_msg(text, name)
    elif text.startswith(f"{_IDL_SEPARATOR}IDL: "):
        files = (each.partition("\n")[2] for each in text.split(_IDL_SEPARATOR)[1:])
        types = {name: kind for idl in files for name, kind in get_types_from_idl(idl).items()}
    else:
        types = get_types_from_idl(text)
    _check(types)
    store = get_typestore(Stores.EMPTY)
    store.register({name: kind for name, kind in types.items() if name not in store.types})
    deserialize = store.deserialize_ros1 if first_version else store.deserialize_cdr
    store.get_msgdef(name)
    return lambda data: deserialize(data, name)


def _check(types: Any) -> None:
    """rosbags writes Python from a schema, with a line for each item of a fixed array of texts or
    messages. So names must be plain, and such arrays short. A list of messages that take no
    bytes could be of any length."""

    @cache
    def is_empty(kind: str) -> bool:
        return all(
            name == _PLACEHOLDER
            or (node.name == "NAME" and detail in types and is_empty(detail))
            or (node.name == "ARRAY" and not detail[1])
            for name, (node, detail) in types[kind][1]
        )

    for name, (constants, fields) in types.items():
        names = [*name.split("/"), *(each[0] for each in (*constants, *fields))]
        if not all(each.isascii() and each.isidentifier() for each in names):
            raise ValueError("it has a name that ROS does not allow")
        items = 0
        for _, (node, detail) in fields:
            if node.name in ("ARRAY", "SEQUENCE"):
                (inner, what), length = detail
                if inner.name == "NAME" and what in types and is_empty(what):
                    raise ValueError("it has a list of empty messages")
                if node.name == "ARRAY":
                    items += length * (inner.name != "BASE" or "string" in what[0])
        if items > limits.COLUMNS:
            raise ValueError(f"it has fixed arrays of {items:,} texts or messages")

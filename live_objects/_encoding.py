"""MessagePack, read against a type, with every failure turned into `Malformed`."""

from __future__ import annotations

from functools import cache
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import Meta

from . import _limits as limits
from ._errors import Malformed

T = TypeVar("T")

Id8 = Annotated[bytes, Meta(min_length=8, max_length=8)]
Id12 = Annotated[bytes, Meta(min_length=12, max_length=12)]
Id16 = Annotated[bytes, Meta(min_length=16, max_length=16)]
Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
Signature = Annotated[bytes, Meta(min_length=64, max_length=64)]
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
Count = Annotated[int, Meta(ge=0, lt=1 << 62)]


class Packed(msgspec.Struct, array_like=True, frozen=True):
    """A record stored or sent as an array. Later versions may add fields with defaults."""


class Rpc(Packed, frozen=True):
    """A request to one peer. Each declares the `tag` that names it on the wire."""

    @classmethod
    def tag(cls) -> str:
        tag = cls.__struct_config__.tag
        assert isinstance(tag, str), f"{cls} has no tag"
        return tag


encode = msgspec.msgpack.Encoder().encode


@cache
def _decoder(shape: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(shape)


def decode(data: bytes | memoryview | msgspec.Raw, shape: type[T]) -> T:
    try:
        return cast(T, _decoder(cast(Any, shape)).decode(data))
    except Exception as error:  # a plugin's `__post_init__` may raise anything
        raise Malformed(str(error)) from None


def check_shape(encoded: bytes, shape: type[object]) -> None:
    """Refuse a caller's value that teammates would be unable to read."""
    try:
        decode(encoded, shape)
    except Malformed as error:
        name = getattr(shape, "__name__", shape)  # a union has none
        raise TypeError(f"That is not a {name}: {error}") from None

"""A typed setting: one key of a `Map`, checked whenever it is read or written."""

from __future__ import annotations

import math
from typing import Any, Generic, Self, TypeVar, cast, overload

import msgspec

from live_objects._errors import MusterError

from .collections import Map

T = TypeVar("T")


class Value(Generic[T]):
    """Read and assigned like an attribute: `paused = Value(bool, default=False)`.

    It is stored under its own name, or `key`, in the type's `Map` called `part`, which it declares
    if need be. What a teammate stored reads as `default` unless it is of the type.
    """

    def __init__(self, of: Any, *, default: T, key: str = "", part: str = "settings") -> None:
        self._of, self._default, self._key, self._part = of, default, key, part

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._key = name, self._key or name
        if not hasattr(owner, self._part):
            setattr(owner, self._part, store := Map())
            store.__set_name__(owner, self._part)

    @overload
    def __get__(self, obj: None, owner: type) -> Self: ...
    @overload
    def __get__(self, obj: object, owner: type) -> T: ...
    def __get__(self, obj: object, owner: type) -> Self | T:
        if obj is None:
            return self
        try:
            return self._checked(getattr(obj, self._part)[self._key])
        except (KeyError, ValueError):
            return self._default

    def __set__(self, obj: object, value: T) -> None:
        try:
            stored = msgspec.to_builtins(self._checked(msgspec.to_builtins(value)))
        except (TypeError, ValueError) as error:
            raise MusterError(f"{self._name} cannot be {value!r:.40}. {error}.") from None
        getattr(obj, self._part)[self._key] = stored

    def _checked(self, stored: object) -> T:
        if isinstance(stored, float) and not math.isfinite(stored):
            raise ValueError("Expected a finite number")
        return cast(T, msgspec.convert(stored, self._of))

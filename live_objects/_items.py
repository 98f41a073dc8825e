"""A part that holds dataclasses in an order, each field of which merges by itself."""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec

from ._callbacks import Subscribers, Unsubscribe
from ._crdt import plain
from ._errors import NotFound
from ._part import MergedPart, words_in

T = TypeVar("T")


class Items(MergedPart, MutableMapping[str, T], Generic[T]):
    """Ids to values of one frozen dataclass, in an order that merges.

    One member's change to a field survives another's change to a different field, or a move. What
    is read has the declared types, whatever a teammate wrote: a field that is missing or does not
    fit has its default, and without a default its item is left out.
    """

    def __init__(self, of: type[T]) -> None:
        if not (dataclasses.is_dataclass(of) and vars(of)["__dataclass_params__"].frozen):
            raise TypeError(f"Items needs a class marked @dataclass(frozen=True), not {of!r}.")
        self._of: type[T] = of

    def add(self, value: T, index: int | None = None) -> str:
        """Add an item, by default at the end, and return its id."""
        new = self._binding.replica.host.random_bytes(8).hex()
        self._write(new, self._stored(self._fields_of(value)), index)
        return new

    def edit(self, id: str, /, **fields: Any) -> None:
        """Change some fields of an item."""
        self._require(id)
        self._write(id, self._stored(fields))

    def move(self, id: str, index: int) -> None:
        """Move an item so that it ends at `index`, or at the end if that is beyond it."""
        self._require(id)
        ids = self._ids()
        source, target = ids.index(id), self._slot(ids, index, without=id)
        if source != (target := target - (target > source)):
            self._merged.begin_edit()
            self._order.mov(source, target)
            self._edited(id)

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        return self._subscribers.add(callback)

    def __getitem__(self, id: str) -> T:
        return self._shown()[id]

    def __setitem__(self, id: str, value: T) -> None:
        """With an id of your choosing, an item that two members add at once is one item."""
        if not isinstance(id, str):
            raise TypeError(f"An item's id is text, not {id!r}.")
        self._write(plain(id), self._stored(self._fields_of(value)))

    def __delitem__(self, id: str) -> None:
        if id not in self:
            raise KeyError(id)
        self._merged.begin_edit()
        for at, each in reversed(list(enumerate(self._ids()))):
            if each == id:
                self._order.delete(at, 1)  # its fields stay, for undo to bring it back whole
        self._edited(id)

    def __iter__(self) -> Iterator[str]:
        return iter(self._shown())

    def __len__(self) -> int:
        return len(self._shown())

    def _start(self) -> None:
        hints = typing.get_type_hints(self._of, include_extras=True)
        fields = dataclasses.fields(typing.cast(Any, self._of))
        self._types = {field.name: hints[field.name] for field in fields if field.init}
        self._subscribers: Subscribers[[]] = Subscribers()
        super()._start()
        self._merged.settled.add(self._settled)
        self._merged.listen()

    def _attach(self) -> None:
        # Named as bookkeeping, so that these caches are fresh before any subscriber is called.
        self._order = self._merged.document.get_movable_list(f"{self._name}#order")
        self._fields = self._merged.document.get_map(f"{self._name}#fields")
        self._decoded: dict[str, T | None] = {}
        self._in_order: dict[str, T] | None = None

    def _route(self, name: str, diff: Any, own: bool) -> None:
        if name in (f"{self._name}#order", f"{self._name}#fields"):
            self._in_order = None
            for key in getattr(diff.diff, "updated", ()):
                self._decoded.pop(key.rpartition("/")[0], None)

    def _settled(self, name: str, _here: bool, _member: bytes | None) -> None:
        if name == self._name:
            self._subscribers.notify()

    def _search_text(self) -> str:
        return words_in([self._stored(self._fields_of(each)) for each in self.values()])

    def _ids(self) -> list[Any]:
        """The list as it is stored, where an id may stand twice, or something else instead."""
        return typing.cast(list[Any], self._order.get_deep_value())

    def _shown(self) -> dict[str, T]:
        if self._in_order is None:
            ids = [key for key in self._ids() if isinstance(key, str)]
            self._decoded.update({key: self._read(key) for key in ids if key not in self._decoded})
            self._in_order = {key: item for key in ids if (item := self._decoded[key]) is not None}
        return self._in_order

    def _read(self, id: str) -> T | None:
        fields = {}
        for name, kind in self._types.items():
            if (held := self._fields.get(f"{id}/{name}")) is not None:
                with suppress(msgspec.ValidationError, RecursionError):
                    fields[name] = _typed(getattr(held, "value", None), kind)
        with suppress(TypeError, ValueError):
            return self._of(**fields)
        return None

    def _fields_of(self, value: T) -> dict[str, Any]:
        if not isinstance(value, self._of):
            raise TypeError(f"{self._name} holds {self._of.__name__} items, not {value!r}.")
        return {name: getattr(value, name) for name in self._types}

    def _stored(self, fields: dict[str, Any]) -> dict[str, Any]:
        stored = {}
        for name, value in fields.items():
            if name not in self._types:
                raise TypeError(f"{self._of.__name__} has no field {name!r}.")
            stored[name] = plain(msgspec.to_builtins(value, builtin_types=[bytes], str_keys=True))
            try:
                _typed(stored[name], self._types[name])
            except msgspec.ValidationError as error:
                raise TypeError(f"{self._of.__name__}.{name} does not fit: {error}") from None
        return stored

    def _write(self, id: str, stored: dict[str, Any], index: int | None = None) -> None:
        ids = self._ids()
        slot = len(ids) if index is None else self._slot(ids, index)
        self._merged.begin_edit()
        for name, value in stored.items():
            self._fields.insert(f"{id}/{name}", value)
        if id not in ids:
            self._order.insert(slot, id)
        self._edited(id)

    def _slot(self, ids: list[Any], index: int, without: str | None = None) -> int:
        """Where in the stored list the item at `index` stands."""
        later = [key for key in self if key != without][index:]
        return ids.index(later[0]) if later else len(ids)

    def _require(self, id: str) -> None:
        if id not in self:
            raise NotFound("That item is no longer there.")

    def _edited(self, id: str) -> None:
        self._in_order = None
        self._decoded.pop(id, None)
        self._merged.end_edit()


def _typed(value: object, kind: Any) -> Any:
    return msgspec.convert(value, kind, builtin_types=[bytes], str_keys=True)

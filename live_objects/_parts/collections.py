"""Maps, lists and counters that merge."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, MutableMapping, MutableSequence
from typing import Any, cast

from loro import LoroMap

from live_objects._callbacks import Signal, Unsubscribe
from live_objects._crdt.documents import plain
from live_objects._errors import LimitExceeded
from live_objects._roster.membership import Member

from .part import MergedPart, SignallingPart, words_in

_ABSENT = object()
_MILLION = 10**6
_MAX_COUNT = 10**15  # a float holds every whole number up to nine times this


def _value(held: object) -> Any:
    """loro's own containers are never stored by a part, so one from a teammate reads as None."""
    return getattr(held, "value", None)


def _updated(diff: Any) -> dict[str, Any] | None:
    """A map's changed entries. Ask once, as loro copies them all each time."""
    return getattr(diff.diff, "updated", None)


class Map(MergedPart, MutableMapping[str, Any]):
    """Text keys to plain values. Of two writes to one key, every peer picks the same.

    A value is replaced whole: give fields that should merge separately a key each.
    """

    _subscribers: Signal[[set[str]]]
    _writes: LoroMap
    _suspects: set[str] | None

    def __init__(self, *, keep_rivals: bool = False) -> None:
        self._keep_rivals = keep_rivals

    def __getitem__(self, key: str) -> Any:
        if (value := self.get(key, _ABSENT)) is _ABSENT:
            raise KeyError(key)
        return value

    def get(self, key: str, default: Any = None) -> Any:
        held = self._map.get(key) if isinstance(key, str) else None
        return default if held is None else _value(held)

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, other: Any = (), /, **more: Any) -> None:
        """Write many keys as one change, which is much quicker than one by one."""
        self._write(dict(other, **more), supersede=True)

    def contest(self, key: str, value: Any) -> None:
        """Write a value that was typed before the present one came, which stays as its rival."""
        self._write({key: value}, supersede=False)

    def _write(self, given: dict[str, Any], *, supersede: bool) -> None:
        values = [(plain(key), plain(value)) for key, value in given.items()]
        if not values:
            return
        tags = self._binding.host.random_bytes(6 * len(values)).hex() if self._keep_rivals else ""
        self._merged.begin_edit()
        try:
            for at, (key, value) in enumerate(values):
                self._map.insert(key, value)
                if self._keep_rivals:
                    if supersede:
                        self._supersede(key)
                    self._writes.insert(f"{key}\0{tags[12 * at : 12 * at + 12]}", value)
        finally:
            self._merged.end_edit()

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._merged.begin_edit()
        self._map.delete(key)
        if self._keep_rivals:
            self._supersede(key)
        self._merged.end_edit()

    def __iter__(self) -> Iterator[str]:
        return iter(self._map.keys())

    def __len__(self) -> int:
        return len(self._map)

    def __repr__(self) -> str:
        return f"Map({dict(self)!r})" if hasattr(self, "_merged") else super().__repr__()

    def within(self, prefix: str) -> MutableMapping[str, Any]:
        """The entries whose keys start with `prefix`, as a map of their own without it."""
        return _Within(self, prefix)

    def rivals(self, key: str) -> list[Any]:
        """Values that others wrote to a key without having seen the one that it has now."""
        current, rivals = self.get(key), []
        for tag in sorted(self._tags.get(key, ())):
            value = _value(self._writes.get(tag))
            if value != current and value not in rivals:
                rivals.append(value)
        return rivals

    def writes(self, key: str) -> list[tuple[Member | None, Any]]:
        """The writes to a key that nobody has written over or acknowledged, and who made each."""
        tags = sorted(self._tags.get(key, ()))
        writes = [(self._writes.get_last_editor(t), _value(self._writes.get(t))) for t in tags]
        # One writer cannot be its own rival: it made a copy, or undid a choice between them.
        last = dict(writes)
        copiers = {peer for peer, value in writes if value != last[peer]}
        return [(None if peer in copiers else self._binding.author(peer), v) for peer, v in writes]

    def unacknowledged(self) -> list[str]:
        """The keys that have `writes`."""
        return list(self._tags)

    def acknowledge(self, keys: Iterable[str]) -> None:
        """Keep these keys' values but forget their `writes`, so that one unseen here stands out."""
        self._merged.begin_edit()
        for key in keys:
            self._supersede(key)
        self._merged.end_edit()

    def contested(self) -> list[str]:
        """The keys that have rivals."""
        if self._suspects is None:
            held, written = (
                cast(dict[str, Any], each.get_value()) for each in (self._map, self._writes)
            )
            self._suspects = {
                key
                for key, tags in self._tags.items()
                for tag in tags
                if written.get(tag) != held.get(key)
            }
        self._suspects = set(filter(self.rivals, self._suspects))
        return sorted(self._suspects)

    def subscribe(self, callback: Callable[[set[str]], object]) -> Unsubscribe:
        """Get the keys that changed."""
        self._merged.listen()
        return self._subscribers.add(callback)

    def _attach(self) -> None:
        self._map: LoroMap = self._merged.document.get_map(self._name)
        self._tags: dict[str, set[str]] = {}
        self._told: set[str] = set()
        self._suspects = None if self._keep_rivals else set()
        if self._keep_rivals:
            # Each write leaves a tagged copy here and clears those it saw, so rivals survive.
            self._writes = self._merged.document.get_map(f"{self._name}#writes")
            self._index(dict.fromkeys(self._writes.keys(), True))
            self._merged.listen()

    def _replace(self) -> None:
        self._attach()
        self._subscribers.notify(set(self))

    def _route(self, name: str, diff: Any, own: bool) -> None:
        copies = name == f"{self._name}#writes" and self._keep_rivals
        if copies and (updated := _updated(diff)) is not None:
            self._told = self._index(updated)
            self._subscribers.notify(self._told)
        elif name == self._name:
            self._changed(diff, own)

    def _changed(self, diff: Any, own: bool) -> None:
        if self._subscribers and (updated := _updated(diff)) is not None:
            told, self._told = self._told, set()
            if keys := updated.keys() - told:
                self._subscribers.notify(keys)

    def _index(self, updated: dict[str, Any]) -> set[str]:
        """Note which copies came and went, and return the keys whose rivals may have changed."""
        contested = set()
        for tag, held in updated.items():
            tags = self._tags.setdefault(key := tag.rpartition("\0")[0], set())
            if held is None:
                tags.discard(tag)
                if not tags:
                    del self._tags[key]
            else:
                tags.add(tag)
            contested.add(key)
        if self._suspects is not None:
            self._suspects |= contested
        return contested

    def _supersede(self, key: str) -> None:
        for tag in self._tags.pop(key, ()):
            self._writes.delete(tag)

    def _search_text(self) -> str:
        return words_in(self._map.get_deep_value())


class _Within(MutableMapping[str, Any]):
    def __init__(self, whole: Map, prefix: str) -> None:
        self._whole, self._prefix = whole, prefix

    def __getitem__(self, key: str) -> Any:
        return self._whole[self._prefix + key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._whole[self._prefix + key] = value

    def __delitem__(self, key: str) -> None:
        del self._whole[self._prefix + key]

    def __iter__(self) -> Iterator[str]:
        keys = (key for key in self._whole if key.startswith(self._prefix))
        return (key.removeprefix(self._prefix) for key in keys)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class List(SignallingPart, MutableSequence[Any]):
    """Plain values in an order that merges. An item moved by two people at once stays one item."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return _value(self._list.get(range(len(self))[index]))

    def __setitem__(self, index: Any, value: Any) -> None:
        self._edit(self._list.set, self._place(index), plain(value))

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self._edit(self._list.delete, self._place(index), 1)
            return
        for at in sorted(range(len(self))[index], reverse=True):
            self._edit(self._list.delete, at, 1)

    def __iter__(self) -> Iterator[Any]:
        return iter(cast(list[Any], self._list.get_deep_value()))

    def __len__(self) -> int:
        return len(self._list)

    def __repr__(self) -> str:
        return f"List({list(self)!r})" if hasattr(self, "_merged") else super().__repr__()

    def insert(self, index: int, value: Any) -> None:
        self._edit(self._list.insert, slice(index, None).indices(len(self))[0], plain(value))

    def extend(self, values: Iterable[Any]) -> None:
        """Append many values as one change, which is much quicker than one by one."""
        if checked := list(map(plain, values)):
            self._edit(self._push, checked)

    def _push(self, values: list[Any]) -> None:
        for value in values:
            self._list.push(value)

    def move(self, source: int, target: int) -> None:
        """Move an item so that it ends at index `target`."""
        self._edit(self._list.mov, self._place(source), self._place(target))

    def _place(self, index: int) -> int:
        return range(len(self))[operator.index(index)]

    def _attach(self) -> None:
        self._list = self._merged.document.get_movable_list(self._name)

    def _search_text(self) -> str:
        return words_in(list(self))


class Counter(SignallingPart):
    """A number to which everybody adds, exact to six decimal places.

    loro adds floats in the order in which they arrive, so peers would round differently. Units and
    millionths are therefore counted apart, both in whole numbers.
    """

    @property
    def value(self) -> float:
        units, millionths = self._units.value, self._millionths.value
        if not math.isfinite(units + millionths):  # which `add` never causes
            return 0
        total = int(units) * _MILLION + int(millionths)
        return total / _MILLION if total % _MILLION else total // _MILLION

    def __repr__(self) -> str:
        return f"Counter({self.value})" if hasattr(self, "_merged") else super().__repr__()

    def add(self, amount: float = 1) -> None:
        if not (abs(amount) <= _MAX_COUNT and abs(self.value + amount) <= _MAX_COUNT):
            raise LimitExceeded(f"A counter stays within ±{_MAX_COUNT:,}. It cannot add {amount}.")
        fraction, units = math.modf(amount)
        self._merged.begin_edit()
        if units:
            self._units.increment(units)
        if millionths := round(fraction * _MILLION):
            self._millionths.increment(millionths)
        self._merged.end_edit()

    def _attach(self) -> None:
        self._units = self._merged.document.get_counter(self._name)
        self._millionths = self._merged.document.get_counter(f"{self._name}#millionths")

    def _route(self, name: str, diff: Any, own: bool) -> None:
        super()._route(name.removesuffix("#millionths"), diff, own)

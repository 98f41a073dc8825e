"""Parts: the ready pieces of replicated state from which a type is declared."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

from live_objects._callbacks import Signal, Unsubscribe
from live_objects._crdt.merged import Merged

from .binding import Binding


class Part:
    """Declared once on a class. Each open object gets its own bound copy."""

    _name: str
    _binding: Binding
    _subscribers: Signal[...]

    def _bind(self, name: str, binding: Binding) -> Self:
        bound = copy.copy(self)
        bound._name, bound._binding, bound._subscribers = name, binding, Signal()
        bound._start()
        return bound

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, obj: object, value: Self) -> None:
        if not isinstance(value, Part):
            raise AttributeError(
                f"{self._name} is a {type(self).__name__} that the team shares, so it cannot be "
                "replaced. Change it through its methods."
            )
        vars(obj)[self._name] = value

    def _start(self) -> None:
        raise NotImplementedError

    def _search_text(self) -> str:
        return ""

    # Parts are mutable, so they are equal only to themselves unless they say otherwise.
    __hash__ = object.__hash__


class MergedPart(Part):
    """A part that is a container in the object's loro document."""

    _merged: Merged

    def _start(self) -> None:
        self._merged = self._binding.merged
        self._attach()
        self._merged.changed.add(self._route)
        self._merged.replaced.add(self._replace)

    def _attach(self) -> None:
        """Take hold of the container in the current document."""
        raise NotImplementedError

    def _edit(self, operation: Callable[..., object], *args: object) -> None:
        self._merged.begin_edit()
        operation(*args)
        self._merged.end_edit()

    def _changed(self, diff: Any, own: bool) -> None:
        raise NotImplementedError

    def _replace(self) -> None:
        self._attach()

    def _route(self, name: str, diff: Any, own: bool) -> None:
        if name == self._name:
            self._changed(diff, own)


class SignallingPart(MergedPart):
    """A merged part that tells its subscribers only that it changed, not how."""

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        self._merged.listen()
        return self._subscribers.add(callback)

    def _changed(self, diff: Any, own: bool) -> None:
        self._subscribers.notify()

    def _replace(self) -> None:
        self._attach()
        self._subscribers.notify()


def words_in(value: object) -> str:
    """The text in a nested value, for searching."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return " ".join(filter(None, map(words_in, value)))
    return value if isinstance(value, str) else ""

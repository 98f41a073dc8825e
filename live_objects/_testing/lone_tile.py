"""A tile for a view under test."""

from __future__ import annotations

import asyncio
import json
import os
from collections import UserDict
from collections.abc import Callable, Coroutine, Mapping, MutableMapping, Sequence
from typing import Any, Self, TypeVar

from live_objects._callbacks import Signal, Tasks, Unsubscribe
from live_objects._objects.object import LiveObject
from live_objects._plugin.declarations import Tile, View, resolve
from live_objects._team.team import Team

T = TypeVar("T")


class LoneTile(Tile):
    """A `Tile` with no window around it, for testing a view. Use it in a `with` block.

    Give it an earlier tile's `private` to test what a view remembers.
    """

    def __init__(self, team: Team, private: Mapping[str, Any] | None = None) -> None:
        self._team, self._tasks = team, Tasks()
        self._on_settings: Signal[[]] = Signal()
        self._on_visible: Signal[[bool]] = Signal()
        self._held: list[Callable[[], object]] = []
        self._settings: MutableMapping[str, Any] = _WatchedDict(self._on_settings.notify)
        self._private = _JsonDict(private or {})
        self._visible = True
        self._enclosing: Sequence[str] = ()
        self.messages: list[str] = []
        self.placed: list[LiveObject] = []
        self.sources_asked = 0
        self.histories_asked = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def settings(self) -> MutableMapping[str, Any]:
        return self._settings

    @property
    def private(self) -> MutableMapping[str, Any]:
        return self._private

    @property
    def visible(self) -> bool:
        return self._visible

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        self._on_visible.notify(visible)

    def close(self) -> None:
        self._tasks.cancel()
        while self._held:
            self._held.pop()()

    def on_settings(self, callback: Callable[[], object]) -> None:
        self.hold(self._on_settings.add(callback))

    def on_visible(self, callback: Callable[[bool], object]) -> None:
        self.hold(self._on_visible.add(callback))

    def hold(self, unsubscribe: Unsubscribe) -> None:
        self._held.append(unsubscribe)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        return self._tasks.spawn(work)

    def notify(self, text: str) -> None:
        self.messages.append(text)

    async def add(self, path: str | os.PathLike[str], into: LiveObject | None = None) -> LiveObject:
        if into is not None:
            await self._team.add(path, into=into, report=self.notify)
            return into
        self.place(await self._team.add(path))
        return self.placed[-1]

    def place(self, obj: LiveObject) -> None:
        self.placed.append(obj)

    def choose_source(self) -> None:
        self.sources_asked += 1

    def show_history(self) -> None:
        self.histories_asked += 1

    def window(self) -> None:
        return None

    @property
    def enclosing(self) -> Sequence[str]:
        return self._enclosing

    async def nest(
        self,
        object_id: str,
        view: View | None,
        key: str,
        settings: MutableMapping[str, Any],
        watch_settings: Callable[[Callable[[], object]], Unsubscribe],
    ) -> Any:
        if view is None:
            return None
        obj, inner = await self._team.get(object_id), LoneTile(self._team)
        inner._enclosing, inner._settings = (*self._enclosing, object_id), settings
        inner.hold(watch_settings(inner._on_settings.notify))
        self.hold(inner.close)
        widget = resolve(view.factory)(obj, inner)
        widget.set_awake, widget.empty = inner.set_visible, inner.close
        return widget


class _JsonDict(UserDict[str, Any]):
    """As in the window, a value comes back as a fresh copy, and a tuple as a list."""

    def __getitem__(self, key: str) -> Any:
        return json.loads(super().__getitem__(key))

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, json.dumps(value))


class _WatchedDict(UserDict[str, Any]):
    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self._changed = changed

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self._changed()

    def __delitem__(self, key: str) -> None:
        super().__delitem__(key)
        self._changed()

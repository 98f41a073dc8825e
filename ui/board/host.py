"""The window's side of the `Tile` protocol. Whatever a view holds or spawns ends with it."""

import asyncio
import logging
import os
from collections.abc import Callable, Coroutine, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from live_objects import LiveObject, MusterError, Signal, Tile, Unsubscribe, View
from live_objects._front_end import Tasks
from ui.context import WindowContext
from ui.dialogs.source import SourceDialog
from ui.flags import in_words
from ui.jobs import explain
from ui.private import PrivateState

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Mount:
    """Where a view sits, and what it may ask of its board."""

    context: WindowContext
    object_id: str
    settings: MutableMapping[str, Any]
    watch_settings: Callable[[Callable[[], object]], Unsubscribe]
    """Calls back at least whenever the settings change."""
    private: PrivateState
    place_beside: Callable[[LiveObject], object]
    trash: Callable[[], object]
    outer: tuple[str, ...] = ()
    """The objects whose views it lies in."""


class WindowTile(Tile):
    """The `Tile` that one view is given. `fail` is told of an error that ends the view."""

    def __init__(
        self,
        mount: Mount,
        obj: LiveObject,
        visible: bool,
        fail: Callable[[BaseException], object],
        show_history: Callable[[], object],
        make_body: Callable[[Mount, LiveObject | None, View | None], QWidget],
    ) -> None:
        self._mount, self._context, self._object = mount, mount.context, obj
        self._fail, self._show_history, self._make_body = fail, show_history, make_body
        self._visible = visible
        self._closed = False
        self._on_visible: Signal[[bool]] = Signal()
        self._held: list[Callable[[], object]] = []
        self._tasks = Tasks(self._report)

    @property
    def settings(self) -> MutableMapping[str, Any]:
        return self._mount.settings

    @property
    def private(self) -> MutableMapping[str, Any]:
        return self._mount.private

    @property
    def visible(self) -> bool:
        return self._visible

    def on_settings(self, callback: Callable[[], object]) -> None:
        seen = dict(self.settings)

        def compare() -> None:
            nonlocal seen
            if (now := dict(self.settings)) != seen:
                seen = now
                self._call(callback)

        self.hold(self._mount.watch_settings(compare))

    def on_visible(self, callback: Callable[[bool], object]) -> None:
        self.hold(self._on_visible.add(partial(self._call, callback)))

    def hold(self, unsubscribe: Callable[[], object]) -> None:
        if self._closed:
            unsubscribe()
        else:
            self._held.append(unsubscribe)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        return self._tasks.adopt(self._context.crashes.spawn(self._object.id, work))

    def notify(self, text: str) -> None:
        self._context.notify(text)

    async def add(self, path: str | os.PathLike[str], into: LiveObject | None = None) -> LiveObject:
        team, name, notes = self._context.team, Path(path).name, list[str]()
        with self._context.jobs.showing(f"Adding {name}"):
            obj: LiveObject = await team.add(path, into=into, report=notes.append)
        if into is None:
            self.place(obj)
        else:
            self.notify(in_words(team, f"{name}: {'. '.join(n.rstrip('.') for n in notes)}"))
        return obj

    def place(self, obj: LiveObject) -> None:
        self._mount.place_beside(obj)

    def choose_source(self) -> None:
        SourceDialog(self._context, self._object).open()

    def show_history(self) -> None:
        self._show_history()

    def window(self) -> QWidget:
        return self._context.window

    @property
    def enclosing(self) -> Sequence[str]:
        return *self._mount.outer, self._object.id

    async def nest(
        self,
        object_id: str,
        view: View | None,
        key: str,
        settings: MutableMapping[str, Any],
        watch_settings: Callable[[Callable[[], object]], Unsubscribe],
    ) -> QWidget:
        context, obj = self._context, None
        if object_id not in context.crashes.left_out:
            obj = await context.crashes.open(object_id, context.team.get(object_id))
        mount = Mount(
            context,
            object_id,
            settings,
            watch_settings,
            context.private.of(self._object.id, key),
            self._mount.place_beside,
            partial(context.team.trash, object_id),
            tuple(self.enclosing),
        )
        return self._make_body(mount, obj, view)

    def set_visible(self, visible: bool) -> None:
        if visible != self._visible:
            self._visible = visible
            self._on_visible.notify(visible)

    def close(self, view: QWidget | None) -> None:
        self._closed, self._visible = True, False
        unwinding = self._tasks.cancel()
        while self._held:
            try:
                self._held.pop()()
            except Exception:
                log.exception("A view failed while closing")
        if view is not None:
            # Its cancelled tasks have yet to unwind, and may touch its widgets as they do.
            unwound = asyncio.gather(*unwinding, return_exceptions=True)
            unwound.add_done_callback(lambda _: view.deleteLater())

    def _call(self, callback: Callable[..., object], *arguments: object) -> None:
        try:
            self._context.crashes.call(self._object.id, partial(callback, *arguments))
        except Exception as error:
            self._fail(error)

    def _report(self, error: BaseException) -> None:
        if self._closed:
            log.error("A view failed while closing", exc_info=error)
        elif isinstance(error, MusterError | OSError):
            self.notify(explain(error))
        else:
            self._fail(error)

"""The window's side of the `Tile` protocol. Whatever a view holds or spawns ends with it."""

import asyncio
import logging
import os
from collections.abc import Callable, Coroutine, MutableMapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtWidgets import QWidget

from live_objects import LiveObject, MusterError, Tile
from ui.jobs import explain

if TYPE_CHECKING:
    from ui.board.body import TileBody

log = logging.getLogger(__name__)
T = TypeVar("T")


class Host(Tile):
    """The `Tile` that one view is given."""

    def __init__(self, body: "TileBody", visible: bool) -> None:
        self._body = body
        self._scene = body.scene
        self._visible = visible
        self._closed = False
        self._on_visible: list[Callable[[bool], object]] = []
        self._held: list[Callable[[], object]] = []
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def settings(self) -> MutableMapping[str, Any]:
        return self._scene.board.settings(self._body.tile_id)

    @property
    def private(self) -> MutableMapping[str, Any]:
        return self._body.private

    @property
    def visible(self) -> bool:
        return self._visible

    def on_settings(self, callback: Callable[[], object]) -> None:
        seen = dict(self.settings)

        def compare(tile_ids: set[str]) -> None:
            nonlocal seen
            if self._body.tile_id in tile_ids and (now := dict(self.settings)) != seen:
                seen = now
                self._call(callback)

        self.hold(self._scene.board.watch(compare))

    def on_visible(self, callback: Callable[[bool], object]) -> None:
        self._on_visible.append(callback)

    def hold(self, unsubscribe: Callable[[], object]) -> None:
        if self._closed:
            unsubscribe()
        else:
            self._held.append(unsubscribe)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._scene.desk.crashes.spawn(self._body.object_id, work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)
        if self._closed:
            task.cancel()
        return task

    def notify(self, text: str) -> None:
        self._scene.desk.notify(text)

    async def add(self, path: str | os.PathLike[str]) -> LiveObject:
        obj: LiveObject = await self._scene.desk.team.add(path)
        self.place(obj)
        return obj

    def place(self, obj: LiveObject) -> None:
        self._scene.edit.place(obj, beside=self._body.tile_id)

    def choose_source(self) -> None:
        from ui.dialogs.source import SourceDialog

        SourceDialog(self._scene.desk, self._body.object).open()

    def show_history(self) -> None:
        self._body.show_history()

    def window(self) -> QWidget:
        return self._scene.desk.window

    def set_visible(self, visible: bool) -> None:
        if visible != self._visible:
            self._visible = visible
            for callback in list(self._on_visible):
                self._call(callback, visible)

    def close(self, view: QWidget | None) -> None:
        self._closed = True
        self._on_visible.clear()
        for task in self._tasks:
            task.cancel()
        while self._held:
            try:
                self._held.pop()()
            except Exception:
                log.exception("A view failed while closing")
        if view is not None:
            # Its cancelled tasks have yet to unwind, and may touch its widgets as they do.
            unwound = asyncio.gather(*self._tasks, return_exceptions=True)
            unwound.add_done_callback(lambda _: view.deleteLater())

    def _call(self, callback: Callable[..., object], *arguments: object) -> None:
        try:
            self._body.draw(partial(callback, *arguments))
        except Exception as error:
            self._body.fail(error)

    def _finish(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if task.cancelled() or (error := task.exception()) is None:
            return
        if self._closed:
            log.error("A view failed while closing", exc_info=error)
        elif isinstance(error, MusterError | OSError):
            self.notify(explain(error))
        else:
            self._body.fail(error)

"""Callbacks and background tasks whose failures are logged and go no further."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
Unsubscribe = Callable[[], None]

log = logging.getLogger("muster")


class Signal(Generic[P]):
    """Callbacks in this process. One that fails is logged, and the rest are still called."""

    def __init__(self) -> None:
        self._callbacks: dict[object, Callable[P, object]] = {}
        self._held: list[Callable[[], None]] | None = None

    def __bool__(self) -> bool:
        return bool(self._callbacks)

    def add(self, callback: Callable[P, object]) -> Unsubscribe:
        token = object()
        self._callbacks[token] = callback

        def unsubscribe() -> None:
            self._callbacks.pop(token, None)

        return unsubscribe

    async def next(self) -> None:
        """Wait for the next notice."""
        told = asyncio.Event()
        unsubscribe = self.add(lambda *_, **__: told.set())
        try:
            await told.wait()
        finally:
            unsubscribe()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Put notices off until the block ends, so that nobody sees a change half made."""
        outer, self._held = self._held, []
        try:
            yield
        finally:
            notices, self._held = self._held, outer
            for notice in notices:
                notice()

    def notify(self, *args: P.args, **kwargs: P.kwargs) -> None:
        if self._held is not None:
            self._held.append(lambda: self.notify(*args, **kwargs))
            return
        for token, callback in list(self._callbacks.items()):
            if token not in self._callbacks:
                continue
            try:
                callback(*args, **kwargs)
            except Exception:
                name = getattr(callback, "__qualname__", repr(callback))
                log.exception("%s in %s failed", name, getattr(callback, "__module__", "?"))


class Tasks:
    """Background work that ends together. An error goes to `failed`, or else to the log."""

    def __init__(self, failed: Callable[[BaseException], object] | None = None) -> None:
        self._failed = failed
        self._running: dict[asyncio.Task[Any], None] = {}
        self._closed = False
        self.closed: Signal[[]] = Signal()
        """Told once the work has ended."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        name = getattr(work, "__qualname__", None)
        return self.adopt(asyncio.get_running_loop().create_task(work, name=name))

    def adopt(self, task: asyncio.Task[T]) -> asyncio.Task[T]:
        self._running[task] = None
        task.add_done_callback(self._ended)
        if self._closed:
            task.cancel()
        return task

    def _ended(self, task: asyncio.Task[Any]) -> None:
        del self._running[task]
        if task.cancelled() or (error := task.exception()) is None:
            return
        if self._failed:
            self._failed(error)
        else:
            log.error("%s failed", task.get_name(), exc_info=error)

    def cancel(self) -> list[asyncio.Task[Any]]:
        """Cancel the work, and any that is started later. Returns what has yet to unwind."""
        self._closed = True
        for task in self._running:
            task.cancel()
        return list(self._running)

    async def close(self) -> None:
        while unwinding := self.cancel():
            await asyncio.wait(unwinding)
        closed, self.closed = self.closed, Signal()
        closed.notify()


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> None:
    """Wait until the event is set or the time is up, and leave it clear."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()

"""The window's event loop: qasync's, made to behave as asyncio's own where objects would notice."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import Any

import qasync
from PySide6.QtWidgets import QApplication

from ui.crashes import on_worker

_LONGEST_TIMER_S = 86_400.0  # Qt counts a timer's milliseconds in 32 bits
_WORKERS = 10


class EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        # One of qasync's own workers dies of a `BaseException`, and its caller waits for ever.
        self.set_default_executor(ThreadPoolExecutor(_WORKERS, "muster-worker"))

    def run_forever(self) -> object:
        usual = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=self._close_abandoned)
        try:
            return super().run_forever()
        finally:
            sys.set_asyncgen_hooks(*usual)

    def run_in_executor(self, executor: Any, callback: Callable[..., Any], *args: Any) -> Any:
        return on_worker(partial(super().run_in_executor, executor), partial(callback, *args))

    def call_later(
        self, delay: float, callback: Callable[..., Any], *args: Any, context: Context | None = None
    ) -> Any:
        if delay <= _LONGEST_TIMER_S:
            return super().call_later(delay, callback, *args, context=context)
        handle, due = asyncio.Handle(callback, args, self, context), self.time() + delay

        def wait_on() -> None:
            if handle.cancelled():
                return
            if (left_s := due - self.time()) > 0:
                self.call_later(min(left_s, _LONGEST_TIMER_S), wait_on, context=context)
            else:
                callback(*args)

        wait_on()
        return handle

    def _close_abandoned(self, generator: AsyncGenerator[Any, Any]) -> None:
        """Without this, a generator left by `break` could not await anything as it tidies up."""
        if self.is_running():
            self.call_soon_threadsafe(self.create_task, generator.aclose())

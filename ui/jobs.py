"""Work that the window starts: it is kept track of, can be cancelled, and never fails silently."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from live_objects import MusterError
from live_objects._front_end import METER, Meter, Plugins, Tasks

log = logging.getLogger(__name__)
T = TypeVar("T")


def explain(error: BaseException) -> str:
    """Words for the user. What was not expected also goes to the log, with its traceback."""
    if isinstance(error, MusterError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    log.error("Unexpected error in the window", exc_info=error)
    plugin = Plugins.blame(error)
    what = f"The {plugin} plugin failed" if plugin else "Something went wrong"
    return f"{what} ({type(error).__name__}: {error})"


class Jobs(QObject):
    changed = Signal()

    def __init__(self, report: Callable[[str], None]) -> None:
        super().__init__()
        self._report = report
        self._tasks = Tasks(lambda error: report(explain(error)))
        self.labelled: dict[asyncio.Task[Any], str] = {}
        self.meters: dict[asyncio.Task[Any], Meter] = {}

    def start(self, work: Coroutine[Any, Any, T], label: str = "") -> asyncio.Task[T]:
        """Run `work`. With a label, it shows at the foot of the window with a cancel button."""
        token = METER.set(meter := Meter())
        try:
            task = self._tasks.spawn(work)
        finally:
            METER.reset(token)
        self.meters[task] = meter
        task.add_done_callback(self._unlist)
        if label:
            self.labelled[task] = label
            self.changed.emit()
        return task

    @contextmanager
    def showing(self, label: str) -> Iterator[None]:
        """Show a part of the running task as a job. Cancel ends the task."""
        task = asyncio.current_task()
        assert task is not None
        token = METER.set(meter := Meter())
        self.meters[task], self.labelled[task] = meter, label
        self.changed.emit()
        try:
            yield
        finally:
            METER.reset(token)
            self._unlist(task)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a refusal, such as a viewer's edit, in place of raising it."""
        try:
            yield
        except (MusterError, OSError) as error:
            self._report(explain(error))

    async def close(self) -> None:
        await self._tasks.close()

    def _unlist(self, task: asyncio.Task[Any]) -> None:
        self.meters.pop(task, None)
        if self.labelled.pop(task, None):
            self.changed.emit()

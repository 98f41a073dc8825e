"""Finding out which tile brought the last window down, so that the next can leave it out.

A crash in native code runs no Python, but `faulthandler` still writes out the dying thread's
frames. So whatever is done for a tile is done beneath a frame that is named after its object.

A view that freezes the window or takes all memory ends in a kill, which leaves no frames. So an
object's first few calls are also noted on disk while they last. A kill may have any other cause,
so that blames a tile for one launch only.
"""

import asyncio
import faulthandler
import logging
import re
import secrets
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, MutableMapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import IO, Any, TypeVar, cast

import msgspec
from PySide6.QtCore import QLockFile, QObject, Signal

log = logging.getLogger(__name__)
T = TypeVar("T")
_Submit = Callable[[Callable[[], T]], asyncio.Future[T]]

_CALLS_NOTED = 20  # enough to build a view, paint it, and decode what it shows
_NAMED_FRAME = re.compile(r" in drawing_(\d+)$", re.MULTILINE)
# It follows a view into its tasks, and tells the event loop in whose name they use a worker.
_drawing: ContextVar[tuple["Crashes", str] | None] = ContextVar("drawing", default=None)


class _Journal(msgspec.Struct):
    objects: list[str] = []  # by the number in a frame's name
    shown: dict[str, str] = {}  # the objects that have a view, each with its plugin's folder
    busy: list[str] = []

    def suspects(self, trace: str) -> list[str]:
        if not trace:
            return self.busy
        if named := _NAMED_FRAME.search(trace):
            return self.objects[int(named[1]) :][:1]
        # A view's own timer or thread has no such frame, but may have one of its plugin's.
        return [key for key, folder in self.shown.items() if folder in trace] or list(self.shown)


class Crashes(QObject):
    changed = Signal()

    def __init__(self, folder: Path, kept: MutableMapping[str, Any], save: Callable[[], None]):
        super().__init__()
        self._folder, self._kept, self._save = folder, kept, save
        self.left_out: set[str] = set(kept.get("left_out", ()))
        self.suspects: list[str] = []
        """The objects that were left out at this launch."""
        self.crashed = False
        """Whether that was for a crash, and not for a kill."""
        self._journal = _Journal()
        self._numbers: dict[str, int] = {}
        self._calls, self._views = Counter[str](), Counter[str]()
        self._file: IO[bytes] | None = None

    def leave_out(self, object_ids: list[str]) -> None:
        """Until the user asks to see them."""
        self.left_out.update(object_ids)
        self._kept["left_out"] = sorted({*self._kept.get("left_out", ()), *object_ids})
        self._save()

    def show_again(self, object_id: str) -> None:
        self.left_out.discard(object_id)
        self._kept["left_out"] = [key for key in self._kept.get("left_out", ()) if key != object_id]
        self._save()
        self.changed.emit()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Learn from the windows that died, and leave this one's own traces while in the block."""
        with ExitStack() as undo:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                for path in self._folder.glob("*.journal"):
                    self._examine(path)
                self._begin(self._folder / f"{secrets.token_hex(8)}.journal", undo)
            except OSError:
                log.warning("Crashes cannot be traced to their tiles", exc_info=True)
            yield

    def call(self, object_id: str, work: Callable[[], T]) -> T:
        """Build or paint a view."""
        done, token = self._note(object_id), _drawing.set((self, object_id))
        try:
            return cast(T, self._name(_call, object_id)(work))
        finally:
            _drawing.reset(token)
            done()

    async def open(self, object_id: str, opening: Coroutine[Any, Any, T]) -> T:
        done = self._note(object_id)
        try:
            return cast(T, await self._name(_await, object_id)(opening))
        finally:
            done()

    def spawn(self, object_id: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a view's task."""
        context, named = copy_context(), self._name(_await, object_id)(work)
        context.run(_drawing.set, (self, object_id))
        task: asyncio.Task[T] = asyncio.get_running_loop().create_task(named, context=context)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it begins
        return task

    def offload(
        self, object_id: str, submit: _Submit[T], work: Callable[[], T]
    ) -> asyncio.Future[T]:
        done = self._note(object_id)
        future = submit(partial(self._name(_call, object_id), work))
        future.add_done_callback(lambda _: done())
        return future

    def note_view(self, object_id: str, folder: str) -> Callable[[], None]:
        """Returns what to call when the view closes."""

        def closed() -> None:
            self._views[object_id] -= 1
            if not self._views[object_id]:
                del self._journal.shown[object_id]
                self._write()

        self._views[object_id] += 1
        self._journal.shown[object_id] = folder
        self._write()
        return closed

    def _name(self, function: Callable[..., Any], object_id: str) -> Callable[..., Any]:
        """By a number, since frames' names also go to the log."""
        if object_id not in self._numbers:
            self._numbers[object_id] = len(self._journal.objects)
            self._journal.objects.append(object_id)
            self._write()
        return _named(function, self._numbers[object_id])

    def _note(self, object_id: str) -> Callable[[], None]:
        def done() -> None:
            self._journal.busy.remove(object_id)
            self._write()

        self._calls[object_id] += 1
        if self._calls[object_id] > _CALLS_NOTED:
            return lambda: None
        self._journal.busy.append(object_id)
        self._write()
        return done

    def _write(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.seek(0)
                self._file.write(msgspec.json.encode(self._journal) + b"\n")

    def _begin(self, path: Path, undo: ExitStack) -> None:
        lock = _lock_for(path)
        if lock.tryLock(0):
            undo.callback(lock.unlock)
            undo.callback(_discard, path)
            self._file = undo.enter_context(path.open("wb", buffering=0))
            undo.callback(setattr, self, "_file", None)
            trace = undo.enter_context(path.with_suffix(".trace").open("wb"))
            undo.callback(
                faulthandler.enable if faulthandler.is_enabled() else faulthandler.disable
            )
            faulthandler.enable(trace, all_threads=False)

    def _examine(self, path: Path) -> None:
        lock = _lock_for(path)
        if not lock.tryLock(0):
            return  # another window, which is alive
        with suppress(OSError, msgspec.DecodeError):  # a power cut may leave anything
            journal = msgspec.json.decode(path.read_bytes().partition(b"\n")[0], type=_Journal)
            trace = path.with_suffix(".trace").read_text("ascii", errors="replace").strip("\0")
            suspects = journal.suspects(trace)
            self.suspects = list(dict.fromkeys([*self.suspects, *suspects]))
            self.left_out.update(suspects)
            if trace:
                log.warning("The last window crashed")
                self.crashed = True
                self.leave_out(suspects)
        _discard(path)
        lock.unlock()


def on_worker(submit: _Submit[T], work: Callable[[], T]) -> asyncio.Future[T]:
    """Hand work to a thread, in the name of the tile that asks for it, if one does."""
    if (drawing := _drawing.get()) is None:
        return submit(work)
    crashes, object_id = drawing
    return crashes.offload(object_id, submit, work)


def _call(work: Callable[[], T]) -> T:
    return work()


async def _await(work: Coroutine[Any, Any, T]) -> T:
    return await work


@cache
def _named(function: Callable[..., Any], number: int) -> Callable[..., Any]:
    return FunctionType(function.__code__.replace(co_name=f"drawing_{number}"), {})


def _lock_for(journal: Path) -> QLockFile:
    lock = QLockFile(str(journal.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has gone
    return lock


def _discard(journal: Path) -> None:
    for path in (journal, journal.with_suffix(".trace")):
        with suppress(OSError):
            path.unlink()

"""The thread that owns a team's database, and the promise that `saved` makes.

Entries gather for a moment and share one commit, which ends with the disk's own confirmation.
If it fails they stay in memory, the user is told, and the commit is tried again.
"""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks, wait_for_event
from live_objects._errors import Malformed, MusterError

from .entries import Signed
from .folder import TeamFolder
from .store import Store, is_damage

T = TypeVar("T")

GATHER_S = 0.05
RETRY_S = 2.0
ROSTER = "roster"
"""The name of the one chore that entries wait for."""


class Disk:
    def __init__(self, folder: TeamFolder, store: Store, tasks: Tasks, *, threaded: bool) -> None:
        self._folder, self._store = folder, store
        self._thread = ThreadPoolExecutor(1, "muster-disk") if threaded else None
        self._chores: dict[object, Callable[[Store], object]] = {}
        self._work = asyncio.Event()
        self._committing = asyncio.Lock()
        self._damage: str | None = None
        self._failure: str | None = None
        self.queued = 0
        """How many entries were ever queued; `committed` follows it."""
        self._queued_bytes = 0
        self._room = folder.room(limits.SPARE_DISK_FOR_EDITS_BYTES)
        self.changed: Signal[[]] = Signal()
        tasks.spawn(self._keep_committing())

    @property
    def committed(self) -> int:
        return self._store.committed

    @property
    def unsaved_bytes(self) -> int:
        return self._queued_bytes - self._store.committed_bytes

    @property
    def problem(self) -> str | None:
        return self._failure or self._damage

    @property
    def cramped(self) -> bool:
        """Whether what room is left must be kept for edits."""
        return self._room < self.unsaved_bytes

    def put(self, signed: Signed) -> None:
        self._store.queue.append(signed)
        self.queued += 1
        self._queued_bytes += len(signed.data)
        self._work.set()

    def put_chore(self, name: object, write: Callable[[Store], object]) -> None:
        """Another write for the next commit. It replaces a waiting one of the same name."""
        self._chores[name] = write
        self._work.set()

    def note(self, name: str, shape: type[T]) -> T | None:
        """Only while the peer is being put together, when the thread has no work yet."""
        return self._store.note(name, shape)

    def put_note(self, name: str, value: object) -> None:
        self.put_chore(name, lambda store: store.save_note(name, value))

    async def call(self, work: Callable[[Store], T]) -> T:
        try:
            if self._thread is None:
                return work(self._store)
            return await asyncio.wrap_future(self._thread.submit(work, self._store))
        except (sqlite3.Error, OSError, Malformed) as error:
            raise self._explain(error) from error

    def call_now(self, work: Callable[[Store], T]) -> T:
        """For small reads whose callers cannot wait."""
        try:
            if self._thread is None:
                return work(self._store)
            return self._thread.submit(work, self._store).result()
        except (sqlite3.Error, OSError, Malformed) as error:
            raise self._explain(error) from error

    async def saved(self) -> None:
        """Return when all that was queued before the call is on the disk."""
        # Shielded, because a commit that has started will finish, and must be accounted for.
        failure = await asyncio.shield(self._commit(self.queued))
        if failure:
            raise MusterError(failure)

    async def close(self) -> None:
        async with self._committing:
            await self.call(lambda store: store.db.close())
            self._folder.close()
            if self._thread:
                self._thread.shutdown()

    async def _keep_committing(self) -> None:
        while True:
            await wait_for_event(self._work, RETRY_S if self._failure or self.cramped else None)
            await asyncio.sleep(RETRY_S if self._failure else GATHER_S)
            await asyncio.shield(self._commit(self.queued))

    async def _commit(self, up_to: int) -> str | None:
        async with self._committing:
            if self.committed >= up_to and not (self._chores or self._failure or self.cramped):
                return None
            try:
                # An entry is no use without the roster that names its author.
                await self._do_chore(ROSTER)
                await self.call(Store.commit)
                self._failure = None
            except MusterError as error:
                self._failure = f"Changes are not being saved on this laptop. {error}"
            for name in list(self._chores):
                with suppress(MusterError):  # it waits for the next commit
                    await self._do_chore(name)
            with suppress(OSError):
                self._room = self._folder.room(limits.SPARE_DISK_FOR_EDITS_BYTES)
            self.changed.notify()
            return self._failure

    async def _do_chore(self, name: object) -> None:
        if chore := self._chores.get(name):
            await self.call(chore)
            if self._chores[name] is chore:
                del self._chores[name]

    def _explain(self, error: Exception) -> MusterError:
        if not is_damage(error):
            return explain_storage(error, self._folder)
        self._folder.mark_damaged()
        self._damage = (
            f"{self._folder.database} is damaged. Open Muster again: it will keep the damaged "
            "file, save what it can, and refill the rest from teammates."
        )
        self.changed.notify()
        return MusterError(self._damage)


def explain_storage(error: Exception, folder: TeamFolder) -> MusterError:
    cause = getattr(error, "strerror", None) or str(error)
    if "full" in cause or "space" in cause:
        return MusterError(f"The disk that holds {folder.path} is full. Free some space.")
    return MusterError(
        f"{folder.path} cannot be used: {cause}. Check that the disk has space and that you "
        "may write there."
    )

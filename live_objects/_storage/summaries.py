"""Summaries of stretches of a log. They are this laptop's own, and can always be made again."""

from __future__ import annotations

from collections import OrderedDict
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from .disk import Disk
from .entries import WriterLog
from .store import Store

HELD_BYTES = 48 << 20  # in memory, for all of a team's logs


class Key(NamedTuple):
    log_id: bytes
    writer: bytes
    first: int
    last: int
    edition: str


class Summaries:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.floors: dict[WriterLog, int] = {}
        """The entry up to which each log is trimmed now, even for a reader of the past."""
        self._held: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._held_bytes = 0
        self._unsaved: dict[Key, bytes] = {}

    def held(self, key: Key) -> Any:
        """One that was used lately, as it was given to `hold`, or None."""
        if key not in self._held:
            return None
        self._held.move_to_end(key)
        return self._held[key][0]

    def hold(self, key: Key, summary: object, size: int) -> None:
        size = 2 * size + 1000  # as objects, it takes more room than as bytes
        self._held_bytes += size - self._held.pop(key, (None, 0))[1]
        self._held[key] = summary, size
        while self._held_bytes > HELD_BYTES:
            self._held_bytes -= self._held.popitem(last=False)[1][1]

    async def load(self, key: Key) -> bytes | None:
        return self._unsaved.get(key) or await self._disk.call(partial(_load, key=key))

    def save(self, key: Key, data: bytes) -> None:
        if not (self._disk.cramped or self._disk.problem):
            self._unsaved[key] = data
            self._disk.put_chore("summaries", partial(self._write))

    def _write(self, store: Store) -> None:
        """On the disk's thread. Nothing is kept of entries that were trimmed meanwhile."""
        waiting = self._unsaved.copy()
        rows = [
            (*key, crc32(data), data)
            for key, data in waiting.items()
            if key.first > self.floors.get((key.log_id, key.writer), 0)
        ]
        with store.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        for key in waiting:
            del self._unsaved[key]


def _load(store: Store, key: Key) -> bytes | None:
    """One that is damaged is just absent."""
    query = (
        "SELECT crc, data FROM summaries"
        " WHERE lane = ? AND writer = ? AND first = ? AND last = ? AND edition = ?"
    )
    row = store.db.execute(query, key).fetchone()
    return row[1] if row and isinstance(row[1], bytes) and crc32(row[1]) == row[0] else None

"""A profile's votes, in its database, where every process on the profile shares them.

A voter must never forget a promise, or exist twice. So a vote belongs to one disk and not to a
member: a profile that was copied, restored or mended gets a new token, and is a new voter.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from live_objects._encoding import Count, Id8, Packed
from live_objects._storage.atomic import write_whole
from live_objects._storage.folder import TeamFolder
from live_objects._storage.store import Store

from .records import AcceptorState

T = TypeVar("T")


class _Registration(Packed, frozen=True):
    token: Id8
    whereabouts: str
    votes_cast: Count


class AcceptorStore:
    """Its methods run on the disk's thread."""

    def __init__(self, folder: TeamFolder) -> None:
        self._folder = folder
        # Never written again. No copy can keep its inode and the time that it last changed.
        self._anchor = folder.path / "voter"
        # Written after each vote. If it is ahead of the database, that was put back alone.
        self._tally = folder.path / "votes-cast"

    def token(self, store: Store, spare: bytes) -> bytes:
        with store.transaction():
            if not self._anchor.exists():
                write_whole(self._anchor, b"", durable=self._folder.durable)
            anchor, database = self._anchor.stat(), self._folder.database.stat()
            whereabouts = f"{anchor.st_ino} {anchor.st_ctime_ns} {database.st_ino}"
            known, cast = store.note("voter", _Registration), _read_count(self._tally)
            if known and known.whereabouts == whereabouts and known.votes_cast >= cast:
                return known.token
            store.save_note("voter", _Registration(spare, whereabouts, cast))
            return spare

    def amend(
        self, store: Store, epoch: bytes, change: Callable[[AcceptorState], tuple[AcceptorState, T]]
    ) -> T:
        name = f"votes {epoch.hex()}"
        with store.transaction():
            held = store.note(name, AcceptorState) or AcceptorState(0, {})
            state, result = change(held)
            if state is held:
                return result
            known = store.note("voter", _Registration)
            assert known is not None
            cast = known.votes_cast + 1
            store.save_note(name, state)
            store.save_note("voter", _Registration(known.token, known.whereabouts, cast))
        # In place: some file systems flush a file that is emptied and written afresh.
        with suppress(OSError), self._tally.open("r+b" if self._tally.exists() else "wb") as file:
            file.write(cast.to_bytes(6))
        return result


def _read_count(path: Path) -> int:
    try:
        return int.from_bytes(path.read_bytes()[:6])
    except FileNotFoundError:
        return 0

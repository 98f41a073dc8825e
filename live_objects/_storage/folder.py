"""A team's folder in a profile: opening its database, and mending it when it is damaged.

The roster has a spare copy beside the database, because with the roster a member can still
reach its teammates, and they hold the rest.
"""

from __future__ import annotations

import itertools
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from live_objects import _limits as limits
from live_objects._encoding import decode
from live_objects._errors import Malformed, MusterError
from live_objects._roster.roster import Roster

from .atomic import patiently, write_whole
from .digest_tree import DigestTree
from .entries import Entry, read_entry
from .store import Store, is_damage


class Opened(NamedTuple):
    store: Store
    roster: Roster
    holdings: DigestTree
    entries: dict[bytes, list[Entry]]
    notice: str | None


class TeamFolder:
    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self.durable = durable
        self.database = path / "team.db"
        self._spare = path / "roster"
        self._marker = path / "damaged"
        self._lock: sqlite3.Connection | None = None

    def create(self, roster: Roster) -> None:
        """Start the folder, or add to one that this profile has from an earlier membership."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.save_spare(roster.merged(self._spare_records()))

    def spare_roster(self) -> Roster | None:
        try:
            return Roster.of(self._spare_records())
        except Malformed:
            return None

    def team_name(self) -> str | None:
        """From the founding record alone, wherever that can be read without changing anything."""
        with suppress(Malformed):
            return Roster.of(self._spare_records()[:1]).name
        with suppress(sqlite3.Error, Malformed), closing(_read_only(self.database)) as db:
            first = db.execute("SELECT data FROM roster ORDER BY rowid LIMIT 1")
            return Roster.of([data for (data,) in first]).name
        return None

    def save_spare(self, roster: Roster) -> None:
        write_whole(self._spare, roster.packed, durable=self.durable)

    def room(self, spare_at_most: int | None = None) -> int:
        """The bytes that teammates may still fill, leaving some for this laptop's own work."""
        total, _, free = shutil.disk_usage(self.path)
        least, most = limits.SPARE_DISK_BYTES
        with suppress(FileNotFoundError):  # SQLite has yet to copy its log into the database
            free -= self.path.joinpath("team.db-wal").stat().st_size
        return free - max(least, min(total // 20, spare_at_most or most))

    def mark_damaged(self) -> None:
        with suppress(OSError):
            self._marker.touch()

    def open(self, log_ids: Sequence[bytes]) -> Opened:
        """Open the database, and read the logs that a peer cannot start without."""
        self._lock = sqlite3.connect(
            self.path / "lock", timeout=30, isolation_level=None, check_same_thread=False
        )
        try:
            if not self._marker.exists():
                try:
                    return self._open_sound(log_ids, None)
                except (sqlite3.Error, Malformed) as error:
                    if not is_damage(error):
                        raise
            return self._open_sound(log_ids, self._mend())
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def _open_sound(self, log_ids: Sequence[bytes], notice: str | None) -> Opened:
        # An open read on an empty database is a shared file lock that works on every system.
        assert self._lock
        self._lock.execute("BEGIN")
        self._lock.execute("SELECT * FROM sqlite_master")
        store = Store(self.database, durable=self.durable)
        try:
            spare = self.spare_roster()
            if spare is None and not store.roster():
                raise MusterError(
                    f"The team in {self.path} has lost its roster. Join it again with a new "
                    "invite: whatever is stored here is kept."
                )
            roster = spare.merged(store.roster()) if spare else Roster.of(store.roster())
            holdings = DigestTree(store.logs())
            entries = {
                log_id: [signed.entry for signed in store.read(holdings.spans(log_id))[0]]
                for log_id in log_ids
            }
            return Opened(store, roster, holdings, entries, notice)
        except BaseException:
            store.db.close()
            raise

    def _mend(self) -> str:
        """Set the database aside, and start a new one with each entry that is still sound."""
        assert self._lock
        self._lock.rollback()
        self._lock.execute("PRAGMA busy_timeout = 1000")
        try:
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise MusterError(
                f"{self.database} is damaged. Close every Muster that uses this profile and "
                "open it again, and it will be mended."
            ) from None
        # The marker stays until the end, so that a crash on the way starts the mending again.
        self.mark_damaged()
        names = (self.path / f"damaged-{number}.db" for number in itertools.count(1))
        kept = next(name for name in names if not name.exists())
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{self.database}{suffix}").rename(f"{kept}{suffix}")
        store = Store(self.database, durable=self.durable)
        with closing(store.db):
            for damaged in sorted(self.path.glob("damaged-*.db")):
                _salvage_small_tables(damaged, store)
                for data in _sound_entries(damaged):
                    with suppress(Malformed):
                        store.queue.append(read_entry(data))
                    if len(store.queue) >= 1000:
                        store.commit()
            store.commit()
        self._marker.unlink(missing_ok=True)
        self._lock.rollback()
        return (
            f"This team's database was damaged. It is kept as {kept}. Whatever could be read "
            "was saved, and the rest will be refilled from teammates."
        )

    def _spare_records(self) -> list[bytes]:
        try:
            return decode(patiently(self._spare.read_bytes), list[bytes])
        except (FileNotFoundError, Malformed):
            return []


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def _salvage_small_tables(path: Path, store: Store) -> None:
    """The roster's records are signed, so a bad one is passed over when they are read."""
    with suppress(sqlite3.DatabaseError), closing(_read_only(path)) as db:
        rows = db.execute("SELECT CAST(data AS BLOB) FROM roster ORDER BY rowid")
        store.save_roster(data for (data,) in rows if data)
    with suppress(sqlite3.DatabaseError, Malformed), closing(_read_only(path)) as db:
        for (value,) in db.execute(
            "SELECT CAST(value AS BLOB) FROM notes WHERE name = 'addresses'"
        ):
            store.save_note("addresses", decode(value, list[tuple[str, int]]))


def _sound_entries(path: Path) -> Iterator[bytes]:
    """Walk the entries, stepping over the pages that cannot be read."""
    query = "SELECT id, crc, CAST(data AS BLOB) FROM entries WHERE id >= ? ORDER BY id LIMIT 1"
    with closing(_read_only(path)) as db:
        with suppress(sqlite3.DatabaseError):
            db.execute("PRAGMA writable_schema = ON")  # makes SQLite put up with a short file
        at = failures = 0
        while failures < 20_000:
            try:
                row = db.execute(query, (at,)).fetchone()
            except (sqlite3.DatabaseError, UnicodeError):
                at, failures = at + 1, failures + 1
                continue
            if row is None:
                return
            at, failures = max(at, row[0]) + 1, 0
            if row[2] and crc32(row[2]) == row[1]:
                yield row[2]

"""One team's SQLite database. Apart from `queue`, it is used from one thread at a time.

Entries wait in `queue` until `commit` has put them on the disk. Reads see them there too, so a
peer whose disk is full still shows its work and passes it on.
"""

from __future__ import annotations

import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from msgspec.structs import astuple, replace

from live_objects._encoding import decode, encode
from live_objects._errors import Malformed
from live_objects._roster.records import record_id

from . import schema
from .entries import EntrySpan, Signed, WriterLog, read_entry
from .runs import Run, Runs

T = TypeVar("T")

_IN_SPAN = "lane = ? AND writer = ? AND seq BETWEEN ? AND ?"
_SEQ = attrgetter("entry.seq")
_BUSY_S = 30


class Damaged(sqlite3.DatabaseError):
    """A row does not match its checksum. SQLite itself checks only the structure around it."""


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    broken = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return broken or isinstance(error, Damaged | Malformed)


def _checked(crc: int, data: bytes) -> Signed:
    if not isinstance(data, bytes) or crc32(data) != crc:
        raise Damaged("an entry does not match its checksum")
    return read_entry(data)


def _use_wal(db: sqlite3.Connection) -> None:
    """If another process is setting up the same new file, SQLite fails this without waiting."""
    deadline = time.monotonic() + _BUSY_S
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


class Store:
    def __init__(self, path: Path, *, durable: bool) -> None:
        self.queue: deque[Signed] = deque()
        self.committed = self.committed_bytes = 0
        self.db = sqlite3.connect(
            path, timeout=_BUSY_S, isolation_level=None, check_same_thread=False
        )
        try:
            schema.refuse_newer(self.db, path)
            self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            self.db.execute("PRAGMA fullfsync = ON")  # macOS stops at the drive's cache otherwise
            _use_wal(self.db)
            self.db.execute(f"PRAGMA journal_size_limit = {16 << 20}")
            schema.migrate(self.db)
            schema.add_summaries(self.db)
            self._data_version = self._read_data_version()
            self._newest_seen = self._newest()
        except BaseException:
            self.db.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield self.db

    def commit(self) -> None:
        """Write what is queued, all or nothing."""
        batch = list(self.queue.copy())
        if not batch:
            return
        added: dict[WriterLog, Runs] = {}
        clocks: dict[WriterLog, int] = {}
        for entry, _ in batch:
            log = entry.log_id, entry.writer
            added.setdefault(log, Runs()).add(entry.seq, entry.seq)
            clocks[log] = max(entry.clock, clocks.get(log, 0))
        with self.transaction():
            up_to_date = self._newest() == self._newest_seen
            self.db.executemany(
                "INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [(e.log_id, e.writer, e.seq, e.clock, e.time_us, crc32(d), d) for e, d in batch],
            )
            for log, runs in added.items():
                self._extend_log(log, runs, clocks[log])
            newest = self._newest()
        if up_to_date:
            self._newest_seen = newest
        for _ in batch:
            self.committed_bytes += len(self.queue.popleft().data)
        self.committed += len(batch)

    def logs(self) -> list[tuple[bytes, bytes, list[Run], int]]:
        rows = self.db.execute("SELECT lane, writer, runs, clock FROM logs")
        return [
            (log_id, writer, decode(runs, list[Run]), clock) for log_id, writer, runs, clock in rows
        ]

    def read(
        self, spans: Sequence[EntrySpan], budget: int | None = None, *, backwards: bool = False
    ) -> tuple[list[Signed], list[EntrySpan]]:
        """The entries in the spans, stopping past `budget` bytes, and the spans not yet read."""
        queued: dict[WriterLog, list[Signed]] = defaultdict(list)
        for signed in self.queue.copy():
            queued[signed.entry.log_id, signed.entry.writer].append(signed)
        found: list[Signed] = []
        size = 0
        for at, span in enumerate(spans):
            for signed in self._read_span(span, queued[span.log_id, span.writer], backwards):
                if budget is not None and size >= budget:
                    seq = signed.entry.seq
                    rest = replace(span, last=seq) if backwards else replace(span, first=seq)
                    return found, [rest, *spans[at + 1 :]]
                found.append(signed)
                size += len(signed.data)
        return found, []

    def stamps(self, log_id: bytes) -> list[tuple[int, bytes, int, int]]:
        """(clock, writer, seq, time_us) of each entry in a log, in causal order."""
        query = "SELECT clock, writer, seq, time_us FROM entries WHERE lane = ?"
        queued = [each.entry for each in self.queue.copy() if each.entry.log_id == log_id]
        unsaved = [(e.clock, e.writer, e.seq, e.time_us) for e in queued]
        return sorted({*self.db.execute(query, (log_id,)), *unsaved})

    def stamp_finder(self) -> Callable[[WriterLog, int], tuple[int, int, int] | None]:
        """Gives (seq, clock, time_us) of a writer's first entry from some number on."""
        queued: dict[WriterLog, list[tuple[int, int, int]]] = defaultdict(list)
        for entry, _ in self.queue.copy():
            queued[entry.log_id, entry.writer].append((entry.seq, entry.clock, entry.time_us))
        query = (
            "SELECT seq, clock, time_us FROM entries"
            " WHERE lane = ? AND writer = ? AND seq >= ? ORDER BY seq LIMIT 1"
        )

        def find(log: WriterLog, seq: int) -> tuple[int, int, int] | None:
            unsaved = (each for each in queued.get(log, ()) if each[0] >= seq)
            return min((*self.db.execute(query, (*log, seq)), *unsaved), default=None)

        return find

    def stored_after(self, log_id: bytes, member: bytes) -> list[tuple[bytes, bytes, int]]:
        """(log, writer, seq) of others' entries that came after a member's last in some log."""
        last = (
            "SELECT id FROM entries NOT INDEXED"
            " WHERE lane = ?1 AND substr(writer, 1, 8) = ?2 ORDER BY id DESC LIMIT 1"
        )
        query = (
            "SELECT lane, writer, seq FROM entries NOT INDEXED"
            f" WHERE id > coalesce(({last}), 0) AND substr(writer, 1, 8) != ?2"
        )
        return self.db.execute(query, (log_id, member)).fetchall()

    def trim(self, span: EntrySpan) -> None:
        """Forget entries, and go on counting them as held so that nobody sends them again."""
        with self.transaction():
            self.db.execute(f"DELETE FROM entries WHERE {_IN_SPAN}", astuple(span))
            summaries = "lane = ? AND writer = ? AND first BETWEEN ? AND ?"
            self.db.execute(f"DELETE FROM summaries WHERE {summaries}", astuple(span))
            self._extend_log((span.log_id, span.writer), Runs([(span.first, span.last)]), 0)

    def written_elsewhere(self) -> list[EntrySpan] | None:
        """What other processes on this profile have added since the last call, if any wrote."""
        version = self._read_data_version()
        if version == self._data_version:
            return None
        rows = self.db.execute(
            "SELECT lane, writer, min(seq), max(seq), max(id) FROM entries NOT INDEXED"
            " WHERE id > ? GROUP BY lane, writer",
            (self._newest_seen,),
        ).fetchall()
        self._data_version = version
        self._newest_seen = max([self._newest_seen, *(row[4] for row in rows)])
        return [EntrySpan(*row[:4]) for row in rows]

    def roster(self) -> list[bytes]:
        return [data for (data,) in self.db.execute("SELECT data FROM roster ORDER BY rowid")]

    def save_roster(self, records: Iterable[bytes]) -> None:
        with self.transaction():
            rows = [(record_id(data), data) for data in records]
            self.db.executemany("INSERT OR IGNORE INTO roster VALUES (?, ?)", rows)

    def checkpoint(self, log_id: bytes) -> tuple[bytes, bool] | None:
        """A log's checkpoint, and whether it was borrowed. One that is damaged is just absent."""
        query = "SELECT data, borrowed, crc FROM checkpoints WHERE lane = ?"
        row = self.db.execute(query, (log_id,)).fetchone()
        return (row[0], bool(row[1])) if row and crc32(row[0]) == row[2] else None

    def save_checkpoint(self, log_id: bytes, data: bytes, *, borrowed: bool) -> None:
        row = log_id, borrowed, crc32(data), data
        self.db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", row)

    def note(self, name: str, shape: type[T]) -> T | None:
        """Something that this laptop alone remembers about the team."""
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return decode(row[0], shape) if row else None

    def save_note(self, name: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, encode(value)))

    def _read_span(
        self, span: EntrySpan, queued: list[Signed], backwards: bool
    ) -> Iterator[Signed]:
        unsaved = {_SEQ(each): each for each in queued if span.first <= _SEQ(each) <= span.last}
        order = "DESC" if backwards else "ASC"
        query = f"SELECT seq, crc, data FROM entries WHERE {_IN_SPAN} ORDER BY seq {order}"
        with closing(self.db.execute(query, astuple(span))) as rows:
            saved = (_checked(crc, data) for seq, crc, data in rows if seq not in unsaved)
            waiting = sorted(unsaved.values(), key=_SEQ, reverse=backwards)
            yield from merge(saved, waiting, key=_SEQ, reverse=backwards) if waiting else saved

    def _extend_log(self, log: WriterLog, runs: Runs, clock: int) -> None:
        query = "SELECT runs, clock FROM logs WHERE lane = ? AND writer = ?"
        if row := self.db.execute(query, log).fetchone():
            runs = Runs([*decode(row[0], list[Run]), *runs])
            clock = max(clock, row[1])
        values = (*log, encode(runs.runs), clock)
        self.db.execute("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?)", values)

    def _newest(self) -> int:
        return int(self.db.execute("SELECT max(id) FROM entries").fetchone()[0] or 0)

    def _read_data_version(self) -> int:
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

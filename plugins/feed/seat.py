"""Tells apart one laptop's sources that give a feed the same column at the same time.

A source locks a file in the profile for each of its columns, under the lowest number for which all
are free. The system frees them however a process ends, so sources in turn are all number 1.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from live_objects import LiveObject, Series
from plugins.feed import limits


class Seat:
    def __init__(self) -> None:
        self._number, self._held = 1, False
        self._feed_id, self._columns = "", list[str]()
        self._locks: dict[Path, sqlite3.Connection] = {}

    @contextmanager
    def held(self) -> Iterator[Seat]:
        """Outside this block it still finds a free number, but keeps nobody from taking it."""
        self._held = True
        try:
            yield self
        finally:
            self._held, self._columns = False, []
            self._release()

    def mark(self, feed: LiveObject, series: Series) -> Series:
        """The rows, named after their number unless that is 1, or they name their device."""
        if series.provenance.device:
            return series
        known = self._columns if feed.id == self._feed_id else []
        if len(known) < limits.LOCKED_COLUMNS and (new := series.columns.keys() - known):
            self._feed_id, self._columns = feed.id, [*known, *sorted(new)][: limits.LOCKED_COLUMNS]
            with suppress(OSError, sqlite3.Error):  # a full disk must not stop the readings
                while not self._lock(feed):
                    self._release()
                    self._number += 1
            if not self._held:
                self._columns = []
                self._release()
        if self._number == 1:
            return series
        named = replace(series.provenance, device=f"source {self._number}")
        return replace(series, provenance=named)

    def _lock(self, feed: LiveObject) -> bool:
        (folder := feed.team.home / "publishing").mkdir(exist_ok=True)
        for column in self._columns:
            key = repr((feed.id, column, self._number)).encode()
            if (path := folder / blake2b(key, digest_size=12).hexdigest()) in self._locks:
                continue
            # A write begun on an empty database is a lock that works on every system.
            lock = self._locks[path] = sqlite3.connect(path, timeout=0, isolation_level=None)
            try:
                lock.execute("PRAGMA journal_mode = MEMORY")
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                return False
        return True

    def _release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()

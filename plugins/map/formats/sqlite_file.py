"""An SQLite file from anyone, whose tables may be views that run any query.

So it is opened read-only, may only select, may call almost no function, and has a budget of time
and size.
"""

import math
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from live_objects import MusterError

_FUNCTIONS = {"count", "min", "max", "coalesce", "ifnull"}


def _authorise(action: int, _table: str | None, name: str | None, *_: str | None) -> int:
    allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ) or (
        action == sqlite3.SQLITE_FUNCTION and name in _FUNCTIONS
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class SqliteFile:
    """Use it from one thread, and close it. `causes` rewords SQLite's messages."""

    def __init__(self, path: Path, kind: str, value_bytes: int, causes: Mapping[str, str]) -> None:
        self._kind, self._causes = kind, causes
        self._deadline = math.inf
        try:
            self._db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)
        except sqlite3.Error as error:
            raise MusterError(f"It cannot be opened: {error}.") from None
        self._db.text_factory = lambda data: data.decode(errors="replace")
        self._db.row_factory = sqlite3.Row
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, 20_000)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_VDBE_OP, 20_000)
        self._db.set_progress_handler(lambda: time.thread_time() > self._deadline, 1000)
        try:
            list(self.rows("PRAGMA trusted_schema = OFF", (), 1))
            list(self.rows("PRAGMA cell_size_check = ON", (), 1))
        except MusterError:
            self.close()
            raise
        self._db.set_authorizer(_authorise)

    def close(self) -> None:
        self._db.close()

    def rows(self, sql: str, values: tuple[object, ...], budget_s: float) -> Iterator[Any]:
        """The budget is of processor time, and includes what the caller does between rows."""
        self._deadline = time.thread_time() + budget_s
        try:
            yield from iter(self._db.execute(sql, values).fetchone, None)
        except (sqlite3.Error, MemoryError, ValueError) as error:
            cause = self._causes.get(str(error), error)
            raise MusterError(f"It is not a usable {self._kind}: {cause}.") from None

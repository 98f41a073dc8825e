"""The team database's tables, as numbered migrations. Never edit a released one: add another."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from live_objects._errors import MusterError

if TYPE_CHECKING:
    from sqlite_utils import Database


def _version_1(db: Database) -> None:
    db.create_table("roster", {"id": bytes, "data": bytes}, pk="id")
    # AUTOINCREMENT, so that `id` only grows and tells other processes what is new.
    db.execute(
        "CREATE TABLE entries (id INTEGER PRIMARY KEY AUTOINCREMENT, lane BLOB, writer BLOB,"
        " seq INTEGER, clock INTEGER, time_us INTEGER, crc INTEGER, data BLOB)"
    )
    db.table("entries").create_index(["lane", "writer", "seq"], unique=True)
    logs = {"lane": bytes, "writer": bytes, "runs": bytes, "clock": int}
    db.create_table("logs", logs, pk=("lane", "writer"))
    checkpoints = {"lane": bytes, "borrowed": int, "crc": int, "data": bytes}
    db.create_table("checkpoints", checkpoints, pk="lane")
    db.create_table("notes", {"name": str, "value": bytes}, pk="name")
    db.create_table("indexed", {"id": int, "object": bytes, "state": bytes}, pk="id")
    db.table("indexed").create_index(["object"], unique=True)
    db.execute(
        "CREATE VIRTUAL TABLE search USING"
        " fts5(name, body, tokenize='unicode61 remove_diacritics 2')"
    )


_MIGRATIONS: list[Callable[[Database], None]] = [_version_1]
VERSION = len(_MIGRATIONS)


def add_summaries(connection: sqlite3.Connection) -> None:
    """They can be made again from the entries, so their table needs no version of its own."""
    connection.execute(
        "CREATE TABLE IF NOT EXISTS summaries (lane BLOB, writer BLOB, first INTEGER, last INTEGER,"
        " edition TEXT, crc INTEGER, data BLOB, PRIMARY KEY (lane, writer, first, last, edition))"
    )


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def refuse_newer(connection: sqlite3.Connection, path: Path) -> None:
    if (version := _version(connection)) > VERSION:
        raise MusterError(
            f"{path} has database version {version}, and this Muster reads up to version "
            f"{VERSION}. It was left untouched. Install a newer Muster to open it."
        )


def migrate(connection: sqlite3.Connection) -> None:
    if _version(connection) == VERSION:
        return
    from sqlite_utils import Database  # slow to import, and needed only here

    db = Database(connection, execute_plugins=False)
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        for migration in _MIGRATIONS[_version(connection) :]:
            migration(db)
        connection.execute(f"PRAGMA user_version = {VERSION}")

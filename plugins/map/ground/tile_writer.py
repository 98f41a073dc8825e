"""Writes MBTiles. Equal tiles, such as those of the open sea, are kept once."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from live_objects import MusterError

Key = tuple[int, int, int]  # zoom, column, row from the north
_SCHEMA = """
CREATE TABLE IF NOT EXISTS metadata (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS images (tile_id INTEGER PRIMARY KEY, tile_data BLOB);
CREATE TABLE IF NOT EXISTS map (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER,
    tile_id INTEGER, PRIMARY KEY (zoom_level, tile_column, tile_row)) WITHOUT ROWID;
CREATE VIEW IF NOT EXISTS tiles AS
    SELECT zoom_level, tile_column, tile_row, tile_data FROM map JOIN images USING (tile_id);
"""


class TileWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.commit = db.commit

    def held(self) -> set[int]:
        return {tile_id for (tile_id,) in self._db.execute("SELECT tile_id FROM images")}

    def add(self, tile_id: int, data: bytes, keys: Iterable[Key]) -> None:
        self._db.execute("INSERT OR REPLACE INTO images VALUES (?, ?)", (tile_id, data))
        rows = ((zoom, column, 2**zoom - 1 - row, tile_id) for zoom, column, row in keys)
        self._db.executemany("INSERT OR REPLACE INTO map VALUES (?, ?, ?, ?)", rows)


@contextmanager
def writing_tiles(path: Path, **metadata: str) -> Iterator[TileWriter]:
    """It adds to what an earlier writer committed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.executescript(_SCHEMA)
            db.executemany("INSERT OR REPLACE INTO metadata VALUES (?, ?)", metadata.items())
            yield TileWriter(db)
    except (sqlite3.Error, PermissionError) as error:
        raise MusterError(f"Cannot write {path}: {error}.") from None

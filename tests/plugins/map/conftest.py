import sqlite3
import struct
import zlib
from contextlib import closing

import pytest

from live_objects.testing import SimulatedTeam
from tests.plugins.map.window import show

__all__ = ["show"]


def _png(rgb):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 16, 16, 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress((b"\0" + bytes(rgb) * 16) * 16))
    return b"\x89PNG\r\n\x1a\n" + head + rows + chunk(b"IEND", b"")


@pytest.fixture
def photo():
    return _png((200, 120, 40))


@pytest.fixture
def mbtiles(tmp_path):
    """Zoom 1 only: a green northern hemisphere and a blue southern one."""
    path = tmp_path / "two # halves?.mbtiles"
    tiles = [(1, x, y, _png((0, 200, 0) if y else (0, 0, 200))) for x in (0, 1) for y in (0, 1)]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        db.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", tiles)
    return path


@pytest.fixture
async def crew():
    async with SimulatedTeam(size=2) as crew:
        yield crew


@pytest.fixture
async def maps(crew):
    """One map, as each of two teammates has it."""
    ours = crew[0].create("map", "Search")
    await crew.settle()
    return ours, await crew[1].get("Search", timeout=30)

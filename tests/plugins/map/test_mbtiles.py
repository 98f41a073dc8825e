import sqlite3
from contextlib import closing

import pytest

from live_objects import MusterError
from plugins.map import limits
from plugins.map.formats.mbtiles import TileFile


def survey(path):
    with closing(TileFile(path)) as file:
        return file.survey()


def alter(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_the_tiles_are_surveyed_without_touching_the_file(mbtiles):
    alter(mbtiles, "PRAGMA journal_mode = WAL; DELETE FROM tiles WHERE tile_row = 0")
    before = mbtiles.read_bytes()
    base = survey(mbtiles)
    assert (base.name, base.tiles, base.min_zoom, base.max_zoom) == ("two # halves?", 2, 1, 1)
    assert base.bounds == pytest.approx((-180, 0, 180, 85.0511), abs=1e-4)
    assert mbtiles.read_bytes() == before
    assert not list(mbtiles.parent.glob("*.mbtiles-*"))


@pytest.mark.parametrize(
    ("name", "tiles", "max_zoom"), [("world_z0-4", 285, 4), ("geography-class-jpg", 5, 1)]
)
def test_real_files(corpus, name, tiles, max_zoom):
    base = survey(corpus / "mbtiles" / f"{name}.mbtiles")
    assert (base.tiles, base.min_zoom, base.max_zoom) == (tiles, 0, max_zoom)


VIEW = "ALTER TABLE tiles RENAME TO t; CREATE VIEW tiles AS "
JOINS = ", ".join(f"t t{index}" for index in range(30))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DELETE FROM tiles", "no tiles"),
        ("DROP TABLE tiles", "no such table"),
        ("UPDATE tiles SET tile_data = x'1f8b0800'", "does not unpack"),
        ("UPDATE tiles SET tile_data = x'474946383961'", "not PNG, JPEG, WebP or vector"),
        ("UPDATE tiles SET zoom_level = 'far'", "not numbered"),
        ("UPDATE tiles SET zoom_level = 4000000000", "not numbered"),
        (f"UPDATE tiles SET tile_data = zeroblob({limits.TILE_BYTES + 1})", "too big"),
        (VIEW + "SELECT zeroblob(1e9) AS tile_data", "not authorized"),
        (VIEW + "WITH r AS (SELECT * FROM t UNION ALL SELECT * FROM r) SELECT * FROM r", "author"),
        (VIEW + f"SELECT t0.* FROM {JOINS}", "too long"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_with_its_cause(mbtiles, monkeypatch, script, cause):
    monkeypatch.setattr(limits, "SURVEY_QUERY_S", 0.05)
    alter(mbtiles, script)
    with pytest.raises(MusterError, match=cause):
        survey(mbtiles)


def test_a_file_that_is_no_database_is_refused(mbtiles):
    mbtiles.write_bytes(b"not a database" * 100)
    with pytest.raises(MusterError, match="not a usable MBTiles file"):
        survey(mbtiles)

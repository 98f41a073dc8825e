"""MBTiles: picture or vector tiles in an SQLite file."""

from pathlib import Path
from typing import Any

from live_objects import MusterError
from plugins.map import limits
from plugins.map.formats.sqlite_file import SqliteFile
from plugins.map.formats.tile_set import BaseMap, is_vector, latitude, plain_text

_CAUSES = {
    "interrupted": "its tiles take too long to look up",
    "string or blob too big": f"a tile is too big, at over {limits.TILE_BYTES // 2**20} MB",
}


class TileFile:
    """Use it from one thread, and close it."""

    def __init__(self, path: Path) -> None:
        self._name = path.stem
        self._db = SqliteFile(path, "MBTiles file", limits.TILE_BYTES, _CAUSES)

    def close(self) -> None:
        self._db.close()

    def tile(self, zoom: int, column: int, row: int) -> bytes | None:
        rows = self._query(
            "SELECT tile_data FROM tiles"
            " WHERE zoom_level = ? AND tile_column = ? AND tile_row = ? LIMIT 1",
            (zoom, column, row),
        )
        return rows[0][0] if rows and isinstance(rows[0][0], bytes) else None

    def survey(self) -> BaseMap:
        """What the tiles themselves say, since metadata is often missing or wrong."""
        first = self._query("SELECT tile_data FROM tiles WHERE tile_data IS NOT NULL LIMIT 1")
        if not first:
            raise MusterError("It holds no tiles.")
        vector = is_vector(first[0][0])
        levels = self._query(
            "SELECT zoom_level, count(*), min(tile_column), max(tile_column), min(tile_row),"
            " max(tile_row) FROM tiles GROUP BY zoom_level ORDER BY zoom_level LIMIT 100",
            budget_s=limits.SURVEY_QUERY_S,
        )
        numbered = all(isinstance(value, int) for level in levels for value in level)
        if not levels or not numbered or levels[0][0] < 0 or levels[-1][0] > limits.TILE_ZOOM:
            raise MusterError(f"Its tiles are not numbered by zoom 0 to {limits.TILE_ZOOM}.")
        from_north = self._metadata("scheme") == "xyz"
        zoom, _, *corners = levels[-1]
        left, right, low, high = (
            max(0.0, min(1.0, (edge + far) / 2**zoom))
            for edge, far in zip(corners, (0, 1, 0, 1), strict=True)
        )
        south, north = (1 - high, 1 - low) if from_north else (low, high)
        return BaseMap(
            name=self._metadata("name") or plain_text(self._name),
            tiles=sum(level[1] for level in levels),
            min_zoom=levels[0][0],
            max_zoom=zoom,
            bounds=(left * 360 - 180, latitude(south), right * 360 - 180, latitude(north)),
            attribution=self._metadata("attribution"),
            rows_from_north=from_north,
            vector=vector,
        )

    def _metadata(self, name: str) -> str:
        try:
            rows = self._query("SELECT value FROM metadata WHERE name = ? LIMIT 1", (name,))
        except MusterError:
            return ""  # tiles can be shown without it
        return plain_text(rows[0][0] if rows else "")

    def _query(
        self, sql: str, values: tuple[object, ...] = (), budget_s: float = limits.TILE_QUERY_S
    ) -> list[Any]:
        return list(self._db.rows(sql, values, budget_s))

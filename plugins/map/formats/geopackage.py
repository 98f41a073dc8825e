"""GeoPackage: layers of features in an SQLite file, each with its own coordinate system."""

import math
import struct
from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from live_objects import LimitExceeded, MusterError, report_progress, wording
from plugins.map import limits
from plugins.map.formats import geojson
from plugins.map.formats.result import ImportResult
from plugins.map.formats.sqlite_file import SqliteFile
from plugins.map.formats.wkb import Geometry, Wkb
from plugins.map.options import LAYERS

_CAUSES = {
    "interrupted": "its features take too long to read",
    "string or blob too big": f"a feature is over {limits.GEOMETRY_BYTES // 2**20} MB",
    "database disk image is malformed": "it is damaged or cut short",
}
_NO_SYSTEM = "It names no coordinate system"
_ENVELOPE_BYTES = {0: 0, 1: 32, 2: 48, 3: 48, 4: 64}
_LAYERS = """
SELECT table_name, column_name, organization, organization_coordsys_id, definition
FROM gpkg_geometry_columns LEFT JOIN gpkg_spatial_ref_sys USING (srs_id)"""


def read(path: Path, options: Mapping[str, str], result: ImportResult) -> None:
    with closing(SqliteFile(path, "GeoPackage", limits.GEOMETRY_BYTES, _CAUSES)) as file:
        kinds = [row[0] for row in _listed(file, "SELECT data_type FROM gpkg_contents")]
        if "features" not in kinds:
            raise MusterError(
                "It is a GeoPackage with no features. Export its pictures as raster MBTiles."
            )
        layers = {str(row[0]): row for row in _listed(file, _LAYERS)}
        for name in LAYERS.pick(options, list(layers)):
            _, column, authority, code, definition = layers[name]
            if str(authority).upper() in ("EPSG", "ESRI"):
                definition = f"{authority}:{code}"
            undefined = str(definition).lower() in ("undefined", "none", "")
            result.use_system("" if undefined else str(definition), missing=_NO_SYSTEM)
            _read_layer(file, name, str(column), name if len(layers) > 1 else "", result)
    for kind in kinds:
        if kind in ("attributes", "aspatial"):
            result.leave_out("table", "with no geometry")
        elif kind != "features":
            result.leave_out("layer", "of pictures or tiles")
    with suppress(OSError):
        if path.with_name(f"{path.name}-wal").stat().st_size:
            result.remark("Another program has it open, so its latest edits may be missing")


def _listed(file: SqliteFile, sql: str, *values: object) -> list[Any]:
    rows = list(islice(file.rows(sql, values, limits.TILE_QUERY_S), limits.LAYERS + 1))
    if len(rows) > limits.LAYERS:
        raise LimitExceeded(f"It has more than {limits.LAYERS:,} layers.")
    return rows


def _read_layer(
    file: SqliteFile, table: str, column: str, folder: str, result: ImportResult
) -> None:
    titles = {}
    with suppress(MusterError):  # few files have this table
        sql = "SELECT column_name, name FROM gpkg_data_columns WHERE table_name = ?"
        titles = {row[0]: str(row[1]) for row in _listed(file, sql, table) if row[1]}
    quoted = table.replace('"', '""')
    names: list[str] = []
    for row in file.rows(f'SELECT * FROM "{quoted}"', (), limits.LAYER_QUERY_S):
        report_progress(0, 0)
        if not names:
            names = [titles.get(key, key) for key in row.keys()]  # noqa: SIM118 (a row is no dict)
            names = names if len(set(names)) == len(names) else row.keys()
        geometry, attributes = None, {}
        for key, name, value in zip(row.keys(), names, row, strict=True):
            if key.lower() == column.lower():
                geometry = value
            elif isinstance(value, bytes):
                result.leave_out("attribute", "of binary data")
            else:
                attributes[name] = value
        try:
            geojson.add_row(_geometry(geometry, result), attributes, folder, result)
        except (ValueError, struct.error):
            result.leave_out("feature", f"of “{wording.one_line(table):.40}” with damaged geometry")


def _geometry(blob: object, result: ImportResult) -> Geometry | None:
    if blob is None:
        return None
    if not isinstance(blob, bytes) or len(blob) < 8 or not blob.startswith(b"GP"):
        raise ValueError("no header")
    if blob[3] & 0x10:  # it is empty
        return None
    wkb = Wkb(blob, 8 + _ENVELOPE_BYTES.get(blob[3] >> 1 & 7, len(blob)))
    geometry = wkb.geometry()
    if wkb.curved:
        result.remark("Arcs are drawn as short straight lines")
    if wkb.measured:
        result.remark("Left out the measures (M) of its points")
    empty = geometry["type"] == "Point" and math.isnan(geometry["coordinates"][0])
    return None if empty else geometry

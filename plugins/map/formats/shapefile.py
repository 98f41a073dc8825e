"""Shapefiles: shapes in a .shp, with attributes, a coordinate system and an encoding beside it.

pyshp is given only bytes, since it would fetch a name that looks like an address.
"""

import codecs
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from live_objects import MusterError, decode_text, report_progress
from plugins.map import limits
from plugins.map.formats import geojson
from plugins.map.formats.result import ImportResult, check_points

SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qpj", ".qmd", ".shp.xml")
MAGIC = b"\0\0\x27\x0a"
Parts = Callable[[str], bytes | None]
"""Gives the file of the same name that has this suffix."""

logging.getLogger("shapefile").addHandler(logging.NullHandler())


def without_sidecars(paths: Iterable[Path]) -> list[Path]:
    """People select all of a shapefile's files, and the .shp stands for the rest."""
    given = list(paths)
    stems = {path.with_suffix("") for path in given if path.suffix.lower() == ".shp"}
    return [
        path
        for path in given
        if not (path.name.lower().endswith(SIDECARS) and path.with_name(_stem(path)) in stems)
    ]


def _stem(path: Path) -> str:
    return path.name[:-8] if path.name.lower().endswith(".shp.xml") else path.stem


def read(part: Parts, layer: str, result: ImportResult) -> None:
    shp, prj = part(".shp") or b"", decode_text(part(".prj") or b"")[0].strip()
    if not shp.startswith(MAGIC) or len(shp) < 100:
        raise MusterError("Its .shp file is not a shapefile.")
    result.use_system(prj, missing="It has no .prj file")
    with warnings.catch_warnings(action="ignore"):
        records = _records(part(".dbf"), part(".cpg") or b"", result)
        for shape in _shapes(shp, part(".shx"), result):
            if (record := next(records, {})) is None:
                result.leave_out("feature", "marked as deleted")
            else:
                geojson.add_row(_geometry(shape, result), record, layer, result)


def _shapes(shp: bytes, shx: bytes | None, result: ImportResult) -> Iterator[Any]:
    """By the index if there is one, since an editor may leave dead shapes between the others."""
    import shapefile

    count = 0
    try:
        file = io.BytesIO(shp)
        reader = shapefile.ShpReader(file)
        if shx and len(shx) == 2 * int.from_bytes(shx[24:28]) > 100:
            indexed = shapefile.Reader(shp=file, shx=io.BytesIO(shx))
            shapes = map(indexed.shape, range((len(shx) - 100) // 8))
        else:
            shapes = reader.iterShapes()
        for count, shape in enumerate(shapes, 1):
            check_points(count)
            report_progress(file.tell(), len(shp))
            yield shape
        whole = len(shp) >= 2 * int.from_bytes(shp[24:28])
    except MusterError:
        raise
    except Exception:  # pyshp's errors have no common base
        whole = False
    if not (whole or count):
        raise MusterError("Its .shp file is cut short or damaged, before the first shape.")
    if not whole:
        result.remark("Its .shp file is cut short or damaged; read up to there")


def _records(
    dbf: bytes | None, cpg: bytes, result: ImportResult
) -> Iterator[dict[str, Any] | None]:
    import shapefile

    if dbf is None:
        result.remark("It has no .dbf file, so its features have no names or attributes")
        return
    body = dbf[int.from_bytes(dbf[8:10], "little") :].replace(b"\0", b" ")
    encoding = result.encoding_of(b" ".join(body.split()), _code_page(cpg))
    try:
        reader = shapefile.DbfReader(io.BytesIO(dbf), encoding=encoding, encodingErrors="replace")
        if memos := [field.name for field in reader.fields if field.field_type == "M"]:
            result.remark(f"Left out the text of its memo fields: {', '.join(memos):.100}")
        for record in reader.iterRecords(deleted_as_None=True):
            yield None if record is None else record.as_dict()
    except Exception:  # as above
        result.remark("Its .dbf file is cut short or damaged, so some attributes are missing")
    else:
        result.remark("Its .dbf file has too few rows, so some attributes are missing")


def _code_page(cpg: bytes) -> str:
    """From Esri's spellings, such as 1252, ANSI 1251 and 88591."""
    name = re.sub(r"(?i)^(?:ANSI|OEM) *", "", decode_text(cpg[:40])[0].strip())
    name = re.sub(r"^8859-?", "iso8859-", name)
    with suppress(LookupError, ValueError):
        return codecs.lookup(f"cp{name}" if name.isdecimal() else name).name
    return ""


def _geometry(shape: Any, result: ImportResult) -> dict[str, Any] | None:
    kind, points = shape.shapeType % 10, [[point[0], point[1]] for point in shape.points]
    if not points:
        return None
    if any(heights := getattr(shape, "z", None) or ()):  # all are 0 in a flat drawing
        points = [[*point, z] for point, z in zip(points, heights, strict=False)]
    if any(getattr(shape, "m", None) or ()):
        result.remark("Left out the measures (M) of its points")
    if shape.shapeTypeName == "MULTIPATCH":
        return {"type": "MultiPatch"}
    if kind in (1, 8):
        return {"type": "MultiPoint", "coordinates": points}
    starts = sorted({0, *(start for start in shape.parts if 0 < start < len(points))})
    parts = [points[start:end] for start, end in pairwise([*starts, len(points)])]
    if kind == 3:
        return {"type": "MultiLineString", "coordinates": parts}
    return {"type": "MultiPolygon", "coordinates": _polygons(parts)}


def _polygons(rings: list[Any]) -> list[Any]:
    """A hole is known only by running anticlockwise, and may come anywhere among the rings."""
    import shapefile

    if len(rings) == 1:
        return [rings]
    outer = [len(ring) < 3 or shapefile.is_cw(ring) for ring in rings]
    if sum(outer) * (len(rings) - sum(outer)) <= limits.RING_PAIRS:
        with suppress(Exception):  # such as for a ring with no area
            return list(shapefile.organize_polygon_rings(rings))
    starts = sorted({0, *(index for index, each in enumerate(outer) if each)})
    return [rings[start:end] for start, end in pairwise([*starts, len(rings)])]

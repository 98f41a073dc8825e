"""A typed position in another datum, such as that of an old paper sheet, moved to WGS 84."""

import math
import re
from functools import cache
from typing import Any

from plugins.map.geodesy import Point

_CODES = {
    "WGS84": 4326,
    "WGS72": 4322,
    "NAD27": 4267,
    "NAD83": 4269,
    "ED50": 4230,
    "ETRS89": 4258,
    "OSGB36": 4277,
    "AGD66": 4202,
    "AGD84": 4203,
    "GDA94": 4283,
    "GDA2020": 7844,
    "NZGD49": 4272,
    "NZGD2000": 4167,
    "SAD69": 4618,
}
_FAMILIES = "|".join(sorted({name.rstrip("0123456789") for name in _CODES}))
# ED is also an MGRS square, so a datum is looked for only at either end, and ED only with 50.
_NAME = (
    r"\(?(?:DATUM:? *)?(?!ED(?![ -]?(?:19)?50\b))"
    rf"({_FAMILIES})[ -]?(?:19)?(\d\d|20\d\d)\b(?: CONUS)?\)?"
)
_FIRST = re.compile(rf"(?i)\s*{_NAME}[ ,:]+(?P<place>.*\d\D+\d.*)")
_LAST = re.compile(rf"(?i)(?P<place>.*\d\D+\d.*?)[ ,]+{_NAME}\s*")


def named_in(text: str) -> tuple[str, str]:
    """The datum that stands before or after a position, if any, and the position."""
    if not (match := _FIRST.fullmatch(text) or _LAST.fullmatch(text)):
        return "", text
    name = "".join(match.group(1, 2) if match.re is _FIRST else match.group(2, 3)).upper()
    if name not in _CODES:
        raise ValueError(f"the datum {name} is not one of {', '.join(_CODES)}")
    return "" if name == "WGS84" else name, match["place"]


def to_wgs84(point: Point, datum: str, utm_zone: int | None) -> tuple[Point, float]:
    """The place, and how many metres the shift may be out. `point` was read as if in WGS 84."""
    from pyproj import CRS, Proj
    from pyproj.exceptions import ProjError

    lon, lat = point.lon, point.lat
    if utm_zone:  # the same easting and northing are another place on the datum's ellipsoid
        earth = CRS.from_epsg(_CODES[datum]).get_geod()
        assert earth
        grid = Proj(proj="utm", zone=utm_zone, ellps="WGS84")(lon, lat)
        lon, lat = Proj(proj="utm", zone=utm_zone, a=earth.a, b=earth.b)(*grid, inverse=True)
    shift = _shift(datum)
    moved = Point(*shift.transform(lat, lon))
    try:
        used = shift.get_last_used_operation()
    except ProjError:  # there was only ever one
        used = shift
    if not (math.isfinite(moved.lat) and used.accuracy >= 0 and _covers(used, point)):
        raise ValueError(f"{datum} is not used in that part of the world")
    return moved, used.accuracy


def _covers(operation: Any, point: Point) -> bool:
    west, south, east, north = operation.area_of_use.bounds
    across = (east - west) % 360 or 360
    return bool(south - 1 <= point.lat <= north + 1 and (point.lon - west + 1) % 360 <= across + 2)


@cache
def _shift(datum: str) -> Any:
    import pyproj

    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    return pyproj.Transformer.from_crs(_CODES[datum], 4326)

"""Points on the WGS 84 ellipsoid, and the distances, bearings and areas between them."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from geographiclib.geodesic import Geodesic

_EARTH = Geodesic.WGS84
_ECCENTRICITY_2 = _EARTH.f * (2 - _EARTH.f)
# Over so short a step the flat formula is within a millimetre, and 50 times as quick.
_SHORT_STEP_DEGREES = 0.02
# A ring with more corners is measured on an even sample of them, so that it takes no time.
_MEASURED_CORNERS = 2000


class Point(NamedTuple):
    """Degrees north and east, metres above the sea, and seconds since 1970."""

    lat: float
    lon: float
    altitude: float | None = None
    time: float | None = None


def on_earth(lat: float, lon: float) -> bool:
    return -90 <= lat <= 90 and -180 <= lon <= 180


def wrap_longitude(lon: float) -> float:
    return lon if -180 <= lon <= 180 else (lon + 180) % 360 - 180


def distance_m(a: Point, b: Point) -> float:
    north, east = b.lat - a.lat, b.lon - a.lon
    if abs(north) + abs(east) > _SHORT_STEP_DEGREES:
        return float(_EARTH.Inverse(a.lat, a.lon, b.lat, b.lon, Geodesic.DISTANCE)["s12"])
    middle = math.radians(a.lat + north / 2)
    squeeze = 1 - _ECCENTRICITY_2 * math.sin(middle) ** 2
    across: float = _EARTH.a / math.sqrt(squeeze)
    along = across * (1 - _ECCENTRICITY_2) / squeeze
    return math.hypot(along * math.radians(north), across * math.cos(middle) * math.radians(east))


def bearing(a: Point, b: Point) -> float:
    """Degrees clockwise from true north."""
    return float(_EARTH.Inverse(a.lat, a.lon, b.lat, b.lon, Geodesic.AZIMUTH)["azi1"]) % 360


def travel(start: Point, bearing: float, metres: float) -> Point:
    end = _EARTH.Direct(start.lat, start.lon, bearing, metres)
    return Point(end["lat2"], end["lon2"])


def length_m(points: Iterable[Point]) -> float:
    return sum(distance_m(a, b) for a, b in pairwise(points))


def area_m2(ring: Sequence[Point]) -> float:
    polygon = _EARTH.Polygon()
    for point in ring[:: len(ring) // _MEASURED_CORNERS + 1]:
        polygon.AddPoint(point.lat, point.lon)
    return abs(float(polygon.Compute()[2]))


def is_clockwise(ring: Sequence[Point]) -> bool:
    edges = pairwise([*ring, ring[0]])
    return sum(wrap_longitude(b.lon - a.lon) * (a.lat + b.lat) for a, b in edges) > 0


def encloses(ring: Sequence[Point], point: Point) -> bool:
    """Whether a line due north from the point crosses the ring an odd number of times."""
    inside = False
    for a, b in pairwise([*ring, ring[0]]):
        start = wrap_longitude(a.lon - point.lon)
        end = start + wrap_longitude(b.lon - a.lon)
        if (start > 0) != (end > 0) and a.lat + (b.lat - a.lat) * start / (start - end) > point.lat:
            inside = not inside
    return inside

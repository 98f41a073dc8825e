"""Cutting and widening shapes, by shapely.

It is given only coordinates that Muster has checked, never a file's bytes: nested WKB crashes it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from shapely import ops

from live_objects import LimitExceeded, MusterError
from plugins.map import limits
from plugins.map.features import Feature
from plugins.map.geodesy import Point, wrap_longitude

_SLIVER = 1e-4  # of an area: what a line that was snapped to its edge shaves off
_NEAR_DEGREES = 2e-4  # about 20 m: areas drawn by hand seldom meet exactly


class NotCut(MusterError):
    """The line leaves the area whole."""


class Plane:
    """Longitude and latitude as x and y, running on past the date line near one place."""

    def __init__(self, near: Point) -> None:
        self._lon = near.lon

    def xy(self, points: Sequence[Point]) -> Any:
        xy = np.array([(point.lon, point.lat) for point in points], float)
        xy[:, 0] = np.unwrap(xy[:, 0], period=360)
        xy[:, 0] -= 360 * round((xy[0, 0] - self._lon) / 360)
        return xy

    def shape(self, feature: Feature) -> Any:
        parts = [self.xy(part) for part in feature.parts]
        if feature.kind != "area":
            return shapely.GeometryCollection(
                [shapely.LineString(xy) if len(xy) > 1 else shapely.Point(xy[0]) for xy in parts]
            )
        polygons: list[list[Any]] = []
        for index, xy in enumerate(parts):
            if index not in feature.holes:
                polygons.append([])
            polygons[-1].append(xy)
        whole = shapely.MultiPolygon([(rings[0], rings[1:]) for rings in polygons])
        return shapely.make_valid(whole, method="structure", keep_collapsed=False)


def area_of(polygons: Iterable[Any]) -> Feature:
    parts: list[tuple[Point, ...]] = []
    holes: set[int] = set()
    for polygon in polygons:
        holes.update(range(len(parts) + 1, len(parts) + 1 + len(polygon.interiors)))
        for ring in (polygon.exterior, *polygon.interiors):
            corners = shapely.get_coordinates(ring)[:-1].tolist()
            parts.append(tuple(Point(y, wrap_longitude(x)) for x, y in corners))
    return Feature("area", tuple(parts), frozenset(holes))


def split(area: Feature, line: Feature) -> list[Feature]:
    """The pieces, from the north-west."""
    plane = Plane(area.position)
    whole = plane.shape(area)
    blade = shapely.MultiLineString([_overshot(plane.xy(p)) for p in line.parts if len(p) > 1])
    cut = []
    if whole.intersects(blade):
        _check_size(area, line)
        cut = list(ops.split(whole, blade).geoms)
    pieces = [piece for piece in cut if piece.area > whole.area * _SLIVER]
    if len(pieces) <= sum(part.area > whole.area * _SLIVER for part in shapely.get_parts(whole)):
        which = area.name or "the area"
        raise NotCut(f"The line does not cut {which} in two. Draw it from edge to edge.")
    if len(pieces) > limits.SPLIT_PIECES:
        raise LimitExceeded(f"A line may cut an area into {limits.SPLIT_PIECES} pieces at most.")
    # An island too small to count is still ground to be searched.
    groups = [[piece] for piece in sorted(pieces, key=lambda p: p.centroid.x - p.centroid.y)]
    for crumb in (piece for piece in cut if piece.area <= whole.area * _SLIVER):
        min(groups, key=lambda group: group[0].distance(crumb)).append(crumb)
    return [area_of(shapely.get_parts(shapely.union_all(group))) for group in groups]


def buffer(feature: Feature, distance_m: float) -> Feature:
    """All the ground within a distance of a line or an area."""
    from pyproj import Proj

    _check_size(feature)
    shape = Plane(feature.position).shape(feature)
    if shape.is_empty:
        raise MusterError("That area encloses no ground.")
    metres = Proj(proj="aeqd", lon_0=shape.centroid.x, lat_0=shape.centroid.y, ellps="WGS84")
    flat = shapely.transform(shape.segmentize(0.05), metres, interleaved=False)
    wide = flat.simplify(distance_m / 200).buffer(distance_m, quad_segs=12)
    back = shapely.transform(wide, lambda x, y: metres(x, y, inverse=True), interleaved=False)
    if not np.isfinite(shapely.get_coordinates(back)).all():
        raise MusterError("That reaches too far round the Earth to be given a buffer.")
    return area_of(shapely.get_parts(back))


def neighbours(area: Feature, others: Sequence[Feature]) -> list[Feature]:
    """Those that touch it, overlap it or nearly do."""
    plane = Plane(area.position)
    own = shapely.Polygon(plane.xy(area.parts[0]))
    shapely.prepare(own)
    # A map may hold a county's parcels, of which few are even level with it.
    south, north = own.bounds[1] - _NEAR_DEGREES, own.bounds[3] + _NEAR_DEGREES
    level = (
        other
        for other in others
        if any(p.lat >= south for ring in other.parts for p in ring)
        and any(p.lat <= north for ring in other.parts for p in ring)
    )
    return [
        other
        for other in level
        if any(own.dwithin(shapely.Polygon(plane.xy(ring)), _NEAR_DEGREES) for ring in other.parts)
    ]


def _overshot(xy: Any) -> Any:
    """A centimetre longer at each end, so that a line that ends on an edge crosses it."""
    for end, inner in ((0, 1), (-1, -2)):
        if length := np.hypot(*(step := xy[end] - xy[inner])):
            xy[end] += step / length * 1e-7
    return xy


def _check_size(*features: Feature) -> None:
    if any(feature.point_count > limits.WORKED_POINTS for feature in features):
        raise LimitExceeded(
            f"A shape of over {limits.WORKED_POINTS:,} points cannot be split or given a buffer."
        )

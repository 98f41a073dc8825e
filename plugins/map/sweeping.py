"""The ground within half a sweep width of some tracks, and its share of each area."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from plugins.map import geodesy, limits
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.planar import Plane, area_of

_STRETCH_POINTS = 200  # widened at one scale; a growing trail redoes only its last

Strips = dict[tuple[float, bytes], Any]


def sweep(
    tracks: Sequence[Feature], areas: Sequence[Feature], width_m: float, known: Strips
) -> tuple[Feature | None, dict[str, float], Strips]:
    """For a worker. Returns the swept ground, the shares by id, and `known` for the next call."""
    plane = Plane([*areas, *tracks][0].position if areas or tracks else Point(0, 0))
    strips: Strips = {}
    for run in (run for track in tracks for run in _unbroken(track, plane)):
        for start in range(0, len(run) - 1, _STRETCH_POINTS):
            stretch = run[start : start + _STRETCH_POINTS + 1]
            key = width_m, stretch.tobytes()
            strips[key] = known.get(key) or _strip(stretch, width_m)
    swept = shapely.union_all(list(strips.values()))
    shapely.prepare(swept)
    shares = {}
    for area in areas:
        shape = plane.shape(area)
        touched = shape.area and swept.intersects(shape)
        shares[area.id] = min(1.0, swept.intersection(shape).area / shape.area) if touched else 0.0
    return area_of(shapely.get_parts(swept)) if strips else None, shares, strips


def _unbroken(track: Feature, plane: Plane) -> Iterator[Any]:
    """Its parts, cut wherever nobody knows which way it went."""
    for part in track.parts:
        times = np.array([math.nan if point.time is None else point.time for point in part])
        dated = np.flatnonzero(~np.isnan(times))
        steps = np.abs(np.diff(times[dated]))
        usual_s = np.median(steps[steps > 0]) if steps.any() else 0
        # Where only some points have a time, the step is shared among those between.
        longest_s = np.clip(5 * usual_s, *limits.SWEEP_GAP_S) * np.diff(dated)
        yield from np.split(plane.xy(part), dated[1:][steps > longest_s])


def _strip(xy: Any, width_m: float) -> Any:
    lat = float(np.clip(xy[:, 1].mean(), -89.9, 89.9))
    here, ends = Point(lat, 0), (Point(lat, 1e-4), Point(lat + 1e-4, 0))
    metres = np.array([geodesy.distance_m(here, end) * 1e4 for end in ends])
    line = shapely.LineString((xy - xy[0]) * metres).simplify(width_m / 100)
    return shapely.transform(line.buffer(width_m / 2), lambda flat: flat / metres + xy[0])

"""The ground within half a sweep width of some tracks, and its share of each area."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from plugins.map import geodesy, limits
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.planar import Plane, area_of

_STRETCH_POINTS = 200  # widened at one scale; a growing trail redoes only its last
_PACE_STEPS = 4  # on each side of a step, which give the pace around it
_SPIKE_FIXES = 3
_DEGREE_M = 111_200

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
        xy = plane.xy(part)
        yield from np.split(xy, dated[1:][(steps > longest_s) | _jumps(xy[dated], steps)])


def _jumps(xy: Any, steps_s: Any) -> Any:
    """Which steps are a receiver's error, and no travel."""
    east, north = np.diff(xy, axis=0).T * _DEGREE_M
    # Many files give whole seconds, even for several fixes a second.
    speeds = np.hypot(east * np.cos(np.radians(xy[1:, 1])), north) / np.maximum(steps_s, 1)
    jumps = speeds > limits.SWEEP_SPEED_M_S[0]
    if jumps.any():
        padded = np.pad(speeds.astype(np.float32), _PACE_STEPS, "reflect")
        around = sliding_window_view(padded, 2 * _PACE_STEPS + 1)[jumps]
        pace = np.median(around, axis=1, overwrite_input=True)
        jumps[jumps.copy()] = speeds[jumps] > np.clip(5 * pace, *limits.SWEEP_SPEED_M_S)
    for out, back in pairwise(np.flatnonzero(jumps)):
        if back - out <= _SPIKE_FIXES:  # the fixes between are as wrong
            jumps[out:back] = True
    return jumps


def _strip(xy: Any, width_m: float) -> Any:
    lat = float(np.clip(xy[:, 1].mean(), -89.9, 89.9))
    here, ends = Point(lat, 0), (Point(lat, 1e-4), Point(lat + 1e-4, 0))
    metres = np.array([geodesy.distance_m(here, end) * 1e4 for end in ends])
    line = shapely.LineString((xy - xy[0]) * metres).simplify(width_m / 100)
    return shapely.transform(line.buffer(width_m / 2), lambda flat: flat / metres + xy[0])

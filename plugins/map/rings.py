"""Range rings: areas whose corners are all one distance from a centre."""

import re
from functools import lru_cache
from statistics import fmean

from live_objects import MusterError
from plugins.map import geodesy, limits
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.units import length_text, parse_length

_CORNERS = 72
_BETWEEN_RADII = re.compile(r";|(?<!\d),|,(?!\d)")  # but not the comma of 1,500 ft


def check_radius(radius_m: float) -> None:
    if not 0 < radius_m <= limits.RING_RADIUS_M:
        raise MusterError(f"A ring's radius is from 1 m to {limits.RING_RADIUS_M // 1000:,} km.")


def edge(centre: Point, radius_m: float) -> list[Point]:
    check_radius(radius_m)
    return [geodesy.travel(centre, 360 * step / _CORNERS, radius_m) for step in range(_CORNERS)]


def read_radii(text: str) -> dict[str, float]:
    """Metres by what was typed, from such as "1,500 ft, 0.5 mi"."""
    radii = {}
    for typed in filter(None, map(str.strip, _BETWEEN_RADII.split(text))):
        if (metres := parse_length(typed)) is None:
            raise MusterError(
                f"“{typed[:40]}” is not a distance. Type one such as 300 m or 1.5 mi."
            )
        check_radius(metres)
        radii[typed] = metres
    return radii


def radius_m(feature: Feature) -> float | None:
    """Found from its shape, so a ring that was exported is still one, and a dented one is not."""
    if feature.kind != "area" or [len(part) for part in feature.parts] != [_CORNERS]:
        return None
    return _radius_m(feature.parts[0])


@lru_cache(maxsize=1024)
def _radius_m(ring: tuple[Point, ...]) -> float | None:
    half = _CORNERS // 2
    radii = [geodesy.distance_m(a, b) / 2 for a, b in zip(ring[:half], ring[half:], strict=True)]
    return fmean(radii) if max(radii) - min(radii) < max(radii) / 500 else None


def label(feature: Feature, imperial: bool) -> str:
    """A feature's name on the map. A ring's gives its true radius, in the units in use."""
    if (radius := radius_m(feature)) is None:
        return feature.name
    name, measured = feature.name.strip(), length_text(radius, imperial)
    typed = parse_length(name)
    if typed is None:
        return f"{measured} · {name}" if name else measured
    if abs(typed - radius) > radius / 100:
        return measured
    metric = re.search(r"(?i)[\d k]m$", name) is not None
    return name if metric != imperial and name[-2:].lower() != "nm" else f"{name} ({measured})"

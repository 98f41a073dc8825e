"""Range rings: areas whose corners are all one distance from a centre."""

import re
from functools import lru_cache
from statistics import fmean

from plugins.map import checks, geodesy, limits
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.units import length_text, parse_length

_CORNERS = 72
_BETWEEN_RADII = re.compile(r";|(?<!\d),|,(?!\d)")  # but not the comma of 1,500 ft


def edge(centre: Point, radius: float | str) -> list[Point]:
    metres = _checked(radius)
    return [geodesy.travel(centre, 360 * step / _CORNERS, metres) for step in range(_CORNERS)]


def read_radii(text: str) -> dict[str, float]:
    """Metres by what was typed, from such as "1,500 ft, 0.5 mi"."""
    radii = filter(None, map(str.strip, _BETWEEN_RADII.split(text)))
    return {typed: _checked(typed) for typed in radii}


def _checked(radius: float | str) -> float:
    return checks.distance_m(radius, "A ring's radius", limits.RING_RADIUS_M)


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
    if given := feature.assignment:
        return " · ".join(filter(None, (feature.name, given.unit, given.state)))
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

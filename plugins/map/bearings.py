"""Bearing lines and sectors, from true or magnetic north."""

import math
from datetime import UTC, datetime
from typing import NamedTuple

from live_objects import MusterError
from plugins.map import geodesy
from plugins.map.features import Feature
from plugins.map.geodesy import Point

SECTOR = "sector"  # its symbol, by which a template knows that it gives a place away
_YEAR_S = 365.2425 * 86_400
_GRACE_YEARS = 5  # beyond the model's own, in which it drifts by about a degree
_STEP_M = 5_000  # a longer straight line on the map would leave the bearing
_STEP_DEGREES = 3


class Declination(NamedTuple):
    degrees: float
    """East of true north."""
    words: str
    """The figure, its day, and the model with its dates."""


def declination(place: Point, time: float) -> Declination:
    from pygeomag import GeoMag

    model, year = GeoMag(), 1970 + time / _YEAR_S
    first, last = model.life_span
    source = f"{model.model}, made for {first:.0f} to {last - 1:.0f}"
    if not first - _GRACE_YEARS <= year <= last + _GRACE_YEARS:
        raise MusterError(
            f"Muster's model of magnetic north is {source}, and the team's clock says "
            f"{int(year)}. Give a true bearing."
        )
    field = model.calculate(place.lat, place.lon, 0, year, allow_date_outside_lifespan=True)
    if field.in_blackout_zone:
        raise MusterError("A compass is no use this near the magnetic pole. Give a true bearing.")
    day = datetime.fromtimestamp(time, UTC)
    figure = f"{abs(field.d):.1f}° {'east' if field.d >= 0 else 'west'}"
    dated = "" if first <= year <= last else ", so out of date"
    return Declination(field.d, f"Declination {figure} on {day:%Y-%m-%d} ({source}{dated})")


def line(start: Point, bearing: float, length_m: float, north: Declination | None) -> Feature:
    """With a name and notes that say which north it is from."""
    points = _ray(start, _true(bearing, north), length_m)
    name, notes = _words([bearing], north)
    return Feature("line", (tuple(points),), name=name, notes=notes)


def sector(
    centre: Point, first: float, last: float, radius_m: float, north: Declination | None
) -> Feature:
    """Clockwise from the first bearing to the last."""
    start, end = _true(first, north), _true(last, north)
    if not (sweep := (last - first) % 360):
        raise MusterError("A sector needs two different bearings. For a whole circle, add a ring.")
    steps = math.ceil(sweep / _STEP_DEGREES)
    arc = [geodesy.travel(centre, start + sweep * n / steps, radius_m) for n in range(1, steps)]
    edge = *_ray(centre, start, radius_m), *arc, *_ray(centre, end, radius_m)[:0:-1]
    name, notes = _words([first, last], north)
    return Feature("area", (edge,), name=name, notes=notes, symbol=SECTOR)


def _ray(start: Point, bearing: float, length_m: float) -> list[Point]:
    steps = math.ceil(length_m / _STEP_M)
    further = (geodesy.travel(start, bearing, length_m * n / steps) for n in range(1, steps + 1))
    return [Point(*start[:2]), *further]


def _true(bearing: float, north: Declination | None) -> float:
    if not 0 <= bearing <= 360:
        raise MusterError("A bearing is from 0 to 360 degrees.")
    return (bearing + (north.degrees if north else 0)) % 360


def _words(bearings: list[float], north: Declination | None) -> tuple[str, str]:
    given = " to ".join(f"{round(each, 1):g}°" for each in bearings)
    if north is None:
        return f"{given} true", ""
    true = " to ".join(f"{_true(each, north):.1f}°" for each in bearings)
    return f"{given} magnetic", f"{given} magnetic is {true} true. {north.words}."

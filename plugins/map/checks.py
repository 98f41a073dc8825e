"""What a caller gives a map, made fit to store, or refused with the reason."""

from collections.abc import Iterable, Mapping
from itertools import islice

from live_objects import LimitExceeded, MusterError
from plugins.map import limits, shapes
from plugins.map.coordinates import parse_place
from plugins.map.features import COLOURS, FEWEST_POINTS, Feature, Kind, checked_point, read_colour
from plugins.map.geodesy import Point
from plugins.map.units import length_text, parse_length

Place = str | Point | tuple[float, ...]


def point(place: Place) -> Point:
    found = parse_place(place) if isinstance(place, str) else checked_point(*place)
    if found is None:
        raise MusterError(f"{tuple(place[:2])} is not on Earth. The latitude comes first.")
    return found


def part(kind: Kind, places: Iterable[Place]) -> tuple[Point, ...]:
    # Two more than fit are enough to refuse it, even if the last only closes a ring.
    points = tuple(map(point, islice(places, limits.FEATURE_POINTS + 2)))
    if kind == "area" and len(points) > 1 and points[0] == points[-1]:
        points = points[:-1]
    fewest = 2 if kind == "line" else FEWEST_POINTS[kind]
    if kind == "marker" and len(points) != 1:
        raise MusterError("A marker has one point.")
    if len(points) < fewest:
        raise MusterError(f"The {kind} needs at least {fewest} points.")
    return points


def distance_m(given: float | str, what: str, most_m: float) -> float:
    """From metres, or from such as "1.5 mi"."""
    metres = parse_length(given) if isinstance(given, str) else given
    if metres is None:
        raise MusterError(
            f"“{str(given)[:40]}” is not a distance. Type one such as 300 m or 1.5 mi."
        )
    if not 1 <= metres <= most_m:
        raise MusterError(f"{what} is from 1 m to {length_text(most_m)}.")
    return float(metres)


def room(held: int, more: int) -> None:
    if more and held + more > limits.FEATURES:
        raise LimitExceeded(f"A map holds at most {limits.FEATURES:,} features.")


def packed(feature: Feature) -> bytes:
    if feature.point_count > limits.FEATURE_POINTS:
        raise LimitExceeded(f"A line or an area holds at most {limits.FEATURE_POINTS:,} points.")
    return shapes.pack(feature)


def details(given: Mapping[str, str]) -> dict[str, str]:
    for field, value in given.items():
        if field not in limits.TEXTS:
            raise MusterError(f"A feature has no “{field}”, only {', '.join(limits.TEXTS)}.")
        if len(value) > (most := limits.TEXTS[field]):
            raise LimitExceeded(f"Its {field} can hold {most:,} characters at most.")
        if field == "colour" and value and not read_colour(value):
            raise MusterError(f"“{value}” is not a colour. Use #rrggbb or {', '.join(COLOURS)}.")
    return {field: read_colour(v) if field == "colour" else v for field, v in given.items()}

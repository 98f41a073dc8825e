"""Three points of a picture, and the place of each: `120,80=46.1,-114.2; 50%,90%=...`."""

import math
import re

from live_objects import MusterError
from plugins.map.coordinates import parse_place
from plugins.map.geodesy import Point, wrap_longitude

Pin = tuple[float, float, Point]  # in pixels from the top left
_PIN = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)(%?)\s*,\s*(\d{1,9}(?:\.\d+)?)(%?)\s*=(.+)", re.S)
_THINNEST = 0.02  # a triangle's height, to its longest side
_METRES_A_DEGREE = 111_200


def read_pins(text: str, width: float, height: float) -> list[Pin]:
    found = [_PIN.fullmatch(each) for each in text.split(";") if each.strip()]
    if len(found) != 3 or not all(found):
        raise MusterError("Give three pins, as X,Y=PLACE; X,Y=PLACE; X,Y=PLACE.")
    pins: list[Pin] = []
    for number, pin in enumerate(filter(None, found), 1):
        x = float(pin[1]) * (width / 100 if pin[2] else 1)
        y = float(pin[3]) * (height / 100 if pin[4] else 1)
        if x > width + 1 or y > height + 1:
            raise MusterError(f"Pin {number} is off the picture, which is {width:g} × {height:g}.")
        pins.append((x, y, parse_place(pin[5].strip(), pins[0][2] if pins else None)))
    check_pins(pins)
    return pins


def check_pins(pins: list[Pin]) -> None:
    turns = [_turn(points) for points in _triangles(pins)]
    if min(map(abs, turns)) < _THINNEST:
        raise MusterError("The three pins are nearly in one line. Spread them out.")
    if turns[0] * turns[1] < 0:
        raise MusterError("These pins would mirror the picture. Two of them may be swapped.")


def stretch(pins: list[Pin]) -> float:
    """How much more the picture is enlarged along one side of the pins' triangle than another."""
    drawn, real = _triangles(pins)
    scales = [abs(real[n] - real[n - 1]) / abs(drawn[n] - drawn[n - 1]) for n in range(3)]
    return max(scales) / min(scales) - 1


def _triangles(pins: list[Pin]) -> tuple[list[complex], list[complex]]:
    first = pins[0][2]
    narrowing = math.cos(math.radians(first.lat))
    real = [
        complex(wrap_longitude(place.lon - first.lon) * narrowing, place.lat - first.lat)
        for _, _, place in pins
    ]
    return [complex(x, -y) for x, y, _ in pins], [each * _METRES_A_DEGREE for each in real]


def _turn(points: list[complex]) -> float:
    a, b, c = points
    longest = max(abs(b - a), abs(c - a), abs(c - b))
    return ((b - a).conjugate() * (c - a)).imag / longest**2 if longest else 0.0

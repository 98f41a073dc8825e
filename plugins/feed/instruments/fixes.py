"""Finds the topic that says where a vehicle is, and gives its fixes in degrees."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from live_objects import wording
from plugins.feed.reading.context import ParseContext
from plugins.feed.rows import Floats

_COORDINATES = (("latitude_deg", "longitude_deg"), ("latitude", "longitude"), ("lat", "lon"))
_ALTITUDES = ("altitude_msl_m", "altitude", "alt")
_LEAST_FIX = {"fix_type": 2, "status/status": 0}  # in PX4's messages, and in ROS's NavSatFix
_RECEIVER = re.compile(r"gps|gnss|fix|navsat", re.I)
_NOT_WHERE_IT_IS = re.compile(r"home|setpoint|target|goal|origin|mission|waypoint|report", re.I)


def position_topic(fields: Mapping[str, Mapping[str, Any]], context: ParseContext) -> str | None:
    """Of topics and their fields, the one that says where the vehicle is: a receiver's, if any."""
    found = [t for t in fields if _coordinates(fields[t]) and not _NOT_WHERE_IT_IS.search(t)]
    if not found:
        return None
    best = min(found, key=lambda topic: not _RECEIVER.search(topic))
    others = wording.listing(topic for topic in found if topic != best)
    context.note(
        wording.printable(
            f"Position: “{best}”, as lat and lon, for a map."
            + f" For that of {others}, leave it out (--topics)." * bool(others)
        )
    )
    return best


def position(fields: Mapping[str, Any]) -> dict[str, Floats]:
    """`lat`, `lon` and `altitude`, in degrees and metres, where there is a fix."""
    if not (names := _coordinates(fields)):
        return {}
    lat, lon = (_floats(fields[name]) for name in names)
    # MAVLink, and PX4 until 1.14, count whole steps of 1e-7 degrees, and millimetres.
    steps = bool(((np.abs(lat) > 360) & (lat == np.rint(lat))).any())
    found = {"lat": lat / 1e7, "lon": lon / 1e7} if steps else {"lat": lat, "lon": lon}
    if height := next((name for name in _ALTITUDES if _is_numeric(fields.get(name))), None):
        found["altitude"] = _floats(fields[height]) / (1000 if steps else 1)
    fixed = (lat != 0) | (lon != 0)
    for name, least in _LEAST_FIX.items():
        if _is_numeric(fields.get(name)):
            fixed &= ~(_floats(fields[name]) < least)
    return {name: np.where(fixed, values, np.nan) for name, values in found.items()}


def _coordinates(fields: Mapping[str, Any]) -> tuple[str, str] | None:
    return next((p for p in _COORDINATES if all(_is_numeric(fields.get(n)) for n in p)), None)


def _is_numeric(values: object) -> bool:
    return isinstance(values, np.ndarray)


def _floats(values: Any) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(values, np.float64) + 0.0

"""Plus codes (Open Location Code), such as 85R74P4P+65."""

import re

from plugins.map.geodesy import Point, wrap_longitude

_DIGITS = "23456789CFGHJMPQRVWX"
PLUS_CODE = re.compile(
    rf"(?i)\s*((?:[{_DIGITS}]{{2}}){{2,4}})\+([{_DIGITS}]{{2,7}})(?:[\s,]+(.*))?"
)


def read_plus_code(match: re.Match[str], near: Point | None) -> Point:
    """The middle of its square. A short code means the nearest such square to `near`."""
    missing = 8 - len(match[1])
    lat = lon = 0.0
    code = [_DIGITS.index(digit) for digit in (match[1] + match[2]).upper()]
    high = wide = span = 20.0 ** (2 - missing // 2)
    for north, east in zip(code[: 10 - missing : 2], code[1 : 10 - missing : 2], strict=True):
        high = wide = wide / 20
        lat, lon = lat + north * high, lon + east * wide
    for digit in code[10 - missing :]:
        high, wide = high / 5, wide / 4
        lat, lon = lat + digit // 4 * high, lon + digit % 4 * wide
    lat, lon = lat + high / 2 - 90, lon + wide / 2 - 180
    if missing:
        if near is None or match[3]:  # a town cannot be looked up, and may be far from the view
            raise ValueError(
                "a short plus code repeats from place to place; type the full code, or show its "
                "town on the map and type the code alone"
            )
        lat += span * round((near.lat - lat) / span)
        lon = wrap_longitude(lon + span * round((near.lon - lon) / span))
    if abs(lat) > 90 or abs(lon) > 180:
        raise ValueError("no place has that plus code")
    return Point(round(lat, 9), round(lon, 9))

"""Coordinates as people type them and read them aloud: degrees, UTM, MGRS, plus codes and links."""

import math
import re
import warnings
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from live_objects import MusterError, wording
from plugins.map import datums, limits
from plugins.map.geodesy import Point, distance_m
from plugins.map.links import LINK, places_in
from plugins.map.plus_codes import PLUS_CODE, read_plus_code

STYLES = {
    "degrees": "Decimal degrees",
    "minutes": "Degrees and minutes",
    "seconds": "Degrees, minutes and seconds",
    "utm": "UTM",
    "mgrs": "MGRS / USNG",
}
_BANDS = "CDEFGHJKLMNPQRSTUVWX"  # eight degrees each, from 80°S
_EXAMPLES = "46.1054, -114.2646 or 46 06.33 N 114 15.88 W or 11T 711402 5109400 or 11T QM 114 094"
_SPOKEN = [
    (r"[−–—]|MINUS ?", "-"),
    (r" ?(?:DECIMAL|POINT) ?", "."),
    (r"(?<![A-Z])(N|S|E|W)(?:ORTH|OUTH|AST|EST)(?:ING)?\b", r"\1"),
    (r"LAT(?:ITUDE)?\b[:=]?|LO?NG?(?:ITUDE)?\b[:=]|LONG(?:ITUDE)?\b|\bLON\b", " "),
    (r"DEG(?:REES?)?|MIN(?:UTES?)?|SEC(?:ONDS?)?|\b(?:ZONE|UTM|MGRS|USNG|GEO)\b", " "),
    (r"[°º˚'′’‘´\"″”“:()\[\]]", " "),
]
_UTM = re.compile(
    r"(\d\d?) ?([A-Z])[ ,]*(?:E ?)?(\d{6,7}(?:\.\d+)?) ?M?E?[ ,/]+(?:N ?)?(\d{1,8}(?:\.\d+)?) ?M?N?"
)
_MGRS = re.compile(r"(\d\d? ?[A-Z]|[ABYZ])? ?([A-Z]) ?([A-Z]) ?(\d[\d ]*)")


class Utm(NamedTuple):
    zone: int
    north: bool
    easting: float
    northing: float


def format_place(point: Point, style: str = "degrees") -> str:
    """The point in one of `STYLES`, to about a metre."""
    if style not in STYLES:
        raise MusterError(f"“{style}” is not a coordinate style. Use one of {', '.join(STYLES)}.")
    if style == "degrees":
        return f"{point.lat:z.5f}, {point.lon:z.5f}"
    if style in ("minutes", "seconds"):
        return f"{_sexagesimal(point.lat, 'NS', style)} {_sexagesimal(point.lon, 'EW', style)}"
    code: str = _grid().toMGRS(point.lat, point.lon)
    if style == "utm" and (utm := to_utm(point)):
        return f"{code[:3].lstrip('0')} {int(utm.easting):07d}E {int(utm.northing):07d}N"
    return f"{code[:-12]} {code[-12:-10]} {code[-10:-5]} {code[-5:]}"


def parse_place(text: str, near: Point | None = None) -> Point:
    """A point from any of `STYLES`, a plus code or a map's link. It may name its datum.

    With `near`, MGRS may leave out its zone, as on a radio, and a plus code its first digits.
    """
    return read_place(text, near)[0]


def read_place(text: str, near: Point | None = None) -> tuple[Point, str]:
    """The point, and a remark if it was moved from another datum."""
    link = LINK.match(text[: limits.COORDINATE_CHARACTERS])
    if len(text) > (most := limits.LINK_CHARACTERS if link else limits.COORDINATE_CHARACTERS):
        raise MusterError(f"A {'link' if link else 'coordinate'} has at most {most:,} characters.")
    try:
        return (_read_link(text), "") if link else _read_in_datum(text, near)
    except ValueError as problem:
        shown = wording.shortened(text.strip(), limits.COORDINATE_CHARACTERS)
        raise MusterError(f"Cannot place “{shown}”: {problem}.") from None


def _read_link(link: str) -> Point:
    for text in places_in(link):
        with suppress(ValueError):
            return _read_place(text[: limits.COORDINATE_CHARACTERS], None)
    raise ValueError("this link holds no coordinates. Open it, and copy those that it shows")


def _read_in_datum(text: str, near: Point | None) -> tuple[Point, str]:
    datum, text = datums.named_in(text)
    point = _read_place(text, near)
    if not datum:
        return point, ""
    plain, zone = _plain(text), None
    if match := _UTM.fullmatch(plain):
        zone = int(match[1])
    elif (match := _MGRS.fullmatch(plain)) and not _is_degrees(match) and (utm := to_utm(point)):
        zone = utm.zone
    point, error_m = datums.to_wgs84(point, datum, zone)
    return point, f"Converted from {datum}, good to about {max(1, error_m):.0f} m"


def _plain(text: str) -> str:
    plain = text.upper()
    for pattern, replacement in _SPOKEN:
        plain = re.sub(pattern, replacement, plain)
    return " ".join(plain.split())


def _read_place(text: str, near: Point | None) -> Point:
    if match := PLUS_CODE.fullmatch(text):
        return read_plus_code(match, near)
    plain = _plain(text)
    if match := _UTM.fullmatch(plain):
        return _read_utm(int(match[1]), match[2], float(match[3]), float(match[4]), near)
    if (match := _MGRS.fullmatch(plain)) and not _is_degrees(match):
        return _read_mgrs(match[1], match[2] + match[3], match[4].split(), near)
    return _read_degrees(plain)


def to_utm(point: Point) -> Utm | None:
    """None near the poles, which UTM does not cover."""
    code = _grid().toMGRS(point.lat, point.lon)
    if not code[0].isdigit():
        return None
    zone, hemisphere, easting, northing = _grid().MGRSToUTM(code)
    return Utm(zone, hemisphere == "N", easting, northing)


def from_utm(utm: Utm) -> Point | None:
    from mgrs.core import MGRSError

    try:
        code = _grid().UTMToMGRS(utm.zone, "N" if utm.north else "S", utm.easting, utm.northing)
    except (MGRSError, RuntimeWarning):
        return None
    return _from_mgrs(code)


@cache
def _grid() -> Any:
    import mgrs

    return mgrs.MGRS()


def _from_mgrs(code: str) -> Point | None:
    from mgrs.core import MGRSError

    try:
        # It only warns of a square that is outside its latitude band, which is a slip.
        with warnings.catch_warnings(action="error"):
            return Point(*_grid().toLatLon(code))
    except (MGRSError, RuntimeWarning):
        return None


def _sexagesimal(angle: float, sides: str, style: str) -> str:
    # Rounded before it is split, so that 59.9999′ carries over.
    if style == "minutes":
        degrees, thousandths = divmod(round(abs(angle) * 60_000), 60_000)
        return f"{degrees}°{thousandths / 1000:06.3f}′{sides[angle < 0]}"
    degrees, tenths = divmod(round(abs(angle) * 36_000), 36_000)
    return f"{degrees}°{tenths // 600:02d}′{tenths % 600 / 10:04.1f}″{sides[angle < 0]}"


def _in_band(point: Point, band: str) -> bool:
    south = -80 + 8 * _BANDS.index(band)
    return south - 0.5 <= point.lat <= south + (12.5 if band == "X" else 8.5)


def _read_utm(zone: int, letter: str, easting: float, northing: float, near: Point | None) -> Point:
    if not 1 <= zone <= 60 or letter not in _BANDS:
        raise ValueError(f"there is no UTM zone {zone}{letter}")
    point = from_utm(Utm(zone, letter >= "N", easting, northing))
    # N and S are latitude bands, but are also written for the hemispheres. Where the northing
    # lies in the band, the band wins, as it does on a GPS receiver, unless the other is in view.
    if letter == "S":
        southern = from_utm(Utm(zone, False, easting, northing))
        in_view = near and southern and abs(near.lat - southern.lat) < 10
        point = point if point and _in_band(point, "S") and not in_view else southern
    if point is None:
        raise ValueError("the easting or northing is outside the zone; the easting comes first")
    if letter not in "NS" and not _in_band(point, letter):
        raise ValueError(f"the northing {northing:.0f} is not in latitude band {letter}")
    return point


def _is_degrees(match: re.Match[str]) -> bool:
    """Whether this is "46 N W 114", which only looks like a grid reference."""
    return not match[1] and match[2] in "NS" and match[3] in "EW" and len(match[4]) < 4


def _read_mgrs(zone: str | None, square: str, groups: list[str], near: Point | None) -> Point:
    digits = "".join(groups)
    uneven = len(groups) == 2 and len(groups[0]) != len(groups[1])
    if uneven or len(digits) % 2 or len(digits) > 10:
        raise ValueError("MGRS needs as many digits of easting as of northing, five at most")
    if zone:
        zones = [zone.replace(" ", "")]
    elif near:
        around = [(north, east) for north in (-1, 0, 1) for east in (-1.5, 0, 1.5)]
        spots = [(max(-90, min(90, near.lat + n)), (near.lon + e) % 360) for n, e in around]
        zones = [_grid().toMGRS(*spot)[:-12] for spot in spots]
    else:
        raise ValueError("it lacks its grid zone, such as 11T")
    points = [point for name in zones if (point := _from_mgrs(name + square + digits))]
    if not zone and near:
        points = [point for point in points if distance_m(near, point) < 200_000]
    if not points:
        where = f"in zone {zones[0]}" if zone else "near here; add its grid zone, such as 11T"
        raise ValueError(f"there is no square {square} {where}")
    return points[0]


def _read_degrees(text: str) -> Point:
    if "." not in text and re.fullmatch(r"[^,]*\d,\d[^,]*(, )?[^,]*\d,\d[^,]*", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)  # decimal commas
    text = re.sub(r"(?<=\d)-(?=\d+(?:\.\d+)?(?:-| ?[NSEW]))", " ", text)  # 46-06.33N
    text = re.sub(r"(?<=[\dNSEW])-(?=\d)", " -", text)
    tokens = re.findall(r"[-+]?\d+(?:\.\d*)?|[-+]?\.\d+|\S", text)
    if not all(
        token in "NSEW,;/" or token.strip("+-.").replace(".", "").isdigit() for token in tokens
    ):
        raise ValueError(f"type it like {_EXAMPLES}")
    first, second = _halves(tokens)
    if {"E", "W"} & set(first) or {"N", "S"} & set(second):
        first, second = second, first
    lat, lon = _angle(first, "NS"), _angle(second, "EW")
    if abs(lat) > 90:
        raise ValueError("a latitude is at most 90°, and comes first")
    if abs(lon) > 180:
        raise ValueError("a longitude is at most 180°")
    return Point(lat, lon)


def _halves(tokens: list[str]) -> tuple[list[str], list[str]]:
    breaks = [index for index, token in enumerate(tokens) if token in ",;/"]
    words = [token for token in tokens if token not in ",;/"]
    sides = [index for index, word in enumerate(words) if word in "NSEW"]
    if len(sides) == 2:
        middle = sides[1] if sides[0] == 0 else sides[0] + 1
    elif len(breaks) == 1:
        middle = breaks[0]
    elif (len(words) - len(sides)) % 2 == 0 and words:
        half = (len(words) - len(sides)) // 2
        middle = half + sum(side <= half for side in sides)
        if sides == [half] and words[half] in "EW":
            middle = half
    else:
        raise ValueError(f"it needs a latitude and a longitude, like {_EXAMPLES}")
    return words[:middle], words[middle:]


def _angle(words: list[str], sides: str) -> float:
    letters = [word for word in words if word in "NSEW"]
    numbers = [word for word in words if word not in "NSEW"]
    if not 1 <= len(numbers) <= 3 or len(letters) > 1 or not set(letters) <= set(sides):
        raise ValueError(f"it needs a latitude and a longitude, like {_EXAMPLES}")
    if any("." in number for number in numbers[:-1]):
        raise ValueError("only the last number of a latitude or longitude may have decimals")
    values = [float(number) for number in numbers]
    if len(values) == 1 and letters and len(numbers[0].partition(".")[0]) == 4 + (sides == "EW"):
        values = list(divmod(values[0], 100))  # 4606.33N, as a receiver sends it
    if not all(0 <= value < 60 for value in values[1:]):
        raise ValueError("minutes and seconds run from 0 to 59")
    negative = numbers[0].startswith("-")
    if negative and letters == [sides[0]]:
        raise ValueError(f"a minus sign contradicts {sides[0]}")
    size = math.fsum(abs(value) / 60**place for place, value in enumerate(values))
    return -size if negative or letters == [sides[1]] else size

"""KML placemarks, with their folders, colours and tracks. Links are never followed."""

import html
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, zip_longest
from xml.etree.ElementTree import Element

from live_objects import wording
from plugins.map import limits
from plugins.map.formats.result import ImportResult, number
from plugins.map.formats.xml_tree import text_of
from plugins.map.geodesy import Point

_TUPLE = re.compile(r"\S(?:\S++|(?<=,)\s++|\s++(?=,))*+")  # a space beside a comma does not end one
_STEP_DEGREES = 5  # between neighbours in any likely line
_UNREAD = {
    "networklink": "network link",
    "groundoverlay": "image overlay",
    "photooverlay": "image overlay",
    "screenoverlay": "image overlay",
}
_HTML_TAG = r"(?i)</?(?:a|b|i|u|p|br|hr|div|span|font|img|em|strong|ul|ol|li|h\d|t[rdh]|table|tbody|html|head|body|meta|center)\b[^<>]*>"  # noqa: E501


def read(
    root: Element, result: ImportResult, photo: Callable[[str], bytes | None] = lambda _: None
) -> None:
    """`photo` finds an image that a description refers to, in the archive that holds the KML."""
    styles = _styles(root)
    for placemark, folder in _placemarks(root, "", result):
        description = text_of(placemark, "description")
        head = description[: 10 * limits.NOTES_CHARACTERS]
        sources = re.findall(r"""(?i)<img\b[^<>]{0,200}?src=["']([^"'<>]+)""", head)
        photos = [data for s in sources[: limits.FEATURE_PHOTOS] if (data := photo(s))]
        for _ in sources[len(photos) :]:
            result.leave_out("picture", "not in the file, or not fit to be a photo")
        shared = styles.get(text_of(placemark, "styleurl").rpartition("#")[2], {})
        add = partial(
            result.add,
            id=placemark.get("id"),
            name=text_of(placemark, "name"),
            notes=_plain(head),
            folder=folder,
            properties=_extended_data(placemark),
            photos=photos,
        )
        _read_placemark(placemark, result, shared | _colours(placemark), add)


def _placemarks(
    parent: Element, folder: str, result: ImportResult
) -> Iterator[tuple[Element, str]]:
    for child in parent:
        if child.tag == "placemark":
            yield child, folder
        elif child.tag == "folder":
            yield from _placemarks(child, text_of(child, "name") or folder, result)
        elif child.tag == "document":
            yield from _placemarks(child, folder, result)
        elif child.tag in _UNREAD:
            result.leave_out(_UNREAD[child.tag])


def _read_placemark(
    placemark: Element, result: ImportResult, colours: dict[str, str], add: Callable[..., None]
) -> None:
    when = text_of(placemark, "timestamp/when")
    markers = [p for shape in placemark.iter("point") for p in _points(shape, result, when) if p]
    lines = [_points(shape, result) for shape in placemark.iter("linestring")]
    lines += [_points(shape, result) for shape in placemark.findall("linearring")]
    lines += [_track(shape, result) for shape in placemark.iter("track")]
    rings: list[list[Point | None]] = []
    holes = []
    for polygon in placemark.iter("polygon"):
        for side in ("outerboundaryis", "innerboundaryis"):
            for ring in polygon.findall(f"{side}/linearring"):
                if side == "innerboundaryis":
                    holes.append(len(rings))
                rings.append(_points(ring, result))
    if rings:
        colour = colours.get("linestyle") or colours.get("polystyle")
        add("area", rings, holes=holes, colour=colour)
    if lines:
        add("line", lines, colour=colours.get("linestyle"))
    for marker in markers:
        add("marker", [[marker]], colour=colours.get("iconstyle"))
    if not (markers or lines or rings):
        result.leave_out("placemark", "with no geometry")


def _points(shape: Element, result: ImportResult, when: str = "") -> list[Point | None]:
    tuples = ("".join(found[0].split()) for found in _TUPLE.finditer(text_of(shape, "coordinates")))
    return [_point(numbers, result, when) for text in tuples for numbers in _split(text, result)]


def _split(text: str, result: ImportResult) -> list[list[str]]:
    """The positions in a tuple. Some programs put commas between positions too."""
    numbers = text.rstrip(",").split(",", 3 * limits.FILE_POINTS)
    if len(numbers) <= 3:
        return [numbers]
    width = min((3, 2, 4), key=partial(_stride, numbers))
    leaps = _stride(numbers, width) > _STEP_DEGREES
    if leaps and len(numbers) <= 6 and "." not in text:
        result.remark("Its coordinates were read with decimal commas")
        return [[".".join(numbers[at : at + 2]) for at in range(0, len(numbers), 2)]]
    if leaps and len(numbers) < 6:
        width = len(numbers)
    whole = len(numbers) - (len(numbers) % width == 1)
    positions = [numbers[at : min(at + width, whole)] for at in range(0, whole, width)]
    spare = len(numbers) - sum(len(position[:3]) for position in positions)
    result.leave_out("number", "left over in its coordinates", spare)
    if len(positions) > 1:
        result.remark(f"Coordinates with only commas between them were read {width} at a time")
    return positions


def _stride(numbers: list[str], width: int) -> float:
    """The usual step between positions of that many numbers. The right width makes it short."""
    sample = [number(text) or 0.0 for text in numbers[:120]]
    spots = list(zip(sample[::width], sample[1::width], strict=False))
    steps = [math.dist(a, b) for a, b in pairwise(spots)]
    return sum(steps) / len(steps) if steps else math.inf


def _track(track: Element, result: ImportResult) -> list[Point | None]:
    if arrays := [each.get("name", "") for each in track.iter("simplearraydata")]:
        result.remark(f"Left out of its track points: {wording.listing(arrays, most=8)}")
    pairs = zip_longest(track.findall("coord"), track.findall("when"))
    return [
        _point(coord.text.replace(",", " ").split(None, 3), result, getattr(when, "text", None))
        for coord, when in pairs
        if coord is not None and coord.text and coord.text.strip()  # an empty one is no fix
    ]


def _point(numbers: list[str], result: ImportResult, when: str | None) -> Point | None:
    lon, lat, altitude, *_ = [*numbers, "", "", ""]
    # Google Earth writes 0 for whatever lies on the ground.
    return result.point(lat, lon, None if altitude == "0" else altitude, when)


def _styles(root: Element) -> dict[str, dict[str, str]]:
    styles = {style.get("id", ""): _colours(style) for style in root.iter("style")}
    for choice in root.iter("stylemap"):
        for pair in choice.findall("pair"):
            if text_of(pair, "key") == "normal":
                target = text_of(pair, "styleurl").rpartition("#")[2]
                styles[choice.get("id", "")] = styles.get(target, {}) | _colours(pair)
    styles.pop("", None)
    return styles


def _colours(element: Element) -> dict[str, str]:
    colours = {}
    for part in ("iconstyle", "linestyle", "polystyle"):
        abgr = text_of(element, f".//{part}/color").lstrip("#").lower()
        if len(abgr) == 8 and abgr[2:] != "ffffff":  # white means no tint
            colours[part] = abgr[6:8] + abgr[4:6] + abgr[2:4]
    return colours


def _extended_data(placemark: Element) -> dict[str, str]:
    data = {e.get("name", ""): text_of(e, "value") for e in placemark.findall("extendeddata/data")}
    simple = placemark.findall("extendeddata/schemadata/simpledata")
    return data | {e.get("name", ""): (e.text or "").strip() for e in simple}


def _plain(description: str) -> str:
    if not re.search(_HTML_TAG, description):
        return description
    broken = re.sub(r"(?i)<br\b[^<>]*>|</(?:p|div|tr|li|h\d)>", "\n", description)
    text = re.sub(_HTML_TAG, "", re.sub(r"(?i)</t[dh]>", " ", broken))
    lines = html.unescape(re.sub(r"&#\d{9,}", "", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())

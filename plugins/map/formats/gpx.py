"""GPX 1.0 and 1.1 in, 1.1 out.

GPX has no areas, folders or ids. An area goes out as a closed track, and an extension holds the
rest, so that an export dropped back on its map is recognised.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from html import escape
from typing import Any
from xml.etree.ElementTree import Element

from live_objects import wording
from plugins.map.features import Feature
from plugins.map.formats.result import ImportResult, iso_time, xml_safe
from plugins.map.formats.xml_tree import text_of
from plugins.map.geodesy import Point

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="Muster" xmlns="http://www.topografix.com/GPX/1/1"
  xmlns:style="http://www.topografix.com/GPX/gpx_style/0/2" xmlns:muster="urn:muster:gpx:1">
"""


def read(root: Element, result: ImportResult) -> None:
    unread: set[str] = set()

    def point(element: Element) -> Point | None:
        place = element.get("lat"), element.get("lon")
        if element.tag == "trkpt":
            unread.update(e.tag for e in element.iter() if (e.text or "").strip())
        return result.point(*place, element.findtext("ele"), element.findtext("time"))

    for item in root:
        if item.tag == "wpt":
            if position := point(item):
                result.add("marker", [[position]], symbol=text_of(item, "sym"), **_details(item))
        elif item.tag == "rte":
            stops = item.findall("rtept")
            # Garmin puts the road between two stops inside the first.
            way = [point(p) for stop in stops for p in (stop, *stop.iter("rpt"))]
            result.add("line", [way], **_details(item))
            result.leave_out("name", "of a route's stops", len(item.findall("rtept/name")))
        elif item.tag == "trk":
            segments = [item, *item.findall("trkseg")]  # some loggers leave out <trkseg>
            parts = [[point(p) for p in segment.findall("trkpt")] for segment in segments]
            holes = [i for i, part in enumerate(segments) if part.find("*/hole") is not None]
            if text_of(item, "extensions/kind") == "area":
                result.add("area", parts, holes=holes, **_details(item))
            else:
                result.add("line", parts, **_details(item))
    if unread := unread - {"ele", "time"}:
        result.remark(f"Left out of its track points: {wording.listing(sorted(unread), most=8)}")


def _details(item: Element) -> dict[str, Any]:
    colour = text_of(item, "extensions//color") or text_of(item, "extensions//displaycolor")
    notes = dict.fromkeys(filter(None, [text_of(item, "desc"), text_of(item, "cmt")]))
    link = item.find("link")
    extra = {tag: text_of(item, tag) for tag in ("type", "src", "url")}
    extra["link"] = "" if link is None else link.get("href", "")
    return {
        "properties": {key: value for key, value in extra.items() if value},
        "id": text_of(item, "extensions/id"),
        "name": text_of(item, "name"),
        "notes": "\n".join(notes),
        "colour": colour[-6:] if colour.startswith("#") and len(colour) == 9 else colour,
        "folder": text_of(item, "extensions/folder"),
    }


def write(features: Iterable[Feature]) -> Iterator[str]:
    yield _HEAD
    # The schema wants all waypoints before any track.
    for feature in sorted(features, key=lambda feature: feature.kind != "marker"):
        about = _tag("name", feature.name) + _tag("desc", feature.notes)
        if feature.kind == "marker":
            about += _tag("sym", feature.symbol) + _extensions(feature)
            yield _point("wpt", feature.position, about)
            continue
        yield f"<trk>{about}{_extensions(feature)}\n"
        for index, part in enumerate(feature.parts):
            points = (*part, part[0]) if feature.kind == "area" else part
            hole = "<extensions><muster:hole/></extensions>" if index in feature.holes else ""
            yield f"<trkseg>\n{''.join(_point('trkpt', p) for p in points)}{hole}</trkseg>\n"
        yield "</trk>\n"
    yield "</gpx>\n"


def _extensions(feature: Feature) -> str:
    inner = _tag("muster:id", feature.id) + _tag("muster:folder", feature.folder)
    if feature.kind == "area":
        inner += _tag("muster:kind", "area")
    if feature.kind == "marker":
        inner += _tag("muster:color", feature.colour)
    elif feature.colour:
        inner += f"<style:line>{_tag('style:color', feature.colour[1:])}</style:line>"
    return f"<extensions>{inner}</extensions>"


def _point(tag: str, point: Point, more: str = "") -> str:
    inner = "" if point.altitude is None else f"<ele>{_decimal(point.altitude)}</ele>"
    if point.time is not None:
        inner += f"<time>{iso_time(point.time)}</time>"
    lon = -180.0 if point.lon == 180 else point.lon  # the schema stops short of 180
    return f'<{tag} lat="{_decimal(point.lat)}" lon="{_decimal(lon)}">{inner}{more}</{tag}>\n'


def _decimal(value: float) -> str:
    """Every digit, and no exponent, which the schema forbids."""
    return f"{Decimal(repr(value)):f}"


def _tag(tag: str, text: str) -> str:
    return f"<{tag}>{escape(xml_safe(text), quote=False)}</{tag}>" if text else ""

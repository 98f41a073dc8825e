"""GeoJSON in and out, with simplestyle colours and CalTopo's titles, folders and times."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from live_objects import LimitExceeded, MusterError, report_progress
from plugins.map import limits
from plugins.map.features import Feature
from plugins.map.formats.result import ImportResult, iso_time, number
from plugins.map.geodesy import Point, is_clockwise

# Each detail of a feature, and the properties that may hold it, best first.
_DETAILS = {
    "name": ("title", "name", "label"),
    "notes": ("description", "desc", "notes"),
    "symbol": ("marker-symbol", "sym"),
    "folder": ("folder",),
}
_LIKE_A_NAME = re.compile(r"(?i)(?:.*[ _])?(?:nom|nombre|nome|naam|navn|namn)|.*name|name.*")
_BETWEEN_RECORDS = re.compile(r"(?:[\s\x1e\x1a\x00]+|//.*|```\w*)*+")  # with comments and fences


def read(text: str, result: ImportResult) -> None:
    if sum(map(text.count, ",[{")) > limits.JSON_VALUES:  # parsed, it would take gigabytes
        raise LimitExceeded(
            f"It has over {limits.JSON_VALUES:,} JSON values, and a file can have "
            f"{limits.FILE_POINTS:,} points. Split it up."
        )
    items = [
        (item, _system(document)) for document in _documents(text) for item in _items(document)
    ]
    folders = {
        str(item.get("id")): str(properties.get("title") or "")
        for item, _ in items
        if (properties := _properties(item)).get("class") == "Folder"
    }
    in_use = None
    for index, (item, around) in enumerate(items):
        if index % 1024 == 0:
            report_progress(index, len(items))
        geometry = item.get("geometry") if "geometry" in item or _is(item, "feature") else item
        properties = _properties(item)
        if geometry is None:
            if properties.get("class") != "Folder":
                result.leave_out("item", "with no position")
            continue
        if (system := _system(geometry) or _system(item) or around) != in_use:
            result.use_system(in_use := system)
        details = _take_details(properties)
        details["folder"] = folders.get(str(properties.pop("folderId", "")), details["folder"])
        times = _take_times(properties)
        _read_geometry(geometry, result, properties, times, details | {"id": item.get("id")}, 0)


def add_row(
    geometry: object,
    attributes: Mapping[str, object],
    layer: str,
    result: ImportResult,
    time: str | None = None,
) -> None:
    """A row of a GIS layer, in which a column such as TRAIL_NAME may be all the name there is."""
    if geometry is None:
        result.leave_out("item", "with no position")
        return
    properties = {key: _plain(value) for key, value in attributes.items()}
    details = _take_details(properties)
    names = (v for k, v in properties.items() if isinstance(v, str) and _LIKE_A_NAME.fullmatch(k))
    details["name"] = details["name"] or next(filter(None, names), "")
    details["folder"] = details["folder"] or layer
    _read_geometry(geometry, result, properties, iter([time]) if time else None, details, 0)


def _plain(value: object) -> object:
    fit = math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int | None)
    return value if fit else str(value)


def _system(member: object) -> str:
    """The coordinate system that it names, as GeoJSON could until 2016. No link is followed."""
    if not isinstance(member, dict) or not (crs := member.get("crs")):
        return ""
    about = _properties(crs) if isinstance(crs, dict) else {"name": crs}
    return str(next(filter(None, map(about.get, ("name", "code", "urn", "href"))), ""))


def _documents(text: str) -> Iterator[object]:
    """One JSON value, or one after another, as in GeoJSON sequences."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN_RECORDS.match(text, at)) and gap.end() < len(text):
        try:
            document, at = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise MusterError(f"Its JSON is broken at line {error.lineno}: {error.msg}.") from None
        except (RecursionError, ValueError):
            raise LimitExceeded("Its JSON is nested too deeply, or has endless numbers.") from None
        yield document


def _items(document: object) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        if _is(document, "topology"):
            raise MusterError("It is TopoJSON. Export it as GeoJSON.")
        document = document.get("features", [document])
    if not isinstance(document, list) or not all(
        isinstance(item, dict) and ("type" in item or "geometry" in item) for item in document
    ):
        raise MusterError("It is JSON but not GeoJSON: it holds no list of features.")
    return document


def _is(item: dict[str, Any], kind: str) -> bool:
    return isinstance(item.get("type"), str) and item["type"].lower() == kind


def _properties(item: dict[str, Any]) -> dict[str, Any]:
    properties = item.get("properties")
    return dict(properties) if isinstance(properties, dict) else {}


def _take_details(properties: dict[str, Any]) -> dict[str, Any]:
    return {key: _take(properties, names) for key, names in _DETAILS.items()}


def _take(properties: dict[str, Any], names: tuple[str, ...]) -> str:
    """The first of these that has a value, in any case. Its copies are removed with it."""
    if not (keys := _keys(tuple(properties), names)):
        return ""
    values = (properties[key] for key in keys if isinstance(properties[key], str | int | float))
    value = next((value for value in values if value != ""), "")
    for key in keys:
        if properties[key] in (value, "", None):
            del properties[key]
    return str(value)


@lru_cache(maxsize=64)  # a file's features mostly have the same keys
def _keys(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    return [key for name in names for key in keys if key.lower() == name]


def _take_times(properties: dict[str, Any]) -> Iterator[object] | None:
    """The time of each position in turn, from where converters of GPX put them."""
    extra = properties.pop("coordinateProperties", None)
    times = properties.pop("coordTimes", extra.get("times") if isinstance(extra, dict) else None)
    if not times:
        return None
    parts = [t if isinstance(t, list) else [t] for t in _list(times)]
    return (time if isinstance(time, str) else None for part in parts for time in part)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _read_geometry(
    geometry: object,
    result: ImportResult,
    properties: dict[str, Any],
    times: Iterator[object] | None,
    details: dict[str, Any],
    depth: int,
) -> None:
    def points(positions: object) -> list[Point | None]:
        given = _list(positions)
        if times is None and len(given) > 2 and (line := result.plain_line(given)):
            return line
        return [_point(_list(each), times and next(times, None), result) for each in given]

    def style(*names: str) -> dict[str, Any]:
        rest = dict(properties)
        return details | {"colour": _take(rest, (*names, "color", "colour")), "properties": rest}

    if depth > limits.GEOMETRY_DEPTH:
        raise LimitExceeded(f"Its geometry is nested more than {limits.GEOMETRY_DEPTH} deep.")
    shape = geometry if isinstance(geometry, dict) else {}
    kind = str(shape.get("type")).lower()
    members = _list(shape.get("coordinates")) if "multi" in kind else [shape.get("coordinates")]
    match kind.removeprefix("multi"):
        case "point":
            for point in filter(None, points(members)):
                result.add("marker", [[point]], **style("marker-color"))
        case "linestring":
            result.add("line", map(points, members), **style("stroke"))
        case "polygon":
            rings = [(i > 0, ring) for polygon in members for i, ring in enumerate(_list(polygon))]
            holes = [index for index, (inner, _) in enumerate(rings) if inner]
            parts = [points(ring) for _, ring in rings]
            result.add("area", parts, holes=holes, **style("stroke", "fill"))
        case "geometrycollection":
            for inner in _list(shape.get("geometries")):
                _read_geometry(inner, result, properties, times, details, depth + 1)
        case _:
            result.leave_out("feature", "with an unknown kind of geometry")


def _point(position: list[Any], time: object, result: ImportResult) -> Point | None:
    if len(position) == 2:
        return result.point(position[1], position[0], None, time)
    lon, lat, *rest = [*position[:4], None, None, None, None]
    altitude, stamp = map(number, rest[:2])
    # CalTopo adds a time in milliseconds, and writes 0, 0 when it knows no height or time.
    if altitude == 0 and stamp == 0:
        altitude = None
    if stamp is not None and 1e8 < stamp < 1e14:
        time = stamp / 1000 if stamp > 1e11 else stamp
    return result.point(lat, lon, altitude, time)


def write(features: Iterable[Feature], about: Mapping[str, object]) -> Iterator[str]:
    """A feature collection, a feature a line, with `about` as further members."""
    yield _json({"type": "FeatureCollection", **about})[:-1] + ', "features": ['
    for index, feature in enumerate(features):
        yield ("," if index else "") + "\n" + _json(_feature(feature))
    yield "\n]}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _feature(feature: Feature) -> dict[str, object]:
    parts = [_written_part(feature, index) for index in range(len(feature.parts))]
    members: list[Any] = [[_position(point) for point in part] for part in parts]
    if feature.kind == "marker":
        members = members[0]
    elif feature.kind == "area":
        rings, members = members, []
        for index, ring in enumerate(rings):
            if index in feature.holes:
                members[-1].append(ring)
            else:
                members.append([ring])
    kind = {"marker": "Point", "line": "LineString", "area": "Polygon"}[feature.kind]
    details = {
        "title": feature.name,
        "name": feature.name,
        "description": feature.notes,
        "folder": feature.folder,
        "marker-symbol": feature.symbol,
        "marker-color" if feature.kind == "marker" else "stroke": feature.colour,
        "fill": feature.colour if feature.kind == "area" else "",
    }
    properties = dict(feature.properties)
    for key, value in details.items():
        if value and not (key in ("name", "fill") and key in properties):
            properties[key] = value
    if any(point.time is not None for part in parts for point in part):
        times = [[None if p.time is None else iso_time(p.time) for p in part] for part in parts]
        properties["coordinateProperties"] = {"times": times if len(times) > 1 else times[0]}
    geometry = {"type": kind, "coordinates": members[0]}
    if len(members) > 1:
        geometry = {"type": f"Multi{kind}", "coordinates": members}
    return {"type": "Feature", "id": feature.id, "properties": properties, "geometry": geometry}


def _written_part(feature: Feature, index: int) -> tuple[Point, ...]:
    """As RFC 7946 requires: lines of two points or more, and closed, right-handed rings."""
    part = feature.parts[index]
    if feature.kind == "area":
        ring = (*part, part[0])
        return ring if is_clockwise(part) == (index in feature.holes) else ring[::-1]
    return part * 2 if feature.kind == "line" and len(part) == 1 else part


def _position(point: Point) -> list[float]:
    return [point.lon, point.lat, *([] if point.altitude is None else [point.altitude])]

"""GeoJSON in and out, with simplestyle colours and CalTopo's titles, folders and times."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from live_objects import LimitExceeded, MusterError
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
_DEGREES = re.compile(r"(?i)CRS:?84|\b(4326|4979|4269|4258|4283)$")  # all within metres of WGS 84
_BETWEEN_RECORDS = re.compile(r"(?:[\s\x1e\x1a\x00]+|//.*|```\w*)*+")  # with comments and fences


def read(text: str, result: ImportResult) -> None:
    if sum(map(text.count, ",[{")) > limits.JSON_VALUES:  # parsed, it would take gigabytes
        raise LimitExceeded(
            f"It has over {limits.JSON_VALUES:,} JSON values, and a file can have "
            f"{limits.FILE_POINTS:,} points. Split it up."
        )
    items = [item for document in _documents(text) for item in _items(document)]
    folders = {
        str(item.get("id")): str(properties.get("title") or "")
        for item in items
        if (properties := _properties(item)).get("class") == "Folder"
    }
    for item in items:
        geometry = item.get("geometry") if "geometry" in item or _is(item, "feature") else item
        if geometry is None:
            if _properties(item).get("class") != "Folder":
                result.leave_out("item", "with no position")
            continue
        properties = _properties(item)
        details: dict[str, Any] = {key: _take(properties, names) for key, names in _DETAILS.items()}
        details["folder"] = folders.get(str(properties.pop("folderId", "")), details["folder"])
        times = _take_times(properties)
        _read_geometry(geometry, result, properties, times, details | {"id": item.get("id")}, 0)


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
        crs = document.get("crs")
        system = str(_properties(crs).get("name", "")) if isinstance(crs, dict) else ""
        if system and not _DEGREES.search(system):
            raise MusterError(f"Its coordinates are in {system:.60}. Export it as WGS 84.")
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


def _take(properties: dict[str, Any], names: Iterable[str]) -> str:
    """The first of these that has a value, in any case. Its copies are removed with it."""
    keys = [key for name in names for key in properties if key.lower() == name]
    values = (properties[key] for key in keys if isinstance(properties[key], str | int | float))
    value = next((value for value in values if value != ""), "")
    for key in keys:
        if properties[key] in (value, "", None):
            del properties[key]
    return str(value)


def _take_times(properties: dict[str, Any]) -> Iterator[object]:
    """The time of each position in turn, from where converters of GPX put them."""
    extra = properties.pop("coordinateProperties", None)
    times = properties.pop("coordTimes", extra.get("times") if isinstance(extra, dict) else None)
    parts = [t if isinstance(t, list) else [t] for t in _list(times)]
    return (time if isinstance(time, str) else None for part in parts for time in part)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _read_geometry(
    geometry: object,
    result: ImportResult,
    properties: dict[str, Any],
    times: Iterator[object],
    details: dict[str, Any],
    depth: int,
) -> None:
    def points(positions: object) -> list[Point | None]:
        return [_point(_list(position), next(times, None), result) for position in _list(positions)]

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

"""Maps: shared markers, lines and areas over offline base maps, with live positions."""

import re

from live_objects import ENCODING, Plugin, Reader, View, Writer, decode_text
from plugins.feed import recordings
from plugins.map.coordinates import format_place, parse_place
from plugins.map.features import Feature
from plugins.map.formats.headings import find_columns
from plugins.map.geodesy import Point
from plugins.map.ground.readers import READERS as BASE_MAP_READERS
from plugins.map.model import SharedMap
from plugins.map.options import CRS, DELIMITER, LAYERS, PRINTING

__all__ = ["Feature", "Point", "SharedMap", "format_place", "parse_place", "plugin"]

_SUFFIXES = (".gpx", ".kml", ".kmz", ".geojson", ".geojsonl", ".geojsons")
_XML_ROOT = re.compile(r"\s*(?:<[?!][^<>]*>\s*)*<(?:\w+:)?(?:gpx|kml)\b")
_JSON_TYPE = re.compile(
    r'"type"\s*:\s*"(?:Feature(?:Collection)?"|\w+"\s*,\s*"coordinates")|"geometry"\s*:\s*\{'
)
_SHAPEFILE_MEMBER = re.compile(rb"(?is)PK\x03\x04.{26}[^\0]{1,260}?\.(?:shp|shx|dbf|prj|cpg|sbn)")


def _fits_features(name: str, head: bytes) -> float:
    if head.startswith(b"PK"):
        return 0.9 if name.lower().endswith(_SUFFIXES) or b"doc.kml" in head[:64] else 0.0
    text = decode_text(head)[0].lstrip(" \t\n\x1e")
    if _XML_ROOT.match(text) or (
        text.startswith(("{", "[", "//", "```")) and _JSON_TYPE.search(text)
    ):
        return 0.95
    return 0.8 if name.lower().endswith(_SUFFIXES) else 0.0


def _fits_shapefile(name: str, head: bytes) -> float:
    if name.lower().endswith(".shp"):
        return 0.9  # not by its first bytes, which its .shx shares
    return 0.85 if name.lower().endswith(".zip") and _SHAPEFILE_MEMBER.search(head) else 0.0


def _fits_geopackage(name: str, head: bytes) -> float:
    marked = head[68:72] in (b"GPKG", b"GP10", b"GP11") or b"gpkg_contents" in head
    return (
        0.95
        if head.startswith(b"SQLite format 3") and marked
        else 0.8 * name.lower().endswith(".gpkg")
    )


def _fits_points(name: str, head: bytes) -> float:
    """Below a table's score: it is a map when one is asked for, or it is dropped on one."""
    listed = name.lower().endswith((".csv", ".tsv", ".txt"))
    return 0.05 if listed and find_columns(decode_text(head)[0]) else 0.0


plugin = Plugin(
    types=[SharedMap],
    views=[
        View("map", "Map", "plugins.map.view.map_view:MapView", paper="plugins.map.view.paper:draw")
    ],
    readers=[
        Reader(
            "map",
            "GPX, KML or GeoJSON",
            "plugins.map.reading:read_features",
            suffixes=_SUFFIXES,
            fits=_fits_features,
            options=[ENCODING, CRS],
        ),
        Reader(
            "map",
            "Shapefile",
            "plugins.map.reading:read_shapefile",
            suffixes=(".shp", ".zip"),
            fits=_fits_shapefile,
            sift="plugins.map.formats.shapefile:without_sidecars",
            options=[LAYERS, ENCODING, CRS],
        ),
        Reader(
            "map",
            "GeoPackage",
            "plugins.map.reading:read_geopackage",
            suffixes=(".gpkg",),
            fits=_fits_geopackage,
            options=[LAYERS, CRS],
        ),
        Reader(
            "map",
            "Track of a watch or a drone",
            "plugins.map.reading:read_recording",
            suffixes=recordings.SUFFIXES,
            fits=lambda name, head: 0.8 if recordings.kind_of(head) else 0.0,
            options=recordings.OPTIONS,
        ),
        Reader(
            "map",
            "Named points",
            "plugins.map.reading:read_points",
            suffixes=(".csv", ".tsv", ".txt"),
            fits=_fits_points,
            options=[DELIMITER, ENCODING, CRS],
        ),
        *BASE_MAP_READERS,
    ],
    writers=[
        Writer("map", "geojson", ".geojson", "plugins.map.writing:write_geojson"),
        Writer("map", "gpx", ".gpx", "plugins.map.writing:write_gpx"),
        Writer(
            "map", "pdf", ".pdf", "plugins.map.view.sheets.printout:write_pdf", options=PRINTING
        ),
    ],
)

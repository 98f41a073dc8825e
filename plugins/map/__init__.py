"""Maps: shared markers, lines and areas over offline base maps, with live positions."""

import re

from live_objects import ENCODING, Plugin, Reader, View, Writer, decode_text
from plugins.map.coordinates import format_place, parse_place
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.model import SharedMap

__all__ = ["Feature", "Point", "SharedMap", "format_place", "parse_place", "plugin"]

_SUFFIXES = (".gpx", ".kml", ".kmz", ".geojson", ".geojsonl", ".geojsons")
_XML_ROOT = re.compile(r"\s*(?:<[?!][^<>]*>\s*)*<(?:\w+:)?(?:gpx|kml)\b")
_JSON_TYPE = re.compile(
    r'"type"\s*:\s*"(?:Feature(?:Collection)?"|\w+"\s*,\s*"coordinates")|"geometry"\s*:\s*\{'
)


def _fits_features(name: str, head: bytes) -> float:
    if head.startswith(b"PK"):
        return 0.9 if name.lower().endswith(_SUFFIXES) or b"doc.kml" in head[:64] else 0.0
    text = decode_text(head)[0].lstrip(" \t\n\x1e")
    if _XML_ROOT.match(text) or (
        text.startswith(("{", "[", "//", "```")) and _JSON_TYPE.search(text)
    ):
        return 0.95
    return 0.8 if name.lower().endswith(_SUFFIXES) else 0.0


def _fits_base_map(name: str, head: bytes) -> float:
    tiles = head.startswith(b"SQLite format 3") and b"tile_column" in head
    return 0.9 if tiles or name.lower().endswith(".mbtiles") else 0.0


plugin = Plugin(
    types=[SharedMap],
    views=[View("map", "Map", "plugins.map.view.map_view:MapView")],
    readers=[
        Reader(
            "map",
            "GPX, KML or GeoJSON",
            "plugins.map.reading:read_features",
            suffixes=_SUFFIXES,
            fits=_fits_features,
            options=[ENCODING],
        ),
        Reader(
            "map",
            "MBTiles base map",
            "plugins.map.reading:read_base_map",
            suffixes=(".mbtiles",),
            fits=_fits_base_map,
        ),
    ],
    writers=[
        Writer("map", "geojson", ".geojson", "plugins.map.writing:write_geojson"),
        Writer("map", "gpx", ".gpx", "plugins.map.writing:write_gpx"),
    ],
)

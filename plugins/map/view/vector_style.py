"""Muster's look for vector tiles: quiet, so that the team's own drawing stands out.

It knows the layers of Protomaps and OpenMapTiles, and those of Shortbread and Mapbox Streets that
are alike. Any other layer is drawn plainly, by its geometry.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from plugins.map.formats.mvt import LINE, POINT, POLYGON

# In the light theme, and in the dark one.
COLOURS = {
    "land": ("#f4f3ee", "#22252b"),
    "water": ("#bcd9ec", "#182f45"),
    "stream": ("#8fbfe0", "#2f5a80"),
    "shore": ("#a3c4db", "#2b4660"),
    "wood": ("#d3e4c6", "#213227"),
    "grass": ("#e2ecd5", "#242f27"),
    "farm": ("#eeeedd", "#282a27"),
    "sand": ("#eee7d3", "#2f2d28"),
    "ice": ("#fbfdff", "#323842"),
    "town": ("#eae7e2", "#282b32"),
    "building": ("#d9d4cd", "#363a43"),
    "contour": ("#d3c2a5", "#443f36"),
    "casing": ("#cfcac1", "#1a1c21"),
    "street": ("#ffffff", "#444955"),
    "road": ("#fdf1c4", "#5c5c58"),
    "highway": ("#f5cf94", "#77684c"),
    "path": ("#96714f", "#a58a6c"),
    "rail": ("#a3a3a8", "#5d616b"),
    "boundary": ("#b5a6bd", "#655c75"),
    "other": ("#7f8aa3", "#8590a8"),
    "name": ("#454852", "#c3c7d1"),
    "small name": ("#686b74", "#9a9fab"),
    "water name": ("#3d6f99", "#79a7cf"),
}


class Look(NamedTuple):
    order: int
    colour: str
    width: float = 0  # none for a fill
    dashed: bool = False
    opacity: float = 1


class Name(NamedTuple):
    rank: float  # the lowest is placed first
    style: str
    dot: bool = False


def _table(groups: Mapping[str, str]) -> dict[str, str]:
    return {word: key for key, words in groups.items() for word in words.split()}


_ROLES = _table(
    {
        "earth": "earth",
        "cover": "landcover landuse natural park land sites landuse_overlay",
        "water": "water waterway ocean water_polygons water_lines physical_line",
        "water name": "water_name water_label marine_label waterway_label water_polygons_labels",
        "road": "roads transportation road streets transit aeroway bridge tunnel",
        "road name": "transportation_name road_label street_labels",
        "building": "buildings building",
        "boundary": "boundaries boundary admin",
        "contour": "contour contours",
        "place": "places place place_label place_labels country_label state_label",
        "peak": "mountain_peak mountain_peak_label physical_point",
        "poi": "pois poi poi_label aerodrome_label airport_label rail_station_label",
        "unseen": "housenumber housenum_label addresses hillshade mask barrier_line "
        "motorway_junction",
    }
)
_COVER = _table(
    {
        "wood": "wood forest",
        "grass": "grass grassland meadow park garden scrub heath wetland golf_course pitch "
        "cemetery recreation_ground village_green playground",
        "farm": "farmland farm crop agriculture orchard vineyard allotments",
        "sand": "sand beach barren bare_rock rock scree quarry",
        "ice": "ice glacier snow",
        "town": "residential urban_area commercial industrial retail school university college "
        "hospital railway aerodrome pedestrian parking military suburb neighbourhood",
    }
)
_WAYS = _table(
    {
        "highway": "highway motorway trunk motorway_link",
        "road": "major_road medium_road primary secondary tertiary main runway",
        "path": "path track footway cycleway bridleway steps",
        "rail": "rail transit major_rail minor_rail service_rail aerialway ferry",
    }
)
_ROADS = {"street": (30, 1.6), "road": (31, 2.6), "highway": (32, 3.4)}  # order; width at zoom 13
_PLACES = {"country": 0, "city": 2, "region": 3, "state": 3, "town": 4, "village": 6, "hamlet": 8}
Properties = Mapping[str, Any]


def is_known(layer: str) -> bool:
    return layer in _ROLES


def _kind(found: Properties) -> str:
    return str(next((found[k] for k in ("kind", "pmap:kind", "class", "type") if k in found), ""))


def _number(found: Properties, *keys: str, default: float = 0) -> float:
    value = next((found[key] for key in keys if key in found), default)
    return value if isinstance(value, int | float) and abs(value) < 1e12 else default


def looks(layer: str, shape: int, found: Properties, zoom: int) -> list[Look]:
    """`zoom` is that of tiles of 512 pixels."""
    role, kind = _ROLES.get(layer), _kind(found)
    if role is None:
        edge = Look(51, "other", 5 if shape == POINT else 1)
        return [Look(50, "other", opacity=0.15), edge] if shape == POLYGON else [edge]
    if shape == POLYGON:
        if role == "cover" and kind in _COVER:
            return [Look(2 if _COVER[kind] in ("town", "farm") else 3, _COVER[kind])]
        if role == "cover" and (layer == "park" or kind in ("national_park", "nature_reserve")):
            return [Look(1, "grass", opacity=0.6)]
        fills = {"water": Look(10, "water"), "building": Look(15, "building")}
        return [fills[role]] if role in fills else []
    if shape != LINE:
        return []
    growth = min(6.0, max(0.35, 1.45 ** (zoom - 13)))
    if role == "water":
        return [Look(9, "stream", max(0.8, min(4, growth * (2 if kind == "river" else 1))))]
    if role == "contour":
        return [Look(5, "contour", 1 if _number(found, "index", "nth_line") >= 5 else 0.6)]
    if role == "boundary":
        national = kind == "country" or _number(found, "admin_level", default=9) <= 2
        return (
            [] if found.get("maritime") else [Look(40, "boundary", 1 + national / 2, not national)]
        )
    if role != "road":
        return []
    if (way := _WAYS.get(kind, "street")) in ("path", "rail"):
        return [Look(25, way, min(1.6, max(0.9, growth)), way == "path" or kind == "ferry")]
    order, width = _ROADS[way]
    return [Look(20, "casing", width * growth + 1.2), Look(order, way, width * growth)]


def name(layer: str, shape: int, found: Properties, zoom: int) -> tuple[str, Name] | None:
    role, kind = _ROLES.get(layer), _kind(found)
    keys = ("name", "name:latin", "name:en", "NAME", "Name", "title", "label", "ref")
    text = next((str(found[key]) for key in keys if found.get(key)), "")
    if role == "contour" and shape == LINE and _number(found, "index", "nth_line") >= 5:
        return f"{_number(found, 'ele', 'height'):g}", Name(30, "small name")
    if not text or _number(found, "min_zoom", "pmap:min_zoom") > zoom + 1:
        return None
    if role == "place":
        detail = str(found.get("kind_detail", found.get("pmap:kind_detail", kind)))
        rank = _PLACES.get(kind, _PLACES.get(detail, 9))
        finer = _number(found, "rank", "min_zoom", "scalerank") / 100
        return text, Name(rank + finer, "name" if rank < 7 else "small name")
    if shape == POINT and (role == "peak" or kind in ("peak", "volcano")):
        height = _number(found, "ele", "elevation", "elevation_m")
        return text + f" {height:,.0f} m" * bool(height), Name(7, "small name", True)
    if role == "water name" or (role == "water" and shape != POLYGON):
        return text, Name(10, "water name")
    if role in ("road", "road name") and shape == LINE and zoom >= 11:
        return text, Name(11 if kind in _WAYS else 13, "small name")
    if role == "poi" and shape == POINT and zoom >= 13:
        return text, Name(20 + _number(found, "rank", "localrank") / 100, "small name", True)
    return (text, Name(15, "name", shape == POINT)) if role is None else None

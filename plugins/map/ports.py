"""A map's features as areas and as rows."""

from collections.abc import Iterable, Mapping, Sequence

from live_objects import Area, Column
from plugins.map.features import COLOURS, Feature
from plugins.map.geodesy import Point

COLUMNS = (
    Column("Name"),
    Column("Kind", "choice", choices=("marker", "line", "area")),
    Column("Latitude", "number"),
    Column("Longitude", "number"),
    Column("Length", "number", "m"),
    Column("Area", "number", "m²"),
    Column("Colour"),
    Column("Symbol"),
    Column("Folder"),
    Column("Notes"),
    Column("Swept", "number", "%"),
)
_COLOUR_NAMES = {code: name for name, code in COLOURS.items()}


def area_of(feature: Feature) -> Area:
    def contains(lat: float, lon: float) -> bool:
        return feature.contains(Point(lat, lon))

    return Area(feature.id, feature.name, feature.fingerprint, contains)


def rows_of(
    features: Iterable[Feature], shares: Mapping[str, float]
) -> tuple[Sequence[Column], Mapping[str, Mapping[str, object]]]:
    """Without the markers of wired rows, which could come round to it again."""
    own = sorted((each for each in features if not each.source), key=lambda f: (f.name, f.id))
    return COLUMNS, {feature.id: _row(feature, shares.get(feature.id)) for feature in own}


def _row(feature: Feature, share: float | None) -> dict[str, object]:
    row: dict[str, object] = {
        "Name": feature.name,
        "Kind": feature.kind,
        "Colour": _COLOUR_NAMES.get(feature.colour, feature.colour),
        "Symbol": feature.symbol,
        "Folder": feature.folder,
        "Notes": feature.notes,
        "Swept": None if share is None else round(100 * share, 1),
    }
    if feature.kind == "marker":
        lat, lon = feature.position[:2]
        return row | {"Latitude": f"{lat:.6f}", "Longitude": f"{lon:.6f}"}
    return row | {"Length": round(feature.length_m), "Area": round(feature.area_m2) or None}

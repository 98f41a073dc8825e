"""Fuzzes what a map reads: `python tests/fuzz/fuzz_map.py TARGET [CORPUS] -max_total_time=60`.

Targets: features (GPX, KML, GeoJSON, zips), points (CSV), recording (FIT, TCX, SRT), shapefile,
geopackage, wkb, system, mbtiles, coordinates, shapes. Anything but a MusterError is a failure, and
so is a feature that cannot be stored or exported.
"""

import json
import struct
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["plugins.map", "plugins.feed.recordings"]):
    from live_objects import MusterError
    from plugins.feed.reading.context import ParseContext
    from plugins.feed.recordings import fit, reader, srt, tcx  # noqa: F401 (to instrument them)
    from plugins.map import coordinates, shapes
    from plugins.map.formats import geojson, geopackage, gpx, points_csv, recording, shapefile
    from plugins.map.formats.mbtiles import TileFile
    from plugins.map.formats.projection import Projection
    from plugins.map.formats.result import ImportResult
    from plugins.map.formats.wkb import Wkb
    from plugins.map.geodesy import Point, on_earth
    from plugins.map.reading import parse_features


def export(features):
    json.loads("".join(geojson.write(features, {})).encode())
    ElementTree.fromstring("".join(gpx.write(features)).encode())


def features(data):
    with suppress(MusterError):
        check(parse_features(data))


@contextmanager
def reading(data):
    with tempfile.NamedTemporaryFile() as file, suppress(MusterError):
        file.write(data)
        file.flush()
        yield Path(file.name), (result := ImportResult())
        check(result)


def points(data):
    with reading(b"") as (_, result):
        points_csv.read(data, {}, result)


def recordings(data):
    with reading(data) as (path, result):
        list(reader.batches(path, ParseContext({})))
        recording.read(path, {}, result)


def shapefiles(data):
    """Its files come one after another, with "||" between."""
    parts = dict(zip((".shp", ".dbf", ".shx", ".prj", ".cpg"), data.split(b"||"), strict=False))
    with reading(b"") as (_, result):
        shapefile.read(parts.get, "", result)


def geopackages(data):
    with reading(data) as (path, result):
        geopackage.read(path, {}, result)


def wkb(data):
    with reading(b"") as (_, result):
        try:
            geometry = Wkb(data, 0).geometry()
        except (ValueError, struct.error):
            return
        geojson.add_row(geometry, {}, "", result)


def system(data):
    with suppress(MusterError):
        projection = Projection(data.decode(errors="ignore"))
        projection.place(500_000, 5_000_000, 1)
        projection.notes()


def check(result):
    result.notes()
    for feature in result.features:
        assert shapes.unpack(shapes.pack(feature)).parts == feature.parts
    export(result.features)


def mbtiles(data):
    with reading(data) as (path, _), closing(TileFile(path)) as tiles:
        tiles.tile(tiles.survey().min_zoom, 0, 0)


def places(data):
    try:
        place = coordinates.parse_place(data.decode(errors="ignore"), Point(46, -114))
    except MusterError:
        return
    assert on_earth(place.lat, place.lon)
    for style in coordinates.STYLES:
        coordinates.format_place(place, style)


def stored_shapes(data):
    if feature := shapes.unpack(data):
        export([feature])


if __name__ == "__main__":
    targets = {
        "features": features,
        "points": points,
        "recording": recordings,
        "shapefile": shapefiles,
        "geopackage": geopackages,
        "wkb": wkb,
        "system": system,
        "mbtiles": mbtiles,
        "coordinates": places,
        "shapes": stored_shapes,
    }
    target = targets[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()

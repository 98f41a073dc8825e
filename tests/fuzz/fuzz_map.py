"""Fuzzes what a map reads: `python tests/fuzz/fuzz_map.py TARGET [CORPUS] -max_total_time=60`.

Targets: features (GPX, KML, KMZ, GeoJSON), mbtiles, coordinates, shapes. Anything but a
MusterError is a failure, and so is a feature that cannot be stored or exported.
"""

import json
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["plugins.map"]):
    from live_objects import MusterError
    from plugins.map import coordinates, shapes
    from plugins.map.formats import geojson, gpx
    from plugins.map.formats.mbtiles import TileFile
    from plugins.map.geodesy import Point, on_earth
    from plugins.map.reading import parse_features


def export(features):
    json.loads("".join(geojson.write(features, {})).encode())
    ElementTree.fromstring("".join(gpx.write(features)).encode())


def features(data):
    try:
        result = parse_features(data)
        result.notes()
    except MusterError:
        return
    for feature in result.features:
        assert shapes.unpack(shapes.pack(feature)).parts == feature.parts
    export(result.features)


def mbtiles(data):
    with tempfile.NamedTemporaryFile() as file, suppress(MusterError):
        file.write(data)
        file.flush()
        with closing(TileFile(Path(file.name))) as tiles:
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
        "mbtiles": mbtiles,
        "coordinates": places,
        "shapes": stored_shapes,
    }
    target = targets[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()

"""Tracks and layers. A map holds 20,000 features, so its large files are small."""

import csv
import struct
import zipfile

from benchmarks.formats.case import Case

_TCX_POINT = """<Trackpoint><Time>2025-07-06T{clock}Z</Time><Position>
<LatitudeDegrees>{lat}</LatitudeDegrees><LongitudeDegrees>{lon}</LongitudeDegrees></Position>
<AltitudeMeters>1200.4</AltitudeMeters><HeartRateBpm><Value>120</Value></HeartRateBpm></Trackpoint>
"""
_CUE = """{n}
{clock},000 --> {clock},033
<font size="36">SrtCnt : {n}, DiffTime : 33ms
2025-07-06 {clock},774,808
[iso : 100] [shutter : 1/80.0] [fnum : 280] [ev : 0] [ct : 5744] [color_md : default] \
[latitude: {lat}] [longitude: {lon}] [altitude: 117.000000] </font>

"""


def _place(n):
    return round(46 + n % 1000 * 1e-4, 6), round(-114 + n // 1000 % 1000 * 1e-4, 6)


def _line(n):
    return [(700_000 + n + 10 * k, 5_100_000 + k * k) for k in range(20)]


def _write(path, size, form, head="", tail=""):
    with path.open("w") as file:
        file.write(head)
        for n in range(size // len(form) + 1):
            lat, lon = _place(n)
            clock = f"{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}"
            file.write(form.format(n=n + 1, clock=clock, lat=lat, lon=lon))
        file.write(tail)


def make_tcx(path, size):
    _write(path, size, _TCX_POINT, "<TrainingCenterDatabase>", "</TrainingCenterDatabase>")


def bare_tcx(path):
    from xml.etree import ElementTree

    for _, element in ElementTree.iterparse(path):
        if element.tag == "Trackpoint":
            element.clear()


def make_srt(path, size):
    _write(path, size, _CUE)


def bare_srt(path):
    """There is no library, so this finds the fields."""
    import re

    with path.open() as file:
        for line in file:
            re.findall(r"(\w+) ?: ?([^\s\]]+)", line)


def make_fit(path, size):
    from tests.plugins.map.files import fit

    path.write_bytes(fit((n, *_place(n), 120) for n in range(size // 14 + 1)))


def bare_fit(path):
    import fitdecode

    for _ in fitdecode.FitReader(path):
        pass


def make_shapefile(path, size):
    import pyproj

    from tests.plugins.map.files import shapefile_parts

    parts = shapefile_parts("line", ((f"Trail {n}", [[_line(n)]]) for n in range(size // 420 + 1)))
    with zipfile.ZipFile(path, "w") as archive:
        for suffix, data in (parts | {".prj": pyproj.CRS(32611).to_wkt("WKT1_ESRI")}).items():
            archive.writestr(f"trails{suffix}", data)


def bare_shapefile(path):
    import pyproj
    import shapefile

    transform = pyproj.Transformer.from_crs(32611, 4326).transform
    for each in shapefile.Reader(str(path)).iterShapeRecords():
        transform(*zip(*each.shape.points, strict=True))


def make_geopackage(path, size):
    from tests.plugins.map.files import geopackage

    lines = (sum(_line(n), ()) for n in range(size // 370 + 1))
    geopackage(path, {"trails": (32611, [struct.pack("<BII40d", 1, 2, 20, *xy) for xy in lines])})


def bare_geopackage(path):
    import sqlite3

    import pyproj
    import shapely

    transform = pyproj.Transformer.from_crs(32611, 4326).transform
    for row in sqlite3.connect(path).execute("SELECT * FROM trails"):
        transform(*shapely.get_coordinates(shapely.from_wkb(row[0][8:])).T)


def make_points(path, size):
    _write(path, size, "Site {n},Locked at night,{lat},{lon}\n", "name,description,lat,lon\n")


def bare_points(path):
    with path.open() as file:
        list(csv.reader(file))


_FEED = ("--type", "feed")
CASES = [
    Case("FIT", ".fit", make_fit, bare_fit, _FEED, most_mb=10),  # over a week, at 1 Hz
    Case("TCX", ".tcx", make_tcx, bare_tcx, _FEED),
    Case("DJI SRT", ".srt", make_srt, bare_srt, _FEED),
    Case("Zipped shapefile", ".zip", make_shapefile, bare_shapefile, most_mb=8),
    Case("GeoPackage", ".gpkg", make_geopackage, bare_geopackage, most_mb=7),
    Case("Named points", ".csv", make_points, bare_points, ("--type", "map"), most_mb=0.7),
]

"""Maps, and the files that they read."""

import json
import sqlite3
import zipfile
from contextlib import closing

from benchmarks.limits.objects import PNG
from benchmarks.limits.trial import CUT, MB, Trial, add, each, file, wide

POINT = {"type": "Point", "coordinates": [1, 2]}
KML = "<kml><Placemark><Point><coordinates>1,2</coordinates></Point></Placemark></kml>"


def features(chart):
    return len(chart.features)


def points(chart):
    return sum(feature.point_count for feature in chart.features.values())


def longest(field):
    return lambda chart: max((len(getattr(f, field)) for f in chart.features.values()), default=0)


def names_itself(chart):
    """For files in which the amount on trial leaves no trace, so that their marker tells it."""
    return max((int(feature.name) for feature in chart.features.values()), default=0)


def waypoint(n):
    return f'<wpt lat="1" lon="2"><name>{n}</name></wpt>'


def in_lines(n, opening, point, closing):
    for line, start in enumerate(range(0, n, 100_000)):
        yield opening.replace("NAME", str(line)) + point * min(100_000, n - start) + closing


def gpx_points(n):
    track = "<trk><name>NAME</name><trkseg>", '<trkpt lat="1.5" lon="2"/>', "</trkseg></trk>"
    return file("a.gpx", "<gpx>", *in_lines(n, *track), "</gpx>")


def kml_points(n):
    line = "<Placemark><LineString><coordinates>", "1,2 " * n, "</coordinates></LineString>"
    return file("a.kml", "<kml>", *line, "</Placemark></kml>")


def geojson_points(n):
    return file("a.geojson", '{"type":"LineString","coordinates":[', "[1,2]," * (n - 1), "[1,2]]}")


def markers(n):
    rows = (f'<wpt lat="{at / n:.6f}" lon="2"><name>P{at}</name></wpt>' for at in range(n))
    return file("a.gpx", "<gpx>", *rows, "</gpx>")


def geojson(geometry=POINT, **properties):
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return file("a.geojson", json.dumps(feature))


def collections(n):
    inner = '{"type":"GeometryCollection","geometries":[' * n + json.dumps(POINT) + "]}" * n
    return file("a.geojson", f'{{"type":"Feature","properties":{{"name":{n}}},"geometry":{inner}}}')


def padded_gpx(n):
    start = f"<gpx>{waypoint(n)}</gpx>"
    return file("a.gpx", start, " " * (min(n, 64 * MB) - len(start)), size=n)


def kmz(n, others=0, size=0):
    text = KML.replace("<Point>", f"<name>{n}</name><Point>")
    with zipfile.ZipFile("a.kmz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("doc.kml", text.ljust(size))
        for number in range(others):
            archive.writestr(str(number), b"", zipfile.ZIP_STORED)
    return "a.kmz"


def mbtiles(name="a", zoom=0, size=0):
    with closing(sqlite3.connect(path := file(f"{name}.mbtiles"))) as db, db:
        db.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        db.execute(
            "INSERT INTO tiles VALUES (?, 0, 0, ?)", (zoom, (PNG + name.encode()).ljust(size))
        )
        db.execute("CREATE TABLE metadata AS SELECT 'name' AS name, ? AS value", (str(size),))
    return path


def marker(chart):
    return next(iter(chart.features.values()), None) or chart.add_marker((1, 2))


async def photo_size(chart):
    return len(await chart.team.blobs.read(marker(chart).photos[0]))


# fmt: off
TRIALS = [
    Trial("map.file", "map", 64 * MB, "64 MB", padded_gpx, add, names_itself, few=100),
    Trial("map.kmz-size", "map", 64 * MB, "64 MB", lambda n: kmz(n, size=n), add, names_itself,
          far=256 * MB),
    Trial("map.kmz-files", "map", 10_000, "10,000 files", lambda n: kmz(n, others=n - 1), add,
          names_itself, far=50_000),
    Trial("map.points", "map", 500_000, "500,000 points", gpx_points, add, points, far=2_500_000),
    Trial("map.line-kml", "map", 200_000, "00,000 points", kml_points, add, points, far=16_000_000),
    Trial("map.line-geojson", "map", 200_000, "00,000 points", geojson_points, add, points,
          far=11_000_000),
    Trial("map.line", "map", 200_000, "200,000 points", lambda n: [(1, 2)] * n,
          lambda o, places: o.add_line(places), points),
    Trial("map.features", "map", 20_000, "20,000 features", markers, add, features, far=200_000),
    Trial("map.xml-depth", "map", 64, "64 deep",
          lambda n: file("a.gpx", "<gpx>", waypoint(n), "<a>" * (n - 1), "</a>" * (n - 1),
                         "</gpx>"),
          add, names_itself, far=1_000_000),
    Trial("map.xml-elements", "map", 3_000_000, "3,000,000",
          lambda n: file("a.gpx", "<gpx>", waypoint(n), "<a/>" * (n - 3), "</gpx>"), add,
          names_itself, far=16_000_000),
    Trial("map.collections", "map", 8, "8 deep", collections, add, names_itself, far=200),
    Trial("map.name", "map", 500, "500", wide, lambda o, text: o.add_marker((1, 2), text),
          longest("name")),
    Trial("map.notes", "map", 20_000, "20,000", wide,
          lambda o, text: o.add_marker((1, 2), notes=text), longest("notes")),
    Trial("map.name-in-file", "map", 500, CUT, lambda n: geojson(name=wide(n)), add,
          longest("name")),
    Trial("map.notes-in-file", "map", 20_000, CUT, lambda n: geojson(notes=wide(n)), add,
          longest("notes")),
    Trial("map.photos", "map", 24, "24 photos", range,
          each(lambda o, n: o.add_photo(marker(o), PNG + bytes(n))),
          lambda o: len(marker(o).photos), few=0),
    Trial("map.photo", "map", 32 * MB, "32 MB", lambda n: file("a.png", PNG, size=n),
          lambda o, path: o.add_photo(marker(o), path), photo_size, few=100),
    Trial("map.coordinate", "map", 120, "120 characters", lambda n: "1.5, 2.5".ljust(n),
          lambda o, text: o.add_marker(text, str(len(text))), names_itself),
    Trial("map.ring", "map", 1_000_000, "1,000 km", int,
          lambda o, radius: o.add_ring((1, 2), radius, str(radius)), names_itself),
    Trial("map.base-maps", "map", 16, "16 base maps", range,
          each(lambda o, n: add(o, mbtiles(str(n)))), lambda o: len(o.base_maps), few=0),
    Trial("map.tile", "map", 4 * MB - 100, "4 MB", lambda n: mbtiles(size=n), add,
          lambda o: int(o.base_maps[0].name), far=100 * MB),
    Trial("map.zoom", "map", 24, "0 to 24", lambda n: mbtiles(zoom=n), add,
          lambda o: o.base_maps[0].max_zoom),
]

import io
import json
import zipfile
from collections import Counter

import gpxpy
import pytest

from live_objects import LimitExceeded, MusterError
from plugins.map import Point, limits
from plugins.map.formats import geojson, gpx
from plugins.map.reading import parse_features

GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="46.5" lon="7.25"><ele>1200.5</ele><name>Hütte &amp; co</name><sym>Lodging</sym></wpt>
<rte><name>Plan</name><rtept lat="46" lon="7"/><rtept lat="46.1" lon="7.1"/></rte>
<trk><name>Walk</name><extensions><gpxx:DisplayColor>DarkGreen</gpxx:DisplayColor></extensions>
<trkseg><trkpt lat="46" lon="0.00001"><time>2024-05-01T12:00:00+02:00</time></trkpt>
<trkpt lat="46.01" lon="7"/></trkseg>
<trkseg><trkpt lat="46.2" lon="7"><ele></ele></trkpt></trkseg></trk>
</gpx>"""
KML = """<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Style id="s"><LineStyle><color>ff0000ff</color></LineStyle></Style>
<StyleMap id="m"><Pair><key>normal</key><styleUrl>#s</styleUrl></Pair></StyleMap>
<NetworkLink><Link><href>more.kml</href></Link></NetworkLink>
<Folder><name>Day 1</name><Placemark><name>Sector</name><styleUrl>#m</styleUrl>
<description><![CDATA[<b>Steep</b> &amp; wet<br>depth <2 m<img src="files/a.png">]]></description>
<ExtendedData><Data name="team"><value>3</value></Data></ExtendedData>
<Polygon><outerBoundaryIs><LinearRing><coordinates>7, 46 8,46 8,47 7,47 7,46</coordinates>
</LinearRing></outerBoundaryIs><innerBoundaryIs><LinearRing><coordinates>
7.2,46.2 7.4,46.2 7.4,46.4 7.2,46.2</coordinates></LinearRing></innerBoundaryIs></Polygon>
</Placemark></Folder></Document></kml>"""


def read(text):
    return parse_features(text if isinstance(text, bytes) else text.encode())


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def collection(*geometries, **members):
    features = [{"type": "Feature", "id": 1, "geometry": geometry} for geometry in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def spot(lon, lat):
    return {"type": "Point", "coordinates": [lon, lat]}


def test_gpx_keeps_segments_apart_and_points_without_times():
    marker, route, track = read(GPX).features
    assert (marker.name, marker.position) == ("Hütte & co", Point(46.5, 7.25, 1200.5))
    assert (route.kind, route.point_count) == ("line", 2)
    assert track.parts == (
        (Point(46, 0.00001, None, 1714557600), Point(46.01, 7)),
        (Point(46.2, 7),),
    )
    assert track.colour == "#2f9e44"


@pytest.mark.parametrize(
    "data",
    [
        GPX.encode("utf-8-sig"),
        GPX.encode("utf-16"),
        GPX.encode("utf-16-le"),
        GPX.encode("cp1252"),
        GPX.replace("UTF-8", "UTF-16").encode(),
        GPX.replace("UTF-8", "mac-roman").encode("mac-roman"),
        GPX.replace("\n", "\r\n").encode(),
        b"\n\n " + GPX.encode() + b"\0\0\x1a",
        GPX.replace("46.5", "46,5").encode(),
    ],
    ids=range(9),
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert read(data).features == read(GPX).features


def test_a_file_cut_short_gives_what_is_whole():
    result = read(GPX[: GPX.index('lon="7"><ele></ele>')])
    assert result.features[-1].point_count == 2
    assert "cut short" in result.notes()[-1]
    assert read(GPX[: GPX.index("00.5")]).features[0].position.altitude is None


def test_bad_points_and_times_are_counted():
    result = read(GPX.replace('lat="46.01"', 'lat="96"').replace("2024-05-01T", "May "))
    assert result.features[-1].point_count == 2
    assert "Left out 1 point with an impossible position" in "\n".join(result.notes())
    assert "Left out 1 time not in ISO 8601 form" in "\n".join(result.notes())


def test_kml_gives_folders_colours_holes_and_plain_notes():
    result = read(KML)
    [area] = result.features
    assert (area.folder, area.colour, area.holes) == ("Day 1", "#ff0000", {1})
    assert [len(ring) for ring in area.parts] == [4, 3]
    assert (area.notes, area.properties) == ("Steep & wet\ndepth <2 m", {"team": "3"})
    assert "Left out 1 network link" in result.notes()


def test_kmz_gives_its_photos():
    result = read(zipped({"doc.kml": KML, "files/a.png": b"\x89PNG\r\n\x1a\n"}))
    assert result.features == read(KML).features
    assert list(result.photos.values()) == [[b"\x89PNG\r\n\x1a\n"]]


def test_geojson_may_be_bare_nested_or_a_sequence():
    nested = {"type": "GeometryCollection", "geometries": [spot(7, 46), spot(8, 47)]}
    sequence = f"\x1e{json.dumps(spot(7, 46))}\n\x1e{json.dumps(spot(8, 47))}\n"
    several = json.dumps({"type": "MultiPoint", "coordinates": [[7, 46], [8, 47]]})
    for text in (collection(nested), sequence, several, f"// saved\n```json\n{several}\n```"):
        assert [f.position for f in read(text).features] == [Point(46, 7), Point(47, 8)]


def test_ids_tell_features_apart_within_a_file_and_between_files():
    twins, other = read(collection(spot(7, 46), spot(7, 46))), read(collection(spot(8, 46)))
    assert len({feature.id for feature in twins.features + other.features}) == 3


@pytest.mark.parametrize("write", [gpx.write, lambda features: geojson.write(features, {})])
def test_an_export_reads_back_as_the_same_features(write):
    def essence(f):
        return f.id, f.fingerprint, f.kind, f.name, f.notes, f.colour, f.folder, f.holes

    features = read(GPX).features + read(KML).features
    assert list(map(essence, read("".join(write(features))).features)) == list(
        map(essence, features)
    )


def test_exports_follow_their_standards():
    features = read(GPX).features + read(KML).features
    text = "".join(gpx.write(features))
    assert 'lon="0.00001"' in text
    assert [len(segment.points) for segment in gpxpy.parse(text).tracks[1].segments] == [2, 1]
    outer, hole = json.loads("".join(geojson.write(features, {})))["features"][-1]["geometry"][
        "coordinates"
    ]
    assert outer == [[7, 46], [8, 46], [8, 47], [7, 47], [7, 46]]
    assert hole == [[7.2, 46.2], [7.4, 46.4], [7.4, 46.2], [7.2, 46.2]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty"),
        ("hello", "not GPX"),
        ("<svg/>", "neither GPX nor KML"),
        ("<gpx>\n<wpt></gpx>", "line 2"),
        ('<!DOCTYPE g [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>', "entities"),
        ('<!DOCTYPE g [<!ENTITY a SYSTEM "other.txt">]><gpx>&a;</gpx>', "entities"),
        ("<kml>" + "<Folder>" * 100, "nested"),
        ('{"type":\n,}', "line 2"),
        ('{"a": 1}', "not GeoJSON"),
        ("[" * 100_000, "nested"),
        ("[" + "9" * 100_000 + "]", "endless"),
        (collection(spot(46, -114)), "swapped"),
        (collection(spot(7, 46), crs={"properties": {"name": "Site grid"}}), "Site grid"),
        (zipped({"a.txt": "x"}), "no KML"),
        (zipped({"doc.kml": KML})[:-30], "damaged"),
        (zipped({"doc.kml": KML}, zipfile.ZIP_BZIP2), "compression"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(MusterError, match=cause):
        read(data).notes()


@pytest.mark.parametrize(
    ("limit", "fits"), [("FILE_POINTS", 6), ("FEATURE_POINTS", 3), ("FEATURES", 3)]
)
def test_a_file_may_reach_a_limit_but_not_pass_it(monkeypatch, limit, fits):
    monkeypatch.setattr(limits, limit, fits)
    assert len(read(GPX).features) == 3
    monkeypatch.setattr(limits, limit, fits - 1)
    with pytest.raises(LimitExceeded):
        read(GPX)


def test_a_zip_bomb_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    with pytest.raises(LimitExceeded, match="unzips to more"):
        read(zipped({"doc.kml": b" " * 2**21}))


@pytest.mark.parametrize(
    ("name", "kinds", "track_points", "segments"),
    [
        ("garmin_etrex20x.gpx", {"line": 1}, 104, 1),
        ("garmin_connect.gpx", {"line": 1}, 206, 1),
        ("garmin_oregon600.gpx", {"line": 1}, 16, 3),
        ("hike_gpsbabel_multi.gpx", {"line": 3, "marker": 2}, 871, 3),
        ("hike_mojstrovka.gpx", {"line": 1}, 184, 1),
        ("osmand_empty_ele.gpx", {"line": 1}, 2, 1),
        ("bom_no_encoding.gpx", {"marker": 1}, 0, 0),
        ("phone_gx_multitrack.kml", {"line": 1, "marker": 2}, 26, 2),
        ("topo_maps_plus.kml", {"marker": 2}, 0, 0),
        ("polygon_sample.kml", {"area": 1}, 0, 0),
        ("caltopo_bitterroots.json", {"marker": 68, "line": 92, "area": 17}, 24_506, 92),
    ],
)
def test_real_files(corpus, name, kinds, track_points, segments):
    data = (corpus / "geo" / name).read_bytes()
    features = read(data).features
    parts = [part for feature in features if feature.kind == "line" for part in feature.parts]
    assert Counter(feature.kind for feature in features) == kinds
    assert (sum(map(len, parts)), len(parts)) == (track_points, segments)
    if name.endswith(".gpx"):
        theirs = gpxpy.parse(data.decode("utf-8-sig")).walk(only_points=True)
        assert [point for part in parts for point in part] == [
            (p.latitude, p.longitude, p.elevation, p.time and p.time.timestamp()) for p in theirs
        ]


def test_caltopo_titles_folders_and_times(corpus):
    result = read((corpus / "geo/caltopo_bitterroots.json").read_bytes())
    approach = next(f for f in result.features if f.name == "Lost horse main wall approach")
    assert (approach.folder, approach.colour) == ("Lost Horse Canyon", "#ff0000")
    assert approach.position == Point(46.103266, -114.263167, 1335, 1597594845)
    assert result.notes()[-1] == "Left out 3 items with no position"


def test_a_picture_that_a_kml_file_only_names_is_counted_as_left_out():
    mark = (
        "<description>&lt;img src='a.jpg'&gt;</description><Point><coordinates>7,46</coordinates>"
    )
    notes = read(f"<kml><Placemark>{mark}</Point></Placemark></kml>").notes()
    assert notes[-1].startswith("Left out 1 picture")

"""Lines and places that come as programs really write them."""

from pathlib import Path

import pytest

from live_objects import MusterError
from plugins.map import Point, parse_place
from plugins.map.reading import parse_features, read_points
from tests.plugins.map.test_formats import collection, read

MISREAD = Path(__file__).parents[2] / "data" / "misread"


@pytest.mark.parametrize(
    ("name", "points", "metres", "note"),
    [
        ("all-commas.kml", 4, 5062, "read 3 at a time"),
        ("shaped-route.gpx", 5, 6543, "Left out 2 names of a route's stops"),
        ("zero-fix.gpx", 5, 556, "Left out 1 point at exactly 0, 0"),
        ("one-point-segments.gpx", 6, 556, "each held one point were joined"),
    ],
)
def test_a_line_has_its_true_shape(name, points, metres, note):
    result = parse_features((MISREAD / name).read_bytes())
    [line] = result.features
    assert ([len(part) for part in line.parts], round(line.length_m)) == ([points], metres)
    assert note in "\n".join(result.notes())


@pytest.mark.parametrize(
    ("coordinates", "places", "note"),
    [
        ("7.1,46.1,7.2,46.2,7.3,46.3", [(7.1, 46.1), (7.2, 46.2), (7.3, 46.3)], "2 at a time"),
        ("7.1,46.1,900, 7.2,46.2,950,", [(7.1, 46.1), (7.2, 46.2)], "3 at a time"),
        ("7.1,46.1,7.2,46.2", [(7.1, 46.1), (7.2, 46.2)], "2 at a time"),
        ("7.1,46.1,0,7.2,46.2,0,7.3", [(7.1, 46.1), (7.2, 46.2)], "1 number left over"),
        ("7.1,46.1,900,12 7.2,46.2,950,13", [(7.1, 46.1), (7.2, 46.2)], "2 numbers left over"),
        ("7,125,46,125,0 7,25,46,25,0", [(7.125, 46.125), (7.25, 46.25)], "decimal commas"),
    ],
)
def test_every_number_in_a_kml_tuple_is_used_or_reported(coordinates, places, note):
    shape = f"<LineString><coordinates>{coordinates}</coordinates></LineString>"
    result = read(f"<kml><Placemark>{shape}</Placemark></kml>")
    assert [(point.lon, point.lat) for point in result.features[0].parts[0]] == places
    assert note in "\n".join(result.notes())


@pytest.mark.parametrize(
    ("places", "kept"), [([[7, 46], [0, 0], [7.1, 46]], 2), ([[0, -10], [0, 0], [0, 10]], 3)]
)
def test_a_line_may_really_pass_through_zero(places, kept):
    [line] = read(collection({"type": "LineString", "coordinates": places})).features
    assert line.point_count == kept


def test_an_unescaped_ampersand_is_text():
    result = parse_features((MISREAD / "ampersand.gpx").read_bytes())
    assert [each.name for each in result.features] == ["Gate", "Food & water", "Hut", "Ford"]
    assert "“&”" in result.notes()[-1]
    texts = "<name>Caf&eacute; <2 km &amp; R&D;</name><desc><![CDATA[a & b]]></desc>"
    [marker] = read(f'<gpx><wpt lat="1" lon="2">{texts}</wpt></gpx>').features
    assert (marker.name, marker.notes) == ("Café <2 km & R&D;", "a & b")


def test_readings_along_a_gpx_track_are_said_to_be_left_out():
    point = '<trkpt lat="1" lon="2"><ele>5</ele><extensions><g:hr>90</g:hr></extensions></trkpt>'
    assert read(f"<gpx><trk>{point}</trk></gpx>").notes()[-1] == "Left out of its track points: hr"


async def test_a_height_has_the_decimal_mark_of_its_position(crew, maps, tmp_path):
    (path := tmp_path / "a.csv").write_text("name;lat;lon;ele\nHut;46,1;7,4;1.200\n")
    await crew[0].add(path, into=maps[0])
    [hut] = maps[0].features.values()
    assert hut.position == Point(46.1, 7.4, 1200)


async def test_a_csv_of_named_points_joins_a_map_but_is_otherwise_a_table(crew, maps):
    await crew[0].add(MISREAD / "waypoints.csv", into=maps[0])
    assert {f.name: (f.notes, f.position) for f in maps[0].features.values()} == {
        "Gate": ("Locked at night", Point(46.10, -114.26)),
        "Spring": ("Dry in August", Point(46.12, -114.28)),
        "Hut": ("Sleeps six", Point(46.14, -114.30)),
    }
    assert (await crew[0].add(MISREAD / "waypoints.csv")).type == "table"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Huts\n\nLongitude;Latitude;Name;Beds\n-114,2646;46,1055;Hut;6", {}),
        ("Name,Lat,N/S,Lon,E/W,Beds\nHut,46.1055,N,114.2646,W,6", {}),
        ("Name,Latitude (°N),Longitude (°W),Beds\nHut,46.1055,114.2646,6", {}),
        ("Site name\tGPSLatitude\tGPSLongitude\tBeds\nHut\t46°06'19.8\"N\t114 15.876 W\t6", {}),
        ('Waypoint,Coordinates,Beds\nHut,"46.1055, -114.2646",6', {}),
        ("Name,MGRS,Beds\nHut,11T QM 11402 09407,6", {}),
        ("WKT,Name,Beds\nPOINT (-114.2646 46.1055),Hut,6", {}),
        ("lat,lon,Name,Beds\n4.61055E+01,-1.142646E+02,Hut,6", {}),
        ("lat (rad),lon (rad),Name,Beds\n0.804692778,-1.994293488,Hut,6", {}),
        ("X,Y,Name,Beds\n-114.2646,46.1055,Hut,6", {}),
        ("Name,Easting,Northing,Beds\nHut,711402,5109407,6", {"crs": "EPSG:32611"}),
    ],
)
async def test_a_csv_may_give_its_places_in_any_usual_way(crew, maps, tmp_path, text, options):
    (path := tmp_path / "a.csv").write_text(text)
    await crew[0].add(path, options=options, into=maps[0])
    [hut] = maps[0].features.values()
    assert (hut.name, hut.properties["Beds"]) == ("Hut", "6")
    assert hut.position[:2] == pytest.approx((46.1055, -114.2646), abs=2e-5)


def test_the_rows_of_a_csv_that_cannot_be_placed_are_counted(tmp_path):
    rows = "name,lat,lon\nA,46,7\nB,,\nC,0,0\nD,north,7\nE,46,5,7,5\n"
    (path := tmp_path / "a.csv").write_text(rows)
    assert read_points(path, {}).notes[:4] == [
        "1 marker",
        "Left out 2 rows with no position",
        "Left out 1 point with an impossible position (the first: north, 7)",
        "Left out 1 row with more cells than there are headings",
    ]
    path.write_text("name,x,y\nA,711402,5109407\n")
    with pytest.raises(MusterError, match=r"not in degrees \(--crs"):
        read_points(path, {})


@pytest.mark.parametrize(
    "text",
    [
        "geo:46.1055,-114.2646?z=15",
        "geo:46.1055,-114.2646,1200;u=35",
        "geo:46.1055,-114.2646,1200",
        "geo:0,0?q=46.1055,-114.2646(Gate 2)",
        "https://maps.example/?q=46.1055,-114.2646",
        "maps.example/search/?api=1&query=46.1055%2C-114.2646",
        "https://maps.example/?q=Hut+2&ll=46.1055,-114.2646",
        "https://maps.example/maps/place/Hut/@46.2,-114.3,12z/data=!3m1!3d46.1055!4d-114.2646"
        + "!" * 99,
        "https://maps.example/maps/place/46%C2%B006'19.8%22N+114%C2%B015'52.6%22W/@46,-114,9z",
        "https://maps.example/maps/@46.1055,-114.2646,15z",
        "https://maps.example/?mlat=46.1055&mlon=-114.2646#map=9/46/-114",
        "https://maps.example/#map=15/46.1055/-114.2646",
        "https://maps.example/?cp=46.1055%7E-114.2646",
        "https://yandex.example/maps/?ll=-114.2646%2C46.1055",
        "https://maps.example/?q=85R74P4P%2B65",
        "85R74P4P+65",
        "4p4p+65",
    ],
    ids=lambda text: text[:50],
)
def test_links_and_plus_codes_are_places(text):
    place = parse_place(text, Point(45.9, -113.9))
    assert place[:2] == pytest.approx((46.1055, -114.2646), abs=1e-4)


def test_a_long_plus_code_names_a_smaller_square():
    assert parse_place("7FG49QCJ+2VX")[:2] == pytest.approx((20.3701125, 2.782234375), abs=1e-9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("https://maps.example/x7Gk2", "holds no coordinates"),
        ("geo:0,0?q=12+Main+Street", "holds no coordinates"),
        ("https://maps.example/?q=12+34&z=3", "holds no coordinates"),
        ("geo:46,-114;crs=moon", "not in WGS 84"),
        ("4P4P+65 Darby, Montana", "full code"),
        ("XXR74P4P+65", "no place has"),
    ],
)
def test_a_link_or_code_with_no_sure_place_is_refused(text, cause):
    with pytest.raises(MusterError, match=cause):
        parse_place(text, Point(0, 0))

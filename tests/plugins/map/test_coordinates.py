import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_objects import MusterError
from plugins.map import Point, format_place, parse_place
from plugins.map.coordinates import STYLES
from plugins.map.geodesy import distance_m

TRAILHEAD = Point(46.1055, -114.2646)


@pytest.mark.parametrize(
    "text",
    [
        "46.1055, -114.2646",
        "46.1055 -114.2646",
        "46.1055,-114.2646",
        "46.1055-114.2646",
        "(46.1055°, −114.2646°)",
        "46,1055; -114,2646",
        "46,1055 -114,2646",
        "46,1055, -114,2646",
        "lat: 46.1055 lon: -114.2646",
        "geo:46.1055,-114.2646",
        "46.1055N 114.2646W",
        "n46.1055 w114.2646",
        "46.1055 114.2646W",
        "114.2646 W, 46.1055 N",
        "46°06.33'N 114°15.876'W",
        "N 46 06.330 W 114 15.876",
        "46 06.33 -114 15.876",
        "46-06.33N 114-15.876W",
        "4606.330,N,11415.876,W",
        "46°06′19.8″N, 114°15′52.6″W",
        "46 6 19.8 n 114 15 52.6 w",
        "north 46 degrees 06 decimal 33 minutes west 114 degrees 15 decimal 876 minutes",
        "11T 711402 5109407",
        "11T 0711402E 5109407N",
        "zone 11 T 711402mE, 5109407mN",
        "11N 711402 5109407",
        "11TQM1140209407",
        "11t qm 11402 09407",
        "11T QM 1140 0940",
    ],
)
def test_a_place_reads_the_same_however_it_is_typed(text):
    assert distance_m(parse_place(text), TRAILHEAD) < 5


@pytest.mark.parametrize(
    ("place", "style", "text"),
    [
        (TRAILHEAD, "degrees", "46.10550, -114.26460"),
        (TRAILHEAD, "minutes", "46°06.330′N 114°15.876′W"),
        (TRAILHEAD, "seconds", "46°06′19.8″N 114°15′52.6″W"),
        (Point(-9.9999999, 0.5), "minutes", "10°00.000′S 0°30.000′E"),
        # By definition, a zone's central meridian meets the equator at 500 km east.
        (Point(0, 3), "utm", "31N 0500000E 0000000N"),
        (Point(0, 3), "mgrs", "31N EA 00000 00000"),
        (Point(90, 0), "utm", "Z AH 00000 00000"),
    ],
)
def test_a_place_is_read_back(place, style, text):
    assert format_place(place, style) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180), st.sampled_from(list(STYLES)))
def test_what_is_read_back_can_be_typed_again(lat, lon, style):
    place = Point(lat, lon)
    assert distance_m(parse_place(format_place(place, style)), place) < 2.5


def test_s_is_a_band_where_that_fits_and_otherwise_the_south():
    assert parse_place("11S 500000 3900000").lat == pytest.approx(35.24, abs=0.01)
    assert parse_place("56S 334000 6250000").lat == pytest.approx(-33.88, abs=0.01)


def test_the_zone_may_be_left_out_near_a_known_place():
    across_the_zone_edge = Point(46.0, -113.9)
    assert distance_m(parse_place("QM 11402 09407", across_the_zone_edge), TRAILHEAD) < 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a latitude and a longitude"),
        ("46.1", "a latitude and a longitude"),
        ("-114.26, 46.10", "comes first"),
        ("46 61.2 N 114 15 W", "0 to 59"),
        ("46.5 30 N 114 15 W", "only the last number"),
        ("-46.1 N 114.2 W", "contradicts"),
        ("46.1 N 114.2 N", "a latitude and a longitude"),
        ("11T QM 114 09", "as many digits"),
        ("11T QM 1140 09", "as many digits"),
        ("11T AA 114 094", "no square AA"),
        ("QM 114 094", "grid zone"),
        ("11T 5109407 711402", "easting comes first"),
        ("11R 711402 5109407", "band R"),
        ("61T 711402 5109407", "no UTM zone"),
        ("the big rock", "type it like"),
        ("4" * 500, "at most 120 characters"),
    ],
)
def test_a_slip_is_refused_with_its_cause(text, cause):
    with pytest.raises(MusterError, match=cause):
        parse_place(text)


def test_utm_s_is_the_southern_hemisphere_to_a_team_that_is_there():
    text = "19S 0545000E 3927000N"
    assert round(parse_place(text, near=Point(-54, -68)).lat) == -55
    assert round(parse_place(text).lat) == 35

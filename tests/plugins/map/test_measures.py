import pytest
from geographiclib.geodesic import Geodesic

from live_objects import MusterError, wording
from plugins.map import Feature, Point
from plugins.map.geodesy import distance_m
from plugins.map.rings import read_radii
from plugins.map.units import area_text, length_text


def box(south, west, north, east):
    return Point(south, west), Point(south, east), Point(north, east), Point(north, west)


@pytest.mark.parametrize("lat", [0, 46, -70, 89])
def test_short_steps_agree_with_the_geodesic(lat):
    exact = Geodesic.WGS84.Inverse(lat, 10, lat + 0.009, 10.009)["s12"]
    assert distance_m(Point(lat, 10), Point(lat + 0.009, 10.009)) == pytest.approx(exact, abs=1e-3)


def test_a_line_is_measured_without_its_gaps():
    line = Feature("line", ((Point(0, 0), Point(0, 1)), (Point(0, 179.5), Point(0, -179.5))))
    assert line.length_m == pytest.approx(2 * 111_319.49, abs=0.1)


def test_a_hole_is_no_part_of_its_area():
    area = Feature("area", (box(0, 0, 0.02, 0.02), box(0.005, 0.005, 0.015, 0.015)), frozenset({1}))
    assert area.area_m2 == pytest.approx(3 * 1113.195 * 1105.743, rel=1e-5)
    assert area.contains(Point(0.002, 0.01))
    assert not area.contains(Point(0.01, 0.01))
    assert not area.contains(Point(0.03, 0.01))


def test_an_area_may_span_the_date_line():
    area = Feature("area", (box(-17, 179, -16, -179),))
    assert area.contains(Point(-16.5, -179.5))
    assert not area.contains(Point(-16.5, 0))
    assert area.area_m2 == pytest.approx(Feature("area", (box(-17, 0, -16, 2),)).area_m2)


def test_measures_are_worded_for_their_size():
    assert [length_text(m) for m in (12.4, 999.7, 123_456)] == ["12 m", "1 km", "123 km"]
    assert [length_text(m, True) for m in (30.48, 2414)] == ["100 ft", "1.5 mi"]
    assert [area_text(m2) for m2 in (900, 25_000, 3.21e6)] == ["900 m²", "2.5 ha", "3.21 km²"]
    assert area_text(40_469, True) == "10 acres"
    assert [wording.age(s) for s in (59, 61, 3720)] == ["59 s", "1 min", "1 h 2 min"]


def test_a_typed_distance_needs_its_unit():
    assert read_radii(" 1.5 KM") == {"1.5 KM": 1500}
    with pytest.raises(MusterError, match="300 m"):
        read_radii("300")

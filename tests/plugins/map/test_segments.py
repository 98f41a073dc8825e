"""Segments, bearings, buffers and datums, and the rows that colour a segment."""

from datetime import UTC, datetime

import pytest

from live_objects import MusterError, NotAllowed
from plugins.map import Point, parse_place
from plugins.map.bearings import declination
from plugins.map.features import COLOURS
from plugins.map.geodesy import bearing, distance_m, travel
from tests.plugins.map.test_labels import box

CUT = [(46.005, 6.9), (46.005, 7.1)]


def names(model):
    return sorted(feature.name for feature in model.features.values())


def table_of(team, *rows):
    table = team.create("table", "Tasks")
    for title in ("Segment", "Unit", "State"):
        table.set_column(title, "text")
    at = [column.name for column in table.columns].index("Segment")
    for number, row in enumerate(rows):
        for offset, text in enumerate(row):
            table.set_cell(number, at + offset, text)
    return table, at


async def test_neighbours_get_letters_and_differ_in_colour(maps):
    model = maps[0]
    grid = {(y, x): model.segments.add(box(y, x, y + 1, x + 1)) for y in range(3) for x in range(3)}
    assert "".join(names(model)) == "ABCDEFGHJ"
    for (y, x), area in grid.items():
        near = [a for (n, m), a in grid.items() if max(abs(n - y), abs(m - x)) == 1]
        assert area.colour not in {each.colour for each in near}
    model.remove(grid[2, 2])
    assert model.segments.add(box(5, 5, 6, 6)).name == "K"
    model.undo()
    assert model.segments.add(box(5, 5, 6, 6)).name == "K"


async def test_letters_given_apart_are_told_apart_for_good(crew, maps):
    crew.partition([0], [1])
    ids = [each.segments.add(box(n, 0, n + 1, 1)).id for n, each in enumerate(maps)]
    told = set()
    maps[0].watch(told.update)
    crew.heal()
    await crew.settle()
    first, second = (maps[0].features[uid].name for uid in ids)
    assert (first[:2], second[:2], told) == ("A-", "A-", set(ids))
    assert first != second
    assert names(maps[0]) == names(maps[1])
    maps[0].remove(ids[1])
    assert names(maps[0]) == [first]
    assert maps[0].edit(ids[0], name="A").name == "A"


async def test_a_letter_gives_way_to_the_same_name_typed(maps):
    lettered, typed = maps[0].segments.add(box(0, 0, 1, 1)), maps[0].add_area(box(2, 2, 3, 3), "a")
    assert maps[0].find("A").id == typed.id
    maps[0].remove(typed)
    assert maps[0].find("A").id == lettered.id


async def test_lettering_leaves_names_and_rings_alone(maps):
    model = maps[0]
    south, north = model.add_area(box(0, 0, 1, 1)), model.add_area(box(1, 0, 2, 1))
    model.add_area(box(8, 8, 9, 9), "A"), model.add_ring((46, 7), 500)
    model.segments.letter()
    south, north = model.features[south.id], model.features[north.id]
    assert (north.name, south.name, names(model)[0]) == ("B", "C", "")
    assert north.shown_colour != south.shown_colour
    assert not model.segments.letter()


@pytest.mark.parametrize(
    ("corners", "cut", "count"),
    [
        (box(0, 0, 10, 10), CUT, 2),
        (box(0, 0, 10, 10), [(46, 7), (46.01, 7.01)], 2),
        (box(0, 0, 10, 10), [(45.9, 7.002), (46.1, 7.002), (46.1, 7.006), (45.9, 7.006)], 3),
        ([(0, 179.99), (0.01, 179.99), (0.01, -179.99), (0, -179.99)], [(-1, 180), (1, 180)], 2),
    ],
)
async def test_a_split_loses_no_ground_and_is_one_step(maps, corners, cut, count):
    model = maps[0]
    area = model.segments.add(corners, notes="Steep")
    pieces = model.segments.split(area, cut)
    assert names(model) == [f"A{n + 1}" for n in range(count)]
    assert sum(each.area_m2 for each in pieces) == pytest.approx(area.area_m2, rel=1e-4)
    assert pieces[0].colour != pieces[1].colour
    assert {each.notes for each in pieces} == {"Steep"}
    model.undo()
    assert list(model.features.values()) == [area]


async def test_what_cannot_be_drawn_changes_nothing(crew, maps):
    area = maps[0].segments.add(box(0, 0, 10, 10))
    for act, cause in (
        (lambda: maps[0].segments.split(area, [(46.005, 6.9), (46.005, 7.005)]), "does not cut"),
        (lambda: maps[0].add_sector((46, 7), 0, 360, 100), "two different"),
        (lambda: maps[0].add_bearing((46, 7), float("nan"), 100), "0 to 360"),
        (lambda: maps[0].add_bearing((86, 140), 0, 100, magnetic=True), "magnetic"),
        (lambda: maps[0].add_buffer(area, "wide"), "not a distance"),
    ):
        with pytest.raises(MusterError, match=cause):
            act()
    theirs = await (await crew.join("viewer")).get("Search", timeout=30)
    await crew.settle()
    for act in (lambda: theirs.segments.split(area, CUT), lambda: theirs.coverage.set_width(9)):
        with pytest.raises(NotAllowed):
            act()
    assert names(maps[0]) == names(theirs) == ["A"]


def test_declination_matches_the_models_published_test_value():
    found = declination(Point(-80, -120), datetime(2025, 1, 1, tzinfo=UTC).timestamp())
    assert found.degrees == pytest.approx(68.78, abs=0.01)
    assert found.words.endswith("east on 2025-01-01 (WMM-2025, made for 2025 to 2029)")


async def test_bearings_sectors_and_buffers_are_true_to_the_ground(maps):
    model, start = maps[0], Point(46.1, -114.3)
    east = declination(start, model.team.clock.now()).degrees
    line = model.add_bearing(start, 355, "12 km", magnetic=True)
    end = line.parts[0][-1]
    assert (bearing(start, end), line.length_m) == pytest.approx((east - 5, 12_000))
    assert line.name == "355° magnetic"
    assert f"{east:.1f}° east" in line.notes
    sector = model.add_sector(start, 315, 45, 1000)
    assert sector.area_m2 == pytest.approx(785_398, rel=1e-3)
    assert sector.contains(travel(start, 0, 900))
    assert model.add_buffer(line, 50).area_m2 == pytest.approx(1_207_854, rel=2e-3)


async def test_a_template_keeps_segments_but_nothing_drawn_round_a_place(crew, maps):
    model = maps[0]
    model.segments.add(box(0, 0, 1, 1)), model.add_sector((46, 7), 0, 90, 500)
    model.add_buffer(model.add_marker((46, 7)), 100), model.coverage.set_width(20)
    fresh = crew[0].create("map", "Next")
    await fresh.start_afresh(model)
    assert names(fresh) == ["A"]


@pytest.mark.parametrize(
    "typed",
    [
        "39 13 26.686 N 98 32 30.506 W NAD27",
        "nad 27 39.2240794, -98.5418072",
        "14S 539549 4341535 (NAD 1927 CONUS)",
    ],
)
def test_meades_ranch_is_found_from_its_nad27_position(typed):
    assert distance_m(parse_place(typed), Point(39.2240867, -98.5421516)) < 10


def test_a_datum_is_not_guessed():
    for typed, cause in (("46, 7 NAD27", "not used"), ("46, -114 NAD29", "not one of")):
        with pytest.raises(MusterError, match=cause):
            parse_place(typed)
    assert parse_place("46, 7 WGS 84") == Point(46, 7)
    near = parse_place("19H ED 50 60")
    assert parse_place("ED 50 60", near) == near


async def test_a_wired_row_colours_its_segment_on_every_laptop(crew, maps):
    model = maps[0]
    area = model.segments.add(box(0, 0, 1, 1))
    rows = ("a, B", "Dog 1", "done"), ("A", "Team 2", "out"), ("Q", "Team 3", "planned")
    table, at = table_of(crew[0], *rows)
    wire = model.wire(table)
    await crew.settle()
    later = model.segments.add(box(1, 0, 2, 1))
    assert later.shown_colour == COLOURS["green"]
    assert maps[1].find("A").assignment == ("out", "Team 2", COLOURS["orange"])
    assert model.markers.troubles == ["Tasks names segments that are not on this map: Q."]
    table.set_cell(1, at + 2, "done")
    await crew.settle()
    assert maps[1].find("A").assignment == ("done", "Dog 1, Team 2", COLOURS["green"])
    table.set_cell(0, at + 2, "Needs help")
    await crew.settle()
    assert maps[1].find("A").assignment == ("Needs help", "Dog 1", COLOURS["red"])
    model.unwire(wire)
    await crew.settle()
    assert maps[1].find("A") == area


async def test_whoever_is_in_a_piece_is_in_the_area_that_it_was_split_from(crew, maps):
    model = maps[0]
    model.segments.add([(46, 7), (46, 7.01), (46.01, 7.01), (46.01, 7)])
    model.segments.split_all(model.segments, [(45.9, 7.005), (46.1, 7.005)])
    model.segments.split_all(model.segments, [(46.005, 6.9), (46.005, 7.1)])
    await crew.settle()
    (piece,) = model.areas_at((46.001, 7.001))
    names = maps[1].member_attributes(crew[1].me, [(46.001, 7.001)])["area"]
    assert names == [piece.name, piece.name[:2], "A"]
    model.segments.add([(47, 7), (47, 7.01), (47.01, 7.01)], "a")
    assert model.member_attributes(crew[0].me, [(46.001, 7.001)])["area"] == names[:2]

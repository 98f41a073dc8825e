import json
import random
from dataclasses import replace

import pytest

from live_objects import MusterError, NotAllowed, NotFound
from live_objects.testing import until
from plugins.map import Feature, Point, format_place, limits, shapes

UUID = "e757e751-bd41-454a-b867-9069c12fc841"


def marker_file(folder, lat, title="Hut"):
    path = folder / "export.json"
    geometry = {"type": "Point", "coordinates": [7, lat]}
    feature = {"type": "Feature", "id": UUID, "properties": {"title": title}, "geometry": geometry}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


async def drop(path, onto):
    _, contents = await onto.team.read_file(path)
    await contents.fill(onto)
    return contents.notes


async def exported(model, format=None):
    return b"".join([chunk async for chunk in model.team.write(model, format)])


async def test_markup_reaches_a_teammate(crew, maps, photo):
    ours, theirs = maps
    point = ours.add_marker("46 06.33 N 114 15.876 W", "Last known point", symbol="lkp")
    ours.add_line([(46, -114), (46.01, -114)], "Trail", colour="green")
    ours.add_ring(point.position, 1000, "First kilometre")
    ref = await ours.add_photo(point, photo)
    await crew.settle()
    assert theirs.features == ours.features
    assert format_place(theirs.find("last known point").position, "mgrs") == "11T QM 11402 09407"
    assert theirs.find("Trail").length_m == pytest.approx(1111.5, abs=0.1)
    assert theirs.find("First kilometre").area_m2 == pytest.approx(3.1416e6, rel=0.002)
    assert [area.name for area in theirs.areas_at(point.position)] == ["First kilometre"]
    assert theirs.features[point.id].photos == (ref,)
    assert await crew[1].blobs.read(ref) == photo
    assert "Trail" in theirs.search_text()


async def test_edits_made_apart_all_survive(crew, maps, photo):
    ours, theirs = maps
    clue = ours.add_marker((46, 7), "Clue")
    await crew.settle()
    crew.partition([0], [1])
    ours.move(clue, (46.5, 7))
    ours.edit(clue, notes="Red glove")
    await ours.add_photo(clue, photo)
    theirs.edit(clue, name="Clue 1", notes="Left hand")
    await theirs.add_photo(clue, photo + b"another")
    crew.heal()
    await until(lambda: ours.features == theirs.features)
    merged = ours.find("Clue 1")
    assert (merged.position.lat, len(merged.photos)) == (46.5, 2)
    assert {merged.notes, *dict(merged.rivals).values()} == {"Red glove", "Left hand"}


async def test_undo_brings_a_feature_back_whole_for_all(crew, maps):
    ours, theirs = maps
    clue = theirs.add_marker((46, 7), "Clue", notes="Glove", colour="#123456")
    await crew.settle()
    changes = []
    ours.watch(changes.append)
    ours.remove(clue)
    await crew.settle()
    assert not theirs.features
    assert ours.undo()
    await crew.settle()
    assert theirs.features == ours.features == {clue.id: clue}
    assert changes == [{clue.id}, {clue.id}]


async def test_a_file_is_not_doubled_even_if_two_drop_it_while_apart(crew, maps, tmp_path):
    ours, theirs = maps
    path = tmp_path / "track.gpx"
    path.write_text('<gpx><wpt lat="1" lon="2"/><wpt lat="3" lon="4"/></gpx>')
    crew.partition([0], [1])
    await drop(path, ours)
    first, _ = ours.features
    ours.move(ours.edit(first, name="Renamed"), (5, 6))
    assert (await drop(path, ours))[-1] == "2 features already on the map"
    for _ in range(10):  # so that their import is later than our edits, by any clock
        theirs.remove(theirs.add_marker((0, 0)))
    await drop(path, theirs)
    crew.heal()
    await until(lambda: ours.features == theirs.features)
    assert sorted(feature.name for feature in theirs.features.values()) == ["", "Renamed"]
    assert theirs.find("Renamed").position == Point(5, 6)


async def test_a_name_is_the_same_however_its_accents_were_saved(maps, tmp_path):
    ours, _ = maps
    path = tmp_path / "hut.gpx"
    for name in ("H\u00fctte", "Hu\u0308tte"):
        path.write_text(f'<gpx><wpt lat="1" lon="2"><name>{name}</name></wpt></gpx>', "utf-8")
        notes = await drop(path, ours)
    assert (notes[-1], len(ours.features)) == ("1 feature already on the map", 1)


async def test_an_import_is_one_undo_step_and_brings_back_what_was_removed(maps, tmp_path):
    ours, _ = maps
    path = tmp_path / "many.gpx"
    path.write_text("<gpx>" + "".join(f'<wpt lat="1" lon="{n}"/>' for n in range(300)) + "</gpx>")
    await drop(path, ours)
    ours.undo()
    assert not ours.features
    ours.redo()
    ours.remove(*list(ours.features)[:5])
    assert (await drop(path, ours))[-1] == "295 features already on the map"
    assert len(ours.features) == 300


async def test_a_watcher_can_edit(maps):
    ours, _ = maps
    rings = []

    def ring_the_first_marker(_):
        stop()
        rings.append(ours.add_ring(ours.find("Clue").position, 100))

    stop = ours.watch(ring_the_first_marker)
    ours.add_marker((46, 7), "Clue")
    assert [ring.kind for ring in rings] == ["area"]


async def test_a_newer_file_updates_what_the_team_has_not_edited(maps, tmp_path):
    ours, _ = maps
    await drop(marker_file(tmp_path, 46), ours)
    assert (await drop(marker_file(tmp_path, 47), ours))[-1] == "Updated 1 feature"
    ours.edit(ours.find("Hut"), notes="Locked")
    assert "own edits" in (await drop(marker_file(tmp_path, 48), ours))[-1]
    assert [(f.position.lat, f.notes) for f in ours.features.values()] == [(47, "Locked")]


@pytest.mark.parametrize("format", ["geojson", "gpx"])
async def test_an_export_dropped_back_adds_nothing(maps, tmp_path, format):
    ours, _ = maps
    ours.add_marker((46, 7), "<b>&\x01")
    ours.add_area([(46, 7), (47, 7), (47, 8)], "Sector")
    path = tmp_path / f"out.{format}"
    path.write_bytes(await exported(ours, format))
    before = dict(ours.features)
    await drop(path, ours)
    assert ours.features == before


async def test_a_track_larger_than_one_value_arrives_exactly(crew, maps):
    ours, theirs = maps
    rng = random.Random(1)
    points = [Point(*(rng.random() for _ in range(4))) for _ in range(40_000)]
    line = ours.add_line(points)
    await until(lambda: line.id in theirs.features)
    assert theirs.features[line.id].parts == (tuple(points),)


async def test_a_latecomer_gets_the_base_map_from_another_member(crew, maps, mbtiles):
    ours, theirs = maps
    await drop(mbtiles, ours)
    await drop(mbtiles, ours)
    await until(lambda: theirs.base_maps and crew[1].blobs.progress(theirs.base_maps[0].ref) == 1)
    relief = await crew.join(role="viewer")
    crew.partition([0], [1, 2])
    late = await relief.get("Search", timeout=30)
    await until(lambda: late.base_maps)
    [base] = late.base_maps
    assert await relief.blobs.read(base.ref) == mbtiles.read_bytes()
    assert json.loads(await exported(late))["base_maps"][0]["tiles"] == 4
    with pytest.raises(NotAllowed):
        late.add_marker((1, 2))


async def test_nonsense_from_a_teammate_is_passed_over(crew, maps):
    ours, theirs = maps
    good = theirs.add_marker((1, 2))
    for key, value in enumerate([7, "x", b"\x94junk", [1, None], {"a": 1}]):
        theirs.shapes[str(key)] = theirs.imports[f"i{key}"] = theirs.layers[str(key)] = value
    theirs.shapes["off"] = shapes.pack(Feature("marker", ((Point(91, 0),),)))
    theirs.details.update(
        {f"{good.id}/name": [1], f"{good.id}/colour": "url(x)", f"{good.id}/properties": "[NaN"}
    )
    await crew.settle()
    assert (ours.features, ours.base_maps) == ({good.id: good}, [])
    assert len(json.loads(await exported(ours))["features"]) == 1


async def test_a_refused_change_names_its_cause_and_leaves_nothing(maps, monkeypatch):
    ours, _ = maps
    monkeypatch.setattr(limits, "FEATURES", 2)
    line = ours.add_line([(1, 2), (3, 4)])
    for change, cause in [
        (lambda: ours.add_marker((-114, 46)), "latitude comes first"),
        (lambda: ours.add_area([(1, 2), (3, 4), (1, 2)]), "at least 3 points"),
        (lambda: ours.add_marker((1, 2), "A", colour="tartan"), "not a colour"),
        (lambda: ours.edit(line, name="A", size="big"), "no “size”"),
        (lambda: ours.edit(line, name="x" * 501), "500 characters"),
        (lambda: ours.move(line, (1, 2)), "Only a marker"),
        (lambda: ours.add_ring((1, 2), 0), "radius"),
    ]:
        with pytest.raises(MusterError, match=cause):
            change()
    with pytest.raises(MusterError, match="JPEG"):
        await ours.add_photo(line, b"<svg/>")
    with pytest.raises(NotFound):
        ours.remove(line, "gone")
    assert ours.features == {line.id: line}
    ours.add_marker((1, 2))
    with pytest.raises(MusterError, match="at most 2 features"):
        ours.add_marker((1, 2))


@pytest.mark.parametrize(
    "text",
    [
        '<gpx><wpt lat="1" lon="2"><name>Изба</name></wpt></gpx>',
        '{"geometry": {"type": "Point", "coordinates": [2, 1]}, "properties": {"name": "Изба"}}',
    ],
)
async def test_a_files_encoding_can_be_given(crew, tmp_path, text):
    (path := tmp_path / "hut").write_text(text, "cp1251")
    chart = await crew[0].add(path, options={"encoding": "cp1251"})
    assert [feature.name for feature in chart.features.values()] == ["Изба"]


async def test_a_template_keeps_base_maps_and_bare_areas(crew, maps, mbtiles, photo, tmp_path):
    old, board = maps[0], crew[0].create("board", "Case 1")
    board.place(old)
    await old.add_base_map(mbtiles)
    await drop(marker_file(tmp_path, 46, "Subject found here"), old)
    old.add_line([(46, 7), (47, 7)], "Subject's route")
    area = old.add_area([(46, 7), (47, 7), (47, 8)], "A", colour="green", notes="Subject seen")
    old.add_ring((46, 7), 300, "Subject last seen")
    ref = await old.add_photo(area, photo)
    feed = crew[0].create("feed", "Vehicle")
    feed.append({"lat": 46.0, "lon": 7.0})
    old.wire(feed)
    [tile] = (await crew[0].duplicate(board, "Case 2")).tiles.values()
    new = await crew[1].get(tile.object, timeout=30)
    await crew.settle()
    assert new.features == {area.id: replace(area, notes="")}
    assert (new.base_maps, len(new.wires), await new.trails()) == (old.base_maps, 1, [])
    await crew[1].save_live(new, tmp_path / "new.live")
    saved = (tmp_path / "new.live").read_bytes()
    assert [secret for secret in (b"Subject", ref.encode()) if secret in saved] == []
    assert len(old.features) == 4


async def test_a_change_to_shape_and_details_is_told_once_and_whole(crew, maps):
    ours, theirs = maps
    told = []
    theirs.watch(lambda uids: told.append([theirs.features[uid].name for uid in uids]))
    ours.add_marker((46, 7), "Clue")
    await crew.settle()
    assert told == [["Clue"]]

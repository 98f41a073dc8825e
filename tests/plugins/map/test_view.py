import gc
import weakref

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from live_objects.testing import until
from plugins.map import format_place, limits
from plugins.map.geodesy import distance_m
from plugins.map.reading import parse_features
from plugins.map.view.bars import EmptyCard
from plugins.map.view.tools import DrawArea, DrawLine, Measure
from plugins.map.view.tracker_layer import age_text
from tests.plugins.map.window import click, colour_at, drag, drop, look_at, spot_of


async def test_a_place_heard_on_the_radio_is_read_back_and_marked(crew, maps, show):
    view = show(maps[0])
    QTest.keyClicks(view.search, "46 06.33 north 114 15.876 west\r")
    await until(view.place_card.isVisible)
    assert "11T QM 11402 09407" in view.place_card.text.text()
    assert not maps[0].features
    QTest.keyClick(view.search, Qt.Key.Key_Return)
    QTest.keyClicks(view.panel.inspector.name, "LKP\r")
    await until(lambda: [f.name for f in maps[1].features.values()] == ["LKP"])
    assert format_place(maps[1].find("LKP").position, "mgrs") in view.panel.inspector.facts.text()


async def test_an_area_is_drawn_reshaped_and_removed(maps, show):
    model, view = maps[0], show(maps[0])
    neighbour = model.add_line([(46, 7), (45.99, 7)])
    look_at(view, 46, 7)
    view.tools[DrawArea].click()
    click(view, spot_of(view, 46, 7) + QPoint(3, 3), QPoint(100, 50), QPoint(300, 50))
    QTest.keyClick(view.canvas, Qt.Key.Key_Return)
    area = view.state.feature
    assert (area.kind, area.point_count, area.position) == ("area", 3, neighbour.position)
    drag(view, QPoint(200, 50), QPoint(200, 20))  # the middle of an edge
    assert model.features[area.id].point_count == 4
    assert model.features[area.id].area_m2 > area.area_m2
    QTest.keyClick(view.canvas, Qt.Key.Key_Delete)
    assert list(model.features) == [neighbour.id]


async def test_only_a_selected_marker_is_dragged(maps, show):
    model, view = maps[0], show(maps[0])
    clue = model.add_marker((46, 7))
    look_at(view, 46, 7)
    start = spot_of(view, 46, 7)
    drag(view, start, start - QPoint(60, 0))
    assert model.features[clue.id] == clue
    assert (spot_of(view, 46, 7) - start).x() == pytest.approx(-60, abs=1)
    start = spot_of(view, 46, 7)
    click(view, start)
    drag(view, start, start - QPoint(0, 100))
    moved_m = distance_m(clue.position, model.features[clue.id].position)
    assert moved_m == pytest.approx(100 * view.canvas.camera.metres_per_pixel, rel=0.02)


async def test_measuring_and_a_cancelled_line_share_nothing(maps, show):
    view = show(maps[0])
    for tool, key in ((Measure, Qt.Key.Key_Return), (DrawLine, Qt.Key.Key_Escape)):
        view.tools[tool].click()
        before = view.canvas.grab().toImage()
        click(view, QPoint(100, 50), QPoint(200, 60))
        assert view.canvas.grab().toImage() != before
        QTest.keyClick(view.canvas, key)
    assert not maps[0].features


async def test_typing_survives_a_teammates_edit_and_a_new_selection(crew, maps, show):
    ours, theirs = maps
    view, clue, other = show(ours), ours.add_marker((46, 7)), ours.add_marker((47, 7))
    await crew.settle()
    view.state.select(clue)
    QTest.keyClicks(view.panel.inspector.notes, "Red glove")
    theirs.edit(clue, name="<b>Clue</b>")
    await until(lambda: view.panel.inspector.name.text() == "<b>Clue</b>")
    QTest.keyClicks(view.panel.inspector.notes, ", wet")
    view.state.select(other)
    assert [ours.features[f.id].notes for f in (clue, other)] == ["Red glove, wet", ""]

    inspector = view.panel.inspector
    inspector.notes.insertPlainText("x\n" * 10_001)
    inspector.name.insert("Cap")
    inspector.commit()
    inspector.refresh()
    assert (ours.features[other.id].name, ours.features[other.id].notes) == ("Cap", "")
    assert len(inspector.notes.toPlainText()) == 20_002
    view.state.select(clue)
    assert inspector.notes.toPlainText() == "Red glove, wet"


async def test_no_line_is_drawn_across_a_gap_or_round_the_world(maps, show):
    track = """<gpx><trk>
    <trkseg><trkpt lat="1" lon="179.99"/><trkpt lat="1" lon="-179.99"/></trkseg>
    <trkseg><trkpt lat="1" lon="-179.97"/><trkpt lat="1" lon="-179.96"/></trkseg></trk></gpx>"""
    view = show(maps[0])
    await maps[0].merge(parse_features(track.encode()).features)
    assert view.canvas.camera.zoom > 12
    assert colour_at(view, 1, 179.995).saturation() > 150
    assert colour_at(view, 1, -179.98).saturation() < 30
    assert colour_at(view, 1, -179.965).saturation() > 150


async def test_a_teammate_sees_tiles_the_right_way_up_at_any_zoom(maps, show, mbtiles):
    view = show(maps[1])
    await maps[0].add_base_map(mbtiles)
    await until(lambda: colour_at(view, 30, 20).name() == "#00c800")
    assert colour_at(view, -30, 20).name() == "#0000c8"
    for zoom in (6, 12, 20):
        look_at(view, 30.123456, 20.123456, zoom)
        stretched = colour_at(view, 30.123456, 20.123456)
        assert stretched.green() > stretched.blue() + 30
    await until(lambda: view.status.news.text() == "The base map has no detail this close")


async def test_a_broken_base_map_is_named(maps, show, mbtiles):
    base = await maps[0].add_base_map(mbtiles)
    ref = await maps[0].team.blobs.store(b"not a database" * 100)
    maps[0].layers[ref] = maps[0].layers.pop(base.ref)
    view = show(maps[0])
    view.resize(1200, 400)
    await until(lambda: "not a usable MBTiles file" in view.status.news.text())


async def test_a_live_marker_greys_and_shows_its_age(crew, maps, show):
    view, feed = show(maps[0]), maps[0].team.create("feed", "Vehicle")
    look_at(view, 0, 0)
    feed.append({"lat": 46.0, "lon": 7.0})
    feed.flush()
    maps[0].wire(feed)
    await until(lambda: any(tracker.position for tracker in maps[0].trackers))
    [tracker] = maps[0].trackers
    view.grab()
    assert distance_m(view.canvas.camera.centre, tracker.position) < 1
    assert colour_at(view, 46, 7).saturation() > 150
    await crew.suspend(310)
    assert colour_at(view, 46, 7).saturation() < 30
    assert age_text(tracker) == "5 min ago"


async def test_the_list_finds_and_hides_for_this_viewer_only(maps, show):
    model, view, other = maps[0], show(maps[0]), show(maps[0])
    model.add_marker((46, 7), "Glove", folder="Clues")
    model.add_marker((46.01, 7), "Camp")
    view.search.setText("glo")
    contents = view.panel.contents
    assert [contents.topLevelItem(0).text(0), contents.topLevelItemCount()] == ["Clues", 1]
    contents.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    for each in (view, other):
        look_at(each, 46, 7)
    await until(lambda: colour_at(other, 46, 7).saturation() > 150)
    await until(view.findChild(EmptyCard).isHidden)
    assert colour_at(view, 46, 7).saturation() < 30


async def test_a_dropped_photo_becomes_a_marker_that_shows_it(maps, show, photo, tmp_path):
    view, path = show(maps[0]), tmp_path / "Boot print.png"
    path.write_bytes(photo)
    drop(view, path)
    await until(lambda: any(feature.photos for feature in maps[1].features.values()))
    theirs = show(maps[1])
    theirs.state.select(maps[1].find("Boot print"))
    [thumbnail] = [b for b in theirs.findChildren(QToolButton) if b.accessibleName() == "Photo 1"]
    await until(lambda: not thumbnail.icon().isNull())


async def test_a_track_dropped_on_a_maximised_map_joins_it(maps, show, tmp_path):
    view, path = show(maps[0]), tmp_path / "camp.gpx"
    path.write_text('<gpx><wpt lat="46" lon="7"><name>Camp</name></wpt></gpx>')
    drop(view, path)
    await until(lambda: [feature.name for feature in maps[0].features.values()] == ["Camp"])


async def test_a_viewer_can_look_and_measure_but_not_draw(crew, maps, show):
    maps[0].add_marker((46, 7), "Clue")
    model = await (await crew.join(role="viewer")).get("Search", timeout=30)
    await until(lambda: model.features)
    view = show(model)
    await until(view.tools[DrawLine].isHidden)
    view.state.select(model.find("Clue"))
    view.state.set("coordinates", "utm")
    await until(lambda: view.panel.inspector.place.text().startswith("32T"))
    assert view.panel.inspector.name.isReadOnly()
    assert view.tools[Measure].isVisible()


def come_back(view, show):
    """As after a change of board, or a restart."""
    view.state.tile.close()
    return show(view.state.map, view.state.tile.private)


async def test_my_own_view_of_a_map_is_there_when_i_come_back(maps, show):
    model, view = maps[0], show(maps[0])
    model.add_marker((46, 7), "Glove")
    model.add_marker((47, 8), "Camp")
    look_at(view, 46, 7, zoom=15.5)
    view.list_button.click()
    view.search.setText("glo")
    view.panel.contents.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    again = come_back(view, show)
    assert again.canvas.camera == view.canvas.camera
    assert (again.search.text(), again.panel.contents.isVisible()) == ("glo", True)
    assert colour_at(again, 46, 7).saturation() < 30
    await until(lambda: again.status.news.text() == "1 hidden from you")
    assert show(model).canvas.camera.zoom < 10


async def test_a_half_drawn_area_and_a_half_typed_position_wait_for_me(maps, show):
    model, view = maps[0], show(maps[0])
    look_at(view, 46, 7)
    view.tools[DrawArea].click()
    click(view, QPoint(100, 50), QPoint(300, 50))
    view = come_back(view, show)
    click(view, QPoint(200, 150))
    QTest.keyClick(view.canvas, Qt.Key.Key_Return)
    assert view.state.feature.point_count == 3

    view.state.select(clue := model.add_marker((46, 7), "Clue"))
    view.panel.inspector.place.selectAll()
    QTest.keyClicks(view.panel.inspector.place, "46.1, -11\t")
    view = come_back(view, show)
    assert model.find("Clue") == clue
    QTest.keyClicks(view.panel.inspector.place, "4.5\r")
    assert model.find("Clue").position[:2] == (46.1, -114.5)


async def test_one_sender_is_followed_also_after_a_change_of_board(maps, show):
    view, feed = show(maps[0]), maps[0].team.create("feed", "Units")
    for device, lat in (("Alpha", 46.0), ("Bravo", 47.0)):
        feed.append({"lat": lat, "lon": 7.0}, device=device)
    maps[0].wire(feed)
    await until(lambda: len(list(maps[0].trackers)) == 2)
    QTest.keyClicks(view.search, "bravo\r")
    view.search.clear()
    view.grab()
    view = come_back(view, show)
    feed.append({"lat": 47.5, "lon": 7.0}, device="Bravo")
    feed.append({"lat": 45.0, "lon": 7.0}, device="Alpha")
    await until(lambda: view.grab() and round(view.canvas.camera.centre.lat, 3) == 47.5)


async def test_nonsense_from_a_teammate_leaves_the_map_working(crew, maps, show, mbtiles):
    clue, base = maps[1].add_marker((46, 7), "Clue"), await maps[1].add_base_map(mbtiles)
    maps[1].layers["no ref"] = maps[1].layers.pop(base.ref)
    maps[1].details.update({f"{clue.id}/photo/no ref": "photo", f"{clue.id}/rival/name/x": [1]})
    maps[1].shapes["gone"] = {"shape": 7, "saw": [[1]]}
    await crew.settle()
    view = show(maps[0], {"camera": "x", "hidden": 7, "drawing": [1]})
    view.status.refresh()
    view.state.select(clue)
    [thumbnail] = [b for b in view.findChildren(QToolButton) if b.accessibleName() == "Photo 1"]
    await until(lambda: thumbnail.text() == "Unreadable", 5)
    assert colour_at(view, 46, 7).saturation() > 150


async def test_the_drawn_trail_of_a_sender_that_made_way_is_let_go(maps, show, monkeypatch):
    monkeypatch.setattr(limits, "FEED_TRACKERS", 1)
    view, feed = show(maps[0]), maps[0].team.create("feed", "Units")
    feed.append({"lat": 46.0, "lon": 7.0}, device="Alpha")
    maps[0].wire(feed)
    await until(lambda: any(tracker.position for tracker in maps[0].trackers))
    trail = weakref.ref(view.canvas.scenery.trails.trail(*maps[0].trackers))
    feed.append({"lat": 47.0, "lon": 7.0}, device="Bravo")
    await until(lambda: maps[0].trackers.crowded)
    gc.collect()
    assert trail() is None


async def test_a_crowded_map_follows_single_changes(maps, show, monkeypatch):
    monkeypatch.setattr("plugins.map.view.map_view._MANY_FEATURES", 0)
    moved, *_ = (maps[0].add_marker((46, 8 + step), f"Clue {step}") for step in range(3))
    layer = show(maps[0]).canvas.scenery.features
    for change in (
        lambda: maps[0].move(moved, (47, 9)),
        lambda: maps[0].add_marker((45, 8), "New"),
        lambda: maps[0].remove(moved),
    ):
        before = layer.shown[1].tolist()
        change()
        await until(lambda before=before: layer.shown[1].tolist() != before)
        features = sorted(maps[0].features.values(), key=lambda each: each.id)
        assert layer.shown[0] == features
        assert layer.shown[1].tolist() == [list(box) for box in layer.bounds(features)]

"""Drawing a search by hand, in the tile."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QPushButton

from plugins.map import Point
from plugins.map.view.menus import fill_place_menu
from plugins.map.view.tools import DrawArea, Split
from tests.plugins.map.test_labels import ask_for_rings, box, labels
from tests.plugins.map.test_segments import names, table_of
from tests.plugins.map.window import click, colour_at, look_at, spot_of
from ui import kit


def choose(view, words, at):
    menu = QMenu()
    fill_place_menu(view.state, view.canvas, QPointF(spot_of(view, *at)), menu)
    next(each for each in (*menu.actions(), *view.actions()) if words in each.text()).trigger()
    return next(
        (s for s in view.state.tile.window().findChildren(kit.Sheet) if s.isVisible()), None
    )


def answer(sheet, *texts):
    for field, text in zip(sheet.findChildren(QLineEdit), texts, strict=True):
        field.setText(text)
    next(each for each in sheet.findChildren(QPushButton) if each.isDefault()).click()


async def test_an_area_is_drawn_lettered_and_split(maps, show):
    view = show(maps[0])
    look_at(view, 46, 7.01)
    for tool, places in ((DrawArea, box(-5, -5, 5, 5)), (Split, [(46, 6.993), (46, 7.007)])):
        view.tools[tool].click()
        click(view, *(spot_of(view, *place) for place in places))
        QTest.keyClick(view.canvas, Qt.Key.Key_Return)
    assert names(maps[0]) == ["A1", "A2"]
    maps[0].add_line([(45.99, 7), (46.01, 7)], "Creek")
    choose(view, "along this line", (46.008, 7))
    assert names(maps[0]) == ["A1.1", "A1.2", "A2.1", "A2.2", "Creek"]


async def test_a_sector_a_bearing_and_a_buffer_are_asked_for(maps, show):
    view = show(maps[0])
    look_at(view, 46, 7)
    sheet = choose(view, "sector", (46, 7))
    assert any("WMM-2025" in each.text() for each in sheet.findChildren(QLabel))
    sheet.findChild(kit.DropDown).choose("magnetic")
    answer(sheet, "north", "90", "500 m")
    assert "number of degrees" in sheet.error.text()
    answer(sheet, "30", "90°", "500 m")
    answer(choose(view, "bearing", (46, 7)), "200", "1 km")
    answer(choose(view, "buffer", maps[0].find("200° magnetic").parts[0][-1][:2]), "50 m")
    assert names(maps[0]) == ["200° magnetic", "30° to 90° magnetic", "50 m round 200° magnetic"]


async def test_coverage_and_states_are_painted_and_rings_are_not_filled(crew, maps, show):
    model, view = maps[0], show(maps[0])
    look_at(view, 46, 7)
    bare = colour_at(view, 46.0032, 7.0032)
    model.add_ring((46, 7), 900)
    assert colour_at(view, 46.0032, 7.0032) == bare
    model.segments.add(box(-5, -9, 5, 9))
    model.wire(table_of(crew[0], ("A", "Team 1", "done"))[0])
    model.add_line([Point(46.002, 7 + n / 500, None, 1.7e9 + 30 * n) for n in range(3)])
    await crew.settle()
    done = colour_at(view, 46.0023, 7.0032)
    assert "A · Team 1 · done" in labels(view)
    assert done.green() > done.red()
    answer(choose(view, "Coverage", (46, 7)), "100 m")
    await model.coverage.measure()
    assert colour_at(view, 46.0023, 7.0032).green() < done.green() - 20


@pytest.mark.parametrize("zoom", [10, 12, 14, 19])
async def test_each_segment_in_sight_is_labelled_on_its_own_ground(maps, show, zoom):
    model, view = maps[0], show(maps[0])
    for x, name in ((-2, ""), (2, "The long north ridge"), (6, "")):
        model.segments.add(box(-2, x, 2, x + 4), name)
    look_at(view, 46, 7, zoom)
    found = {text: [a.name for a in model.areas_at(at)] for text, at in labels(view).items()}
    assert found == {name: [name] for name in (names(model) if zoom < 19 else ["A"])}


async def test_rings_are_listed_by_their_centre_and_radius(maps, show):
    view = show(maps[0])
    maps[0].add_marker((46, 7), "Trailhead")
    ask_for_rings(view, "1 km, 300 m, 2 km")
    view.list_button.click()
    folder = view.panel.contents.topLevelItem(0)
    listed = [folder.text(0), *(folder.child(n).text(0) for n in range(3))]
    assert listed == ["Rings round Trailhead", "300 m", "1 km", "2 km"]


async def test_a_typed_datum_is_read_back(maps, show):
    view = show(maps[0])
    view.search.setText("11T 711402 5109407 NAD27")
    QTest.keyClick(view.search, Qt.Key.Key_Return)
    view._refresh_bars()
    assert "Converted from NAD27, good to about" in view.place_card.text.text()

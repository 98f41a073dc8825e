"""Range rings, and labels that point to their own shape."""

import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton

from plugins.map import Point
from plugins.map.geodesy import distance_m, travel
from plugins.map.view.menus import fill_place_menu
from tests.plugins.map.window import look_at, spot_of
from ui import kit

CENTRE = Point(46, 7)


def ask_for_rings(view, text):
    look_at(view, 46, 7)
    menu = QMenu()
    fill_place_menu(view.state, view.canvas, QPointF(spot_of(view, 46, 7) + QPoint(4, 0)), menu)
    next(action for action in menu.actions() if "rings" in action.text()).trigger()
    dialog = view.state.tile.window().findChild(kit.Sheet)
    dialog.findChild(QLineEdit).setText(text)
    next(each for each in dialog.findChildren(QPushButton) if each.isDefault()).click()
    return dialog


def labels(view):
    """Where each that is in sight was drawn."""
    view.grab()
    camera, drawn = view.canvas.camera, view.canvas.scenery.features.labelled.values()
    return {text: place for text, place in drawn if camera.rect.contains(camera.spot(place))}


def box(south, west, north, east):
    return [
        (46 + y / 1000, 7 + x / 1000)
        for y, x in ((south, west), (north, west), (north, east), (south, east))
    ]


async def test_rings_are_added_around_a_marker_in_one_step(maps, show):
    model, view = maps[0], show(maps[0])
    point = model.add_marker(CENTRE)
    ask_for_rings(view, "300 m,1,500 ft, 1,5 km; 1 mi")
    radii = {f.name: distance_m(CENTRE, f.position) for f in model.features.values() if f.name}
    assert radii == pytest.approx(
        {"300 m": 300, "1,500 ft": 457.2, "1,5 km": 1500, "1 mi": 1609.344}
    )
    model.undo()
    assert list(model.features) == [point.id]


@pytest.mark.parametrize(
    ("text", "cause"), [("1 km, far", "“far” is not"), ("1 km, 0 m", "from 1 m")]
)
async def test_a_mistake_in_the_radii_adds_nothing_and_keeps_what_was_typed(
    maps, show, text, cause
):
    dialog = ask_for_rings(show(maps[0]), text)
    typed = dialog.findChild(QLineEdit).text()
    assert (dialog.isVisible(), typed, len(maps[0].features)) == (True, text, 0)
    assert cause in dialog.error.text()


@pytest.mark.parametrize(
    ("zoom", "north_m", "seen"),
    [(12.9, 0, "300 m, 1 km, 2 km"), (15, 0, "300 m"), (18, 300, "300 m"), (17, -1000, "1 km")],
)
async def test_each_ring_in_sight_has_its_radius_on_its_own_line(maps, show, zoom, north_m, seen):
    view = show(maps[0])
    maps[0].add_marker(CENTRE, "Last known point")
    ask_for_rings(view, "300 m, 1 km, 2 km")
    look_at(view, *travel(CENTRE, 0, north_m)[:2], zoom)
    found = {text: distance_m(CENTRE, place) for text, place in labels(view).items()}
    radii = {"300 m": 300, "1 km": 1000, "2 km": 2000}
    assert set(seen.split(", ")) <= found.keys()
    slack_m = 6 * view.canvas.camera.metres_per_pixel
    assert found == pytest.approx({text: radii[text] for text in found}, abs=slack_m)


async def test_a_rings_label_follows_the_units_and_its_shape(maps, show):
    model, view = maps[0], show(maps[0])
    model.add_marker(CENTRE)
    ask_for_rings(view, "500 ft, 0.3 mi, 1 km")
    assert labels(view).keys() == {"500 ft (152 m)", "0.3 mi (483 m)", "1 km"}
    view.state.set("imperial", True)
    assert labels(view).keys() == {"500 ft", "0.3 mi", "1 km (0.621 mi)"}
    ring = model.find("1 km")
    model.reshape(ring, [travel(CENTRE, 0, 1100), *ring.parts[0][1:]])
    assert labels(view).keys() == {"500 ft", "0.3 mi", "Reshaped 1 km ring"}


async def test_nested_and_overlapping_areas_are_named_in_their_own_ground(maps, show):
    model, view = maps[0], show(maps[0])
    for name, corners in (
        ("Zone", (-10, -20, 10, 20)),
        ("A", (-5, -12, 5, 4)),
        ("B", (-4, -6, 6, 12)),
    ):
        model.add_area(box(*corners), name)
    model.add_marker((46, 6.991), "A marker with a long name")
    found = {text: {a.name for a in model.areas_at(at)} for text, at in labels(view).items()}
    assert found == {"Zone": {"Zone"}, "A": {"Zone", "A"}, "B": {"Zone", "B"}}

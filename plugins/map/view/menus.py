"""The map's entries in its tile's menu, and the menu of a place on it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from plugins.map.coordinates import STYLES, format_place
from plugins.map.features import Feature
from plugins.map.view.area_dialog import ask_for_area
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.dialogs import (
    ask_for_bearing,
    ask_for_buffer,
    ask_for_rings,
    ask_for_sweep_width,
    save_picture,
)
from plugins.map.view.pin_dialog import pin_picture
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import Select, Split
from ui import kit

_MAP_FILES = (
    "Map files (*.gpx *.kml *.kmz *.geojson *.json *.shp *.zip *.gpkg *.csv *.fit *.tcx *.srt "
    "*.FIT *.SRT *.mbtiles *.pmtiles *.tif *.tiff *.pdf);;All files (*)"
)
_SWITCHES = {
    "labels": "Show names",
    "grid": "Show the grid over base maps",
    "imperial": "Use miles and feet",
}


async def add_file(state: MapViewState, path: Path) -> None:
    await state.tile.add(path, into=state.map)


async def add_files(state: MapViewState) -> None:
    for path in await kit.ask_files(state.tile.window(), "Add to the map", _MAP_FILES):
        await add_file(state, path)


def add_tile_actions(view: QWidget, state: MapViewState, canvas: MapCanvas) -> None:
    def picture() -> bytes:
        buffer = QBuffer()
        canvas.picture().save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def show_settings() -> None:
        for action in (add, pin, get):
            action.setEnabled(state.map.writable)
        for action in searching:
            action.setEnabled(state.map.writable)
        for name, switch in switches.items():
            switch.setChecked(state.is_on(name))

    async def print_map(assignments: bool) -> None:
        from plugins.map.view.sheets.dialog import PrintDialog  # slow, and seldom needed

        await kit.accepted(PrintDialog(state, canvas.camera, assignments=assignments))

    tile = state.tile
    add = kit.action(view, "Add a map file…", lambda: tile.spawn(add_files(state)))
    searching = (
        kit.action(view, "Letter and colour the areas", partial(_letter, state)),
        kit.action(view, "Coverage…", partial(ask_for_sweep_width, state)),
    )
    pin = kit.action(view, "Pin a picture…", lambda: tile.spawn(pin_picture(state, canvas)))
    get = kit.action(view, "Get this area…", lambda: tile.spawn(ask_for_area(state, canvas.camera)))
    save = partial(save_picture, tile, suffix="png", content=picture)
    kit.action(view, "Save as a picture…", lambda: tile.spawn(save(state.map.name)))
    key = "Ctrl+P" if len(tile.enclosing) <= 1 else ""  # or it is what holds this that prints
    kit.action(view, "Print…", lambda: tile.spawn(print_map(False)), "ph.printer", key)
    kit.action(view, "Print assignment sheets…", lambda: tile.spawn(print_map(True)))
    switches = {
        name: kit.action(view, label, partial(state.toggle, name))
        for name, label in _SWITCHES.items()
    }
    for switch in switches.values():
        switch.setCheckable(True)
    state.changed.connect(show_settings)
    show_settings()


def _letter(state: MapViewState) -> None:
    if not state.map.segments.letter():
        state.tile.notify("Every area has a name already, and a colour unlike its neighbours'.")


def _offer_for_shape(state: MapViewState, canvas: MapCanvas, shape: Feature, menu: QMenu) -> None:
    def draw_the_cut() -> None:
        state.select(shape)
        canvas.use(Split)
        canvas.setFocus()

    model = state.map
    menu.addSeparator()
    menu.addAction("Add a buffer…", partial(ask_for_buffer, state, shape, canvas.made.emit))
    if shape.kind == "area":
        menu.addAction("Split this area", draw_the_cut)
    else:
        shown = (area for area in model.segments if area.id not in state.hidden)
        menu.addAction(
            "Split areas along this line", lambda: model.segments.split_all(shown, shape)
        )
        swept = menu.addAction(
            "Counts as swept", lambda: model.count_as_swept(shape, not shape.is_track)
        )
        swept.setCheckable(True)
        swept.setChecked(shape.is_track)


def fill_style_menu(state: MapViewState, menu: QMenu) -> None:
    for style, label in STYLES.items():
        action = menu.addAction(label, partial(state.set, "coordinates", style))
        action.setCheckable(True)
        action.setChecked(style == state.style)


def fill_place_menu(state: MapViewState, canvas: MapCanvas, spot: QPointF, menu: QMenu) -> None:
    model, tool = state.map, canvas.tool
    feature, tracker = canvas.scenery.features.at(canvas.camera, spot), canvas.tracker_at(spot)
    place = canvas.camera.place_at(spot)
    if tracker and tracker.position:
        place = tracker.position
        menu.addAction("Follow", partial(canvas.follow, tracker))
    elif feature and feature.kind == "marker":
        place = feature.position

    if model.writable:
        menu.addAction("Add a marker here", lambda: canvas.made.emit(model.add_marker(place[:2])))
        name = feature.name if feature and place is feature.position else ""
        add_rings = partial(ask_for_rings, state, place, canvas.frame_features, name)
        menu.addAction("Add range rings…", add_rings)
        ask = partial(ask_for_bearing, state, place, canvas.made.emit)
        menu.addAction("Add a bearing line…", partial(ask, sector=False))
        menu.addAction("Add a sector…", partial(ask, sector=True))
        if feature and feature.kind != "marker":
            _offer_for_shape(state, canvas, feature, menu)
        selected = state.feature
        if isinstance(tool, Select) and selected and selected.kind != "marker":
            handle = tool.handle_at(canvas.camera, spot)
            if handle and not handle.new:
                menu.addAction("Remove this point", partial(tool.remove_corner, selected, handle))
        if feature and not feature.source:
            menu.addAction(f"Remove this {feature.kind}", partial(model.remove, feature))
        menu.addSeparator()
    for style in STYLES:
        text = format_place(place, style)
        menu.addAction(f"Copy  {text}", partial(QGuiApplication.clipboard().setText, text))

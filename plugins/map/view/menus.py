"""The map's entries in its tile's menu, and the menu of a place on it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from plugins.map.coordinates import STYLES, format_place
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.dialogs import ask_for_rings, save_picture
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import Select
from ui import kit

_MAP_FILES = (
    "Map files (*.gpx *.kml *.kmz *.geojson *.json *.shp *.zip *.gpkg *.csv *.fit *.tcx *.srt "
    "*.FIT *.SRT *.mbtiles);;All files (*)"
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
        add.setEnabled(state.map.writable)
        for name, switch in switches.items():
            switch.setChecked(state.is_on(name))

    tile = state.tile
    add = kit.action(view, "Add a map file…", lambda: tile.spawn(add_files(state)))
    save = partial(save_picture, tile, suffix="png", content=picture)
    kit.action(view, "Save as a picture…", lambda: tile.spawn(save(state.map.name)))
    switches = {
        name: kit.action(view, label, partial(state.toggle, name))
        for name, label in _SWITCHES.items()
    }
    for switch in switches.values():
        switch.setCheckable(True)
    state.changed.connect(show_settings)
    show_settings()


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
        add_rings = partial(ask_for_rings, state, place, canvas.frame_features)
        menu.addAction("Add range rings…", add_rings)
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

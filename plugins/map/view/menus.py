"""The map's entries in its tile's menu, and the menu of a place on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMenu

from plugins.map.coordinates import STYLES, format_place
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.dialogs import ask_for_rings, choose_files, save_as
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import Select

_MAP_FILES = "Map files (*.gpx *.kml *.kmz *.geojson *.json *.mbtiles);;All files (*)"
_SWITCHES = {  # each setting's label and default
    "labels": ("Show names", True),
    "grid": ("Show the grid over base maps", False),
    "imperial": ("Use miles and feet", False),
}


async def add_file(state: MapViewState, path: Path) -> None:
    _, contents = await state.map.team.read_file(path, type="map")
    await contents.fill(state.map)
    state.tile.notify(f"{path.name}: {'. '.join(contents.notes)}")


def add_files(state: MapViewState) -> None:
    async def add(paths: list[Path]) -> None:
        for path in paths:
            await add_file(state, path)

    tile = state.tile
    choose_files(tile, "Add to the map", _MAP_FILES, lambda paths: tile.spawn(add(paths)))


def tile_actions(state: MapViewState, canvas: MapCanvas) -> list[QAction]:
    def picture() -> bytes:
        buffer = QBuffer()
        canvas.picture().save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def action(label: str, run: Callable[[], None]) -> QAction:
        made = QAction(label, canvas)
        made.triggered.connect(lambda: run())
        return made

    def switch(name: str) -> QAction:
        label, default = _SWITCHES[name]
        made = action(label, lambda: state.set(name, made.isChecked()))
        made.setCheckable(True)

        def show() -> None:
            value = state.setting(name)
            made.setChecked(value if isinstance(value, bool) else default)

        state.changed.connect(show)
        show()
        return made

    add = action("Add a map file…", partial(add_files, state))
    state.changed.connect(lambda: add.setEnabled(state.map.writable))
    save = action(
        "Save as a picture…", partial(save_as, state.tile, state.map.name, "png", picture)
    )
    return [add, save, *map(switch, _SWITCHES)]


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

    def add_marker() -> None:
        with state.reporting():
            canvas.made.emit(model.add_marker(place[:2]))

    def remove() -> None:
        with state.reporting():
            model.remove(*filter(None, [feature]))

    if model.writable:
        menu.addAction("Add a marker here", add_marker)
        menu.addAction(
            "Add range rings…", partial(ask_for_rings, state, place, canvas.frame_features)
        )
        selected = state.feature
        if isinstance(tool, Select) and selected and selected.kind != "marker":
            handle = tool.handle_at(canvas.camera, spot)
            if handle and not handle.new:
                menu.addAction("Remove this point", partial(tool.remove_corner, selected, handle))
        if feature:
            menu.addAction(f"Remove this {feature.kind}", remove)
        menu.addSeparator()
    for style in STYLES:
        text = format_place(place, style)
        menu.addAction(f"Copy  {text}", partial(QGuiApplication.clipboard().setText, text))

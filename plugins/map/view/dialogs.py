"""Questions that the map asks in a window of their own, without stopping anything."""

from collections.abc import Callable
from functools import partial

from live_objects import Tile, safe_file_name
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.rings import read_radii
from plugins.map.view.state import MapViewState
from ui import kit


async def save_picture(tile: Tile, name: str, suffix: str, content: Callable[[], bytes]) -> None:
    suggested, kinds = f"{safe_file_name(name)}.{suffix}", f"Picture (*.{suffix})"
    if path := await kit.ask_save(tile.window(), "Save picture", suggested, kinds):
        try:
            path.write_bytes(content())
        except OSError as error:
            tile.notify(f"Cannot save {path}: {error.strerror}.")


def ask_for_rings(
    state: MapViewState, centre: Point, then: Callable[[list[Feature]], None]
) -> None:
    typed = kit.field("Radii", "0.25 mi, 0.5 mi, 1 mi" if state.imperial else "300 m, 1 km, 2 km")
    typed.selectAll()

    def add_rings() -> None:
        radii = read_radii(typed.text())
        with state.map.step():
            add = partial(state.map.add_ring, centre, folder="Rings")
            then([add(radius, name) for name, radius in radii.items()])

    sheet = kit.Sheet(state.tile.window(), "Range rings", "The radius of each ring:")
    sheet.add(typed)
    sheet.submit("Add rings", add_rings)
    sheet.open()

"""Questions that the map asks in a window of their own, without stopping anything."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit

from live_objects import MusterError, Tile, safe_file_name
from plugins.map.bearings import declination
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.rings import read_radii
from plugins.map.units import length_text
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
    state: MapViewState, centre: Point, then: Callable[[list[Feature]], None], name: str = ""
) -> None:
    typed = kit.field("Radii", "0.25 mi, 0.5 mi, 1 mi" if state.imperial else "300 m, 1 km, 2 km")
    typed.selectAll()

    def add_rings() -> None:
        radii = read_radii(typed.text())
        with state.map.step():
            add = partial(
                state.map.add_ring,
                centre,
                colour="black",
                folder=f"Rings round {name[:80] or state.place_text(centre)}",
            )
            then([add(radius, name) for name, radius in radii.items()])

    sheet = kit.Sheet(state.tile.window(), "Range rings", "The radius of each ring:")
    sheet.add(typed)
    sheet.submit("Add rings", add_rings)
    sheet.open()


def ask_for_bearing(
    state: MapViewState, start: Point, then: Callable[[Feature], None], *, sector: bool
) -> None:
    names = ("From bearing", "Clockwise to") if sector else ("Bearing",)
    angles = [kit.field(name, hint="0 to 360 degrees") for name in names]
    reach = kit.field("Radius" if sector else "Length", "1 mi" if state.imperial else "1 km")
    north = kit.drop_down("North", {"true": "True", "magnetic": "Magnetic, as on a compass"})
    north.choose(state.recall("north", str) or "true")
    try:
        remark = declination(start, state.map.team.clock.now()).words
    except MusterError as error:
        remark = str(error)

    def add() -> None:
        magnetic, (first, *last) = north.currentData() == "magnetic", map(_degrees, angles)
        if last:
            then(state.map.add_sector(start, first, last[0], reach.text(), magnetic))
        else:
            then(state.map.add_bearing(start, first, reach.text(), magnetic))
        state.remember("north", north.currentData())

    title = "Sector" if sector else "Bearing line"
    sheet = kit.Sheet(state.tile.window(), title, f"From {state.place_text(start)}")
    sheet.add(kit.form(*angles, north, reach))
    sheet.add(kit.label(remark, tone="quiet", wrap=True))
    sheet.submit(f"Add {title.lower()}", add)
    sheet.open()


def ask_for_buffer(state: MapViewState, feature: Feature, then: Callable[[Feature], None]) -> None:
    typed = kit.field("Distance", "150 ft" if state.imperial else "50 m")
    typed.selectAll()
    intro = f"An area of all the ground within this distance of the {feature.kind}:"
    sheet = kit.Sheet(state.tile.window(), "Buffer", intro)
    sheet.add(typed)
    sheet.submit("Add buffer", lambda: then(state.map.add_buffer(feature, typed.text())))
    sheet.open()


def ask_for_sweep_width(state: MapViewState) -> None:
    coverage = state.map.coverage
    shown = length_text(coverage.width_m or 30, state.imperial)
    typed = kit.field("Sweep width", shown, hint="No shading")
    typed.selectAll()

    def apply() -> None:
        if typed.text() != shown or not coverage.width_m:  # what is shown is rounded
            coverage.set_width(typed.text().strip() or None)

    intro = (
        "The width that each track and live trail sweeps, half on each side. "
        "Leave it empty to stop shading."
    )
    sheet = kit.Sheet(state.tile.window(), "Coverage", intro)
    sheet.add(typed)
    sheet.submit("Set sweep width", apply)
    sheet.open()


def _degrees(field: QLineEdit) -> float:
    try:
        return float(field.text().strip().removesuffix("°").replace(",", "."))
    except ValueError:
        raise MusterError("A bearing is a number of degrees, from 0 to 360.") from None

"""Get this area: what is in view, cut from a PMTiles archive on the web. Its size comes first."""

import asyncio

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from live_objects import wording
from plugins.map.geodesy import Point
from plugins.map.ground.area import AreaPlan
from plugins.map.view.camera import Camera
from plugins.map.view.state import MapViewState
from ui import kit

_DETAIL = {
    "": "All that it has",
    "14": "Paths and buildings (zoom 14)",
    "12": "Roads and villages (zoom 12)",
    "9": "Towns (zoom 9)",
}
_INTRO = (
    "While you have internet, copy what is in view from a PMTiles map on the web, such as a "
    "Protomaps build. Teammates then get it from this laptop."
)


async def ask_for_area(state: MapViewState, camera: Camera) -> None:
    await kit.accepted(AreaDialog(state, camera))


class AreaDialog(kit.Sheet):
    def __init__(self, state: MapViewState, camera: Camera) -> None:
        super().__init__(state.tile.window(), "Get this area", _INTRO, width=500)
        self._state, self._corners = state, _corners(camera)
        self._plan: AreaPlan | None = None
        self._task: asyncio.Task[None] | None = None
        # Only this user's own: an address from a teammate would have this laptop call it.
        last = state.recall("area address", str) or ""
        self.address = kit.field("Address", last, "https://…/map.pmtiles")
        self.detail = kit.drop_down("Detail", _DETAIL)
        sides = (side * camera.metres_per_pixel / 1000 for side in (camera.width, camera.height))
        across, down = (f"{side:,.{side < 10:d}f}" for side in sides)
        extent = f"{across} × {down} km around {state.place_text(camera.centre)}"
        self.summary = kit.label(wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumHeight(6)
        self.add(kit.form(self.address, self.detail), kit.label(extent, tone="quiet"))
        self.add(self.summary, self.bar)
        self.go = self.offer("", self._go)
        self.address.textChanged.connect(self._forget)
        self.detail.activated.connect(self._forget)
        self.finished.connect(self._stop)
        self._ticks = QTimer(self, interval=100)
        self._ticks.timeout.connect(self._show_progress)
        self._forget()

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    def _forget(self) -> None:
        self._plan = None
        self.summary.say("")
        self._rest()

    def _rest(self) -> None:
        self._task = None
        self._ticks.stop()
        self.bar.hide()
        size = self._plan and wording.file_size(self._plan.size - self._plan.done)
        self.go.setText(f"Get {size}" if size else "Check the size")
        for part in (self.address, self.detail, self.go):
            part.setEnabled(True)

    def _go(self) -> None:
        self.error.say("")
        for part in (self.address, self.detail, self.go):
            part.setEnabled(False)
        self.bar.setRange(0, 1000 if self._plan else 0)
        self.bar.show()
        self._ticks.start()
        self._task = self._state.tile.spawn(self._step())

    def _show_progress(self) -> None:
        if plan := self._plan:
            self.bar.setValue(1000 * plan.done // plan.size)
            self.go.setText(f"{wording.file_size(plan.done)} of {wording.file_size(plan.size)}")

    async def _step(self) -> None:
        state = self._state
        with self.complaining():
            if self._plan:
                base = await state.map.get_area(self._plan)
                state.tile.notify(f"{base.name} is on the map, and needs no internet now.")
                self._task = None
                self.accept()
                return
            address, zoom = self.address.text().strip(), self.detail.currentData()
            self._plan = await state.map.plan_area(
                address, *self._corners, int(zoom) if zoom else None
            )
            state.remember("area address", address)
        self.summary.say(str(self._plan or ""))
        self._rest()
        self.adjustSize()


def _corners(camera: Camera) -> tuple[Point, Point]:
    west, east = map(camera.place_at, (camera.rect.topLeft(), camera.rect.bottomRight()))
    if camera.width >= camera.scale / 2 and (west.lon > east.lon or camera.width >= camera.scale):
        return west._replace(lon=-180), east._replace(lon=180)
    return west, east

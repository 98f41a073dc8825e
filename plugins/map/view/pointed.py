"""Where each tracker was at the moment that is pointed at in a plot."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress

from live_objects import LiveObject, MusterError, provenance_of
from plugins.map.features import checked_point
from plugins.map.geodesy import Point, wrap_longitude
from plugins.map.tracker import Sender, Tracker, trail_id
from plugins.map.view.ink import MapPainter, pen
from plugins.map.view.state import MapViewState
from plugins.map.view.tracker_layer import tracker_colour
from ui import kit

_REACH_S = 60.0  # an older fix does not say where it was
_REST_S = 0.03


class PointedPlaces:
    def __init__(self, state: MapViewState, changed: Callable[[], None]) -> None:
        self.places: dict[str, Point] = {}
        """By tracker's id."""
        self._state, self._changed, self._due = state, changed, asyncio.Event()
        self._shared = kit.shared_time(state.tile, self._hear)
        state.tile.spawn(self._follow())

    def paint(self, painter: MapPainter, trackers: list[Tracker]) -> None:
        for tracker in trackers:
            if place := self.places.get(tracker.id):
                spot, colour = painter.camera.spot(place), tracker_colour(tracker)
                painter.circle(spot, 10, pen(painter.ink.paper, 6), None)
                painter.circle(spot, 10, pen(colour, 2.5), None)
                painter.circle(spot, 3, None, colour)

    def _hear(self, name: str) -> None:
        if name == "pointer":
            self._due.set()

    async def _follow(self) -> None:
        while await self._due.wait():
            self._due.clear()
            pointer = self._shared.pointer if self._state.tile.visible else None
            places = await self._find(pointer) if pointer else {}
            if places != self.places:
                self.places = places
                self._changed()
            await asyncio.sleep(_REST_S)

    async def _find(self, pointer: kit.Instant) -> dict[str, Point]:
        model, found = self._state.map, dict[str, Point]()
        for wire in {tracker.wire for tracker in model.trackers if tracker.position}:
            with suppress(MusterError):  # such as on a laptop that keeps no feeds
                fixes = _fixes(await model.team.get(wire.source), model, pointer)
                for _, sender, place in sorted([each async for each in fixes], key=lambda e: e[0]):
                    found[trail_id(wire, sender)] = place
        return found


async def _fixes(
    source: LiveObject, into: LiveObject, pointer: kit.Instant
) -> AsyncIterator[tuple[float, Sender, Point]]:
    """The last of each batch, up to the pointer. Only a series knows elapsed time."""
    port = "series" if pointer.relative else "positions"
    span = {"start": pointer.time - _REACH_S, "end": math.nextafter(pointer.time, math.inf)}
    only = {"channels": ("lat", "lon"), "as_published": True} if pointer.relative else {}
    reading = source.read(port, False, into=into, calibrated=False, **span, **only)
    async with aclosing(reading) as batches:
        async for batch in batches:
            if not pointer.relative:
                rows = [(fix.time, fix.lat, fix.lon) for fix in batch if fix.time is not None]
            elif batch.relative and {"lat", "lon"} <= batch.columns.keys():
                rows = list(zip(batch.time, *map(batch.columns.get, ("lat", "lon")), strict=True))
            else:
                continue
            for time, lat, lon in reversed(rows):
                sound = isinstance(lat, int | float) and isinstance(lon, int | float)
                if sound and (lat or lon) and (place := checked_point(lat, wrap_longitude(lon))):
                    yield time, provenance_of(batch).sender, place
                    break

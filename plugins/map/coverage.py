"""What a map's tracks and live trails have swept. Only the width is stored."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from live_objects import LiveObject, Map, MusterError, Signal
from plugins.map import checks, limits
from plugins.map.features import Feature

_PAUSE_S = 1.0  # between measurements, and a second more for each of these points:
_POINTS_A_SECOND = 10_000


@dataclass(frozen=True)
class Swept:
    ground: Feature | None = None
    shares: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 1, by each area's id. Empty with no sweep width, or with a `trouble`."""
    trouble: str = ""


class Coverage:
    def __init__(
        self,
        map: LiveObject,
        settings: Map,
        features: Mapping[str, Feature],
        trails: Callable[[], Awaitable[list[Feature]]],
    ) -> None:
        self._map, self._settings, self._features, self._trails = map, settings, features, trails
        self.latest = Swept()
        self.changed: Signal[[]] = Signal()
        self._outdated, self._measuring = asyncio.Event(), asyncio.Lock()
        self._strips: dict[Any, Any] = {}
        self._points = 0
        settings.subscribe(lambda _: self._outdated.set())

    @property
    def width_m(self) -> float | None:
        width = self._settings.get("sweep_width_m")
        sound = isinstance(width, float) and 1 <= width <= limits.SWEEP_WIDTH_M
        return width if sound else None

    def set_width(self, width: float | str | None) -> None:
        """Half lies on each side of a track. Metres, such as "50 ft", or None for no shading."""
        most = limits.SWEEP_WIDTH_M
        metres = None if width is None else checks.distance_m(width, "A sweep width", most)
        with self._map.step():
            if metres is None:
                self._settings.pop("sweep_width_m", None)
            else:
                self._settings["sweep_width_m"] = metres
        self._map.record("set sweep width", metres=metres)

    def outdate(self) -> None:
        if self.width_m:
            self._outdated.set()

    async def run(self) -> None:
        self.outdate()
        while await self._outdated.wait():
            self._outdated.clear()
            await self.measure()
            await asyncio.sleep(_PAUSE_S + self._points / _POINTS_A_SECOND)

    async def measure(self) -> Swept:
        async with self._measuring:
            if width_m := self.width_m:
                swept = await self._sweep(width_m)
            else:
                swept, self._strips, self._points = Swept(), {}, 0
            if swept != self.latest:
                self.latest = swept
                self.changed.notify()
            return swept

    async def _sweep(self, width_m: float) -> Swept:
        try:
            tracks = await self._trails()
        except MusterError as error:
            return Swept(trouble=f"Coverage is not known here. {error}")
        tracks += (each for each in self._features.values() if each.is_track)
        areas = [each for each in self._features.values() if each.kind == "area"]
        self._points = sum(each.point_count for each in tracks)
        if self._points > limits.SWEPT_POINTS:
            return Swept(trouble=f"Coverage takes at most {limits.SWEPT_POINTS:,} fixes.")

        def work() -> tuple[Feature | None, dict[str, float], dict[Any, Any]]:
            from plugins.map.sweeping import sweep

            return sweep(tracks, areas, width_m, self._strips)

        ground, shares, self._strips = await self._map.offload(work)
        return Swept(ground, shares)

"""Live markers: the newest position, the trail and the age of each feed wired to a map."""

import asyncio
import math
import time
from array import array
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise

from live_objects import LiveObject, MusterError, Wire
from plugins.map import limits
from plugins.map.features import Parts, checked_point
from plugins.map.freshness import Freshness, steady_s
from plugins.map.geodesy import Point
from plugins.map.signal import Signal

_GAP_S = 60.0  # a shorter silence never breaks a trail
_JITTER_S = 2.0
_TELL_AGES_S = 3.0


def _steps_back(before: Point, after: Point) -> bool:
    return (
        before.time is not None and after.time is not None and after.time < before.time - _JITTER_S
    )


class Gaps:
    """Tells where a trail must not be joined: at a silence far longer than the feed's pace."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._step_s = math.inf

    def before(self, point: Point) -> bool:
        previous, self._time = self._time, point.time
        if previous is None or point.time is None or previous == point.time:
            return False
        usual_s, self._step_s = self._step_s, point.time - previous
        return not -_GAP_S <= self._step_s <= max(_GAP_S, 5 * usual_s)


class Tracker:
    """One wired feed. `position` is None until it has a fix."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.name = "Feed"
        self.position: Point | None = None
        self.trail = array("d")  # latitude, longitude, latitude...; a pair of NaN at each gap
        self._spacing_degrees = 2e-5  # about two metres
        self._gaps = Gaps()
        self._freshness = Freshness()
        self._earlier = Freshness()

    @property
    def age_s(self) -> float | None:
        """Seconds since the fix, or None if no laptop within reach saw it arrive."""
        return self._freshness.age_s(steady_s())

    @property
    def live(self) -> bool:
        return self._freshness.is_live(steady_s())

    def _extend(self, points: Sequence[Point]) -> None:
        for point in points:
            if self._gaps.before(point):
                self.trail.extend((math.nan, math.nan))
            self.trail.extend(point[:2])
        if len(self.trail) > 2 * limits.TRAIL_POINTS:
            self._thin()
        jumps = [i for i, pair in enumerate(pairwise(points), 1) if _steps_back(*pair)]
        for start, end in pairwise([0, *jumps, len(points)]):
            self._advance(points[start:end])

    def _advance(self, points: Sequence[Point]) -> None:
        """Earlier fixes are history that came late, unless they prove live: a clock was reset."""
        earlier = self.position is not None and _steps_back(self.position, points[-1])
        freshness = self._earlier if earlier else self._freshness
        freshness.arrive([point.time for point in points], steady_s(), time.time())
        if earlier and freshness.is_live(steady_s()):
            self._freshness, self._earlier = freshness, Freshness()
        if freshness is self._freshness:
            self.position = points[-1]

    def _thin(self) -> None:
        """Keeps only points some way apart, as far as it takes to leave room, and all ends."""
        room = limits.TRAIL_POINTS * 3 // 4
        points = list(zip(self.trail[::2], self.trail[1::2], strict=True))
        while len(points) > room and self._spacing_degrees < 1:
            kept = points[:1]
            for (lat, lon), following in pairwise(points[1:]):
                # Anything next to a gap is NaN away, which is not near.
                step = abs(lat - kept[-1][0]) + abs(lon - kept[-1][1]) + 0 * following[0]
                if not step < self._spacing_degrees:
                    kept.append((lat, lon))
            points = [*kept, points[-1]]
            if len(points) > room:
                self._spacing_degrees *= 2
        self.trail = array("d", chain.from_iterable(points[-room:]))


class Trackers:
    """The trackers of one map, kept in step with its wires."""

    def __init__(self, map: LiveObject) -> None:
        self._map = map
        self._trackers: dict[Wire, Tracker] = {}
        self._changed: Signal[[]] = Signal()
        self._told = False

    def __iter__(self) -> Iterator[Tracker]:
        return iter(list(self._trackers.values()))

    def subscribe(self, callback: Callable[[], None]) -> Callable[[], None]:
        return self._changed.subscribe(callback)

    async def history(self, wire: Wire) -> Parts:
        """Every fix that the feed holds, in segments."""
        gaps = Gaps()
        parts: list[list[Point]] = []
        async for points in self._fixes(wire, follow=False):
            for point in points:
                if gaps.before(point) or not parts:
                    parts.append([])
                parts[-1].append(point)
        return tuple(map(tuple, parts))

    async def run(self) -> None:
        tasks: dict[Wire, asyncio.Task[None]] = {}

        def rewire() -> None:
            wires = self._map.wires
            for wire in tasks.keys() - set(wires):
                tasks.pop(wire).cancel()
                del self._trackers[wire]
            for wire in wires:
                if wire not in tasks:
                    tasks[wire] = asyncio.create_task(self._follow(wire))
                    self._trackers[wire] = Tracker(wire)
            self._rename()

        stops = [
            self._map.subscribe(lambda change: rewire() if change.part == "wires" else None),
            self._map.team.subscribe(lambda topic: self._rename() if topic == "objects" else None),
            self._map.presence.subscribe(self._adopt_ages),
        ]
        try:
            rewire()
            while True:
                await asyncio.sleep(_TELL_AGES_S)
                self._tell_ages()
        finally:
            for stop in stops:
                stop()
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _follow(self, wire: Wire) -> None:
        async for points in self._fixes(wire, follow=True):
            self._trackers[wire]._extend(points)
            self._adopt_ages()
            self._changed.emit()

    async def _fixes(self, wire: Wire, follow: bool) -> AsyncIterator[list[Point]]:
        """Without what receivers report before they have a fix: nothing, or 0, 0."""
        with suppress(MusterError):  # this laptop lacks the feed, or its plugin
            async for batch in self._map.receive(Wire(wire.source, "positions"), follow):
                points = (checked_point(p.lat, p.lon, p.altitude, p.time) for p in batch)
                if fixes := [point for point in points if point and point[:2] != (0, 0)]:
                    yield fixes

    def _rename(self) -> None:
        names = {info.id: info.name for info in self._map.team.objects()}
        for tracker in self:
            tracker.name = names.get(tracker.wire.source, tracker.name)
        self._changed.emit()

    def _tell_ages(self) -> None:
        """For those who open the map later, and so cannot time these positions themselves."""
        ages = {_fix_key(t): float(round(age)) for t in self if (age := t.age_s) is not None}
        if ages or self._told:
            self._map.presence.set("ages", ages or None)
        self._told = bool(ages)

    def _adopt_ages(self) -> None:
        told = [ages for ages in self._map.presence.others("ages").values() if type(ages) is dict]
        for tracker in self:
            claims = [ages.get(_fix_key(tracker)) for ages in told]
            sound = [age for age in claims if isinstance(age, float) and 0 <= age < 1e9]
            if sound and tracker.position and tracker.age_s is None:
                tracker._freshness.adopt(max(sound) + _TELL_AGES_S, steady_s())
                self._changed.emit()


def _fix_key(tracker: Tracker) -> str:
    fix = tracker.position or Point(0, 0)
    return f"{tracker.wire.source[:8]} {fix.lat:.5f} {fix.lon:.5f} {fix.time or 0:.0f}"

"""The trackers of a map: one for each sender in each feed that is wired to it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import suppress

from live_objects import LiveObject, MusterError, NotFound, Provenance, Signal, Track, Wire
from plugins.map import limits
from plugins.map.features import Feature, checked_point
from plugins.map.geodesy import Point
from plugins.map.tracker import Gaps, NewestFix, Sender, Tracker, trail_id

_JUST_NOW_S = 3.0
_NAMING = ("objects", "members")  # the topics that may change a tracker's name


class Trackers:
    def __init__(self, map: LiveObject) -> None:
        self._map = map
        self._trackers: dict[Wire, dict[Sender | None, Tracker]] = {}
        self._wires: list[Wire] = []
        self._then: tuple[float, list[Feature]] | None = None
        self.changed: Signal[[]] = Signal()
        self.crowded: set[Wire] = set()  # feeds of which only the latest senders are shown

    def __iter__(self) -> Iterator[Tracker]:
        return iter([each for wire in self._wires for each in self._trackers[wire].values()])

    async def trails(self) -> list[Feature]:
        """Those of a past moment are kept: a record draws them twice, and writes them twice."""
        if (moment := self._map.team.moment) is None:
            return await self._read_trails()
        if (then := self._then) is None or then[0] != moment:
            self._then = then = moment, await self._read_trails()
        return list(then[1])

    async def _read_trails(self) -> list[Feature]:
        names = {info.id: info.name for info in self._map.team.objects()}
        lines = []
        for wire in (wire for wire in self._feeds() if wire.source in names):
            try:
                trails = await self._history(wire)
            except MusterError as error:
                whole = f"{self._map.name} would lack the trail of {names[wire.source]}."
                raise MusterError(f"{whole} {error}") from None
            for sender, name in self._names(names[wire.source], trails).items():
                about = {"member_id": sender[0], "device": sender[1]}
                known = {key: value for key, value in about.items() if value}
                parts, uid = tuple(map(tuple, trails[sender])), trail_id(wire, sender)
                lines.append(Feature("line", parts, id=uid, name=name, properties=known))
        return lines

    async def run(self) -> None:
        model, team, corrected = self._map, self._map.team, asyncio.Event()
        model.subscribe(lambda change: self._rewire() if change.part == "wires" else None)
        model.hold(team.subscribe(lambda t: self._rename() if t in _NAMING else None))
        model.hold(team.clock.subscribe(corrected.set))
        model.spawn(model.follow_wires(self._follow, self._feeds))
        self._rewire()
        while await corrected.wait():
            corrected.clear()
            for wire in self._wires if team.keep_feeds else ():
                await self._date_afresh(wire)

    def _feeds(self) -> list[Wire]:
        return [wire for wire in self._map.wires if wire.port != "rows"]

    def _rewire(self) -> None:
        """A feed is listed from the moment it is wired, before it has a fix."""
        self._wires = self._feeds()
        for wire in self._wires:
            self._trackers.setdefault(wire, {None: Tracker(wire, None, self._map.team.clock)})
        self._rename()

    async def _follow(self, wire: Wire) -> None:
        self._rewire()
        trackers = self._trackers[wire]
        try:
            with suppress(MusterError):  # this laptop lacks the feed's plugin
                async for points, source in self._fixes(wire, follow=True):
                    tracker = trackers.get(source.sender) or self._add(wire, source.sender)
                    tracker.extend(points, source)
                    self.changed.notify()
            await asyncio.Event().wait()  # its trackers are shown for as long as the wire is there
        finally:
            del self._trackers[wire]
            self.crowded.discard(wire)
            self._rewire()

    def _add(self, wire: Wire, sender: Sender) -> Tracker:
        trackers = self._trackers[wire]
        trackers.pop(None, None)
        if len(trackers) >= limits.FEED_TRACKERS:
            del trackers[max(trackers.values(), key=lambda tracker: tracker.age_s or 0).sender]
            self.crowded.add(wire)
        trackers[sender] = Tracker(wire, sender, self._map.team.clock, len(trackers))
        self._rename()
        return trackers[sender]

    async def _date_afresh(self, wire: Wire) -> None:
        """A wrong clock was put right, so what it dated is older or newer than it seemed."""
        newest: dict[Sender | None, NewestFix]
        newest = defaultdict(lambda: NewestFix(self._map.team.clock))
        with suppress(MusterError):
            async for points, source in self._fixes(wire, follow=False):
                newest[source.sender].take(points, source.taken)
        for sender, tracker in self._trackers.get(wire, {}).items():
            if sender in newest:
                tracker.newest = newest[sender]
        self.changed.notify()

    async def _history(self, wire: Wire) -> dict[Sender, list[list[Point]]]:
        """Every fix that the feed holds, in each sender's segments."""
        gaps: dict[Sender, Gaps] = defaultdict(Gaps)
        trails: dict[Sender, list[list[Point]]] = defaultdict(list)
        async for points, source in self._fixes(wire, follow=False):
            if source.thinned:
                raise MusterError("This laptop has only some of its fixes.")
            gap, parts = gaps[source.sender], trails[source.sender]
            for point in points:
                if gap.before(point, source) or not parts:
                    parts.append([])
                parts[-1].append(point)
        return trails

    async def _fixes(
        self, wire: Wire, follow: bool
    ) -> AsyncIterator[tuple[list[Point], Provenance]]:
        """Without what receivers report before they have a fix: nothing, or 0, 0."""
        async for batch in self._map.receive(Wire(wire.source, "positions"), follow):
            points = (checked_point(p.lat, p.lon, p.altitude, p.time) for p in batch)
            if not (fixes := [point for point in points if point and point[:2] != (0, 0)]):
                continue
            if isinstance(batch, Track):
                yield fixes, batch.provenance
            else:  # it does not say whether it is live, but a fix of this very moment is
                now = self._map.team.clock.now()
                current = abs(now - (fixes[-1].time or 0)) <= _JUST_NOW_S
                yield fixes, Provenance(taken=now if current else None)

    def _rename(self) -> None:
        feeds = {info.id: info.name for info in self._map.team.objects()}
        for wire, trackers in self._trackers.items():
            if feed := feeds.get(wire.source):
                names = self._names(feed, [sender for sender in trackers if sender])
                for sender, tracker in trackers.items():
                    tracker.name = names[sender] if sender else feed
        self.changed.notify()

    def _names(self, feed: str, senders: Collection[Sender]) -> dict[Sender, str]:
        """What tells each from the others comes first, since labels are cut short."""
        if len(senders) == 1:
            return dict.fromkeys(senders, feed)
        shared = len({member for member, _ in senders}) > 1
        names = {}
        for member, device in senders:
            who = ""
            with suppress(NotFound):
                who = self._map.team.member(member).name if shared or not device else ""
            names[member, device] = " · ".join(filter(None, (device, who, feed)))
        return names

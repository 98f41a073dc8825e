"""The map object: what a script or the view can read and change."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Self, cast

import msgspec

from live_objects import (
    Area,
    Hooks,
    LimitExceeded,
    LiveObject,
    Map,
    Member,
    NotAllowed,
    NotFound,
    Rows,
    Signal,
    Unsubscribe,
    follow_rows,
    hook,
    offers,
)
from plugins.map import assignments, bearings, checks, limits, merging, ports
from plugins.map.checks import Place
from plugins.map.coverage import Coverage
from plugins.map.editing import BUFFER, Editing
from plugins.map.features import Feature
from plugins.map.formats.tile_set import BaseMap
from plugins.map.geodesy import Point
from plugins.map.ground import area as base_area
from plugins.map.ground.files import survey
from plugins.map.row_markers import NEEDED, RowMarkers, place_columns
from plugins.map.tracking import Trackers
from plugins.map.whereabouts import places_of

_AROUND = (bearings.SECTOR, BUFFER)  # symbols


class SharedMap(
    Editing,
    type="map",
    label="Map",
    icon="ph.map-trifold",
    size=(760, 520),
    template_keeps="Base maps, and each area's outline, name and colour, but no rings or sectors",
):
    """Markers, lines, areas and live positions over an offline base map.

    A place is `(lat, lon)`, a `Point`, or text in any usual style. Details are `name`, `notes`,
    `colour`, `symbol` and `folder`. A feature is named by itself or by its id.
    """

    layers = Map()
    sweep = Map()
    accepts = ("positions", "rows")

    def opened(self) -> None:
        super().opened()
        markup = self._markup
        self.merged: Signal[[Sequence[Feature]]] = Signal()  # each file that this process adds
        self.trackers = Trackers(self)
        self.coverage = Coverage(self, self.sweep, markup.features, self.trails)
        self.trackers.changed.add(self.coverage.outdate)

        def tell(uids: set[str]) -> None:
            if uids := uids | markup.untold():
                self.coverage.outdate()
                self._changed.notify(uids)

        self.markers = RowMarkers(self, markup, tell)
        stale: set[str] = set()

        def reread(_change: object) -> None:
            """Once every part has named its keys: a feature lies in several, and is read once."""
            if uids := stale.copy():
                stale.clear()
                tell(markup.reread(uids))

        for part in (self.imports, self.shapes):
            part.subscribe(stale.update)
        self.details.subscribe(lambda keys: stale.update(markup.note_edits(keys)))
        self.subscribe(reread)

    async def run(self) -> None:
        self.spawn(self.markers.run())
        self.spawn(self.coverage.run())
        await self.trackers.run()

    async def ready(self) -> None:
        """Reads its wired rows and measures its coverage, for whatever will not wait for them."""
        await self.markers.ready()
        await self.coverage.measure()

    def misfit(self, source: LiveObject) -> str | None:
        titles = None if "positions" in source.offered() else Hooks(source).row_titles()
        if (
            source is not self
            and titles is not None
            and not (place_columns(titles) or assignments.fits(titles))
        ):
            return f"{source.name} holds no places. A map needs {NEEDED}."
        return super().misfit(source)

    async def start_afresh(self, original: Self) -> None:
        # A ring or a sector is drawn around something that happened, and gives its place away.
        bare = [_bare(area) for area in original.segments if area.symbol not in _AROUND]
        for part in (self.imports, self.shapes, self.pieces, self.details):
            for key in list(part):
                del part[key]
        self._markup.write_imports((area, checks.packed(area)) for area in bare)

    @hook
    def leave_team(self) -> None:
        self._markup.forget_removed()

    def search_text(self) -> str:
        return "\n".join(each.words for each in self.features.values() if not each.source)

    def find(self, name: str) -> Feature:
        for feature in self.features.values():
            if feature.name.casefold() == name.casefold():
                return feature
        raise NotFound(f"Nothing on {self.name} is named “{name}”.")

    def areas_at(self, place: Place) -> list[Feature]:
        point = checks.point(place)
        return [feature for feature in self.features.values() if feature.contains(point)]

    @hook
    def member_places(self, member: Member) -> list[tuple[float, float]]:
        return places_of(self.team, member, self.trackers)

    @hook
    def member_attributes(
        self, member: Member, places: list[tuple[float, float]]
    ) -> dict[str, list[str]]:
        areas = (area for place in places for area in self.areas_at(place))
        names = [name for area in areas for name in self.segments.names_of(area)]
        return {"area": names} if places else {}

    @offers("areas")
    async def areas(self, follow: bool) -> AsyncIterator[list[Area]]:
        changed = asyncio.Event()
        stop = self.watch(lambda _: changed.set())
        try:
            while True:
                changed.clear()
                yield [ports.area_of(f) for f in self.features.values() if f.kind == "area"]
                if not follow:
                    return
                await changed.wait()
        finally:
            stop()

    @offers("rows")
    async def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        coverage, features = self.coverage, self.features.values()
        await coverage.measure()
        also = [coverage.changed.add]
        rows = follow_rows(
            self, follow, lambda: ports.rows_of(features, coverage.latest.shares), also
        )
        async with aclosing(cast(AsyncGenerator[Rows], rows)):
            async for batch in rows:
                yield batch

    def watch(self, callback: Callable[[set[str]], None]) -> Unsubscribe:
        """Calls back with the ids of features added, changed or removed."""
        return self._changed.add(callback)

    async def merge(
        self, features: Sequence[Feature], photos: Mapping[str, list[bytes]] | None = None
    ) -> merging.MergeCounts:
        """Adds a file's features in one undo step. Those already here are not doubled."""
        merged = await merging.merge(self, self._markup, features, photos or {})
        if merged.added or merged.updated:
            self.record("import features", amount=merged.added + merged.updated)
        self.merged.notify(features)
        return merged

    @property
    def base_maps(self) -> list[BaseMap]:
        """In the order of drawing: the most detailed last."""
        found = []
        for ref in sorted(self.layers)[: limits.BASE_MAPS]:
            with suppress(msgspec.ValidationError):
                base = msgspec.convert(self.layers[ref], BaseMap)
                found.append(msgspec.structs.replace(base, ref=ref))
        return sorted(found, key=lambda base: base.max_zoom)

    async def add_base_map(self, path: Path | str, surveyed: BaseMap | None = None) -> BaseMap:
        """Shares an MBTiles or PMTiles file with the team, and draws it under the features."""
        if len(self.layers) >= limits.BASE_MAPS:
            raise LimitExceeded(f"A map holds at most {limits.BASE_MAPS} base maps.")
        base = surveyed or await self.offload(survey, Path(path))
        ref = await self.team.blobs.store(Path(path))
        if ref not in self.layers:
            with self.step():
                self.attach(ref)
                self.layers[ref] = msgspec.structs.asdict(base) | {"bounds": list(base.bounds)}
            self.record("add base map", name=base.name)
        return msgspec.structs.replace(base, ref=ref)

    async def plan_area(
        self, address: str, corner: Place, opposite: Place, zoom: int | None = None
    ) -> base_area.AreaPlan:
        """Asks a PMTiles archive on the web what it has between two corners, and its size."""
        if not self.writable:
            raise NotAllowed(f"Only an editor can add a base map to {self.name}.")
        corners = checks.point(corner), checks.point(opposite)
        return await self.offload(base_area.plan, address, *corners, zoom)

    async def get_area(self, plan: base_area.AreaPlan) -> BaseMap:
        base = await self.add_base_map(path := await self.offload(plan.fetch))
        path.unlink()
        return base

    def remove_base_map(self, base: BaseMap) -> None:
        with self.step():
            self.layers.pop(base.ref, None)
        self.record("remove base map", name=base.name)

    async def trails(self) -> list[Feature]:
        """All that each wired feed holds, as a line for each sender."""
        return await self.trackers.trails()


def _bare(area: Feature) -> Feature:
    """Its outline, name and colour, and its id, which a rule may name."""
    parts = tuple(tuple(Point(*point[:2]) for point in ring) for ring in area.parts)
    return Feature("area", parts, area.holes, area.id, area.name, colour=area.colour)

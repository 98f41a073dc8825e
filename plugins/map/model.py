"""The map object: what a script or the view can read and change."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import msgspec

from live_objects import (
    Area,
    Hooks,
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    NotFound,
    Rows,
    Signal,
    Unsubscribe,
    follow_rows,
    hook,
    offers,
    report_progress,
)
from plugins.map import checks, limits, ports, rings
from plugins.map.checks import Place
from plugins.map.features import Feature, Kind, Rival
from plugins.map.formats.mbtiles import BaseMap, TileFile
from plugins.map.geodesy import Point
from plugins.map.markup import Markup
from plugins.map.pictures import read_photo
from plugins.map.row_markers import NEEDED, RowMarkers, place_columns
from plugins.map.tracker import trail_id
from plugins.map.tracking import Trackers
from plugins.map.units import parse_length

_FEATURES_A_TURN = 250  # a large import lets the window and the network run in between


@dataclass(frozen=True)
class MergeCounts:
    """What became of a file's features."""

    added: int = 0
    same: int = 0
    updated: int = 0
    kept: int = 0  # the file's differ, but so do the team's, and those stay


class SharedMap(
    LiveObject,
    type="map",
    label="Map",
    icon="ph.map-trifold",
    size=(760, 520),
    template_keeps="Base maps, and each area's outline, name and colour, but no range rings",
):
    """Markers, lines, areas and live positions over an offline base map.

    A place is `(lat, lon)`, a `Point`, or text in any usual style. Details are `name`, `notes`,
    `colour`, `symbol` and `folder`. A feature is named by itself or by its id.
    """

    imports = Map()
    shapes = Map(keep_rivals=True)
    pieces = Map()
    details = Map(keep_rivals=True)
    layers = Map()
    accepts = ("positions", "rows")

    def opened(self) -> None:
        self._markup = markup = Markup(self.imports, self.shapes, self.pieces, self.details)
        self._changed: Signal[[set[str]]] = Signal()
        self.merged: Signal[[Sequence[Feature]]] = Signal()  # each file that this process adds
        self.trackers = Trackers(self)

        def tell(uids: set[str]) -> None:
            if uids:
                self._changed.notify(uids)

        self.markers = RowMarkers(self, markup.features, tell)
        for part in (self.imports, self.shapes):
            part.subscribe(lambda uids: tell(markup.reread(uids)))
        self.details.subscribe(lambda keys: tell(markup.reread_details(keys)))

    async def run(self) -> None:
        self.spawn(self.markers.run())
        await self.trackers.run()

    def misfit(self, source: LiveObject) -> str | None:
        titles = None if "positions" in source.offered() else Hooks(source).row_titles()
        if source is not self and titles is not None and not place_columns(titles):
            return f"{source.name} holds no places. A map needs {NEEDED}."
        return super().misfit(source)

    async def start_afresh(self, original: Self) -> None:
        # A range ring is drawn around something that happened, and gives its place away.
        bare = [
            _bare(feature)
            for feature in original.features.values()
            if feature.kind == "area" and rings.radius_m(feature) is None
        ]
        for part in (self.imports, self.shapes, self.pieces, self.details):
            for key in list(part):
                del part[key]
        self._markup.write_imports((area, checks.packed(area)) for area in bare)

    @hook
    def leave_team(self) -> None:
        self._markup.forget_removed()

    def search_text(self) -> str:
        return "\n".join(each.words for each in self.features.values() if not each.source)

    @property
    def features(self) -> Mapping[str, Feature]:
        return MappingProxyType(self._markup.features)

    def find(self, name: str) -> Feature:
        for feature in self.features.values():
            if feature.name.casefold() == name.casefold():
                return feature
        raise NotFound(f"Nothing on {self.name} is named “{name}”.")

    def areas_at(self, place: Place) -> list[Feature]:
        point = checks.point(place)
        return [feature for feature in self.features.values() if feature.contains(point)]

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
    def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        return follow_rows(self, follow, lambda: ports.rows_of(self.features.values()))

    def watch(self, callback: Callable[[set[str]], None]) -> Unsubscribe:
        """Calls back with the ids of features added, changed or removed."""
        return self._changed.add(callback)

    def add_marker(self, place: Place, name: str = "", **details: str) -> Feature:
        point = checks.point(place)
        stamped = point._replace(time=point.time or float(int(self.team.clock.now())))
        return self._add("marker", [stamped], name=name, **details)

    def add_line(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add("line", places, name=name, **details)

    def add_area(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add("area", places, name=name, **details)

    def add_ring(self, centre: Place, radius_m: float, name: str = "", **details: str) -> Feature:
        """A range ring: an area whose edge is `radius_m` from the centre."""
        return self.add_area(rings.edge(checks.point(centre), radius_m), name, **details)

    def edit(self, feature: Feature | str, **details: str) -> Feature:
        uid = self._current(feature).id
        with self.step():
            for field, value in checks.details(details).items():
                self._markup.write_detail(uid, field, value)
        self._log("edit", self.features[uid], fields=sorted(details))
        return self.features[uid]

    def save_typed(self, feature: Feature, field: str, text: str, began_as: str) -> None:
        """An edit that took a while. What a teammate did meanwhile becomes its rival."""
        text = checks.details({field: text})[field]
        if feature.source:
            self._current(feature)
        unseen = getattr(self.features.get(feature.id, feature), field)
        with self.step():
            self._markup.write_detail(feature.id, field, text, "" if unseen == began_as else unseen)
        self._log("edit", self.features.get(feature.id, feature), fields=[field])

    def settle(self, feature: Feature | str, rival: Rival, *, use: bool = False) -> None:
        """Dismisses one of a feature's `rivals`, or with `use`, lets it win."""
        current, value = self._current(feature), rival.value
        if rival not in current.rivals:
            raise NotFound("That has been settled already.")
        with self.step():
            if isinstance(value, str):
                chosen = value if use else getattr(current, rival.field)
                self._markup.settle_detail(current.id, rival.field, chosen, value)
            elif use and value is None:
                self._markup.remove(current.id)
            else:
                shape = value if use and value else current
                self._markup.write_shape(current.id, checks.packed(shape))
        self._log("settle", current, fields=[rival.field])
        self._changed.notify({current.id})  # a part tells of no write that leaves a value as it was

    def move(self, marker: Feature | str, place: Place) -> Feature:
        current = self._current(marker)
        if current.kind != "marker":
            raise MusterError(f"Only a marker can be moved. Reshape the {current.kind} instead.")
        return self.reshape(current, [checks.point(place)._replace(time=current.position.time)])

    def reshape(self, feature: Feature | str, places: Iterable[Place], part: int = 0) -> Feature:
        """Replaces the points of one segment or ring."""
        current = self._current(feature)
        parts = list(current.parts)
        parts[part] = checks.part(current.kind, places)
        packed = checks.packed(replace(current, parts=tuple(parts)))
        with self.step():
            self._markup.write_shape(current.id, packed)
            dented = rings.radius_m(current) and not rings.radius_m(self.features[current.id])
            if dented and parse_length(current.name):
                self._markup.write_detail(current.id, "name", f"Reshaped {current.name} ring")
        self._log("move" if current.kind == "marker" else "reshape", current)
        return self.features[current.id]

    def remove(self, *features: Feature | str) -> None:
        doomed = {current.id: current for current in map(self._current, features)}
        with self.step():
            for uid, feature in doomed.items():
                self._markup.remove(uid)
                self._log("remove", feature)

    async def add_photo(self, feature: Feature | str, photo: Path | str | bytes) -> str:
        """Attaches a JPEG, PNG or WebP picture, and returns its blob's ref."""
        if len(self._current(feature).photos) >= limits.FEATURE_PHOTOS:
            raise LimitExceeded(f"A feature holds at most {limits.FEATURE_PHOTOS} photos.")
        ref = await self.team.blobs.store(await self.offload(read_photo, photo))
        current = self._current(feature)
        with self.step():
            self._attach_photo(current.id, ref)
        self._log("add photo to", current)
        return ref

    def remove_photo(self, feature: Feature | str, ref: str) -> None:
        current = self._current(feature)
        with self.step():
            self._markup.write_detail(current.id, f"photo/{ref}", "")
        self._log("remove photo from", current)

    async def merge(
        self, features: Sequence[Feature], photos: Mapping[str, list[bytes]] | None = None
    ) -> MergeCounts:
        """Adds a file's features in one undo step. Those already here are not doubled."""
        packed = await self.offload(_prepare, features)
        refs = {
            uid: [await self.team.blobs.store(data) for data in pictures]
            for uid, pictures in (photos or {}).items()
        }
        self._make_room(len({feature.id for feature in features} - self.features.keys()))
        trails = {trail_id(wire, None)[:16] for wire in self.wires}
        fates: Counter[str] = Counter()
        with self.step():
            waiting = zip(features, packed, strict=True)
            while turn := list(islice(waiting, _FEATURES_A_TURN)):
                new = []
                for feature, shape in turn:
                    # An export of this very map holds its live trails too.
                    fate = "same" if feature.id[:16] in trails else self._fate(feature)
                    fates[fate] += 1
                    if fate in ("added", "updated"):
                        new.append((feature, shape))
                self._markup.write_imports(new)
                for uid in (feature.id for feature, _ in turn if feature.id in refs):
                    for ref in refs[uid]:
                        if uid in self.features and f"{uid}/photo/{ref}" not in self.details:
                            self._attach_photo(uid, ref)
                if len(turn) == _FEATURES_A_TURN:
                    report_progress(fates.total(), len(features))
                    await asyncio.sleep(0)
        merged = MergeCounts(**fates)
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
        """Shares an MBTiles file with the team, and draws it under the features."""

        def survey() -> BaseMap:
            with closing(TileFile(Path(path))) as file:
                return file.survey()

        if len(self.layers) >= limits.BASE_MAPS:
            raise LimitExceeded(f"A map holds at most {limits.BASE_MAPS} base maps.")
        base = surveyed or await self.offload(survey)
        ref = await self.team.blobs.store(Path(path))
        if ref not in self.layers:
            with self.step():
                self.attach(ref)
                self.layers[ref] = msgspec.structs.asdict(base) | {"bounds": list(base.bounds)}
            self.record("add base map", name=base.name)
        return msgspec.structs.replace(base, ref=ref)

    def remove_base_map(self, base: BaseMap) -> None:
        with self.step():
            self.layers.pop(base.ref, None)
        self.record("remove base map", name=base.name)

    async def trails(self) -> list[Feature]:
        """All that each wired feed holds, as a line for each sender."""
        return await self.trackers.trails()

    def _add(self, kind: Kind, places: Iterable[Place], **details: str) -> Feature:
        shape = Feature(kind, (checks.part(kind, places),))
        packed, checked = checks.packed(shape), checks.details(details)
        uid = self.new_id() + self.new_id()  # as long as a UUID, so an import knows it again
        self._make_room(1)
        with self.step():
            for field, value in checked.items():
                self._markup.write_detail(uid, field, value)
            self._markup.write_shape(uid, packed)
        self._log("add", self.features[uid])
        return self.features[uid]

    def _fate(self, feature: Feature) -> str:
        """Which field of `MergeCounts` a file's feature comes under."""
        if (here := self._markup.features.get(feature.id)) is None:
            return "added"
        if here.source:
            return "same"
        origin = self._markup.origin(feature.id)
        if feature.fingerprint == origin or feature.fingerprint == here.fingerprint:
            return "same"
        return "updated" if here.fingerprint == origin else "kept"

    def _attach_photo(self, uid: str, ref: str) -> None:
        self.attach(ref)
        self._markup.write_detail(uid, f"photo/{ref}", "photo")

    def _make_room(self, count: int) -> None:
        if count and len(self.features) + count > limits.FEATURES:
            raise LimitExceeded(f"A map holds at most {limits.FEATURES:,} features.")

    def _current(self, feature: Feature | str) -> Feature:
        found = self.features.get(feature if isinstance(feature, str) else feature.id)
        if found is None:
            raise NotFound(f"That feature is not on {self.name}. A teammate may have removed it.")
        if found.source:
            raise MusterError(f"That marker follows a row of {found.folder}. Change it there.")
        return found

    def _log(self, verb: str, feature: Feature, **more: Any) -> None:
        self.record(f"{verb} {feature.kind}", feature=feature.id, name=feature.name[:80], **more)


def _bare(area: Feature) -> Feature:
    """Its outline, name and colour, and its id, which a rule may name."""
    parts = tuple(tuple(Point(*point[:2]) for point in ring) for ring in area.parts)
    return Feature("area", parts, area.holes, area.id, area.name, colour=area.colour)


def _prepare(features: Sequence[Feature]) -> list[bytes]:
    """The slow part of an import, for a worker: packing, and the fingerprints, which are cached."""
    return [checks.packed(feature) for feature in features if feature.fingerprint]

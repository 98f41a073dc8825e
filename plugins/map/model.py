"""The map object: what a script or the view can read and change."""

import asyncio
import hashlib
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec

from live_objects import Area, LimitExceeded, LiveObject, Map, MusterError, NotFound, Wire, offers
from plugins.map import geodesy, limits, shapes
from plugins.map.coordinates import parse_place
from plugins.map.features import (
    COLOURS,
    FEWEST_POINTS,
    Feature,
    Kind,
    checked_point,
    read_colour,
)
from plugins.map.formats.mbtiles import BaseMap, TileFile
from plugins.map.geodesy import Point
from plugins.map.markup import TEXT_LIMITS, Markup
from plugins.map.pictures import read_photo
from plugins.map.signal import Signal
from plugins.map.tracking import Trackers

Place = str | Point | tuple[float, ...]
_RING_CORNERS = 72
_FEATURES_A_TURN = 250  # a large import lets the window and the network run in between


@dataclass(frozen=True)
class Merged:
    """What became of a file's features."""

    added: int = 0
    same: int = 0
    updated: int = 0
    kept: int = 0  # the file's differ, but so do the team's, and those stay


class SharedMap(LiveObject, type="map", label="Map", icon="ph.map-trifold", size=(760, 520)):
    """Markers, lines, areas and live positions over an offline base map.

    A place is `(lat, lon)`, a `Point`, or text in any usual style. Details are `name`, `notes`,
    `colour`, `symbol` and `folder`. A feature is named by itself or by its id.
    """

    imports = Map()
    shapes = Map()
    pieces = Map()
    details = Map(keep_rivals=True)
    layers = Map()
    accepts = ("positions",)

    def opened(self) -> None:
        self._markup = markup = Markup(self.imports, self.shapes, self.pieces, self.details)
        self._changed: Signal[[set[str]]] = Signal()
        self._imported: Signal[[Sequence[Feature]]] = Signal()
        self.trackers = Trackers(self)

        def tell(uids: set[str]) -> None:
            if uids:
                self._changed.emit(uids)

        for part in (self.imports, self.shapes):
            part.subscribe(lambda uids: tell(markup.reread(uids)))
        self.details.subscribe(lambda keys: tell(markup.reread_details(keys)))

    async def run(self) -> None:
        await self.trackers.run()

    def search_text(self) -> str:
        return "\n".join(f"{f.name} {f.notes} {f.folder}" for f in self.features.values())

    @property
    def features(self) -> Mapping[str, Feature]:
        return MappingProxyType(self._markup.features)

    def find(self, name: str) -> Feature:
        for feature in self.features.values():
            if feature.name.casefold() == name.casefold():
                return feature
        raise NotFound(f"Nothing on {self.name} is named “{name}”.")

    def areas_at(self, place: Place) -> list[Feature]:
        point = _point(place)
        return [feature for feature in self.features.values() if feature.contains(point)]

    @offers("areas")
    async def areas(self, follow: bool) -> AsyncIterator[list[Area]]:
        changed = asyncio.Event()
        stop = self.watch(lambda _: changed.set())
        try:
            while True:
                changed.clear()
                yield [_area(each) for each in self.features.values() if each.kind == "area"]
                if not follow:
                    return
                await changed.wait()
        finally:
            stop()

    def watch(self, callback: Callable[[set[str]], None]) -> Callable[[], None]:
        """Calls back with the ids of features added, changed or removed."""
        return self._changed.subscribe(callback)

    def watch_imports(self, callback: Callable[[Sequence[Feature]], None]) -> Callable[[], None]:
        """Calls back with the features of each file that this process adds."""
        return self._imported.subscribe(callback)

    def rivals(self, feature: Feature | str) -> list[tuple[str, str]]:
        """Names and notes that were written at the same time as the present ones, and lost."""
        uid = self._current(feature).id
        return [
            (field, value[: TEXT_LIMITS[field]])
            for field in ("name", "notes")
            for value in self.details.rivals(f"{uid}/{field}")
            if value and isinstance(value, str)
        ]

    def add_marker(self, place: Place, name: str = "", **details: str) -> Feature:
        point = _point(place)
        stamped = point._replace(time=point.time or float(int(time.time())))
        return self._add("marker", [stamped], name=name, **details)

    def add_line(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add("line", places, name=name, **details)

    def add_area(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add("area", places, name=name, **details)

    def add_ring(self, centre: Place, radius_m: float, name: str = "", **details: str) -> Feature:
        """A range ring: an area whose edge is `radius_m` from the centre."""
        if not 0 < radius_m <= limits.RING_RADIUS_M:
            most_km = limits.RING_RADIUS_M // 1000
            raise MusterError(f"A ring's radius is from 1 m to {most_km:,} km.")
        middle, turn = _point(centre), 360 / _RING_CORNERS
        edge = [geodesy.travel(middle, turn * step, radius_m) for step in range(_RING_CORNERS)]
        return self.add_area(edge, name, **details)

    def edit(self, feature: Feature | str, **details: str) -> Feature:
        uid = self._current(feature).id
        with self.step():
            for field, value in _checked(details).items():
                self._markup.write_detail(uid, field, value)
        self._log("edit", self.features[uid], fields=sorted(details))
        return self.features[uid]

    def move(self, marker: Feature | str, place: Place) -> Feature:
        current = self._current(marker)
        if current.kind != "marker":
            raise MusterError(f"Only a marker can be moved. Reshape the {current.kind} instead.")
        return self.reshape(current, [_point(place)._replace(time=current.position.time)])

    def reshape(self, feature: Feature | str, places: Iterable[Place], part: int = 0) -> Feature:
        """Replaces the points of one segment or ring."""
        current = self._current(feature)
        parts = list(current.parts)
        parts[part] = _part(current.kind, places)
        packed = _pack(replace(current, parts=tuple(parts)))
        with self.step():
            self._markup.write_shape(current.id, packed)
        self._log("move" if current.kind == "marker" else "reshape", current)
        return self.features[current.id]

    def remove(self, *features: Feature | str) -> None:
        doomed = {current.id: current for current in map(self._current, features)}
        with self.step():
            for uid, feature in doomed.items():
                self._markup.write_shape(uid, None)
                self._log("remove", feature)

    async def add_photo(self, feature: Feature | str, photo: Path | str | bytes) -> str:
        """Attaches a JPEG, PNG or WebP picture, and returns its blob's ref."""
        if len(self._current(feature).photos) >= limits.FEATURE_PHOTOS:
            raise LimitExceeded(f"A feature holds at most {limits.FEATURE_PHOTOS} photos.")
        ref = await self.team.blobs.store(await asyncio.to_thread(read_photo, photo))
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
    ) -> Merged:
        """Adds a file's features in one undo step. Those already here are not doubled."""
        packed = await asyncio.to_thread(_prepare, features)
        refs = {
            uid: [await self.team.blobs.store(data) for data in pictures]
            for uid, pictures in (photos or {}).items()
        }
        self._make_room(sum(feature.id not in self.features for feature in features))
        trails = set(map(_trail_id, self.wires))
        fates: Counter[str] = Counter()
        with self.step():
            waiting = zip(features, packed, strict=True)
            while turn := list(islice(waiting, _FEATURES_A_TURN)):
                new = []
                for feature, shape in turn:
                    # An export of this very map holds its live trails too.
                    fate = "same" if feature.id in trails else self._fate(feature)
                    fates[fate] += 1
                    if fate in ("added", "updated"):
                        new.append((feature, shape))
                self._markup.write_imports(new)
                for feature, _ in new:
                    for ref in refs.get(feature.id, ()):
                        self._attach_photo(feature.id, ref)
                if len(turn) == _FEATURES_A_TURN:
                    await asyncio.sleep(0)
        merged = Merged(**fates)
        if merged.added or merged.updated:
            self.record("import features", amount=merged.added + merged.updated)
        self._imported.emit(features)
        return merged

    @property
    def base_maps(self) -> list[BaseMap]:
        """In the order of drawing: the most detailed last."""
        found = []
        for ref in sorted(self.layers)[: limits.BASE_MAPS]:
            try:
                base = msgspec.convert(self.layers[ref], BaseMap)
            except msgspec.ValidationError:
                continue
            found.append(msgspec.structs.replace(base, ref=ref))
        return sorted(found, key=lambda base: base.max_zoom)

    async def add_base_map(self, path: Path | str, surveyed: BaseMap | None = None) -> BaseMap:
        """Shares an MBTiles file with the team, and draws it under the features."""

        def survey() -> BaseMap:
            with closing(TileFile(Path(path))) as file:
                return file.survey()

        if len(self.layers) >= limits.BASE_MAPS:
            raise LimitExceeded(f"A map holds at most {limits.BASE_MAPS} base maps.")
        base = surveyed or await asyncio.to_thread(survey)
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
        """All that each wired feed holds, as a line."""
        names = {info.id: info.name for info in self.team.objects()}
        lines = []
        for wire in self.wires:
            if wire.source in names and (parts := await self.trackers.history(wire)):
                lines.append(Feature("line", parts, id=_trail_id(wire), name=names[wire.source]))
        return lines

    def _add(self, kind: Kind, places: Iterable[Place], **details: str) -> Feature:
        shape = Feature(kind, (_part(kind, places),))
        packed, checked, uid = _pack(shape), _checked(details), uuid.uuid4().hex
        self._make_room(1)
        with self.step():
            for field, value in checked.items():
                self._markup.write_detail(uid, field, value)
            self._markup.write_shape(uid, packed)
        self._log("add", self.features[uid])
        return self.features[uid]

    def _fate(self, feature: Feature) -> str:
        """Which field of `Merged` a file's feature comes under."""
        here, origin = self.features.get(feature.id), self._markup.origin(feature.id)
        if here is None:
            return "added"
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
        return found

    def _log(self, verb: str, feature: Feature, **more: Any) -> None:
        self.record(f"{verb} {feature.kind}", feature=feature.id, name=feature.name[:80], **more)


def _area(feature: Feature) -> Area:
    def contains(lat: float, lon: float) -> bool:
        return feature.contains(Point(lat, lon))

    return Area(feature.id, feature.name, feature.fingerprint, contains)


def _trail_id(wire: Wire) -> str:
    return hashlib.blake2b(wire.source.encode(), digest_size=16).hexdigest()


def _point(place: Place) -> Point:
    point = parse_place(place) if isinstance(place, str) else checked_point(*place)
    if point is None:
        raise MusterError(f"{tuple(place[:2])} is not on Earth. The latitude comes first.")
    return point


def _part(kind: Kind, places: Iterable[Place]) -> tuple[Point, ...]:
    # Two more than fit are enough to refuse it, even if the last only closes a ring.
    points = tuple(map(_point, islice(places, limits.FEATURE_POINTS + 2)))
    if kind == "area" and len(points) > 1 and points[0] == points[-1]:
        points = points[:-1]
    fewest = 2 if kind == "line" else FEWEST_POINTS[kind]
    if kind == "marker" and len(points) != 1:
        raise MusterError("A marker has one point.")
    if len(points) < fewest:
        raise MusterError(f"The {kind} needs at least {fewest} points.")
    return points


def _pack(feature: Feature) -> bytes:
    if feature.point_count > limits.FEATURE_POINTS:
        raise LimitExceeded(f"A line or an area holds at most {limits.FEATURE_POINTS:,} points.")
    return shapes.pack(feature)


def _prepare(features: Sequence[Feature]) -> list[bytes]:
    """The slow part of an import, for a worker: packing, and the fingerprints, which are cached."""
    return [_pack(feature) for feature in features if feature.fingerprint]


def _checked(details: Mapping[str, str]) -> dict[str, str]:
    for field, value in details.items():
        if field not in TEXT_LIMITS:
            raise MusterError(f"A feature has no “{field}”, only {', '.join(TEXT_LIMITS)}.")
        if len(value) > TEXT_LIMITS[field]:
            raise LimitExceeded(f"Its {field} can hold {TEXT_LIMITS[field]:,} characters at most.")
        if field == "colour" and value and not read_colour(value):
            raise MusterError(f"“{value}” is not a colour. Use #rrggbb or {', '.join(COLOURS)}.")
    return {field: read_colour(v) if field == "colour" else v for field, v in details.items()}

"""The half of the map object that adds, changes and removes features."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from live_objects import (
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    NotFound,
    Signal,
)
from plugins.map import bearings, checks, limits, rings
from plugins.map.checks import Place
from plugins.map.features import Feature, Kind, Rival
from plugins.map.geodesy import Point
from plugins.map.markup import Markup
from plugins.map.pictures import read_photo
from plugins.map.segments import Segments
from plugins.map.units import length_text, parse_length

BUFFER = "buffer"  # a symbol, like `bearings.SECTOR`


class Editing(LiveObject):
    imports = Map()
    shapes = Map(keep_rivals=True)
    pieces = Map()
    details = Map(keep_rivals=True)

    def opened(self) -> None:
        self._markup = Markup(self.imports, self.shapes, self.pieces, self.details)
        self._changed: Signal[[set[str]]] = Signal()
        self.segments = Segments(self, self._markup, self._add, self._current)

    @property
    def features(self) -> Mapping[str, Feature]:
        return MappingProxyType(self._markup.features)

    def add_marker(self, place: Place, name: str = "", **details: str) -> Feature:
        point = checks.point(place)
        stamped = point._replace(time=point.time or float(int(self.team.clock.now())))
        return self._add(_shape("marker", [stamped]), name=name, **details)

    def add_line(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add(_shape("line", places), name=name, **details)

    def add_area(self, places: Iterable[Place], name: str = "", **details: str) -> Feature:
        return self._add(_shape("area", places), name=name, **details)

    def add_ring(
        self, centre: Place, radius_m: float | str, name: str = "", **details: str
    ) -> Feature:
        """A range ring: an area whose edge is `radius_m` from the centre."""
        return self.add_area(rings.edge(checks.point(centre), radius_m), name, **details)

    def add_bearing(
        self,
        start: Place,
        bearing: float,
        length: float | str,
        magnetic: bool = False,
        **details: str,
    ) -> Feature:
        point, metres, north = self._reach(start, length, magnetic)
        return self._add(bearings.line(point, bearing, metres, north), **details)

    def add_sector(
        self,
        centre: Place,
        first: float,
        last: float,
        radius: float | str,
        magnetic: bool = False,
        **details: str,
    ) -> Feature:
        """Clockwise from the first bearing to the last."""
        point, metres, north = self._reach(centre, radius, magnetic)
        sector = bearings.sector(point, first, last, metres, north)
        return self._add(replace(sector, colour=self.segments.colour_for(sector)), **details)

    def add_buffer(self, feature: Feature | str, distance: float | str, **details: str) -> Feature:
        """An area of all the ground within a distance of a feature."""
        from plugins.map import planar

        about = feature if isinstance(feature, Feature) else self._current(feature)
        metres = checks.distance_m(distance, "A buffer", limits.BUFFER_M)
        area = planar.buffer(about, metres)
        size = distance.strip() if isinstance(distance, str) else length_text(metres)
        name, colour = (
            f"{size} round {about.name[:80] or about.kind}",
            self.segments.colour_for(area),
        )
        return self._add(replace(area, name=name, colour=colour, symbol=BUFFER), **details)

    def count_as_swept(self, line: Feature | str, swept: bool = True) -> None:
        """Unless this says otherwise, a line counts towards coverage if its points have times."""
        if (current := self._current(line)).kind != "line":
            raise MusterError("Only a line sweeps ground.")
        with self.step():
            self._markup.write_detail(current.id, "swept", "yes" if swept else "no")
        self._log("edit", current, fields=["swept"])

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
            self.attach(ref)
            self._markup.write_detail(current.id, f"photo/{ref}", "photo")
        self._log("add photo to", current)
        return ref

    def remove_photo(self, feature: Feature | str, ref: str) -> None:
        current = self._current(feature)
        with self.step():
            self._markup.write_detail(current.id, f"photo/{ref}", "")
        self._log("remove photo from", current)

    def _reach(
        self, start: Place, distance: float | str, magnetic: bool
    ) -> tuple[Point, float, bearings.Declination | None]:
        point = checks.point(start)
        metres = checks.distance_m(distance, "Its reach", limits.RING_RADIUS_M)
        return (
            point,
            metres,
            bearings.declination(point, self.team.clock.now()) if magnetic else None,
        )

    def _add(self, shape: Feature, **details: str) -> Feature:
        own = {field: text for field in limits.TEXTS if (text := getattr(shape, field))}
        packed, checked = checks.packed(shape), checks.details(own | details)
        uid = self.new_id() + self.new_id()  # as long as a UUID, so an import knows it again
        checks.room(len(self.features), 1)
        with self.step():
            for field, value in checked.items():
                self._markup.write_detail(uid, field, value)
            self._markup.write_shape(uid, packed)
        self._log("add", self.features[uid])
        return self.features[uid]

    def _current(self, feature: Feature | str) -> Feature:
        found = self.features.get(feature if isinstance(feature, str) else feature.id)
        if found is None:
            raise NotFound(f"That feature is not on {self.name}. A teammate may have removed it.")
        if found.source:
            raise MusterError(f"That marker follows a row of {found.folder}. Change it there.")
        return found

    def _log(self, verb: str, feature: Feature, **more: Any) -> None:
        self.record(f"{verb} {feature.kind}", feature=feature.id, name=feature.name[:80], **more)


def _shape(kind: Kind, places: Iterable[Place]) -> Feature:
    return Feature(kind, (checks.part(kind, places),))

"""Draws a map's features, labels those that have room, and finds the one under the pointer."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPen

from plugins.map import rings
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.view.camera import Bounds, Camera, Floats, project
from plugins.map.view.coverage_layer import CoverageLayer
from plugins.map.view.ink import MapPainter, faded, mix, pen, symbol_of
from plugins.map.view.labels import Room, Shape, Territory, anchor_of, around, box_size
from plugins.map.view.outline import Outline, distance_px, filled, runs_in_sight
from plugins.map.view.state import MapViewState

REACH_PX = 8
_LABEL_TRIES = 400  # a frame; beyond this the view is too crowded for labels to help
_LEAST_LABELLED_PX = 48
_CALLOUTS = 60  # with more shapes in sight, their leaders would hide the map
_CROWD = 2000
_order = attrgetter("kind", "id")
_Marker = tuple[Feature, float, float]  # with its x and y in pixels


class FeatureLayer:
    def __init__(self, state: MapViewState) -> None:
        self._state = state
        self.labelled: dict[str, tuple[str, Point]] = {}  # each shape's label, and where it is
        self._outlines: dict[str, tuple[object, Outline]] = {}
        self._coverage = CoverageLayer()

    def refresh(self, changed: Collection[str] | None = None) -> None:
        """If only some features have changed, each in its place, the rest are left as they are."""
        if changed is None or "shown" not in vars(self):
            vars(self).pop("shown", None)
            return
        (shown, bounds), features = self.shown, self._state.map.features
        for uid in changed:
            new = features.get(uid)
            at = bisect_left(shown, _order(new), key=_order) if new else len(shown)
            if new is None or at == len(shown) or shown[at].id != uid:
                del self.shown
                return
            shown[at], bounds[at] = new, self.bounds([new])[0]

    @cached_property
    def shown(self) -> tuple[list[Feature], Floats]:
        """The features that are not hidden, areas first, and a row of bounds for each."""
        features, hidden = self._state.map.features, self._state.hidden
        self._outlines = {uid: known for uid, known in self._outlines.items() if uid in features}
        shown = [feature for uid, feature in features.items() if uid not in hidden]
        shown.sort(key=_order)
        return shown, np.array(self.bounds(shown)).reshape(-1, 4)

    def outline(self, feature: Feature) -> Outline:
        known = self._outlines.get(feature.id)
        if known is None or known[0] is not feature.parts:
            known = self._outlines[feature.id] = feature.parts, Outline.of(feature)
        return known[1]

    def bounds(self, features: Sequence[Feature]) -> list[Bounds]:
        """Markers are projected all at once, as there may be thousands."""
        spots = iter(project([f.position[:2] for f in features if f.kind == "marker"]).tolist())
        return [
            (*(spot := next(spots)), *spot) if f.kind == "marker" else self.outline(f).bounds
            for f in features
        ]

    def paint(self, painter: MapPainter, margin_px: int) -> None:
        camera, ink = painter.camera, painter.ink
        selected, shapes, markers = self._state.feature, [], []
        spots, specks = set(), []
        places, boxes = self._touching(camera, (0, 0, camera.width, camera.height), 12)
        spot_px = 3 if len(places) < _CROWD else 8
        in_sight = self._thinned(places, boxes, spot_px)
        for feature, box in in_sight:
            speck = max(box[2] - box[0], box[3] - box[1]) < 4
            spot = feature.kind, box[0] // spot_px, box[1] // spot_px
            if speck and spot in spots and feature is not selected:
                continue  # of many in one spot, one is enough
            if speck:
                spots.add(spot)
            if feature.kind == "marker":
                markers.append((feature, box[0], box[1]))
            elif speck and feature is not selected:
                specks.append(feature)
                painter.fillRect(QRectF(box[0] - 1, box[1] - 1, 3, 3), ink.colour(feature))
            else:
                paths = self.outline(feature).drawn(camera)
                shapes.append(Shape(feature, box, paths, rings.radius_m(feature) is not None))
        self._coverage.paint(painter, self._state.map.coverage.latest.ground)
        # Once colours mean states, an area with none must not seem to have one.
        assigning = self._state.map.markers.assigning
        ordered = sorted(shapes, key=lambda s: (s[0] is selected, bool(s[0].assignment)))
        for feature, _, paths, is_ring in ordered:
            if feature is selected:
                painter.stroke(paths, pen(mix(ink.accent, ink.ground, 0.55), 8))
            if assigning and feature.kind == "area" and not (feature.assignment or is_ring):
                painter.stroke(paths, pen(ink.quiet, 1.6))
            else:
                painter.shape(feature, paths, fill=not is_ring)
        room = Room(camera)
        markers.sort(key=lambda marker: marker[0] is not selected)
        self._paint_markers(painter, room, markers)
        for feature, _ in in_sight:
            if feature.rivals:
                _paint_rivals(painter, feature)
        self.labelled = {}
        if self._state.is_on("labels"):
            self._label_markers(painter, room, markers)
            self._label_shapes(painter, room, shapes, margin_px)
            if len(rest := [*(s.feature for s in shapes if not s.is_ring), *specks]) <= _CALLOUTS:
                self._call_out(painter, room, rest)

    def _paint_markers(self, painter: MapPainter, room: Room, markers: list[_Marker]) -> None:
        """Where symbols would pile up, all but the first shrink to points."""
        selected, accent, symbols = self._state.feature, painter.ink.accent, []
        for feature, x, y in markers:
            has_room = symbol_of(feature) != "point" and room.take(x - 6, y - 6, 12, 12)
            if has_room or feature is selected:
                symbols.append((feature, x, y))
            else:
                painter.marker(feature, x, y, "point")
        for _, x, y in markers:
            room.take(x - 3, y - 3, 6, 6)
        for feature, x, y in reversed(symbols):
            if feature is selected:
                painter.circle(QPointF(round(x), round(y)), 13, pen(accent, 2), faded(accent, 0.2))
            painter.marker(feature, x, y)

    def _label_markers(self, painter: MapPainter, room: Room, markers: list[_Marker]) -> None:
        selected, ink = self._state.feature, painter.ink
        for feature, x, y in [marker for marker in markers if marker[0].name][:_LABEL_TRIES]:
            width, height = ink.label_size(feature.name)
            gap = 15 if feature is selected else 8 if symbol_of(feature) == "point" else 12
            # The room asked for starts a cell away, clear of the marker's own.
            for left, clear in ((x + gap, x + 12), (x - gap - width, x - 12 - width)):
                if room.take(clear, y - height / 2, width, height):
                    painter.place(ink.label(feature.name), left, y - height / 2)
                    break

    def _label_shapes(
        self, painter: MapPainter, room: Room, shapes: list[Shape], margin_px: int
    ) -> None:
        """An area's name goes inside it. A ring's, or one with no room of its own, on its line."""
        camera, ink = painter.camera, painter.ink
        named = [
            (index, text)
            for index, (feature, (left, top, right, bottom), _, is_ring) in enumerate(shapes)
            if max(right - left, bottom - top)
            >= _LEAST_LABELLED_PX / (2 if is_ring or len(feature.name) < 3 else 1)
            and (text := rings.label(feature, self._state.imperial))
        ][:_LABEL_TRIES]
        if not named:
            return
        territory = Territory(camera, shapes, margin_px)
        for index, text in named:
            feature, _, paths, _ = shapes[index]
            width, height = ink.label_size(text)
            texts = [text]
            if feature.assignment and feature.kind == "area":  # shorter, but still inside it
                texts += [
                    " · ".join(filter(None, (feature.name, feature.assignment.unit))),
                    feature.name,
                ]
            places = chain(
                (
                    (spot, False, each)
                    for each in texts
                    for spot in territory.inside(index, *ink.label_size(each), each is texts[-1])
                ),
                ((spot, True, text) for spot in territory.along(index, width + 6, height)),
                # Tracks may share all of a path, and a name there is true of each.
                ((spot, True, text) for spot in _middles(paths, camera) if feature.kind == "line"),
            )
            for (x, y), on_line, shown in places:
                if self._label(painter, room, feature, shown, QPointF(x, y), on_line):
                    break

    def _call_out(self, painter: MapPainter, room: Room, features: list[Feature]) -> None:
        """A shape with no room for its name has it nearby, on a leader."""
        camera, ink = painter.camera, painter.ink
        for feature in features:
            if not feature.name or feature.id in self.labelled:
                continue
            if (
                anchor := anchor_of(self.outline(feature).drawn(camera), feature.kind, camera)
            ) is None:
                continue
            width, height = ink.label_size(feature.name)
            for spot, foot in around(anchor, width + 6, height):
                if self._label(painter, room, feature, feature.name, spot, True):
                    painter.circle(anchor, 1.5, pen(ink.colour(feature), 1), ink.colour(feature))
                    painter.drawLine(anchor, foot)
                    self.labelled[feature.id] = feature.name, camera.place_at(anchor)
                    break

    def _label(
        self,
        painter: MapPainter,
        room: Room,
        feature: Feature,
        text: str,
        spot: QPointF,
        boxed: bool,
    ) -> bool:
        ink = painter.ink
        width, height = ink.label_size(text)
        left, top = spot.x() - width / 2, spot.y() - height / 2
        if not room.take(left - 3 * boxed, top, width + 6 * boxed, height):
            return False
        if boxed:
            painter.use(pen(ink.colour(feature), 1), ink.ground)
            painter.drawRoundedRect(QRectF(left - 3, top, width + 6, height), 5, 5)
        painter.place(ink.label(text), left, top)
        self.labelled[feature.id] = text, painter.camera.place_at(spot)
        return True

    def at(self, camera: Camera, spot: QPointF) -> Feature | None:
        """A marker before a line, a line before an area, and a small area before a large one."""
        x, y = spot.x(), spot.y()
        hits = []
        for feature, box in self._in_sight(camera, (x, y, x, y), REACH_PX + 3):
            if feature.kind == "marker":
                hits.append((0, math.hypot(box[0] - x, box[1] - y), feature))
                continue
            paths = self.outline(feature).drawn(camera)
            if (distance := min(distance_px(path, spot) for path in paths)) <= REACH_PX:
                hits.append((1, distance, feature))
            elif feature.kind == "area" and filled(paths).contains(spot):
                hits.append((2, box_size(box), feature))
        return min(hits, key=lambda hit: hit[:2])[2] if hits else None

    def snap(self, camera: Camera, spot: QPointF, ignored: str | None = None) -> Point:
        """The place under the pointer, or a nearby corner, so that neighbouring areas meet."""
        x, y = spot.x(), spot.y()
        best, least = camera.place_at(spot), float(REACH_PX)
        for feature, _ in self._in_sight(camera, (x, y, x, y), REACH_PX):
            if feature.id == ignored:
                continue
            paths = self.outline(feature).exact(camera)
            for part, pixels in zip(feature.parts, paths, strict=True):
                distances = np.hypot(*(pixels[: len(part)] - (x, y)).T)
                nearest = int(distances.argmin())
                if distances[nearest] < least:
                    best, least = Point(*part[nearest][:2]), distances[nearest]
        return best

    def _in_sight(
        self, camera: Camera, box: Bounds, margin: float
    ) -> list[tuple[Feature, list[float]]]:
        """The features that touch a box of pixels, each with its own box, areas first."""
        places, boxes = self._touching(camera, box, margin)
        return list(zip(map(self.shown[0].__getitem__, places), boxes.tolist(), strict=True))

    def _thinned(
        self, places: list[int], boxes: Floats, spot_px: int
    ) -> list[tuple[Feature, list[float]]]:
        """As `_in_sight`, less most markers that another hides, as there may be thousands."""
        shown, selected = self.shown[0], self._state.feature
        first = bisect_left(places, "marker", key=lambda at: shown[at].kind)
        spots = (boxes[first:, :2] // spot_px) @ (1, 2**20)
        kept = {*range(first), *(first + np.unique(spots, return_index=True)[1]).tolist()}
        kept.update(n for n, at in enumerate(places) if shown[at] is selected or shown[at].rivals)
        order = sorted(kept)
        return list(zip((shown[places[n]] for n in order), boxes[order].tolist(), strict=True))

    def _touching(self, camera: Camera, box: Bounds, margin: float) -> tuple[list[int], Floats]:
        _, bounds = self.shown
        middle = (bounds[:, 0] + bounds[:, 2]) / 2
        low, high = (camera.pixels(c, middle) for c in (bounds[:, :2], bounds[:, 2:]))
        touching = ((high + margin >= box[:2]) & (low - margin <= box[2:])).all(axis=1)
        return np.flatnonzero(touching).tolist(), np.hstack((low, high))[touching]


def _paint_rivals(painter: MapPainter, feature: Feature) -> None:
    """An amber ring or edge on what collided, and dashes for any other shape that it got."""
    camera, amber = painter.camera, painter.ink.warning
    dashed = QPen(amber, 2, Qt.PenStyle.DotLine)
    others = [rival.value for rival in feature.rivals if isinstance(rival.value, Feature)]
    for shape in (feature, *others):
        if shape.kind != "marker":
            edge = pen(faded(amber, 0.4), 8) if shape is feature else dashed
            painter.stroke(Outline.of(shape).drawn(camera), edge)
        elif camera.rect.contains(spot := camera.spot(shape.position)):
            painter.circle(spot, 11, pen(amber, 2.5) if shape is feature else dashed, None)


def _middles(paths: list[Floats], camera: Camera) -> Iterator[tuple[float, float]]:
    for run in runs_in_sight(paths, camera):
        x, y = (run[len(run) // 2] + run[(len(run) - 1) // 2]) / 2
        yield x, y

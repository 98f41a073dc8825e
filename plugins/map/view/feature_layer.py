"""Draws a map's features, labels those that have room, and finds the one under the pointer."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from plugins.map.features import DEFAULT_COLOURS, Feature
from plugins.map.geodesy import Point
from plugins.map.model import SharedMap
from plugins.map.view.camera import Bounds, Camera, Floats, project
from plugins.map.view.ink import Ink, faded, mix, pen, stroke, symbol_of
from plugins.map.view.outline import Outline, polygon, runs_in_sight

REACH_PX = 8
_LINE_PX = 2.2
_LABEL_TRIES = 400  # a frame; beyond this the view is too crowded for labels to help
_CELL_PX = 6
_CROWD = 2000


class _Room:
    """Which parts of the view are taken by a symbol or a label."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._rows = [0] * (camera.height // _CELL_PX + 1)  # a bit for each cell

    def take(self, left: float, top: float, width: float, height: float) -> bool:
        right, bottom = left + width, top + height
        if left < 0 or top < 0 or right > self._camera.width or bottom > self._camera.height:
            return False
        cells = (2 << int(right // _CELL_PX)) - (1 << int(left // _CELL_PX))
        rows = range(int(top // _CELL_PX), int(bottom // _CELL_PX) + 1)
        if any(self._rows[row] & cells for row in rows):
            return False
        for row in rows:
            self._rows[row] |= cells
        return True


class FeatureLayer:
    def __init__(self, map: SharedMap) -> None:
        self._map = map
        self._outlines: dict[str, tuple[object, Outline]] = {}
        self._shown: list[Feature] = []
        self._boxes: Floats = np.empty((0, 4))
        self._hidden: set[str] = set()
        self._stale = True

    def refresh(self, hidden: set[str]) -> None:
        self._hidden = hidden
        self._stale = True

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

    def paint(
        self, painter: QPainter, camera: Camera, ink: Ink, labels: bool, selected: Feature | None
    ) -> None:
        shapes, markers = [], []
        spots = set()
        in_sight = self._in_sight(camera, (0, 0, camera.width, camera.height), 12)
        spot_px = 3 if len(in_sight) < _CROWD else 8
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
                painter.fillRect(QRectF(box[0] - 1, box[1] - 1, 3, 3), ink.colour(feature))
            else:
                shapes.append((feature, box, self.outline(feature).drawn(camera)))
        for feature, _, paths in sorted(shapes, key=lambda shape: shape[0] is selected):
            if feature is selected:
                painter.setPen(pen(mix(ink.accent, ink.ground, 0.55), 8))
                for pixels in paths:
                    stroke(painter, pixels, camera)
            paint_shape(painter, camera, ink, feature, paths)
        room = _Room(camera)
        markers.sort(key=lambda marker: marker[0] is not selected)
        _paint_markers(painter, ink, room, markers, selected)
        if labels:
            _label_markers(painter, ink, room, markers, selected)
            _label_shapes(painter, camera, ink, room, shapes)

    def at(self, camera: Camera, spot: QPointF) -> Feature | None:
        """A marker before a line, a line before an area, and a small area before a large one."""
        x, y = spot.x(), spot.y()
        hits = []
        for feature, box in self._in_sight(camera, (x, y, x, y), REACH_PX + 3):
            if feature.kind == "marker":
                hits.append((0, math.hypot(box[0] - x, box[1] - y), feature))
            elif (distance := self.outline(feature).distance_px(camera, spot)) <= REACH_PX:
                hits.append((1, distance, feature))
            elif feature.kind == "area" and _fill(self.outline(feature).drawn(camera)).contains(
                spot
            ):
                hits.append((2, (box[2] - box[0]) * (box[3] - box[1]), feature))
        return min(hits, key=lambda hit: hit[:2])[2] if hits else None

    def snap(self, camera: Camera, spot: QPointF, ignored: str | None = None) -> Point:
        """The place under the pointer, or a nearby corner, so that neighbouring areas meet."""
        x, y = spot.x(), spot.y()
        best, least = camera.place_at(spot), float(REACH_PX)
        for feature, _ in self._in_sight(camera, (x, y, x, y), REACH_PX):
            if feature.id == ignored:
                continue
            for part, pixels in zip(
                feature.parts, self.outline(feature).exact(camera), strict=True
            ):
                distances = np.hypot(*(pixels[: len(part)] - (x, y)).T)
                nearest = int(distances.argmin())
                if distances[nearest] < least:
                    best, least = Point(*part[nearest][:2]), distances[nearest]
        return best

    def _in_sight(
        self, camera: Camera, box: Bounds, margin: float
    ) -> list[tuple[Feature, list[float]]]:
        """The features that touch a box of pixels, each with its own box, areas first."""
        if self._stale:
            features = self._map.features
            self._outlines = {
                uid: known for uid, known in self._outlines.items() if uid in features
            }
            shown = (feature for uid, feature in features.items() if uid not in self._hidden)
            self._shown = sorted(shown, key=lambda feature: (feature.kind, feature.id))
            self._boxes = np.array(self.bounds(self._shown)).reshape(-1, 4)
            self._stale = False
        middle = (self._boxes[:, 0] + self._boxes[:, 2]) / 2
        low, high = (camera.pixels(c, middle) for c in (self._boxes[:, :2], self._boxes[:, 2:]))
        touching = ((high + margin >= box[:2]) & (low - margin <= box[2:])).all(axis=1)
        boxes = np.hstack((low, high))[touching].tolist()
        return list(zip((self._shown[i] for i in np.flatnonzero(touching)), boxes, strict=True))


def paint_marker(
    painter: QPainter, ink: Ink, feature: Feature, x: float, y: float, symbol: str = ""
) -> None:
    sprite = ink.marker(feature.colour or DEFAULT_COLOURS["marker"], symbol or symbol_of(feature))
    ink.place(painter, sprite, x - 12, y - 12)


def paint_shape(
    painter: QPainter, camera: Camera, ink: Ink, feature: Feature, paths: list[Floats]
) -> None:
    colour = ink.colour(feature)
    if feature.kind == "area":
        # The stroke covers the edge, and filling is far quicker without smoothing.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillPath(_fill(paths), faded(colour, 0.14))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen(colour, _LINE_PX))
    for pixels in paths:
        stroke(painter, pixels, camera)


def _fill(rings: list[Floats]) -> QPainterPath:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.OddEvenFill)
    for ring in rings:
        path.addPolygon(polygon(ring))
    return path


def _paint_markers(
    painter: QPainter,
    ink: Ink,
    room: _Room,
    markers: list[tuple[Feature, float, float]],
    selected: Feature | None,
) -> None:
    """Where symbols would pile up, all but the first shrink to points."""
    symbols = []
    for feature, x, y in markers:
        has_room = symbol_of(feature) != "point" and room.take(x - 6, y - 6, 12, 12)
        if has_room or feature is selected:
            symbols.append((feature, x, y))
        else:
            paint_marker(painter, ink, feature, x, y, "point")
    for _, x, y in markers:
        room.take(x - 3, y - 3, 6, 6)
    for feature, x, y in reversed(symbols):
        if feature is selected:
            painter.setPen(pen(ink.accent, 2))
            painter.setBrush(faded(ink.accent, 0.2))
            painter.drawEllipse(QPointF(round(x), round(y)), 13, 13)
        paint_marker(painter, ink, feature, x, y)


def _label_markers(
    painter: QPainter,
    ink: Ink,
    room: _Room,
    markers: list[tuple[Feature, float, float]],
    selected: Feature | None,
) -> None:
    for feature, x, y in [marker for marker in markers if marker[0].name][:_LABEL_TRIES]:
        width, height = ink.label_size(feature.name)
        gap = 15 if feature is selected else 8 if symbol_of(feature) == "point" else 12
        # The room asked for starts a cell away, clear of the marker's own.
        for left, clear in ((x + gap, x + 12), (x - gap - width, x - 12 - width)):
            if room.take(clear, y - height / 2, width, height):
                ink.place(painter, ink.label(feature.name), left, y - height / 2)
                break


def _label_shapes(
    painter: QPainter,
    camera: Camera,
    ink: Ink,
    room: _Room,
    shapes: list[tuple[Feature, list[float], list[Floats]]],
) -> None:
    for feature, (left, top, right, bottom), paths in shapes[:_LABEL_TRIES]:
        if not feature.name or max(right - left, bottom - top) < 48:
            continue
        x = (max(left, 0) + min(right, camera.width)) / 2
        y = (max(top, 0) + min(bottom, camera.height)) / 2
        if feature.kind == "line" or not _fill(paths).contains(QPointF(x, y)):
            runs = [run for path in paths for run in runs_in_sight(path, camera)]
            if not runs:
                continue
            run = max(runs, key=len)
            x, y = (run[len(run) // 2] + run[(len(run) - 1) // 2]) / 2
        width, height = ink.label_size(feature.name)
        if room.take(x - width / 2, y - height / 2, width, height):
            ink.place(painter, ink.label(feature.name), x - width / 2, y - height / 2)

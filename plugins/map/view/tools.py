"""What the pointer does on the canvas. A drag that no tool takes pans the map."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt

from plugins.map import geodesy
from plugins.map.features import FEWEST_POINTS, Feature, Kind
from plugins.map.geodesy import Point
from plugins.map.units import area_text, length_text
from plugins.map.view.camera import Camera
from plugins.map.view.feature_layer import REACH_PX, FeatureLayer
from plugins.map.view.ink import MapPainter, pen
from plugins.map.view.outline import Outline
from plugins.map.view.state import MapViewState

_MOST_HANDLES = 150  # a GPS track must be zoomed into before its points can be dragged
_FREEHAND_STEP_PX = 6


class Tool:
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, state: MapViewState, layer: FeatureLayer) -> None:
        self.state = state
        self.layer = layer
        self.made: Feature | None = None  # set when the tool has done its job

    def hint(self) -> str:
        return ""

    def grab(self, camera: Camera, spot: QPointF, shift: bool) -> bool:
        """Whether a drag from here is the tool's."""
        return False

    def drag(self, camera: Camera, spot: QPointF) -> None: ...
    def drop(self) -> None: ...
    def hover(self, camera: Camera, spot: QPointF) -> None: ...
    def click(self, camera: Camera, spot: QPointF) -> None: ...
    def finish(self) -> None: ...
    def erase(self) -> None: ...
    def paint(self, painter: MapPainter) -> None: ...


@dataclass(frozen=True)
class Handle:
    """A corner, or if `new`, the middle of the edge that ends at `index`."""

    part: int
    index: int
    new: bool
    spot: QPointF


class Select(Tool):
    """Picks a feature. Only the picked one can be dragged, so panning never moves a clue."""

    cursor = Qt.CursorShape.ArrowCursor
    _held: tuple[Feature, Handle] | None = None
    _preview: Feature | None = None

    def hint(self) -> str:
        feature = self.state.feature
        if feature is None or not self.state.can_change(feature):
            return ""
        if feature.kind == "marker":
            return "Drag it to move it"
        zoom = "Zoom in and drag" if feature.point_count > _MOST_HANDLES else "Drag"
        return f"{zoom} its points to reshape it"

    def handle_at(self, camera: Camera, spot: QPointF) -> Handle | None:
        near = [(QLineF(handle.spot, spot).length(), handle) for handle in self._handles(camera)]
        distance, handle = min(near, key=lambda pair: pair[0], default=(math.inf, None))
        return handle if distance <= REACH_PX + 2 else None

    def remove_corner(self, feature: Feature, handle: Handle) -> None:
        points = list(feature.parts[handle.part])
        del points[handle.index]
        self.state.map.reshape(feature, points, handle.part)

    def grab(self, camera: Camera, spot: QPointF, shift: bool) -> bool:
        feature, handle = self.state.feature, self.handle_at(camera, spot)
        self._held = (feature, handle) if feature and handle else None
        return self._held is not None

    def drag(self, camera: Camera, spot: QPointF) -> None:
        if self._held:
            feature, handle = self._held
            place = camera.place_at(spot)
            if feature.kind != "marker":
                place = self.layer.snap(camera, spot, feature.id)
            parts, points = list(feature.parts), list(feature.parts[handle.part])
            if handle.new:
                points.insert(handle.index, place)
            else:
                points[handle.index] = place._replace(time=points[handle.index].time)
            parts[handle.part] = tuple(points)
            self._preview = replace(feature, parts=tuple(parts))

    def drop(self) -> None:
        held, preview = self._held, self._preview
        self._held = self._preview = None
        if held and preview:
            with self.state.reporting():
                self.state.map.reshape(preview, preview.parts[held[1].part], held[1].part)

    def click(self, camera: Camera, spot: QPointF) -> None:
        self.state.select(self.layer.at(camera, spot))

    def erase(self) -> None:
        if feature := self.state.feature:
            with self.state.reporting():
                self.state.map.remove(feature)

    def paint(self, painter: MapPainter) -> None:
        if preview := self._preview:
            if preview.kind == "marker":
                spot = painter.camera.spot(preview.position)
                painter.marker(preview, spot.x(), spot.y())
            else:
                painter.shape(preview, Outline.of(preview).drawn(painter.camera))
        elif (feature := self.state.feature) and feature.kind != "marker":
            for handle in self._handles(painter.camera):
                _paint_handle(painter, handle.spot, 2.5 if handle.new else 4)

    def _handles(self, camera: Camera) -> list[Handle]:
        feature = self.state.feature
        if feature is None or not self.state.can_change(feature) or feature.id in self.state.hidden:
            return []
        handles: list[Handle] = []
        for part, pixels in enumerate(self.layer.outline(feature).exact(camera)):
            corners, middles = pixels[: len(feature.parts[part])], (pixels[1:] + pixels[:-1]) / 2
            roomy = np.hypot(*np.diff(pixels, axis=0).T) > 4 * REACH_PX
            for new, spots, usable in ((False, corners, True), (True, middles, roomy)):
                seen = ((spots >= 0) & (spots <= (camera.width, camera.height))).all(axis=1)
                indexes = np.flatnonzero(seen & usable).tolist()
                if len(handles) + len(indexes) > _MOST_HANDLES:
                    return []
                handles += [Handle(part, i + new, new, QPointF(*spots[i])) for i in indexes]
        return handles


class PlaceMarker(Tool):
    def hint(self) -> str:
        return "Click where the marker goes"

    def click(self, camera: Camera, spot: QPointF) -> None:
        with self.state.reporting():
            self.made = self.state.map.add_marker(camera.place_at(spot))


class DrawLine(Tool):
    kind: Kind = "line"

    def __init__(self, state: MapViewState, layer: FeatureLayer) -> None:
        super().__init__(state, layer)
        self.points: list[Point] = []
        self._next: Point | None = None

    def hint(self) -> str:
        if not self.points:
            return "Click each point, or hold Shift and draw"
        return "Double-click or Enter to finish · Backspace to go back"

    def grab(self, camera: Camera, spot: QPointF, shift: bool) -> bool:
        if shift:
            self.drag(camera, spot)
        return shift

    def drag(self, camera: Camera, spot: QPointF) -> None:
        self._next = None
        if not self.points or _apart(camera, self.points[-1], spot) >= _FREEHAND_STEP_PX:
            self.points.append(camera.place_at(spot))

    def hover(self, camera: Camera, spot: QPointF) -> None:
        self._next = self.layer.snap(camera, spot)

    def click(self, camera: Camera, spot: QPointF) -> None:
        closes = self.kind == "area" and len(self.points) >= FEWEST_POINTS["area"]
        if closes and _apart(camera, self.points[0], spot) <= REACH_PX:
            self.finish()
        elif (place := self.layer.snap(camera, spot)) not in self.points[-1:]:
            self.points.append(place)

    def finish(self) -> None:
        model = self.state.map
        add = model.segments.add if self.kind == "area" else model.add_line
        with self.state.reporting():
            self.made = add(self.points)

    def erase(self) -> None:
        del self.points[-1:]

    def reading(self, draft: Feature) -> str:
        if draft.area_m2:
            return area_text(draft.area_m2, self.state.imperial)
        points = draft.parts[0]
        length = length_text(geodesy.length_m(points), self.state.imperial)
        return f"{length} · {round(geodesy.bearing(*points[-2:])) % 360}° true"

    def paint(self, painter: MapPainter) -> None:
        camera, points = painter.camera, list(self.points)
        if self._next and self._next not in points[-1:]:
            points.append(self._next)
        if not points:
            return
        draft = Feature(self.kind if len(points) > 2 else "line", (tuple(points),))
        outline = Outline.of(draft)
        painter.shape(draft, outline.drawn(camera))
        for x, y in outline.exact(camera)[0][: len(points)][-_MOST_HANDLES:]:
            _paint_handle(painter, QPointF(x, y), 3)
        if len(points) > 1:
            text, end = self.reading(draft), camera.spot(points[-1])
            size = painter.ink.pill_size(text)
            left = min(end.x() + 14, camera.width - size.width() - 4)
            top = min(end.y() + 10, camera.height - 24)
            painter.pill(QRectF(QPointF(left, top), size), text, painter.ink.accent)


class DrawArea(DrawLine):
    kind: Kind = "area"


class Split(DrawLine):
    """Cuts the selected area along a line, or with none selected, each segment that it crosses."""

    def hint(self) -> str:
        return super().hint() if self.points else "Draw a line right across an area, to split it"

    def finish(self) -> None:
        model, chosen = self.state.map, self.state.feature
        with self.state.reporting():
            if chosen and chosen.kind == "area":
                self.made = model.segments.split(chosen, self.points)[0]
            else:
                shown = [area for area in model.segments if area.id not in self.state.hidden]
                self.made = model.segments.split_all(shown, self.points)[0]


class Measure(DrawLine):
    """A line that is never shared."""

    _done = False

    def hint(self) -> str:
        return "Click points to measure · Esc to stop"

    def hover(self, camera: Camera, spot: QPointF) -> None:
        if not self._done:
            super().hover(camera, spot)

    def click(self, camera: Camera, spot: QPointF) -> None:
        if self._done:
            self.points, self._done = [], False
        super().click(camera, spot)

    def finish(self) -> None:
        self._next, self._done = None, True


def _apart(camera: Camera, place: Point, spot: QPointF) -> float:
    return QLineF(camera.spot(place), spot).length()


def _paint_handle(painter: MapPainter, spot: QPointF, radius: float) -> None:
    painter.circle(spot, radius, pen(painter.ink.accent, 1.5), painter.ink.paper)

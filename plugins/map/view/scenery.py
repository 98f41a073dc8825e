"""All that is drawn on a map, in order.

The ground, the features and the trails each have a picture, so one can change without the others.
"""

import asyncio
from collections.abc import Callable

from PySide6.QtGui import QPainter

from live_objects import wording
from plugins.map.features import Feature
from plugins.map.tracker import Tracker
from plugins.map.view.base_layer import BaseLayer, paint_ground
from plugins.map.view.camera import Bounds, Camera
from plugins.map.view.feature_layer import FeatureLayer
from plugins.map.view.grid import GridLine, label_grid, paint_grid, paint_scale
from plugins.map.view.ink import MapPainter
from plugins.map.view.pointed import PointedPlaces
from plugins.map.view.sliding import SlidingPicture
from plugins.map.view.state import MapViewState
from plugins.map.view.tracker_layer import TrackerLayer, age_text, paint_heads
from ui import kit

_LAG_PX = 72  # leaves the three pictures some frames in which to catch up, one at a time


class Scenery:
    def __init__(self, state: MapViewState, changed: Callable[[], None]) -> None:
        self._state = state
        self._changed = changed
        self.features = FeatureLayer(state)
        self.trails = TrackerLayer()
        self.pointed = PointedPlaces(state, changed)
        self.collided: list[Feature] = []
        self._bases: dict[str, tuple[BaseLayer, asyncio.Task[None]]] = {}
        self._ground = SlidingPicture(self._paint_ground, opaque=True)
        self._markup = SlidingPicture(self.features.paint)
        self._settle = kit.Debounce(state.tile, 0.3, self._invalidate)
        self._last: Camera | None = None
        self._grid: list[GridLine] = []
        state.selected.connect(self._invalidate)

    @property
    def bases(self) -> list[BaseLayer]:
        return [layer for ref, (layer, _) in self._bases.items() if ref not in self._state.hidden]

    @property
    def trackers(self) -> list[Tracker]:
        return [t for t in self._state.map.trackers if t.id not in self._state.hidden]

    def hidden_count(self) -> int:
        model = self._state.map
        others = {*self._bases, *(tracker.id for tracker in model.trackers)}
        return sum(uid in others or uid in model.features for uid in self._state.hidden)

    def bounds(self) -> list[Bounds]:
        """Of the features and trails that are shown."""
        _, boxes = self.features.shown
        trails = [self.trails.trail(t).bounds for t in self.trackers if t.position]
        return [*boxes.tolist(), *trails]

    def describe(self) -> str:
        """What is drawn, in words, for a screen reader."""
        state = self._state
        lines = [f"Base map: {layer.base.name}" for layer in self.bases if layer.drawn]
        features = state.map.features
        lines.append(wording.count(len(features) - len(features.keys() & state.hidden), "feature"))
        for tracker in self.trackers:
            place = f", at {state.place_text(tracker.position)}" if tracker.position else ""
            thinned = ", trail thinned" if tracker.thinned else ""
            lines.append(f"{tracker.name}: {age_text(tracker)}{place}{thinned}")
        return "\n".join(lines)

    def refresh_features(self, changed: set[str] | None = None) -> None:
        self.features.refresh(changed)
        self.collided = [each for each in self._state.map.features.values() if each.rivals]
        self._invalidate()

    def refresh_bases(self) -> None:
        model, old = self._state.map, self._bases
        self._bases = {}
        for base in model.base_maps:
            if base.ref not in old:
                layer = BaseLayer(base, self._ground_changed)
                old[base.ref] = layer, self._state.tile.spawn(layer.run(model.team))
            self._bases[base.ref] = old.pop(base.ref)
        for _, task in old.values():
            task.cancel()
        self._ground_changed()

    def paint(self, painter: MapPainter, zooming: bool = False) -> None:
        """While `zooming`, a stretched picture will do."""
        camera, ink = painter.camera, painter.ink
        heads = self.trails.update(self.trackers)
        pictures = [self._ground, self._markup, *[self.trails.picture] * bool(heads)]
        last = max(pictures, key=lambda picture: picture.lag_px(camera, ink))
        if last.lag_px(camera, ink) > _LAG_PX:
            last.catch_up(camera, ink)
        corners = [picture.paint(painter, zooming) for picture in pictures]
        if self._markup.patched and camera != self._last:
            self._settle()
        self._last = camera
        if corners[0] is not None:
            label_grid(painter, self._grid, corners[0])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_heads(painter, heads)
        self.pointed.paint(painter, self.trackers)
        paint_scale(painter, self._state.imperial)

    def _invalidate(self) -> None:
        self._markup.outdate()
        self._changed()

    def _ground_changed(self) -> None:
        self._ground.outdate()
        self._changed()

    def _paint_ground(self, painter: MapPainter, margin_px: int) -> None:
        state = self._state
        gridded = not paint_ground(painter, self.bases) or state.is_on("grid")
        self._grid = paint_grid(painter, state.style) if gridded else []

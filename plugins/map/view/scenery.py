"""All that is drawn on a map, in order.

What rarely changes is kept as one picture, larger than the view, so most frames only slide it.
The features have a picture of their own, so that a tile can arrive without their being redrawn.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from live_objects import wording
from plugins.map.features import Feature
from plugins.map.tracker import Tracker
from plugins.map.view.base_layer import BaseLayer, paint_ground
from plugins.map.view.camera import Bounds, Camera
from plugins.map.view.feature_layer import FeatureLayer
from plugins.map.view.grid import GridLine, label_grid, paint_grid, paint_scale
from plugins.map.view.ink import Ink, MapPainter
from plugins.map.view.state import MapViewState
from plugins.map.view.tracker_layer import TrackerLayer, age_text

_MARGIN_PX = 160
_MOST_STRETCH = 2.1
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


class Scenery:
    def __init__(self, state: MapViewState, changed: Callable[[], None]) -> None:
        self._state = state
        self._changed = changed
        self.features = FeatureLayer(state)
        self.trails = TrackerLayer()
        self.collided: list[Feature] = []
        self._bases: dict[str, tuple[BaseLayer, asyncio.Task[None]]] = {}
        self._picture, self._markup = QImage(), QImage()
        self._ground_is_old = False
        self._grid: list[GridLine] = []
        self._pictured: tuple[Camera, Ink] | None = None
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
        self._invalidate()

    def paint(self, painter: MapPainter, zooming: bool = False) -> None:
        """While `zooming`, a stretched picture will do."""
        camera, ink = painter.camera, painter.ink
        box = self._picture_box(camera, ink)
        if not box.contains(camera.rect) or not (zooming or self._pictures_zoom(camera)):
            self._repaint(camera, ink)
            box = self._picture_box(camera, ink)
        if self._ground_is_old and self._pictured:
            self._repaint_ground(*self._pictured)
        if self._pictures_zoom(camera):
            corner = (box.topLeft() * ink.density).toPoint()
            painter.drawImage(QPointF(corner) / ink.density, self._picture)
            label_grid(painter, self._grid, box.topLeft())
        else:
            painter.drawImage(box, self._picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.trails.paint(painter, self.trackers)
        paint_scale(painter, self._state.imperial)

    def _invalidate(self) -> None:
        self._pictured = None
        self._changed()

    def _ground_changed(self) -> None:
        self._ground_is_old = True
        self._changed()

    def _pictures_zoom(self, camera: Camera) -> bool:
        return self._pictured is not None and self._pictured[0].zoom == camera.zoom

    def _picture_box(self, camera: Camera, ink: Ink) -> QRectF:
        """Where the picture lies in the view; nowhere if it is out of date."""
        if self._pictured is None or self._pictured[1] is not ink:
            return QRectF()
        taken = self._pictured[0]
        stretch = camera.scale / taken.scale
        box = QRectF(QPointF(), taken.rect.size() * stretch)
        box.moveCenter(QPointF(*camera.pixels(np.array([(taken.x, taken.y)]))[0]))
        return box if stretch <= _MOST_STRETCH else QRectF()

    def _repaint(self, camera: Camera, ink: Ink) -> None:
        # A feature is drawn in one copy of the world, so the picture is no wider than that.
        spare = 2 * min(_MARGIN_PX, max(1, int(camera.scale - camera.width) // 2))
        camera = replace(camera, width=camera.width + spare, height=camera.height + spare)
        size = (camera.rect.size() * ink.density).toSize()
        if self._picture.size() != size:
            self._picture = QImage(size, QImage.Format.Format_RGB32)
            self._markup = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
        for image in (self._picture, self._markup):
            image.setDevicePixelRatio(ink.density)
        self._markup.fill(0)
        with MapPainter(self._markup, camera, ink) as painter:
            painter.setRenderHints(_SMOOTH)
            self.features.paint(painter, spare // 2)
        self._pictured, self._ground_is_old = (camera, ink), True

    def _repaint_ground(self, camera: Camera, ink: Ink) -> None:
        state, self._ground_is_old = self._state, False
        with MapPainter(self._picture, camera, ink) as painter:
            gridded = not paint_ground(painter, self.bases) or state.is_on("grid")
            painter.setRenderHints(_SMOOTH)
            self._grid = paint_grid(painter, state.style) if gridded else []
            painter.drawImage(0, 0, self._markup)

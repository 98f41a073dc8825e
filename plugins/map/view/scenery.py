"""All that is drawn on a map, in order. What rarely changes is kept as one picture."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from plugins.map.features import Feature
from plugins.map.tracking import Tracker
from plugins.map.view.base_layer import BaseLayer
from plugins.map.view.camera import Bounds, Camera
from plugins.map.view.feature_layer import FeatureLayer, paint_marker, paint_shape
from plugins.map.view.grid import paint_grid, paint_scale
from plugins.map.view.ink import Ink, faded, mix, pen, stroke
from plugins.map.view.outlook import Outlook
from plugins.map.view.tracker_layer import TrackerLayer


class Scenery:
    def __init__(self, outlook: Outlook, changed: Callable[[], None]) -> None:
        self._outlook = outlook
        self._changed = changed
        self.features = FeatureLayer(outlook.map)
        self.trails = TrackerLayer()
        self._bases: dict[str, tuple[BaseLayer, asyncio.Task[None]]] = {}
        self._picture = QImage()
        self._pictured: tuple[Camera, Ink] | None = None

    @property
    def bases(self) -> list[BaseLayer]:
        return [layer for ref, (layer, _) in self._bases.items() if ref not in self._outlook.hidden]

    @property
    def trackers(self) -> list[Tracker]:
        return [t for t in self._outlook.map.trackers if t.wire.source not in self._outlook.hidden]

    def bounds(self) -> list[Bounds]:
        """Of the features and trails that are shown."""
        hidden = self._outlook.hidden
        shown = (f for uid, f in self._outlook.map.features.items() if uid not in hidden)
        trails = [self.trails.trail(t).bounds for t in self.trackers if t.position]
        return self.features.bounds(shown) + trails

    def refresh_features(self) -> None:
        self.features.refresh(self._outlook.hidden)
        self._spoil()

    def refresh_bases(self) -> None:
        model, old = self._outlook.map, self._bases
        self._bases = {}
        for base in model.base_maps:
            if base.ref not in old:
                layer = BaseLayer(base, self._spoil)
                old[base.ref] = layer, self._outlook.tile.spawn(layer.run(model.team))
            self._bases[base.ref] = old.pop(base.ref)
        for _, task in old.values():
            task.cancel()
        self._spoil()

    def paint(self, painter: QPainter, camera: Camera, ink: Ink) -> None:
        if self._pictured != (camera, ink):
            self._repaint(camera, ink)
        painter.drawImage(QPointF(), self._picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        feature = self._outlook.feature
        if feature and feature.id not in self._outlook.hidden:
            self._paint_selected(painter, camera, ink, feature)
        self.trails.paint(painter, camera, ink, self.trackers)

    def _spoil(self) -> None:
        self._pictured = None
        self._changed()

    def _repaint(self, camera: Camera, ink: Ink) -> None:
        size = (camera.rect.size() * ink.density).toSize()
        if self._picture.size() != size:
            self._picture = QImage(size, QImage.Format.Format_RGB32)
        self._picture.setDevicePixelRatio(ink.density)
        self._picture.fill(ink.ground)
        outlook = self._outlook
        with QPainter(self._picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            detailed = [layer.paint(painter, camera, ink.density) for layer in self.bases]
            if ink.dark and detailed:
                painter.fillRect(camera.rect, faded(ink.ground, 0.5))  # paper maps glare at night
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not any(detailed) or outlook.setting("grid") is True:
                paint_grid(painter, camera, ink, outlook.style)
            self.features.paint(painter, camera, ink, outlook.setting("labels") is not False)
            paint_scale(painter, camera, ink, outlook.imperial)
        self._pictured = camera, ink

    def _paint_selected(
        self, painter: QPainter, camera: Camera, ink: Ink, feature: Feature
    ) -> None:
        if feature.kind == "marker":
            spot = camera.spot(feature.position)
            painter.setPen(pen(ink.accent, 2))
            painter.setBrush(faded(ink.accent, 0.2))
            painter.drawEllipse(spot, 13, 13)
            paint_marker(painter, ink, feature, spot.x(), spot.y())
            return
        paths = self.features.outline(feature).drawn(camera)
        painter.setPen(pen(mix(ink.accent, ink.ground, 0.55), 8))
        for pixels in paths:
            stroke(painter, pixels, camera)
        paint_shape(painter, camera, ink, feature, paths)

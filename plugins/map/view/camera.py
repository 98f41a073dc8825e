"""What part of the world is in sight. The world is Web Mercator's unit square, north-west first."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF

from plugins.map.geodesy import Point, wrap_longitude

Floats = NDArray[np.float64]
Bounds = tuple[float, float, float, float]  # left, top, right, bottom

TILE_PX = 256
_MAX_ZOOM = 21.0
_FIT_ZOOM = 16.0  # a lone marker is shown with about a kilometre around it
_EDGE_LATITUDE = 85.0511287798
_EQUATOR_M = 40_075_016.686


def project(places: Any) -> Floats:
    """Rows of latitude and longitude as rows of x and y."""
    lat, lon = np.asarray(places, dtype=float).reshape(-1, 2).T
    north = np.arcsinh(np.tan(np.radians(np.clip(lat, -_EDGE_LATITUDE, _EDGE_LATITUDE))))
    return np.column_stack((lon / 360 + 0.5, 0.5 - north / math.tau))


def project_path(places: Any) -> Floats:
    """Likewise, running on past the date line rather than back across the world."""
    xy = project(places)
    xy[1:, 0] -= np.cumsum(np.round(np.diff(xy[:, 0])))
    return xy


@dataclass(frozen=True)
class Camera:
    x: float = 0.5
    y: float = 0.45
    zoom: float = 1.0
    width: int = 1
    height: int = 1

    @property
    def scale(self) -> float:
        """Pixels across the whole world."""
        return TILE_PX * math.pow(2, self.zoom)

    @property
    def rect(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    @property
    def centre(self) -> Point:
        return self.place_at(self.rect.center())

    @property
    def metres_per_pixel(self) -> float:
        return _EQUATOR_M * math.cos(math.radians(self.centre.lat)) / self.scale

    def pixels(self, xy: Floats, near_x: float | Floats | None = None) -> Floats:
        """On the screen, in the copy of the world that puts `near_x` (or each point) nearest."""
        scale = self.scale
        left, top = self.x * scale - self.width / 2, self.y * scale - self.height / 2
        if isinstance(near_x, float):
            return xy * scale - (left + round(near_x - self.x) * scale, top)
        on_screen = xy * scale - (left, top)
        on_screen[:, 0] -= np.round((xy[:, 0] if near_x is None else near_x) - self.x) * scale
        return on_screen

    def spot(self, place: Point) -> QPointF:
        return QPointF(*self.pixels(project(place[:2]))[0])

    def place_at(self, spot: QPointF) -> Point:
        x = self.x + (spot.x() - self.width / 2) / self.scale
        y = min(1.0, max(0.0, self.y + (spot.y() - self.height / 2) / self.scale))
        lat = math.degrees(math.atan(math.sinh((0.5 - y) * math.tau)))
        return Point(round(lat, 7), round(wrap_longitude(x * 360 - 180), 7))

    def sized(self, width: int, height: int) -> "Camera":
        return replace(self, width=max(1, width), height=max(1, height))._settled()

    def panned(self, by: QPointF) -> "Camera":
        x, y = self.x - by.x() / self.scale, self.y - by.y() / self.scale
        return replace(self, x=x, y=y)._settled()

    def zoomed(self, steps: float, about: QPointF | None = None) -> "Camera":
        zoom = replace(self, zoom=self.zoom + steps)._settled().zoom
        offset = QPointF() if about is None else about - self.rect.center()
        return replace(self, zoom=zoom).panned(offset * (1 - 2 ** (zoom - self.zoom)))

    def centred(self, place: Point, covered_px: int = 0, min_zoom: float = 0.0) -> "Camera":
        """`covered_px` at the right are hidden by the panel."""
        x, y = project(place[:2])[0].tolist()
        moved = replace(self, x=x, y=y, zoom=max(self.zoom, min_zoom))
        return moved.panned(QPointF(-covered_px / 2, 0))

    def fitted(self, boxes: list[Bounds], covered_px: int = 0, margin_px: int = 36) -> "Camera":
        all_boxes = np.array(boxes)
        # Things on both sides of the date line may be nearer the other way round.
        turned = all_boxes + np.outer(all_boxes[:, 2] < 0.5, (1, 0, 1, 0))
        nearest = min(all_boxes, turned, key=lambda b: b[:, 2].max() - b[:, 0].min())
        left, top = nearest[:, :2].min(axis=0).tolist()
        right, bottom = nearest[:, 2:].max(axis=0).tolist()
        scale = min(
            max(40, self.width - covered_px - 2 * margin_px) / max(right - left, 1e-12),
            max(40, self.height - 2 * margin_px) / max(bottom - top, 1e-12),
        )
        zoom = min(_FIT_ZOOM + 2 * (right > left), math.log2(scale / TILE_PX))
        moved = replace(self, x=(left + right) / 2, y=(top + bottom) / 2, zoom=zoom)._settled()
        return moved.panned(QPointF(-covered_px / 2, 0))

    def _settled(self) -> "Camera":
        """No further out than fills the view, and not over the top or bottom of the world."""
        widest = math.log2(max(self.width, self.height, TILE_PX) / TILE_PX)
        zoom = min(_MAX_ZOOM, max(widest, self.zoom))
        half = self.height / 2 / (TILE_PX * 2**zoom)
        return replace(self, x=self.x % 1, y=min(1 - half, max(half, self.y)), zoom=zoom)

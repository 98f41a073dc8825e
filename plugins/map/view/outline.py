"""A shape made ready to draw: projected once, thinned for each zoom, and cut to the view."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath, QPolygonF
from shiboken6 import Shiboken

from plugins.map.features import Feature
from plugins.map.view.camera import TILE_PX, Bounds, Camera, Floats, project_path

_DETAIL_PX = 2.0  # points nearer to each other than about this are drawn as one
_MARGIN_PX = 12


class Outline:
    def __init__(self, paths: Iterable[Floats], closed: bool = False) -> None:
        self.paths = [np.vstack((path, path[:1])) if closed else path for path in paths]
        for path in self.paths[1:]:
            path[:, 0] -= round(path[0, 0] - self.paths[0][0, 0])
        everything = np.concatenate(self.paths)
        (left, top), (right, bottom) = everything.min(axis=0), everything.max(axis=0)
        self.bounds: Bounds = (left, top, right, bottom)
        self._middle_x = float(left + right) / 2
        self._thinned: dict[int, list[Floats]] = {}

    @classmethod
    def of(cls, feature: Feature) -> "Outline":
        paths = (project_path([point[:2] for point in part]) for part in feature.parts)
        return cls(paths, feature.kind == "area")

    def exact(self, camera: Camera) -> list[Floats]:
        """Every point of each part, in pixels."""
        return [camera.pixels(path, self._middle_x) for path in self.paths]

    def drawn(self, camera: Camera) -> list[Floats]:
        """As many points of each part as can be told apart, in pixels."""
        level = math.ceil(camera.zoom)
        if level not in self._thinned:
            self._thinned[level] = [_thin(path, level) for path in self.paths]
        return [camera.pixels(path, self._middle_x) for path in self._thinned[level]]


def polygon(pixels: Floats) -> QPolygonF:
    """Copies straight into Qt's memory: making each QPointF takes longer than drawing it."""
    result = QPolygonF()
    result.resize(len(pixels))
    memory: Any = Shiboken.VoidPtr(result.data(), pixels.size * 8, True)  # type: ignore[call-arg, arg-type]
    np.frombuffer(memory, np.float64)[:] = pixels.ravel()
    return result


def filled(rings: list[Floats]) -> QPainterPath:
    path = QPainterPath()  # fills by the odd-even rule, which leaves holes open
    for ring in rings:
        path.addPolygon(polygon(ring))
    return path


def runs_in_sight(paths: list[Floats], camera: Camera) -> Iterator[Floats]:
    """The stretches of these paths that may cross the view."""
    for pixels in paths:
        before = pixels < -_MARGIN_PX
        after = pixels > (camera.width + _MARGIN_PX, camera.height + _MARGIN_PX)
        if not (before.any() or after.any()):
            yield pixels
            continue
        hidden = ((before[1:] & before[:-1]) | (after[1:] & after[:-1])).any(axis=1)
        edges = np.flatnonzero(np.diff(np.concatenate(([True], hidden, [True]))))
        for start, end in edges.reshape(-1, 2):
            yield pixels[start : end + 1]


def _thin(path: Floats, level: int) -> Floats:
    cells = np.floor(path * (TILE_PX * 2**level / _DETAIL_PX))
    keep = np.ones(len(path), dtype=bool)
    keep[1:-1] = (cells[1:-1] != cells[:-2]).any(axis=1)
    return path[keep]


def distance_px(path: Floats, spot: QPointF) -> float:
    """To the nearest segment."""
    path = path - spot.toTuple()
    if len(path) > 1:
        start, step = path[:-1], np.diff(path, axis=0)
        along = -(start * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-12)
        path = start + step * np.clip(along, 0, 1)[:, None]
    return float(np.hypot(*path.T).min())

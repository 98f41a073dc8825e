"""The world's coasts, borders, lakes and rivers, which lie under every base map."""

from functools import cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from plugins.map.view.camera import TILE_PX, Camera, Floats, project
from plugins.map.view.outline import polygon
from plugins.map.view.vector_style import COLOURS

CREDIT = "Natural Earth"
# Its coasts are good to a few kilometres, so it fades before it could put a search in the sea.
_FADES, _GONE = 7.5, 10.5
_FINEST = 6  # the zoom from which every point is drawn


class _Shapes:
    def __init__(self, steps: Floats, starts: Floats) -> None:
        points, at = project(np.cumsum(steps, axis=0) / 100), starts.astype(int)
        self._paths = np.split(points, at[1:])
        self._low, self._high = np.minimum.reduceat(points, at), np.maximum.reduceat(points, at)
        self._thinned = cache(self._thin)

    def in_sight(self, camera: Camera, middle_x: float) -> QPainterPath:
        half = np.array([camera.width, camera.height]) / 2 / camera.scale
        middle = np.array([middle_x, camera.y])
        near = ((self._high >= middle - half) & (self._low <= middle + half)).all(axis=1)
        near &= (self._high - self._low).max(axis=1) * camera.scale > 2
        path, level = QPainterPath(), min(_FINEST, round(camera.zoom))
        for index in np.flatnonzero(near).tolist():
            path.addPath(self._thinned(index, level))
        return path

    def _thin(self, index: int, level: int) -> QPainterPath:
        points, path = self._paths[index], QPainterPath()
        cells = np.floor(points * (TILE_PX * 2**level / 1.5))
        keep = np.ones(len(points), dtype=bool)
        keep[1:-1] = (cells[1:-1] != cells[:-2]).any(axis=1)
        path.addPolygon(polygon(points[keep]))
        return path


@cache
def _layers() -> dict[str, _Shapes]:
    with np.load(Path(__file__).with_name("world.npz")) as data:
        names = ("land", "lakes", "rivers", "borders")
        return {name: _Shapes(data[name], data[f"{name}_starts"]) for name in names}


def world_shows(camera: Camera) -> bool:
    return camera.zoom < _GONE


def paint_world(painter: QPainter, camera: Camera, land: QColor, dark: bool) -> None:
    """Over a picture that is filled with `land`."""
    if not world_shows(camera):
        return
    strength = min(1.0, (_GONE - camera.zoom) / (_GONE - _FADES))

    def colour(name: str) -> QColor:
        pairs = zip(land.getRgb(), QColor(COLOURS[name][dark]).getRgb(), strict=True)  # type: ignore[call-overload]
        return QColor(*(round(a + (b - a) * strength) for a, b in pairs))

    water = colour("water")
    looks = {
        "land": (colour("shore"), land),
        "lakes": (water, water),
        "rivers": (water, None),
        "borders": (colour("boundary"), None),
    }
    if camera.zoom < 3:
        del looks["rivers"]
    painter.save()
    painter.fillRect(camera.rect, water)
    scale = camera.scale
    for name, (edge, fill) in looks.items():
        for x in (camera.x - 1, camera.x, camera.x + 1):
            left, top = camera.width / 2 - x * scale, camera.height / 2 - camera.y * scale
            path = QTransform(scale, 0, 0, scale, left, top).map(
                _layers()[name].in_sight(camera, x)
            )
            if fill is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.fillPath(path, fill)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(edge, 0))
            painter.drawPath(path)
    painter.restore()

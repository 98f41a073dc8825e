"""The program that paints vector tiles, and lists their names for the window to place.

A dense tile would stall the window's Python, and a hostile one might never finish.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from plugins.map.formats import mvt
from plugins.map.formats.tile_set import unpacked
from plugins.map.ground.worker import serve
from plugins.map.view import vector_style as style
from plugins.map.view.camera import Floats
from plugins.map.view.outline import polygon

SIDE = 512
_NAMES = 100  # of one tile
_NAME_CHARACTERS = 60
_LETTER_PX = 6
_MARGIN_PX = 16


@lru_cache(maxsize=8)  # past the finest zoom, many pictures come of one tile
def _decoded(data: bytes) -> list[Any]:
    features = []
    for layer, shape, found, parts in mvt.features(unpacked(data)):
        if parts:
            xs, ys = ([v for part in parts for v in part[axis::2]] for axis in (0, 1))
            box = min(xs), min(ys), max(xs), max(ys)
            features.append((layer, shape, found, [np.reshape(p, (-1, 2)) for p in parts], box))
    return features


def paint(data: bytes, zoom: int, span: int, x: int, y: int, side: int, dark: bool) -> Any:
    """The part at `x`, `y` of a tile that is cut into `span` by `span`: its pixels and names."""
    features, scale, corner = _decoded(data), SIDE * span, np.array((x, y)) * SIDE
    left, top = (corner - _MARGIN_PX) / scale
    right, bottom = (corner + SIDE + _MARGIN_PX) / scale
    drawn: defaultdict[style.Look, list[tuple[int, list[Floats]]]] = defaultdict(list)
    names: list[tuple[Any, ...]] = []
    for layer, shape, found, parts, box in features:
        if box[0] > right or box[1] > bottom or box[2] < left or box[3] < top:
            continue
        pixels = [part * scale - corner for part in parts]
        for look in style.looks(layer, shape, found, zoom):
            drawn[look].append((shape, pixels))
        if named := style.name(layer, shape, found, zoom):
            text = " ".join(named[0][:_NAME_CHARACTERS].split())
            for at_x, at_y, angle in _anchors(shape, pixels, len(text) * _LETTER_PX):
                if 0 <= at_x <= SIDE and 0 <= at_y <= SIDE:
                    names.append((*named[1], text, at_x / SIDE, at_y / SIDE, angle))
                    break
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    # A set of unknown layers may be meant to lie over another map.
    whole = any(style.is_known(feature[0]) for feature in features)
    image.fill(QColor(style.COLOURS["land"][dark] if whole else "transparent"))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(side / SIDE, side / SIDE)
        for look in sorted(drawn):
            _paint_all(painter, look, drawn[look], dark)
    return bytes(image.constBits()), sorted(names)[:_NAMES]


def _paint_all(
    painter: QPainter, look: style.Look, shapes: list[tuple[int, list[Floats]]], dark: bool
) -> None:
    colour = QColor(style.COLOURS[look.colour][dark])
    colour.setAlphaF(look.opacity)
    line = QPen(colour, look.width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    if look.dashed:
        line.setDashPattern([3, 2.5])
    painter.setPen(line)
    for shape, parts in shapes:
        if not look.width:
            path = QPainterPath()
            for part in parts:
                path.addPolygon(polygon(part))
            painter.fillPath(path, colour)
        else:
            for part in parts:
                (painter.drawPoints if shape == mvt.POINT else painter.drawPolyline)(polygon(part))


def _anchors(shape: int, parts: list[Floats], width: float) -> Iterator[tuple[float, float, float]]:
    """Where a name could go. On a line, that is a stretch as long as it and nearly straight."""
    for part in sorted(parts, key=len, reverse=True)[:4]:
        if shape != mvt.LINE:
            x, y = ((part.min(axis=0) + part.max(axis=0)) / 2).tolist()
            if shape == mvt.POINT or np.ptp(part[:, 0]) > width:
                yield x, y, 0.0
            continue
        along = np.concatenate(([0], np.cumsum(np.hypot(*np.diff(part, axis=0).T))))
        if (spare := along[-1] - width) < 0:
            continue
        starts = np.linspace(0, spare, min(63, 2 * int(spare / 120) + 3))
        for start in sorted(starts, key=lambda each: abs(each - spare / 2)):
            xs, ys = (np.interp((start, start + width), along, axis).tolist() for axis in part.T)
            across, down = xs[1] - xs[0], ys[1] - ys[0]
            if math.hypot(across, down) > 0.94 * width:
                upright = (math.degrees(math.atan2(down, across)) + 90) % 180 - 90
                yield sum(xs) / 2, sum(ys) / 2, upright


if __name__ == "__main__":
    serve(paint)

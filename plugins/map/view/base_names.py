"""The names on a vector base map. They are placed over all its tiles at once, so none is cut."""

import math
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QTransform

from plugins.map.view.ink import MapPainter, faded, pen
from plugins.map.view.vector_style import COLOURS
from ui import kit

_CELL_PX = 12
_TRIES = 500
_APART_PX = 260  # two of the same name
_PIXELS_A_NAME = 11_000


class Name(NamedTuple):
    rank: float
    style: str
    dot: bool
    text: str
    x: float
    y: float
    angle: float


def paint_names(painter: MapPainter, names: list[Name]) -> None:
    camera, ink = painter.camera, painter.ink
    taken: set[tuple[int, int]] = set()
    placed: dict[str, list[tuple[float, float]]] = {}
    room = camera.width * camera.height // _PIXELS_A_NAME + 3
    seen = [name for name in names if 0 < name.x < camera.width and 0 < name.y < camera.height]
    for _, style, dot, text, x, y, angle in sorted(seen)[:_TRIES]:
        if any(math.dist((x, y), other) < _APART_PX for other in placed.get(text, ())):
            continue
        left, top = x / _CELL_PX, y / _CELL_PX
        cells = [(int(left + a), int(top + b)) for a, b in _cover(text, style, dot, angle)]
        if not taken.isdisjoint(cells):
            continue
        taken.update(cells)
        placed.setdefault(text, []).append((x, y))
        sprite, corner = _sprite(text, style, dot, angle, ink.dark, ink.density)
        spot = ((QPointF(x, y) + corner) * ink.density).toPoint()
        painter.drawImage(QPointF(spot) / ink.density, sprite)
        if not (room := room - 1):
            break


@lru_cache(maxsize=4)
def _font(style: str) -> QFont:
    font = QFont(kit.font(12 if style == "name" else 10))
    font.setItalic(style == "water name")
    font.setWeight(QFont.Weight.Medium if style == "name" else QFont.Weight.Normal)
    return font


def _box(text: str, style: str, dot: bool) -> QRectF:
    """Around the named spot, before it is turned."""
    width = QFontMetricsF(_font(style)).horizontalAdvance(text)
    return QRectF(-4, -9, width + 13, 18) if dot else QRectF(-width / 2 - 3, -9, width + 6, 18)


@lru_cache(maxsize=8192)
def _cover(text: str, style: str, dot: bool, angle: float) -> list[tuple[float, float]]:
    """Points all over a name, in cells from its spot."""
    box, turn = _box(text, style, dot), math.radians(angle)
    cos, sin = math.cos(turn) / _CELL_PX, math.sin(turn) / _CELL_PX
    steps = range(int(box.left()), int(box.right()) + 10, 10)
    return [(x * cos - y * sin, x * sin + y * cos) for x in steps for y in (-6, 5)]


@lru_cache(maxsize=1024)
def _sprite(
    text: str, style: str, dot: bool, angle: float, dark: bool, density: float
) -> tuple[QImage, QPointF]:
    box, turn = _box(text, style, dot), QTransform().rotate(angle)
    outer = turn.mapRect(box).toAlignedRect()
    image = QImage(outer.size() * density, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(density)
    image.fill(0)
    colour, baseline = QColor(COLOURS[style][dark]), QPointF(6 if dot else box.left() + 3, 4)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(-outer.topLeft())
        painter.rotate(angle)
        letters = QPainterPath()
        letters.addText(baseline, _font(style), text)
        painter.strokePath(letters, pen(faded(QColor(COLOURS["land"][dark]), 0.9), 2.6))
        painter.setPen(pen(colour, 3.5))
        if dot:
            painter.drawPoint(0, 0)
        painter.setFont(_font(style))
        painter.drawText(baseline, text)
    return image, QPointF(outer.topLeft())

"""The ground as one finished picture, for paper: in Web Mercator, or warped to any projection."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform
from PySide6.QtWidgets import QWidget

from plugins.map.model import SharedMap
from plugins.map.view.base_layer import BaseLayer, credited, paint_ground
from plugins.map.view.camera import TILE_PX, Camera, project_path
from plugins.map.view.ink import Ink, MapPainter
from plugins.map.view.outline import polygon

_CELLS = 8  # each way; across one, any sheet's projection is as good as straight


class DrawnGround(NamedTuple):
    image: QImage
    credit: str
    names: list[str]
    remarks: list[str]


class Ground:
    def __init__(self, layers: list[BaseLayer], changed: asyncio.Event, late: list[str]) -> None:
        self._layers, self._changed, self._late = layers, changed, late

    async def seen_by(self, camera: Camera, density: float = 2) -> DrawnGround:
        ink, layers = Ink(QWidget(), density), self._layers
        ink.dark, ink.ground = False, QColor("#f9fafb")
        image = _blank(camera.width, camera.height, density)
        image.setDevicePixelRatio(density)
        while True:
            waiting = [layer for layer in layers if not (layer.ready or layer.problem)]
            with MapPainter(image, camera, ink) as painter:
                paint_ground(painter, layers)
            if not (waiting or any(layer.loading for layer in layers)):
                break
            while any(each.loading or not (each.ready or each.problem) for each in layers):
                self._changed.clear()
                await self._changed.wait()
        drawn = [layer for layer in layers if layer.drawn]
        names = [layer.base.name for layer in drawn]
        remarks = [f"{layer.base.name}: {layer.problem}" for layer in layers if layer.problem]
        return DrawnGround(image, " · ".join(credited(camera, drawn)), names, remarks + self._late)

    async def picture(
        self,
        width: float,
        height: float,
        place_at: Callable[[float, float], tuple[Any, ...]],
        density: float = 2,
    ) -> DrawnGround:
        """`place_at(x, y)` gives the latitude and longitude of a spot, from the top left."""
        image = _blank(width, height, density)
        sides = image.width(), image.height()
        xs, ys = (np.linspace(0, side, _CELLS + 1).round().astype(int).tolist() for side in sides)
        world = project_path([place_at(x / density, y / density)[:2] for y in ys for x in xs])
        scale = width / max(1e-12, math.dist(world[0], world[_CELLS]))
        low, high = world.min(axis=0), world.max(axis=0)
        size = np.minimum((high - low) * scale + 8, 2 * max(width, height)).astype(int).tolist()
        x, y = ((low + high) / 2).tolist()
        camera = Camera(x % 1, y, math.log2(scale / TILE_PX), *size)
        drawn = await self.seen_by(camera, density)
        drawn.image.setDevicePixelRatio(1)
        source = camera.pixels(world, x).reshape(_CELLS + 1, _CELLS + 1, 2) * density
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for row, column in product(range(_CELLS), repeat=2):
                corners = (row, column), (row, column + 1), (row + 1, column + 1), (row + 1, column)
                cell = QPolygonF([QPointF(xs[c], ys[r]) for r, c in corners])
                quad, warp = polygon(np.array([source[each] for each in corners])), QTransform()
                QTransform.quadToQuad(quad, cell, warp)
                painter.resetTransform()
                painter.setClipRect(QRect(cell.boundingRect().toRect()))
                painter.setTransform(warp)
                painter.drawImage(0, 0, drawn.image)
        return drawn._replace(image=image)


@asynccontextmanager
async def open_ground(map: SharedMap, hidden: Collection[str] = ()) -> AsyncIterator[Ground]:
    """Of the base maps that have reached this laptop."""
    changed, arrived = asyncio.Event(), map.team.blobs.progress
    shown = [base for base in map.base_maps if base.ref not in hidden]
    layers = [BaseLayer(base, changed.set) for base in shown if arrived(base.ref) >= 1]
    late = [f"{base.name} has not reached this laptop" for base in shown if arrived(base.ref) < 1]
    tasks = [asyncio.create_task(layer.run(map.team)) for layer in layers]
    try:
        yield Ground(layers, changed, late)
    finally:
        for task in tasks:
            task.cancel()


def _blank(width: float, height: float, density: float) -> QImage:
    image = QImage(round(width * density), round(height * density), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    return image

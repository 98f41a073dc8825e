"""Draws base maps. Tiles are read on a worker, and a coarser one stands in for any not here."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage, QPainter

from live_objects import MusterError, Team
from plugins.map.formats.tile_set import BaseMap
from plugins.map.ground.tile_writer import Key
from plugins.map.view import world
from plugins.map.view.base_names import Name, paint_names
from plugins.map.view.camera import TILE_PX, Bounds, Camera, project
from plugins.map.view.ink import MapPainter
from plugins.map.view.tile_source import VECTOR_SIDE, VECTOR_STRETCH, Look, Picture, TileSource

_CACHE_BYTES = 64 * 2**20
_CACHE_TILES = 4096  # counting those known to be missing
_TILES_A_FRAME = 600
_TILES_A_READ = 8
_MOST_STRETCH = 2.5  # levels of zoom past the finest tiles


class BaseLayer:
    def __init__(self, base: BaseMap, changed: Callable[[], None]) -> None:
        self.base = base
        self.ready = False
        self.problem = ""
        self.drawn = False  # whether any of it is in the latest picture
        self.bounds = bounds_of(base)
        self._changed = changed
        self._tiles: OrderedDict[Key, Picture] = OrderedDict()
        self._bytes = 0
        self._wanted: dict[Key, None] = {}
        self._frame: set[Key] = set()
        self._wake = asyncio.Event()
        self._look = Look(False, VECTOR_SIDE)
        self._side = VECTOR_SIDE if base.vector else 0  # a picture tile's, once one is seen
        self._finest = base.max_zoom + VECTOR_STRETCH * base.vector

    async def run(self, team: Team) -> None:
        loop = asyncio.get_running_loop()
        worker, source = ThreadPoolExecutor(1, "map tiles"), TileSource(self.base)
        try:
            await loop.run_in_executor(worker, source.open, await team.blobs.path(self.base.ref))
            self.ready = True
            while True:
                self._changed()
                await self._wake.wait()
                keys = list(self._wanted)[: 2 if self.base.vector else _TILES_A_READ]
                self._keep(await loop.run_in_executor(worker, source.pictures, keys, self._look))
                self.problem = source.damage
                if not self._wanted:
                    self._wake.clear()
        except (MusterError, OSError) as error:
            self.ready, self.problem = False, str(error)
            self._wanted.clear()
            self._changed()
        finally:
            source.stop()
            worker.submit(source.close)
            worker.shutdown(wait=False)

    @property
    def loading(self) -> bool:
        return bool(self._wanted)

    def paint(self, painter: MapPainter) -> bool:
        """Whether it has the middle of the view in full detail, so that no grid is needed."""
        camera, density, vector = painter.camera, painter.ink.density, self.base.vector
        self._wanted.clear()
        self._frame.clear()
        self.drawn = False
        if not self.ready:
            return False
        sharp = VECTOR_SIDE * min(3, math.ceil(density - 0.2) or 1) if vector else 0
        self._look = Look(painter.ink.dark, sharp)
        finer = 0 if vector else math.log2(min(2.0, density)) / 2
        zoom = round(camera.zoom + finer - (self._side > TILE_PX))
        zoom = max(self.base.min_zoom, min(self._finest, zoom))
        count = 2**zoom
        side = camera.scale / count
        left = camera.x * count - camera.width / 2 / side
        top = camera.y * count - camera.height / 2 / side
        columns, rows = self._cover(count, left, top, camera.width / side, camera.height / side)
        most = _TILES_A_FRAME // 8 if vector else _TILES_A_FRAME
        if not 0 < sum(map(len, columns)) * len(rows) <= most:
            return False  # out of sight, or too far out for this map's coarsest tiles
        # A map stretched far past its detail would mislead, so it recedes behind the grid.
        painter.setOpacity(min(1.0, max(0.3, 1 - (self._stretch(camera) - 2) * 0.2)))
        detailed, names = False, list[Name]()
        for column in (column for span in columns for column in span):
            for row in rows:
                # Whole pixels, or seams show.
                x, right, y, bottom = (
                    round(edge * side * density) / density
                    for edge in (column - left, column + 1 - left, row - top, row + 1 - top)
                )
                target = QRectF(x, y, right - x, bottom - y)
                if drawn := self._paint_tile(painter, (zoom, column % count, row), target, names):
                    self.drawn = True
                    fine = not vector or drawn.zoom >= min(zoom, self.base.max_zoom)
                    detailed |= fine and target.contains(camera.rect.center())
        painter.setOpacity(1)
        paint_names(painter, names)
        if self._wanted:
            self._wake.set()
        return detailed and not self.is_stretched(camera)

    def is_stretched(self, camera: Camera) -> bool:
        return self._stretch(camera) >= _MOST_STRETCH

    def _stretch(self, camera: Camera) -> float:
        """A vector tile holds some eight times the detail that it shows at its own zoom."""
        return camera.zoom - self.base.max_zoom - (self._side > TILE_PX) - 3 * self.base.vector

    def _cover(
        self, count: int, left: float, top: float, across: float, down: float
    ) -> tuple[list[range], range]:
        """The columns in each copy of the world, and the rows, that are in sight and in bounds."""

        def span(start: float, size: float, low: float, high: float) -> range:
            return range(math.floor(max(start, low)), math.ceil(min(start + size, high)))

        west, north, east, south = (round(edge * count, 6) for edge in self.bounds)
        if (across + 2) * (down + 2) <= _TILES_A_FRAME:
            # Coarse tiles often reach further than the finest, whose bounds these are.
            return [span(left, across, -count, 2 * count)], span(top, down, 0, count)
        columns = [span(left, across, west + turn, east + turn) for turn in (-count, 0, count)]
        return columns, span(top, down, max(0, north), min(count, south))

    def _paint_tile(
        self, painter: MapPainter, key: Key, target: QRectF, names: list[Name]
    ) -> Picture | None:
        zoom, column, row = key
        loading = False
        # A much coarser tile is quick to get, and covers the view while zooming out.
        far = min(3, zoom - self.base.min_zoom)
        if (cover := (zoom - far, column >> far, row >> far)) not in self._tiles:
            self._wanted[cover] = None
        self._frame.add(cover)
        for up in range(zoom - self.base.min_zoom + 1):
            source = zoom - up, column >> up, row >> up
            self._frame.add(source)
            picture = self._tiles.get(source)
            # One in the other theme, too, stands in until its successor is here.
            if not loading and (picture is None or picture.look != self._look):
                self._wanted[source], loading = None, True
            if picture and picture.image is not None:
                self._tiles.move_to_end(source)
                span = 2**up
                width, height = target.width(), target.height()
                x, y = target.x() - column % span * width, target.y() - row % span * height
                whole = QRectF(x, y, width * span, height * span)
                _paint_part(painter, picture.image, whole, target & painter.camera.rect)
                if not up:
                    names += (
                        Name(*name[:4], x + name.x * width, y + name.y * height, name.angle)
                        for name in picture.names
                    )
                return picture
        return None

    def _keep(self, pictures: dict[Key, Picture]) -> None:
        for key, picture in pictures.items():
            self._wanted.pop(key, None)
            self._bytes += _size(picture) - _size(self._tiles.get(key))
            self._tiles[key] = picture
            if picture.image is not None:
                self._side = self._side or picture.image.width()
        for key in list(self._tiles):
            if self._bytes <= _CACHE_BYTES and len(self._tiles) <= _CACHE_TILES:
                break
            # Dropping what is in sight would only have it read again, for ever.
            if key not in self._frame:
                self._bytes -= _size(self._tiles.pop(key))


def bounds_of(base: BaseMap) -> Bounds:
    west, south, east, north = base.bounds
    left, top, right, bottom = project([(north, west), (south, east)]).ravel().tolist()
    return left, top, right, bottom


def paint_ground(painter: MapPainter, layers: list[BaseLayer]) -> bool:
    """The world and its base maps. Whether one has the middle of the view in full detail."""
    camera, ink = painter.camera, painter.ink
    painter.fillRect(camera.rect, ink.ground)
    world.paint_world(painter, camera, ink.ground, ink.dark)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    detailed = [layer.paint(painter) for layer in layers]
    return any(detailed)


def credited(camera: Camera, layers: list[BaseLayer]) -> list[str]:
    owed = [layer.base.attribution for layer in layers]
    return list(filter(None, dict.fromkeys([*owed, world.CREDIT * world.world_shows(camera)])))


def _size(picture: Picture | None) -> int:
    return picture.image.sizeInBytes() if picture and picture.image is not None else 0


def _paint_part(painter: MapPainter, image: QImage, whole: QRectF, part: QRectF) -> None:
    """Draws `part` of an image that lies over `whole`, which may be millions of pixels wide."""
    if part.isEmpty():
        return
    across, down = whole.width() / image.width(), whole.height() / image.height()
    if across <= 4 and part == whole:
        painter.drawImage(whole, image)
        return
    x, y = int((part.x() - whole.x()) / across), int((part.y() - whole.y()) / down)
    if across > 512:
        colour = image.pixelColor(min(x, image.width() - 1), min(y, image.height() - 1))
        painter.fillRect(part, colour)
        return
    size = int(part.width() / across) + 4, int(part.height() / down) + 4
    source = QRect(x - 1, y - 1, *size) & image.rect()
    corner = whole.x() + source.x() * across, whole.y() + source.y() * down
    target = QRectF(*corner, source.width() * across, source.height() * down)
    painter.setClipRect(part)
    painter.drawImage(target, image, source)
    painter.setClipping(False)

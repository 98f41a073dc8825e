"""Draws one base map. Tiles are read on a worker, and a coarser one stands in for any not here."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage

from live_objects import MusterError, Team
from plugins.map import limits
from plugins.map.formats.mbtiles import BaseMap, TileFile
from plugins.map.view.camera import Bounds, Camera, project
from plugins.map.view.ink import MapPainter
from ui import kit

_Key = tuple[int, int, int]  # zoom, column, row from the north
_CACHE_BYTES = 64 * 2**20
_CACHE_TILES = 4096  # counting those known to be missing
_TILES_A_FRAME = 600
_TILES_A_READ = 8
_TILE_PIXELS = limits.TILE_SIDE_PIXELS**2
_MOST_STRETCH = 2.5  # levels of zoom past the finest tiles


class BaseLayer:
    def __init__(self, base: BaseMap, changed: Callable[[], None]) -> None:
        self.base = base
        self.ready = False
        self.problem = ""
        self.drawn = False  # whether any of it is in the latest picture
        west, south, east, north = base.bounds
        left, top, right, bottom = project([(north, west), (south, east)]).ravel().tolist()
        self.bounds: Bounds = (left, top, right, bottom)
        self._changed = changed
        self._tiles: OrderedDict[_Key, QImage | None] = OrderedDict()
        self._bytes = 0
        self._wanted: dict[_Key, None] = {}
        self._frame: set[_Key] = set()
        self._wake = asyncio.Event()

    async def run(self, team: Team) -> None:
        loop = asyncio.get_running_loop()
        worker = ThreadPoolExecutor(1, "map tiles")
        closer = ExitStack()
        try:
            path = await team.blobs.path(self.base.ref)
            file = await loop.run_in_executor(
                worker, lambda: closer.enter_context(closing(TileFile(path)))
            )
            self.ready = True
            while True:
                self._changed()
                await self._wake.wait()
                keys = list(self._wanted)[:_TILES_A_READ]
                self._keep(await loop.run_in_executor(worker, self._read, file, keys))
                if not self._wanted:
                    self._wake.clear()
        except MusterError as error:
            self.ready, self.problem = False, str(error)
            self._changed()
        finally:
            worker.submit(closer.close)
            worker.shutdown(wait=False)

    @property
    def loading(self) -> bool:
        return bool(self._wanted)

    def paint(self, painter: MapPainter) -> bool:
        """Whether it has the middle of the view in full detail, so that no grid is needed."""
        camera, density = painter.camera, painter.ink.density
        self._wanted.clear()
        self._frame.clear()
        self.drawn = False
        if not self.ready:
            return False
        wanted_zoom = round(camera.zoom + math.log2(min(2.0, density)) / 2)
        zoom = max(self.base.min_zoom, min(self.base.max_zoom, wanted_zoom))
        count = 2**zoom
        side = camera.scale / count
        left = camera.x * count - camera.width / 2 / side
        top = camera.y * count - camera.height / 2 / side
        columns, rows = self._cover(count, left, top, camera.width / side, camera.height / side)
        if sum(map(len, columns)) * len(rows) > _TILES_A_FRAME:
            return False  # too far out for this map's coarsest tiles
        stretch = camera.zoom - self.base.max_zoom
        # A map stretched far past its detail would mislead, so it recedes behind the grid.
        painter.setOpacity(min(1.0, max(0.3, 1 - (stretch - 2) * 0.2)))
        detailed = False
        for column in (column for span in columns for column in span):
            for row in rows:
                # Whole pixels, or seams show.
                x, right, y, bottom = (
                    round(edge * side * density) / density
                    for edge in (column - left, column + 1 - left, row - top, row + 1 - top)
                )
                target = QRectF(x, y, right - x, bottom - y)
                drawn = self._paint_tile(painter, (zoom, column % count, row), target)
                self.drawn |= drawn
                detailed |= drawn and target.contains(camera.rect.center())
        painter.setOpacity(1)
        if self._wanted:
            self._wake.set()
        return detailed and not self.is_stretched(camera)

    def is_stretched(self, camera: Camera) -> bool:
        return camera.zoom - self.base.max_zoom >= _MOST_STRETCH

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

    def _paint_tile(self, painter: MapPainter, key: _Key, target: QRectF) -> bool:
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
            if source not in self._tiles:
                if not loading:
                    self._wanted[source] = None
                loading = True
            elif (image := self._tiles[source]) is not None:
                self._tiles.move_to_end(source)
                span = 2**up
                width, height = target.width(), target.height()
                x, y = target.x() - column % span * width, target.y() - row % span * height
                whole = QRectF(x, y, width * span, height * span)
                _paint_part(painter, image, whole, target & painter.camera.rect)
                return True
        return False

    def _read(self, file: TileFile, keys: list[_Key]) -> dict[_Key, QImage | None]:
        images: dict[_Key, QImage | None] = dict.fromkeys(keys)
        for zoom, column, row in keys:
            data = file.tile(zoom, column, row if self.base.rows_from_north else 2**zoom - 1 - row)
            if data:
                with suppress(MusterError):  # a damaged tile counts as missing
                    images[zoom, column, row] = kit.decode_image(data, 512, _TILE_PIXELS)
        return images

    def _keep(self, images: dict[_Key, QImage | None]) -> None:
        for key, image in images.items():
            self._wanted.pop(key, None)
            if key not in self._tiles:
                self._tiles[key] = image
                self._bytes += 0 if image is None else image.sizeInBytes()
        for key in list(self._tiles):
            if self._bytes <= _CACHE_BYTES and len(self._tiles) <= _CACHE_TILES:
                break
            # Dropping what is in sight would only have it read again, for ever.
            if key not in self._frame and (image := self._tiles.pop(key)) is not None:
                self._bytes -= image.sizeInBytes()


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

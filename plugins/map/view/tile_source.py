"""From a base map's file to pictures of its tiles. All but `stop` runs on one worker thread."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QColor, QImage, QPainter

from live_objects import MusterError
from plugins.map import limits
from plugins.map.formats.tile_set import BaseMap, unpacked
from plugins.map.ground.files import open_tiles
from plugins.map.ground.limits import VECTOR_TILE_S
from plugins.map.ground.tile_writer import Key
from plugins.map.ground.worker import Worker, WorkerLost
from plugins.map.view.base_names import Name
from plugins.map.view.vector_style import COLOURS
from ui import kit

VECTOR_SIDE = 512
VECTOR_STRETCH = 6  # levels of zoom past a tile's own, to which it is drawn afresh
_DAMAGED = "Some of its tiles are damaged, and are left out."


class Look(NamedTuple):
    dark: bool
    side: int  # of a vector tile, in pixels


class Picture(NamedTuple):
    look: Look
    image: QImage | None = None
    names: tuple[Name, ...] = ()
    zoom: int = 0  # of the tile that it was made from


class TileSource:
    def __init__(self, base: BaseMap) -> None:
        self._base = base
        self._closer = ExitStack()
        self._painter: Worker | None = None
        self.damage = ""

    def open(self, path: Path) -> None:
        self._file = self._closer.enter_context(open_tiles(path))
        if self._base.vector:
            worker = Worker("plugins.map.view.vector_process")
            self._painter = self._closer.enter_context(closing(worker))

    def stop(self) -> None:
        if self._painter:
            self._painter.stop()

    def close(self) -> None:
        self._closer.close()

    def pictures(self, keys: list[Key], look: Look) -> dict[Key, Picture]:
        return {key: self._picture(key, look) for key in keys}

    def _picture(self, key: Key, look: Look) -> Picture:
        base, (zoom, column, row) = self._base, key
        for up in range(min(VECTOR_STRETCH, zoom - base.min_zoom) + 1 if base.vector else 1):
            source, x, y = zoom - up, column >> up, row >> up
            y = y if base.rows_from_north else 2**source - 1 - y
            if source <= base.max_zoom and (data := self._file.tile(source, x, y)):
                try:
                    return self._draw(data, key, up, look)
                except WorkerLost:
                    raise
                except MusterError:
                    self.damage = _DAMAGED
        return Picture(look)

    def _draw(self, data: bytes, key: Key, up: int, look: Look) -> Picture:
        zoom, column, row = key
        if self._painter:
            span, side = 2**up, look.side
            part = span, column % span, row % span
            pixels, names = self._painter.ask(VECTOR_TILE_S, data, zoom, *part, side, look.dark)
            image = QImage(pixels, side, side, QImage.Format.Format_ARGB32_Premultiplied).copy()
            return Picture(look, image, tuple(Name(*each) for each in names), zoom - up)
        image = kit.decode_image(unpacked(data), 512, limits.TILE_SIDE_PIXELS**2)
        if look.dark:  # paper maps glare at night
            with QPainter(image) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceAtop)
                painter.setOpacity(0.5)
                painter.fillRect(image.rect(), QColor(COLOURS["land"][True]))
        return Picture(look, image, (), zoom)

"""From a picture whose place is known, in any projection, to Web Mercator tiles."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from typing import Any

import numpy as np
from PIL import Image

from live_objects import LimitExceeded, MusterError
from plugins.map.formats.projection import Projection
from plugins.map.formats.tile_set import latitude
from plugins.map.ground import limits
from plugins.map.ground.tile_writer import TileWriter
from plugins.map.limits import TILE_ZOOM

_SIDE = 256
_CELL = 16  # pixels of a tile, across which a projection is as good as straight
_SAMPLES = 33
Box = tuple[int, int, int, int]


@dataclass
class Placed:
    size: tuple[int, int]
    crop: Callable[[Box], Image.Image]
    """A part of it, in RGBA."""
    to_grid: Any
    """A 3 by 2 matrix, from x, y and 1 in pixels to the projection's easting and northing."""
    projection: Projection
    kind: str
    notes: list[str] = field(default_factory=list)


def fitted(pixels: Any, grid: Any) -> Any:
    """The matrix that best takes these pixels to these places."""
    pixels = np.column_stack((pixels, np.ones(len(pixels))))
    if not np.isfinite(grid).all():
        raise MusterError("Its corners are not on Earth.")
    return np.linalg.lstsq(pixels, np.asarray(grid, float), rcond=None)[0]


class Pyramid:
    def __init__(self, picture: Placed) -> None:
        self._picture = picture
        width, height = picture.size
        steps = np.linspace(0, 1, _SAMPLES)
        pixels = np.array([(x * width, y * height, 1) for y in steps for x in steps])
        grid = (pixels @ picture.to_grid).T.tolist()
        lon, lat = np.array(picture.projection.places(*grid))
        # A world map's edge may lie half a pixel past the pole.
        if not (known := np.isfinite(lon) & (abs(lat) <= 95)).any():
            raise MusterError("Its coordinates are not on Earth. Its projection may be wrong.")
        x = np.where(known, lon / 360 + 0.5, np.nan)
        if np.nanmax(x) - np.nanmin(x) > 0.5 and np.ptp((x[known] + 0.5) % 1) < 0.45:
            x = (x + 0.5) % 1 + 0.5  # it lies across the date line
        y = 0.5 - np.arcsinh(np.tan(np.radians(np.clip(lat, -85.05, 85.05)))) / math.tau
        self._box = x[known].min(), y[known].min(), x[known].max(), y[known].max()
        across, down = (each.reshape(_SAMPLES, _SAMPLES) for each in (x, y))
        step = min(
            np.nanmedian(np.hypot(np.diff(across, axis=axis), np.diff(down, axis=axis))) / side
            for axis, side in ((1, width), (0, height))
        ) * (_SAMPLES - 1)
        if not (step > 0 and np.linalg.det(picture.to_grid[:2])):
            raise MusterError("It covers no ground: its corners are in one line.")
        self._to_pixels = np.linalg.inv(picture.to_grid[:2])
        self.zoom = max(0, min(TILE_ZOOM, math.ceil(-math.log2(step * _SIDE) - 0.2)))
        self.tiles = math.prod(map(len, self._cover(self.zoom)))
        if self.tiles > limits.MADE_TILES:
            raise LimitExceeded(f"It would make over {limits.MADE_TILES:,} tiles. Cut it up.")

    @property
    def bounds(self) -> list[float]:
        left, top, right, bottom = map(float, self._box)
        west, east = (left * 360 - 180, right * 360 - 180)
        if west < -180.5 or east > 180.5:
            west, east = -180, 180
        return [max(-180, west), latitude(1 - bottom), min(180, east), latitude(1 - top)]

    def write(self, writer: TileWriter, progress: Callable[[int, int], None]) -> None:
        """Each coarser tile is made of the four below it."""
        ids, done = count(), count(1)

        def make(zoom: int, column: int, row: int) -> Image.Image | None:
            columns, rows = self._cover(zoom)
            if row not in rows or not any(column + n * 2**zoom in columns for n in (-1, 0, 1)):
                return None
            if zoom == self.zoom:
                tile = self._warped(column, row)
                progress(next(done), self.tiles)
            else:
                tile = Image.new("RGBA", (2 * _SIDE, 2 * _SIDE))
                for x, y in product((0, 1), repeat=2):
                    if part := make(zoom + 1, 2 * column + x, 2 * row + y):
                        tile.paste(part, (x * _SIDE, y * _SIDE))
                tile = tile.reduce(2)
            if tile is None or not tile.getbbox():
                return None
            tile.save(data := io.BytesIO(), "WEBP", quality=90, method=1)
            writer.add(next(ids), data.getvalue(), [(zoom, column, row)])
            return tile

        make(0, 0, 0)
        if not next(ids):
            raise MusterError("Every pixel of it is empty.")

    def _cover(self, zoom: int) -> Sequence[range]:
        left, top, right, bottom = (edge * 2**zoom for edge in self._box)
        spans = (left, right), (top, bottom)
        return [range(math.floor(low), math.floor(high) + 1) for low, high in spans]

    def _warped(self, column: int, row: int) -> Image.Image | None:
        picture, steps = self._picture, np.arange(0, _SIDE + 1, _CELL) / _SIDE
        lons = (column + steps) / 2**self.zoom * 360 - 180
        lats = [latitude(1 - (row + step) / 2**self.zoom) for step in steps]
        grid = np.dstack(picture.projection.to_grid(*np.meshgrid(lons, lats)))
        if picture.projection.in_degrees:  # a file may count longitude from 0 to 360
            middle = (np.array([*picture.size, 2]) / 2 @ picture.to_grid)[0]
            grid[..., 0] -= 360 * np.round((grid[_CELL // 2, _CELL // 2, 0] - middle) / 360)
        pixels = (grid - picture.to_grid[2]) @ self._to_pixels
        if not (known := np.isfinite(pixels).all(axis=2)).any():
            return None
        low = np.clip(pixels[known].min(axis=0) - 2, 0, picture.size).astype(int)
        high = np.clip(pixels[known].max(axis=0) + 3, 0, picture.size).astype(int)
        if (high <= low).any():
            return None
        if (high - low).prod() > limits.WINDOW_PIXELS:
            raise LimitExceeded("Its projection stretches it too far. Cut it up.")
        corners, mesh = (pixels - low).tolist(), []
        for y, x in product(range(len(steps) - 1), repeat=2):
            quad = [*corners[y][x], *corners[y + 1][x], *corners[y + 1][x + 1], *corners[y][x + 1]]
            if math.isfinite(sum(quad)):
                mesh.append(((x * _CELL, y * _CELL, (x + 1) * _CELL, (y + 1) * _CELL), quad))
        part = picture.crop((*low.tolist(), *high.tolist()))
        return part.transform((_SIDE, _SIDE), Image.Transform.MESH, mesh, Image.Resampling.BICUBIC)

"""Draws the made-up valley as a topographic base map, so that the demo needs no download."""

import itertools
import math
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from app.demo.places import LAKE, M_PER_DEGREE, MIDDLE, SUMMIT, road

_Grid = NDArray[np.float32]

_TILE_PX = 256
_TILES_ACROSS = 4
_ZOOMS = (14, 15, 16)
_CONTOUR_M = 20
_TREE_LINE_M = 190


def write_base_map(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE metadata (name, value)")
        db.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        facts = {"name": "Sample terrain", "format": "jpg", "attribution": "Made-up terrain"}
        db.executemany("INSERT INTO metadata VALUES (?, ?)", facts.items())
        encoder = av.CodecContext.create("mjpeg", "w")
        encoder.width = encoder.height = _TILE_PX
        encoder.pix_fmt, encoder.time_base = "yuvj444p", Fraction(1)
        encoder.qmin = encoder.qmax = 2
        for zoom in _ZOOMS:
            sheet = _Sheet(zoom)
            tiles = sheet.draw().reshape(3, _TILES_ACROSS, _TILE_PX, _TILES_ACROSS, _TILE_PX)
            for down, across in itertools.product(range(_TILES_ACROSS), repeat=2):
                pixels = np.ascontiguousarray(tiles[:, down, :, across].transpose(1, 2, 0))
                [packet] = encoder.encode(av.VideoFrame.from_ndarray(pixels, "rgb24"))
                tile = zoom, sheet.column + across, 2**zoom - 1 - sheet.row - down, bytes(packet)
                db.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", tile)


class _Sheet:
    """The square of tiles around the middle of the valley, at one zoom."""

    def __init__(self, zoom: int) -> None:
        lat, lon = math.radians(MIDDLE[0]), MIDDLE[1]
        x, y = (lon / 360 + 0.5) * 2**zoom, (0.5 - math.asinh(math.tan(lat)) / math.tau) * 2**zoom
        self.column, self.row = (round(middle - _TILES_ACROSS / 2) for middle in (x, y))
        self._pixel_m = 360 * M_PER_DEGREE * math.cos(lat) / 2**zoom / _TILE_PX
        steps = np.arange(_TILES_ACROSS * _TILE_PX, dtype=np.float32) + 0.5
        self._east = (steps[None, :] + (self.column - x) * _TILE_PX) * self._pixel_m
        self._north = ((y - self.row) * _TILE_PX - steps[:, None]) * self._pixel_m

    def draw(self) -> NDArray[np.uint8]:
        """Planes of red, green and blue."""
        off_stream_m = self._east - LAKE[0] - _meander(self._north - LAKE[1])
        basin = self._bump(LAKE, 190, 120)
        height = 150 + 34 * self._noise(1, 2600, 0.95) + 230 * self._bump(SUMMIT, 330, 430)
        height -= 30 / (1 + (off_stream_m / 110) ** 2) + 40 * basin
        south, east = np.gradient(height, self._pixel_m)
        cover = self._noise(2, 900, 0.6)

        picture = np.empty((3, *height.shape), np.float32)
        picture[:] = np.array([240, 240, 222])[:, None, None]
        _blend(picture, (196, 222, 178), (_TREE_LINE_M - height + 45 * cover) / 3)
        picture *= np.clip(0.98 + 0.17 * (east + south), 0.78, 1.05)  # lit from the north-west
        rise_m = np.sqrt(east**2 + south**2) * self._pixel_m + 1e-3
        for step_m, strength in ((_CONTOUR_M, 0.3), (5 * _CONTOUR_M, 0.45)):
            off_px = np.abs(height - step_m * np.rint(height / step_m)) / rise_m
            _blend(picture, (150, 112, 70), strength * (1 - off_px))
        _blend(picture, (110, 170, 215), 1.5 - np.abs(off_stream_m) / self._pixel_m)
        _blend(picture, (160, 203, 234), (basin * (1 + 0.14 * cover) - 0.5) * 200 / self._pixel_m)
        off_road_px = self._distance_to_road()
        _blend(picture, (150, 130, 105), 3.6 - off_road_px)
        _blend(picture, (255, 252, 240), 2.6 - off_road_px)
        return np.clip(picture, 0, 255).astype(np.uint8)

    def _bump(self, at: tuple[int, int], wide_m: float, long_m: float) -> _Grid:
        east, north = (self._east - at[0]) / wide_m, (self._north - at[1]) / long_m
        return np.asarray(np.exp(-(east**2)) * np.exp(-(north**2)), np.float32)

    def _noise(self, seed: int, longest_m: float, smoothness: float) -> _Grid:
        """A sum of plane waves. Each splits into a row times a column, which makes it quick."""
        chance = np.random.default_rng(seed)
        lengths = np.geomspace(1, 1 / 30, 64)
        headings, phases = chance.uniform(0, math.tau, (2, len(lengths)))
        waves = math.tau / (longest_m * lengths)
        across = (waves * np.cos(headings))[:, None] * self._east + phases[:, None]
        down = self._north * waves * np.sin(headings)
        weights = lengths**smoothness / np.linalg.norm(lengths**smoothness) * math.sqrt(2)
        columns = np.hstack([np.sin(down) * weights, np.cos(down) * weights])
        rows = np.vstack([np.cos(across), np.sin(across)])
        return columns.astype(np.float32) @ rows.astype(np.float32)

    def _distance_to_road(self) -> _Grid:
        """In pixels, and true only near the road."""
        places = np.array([road(step / 3000) for step in range(3000)])
        x = (places[:, :1, None] - self._east[0, 0]) / self._pixel_m
        y = (self._north[0, 0] - places[:, 1:, None]) / self._pixel_m
        down, across = np.mgrid[-4:5, -4:5]
        distance = np.full((self._north.size, self._east.size), 99, np.float32)
        rows = np.clip(np.rint(y).astype(int) + down, 0, len(distance) - 1)
        columns = np.clip(np.rint(x).astype(int) + across, 0, len(distance) - 1)
        np.minimum.at(distance, (rows, columns), np.hypot(columns - x, rows - y).astype(np.float32))
        return distance


def _meander(north_m: _Grid) -> _Grid:
    bends = 330 * np.sin(north_m / 700) + 30 * np.sin(north_m / 95) + 8 * np.sin(north_m / 37)
    return np.asarray(bends, np.float32)


def _blend(picture: _Grid, colour: tuple[int, int, int], cover: NDArray[np.floating]) -> None:
    cover = np.clip(cover, 0, 1)
    for plane, value in zip(picture, colour, strict=True):
        plane += (value - plane) * cover

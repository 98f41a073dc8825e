"""A piece of ground on a page. It is drawn on a UTM zone's plane, so that its grid is square.

Lengths on the page are pixels, at 96 to the inch. Northings run on below zero south of the equator.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF

from plugins.map.geodesy import Point, wrap_longitude
from plugins.map.view.camera import TILE_PX, Camera, Floats, project

MM = 96 / 25.4
_REACH_DEGREES = 60  # from a zone's middle; the projection fails at 90
_FINER = 3  # levels of zoom: a printer shows what a screen would thin away


def meridian(zone: int) -> int:
    return zone * 6 - 183


@cache
def _projection(zone: int) -> Any:
    from pyproj import Proj

    return Proj(proj="utm", zone=zone, ellps="WGS84")


def to_plane(zone: int, places: Any) -> Floats:
    """Rows of latitude and longitude as rows of easting and northing."""
    lat, lon = np.asarray(places, dtype=float).reshape(-1, 2).T
    east = np.clip((lon - meridian(zone) + 180) % 360 - 180, -_REACH_DEGREES, _REACH_DEGREES)
    return np.array(_projection(zone)((east + meridian(zone)).tolist(), lat.tolist())).T


def from_plane(zone: int, metres: Any) -> Floats:
    """The reverse. Longitudes run on past the date line."""
    lon, lat = _projection(zone)(*np.reshape(metres, (-1, 2)).T.tolist(), inverse=True)
    return np.column_stack(
        (lat, (np.array(lon) - meridian(zone) + 180) % 360 - 180 + meridian(zone))
    )


@dataclass(frozen=True)
class Frame:
    zone: int
    east: float  # of its middle
    north: float
    scale: int
    width: int
    height: int

    @property
    def metres_per_pixel(self) -> float:
        return self.scale / 1000 / MM

    @property
    def centre(self) -> Point:
        return self.place_at(self.width / 2, self.height / 2)

    def pixels(self, metres: Any) -> Floats:
        away = (np.reshape(metres, (-1, 2)) - (self.east, self.north)) / self.metres_per_pixel
        return away * (1, -1) + (self.width / 2, self.height / 2)

    def spots(self, places: Any) -> Floats:
        return self.pixels(to_plane(self.zone, places))

    def places(self, pixels: Any) -> Floats:
        away = (np.reshape(pixels, (-1, 2)) - (self.width / 2, self.height / 2)) * (1, -1)
        return from_plane(self.zone, away * self.metres_per_pixel + (self.east, self.north))

    def place_at(self, x: float, y: float) -> Point:
        lat, lon = self.places((x, y))[0].tolist()
        return Point(lat, wrap_longitude(lon))

    def camera(self) -> "FrameCamera":
        x, y = project(self.centre[:2])[0].tolist()
        whole_world = Camera(x, y, 0).metres_per_pixel
        zoom = math.log2(whole_world / self.metres_per_pixel) + _FINER
        return FrameCamera(x, y, zoom, self.width, self.height, frame=self)


@dataclass(frozen=True, kw_only=True)
class FrameCamera(Camera):
    """Lets the layers that draw the screen draw a frame."""

    frame: Frame

    @property
    def scale(self) -> float:
        return TILE_PX * math.pow(2, self.zoom - _FINER)

    def pixels(self, xy: Floats, near_x: float | Floats | None = None) -> Floats:
        lat = np.degrees(np.arctan(np.sinh((0.5 - xy[:, 1]) * math.tau)))
        return self.frame.spots(np.column_stack((lat, xy[:, 0] * 360 - 180)))

    def place_at(self, spot: QPointF) -> Point:
        return self.frame.place_at(spot.x(), spot.y())

"""The grid under the features, in the viewer's style of coordinates, and the scale bar."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from plugins.map.coordinates import Utm, from_utm, to_utm
from plugins.map.geodesy import Point, wrap_longitude
from plugins.map.units import FOOT_M, MILE_M
from plugins.map.view.camera import Camera, Floats, project_path
from plugins.map.view.ink import MapPainter, faded, pen
from plugins.map.view.outline import polygon

_SPACING_PX = 90
_SECONDS = (1, 2, 5, 10, 15, 30)
_SEXAGESIMAL_STEPS = [s / 3600 for s in _SECONDS] + [m / 60 for m in _SECONDS]
GridLine = tuple[str, bool, Floats]  # its label, whether it runs north, and its pixels


def paint_grid(painter: MapPainter, style: str) -> list[GridLine]:
    camera = painter.camera
    lines = list(_utm_lines(camera, style) if style in ("utm", "mgrs") else ())
    lines = lines or list(_degree_lines(camera, style))
    painter.setPen(pen(faded(painter.ink.text, 0.13), 0))
    for _, _, pixels in lines:
        painter.drawPolyline(polygon(pixels))
    return lines


def label_grid(painter: MapPainter, lines: list[GridLine], shift: QPointF) -> None:
    """Along the top and the left, clear of each other and of the zoom buttons."""
    left, top = shift.x(), shift.y()
    for text, northward, pixels in lines:
        if northward:
            if (x := left + float(np.interp(-top, pixels[:, 1], pixels[:, 0]))) > 8:
                painter.place(painter.ink.label(text, True), x + 2, 2)
        elif 36 < (y := top + float(np.interp(-left, *pixels.T))) < painter.camera.height - 132:
            painter.place(painter.ink.label(text, True), 2, y - 16)


def paint_scale(painter: MapPainter, imperial: bool) -> None:
    camera, ink = painter.camera, painter.ink
    least_m = 50 * camera.metres_per_pixel
    small, large = (("ft", FOOT_M), ("mi", MILE_M)) if imperial else (("m", 1), ("km", 1000))
    unit, unit_m = small if least_m <= large[1] * 0.35 else large
    count = _round_up(least_m / unit_m)
    bar = QRectF(10, camera.height - 14, count * unit_m / camera.metres_per_pixel, 4)
    corners = [bar.topLeft(), bar.bottomLeft(), bar.bottomRight(), bar.topRight()]
    for colour, width in ((ink.ground, 3.5), (ink.text, 1.3)):
        painter.setPen(pen(colour, width))
        painter.drawPolyline(corners)
    painter.place(ink.label(f"{count:,g} {unit}"), bar.left() + 2, bar.top() - 13)


def _round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = math.pow(10, math.floor(math.log10(value)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _degree_lines(camera: Camera, style: str) -> Iterator[GridLine]:
    per_pixel = 360 / camera.scale
    least = _SPACING_PX * per_pixel
    sexagesimal = style in ("minutes", "seconds")
    if least > 10:
        step = next((step for step in (15.0, 30.0, 45.0) if step >= least), 90.0)
    elif sexagesimal and least <= 0.5:
        step = next(step for step in _SEXAGESIMAL_STEPS if step >= least)
    else:
        step = _round_up(least)

    def label(angle: float, sides: str) -> str:
        if not sexagesimal or step >= 1:
            return f"{abs(angle):.{max(0, -math.floor(math.log10(step)))}f}°{sides[angle < 0]}"
        degrees, seconds = divmod(round(abs(angle) * 3600), 3600)
        rest = f"{seconds // 60:02d}′" + (f"{seconds % 60:02d}″" if step < 1 / 60 else "")
        return f"{degrees}°{rest}{sides[angle < 0]}"

    west = camera.x * 360 - 180 - camera.width / 2 * per_pixel
    for lon in _multiples(step, west, west + camera.width * per_pixel):
        x = round((lon - west) / per_pixel) + 0.5
        yield label(wrap_longitude(lon), "EW"), True, np.array([(x, 0), (x, camera.height)])
    north, south = (camera.place_at(QPointF(0, y)).lat for y in (0, camera.height))
    for lat in _multiples(step, south, north):
        y = round(camera.spot(Point(lat, 0)).y()) + 0.5
        yield label(lat, "NS"), False, np.array([(0, y), (camera.width, y)])


def _utm_lines(camera: Camera, style: str) -> Iterator[GridLine]:
    """The grid of the zone in the middle of the view, while the view is smaller than a zone."""
    per_pixel = camera.metres_per_pixel
    centre = to_utm(camera.centre)
    if centre is None or per_pixel * max(camera.width, camera.height) > 300_000:
        return
    step = max(100.0, _round_up(_SPACING_PX * per_pixel * 0.8))
    across, down = (size * per_pixel * 0.55 + step for size in (camera.width, camera.height))
    eastings = _multiples(step, centre.easting - across, centre.easting + across)
    northings = _multiples(step, centre.northing - down, centre.northing + down)[::-1]
    for northward, values, others in ((True, eastings, northings), (False, northings, eastings)):
        for value in values:
            crossings = [(value, other) if northward else (other, value) for other in others]
            places = [_grid_place(centre.zone, centre.north, *crossing) for crossing in crossings]
            if len(known := [place[:2] for place in places if place]) > 1:
                xy = project_path(known)
                digits = f"{value:.0f}" if style == "utm" else f"{value % 100_000:05.0f}"
                yield digits + "NE"[northward], northward, camera.pixels(xy, xy[0, 0])


@lru_cache(maxsize=4096)
def _grid_place(zone: int, north: bool, easting: float, northing: float) -> Point | None:
    if north and northing < 0:
        north, northing = False, northing + 1e7
    elif not north and northing >= 1e7:
        north, northing = True, northing - 1e7
    return from_utm(Utm(zone, north, easting, northing))

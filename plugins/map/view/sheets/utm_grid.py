"""The UTM grid of a frame. Where zones meet, each side has its own, as a GPS there would read."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from plugins.map.view.camera import Floats
from plugins.map.view.outline import polygon
from plugins.map.view.sheets.frame import MM, Frame, from_plane, meridian, to_plane
from plugins.map.view.sheets.lettering import BLACK, advance, write

_STEPS_M = [each * 10**power for power in range(6) for each in (1, 2, 5)]
_BELTS = ((-80, 56), (56, 64), (64, 72), (72, 84))
# Norway's and Svalbard's zones, by their belts' southern edges. None is not used there.
_ODD: dict[tuple[int, int], tuple[int, int] | None] = {
    (56, 31): (0, 3),
    (56, 32): (3, 12),
    (72, 31): (0, 9),
    (72, 33): (9, 21),
    (72, 35): (21, 33),
    (72, 37): (33, 42),
    **dict.fromkeys([(72, 32), (72, 34), (72, 36)]),
}
_FALSE_NORTHING = 10_000_000
_GRID = QColor("#1d3557")
_LABEL_ROOM = 46
_CORNER = 15  # so that a label ends within the gutter


class Line(NamedTuple):
    axis: int  # 0 for an easting, 1 for a northing
    metres: int
    pixels: Floats


class UtmGrid:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        # People count in kilometres, so those may lie closer than the lines between them.
        self.step_m = next(
            step for step in _STEPS_M if step * 1000 / frame.scale >= (24 if step < 1000 else 19)
        )
        edge = shapely.box(0, 0, frame.width, frame.height).segmentize(10 * MM)
        seen = shapely.transform(edge, frame.places).buffer(0)
        parts = {(frame.zone + n - 1) % 60 + 1: _ground(frame.zone + n) for n in range(-8, 9)}
        self._parts = {zone: each for zone in parts if (each := parts[zone] & seen).area}
        self._borders = [parts[zone].boundary & seen for zone in list(self._parts)[:-1]]
        self.zones = list(self._parts)
        """From west to east."""

    def paint(self, painter: QPainter) -> None:
        """In the frame's own pixels, with its labels outside."""
        lines = [line for zone in self.zones for line in self._lines(zone)]
        for line in lines:
            width = 0.9 if line.metres % 1000 == 0 else 0.5
            painter.setPen(QPen(_GRID, width, c=Qt.PenCapStyle.FlatCap))
            painter.drawPolyline(polygon(line.pixels))
        painter.setPen(QPen(BLACK, 2, Qt.PenStyle.DashDotLine))
        for border in self._borders:
            for part in shapely.get_parts(border.segmentize(0.02)):
                painter.drawPolyline(polygon(self._frame.spots(shapely.get_coordinates(part))))
        self._label(painter, lines)

    def _lines(self, zone: int) -> Iterator[Line]:
        frame, step = self._frame, self.step_m
        ground = shapely.transform(self._parts[zone].segmentize(0.02), lambda p: to_plane(zone, p))
        low, high = np.reshape(ground.bounds, (2, 2))
        for axis in (0, 1):
            for metres in range(math.ceil(low[axis] / step) * step, math.ceil(high[axis]), step):
                ends = np.array([low - 1, high + 1])
                ends[:, axis] = metres
                for part in shapely.get_parts(shapely.LineString(ends) & ground):
                    if not part.length:
                        continue
                    points = shapely.get_coordinates(part)[[0, -1]]
                    if zone != frame.zone:
                        points = to_plane(
                            frame.zone, from_plane(zone, np.linspace(points[0], points[1], 9))
                        )
                    yield Line(axis, metres, frame.pixels(points))

    def _label(self, painter: QPainter, lines: list[Line]) -> None:
        sides = self._frame.width, self._frame.height
        taken: dict[tuple[int, int], list[float]] = {}
        for axis, metres, pixels in sorted(lines, key=lambda line: line.metres % 1000 != 0):
            for end in pixels[[0, -1]].tolist():
                along, across = end[axis], end[1 - axis]
                far = across > sides[1 - axis] / 2
                others = taken.setdefault((axis, far), [])
                if abs(across - far * sides[1 - axis]) > 1 or any(
                    abs(along - other) < _LABEL_ROOM for other in others
                ):
                    continue
                others.append(along)
                # By a corner it slides inward, or it would run into what lies beyond the frame.
                end[axis] = min(max(along, _CORNER), sides[axis] - _CORNER)
                painter.save()
                painter.translate(QPointF(*end))
                painter.rotate(-90 * axis)
                _write_metres(painter, metres % _FALSE_NORTHING, "EN"[axis], 13 if far else -4)
                painter.restore()


def _write_metres(painter: QPainter, metres: int, letter: str, baseline: float) -> None:
    """The kilometres that a grid reference uses are large, as on a topographic map."""
    digits = f"{metres:06d}"
    runs = (digits[:-5], 9, False), (digits[-5:-3], 13, True), (digits[-3:] + letter, 9, False)
    x = -sum(advance(*run) for run in runs) / 2
    for run in runs:
        x += write(painter, x, baseline, *run)


def _ground(number: int) -> Any:
    """A zone's, in latitude and longitude. Numbers below 1 and above 60 lie past the date line."""
    zone, usual = (number - 1) % 60 + 1, (meridian(number) - 3, meridian(number) + 3)
    boxes = [
        shapely.box(south, sides[0], north, sides[1])
        for south, north in _BELTS
        if (sides := _ODD.get((south, zone), usual))
    ]
    return shapely.union_all(boxes)

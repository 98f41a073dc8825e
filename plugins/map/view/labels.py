"""Finds each line and area a place for its name, where it can be taken for no other shape's."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from plugins.map.features import Feature
from plugins.map.view.camera import Camera, Floats
from plugins.map.view.outline import filled, polygon, runs_in_sight

_ROOM_CELL_PX = 6
_CELL_PX = 4
_TRIES = 40  # places for one label
_CORE_PX = 28  # of a name that is wider than its area, this much must lie inside

Cells = NDArray[Any]


class Shape(NamedTuple):
    feature: Feature
    box: list[float]
    paths: list[Floats]
    is_ring: bool


class Room:
    """Which parts of the view are taken by a symbol or a label."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._rows = [0] * (camera.height // _ROOM_CELL_PX + 1)  # a bit for each cell

    def take(self, left: float, top: float, width: float, height: float) -> bool:
        right, bottom = left + width, top + height
        if left < 0 or top < 0 or right > self._camera.width or bottom > self._camera.height:
            return False
        cells = (2 << int(right // _ROOM_CELL_PX)) - (1 << int(left // _ROOM_CELL_PX))
        rows = range(int(top // _ROOM_CELL_PX), int(bottom // _ROOM_CELL_PX) + 1)
        if any(self._rows[row] & cells for row in rows):
            return False
        for row in rows:
            self._rows[row] |= cells
        return True


class Territory:
    """Whose each cell of the view is, found by drawing the shapes small, each in its own number.

    The outer `margin_px` are out of sight for now, so a label goes there last.
    """

    def __init__(self, camera: Camera, shapes: Sequence[Shape], margin_px: int) -> None:
        self._camera, self._shapes, self._margin_px = camera, shapes, margin_px
        numbered = list(enumerate(shapes, 1))
        lines = [
            (number, polygon(run))
            for number, shape in numbered
            for run in runs_in_sight(shape.paths, camera)
        ]
        # Where the first and the last to be drawn are the same, no other line passes.
        self._first, self._last = self._drawn(lines[::-1]), self._drawn(lines)
        areas = [
            (number, filled(shape.paths))
            for number, shape in sorted(numbered, key=lambda pair: -box_size(pair[1].box))
            if shape.feature.kind == "area" and not shape.is_ring
        ]
        self._smallest = self._drawn(areas, fill=True)
        self._depth = self._drawn([(1, path) for _, path in areas], fill=True, add=True)

    def inside(
        self, index: int, width: float, height: float, spill: bool
    ) -> Iterator[tuple[float, float]]:
        """Places in an area, clear of those within it, and where the fewest overlap it."""
        number, part = index + 1, self._part(index)
        own = self._smallest[part] == number
        if not own.any():
            return
        own &= self._depth[part] == self._depth[part][own].min()
        rows, columns = (np.flatnonzero(own.any(axis=axis)) for axis in (1, 0))
        middle = (rows[0] + rows[-1]) / 2, (columns[0] + columns[-1]) / 2
        cells = self._nearest(own, part, middle)
        for across, strict in ((width, True), (min(width, _CORE_PX) if spill else width, False)):
            for row, column in cells:
                window = _window(row, column, across, height)
                crossed = strict and self._last[window].any()
                if not crossed and (self._smallest[window] == number).all():
                    yield _spot(row, column)

    def along(self, index: int, width: float, height: float) -> Iterator[tuple[float, float]]:
        """Places on a shape's own line that no other line passes through."""
        number, part, shape = index + 1, self._part(index), self._shapes[index]
        own = (self._first[part] == number) & (self._last[part] == number)
        rows, columns = own.shape
        # Rings are labelled towards the top, so that their labels line up.
        goal = 0 if shape.feature.kind == "area" else rows / 2, columns / 2
        for row, column in self._nearest(own, part, goal):
            window = _window(row, column, width, height)
            passing = np.stack((self._first[window], self._last[window]))
            if ((passing == 0) | (passing == number)).all():
                yield _spot(row, column)

    def _part(self, index: int) -> tuple[slice, slice]:
        left, top, right, bottom = (max(0, int(e // _CELL_PX)) for e in self._shapes[index].box)
        return slice(max(0, top - 1), bottom + 2), slice(max(0, left - 1), right + 2)

    def _nearest(
        self, own: Cells, part: tuple[slice, slice], goal: tuple[float, float]
    ) -> list[list[int]]:
        """A spread of the cells, from the nearest to the goal, and those in plain sight first."""
        cells = np.argwhere(own)
        distances = ((cells - goal) ** 2).sum(axis=1)
        cells = cells[distances.argsort(kind="stable")] + (part[0].start, part[1].start)
        inset = (self._margin_px + np.array((20, 48))) / _CELL_PX
        seen = ((cells >= inset) & (cells <= self._last.shape - inset)).all(axis=1)
        spread = (each[:: len(each) // _TRIES + 1] for each in (cells[seen], cells[~seen]))
        return [cell for each in spread for cell in each.tolist()]

    def _drawn(
        self, figures: Sequence[tuple[int, Any]], *, fill: bool = False, add: bool = False
    ) -> Cells:
        columns, rows = (side // _CELL_PX + 1 for side in (self._camera.width, self._camera.height))
        image = QImage(columns, rows, QImage.Format.Format_RGB32)
        image.fill(QColor("black"))
        with QPainter(image) as painter:
            painter.scale(1 / _CELL_PX, 1 / _CELL_PX)
            if add:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Plus)
            for number, figure in figures:
                if fill:
                    painter.fillPath(figure, QColor.fromRgb(number))
                else:
                    painter.setPen(QPen(QColor.fromRgb(number), 0))
                    painter.drawPolyline(figure)
        return np.frombuffer(image.constBits(), np.uint32).reshape(rows, columns) & 0xFFFFFF


def anchor_of(paths: list[Floats], kind: str, camera: Camera) -> QPointF | None:
    """A spot in sight on a shape: inside an area if it can be, or else on its line."""
    if not (runs := list(runs_in_sight(paths, camera))):
        return None
    points = np.concatenate(runs)
    middle, step = points.mean(axis=0), len(points) // _TRIES + 1
    if kind == "area":
        ground = filled(paths)
        for x, y in (middle, *(points[::step] + middle) / 2):
            if ground.contains(spot := QPointF(x, y)) and camera.rect.contains(spot):
                return spot
    spots = (QPointF(x, y) for x, y in np.roll(points, len(points) // 2, axis=0)[::step])
    return next(filter(camera.rect.contains, spots), None)


def around(anchor: QPointF, width: float, height: float) -> Iterator[tuple[QPointF, QPointF]]:
    """Places for a label's middle, the nearest first, each with where its leader meets it."""
    for reach in (14, 36, 58):
        for x, y in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)):
            foot = anchor + QPointF(x, y) * reach
            yield foot + QPointF(x * width, 0 if x else y * height) / 2, foot


def box_size(box: list[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _spot(row: int, column: int) -> tuple[float, float]:
    return (column + 0.5) * _CELL_PX, (row + 0.5) * _CELL_PX


def _window(row: int, column: int, width: float, height: float) -> tuple[slice, slice]:
    down, across = round(height / 2 / _CELL_PX), round(width / 2 / _CELL_PX)
    top, left = max(0, row - down), max(0, column - across)
    return slice(top, row + down + 1), slice(left, column + across + 1)

"""Paints curves, and keeps the picture: a moving pointer costs nothing, and a live plot only
scrolls it and paints the strip that is new.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from live_objects import LimitLine
from plugins.feed.rows import Floats
from plugins.feed.views.trace import Polyline, Trace

_BOLD_INK = 2000  # points, plus a share of their length in pixels
_SMOOTH_INK = 12_000  # beyond this, curves are solid bands that smoothing would not change
_REACH_PX = 10_000
_DOT_SPACING_PX = 12
_RIM_PX = 3  # around the area, for a dot on its edge
_MOST_SCALE = 4.0


class Curve(NamedTuple):
    key: str
    name: str
    unit: str
    colour: QColor
    trace: Trace
    axis: str  # curves that give the same text share an axis
    shift: float = 0.0  # what to add to its times to put them on the plot's scale
    limits: Sequence[LimitLine] = ()

    def line(self, start: float, end: float, pixels: int) -> Polyline:
        """With times from `start`."""
        time, value, joined = self.trace.line(start - self.shift, end - self.shift, pixels)
        return Polyline(time + (self.shift - start), value, joined)

    def inside(self, time: Floats, start: float, end: float) -> slice:
        return slice(
            time.searchsorted(start - self.shift), time.searchsorted(end - self.shift, "right")
        )

    def range(self, start: float, end: float, beyond: bool = False) -> tuple[float, float] | None:
        """Its lowest and highest value in a span; if `beyond`, with the next on each side."""
        time, value = self.trace.within(start - self.shift, end - self.shift)[0]
        value = value if beyond else value[self.inside(time, start, end)]
        return (float(value.min()), float(value.max())) if len(value) else None


class Strokes:
    def __init__(self) -> None:
        self._picture = QPixmap()
        self._terms: object = None  # all that must be the same for the picture to be of use
        self._start = self._length = 0.0
        self._reached: list[float] = []  # each curve's last time
        self._ink = 0.0

    def paint(
        self,
        painter: QPainter,
        curves: Sequence[Curve],
        area: QRectF,
        span: tuple[float, float],
        values: tuple[float, float],
    ) -> None:
        scale = min(abs(painter.deviceTransform().m11()) or 1.0, _MOST_SCALE)
        whole = area.adjusted(-_RIM_PX, -_RIM_PX, _RIM_PX, _RIM_PX)
        drawn = [(c.trace, c.trace.revision, c.shift, c.colour.rgba()) for c in curves]
        terms, length = (drawn, area.size(), scale, values), span[1] - span[0]
        reached = [(c.trace.extent() or (0, -math.inf))[1] + c.shift for c in curves]
        pixel = length / area.width()
        moved = round(min(max((span[0] - self._start) / pixel * scale, -1), whole.width() * scale))
        same = terms == self._terms and abs(length - self._length) < pixel / 10
        if same and self._ink >= _BOLD_INK and 0 <= moved < area.width() * scale / 2:
            grown = [was for was, now in zip(self._reached, reached, strict=True) if was != now]
            if moved:
                grown.append(self._start + length)
                self._picture.scroll(-moved, 0, self._picture.rect())
                self._start += moved / scale * pixel
            if (left := (min(grown, default=math.inf) - self._start) / pixel) < area.width():
                self._stroke(curves, area, values, max(math.floor(left) - 1, 0))
        elif not same or (span[0], reached) != (self._start, self._reached):
            if self._picture.size() != (size := (whole.size() * scale).toSize()):
                self._picture = QPixmap(size)
            self._picture.setDevicePixelRatio(scale)
            self._picture.fill(Qt.GlobalColor.transparent)
            self._terms, self._start, self._length = terms, span[0], length
            self._stroke(curves, area, values, None)
        self._reached = reached
        painter.drawPixmap(whole.topLeft(), self._picture)

    def _stroke(
        self, curves: Sequence[Curve], area: QRectF, values: tuple[float, float], left: int | None
    ) -> None:
        """From `left` pixels on, or all of it."""
        width, height, skipped = area.width(), area.height(), left or 0
        pixel, per_value = self._length / width, height / (values[1] - values[0])
        start, pixels = self._start + skipped * pixel, math.ceil(width - skipped)
        lines = [curve.line(start, self._start + self._length, pixels) for curve in curves]
        points = [
            _within_reach(skipped + line.time / pixel, (values[1] - line.value) * per_value)
            for line in lines
        ]
        if left is None:
            self._ink = sum(len(y) + float(np.abs(np.diff(y)).sum()) / 4 for _, y in points)
        with QPainter(self._picture) as painter:
            painter.translate(_RIM_PX, _RIM_PX)
            if left is not None:
                strip = QRectF(left, -_RIM_PX, width, height + 2 * _RIM_PX)
                painter.setClipRect(strip.adjusted(0, 0, _RIM_PX, 0))
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
                painter.fillRect(strip.adjusted(0, 0, _RIM_PX, 0), Qt.GlobalColor.black)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._ink < _SMOOTH_INK)
            for curve, line, (x, y) in zip(curves, lines, points, strict=True):
                if len(x) > 1 and self._ink < _BOLD_INK:
                    painter.setPen(QPen(curve.colour, 1.6, c=Qt.PenCapStyle.RoundCap))
                    ends = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[line.joined[:-1]]
                    painter.drawLines([QLineF(*each) for each in ends.tolist()])
                elif len(x) > 1:  # Qt strokes a hairline far faster than a wider line
                    painter.setPen(QPen(curve.colour, 0))
                    if self._ink >= _SMOOTH_INK:  # each pixel's stroke is upright, and fills it
                        x = np.floor(x) + 0.5
                    connect = "all" if line.joined[:-1].all() else line.joined
                    painter.drawPath(pg.arrayToQPath(x, y, connect, finiteCheck=False))
                # Show where the samples are when they are far apart, and any that no line reaches.
                marked = ~line.joined
                marked[1:] &= ~line.joined[:-1]
                if len(x) and (len(x) - 1) * _DOT_SPACING_PX < x[-1] - x[0]:
                    marked[:] = True
                if marked.any():
                    painter.setPen(QPen(curve.colour, 4, c=Qt.PenCapStyle.RoundCap))
                    painter.drawPoints(list(map(QPointF, x[marked].tolist(), y[marked].tolist())))


def _within_reach(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Zoomed far in, points beyond the edges are farther than Qt can draw. Slide them nearer."""
    if not len(x):
        return x, y
    if x[0] < -_REACH_PX or x[-1] > 2 * _REACH_PX:
        near = np.clip(x, -_REACH_PX, 2 * _REACH_PX)
        x, y = near, np.where(near == x, y, np.interp(near, x, y))
    for end in (0, -1):  # the range holds all the others
        y[end] = min(max(y[end], -100 * _REACH_PX), 100 * _REACH_PX)
    return x, y

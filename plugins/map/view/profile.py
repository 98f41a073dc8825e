"""A track's heights along its length. Pointing at it shows the spot on the map."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from plugins.map.features import Feature
from plugins.map.geodesy import Point, distance_m
from plugins.map.units import height_text, length_text
from plugins.map.view.ink import faded, pen
from plugins.map.view.outline import polygon
from plugins.map.view.state import MapViewState

_NOISE_M = 5.0  # a receiver's height wanders by this much without any climbing
_CAPTION_PX = 18


def climb_m(feature: Feature) -> tuple[float, float]:
    """Metres up and metres down."""
    up = down = 0.0
    for part in feature.parts:
        heights = [point.altitude for point in part if point.altitude is not None]
        level = heights[0] if heights else 0.0
        for height in heights:
            if abs(height - level) >= _NOISE_M:
                up, down, level = up + max(0, height - level), down + max(0, level - height), height
    return up, down


class ElevationProfile(QWidget):
    pointed = Signal(object)  # a Point, or None

    def __init__(self, state: MapViewState) -> None:
        super().__init__()
        self._state = state
        self._parts: object = None
        self._points: list[Point] = []
        self._curve = np.empty((0, 2))  # metres along, and metres high
        self._climb = (0.0, 0.0)
        self._index: int | None = None
        self.setFixedHeight(76)
        self.setMouseTracking(True)
        self.setAccessibleName("Elevation profile")

    def show_feature(self, feature: Feature) -> None:
        if feature.parts is not self._parts:
            self._parts, self._points, self._index = feature.parts, [], None
            along, curve = 0.0, []
            for part in feature.parts if feature.kind == "line" else ():
                for before, point in pairwise((part[0], *part)):
                    along += distance_m(before, point)
                    if point.altitude is not None:
                        self._points.append(point)
                        curve.append((along, point.altitude))
            self._curve, self._climb = np.array(curve).reshape(-1, 2), climb_m(feature)
        self.setVisible(len(self._points) > 1 and bool(np.ptp(self._curve, axis=0).all()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        imperial, palette = self._state.imperial, self.palette()
        low, size = self._curve.min(axis=0), np.ptp(self._curve, axis=0)
        width, floor = self.width(), self.height() - _CAPTION_PX
        pixels = (self._curve - low) / size * (width, 8 - floor) + (0, floor - 4)
        drawn = pixels[:: len(pixels) // (2 * width) + 1]
        if self._index is None:
            left = f"{height_text(low[1], imperial)} to {height_text(low[1] + size[1], imperial)}"
            right = "↑{} ↓{}".format(*(height_text(metres, imperial) for metres in self._climb))
        else:
            along, height = self._curve[self._index]
            left, right = length_text(along, imperial), height_text(height, imperial)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            accent = palette.highlight().color()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(accent, 0.18))
            painter.drawPolygon(polygon(np.vstack((drawn, [(width, floor), (0, floor)]))))
            painter.setPen(pen(accent, 1.5))
            painter.drawPolyline(polygon(drawn))
            if self._index is not None:
                painter.setBrush(palette.base())
                painter.drawEllipse(QPointF(*pixels[self._index]), 3, 3)
            font = self.font()
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(palette.placeholderText().color())
            caption, bottom = QRectF(0, floor, width, _CAPTION_PX), Qt.AlignmentFlag.AlignBottom
            painter.drawText(caption, bottom | Qt.AlignmentFlag.AlignLeft, left)
            painter.drawText(caption, bottom | Qt.AlignmentFlag.AlignRight, right)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        along = self._curve[:, 0]
        wanted = along[0] + event.position().x() / self.width() * np.ptp(along)
        self._index = int(np.abs(along - wanted).argmin())
        self.pointed.emit(self._points[self._index])
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._index = None
        self.pointed.emit(None)
        self.update()

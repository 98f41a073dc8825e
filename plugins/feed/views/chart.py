"""The drawing area of a plot: curves over a span of time, a crosshair, cursors, pan and zoom."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QResizeEvent,
    QWheelEvent,
)

from plugins.feed.views import marks
from plugins.feed.views.colours import faded
from plugins.feed.views.strokes import Curve
from plugins.feed.views.subplots import Scale
from plugins.feed.views.time_axis import TimeAxis, least_span
from plugins.feed.views.wording import decimals_for, time_text

_LONGEST_SPAN_S = 1e10
_ZOOM_PER_NOTCH = 1.25
_REACH_PX = 8
_SUBPLOT_GAP_PX = 12
_SNAP_PX = 24
_STEP_PX = 4
_FLAG_WIDTH_PX, _FLAG_ROW_PX = 180, 20


class Flag(NamedTuple):
    time: float
    text: str
    note: object


class Chart(pg.GraphicsView):  # type: ignore[misc]
    moved = Signal(float, float)  # the user asks for another span of time
    marked = Signal(float, float)  # the user moves a cursor, or marks out a span for both
    pointed = Signal()
    changed = Signal()  # its size
    opened = Signal(float, object)  # a double click: its time, and the note there or None

    def __init__(self) -> None:
        super().__init__()
        self.start, self.end = 0.0, 1.0
        self.flags: Sequence[Flag] = ()
        self.pointer: float | None = None  # its x
        self._pointer_y = 0.0
        self.pointed_elsewhere: float | None = None  # the time under another plot's pointer
        self.cursors: tuple[float, float] | None = None
        self.measuring = False  # whether those are its own
        self.moments: Sequence[float] = ()  # time zero and the playhead
        self._anchor: float | None = None  # while a cursor is dragged, the other one
        self.scales: list[Scale] = []
        self.time_axis = TimeAxis()
        self._subplots: list[list[Scale]] = []
        self._area = QRectF(0, 0, 10, 10)
        self._shape: object = None
        self._press: tuple[float, float, float] | None = None  # its x, and the span at the time
        self._selecting = False
        self._flag_boxes: list[tuple[QRectF, Flag]] = []
        self.setBackground(None)
        self.setStyleSheet("background: transparent; border: none")
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(60, 40)
        self.scene().addItem(self.time_axis)

    def draw(
        self, subplots: list[list[list[Curve]]], span: tuple[float, float], offset_s: float | None
    ) -> None:
        keys = [
            [[(c.key, c.colour.name()) for c in group] for group in subplot] for subplot in subplots
        ]
        shape = keys, self.colours().placeholderText().color().name()
        if shape != self._shape:
            self._shape = shape
            self._rebuild(subplots)
        self.start, self.end = span
        self.time_axis.origin, self.time_axis.offset_s = self.start, offset_s
        self.time_axis.setRange(0, self.end - self.start)
        self.time_axis.picture = None
        self._place()
        for scale, group in zip(self.scales, chain(*subplots), strict=True):
            scale.curves = group
            scale.show_span(self.start, self.end)
        self._place()
        self.viewport().update()

    def describe(self) -> None:
        """Say what it shows, for those who cannot see it."""
        start, end = (time_text(time, self.time_axis.offset_s) for time in (self.start, self.end))
        lines = [f"From {start} to {end}", *(scale.describe() for scale in self.scales)]
        for flag in self._flags_in_view():
            lines.append(f"Note at {time_text(flag.time, self.time_axis.offset_s)}: {flag.text}")
        lines += (f"Limit: {each[2]}" for s in self.scales for each in marks.bounds(s.curves))
        self.setAccessibleDescription("\n".join(lines))

    def _place(self) -> None:
        """Lanes share the height, and their axes one width on each side, so that times line up."""
        left = max((lane[0].axis_width() for lane in self._subplots), default=0)
        right = max((lane[1].axis_width() for lane in self._subplots if lane[1:]), default=0)
        above = _FLAG_ROW_PX + 2 if self.flags else 12  # or a note would hide the peak it is about
        area = QRectF(self.rect()).adjusted(4 + left, above, -max(4 + right, 20), -28)
        self._area = QRectF(area.topLeft(), area.size().expandedTo(QSizeF(10, 10)))
        pitch = (self._area.height() + _SUBPLOT_GAP_PX) / max(1, len(self._subplots))
        for row, subplot in enumerate(self._subplots):
            top, height = area.top() + row * pitch, max(pitch - _SUBPLOT_GAP_PX, 2)
            sides = ((area.left() - left, left), (area.right(), right))
            for scale, (x, width) in zip(subplot, sides, strict=False):
                scale.place(QRectF(area.left(), top, self._area.width(), height), x, width)
        self.time_axis.setGeometry(QRectF(area.left(), area.bottom() + 8, area.width(), 16))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event:  # pyqtgraph also calls this itself, while it is being built
            self._place()
            self.changed.emit()

    def colours(self) -> Any:
        """The tile's palette; the chart's own has a clear background."""
        return (self.parentWidget() or self).palette()

    def _rebuild(self, subplots: list[list[list[Curve]]]) -> None:
        for scale in self.scales:
            self.scene().removeItem(scale.axis)
        palette, font, sides = self.colours(), self._small_font(), ("left", "right")
        self._subplots = [
            [Scale(group, side, palette, font) for group, side in zip(subplot, sides, strict=False)]
            for subplot in subplots
        ]
        self.scales = list(chain(*self._subplots))
        for scale in self.scales:
            self.scene().addItem(scale.axis)
        self.time_axis.setStyle(tickFont=font)
        self.time_axis.setTextPen(palette.placeholderText().color())

    def _small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(11)
        return font

    def area(self) -> QRectF:
        """Where the curves are."""
        return self._area

    def time_at(self, x: float) -> float:
        area = self.area()
        return self.start + (x - area.left()) / area.width() * (self.end - self.start)

    def x_of(self, time: Any) -> Any:
        area = self.area()
        return area.left() + (time - self.start) / (self.end - self.start) * area.width()

    def pointed_time(self) -> float | None:
        if self.pointer is not None:
            return self.time_at(self.pointer)
        time = self.pointed_elsewhere
        return time if time is not None and self.start <= time <= self.end else None

    def time_meant(self) -> float:
        """That of the sample at the pointer, or with no pointer, in the middle."""
        x = self.area().center().x() if self.pointer is None else self.pointer
        return self._time_meant(QPointF(x, self._pointer_y))

    def sample_at_pointer(self, curve: Curve) -> tuple[float, float] | None:
        return None if (time := self.pointed_time()) is None else self.sample_at(curve, time)

    def sample_at(self, curve: Curve, time: float) -> tuple[float, float] | None:
        """A time and a value. Zoomed out, it picks that pixel's peak."""
        pixel = (self.end - self.start) / self.area().width()
        found = curve.trace.sample_near(time - curve.shift, pixel, _REACH_PX * pixel)
        return found and (found[0] + curve.shift, found[1])

    def _time_meant(self, point: QPointF) -> float:
        """That of the nearest sample, if one is near: no hand can hit a peak one pixel wide."""
        nearest, time = float(_SNAP_PX), self.time_at(point.x())
        for scale in self.scales:
            for curve, line in zip(scale.curves, scale.lines, strict=True):
                times = self.start + line.time
                away = np.hypot(self.x_of(times) - point.x(), scale.y_of(line.value) - point.y())
                if len(away) and away.min() < nearest:
                    nearest, time = away.min(), float(times[away.argmin()])
                    time = (self.sample_at(curve, time) or (time,))[0]
        return time

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        line: QColor = self.colours().mid().color()
        _, times = self.time_axis.ticks(self.start, self.end, self.area().width())
        for subplot in self._subplots:
            box = subplot[0].area
            painter.setPen(QPen(faded(line, 0.55), 0))
            for x in map(self.x_of, times):
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
            for value in subplot[0].ticks()[1]:
                y = subplot[0].y_of(value)
                painter.drawLine(QLineF(box.left(), y, box.right(), y))
            painter.setPen(QPen(line, 0))
            painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))
        painter.setPen(QPen(QColor("#d9a406"), 1, Qt.PenStyle.DashLine))
        for x in (self.x_of(flag.time) for flag in self._flags_in_view()):
            painter.drawLine(QLineF(x, 2, x, self.area().bottom()))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._small_font())
        area = self.area()
        for scale in self.scales:
            scale.paint(painter)
            marks.paint_limits(painter, scale)
            if len(self._subplots) > 1 and len(scale.curves) == 1 and not scale.titled:
                marks.paint_lane_name(painter, scale)
        painter.setPen(QPen(faded(self.colours().text().color(), 0.5), 1, Qt.PenStyle.DotLine))
        for x in (self.x_of(time) for time in self.moments if self.start <= time <= self.end):
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        if self.cursors:
            marks.paint_cursors(painter, area, list(map(self.x_of, self.cursors)), self.measuring)
        self._paint_flags(painter, area)
        if self._selecting and self._press and self.pointer is not None:
            band = QRectF(self._press[0], area.top(), self.pointer - self._press[0], area.height())
            painter.fillRect(band.normalized(), faded(self.colours().highlight().color(), 0.18))
        if (time := self.pointed_time()) is not None and self.scales:
            self._paint_crosshair(painter, area, self.x_of(time))

    def _flags_in_view(self) -> list[Flag]:
        return [flag for flag in self.flags if self.start <= flag.time <= self.end]

    def _paint_flags(self, painter: QPainter, area: QRectF) -> None:
        metrics = painter.fontMetrics()
        self._flag_boxes = []
        for flag in self._flags_in_view():
            x = self.x_of(flag.time)
            text = metrics.elidedText(flag.text, Qt.TextElideMode.ElideRight, _FLAG_WIDTH_PX)
            box = QRectF(x + 3, 2, metrics.horizontalAdvance(text) + 12, 18)
            if box.right() > area.right():
                box.moveRight(x - 3)
            while any(box.intersects(other) for other, _ in self._flag_boxes):
                box.translate(0, _FLAG_ROW_PX)
            if box.bottom() < area.bottom():
                self._flag_boxes.append((box, flag))
                marks.paint_label(painter, box, text, QColor("#fde68a"), QColor("#3b2f05"))

    def _paint_crosshair(self, painter: QPainter, area: QRectF, x: float) -> None:
        palette = self.colours()
        painter.setPen(QPen(palette.placeholderText().color(), 1))
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        for scale in self.scales:
            for curve in scale.curves:
                if sample := self.sample_at_pointer(curve):
                    spot = QPointF(self.x_of(sample[0]), scale.y_of(sample[1]))
                    painter.setPen(QPen(palette.base().color(), 1.5))
                    painter.setBrush(curve.colour)
                    if area.contains(spot):
                        painter.drawEllipse(spot, 4, 4)
        decimals = decimals_for((self.end - self.start) / area.width())
        text = time_text(self.time_at(x), self.time_axis.offset_s, decimals)
        box = QRectF(0, area.bottom() + 6, painter.fontMetrics().horizontalAdvance(text) + 12, 18)
        box.moveLeft(min(max(x - box.width() / 2, 0), self.width() - box.width()))
        marks.paint_label(painter, box, text, palette.text().color(), palette.base().color())

    def flag_at(self, point: QPointF) -> Flag | None:
        return next((flag for box, flag in self._flag_boxes if box.contains(point)), None)

    def zoom(self, factor: float, about: float) -> None:
        span = self.end - self.start
        factor = min(max(span * factor, least_span(about)), _LONGEST_SPAN_S) / span
        self.moved.emit(about - (about - self.start) * factor, about + (self.end - about) * factor)

    def _pan(self, share: float) -> None:
        shift = share * (self.end - self.start)
        self.moved.emit(self.start + shift, self.end + shift)

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, along = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if abs(across) > abs(along):
            self._pan(-across / 10)
        else:
            self.zoom(_ZOOM_PER_NOTCH**-along, self.time_at(event.position().x()))
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            way, area = 1 if event.key() == Qt.Key.Key_Right else -1, self.area()
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                x = area.center().x() if self.pointer is None else self.pointer + way * _STEP_PX
                self._point(min(max(x, area.left()), area.right()))
            else:
                self._pan(way / 10)
        elif (
            event.text() in ("+", "=", "-")
            and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.zoom(2 if event.text() == "-" else 0.5, (self.start + self.end) / 2)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        x = event.position().x()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._anchor = self.time_at(x)
            return
        if (anchor := self._anchor_for(x)) is not None:
            self._anchor = anchor
            return
        self._press = x, self.start, self.end
        self._selecting = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def _anchor_for(self, x: float) -> float | None:
        """If one cursor is within reach, the other."""
        if not (self.measuring and self.cursors):
            return None
        near, far = sorted(self.cursors, key=lambda time: abs(self.x_of(time) - x))
        return far if abs(self.x_of(near) - x) <= _REACH_PX else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area, x = self.area(), event.position().x()
        self._pointer_y = event.position().y()
        self._point(x if area.left() <= x <= area.right() else None)
        if self._anchor is not None:
            time = self.time_at(min(max(x, area.left()), area.right()))
            self.marked.emit(*sorted((self._anchor, time)))
        grips = self._anchor_for(x) is not None
        shape = Qt.CursorShape.SizeHorCursor if grips else Qt.CursorShape.CrossCursor
        if shape != self.cursor().shape():
            self.setCursor(shape)
        if self._press and not self._selecting and abs(self._press[0] - x) > 2:
            pressed_x, start, end = self._press
            shift = (pressed_x - x) / area.width() * (end - start)
            self.moved.emit(start + shift, end + shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, self._press, self._anchor = self._press, None, None
        if press and self._selecting and abs(press[0] - event.position().x()) > _REACH_PX:
            start, end = sorted(map(self.time_at, (press[0], event.position().x())))
            self.moved.emit(start, max(end, start + least_span(start)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        flag = self.flag_at(event.position())
        self.opened.emit(self._time_meant(event.position()), flag and flag.note)

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def _point(self, x: float | None) -> None:
        self.pointer = x
        self.pointed.emit()

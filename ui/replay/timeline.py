"""The time bar's track: its scale, marks, loop and playhead. Drag it; the wheel zooms."""

import math
from bisect import bisect_left, bisect_right

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from live_objects import wording
from ui import kit
from ui.replay.marks import LANES, Mark
from ui.replay.playback import Playback

_LEFT, _RIGHT, _TOP, _LANE, _SCALE = 72, 16, 6, 12, 20
_FOOT = _TOP + _LANE * len(LANES)
_REACH_PX, _TICK_PX = 5, 96
_NARROWEST_S = 0.05
_DAY_S = 86_400
_TICKS_S = (0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600)


class Timeline(QWidget):
    steered = Signal()

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self.marks: list[Mark] = []
        self._lanes: dict[str, list[Mark]] = {}
        self.start, self.end = 0.0, 1.0
        self._whole = True
        self._anchor: float | None = None  # where the loop that is being drawn began
        self._ground: tuple[object, QPixmap] | None = None
        self.setFixedHeight(_FOOT + _SCALE)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Time bar")
        playback.moved.connect(self._keep_in_sight)

    def set_marks(self, marks: list[Mark]) -> None:
        self.marks, self._ground = marks, None
        self._lanes = {lane: [mark for mark in marks if mark.lane == lane] for lane in LANES}
        if self._whole and any(mark.time > self.end for mark in marks):
            self.show_all()
        self.update()

    def show_all(self) -> None:
        self._show(-math.inf, math.inf)

    def zoom(self, factor: float, about: float | None = None) -> None:
        about = self._playback.time if about is None else about
        factor = min(factor, (self.end - self.start) / _NARROWEST_S)
        self._show(about - (about - self.start) / factor, about + (self.end - about) / factor)

    def x_of(self, time: float) -> float:
        x = _LEFT + (time - self.start) / (self.end - self.start) * self._room
        return min(max(x, -1e4), 1e5)

    def time_at(self, x: float) -> float:
        return self.start + (x - _LEFT) / self._room * (self.end - self.start)

    def marks_at(self, point: QPointF) -> list[Mark]:
        """The nearest first."""
        if not _TOP <= point.y() < _FOOT:
            return []
        lane = list(LANES)[int((point.y() - _TOP) // _LANE)]
        early, at, late = (self.time_at(point.x() + by) for by in (-_REACH_PX, 0, _REACH_PX))
        near = (m for m in self._lanes.get(lane, ()) if m.time <= late)
        found = [mark for mark in near if (mark.end or mark.time) >= early]
        return sorted(found, key=lambda mark: abs(mark.time - at))

    def mark_beside(self, by: int) -> Mark | None:
        find = bisect_right if by > 0 else bisect_left
        index = find(self.marks, self._playback.time, key=_time) - (by < 0)
        mark = self.marks[index] if 0 <= index < len(self.marks) else None
        return mark if mark and mark.time >= self._playback.first else None

    def visit(self, mark: Mark) -> None:
        self._playback.go(mark.time)
        self._playback.said.emit(mark.words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self.steered.emit()
        looping = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._anchor = self.time_at(event.position().x()) if looping else None
        if not looping and (near := self.marks_at(event.position())):
            self.visit(near[0])
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            at = min(max(self.time_at(event.position().x()), self.start), self.end)
            if self._anchor is None:
                self._playback.go(at)
            else:
                self._playback.set_loop((self._anchor, at))

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if turn.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            by = -(turn.x() or turn.y()) / 1200 * (self.end - self.start)
            self._show(self.start + by, self.end + by)
        else:
            self.zoom(1.003 ** turn.y(), self.time_at(event.position().x()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            near = self.marks_at(QPointF(event.pos()))
            lines = [mark.words for mark in sorted(near[:5], key=_time)]
            lines += [f"and {len(near) - 5:,} more"] if near[5:] else []
            text = "\n".join(lines) or "Drag to move, Shift+drag to loop, turn the wheel to zoom"
            QToolTip.showText(event.globalPos(), kit.tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        key = self.start, self.end, self.size(), self.devicePixelRatio(), kit.is_dark()
        if self._ground is None or self._ground[0] != key:
            self._ground = key, self._draw_ground()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._ground[1])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(kit.colours["accent"])
                painter.drawRoundedRect(self._track, 4, 4)
            painter.setClipRect(self._track.adjusted(-6, -_TOP, 6, 4))
            if loop := self._playback.loop:
                left, right = map(self.x_of, loop)
                tint = QColor(kit.colours["accent"])
                tint.setAlpha(56)
                painter.fillRect(QRectF(left, _TOP, max(right - left, 2), _FOOT - _TOP), tint)
            x = self.x_of(self._playback.time)
            painter.setPen(QPen(kit.colours["warning"], 2))
            painter.setBrush(kit.colours["warning"])
            painter.drawLine(QPointF(x, _TOP), QPointF(x, _FOOT + 3))
            painter.drawEllipse(QPointF(x, 5), 4, 4)

    @property
    def _room(self) -> int:
        return max(self.width() - _LEFT - _RIGHT, 1)

    @property
    def _track(self) -> QRectF:
        return QRectF(_LEFT, _TOP, self._room, _FOOT - _TOP)

    def _show(self, start: float, end: float) -> None:
        last = self._playback.last
        first = min(self._playback.first, last - _NARROWEST_S)
        self._whole = end - start >= last - first
        if self._whole:
            self.start, self.end = first, last
        else:
            self.start = min(max(start, first), last - (end - start))
            self.end = self.start + end - start
        self.update()

    def _keep_in_sight(self) -> None:
        at, length = self._playback.time, self.end - self.start
        if self._whole and at > self.end:
            self.show_all()
        elif not (self._whole or self.start <= at <= self.end):
            self._show(at - length / 4, at + length * 3 / 4)
        self.update()

    def _draw_ground(self) -> QPixmap:
        """All that stays still while the playhead moves."""
        ground = QPixmap(self.size() * self.devicePixelRatio())
        ground.setDevicePixelRatio(self.devicePixelRatio())
        ground.fill(Qt.GlobalColor.transparent)
        with QPainter(ground) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(kit.colours["line"])
            painter.setBrush(kit.colours["fill"])
            painter.drawRoundedRect(self._track, 4, 4)
            painter.setFont(kit.font(11))
            self._draw_scale(painter)
            painter.setFont(kit.font(10))
            for row, lane in enumerate(LANES):
                self._draw_lane(painter, lane, _TOP + row * _LANE)
        return ground

    def _draw_scale(self, painter: QPainter) -> None:
        least_s = (self.end - self.start) * _TICK_PX / self._room
        days_s = math.ceil(least_s / _DAY_S) * _DAY_S
        step = next((each for each in _TICKS_S if each >= least_s), days_s)
        offset = wording.local_time(self.end).utcoffset()
        zone_s = offset.total_seconds() if offset else 0
        first = math.ceil((self.start + zone_s) / step)
        for count in range(first, math.floor((self.end + zone_s) / step) + 1):
            x = round(self.x_of(at := count * step - zone_s)) + 0.5
            then = wording.local_time(at + 1e-4)
            text = f"{then:%H:%M:%S.%f}"[: 11 if step < 1 else 8 if step < 60 else 5]
            if step >= _DAY_S or text == "00:00":
                text = f"{then.day} {then:%b}"
            painter.setPen(kit.colours["line"])
            painter.drawLine(QPointF(x, _TOP), QPointF(x, _FOOT + 3))
            painter.setPen(kit.colours["quiet"])
            if x + painter.fontMetrics().horizontalAdvance(text) / 2 < self.width():
                box = QRectF(x - _TICK_PX / 2, _FOOT + 2, _TICK_PX, _SCALE - 2)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _draw_lane(self, painter: QPainter, lane: str, top: int) -> None:
        painter.setPen(kit.colours["quiet"])
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRectF(0, top - 1, _LEFT - kit.S, _LANE + 2), right, f"{lane}s")
        ends = {
            (round(self.x_of(max(m.time, self.start))), round(self.x_of(min(end, self.end))))
            for m in self._lanes.get(lane, ())
            if m.time <= self.end and (end := m.end or m.time) >= self.start
        }
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(kit.colours[LANES[lane]])
        for left, far in ends:
            painter.drawRoundedRect(QRectF(left - 2, top + 2, far - left + 4, _LANE - 4), 2, 2)


def _time(mark: Mark) -> float:
    return mark.time

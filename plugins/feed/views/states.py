"""Text channels as strips along time: a state holds until another is reported."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPalette, QPen

from live_objects import LiveObject, MusterError, Tile
from plugins.feed import limits
from plugins.feed.views.colours import channel_colour, faded
from plugins.feed.views.figure import LINE_PX, Align, Figure, paint_tag, paint_tick, write
from plugins.feed.views.study import Settings, StudyView, left_out, span_text
from plugins.feed.views.time_axis import TimeAxis, least_span, with_margins
from plugins.feed.views.tracks import Input, Track, read_tracks
from plugins.feed.views.wording import time_text, value_text
from ui import kit

_LANE_PX = (22, 40)


class Strip(NamedTuple):
    name: str
    edges: Any
    """When each state began, and when its run's rows end."""
    states: list[str]
    colours: dict[str, int]
    """In the order in which they first came, so that neither zooming nor news changes them."""

    @classmethod
    def of(cls, track: Track) -> "Strip":
        time, texts = track.joined()
        order = np.argsort(time, kind="stable")
        time, texts = time[order], texts[order]
        changes = np.append(True, texts[1:] != texts[:-1])
        states = texts[changes].tolist()
        colours = {state: index for index, state in enumerate(dict.fromkeys(states))}
        edges = np.append(time[changes], max(track.run.end, time[-1]))
        return cls(track.name, edges, states, colours)

    def at(self, time: float) -> int | None:
        inside = self.edges[0] <= time <= self.edges[-1]
        return int(self.edges[:-1].searchsorted(time, "right")) - 1 if inside else None


class StatesFigure(Figure):
    def __init__(self, tracks: Sequence[Track], span: kit.Span | None) -> None:
        self.strips = list(map(Strip.of, tracks))
        self._relative, self._offset_s = tracks[0].run.relative, tracks[0].offset_s
        first = min(float(each.edges[0]) for each in self.strips)
        last = max(float(each.edges[-1]) for each in self.strips)
        self._span = with_margins(first, last)
        if span and span.relative == self._relative:
            first, last = self._span = span.start, span.end
        self._area, self._lanes = QRectF(0, 0, 1, 1), list[QRectF]()
        text = span_text(first, last, self._offset_s)
        super().__init__(f"{text}. A state holds until another is reported.")

    def _x_of(self, time: Any) -> Any:
        start, end = self._span
        share = (np.clip(time, start, end) - start) / (end - start)
        return self._area.left() + share * self._area.width()

    def _time_at(self, x: float) -> float:
        start, end = self._span
        return start + (x - self._area.left()) / self._area.width() * (end - start)

    def paint(self, painter: QPainter, box: QRectF, palette: QPalette) -> None:
        widest = max(painter.fontMetrics().horizontalAdvance(s.name) for s in self.strips)
        left, room = min(widest + 12, box.width() / 3), box.height() - LINE_PX - 4
        pitch = min(max(room / len(self.strips), _LANE_PX[0]), _LANE_PX[1])
        count = len(self.strips)
        if count * pitch > room + 1:
            count = max(int(room // pitch) - 1, 1)
            painter.setPen(palette.placeholderText().color())
            more = f"Enlarge the tile for {len(self.strips) - count} more"
            write(painter, QRectF(box.left(), box.bottom() - LINE_PX, box.width(), LINE_PX), more)
        width = max(box.width() - left - 16, 10)
        area = self._area = QRectF(box.left() + left, box.top(), width, count * pitch)
        axis = TimeAxis()
        axis.offset_s = self._offset_s
        step, times = axis.ticks(*self._span, width)
        for time, text in zip(times, axis.tickStrings(times, 1, step), strict=True):
            paint_tick(painter, area, palette, self._x_of(time), text)
        tops = (area.top() + row * pitch + 2 for row in range(count))
        self._lanes = [QRectF(area.left(), top, width, pitch - 4) for top in tops]
        for strip, lane in zip(self.strips, self._lanes, strict=False):
            painter.setPen(palette.text().color())
            write(painter, QRectF(box.left(), lane.top(), left - 8, lane.height()), strip.name)
            self._paint_strip(painter, lane, palette, strip)

    def _paint_strip(
        self, painter: QPainter, lane: QRectF, palette: QPalette, strip: Strip
    ) -> None:
        """A state too brief to see still gets a pixel, over its neighbours."""
        xs, (start, end) = self._x_of(strip.edges), self._span
        seen = (strip.edges[1:] >= start) & (strip.edges[:-1] <= end)
        wide, brief = (np.flatnonzero(seen & (side == (np.diff(xs) >= 2))) for side in (1, 0))
        for at in wide.tolist():
            colour = channel_colour(strip.colours[strip.states[at]], palette)
            block = QRectF(xs[at], lane.top(), xs[at + 1] - xs[at], lane.height())
            painter.fillRect(block, palette.base())
            painter.fillRect(block, faded(colour, 0.3))
            painter.fillRect(QRectF(block.topLeft(), block.bottomLeft() + QPointF(1.5, 0)), colour)
            if block.width() > 24:
                painter.setPen(palette.text().color())
                write(painter, block.adjusted(6, 0, -2, 0), strip.states[at], Align.AlignLeft)
        for at in brief[np.unique(xs[brief].astype(int), return_index=True)[1]].tolist():
            colour = channel_colour(strip.colours[strip.states[at]], palette)
            painter.fillRect(QRectF(xs[at] - 1, lane.top(), 2, lane.height()), colour)

    def point(self, at: QPointF | None, shared: kit.SharedTime) -> None:
        time = self._time_at(at.x()) if at is not None and self._area.contains(at) else None
        shared.set(pointer=None if time is None else kit.Instant(time, self._relative))

    def paint_pointer(self, painter: QPainter, palette: QPalette, shared: kit.SharedTime) -> None:
        pointer, (start, end) = shared.pointer, self._span
        if not (pointer and pointer.relative == self._relative and start <= pointer.time <= end):
            return
        x = self._x_of(pointer.time)
        painter.setPen(QPen(palette.text().color(), 1))
        painter.drawLine(QLineF(x, self._area.top(), x, self._area.bottom()))
        for strip, lane in zip(self.strips, self._lanes, strict=False):
            if (at := strip.at(pointer.time)) is not None:
                since = time_text(float(strip.edges[at]), self._offset_s)
                text = f"{value_text(strip.states[at])}, since {since}"
                paint_tag(painter, palette, QPointF(x, lane.center().y()), lane, text)

    def zoom(self, factor: float, x: float | None, shared: kit.SharedTime) -> None:
        start, end = self._span
        about = (start + end) / 2 if x is None else self._time_at(x)
        if factor == math.inf:
            shared.set(span=None)
        elif factor != 1:
            self._show(about - (about - start) * factor, about + (end - about) * factor, shared)

    def pan(self, share: float, shared: kit.SharedTime) -> None:
        start, end = self._span
        if shift := share * (end - start):
            self._show(start + shift, end + shift, shared)

    def _show(self, start: float, end: float, shared: kit.SharedTime) -> None:
        if limits.EARLIEST_TIME_S < start < end - least_span(end) < limits.LATEST_TIME_S:
            self._span = start, end
            shared.set(span=kit.Span(start, end, self._relative))


class StatesView(StudyView):
    uses_cursors = False

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.channel = self.add_choice("states of", "Channel")

    def offer(self, inputs: Sequence[Input]) -> None:
        texts = {each.key: each.name for each in inputs if not each.numeric}
        self.channel.offer({"": "All text channels", **texts})
        self.channel.choose(
            next((k for k in texts if k == self.tile.settings.get("states of")), "")
        )
        self.channel.setVisible(len(texts) > 1)

    @staticmethod
    async def study(inputs: Sequence[Input], settings: Settings, span: kit.Span | None) -> Figure:
        texts = [each for each in inputs if not each.numeric]
        texts = [each for each in texts if each.key == settings.get("states of")] or texts
        read = texts[: limits.STRIPS]  # from the start, as a state may have begun before the span
        if not (tracks := [track for each in read for track in await read_tracks(each, None)]):
            raise MusterError("It has no channel of text, such as a mode or a valve's position.")
        alike = [each for each in tracks if each.run.relative == tracks[0].run.relative]
        figure = StatesFigure(alike[: limits.STRIPS], span)
        figure.remarks += left_out(tracks, len(figure.strips), len(tracks) + len(texts) - len(read))
        return figure

"""One channel against another, which may come from another feed, at another rate."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPalette, QPen

from live_objects import LiveObject, MusterError, Tile
from plugins.feed import limits
from plugins.feed.pairing import Floats, Pairs, pair
from plugins.feed.views.colours import channel_colour
from plugins.feed.views.figure import Axes, Bounds, Figure, paint_line, titled
from plugins.feed.views.study import Settings, StudyView, chosen, left_out, span_text
from plugins.feed.views.tracks import Input, Track, read_tracks
from plugins.feed.views.wording import time_text, value_text, with_unit
from ui import kit

_JOINED_PAIRS = 5000  # more are drawn as dots, one to a pixel
_REACH_PX = 24


class XYFigure(Figure):
    def __init__(self, couples: Sequence[tuple[Track, Track]]) -> None:
        paired = [(x, y, pair(x.samples(), y.samples())) for x, y in couples]
        if not (paired := [each for each in paired if len(each[2].time)]):
            raise MusterError("The two have no samples at the same time in this span.")
        self._x, self._y, first = paired[0]
        self.curves = [pairs for _, _, pairs in paired]
        self._axes: Axes | None = None
        span = span_text(first.time[0], first.time[-1], self._x.offset_s)
        super().__init__(f"{sum(len(each.time) for each in self.curves):,} points, {span}.")
        self.remarks += dict.fromkeys(_how(*each) for each in paired)
        if unpaired := sum(each.unpaired for each in self.curves):
            self.remarks.append(f"{unpaired:,} had no partner, in a gap or beyond an end.")
        if any(x.whose or y.whose for x, y, _ in paired):
            names = (dict.fromkeys(filter(None, (y.whose, x.whose))) for x, y, _ in paired)
            self.key = [" against ".join(each) for each in names]

    def paint(self, painter: QPainter, box: QRectF, palette: QPalette) -> None:
        x, y = self._x, self._y
        titles = titled(x.input.name, x.unit), titled(y.input.name, y.unit)
        bounds = _bounds([c.x for c in self.curves]), _bounds([c.y for c in self.curves])
        axes = self._axes = Axes(painter, box, palette, self.key, titles, bounds)
        for index, pairs in reversed(list(enumerate(self.curves))):
            colour, (xs, ys) = channel_colour(index, palette), _places(axes, pairs)
            if len(xs) <= _JOINED_PAIRS:
                breaks = np.flatnonzero(~pairs.joined) + 1
                paint_line(painter, colour, *(np.insert(v, breaks, np.nan) for v in (xs, ys)))
            else:
                taken = np.zeros((int(xs.max()) + 2, int(ys.max()) + 2), bool)
                taken[np.rint(xs).astype(int), np.rint(ys).astype(int)] = True
                xs, ys = (each.astype(float) for each in taken.nonzero())
            round_ = Qt.PenCapStyle.RoundCap if len(xs) < 300 else Qt.PenCapStyle.SquareCap
            painter.setPen(QPen(colour, 4 if len(xs) < 300 else 1.5, c=round_))
            painter.drawPointsNp(xs, ys)

    def point(self, at: QPointF | None, shared: kit.SharedTime) -> None:
        nearest, found = float(_REACH_PX), None
        for pairs in self.curves:
            if at is not None and self._axes:
                xs, ys = _places(self._axes, pairs)
                away = np.hypot(xs - at.x(), ys - at.y())
                if away.min() < nearest:
                    nearest, time = away.min(), float(pairs.time[away.argmin()])
                    found = kit.Instant(time, self._x.run.relative)
        shared.set(pointer=found)

    def paint_pointer(self, painter: QPainter, palette: QPalette, shared: kit.SharedTime) -> None:
        pointer, told = shared.pointer, False
        if not (self._axes and pointer and pointer.relative == self._x.run.relative):
            return
        for index, pairs in enumerate(self.curves):
            if pairs.time[0] <= pointer.time <= pairs.time[-1]:
                at = abs(pairs.time - pointer.time).argmin()
                time, x, y = (float(each[at]) for each in pairs[:3])
                across = with_unit(value_text(x), self._x.unit)
                up = with_unit(value_text(y), self._y.unit)
                text = f"{up} at {across} · {time_text(time, self._x.offset_s)}"
                self._axes.mark(painter, palette, index, x, y, "" if told else text)
                told = True


class XYView(StudyView):
    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.up = self.add_choice("y", "Vertical axis")
        self._controls.addWidget(kit.label("against", tone="quiet"))
        self.across = self.add_choice("x", "Horizontal axis")

    def offer(self, inputs: Sequence[Input]) -> None:
        for choice in (self.across, self.up):
            choice.offer({each.key: each.name for each in inputs if each.numeric})
        x, y = _axes(inputs, self.tile.settings)
        self.across.choose(x.key)
        self.up.choose(y.key)

    @staticmethod
    async def study(inputs: Sequence[Input], settings: Settings, span: kit.Span | None) -> Figure:
        xs, ys = [await read_tracks(each, span) for each in _axes(inputs, settings)]
        if not (xs and ys):
            raise MusterError("One of the two has no samples in this span.")
        if not {each.run.relative for each in xs} & {each.run.relative for each in ys}:
            raise MusterError(
                "One has dates, and the other elapsed time. Set time zero in the one with dates."
            )
        found = [(x, y) for y in ys for x in _partners(y, xs)]
        units = [(x.unit, y.unit, x.run.relative) for x, y in found]
        alike = [each for each, unit in zip(found, units, strict=True) if unit == units[0]]
        figure = await inputs[0].source.offload(XYFigure, alike[: limits.STUDIED_CURVES])
        figure.remarks += left_out([*xs, *ys], len(figure.curves), max(len(found), len(ys)))
        return figure


def _axes(inputs: Sequence[Input], settings: Settings) -> tuple[Input, Input]:
    """At first, the tile's own channel against the one that was dropped on it."""
    if len(numeric := [each for each in inputs if each.numeric]) < 2:
        raise MusterError("XY needs two channels of numbers. Drop another feed on this one.")
    other = next((each for each in numeric if each.source is not numeric[0].source), numeric[1])
    return chosen(numeric, settings.get("x"), other), chosen(numeric, settings.get("y"), numeric[0])


def _partners(y: Track, xs: Sequence[Track]) -> list[Track]:
    """Latest run goes with latest. Earlier ones go together only if both have had as many."""
    xs = [x for x in xs if x.run.relative == y.run.relative]
    xs = [x for x in xs if x.run.sender == y.run.sender] or xs
    if not y.run.relative:
        return xs
    return [x for x in xs if x.ago == y.ago and (not y.ago or x.runs == y.runs)]


def _how(x: Track, y: Track, pairs: Pairs) -> str:
    if pairs.paced_by is None:
        return "Samples of the same time are paired."
    slow, fast = (y, x) if pairs.paced_by else (x, y)
    return (
        f"Each sample of {slow.input.name} is paired with {fast.input.name}, "
        "interpolated to its time."
    )


def _places(axes: Axes, pairs: Pairs) -> tuple[Floats, Floats]:
    return axes.x_of(pairs.x.clip(*axes.across)), axes.y_of(pairs.y.clip(*axes.up))


def _bounds(values: Sequence[Floats]) -> Bounds:
    ends = np.clip([min(v.min() for v in values), max(v.max() for v in values)], -1e300, 1e300)
    low, high = ends.tolist()
    pad = max((high - low) / 20, abs(high) * 1e-9) if high > low else abs(high) / 10
    return low - (pad if pad > 1e-300 else 1), high + (pad if pad > 1e-300 else 1)

"""The frequencies in the chosen span of a channel."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPalette

from live_objects import LiveObject, MusterError, Tile
from plugins.feed import limits
from plugins.feed.pairing import Floats
from plugins.feed.spectrum import WINDOWS, Spectrum, spectrum
from plugins.feed.views.colours import channel_colour
from plugins.feed.views.figure import Axes, Bounds, Figure, paint_line, titled
from plugins.feed.views.study import Settings, StudyView, chosen, left_out, span_text
from plugins.feed.views.tracks import Input, Track, read_tracks
from plugins.feed.views.wording import with_unit
from ui import kit

_DECADES = 6
_REACH_PX = 8
_SCALES = {"linear": "Linear scale", "log": "Log scale"}


class SpectrumFigure(Figure):
    def __init__(self, tracks: Sequence[Track], window: str, decades: bool) -> None:
        found, refusals = list[tuple[Track, Spectrum]](), []
        for track in tracks:
            try:
                found.append((track, spectrum(track.samples(), window)))
            except MusterError as error:
                refusals.append(error)
        if not found:
            raise refusals[0]
        self.curves, self._decades = [each for _, each in found], decades
        track, first = found[0]
        self._unit = track.unit
        self._axes: Axes | None = None
        self._pointed: QPointF | None = None
        self._highest_hz = max(float(each.frequency_hz[-1]) for each in self.curves)
        self.band: Bounds | None = None
        """The frequencies that it is zoomed to."""
        super().__init__(
            f"{first.samples:,} samples, {span_text(first.start, first.end, track.offset_s)}, "
            f"resolving {first.resolution_hz:.3g} Hz. {window} window; mean and slope removed."
        )
        if not all(each.even for each in self.curves):
            self.remarks.append("Sampling is uneven: each sample counts at its own time.")
        if gaps := sum(each.gaps for each in self.curves):
            counted = "1 gap" if gaps == 1 else f"{gaps:,} gaps"
            self.remarks.append(f"{counted} in the span: only the longest stretch is used.")
        self.key = [
            f"{track.name}: " + (f"peak {self._text(*each.peak)}" if each.peak else "no peak")
            for track, each in found
        ]

    def _text(self, frequency_hz: float, amplitude: float) -> str:
        return f"{with_unit(_figures(amplitude, 3), self._unit)} at {_figures(frequency_hz, 5)} Hz"

    def _heights(self, amplitude: Floats) -> Floats:
        amplitude = np.clip(amplitude, 1e-290, 1e300)
        return np.log10(amplitude) if self._decades else amplitude

    def paint(self, painter: QPainter, box: QRectF, palette: QPalette) -> None:
        band = self.band or (0.0, self._highest_hz)
        lines = [_thinned(each, band, 2 * max(round(box.width()), 1)) for each in self.curves]
        top = float(self._heights(max(values.max(initial=0) for _, values in lines) or 1))
        up = (top - _DECADES, top + 0.3) if self._decades else (0, top * 1.1)
        titles = "Frequency (Hz)", titled("Amplitude", self._unit)
        axes = Axes(painter, box, palette, self.key, titles, (band, up), decades=self._decades)
        self._axes = axes
        for index, (hz, values) in reversed(list(enumerate(lines))):
            ys = axes.y_of(self._heights(values).clip(*up))
            paint_line(painter, channel_colour(index, palette), axes.x_of(hz), ys)
            if (peak := self.curves[index].peak) and band[0] <= peak[0] <= band[1]:
                axes.mark(painter, palette, index, peak[0], self._heights(peak[1]).clip(*up), "")

    def point(self, at: QPointF | None, shared: kit.SharedTime) -> None:
        self._pointed = at

    def paint_pointer(self, painter: QPainter, palette: QPalette, shared: kit.SharedTime) -> None:
        """On the highest point within reach, as no hand can hit a line one pixel wide."""
        axes, at, near = self._axes, self._pointed, []
        if not (axes and at is not None and axes.area.contains(at)):
            return
        reach = [axes.value_at(at.x() + side * _REACH_PX) for side in (-1, 1)]
        for index, each in enumerate(self.curves):
            first, last = each.frequency_hz.searchsorted(reach)
            if first < len(each.amplitude):
                best = first + each.amplitude[first : max(last, first + 1)].argmax()
                near.append((each.amplitude[best], each.frequency_hz[best], index))
        if near:
            amplitude, hz, index = max(near)
            height = self._heights(amplitude).clip(*axes.up)
            axes.mark(painter, palette, index, hz, height, self._text(hz, amplitude))

    def zoom(self, factor: float, x: float | None, shared: kit.SharedTime) -> None:
        low, high = self.band or (0.0, self._highest_hz)
        peak = self.curves[0].peak
        about = peak[0] if peak and low < peak[0] < high else (low + high) / 2
        if x is not None and self._axes:
            about = self._axes.value_at(x)
        width = min(max((high - low) * factor, 4 * self.curves[0].resolution_hz), self._highest_hz)
        self._show(about - (about - low) * width / (high - low), width)

    def pan(self, share: float, shared: kit.SharedTime) -> None:
        if self.band:
            self._show(self.band[0] + share * (width := self.band[1] - self.band[0]), width)

    def _show(self, low: float, width: float) -> None:
        low = min(max(low, 0), self._highest_hz - width)
        self.band = (low, low + width) if width < self._highest_hz else None


class SpectrumView(StudyView):
    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.channel = self.add_choice("spectrum of", "Channel")
        self.taper = self.add_choice("spectrum window", "Window")
        self.scale = self.add_choice("spectrum scale", "Scale")
        self.taper.offer({name: name for name in WINDOWS})
        self.scale.offer(_SCALES)

    def offer(self, inputs: Sequence[Input]) -> None:
        self.channel.offer({each.key: each.name for each in inputs if each.numeric})
        channel, window, scale = _choices(inputs, self.tile.settings)
        self.channel.choose(channel.key)
        self.taper.choose(window)
        self.scale.choose(scale)

    def show_figure(self, figure: Figure) -> None:
        old = self.canvas.figure
        if isinstance(old, SpectrumFigure) and isinstance(figure, SpectrumFigure):
            figure.band = old.band
        super().show_figure(figure)

    @staticmethod
    async def study(inputs: Sequence[Input], settings: Settings, span: kit.Span | None) -> Figure:
        channel, window, scale = _choices(inputs, settings)
        if not (tracks := await read_tracks(channel, span)):
            raise MusterError(f"{channel.name} has no samples in this span.")
        alike = [each for each in tracks if each.unit == tracks[0].unit][: limits.STUDIED_CURVES]
        figure = await channel.source.offload(SpectrumFigure, alike, window, scale == "log")
        figure.remarks += left_out(tracks, len(figure.curves), len(tracks))
        return figure


def _choices(inputs: Sequence[Input], settings: Settings) -> tuple[Input, str, str]:
    if not (numeric := [each for each in inputs if each.numeric]):
        raise MusterError("A spectrum needs a channel of numbers.")
    window = next((each for each in WINDOWS if each == settings.get("spectrum window")), "Hann")
    scale = "log" if settings.get("spectrum scale") == "log" else "linear"
    return chosen(numeric, settings.get("spectrum of"), numeric[0]), window, scale


def _thinned(found: Spectrum, band: Bounds, steps: int) -> tuple[Floats, Floats]:
    """The highest in each step, so that no line is lost."""
    first, last = found.frequency_hz.searchsorted((band[0], math.nextafter(band[1], math.inf)))
    starts = np.arange(first, last, max((last - first) // steps, 1))
    if not len(starts):
        return starts, starts
    return found.frequency_hz[starts], np.maximum.reduceat(found.amplitude[:last], starts)


def _figures(value: float, count: int) -> str:
    return f"{float(f'{value:.{count}g}'):.10g}"

"""A dial for each chosen channel, with a mark at the highest value seen."""

import math
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLineEdit, QWidget

from live_objects import LiveObject, Tile
from plugins.feed.columns import heading
from plugins.feed.model import finite
from plugins.feed.reading.cells import number
from plugins.feed.views.channels import Channel
from plugins.feed.views.colours import channel_colour, faded
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.readout import Reading, reading_of
from plugins.feed.views.settings import channel_key, chosen_channels
from plugins.feed.views.wording import value_text
from ui import kit

_START_DEGREES, _SWEEP_DEGREES = 210, -240
_MOST_DIALS = 12


class Dial(NamedTuple):
    reading: Reading
    low: float
    high: float
    value: float
    peak: float

    def degrees(self, value: float) -> float:
        return _SWEEP_DEGREES * min(max((value - self.low) / (self.high - self.low), 0), 1)


class GaugeView(SeriesView):
    update_interval_s = 0.05

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.dials = Dials()
        self._scale = kit.action(self, "Set the scale…", self._open_scale, "ph.ruler")
        self.button(self._scale)
        self.set_content(self.dials)

    def _channels(self) -> list[Channel]:
        numeric: dict[str, list[Channel]] = {}
        for channel in self.cache.channels.latest():
            if isinstance(channel.value, float):
                key = channel_key(self.cache, channel.key.column)
                numeric.setdefault(key, []).append(channel)
        keys = [key for key in chosen_channels(self.tile.settings) or () if key in numeric]
        return [channel for key in keys or list(numeric)[:1] for channel in numeric[key]]

    def shown_channels(self) -> list[str]:
        keys = (channel_key(self.cache, channel.key.column) for channel in self._channels())
        return list(dict.fromkeys(keys))

    def redraw(self) -> None:
        self._scale.setEnabled(self.source.writable)
        channels = self._channels()
        self.dials.dials = [self._dial(channel) for channel in channels[:_MOST_DIALS]]
        self.dials.setAccessibleName("; ".join(" ".join(d.reading) for d in self.dials.dials))
        self.dials.update()
        if len(channels) > _MOST_DIALS:
            self.status.setText(f"{self.status.text()} · {_MOST_DIALS} of {len(channels)} dials")

    def _dial(self, channel: Channel) -> Dial:
        assert isinstance(channel.value, float)
        percent = channel.key.unit == "%"
        low, high = (0, 100) if percent else round_scale(channel.lowest, channel.highest)
        set_low, set_high = self._set_scale(channel)
        if set_low is not None and set_high is not None and set_low < set_high:
            low, high = set_low, set_high
        reading = reading_of(self.cache, channel)
        return Dial(reading, float(low), float(high), channel.value, channel.highest)

    def _set_scale(self, channel: Channel) -> tuple[float | None, float | None]:
        """A scale holds for one unit. One that was set without a unit holds for any."""
        settings, name = self.tile.settings, heading(*channel.key[:2])
        name = name if f"low/{name}" in settings else channel.key.column
        low, high = (finite(settings.get(f"{end}/{name}")) for end in ("low", "high"))
        return low, high

    def _open_scale(self) -> None:
        fields: dict[str, QLineEdit] = {}
        scales = {heading(*channel.key[:2]): channel for channel in self._channels()[:_MOST_DIALS]}
        for name, channel in scales.items():
            shown = heading(self.cache.name(channel.key.column), channel.key.unit)[:40]
            ends = zip(("low", "high"), ("from", "to"), self._set_scale(channel), strict=True)
            for end, word, value in ends:
                text = "" if value is None else f"{value:g}"
                fields[f"{end}/{name}"] = kit.field(f"{shown} {word}", text, "Automatic")

        def save() -> None:
            for key, field in fields.items():
                self.tile.settings[key] = finite(number(field.text(), "." not in field.text()))

        dialog = kit.Sheet(self.dialog_parent(), "Gauge scale")
        dialog.add(kit.form(*fields.values()))
        dialog.offer("OK", dialog.accept)
        dialog.accepted.connect(save)
        dialog.open()


def round_scale(lowest: float, highest: float) -> tuple[float, float]:
    """Round ends that hold every value so far, from zero unless the values keep far from it."""
    lowest, highest = (min(max(value, -1e100), 1e100) for value in (lowest, highest))
    if highest - lowest > 0.1 * max(abs(lowest), abs(highest)) or highest == lowest:
        lowest, highest = min(lowest, 0), max(highest, 0)
    span = max(highest - lowest, 1e-100) if highest > lowest else 1.0
    step = 10 ** math.floor(math.log10(span)) / 2
    return math.floor(lowest / step) * step, (math.floor(highest / step) + 1) * step


class Dials(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.dials: list[Dial] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        count = len(self.dials)
        area = QRectF(self.rect()).adjusted(8, 0, -8, -8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not count:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "No numbers to show yet.")
                return
            across = max(
                range(1, count + 1),
                key=lambda n: min(area.width() / n, area.height() / math.ceil(count / n)),
            )
            width, height = area.width() / across, area.height() / math.ceil(count / across)
            for index, dial in enumerate(self.dials):
                cell = QRectF(index % across * width, index // across * height, width, height)
                self._paint_dial(painter, cell.translated(area.topLeft()), dial, index)

    def _paint_dial(self, painter: QPainter, cell: QRectF, dial: Dial, index: int) -> None:
        palette, metrics = self.palette(), QFontMetricsF(self.font())
        line = metrics.height()
        radius = max(10.0, min(cell.width() / 2.3, (cell.height() - 2 * line - 8) / 1.75))
        thickness = radius / 7
        centre = QPointF(cell.center().x(), cell.center().y() + radius / 4 - line * 0.6)
        ring = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        quiet = palette.placeholderText().color()
        colour = quiet if dial.reading.age else channel_colour(index, palette)
        if not dial.low <= dial.value <= dial.high:
            colour = palette.brightText().color()

        def at(degrees: float, distance: float) -> QPointF:
            angle = math.radians(_START_DEGREES + degrees)
            return centre + QPointF(math.cos(angle), -math.sin(angle)) * distance

        for shade, degrees in (
            (faded(quiet, 0.2), _SWEEP_DEGREES),
            (colour, dial.degrees(dial.value)),
        ):
            painter.setPen(QPen(shade, thickness, c=Qt.PenCapStyle.RoundCap))
            painter.drawArc(ring, _START_DEGREES * 16, min(-1, round(degrees * 16)))
        painter.setPen(QPen(faded(quiet, 0.6), 1))
        for tick in range(11):
            degrees, length = _SWEEP_DEGREES * tick / 10, 1.15 if tick % 5 else 1.4
            painter.drawLine(
                at(degrees, radius - 0.9 * thickness), at(degrees, radius - length * thickness)
            )
        painter.setPen(QPen(palette.text().color(), 2))
        peak = dial.degrees(dial.peak)
        painter.drawLine(at(peak, radius - 0.6 * thickness), at(peak, radius + 0.7 * thickness))

        def label(text: str, middle: QPointF, width: float) -> None:
            box = QRectF(middle.x() - width / 2, middle.y(), width, line)
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, width)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shown)

        painter.setFont(self.font())
        painter.setPen(quiet)
        below = QPointF(0, thickness * 0.8)
        label(value_text(dial.low), at(0, radius) + below, radius)
        label(value_text(dial.high), at(_SWEEP_DEGREES, radius) + below, radius)
        painter.setPen(palette.text().color())
        label(dial.reading.name, centre + below + QPointF(0, radius / 2 + line), cell.width() - 8)
        painter.setPen(palette.brightText().color())
        label(dial.reading.age, centre + QPointF(0, radius / 4), 1.4 * radius)
        middle = QRectF(
            centre.x() - 0.74 * radius, centre.y() - 0.3 * radius, 1.48 * radius, radius / 2
        )
        kit.paint_value(painter, middle, *dial.reading[1:3], dial.reading.colour, centred=True)

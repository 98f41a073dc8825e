"""Each channel's latest value, large enough to read across a room."""

import math
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from live_objects import LiveObject, Tile
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.reads import Chore, Sample, samples_before
from plugins.feed.views.settings import channel_key, chosen_channels
from plugins.feed.views.wording import age_text, time_text, value_text
from ui import kit

_DEFAULT_CHANNELS = 12
_SMALLEST_CARD = (96, 52)
_GAP = 8


class Reading(NamedTuple):
    name: str
    value: str
    unit: str
    age: str  # empty while it is fresh

    @property
    def colour(self) -> str:
        return "quiet" if self.age else "text"


def reading_of(cache: SeriesCache, channel: Channel) -> Reading:
    value = value_text(channel.value, channel.key.column)
    age = age_text(channel.stale_s(cache.source.team.clock.now()))
    return Reading(cache.label(channel), value, channel.key.unit, age)


class ReadoutView(SeriesView):
    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.cards = Cards()
        self.set_content(self.cards)
        self._pointed: dict[Channel, Sample] = {}
        self._look = Chore(tile, self._look_back, rest_s=0.03)
        self._shared = kit.shared_time(tile, self._hear)

    def _hear(self, name: str) -> None:
        if name == "pointer" and self.tile.visible:
            self._look()

    async def _look_back(self) -> None:
        """Find the values under the pointer of the board's plots."""
        pointer, found = self._shared.pointer, {}
        if pointer and not self.cache.thinned:
            alike = {c for c in self._channels() if c.key.relative == pointer.relative}
            found = await samples_before(self.cache, alike, pointer.time) if alike else {}
        if found or self._pointed:
            self._pointed = found
            self.touch()

    def _channels(self) -> list[Channel]:
        shown, latest = set(self.shown_channels()), self.cache.channels.latest()
        return [each for each in latest if channel_key(self.cache, each.key.column) in shown]

    def _reading(self, channel: Channel) -> Reading:
        reading = reading_of(self.cache, channel)
        if sample := self._pointed.get(channel):
            return reading._replace(value=value_text(sample[1], channel.key.column), age="earlier")
        return reading

    def shown_channels(self) -> list[str]:
        chosen = chosen_channels(self.tile.settings)
        keys = [channel_key(self.cache, column) for column in self.cache.channels.senders]
        return [key for key in keys if key in (chosen or ())] or keys[:_DEFAULT_CHANNELS]

    def redraw(self) -> None:
        readings = list(map(self._reading, self._channels()))
        if self._pointed and (pointer := self._shared.pointer):
            offset_s = None if pointer.relative else self.cache.utc_offset_s(pointer.time)
            self.status.setText(f"At the pointer, {time_text(pointer.time, offset_s)}")
        if (shown := len(self.shown_channels())) < (held := len(self.cache.channels.senders)):
            self.status.setText(f"{self.status.text()} · {shown} of {held:,} channels")
        self.cards.readings = readings
        self.cards.setAccessibleName("; ".join(" ".join(r).strip() for r in readings))
        self.cards.update()


class Cards(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.readings: list[Reading] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(12, 4, -12 + _GAP, -12 + _GAP)
        most_across = max(1, int(area.width() // (_SMALLEST_CARD[0] + _GAP)))
        most_down = max(1, int(area.height() // (_SMALLEST_CARD[1] + _GAP)))
        readings = self.readings[: most_across * most_down]
        if not readings:
            return
        if hidden := len(self.readings) - len(readings):
            readings[-1] = Reading("Enlarge the tile for", f"{hidden + 1} more", "", "")

        def roominess(across: int) -> float:
            down = math.ceil(len(readings) / across)
            return min(area.width() / across / 2.2, area.height() / down) * (down <= most_down)

        across = max(range(1, min(most_across, len(readings)) + 1), key=roominess)
        width, height = area.width() / across, area.height() / math.ceil(len(readings) / across)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, reading in enumerate(readings):
                row, column = divmod(index, across)
                card = QRectF(column * width, row * height, width - _GAP, height - _GAP)
                self._paint_card(painter, card.translated(area.topLeft()), reading)

    def _paint_card(self, painter: QPainter, card: QRectF, reading: Reading) -> None:
        palette, align = self.palette(), Qt.AlignmentFlag
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(palette.alternateBase())
        painter.drawRoundedRect(card, 8, 8)
        inner = card.adjusted(12, 8, -12, -6)
        small = QFontMetricsF(self.font())
        painter.setFont(self.font())
        painter.setPen(palette.brightText().color())
        painter.drawText(inner, align.AlignRight | align.AlignTop, reading.age)
        painter.setPen(palette.placeholderText().color())
        room = inner.width() - small.horizontalAdvance(reading.age + " ")
        name = small.elidedText(reading.name, Qt.TextElideMode.ElideMiddle, room)
        painter.drawText(inner, align.AlignLeft | align.AlignTop, name)
        below = inner.adjusted(0, small.height(), 0, 0)
        kit.paint_value(painter, below, reading.value, reading.unit, reading.colour, centred=False)

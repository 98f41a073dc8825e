"""A derived feed's latest value, with its age, over a trace of the recent ones."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from live_objects import Freshness, MusterError, Series, Tile
from plugins.rule.batches import basis_of, paced_at, problem_of, remember, stale_input
from plugins.rule.derived import DerivedFeed
from plugins.rule.view.fields import Choice, Words, button, repeat
from plugins.rule.wording import ago

_TRACED_ROWS = 400


@dataclass
class _Latest:
    """One sender's latest batch, and the values of that run that led up to it."""

    series: Series
    values: deque[float] = field(default_factory=lambda: deque(maxlen=_TRACED_ROWS))
    freshness: Freshness = field(default_factory=Freshness)


class Trace(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values: deque[float] = deque()

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.values) < 2:
            return
        low, high = min(self.values) / 2, max(self.values) / 2  # halved, so that no span overflows
        step, height = self.width() / (len(self.values) - 1), self.height() - 8
        heights = ((high - v / 2) / (high - low) if high > low else 0.5 for v in self.values)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().highlight().color(), 1.5))
            painter.drawPolyline([QPointF(n * step, 4 + y * height) for n, y in enumerate(heights)])


class Reading(QWidget):
    def __init__(self, feed: DerivedFeed, tile: Tile) -> None:
        super().__init__()
        self._feed, self._tile, self._edition, self._failure = feed, tile, "", ""
        self._reading: asyncio.Task[None] | None = None
        self._latest: dict[str, _Latest] = {}
        self.value = Words("–", style="font-size: 30px; font-weight: 600")
        self.formula, self.status, self.trace = Words(), Words(tone="quiet"), Trace()
        self.senders = Choice("Sender")
        self.senders.activated.connect(self._choose)
        self.change = button("Change…", lambda: None)
        foot = QHBoxLayout()
        foot.addWidget(self.status, 1)
        foot.addWidget(self.change)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 12, 12, 12)
        for widget in (self.formula, self.senders, self.value):
            column.addWidget(widget)
        column.addWidget(self.trace, 1)
        column.addLayout(foot)
        repeat(self, tile, 1000, self.refresh)
        tile.hold(feed.subscribe(lambda _: self._review()))
        tile.hold(feed.team.clock.subscribe(self._restart))
        self._review()

    def refresh(self) -> None:
        latest = self._latest.get(self._tile.private.get("sender", ""))
        if latest is None and self._latest:
            newest = max(self._latest.values(), key=lambda each: each.freshness.taken or 0)
            latest = next(filter(self._is_live, self._latest.values()), newest)
        self.senders.setVisible(len(self._latest) > 1)
        self.trace.values = latest.values if latest else deque()
        self.trace.update()
        if latest is None:
            waiting = "No rows so far." if self._feed.is_wired else "A feed was unwired."
            self.value.setText("–")
            self.status.setText(self._failure or waiting)
            return
        self.senders.choose(latest.series.provenance.device)
        last = next(iter(latest.series.columns.values()))[-1]
        self.value.setText("–" if math.isnan(last) else f"{last:.5g} {self._feed.unit}".rstrip())
        self.value.setEnabled(self._is_live(latest) and not self._failure)
        self.status.setText(self._failure or self._remark(latest))

    def _is_live(self, latest: _Latest) -> bool:
        stale = latest.freshness.is_stale(self._feed.team.clock.now())
        return not (stale or stale_input(latest.series))

    def _remark(self, latest: _Latest) -> str:
        if problem := problem_of(latest.series):
            return problem
        if not self._is_live(latest):
            now = self._feed.team.clock.now()
            age = ago(max(0.0, now - (latest.series.provenance.taken or now)))
            stopped = stale_input(latest.series)
            return f"{stopped} last sent {age}." if stopped else f"Last value {age}."
        if latest.series.provenance.thinned:
            return "From some of the rows, as this laptop does not store sensor data."
        return "Drop it on a plot or a rule."

    def _choose(self) -> None:
        self._tile.private["sender"] = self.senders.currentData()
        self.refresh()

    def _review(self) -> None:
        self.change.setVisible(self._feed.writable)
        if self._edition != self._feed.edition:
            self._restart()

    def _restart(self) -> None:
        feed = self._feed
        self._edition, self._failure, self._latest = feed.edition, "", {}
        self.formula.setText(f"{feed.channel} = {feed.formula}")
        self.refresh()
        if self._reading:
            self._reading.cancel()
        self._reading = self._tile.spawn(self._read())

    async def _read(self) -> None:
        try:
            async for series in self._feed.series(follow=True):
                self._take(series)
                self.refresh()
        except MusterError as error:
            self._failure = str(error)
            self.refresh()

    def _take(self, series: Series) -> None:
        source = series.provenance
        if (latest := self._latest.get(source.device)) is None:
            latest = remember(self._latest, source.device, _Latest(series))
            self.senders.offer({name: name or "Unnamed" for name in self._latest})
        new, old = basis_of(series), basis_of(latest.series)
        if new and old and new.order < old.order:  # history that came late
            return
        if source.run != latest.series.provenance.run:
            latest.values.clear()
        latest.series = series
        latest.freshness.note(paced_at(series))
        (values,) = series.columns.values()
        latest.values.extend(value for value in values[-_TRACED_ROWS:].tolist() if value == value)

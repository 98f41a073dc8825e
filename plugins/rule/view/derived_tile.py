"""A derived feed's tile: its latest value over a trace of the recent ones, and its form."""

import asyncio
from collections import deque
from typing import Any

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from live_objects import MusterError, Tile
from plugins.rule import limits
from plugins.rule.conditions import duration
from plugins.rule.derived import DerivedFeed, channels_of
from plugins.rule.formulas import quote
from plugins.rule.view.fields import Choice, Entry, Words, button, form_of, lay_out, wired_into
from plugins.rule.view.pages import Pages

_INVITATION = "Drop one or more feeds here, to scale, smooth or combine them."
_RECIPES = {
    "mean": "Mean",
    "min": "Minimum",
    "max": "Maximum",
    "rate": "Rate of change, a second",
    "scale": "Scaled",
    "": "A formula of my own",
}
_TRACED_ROWS = 400
_STALE_S = 10.0


class DerivedView(Pages):
    def __init__(self, feed: DerivedFeed, tile: Tile) -> None:
        reading = Reading(feed, tile)
        super().__init__(feed, tile, _INVITATION, FormulaForm(feed, tile), reading)
        reading.change.clicked.connect(lambda: self.edit())


class FormulaForm(QWidget):
    """The choices write the formula, which can then be edited."""

    done = Signal()

    def __init__(self, feed: DerivedFeed, tile: Tile) -> None:
        super().__init__()
        self._feed, self._units = feed, dict[str, str]()
        self.recipe, self.input = Choice("Show", _RECIPES), Choice("Of")
        self.window_s = Entry("Over", "10 s")
        self.factor, self.offset = Entry("Times", "1"), Entry("Plus", "0")
        self.formula = Entry("Formula", hint="mean(speed, 10s) * 3.6", most=limits.FORMULA_CHARS)
        self.channel, self.unit = Entry("Name", "value"), Entry("Unit")
        choices = [self.recipe, self.input, self.window_s, self.factor, self.offset]
        self._form = form_of([*choices, self.formula, self.channel, self.unit])
        self.hint, self.problem = Words(tone="quiet"), Words(tone="danger")
        self.cancel = button("Cancel", self.done.emit)
        self.save = button("Save", lambda: tile.spawn(self._apply()), primary=True)
        lay_out(self, self._form, [self.hint, self.problem], self.cancel, self.save)
        for choice in (self.recipe, self.input):
            choice.activated.connect(self.compose)
        for entry in (self.window_s, self.factor, self.offset):
            entry.textEdited.connect(self.compose)
        self.formula.textEdited.connect(lambda: self.recipe.choose(""))
        self.formula.textEdited.connect(self.compose)

    @property
    def lacks_choices(self) -> bool:
        return not self._units

    async def survey(self) -> None:
        feeds = (await wired_into(self._feed)).values()
        self._units = {
            f"{quote(feed.name)}." * (len(feeds) > 1) + quote(name): unit
            for feed in feeds
            for name, unit in (await channels_of(feed)).items()
        }
        self.input.offer({name: name for name in self._units})
        self.compose()

    async def recall(self) -> None:
        feed = self._feed
        self.cancel.setVisible(bool(feed.formula))
        if feed.formula:
            self.recipe.choose("")
            self.formula.setText(feed.formula)
            self.channel.setText(feed.channel)
            self.unit.setText(feed.unit)
        await self.survey()

    def compose(self) -> None:
        recipe, of = self.recipe.currentData(), self.input.currentData()
        self._form.setRowVisible(self.input, bool(recipe))
        self._form.setRowVisible(self.window_s, recipe not in ("", "scale"))
        for entry in (self.factor, self.offset):
            self._form.setRowVisible(entry, recipe == "scale")
        names = ", ".join(list(self._units)[:20]) or "none so far"
        self.hint.say("" if recipe and of else f"Channels: {names}")
        self.problem.say("")
        if not recipe or not of:
            return
        try:
            if recipe == "scale":
                formula = f"{of} * {self.factor.number():.15g} + {self.offset.number(0):.15g}"
            else:
                formula = f"{recipe}({of}, {duration(self.window_s.seconds()).replace(' ', '')})"
        except MusterError as error:
            self.problem.say(str(error))
            formula = ""
        self.formula.setText(formula)
        unit = "" if recipe == "scale" else self._units[of]
        if not self.unit.isModified():
            self.unit.setText(f"{unit}/s" if recipe == "rate" and unit else unit)
        if not self.channel.isModified():
            name = of.replace('"', "").rpartition(".")[2]
            self.channel.setText(f"{'scaled' if recipe == 'scale' else recipe} {name}")

    async def _apply(self) -> None:
        try:
            named = {"channel": self.channel.text(), "unit": self.unit.text()}
            await self._feed.define(self.formula.text(), **named)
        except MusterError as error:
            self.problem.say(str(error))
        else:
            self.done.emit()


class Trace(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values: deque[float] = deque(maxlen=_TRACED_ROWS)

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
        self._feed, self._tile, self._edition = feed, tile, ""
        self._reading: asyncio.Task[None] | None = None
        self._ageing: asyncio.TimerHandle | None = None
        self.value = Words("–", style="font-size: 30px; font-weight: 600")
        self.formula, self.status, self.trace = Words(), Words(tone="quiet"), Trace()
        self.change = button("Change…", lambda: None)
        foot = QHBoxLayout()
        foot.addWidget(self.status, 1)
        foot.addWidget(self.change)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 12, 12, 12)
        column.addWidget(self.formula)
        column.addWidget(self.value)
        column.addWidget(self.trace, 1)
        column.addLayout(foot)
        tile.hold(feed.subscribe(self._restart))
        tile.hold(lambda: self._ageing.cancel() if self._ageing else None)
        self._restart()

    def _restart(self, _: Any = None) -> None:
        feed = self._feed
        self.change.setVisible(feed.writable)
        if self._edition != feed.edition:
            self._edition = feed.edition
            self.formula.setText(f"{feed.channel} = {feed.formula}")
            self.value.setText("–")
            self.trace.values.clear()
            self.trace.update()
            self.status.setText("No rows so far." if feed._is_wired else "A feed was unwired.")
            if self._reading:
                self._reading.cancel()
            self._reading = self._tile.spawn(self._read())

    async def _read(self) -> None:
        try:
            async for series in self._feed.series(follow=True):
                (values,) = series.columns.values()
                self.trace.values.extend(v for v in values[-_TRACED_ROWS:].tolist() if v == v)
                last = values[-1]
                self.value.setText(f"{last:.5g} {self._feed.unit}" if last == last else "–")
                self._show_age(stale=False)
                self.trace.update()
        except MusterError as error:
            self.status.setText(str(error))

    def _show_age(self, stale: bool) -> None:
        self.value.setEnabled(not stale)
        self.status.setText("No new rows lately." if stale else "Drop it on a plot or a rule.")
        if self._ageing:
            self._ageing.cancel()
        if not stale:
            self._ageing = asyncio.get_running_loop().call_later(_STALE_S, self._show_age, True)

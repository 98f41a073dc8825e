"""A derived feed's tile, and the form that sets its formula."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from live_objects import MusterError, Tile
from plugins.rule import limits
from plugins.rule.derived import DerivedFeed, channels_of
from plugins.rule.formulas import quote
from plugins.rule.view.draft import FormDraft
from plugins.rule.view.fields import Choice, Entry, Words, button, form_of, lay_out, wired_into
from plugins.rule.view.pages import Pages
from plugins.rule.view.reading import Reading
from plugins.rule.wording import duration

_INVITATION = "Drop one or more feeds here, to scale, smooth or combine them."
_RECIPES = {
    "mean": "Mean",
    "min": "Minimum",
    "max": "Maximum",
    "rate": "Rate of change, a second",
    "scale": "Scaled",
    "": "A formula of my own",
}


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
        fields: list[QWidget] = [*choices, self.formula, self.channel, self.unit]
        self._form, self.draft = form_of(fields), FormDraft(tile, fields, self.compose)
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

"""A derived feed's tile, and the form that sets its formula."""

from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name

from PySide6.QtWidgets import QWidget

from live_objects import Hooks, MusterError, Tile
from plugins.rule import limits
from plugins.rule.derived import DerivedFeed
from plugins.rule.dimensions import resolve
from plugins.rule.formulas import channels, name_for, parse, quote
from plugins.rule.view.fields import FormField, exactly, wired_into
from plugins.rule.view.form import Form
from plugins.rule.view.pages import Pages
from ui import kit

_INVITATION = "Drop one or more feeds here, to scale, smooth or combine them."
_RECIPES = {
    "mean": "Mean",
    "min": "Minimum",
    "max": "Maximum",
    "rate": "Rate of change, a second",
    "integral": "Integral",
    "lowpass": "Low-pass filter",
    "scale": "Scaled",
    "": "A formula of my own",
}


class DerivedView(Pages):
    def __init__(self, feed: DerivedFeed, tile: Tile) -> None:
        result = FormulaResult(feed, tile, lambda: self.edit())
        super().__init__(feed, tile, _INVITATION, FormulaForm(feed, tile), result)


class FormulaResult(QWidget):
    """The formula, over the readout that anything with a series has."""

    def __init__(self, feed: DerivedFeed, tile: Tile, change: Callable[[], None]) -> None:
        super().__init__()
        self._feed, self.formula = feed, kit.OneLine()
        self.change = kit.button("Change…", change)
        self.unwired = kit.label("A feed was unwired.", tone="warning")
        head = kit.row(self.formula, kit.STRETCH, self.unwired, self.change, margin=kit.M)
        self.setLayout(whole := kit.column(head, gap=0))
        for view in feed.team.plugins.views(feed.type):
            if view.label == "Readout":  # unless the plugin for feeds is turned off
                make = resolve_name(view.factory) if isinstance(view.factory, str) else view.factory
                self.readout = make(feed, tile)
                whole.addWidget(self.readout, 1)
        tile.watch(feed, self._refresh)

    def _refresh(self) -> None:
        self.formula.setText(f"{self._feed.channel} = {self._feed.formula}")
        self.unwired.setVisible(not self._feed.is_wired)
        self.change.setVisible(self._feed.writable)


class FormulaForm(Form):
    """The choices write the formula, which can then be edited."""

    def __init__(self, feed: DerivedFeed, tile: Tile) -> None:
        super().__init__(tile, self.compose)
        self._feed, self._units = feed, dict[str, str]()
        self.recipe, self.input = kit.drop_down("Show", _RECIPES), kit.drop_down("Of")
        self.window_s = FormField("Over", "10 s")
        self.cutoff = FormField("Cutoff (Hz)", "10")
        self.factor, self.offset = FormField("Times", "1"), FormField("Plus", "0")
        self.formula = FormField(
            "Formula", hint="mean(speed, 10s) * 3.6", most=limits.FORMULA_CHARS
        )
        self.channel, self.unit = FormField("Name", hint="value"), FormField("Unit")
        choices = [self.recipe, self.input, self.window_s, self.cutoff, self.factor, self.offset]
        fields = [*choices, self.formula, self.channel, self.unit]
        self.hint = kit.label(tone="quiet", wrap=True)
        self.save = self._lay_out(fields, "Save", self._apply, self.hint)
        for choice in (self.recipe, self.input):
            choice.activated.connect(self.compose)
        for entry in (self.window_s, self.cutoff, self.factor, self.offset):
            entry.textEdited.connect(self.compose)
        self.formula.textEdited.connect(self._leave_recipe)
        self.formula.textChanged.connect(self._suggest)

    @property
    def lacks_choices(self) -> bool:
        return not self._units

    async def survey(self) -> None:
        feeds = (await wired_into(self._feed)).values()
        self._units = {
            f"{quote(feed.name)}." * (len(feeds) > 1) + quote(name): unit
            for feed in feeds
            for name, unit in (await Hooks(feed).describe("series")).units.items()
        }
        self.input.offer({name: name for name in self._units})
        self.compose()

    async def recall(self) -> None:
        feed = self._feed
        self.cancel.setVisible(bool(feed.formula))
        if feed.formula:
            self.recipe.choose("")
            self.formula.setText(feed.formula)
            self.channel.setText(feed.channel * (feed.channel != name_for(feed.formula)))
        await self.survey()
        if feed.formula:
            self.unit.setText(feed.stated_unit * (feed.stated_unit != self.unit.placeholderText()))

    def compose(self) -> None:
        recipe, of = self.recipe.currentData(), self.input.currentData()
        self._rows.setRowVisible(self.input, bool(recipe))
        self._rows.setRowVisible(self.window_s, recipe in ("mean", "min", "max", "rate"))
        self._rows.setRowVisible(self.cutoff, recipe == "lowpass")
        for entry in (self.factor, self.offset):
            self._rows.setRowVisible(entry, recipe == "scale")
        names = ", ".join(list(self._units)[:20]) or "none so far"
        self.hint.say("" if recipe and of else f"Channels: {names}")
        self.problem.say("")
        self._suggest()
        if not recipe or not of:
            return
        try:
            if recipe == "scale":
                formula = f"{of} * {self.factor.number():.15g} + {self.offset.number(0):.15g}"
            elif recipe == "lowpass":
                formula = f"lowpass({of}, {self.cutoff.number():.15g}Hz)"
            elif recipe == "integral":
                formula = f"integral({of})"
            else:
                formula = f"{recipe}({of}, {exactly(self.window_s.seconds()).replace(' ', '')})"
        except MusterError as error:
            self.problem.say(str(error))
            formula = ""
        self.formula.setText(formula)

    def _suggest(self) -> None:
        """An empty name or unit follows the formula."""
        formula, unit = self.formula.text(), ""
        with suppress(MusterError):
            given = {}
            for each in channels(node := parse(formula)):
                name = quote(each.name)
                full = f"{quote(each.feed)}.{name}"
                alike = (u for key, u in self._units.items() if f".{key}".endswith(f".{name}"))
                given[each] = self._units.get(full) or next(alike, "")
            unit = resolve(node, given).unit
        self.channel.setPlaceholderText(name_for(formula))
        self.unit.setPlaceholderText(unit)

    def _leave_recipe(self) -> None:
        self.recipe.choose("")
        self.compose()

    async def _apply(self) -> None:
        channel = self.channel.text().strip() or name_for(self.formula.text())
        await self._feed.define(self.formula.text(), channel=channel, unit=self.unit.text())

"""The form that sets a rule. It offers only what the wired objects make possible."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox

from live_objects import Column, LiveObject, MusterError, Tile, Traits, describe_into
from plugins.alert import Alerting
from plugins.rule.channels import published_name, shown_name
from plugins.rule.columns import held_rows
from plugins.rule.conditions import (
    Cell,
    Condition,
    Crossing,
    EventFilter,
    EventSequence,
    Limit,
    Silence,
    checked,
    event_filter,
)
from plugins.rule.model import Rule
from plugins.rule.view.fields import FormField, wired_into
from plugins.rule.view.form import Form
from ui import kit

# Each kind's words, and the ports that its first input may have.
_KINDS = {
    "above": ("A value is above a limit", {"series"}),
    "below": ("A value is below a limit", {"series"}),
    "entering": ("Somebody enters an area", {"areas"}),
    "leaving": ("Somebody leaves an area", {"areas"}),
    "cell above": ("A number in a column is above a limit", {"rows"}),
    "cell below": ("A number in a column is below a limit", {"rows"}),
    "cell passed": ("A time in a column has passed", {"rows"}),
    "cell becomes": ("A cell in a column becomes…", {"rows"}),
    "cell changes": ("A cell in a column changes", {"rows"}),
    "event": ("Something happens", {"events"}),
    "followed": ("A, then B within a time", {"events"}),
    "missing": ("A, and no B within a time", {"events"}),
    "silent": ("It is silent for a time", {"series", "events"}),
}
_FITTING = {"above": ("number",), "below": ("number",), "passed": ("time",)}
_SEVERITIES = {0: "No alert", 1: "Notice", 2: "Warning", 3: "Critical"}


class RuleForm(Form):
    def __init__(self, rule: Rule, tile: Tile) -> None:
        super().__init__(tile, self.arrange)
        self._rule = rule
        self._wired: dict[str, LiveObject] = {}
        self._details: dict[str, dict[str, str]] = {}  # each input's areas, or channels and units
        self._columns: dict[str, Sequence[Column]] = {}
        self._terms: dict[str, Any] = {}
        self.kind, self.source = kit.drop_down("When"), kit.drop_down("In")
        self.channel, self.limit = kit.drop_down("Channel"), FormField("Limit")
        self.channel.setEditable(True)
        self.column, self.value = kit.drop_down("Column"), kit.drop_down("Becomes")
        self.value.setEditable(True)
        self.held = FormField("For", hint="At once. Or, say: 10 s")
        self.margin = FormField("Margin", hint="How far it must recover to match again")
        self.quiet = FormField("Silent for", "30 s")
        self.area, self.tracker = kit.drop_down("Area"), kit.drop_down("Who")
        self.second_source = kit.drop_down("Then in")
        self.first_kind, self.second_kind = kit.drop_down("Event"), kit.drop_down("B event")
        self.first = FormField("Containing", hint="Any text")
        self.second = FormField("B containing", hint="Any text")
        self.within = FormField("Within", "30 s")
        self.patience = FormField("Wait for late news", "5 s")
        self.paired = QCheckBox("Both about the same thing")
        self.to = FormField("To", hint="Everybody", most=500)
        self.severity = kit.drop_down("Alert", _SEVERITIES)
        self.severity.choose(2)
        self.message = FormField("Message", hint="Optional, such as what to do")
        limit = [self.channel, self.limit, self.held, self.margin]
        first, second = [self.first_kind, self.first], [self.second_kind, self.second]
        sequence = [*first, self.second_source, *second, self.within, self.paired]
        self._fields: dict[str, list[Any]] = {
            "cell becomes": [self.column, self.value],
            "above": limit,
            "below": limit,
            "cell above": [self.column, self.limit],
            "cell below": [self.column, self.limit],
            "cell passed": [self.column],
            "cell changes": [self.column],
            "entering": [self.area, self.tracker],
            "leaving": [self.area, self.tracker],
            "followed": sequence,
            "missing": [*sequence, self.patience],
            "event": first,
            "silent": [self.quiet],
        }
        self._optional = dict.fromkeys(each for kind in self._fields.values() for each in kind)
        fields = [self.kind, self.source, *self._optional, self.severity, self.to, self.message]
        self.start = self._lay_out(fields, "Start watching", self._apply)
        self.kind.activated.connect(self.column.clear)  # so that a fitting one is chosen
        for choice in (
            self.kind,
            self.source,
            self.second_source,
            self.channel,
            self.column,
            self.severity,
        ):
            choice.activated.connect(self.arrange)
        for entry in self.findChildren(FormField):
            entry.returnPressed.connect(self.start.click)

    @property
    def lacks_choices(self) -> bool:
        return not all(self._details.values()) or bool(self._giving({"areas", "series", "rows"}))

    async def survey(self) -> None:
        """Look at what is wired in."""
        wired = await wired_into(self._rule)
        for key, obj in wired.items():
            if "rows" in obj.offered():
                self._columns[key] = (await held_rows(self._rule, obj)).columns
            if "areas" in obj.offered():
                async for areas in obj.read("areas", follow=False):
                    self._details[key] = {area.id: area.name or "Unnamed area" for area in areas}
            elif "series" in _ports(obj) and not self._details.get(key):
                units = (await describe_into(self._rule, obj)).units
                self._details[key] = {published_name(obj, name): units[name] for name in units}
        self._wired = wired
        for obj in wired.values():
            if obj.missing_plugin:
                self.problem.say(self._rule.misfit(obj) or "")
        opening = not self.kind.count()
        self.kind.offer({k: words for k, (words, ports) in _KINDS.items() if self._giving(ports)})
        names_events = any(Traits.of(obj).event_kinds for obj in wired.values())
        if opening and names_events and not any(self._details.values()):
            self.kind.choose("event")
        self.arrange()

    async def recall(self) -> None:
        """Fill in the rule as it stands."""
        rule = self._rule
        self._details.clear()
        self.problem.hide()
        await self.survey()
        self.cancel.setVisible(bool(rule.description))
        self.message.setText(rule.message)
        if condition := rule.condition:
            self._terms = next(iter(await Alerting(rule).terms()), {})
            self.severity.choose(self._terms.get("severity", 0))
            self.to.setText(self._terms.get("to", ""))
            self._fill(condition)

    def arrange(self) -> None:
        if (kind := self.kind.currentData()) is None:
            return
        self.source.offer(self._giving(_KINDS[kind][1]))
        details = self._details.get(self.source.currentData(), {})
        if kind in ("entering", "leaving"):
            self.area.offer(details)
        elif kind.startswith("cell "):
            self._offer_columns(kind.removeprefix("cell "))
        elif kind in ("above", "below"):
            feed = self._wired[self.source.currentData()]
            self.channel.offer({column: shown_name(feed, column) for column in details})
            unit = details.get(self.channel.currentData())
            self.limit.setPlaceholderText(f"In {unit}" if unit else "")
        self.tracker.offer({"": "Anybody on the map"} | self._giving({"positions"}))
        self.second_source.offer(self._giving({"events"}))
        for field in self._optional:
            self._rows.setRowVisible(field, field in self._fields[kind])
        self._offer_kinds(self.source, self.first_kind)
        self._offer_kinds(self.second_source, self.second_kind)
        self._rows.setRowVisible(self.to, bool(self.severity.currentData()))

    def _offer_columns(self, test: str) -> None:
        """Those of the fitting kind come first."""
        columns = self._columns.get(self.source.currentData(), ())
        fitting = _FITTING.get(test, ("choice", "tick", "member"))
        ordered = sorted(columns, key=lambda each: each.kind not in fitting)
        self.column.offer({each.name: each.name for each in ordered})
        chosen = next((c for c in columns if c.name == self.column.currentData()), Column(""))
        self.limit.setPlaceholderText(f"In {chosen.unit}" if chosen.unit else "")
        choices = ("yes", "no") if chosen.kind == "tick" else chosen.choices
        self.value.offer({each: each for each in choices})

    def _offer_kinds(self, source: kit.DropDown, kinds: kit.DropDown) -> None:
        obj = self._wired.get(source.currentData())
        kinds.offer({"": "Any", **(Traits.of(obj).event_kinds if obj else {})})
        if kinds.count() == 1:
            self._rows.setRowVisible(kinds, False)

    def _giving(self, ports: set[str]) -> dict[str, str]:
        return {key: obj.name for key, obj in self._wired.items() if ports & _ports(obj)}

    def _begin(self, kind: str, source: str) -> None:
        self.kind.choose(kind)
        self.arrange()
        self.source.choose(source)
        self.arrange()

    def _fill(self, condition: Condition) -> None:
        match condition:
            case Limit(source, channel, above, limit, for_s, margin):
                self._begin("above" if above else "below", source)
                self.channel.choose(channel)
                feed = self._wired.get(source)
                self.channel.setCurrentText(shown_name(feed, channel) if feed else channel)
                self.limit.setText(f"{limit:.15g}")
                self.held.show_seconds(for_s)
                self.margin.setText(f"{margin:.15g}" if margin else "")
            case Cell(source, column, test, limit, value, key):
                self._begin(f"cell {test}", source)
                names = {each.key: each.name for each in self._columns.get(source, ()) if each.key}
                self.column.choose(names.get(key, column))
                self.arrange()
                self.limit.setText(f"{limit:.15g}" if test in ("above", "below") else "")
                self.value.setCurrentText(value)
            case Silence(source, for_s):
                self._begin("silent", source)
                self.quiet.show_seconds(for_s)
            case Crossing(source, area, _, entering, tracker):
                self._begin("entering" if entering else "leaving", source)
                self.area.choose(area)
                self.tracker.choose(tracker)
            case EventFilter(source, containing, kind):
                self._begin("event", source)
                self.first.setText(containing)
                self.first_kind.choose(kind or "")
            case EventSequence(first, second, within_s, missing, paired, patience_s):
                self._begin("missing" if missing else "followed", first.source)
                self.first.setText(first.containing)
                self.second_source.choose(second.source)
                self.arrange()
                self.first_kind.choose(first.kind or "")
                self.second_kind.choose(second.kind or "")
                self.second.setText(second.containing)
                self.within.show_seconds(within_s)
                self.paired.setChecked(paired)
                self.patience.show_seconds(patience_s)

    def _read(self) -> Condition:
        kind, source = self.kind.currentData(), self.source.currentData()
        if kind is None:
            raise MusterError(self.problem.text() or "Nothing that is wired in can be watched.")
        if kind in ("above", "below"):
            if not (channel := self.channel.currentText().strip()):
                raise MusterError("Name the channel to watch.")
            limit, margin = self.limit.number(), self.margin.number(0)
            return Limit(source, channel, kind == "above", limit, self.held.seconds(0), margin)
        if kind.startswith("cell "):
            test, column = kind.removeprefix("cell "), self.column.currentData() or ""
            limit = self.limit.number() if test in ("above", "below") else 0.0
            return Cell(source, column, test, limit, self.value.currentText() * (test == "becomes"))
        if kind == "silent":
            return Silence(source, self.quiet.seconds())
        if kind in ("entering", "leaving"):
            if (area := self.area.currentData()) is None:
                raise MusterError("Draw an area on the map first.")
            name = self.area.currentText()[: self.first.maxLength()]
            return Crossing(source, area, name, kind == "entering", self.tracker.currentData())
        first = self._filter(self.source, self.first, self.first_kind)
        if kind == "event":
            return first
        second = self._filter(self.second_source, self.second, self.second_kind)
        paired, patience_s = self.paired.isChecked(), self.patience.seconds(0)
        within_s = self.within.seconds()
        return EventSequence(first, second, within_s, kind == "missing", paired, patience_s)

    def _filter(self, source: kit.DropDown, text: FormField, kind: kit.DropDown) -> EventFilter:
        obj = self._wired[source.currentData()]
        return event_filter(obj, text.text().strip(), kind.currentData())

    async def _apply(self) -> None:
        rule, had = self._rule, {info.id for info in self._rule.team.objects()}
        condition = checked(self._read())
        if severity := self.severity.currentData():
            alerts = await rule.alert(**self._terms | {"severity": severity, "to": self.to.text()})
            if alerts.id not in had:
                self._tile.place(alerts)
        else:
            await rule.stop_alerting()
        rule.message = self.message.text()
        await rule.set_condition(condition)


def _ports(obj: LiveObject) -> set[str]:
    """A table's series is rewritten as its cells are, so it is watched by its columns."""
    ports = set(obj.offered())
    return ports - {"series"} if "rows" in ports else ports

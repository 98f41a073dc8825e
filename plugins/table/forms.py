"""The sheets that set a column's kind, filter it, and link a cell."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from live_objects import Hooks, LiveObject, MusterError, NotFound, Tile
from plugins.table.filters import matcher
from plugins.table.kinds import KINDS
from plugins.table.limits import MAX_CHOICES
from plugins.table.model import Table
from plugins.table.times import zone_here
from ui import kit

_ADVICE = {
    "number": "Such as “> 5”, “5 .. 9” or “= 7”.",
    "time": "Such as “> 2027-01-31 14:30”, or two times with “..” between them.",
    "tick": "Type yes or no.",
}
_WORDS_ADVICE = "Type words that a cell must contain, or “= open” for just that, or “!= open”."


def place_of(ids: list[str], id_: str) -> int:
    """A teammate may have moved or deleted it while a sheet or a menu was open."""
    if id_ not in ids:
        raise NotFound("That part of the table has just been deleted.")
    return ids.index(id_)


def values_in(table: Table, column_id: str) -> list[str]:
    texts = (table.text_at(row, column_id).strip() for row in table.row_ids)
    return list(dict.fromkeys(each for each in texts if each and "\n" not in each))


class KindSheet(kit.Sheet):
    def __init__(self, table: Table, tile: Tile, column: int) -> None:
        form, self._id = table.columns[column], table.column_ids[column]
        intro = "A kind gives the column a fitting editor. What was typed stays as it is."
        super().__init__(tile.window(), f"Kind of “{form.name[:60]}”", intro)
        self._table = table
        self.kind = kit.drop_down("Kind", {each: each.capitalize() for each in KINDS})
        self.kind.choose(form.kind)
        self.unit = kit.field("Unit", form.unit, "Such as km")
        self.zone = kit.field("Time zone", form.zone or zone_here(), "Such as Europe/Oslo")
        self.choices = QPlainTextEdit(tabChangesFocus=True, placeholderText="One on each line")
        self.choices.setAccessibleName("Choices")
        self.choices.setPlainText("\n".join(form.choices or values_in(table, self._id)[:20]))
        self.sum = QCheckBox("Show it below the table")
        self.sum.setChecked(table.is_summed(self._id))
        self.sum.setAccessibleName("Sum")
        self._fields = kit.form(self.kind, self.unit, self.zone, self.choices, self.sum)
        self.add(self._fields)
        self.kind.currentIndexChanged.connect(self._fit)
        self.submit("Save", self._save)
        self._fit()

    def _fit(self) -> None:
        kind = self.kind.currentData()
        fitting: dict[QWidget, bool] = {
            self.unit: kind == "number",
            self.zone: kind == "time",
            self.choices: kind == "choice",
            self.sum: kind in ("number", "tick"),
        }
        for field, fits in fitting.items():
            self._fields.setRowVisible(field, fits)
        self.adjustSize()

    def _save(self) -> None:
        kind = self.kind.currentData()
        self._table.set_column(
            place_of(self._table.column_ids, self._id),
            kind,
            unit=self.unit.text() if kind == "number" else None,
            zone=self.zone.text().strip() if kind == "time" else None,
            choices=self.choices.toPlainText().splitlines() if kind == "choice" else None,
            sum=kind in ("number", "tick") and self.sum.isChecked(),
        )


class FilterSheet(kit.Sheet):
    def __init__(self, table: Table, tile: Tile, column: int) -> None:
        form, id_ = table.columns[column], table.column_ids[column]
        advice = f"{_ADVICE.get(form.kind, _WORDS_ADVICE)} “=” alone finds empty cells."
        super().__init__(tile.window(), f"Filter by “{form.name[:60]}”", advice)
        key, held = f"filter/{id_}", tile.settings.get(f"filter/{id_}")
        self.wanted = kit.field("Show", held if isinstance(held, str) else "", "Every row")
        self.add(kit.form(self.wanted))
        values = ["yes", "no"] if form.kind == "tick" else values_in(table, id_)
        self.boxes: dict[str, QCheckBox] = {}
        if form.kind in ("choice", "member", "tick") and len(values) <= MAX_CHOICES:
            ticked = [each.strip() for each in self.wanted.text().removeprefix("=").split("|")]
            for each in dict.fromkeys([*form.choices, *values]):
                self.boxes[each] = QCheckBox(kit.caption(each, 60))
                self.boxes[each].setChecked(each in ticked)
                self.boxes[each].toggled.connect(self._tick)
            self.add(kit.scrolled(kit.column(*self.boxes.values(), kit.STRETCH)))

        def save() -> None:
            matcher(form, wanted := self.wanted.text().strip())
            if wanted:
                tile.settings[key] = wanted
            else:
                tile.settings.pop(key, None)

        self.submit("Filter", save)

    def _tick(self) -> None:
        ticked = " | ".join(each for each, box in self.boxes.items() if box.isChecked())
        self.wanted.setText(ticked and f"= {ticked}")


async def choose_channel(tile: Tile, source: LiveObject, link: Callable[[str], object]) -> None:
    """It asks only if there is a choice."""
    channels = (await Hooks(source).describe("series")).channels
    if len(channels) == 1:
        link(next(iter(channels)))
        return
    if not channels:
        raise MusterError(f"{source.name} has no channels yet. Try again once it has a reading.")
    sheet = kit.Sheet(tile.window(), f"Show a value of “{source.name}”", "The cell follows it.")
    names = {name: f"{name} ({unit})" if unit else name for name, (unit, _) in channels.items()}
    channel = kit.drop_down("Channel", names)
    sheet.add(kit.form(channel))
    sheet.submit("Show", lambda: link(channel.currentData()))
    await kit.accepted(sheet)

"""The fields that the forms are made of."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import LiveObject, MusterError, Tile
from plugins.rule import limits
from plugins.rule.wording import duration
from ui.kit.choices import DropDown

_UNITS_S = {"ms": 0.001, "min": 60, "s": 1, "h": 3600}


class Words(QLabel):
    """Plain text that takes no room while there is none."""

    def __init__(self, text: str = "", *, tone: str = "", style: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setText(text)
        self.setMinimumWidth(1)
        self.setProperty("tone", tone)
        self.setStyleSheet(style)

    def set_tone(self, tone: str) -> None:
        if tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.style().polish(self)

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


class Choice(DropDown):
    def __init__(self, name: str, options: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(options or {})

    def offer(self, options: Mapping[Any, str]) -> None:
        """Replace the values and their words, and keep the choice if it is still there."""
        held = {self.itemData(at): self.itemText(at) for at in range(self.count())}
        if held != options:
            chosen = self.currentData()
            self.clear()
            for value, words in options.items():
                self.addItem(words, value)
            self.choose(chosen)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))


class Entry(QLineEdit):
    def __init__(self, name: str, text: str = "", hint: str = "", most: int = limits.TEXT_CHARS):
        super().__init__(text, placeholderText=hint, maxLength=most)
        self.setAccessibleName(name)

    def number(self, empty: float | None = None) -> float:
        return self._read(self.text(), empty, "a number, such as 2.5")

    def seconds(self, empty: float | None = None) -> float:
        text = self.text().strip().lower()
        unit = next((unit for unit in _UNITS_S if text.endswith(unit)), "")
        wanted = "a time, such as 30 s, 5 min or 2 h"
        return self._read(text.removesuffix(unit), empty, wanted) * _UNITS_S.get(unit, 1)

    def show_seconds(self, seconds: float) -> None:
        self.setText(duration(seconds) if seconds else "")

    def _read(self, text: str, empty: float | None, wanted: str) -> float:
        try:
            value = empty if empty is not None and not text.strip() else float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise MusterError(f"“{self.accessibleName()}” needs {wanted}.")
        return value


def button(text: str, act: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: act())
    return made


def repeat(view: QWidget, tile: Tile, interval_ms: int, act: Callable[[], object]) -> None:
    """Act now and then, for as long as the tile is open and in sight."""
    timer = QTimer(view, interval=interval_ms)
    timer.timeout.connect(lambda: act() if tile.visible else None)
    timer.start()
    tile.hold(timer.stop)


def form_of(fields: Iterable[QWidget]) -> QFormLayout:
    """Each field beside its accessible name."""
    form = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        form.addRow(field.accessibleName(), field)
    return form


def lay_out(page: QWidget, form: QFormLayout, notes: list[Words], *buttons: QPushButton) -> None:
    """The form and its notes at the top of a page, and the buttons at its foot."""
    column, foot = QVBoxLayout(page), QHBoxLayout()
    column.setContentsMargins(12, 12, 12, 12)
    column.addLayout(form)
    for note in notes:
        column.addWidget(note)
        note.hide()
    column.addStretch(1)
    column.addLayout(foot)
    foot.addStretch(1)
    for each in buttons:
        foot.addWidget(each)


async def wired_into(obj: LiveObject) -> dict[str, LiveObject]:
    known = {info.id for info in obj.team.objects()}
    return {w.source: await obj.team.get(w.source) for w in obj.wires if w.source in known}

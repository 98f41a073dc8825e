"""The fields that the forms are made of."""

import math

from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QWidget,
)

from live_objects import LiveObject, MusterError
from plugins.rule import limits
from ui import kit

_UNITS_S = {"ms": 0.001, "min": 60, "s": 1, "h": 3600}


class FormField(QLineEdit):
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
        self.setText(exactly(seconds) if seconds else "")

    def _read(self, text: str, empty: float | None, wanted: str) -> float:
        try:
            value = empty if empty is not None and not text.strip() else float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise MusterError(f"“{self.accessibleName()}” needs {wanted}.")
        return value


def exactly(seconds: float) -> str:
    """A time in one unit, so that it can be typed back: "90 s", "5 min"."""
    unit = next((u for u in ("h", "min") if seconds and seconds % _UNITS_S[u] == 0), "s")
    return f"{seconds / _UNITS_S[unit]:g} {unit}"


def lay_out(page: QWidget, form: QFormLayout, notes: list[kit.Label], *buttons: QWidget) -> None:
    """The form and its notes at the top of a page, and the buttons at its foot."""
    foot = kit.row(kit.STRETCH, *buttons)
    page.setLayout(kit.column(form, *notes, kit.STRETCH, foot, margin=kit.M))
    for note in notes:
        note.hide()


async def wired_into(obj: LiveObject) -> dict[str, LiveObject]:
    known = {info.id for info in obj.team.objects()}
    return {w.source: await obj.team.get(w.source) for w in obj.wires if w.source in known}

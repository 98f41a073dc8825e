"""The fields that the forms are made of."""

import math

from PySide6.QtWidgets import QLineEdit

from live_objects import LiveObject, MusterError
from plugins.rule import limits
from plugins.rule.formulas import UNITS_S


class FormField(QLineEdit):
    def __init__(self, name: str, text: str = "", hint: str = "", most: int = limits.TEXT_CHARS):
        super().__init__(text, placeholderText=hint, maxLength=most)
        self.setAccessibleName(name)

    def number(self, empty: float | None = None) -> float:
        return self._read(self.text(), empty, "a number, such as 2.5")

    def seconds(self, empty: float | None = None) -> float:
        text = self.text().strip().lower()
        unit = next((unit for unit in UNITS_S if text.endswith(unit)), "")
        wanted = "a time, such as 30 s, 5 min or 2 h"
        return self._read(text.removesuffix(unit), empty, wanted) * UNITS_S.get(unit, 1)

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
    unit = next((u for u in ("h", "min") if seconds and seconds % UNITS_S[u] == 0), "s")
    return f"{seconds / UNITS_S[unit]:g} {unit}"


async def wired_into(obj: LiveObject) -> dict[str, LiveObject]:
    known = {info.id for info in obj.team.objects()}
    return {w.source: await obj.team.get(w.source) for w in obj.wires if w.source in known}

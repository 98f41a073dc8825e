"""What the dialogs for cursors, time zero and calibration share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from live_objects import MusterError, Tile, read_quantity
from plugins.feed.views.curves import Plotted
from ui import kit


class WorkingSheet(kit.Sheet):
    """Its buttons start work that takes a moment. It closes on success, or else says why not."""

    def __init__(self, tile: Tile, parent: QWidget, title: str, intro: str) -> None:
        super().__init__(parent, title, intro, width=480)
        self.tile = tile
        self._working: asyncio.Task[None] | None = None
        self.rejected.connect(lambda: self._working and self._working.cancel())

    def start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def attempt() -> None:
            with self.complaining():
                await work()
                self.accept()

        if not self._working or self._working.done():
            self._working = self.tile.spawn(attempt())

    def aside(self, verb: str, work: Callable[[], Awaitable[None]]) -> QPushButton:
        """A button at the left."""
        made = kit.button(verb, lambda: self.start(work))
        self.buttons.insertWidget(self.buttons.count() - 1, made)
        return made


def curve_choice(plotted: Sequence[Plotted]) -> kit.DropDown:
    return kit.drop_down("Channel", {at: each.curve.name for at, each in enumerate(plotted)})


def number_in(field: QLineEdit, unit: str = "") -> float:
    text, name = field.text().strip().replace("−", "-"), field.accessibleName()
    if not (found := read_quantity(text, unit=unit)):
        raise MusterError(f"{name} must be a number{f', not “{text[:40]}”' * bool(text)}.")
    if found[1] not in ("", unit):
        raise MusterError(f"{name} cannot be in {found[1]}{f', only in {unit}' * bool(unit)}.")
    return found[0]

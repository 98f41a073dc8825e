"""A user's own place in a long tile, kept across a change of board and a restart."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractScrollArea, QScrollBar

from live_objects import Tile

_LAID_OUT_MS = 500


class HeldPlace:
    """Qt moves a new view about as it lays it out, so an old place is held until that is over."""

    def __init__(self, area: QAbstractScrollArea, bar: QScrollBar, tile: Tile) -> None:
        self._bar = bar
        self._value: Callable[[], int] | None = None
        self._quiet = QTimer(area, singleShot=True, interval=_LAID_OUT_MS)
        self._quiet.timeout.connect(lambda: self.let_go() if area.isVisible() else self._restore())
        bar.actionTriggered.connect(lambda: self.let_go())
        bar.rangeChanged.connect(lambda: self._restore())
        bar.valueChanged.connect(lambda: self._restore())
        tile.hold(self._quiet.stop)

    def __bool__(self) -> bool:
        return self._value is not None

    def hold(self, value: Callable[[], int]) -> None:
        self._value = value
        self._restore()

    def let_go(self) -> None:
        self._value = None

    def _restore(self) -> None:
        if self._value:
            self._bar.setValue(self._value())
            self._quiet.start()


def remember_scrolling(area: QAbstractScrollArea, bar: QScrollBar, tile: Tile, key: str) -> None:
    held, saved = HeldPlace(area, bar, tile), tile.private.get(key)
    if isinstance(saved, int) and 0 < saved < 1 << 31:
        held.hold(lambda: saved)

    def scrolled(value: int) -> None:
        if not held:
            tile.private[key] = value

    bar.valueChanged.connect(scrolled)

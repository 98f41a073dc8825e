"""Calls that wait a moment, so that a burst of them costs one. They end with their tile."""

from collections.abc import Callable

from PySide6.QtCore import QTimer

from live_objects import Tile


class Throttle:
    """Call it, with any arguments, and `act` runs `wait_s` later, once for all calls until then."""

    def __init__(self, tile: Tile, wait_s: float, act: Callable[[], object]) -> None:
        self._timer = QTimer(singleShot=True, interval=round(wait_s * 1000))
        self._timer.timeout.connect(act)
        tile.hold(self._close)

    def __call__(self, *_: object) -> None:
        if not self.pending:
            self._timer.start()

    @property
    def pending(self) -> bool:
        return self._timer.isActive()

    def cancel(self) -> None:
        self._timer.stop()

    def _close(self) -> None:
        self.cancel()
        self._timer.timeout.disconnect()


class Debounce(Throttle):
    """Each call starts the wait again, so `act` runs once the calls have paused."""

    def __call__(self, *_: object) -> None:
        self._timer.start()

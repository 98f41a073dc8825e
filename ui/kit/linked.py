"""The pointer, zoom and cursors that the tiles in one window share. They are this user's alone."""

from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from live_objects import Signal, Team, Tile, Unsubscribe


class Instant(NamedTuple):
    time: float
    relative: bool
    """Whether it is elapsed time, counted from a run's zero if it has one, and not a date."""


class Span(NamedTuple):
    start: float
    end: float
    relative: bool


class Playhead(NamedTuple):
    time: float
    speed: float
    """0 while it is paused."""
    seen_by: str
    """A member's id, or nothing for all that had happened."""
    present: Team
    """The live team, for what was saved only after the moment that it shows."""


class SharedTime:
    def __init__(self) -> None:
        self.pointer: Instant | None = None
        self.span: Span | None = None
        """What plots are zoomed to. None while they follow the newest rows."""
        self.cursors: Span | None = None
        self.channels: tuple[str, ...] = ()
        """Those on the plot that was last used, each as "OBJECT ID/column"."""
        self.playhead: Playhead | None = None
        """None while the board is live."""
        self.board = ""
        self.asked: Signal[[Any]] = Signal()
        """Tells the window of a `Look` that the user has clicked."""
        self._changed: Signal[[str]] = Signal()
        self._tiles = 0

    def subscribe(self, callback: Callable[[str], object]) -> Unsubscribe:
        """It is given the name of what has changed."""
        return self._changed.add(callback)

    def set(self, **values: Any) -> None:
        fresh = {name: value for name, value in values.items() if getattr(self, name) != value}
        vars(self).update(fresh)
        for name in fresh:
            self._changed.notify(name)

    def hold(self) -> Unsubscribe:
        """Keep the values until what is returned is called."""
        self._tiles += 1
        return self._leave

    def _leave(self) -> None:
        self._tiles -= 1
        if not self._tiles:  # the board has closed, and the next has times of its own
            self.set(pointer=None, span=None, cursors=None, channels=())


_OF_WINDOWS: WeakKeyDictionary[object, SharedTime] = WeakKeyDictionary()


def shared_time_of(window: object) -> SharedTime:
    return _OF_WINDOWS.setdefault(window, SharedTime())


def shared_time(tile: Tile, changed: Callable[[str], object] | None = None) -> SharedTime:
    """That of a tile's board. `changed` is subscribed until the tile closes."""
    shared = shared_time_of(tile.window() or tile)
    tile.hold(shared.hold())
    if changed:
        tile.hold(shared.subscribe(changed))
    return shared

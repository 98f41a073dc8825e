"""The span of time that a plot shows, and what it shares of that with its board. It is private."""

from collections.abc import Callable, Sequence

from live_objects import Tile
from plugins.feed import limits
from plugins.feed.model import finite
from ui import kit

WINDOWS_S = {"All": None, "1 s": 1, "10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600}
_LEAST_SHARE = 0.05

Ends = tuple[float, float]


class _OnShow(tuple[str, ...]):
    """A plot's own channels. Any others come from a link, which asks for them to be shown."""


def ends_of(stored: object) -> Ends | None:
    if isinstance(stored, list | tuple) and len(stored) == 2:
        start, end = (finite(each) or 0.0 for each in stored)
        if limits.EARLIEST_TIME_S < start <= end < limits.LATEST_TIME_S:
            return start, end
    return None


def _worth_showing(extent: Ends, span: kit.Span) -> bool:
    """Rows that are yet to be read, or only a sliver of them, would look like an empty log."""
    shared = min(extent[1], span.end) - max(extent[0], span.start)
    return any(extent) and shared >= _LEAST_SHARE * min(
        extent[1] - extent[0], span.end - span.start
    )


class Zoom:
    def __init__(self, tile: Tile, changed: Callable[[], None]) -> None:
        self._own, self._changed = tile.private, changed
        window, held = self._own.get("plot/window"), ends_of(self._own.get("plot/held"))
        self.window = window if isinstance(window, str) and window in WINDOWS_S else "All"
        self.held = held if held and held[0] < held[1] else None
        """The span while it is paused or zoomed."""
        self.relative = False
        self.shared = kit.shared_time(tile, lambda _: changed())
        self._followed: kit.Span | None = None

    @property
    def linked(self) -> bool:
        return self._own.get("plot/alone") is not True

    def link(self, linked: bool) -> None:
        self._own["plot/alone"], self._followed = not linked, None
        self._changed()

    def follow(self, window: str) -> None:
        self.window = self._own["plot/window"] = window
        self.hold(None)

    def hold(self, span: Ends | None) -> None:
        self._keep(span)
        if self.linked:
            self._followed = span and kit.Span(float(span[0]), float(span[1]), self.relative)
            self.shared.set(span=self._followed)
        self._changed()

    def keep_step(self, extent: Ends, relative: bool) -> None:
        """Take on the board's zoom, unless that is in a time of which this plot has nothing."""
        self.relative, span = relative, self.shared.span
        if not self.linked or span == self._followed:
            return
        if span is None:
            self._followed = None
            self._keep(None)
        elif span.relative == relative and ends_of(span[:2]) and span.start < span.end:
            near = self._followed or _worth_showing(extent, span)
            if near:
                self._followed = span
                self._keep((span.start, span.end))

    def _keep(self, span: Ends | None) -> None:
        self.held = span
        self._own["plot/held"] = span and list(map(float, span))

    def point(self, time: float | None, channels: Sequence[str]) -> None:
        if self.linked:
            self.shared.set(pointer=None if time is None else kit.Instant(time, self.relative))
            self.offer(channels)

    def offer(self, channels: Sequence[str]) -> None:
        self.shared.set(channels=_OnShow(channels))

    def mark(self, cursors: Ends | None) -> None:
        if self.linked:
            self.shared.set(cursors=cursors and kit.Span(cursors[0], cursors[1], self.relative))

    @property
    def pointer(self) -> float | None:
        pointer = self.shared.pointer if self.linked else None
        return pointer.time if pointer and pointer.relative == self.relative else None

    @property
    def cursors(self) -> Ends | None:
        span = self.shared.cursors if self.linked else None
        return ends_of(span[:2]) if span and span.relative == self.relative else None

    @property
    def asked_channels(self) -> Sequence[str]:
        channels = self.shared.channels
        return () if isinstance(channels, _OnShow) or not self.linked else channels

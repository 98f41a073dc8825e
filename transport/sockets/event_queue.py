"""Events on their way from whichever thread ran the core to the application's loop.

They are delivered in turns of limited length, so that an application that cannot keep up still
runs its timers.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from math import inf

from transport.interface import Event

_TURN_S, _LONGEST_TURN_S = 0.005, 0.05
"""Behind a backlog a turn may last as long as the loop's other work just did, within these.
Otherwise a window that paints slowly would take a few events for each picture, and never catch up.
"""


class EventQueue:
    def __init__(
        self,
        deliver: Callable[[Sequence[Event], int], None],
        post: Callable[[Callable[[], None]], None],
        on_turn: Callable[[float], None],
        now: Callable[[], float],
    ) -> None:
        self._deliver, self._post, self._on_turn, self._now = deliver, post, on_turn, now
        self.waiting: deque[tuple[Sequence[Event], int]] = deque()
        self._posted = False
        self._cut_short_at = inf

    def run_soon(self) -> None:
        """Called on any thread."""
        if not self._posted:
            self._posted = True
            self._post(self._on_posted)

    def run(self, turn_s: float = _TURN_S) -> None:
        """Called on the loop."""
        waiting, now = self.waiting, self._now
        if not waiting:
            return
        began = now()
        self._on_turn(began)
        try:
            while waiting and now() - began < turn_s:
                self._deliver(*waiting.popleft())
        finally:
            self._cut_short_at = now() if waiting else inf
            if waiting:
                self.run_soon()

    def _on_posted(self) -> None:
        self._posted = False
        if self._cut_short_at == inf:
            self.run()
        else:
            self.run(min(_LONGEST_TURN_S, max(_TURN_S, self._now() - self._cut_short_at)))

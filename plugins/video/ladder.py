"""How much of a stream one viewer takes: down quickly when it suffers, up again by probing.

A probe that fails costs this viewer a second of picture, so each doubles the wait for the next.
"""

from enum import IntEnum
from typing import NamedTuple


class Rung(IntEnum):
    SMALL = 0
    QUARTER = 1
    HALF = 2
    FULL = 3


class Second(NamedTuple):
    """What one second of watching was like."""

    arrived: float
    """The share of the frames asked for that came, after repair."""
    late_s: float
    """How long the median frame queued."""
    busy: float
    """The share of the time spent decoding."""
    held_up: bool = False
    """Whether any queueing was in this process, rather than in the network."""


_FIRST_WAIT_S = 2
_LONGEST_WAIT_S = 16
_PROBE_S = 2


class Ladder:
    def __init__(self) -> None:
        self.rung = Rung.FULL
        self.limited_by: str | None = None
        self._wait_s = _FIRST_WAIT_S
        self._good_s = self._bad_s = self._probing_s = 0

    def judge(self, second: Second) -> None:
        # Scattered loss is repaired, and taking fewer frames would not lessen it. Only loss that
        # repair cannot keep up with is a sign of a full link.
        lossy, late = second.arrived < 0.8, second.late_s > 0.25
        if lossy or late or second.busy > 0.8:
            self._good_s, self._bad_s = 0, self._bad_s + 1
            hopeless = second.arrived < 0.3
            if self._probing_s or hopeless or self._bad_s >= 2:
                slow_link = lossy or (late and not second.held_up)
                self.limited_by = "network" if slow_link else "processor"
                self._step_down(to_bottom=hopeless and not self._probing_s)
            return
        self._bad_s = 0
        self._good_s = self._good_s + 1 if second.arrived >= 0.9 and second.busy < 0.4 else 0
        if self._probing_s:
            self._probing_s -= 1
            if not self._probing_s:
                self._wait_s = _FIRST_WAIT_S
        if self.rung == Rung.FULL:
            self.limited_by = None
        elif self._good_s >= self._wait_s:
            self.rung = Rung(self.rung + 1)
            self._good_s, self._probing_s = 0, _PROBE_S

    def _step_down(self, to_bottom: bool) -> None:
        if self._probing_s:
            self._wait_s = min(_LONGEST_WAIT_S, max(4, 2 * self._wait_s))
        self.rung = Rung.SMALL if to_bottom else Rung(max(0, self.rung - 1))
        self._bad_s = self._probing_s = 0

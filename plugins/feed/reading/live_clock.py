"""Checks a live device's own clock against the time at which its rows arrive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from plugins.feed.reading.clock import Arrival, Cells, RowClock
from plugins.feed.reading.context import ParseContext
from plugins.feed.rows import Floats

_SLACK_S = 120  # a clock that is set by hand, or shows no seconds
_FURTHEST_ZONES_S = 14 * 3600
_STUCK_AFTER_S = 90  # longer than a clock that shows no seconds stands still


@dataclass
class Watched(RowClock):
    """It is watched until it first moves: by then it has shown how far out it is."""

    told: RowClock = field(kw_only=True)
    context: ParseContext = field(kw_only=True)
    _first: tuple[float, float] | None = None  # what it said, and when
    _moved: bool = False
    _arrival: Arrival | None = None

    @classmethod
    def over(cls, clock: RowClock, context: ParseContext) -> RowClock:
        return cls(clock.columns, clock.relative, told=clock, context=context)

    def read(self, columns: Sequence[Cells], rows: int) -> Floats:
        time = self.told.read(columns, rows)
        if self._moved or not rows or not math.isfinite(said := float(time[-1])):
            return time
        now = self.context.wall_s()
        if self._first is None:
            self._first = said, now
            self._check_zone(said - now)
        self._moved = bool((time != self._first[0]).any())
        if self._moved or now - self._first[1] < _STUCK_AFTER_S:
            return time
        self.context.note(
            "The device's time stands still, so rows get the time at which they arrive "
            "until it moves."
        )
        self._arrival = self._arrival or Arrival(wall_s=self.context.wall_s)
        return self._arrival.read((), rows)

    def _check_zone(self, ahead_s: float) -> None:
        out_s = round(ahead_s / 1800) * 1800  # some zones are on the half hour
        if not 3600 <= abs(out_s) <= _FURTHEST_ZONES_S or abs(ahead_s - out_s) > _SLACK_S:
            return
        hours = f"{abs(out_s) / 3600:g} hour{'s' * (abs(out_s) != 3600)}"
        cure = "Set its clock, or use --time none to time rows by their arrival."
        if "zone" in self.context.guesses:  # its times name none
            offset_s = round(out_s + (self.context.utc_offset_s or 0))
            zone = f"{'-+'[offset_s >= 0]}{abs(offset_s) // 3600:02}:{abs(offset_s) // 60 % 60:02}"
            cure = f"If it keeps local time, use --zone UTC{zone}."
        side, where = ("ahead of", "future") if out_s > 0 else ("behind", "past")
        self.context.note(
            f"The device's times are {hours} {side} this laptop's, "
            f"so its rows are stored in the {where}. {cure}"
        )

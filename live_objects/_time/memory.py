"""What a laptop alone remembers of the base time, and of the stretches that it could not count."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from live_objects._encoding import Packed

from .offsets import Offset

DRIFT_S = 2.0  # a difference under this crept in, and says nothing about older stamps
_GAPS = 64


class Downtime(NamedTuple):
    """A time switched off, in base time, for whose length there is only the wall clock's word."""

    began: float
    ended: float
    since: int
    """The Lamport time at its end."""


class Memory(Packed, frozen=True):
    boot: str = ""
    ahead_s: float = 0.0
    """The base time minus the steady clock, which holds for that boot."""
    reached: float = -math.inf
    gaps: tuple[Downtime, ...] = ()
    first: int = 0
    """The Lamport time of its first launch with a team's clock."""
    moved_s: float = 0.0
    """How far it has followed others since the first gap."""
    was_set: bool = False
    """Whether it has compared with a teammate, and has not lost count since."""
    rebooted_at: int | None = None
    """The Lamport time of its first reboot since it last compared, if there has been one."""
    behind_s: float = 0.0
    """How far its wall clock puts the end of the last gap before its beginning."""

    def after_boot(self, boot: str, believed: float, steady_s: float, lamport: int) -> Memory:
        now = max(believed, self.reached)
        gaps = (*self.gaps, Downtime(self.reached, now, lamport))
        if len(gaps) > _GAPS:
            gaps = (gaps[0]._replace(ended=gaps[1].ended), *gaps[2:])
        return structs.replace(
            self,
            boot=boot,
            ahead_s=now - steady_s,
            reached=now,
            gaps=gaps,
            was_set=self.was_set and now - believed < DRIFT_S,
            rebooted_at=lamport if self.rebooted_at is None else self.rebooted_at,
            behind_s=now - believed,
        )

    def remeasured(self, step_s: float) -> Memory:
        """After a step of the wall clock, whose new word on the last gap replaces its old one."""
        *earlier, gap = self.gaps
        wanted_s = step_s - self.behind_s
        if abs(self.moved_s) > DRIFT_S:  # it goes by another's word, and now differs more or less
            return structs.replace(self, moved_s=self.moved_s - wanted_s, behind_s=0.0)
        by_s = max(wanted_s, gap.began - gap.ended)
        return structs.replace(
            self,
            ahead_s=self.ahead_s + by_s,
            gaps=(*earlier, gap._replace(ended=gap.ended + by_s)),
            behind_s=by_s - wanted_s,
        )

    def followed(self, by_s: float) -> Memory:
        gaps = self.gaps
        if gaps:  # which of them was misjudged is unknown, so they become one
            ended = gaps[-1].ended + by_s
            gaps = (Downtime(min(gaps[0].began, ended), ended, gaps[0].since),)
        return structs.replace(
            self, ahead_s=self.ahead_s + by_s, moved_s=self.moved_s + by_s, gaps=gaps
        )


def shared_out(by_s: float, gaps: Sequence[Downtime]) -> list[Offset]:
    """An error among the gaps that may have caused it, so that no stamp comes out too old."""
    moves = []
    for gap in reversed(gaps[1:]) if by_s < 0 else ():
        moves.append(Offset(gap.since, max(by_s, gap.began - gap.ended)))
        by_s -= moves[-1].seconds
    return [*moves, Offset(gaps[0].since, by_s)]

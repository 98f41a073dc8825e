"""One sender's live marker: its newest fix, how old that is, and its trail."""

import hashlib
import math
from array import array
from collections.abc import Sequence
from itertools import chain, pairwise

from live_objects import Clock, Freshness, Provenance, Wire
from plugins.map import limits
from plugins.map.geodesy import Point

Sender = tuple[str, str]

_GAP_S = 60.0  # a shorter silence never breaks a trail
_JITTER_S = 2.0
_LONGEST_LIVE_S = 180.0  # however slow its sender, what moves is elsewhere by then
_SPACING_DEGREES = 2e-5  # about two metres


def trail_id(wire: Wire, sender: Sender | None) -> str:
    """Its first half is the same for all of a feed's senders."""
    texts = wire.source, "\0".join(sender or ())
    return "".join(hashlib.blake2b(t.encode(), digest_size=16).hexdigest()[:16] for t in texts)


class Gaps:
    """Tells where a trail must not be joined: at a new run, or at an unusually long silence."""

    def __init__(self) -> None:
        self._run: str | None = None
        self._time: float | None = None
        self._step_s = math.inf

    def before(self, point: Point, source: Provenance) -> bool:
        time = source.taken if point.time is None else point.time
        previous, self._time = self._time, time
        run, self._run = self._run, source.run
        if run not in (None, source.run):
            return True
        if previous is None or time is None or previous == time:
            return False
        usual_s, self._step_s = self._step_s, time - previous
        return not -_GAP_S <= self._step_s <= max(_GAP_S, 5 * usual_s)


class NewestFix:
    """A fix is as old as its publication, or older if its receiver was catching up.

    Only the receiver's own times show that. They are believed, unless they keep pace with the
    team's clock at a distance: then the receiver's clock is merely wrong.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.point: Point | None = None
        self.freshness = Freshness()  # on the steady clock, which no correction moves
        self._behind_s = 0.0
        self._last: tuple[float, float] | None = None  # the receiver's time, and the team's

    def take(self, points: Sequence[Point], published: float | None) -> None:
        point = max(reversed(points), key=lambda each: each.time or 0)
        if published is None:
            if self.point is None or (point.time or math.inf) >= (self.point.time or 0):
                self.point, self.freshness = point, Freshness()
            return
        taken = published if point.time is None else self._dated(point.time, published)
        taken = self._clock.steady_s() - max(0.0, self._clock.now() - taken)
        newest = self.freshness.taken
        if newest is None or taken > newest - _JITTER_S:
            if newest is None or point.time is None or point != self.point:
                self.freshness.note(taken)
            self.point = point

    def _dated(self, time: float, published: float) -> float:
        last, self._last = self._last or (time, published), (time, published)
        advanced_s, waited_s = time - last[0], published - last[1]
        in_step = abs(advanced_s - waited_s) < min(waited_s / 2, _JITTER_S)
        behind_s = published - time if in_step else min(self._behind_s, published - time)
        if behind_s > self._behind_s + _JITTER_S:
            self.freshness = Freshness()  # or the clock's error would pass for the sender's pace
        self._behind_s = behind_s
        return time + self._behind_s


class Tracker:
    """One sender in a wired feed. A feed with no fix yet has one whose `position` is None."""

    def __init__(self, wire: Wire, sender: Sender | None, clock: Clock, number: int = 0) -> None:
        self.wire, self.sender = wire, sender
        self.number = number  # among its feed's, so that they differ in colour
        self.id = trail_id(wire, sender)
        self.name = "Feed"
        self.newest = NewestFix(clock)
        self.trail = array("d")  # latitude, longitude, latitude...; a pair of NaN at each gap
        self.thinned = False  # whether the trail cuts corners, for lack of some fixes
        self._clock = clock
        self._spacing_degrees = _SPACING_DEGREES
        self._gaps = Gaps()

    @property
    def position(self) -> Point | None:
        return self.newest.point

    @property
    def age_s(self) -> float | None:
        """Seconds since the fix. One from a recording has no age."""
        return self.newest.freshness.age_s(self._clock.steady_s())

    @property
    def live(self) -> bool:
        freshness = self.newest.freshness
        recent = (age_s := self.age_s) is not None and age_s <= _LONGEST_LIVE_S
        return recent and not freshness.is_stale(self._clock.steady_s())

    def extend(self, points: Sequence[Point], source: Provenance) -> None:
        for point in points:
            if self._gaps.before(point, source):
                self.trail.extend((math.nan, math.nan))
            self.trail.extend(point[:2])
        self.thinned |= source.thinned
        if len(self.trail) > 2 * limits.TRAIL_POINTS:
            self._thin()
        self.newest.take(points, source.taken)

    def _thin(self) -> None:
        """Keeps only points some way apart, as far as it takes to leave room, and all ends."""
        room = limits.TRAIL_POINTS * 3 // 4
        points = list(zip(self.trail[::2], self.trail[1::2], strict=True))
        while len(points) > room and self._spacing_degrees < 1:
            kept = points[:1]
            for (lat, lon), following in pairwise(points[1:]):
                # Anything next to a gap is NaN away, which is not near.
                step = abs(lat - kept[-1][0]) + abs(lon - kept[-1][1]) + 0 * following[0]
                if not step < self._spacing_degrees:
                    kept.append((lat, lon))
            points = [*kept, points[-1]]
            if len(points) > room:
                self._spacing_degrees *= 2
                self.thinned = True
        self.trail = array("d", chain.from_iterable(points[-room:]))

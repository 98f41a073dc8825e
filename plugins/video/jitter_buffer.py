"""The jitter buffer: each frame is shown as soon as is smooth, and the delay cannot grow.

The quickest recent trip from source to viewer ties the two monotonic clocks together. Frames are
then held for as long as nearly all recent ones took beyond that: next to nothing on a clean
network, and the time of a repair on a lossy one.
"""

from collections import deque

_CLOCK_MEMORY_S = 10.0
_JITTER_FRAMES = 90
_MAX_DELAY_S = 0.15
SOUND_DELAY_S = 0.12
"""Sound cannot bear to be late, so with sound on, both it and the picture are held this long."""


class JitterBuffer:
    def __init__(self) -> None:
        self._quickest: deque[tuple[float, float]] = deque()
        self._lateness: deque[float] = deque(maxlen=_JITTER_FRAMES)
        self.delay_s = 0.0

    def observe(self, time: float, now: float) -> float:
        """Note that what was captured at `time` is ready now. Returns how late it is."""
        trip = now - time
        while self._quickest and self._quickest[-1][1] >= trip:
            self._quickest.pop()
        self._quickest.append((now, trip))
        while self._quickest[0][0] < now - _CLOCK_MEMORY_S:
            self._quickest.popleft()
        late_s = trip - self._quickest[0][1]
        self._lateness.append(late_s)
        ranked = sorted(self._lateness)
        self.delay_s = min(_MAX_DELAY_S, ranked[(len(ranked) - 1) * 9 // 10])
        return late_s

    def due(self, time: float, now: float, with_sound: bool) -> float:
        if not self._quickest:
            return now
        delay_s = SOUND_DELAY_S if with_sound else self.delay_s
        # The bound is for a source whose clock leaps.
        return min(time + self._quickest[0][1] + delay_s, now + 2 * _MAX_DELAY_S)

"""The core's view of time: the moment it was last told, its timers, and rates."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from math import inf


class CoreClock:
    def __init__(self, read: Callable[[], float]) -> None:
        self._read = read
        self.now = self._start = read()
        self.arrived = self.now
        """When the datagram in hand reached this machine, if it then waited for this process."""
        self._heap: list[tuple[float, int, Timer]] = []
        self._pushes = 0

    def stamp_us(self) -> int:
        """The time in a form for others to echo. Never zero."""
        return self._stamp_us(max(self.now, self._read()))

    def arrival_stamp_us(self) -> int:
        return self._stamp_us(self.arrived)

    def _stamp_us(self, moment: float) -> int:
        return max(0, int((moment - self._start) * 1e6)) + 1

    def since_s(self, stamp_us: int) -> float:
        return (self.stamp_us() - stamp_us) / 1e6

    def deadline(self) -> float:
        heap = self._heap
        while heap:
            when, _, timer = heap[0]
            if when == timer.when:
                return when
            heapq.heappop(heap)
            if when == timer.queued_for:
                timer.queued_for = inf
                if timer.when < inf:
                    self.push(timer)
        return inf

    def run_due(self) -> None:
        while self.deadline() <= self.now:
            timer = heapq.heappop(self._heap)[2]
            timer.when = timer.queued_for = inf
            timer.action()

    def push(self, timer: Timer) -> None:
        self._pushes += 1
        timer.queued_for = timer.when
        heapq.heappush(self._heap, (timer.when, self._pushes, timer))


class Timer:
    """Postponing one, as a busy flow does with every packet, does not touch the heap."""

    __slots__ = ("_clock", "action", "queued_for", "when")

    def __init__(self, clock: CoreClock, action: Callable[[], None]) -> None:
        self._clock = clock
        self.action = action
        self.when = self.queued_for = inf

    def after(self, delay_s: float) -> None:
        self.when = self._clock.now + delay_s
        if self.when < self.queued_for:
            self._clock.push(self)

    def within(self, delay_s: float) -> None:
        if self._clock.now + delay_s < self.when:
            self.after(delay_s)

    def cancel(self) -> None:
        self.when = inf

    def close(self) -> None:
        """Let go of its owner too, whose packets would otherwise wait for the garbage collector."""
        self.when, self.action = inf, lambda: None


class Budget:
    """A token bucket."""

    __slots__ = ("_at", "_burst", "_clock", "_left", "_rate")

    def __init__(self, clock: CoreClock, per_s: float, burst: float) -> None:
        self._clock, self._rate, self._burst = clock, per_s, burst
        self._left, self._at = burst, clock.now

    def earn(self, amount: float) -> None:
        self._left += amount

    def spend(self, amount: float = 1) -> bool:
        now = self._clock.now
        self._left = min(self._burst, self._left + (now - self._at) * self._rate)
        self._at = now
        if self._left < amount:
            return False
        self._left -= amount
        return True

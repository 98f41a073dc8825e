"""How many packets may be on their way to one follower, and how fast they may leave.

Random loss is ordinary here, so it cannot be the sign of congestion that it is to TCP. The sign
is delay: the window grows while polls reach the follower's machine nearly as soon as they ever
have, and shrinks in proportion when a queue builds. That also keeps the queue short for the edits
that share it. Time spent waiting for a busy process is not counted, since a smaller window would
not cure it. Loss counts only if it rises with the queue, or is beyond what a bad radio explains.
"""

from math import inf, sqrt
from statistics import median_high

from transport.interface import Priority
from transport.protocol import wire

MOST_PACKETS = 2048
_LEAST_PACKETS = 3
_LEAST_BY_DELAY = 16
"""Delay alone takes a window no lower, since it may be other traffic's doing."""
_SHORT_QUEUE_S = 0.001
_CONGESTIVE_LOSS = 0.45
_NOISE_PACKETS = 40
_MOST_SAMPLES = 32
_FLOOR_MEMORY_S = 30.0
_SETTLING_S = 0.5
"""After a change of route, until the other end and every relay have changed too."""


class _Floor:
    """The least of recent samples. It forgets, because routes change and clocks drift."""

    __slots__ = ("_next", "_since", "least")

    def __init__(self) -> None:
        self.least = self._next = inf
        self._since = -inf

    def excess(self, now: float, sample: float) -> float:
        if now - self._since > _FLOOR_MEMORY_S:
            self.least, self._next, self._since = self._next, inf, now
        self.least, self._next = min(self.least, sample), min(self._next, sample)
        return sample - self.least


class Window:
    def __init__(self, priority: int) -> None:
        bulk = priority == Priority.BULK
        self.packets = 32 if bulk else 128
        # Bulk tolerates the shorter queue, so it gives way to everything else.
        self._most = MOST_PACKETS // 2 if bulk else MOST_PACKETS
        self._allowed_s = 0.004 if bulk else 0.015
        self._starting = True
        self._round_trip, self._one_way = _Floor(), _Floor()
        self._polled_at = -inf
        self._round_end = self._known = self._missed = 0
        self._queues_s: list[float] = []
        self._noise = 0.0
        """The share lost while there was no queue."""
        self.rtt_s = 0.0
        self.limited = False
        """The network, and not the application, held the sender back in this round."""

    @property
    def packets_per_s(self) -> float:
        """Spreads a window over a long round trip. On a short one it is no limit."""
        if not 0 < self._round_trip.least < inf:
            return inf
        return self.packets / self._round_trip.least * (2 if self._starting else 1.2)

    def follow_route(self, rerouted_at: float, polled_at: float) -> None:
        """Before `on_ack`. A longer way must not pass for a queue, so its floors start afresh."""
        moments = (rerouted_at, rerouted_at + _SETTLING_S)
        if any(self._polled_at < moment <= polled_at for moment in moments):
            self._round_trip, self._one_way = _Floor(), _Floor()
            self._queues_s, self._starting = [], True
        self._polled_at = max(self._polled_at, polled_at)

    def on_ack(self, now: float, rtt_s: float, ack: wire.Ack, tally: int) -> None:
        self.rtt_s += (rtt_s - self.rtt_s) / 4 if self.rtt_s else rtt_s
        # The one-way time is off by the difference between the clocks, which its floor cancels.
        one_way_s = self._one_way.excess(now, (ack.arrived_us - ack.echo_us) / 1e6)
        self._queues_s.append(min(one_way_s, self._round_trip.excess(now, rtt_s)))
        if ack.tally < self._round_end and len(self._queues_s) < _MOST_SAMPLES:
            return
        carried, lost = ack.known - self._known, ack.missed - self._missed
        if self.limited and carried > 0:
            size = self._next_size(carried, lost)
            self._starting &= size >= 2 * self.packets
            self.packets = int(max(_LEAST_PACKETS, min(self._most, ack.room, size)))
        self._round_end, self._known, self._missed = tally + 1, ack.known, ack.missed
        self._queues_s, self.limited = [], False

    def _next_size(self, carried: int, lost: int) -> float:
        least_s, usual_s = min(self._queues_s), median_high(self._queues_s)
        expected = self._noise * carried
        if lost > 4 + _CONGESTIVE_LOSS * carried:
            return self.packets * max(0.25, 1 - lost / carried)
        if usual_s < _SHORT_QUEUE_S:
            self._noise += (max(0, lost) - expected) / (carried + _NOISE_PACKETS)
        elif lost > expected + 2 * sqrt(expected):
            return self.packets * 0.75
        if least_s > self._allowed_s:
            base_s = self._round_trip.least
            size = self.packets * max(0.5, (base_s + self._allowed_s) / (base_s + least_s))
            return max(size, min(self.packets, _LEAST_BY_DELAY))
        if self._starting and usual_s < self._allowed_s:
            return self.packets * 2
        return self.packets + max(1, self.packets / 8)

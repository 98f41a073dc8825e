"""How many packets may be on their way to one follower, and how fast they may leave.

Random loss is ordinary here, so it cannot be the sign of congestion that it is to TCP. The sign
is delay: the window grows while the round trip stays near the least ever seen, and shrinks in
proportion when a queue builds. That also keeps the queue short for the edits that share it.
Loss counts only if it rises when there is some queue, or is beyond what a bad radio explains.
"""

from math import inf, sqrt
from statistics import median_high

from transport.interface import Priority
from transport.protocol import wire

MOST_PACKETS = 2048
_LEAST_PACKETS = 3
_SHORT_QUEUE_S = 0.001
_CONGESTIVE_LOSS = 0.45
_BASE_MEMORY_S = 30.0
_NOISE_PACKETS = 40
_MOST_SAMPLES = 32


class Window:
    def __init__(self, priority: int) -> None:
        bulk = priority == Priority.BULK
        self.packets = 32 if bulk else 128
        # Bulk tolerates the shorter queue, so it gives way to everything else.
        self._queue_s = 0.004 if bulk else 0.015
        self._starting = True
        self._base_s = self._next_base_s = inf
        self._base_at = -inf
        self._round_end = self._known = self._missed = 0
        self._rtts: list[float] = []
        self._noise = 0.0
        """The share lost while there was no queue."""
        self.rtt_s = 0.0
        self.limited = False
        """The network, and not the application, held the sender back in this round."""

    @property
    def packets_per_s(self) -> float:
        """Spreads a window over a long round trip. On a short one it is no limit."""
        if not 0 < self._base_s < inf:
            return inf
        return self.packets / self._base_s * (2 if self._starting else 1.2)

    def on_ack(self, now: float, rtt_s: float, ack: wire.Ack, tally: int) -> None:
        self.rtt_s += (rtt_s - self.rtt_s) / 4 if self.rtt_s else rtt_s
        if now - self._base_at > _BASE_MEMORY_S:
            self._base_s, self._next_base_s, self._base_at = self._next_base_s, inf, now
        self._base_s = min(self._base_s, rtt_s)
        self._next_base_s = min(self._next_base_s, rtt_s)
        self._rtts.append(rtt_s)
        if ack.tally < self._round_end and len(self._rtts) < _MOST_SAMPLES:
            return
        carried, lost = ack.known - self._known, ack.missed - self._missed
        if self.limited and carried > 0:
            size = self._next_size(carried, lost)
            self._starting &= size >= 2 * self.packets
            self.packets = int(min(MOST_PACKETS, max(_LEAST_PACKETS, size)))
        self._round_end, self._known, self._missed = tally + 1, ack.known, ack.missed
        self._rtts, self.limited = [], False

    def _next_size(self, carried: int, lost: int) -> float:
        base_s, least_s, usual_s = self._base_s, min(self._rtts), median_high(self._rtts)
        if lost > 4 + _CONGESTIVE_LOSS * carried:
            return self.packets * max(0.25, 1 - lost / carried)
        if least_s > base_s + self._queue_s:
            return self.packets * max(0.5, (base_s + self._queue_s) / least_s)
        expected = self._noise * carried
        if usual_s < base_s + _SHORT_QUEUE_S:
            self._noise += (max(0, lost) - expected) / (carried + _NOISE_PACKETS)
        elif lost > expected + 2 * sqrt(expected):
            return self.packets * 0.75
        if self._starting and usual_s < base_s + self._queue_s:
            return self.packets * 2
        return self.packets + max(1, self.packets / 8)

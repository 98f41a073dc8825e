"""How many packets may be on their way to one follower.

Random loss is ordinary here, so it cannot be the sign of congestion that it is to TCP. The sign
is delay: the window grows while the round trip stays near the least ever seen, and shrinks in
proportion when a queue builds. That also keeps the queue short for the edits that share it.
Only loss beyond what a bad radio link explains cuts the window, for queues too shallow to show.
"""

from math import inf

from transport.interface import Priority

MOST_PACKETS = 2048
_CONGESTIVE_LOSS = 0.4
_BASE_MEMORY_S = 30.0


class Window:
    __slots__ = (
        "_base_at", "_base_s", "_least", "_next_base_s", "_queue_s", "_round_end", "_round_rtt_s",
        "_round_start", "_starting", "limited", "lost", "packets", "rtt_s",
    )  # fmt: skip

    def __init__(self, priority: int) -> None:
        bulk = priority == Priority.BULK
        self.packets = 32 if bulk else 128
        self._least = 4 if bulk else 16
        # Bulk tolerates the shorter queue, so it gives way to everything else.
        self._queue_s = 0.004 if bulk else 0.015
        self._starting = True
        self._base_s = self._next_base_s = self._round_rtt_s = inf
        self._base_at = -inf
        self._round_start = self._round_end = 0
        self.rtt_s = 0.0
        self.limited = False
        """The window, and not the application, held the sender back in this round."""
        self.lost = 0

    def on_ack(self, now: float, rtt_s: float, seen: int, sent: int) -> None:
        self.rtt_s += (rtt_s - self.rtt_s) / 4 if self.rtt_s else rtt_s
        if now - self._base_at > _BASE_MEMORY_S:
            self._base_s, self._next_base_s, self._base_at = self._next_base_s, inf, now
        self._base_s = min(self._base_s, rtt_s)
        self._next_base_s = min(self._next_base_s, rtt_s)
        self._round_rtt_s = min(self._round_rtt_s, rtt_s)
        if seen <= self._round_end:
            return
        if self.limited:
            self._adjust(seen - self._round_start)
        self._round_start, self._round_end = seen, sent
        self._round_rtt_s, self.lost, self.limited = inf, 0, False

    def _adjust(self, carried: int) -> None:
        allowed_s = self._base_s * 1.1 + self._queue_s
        if self.lost > 4 + _CONGESTIVE_LOSS * carried:
            self._starting, size = False, self.packets * 0.6
        elif self._round_rtt_s > allowed_s:
            self._starting, size = False, self.packets * max(0.5, allowed_s / self._round_rtt_s)
        elif self._starting and self._round_rtt_s < allowed_s - self._queue_s / 2:
            size = self.packets * 2
        else:
            size = self.packets + max(1, self.packets / 8)
        self.packets = int(min(MOST_PACKETS, max(self._least, size)))

"""Keeps edits quick on a link that video overflows.

A full queue drops a packet and its spare copy alike, and makes a NACK slow. So a small edit's
parity is sent again, each time that the queue may have moved.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from transport.protocol.clock import CoreClock, Timer

OVERFLOW_S = 20.0
"""For how long a sign of a narrow link is believed."""
_OVERFLOW_RUN = 3
_REPEATS, _REPEAT_S = 2, 0.005
_MOST_BYTES, _MOST_PACKETS = 800, 4


def shows_overflow(lost: Sequence[int]) -> bool:
    """Several packets lost in a row suggest a narrow link, not a noisy one."""
    ends = zip(lost, lost[_OVERFLOW_RUN - 1 :], strict=False)
    return any(last - first < _OVERFLOW_RUN for first, last in ends)


class RepeatedParity:
    def __init__(self, clock: CoreClock, send_parity: Callable[[range], None]) -> None:
        self._send_parity = send_parity
        self._timer = Timer(clock, self._on_timer)
        self._numbers, self._left = range(0), 0

    def plan(self, packets: Sequence[bytes], end: int) -> None:
        """Cover the packets just sent, numbered up to `end`, with any still being covered."""
        if sum(map(len, packets)) <= _MOST_BYTES:
            first = self._numbers.start if self._left else end - len(packets)
            self._numbers, self._left = range(max(first, end - _MOST_PACKETS), end), _REPEATS
            self._timer.within(_REPEAT_S)

    def close(self) -> None:
        self._timer.close()
        self._send_parity = lambda _: None

    def _on_timer(self) -> None:
        self._left -= 1
        self._send_parity(self._numbers)
        if self._left:
            self._timer.after(_REPEAT_S)

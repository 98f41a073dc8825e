"""The small picture leaves a packet at a time, evenly spaced.

It is for narrow links, whose queues may hold only a packet or two. Sent in one burst, a key frame
would overflow such a queue every time, and the picture would never start.
"""

import asyncio
from collections import deque
from collections.abc import Callable

_SLICE_BYTES = 1000
_MOST_SLICES = 255
_HEADROOM = 2
"""Slices leave at this many times the picture's own bit rate."""
_BACKLOG_S = 0.5


class Pacer:
    """Each slice starts with its payload's serial number, its place, and how many there are."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[bytes] = deque()
        self._serial = 0
        self._bytes_per_s = 1.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, payload: bytes, bits_per_s: int) -> None:
        starts = range(0, len(payload), _SLICE_BYTES)
        if len(starts) > _MOST_SLICES:
            return
        self._serial = (self._serial + 1) % 256
        for place, start in enumerate(starts):
            header = bytes([self._serial, place, len(starts)])
            self._waiting.append(header + payload[start : start + _SLICE_BYTES])
        backlog = sum(map(len, self._waiting))
        self._bytes_per_s = max(_HEADROOM * bits_per_s / 8, backlog / _BACKLOG_S)
        if self._timer is None:
            self._send_due(self._loop.time())

    def _send_due(self, due: float) -> None:
        self._timer = None
        while self._waiting:
            data = self._waiting.popleft()
            self._send(data)
            due += len(data) / self._bytes_per_s
            if due > self._loop.time():
                self._timer = self._loop.call_at(due, self._send_due, due)
                return


class Reassembler:
    """Slices come in order or not at all, so one that is missing spoils just its own payload."""

    def __init__(self) -> None:
        self._serial = -1
        self._slices: list[bytes] = []

    def add(self, data: bytes) -> bytes | None:
        """The payload that this slice completes, if any."""
        if not 3 < len(data) <= 3 + _SLICE_BYTES:
            return None
        serial, place, count = data[:3]
        if place == 0:
            self._serial, self._slices = serial, []
        if (serial, place) != (self._serial, len(self._slices)):
            return None
        self._slices.append(data[3:])
        return b"".join(self._slices) if len(self._slices) == count else None

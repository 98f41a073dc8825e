"""Lets an event loop that has nothing else to do read the sockets itself.

Waking the network's thread, only for it to wake the loop, doubles the cost of a message. So while
messages flow the loop takes over the reading, and the thread merely looks in. The first datagram
that is left waiting gives the job back to the thread.
"""

from __future__ import annotations

import asyncio
import select
import sys
from collections.abc import Callable, Sequence
from math import inf

from transport.sockets.udp import UdpSocket

LOOK_IN_S = 0.02
_LEASE_S = 0.25
_STREAK = 16
"""Deliveries in a row, each soon after the last. An idle team never has so many."""
_LATE_S = 0.004
_BARRED_S = 1.0


class Shortcut:
    def __init__(self, loop: asyncio.AbstractEventLoop, on_readable: Callable[[], None]) -> None:
        self._loop, self._on_readable = loop, on_readable
        self.open_until = self._barred_until = self._offered_at = -inf
        self._streak = 0
        self._reading = False
        self._sockets: dict[int, UdpSocket] = {}
        self._epoll = None
        # The window's loop has painting to do. Only Linux tells how long a datagram waited.
        if sys.platform == "linux" and type(loop) is asyncio.SelectorEventLoop:
            self._epoll = select.epoll()

    def watch(self, sockets: Sequence[UdpSocket]) -> None:
        """The system itself forgets those that were closed."""
        if self._epoll:
            for udp in set(sockets).difference(self._sockets.values()):
                self._epoll.register(udp.socket, select.EPOLLIN)
            self._sockets = {udp.socket.fileno(): udp for udp in sockets}

    def ready(self) -> list[UdpSocket]:
        found: list[tuple[int, int]] = self._epoll.poll(0, 16) if self._epoll else []
        return [udp for each, _ in found if (udp := self._sockets.get(each))]

    def offer(self, now: float) -> None:
        """Called on the loop, when it has been handed messages."""
        self._streak = self._streak + 1 if now - self._offered_at < _LEASE_S / 4 else 0
        self._offered_at = now
        if self._epoll and self._streak >= _STREAK and now > self._barred_until:
            self.open_until = now + _LEASE_S
            if not self._reading:
                self._reading = True
                self._loop.add_reader(self._epoll.fileno(), self._on_readable)

    def judge(self, now: float, arrived: float) -> None:
        if now - arrived > _LATE_S:
            self.open_until, self._barred_until = -inf, now + _BARRED_S

    def withdraw(self) -> None:
        """Called on the loop."""
        if self._epoll and self._reading:
            self._reading = False
            self._loop.remove_reader(self._epoll.fileno())

    def close(self) -> None:
        if self._epoll:
            self._epoll.close()
            self._epoll = None

"""The addresses that a user typed, and the IP addresses that each stands for."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Callable
from functools import partial

from transport.interface import Address
from transport.sockets.interfaces import parse_ip

_LOOK_UP_EVERY_S = 10.0
_ADDRESSES_PER_NAME = 8
"""The latest. A name on a home line may stand for a new one every day."""


def look_up(name: Address, stop: threading.Event, found: Callable[[Address], None]) -> None:
    """Keep resolving a name, whose addresses may come and go. It blocks, so it needs a thread."""
    while not stop.is_set():
        with contextlib.suppress(OSError, UnicodeError):
            for *_, address in socket.getaddrinfo(*name, type=socket.SOCK_DGRAM):
                found((str(address[0]), name[1]))
        stop.wait(_LOOK_UP_EVERY_S)


class TypedAddresses:
    def __init__(
        self, give: Callable[[Address], None], withdraw: Callable[[Address], None]
    ) -> None:
        self._give, self._withdraw = give, withdraw
        self._meanings: dict[Address, list[Address]] = {}
        self._look_ups: dict[Address, threading.Event] = {}
        self._lock = threading.RLock()

    def __contains__(self, address: Address) -> bool:
        with self._lock:
            return any(address in each for each in self._meanings.values())

    def add(self, typed: Address, may_look_up: bool) -> bool:
        """Returns False for a name that may not be looked up."""
        host, port = typed
        ip = parse_ip("127.0.0.1" if host == "localhost" else host)
        if not (ip or may_look_up):
            return False
        with self._lock:
            self._meanings.setdefault(typed, [])
            if ip:
                self._on_found(typed, (str(ip), port))
            elif typed not in self._look_ups:
                stop = self._look_ups[typed] = threading.Event()
                work = partial(look_up, typed, stop, partial(self._on_found, typed))
                threading.Thread(target=work, name="muster-dns", daemon=True).start()
        return True

    def forget(self, typed: Address) -> None:
        with self._lock:
            if stop := self._look_ups.pop(typed, None):
                stop.set()
            self._drop(self._meanings.pop(typed, [typed]))

    def close(self) -> None:
        with self._lock:
            for stop in self._look_ups.values():
                stop.set()

    def _on_found(self, typed: Address, address: Address) -> None:
        with self._lock:
            if typed in self._meanings:  # or it was forgotten during the look-up
                known = [address, *(each for each in self._meanings[typed] if each != address)]
                self._meanings[typed] = known[:_ADDRESSES_PER_NAME]
                self._drop(known[_ADDRESSES_PER_NAME:])
                self._give(address)

    def _drop(self, addresses: list[Address]) -> None:
        for address in addresses:
            if address not in self:
                self._withdraw(address)

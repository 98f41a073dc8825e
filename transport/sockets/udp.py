"""One UDP socket that moves trains of datagrams in single calls, where the system allows it."""

from __future__ import annotations

import contextlib
import errno
import select
import selectors
import socket
import struct
import sys
import time
from itertools import groupby
from math import inf

from transport.endpoint import Arrival
from transport.interface import Address

LINUX = sys.platform == "linux"
_UDP_SEGMENT, _UDP_GRO = 103, 104
_SO_TIMESTAMPNS = 35
_IP_MTU_DISCOVER, _IP_PMTUDISC_DONT = 10, 0
_TIMESPEC = struct.Struct("ll")
_BUFFER_COST_BYTES = 2600
"""What a full datagram takes of a socket's buffer, with a margin."""
_TRAIN_DATAGRAMS = 44
"""As many of the largest datagrams as fit the 64 KB of one call."""
_BUFFER_BYTES = 4 << 20
_SIZE = struct.Struct("H")
_SELECT_LIMIT = 1024

_SystemAddress = Address | tuple[str, int, int, int]


def _for_system(address: Address) -> _SystemAddress:
    host, _, scope = address[0].partition("%")
    return host, address[1], 0, int(scope or 0)


def _from_system(host: str, port: int, _flow: int = 0, scope: int = 0) -> Address:
    return f"{host}%{scope}" if scope else host, port


def readable(sockets: list[socket.socket], timeout_s: float) -> list[socket.socket]:
    """`select` alone keeps time to better than a millisecond, but takes only low descriptors."""
    if sys.platform == "win32" or max(each.fileno() for each in sockets) < _SELECT_LIMIT:
        return select.select(sockets, [], [], timeout_s)[0]
    with selectors.PollSelector() as selector:
        for each in sockets:
            selector.register(each, selectors.EVENT_READ, each)
        return [key.data for key, _ in selector.select(timeout_s)]


class UdpSocket:
    def __init__(self, address: Address, *, shared: bool = False) -> None:
        self._ipv6 = ":" in address[0]
        self.socket = socket.socket(
            socket.AF_INET6 if self._ipv6 else socket.AF_INET, socket.SOCK_DGRAM
        )
        try:
            if self._ipv6:
                self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            self.socket.setblocking(False)
            if shared:
                self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                if not LINUX:
                    self._try_named("SO_REUSEPORT")
            else:  # Windows would let a socket on one address take the port of one on all
                self._try_named("SO_EXCLUSIVEADDRUSE")
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                # Linux gives what it can. macOS refuses a size that it will not give in full.
                size = _BUFFER_BYTES
                while size > 1 << 16 and not self.try_option(socket.SOL_SOCKET, option, size):
                    size //= 2
            granted = self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
            self.buffer_packets = granted // _BUFFER_COST_BYTES
            if LINUX:
                self.try_option(socket.IPPROTO_UDP, _UDP_GRO, 1)
                self.try_option(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
                # As elsewhere, let routers split a datagram: their refusals are often filtered.
                self.try_option(socket.IPPROTO_IP, _IP_MTU_DISCOVER, _IP_PMTUDISC_DONT)
            self._segments = LINUX and self.try_option(socket.IPPROTO_UDP, _UDP_SEGMENT, 0)
            self.socket.bind(_for_system(address) if self._ipv6 else address)
        except OSError:
            self.socket.close()
            raise

    def try_option(self, level: int, option: int, value: int | bytes) -> bool:
        with contextlib.suppress(OSError):
            self.socket.setsockopt(level, option, value)
            return True
        return False

    def _try_named(self, name: str) -> None:
        if (option := getattr(socket, name, None)) is not None:
            self.try_option(socket.SOL_SOCKET, option, 1)

    def connect(self, to: Address) -> None:
        self.socket.connect(_for_system(to) if self._ipv6 else to)

    def read(self, arrivals: list[Arrival], most: int) -> None:
        """Append what has arrived, up to about `most` datagrams."""
        wall_ahead_s = time.time() - time.perf_counter()
        try:
            while most > 0:
                most -= 1
                if sys.platform == "win32" or not LINUX:
                    data, source = self.socket.recvfrom(2048)
                    arrivals.append(((data,), _from_system(*source), inf))
                    continue
                data, notes, _, source = self.socket.recvmsg(65_535, 64)
                train, arrived = [data], inf
                for level, _, note in notes:
                    if level == socket.IPPROTO_UDP:
                        size = int.from_bytes(note, sys.byteorder)
                        train = [data[at : at + size] for at in range(0, len(data), size)]
                        most -= len(train)
                    elif len(note) == _TIMESPEC.size:
                        seconds, nanoseconds = _TIMESPEC.unpack(note)
                        arrived = seconds + nanoseconds / 1e9 - wall_ahead_s
                arrivals.append((train, _from_system(*source) if self._ipv6 else source, arrived))
        except OSError:
            pass  # drained, or Windows reporting that an earlier datagram found nobody

    def write(self, datagrams: list[bytes], to: Address) -> None:
        address = _for_system(to) if self._ipv6 else to
        if len(datagrams) < 4 or not self._segments:
            for datagram in datagrams:
                self.socket.sendto(datagram, address)
            return
        for size, run in groupby(datagrams, key=len):
            alike = list(run)
            for at in range(0, len(alike), _TRAIN_DATAGRAMS):
                self._write_train(alike[at : at + _TRAIN_DATAGRAMS], size, address)

    def _write_train(self, train: list[bytes], size: int, address: _SystemAddress) -> None:
        if sys.platform != "win32" and len(train) > 1 and self._segments:
            try:
                control = [(socket.IPPROTO_UDP, _UDP_SEGMENT, _SIZE.pack(size))]
                self.socket.sendmsg(train, control, 0, address)
                return
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.EIO, errno.EMSGSIZE):
                    raise
                self._segments = False  # a small MTU, or a device that cannot
        for datagram in train:
            self.socket.sendto(datagram, address)

"""One UDP socket that moves trains of datagrams in single calls, where the system allows it."""

from __future__ import annotations

import contextlib
import errno
import socket
import struct
import sys
from itertools import groupby

from transport.endpoint import Arrival
from transport.interface import Address

LINUX = sys.platform == "linux"
_UDP_SEGMENT, _UDP_GRO = 103, 104
_TRAIN_DATAGRAMS = 44
"""As many of the largest datagrams as fit the 64 KB of one call."""
_BUFFER_BYTES = 4 << 20
_SIZE = struct.Struct("H")


class UdpSocket:
    def __init__(self, address: Address, *, shared: bool = False) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self.socket.setblocking(False)
            if shared:
                self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                if not LINUX and hasattr(socket, "SO_REUSEPORT"):
                    self.try_option(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                self.try_option(socket.SOL_SOCKET, option, _BUFFER_BYTES)
            self._coalesces = LINUX and self.try_option(socket.IPPROTO_UDP, _UDP_GRO, 1)
            self._segments = LINUX and self.try_option(socket.IPPROTO_UDP, _UDP_SEGMENT, 0)
            self.socket.bind(address)
        except OSError:
            self.socket.close()
            raise

    def try_option(self, level: int, option: int, value: int | bytes) -> bool:
        with contextlib.suppress(OSError):
            self.socket.setsockopt(level, option, value)
            return True
        return False

    def read(self, arrivals: list[Arrival], most: int) -> None:
        """Append what has arrived, up to about `most` datagrams."""
        try:
            while most > 0:
                most -= 1
                if not self._coalesces:
                    data, source = self.socket.recvfrom(2048)
                    arrivals.append(((data,), source))
                    continue
                data, control, _, source = self.socket.recvmsg(65_535, 32)
                if control:
                    size = int.from_bytes(control[0][2], sys.byteorder)
                    train = [data[at : at + size] for at in range(0, len(data), size)]
                    most -= len(train)
                    arrivals.append((train, source))
                else:
                    arrivals.append(((data,), source))
        except OSError:
            pass  # drained, or Windows reporting that an earlier datagram found nobody

    def write(self, datagrams: list[bytes], address: Address) -> None:
        if len(datagrams) < 4 or not self._segments:
            for datagram in datagrams:
                self.socket.sendto(datagram, address)
            return
        for size, run in groupby(datagrams, key=len):
            alike = list(run)
            for at in range(0, len(alike), _TRAIN_DATAGRAMS):
                self._write_train(alike[at : at + _TRAIN_DATAGRAMS], size, address)

    def _write_train(self, train: list[bytes], size: int, address: Address) -> None:
        if len(train) > 1 and self._segments:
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

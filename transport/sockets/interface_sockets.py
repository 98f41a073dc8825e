"""What is open on one interface: its multicast memberships, and a socket to send by."""

from __future__ import annotations

import socket
import struct
from collections import Counter
from collections.abc import Collection

from transport.interface import Address
from transport.protocol.wire import MULTICAST_PORT
from transport.sockets import udp
from transport.sockets.interfaces import Interface
from transport.sockets.udp import UdpSocket

_IP_MULTICAST_ALL, _IPV6_MULTICAST_ALL = 49, 29
_IPV6_GROUP_PREFIX = "ff12::4d75:"
"""Link-local scope. The last 32 bits are the IPv4 group's."""


def tie(sock: socket.socket, interface: Interface) -> bool:
    """Keep a socket to one interface whatever the routes say, where the system can."""
    option = getattr(socket, "SO_BINDTODEVICE", None)
    if not udp.LINUX or option is None:
        return False
    try:
        sock.setsockopt(socket.SOL_SOCKET, option, interface.name.encode())
    except OSError:
        return False
    return True


class InterfaceSockets:
    def __init__(self, interface: Interface, sender: UdpSocket, tied: bool) -> None:
        self.interface, self.sender, self.tied = interface, sender, tied
        self.listener: UdpSocket | None = None
        self._groups: set[Address] = set()
        self._scope = interface.ip.partition("%")[2]
        if interface.ipv6:
            self._level, self._where = socket.IPPROTO_IPV6, struct.pack("I", int(self._scope))
            self._join, self._leave = socket.IPV6_JOIN_GROUP, socket.IPV6_LEAVE_GROUP
            self._via, self._echo = socket.IPV6_MULTICAST_IF, socket.IPV6_MULTICAST_LOOP
        else:
            self._level, self._where = socket.IPPROTO_IP, socket.inet_aton(interface.ip)
            self._join, self._leave = socket.IP_ADD_MEMBERSHIP, socket.IP_DROP_MEMBERSHIP
            self._via, self._echo = socket.IP_MULTICAST_IF, socket.IP_MULTICAST_LOOP

    def group(self, group: Address) -> Address:
        """As this interface writes it."""
        host, port = group
        return (f"{_IPV6_GROUP_PREFIX}{host}%{self._scope}", port) if self._scope else group

    def aim(self, echo: bool) -> bool:
        """Make the sender's multicast leave here, and with `echo` reach this machine too."""
        self.sender.try_option(self._level, self._echo, echo or not udp.LINUX)
        return self.sender.try_option(self._level, self._via, self._where)

    def listen(self, groups: Collection[Address], refused: Counter[str]) -> None:
        refusal = f"multicast on {self.interface.name}"
        try:
            if groups and self.listener is None:
                self.listener = self._open_listener()
        except OSError:
            refused[refusal] += 1
        if self.listener is None:
            return
        # Those left go first, to make room. Those joined go most important first.
        changes = [(self._leave, group) for group in self._groups.difference(groups)]
        changes += [(self._join, group) for group in groups if group not in self._groups]
        for option, group in changes:
            host = self.group(group)[0].partition("%")[0]
            request = socket.inet_pton(self.listener.socket.family, host) + self._where
            if not self.listener.try_option(self._level, option, request):
                refused[refusal] += 1
        self._groups = set(groups)

    def _open_listener(self) -> UdpSocket:
        ipv6 = self.interface.ipv6
        listener = UdpSocket(("::" if ipv6 else "", MULTICAST_PORT), shared=True)
        if udp.LINUX:  # or it would hear every group that any socket on the machine has joined
            listener.try_option(self._level, _IPV6_MULTICAST_ALL if ipv6 else _IP_MULTICAST_ALL, 0)
            tie(listener.socket, self.interface)
        return listener

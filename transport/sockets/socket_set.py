"""The sockets of one network, and which of them each datagram leaves by.

Each interface has a socket that listens for multicast. Everything is sent from a unicast port, so
a datagram's source is where to answer. Unconfined, one socket holds that port and the system
routes. Confined, each chosen interface has its own, tied to it, and nothing else is opened.
"""

from __future__ import annotations

import contextlib
import errno
import socket
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

from transport.endpoint import Arrival
from transport.interface import Address, NetworkError
from transport.protocol.context import Outgoing
from transport.protocol.wire import MULTICAST_PORT
from transport.sockets.interface_sockets import InterfaceSockets, tie
from transport.sockets.interfaces import Interface, parse_ip
from transport.sockets.udp import UdpSocket

_REMEMBERED_ROUTES = 4096
_READ_DATAGRAMS = 4096


class SocketSet:
    def __init__(
        self, port: int, confined: bool, everywhere: Collection[Address], refused: Counter[str]
    ) -> None:
        """Multicast to the groups in `everywhere` leaves by every interface, members or not."""
        self.port, self._everywhere, self._refused = port, everywhere, refused
        self._nics: dict[Interface, InterfaceSockets] = {}
        self._groups: Collection[Address] = ()
        self.route = lru_cache(_REMEMBERED_ROUTES)(self._choose_route)
        """The socket to send to a host by. None if that would leave the chosen interfaces."""
        self._member_hosts: frozenset[str] = frozenset()
        self._with_members: list[tuple[InterfaceSockets, bool]] = []
        self._aimed: dict[UdpSocket, tuple[InterfaceSockets, bool]] = {}
        self._confined = confined
        self._wildcards: dict[bool, UdpSocket] = {}
        """Unconfined: the socket for IPv4, and once needed the one for IPv6."""
        self.listeners: list[UdpSocket] = []
        self.senders: list[UdpSocket] = []
        self.by_socket: dict[socket.socket, UdpSocket] = {}
        """Both kinds. It is replaced and never altered, so a thread may wait on it unlocked."""
        self.on_change: Callable[[], None] = lambda: None
        """Told when a socket has been opened or closed."""
        if not 0 <= port <= 65_535 or port == MULTICAST_PORT:
            raise NetworkError(
                f"{port} is not a port that Muster can use. Choose another, up to 65535."
            )
        if not confined:
            self._wildcard(ipv6=False)

    @property
    def interfaces(self) -> list[Interface]:
        return list(self._nics)

    def is_local(self, host: str) -> bool:
        """Whether a host is on one of this machine's subnets."""
        ip = parse_ip(host)
        if ip is None or ip.is_loopback or "%" in host:
            return True
        return any(each.is_on_link(ip) for each in self._nics)

    def __iter__(self) -> Iterator[InterfaceSockets]:
        return iter(self._nics.values())

    def use(self, interfaces: list[Interface]) -> None:
        for interface in [each for each in self._nics if each not in interfaces]:
            nic = self._nics.pop(interface)
            for udp in (nic.listener, nic.sender):
                if udp is not None and udp not in self._wildcards.values():
                    udp.socket.close()
        self.route.cache_clear()
        self._aimed.clear()
        failures = []
        for interface in [each for each in interfaces if each not in self._nics]:
            try:
                sender = (
                    self._bind(interface.ip) if self._confined else self._wildcard(interface.ipv6)
                )
            except NetworkError as error:
                failures.append(error)
                continue
            tied = self._confined and tie(sender.socket, interface)
            self._nics[interface] = InterfaceSockets(interface, sender, tied)
        self.listen(self._groups)
        self._find_members()
        if failures:
            raise failures[0]

    def listen(
        self, groups: Collection[Address], among: Iterable[InterfaceSockets] | None = None
    ) -> None:
        self._groups = groups
        for nic in self if among is None else among:
            nic.listen(groups, self._refused)
        self._list_sockets()

    def set_members(self, hosts: Iterable[str]) -> None:
        self._member_hosts = frozenset(hosts)
        self._find_members()

    def send(self, outgoing: list[Outgoing]) -> int:
        """Returns the bytes sent."""
        sent = 0
        for address, datagrams in outgoing:
            if address[1] != MULTICAST_PORT or not address[0].startswith("239."):
                sent += self._write(self.route(address[0]), datagrams, address)
                continue
            nics = self._with_members
            if address in self._everywhere:
                # Peers on this machine meet on loopback, when it is in use.
                alone = not any(each.loopback for each in self._nics)
                nics = [(nic, alone or nic.interface.loopback) for nic in self._nics.values()]
            for nic, echo in nics:
                if self._aim(nic, echo):
                    sent += self._write(nic.sender, datagrams, nic.group(address))
        return sent

    def read(self, ready: Collection[UdpSocket]) -> list[Arrival]:
        unicast: list[Arrival] = []
        for udp in self.senders:
            if udp in ready:
                udp.read(unicast, _READ_DATAGRAMS)
        # Unicast often speaks of multicast sent just before it, so that is read last and taken
        # first. Otherwise a packet still in its socket would look lost.
        multicast: list[Arrival] = []
        for udp in self.listeners:
            if unicast or udp in ready:
                udp.read(multicast, _READ_DATAGRAMS)
        return multicast + unicast

    def close(self) -> None:
        self.use([])
        for udp in self._wildcards.values():
            udp.socket.close()

    def _wildcard(self, ipv6: bool) -> UdpSocket:
        if ipv6 not in self._wildcards:
            self._wildcards[ipv6] = self._bind("::" if ipv6 else "")
            self._list_sockets()
        return self._wildcards[ipv6]

    def _list_sockets(self) -> None:
        listeners = [nic.listener for nic in self if nic.listener]
        senders = [nic.sender for nic in self] if self._confined else [*self._wildcards.values()]
        if (listeners, senders) != (self.listeners, self.senders):
            self.listeners, self.senders = listeners, senders
            self.by_socket = {udp.socket: udp for udp in listeners + senders}
            self.on_change()

    def _bind(self, ip: str) -> UdpSocket:
        try:
            udp = UdpSocket((ip, self.port))
        except OSError as error:
            reason = "is in use" if error.errno == errno.EADDRINUSE else f"fails: {error.strerror}"
            raise NetworkError(f"Port {self.port} {reason}. Choose another.") from None
        self.port = udp.socket.getsockname()[1]
        return udp

    def _find_members(self) -> None:
        hosts = filter(None, map(parse_ip, self._member_hosts))
        homes = {host: [each for each in self._nics if each.is_on_link(host)] for host in hosts}
        # A member on no known subnet could be behind any of them.
        unplaced = not all(homes.values())
        self._with_members = [
            (nic, interface.loopback or interface.ip in self._member_hosts)
            for interface, nic in self._nics.items()
            if any(interface in each for each in homes.values())
            or (unplaced and not interface.loopback)
        ]

    def _aim(self, nic: InterfaceSockets, echo: bool) -> bool:
        udp = nic.sender
        if self._aimed.get(udp) != (nic, echo):
            if not nic.aim(echo):
                return False
            self._aimed[udp] = (nic, echo)
        return True

    def _choose_route(self, host: str) -> UdpSocket | None:
        ip = parse_ip(host)  # never a name, which `sendto` would stop to look up
        if ip is None:
            return None
        if not self._confined:
            with contextlib.suppress(NetworkError):
                return self._wildcard(ip.version == 6)
            return None
        nics = [nic for nic in self._nics.values() if nic.interface.ipv6 == (ip.version == 6)]
        near = [nic for nic in nics if nic.interface.is_on_link(ip)]
        routed = [nic for nic in nics if nic.tied and not nic.interface.loopback]
        elsewhere = ip.is_loopback or "%" in host
        return next((nic.sender for nic in near or ([] if elsewhere else routed)), None)

    def _write(self, udp: UdpSocket | None, datagrams: list[bytes], address: Address) -> int:
        if udp is None:
            self._refused["address outside the chosen interfaces"] += len(datagrams)
            return 0
        try:
            udp.write(datagrams, address)
        except (OSError, OverflowError, ValueError):
            self._refused["the system would not send it"] += 1
            return 0
        return sum(map(len, datagrams))

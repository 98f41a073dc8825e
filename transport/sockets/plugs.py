"""The sockets of one network, and which of them each datagram leaves by.

Each interface has a socket that listens for multicast. Everything is sent from a unicast port, so
a datagram's source is where to answer. Unconfined, one socket holds that port and the system
routes. Confined, each chosen interface has its own, tied to it, and nothing else is opened.
"""

from __future__ import annotations

import errno
import socket
from collections import Counter
from collections.abc import Collection, Iterable
from ipaddress import IPv4Address

from transport.interface import Address, NetworkError
from transport.protocol.station import Outgoing
from transport.protocol.wire import MULTICAST_PORT
from transport.sockets.interfaces import Interface
from transport.sockets.udp import LINUX, UdpSocket

_IP_MULTICAST_ALL = 49
_REMEMBERED_ROUTES = 4096


class _Plug:
    """What is open on one interface."""

    def __init__(self, interface: Interface, sender: UdpSocket, tied: bool) -> None:
        self.interface, self.sender, self.tied = interface, sender, tied
        self.packed_ip = interface.address.ip.packed
        self.groups: set[Address] = set()
        self.listener: UdpSocket | None = None

    def listen(self, groups: Collection[Address], refused: Counter[str]) -> None:
        try:
            if groups and self.listener is None:
                self.listener = UdpSocket(("", MULTICAST_PORT), shared=True)
                if LINUX:  # or it would hear every group that any socket on the machine has joined
                    self.listener.try_option(socket.IPPROTO_IP, _IP_MULTICAST_ALL, 0)
                    _tie(self.listener, self.interface)
        except OSError:
            refused[f"multicast on {self.interface.name}"] += 1
        if self.listener is None:
            return
        for group in self.groups.symmetric_difference(groups):
            option = socket.IP_ADD_MEMBERSHIP if group in groups else socket.IP_DROP_MEMBERSHIP
            request = socket.inet_aton(group[0]) + self.packed_ip
            if not self.listener.try_option(socket.IPPROTO_IP, option, request):
                refused[f"multicast on {self.interface.name}"] += 1
        self.groups = set(groups)


def _tie(udp: UdpSocket, interface: Interface) -> bool:
    name = interface.name.encode()
    return LINUX and udp.try_option(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, name)


class Plugs:
    def __init__(
        self, port: int, confined: bool, everywhere: Collection[Address], refused: Counter[str]
    ) -> None:
        """Multicast to the groups in `everywhere` leaves by every interface, members or not."""
        self.port, self._everywhere, self._refused = port, everywhere, refused
        self._plugs: dict[Interface, _Plug] = {}
        self._groups: Collection[Address] = ()
        self._routes: dict[str, UdpSocket | None] = {}
        self._member_hosts: frozenset[str] = frozenset()
        self._with_members: list[tuple[_Plug, bool]] = []
        self._aimed: dict[UdpSocket, tuple[_Plug, bool]] = {}
        self._anywhere = None if confined else self._bind("")

    @property
    def interfaces(self) -> list[Interface]:
        return list(self._plugs)

    def listeners(self) -> list[UdpSocket]:
        return [plug.listener for plug in self._plugs.values() if plug.listener]

    def senders(self) -> list[UdpSocket]:
        if self._anywhere:
            return [self._anywhere]
        return [plug.sender for plug in self._plugs.values()]

    def use(self, interfaces: list[Interface]) -> None:
        for interface in [each for each in self._plugs if each not in interfaces]:
            plug = self._plugs.pop(interface)
            for udp in (plug.listener, plug.sender):
                if udp is not None and udp is not self._anywhere:
                    udp.socket.close()
        self._routes, self._aimed = {}, {}
        try:
            for interface in [each for each in interfaces if each not in self._plugs]:
                sender = self._anywhere or self._bind(interface.ip)
                tied = sender is not self._anywhere and _tie(sender, interface)
                self._plugs[interface] = _Plug(interface, sender, tied)
        finally:
            self.listen(self._groups)
            self._find_members()

    def listen(self, groups: Collection[Address]) -> None:
        self._groups = groups
        for plug in self._plugs.values():
            plug.listen(groups, self._refused)

    def set_members(self, hosts: Iterable[str]) -> None:
        self._member_hosts = frozenset(hosts)
        self._find_members()

    def send(self, outgoing: list[Outgoing]) -> int:
        """Returns the bytes sent."""
        sent = 0
        for address, datagrams in outgoing:
            if address[1] != MULTICAST_PORT or not address[0].startswith("239."):
                sent += self._write(self._route(address[0]), datagrams, address)
                continue
            plugs = self._with_members
            if address in self._everywhere:
                # Peers on this machine meet on loopback, when it is in use.
                alone = not any(each.loopback for each in self._plugs)
                plugs = [(plug, alone or plug.interface.loopback) for plug in self._plugs.values()]
            for plug, echo in plugs:
                if self._aim(plug, echo):
                    sent += self._write(plug.sender, datagrams, address)
        return sent

    def close(self) -> None:
        self.use([])
        if self._anywhere:
            self._anywhere.socket.close()

    def _bind(self, ip: str) -> UdpSocket:
        try:
            udp = UdpSocket((ip, self.port))
        except OverflowError:
            raise NetworkError(f"{self.port} is not a port. Choose one up to 65535.") from None
        except OSError as error:
            reason = "is in use" if error.errno == errno.EADDRINUSE else f"fails: {error.strerror}"
            raise NetworkError(f"Port {self.port} {reason}. Choose another.") from None
        self.port = udp.socket.getsockname()[1]
        return udp

    def _find_members(self) -> None:
        hosts = [IPv4Address(host) for host in self._member_hosts]
        homes = {host: [each for each in self._plugs if each.is_on_link(host)] for host in hosts}
        # A member on no known subnet could be behind any of them.
        unplaced = not all(homes.values())
        self._with_members = [
            (plug, interface.loopback or interface.ip in self._member_hosts)
            for interface, plug in self._plugs.items()
            if any(interface in each for each in homes.values())
            or (unplaced and not interface.loopback)
        ]

    def _aim(self, plug: _Plug, echo: bool) -> bool:
        udp = plug.sender
        if self._aimed.get(udp) != (plug, echo):
            if not udp.try_option(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, plug.packed_ip):
                return False
            udp.try_option(socket.IPPROTO_IP, socket.IP_MULTICAST_LOOP, echo or not LINUX)
            self._aimed[udp] = (plug, echo)
        return True

    def _route(self, host: str) -> UdpSocket | None:
        if host not in self._routes:
            if len(self._routes) >= _REMEMBERED_ROUTES:
                self._routes.clear()
            self._routes[host] = self._choose_route(host)
        return self._routes[host]

    def _choose_route(self, host: str) -> UdpSocket | None:
        try:
            ip = IPv4Address(host)  # never a name, which `sendto` would stop to look up
        except ValueError:
            return None
        if self._anywhere:
            return self._anywhere
        plugs = self._plugs.values()
        near = [plug for plug in plugs if plug.interface.is_on_link(ip)]
        routed = [plug for plug in plugs if plug.tied and not plug.interface.loopback]
        return next((plug.sender for plug in near or ([] if ip.is_loopback else routed)), None)

    def _write(self, udp: UdpSocket | None, datagrams: list[bytes], address: Address) -> int:
        if udp is None:
            self._refused["address outside the chosen interfaces"] += len(datagrams)
            return 0
        try:
            udp.write(datagrams, address)
        except (OSError, OverflowError):
            self._refused["the system would not send it"] += 1
            return 0
        return sum(map(len, datagrams))

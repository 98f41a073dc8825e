"""The machine's network interfaces, as they are at this moment, and the forms of addresses.

An interface is used over IPv4 if it has an address of that kind, and over link-local IPv6 unless
a router gave it one. A link-local host is written with its interface's number, as in
`fe80::1%2`.
"""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, ip_address
from itertools import islice
from pathlib import Path

import psutil

from transport.interface import NetworkError

Ip = IPv4Address | IPv6Address


@dataclass(frozen=True)
class Interface:
    name: str
    address: IPv4Interface | IPv6Address

    @property
    def ip(self) -> str:
        return str(self.address.ip if isinstance(self.address, IPv4Interface) else self.address)

    @property
    def ipv6(self) -> bool:
        return self.address.version == 6

    @property
    def loopback(self) -> bool:
        return self.address.is_loopback

    def is_on_link(self, ip: Ip) -> bool:
        if isinstance(self.address, IPv4Interface):
            return ip in self.address.network
        return isinstance(ip, IPv6Address) and ip.scope_id == self.address.scope_id


def parse_ip(host: str) -> Ip | None:
    """None for a name, or for a link-local address on an interface that does not exist."""
    bare, _, scope = host.partition("%")
    with contextlib.suppress(ValueError, OSError):
        if scope and not (scope.isascii() and scope.isdigit()):
            scope = str(socket.if_nametoindex(scope))
        return ip_address(f"{bare}%{scope}" if scope else bare)
    return None


def _matches(wanted: str, interface: Interface) -> bool:
    """`lo` means loopback on every system, whatever it is called there."""
    return wanted == interface.name or (wanted == "lo" and interface.loopback)


def check_names(names: Sequence[str]) -> None:
    known = sorted(psutil.net_if_stats())
    for name in names:
        if name != "lo" and name not in known:
            raise NetworkError(
                f"There is no network interface named {name!r}. "
                f"This machine has: {', '.join(known)}."
            )


def usable_interfaces(names: Sequence[str] | None) -> list[Interface]:
    """Those that are up and have an address, among `names` if given. Loopback comes first."""
    states, found = psutil.net_if_stats(), []
    for name, addresses in psutil.net_if_addrs().items():
        if name in states and not states[name].isup:
            continue
        usable: list[IPv4Interface | IPv6Address] = [
            IPv4Interface(f"{each.address}/{each.netmask or 32}")
            for each in addresses
            if each.family == socket.AF_INET
        ]
        del usable[1:]
        # Where no router gives IPv4 addresses, some systems make one up and others do not.
        no_router = all(each.is_link_local for each in usable)
        # A bridge's ports have link-local addresses too, but their traffic is the bridge's.
        if no_router and not Path("/sys/class/net", name, "master").exists():
            hosts = [each.address for each in addresses if each.family == socket.AF_INET6]
            usable += islice(filter(None, (_link_local(host, name) for host in hosts)), 1)
        found += [Interface(name, address) for address in usable]
    chosen = [each for each in found if names is None or any(_matches(n, each) for n in names)]
    return sorted(filter(_is_ready, chosen), key=lambda each: (not each.loopback, each.name))


def _link_local(host: str, name: str) -> IPv6Address | None:
    bare = IPv6Address(host.partition("%")[0])
    if not bare.is_link_local:
        return None
    try:
        return IPv6Address(f"{bare}%{socket.if_nametoindex(name)}")
    except OSError:  # Windows shows an interface under one name, and numbers it under another
        import ifaddr

        numbers = (
            adapter.index
            for adapter in ifaddr.get_adapters()
            if any(each.is_IPv6 and IPv6Address(each.ip[0]) == bare for each in adapter.ips)
        )
        return next((IPv6Address(f"{bare}%{number}") for number in numbers if number), None)


def _is_ready(interface: Interface) -> bool:
    """A new IPv6 address cannot be used until the system has made sure that nobody else has it."""
    if not interface.ipv6:
        return True
    host, _, scope = interface.ip.partition("%")
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as trial:
        trial.bind((host, 0, 0, int(scope)))
        return True
    return False

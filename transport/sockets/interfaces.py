"""The machine's network interfaces, as they are at this moment."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface

import psutil

from transport.interface import NetworkError


@dataclass(frozen=True)
class Interface:
    name: str
    address: IPv4Interface

    @property
    def ip(self) -> str:
        return str(self.address.ip)

    @property
    def loopback(self) -> bool:
        return self.address.is_loopback

    def is_on_link(self, ip: IPv4Address) -> bool:
        return ip in self.address.network


def _matches(wanted: str, name: str, loopback: bool) -> bool:
    """`lo` means loopback on every system, whatever it is called there."""
    return wanted == name or (wanted == "lo" and loopback)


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
    states = psutil.net_if_stats()
    found = []
    for name, addresses in psutil.net_if_addrs().items():
        first = next((each for each in addresses if each.family == socket.AF_INET), None)
        if first is None or (name in states and not states[name].isup):
            continue
        interface = Interface(name, IPv4Interface(f"{first.address}/{first.netmask or 32}"))
        if names is None or any(_matches(each, name, interface.loopback) for each in names):
            found.append(interface)
    return sorted(found, key=lambda each: (not each.loopback, each.name))

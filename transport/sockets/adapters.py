"""What the system says of each interface, including those that Muster cannot or may not use."""

from __future__ import annotations

import contextlib
import re
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Interface

import psutil

from transport.sockets.interfaces import Interface, usable_interfaces
from transport.survey import Adapter

_VIRTUAL = re.compile(
    r"(docker|podman|br-|cni|lxc|lxd|veth|virbr|vmnet|vbox|u?tun|tap|wg|zt|ppp|ipsec|awdl|llw)"
    r"|.*(vpn|tailscale|wireguard|virtual|vmware)",
    re.IGNORECASE,
)


def list_adapters(names: Sequence[str] | None) -> list[Adapter]:
    usable = {each.name: each for each in reversed(usable_interfaces(None))}
    adapters = []
    for name, state in sorted(psutil.net_if_stats().items()):
        interface = usable.get(name)
        if "loopback" in state.flags or (interface and interface.loopback):
            continue
        adapter = Adapter(name, up=state.isup, chosen=names is None or name in names, mtu=state.mtu)
        adapter.virtual = "pointopoint" in state.flags or bool(_VIRTUAL.match(name))
        if interface:
            adapter.address = str(interface.address).partition("%")[0]
            if names is None:
                adapter.diverted_to = _diversion(interface, list(usable.values()))
        adapters.append(adapter)
    return adapters


def _diversion(interface: Interface, others: list[Interface]) -> str:
    """Connecting a UDP socket sends nothing, but has the system choose its route."""
    if not isinstance(interface.address, IPv4Interface) or interface.address.network.prefixlen > 29:
        return ""
    ours, subnet = int(interface.address.ip), interface.address.network
    beside = next(
        ip
        for ip in map(IPv4Address, (ours ^ 1, ours ^ 2))
        if ip not in (subnet.network_address, subnet.broadcast_address)
    )
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as trial:
        trial.connect((str(beside), 9))
        source = trial.getsockname()[0]
        return next((e.name for e in others if e.ip == source and not e.is_on_link(beside)), "")
    return ""

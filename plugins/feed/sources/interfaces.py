"""The addresses of this laptop to which MUSTER_INTERFACES confines a source."""

import os
import socket

import psutil

from live_objects import MusterError

HERE = "127.0.0.1"


def allowed_addresses() -> list[str]:
    """Empty if it is not set."""
    names = [name.strip() for name in os.environ.get("MUSTER_INTERFACES", "").split(",") if name]
    if not names:
        return []
    interfaces = psutil.net_if_addrs()
    held = (address for name in names for address in interfaces.get(name, ()))
    addresses = [address.address for address in held if address.family == socket.AF_INET]
    if "lo" in names and "lo" not in interfaces:  # other systems have other names for it
        addresses.append(HERE)
    if addresses:
        return addresses
    raise MusterError("No interface in MUSTER_INTERFACES has an IPv4 address.")


def outward(addresses: list[str]) -> list[str]:
    """Those that another machine could reach."""
    return [each for each in addresses if not each.startswith("127.") and each != "localhost"]

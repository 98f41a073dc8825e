"""Datagrams sent to a port of this laptop. Each holds one or more whole lines."""

import contextlib
import os
import re
import select
import socket
from collections import defaultdict
from collections.abc import Mapping

import psutil

from live_objects import MusterError
from plugins.feed.sources.relay import POLL_S, READ_BYTES, Publish, relay

_BUFFER_BYTES = 4 << 20
_DATAGRAMS_AT_ONCE = 2000


def open_udp(spec: str, options: Mapping[str, str]) -> Publish:
    found = re.fullmatch(r"udp:(?://)?(?:([^:]*):)?([0-9]{1,5})", spec)
    if not found or not 0 < int(found[2]) < 65_536:
        raise MusterError("Give the port to listen on, as udp:9870 or udp:ADDRESS:9870.")
    addresses = [found[1]] if found[1] else _allowed_addresses()
    return relay(f"UDP port {found[2]}", lambda: _Listener(addresses, int(found[2])), options)


def _allowed_addresses() -> list[str]:
    names = [name.strip() for name in os.environ.get("MUSTER_INTERFACES", "").split(",") if name]
    if not names:
        return [""]
    interfaces = psutil.net_if_addrs()
    held = (address for name in names for address in interfaces.get(name, ()))
    addresses = [address.address for address in held if address.family == socket.AF_INET]
    if "lo" in names and "lo" not in interfaces:  # other systems have other names for it
        addresses.append("127.0.0.1")
    if addresses:
        return addresses
    raise MusterError("No interface in MUSTER_INTERFACES has an IPv4 address.")


class _Listener:
    def __init__(self, addresses: list[str], port: int) -> None:
        self._sockets: list[socket.socket] = []
        try:
            for address in addresses:
                self._sockets.append(listener := socket.socket(type=socket.SOCK_DGRAM))
                with contextlib.suppress(OSError):  # macOS refuses what it will not give in full
                    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
                listener.setblocking(False)
                listener.bind((address, port))
        except OSError as error:
            self.close()
            raise MusterError(f"Cannot listen on UDP port {port}: {error.strerror}.") from None

    def read(self) -> Mapping[str, bytes]:
        lines: dict[str, list[bytes]] = defaultdict(list)
        for listener in select.select(self._sockets, [], [], POLL_S)[0]:
            with contextlib.suppress(BlockingIOError):
                for _ in range(_DATAGRAMS_AT_ONCE):
                    data, (host, _port) = listener.recvfrom(READ_BYTES)
                    lines[host].append(as_lines(data))
        return {host: b"".join(parts) for host, parts in lines.items()}

    def close(self) -> None:
        for listener in self._sockets:
            listener.close()


def as_lines(message: bytes) -> bytes:
    """A message as whole lines. One indented JSON object becomes one line."""
    message = message.strip(b"\0\r\n")
    if re.match(rb"\s*\{\s*\n", message):
        message = b" ".join(message.splitlines())
    return message + b"\n"

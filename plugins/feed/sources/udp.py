"""Datagrams sent to a port of this laptop. Anybody who can reach the port can add readings."""

import contextlib
import os
import re
import select
import socket
import sys
from collections import defaultdict
from collections.abc import Mapping

import psutil

from live_objects import MusterError
from plugins.feed.reading.context import ParseContext
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.relay import POLL_S, READ_BYTES, Publish, Relay

_BUFFER_BYTES = 4 << 20
_DATAGRAMS_AT_ONCE = 2000
_EVERYWHERE, _HERE = "0.0.0.0", "127.0.0.1"
_SO_MEMINFO, _DROPS = 55, slice(32, 36)  # Linux's, and where it counts what had no room


def open_udp(spec: str, options: Mapping[str, str]) -> Publish:
    found = re.fullmatch(r"udp:(?://)?(?:([^:]*):)?([0-9]{1,5})", spec)
    if not found or not 0 < int(found[2]) < 65_536:
        raise MusterError("Give the port to listen on, as udp:9870 or udp:ADDRESS:9870.")
    asked, port = found[1] or "", int(found[2])
    addresses = [asked]
    if asked in ("", _EVERYWHERE):
        addresses = _allowed_addresses() or [asked or _HERE]
    label = f"UDP port {port} (open to {_audience(addresses)})"
    hint = f". For devices on the network, give udp:{_EVERYWHERE}:{port}"
    demux = Demultiplexer(options, messages=True)
    return Relay(
        label + hint * (not asked and addresses == [_HERE]),
        lambda: _Listener(addresses, port, demux.context),
        demux,
        label=label,
    )


def _audience(addresses: list[str]) -> str:
    outward = [each for each in addresses if not each.startswith("127.") and each != "localhost"]
    if outward == [_EVERYWHERE]:
        return "anybody on any network"
    return f"anybody who can reach {', '.join(outward)}" if outward else "this laptop only"


def _allowed_addresses() -> list[str]:
    """Those of the interfaces in MUSTER_INTERFACES, if it is set."""
    names = [name.strip() for name in os.environ.get("MUSTER_INTERFACES", "").split(",") if name]
    if not names:
        return []
    interfaces = psutil.net_if_addrs()
    held = (address for name in names for address in interfaces.get(name, ()))
    addresses = [address.address for address in held if address.family == socket.AF_INET]
    if "lo" in names and "lo" not in interfaces:  # other systems have other names for it
        addresses.append(_HERE)
    if addresses:
        return addresses
    raise MusterError("No interface in MUSTER_INTERFACES has an IPv4 address.")


class _Listener:
    def __init__(self, addresses: list[str], port: int, context: ParseContext) -> None:
        self._context, self._dropped = context, 0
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

    def read(self) -> Received:
        datagrams: dict[str, list[bytes]] = defaultdict(list)
        for listener in select.select(self._sockets, [], [], POLL_S)[0]:
            with contextlib.suppress(BlockingIOError):
                for _ in range(_DATAGRAMS_AT_ONCE):
                    data, (host, _port) = listener.recvfrom(READ_BYTES)
                    datagrams[host].append(data)
        self._count_drops()
        return datagrams

    def _count_drops(self) -> None:
        if sys.platform != "linux":
            return
        with contextlib.suppress(OSError):
            infos = [each.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36) for each in self._sockets]
            dropped = sum(int.from_bytes(info[_DROPS], sys.byteorder) for info in infos)
            if dropped > self._dropped:
                why = "they came faster than they could be read"
                self._context.tally("datagram{s} lost", dropped - self._dropped, why)
            self._dropped = dropped

    def close(self) -> None:
        for listener in self._sockets:
            listener.close()

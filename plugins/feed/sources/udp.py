"""Datagrams sent to a port of this laptop. Anybody who can reach the port can add readings."""

import contextlib
import re
import select
import socket
import sys
from collections import defaultdict
from collections.abc import Mapping

from live_objects import MusterError
from plugins.feed.reading.context import ParseContext
from plugins.feed.sources.decoder import Decoder
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.interfaces import HERE, allowed_addresses, outward
from plugins.feed.sources.relay import POLL_S, READ_BYTES, Publish, Relay

_BUFFER_BYTES = 4 << 20
_DATAGRAMS_AT_ONCE = 2000
_EVERYWHERE = "0.0.0.0"
_SO_MEMINFO, _DROPS = 55, slice(32, 36)  # Linux's, and where it counts what had no room


def open_udp(spec: str, options: Mapping[str, str]) -> Publish:
    return listen(spec, Demultiplexer(options, messages=True))


def listen(spec: str, decoder: Decoder[Received], prefix: str = "") -> Publish:
    """The user wrote `prefix` before the `spec`."""
    found = re.fullmatch(r"udp:(?://)?(?:([^:]*):)?([0-9]{1,5})", spec)
    if not found or not 0 < int(found[2]) < 65_536:
        raise MusterError(
            f"Give the port to listen on, as {prefix}udp:9870 or {prefix}udp:ADDRESS:9870."
        )
    asked, port = found[1] or "", int(found[2])
    addresses = [asked]
    if asked in ("", _EVERYWHERE):
        addresses = allowed_addresses() or [asked or HERE]
    label = f"UDP port {port} (open to {_audience(addresses)})"
    hint = f". For devices on the network, give {prefix}udp:{_EVERYWHERE}:{port}"
    return Relay(
        label + hint * (not asked and addresses == [HERE]),
        lambda: _Listener(addresses, port, decoder.context),
        decoder,
        label=label,
    )


def _audience(addresses: list[str]) -> str:
    away = outward(addresses)
    if away == [_EVERYWHERE]:
        return "anybody on any network"
    return f"anybody who can reach {', '.join(away)}" if away else "this laptop only"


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

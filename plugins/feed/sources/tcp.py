"""Lines from a TCP server: a serial bridge, an instrument, a boat's NMEA gateway."""

import select
import socket
from collections.abc import Mapping

from live_objects import Address, MusterError
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.relay import CONNECT_S, POLL_S, READ_BYTES, Publish, Relay

# A server that loses power says nothing, and a reader alone would never find out.
_KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPALIVE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}


def open_tcp(spec: str, options: Mapping[str, str]) -> Publish:
    address = server_address(spec)
    return Relay(address.place, lambda: Client(address), Demultiplexer(options))


def server_address(spec: str, prefix: str = "") -> Address:
    address = Address.parse(spec, form := f"{prefix}tcp:HOST:PORT")
    if not address.port or address.name or address.path.strip("/"):
        raise MusterError(f"Write the address as {form}.")
    return address


class Client:
    def __init__(self, address: Address) -> None:
        self._place = address.place
        try:
            self._socket = socket.create_connection((address.host, address.port), CONNECT_S)
        except (OSError, UnicodeError) as error:
            raise MusterError(
                f"Cannot connect to {address.place}: {getattr(error, 'strerror', '') or error}. "
                "Check the address, and that the device is on."
            ) from None
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEPALIVE.items():
            if hasattr(socket, name):
                self._socket.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def read(self) -> Received:
        if not select.select([self._socket], [], [], POLL_S)[0]:
            return {}
        if not (data := self._socket.recv(READ_BYTES)):
            raise OSError("the connection closed")
        return {self._place: [data]}

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        self._socket.close()

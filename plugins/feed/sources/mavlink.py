"""A vehicle's MAVLink telemetry, by UDP, TCP or a serial port.

Muster never poses as a ground station: its heartbeat would hold off the vehicle's failsafe.
"""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from live_objects import MusterError
from plugins.feed import limits
from plugins.feed.options import REQUEST_RATE, names_serial_port
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.sources import serial_port, tcp, udp
from plugins.feed.sources.decoder import Decoder
from plugins.feed.sources.demultiplexer import Received
from plugins.feed.sources.mavlink_fields import dialect
from plugins.feed.sources.mavlink_rows import MavlinkRows
from plugins.feed.sources.relay import Publish, Relay

_PREFIX = "mavlink:"
_RADIO_BAUD = 57_600
_ASK_EVERY_S = 5.0  # a vehicle forgets when it restarts
_OUR_SYSTEM = 254  # ground stations are 255
_Link = tcp.Client | serial_port.Port


def open_vehicle(spec: str, options: Mapping[str, str]) -> Publish:
    link, rate_hz = spec[len(_PREFIX) :], REQUEST_RATE.number(options, 1, 50)
    if link.startswith("udp:"):
        if rate_hz:
            raise MusterError("--request-rate is for TCP and serial ports. UDP is only heard.")
        return udp.listen(link, _Frames(options, shared=True), _PREFIX)
    connect: Callable[[], _Link]
    if link.startswith("tcp:"):
        address = tcp.server_address(link, _PREFIX)
        name, connect = address.place, partial(tcp.Client, address)
    elif names_serial_port(link):
        name, connect = serial_port.port_of(link, options, _RADIO_BAUD)
    else:
        raise MusterError(
            "Give the link as mavlink:udp:14550, mavlink:tcp:HOST:5760 or mavlink:serial:PORT."
        )
    frames = _Frames(options, shared=False)
    if rate_hz:
        return Relay(name, lambda: _Asking(connect(), round(rate_hz)), frames)
    frames.context.note("Only listening. If just heartbeats come, give --request-rate 4.")
    return Relay(name, connect, frames)


class _Frames(Decoder[Received]):
    def __init__(self, options: Mapping[str, str], *, shared: bool) -> None:
        """On a `shared` link, vehicles with one system id differ by their addresses."""
        super().__init__(options)
        self._rows, self._shared = MavlinkRows(self.context), shared
        self._parsers: dict[str, Any] = {}

    def read(self, received: Received) -> list[ParsedPiece]:
        pieces, now = [], round(self.context.wall_s(), 6)
        for sender, sent in received.items():
            if sender not in self._parsers:
                if len(self._parsers) == limits.SENDERS:
                    why = f"more than {limits.SENDERS} senders"
                    self.context.tally("message{s} refused", len(sent), why)
                    continue
                self._parsers[sender] = dialect().MAVLink(None)
                self._parsers[sender].robust_parsing = True
            messages = self._parsers[sender].parse_buffer(b"".join(sent)) or ()
            pieces += self._rows.read(((now, each) for each in messages), sender * self._shared)
        return pieces

    def interrupt(self) -> None:
        if cut := sum(parser.buf_len() > 0 for parser in self._parsers.values()):
            self.context.tally("message{s} cut off", cut, "the link ended in the middle")
        self._parsers.clear()


class _Asking:
    """ArduPilot sends little but heartbeats until somebody asks."""

    def __init__(self, link: _Link, rate_hz: int) -> None:
        self._link, self._rate_hz, self._asked_at = link, rate_hz, -math.inf
        self._mavlink = dialect().MAVLink(link, _OUR_SYSTEM, dialect().MAV_COMP_ID_LOG)

    def read(self) -> Received:
        if time.monotonic() - self._asked_at > _ASK_EVERY_S:
            self._asked_at = time.monotonic()
            everything = dialect().MAV_DATA_STREAM_ALL
            self._mavlink.request_data_stream_send(0, 0, everything, self._rate_hz, 1)
        return self._link.read()

    def close(self) -> None:
        self._link.close()

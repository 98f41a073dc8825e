"""A serial port: an Arduino, a radio, a GPS receiver."""

import errno
from collections.abc import Callable, Mapping

import serial
from serial.tools import list_ports

from live_objects import MusterError
from plugins.feed.options import BAUD
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.relay import POLL_S, READ_BYTES, Publish, Relay


def open_port(spec: str, options: Mapping[str, str]) -> Publish:
    return Relay(*port_of(spec, options, 115_200), Demultiplexer(options))


def port_of(
    spec: str, options: Mapping[str, str], usual_baud: int
) -> tuple[str, Callable[[], "Port"]]:
    """Its name, and how to open it."""
    device = spec.removeprefix("serial:").removeprefix("//")
    baud = int(BAUD.number(options, 50, 12_000_000) or usual_baud)
    return f"{device} at {baud} baud", lambda: Port(device, baud)


class Port:
    def __init__(self, device: str, baud: int) -> None:
        self._device = device
        try:
            # Exclusive, because two readers would each get half of the bytes.
            self._port = serial.Serial(device, baud, timeout=POLL_S, exclusive=True)
        except (OSError, ValueError) as error:
            raise MusterError(f"Cannot open the serial port {device}. {_advice(error)}") from None

    def read(self) -> Received:
        data = self._port.read(min(max(1, self._port.in_waiting), READ_BYTES))
        return {self._device: [data]} if data else {}

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def close(self) -> None:
        self._port.close()


def _advice(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.EACCES:
        return "You may not use it. On Linux, join the dialout group and log in again."
    if code in (errno.EBUSY, errno.EAGAIN):
        return "Another program is using it."
    if code != errno.ENOENT:
        return f"{error}."
    ports = ", ".join(port.device for port in list_ports.comports())
    return f"This laptop has {ports}." if ports else "No port is plugged in."

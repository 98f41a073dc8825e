"""Finds addresses worth trying: by mDNS, and by looking up the names that the user typed.

Both can block, and importing zeroconf is slow, so they have threads of their own. The service
advertised is named by the peer's random id, and says nothing of the team or the member.
"""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address
from typing import TYPE_CHECKING

from transport.interface import Address, PeerId
from transport.sockets.interfaces import Interface

if TYPE_CHECKING:
    from zeroconf import ServiceStateChange, Zeroconf

SERVICE = "_muster._udp.local."
_START_AFTER_S = 0.4
"""Multicast hellos are quicker, and a short command should not pay for what it will not use."""
_LOOK_UP_EVERY_S = 10.0


def is_numeric(host: str) -> bool:
    try:
        IPv4Address(host)
    except ValueError:
        return False
    return True


def look_up(
    names: Sequence[Address], stop: threading.Event, found: Callable[[Address], None]
) -> None:
    """Keep resolving names, whose addresses may come and go."""
    while True:
        for host, port in names:
            with contextlib.suppress(OSError, UnicodeError):
                for *_, address in socket.getaddrinfo(
                    host, port, socket.AF_INET, socket.SOCK_DGRAM
                ):
                    found((str(address[0]), port))
        if stop.wait(_LOOK_UP_EVERY_S):
            return


class Mdns:
    """Advertises and browses on a fixed set of interfaces, until stopped."""

    def __init__(
        self,
        peer: PeerId,
        port: int,
        interfaces: Sequence[Interface],
        on_change: Callable[[Address, bool], None],
    ) -> None:
        self._label, self._port, self._interfaces = peer.hex(), port, interfaces
        self._on_change = on_change
        self._found: dict[str, list[Address]] = {}
        self._stop = threading.Event()
        threading.Thread(target=self._run, name="muster-mdns", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        if not self._interfaces or self._stop.wait(_START_AFTER_S):
            return
        import zeroconf

        ips = [interface.ip for interface in self._interfaces]
        outward = [each.ip for each in self._interfaces if not each.loopback]
        service = zeroconf.ServiceInfo(
            SERVICE,
            f"{self._label}.{SERVICE}",
            self._port,
            server=f"{self._label}.local.",
            parsed_addresses=outward or ips,
        )
        # Without mDNS, hellos and typed addresses still work.
        with contextlib.suppress(OSError, zeroconf.Error), zeroconf.Zeroconf(ips) as responder:
            # Unicast replies would go to whichever process on this host has the port.
            question = zeroconf.DNSQuestionType.QM
            handlers = [self._on_service]
            browser = zeroconf.ServiceBrowser(responder, SERVICE, handlers, question_type=question)
            try:
                responder.register_service(service, cooperating_responders=True)
                self._stop.wait()
            finally:
                browser.cancel()

    def _on_service(
        self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        from zeroconf import DNSQuestionType, Error, IPVersion, ServiceInfo

        if name.startswith(self._label) or self._stop.is_set():
            return
        addresses: list[Address] = []
        if state_change.name != "Removed":
            with contextlib.suppress(Error):
                info = ServiceInfo(service_type, name)
                if info.request(zeroconf, 500, DNSQuestionType.QM) and info.port:
                    hosts = info.parsed_addresses(IPVersion.V4Only)[:8]
                    addresses = [(host, info.port) for host in hosts]
        for address in self._found.pop(name, []):
            if address not in addresses:
                self._on_change(address, False)
        if addresses:
            self._found[name] = addresses
        for address in addresses:
            self._on_change(address, True)

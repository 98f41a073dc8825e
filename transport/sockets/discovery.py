"""Finds addresses worth trying: by mDNS, and by looking up the names that the user typed.

Both can block, and importing zeroconf is slow, so they have threads of their own. The service
advertised is named by the peer's random id, and says nothing of the team or the member.
"""

from __future__ import annotations

import contextlib
import socket
import threading
from asyncio import run_coroutine_threadsafe
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address
from typing import TYPE_CHECKING

from transport import limits
from transport.interface import Address, PeerId
from transport.sockets.interfaces import Interface
from transport.sockets.plug import tie

if TYPE_CHECKING:
    from zeroconf import ServiceStateChange, Zeroconf

SERVICE = "_muster._udp.local."
_START_AFTER_S = 0.4
"""Multicast hellos are quicker, and a short command should not pay for what it will not use."""
_LOOK_UP_EVERY_S = 10.0


def look_up(
    names: Sequence[Address], stop: threading.Event, found: Callable[[Address], None]
) -> None:
    """Keep resolving names, whose addresses may come and go."""
    while True:
        for host, port in names:
            with contextlib.suppress(OSError, UnicodeError):
                for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM):
                    found((str(address[0]), port))
        if stop.wait(_LOOK_UP_EVERY_S):
            return


class Mdns:
    """Advertises and browses on a fixed set of interfaces, until stopped. It uses IPv4 only."""

    def __init__(
        self,
        peer: PeerId,
        port: int,
        interfaces: Sequence[Interface],
        confined: bool,
        on_change: Callable[[Address, bool], None],
    ) -> None:
        self._label, self._port, self._confined = peer.hex(), port, confined
        self._interfaces = [interface for interface in interfaces if not interface.ipv6]
        self._on_change = on_change
        self._found: dict[str, list[Address]] = {}
        self._lock = threading.Lock()
        self._stop = threading.Event()
        threading.Thread(target=self._run, name="muster-mdns", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        if not self._interfaces or self._stop.wait(_START_AFTER_S):
            return
        from zeroconf import Error

        apart = [[interface] for interface in self._interfaces]
        with contextlib.ExitStack() as running:
            for interfaces in apart if self._confined else [self._interfaces]:
                # Without mDNS, hellos and typed addresses still work.
                with contextlib.suppress(OSError, Error):
                    self._start(interfaces, running)
            self._stop.wait()

    def _start(self, interfaces: list[Interface], running: contextlib.ExitStack) -> None:
        from zeroconf import DNSQuestionType, ServiceBrowser, ServiceInfo, Zeroconf

        ips = [interface.ip for interface in interfaces]
        outward = [interface.ip for interface in interfaces if not interface.loopback]
        responder = running.enter_context(Zeroconf(ips))
        if self._confined and responder.loop:
            # It listens on all interfaces, and would answer a question from any of them.
            run_coroutine_threadsafe(responder.async_wait_for_start(), responder.loop).result()
            if not all(tie(reader.sock, interfaces[0]) for reader in responder.engine.readers):
                responder.close()
                return
        # Unicast replies would go to whichever process on this host has the port.
        question = DNSQuestionType.QM
        browser = ServiceBrowser(responder, SERVICE, [self._on_service], question_type=question)
        running.callback(browser.cancel)
        name, server = f"{self._label}.{SERVICE}", f"{self._label}.local."
        info = ServiceInfo(
            SERVICE, name, self._port, server=server, parsed_addresses=outward or ips
        )
        responder.register_service(info, cooperating_responders=True)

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
                    hosts = filter(self._is_near, info.parsed_addresses(IPVersion.V4Only))
                    addresses = [(host, info.port) for host in hosts][:4]
        with self._lock:
            gone = self._found.pop(name, [])
            if addresses:
                self._found[name] = addresses
            if len(self._found) > limits.ADVERTISED:
                gone += self._found.pop(next(iter(self._found)))
        for address in gone:
            if address not in addresses:
                self._on_change(address, False)
        for address in addresses:
            self._on_change(address, True)

    def _is_near(self, host: str) -> bool:
        """Anybody can advertise anything, and must not be able to aim us at a distant host."""
        return any(interface.is_on_link(IPv4Address(host)) for interface in self._interfaces)

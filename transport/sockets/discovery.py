"""Finds addresses worth trying, by mDNS.

That can block, and importing zeroconf is slow, so it has a thread of its own. The service
advertised is named by the peer's random id, and says nothing of the team or the member.
"""

from __future__ import annotations

import contextlib
import logging
import threading
from asyncio import run_coroutine_threadsafe
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from transport import limits
from transport.interface import Address, PeerId
from transport.sockets.interface_sockets import tie
from transport.sockets.interfaces import Interface, parse_ip

if TYPE_CHECKING:
    from zeroconf import ServiceStateChange, Zeroconf

SERVICE = "_muster._udp.local."
_START_AFTER_S = 0.4
"""Multicast hellos are quicker, and a short command should not pay for what it will not use."""
_ADDRESSES_PER_PEER = 8
_TEST = "test-"


class Mdns:
    """Advertises and browses on a fixed set of interfaces, until stopped.

    With no port it only tests mDNS: others pass over what it advertises.
    """

    def __init__(
        self,
        peer: PeerId,
        port: int | None,
        interfaces: Sequence[Interface],
        confined: bool,
        on_change: Callable[[Address, bool], None],
    ) -> None:
        self._label = peer.hex() if port else _TEST + peer.hex()
        self._port, self._confined, self._interfaces = port, confined, interfaces
        self._on_change = on_change
        self._found: dict[tuple[int, str], list[Address]] = {}
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self.started = threading.Event()
        self.failures: list[str] = []
        self.hears_itself = False
        threading.Thread(target=self._run, name="muster-mdns", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        if not self._interfaces or self._stop.wait(_START_AFTER_S if self._port else 0):
            return
        from zeroconf import Error

        # It would complain of each packet that a firewall stops. `muster doctor` says that better.
        logging.getLogger("zeroconf").propagate = False
        apart = [[interface] for interface in self._interfaces]
        by_version = [[each for each in self._interfaces if each.ipv6 == v6] for v6 in (0, 1)]
        with contextlib.ExitStack() as running:
            for interfaces in filter(None, apart if self._confined else by_version):
                try:
                    self._start(interfaces, running)
                except (OSError, RuntimeError, Error) as error:
                    # Without mDNS, hellos and typed addresses still work.
                    self.failures.append(getattr(error, "strerror", None) or str(error))
            self.started.set()
            self._stop.wait()

    def _start(self, interfaces: list[Interface], running: contextlib.ExitStack) -> None:
        from zeroconf import DNSQuestionType, ServiceBrowser, ServiceInfo, Zeroconf

        hosts, _, numbers = zip(*(each.ip.partition("%") for each in interfaces), strict=True)
        outward = [host for host, each in zip(hosts, interfaces, strict=True) if not each.loopback]
        ipv6 = interfaces[0].ipv6
        responder = running.enter_context(Zeroconf(list(map(int, numbers) if ipv6 else hosts)))
        if self._confined and responder.loop:
            # It listens on all interfaces, and would answer a question from any of them.
            run_coroutine_threadsafe(responder.async_wait_for_start(), responder.loop).result()
            if not all(tie(reader.sock, interfaces[0]) for reader in responder.engine.readers):
                responder.close()
                self.failures.append("this system cannot keep it to the chosen interfaces")
                return
        # Unicast replies would go to whichever process on this host has the port.
        question = DNSQuestionType.QM
        browser = ServiceBrowser(responder, SERVICE, [self._on_service], question_type=question)
        running.callback(browser.cancel)
        # Under one name, each version's records would deny that the other's exist.
        label = f"{self._label}-6" if ipv6 else self._label
        info = ServiceInfo(
            SERVICE,
            f"{label}.{SERVICE}",
            self._port or 0,
            server=f"{label}.local.",
            parsed_addresses=outward or list(hosts),
        )
        responder.register_service(info, cooperating_responders=True)

    def _on_service(
        self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        from zeroconf import DNSQuestionType, Error, ServiceInfo

        self.hears_itself |= name.startswith(self._label)
        if name.startswith((self._label, _TEST)) or self._stop.is_set():
            return
        addresses: list[Address] = []
        if state_change.name != "Removed":
            with contextlib.suppress(Error):
                info = ServiceInfo(service_type, name)
                if info.request(zeroconf, 500, DNSQuestionType.QM) and info.port:
                    hosts = filter(self._is_near, info.parsed_scoped_addresses())
                    addresses = [(host, info.port) for host in hosts][:_ADDRESSES_PER_PEER]
        with self._lock:
            gone = self._found.pop((id(zeroconf), name), [])
            if addresses:
                self._found[id(zeroconf), name] = addresses
            if len(self._found) > limits.ADVERTISED:
                gone += self._found.pop(next(iter(self._found)))
        for address in gone:
            if address not in addresses:
                self._on_change(address, False)
        for address in addresses:
            self._on_change(address, True)

    def _is_near(self, host: str) -> bool:
        """Anybody can advertise anything, and must not be able to aim us at a distant host."""
        ip = parse_ip(host)
        return ip is not None and any(interface.is_on_link(ip) for interface in self._interfaces)

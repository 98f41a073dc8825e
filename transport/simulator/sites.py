"""Separate simulated networks, their NATs, and the long links between them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from transport.interface import Address


class SimulatedSite:
    def __init__(self, name: str, number: int, nat: bool) -> None:
        self.name, self.nat = name, nat
        self.subnet, self._public_ip = f"10.{number}.", f"198.51.100.{number}"
        self.symmetric = False
        """Whether the NAT takes a new port for each destination, which defeats hole punching."""
        self._ports: dict[tuple[Address, Address | None], int] = {}
        self._holes: dict[tuple[int, Address], Address] = {}

    def owns(self, ip: str) -> bool:
        return ip == self._public_ip if self.nat else ip.startswith(self.subnet)

    def going_out(self, source: Address, destination: Address) -> Address:
        if not self.nat:
            return source
        flow = (source, destination if self.symmetric else None)
        port = self._ports.setdefault(flow, 20_000 + len(self._ports))
        self._holes[port, destination] = source
        return self._public_ip, port

    def coming_in(self, source: Address, destination: Address) -> Address | None:
        """A NAT admits only replies."""
        return self._holes.get((destination[1], source)) if self.nat else destination


HOME = SimulatedSite("", 0, nat=False)


@dataclass
class Wan:
    """The settings may be changed at any time, and hold in both directions."""

    delay_s: float = 0.02
    loss: float = 0.0
    """1 cuts the link."""
    burst: int = 1
    sent_bytes: Counter[str] = field(default_factory=Counter)
    """By the site that sent them."""
    _burst_left: Counter[str] = field(default_factory=Counter)

    def carries(self, origin: SimulatedSite, size: int, random: Random) -> bool:
        left, name = self._burst_left, origin.name
        self.sent_bytes[name] += size
        starts = self.loss / (self.burst * (1 - self.loss) + self.loss)
        if not left[name] and starts and random.random() < starts:
            left[name] = self.burst
        lost = left[name] > 0
        left[name] -= lost
        return not lost

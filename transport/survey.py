"""What a test of the network observed. It draws no conclusions: `muster doctor` does that."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from transport.interface import Address, PeerId

Obstacle = Literal["not-chosen", "unknown-name", "no-route", "forbidden", "no-host", "port-closed"]


@dataclass
class Adapter:
    """One of this machine's interfaces, other than loopback."""

    name: str
    address: str = ""
    """With its subnet. Empty if it has none, or is down."""
    up: bool = True
    chosen: bool = True
    virtual: bool = False
    """It looks like a VPN's, a container's or a virtual machine's."""
    mtu: int = 0
    diverted_to: str = ""
    """Another interface, by which the system would send to this one's own subnet."""
    send_error: str = ""
    joins: bool = True
    """Whether it let the multicast groups be joined."""
    echoes: bool = False
    """Whether multicast sent on it came back in."""


@dataclass
class Target:
    """An address at which Muster may be. The sets hold the numbers of rounds of probes."""

    address: Address
    near: bool = False
    """It is on a subnet of one of the interfaces."""
    advertised: bool = False
    heard: bool = False
    """Its own multicast arrived."""
    version: int | None = None
    """Of its wire format, if that is not ours."""
    peer: PeerId | None = None
    asked: int = 0
    by_unicast: set[int] = field(default_factory=set)
    by_multicast: set[int] = field(default_factory=set)
    answers_small: bool = False
    answers_largest: bool = False
    obstacle: Obstacle | None = None
    """What the system said when it tried to get there."""

    @property
    def answers(self) -> bool:
        return bool(self.by_unicast) or self.answers_small

    def losses(self) -> tuple[float, float] | None:
        """By unicast and by multicast, while it was there. None if that was too short to tell."""
        answered = self.by_unicast | self.by_multicast
        if not self.by_unicast:
            return None
        rounds = set(range(min(self.by_unicast), max(answered) + 1))
        if len(rounds) < 15:
            return None
        one, many = (
            len(rounds - way) / len(rounds) for way in (self.by_unicast, self.by_multicast)
        )
        return one, many


@dataclass
class Survey:
    adapters: list[Adapter]
    error: str = ""
    """Why nothing could be tested."""
    mdns_error: str = ""
    mdns_echoes: bool = False
    found: dict[Address, Target] = field(default_factory=dict)
    """Other machines that were heard, were advertised, or answered."""
    given: dict[Address, Target] = field(default_factory=dict)
    """By the address as it was given. One that showed itself is in `found` too."""

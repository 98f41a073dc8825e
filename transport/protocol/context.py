"""What all mechanisms of one peer share: its identity, its links, and the way out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from random import Random

from transport import limits
from transport.interface import Address, Event, PeerId
from transport.protocol import wire
from transport.protocol.clock import CoreClock
from transport.protocol.conditions import Conditions
from transport.protocol.link import PeerLink
from transport.protocol.sealing import Sealer, sender_key
from transport.protocol.tuning import Tuning

Outgoing = tuple[Address, list[bytes]]
"""Datagrams for one address, in order."""


@dataclass(eq=False)
class PeerContext:
    team: bytes
    clock: CoreClock
    random: Random
    wall: Callable[[], float]
    tuning: Tuning
    is_local: Callable[[str], bool]
    """Whether a host is on one of this machine's subnets."""
    buffer_packets: int
    """How many the socket can hold."""

    def __post_init__(self) -> None:
        self.peer: PeerId = self.random.randbytes(8)
        self.sealer = Sealer()
        self.team_key: bytes | None = None
        self.key = b""
        self.team_group, *self.data_groups = wire.team_groups(self.team)

        self.links: dict[PeerId, PeerLink] = {}
        self.slots: dict[int, PeerLink] = {}
        self.conditions = Conditions()
        self.detour: Callable[[Address, Collection[PeerLink], list[bytes]], list[PeerLink]] | None
        self.detour = None
        """While some peers are reached through others: serves those, and returns the rest."""

        self.outbox: list[Outgoing] = []
        self.events: list[Event] = []
        self.unread_bytes = 0
        """The weight of `events`, and of those that the application has not yet taken."""
        self.refused: Counter[str] = Counter()

        # Neither count is ever reset, so no nonce repeats whatever keys come and go.
        self._counter = wire.FIRST_COUNTER
        self.next_flow = 1

        self.recent: dict[bytes, bytes] = {}
        """Data packets sent and received, by name."""
        self._older: dict[bytes, bytes] = {}

    def use_key(self, team_key: bytes) -> None:
        self.team_key, self.key = team_key, sender_key(team_key, self.peer)
        self.recent, self._older = {}, {}

    def take_flow_id(self) -> int:
        self.next_flow += 1
        return self.next_flow - 1

    def header(self, kind: int, flow: int = 0) -> bytes:
        self._counter += 1
        return wire.HEADER.pack(wire.PREFIX, kind, self.peer, flow, self._counter)

    def members(self, audience: int) -> Iterator[PeerLink]:
        while audience:
            lowest = audience & -audience
            audience ^= lowest
            yield self.slots[lowest.bit_length() - 1]

    def peers_up(self) -> list[PeerLink]:
        return [link for link in self.links.values() if link.up]

    def seal(
        self, kind: int, message: wire.Control, recipient: PeerId = b"", serial: int = 0
    ) -> bytes:
        return self.sealer.seal(
            self.key, self.header(kind, serial), wire.encode(message), recipient
        )

    def tell(self, link: PeerLink, message: wire.Control) -> None:
        link.serial_out = (link.serial_out + 1) & 0xFFFF_FFFF
        datagram = self.seal(wire.TO_ONE, message, link.peer, link.serial_out)
        self.outbox.append((link.address, [datagram]))

    def tell_all(self, message: wire.Control) -> None:
        self.spread(self.team_group, self.peers_up(), [self.seal(wire.TO_ALL, message)])

    def spread(self, group: Address, links: Collection[PeerLink], datagrams: list[bytes]) -> None:
        """Multicast, with copies for those whom that does not reach."""
        if self.detour:
            links = self.detour(group, links, datagrams)
        apart = [link for link in links if not link.multicast]
        if len(links) - len(apart) > 1:
            self.outbox.append((group, datagrams))
        else:
            apart = list(links)
        for link in apart:
            self.outbox.append((link.address, datagrams))

    def recall(self, name: bytes) -> bytes | None:
        return self.recent.get(name) or self._older.get(name)

    def forget_old_packets(self) -> None:
        if len(self.recent) > limits.RECENT_PACKETS:
            self.recent, self._older = {}, self.recent

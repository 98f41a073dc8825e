"""The receiving end of a lane: which packets are missing, and asking for them."""

from __future__ import annotations

from collections import deque
from itertools import islice

from transport import limits
from transport.interface import Path
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.link import Link
from transport.protocol.station import Station

_SPREAD_PER_MEMBER_S = 0.0001
"""A large audience staggers its requests, so that the first ones can serve all."""
_MOST_RETRY_S = 0.5


class Inbound:
    def __init__(self, station: Station, link: Link, lane: int, audience: int) -> None:
        self._station, self.link, self.id = station, link, lane
        self.size = audience.bit_count()
        shared = self.size > 1 and link.wanted_multicast
        self.meter = link.multicast_loss if shared else link.unicast_loss
        self.style = 0
        self.lifetime_s = 0.0
        self.sender_rtt_s = 0.0
        self.backlog = False
        """The sender has more than the network will take, so redundancy would only displace it."""
        self.channels: set[int] = set()
        self.channels_unknown = False

        self.delivered = self.end = self.floor = 0
        """The next packet to deliver; the first not known to exist; the first still to be had."""
        self.missed = 0
        self.held: dict[int, tuple[wire.Content, Path]] = {}
        self.missing: dict[int, float] = {}
        """When each packet is next to be asked for."""
        self.deadlines: deque[tuple[int, float]] = deque()
        """On a perishable lane: when to give up the packets below each number."""
        self.pieces: list[bytes] = []
        self.pieces_bytes = 0
        self.pieces_path: Path = "direct"
        self.waiters: list[Inbound] = []
        """Lanes stopped at a fence until this one moves."""
        self.neighbour: Link | None = None
        """Another member, known from the token, to ask when the sender does not answer."""

        self._tries = 0
        self._ask = Timer(station.clock, self._on_ask)

    def expect(self, end: int) -> int:
        """Note that packets below `end` exist. Returns how many that shows to be missing."""
        end = min(end, max(self.delivered, self.floor) + limits.LANE_PACKETS)
        start = max(self.end, self.floor)
        self.end = max(self.end, end)
        if end <= start:
            return 0
        station = self._station
        delay_s = station.tuning.request_delay_s
        if delay_s is None:
            delay_s = station.random.random() * _SPREAD_PER_MEMBER_S * max(0, self.size - 8)
        self.missing.update(dict.fromkeys(range(start, end), station.clock.now + delay_s))
        self._ask.within(delay_s)
        if self.lifetime_s:
            self.deadlines.append((end, station.clock.now + self.lifetime_s))
        return end - start

    def arrived(self, number: int) -> None:
        if self.missing.pop(number, None) is None:
            return
        self._tries = 0
        if not self.missing:
            self._ask.cancel()
            self.deadlines.clear()
        elif len(self.missing) >= limits.REQUEST_PACKETS // 2:
            self._ask.within(0.001)

    def give_up_below(self, floor: int) -> None:
        if floor > self.floor:
            self.floor, self.end = floor, max(self.end, floor)
            self.missing = {n: due for n, due in self.missing.items() if n >= floor}

    def close(self) -> None:
        self._ask.cancel()
        self.missing.clear()

    def ask(self, whom: Link, numbers: list[int]) -> None:
        loss = self._station.conditions.noise
        self._station.tell(
            whom, wire.Request(self.link.peer, self.id, self.delivered, numbers, loss)
        )

    def _on_ask(self) -> None:
        station, now = self._station, self._station.clock.now
        earliest = list(islice(self.missing.items(), 2 * limits.REQUEST_PACKETS))
        due = [number for number, at in earliest if at <= now][: limits.REQUEST_PACKETS]
        if due and self.lifetime_s and station.conditions.swamped:
            # Repairs would only push out fresher packets.
            self.missing.update(dict.fromkeys(due, now + self.lifetime_s))
        elif due:
            self._tries += 1
            self.ask(self.link, due)
            if self._tries > 2 and self.neighbour and self.neighbour.up:
                self.ask(self.neighbour, due[:16])
            self.missing.update(dict.fromkeys(due, now + self._retry_s()))
        if earliest:
            soonest = min(self.missing[number] for number, _ in earliest)
            self._ask.after(max(1e-6, soonest - station.clock.now))

    def _retry_s(self) -> float:
        fixed_s = self._station.tuning.request_retry_s
        if fixed_s is not None:
            return fixed_s
        wait_s = max(self.link.timeout_s, 1.25 * self.sender_rtt_s)
        return max(wait_s, min(_MOST_RETRY_S, wait_s * 1.5 ** min(20, max(0, self._tries - 4))))

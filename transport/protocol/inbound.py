"""The receiving end of a flow: which packets are missing, and the NACKs that ask for them."""

from __future__ import annotations

from collections import deque
from itertools import islice

from transport import limits
from transport.interface import Path
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink

_SPREAD_PER_MEMBER_S = 0.0001
"""A large audience staggers its NACKs, so that the first ones can serve all."""
_MOST_RETRY_S = 0.5
_CROWDED_RETRY_S = 0.03


class Inbound:
    def __init__(self, context: PeerContext, link: PeerLink, flow: int, audience: int) -> None:
        self._context, self.link, self.id = context, link, flow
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
        self.copied = False
        """Whether the last packet was sent with a spare copy."""
        self.watched_at = self.spacing_s = 0.0
        """For lateral repair: when a packet last came, and the usual time between them."""
        self.held: dict[int, tuple[wire.Content, Path]] = {}
        self.missing: dict[int, tuple[float, int]] = {}
        """When each packet is next to be asked for, and how often it has been."""
        self.deadlines: deque[tuple[int, float]] = deque()
        """On a perishable flow: when to give up the packets below each number."""
        self.fragments: list[bytes] = []
        self.fragments_bytes = 0
        self.fragments_path: Path = "direct"
        self.waiters: list[Inbound] = []
        """Flows stopped at a fence until this one moves."""
        self.neighbour: PeerLink | None = None
        """Another member, known from the token, to ask when the sender does not answer."""

        self._nack_timer = Timer(context.clock, self._on_nack_due)

    def expect(self, end: int) -> int:
        """Note that packets below `end` exist. Returns how many that shows to be missing."""
        end = min(end, max(self.delivered, self.floor) + limits.FLOW_PACKETS)
        start = max(self.end, self.floor)
        self.end = max(self.end, end)
        if end <= start:
            return 0
        context = self._context
        delay_s = context.tuning.nack_delay_s
        if delay_s is None:
            delay_s = context.random.random() * _SPREAD_PER_MEMBER_S * max(0, self.size - 8)
        self.missing.update(dict.fromkeys(range(start, end), (context.clock.now + delay_s, 0)))
        self._nack_timer.within(delay_s)
        if self.lifetime_s:
            self.deadlines.append((end, context.clock.now + self.lifetime_s))
        return end - start

    def arrived(self, number: int) -> None:
        if self.missing.pop(number, None) is None:
            return
        if not self.missing:
            self._nack_timer.cancel()
            self.deadlines.clear()
        elif len(self.missing) >= limits.NACK_PACKETS // 2:
            self._nack_timer.within(0.001)

    def give_up_below(self, floor: int) -> None:
        if floor > self.floor:
            self.floor, self.end = floor, max(self.end, floor)
            self.missing = {n: plan for n, plan in self.missing.items() if n >= floor}

    def close(self) -> None:
        self._nack_timer.close()
        self.missing.clear()

    def nack(self, whom: PeerLink, numbers: list[int]) -> None:
        loss = self._context.conditions.noise
        self._context.tell(whom, wire.Nack(self.link.peer, self.id, self.delivered, numbers, loss))

    def _on_nack_due(self) -> None:
        context, now = self._context, self._context.clock.now
        earliest = list(islice(self.missing.items(), 2 * limits.NACK_PACKETS))
        due = [(n, tries) for n, (at, tries) in earliest if at <= now][: limits.NACK_PACKETS]
        # On a swamped link, repairs would only push out fresher packets.
        if due and not (self.lifetime_s and context.conditions.swamped):
            self.nack(self.link, [number for number, _ in due])
            stubborn = [number for number, tries in due if tries >= 2]
            if stubborn and self.neighbour and self.neighbour.up:
                self.nack(self.neighbour, stubborn[:16])
        waits = {tries: self._retry_s(tries) for tries in {tries for _, tries in due}}
        self.missing.update({number: (now + waits[tries], tries + 1) for number, tries in due})
        if earliest:
            soonest = min(self.missing[number][0] for number, _ in earliest)
            self._nack_timer.after(max(1e-6, soonest - now))

    def _retry_s(self, tries: int) -> float:
        fixed_s = self._context.tuning.nack_retry_s
        if fixed_s is not None:
            return fixed_s
        crowded_s = _CROWDED_RETRY_S * self._context.conditions.crowded
        wait_s = max(self.link.timeout_s, 1.25 * self.sender_rtt_s, crowded_s)
        return max(wait_s, min(_MOST_RETRY_S, wait_s * 1.7 ** min(20, max(0, tries - 1))))

"""A flow whose packets are worth repairing only for a while, such as video.

Nothing is acknowledged, so no follower can hold the sender back. Packets are paced, so that a
large frame does not overflow a switch. While followers report loss, every few packets are
followed by their XOR parity (stream FEC).
"""

from __future__ import annotations

from collections import deque

from transport import limits
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.outbound import Outbound

_PACE_S = 0.002
_PACE_PACKETS = 12
"""About 60 Mbit/s, unless the backlog needs more to leave within a quarter of its lifetime."""
_PARITY_FROM_LOSS = 0.01
_OVERRUN_LOSS = 0.5
"""Parity cannot help a follower that loses more, so the others do not pay for it."""
_MOST_COPIES = 4
_RETRANSMIT_SHARE = 0.5
_SAVED_RETRANSMITS = 16


class PerishableFlow(Outbound):
    def __init__(self, context: PeerContext, style: int, audience: int) -> None:
        super().__init__(context, style, audience)
        self._expiries: deque[tuple[int, float]] = deque()
        self._expire = Timer(context.clock, self._on_expiry)
        self._next_burst_at = 0.0
        self._burst = self._allowance = 0
        self._earned = 0.0
        """Retransmits allowed to each follower so far."""
        self._spent: dict[PeerLink, float] = {}

    @property
    def loss(self) -> float:
        reports = [link.reported_loss for link in self.links]
        return max([loss for loss in reports if loss < _OVERRUN_LOSS], default=0.0)

    def add(self, bodies: list[bytes], lifetime_s: float | None) -> None:
        super().add(bodies, lifetime_s)
        self.lifetime_ms = min(65_535, max(1, round((lifetime_s or 0) * 1000)))
        lifetime_s = self.lifetime_ms / 1000
        self._expiries.append((self.end, self.context.clock.now + lifetime_s))
        self._expire.within(lifetime_s)
        needed = int(len(self.waiting) * _PACE_S / (lifetime_s / 4))
        self._burst = min(256, max(_PACE_PACKETS, needed))

    def pump(self, most: int) -> int:
        now = self.context.clock.now
        if now >= self._next_burst_at:
            # A late timer does not lower the rate.
            missed = min(2, int((now - self._next_burst_at) / _PACE_S))
            self._next_burst_at, self._allowance = now + _PACE_S, self._burst * (1 + missed)
        retransmitted = self._retransmit(min(most, self._allowance))
        self._allowance -= retransmitted
        count = min(most, len(self.waiting), self._allowance)
        if count:
            self._allowance -= count
            self._transmit(count)
            self._send_fec()
            self.free(self.sent - limits.FLOW_PACKETS)
            self._earned += 1 + _RETRANSMIT_SHARE * count
        if self.waiting or self.asked:
            self._resume.after(max(1e-6, self._next_burst_at - now))
        return count + retransmitted

    def close(self) -> None:
        super().close()
        self._expire.close()

    def _may_retransmit(self, link: PeerLink) -> bool:
        """However much a follower asks, it costs only a share of what the flow carries."""
        most_saved = _SAVED_RETRANSMITS + len(self.kept)
        spent = max(self._spent.get(link, -_SAVED_RETRANSMITS), self._earned - most_saved)
        if spent + 1 > self._earned:
            return False
        self._spent[link] = spent + 1
        return True

    def _spread(self, datagrams: list[bytes]) -> None:
        """Cheap switches flood multicast to all. Copies spare a peer that this would drown."""
        context = self.context
        if len(self.links) <= _MOST_COPIES and any(
            link.swamped_until > context.clock.now and not link.bit & self.audience
            for link in context.links.values()
        ):
            context.outbox += [(link.address, datagrams) for link in self.links]
        else:
            super()._spread(datagrams)

    def _send_fec(self) -> None:
        loss = self.loss
        if loss < _PARITY_FROM_LOSS:
            self._covered = max(self._covered, self.sent - 4)
            return
        # One parity packet recovers one loss, so aim at about half a loss in each span.
        span = max(2, min(limits.REPAIR_PACKETS, int(0.5 / loss)))
        while self.sent - self._covered >= span:
            self._announce_parity(range(self._covered, self._covered + span))
            self._covered += span

    def _on_expiry(self) -> None:
        now, end = self.context.clock.now, self.base
        while self._expiries and self._expiries[0][1] <= now:
            end = self._expiries.popleft()[0]
        while self.sent < end:
            self.waiting_bytes -= len(self.waiting.popleft())
            self.sent += 1
            self.context.refused["expired before it could be sent"] += 1
        self.free(end)
        if self._expiries:
            self._expire.after(self._expiries[0][1] - now)

    def _tail_heartbeats(self, loss: float) -> int:
        # No token follows these, so they are the only notice of a lost last packet.
        return 1 + super()._tail_heartbeats(loss)

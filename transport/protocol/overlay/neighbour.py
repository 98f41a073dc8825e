"""A peer that is reached directly: whether it still answers, how fast, and what gets lost.

Only an echo of a fresh probe makes an address good, so nothing is ever relayed to a place that has
not proved to hold the team's key.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf

from transport import limits
from transport.interface import Address
from transport.protocol import wire
from transport.protocol.clock import Budget
from transport.protocol.context import PeerContext
from transport.protocol.link import LossMeter, PeerLink
from transport.protocol.overlay import messages
from transport.protocol.overlay.messages import RelayFrame
from transport.protocol.overlay.tunnel import Tunnel
from transport.protocol.overlay.tunnel_exit import TunnelExit

_RETRY_S = 0.09
_SILENT_S = 0.45
"""Five probes in a row, on top of the round trip."""
_DEAF_S = 3.0
"""It is heard, but shows no sign of hearing."""
_GONE_S = 6.0
_QUIET_BUSY_S = 0.15
_BUSY_S = 2.0
_FAR_PROBE_S, _NEAR_PROBE_S = 1.0, 5.0
_SPARE_PROBE_S = 10.0
"""Often enough to keep a NAT open."""
_LOSS_MEMORY_S = 20.0
_OUTAGE_PACKETS = 64
_LOSS_SAMPLES = 1000
_FULL_QUEUE_S, _FULL_ECHOES = 0.015, 4
_SHORT_RTT_S = 0.008
_DRIFT_S = 0.0002
"""How far the least round trip may rise with each echo, since paths change."""


class Neighbour:
    def __init__(
        self,
        context: PeerContext,
        link: PeerLink,
        on_frames: Callable[[Neighbour, list[RelayFrame]], None],
    ) -> None:
        self._context, self.link, self.tag = context, link, messages.tag(link.peer)
        self.start_afresh()
        self.heard_at = self.summarised_at = self.dialled_at = -inf
        self.dial_gap_s = 0.0
        self.summaries = Budget(context.clock, limits.SUMMARIES_PER_S, 2)
        self.parity = Budget(context.clock, limits.PARITY_PER_S, limits.PARITY_PER_S / 4)
        self._least_rtt_s, self._slow_echoes = inf, 0
        self.sees_us_at: Address | None = None
        self._carried_at = -inf
        self._local = False
        # A link made anew must not repeat the numbers of the one before.
        self.tunnel = Tunnel(context.clock, self.send, link.session << 20)
        self.exit = TunnelExit(context.clock, partial(on_frames, self), context.refused)

        self._serial_out = self._serial_in = 0
        self._meter = LossMeter()
        self._burst, self._burst_at, self._lost_at = 0, -inf, -inf
        self._aged_at = context.clock.now
        self.reported_loss = 0.0

    def start_afresh(self) -> None:
        self.address = self.link.address if self.link.address[1] else None
        self.rtt_s: float | None = None
        """None until an echo has come."""
        self._asked_at = inf
        """When the oldest unanswered probe left."""
        self.probed_at, self.digest, self.in_use = -inf, 0, False
        self.spare = False
        """At another site, and not joined to this peer by a bridge's or a standby's tunnel."""

    @property
    def near(self) -> bool:
        """On this peer's own network: on one of its subnets, or heard by multicast."""
        link = self.link
        beacon_age_s = self._context.clock.now - link.multicast_heard_at
        return self._local or (link.beacon > 0 and beacon_age_s < 8 * link.beacon_interval_s)

    @property
    def live(self) -> bool:
        if self.rtt_s is None:
            return False
        now = self._context.clock.now
        waited_s = now - max(self._asked_at, self.heard_at)
        return waited_s < _SILENT_S + 1.5 * self.rtt_s and now - self._asked_at < _DEAF_S

    @property
    def gone(self) -> bool:
        return self.rtt_s is None or self._context.clock.now - self._asked_at > _GONE_S

    @property
    def loss(self) -> float:
        return self._meter.lost / max(100.0, self._meter.samples)

    @property
    def burst(self) -> int:
        now = self._context.clock.now
        if now - self._burst_at < _LOSS_MEMORY_S:
            return self._burst
        return int(now - self._lost_at < _LOSS_MEMORY_S)

    def carry(self, frames: list[RelayFrame]) -> None:
        self.note_traffic(frames)
        self.tunnel.send(frames)

    def note_traffic(self, frames: list[RelayFrame]) -> None:
        if any(frame.datagram[3] == wire.DATA for frame in frames):
            self._carried_at = self._context.clock.now

    def close(self) -> None:
        self.tunnel.close()
        self.exit.close()

    def send(self, body: bytes, address: Address | None = None) -> None:
        context, address, serial = self._context, address or self.address, 0
        if address is None:
            return
        if address == self.address:
            serial = self._serial_out = self._serial_out % 0xFFFF_FFFF + 1
        header = context.header(wire.HOP, serial)
        datagram = context.sealer.seal(context.key, header, body, self.link.peer)
        outbox = context.outbox
        if outbox and outbox[-1][0] is address and outbox[-1][1][0][3] == wire.HOP:
            outbox[-1][1].append(datagram)  # a train, which a socket sends in one call
        else:
            outbox.append((address, [datagram]))

    def count(self, serial: int) -> bool:
        """Note an arrival. Returns whether it shows worse loss than the sender has been told of."""
        meter, lost = self._meter, serial - self._serial_in - 1
        if not serial or -_OUTAGE_PACKETS < lost < 0:
            meter.lost = max(0.0, meter.lost - bool(serial))  # it was only late
            return False
        if not (self._serial_in and self.live and 0 <= lost < _OUTAGE_PACKETS):
            lost = 0
        self._serial_in = serial
        meter.count(lost)
        now = self._context.clock.now
        if meter.samples > _LOSS_SAMPLES or (meter.samples > 100 and now - self._aged_at > 1):
            meter.arrived, meter.lost, self._aged_at = meter.arrived * 0.9, meter.lost * 0.9, now
        if not lost:
            return False
        before, run = self.burst, min(lost, messages.MOST_STRIDE)
        self._lost_at = now
        if run >= before:
            self._burst, self._burst_at = run, self._lost_at
        return run > before

    def on_report(self, report: messages.Probe | messages.ProbeReply) -> None:
        self.digest, self.reported_loss = report.digest, report.loss
        # Parity would only worsen the overflow of a full link. On a short one, asking is as quick.
        useful = self._slow_echoes < _FULL_ECHOES and (self.rtt_s or 0) > _SHORT_RTT_S
        self.tunnel.adapt(report.loss, report.burst * useful)

    def on_echo(self, source: Address, rtt_s: float, seen_at: Address) -> None:
        if source != self.address and self.live:
            return
        if self.rtt_s is None or source != self.address:
            self.rtt_s = self._least_rtt_s = rtt_s
        self._least_rtt_s = min(rtt_s, self._least_rtt_s + _DRIFT_S)
        queued = rtt_s - self._least_rtt_s > _FULL_QUEUE_S
        self._slow_echoes = self._slow_echoes + 1 if queued else 0
        # A slow echo is usually a queue or a busy process, and no reason to change routes.
        self.rtt_s += (rtt_s - self.rtt_s) / (2 if rtt_s < self.rtt_s else 8)
        self.address, self.sees_us_at = source, seen_at
        self._local = self._context.is_local(source[0])
        self._asked_at, self.heard_at, self.dial_gap_s = inf, self._context.clock.now, 0.0

    def note_probe(self) -> None:
        self.probed_at = now = self._context.clock.now
        self._asked_at = min(self._asked_at, now)

    def is_due(self, out_of_step: bool) -> bool:
        """Whether to probe. Any traffic shows that it is there, so a busy link needs few."""
        now, rtt_s = self._context.clock.now, self.rtt_s or 0.0
        since_s, waited_s = now - self.probed_at, now - self._asked_at
        if self.address is None:
            return False
        if waited_s >= 0:
            gap_s = _RETRY_S if waited_s < 1 + rtt_s else min(_NEAR_PROBE_S, waited_s / 8)
            return waited_s > rtt_s and since_s >= gap_s
        near = self.near
        if self.spare and not near:
            return since_s > _SPARE_PROBE_S
        if self.in_use and now - self._carried_at < _BUSY_S:
            quiet_s = _QUIET_BUSY_S
        else:
            quiet_s = 1.6 * self.link.beacon_interval_s if near else _FAR_PROBE_S
        return (
            now - self.heard_at > quiet_s
            or since_s > (_NEAR_PROBE_S if near else _FAR_PROBE_S)
            or (out_of_step and since_s > _RETRY_S + rtt_s)
        )

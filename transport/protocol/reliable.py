"""A flow that owes every packet to every member, and whose rate follows them (Quicksilver).

At ordinary rates a token goes round each ring of members and brings back all their
acknowledgements in one datagram. When the window is filling, or a token was lost, members are
polled instead, which measures each one's round trip. A member that keeps the others waiting
becomes a laggard: it no longer holds the window, and recovers from what is still kept. So does
one that has stalled, even if no other is left to set the rate.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from transport import limits
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.congestion import MOST_PACKETS, Window
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.outbound import Outbound

RING_SIZE = 8
_PACE_S, _PACE_PACKETS = 0.002, 8
"""A burst may hold this much time's worth, or this many packets."""
_MOST_AHEAD = 2 * MOST_PACKETS
"""Of a member's first gap, since it must hold all that comes after."""
_POLLS_BEFORE_UNICAST = 2
_PATIENCE_S = 0.15
"""Time spent holding others back, less half of all time, that makes a laggard."""


@dataclass(slots=True, eq=False)
class _Follower:
    window: Window
    delivered: int = 0
    seen: int = 0
    blame_s: float = 0.0
    lagging: bool = False
    moved_at: float = 0.0
    """When it last made progress, or was owed nothing."""
    stalled_on: int | None = None
    """The packet at which it stopped, until it acknowledges a later one."""


class ReliableFlow(Outbound):
    def __init__(self, context: PeerContext, style: int, audience: int) -> None:
        super().__init__(context, style, audience)
        self._progress = {link: _Follower(Window(self.priority)) for link in self.links}
        self._tally = self._polled = 0
        """Packets put on the wire, retransmits included: now, and at the last poll."""
        self._asked_upto = 0
        self._retries = 0
        self._check = Timer(context.clock, self._on_check)
        self._judged_at = self._paced_until = context.clock.now
        self._culprits: list[_Follower] = []

    def pump(self, most: int) -> int:
        now = self.context.clock.now
        moving = [each for each in self._progress.values() if each.stalled_on is None]
        if not moving:
            return self._shelve(most)
        for each in moving:
            if each.delivered == self.sent:
                each.moved_at = now
        pacers = [each for each in moving if not each.lagging] or moving
        room = min([self._room(each) for each in pacers])
        window = min([each.window.packets for each in pacers])
        # A poll at the very end of a burst is the likeliest of all to be dropped.
        most = min(most, max(2, window // 4))
        rate = min([each.window.packets_per_s for each in pacers])
        self._paced_until = max(self._paced_until, now - max(_PACE_S, _PACE_PACKETS / rate))
        allowed = most if rate == inf else min(most, int((now - self._paced_until) * rate))
        retransmitted = self._retransmit(min(allowed, room))
        reach = min([each.delivered for each in pacers]) + _MOST_AHEAD - self.sent
        count = max(0, min(min(allowed, room) - retransmitted, len(self.waiting), reach))
        if count:
            self._transmit(count)
            for link, each in self._progress.items():
                if not each.lagging:
                    link.retransmits.earn(count)
            self.free(self.sent - limits.FLOW_PACKETS)
        count += retransmitted
        self._tally += count
        self._paced_until += count / rate
        room -= count
        pending = bool(self.waiting or self.asked)
        blocked = pending and (room <= 0 or reach <= count)
        if count:
            self._check.within(self.context.tuning.token_period_s)
            filling = room <= window // 2 or len(self.waiting) > window // 2
            if blocked or (filling and self._tally - self._polled >= max(2, window // 4)):
                self._poll()
        if blocked or (pending and allowed < most):
            for each in pacers:
                each.window.limited |= self._room(each) <= max(0, room) + each.window.packets // 4
            if not blocked:
                self._resume.after(_PACE_S / 2)
        if len(pacers) > 1 and (blocked or self._culprits):
            self._judge(pacers, blocked)
        if blocked and self.priority != wire.CONTROL_PRIORITY:
            self._leave_stalled(pacers)
        return count

    def heartbeat(self, stamp_us: int = 0) -> wire.Heartbeat:
        heartbeat = super().heartbeat()
        heartbeat.rtt_us = int(min([each.window.rtt_s for each in self._progress.values()]) * 1e6)
        heartbeat.stamp_us, heartbeat.tally = stamp_us, self._tally
        heartbeat.backlog = bool(self.waiting)
        return heartbeat

    def hurry(self) -> None:
        """Ask for acknowledgements now."""
        if self.kept:
            self._poll()

    def remove(self, link: PeerLink) -> None:
        super().remove(link)
        del self._progress[link]
        self._release()

    def close(self) -> None:
        super().close()
        self._check.close()

    def on_ack(self, link: PeerLink, ack: wire.Ack) -> None:
        clock = self.context.clock
        rtt_s = clock.since_s(ack.echo_us)
        if rtt_s >= 0:
            link.measure_rtt(rtt_s)
            window = self._progress[link].window
            window.follow_route(link.rerouted_at, clock.now - rtt_s)
            window.on_ack(clock.now, rtt_s, ack, self._tally)
        self._advance(link, ack.delivered, ack.tally)
        self._revive(link)
        self._release()

    def on_token(self, token: wire.Token) -> None:
        for peer, delivered in zip(token.ring, token.delivered, strict=False):
            link = self.context.links.get(peer)
            if link in self._progress:
                self._advance(link, delivered, token.heartbeat.tally)
                self._revive(link)
        self._release()

    def on_nack(self, link: PeerLink, nack: wire.Nack) -> None:
        each = self._progress[link]
        self._advance(link, nack.delivered, 0)
        if not each.lagging:
            super().on_nack(link, nack)
            return
        # A laggard's repairs are outside the window, which is the others'. Its budget limits them.
        theirs, self.asked = self.asked, {}
        super().on_nack(link, nack)
        self._retransmit(len(self.asked))
        self.asked = theirs

    def _advance(self, link: PeerLink, delivered: int, seen: int) -> None:
        each = self._progress[link]
        gained = min(delivered, self.sent) - each.delivered
        if gained > 0:
            each.delivered += gained
            each.moved_at = self.context.clock.now
            link.retransmits.earn(2 * gained)
            self._retries = 0
        if seen > each.seen:
            each.seen = min(seen, self._tally)
            self._retries = 0
        near = self.sent - each.delivered <= each.window.packets
        if each.lagging and near and each.stalled_on is None:
            each.lagging, each.blame_s = False, _PATIENCE_S / 2

    def _release(self) -> None:
        self.free(min([each.delivered for each in self._progress.values()], default=self.sent))
        if not self.kept:
            self.asked.clear()
            for each in self._progress.values():
                each.seen = self._tally
            self._check.cancel()
            self._asked_upto = 0

    def _judge(self, pacers: list[_Follower], blocked: bool) -> None:
        """Charge the time since the last look to those who alone kept the window shut."""
        now = self.context.clock.now
        # A long interval means that this process was the one not running.
        elapsed_s, self._judged_at = now - self._judged_at, now
        for each in pacers:
            charge_s = min(elapsed_s, 0.1) if each in self._culprits else 0.0
            each.blame_s = max(0.0, each.blame_s + charge_s - (charge_s or elapsed_s) / 2)
            if each.blame_s > _PATIENCE_S:
                each.lagging = True
                self.context.refused["waiting for a slow peer"] += 1
        level = [e for e in pacers if e.seen >= self._tally and e.delivered >= self.sent]
        unfair = blocked and 2 * len(level) >= len(pacers)
        self._culprits = [each for each in pacers if unfair and each not in level]

    def _leave_stalled(self, pacers: list[_Follower]) -> None:
        for each in pacers:
            if self.context.clock.now - each.moved_at > limits.STALL_S:
                each.stalled_on, each.lagging = each.delivered, True
                self.context.refused["waiting for a stalled peer"] += 1
                self._resume.after(0)

    def _revive(self, link: PeerLink) -> None:
        """Only an acknowledgement shows that the application runs: NACKs come regardless."""
        each = self._progress[link]
        if each.stalled_on is not None and each.delivered > each.stalled_on:
            each.stalled_on, each.moved_at = None, self.context.clock.now

    def _shelve(self, most: int) -> int:
        """With nobody listening, packets are numbered and kept, but go only when asked for."""
        self.asked.clear()
        count = min(most, len(self.waiting))
        if count:
            self._seal(count)
            self.free(self.sent - limits.FLOW_PACKETS)
            self._check.within(self.context.tuning.token_period_s)
        return count

    def _poll(self) -> None:
        self._polled, self._asked_upto = self._tally, self.sent
        self._announce(self.heartbeat(self.context.clock.stamp_us()))
        self._check.after(self._timeout_s())

    def _on_check(self) -> None:
        overdue = [link for link in self.links if self._progress[link].delivered < self._asked_upto]
        if self.waiting or self.asked or (overdue and 2 * len(overdue) > len(self.links)):
            self._retries += 1
            if self._retries > _POLLS_BEFORE_UNICAST and len(self.links) > 1:
                # Beacons use another address, so they do not show that this one gets through.
                silent = [link for link, each in self._progress.items() if each.seen < self._polled]
                self._ask_each([link for link in silent or overdue if link.multicast])
            self._poll()
        elif self.sent > self._asked_upto:
            self._asked_upto = self.sent
            self._send_tokens([link for link in self.links if link not in overdue])
            self._ask_each(overdue)
            lap_s = min(len(self.links), RING_SIZE + 1) * self._timeout_s() / 2
            self._check.after(max(self.context.tuning.token_period_s, lap_s))
        elif self.kept:
            self._retries += 1
            self._ask_each(overdue)
            self._check.after(self._timeout_s())

    def _ask_each(self, links: list[PeerLink]) -> None:
        for link in links:
            self.context.tell(link, self.heartbeat(self.context.clock.stamp_us()))

    def _send_tokens(self, links: list[PeerLink]) -> None:
        if len(links) <= 2:
            self._ask_each(links)
            return
        rings = -(-len(links) // RING_SIZE)
        for first in range(rings):
            ring = links[first::rings]
            token = wire.Token(
                self.context.peer, self.heartbeat(), [link.peer for link in ring], []
            )
            self.context.tell(ring[0], token)

    def _timeout_s(self) -> float:
        waits = [
            max(link.timeout_s, 1.5 * each.window.rtt_s)
            for link, each in self._progress.items()
            if not each.lagging
        ]
        usual_s = max([0.003, *waits]) * 1.5 ** min(20, max(0, self._retries - 2))
        return min(0.05 if self.waiting else 0.25, usual_s) + max([0.0, *waits]) / 4

    def _send_heartbeat(self) -> None:
        if len(self.links) == 1:
            self._poll()
        else:
            super()._send_heartbeat()

    def _transit_s(self, link: PeerLink) -> float:
        window = self._progress[link].window
        return window.rtt_s if self.waiting else super()._transit_s(link)

    def _room(self, each: _Follower) -> int:
        return each.seen + each.window.packets - self._tally

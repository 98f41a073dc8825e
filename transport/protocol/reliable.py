"""A lane that owes every packet to every member, and whose rate follows them (Quicksilver).

At ordinary rates a token goes round each ring of members and brings back all their
acknowledgements in one datagram. When the window is filling, or a token was lost, members are
polled instead, which measures each one's round trip. A member that keeps the others waiting
becomes a laggard: it no longer holds the window, and recovers from what is still kept.
"""

from __future__ import annotations

from transport import limits
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.congestion import MOST_PACKETS, Window
from transport.protocol.link import Link
from transport.protocol.outbound import Outbound
from transport.protocol.station import Station

RING_SIZE = 8
_TOKEN_PERIOD_S = 0.05
_PATIENCE_S = 0.15
"""Time spent holding others back, less half of all time, that makes a laggard."""


class _Progress:
    __slots__ = ("blame_s", "delivered", "highest_asked", "lagging", "seen", "window")

    def __init__(self, priority: int) -> None:
        self.delivered = self.seen = 0
        self.highest_asked = -1
        self.window = Window(priority)
        self.blame_s = 0.0
        self.lagging = False

    @property
    def limit(self) -> int:
        return min(self.seen + self.window.packets, self.delivered + 2 * MOST_PACKETS)


class ReliableLane(Outbound):
    def __init__(self, station: Station, style: int, audience: int) -> None:
        super().__init__(station, style, audience)
        self._progress = {link: _Progress(self.priority) for link in self.links}
        self._polled = 0
        self._asked_upto = 0
        self._retries = 0
        self._check = Timer(station.clock, self._on_check)
        self._judged_at = station.clock.now
        self._culprits: list[_Progress] = []

    def pump(self, most: int) -> int:
        pacers = [each for each in self._progress.values() if not each.lagging]
        pacers = pacers or list(self._progress.values())
        limit = min([each.limit for each in pacers])
        count = max(0, min(most, len(self.waiting), limit - self.sent))
        if count:
            self._transmit(count)
            for link, each in self._progress.items():
                if not each.lagging:
                    link.resends.earn(count)
            if len(self.kept) > limits.LANE_PACKETS:
                self.free(self.sent - limits.LANE_PACKETS)
            self._check.within(_TOKEN_PERIOD_S)
        blocked = bool(self.waiting) and self.sent >= limit
        window = min([each.window.packets for each in pacers])
        filling = limit - self.sent <= window // 2 or len(self.waiting) > window // 2
        if count and (blocked or (filling and self.sent - self._polled >= window // 4)):
            self._poll()
        if blocked:
            for each in pacers:
                each.window.limited |= each.limit <= self.sent + each.window.packets // 4
        if len(pacers) > 1 and (blocked or self._culprits):
            self._judge(pacers, blocked)
        return count

    def hurry(self) -> None:
        """Ask for acknowledgements now."""
        if self.kept:
            self._poll()

    def remove(self, link: Link) -> None:
        super().remove(link)
        del self._progress[link]
        self._release()

    def close(self) -> None:
        super().close()
        self._check.cancel()

    def on_ack(self, link: Link, ack: wire.Ack) -> None:
        clock = self.station.clock
        rtt_s = clock.since_s(ack.echo_us)
        if rtt_s >= 0:
            link.measure_rtt(rtt_s)
            self._progress[link].window.on_ack(clock.now, rtt_s, ack.seen, self.sent)
        self._advance(link, ack.delivered, ack.seen)
        self._release()

    def on_token(self, token: wire.Token) -> None:
        for peer, delivered in zip(token.ring, token.delivered, strict=False):
            link = self.station.links.get(peer)
            if link in self._progress:
                self._advance(link, delivered, token.mark.end)
        self._release()

    def on_request(self, link: Link, request: wire.Request) -> None:
        each = self._progress[link]
        fresh = [number for number in request.numbers if number > each.highest_asked]
        each.window.lost += len(fresh)
        each.highest_asked = max(fresh, default=each.highest_asked)
        self._advance(link, request.delivered, request.delivered)
        super().on_request(link, request)

    def _advance(self, link: Link, delivered: int, seen: int) -> None:
        each = self._progress[link]
        gained = min(delivered, self.sent) - each.delivered
        if gained > 0:
            each.delivered += gained
            link.resends.earn(2 * gained)
            self._retries = 0
        if seen > each.seen:
            each.seen = min(seen, self.sent)
            self._retries = 0
        if each.lagging and self.sent - each.delivered <= each.window.packets:
            each.lagging, each.blame_s = False, _PATIENCE_S / 2

    def _release(self) -> None:
        self.free(min([each.delivered for each in self._progress.values()], default=self.sent))
        if not self.kept:
            self._check.cancel()
            self._asked_upto = 0

    def _judge(self, pacers: list[_Progress], blocked: bool) -> None:
        """Charge the time since the last look to those who alone kept the window shut."""
        now = self.station.clock.now
        # A long interval means that this process was the one not running.
        elapsed_s, self._judged_at = now - self._judged_at, now
        for each in pacers:
            charge_s = min(elapsed_s, 0.1) if each in self._culprits else 0.0
            each.blame_s = max(0.0, each.blame_s + charge_s - (charge_s or elapsed_s) / 2)
            if each.blame_s > _PATIENCE_S:
                each.lagging = True
                self.station.refused["waiting for a slow peer"] += 1
        level = sum(each.seen >= self.sent and each.limit > self.sent for each in pacers)
        unfair = blocked and 2 * level >= len(pacers)
        self._culprits = [each for each in pacers if unfair and each.limit <= self.sent]

    def _poll(self) -> None:
        self._polled = self._asked_upto = self.sent
        self._announce(self.mark(self.station.clock.stamp_us()))
        self._check.after(self._timeout_s())

    def _on_check(self) -> None:
        overdue = [link for link in self.links if self._progress[link].delivered < self._asked_upto]
        if self.waiting or (overdue and 2 * len(overdue) > len(self.links)):
            self._retries += 1
            self._poll()
        elif self.sent > self._asked_upto:
            self._asked_upto = self.sent
            self._send_tokens([link for link in self.links if link not in overdue])
            self._ask_each(overdue)
            self._check.after(max(_TOKEN_PERIOD_S, min(len(self.links), 9) * self._timeout_s() / 2))
        elif self.kept:
            self._retries += 1
            self._ask_each(overdue)
            self._check.after(self._timeout_s())

    def _ask_each(self, links: list[Link]) -> None:
        for link in links:
            self.station.tell(link, self.mark(self.station.clock.stamp_us()))

    def _send_tokens(self, links: list[Link]) -> None:
        if len(links) <= 2:
            self._ask_each(links)
            return
        rings = -(-len(links) // RING_SIZE)
        for first in range(rings):
            ring = links[first::rings]
            token = wire.Token(self.station.peer, self.mark(), [link.peer for link in ring], [])
            self.station.tell(ring[0], token)

    def _timeout_s(self) -> float:
        waits = [
            max(link.timeout_s, 1.5 * each.window.rtt_s)
            for link, each in self._progress.items()
            if not each.lagging
        ]
        usual_s = max([0.003, *waits]) * 1.5 ** min(20, max(0, self._retries - 2))
        return min(0.05 if self.waiting else 0.25, usual_s) + max([0.0, *waits]) / 4

    def _send_mark(self) -> None:
        if len(self.links) == 1:
            self._poll()
        else:
            super()._send_mark()

    def _rtt_s(self) -> float:
        return min([each.window.rtt_s for each in self._progress.values()], default=0.0)

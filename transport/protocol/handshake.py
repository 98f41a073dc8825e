"""The handshake, by which two peers come to have a link.

A peer sends a `Hello` by multicast, and to any address that it has been given. A hearer replies
with a `HelloAck` that echoes the hello's time stamp, and keeps nothing. Only a fresh echo of one's
own stamp makes a link, so a recording of a peer that has gone changes no state.

Each side then names a session: the first of its flows that may include the other. A higher one
than before shows that the other side dropped the link, and both start again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from transport import limits
from transport.interface import Address, PeerId
from transport.protocol import wire
from transport.protocol.clock import Budget, Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.sealing import ReplayWindow, sender_key

FRESH_S = 3.0
_OPENING_GAPS_S = (0.02, 0.03, 0.05, 0.05, 0.1, 0.15)
"""Between the first hellos: a command lives for well under a second, and some are lost."""
_BEACON_S = 0.5
_BEACONS_PER_S = 32
"""From the whole team: a large one beacons more slowly."""
_PADDING = bytes(16)
"""Makes a hello as large as the hello ack that answers it."""


@dataclass
class _Pending:
    stamp_us: int
    heard_at: float
    by_multicast: bool
    retry: Timer
    tries: int = 0


class Handshake:
    def __init__(
        self,
        context: PeerContext,
        on_link: Callable[[PeerLink], None],
        drop: Callable[[PeerLink], None],
    ) -> None:
        self._context, self._on_link, self._drop = context, on_link, drop
        self._beacons = 0
        self._opening: list[float] = []
        self._beacon = Timer(context.clock, self._on_beacon)
        self._pending: dict[PeerLink, _Pending] = {}
        self._departed: dict[PeerId, tuple[int, float]] = {}
        self._budget = Budget(context.clock, limits.HANDSHAKES_PER_S, limits.HANDSHAKES_PER_S)

    def announce(self) -> None:
        self._opening = list(_OPENING_GAPS_S)
        self._beacon.after(0)

    def stop(self) -> None:
        self._beacon.cancel()

    def call(self, address: Address) -> None:
        self._context.outbox.append((address, [self._hello(wire.HELLO, 0)]))

    def on_hello(self, peer: PeerId, source: Address, hello: wire.Hello) -> None:
        context = self._context
        if hello.beacon and peer in context.links:
            return
        if not self._budget.spend():
            context.refused["too many handshakes"] += 1
            return
        hello_ack = wire.HelloAck(
            context.clock.stamp_us(), hello.stamp_us, 0, hello.beacon > 0, 0, 0, 0
        )
        context.outbox.append((source, [context.seal(wire.TO_ONE, hello_ack, peer)]))

    def on_hello_ack(
        self, peer: PeerId, source: Address, counter: int, hello_ack: wire.HelloAck
    ) -> None:
        context = self._context
        age_s = context.clock.since_s(hello_ack.echo_us)
        if not 0 <= age_s <= FRESH_S or counter <= self._departed.get(peer, (0, 0))[0]:
            context.refused["replayed"] += 1
            return
        link = context.links.get(peer)
        if link is not None and 0 < link.their_session < hello_ack.session:
            self._drop(link)
            link = None
        new = link is None
        if link is None:
            link = self._admit(peer, source, counter, hello_ack.by_multicast)
            if link is None:
                return
            link.measure_rtt(max(0.0, age_s - hello_ack.held_us / 1e6))
        if hello_ack.session > link.their_session and hello_ack.your_session in (0, link.session):
            link.their_session, link.their_bit = hello_ack.session, 1 << hello_ack.slot
        link.confirmed |= hello_ack.your_session == link.session
        if pending := self._pending.get(link):
            pending.stamp_us, pending.heard_at = hello_ack.stamp_us, context.clock.now
        # Replying to a wrong session could go back and forth for ever. Retries cover that case.
        if new or not hello_ack.your_session:
            self._hello_ack(link, hello_ack.stamp_us, 0.0, hello_ack.by_multicast)
        if new:
            self._on_link(link)

    def forget(self, link: PeerLink) -> None:
        now = self._context.clock.now
        if pending := self._pending.pop(link, None):
            pending.retry.close()
        self._departed = {
            peer: trace for peer, trace in self._departed.items() if now - trace[1] <= FRESH_S
        }
        self._departed[link.peer] = (link.window.highest, now)

    def _admit(
        self, peer: PeerId, source: Address, counter: int, multicast: bool
    ) -> PeerLink | None:
        context = self._context
        if len(context.links) >= limits.PEERS or context.team_key is None:
            context.refused["too many peers"] += 1
            return None
        slot = next(slot for slot in count() if slot not in context.slots)
        key = sender_key(context.team_key, peer)
        link = PeerLink(context.clock, peer, key, source, slot, context.take_flow_id())
        link.window = ReplayWindow(spent=counter)
        link.multicast = link.wanted_multicast = multicast
        context.links[peer] = context.slots[slot] = link
        retry = Timer(context.clock, lambda: self._on_retry(link))
        self._pending[link] = _Pending(0, context.clock.now, multicast, retry)
        retry.after(0.015)
        return link

    def _hello_ack(self, link: PeerLink, echo_us: int, held_s: float, by_multicast: bool) -> None:
        stamp_us, held_us = self._context.clock.stamp_us(), int(held_s * 1e6)
        ours = (link.session, link.slot, link.their_session)
        self._context.tell(link, wire.HelloAck(stamp_us, echo_us, held_us, by_multicast, *ours))

    def _on_retry(self, link: PeerLink) -> None:
        pending = self._pending[link]
        held_s = self._context.clock.now - pending.heard_at
        if link.up and link.confirmed:
            del self._pending[link]
        elif held_s > FRESH_S:
            self._drop(link)
        else:
            if not (link.confirmed and link.their_session):
                self._hello_ack(link, pending.stamp_us, held_s, pending.by_multicast)
            pending.tries += 1
            pending.retry.after(max(link.timeout_s, min(0.25, 0.015 * 1.3**pending.tries)))

    def _interval_s(self) -> float:
        return max(_BEACON_S, len(self._context.links) / _BEACONS_PER_S)

    def _hello(self, kind: int, beacon: int) -> bytes:
        context, interval_ms = self._context, int(self._interval_s() * 1000)
        hello = wire.Hello(
            context.clock.stamp_us(), beacon, interval_ms, context.conditions.noise, _PADDING
        )
        return context.seal(kind, hello)

    def _on_beacon(self) -> None:
        context = self._context
        self._beacons += 1
        kind = wire.HELLO if self._opening or not context.links else wire.TO_ALL
        context.outbox.append((context.team_group, [self._hello(kind, self._beacons)]))
        usual_s = self._interval_s() * context.random.uniform(0.9, 1.1)
        self._beacon.after(self._opening.pop(0) if self._opening else usual_s)

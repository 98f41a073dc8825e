"""How two peers come to have a link.

A peer says hello by multicast, and to any address that it has been given. A hearer replies with a
greeting that echoes the hello's time stamp, and keeps nothing. Only a fresh echo of one's own
stamp makes a link, so a recording of a peer that has gone changes no state.

Each side then names a session: the first of its lanes that may include the other. A higher one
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
from transport.protocol.link import Link
from transport.protocol.sealing import ReplayWindow, sender_key
from transport.protocol.station import Station

FRESH_S = 3.0
_OPENING_GAPS_S = (0.02, 0.03, 0.05, 0.05, 0.1, 0.15)
"""Between the first hellos: a command lives for well under a second, and some are lost."""
_BEACON_S = 0.5
_BEACONS_PER_S = 32
"""From the whole team: a large one beacons more slowly."""
_PADDING = bytes(16)
"""Makes a hello as large as the greeting that answers it."""


@dataclass
class _Pending:
    stamp_us: int
    heard_at: float
    by_multicast: bool
    retry: Timer
    tries: int = 0


class Meeting:
    def __init__(
        self, station: Station, on_link: Callable[[Link], None], drop: Callable[[Link], None]
    ) -> None:
        self._station, self._on_link, self._drop = station, on_link, drop
        self._beacons = 0
        self._opening: list[float] = []
        self._beacon = Timer(station.clock, self._on_beacon)
        self._pending: dict[Link, _Pending] = {}
        self._departed: dict[PeerId, tuple[int, float]] = {}
        self._budget = Budget(station.clock, limits.GREETINGS_PER_S, limits.GREETINGS_PER_S)

    def announce(self) -> None:
        self._opening = list(_OPENING_GAPS_S)
        self._beacon.after(0)

    def stop(self) -> None:
        self._beacon.cancel()

    def call(self, address: Address) -> None:
        self._station.outbox.append((address, [self._hello(wire.HELLO, 0)]))

    def on_hello(self, peer: PeerId, source: Address, hello: wire.Hello) -> None:
        station = self._station
        if hello.beacon and peer in station.links:
            return
        if not self._budget.spend():
            station.refused["too many greetings"] += 1
            return
        greet = wire.Greet(station.clock.stamp_us(), hello.stamp_us, 0, hello.beacon > 0, 0, 0, 0)
        station.outbox.append((source, [station.seal(wire.TO_ONE, greet, peer)]))

    def on_greet(self, peer: PeerId, source: Address, counter: int, greet: wire.Greet) -> None:
        station = self._station
        age_s = station.clock.since_s(greet.echo_us)
        if not 0 <= age_s <= FRESH_S or counter <= self._departed.get(peer, (0, 0))[0]:
            station.refused["replayed"] += 1
            return
        link = station.links.get(peer)
        if link is not None and 0 < link.their_session < greet.session:
            self._drop(link)
            link = None
        new = link is None
        if link is None:
            link = self._admit(peer, source, counter, greet.by_multicast)
            if link is None:
                return
            link.measure_rtt(max(0.0, age_s - greet.held_us / 1e6))
        if greet.session > link.their_session and greet.your_session in (0, link.session):
            link.their_session, link.their_bit = greet.session, 1 << greet.slot
        link.confirmed |= greet.your_session == link.session
        if pending := self._pending.get(link):
            pending.stamp_us, pending.heard_at = greet.stamp_us, station.clock.now
        # Replying to a wrong session could go back and forth for ever. Retries cover that case.
        if new or not greet.your_session:
            self._greet(link, greet.stamp_us, 0.0, greet.by_multicast)
        if new:
            self._on_link(link)

    def forget(self, link: Link) -> None:
        now = self._station.clock.now
        if pending := self._pending.pop(link, None):
            pending.retry.close()
        self._departed = {
            peer: trace for peer, trace in self._departed.items() if now - trace[1] <= FRESH_S
        }
        self._departed[link.peer] = (link.window.highest, now)

    def _admit(self, peer: PeerId, source: Address, counter: int, multicast: bool) -> Link | None:
        station = self._station
        if len(station.links) >= limits.PEERS or station.team_key is None:
            station.refused["too many peers"] += 1
            return None
        slot = next(slot for slot in count() if slot not in station.slots)
        key = sender_key(station.team_key, peer)
        link = Link(station.clock, peer, key, source, slot, station.take_lane_id())
        link.window = ReplayWindow(spent=counter)
        link.multicast = link.wanted_multicast = multicast
        station.links[peer] = station.slots[slot] = link
        retry = Timer(station.clock, lambda: self._on_retry(link))
        self._pending[link] = _Pending(0, station.clock.now, multicast, retry)
        retry.after(0.015)
        return link

    def _greet(self, link: Link, echo_us: int, held_s: float, by_multicast: bool) -> None:
        stamp_us, held_us = self._station.clock.stamp_us(), int(held_s * 1e6)
        ours = (link.session, link.slot, link.their_session)
        self._station.tell(link, wire.Greet(stamp_us, echo_us, held_us, by_multicast, *ours))

    def _on_retry(self, link: Link) -> None:
        pending = self._pending[link]
        held_s = self._station.clock.now - pending.heard_at
        if link.up and link.confirmed:
            del self._pending[link]
        elif held_s > FRESH_S:
            self._drop(link)
        else:
            if not (link.confirmed and link.their_session):
                self._greet(link, pending.stamp_us, held_s, pending.by_multicast)
            pending.tries += 1
            pending.retry.after(max(link.timeout_s, min(0.25, 0.015 * 1.3**pending.tries)))

    def _interval_s(self) -> float:
        return max(_BEACON_S, len(self._station.links) / _BEACONS_PER_S)

    def _hello(self, kind: int, beacon: int) -> bytes:
        station, interval_ms = self._station, int(self._interval_s() * 1000)
        hello = wire.Hello(
            station.clock.stamp_us(), beacon, interval_ms, station.conditions.noise, _PADDING
        )
        return station.seal(kind, hello)

    def _on_beacon(self) -> None:
        station = self._station
        self._beacons += 1
        kind = wire.HELLO if self._opening or not station.links else wire.TO_ALL
        station.outbox.append((station.team_group, [self._hello(kind, self._beacons)]))
        usual_s = self._interval_s() * station.random.uniform(0.9, 1.1)
        self._beacon.after(self._opening.pop(0) if self._opening else usual_s)

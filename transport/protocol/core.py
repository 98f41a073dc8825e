"""One peer's whole protocol: checks each datagram, and hands it to the mechanism that it is for.

A driver calls `advance` with the time, gives it datagrams and commands, and calls `finish` for the
datagrams and events that result. It does so again by `deadline` at the latest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from random import Random
from typing import Any

from transport import limits
from transport.interface import Address, Event, PeerDown, PeerId, PeerUp, Settings, Status
from transport.protocol import routes, wire
from transport.protocol.candidates import Candidates
from transport.protocol.clock import Clock, Timer
from transport.protocol.doors import Doors
from transport.protocol.link import Link
from transport.protocol.meeting import Meeting
from transport.protocol.overlay.node import Overlay
from transport.protocol.receiving import Receiving
from transport.protocol.regions import Regions
from transport.protocol.ricochet import Ricochet
from transport.protocol.sealing import sender_key
from transport.protocol.sending import Sending
from transport.protocol.station import Outgoing, Station
from transport.protocol.swim import Swim
from transport.protocol.tuning import Tuning

_DATA_PREFIX = wire.PREFIX + bytes([wire.DATA])
_REVIEW_S = 0.5
_GOODBYES = 3


class Core:
    def __init__(
        self,
        settings: Settings,
        monotonic: Callable[[], float],
        random: Random,
        wall: Callable[[], float],
        tuning: Tuning | None = None,
    ) -> None:
        self.station = station = Station(
            settings.team, Clock(monotonic), random, wall, tuning or Tuning()
        )
        self.regions = Regions(station)
        self.sending = Sending(station, self.regions)
        self.receiving = Receiving(station, self.regions, self._on_notice)
        self.ricochet = Ricochet(station, self.regions, self.receiving)
        self.meeting = Meeting(station, self._on_link, self._drop)
        self.candidates = Candidates(station, self.meeting.call)
        self.swim = Swim(station, self.candidates, self._on_dead)
        self.doors = Doors(station)
        self.overlay = Overlay(station, self.candidates, self._on_relayed)
        self.impairment = 0.0
        self._complained_at = station.clock.now - routes.SWAMPED_S
        self._review = Timer(station.clock, self._on_review)
        self._handlers: dict[type, Callable[[Link, Any], object]] = {
            wire.Hello: self._on_beacon,
            wire.Introduce: self.candidates.on_introduce,
            wire.Bye: lambda link, _: self._drop(link, left=True),
            wire.Ping: self.swim.on_ping,
            wire.Pong: self.swim.on_pong,
            wire.PingFor: self.swim.on_ping_for,
            wire.Witness: self._on_witness,
            wire.Suspect: self.swim.on_suspect,
            wire.Alive: self.swim.on_alive,
            wire.Mark: self.receiving.on_mark,
            wire.Ack: self.sending.on_ack,
            wire.Token: self._on_token,
            wire.Request: self._on_request,
            wire.Resend: self._on_resend,
            wire.Repair: lambda _, repair: self.ricochet.on_repair(repair),
        }
        if settings.key is not None:
            self.rekey(settings.key)
        for address in settings.remembered:
            self.candidates.give(address, typed=False)

    def advance(self, now: float) -> None:
        self.station.clock.now = max(now, self.station.clock.now)

    def deadline(self) -> float:
        return self.station.clock.deadline()

    def receive(self, datagrams: Sequence[bytes], source: Address, arrived: float = inf) -> None:
        station, on_packet = self.station, self.receiving.on_packet
        if not source[1]:  # forged, and it would pass for a relayed address
            station.refused["malformed"] += len(datagrams)
            return
        station.clock.arrived = min(station.clock.now, arrived)
        if len(datagrams) > 1 and datagrams[0][:4] == _DATA_PREFIX and not self.impairment:
            datagrams = datagrams[self.receiving.on_train(datagrams) :]
        for datagram in datagrams:
            if self.impairment and station.random.random() < self.impairment:
                continue
            if datagram[:4] == _DATA_PREFIX:
                on_packet(datagram, "direct")
            else:
                self._on_other(datagram, source)

    def finish(self) -> tuple[list[Outgoing], list[Event]]:
        station = self.station
        self.ricochet.recover()
        station.clock.run_due()
        if changes := self.regions.take_changes():
            for link in station.links.values():
                self.sending.notify(link, changes)
        self.sending.pump()
        if station.detour:
            self.overlay.forwarding.flush()
        station.forget_old_packets()
        outbox, station.outbox = station.outbox, []
        events, station.events = station.events, []
        return ([] if self.impairment >= 1 else outbox), events

    def groups(self) -> list[Address]:
        """The multicast addresses to listen on."""
        if self.station.team_key is None:
            return []
        return [wire.DOOR_GROUP, self.station.team_group, *self.regions.groups()]

    def followers(self, channel: int) -> frozenset[PeerId]:
        audience = self.regions.audiences.get(channel, 0)
        return frozenset(link.peer for link in self.station.members(audience))

    def knock(self, door: bytes, payload: bytes, address: Address | None) -> None:
        nearby = [wire.DOOR_GROUP, *self.candidates.worth_a_knock()]
        self.doors.knock(door, payload, [address] if address else nearby)

    def rekey(self, key: bytes) -> None:
        if key == self.station.team_key:
            return
        links = list(self.station.links.values())
        self.leave()
        self.station.use_key(key)
        for link in links:
            self.candidates.remember(link)
        self.look_around()

    def look_around(self) -> None:
        """Seek the team afresh, as after a change of network."""
        if self.station.team_key is not None:
            self.meeting.announce()
            self.candidates.hurry()

    def leave(self) -> None:
        station = self.station
        self.sending.pump()
        self.meeting.stop()
        if station.links:
            goodbye = [station.seal(wire.TO_ALL, wire.Bye())]
            # First to those behind a relay, which serves nobody who has said goodbye.
            links = list(station.links.values())
            self.overlay.forwarding.flush()
            if relayed := [link for link in links if not link.address[1]]:
                station.spread(station.team_group, relayed, goodbye * _GOODBYES)
                self.overlay.forwarding.flush()
            for link in links:
                if link.address[1]:
                    # By unicast, so that it cannot overtake what was just sent that way.
                    station.outbox.append((link.address, goodbye * _GOODBYES))
                self._drop(link)
        self.overlay.sleep()

    def status(self) -> Status:
        status = Status(
            links={link.peer: link.status() for link in self.station.peers_up()},
            strangers=self.doors.strangers(),
            refused=dict(self.station.refused),
        )
        return self.overlay.describe(status)

    def _on_relayed(self, datagram: bytes, source: Address) -> None:
        if datagram[:4] == _DATA_PREFIX:
            self.receiving.on_packet(datagram, "direct")
        else:
            self._on_other(datagram, source)

    def _on_other(self, datagram: bytes, source: Address) -> None:
        station = self.station
        if not wire.HEADER.size <= len(datagram) <= limits.DATAGRAM_BYTES:
            station.refused["malformed"] += 1
            return
        prefix, kind, peer, serial, counter = wire.HEADER.unpack_from(datagram)
        if prefix != wire.PREFIX:
            self._on_foreign(datagram)
        elif peer == station.peer:
            pass
        elif kind in (wire.TO_ONE, wire.TO_ALL, wire.HELLO, wire.HOP, wire.HOP_TO_ALL):
            self._on_control(datagram, source, kind, peer, serial, counter)
        elif kind == wire.KNOCK:
            self.doors.on_knock(datagram, source)
        elif kind == wire.ANSWER:
            self.doors.on_answer(datagram, source)
        elif kind == wire.SHRUG:
            self.doors.on_shrug(datagram)
        else:
            station.refused["malformed"] += 1

    def _on_foreign(self, datagram: bytes) -> None:
        version, reason = datagram[2], "malformed"
        if datagram.startswith(wire.MAGIC) and version > wire.VERSION:
            reason = f"wire version {version}, from a newer Muster"
        self.station.refused[reason] += 1

    def _on_control(
        self, datagram: bytes, source: Address, kind: int, peer: PeerId, serial: int, counter: int
    ) -> None:
        station = self.station
        if station.team_key is None:
            return
        link = station.links.get(peer)
        key = link.key if link else sender_key(station.team_key, peer)
        recipient = station.peer if kind in (wire.TO_ONE, wire.HOP) else b""
        body = station.sealer.open(key, datagram, wire.HEADER.size, recipient)
        if body is None:
            station.refused["not authentic"] += 1
            if kind == wire.HELLO:
                self.doors.shrug(datagram, source)
            return
        if link is not None and not link.window.admit(counter):
            station.refused["duplicate"] += 1
            return
        if kind >= wire.HOP:
            if link is None:
                station.refused["from a peer that is not here"] += 1
            else:
                self.overlay.on_hop(link, source, serial, body)
            return
        try:
            message = wire.decode_control(body)
        except wire.MALFORMED:
            station.refused["malformed"] += 1
            return
        if link is not None:
            # A bridge multicasts others' marks and repairs again, from its own address.
            firsthand = kind != wire.TO_ALL or type(message) is wire.Hello
            self._heard(link, source, serial, firsthand)
        if isinstance(message, wire.Greet):
            self.meeting.on_greet(peer, source, counter, message)
            return
        if isinstance(message, wire.Hello):
            self.meeting.on_hello(peer, source, message)
        elif link is None:
            station.refused["from a peer that is not here"] += 1
        if link is not None:
            self._handlers[type(message)](link, message)

    def _heard(self, link: Link, source: Address, serial: int, firsthand: bool) -> None:
        link.heard_at = now = self.station.clock.now
        if self.overlay.awake:
            if firsthand and source[1]:
                self.overlay.heard(link, source)
        # A peer on several networks is heard from several addresses: keep one while it works.
        elif source == link.address or now - link.address_heard_at > 1.5:
            link.address, link.address_heard_at = source, now
        if serial > link.serial_in:
            link.unicast_loss.count(serial - link.serial_in - 1 if link.serial_in else 0)
            link.serial_in = serial

    def _on_beacon(self, link: Link, hello: wire.Hello) -> None:
        link.reported_loss = hello.loss
        routes.on_beacon(link, hello, self.station.clock.now)
        self.station.conditions.on_stamp(link, hello.stamp_us, self.station.clock.arrived)

    def _on_witness(self, link: Link, witness: wire.Witness) -> None:
        self.swim.on_witness(link, witness)
        target = witness.target
        if witness.reached and (
            self.swim.is_out_of_reach(target) or self.candidates.is_unmet(target)
        ):
            self.overlay.rouse()

    def _on_token(self, link: Link, token: wire.Token) -> None:
        if token.owner == self.station.peer:
            self.sending.on_token(token)
        else:
            self.receiving.on_token(link, token)

    def _on_request(self, link: Link, request: wire.Request) -> None:
        link.reported_loss = request.loss
        if request.owner == self.station.peer:
            self.sending.on_request(link, request)
        else:
            self.receiving.on_neighbour_request(link, request)

    def _on_resend(self, link: Link, resend: wire.Resend) -> None:
        self.receiving.on_packet(resend.packet, "request")

    def _on_link(self, link: Link) -> None:
        self.sending.notify(link, wire.Follow(sorted(self.regions.followed), []))
        # Greetings that crossed by different paths leave the two ends with different guesses.
        self.sending.notify(link, wire.Route(link.wanted_multicast))
        self._review.within(_REVIEW_S)
        self.overlay.on_link(link)

    def _on_notice(self, link: Link, payload: bytes) -> None:
        try:
            notice = wire.decode_notice(payload)
        except wire.MALFORMED:
            self.station.refused["malformed"] += 1
            return
        if isinstance(notice, wire.Route):
            link.multicast = notice.multicast
        elif isinstance(notice, wire.Swamped):
            link.swamped_until = self.station.clock.now + routes.SWAMPED_S
        elif isinstance(notice, wire.Lanes):
            self.receiving.on_lanes(link, notice)
        else:
            self.regions.on_follow(link, notice)
            if not link.up:
                link.up = True
                self.station.events.append(PeerUp(link.peer))
                self.swim.add(link)
                if not link.multicast:
                    self.candidates.introduce(link)

    def _on_dead(self, link: Link) -> None:
        self._drop(link)
        self.candidates.remember(link)

    def _drop(self, link: Link, left: bool = False) -> None:
        station = self.station
        mechanisms = (self.sending, self.receiving, self.regions, self.swim, self.meeting)
        for mechanism in (*mechanisms, self.overlay):
            mechanism.forget(link)
        del station.links[link.peer], station.slots[link.slot]
        if link.up:
            link.up = False
            station.events.append(PeerDown(link.peer, left))

    def _on_review(self) -> None:
        """Act on what has been measured, then let the measurements age."""
        station = self.station
        conditions, links, now = station.conditions, station.peers_up(), station.clock.now
        conditions.review(links)
        if conditions.swamped and now - self._complained_at > routes.SWAMPED_S / 10:
            self._complained_at = now
            for link in links:
                self.sending.notify(link, wire.Swamped())
        for link in links:
            wanted = routes.prefers_multicast(link, now, conditions.crowded)
            if wanted != link.wanted_multicast:
                link.wanted_multicast = wanted
                self.sending.notify(link, wire.Route(wanted))
            link.unicast_loss.age()
            link.multicast_loss.age()
        self.ricochet.adapt()
        if station.links:
            self._review.after(_REVIEW_S)

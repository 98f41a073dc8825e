"""One peer's whole protocol: the mechanisms, and how they are wired to one another.

There is one way to run it: `advance` to the time, give it commands and datagrams, and `finish` for
the datagrams and events that result. Do so again by `deadline` at the latest. A driver uses only
the methods here. The mechanisms are attributes so that tests can look at them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import inf
from random import Random

from transport.interface import Address, Event, Knock, PeerDown, PeerId, PeerUp, Settings, Status
from transport.protocol import routes, wire
from transport.protocol.answering import Answering
from transport.protocol.candidates import Candidates
from transport.protocol.clock import Clock
from transport.protocol.doors import Doors
from transport.protocol.intake import Handlers, Intake
from transport.protocol.link import Link
from transport.protocol.meeting import Meeting
from transport.protocol.open_lanes import OpenLanes
from transport.protocol.overlay.node import Overlay
from transport.protocol.receiving import Receiving
from transport.protocol.regions import Regions
from transport.protocol.review import Review
from transport.protocol.ricochet import Ricochet
from transport.protocol.sending import Sending
from transport.protocol.station import Outgoing, Station
from transport.protocol.swim import Swim
from transport.protocol.tuning import Tuning

Manner = tuple[int, float | None, PeerId | None]
"""How messages are sent: their priority, their lifetime, and their one recipient if any."""

_DATA_PREFIX = wire.PREFIX + bytes([wire.DATA])
_GOODBYES = 3


class Core:
    def __init__(
        self,
        settings: Settings,
        monotonic: Callable[[], float],
        random: Random,
        wall: Callable[[], float],
        tuning: Tuning | None = None,
        is_local: Callable[[str], bool] = lambda host: True,
        buffer_packets: int = 4096,
    ) -> None:
        """`is_local` tells hosts on this machine's subnets. A socket holds `buffer_packets`."""
        self.station = station = Station(
            settings.team, Clock(monotonic), random, wall, tuning or Tuning()
        )
        station.is_local, station.buffer_packets = is_local, buffer_packets
        self.peer = station.peer
        self.regions = Regions(station)
        self.sending = Sending(station, self.regions)
        self.lanes = OpenLanes(station, self.regions, self._on_notice)
        self.receiving = Receiving(station, self.lanes)
        self.answering = Answering(station, self.lanes)
        self.ricochet = Ricochet(station, self.regions, self.lanes, self.receiving)
        self.meeting = Meeting(station, self._on_link, self._drop)
        self.candidates = Candidates(station, self.meeting.call)
        self.swim = Swim(station, self.candidates, self._on_dead)
        self.doors = Doors(station)
        self.overlay = Overlay(station, self.candidates, self._on_relayed)
        self._impairment = 0.0
        self._read_offset = 0
        self._review = Review(station, self.sending, self.ricochet)
        self._handlers: Handlers = {
            wire.Hello: self._on_beacon,
            wire.Introduce: self.candidates.on_introduce,
            wire.Bye: lambda link, _: self._drop(link, left=True),
            wire.Ping: self.swim.on_ping,
            wire.Pong: self.swim.on_pong,
            wire.PingFor: self.swim.on_ping_for,
            wire.Witness: self._on_witness,
            wire.Suspect: self.swim.on_suspect,
            wire.Alive: self.swim.on_alive,
            wire.Mark: self.answering.on_mark,
            wire.Ack: self.sending.on_ack,
            wire.Token: self._on_token,
            wire.Request: self._on_request,
            wire.Resend: self._on_resend,
            wire.Repair: lambda _, repair: self.ricochet.on_repair(repair),
        }
        self._intake = Intake(station, self.meeting, self.doors, self.overlay, self._handlers)
        if settings.key is not None:
            self.rekey(settings.key)
        for address in settings.remembered:
            self.candidates.give(address, typed=False)

    def advance(self, now: float, read_offset: int = 0) -> None:
        """Backpressure: `read_offset` is the `event_offset` that the application has reached."""
        station = self.station
        station.clock.now = max(now, station.clock.now)
        station.unread_bytes -= read_offset - self._read_offset
        self._read_offset = read_offset

    def event_offset(self) -> int:
        """The weight of all events so far."""
        return self._read_offset + self.station.unread_bytes

    def deadline(self) -> float:
        return self.station.clock.deadline()

    def receive(self, datagrams: Sequence[bytes], source: Address, arrived: float = inf) -> None:
        station, on_packet = self.station, self.receiving.on_packet
        if not source[1]:  # forged, and it would pass for a relayed address
            station.refused["malformed"] += len(datagrams)
            return
        station.clock.arrived = min(station.clock.now, arrived)
        if len(datagrams) > 1 and datagrams[0][:4] == _DATA_PREFIX and not self._impairment:
            datagrams = datagrams[self.receiving.on_train(datagrams) :]
        for datagram in datagrams:
            if self._impairment and station.random.random() < self._impairment:
                continue
            if datagram[:4] == _DATA_PREFIX:
                on_packet(datagram, "direct")
            else:
                self._intake.on_datagram(datagram, source)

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
        return ([] if self._impairment >= 1 else outbox), events

    def groups(self) -> list[Address]:
        """The multicast addresses to listen on."""
        if self.station.team_key is None:
            return []
        return [wire.DOOR_GROUP, self.station.team_group, *self.regions.groups()]

    def peer_hosts(self) -> list[str]:
        return [link.address[0] for link in self.station.links.values()]

    def groups_version(self) -> object:
        """Differs whenever `groups` may, and when a peer comes or goes."""
        return self.regions.version, self.station.team_key

    def followers(self, channel: int) -> frozenset[PeerId]:
        audience = self.regions.audiences.get(channel, 0)
        return frozenset(link.peer for link in self.station.members(audience))

    def set_followed(self, channel: int, followed: bool) -> None:
        self.regions.set_followed(channel, followed)

    def queue(self, manner: Manner, channels: Sequence[int], payloads: list[bytes]) -> None:
        priority, lifetime_s, peer = manner
        if peer is None:
            self.sending.publish(channels, payloads, int(priority), lifetime_s)
        else:
            self.sending.send(peer, payloads, int(priority))

    def queued_bytes(self) -> list[int]:
        """By priority."""
        return self.sending.queued_bytes()

    def request_acks(self) -> None:
        self.sending.pump()
        for lane in self.sending.owing():
            lane.hurry()

    def awaits_acks(self) -> bool:
        return bool(self.sending.owing())

    def add_address(self, address: Address, typed: bool = True) -> None:
        self.candidates.give(address, typed)

    def remove_address(self, address: Address) -> None:
        self.candidates.withdraw(address)

    def impair(self, loss: float) -> None:
        self._impairment = loss

    def set_doors(self, doors: Collection[bytes]) -> None:
        self.doors.doors = doors

    def answer(self, knock: Knock, payload: bytes) -> None:
        self.doors.answer(knock, payload)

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
            self._intake.on_datagram(datagram, source)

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
            self.answering.on_token(link, token)

    def _on_request(self, link: Link, request: wire.Request) -> None:
        link.reported_loss = request.loss
        if request.owner == self.station.peer:
            self.sending.on_request(link, request)
        else:
            self.answering.on_neighbour_request(link, request)

    def _on_resend(self, link: Link, resend: wire.Resend) -> None:
        self.receiving.on_packet(resend.packet, "request")

    def _on_link(self, link: Link) -> None:
        self.sending.notify(link, wire.Follow(sorted(self.regions.followed), []))
        # Greetings that crossed by different paths leave the two ends with different guesses.
        self.sending.notify(link, wire.Route(link.wanted_multicast))
        self._review.start()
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
            self.lanes.on_lanes(link, notice)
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
        mechanisms = (self.sending, self.lanes, self.regions, self.swim, self.meeting)
        for mechanism in (*mechanisms, self.overlay):
            mechanism.forget(link)
        del station.links[link.peer], station.slots[link.slot]
        if link.up:
            link.up = False
            station.events.append(PeerDown(link.peer, left))

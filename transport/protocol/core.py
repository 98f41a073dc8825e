"""One peer's whole protocol: the mechanisms, and how they are wired to one another.

There is one way to run it: `advance` to the time, give it commands and datagrams, and `finish` for
the datagrams and events that result. Do so again by `deadline` at the latest. A driver uses only
the methods here. The mechanisms are attributes so that tests can look at them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import inf
from random import Random

from transport.interface import (
    Address,
    Event,
    NetworkSettings,
    PeerDown,
    PeerId,
    PeerUp,
    PreAuthRequest,
    Status,
)
from transport.protocol import routes, wire
from transport.protocol.candidates import Candidates
from transport.protocol.clock import CoreClock
from transport.protocol.context import Outgoing, PeerContext
from transport.protocol.dispatcher import Dispatcher, Handlers
from transport.protocol.handshake import Handshake
from transport.protocol.link import PeerLink
from transport.protocol.link_monitor import LinkMonitor
from transport.protocol.open_flows import OpenFlows
from transport.protocol.overlay.node import Overlay
from transport.protocol.pre_auth import PreAuthChannel
from transport.protocol.receiving import Receiving
from transport.protocol.regions import Regions
from transport.protocol.responder import Responder
from transport.protocol.ricochet import Ricochet
from transport.protocol.sending import Sending
from transport.protocol.swim import Swim
from transport.protocol.tuning import Tuning

Manner = tuple[int, float | None, PeerId | None]
"""How messages are sent: their priority, their lifetime, and their one recipient if any."""

_DATA_PREFIX = wire.PREFIX + bytes([wire.DATA])
_GOODBYES = 3


class Core:
    def __init__(
        self,
        settings: NetworkSettings,
        monotonic: Callable[[], float],
        random: Random,
        wall: Callable[[], float],
        tuning: Tuning | None = None,
        is_local: Callable[[str], bool] = lambda host: True,
        buffer_packets: int = 4096,
    ) -> None:
        clock, tuning = CoreClock(monotonic), tuning or Tuning()
        context = PeerContext(settings.team, clock, random, wall, tuning, is_local, buffer_packets)
        self.context = context
        self.peer = context.peer
        self.regions = Regions(context)
        self.sending = Sending(context, self.regions)
        self.flows = OpenFlows(context, self.regions, self._on_notice)
        self.receiving = Receiving(context, self.flows)
        self.responder = Responder(context, self.flows)
        self.ricochet = Ricochet(context, self.regions, self.flows, self.receiving)
        self.handshake = Handshake(context, self._on_link, self._drop)
        self.candidates = Candidates(context, self.handshake.call)
        self.swim = Swim(context, self.candidates, self._on_dead)
        self.pre_auth = PreAuthChannel(context)
        self.overlay = Overlay(context, self.candidates, self._on_relayed)
        self._impairment = 0.0
        self._read_offset = 0
        self._monitor = LinkMonitor(context, self.sending, self.ricochet)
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
            wire.Heartbeat: self.responder.on_heartbeat,
            wire.Ack: self.sending.on_ack,
            wire.Token: self._on_token,
            wire.Nack: self._on_nack,
            wire.Retransmit: lambda _, again: self.receiving.on_packet(again.packet, "request"),
            wire.Repair: lambda _, repair: self.ricochet.on_repair(repair),
        }
        self._dispatcher = Dispatcher(
            context, self.handshake, self.pre_auth, self.overlay, self._handlers
        )
        if settings.key is not None:
            self.rekey(settings.key)
        for address in settings.remembered:
            self.candidates.give(address, typed=False)

    def advance(self, now: float, read_offset: int = 0) -> None:
        """Backpressure: `read_offset` is the `event_offset` that the application has reached."""
        context = self.context
        context.clock.now = max(now, context.clock.now)
        context.unread_bytes -= read_offset - self._read_offset
        self._read_offset = read_offset

    def event_offset(self) -> int:
        """The weight of all events so far."""
        return self._read_offset + self.context.unread_bytes

    def deadline(self) -> float:
        return self.context.clock.deadline()

    def receive(self, datagrams: Sequence[bytes], source: Address, arrived: float = inf) -> None:
        context, on_packet = self.context, self.receiving.on_packet
        if not source[1]:  # forged, and it would pass for a relayed address
            context.refused["malformed"] += len(datagrams)
            return
        context.clock.arrived = min(context.clock.now, arrived)
        if len(datagrams) > 1 and datagrams[0][:4] == _DATA_PREFIX and not self._impairment:
            datagrams = datagrams[self.receiving.on_train(datagrams) :]
        for datagram in datagrams:
            if self._impairment and context.random.random() < self._impairment:
                continue
            if datagram[:4] == _DATA_PREFIX:
                on_packet(datagram, "direct")
            else:
                self._dispatcher.on_datagram(datagram, source)

    def finish(self) -> tuple[list[Outgoing], list[Event]]:
        context = self.context
        self.ricochet.recover()
        context.clock.run_due()
        if changes := self.regions.take_changes():
            for link in context.links.values():
                self.sending.notify(link, changes)
        self.sending.pump()
        if context.detour:
            self.overlay.forwarding.flush()
        context.forget_old_packets()
        outbox, context.outbox = context.outbox, []
        events, context.events = context.events, []
        return ([] if self._impairment >= 1 else outbox), events

    def groups(self) -> list[Address]:
        """The multicast addresses to listen on."""
        if self.context.team_key is None:
            return []
        return [wire.PRE_AUTH_GROUP, self.context.team_group, *self.regions.groups()]

    def peer_hosts(self) -> list[str]:
        return [link.address[0] for link in self.context.links.values()]

    def groups_version(self) -> object:
        """Differs whenever `groups` may, and when a peer comes or goes."""
        return self.regions.version, self.context.team_key

    def followers(self, channel: int) -> frozenset[PeerId]:
        audience = self.regions.audiences.get(channel, 0)
        return frozenset(link.peer for link in self.context.members(audience))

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
        for flow in self.sending.owing():
            flow.hurry()

    def awaits_acks(self) -> bool:
        return bool(self.sending.owing())

    def add_address(self, address: Address, typed: bool = True) -> None:
        self.candidates.give(address, typed)

    def remove_address(self, address: Address) -> None:
        self.candidates.withdraw(address)

    def impair(self, loss: float) -> None:
        self._impairment = loss

    def set_pre_auth_keys(self, keys: Collection[bytes]) -> None:
        self.pre_auth.keys = keys

    def pre_auth_reply(self, request: PreAuthRequest, payload: bytes) -> None:
        self.pre_auth.reply(request, payload)

    def pre_auth_request(self, key: bytes, payload: bytes, address: Address | None) -> None:
        nearby = [wire.PRE_AUTH_GROUP, *self.candidates.pre_auth_targets()]
        self.pre_auth.request(key, payload, [address] if address else nearby)

    def rekey(self, key: bytes) -> None:
        if key == self.context.team_key:
            return
        links = list(self.context.links.values())
        self.leave()
        self.context.use_key(key)
        for link in links:
            self.candidates.remember(link)
        self.look_around()

    def look_around(self) -> None:
        """Seek the team afresh, as after a change of network."""
        if self.context.team_key is not None:
            self.handshake.announce()
            self.candidates.hurry()

    def leave(self) -> None:
        context = self.context
        self.sending.pump()
        self.handshake.stop()
        if context.links:
            goodbye = [context.seal(wire.TO_ALL, wire.Bye())]
            # First to those behind a relay, which serves nobody who has said goodbye.
            links = list(context.links.values())
            self.overlay.forwarding.flush()
            if relayed := [link for link in links if not link.address[1]]:
                context.spread(context.team_group, relayed, goodbye * _GOODBYES)
                self.overlay.forwarding.flush()
            for link in links:
                if link.address[1]:
                    # By unicast, so that it cannot overtake what was just sent that way.
                    context.outbox.append((link.address, goodbye * _GOODBYES))
                self._drop(link)
        self.overlay.sleep()

    def status(self) -> Status:
        status = Status(
            links={link.peer: link.status() for link in self.context.peers_up()},
            strangers=self.pre_auth.strangers(),
            refused=dict(self.context.refused),
        )
        return self.overlay.describe(status)

    def _on_relayed(self, datagram: bytes, source: Address) -> None:
        if datagram[:4] == _DATA_PREFIX:
            self.receiving.on_packet(datagram, "direct")
        else:
            self._dispatcher.on_datagram(datagram, source)

    def _on_beacon(self, link: PeerLink, hello: wire.Hello) -> None:
        link.reported_loss = hello.loss
        routes.on_beacon(link, hello, self.context.clock.now)
        self.context.conditions.on_stamp(link, hello.stamp_us, self.context.clock.arrived)

    def _on_witness(self, link: PeerLink, witness: wire.Witness) -> None:
        self.swim.on_witness(link, witness)
        target = witness.target
        if witness.reached and (
            self.swim.is_out_of_reach(target) or self.candidates.is_unmet(target)
        ):
            self.overlay.rouse()

    def _on_token(self, link: PeerLink, token: wire.Token) -> None:
        if token.owner == self.context.peer:
            self.sending.on_token(token)
        else:
            self.responder.on_token(link, token)

    def _on_nack(self, link: PeerLink, nack: wire.Nack) -> None:
        link.reported_loss = nack.loss
        if nack.owner == self.context.peer:
            self.sending.on_nack(link, nack)
        else:
            self.responder.on_neighbour_nack(link, nack)

    def _on_link(self, link: PeerLink) -> None:
        self.sending.notify(link, wire.Follow(sorted(self.regions.followed), []))
        # Hello acks that crossed by different paths leave the two ends with different guesses.
        self.sending.notify(link, wire.Route(link.wanted_multicast))
        self._monitor.start()
        self.overlay.on_link(link)

    def _on_notice(self, link: PeerLink, payload: bytes) -> None:
        try:
            notice = wire.decode_notice(payload)
        except wire.MALFORMED:
            self.context.refused["malformed"] += 1
            return
        if isinstance(notice, wire.Route):
            link.multicast = notice.multicast
        elif isinstance(notice, wire.Swamped):
            link.swamped_until = self.context.clock.now + routes.SWAMPED_S
        elif isinstance(notice, wire.FlowHorizon):
            self.flows.on_horizon(link, notice)
        else:
            self.regions.on_follow(link, notice)
            if not link.up:
                link.up = True
                self.context.events.append(PeerUp(link.peer))
                self.swim.add(link)
                if not link.multicast:
                    self.candidates.introduce(link)

    def _on_dead(self, link: PeerLink) -> None:
        self._drop(link)
        self.candidates.remember(link)

    def _drop(self, link: PeerLink, left: bool = False) -> None:
        context = self.context
        mechanisms = (self.sending, self.flows, self.regions, self.swim, self.handshake)
        for mechanism in (*mechanisms, self.overlay):
            mechanism.forget(link)
        del context.links[link.peer], context.slots[link.slot]
        if link.up:
            link.up = False
            context.events.append(PeerDown(link.peer, left))

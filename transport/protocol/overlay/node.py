"""This peer's part in the overlay: waking, probing neighbours, and steering each link.

The overlay sleeps, sending nothing, until a peer turns up on another network or a teammate proves
to be reachable only through others. It sleeps again once all reach each other directly. While it
is awake, a peer that is not a near neighbour has a relayed address, and the rest of the protocol
talks to that as to any other.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import inf

from transport import limits
from transport.interface import Address, Status
from transport.protocol import wire
from transport.protocol.candidates import Candidates
from transport.protocol.clock import Budget, Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.overlay import messages, picture
from transport.protocol.overlay.adverts import Adverts, is_portable
from transport.protocol.overlay.forwarding import Forwarding
from transport.protocol.overlay.messages import Tag
from transport.protocol.overlay.neighbour import Neighbour

_TICK_S = 0.1
_SOON_S = 0.002
"""Changes that come together are taken together."""
_ROUSING_S = 1.0
_LINGER_S = 10.0
"""Longer than membership takes to drop a peer that is left with a relayed address."""
_FRESH_S = 3.0
_TRY_S = 0.05
_FIRST_DIAL_S, _LONGEST_DIAL_S = 0.25, 15.0


class Overlay:
    def __init__(
        self,
        context: PeerContext,
        candidates: Candidates,
        deliver: Callable[[bytes, Address], None],
    ) -> None:
        self._context, self._candidates = context, candidates
        self._me = messages.tag(context.peer)
        self.awake = False
        self._needed_at = self._rousing_until = -inf
        self._neighbours: dict[Tag, Neighbour] = {}
        self._adverts = Adverts(context)
        self.forwarding = Forwarding(context, self._adverts, self._neighbours, deliver)
        self._steered: dict[PeerLink, tuple[bool, list[Tag]]] = {}
        self._wanted: list[Tag] = []
        """Peers with which this one should have a direct way."""
        self._stale = False
        self._mended = 0
        self._upkeep = Budget(context.clock, limits.UPKEEP_PER_S, limits.UPKEEP_PER_S)
        self._tick = Timer(context.clock, self._on_tick)

    def rouse(self) -> None:
        """Wake, and have the neighbours wake too."""
        self._rousing_until = self._context.clock.now + _ROUSING_S
        self._wake()

    def sleep(self) -> None:
        self.awake, self._context.detour = False, None
        self._tick.cancel()
        self._adverts.clear()
        self.forwarding.reconsider()
        self._steered, self._wanted = {}, []
        for neighbour in self._neighbours.values():
            link = neighbour.link
            link.address, link.home, link.far = neighbour.address or link.address, None, False

    def on_link(self, link: PeerLink) -> None:
        host, port = link.address
        abroad = bool(port) and not (link.multicast or self._context.is_local(host))
        if abroad:
            self.rouse()
        if self.awake:
            link.far = abroad
            self._neighbour(link)
            self._hurry()

    def forget(self, link: PeerLink) -> None:
        neighbour = self._neighbours.get(messages.tag(link.peer))
        if neighbour is not None and neighbour.link is link:
            del self._neighbours[neighbour.tag]
            self._mended += neighbour.exit.mended
            neighbour.close()
            self._steered.pop(link, None)
            link.address = neighbour.address or link.address
            self.forwarding.reconsider()
            self._hurry()

    def heard(self, link: PeerLink, source: Address) -> None:
        """An authentic datagram has come straight from this peer."""
        neighbour, now = self._neighbour(link), self._context.clock.now
        if source == neighbour.address:
            neighbour.heard_at = now
        if now - neighbour.dialled_at > _TRY_S and not neighbour.live:
            neighbour.dialled_at = now
            neighbour.address = neighbour.address or source
            self._probe(neighbour, source)

    def on_hop(self, link: PeerLink, source: Address, serial: int, body: bytes) -> None:
        neighbour = self._neighbour(link)
        try:
            message = messages.decode(body)
            if isinstance(message, messages.Probe):
                self._on_probe(neighbour, source, message)
            elif isinstance(message, messages.Carry | messages.Half | messages.Flood):
                self._wake()
            if not self.awake:
                return
            if neighbour.count(serial):
                self._probe(neighbour)  # so that error correction starts at once
            self._dispatch(neighbour, source, message, body)
            if link.peer in self._context.links:  # what it brought may have been its goodbye
                self.heard(link, source)
        except wire.MALFORMED:
            self._context.refused["malformed"] += 1

    def describe(self, status: Status) -> Status:
        adverts, topology = self._adverts, self._adverts.topology
        links = {
            peer: replace(link, via=[adverts.table[tag].peer for tag in via]) if via else link
            for peer, link in status.links.items()
            for via in [topology.via(messages.tag(peer))]
        }
        mended = sum(each.exit.mended for each in self._neighbours.values())
        return replace(
            status,
            links=links,
            sites=picture.sites(adverts),
            site_links=picture.site_links(adverts, self._me, self._neighbours),
            relayed=self.forwarding.relayed,
            mended=self._mended + mended + self.forwarding.mistral.mended,
        )

    def _dispatch(
        self, neighbour: Neighbour, source: Address, message: messages.Hop, body: bytes
    ) -> None:
        match message:
            case messages.Parity() | messages.Compensation() if not neighbour.parity.spend():
                self._context.refused["too much parity"] += 1
            case messages.Carry() | messages.Half() | messages.Parity():
                neighbour.exit.receive(message, body)
            case messages.Flood() | messages.Compensation():
                self.forwarding.on_flood(neighbour, message)
            case messages.ProbeReply():
                self._on_echo(neighbour, source, message)
            case messages.Advert() if self._may_keep_up():
                self._adverts.on_advert(neighbour.tag, message, self._neighbours.values())
                self._tick.within(_SOON_S)
            case messages.AdvertVersions() if neighbour.live and self._may_keep_up():
                if neighbour.summaries.spend():
                    self._adverts.on_summary(neighbour, message)
                else:
                    self._context.refused["too many route messages"] += 1

    def _may_keep_up(self) -> bool:
        allowed = self._upkeep.spend()
        if not allowed:
            self._context.refused["too many route messages"] += 1
        return allowed

    def _wake(self) -> None:
        context = self._context
        if not self.awake and len(context.links) >= limits.MAPPED_PEERS:
            context.refused["too many peers to relay for"] += 1
            return
        self._needed_at = context.clock.now
        if not self.awake:
            self.awake, context.detour = True, self.forwarding.detour
            for link in context.links.values():
                self._neighbour(link).start_afresh()
            self._hurry()

    def _hurry(self) -> None:
        if self.awake:
            self._stale = True
            self._tick.within(_SOON_S)

    def _neighbour(self, link: PeerLink) -> Neighbour:
        neighbour = self._neighbours.get(messages.tag(link.peer))
        if neighbour is None:
            neighbour = Neighbour(self._context, link, self.forwarding.on_frames)
            self._neighbours[neighbour.tag] = neighbour
        return neighbour

    def _is_needed(self) -> bool:
        return self._context.clock.now < self._rousing_until or not self._adverts.topology.is_plain

    def _probe(self, neighbour: Neighbour, address: Address | None = None) -> None:
        if address in (None, neighbour.address):
            neighbour.note_probe()
        report = (self._adverts.digest, neighbour.loss, neighbour.burst)
        probe = messages.Probe(self._context.clock.stamp_us(), *report, self._is_needed())
        neighbour.send(wire.encode(probe), address)

    def _on_probe(self, neighbour: Neighbour, source: Address, probe: messages.Probe) -> None:
        if probe.needed:
            self._wake()
        if self._may_keep_up():
            report = (self._adverts.digest, neighbour.loss, neighbour.burst)
            reply = messages.ProbeReply(probe.stamp_us, *report, source)
            neighbour.send(wire.encode(reply), source)
            self._on_report(neighbour, probe)

    def _on_echo(self, neighbour: Neighbour, source: Address, echo: messages.ProbeReply) -> None:
        rtt_s, was_live = self._context.clock.since_s(echo.echo_us), neighbour.live
        if not 0 <= rtt_s <= _FRESH_S:
            self._context.refused["replayed"] += 1
            return
        neighbour.on_echo(source, rtt_s, echo.seen_at)
        self._on_report(neighbour, echo)
        if not was_live:
            self._hurry()

    def _on_report(
        self, neighbour: Neighbour, report: messages.Probe | messages.ProbeReply
    ) -> None:
        neighbour.on_report(report)
        now = self._context.clock.now
        differs = self.awake and report.digest not in (0, self._adverts.digest)
        if differs and neighbour.live and now - neighbour.summarised_at > _TRY_S:
            neighbour.summarised_at = now
            neighbour.send(wire.encode(self._adverts.summary()))

    def _on_tick(self) -> None:
        adverts, now = self._adverts, self._context.clock.now
        adverts.speak(self._neighbours.values())
        if adverts.redraw() or self._stale:
            self._stale = False
            self._steer()
        needed = self._is_needed()
        if needed:
            self._needed_at = now
        elif now - self._needed_at > _LINGER_S:
            self.sleep()
            return
        for neighbour in self._neighbours.values():
            if neighbour.is_due(out_of_step=needed and neighbour.digest != adverts.digest):
                self._probe(neighbour)
        for tag in sorted(adverts.topology.reachable - self._neighbours.keys() - {self._me}):
            self._candidates.suggest(messages.relayed_address(tag))
        for tag in self._wanted:
            self._dial(tag)
        self._tick.after(_TICK_S)

    def _steer(self) -> None:
        """Point every link the way that the map says."""
        topology, me = self._adverts.topology, self._me
        self.forwarding.reconsider()
        home = topology.site_of[me]
        active = [edge.ends for edge in topology.edges if topology.is_active(edge)]
        self._wanted = [tag for tag in topology.sites[home] if tag != me]
        if self._adverts.table[me].steady and me in topology.gateways(home):
            others = [site for site in topology.sites if site != home]
            self._wanted += [tag for site in others for tag in topology.gateways(site)]
        for tag, neighbour in self._neighbours.items():
            link = neighbour.link
            neighbour.in_use = (min(me, tag), max(me, tag)) in active
            neighbour.spare = tag in topology.reachable and not (
                neighbour.in_use or tag in self._wanted
            )
            if tag in topology.reachable and tag not in topology.near[me]:
                link.address = messages.relayed_address(tag)
                link.home = neighbour.address if neighbour.live else None
            else:
                link.address, link.home = neighbour.address or link.address, None
            if tag in topology.reachable:
                link.far = topology.site_of[tag] != home
            way = (link.far, topology.via(tag))
            if self._steered.setdefault(link, way) != way:
                # A longer way must not pass for a queue.
                self._steered[link], link.least_transit_s = way, inf
                link.rerouted_at = self._context.clock.now

    def _dial(self, tag: Tag) -> None:
        """Both ends do this at once, which also opens a way through most NATs."""
        neighbour, now = self._neighbours.get(tag), self._context.clock.now
        if neighbour is None or neighbour.live or now - neighbour.dialled_at < neighbour.dial_gap_s:
            return
        neighbour.dialled_at = now
        neighbour.dial_gap_s = min(_LONGEST_DIAL_S, max(_FIRST_DIAL_S, 1.5 * neighbour.dial_gap_s))
        for host, port in self._adverts.table[tag].addresses:
            if is_portable(host) and port != wire.MULTICAST_PORT:
                self._probe(neighbour, (host, port))

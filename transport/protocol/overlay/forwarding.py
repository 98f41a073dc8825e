"""Takes sealed datagrams one hop nearer to their recipients.

A frame names its recipients, and each peer on the way divides them by next hop. So a packet crosses
a link once however many wait beyond it, and not at all if none does. The last peer multicasts it
again as it was. Within a site of several radio hops, a packet for many is flooded instead.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from transport import limits
from transport.interface import Address
from transport.protocol import wire
from transport.protocol.clock import Budget
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.overlay import messages, mistral
from transport.protocol.overlay.adverts import Adverts
from transport.protocol.overlay.messages import NO_GROUP, Compensation, Flood, RelayFrame, Tag
from transport.protocol.overlay.neighbour import Neighbour

_RELAYED_KINDS = (wire.DATA, wire.TO_ALL, wire.TO_ONE, wire.HELLO)
_FLOOD_SHARE = 1 / 3
"""Of a site. For a smaller audience, routes cost fewer transmissions than a flood."""
_REMEMBERED_PLANS = 1024


class _Plan(NamedTuple):
    mine: bool
    flood: bool
    nearby: list[PeerLink]
    onward: list[tuple[Neighbour, bytes]]
    lost: int


class Forwarding:
    def __init__(
        self,
        context: PeerContext,
        adverts: Adverts,
        neighbours: Mapping[Tag, Neighbour],
        deliver: Callable[[bytes, Address], None],
    ) -> None:
        self._context, self._adverts, self._neighbours = context, adverts, neighbours
        self._deliver, self._me = deliver, messages.tag(context.peer)
        self._groups = [context.team_group, *context.data_groups]
        self._plan = lru_cache(_REMEMBERED_PLANS)(self._make_plan)
        self._chance = cache(lambda tag: mistral.chance(self._me, tag, adverts.topology.near))
        self._queues: dict[Neighbour, list[RelayFrame]] = {}
        self._budget = Budget(context.clock, limits.RELAYED_PER_S, limits.RELAYED_PER_S / 4)
        self.mistral = mistral.Mistral(
            self._me, context.clock, context.random, self._broadcast, self._chance
        )
        self.relayed = 0

    def reconsider(self) -> None:
        self._plan.cache_clear()
        self._chance.cache_clear()

    def detour(
        self, group: Address, links: Collection[PeerLink], datagrams: list[bytes]
    ) -> list[PeerLink]:
        """Serve an audience that has relayed members. Returns those left to plain multicast."""
        if all(link.address[1] for link in links):
            return list(links)
        self._wrap_outbox()  # or these would overtake it
        mapped = self._adverts.topology.reachable
        tags = [tag for link in links if (tag := messages.tag(link.peer)) in mapped]
        self._route(limits.HOPS, self._groups.index(group), b"".join(tags), datagrams, None)
        return [link for link in links if link.address[1] and messages.tag(link.peer) not in mapped]

    def on_frames(self, previous: Neighbour, frames: list[RelayFrame]) -> None:
        previous.note_traffic(frames)
        for frame in frames:
            datagram, shared = frame.datagram, frame.group != NO_GROUP
            if not self._is_sound(datagram, shared):
                continue
            mine = frame.recipients == self._me
            if not mine and self._may_relay(frame.hops_left):
                hops_left = frame.hops_left - 1
                mine = self._route(hops_left, frame.group, frame.recipients, [datagram], previous)
            if mine:
                self._deliver(datagram, messages.relayed_address(datagram[4:12]))

    def on_flood(self, previous: Neighbour, message: Flood | Compensation) -> None:
        for datagram in self.mistral.receive(previous.tag, message):
            if self._is_sound(datagram, shared=True):
                self._deliver(datagram, messages.relayed_address(datagram[4:12]))

    def flush(self) -> None:
        self._wrap_outbox()
        queues, self._queues = self._queues, {}
        for neighbour, frames in queues.items():
            neighbour.carry(frames)

    def _wrap_outbox(self) -> None:
        """Take whatever the rest of the protocol has addressed to relayed peers."""
        context = self._context
        relayed = [each for each in context.outbox if not each[0][1]]
        if relayed:
            context.outbox = [each for each in context.outbox if each[0][1]]
        for (name, _), datagrams in relayed:
            self._route(limits.HOPS, NO_GROUP, bytes.fromhex(name), datagrams, None)

    def _is_sound(self, datagram: bytes, shared: bool) -> bool:
        kinds = _RELAYED_KINDS[:2] if shared else _RELAYED_KINDS
        sound = len(datagram) >= wire.HEADER.size and datagram[3] in kinds
        if not sound:
            self._context.refused["malformed"] += 1
        return sound

    def _may_relay(self, hops_left: int = 1) -> bool:
        if not hops_left:
            self._context.refused["too many hops"] += 1
        elif not self._budget.spend():
            self._context.refused["too much to relay"] += 1
        else:
            self.relayed += 1
            return True
        return False

    def _route(
        self,
        hops_left: int,
        group: int,
        recipients: bytes,
        datagrams: list[bytes],
        previous: Neighbour | None,
    ) -> bool:
        """Returns whether this peer is itself a recipient."""
        floodable = max(map(len, datagrams)) <= mistral.LARGEST_BYTES
        plan = self._plan(recipients, group != NO_GROUP, floodable)
        if plan.flood:
            for datagram in datagrams:
                self.mistral.flood(datagram)
        if plan.nearby:
            for neighbour in [each for each in self._queues if each.link in plan.nearby]:
                neighbour.carry(self._queues.pop(neighbour))  # in the order that they came
            self._context.spread(self._groups[group], plan.nearby, datagrams)
        lost = plan.lost
        for neighbour, theirs in plan.onward:
            if neighbour is previous:  # its map and ours differ, for a moment
                lost += 1
            else:
                frames = [RelayFrame(hops_left, group, theirs, datagram) for datagram in datagrams]
                self._queues.setdefault(neighbour, []).extend(frames)
        if lost:
            self._context.refused["no route"] += len(datagrams)
        return plan.mine

    def _make_plan(self, recipients: bytes, shared: bool, floodable: bool) -> _Plan:
        topology, me = self._adverts.topology, self._me
        tags = dict.fromkeys(messages.split(recipients))
        site = topology.sites[topology.site_of[me]]
        local = {tag for tag in site if tag in tags and tag != me}
        wide = len(local - topology.near[me]) > 1 and len(local) >= _FLOOD_SHARE * len(site)
        flood = shared and floodable and wide
        nearby, lost = [], 0
        onward: dict[Neighbour, bytes] = {}
        for tag in tags:
            if tag == me or (flood and tag in local):
                continue
            step = self._neighbours.get(topology.next_hop(me, tag) or b"")
            if step is None:
                lost += 1
            elif shared and step.tag == tag and step.link.address[1]:
                nearby.append(step.link)
            else:
                onward[step] = onward.get(step, b"") + tag
        return _Plan(me in tags, flood, nearby, list(onward.items()), lost)

    def _broadcast(self, message: Flood | Compensation) -> None:
        context = self._context
        own = isinstance(message, Flood) and message.name.startswith(self._me)
        if own or self._may_relay():
            near = sorted(self._adverts.topology.near[self._me] & self._neighbours.keys())
            links = [link for tag in near if (link := self._neighbours[tag].link).address[1]]
            header = context.header(wire.HOP_TO_ALL)
            datagram = context.sealer.seal(context.key, header, wire.encode(message))
            context.spread(context.team_group, links, [datagram])

"""What a follower does when asked about a flow: heartbeats, tokens, and a neighbour's NACKs."""

from __future__ import annotations

from transport import limits
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.inbound import Inbound
from transport.protocol.link import PeerLink
from transport.protocol.open_flows import HINT_REACH, OpenFlows


class Responder:
    def __init__(self, context: PeerContext, flows: OpenFlows) -> None:
        self._context, self._flows = context, flows

    def on_heartbeat(self, link: PeerLink, heartbeat: wire.Heartbeat) -> Inbound | None:
        flow = self._flows.get(link, heartbeat.flow, heartbeat.audience)
        if flow is None:
            return None
        flow.lifetime_s = heartbeat.lifetime_ms / 1000 or flow.lifetime_s
        flow.backlog = heartbeat.backlog
        flow.sender_rtt_s = min(1.0, heartbeat.rtt_us / 1e6)
        if heartbeat.channels is not None:
            if len(flow.channels) <= wire.NAMED_CHANNELS:
                flow.channels.update(heartbeat.channels)
            flow.channels_unknown = not heartbeat.channels and not flow.lifetime_s
            self._flows.give_up(flow, heartbeat.base)
        self._flows.expect(flow, heartbeat.end)
        context = self._context
        if heartbeat.stamp_us and context.unread_bytes < limits.UNREAD_BYTES:
            context.conditions.on_stamp(link, heartbeat.stamp_us, context.clock.arrived)
            missed = max(0, flow.missed)
            progress = (flow.delivered, heartbeat.tally, heartbeat.stamp_us, flow.end, missed)
            arrived_us = context.clock.arrival_stamp_us()
            context.tell(link, wire.Ack(flow.id, *progress, arrived_us, context.buffer_packets))
        return flow

    def on_token(self, previous: PeerLink, token: wire.Token) -> None:
        """Take what the previous member can give, add our own progress, and pass it on."""
        context, place = self._context, len(token.delivered)
        owner = context.links.get(token.owner)
        if owner is None or token.ring[place : place + 1] != [context.peer]:
            return
        if previous is owner:
            flow = self.on_heartbeat(owner, token.heartbeat)
        else:
            flow = self._flows.get(owner, token.heartbeat.flow, token.heartbeat.audience)
        if flow is None or context.unread_bytes >= limits.UNREAD_BYTES:
            return
        if previous is not owner and place:
            flow.neighbour = previous
            self._flows.expect(flow, min(token.heartbeat.end, flow.end + HINT_REACH))
            theirs = [number for number in flow.missing if number < token.delivered[-1]]
            if theirs and context.tuning.nack_delay_s is None:
                flow.nack(previous, theirs[:16])
        token.delivered.append(flow.delivered)
        following = token.ring[place + 1] if place + 1 < len(token.ring) else token.owner
        context.tell(context.links.get(following, owner), token)

    def on_neighbour_nack(self, link: PeerLink, nack: wire.Nack) -> None:
        for number in nack.numbers:
            packet = self._context.recall(wire.NAME.pack(nack.owner, nack.flow, number))
            if packet is None:
                continue
            if not link.retransmits.spend():
                self._context.refused["over the repair budget"] += 1
                return
            self._context.tell(link, wire.Retransmit(packet))

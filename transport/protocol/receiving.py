"""Admits data packets to their flows.

A packet's number is its replay protection: each is taken once, and only on a flow that is open.
Both are checked, with the audience, before anything is decrypted.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence

from transport import limits
from transport.interface import Path
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.inbound import Inbound
from transport.protocol.open_flows import OpenFlows
from transport.protocol.reassembly import NOTICES
from transport.protocol.repairs import COPIED, COPY, original_of

_FIELDS = struct.Struct("!16xQBHB").unpack_from
_HEADER_BYTES = wire.DATA_HEADER.size
_FLAGS = COPIED | COPY


class Receiving:
    def __init__(self, context: PeerContext, flows: OpenFlows) -> None:
        self._context, self._flows = context, flows
        self._by_name, self._reassembly = flows.by_name, flows.reassembly
        self.watcher: Callable[[Inbound, bytes, wire.Content, Path], None] | None = None
        """Told of each new packet, while lateral repair has a use for them."""

    def on_train(self, packets: Sequence[bytes]) -> int:
        """The quick way for what a flood is made of: a flow's next packets, with nothing amiss.

        Returns how many were taken. `on_packet` would have done the same with them, one by one.
        """
        context, flow = self._context, self._by_name.get(packets[0][4:16])
        if flow is None or flow.delivered != flow.end or flow.waiters:
            return 0
        if (self.watcher and not flow.backlog) or context.unread_bytes > limits.UNREAD_MOST_BYTES:
            return 0
        if len(packets[0]) < _HEADER_BYTES or max(map(len, packets)) > limits.PACKET_BYTES:
            return 0
        _, style, lifetime_ms, width = _FIELDS(packets[0])
        if style & _FLAGS:
            return 0
        link = flow.link
        bodies = context.sealer.open_run(
            link.key, packets, _HEADER_BYTES + width, flow.id, flow.end
        )
        try:
            contents = list(map(wire.decode_content, bodies))
        except wire.MALFORMED:
            return 0
        if not contents or style == NOTICES or wire.Fence in map(type, contents):
            return 0
        count = len(contents)
        flow.style, flow.lifetime_s = style, lifetime_ms / 1000
        flow.delivered = flow.end = flow.end + count
        flow.meter.arrived += count
        link.direct += count
        link.heard_at = context.clock.now
        # Behind a backlog the only repair to come is tail parity.
        kept = packets[max(0, count - limits.REPAIR_PACKETS) * flow.backlog : count]
        context.recent.update({packet[4:24]: packet for packet in kept})
        self._reassembly.deliver_run(flow, contents)
        return count

    def on_packet(self, packet: bytes, path: Path) -> None:
        context = self._context
        if not _HEADER_BYTES <= len(packet) <= limits.PACKET_BYTES:
            context.refused["malformed"] += 1
            return
        number, style, lifetime_ms, width = _FIELDS(packet)
        start = _HEADER_BYTES + width
        flow = self._by_name.get(packet[4:16])
        flags, style = style & _FLAGS, style & ~_FLAGS
        if flags == _FLAGS:
            if flow is not None and number < flow.end and number not in flow.missing:
                return
            packet, path = original_of(packet), "lateral"
        if flow is None:
            flow = self._open_for(packet, style, start)
            if flow is None:
                return
        if number != flow.end and number not in flow.missing:
            if number < flow.end:
                context.refused["duplicate"] += 1
                return
            if number >= max(flow.delivered, flow.floor) + limits.FLOW_PACKETS:
                context.refused["too far ahead"] += 1
                return
        link = flow.link
        body = context.sealer.open(link.key, packet, start)
        if body is None:
            context.refused["not authentic"] += 1
            return
        if context.unread_bytes > limits.UNREAD_MOST_BYTES:
            context.refused["the application is not keeping up"] += 1
            return
        try:
            content = wire.decode_content(body)
        except wire.MALFORMED:
            context.refused["malformed"] += 1
            content = wire.MessageBatch([0], [])
        flow.style, flow.lifetime_s = style, lifetime_ms / 1000
        context.recent[packet[4:24]] = packet
        flow.copied = bool(flags)
        if flags == _FLAGS:
            context.conditions.on_recovered_by_copy()
        if number == flow.delivered == flow.end and path == "direct" and not flow.waiters:
            flow.end += 1
            link.direct += 1
            link.heard_at = context.clock.now
            if type(content) is wire.MessageBatch:
                flow.delivered += 1
                self._reassembly.deliver(flow, content, path, len(body))
            elif type(content) is wire.Fragment:
                flow.delivered += 1
                self._reassembly.join(flow, content, path)
            else:
                self._reassembly.hold(flow, number, content, path)
            flow.meter.arrived += 1
        elif not self._on_irregular(flow, number, content, path):
            return
        if self.watcher:
            self.watcher(flow, packet, content, path)

    def _on_irregular(self, flow: Inbound, number: int, content: wire.Content, path: Path) -> bool:
        link = flow.link
        if self._reassembly.held_packets >= limits.HELD_PACKETS and number != flow.delivered:
            self._context.refused["too much out of order"] += 1
            return False
        self._flows.expect(flow, number)
        known_missing = number < flow.end
        flow.end = max(flow.end, number + 1)
        flow.arrived(number)
        if path == "direct":
            link.direct += 1
            link.heard_at = self._context.clock.now
            flow.meter.arrived += 1
            if known_missing:  # it was only late
                flow.meter.lost = max(0.0, flow.meter.lost - 1)
                flow.missed -= 1
        else:
            flow.meter.lost += not known_missing
            flow.missed += not known_missing
            link.lateral += path == "lateral"
            link.requested += path == "request"
        self._reassembly.hold(flow, number, content, path)
        return True

    def _open_for(self, packet: bytes, style: int, start: int) -> Inbound | None:
        context, audience = self._context, packet[_HEADER_BYTES:start]
        link = context.links.get(packet[4:12])
        if link is None or not (link.up or style == NOTICES):
            if packet[4:12] != context.peer:
                context.refused["from a peer that is not here"] += 1
            return None
        if not int.from_bytes(audience, "little") & link.their_bit:
            return None
        if context.sealer.open(link.key, packet, start) is None:
            context.refused["not authentic"] += 1
            return None
        return self._flows.get(link, int.from_bytes(packet[12:16]), audience)

"""Admits data packets to their lanes.

A packet's number is its replay protection: each is taken once, and only on a lane that is open.
Both are checked, with the audience, before anything is decrypted.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence

from transport import limits
from transport.interface import Path
from transport.protocol import wire
from transport.protocol.delivery import NOTICES
from transport.protocol.inbound import Inbound
from transport.protocol.open_lanes import OpenLanes
from transport.protocol.repairs import COPIED, COPY, original_of
from transport.protocol.station import Station

_FIELDS = struct.Struct("!16xQBHB").unpack_from
_HEADER_BYTES = wire.DATA_HEADER.size
_FLAGS = COPIED | COPY


class Receiving:
    def __init__(self, station: Station, lanes: OpenLanes) -> None:
        self._station, self._lanes = station, lanes
        self._by_name, self._delivery = lanes.by_name, lanes.delivery
        self.watcher: Callable[[Inbound, bytes, wire.Content, Path], None] | None = None
        """Told of each new packet, while lateral repair has a use for them."""

    def on_train(self, packets: Sequence[bytes]) -> int:
        """The quick way for what a flood is made of: a lane's next packets, with nothing amiss.

        Returns how many were taken. `on_packet` would have done the same with them, one by one.
        """
        station, lane = self._station, self._by_name.get(packets[0][4:16])
        if lane is None or lane.delivered != lane.end or lane.waiters:
            return 0
        if (self.watcher and not lane.backlog) or station.unread_bytes > limits.UNREAD_MOST_BYTES:
            return 0
        if len(packets[0]) < _HEADER_BYTES or max(map(len, packets)) > limits.PACKET_BYTES:
            return 0
        _, style, lifetime_ms, width = _FIELDS(packets[0])
        if style & _FLAGS:
            return 0
        link = lane.link
        bodies = station.sealer.open_run(
            link.key, packets, _HEADER_BYTES + width, lane.id, lane.end
        )
        try:
            contents = list(map(wire.decode_content, bodies))
        except wire.MALFORMED:
            return 0
        if not contents or style == NOTICES or wire.Fence in map(type, contents):
            return 0
        count = len(contents)
        lane.style, lane.lifetime_s = style, lifetime_ms / 1000
        lane.delivered = lane.end = lane.end + count
        lane.meter.arrived += count
        link.direct += count
        link.heard_at = station.clock.now
        # Behind a backlog the only repair to come is the cover of the last few packets.
        kept = packets[max(0, count - limits.REPAIR_PACKETS) * lane.backlog : count]
        station.recent.update({packet[4:24]: packet for packet in kept})
        self._delivery.deliver_run(lane, contents)
        return count

    def on_packet(self, packet: bytes, path: Path) -> None:
        station = self._station
        if not _HEADER_BYTES <= len(packet) <= limits.PACKET_BYTES:
            station.refused["malformed"] += 1
            return
        number, style, lifetime_ms, width = _FIELDS(packet)
        start = _HEADER_BYTES + width
        lane = self._by_name.get(packet[4:16])
        flags, style = style & _FLAGS, style & ~_FLAGS
        if flags == _FLAGS:
            if lane is not None and number < lane.end and number not in lane.missing:
                return
            packet, path = original_of(packet), "lateral"
        if lane is None:
            lane = self._open_for(packet, style, start)
            if lane is None:
                return
        if number != lane.end and number not in lane.missing:
            if number < lane.end:
                station.refused["duplicate"] += 1
                return
            if number >= max(lane.delivered, lane.floor) + limits.LANE_PACKETS:
                station.refused["too far ahead"] += 1
                return
        link = lane.link
        body = station.sealer.open(link.key, packet, start)
        if body is None:
            station.refused["not authentic"] += 1
            return
        if station.unread_bytes > limits.UNREAD_MOST_BYTES:
            station.refused["the application is not keeping up"] += 1
            return
        try:
            content = wire.decode_content(body)
        except wire.MALFORMED:
            station.refused["malformed"] += 1
            content = wire.Batch([0], [])
        lane.style, lane.lifetime_s = style, lifetime_ms / 1000
        station.recent[packet[4:24]] = packet
        lane.copied = bool(flags)
        if flags == _FLAGS:
            station.conditions.on_mended_by_copy()
        if number == lane.delivered == lane.end and path == "direct" and not lane.waiters:
            lane.end += 1
            link.direct += 1
            link.heard_at = station.clock.now
            if type(content) is wire.Batch:
                lane.delivered += 1
                self._delivery.deliver(lane, content, path, len(body))
            elif type(content) is wire.Piece:
                lane.delivered += 1
                self._delivery.join(lane, content, path)
            else:
                self._delivery.hold(lane, number, content, path)
            lane.meter.arrived += 1
        elif not self._on_irregular(lane, number, content, path):
            return
        if self.watcher:
            self.watcher(lane, packet, content, path)

    def _on_irregular(self, lane: Inbound, number: int, content: wire.Content, path: Path) -> bool:
        link = lane.link
        if self._delivery.held_packets >= limits.HELD_PACKETS and number != lane.delivered:
            self._station.refused["too much out of order"] += 1
            return False
        self._lanes.expect(lane, number)
        known_missing = number < lane.end
        lane.end = max(lane.end, number + 1)
        lane.arrived(number)
        if path == "direct":
            link.direct += 1
            link.heard_at = self._station.clock.now
            lane.meter.arrived += 1
            if known_missing:  # it was only late
                lane.meter.lost = max(0.0, lane.meter.lost - 1)
                lane.missed -= 1
        else:
            lane.meter.lost += not known_missing
            lane.missed += not known_missing
            link.lateral += path == "lateral"
            link.requested += path == "request"
        self._delivery.hold(lane, number, content, path)
        return True

    def _open_for(self, packet: bytes, style: int, start: int) -> Inbound | None:
        station, audience = self._station, packet[_HEADER_BYTES:start]
        link = station.links.get(packet[4:12])
        if link is None or not (link.up or style == NOTICES):
            if packet[4:12] != station.peer:
                station.refused["from a peer that is not here"] += 1
            return None
        if not int.from_bytes(audience, "little") & link.their_bit:
            return None
        if station.sealer.open(link.key, packet, start) is None:
            station.refused["not authentic"] += 1
            return None
        return self._lanes.get(link, int.from_bytes(packet[12:16]), audience)

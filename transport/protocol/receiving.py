"""Admits data packets to their lanes, and answers what senders and neighbours ask about them.

A packet's number is its replay protection: each is taken once, and a lane that predates the link
or has been closed is refused. Both are checked, with the audience, before anything is decrypted.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence

from transport import limits
from transport.interface import Path
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.delivery import Delivery
from transport.protocol.inbound import Inbound
from transport.protocol.link import Link
from transport.protocol.regions import Regions
from transport.protocol.repairs import COPIED, COPY
from transport.protocol.station import Station

_FIELDS = struct.Struct("!16xQBHB").unpack_from
_LANE = struct.Struct("!I")
_HEADER_BYTES = wire.DATA_HEADER.size
_STYLE_AT = wire.HEADER.size
_FLAGS = COPIED | COPY
_NOTICES = wire.PRIVATE | wire.CONTROL_PRIORITY
_HINT_REACH = 256
"""How far ahead a neighbour's word that a packet exists is believed."""


class _Directory:
    """The lanes from one peer, and which others it may still open."""

    def __init__(self, horizon: int) -> None:
        self.lanes: dict[int, Inbound] = {}
        self.horizon = horizon
        self.open_below: frozenset[int] = frozenset()

    def allows(self, lane: int) -> bool:
        return lane >= self.horizon or lane in self.open_below


class Receiving:
    def __init__(
        self, station: Station, regions: Regions, on_notice: Callable[[Link, bytes], None]
    ) -> None:
        self._station = station
        self._delivery = Delivery(station, regions, on_notice, self._fenced_lane)
        self._lanes: dict[bytes, Inbound] = {}
        """By the first twelve bytes of a packet's name."""
        self._directories: dict[Link, _Directory] = {}
        self._perishing: dict[Inbound, None] = {}
        self._expire = Timer(station.clock, self._on_expiry)
        self.watcher: Callable[[Inbound, bytes, wire.Content, Path], None] | None = None
        """Told of each new packet, while lateral repair has a use for them."""

    def on_train(self, packets: Sequence[bytes]) -> int:
        """The quick way for what a flood is made of: a lane's next packets, with nothing amiss.

        Returns how many were taken. `on_packet` would have done the same with them, one by one.
        """
        station, lane = self._station, self._lanes.get(packets[0][4:16])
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
        if not contents or style == _NOTICES or wire.Fence in map(type, contents):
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
        lane = self._lanes.get(packet[4:16])
        flags, style = style & _FLAGS, style & ~_FLAGS
        if flags == _FLAGS:
            if lane is not None and number < lane.end and number not in lane.missing:
                return
            path = "lateral"
            packet = packet[:_STYLE_AT] + bytes([style | COPIED]) + packet[_STYLE_AT + 1 :]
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
        self._expect(lane, number)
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

    def lacks(self, name: bytes) -> bool:
        """Whether a packet that a repair names could be of use."""
        lane = self._lanes.get(name[:12])
        if lane is None:
            return name[:8] in self._station.links
        number = int.from_bytes(name[12:])
        return number >= lane.end or number in lane.missing

    def hint(self, name: bytes) -> None:
        lane, number = self._lanes.get(name[:12]), int.from_bytes(name[12:])
        if lane is not None and number < lane.end + _HINT_REACH:
            self._expect(lane, number + 1)

    def on_mark(self, link: Link, mark: wire.Mark) -> Inbound | None:
        lane = self._lane(link, mark.lane, mark.audience)
        if lane is None:
            return None
        lane.lifetime_s = mark.lifetime_ms / 1000 or lane.lifetime_s
        lane.backlog = mark.backlog
        lane.sender_rtt_s = min(1.0, mark.rtt_us / 1e6)
        if mark.channels is not None:
            if len(lane.channels) <= wire.NAMED_CHANNELS:
                lane.channels.update(mark.channels)
            lane.channels_unknown = not mark.channels and not lane.lifetime_s
            self._give_up(lane, mark.base)
        self._expect(lane, mark.end)
        station = self._station
        if mark.stamp_us and station.unread_bytes < limits.UNREAD_BYTES:
            station.conditions.on_stamp(link, mark.stamp_us, station.clock.arrived)
            progress = (lane.delivered, mark.tally, mark.stamp_us, lane.end, max(0, lane.missed))
            arrived_us = station.clock.arrival_stamp_us()
            station.tell(link, wire.Ack(lane.id, *progress, arrived_us, station.buffer_packets))
        return lane

    def on_token(self, previous: Link, token: wire.Token) -> None:
        """Take what the previous member can give, add our own progress, and pass it on."""
        station, place = self._station, len(token.delivered)
        owner = station.links.get(token.owner)
        if owner is None or token.ring[place : place + 1] != [station.peer]:
            return
        if previous is owner:
            lane = self.on_mark(owner, token.mark)
        else:
            lane = self._lane(owner, token.mark.lane, token.mark.audience)
        if lane is None or station.unread_bytes >= limits.UNREAD_BYTES:
            return
        if previous is not owner and place:
            lane.neighbour = previous
            self._expect(lane, min(token.mark.end, lane.end + _HINT_REACH))
            theirs = [number for number in lane.missing if number < token.delivered[-1]]
            if theirs and station.tuning.request_delay_s is None:
                lane.ask(previous, theirs[:16])
        token.delivered.append(lane.delivered)
        following = token.ring[place + 1] if place + 1 < len(token.ring) else token.owner
        station.tell(station.links.get(following, owner), token)

    def on_neighbour_request(self, link: Link, request: wire.Request) -> None:
        for number in request.numbers:
            packet = self._station.recall(wire.NAME.pack(request.owner, request.lane, number))
            if packet is None:
                continue
            if not link.resends.spend():
                self._station.refused["over the repair budget"] += 1
                return
            self._station.tell(link, wire.Resend(packet))

    def on_lanes(self, link: Link, notice: wire.Lanes) -> None:
        directory = self._directories[link]
        directory.open_below = frozenset(filter(directory.allows, notice.open))
        directory.horizon = max(directory.horizon, notice.horizon)
        for lane in [lane for lane in directory.lanes.values() if not directory.allows(lane.id)]:
            self._give_up(lane, lane.end)
            self._close(lane)

    def forget(self, link: Link) -> None:
        if link in self._directories:
            for lane in list(self._directories[link].lanes.values()):
                self._close(lane)
            del self._directories[link]

    def _close(self, lane: Inbound) -> None:
        self._delivery.discard(lane)
        self._perishing.pop(lane, None)
        del self._lanes[lane.link.peer + _LANE.pack(lane.id)]
        del self._directories[lane.link].lanes[lane.id]

    def _open_for(self, packet: bytes, style: int, start: int) -> Inbound | None:
        station, audience = self._station, packet[_HEADER_BYTES:start]
        link = station.links.get(packet[4:12])
        if link is None or not (link.up or style == _NOTICES):
            if packet[4:12] != station.peer:
                station.refused["from a peer that is not here"] += 1
            return None
        if not int.from_bytes(audience, "little") & link.their_bit:
            return None
        if station.sealer.open(link.key, packet, start) is None:
            station.refused["not authentic"] += 1
            return None
        return self._lane(link, _LANE.unpack_from(packet, 12)[0], audience)

    def _lane(self, link: Link, number: int, bitmap: bytes) -> Inbound | None:
        """The lane, opened if need be, unless it is not for this peer."""
        audience = int.from_bytes(bitmap, "little")
        # A link's first lane carries its notices, and nothing else counts until one has come.
        if not audience & link.their_bit or not (link.up or number == link.their_session + 1):
            return None
        directory = self._directories.get(link)
        if directory is None:
            directory = self._directories[link] = _Directory(link.their_session)
        lane = directory.lanes.get(number)
        if lane is None and directory.allows(number):
            if len(directory.lanes) >= limits.LANES:
                self._station.refused["too many lanes"] += 1
                return None
            lane = directory.lanes[number] = Inbound(self._station, link, number, audience)
            self._lanes[link.peer + _LANE.pack(number)] = lane
        return lane

    def _fenced_lane(self, link: Link, fence: wire.Fence) -> Inbound | None:
        lane = self._lane(link, fence.lane, fence.audience)
        # The fence counts packets that have yet to leave. A lane known to be reliable will tell of
        # each itself; of any other, this may be the only word.
        if lane is not None and (lane.lifetime_s or not lane.style):
            self._expect(lane, fence.end)
        return lane

    def _expect(self, lane: Inbound, end: int) -> None:
        lost = lane.expect(end)
        if not lost:
            return
        lane.missed += lost
        # A long run is an outage or an overflow, which says little about the next packet.
        lane.meter.lost += min(lost, 32)
        self._station.conditions.on_loss(lost, lane.meter.share)
        if lane.deadlines:
            self._perishing[lane] = None
            self._expire.within(lane.lifetime_s)

    def _give_up(self, lane: Inbound, floor: int) -> None:
        lane.give_up_below(floor)
        self._delivery.advance(lane)

    def _on_expiry(self) -> None:
        now = self._station.clock.now
        for lane in list(self._perishing):
            while lane.deadlines and lane.deadlines[0][1] <= now:
                self._give_up(lane, lane.deadlines.popleft()[0])
            if lane.deadlines:
                self._expire.within(lane.deadlines[0][1] - now)
            else:
                del self._perishing[lane]

"""What a follower does when asked about a lane: marks, tokens, and a neighbour's requests."""

from __future__ import annotations

from transport import limits
from transport.protocol import wire
from transport.protocol.inbound import Inbound
from transport.protocol.link import Link
from transport.protocol.open_lanes import HINT_REACH, OpenLanes
from transport.protocol.station import Station


class Answering:
    def __init__(self, station: Station, lanes: OpenLanes) -> None:
        self._station, self._lanes = station, lanes

    def on_mark(self, link: Link, mark: wire.Mark) -> Inbound | None:
        lane = self._lanes.get(link, mark.lane, mark.audience)
        if lane is None:
            return None
        lane.lifetime_s = mark.lifetime_ms / 1000 or lane.lifetime_s
        lane.backlog = mark.backlog
        lane.sender_rtt_s = min(1.0, mark.rtt_us / 1e6)
        if mark.channels is not None:
            if len(lane.channels) <= wire.NAMED_CHANNELS:
                lane.channels.update(mark.channels)
            lane.channels_unknown = not mark.channels and not lane.lifetime_s
            self._lanes.give_up(lane, mark.base)
        self._lanes.expect(lane, mark.end)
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
            lane = self._lanes.get(owner, token.mark.lane, token.mark.audience)
        if lane is None or station.unread_bytes >= limits.UNREAD_BYTES:
            return
        if previous is not owner and place:
            lane.neighbour = previous
            self._lanes.expect(lane, min(token.mark.end, lane.end + HINT_REACH))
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

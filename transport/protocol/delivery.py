"""Turns a lane's packets into events, in order: unpacking, joining pieces, fences and gaps."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterable
from itertools import repeat

from transport.interface import MAX_MESSAGE_BYTES, Gap, Message, Path
from transport.protocol import wire
from transport.protocol.inbound import Inbound
from transport.protocol.link import Link
from transport.protocol.regions import Regions
from transport.protocol.station import Station

NOTICES = wire.PRIVATE | wire.CONTROL_PRIORITY
"""The style of the lane that carries a link's notices."""
_EVENT_BYTES = 150


class Delivery:
    def __init__(
        self,
        station: Station,
        regions: Regions,
        on_notice: Callable[[Link, bytes], None],
        fenced_lane: Callable[[Link, wire.Fence], Inbound | None],
    ) -> None:
        self._station, self._followed = station, regions.followed
        self._on_notice, self._fenced_lane = on_notice, fenced_lane
        self.held_packets = 0

    def hold(self, lane: Inbound, number: int, content: wire.Content, path: Path) -> None:
        lane.held[number] = (content, path)
        self.held_packets += 1
        if number == lane.delivered:
            self.advance(lane)

    def discard(self, lane: Inbound) -> None:
        self.held_packets -= len(lane.held)
        lane.held.clear()
        lane.close()

    def advance(self, first: Inbound) -> None:
        lanes = [first]
        while lanes:
            lane = lanes.pop()
            before = lane.delivered
            self._run(lane)
            if lane.delivered > before:
                lanes += lane.waiters
                lane.waiters = []

    def deliver(self, lane: Inbound, batch: wire.Batch, path: Path, size: int) -> None:
        station, payloads, channels = self._station, batch.payloads, batch.channels
        peer = lane.link.peer
        named: Iterable[int | None]
        if lane.style & wire.PRIVATE:
            if lane.style == NOTICES:
                for payload in payloads:
                    self._on_notice(lane.link, payload)
                return
            named = repeat(None)
        elif len(channels) == 1:
            channel = channels[0]
            if channel not in self._followed:
                return
            lane.channels.add(channel)
            if len(payloads) == 1:
                station.unread_bytes += size + _EVENT_BYTES
                station.events.append(Message(peer, channel, payloads[0], path))
                return
            named = repeat(channel)
        else:
            if not self._followed.issuperset(channels):
                pairs = zip(channels, payloads, strict=False)
                payloads = [payload for channel, payload in pairs if channel in self._followed]
                channels = [channel for channel in channels if channel in self._followed]
            if len(lane.channels) <= wire.NAMED_CHANNELS:
                lane.channels.update(channels)
            named = channels
        station.unread_bytes += size + _EVENT_BYTES * len(payloads)
        station.events += map(Message, repeat(peer), named, payloads, repeat(path))

    def deliver_run(self, lane: Inbound, contents: list[wire.Content]) -> None:
        """Deliver consecutive packets that came directly, merging the batches among them."""
        channels: list[int] = []
        payloads: list[bytes] = []
        for content in contents:
            if type(content) is wire.Batch and len(content.channels) == len(content.payloads):
                channels += content.channels
                payloads += content.payloads
            elif type(content) is wire.Batch:
                channels += content.channels[:1] * len(content.payloads)
                payloads += content.payloads
            elif type(content) is wire.Piece:
                if payloads:
                    self._deliver_merged(lane, channels, payloads)
                    channels, payloads = [], []
                self.join(lane, content, "direct")
        if payloads:
            self._deliver_merged(lane, channels, payloads)

    def _deliver_merged(self, lane: Inbound, channels: list[int], payloads: list[bytes]) -> None:
        if channels.count(channels[0]) == len(channels):
            del channels[1:]
        self.deliver(lane, wire.Batch(channels, payloads), "direct", sum(map(len, payloads)))

    def _run(self, lane: Inbound) -> None:
        """Deliver what is held, passing over the holes that were given up."""
        ahead: list[int] = []
        told_at: int | None = None
        while True:
            while self._step(lane):
                pass
            if lane.delivered >= lane.floor or lane.delivered in lane.held:
                return
            ahead = ahead or sorted(lane.held)
            at = bisect(ahead, lane.delivered)
            self._skip(lane, min([lane.floor, *ahead[at : at + 1]]), told_at)
            told_at = len(self._station.events)

    def _step(self, lane: Inbound) -> bool:
        if lane.delivered not in lane.held:
            return False
        content, path = lane.held[lane.delivered]
        if isinstance(content, wire.Fence):
            earlier = self._fenced_lane(lane.link, content)
            if earlier is not None and earlier.delivered < content.end:
                if lane not in earlier.waiters:
                    earlier.waiters.append(lane)
                return False
        del lane.held[lane.delivered]
        self.held_packets -= 1
        lane.delivered += 1
        if isinstance(content, wire.Batch):
            self.deliver(lane, content, path, sum(map(len, content.payloads)))
        elif isinstance(content, wire.Piece):
            self.join(lane, content, path)
        return True

    def join(self, lane: Inbound, piece: wire.Piece, path: Path) -> None:
        if piece.first:
            lane.pieces, lane.pieces_bytes, lane.pieces_path = [], 0, "direct"
            if piece.channel in self._followed:
                lane.channels.add(piece.channel)
        elif not lane.pieces:
            return  # the start was given up
        lane.pieces.append(piece.data)
        lane.pieces_bytes += len(piece.data) or 1
        if path != "direct" and lane.pieces_path != "request":
            lane.pieces_path = path
        if lane.pieces_bytes > MAX_MESSAGE_BYTES:
            self._station.refused["message too large"] += 1
            lane.pieces = []
        elif piece.last:
            whole, lane.pieces = b"".join(lane.pieces), []
            self.deliver(lane, wire.Batch([piece.channel], [whole]), lane.pieces_path, len(whole))

    def _skip(self, lane: Inbound, number: int, told_at: int | None) -> None:
        """`told_at` is where the events of the last hole end, if it was in the same run."""
        lane.link.given_up += number - lane.delivered
        lane.delivered, lane.pieces = number, []
        if not lane.link.up:  # the application has not been told of this peer
            return
        if lane.style & wire.PRIVATE:
            self._station.events.append(Gap(lane.link.peer, None))
            return
        if told_at is not None:  # on the other channels, the last Gap still stands
            since = self._station.events[told_at:]
            heard = dict.fromkeys(event.channel for event in since if isinstance(event, Message))
            self._station.events += [Gap(lane.link.peer, channel) for channel in heard]
            return
        for content, _ in () if lane.channels else lane.held.values():
            if isinstance(content, wire.Piece):
                lane.channels.add(content.channel)
            elif isinstance(content, wire.Batch):
                lane.channels.update(content.channels)
        unknown = lane.channels_unknown or len(lane.channels) > wire.NAMED_CHANNELS
        affected = self._followed if unknown else lane.channels & self._followed
        self._station.events += [Gap(lane.link.peer, channel) for channel in sorted(affected)]

"""Maps channels to lanes, and serves the lanes in order of priority.

Channels with the same followers and priority share a lane. When a channel's followers change it
moves to another lane, behind a fence that keeps its messages in order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from transport import limits
from transport.interface import PeerId
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.link import Link
from transport.protocol.outbound import Outbound
from transport.protocol.packing import count_messages
from transport.protocol.perishable import PerishableLane
from transport.protocol.regions import Regions
from transport.protocol.reliable import ReliableLane
from transport.protocol.station import Station

_TURN_PACKETS = 48
"""Sent on one lane before the others, and arriving datagrams, have their turn."""
_IDLE_S = 60.0
_SWEEP_S = 1.0
_RETIRED_BEFORE_NOTICE = 32
_PRIVATE_LANES = wire.PRIORITY_BITS + 1
"""Room kept for these, so that no number of channels can shut them out."""

_Key = tuple[int, int, int | None]
"""Style, audience, and the channel if it is perishable: those have lanes to themselves."""


class Sending:
    def __init__(self, station: Station, regions: Regions) -> None:
        self._station, self._regions = station, regions
        self.lanes: dict[int, Outbound] = {}
        self._current: dict[_Key, Outbound] = {}
        self._lane_of: dict[int, Outbound] = {}
        self._busy: dict[Outbound, None] = {}
        self._retired: dict[Link, int] = {}
        self._open: Counter[Link] = Counter()
        self._again = Timer(station.clock, lambda: None)  # waking the core is enough
        self._sweep = Timer(station.clock, self._on_sweep)

    def publish(
        self, channels: Sequence[int], payloads: list[bytes], priority: int, life_s: float | None
    ) -> None:
        """Queue a run of messages that share a priority and a lifetime."""
        audiences = list(map(self._regions.audiences.get, channels))
        if life_s is None and audiences.count(audiences[0]) == len(audiences):
            self._queue((priority, audiences[0] or 0, None), channels, payloads, None)
            return
        keys = [
            (priority, audience or 0, None if life_s is None else channel)
            for audience, channel in zip(audiences, channels, strict=True)
        ]
        rows = sorted(zip(keys, channels, payloads, strict=True), key=itemgetter(0))
        for key, run in groupby(rows, key=itemgetter(0)):
            _, some_channels, some_payloads = zip(*run, strict=True)
            self._queue(key, some_channels, list(some_payloads), life_s)

    def send(self, peer: PeerId, payloads: list[bytes], priority: int) -> None:
        link = self._station.links.get(peer)
        if link is None or not link.up:
            self._station.refused["for a peer that is not here"] += len(payloads)
        else:
            self._queue_private(link, payloads, priority)

    def notify(self, link: Link, notice: wire.Notice) -> None:
        self._queue_private(link, [wire.encode(notice)], wire.CONTROL_PRIORITY)

    def pump(self) -> None:
        if not self._busy:
            return
        lanes = list(self._busy)
        if len(lanes) > 1:
            lanes.sort(key=lambda lane: lane.priority)
        for lane in lanes:
            sent = lane.pump(_TURN_PACKETS)
            if not (lane.waiting or lane.asked):
                del self._busy[lane]
            elif sent:
                self._again.after(0)

    def queued_bytes(self) -> list[int]:
        """By priority."""
        totals = [0] * (wire.PRIORITY_BITS + 1)
        for lane in self._busy:
            totals[lane.priority] += lane.waiting_bytes
        return totals

    def owing(self) -> list[ReliableLane]:
        """Lanes with messages of the application's that a trusted follower has yet to confirm."""
        return [
            lane
            for lane in self.lanes.values()
            if isinstance(lane, ReliableLane)
            and lane.priority != wire.CONTROL_PRIORITY
            and (lane.waiting or lane.kept)
            and not all(link.suspect for link in lane.links)
        ]

    def on_ack(self, link: Link, ack: wire.Ack) -> None:
        lane = self.lanes.get(ack.lane)
        if isinstance(lane, ReliableLane) and link in lane.links:
            link.confirmed = True
            lane.on_ack(link, ack)

    def on_token(self, token: wire.Token) -> None:
        lane = self.lanes.get(token.mark.lane)
        if isinstance(lane, ReliableLane):
            lane.on_token(token)

    def on_request(self, link: Link, request: wire.Request) -> None:
        lane = self.lanes.get(request.lane)
        if lane is not None and link in lane.links:
            lane.on_request(link, request)
            self._busy[lane] = None
        elif request.numbers:
            end = max(request.numbers) + 1
            gone = wire.Mark(request.lane, wire.bitmap(link.bit), 0, end, end, 0, channels=[])
            self._station.tell(link, gone)

    def forget(self, link: Link) -> None:
        # Its slot may go to another peer, so no lane that names it takes new messages.
        self._current = {key: lane for key, lane in self._current.items() if not key[1] & link.bit}
        for lane in [lane for lane in self.lanes.values() if link in lane.links]:
            lane.remove(link)
            if not lane.links:
                self._retire(lane)
        self._retired.pop(link, None)
        self._open.pop(link, None)

    def _queue_private(self, link: Link, payloads: list[bytes], priority: int) -> None:
        lane = self._lane((priority | wire.PRIVATE, link.bit, None))
        lane.add_messages([0] * len(payloads), payloads, None)

    def _queue(
        self, key: _Key, channels: Sequence[int], payloads: list[bytes], life_s: float | None
    ) -> None:
        if not key[1]:
            return
        if key not in self._current and any(map(self._is_full, self._station.members(key[1]))):
            self._station.refused["too many lanes"] += len(payloads)
            return
        lane = self._lane(key)
        if list(map(self._lane_of.get, channels)).count(lane) != len(channels):
            self._move(channels, lane, life_s)
        lane.group = self._regions.group(channels[-1])
        lane.add_messages(channels, payloads, life_s)

    def _is_full(self, link: Link) -> bool:
        """A peer holds a retired lane until it is told."""
        return self._open[link] + self._retired.get(link, 0) >= limits.LANES - _PRIVATE_LANES

    def _move(self, channels: Sequence[int], lane: Outbound, life_s: float | None) -> None:
        for old in dict.fromkeys(map(self._lane_of.get, channels)):
            if old is not None and old is not lane and old.links and old.base < old.end:
                lane.add([wire.encode(wire.Fence(old.id, old.end, old.bitmap))], life_s)
                old.fenced = old.end
        lane.channels.update(channels)
        self._lane_of.update(dict.fromkeys(channels, lane))

    def _lane(self, key: _Key) -> Outbound:
        lane = self._current.get(key)
        if lane is None:
            style, audience, channel = key
            kind = ReliableLane if channel is None else PerishableLane
            lane = self._current[key] = kind(self._station, style, audience)
            self.lanes[lane.id] = lane
            self._open.update(lane.links)
            self._sweep.within(_SWEEP_S)
        self._busy[lane] = None
        return lane

    def _on_sweep(self) -> None:
        idle_since = self._station.clock.now - _IDLE_S
        current = set(self._current.values())
        for lane in list(self.lanes.values()):
            unused = lane not in current or (
                lane.sent_at < idle_since and not lane.style & wire.PRIVATE
            )
            if unused and lane.base == lane.end:
                self._retire(lane)
        self._current = {key: lane for key, lane in self._current.items() if lane.id in self.lanes}
        while sum(len(lane.kept) for lane in self.lanes.values()) > limits.KEPT_PACKETS:
            longest = max(self.lanes.values(), key=lambda lane: len(lane.kept))
            longest.free(longest.base + len(longest.kept) // 2)
        for link in [link for link, n in self._retired.items() if n >= _RETIRED_BEFORE_NOTICE]:
            del self._retired[link]
            still_open = [lane.id for lane in self.lanes.values() if link in lane.links]
            self.notify(link, wire.Lanes(self._station.next_lane, still_open))
        if self.lanes:
            self._sweep.after(_SWEEP_S)

    def _retire(self, lane: Outbound) -> None:
        lane.close()
        if lane.priority != wire.CONTROL_PRIORITY and (unsent := count_messages(lane.waiting)):
            self._station.refused["for a peer that is not here"] += unsent
        del self.lanes[lane.id]
        self._busy.pop(lane, None)
        for channel in lane.channels:
            if self._lane_of.get(channel) is lane:
                del self._lane_of[channel]
        for link in lane.links:
            self._open[link] -= 1
            self._retired[link] = self._retired.get(link, 0) + 1

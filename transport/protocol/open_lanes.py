"""The lanes that others have open to this peer: which may exist, and how far each reaches.

A lane that predates the link, or that its sender has closed, can never be opened again.
"""

from __future__ import annotations

import struct
from collections.abc import Callable

from transport import limits
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.delivery import Delivery
from transport.protocol.inbound import Inbound
from transport.protocol.link import Link
from transport.protocol.regions import Regions
from transport.protocol.station import Station

HINT_REACH = 256
"""How far ahead a neighbour's word that a packet exists is believed."""
_LANE = struct.Struct("!I")


class _Directory:
    """The lanes from one peer, and which others it may still open."""

    def __init__(self, horizon: int) -> None:
        self.lanes: dict[int, Inbound] = {}
        self.horizon = horizon
        self.open_below: frozenset[int] = frozenset()

    def allows(self, lane: int) -> bool:
        return lane >= self.horizon or lane in self.open_below


class OpenLanes:
    def __init__(
        self, station: Station, regions: Regions, on_notice: Callable[[Link, bytes], None]
    ) -> None:
        self._station = station
        self.delivery = Delivery(station, regions, on_notice, self._fenced_lane)
        self.by_name: dict[bytes, Inbound] = {}
        """By the first twelve bytes of a packet's name."""
        self._directories: dict[Link, _Directory] = {}
        self._perishing: dict[Inbound, None] = {}
        self._expire = Timer(station.clock, self._on_expiry)

    def get(self, link: Link, number: int, bitmap: bytes) -> Inbound | None:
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
            self.by_name[link.peer + _LANE.pack(number)] = lane
        return lane

    def expect(self, lane: Inbound, end: int) -> None:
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

    def give_up(self, lane: Inbound, floor: int) -> None:
        lane.give_up_below(floor)
        self.delivery.advance(lane)

    def lacks(self, name: bytes) -> bool:
        """Whether a packet that a repair names could be of use."""
        lane = self.by_name.get(name[:12])
        if lane is None:
            return name[:8] in self._station.links
        number = int.from_bytes(name[12:])
        return number >= lane.end or number in lane.missing

    def hint(self, name: bytes) -> None:
        lane, number = self.by_name.get(name[:12]), int.from_bytes(name[12:])
        if lane is not None and number < lane.end + HINT_REACH:
            self.expect(lane, number + 1)

    def on_lanes(self, link: Link, notice: wire.Lanes) -> None:
        directory = self._directories[link]
        directory.open_below = frozenset(filter(directory.allows, notice.open))
        directory.horizon = max(directory.horizon, notice.horizon)
        for lane in [lane for lane in directory.lanes.values() if not directory.allows(lane.id)]:
            self.give_up(lane, lane.end)
            self._close(lane)

    def forget(self, link: Link) -> None:
        if link in self._directories:
            for lane in list(self._directories[link].lanes.values()):
                self._close(lane)
            del self._directories[link]

    def _close(self, lane: Inbound) -> None:
        self.delivery.discard(lane)
        self._perishing.pop(lane, None)
        del self.by_name[lane.link.peer + _LANE.pack(lane.id)]
        del self._directories[lane.link].lanes[lane.id]

    def _fenced_lane(self, link: Link, fence: wire.Fence) -> Inbound | None:
        lane = self.get(link, fence.lane, fence.audience)
        # The fence counts packets that have yet to leave. A lane known to be reliable will tell of
        # each itself; of any other, this may be the only word.
        if lane is not None and (lane.lifetime_s or not lane.style):
            self.expect(lane, fence.end)
        return lane

    def _on_expiry(self) -> None:
        now = self._station.clock.now
        for lane in list(self._perishing):
            while lane.deadlines and lane.deadlines[0][1] <= now:
                self.give_up(lane, lane.deadlines.popleft()[0])
            if lane.deadlines:
                self._expire.within(lane.deadlines[0][1] - now)
            else:
                del self._perishing[lane]

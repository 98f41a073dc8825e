"""The flows that others have open to this peer: which may exist, and how far each reaches.

A flow that predates the link, or that its sender has closed, can never be opened again.
"""

from __future__ import annotations

import struct
from collections.abc import Callable

from transport import limits
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.inbound import Inbound
from transport.protocol.link import PeerLink
from transport.protocol.reassembly import Reassembly
from transport.protocol.regions import Regions

HINT_REACH = 256
"""How far ahead a neighbour's word that a packet exists is believed."""
_FLOW = struct.Struct("!I")


class _Directory:
    """The flows from one peer, and which others it may still open."""

    def __init__(self, horizon: int) -> None:
        self.flows: dict[int, Inbound] = {}
        self.horizon = horizon
        self.open_below: frozenset[int] = frozenset()

    def allows(self, flow: int) -> bool:
        return flow >= self.horizon or flow in self.open_below


class OpenFlows:
    def __init__(
        self, context: PeerContext, regions: Regions, on_notice: Callable[[PeerLink, bytes], None]
    ) -> None:
        self._context = context
        self.reassembly = Reassembly(context, regions, on_notice, self._fenced_flow)
        self.by_name: dict[bytes, Inbound] = {}
        """By the first twelve bytes of a packet's name."""
        self._directories: dict[PeerLink, _Directory] = {}
        self._perishing: dict[Inbound, None] = {}
        self._expire = Timer(context.clock, self._on_expiry)

    def get(self, link: PeerLink, number: int, bitmap: bytes) -> Inbound | None:
        """The flow, opened if need be, unless it is not for this peer."""
        audience = int.from_bytes(bitmap, "little")
        # A link's first flow carries its notices, and nothing else counts until one has come.
        if not audience & link.their_bit or not (link.up or number == link.their_session + 1):
            return None
        directory = self._directories.get(link)
        if directory is None:
            directory = self._directories[link] = _Directory(link.their_session)
        flow = directory.flows.get(number)
        if flow is None and directory.allows(number):
            if len(directory.flows) >= limits.FLOWS:
                self._context.refused["too many flows"] += 1
                return None
            flow = directory.flows[number] = Inbound(self._context, link, number, audience)
            self.by_name[link.peer + _FLOW.pack(number)] = flow
        return flow

    def expect(self, flow: Inbound, end: int) -> None:
        lost = flow.expect(end)
        if not lost:
            return
        flow.missed += lost
        # A long run is an outage or an overflow, which says little about the next packet.
        flow.meter.lost += min(lost, 32)
        self._context.conditions.on_loss(lost, flow.meter.share)
        if flow.deadlines:
            self._perishing[flow] = None
            self._expire.within(flow.lifetime_s)

    def give_up(self, flow: Inbound, floor: int) -> None:
        flow.give_up_below(floor)
        self.reassembly.advance(flow)

    def lacks(self, name: bytes) -> bool:
        """Whether a packet that a repair names could be of use."""
        flow = self.by_name.get(name[:12])
        if flow is None:
            return name[:8] in self._context.links
        number = int.from_bytes(name[12:])
        return number >= flow.end or number in flow.missing

    def hint(self, name: bytes) -> None:
        flow, number = self.by_name.get(name[:12]), int.from_bytes(name[12:])
        if flow is not None and number < flow.end + HINT_REACH:
            self.expect(flow, number + 1)

    def on_horizon(self, link: PeerLink, notice: wire.FlowHorizon) -> None:
        directory = self._directories[link]
        directory.open_below = frozenset(filter(directory.allows, notice.open))
        directory.horizon = max(directory.horizon, notice.horizon)
        for flow in [flow for flow in directory.flows.values() if not directory.allows(flow.id)]:
            self.give_up(flow, flow.end)
            self._close(flow)

    def forget(self, link: PeerLink) -> None:
        if link in self._directories:
            for flow in list(self._directories[link].flows.values()):
                self._close(flow)
            del self._directories[link]

    def _close(self, flow: Inbound) -> None:
        self.reassembly.discard(flow)
        self._perishing.pop(flow, None)
        del self.by_name[flow.link.peer + _FLOW.pack(flow.id)]
        del self._directories[flow.link].flows[flow.id]

    def _fenced_flow(self, link: PeerLink, fence: wire.Fence) -> Inbound | None:
        flow = self.get(link, fence.flow, fence.audience)
        # The fence counts packets that have yet to leave. A flow known to be reliable will tell of
        # each itself; of any other, this may be the only word.
        if flow is not None and (flow.lifetime_s or not flow.style):
            self.expect(flow, fence.end)
        return flow

    def _on_expiry(self) -> None:
        now = self._context.clock.now
        for flow in list(self._perishing):
            while flow.deadlines and flow.deadlines[0][1] <= now:
                self.give_up(flow, flow.deadlines.popleft()[0])
            if flow.deadlines:
                self._expire.within(flow.deadlines[0][1] - now)
            else:
                del self._perishing[flow]

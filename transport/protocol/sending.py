"""Maps channels to flows, and serves the flows in order of priority.

Channels with the same followers and priority share a flow. When a channel's followers change it
moves to another flow, behind a fence that keeps its messages in order.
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
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink
from transport.protocol.outbound import Outbound
from transport.protocol.packing import count_messages
from transport.protocol.perishable import PerishableFlow
from transport.protocol.regions import Regions
from transport.protocol.reliable import ReliableFlow

_TURN_PACKETS = 48
"""Sent on one flow before the others, and arriving datagrams, have their turn."""
_IDLE_S = 60.0
_SWEEP_S = 1.0
_RETIRED_BEFORE_NOTICE = 32
_PRIVATE_FLOWS = wire.PRIORITY_BITS + 1
"""Room kept for these, so that no number of channels can shut them out."""

_Key = tuple[int, int, int | None]
"""Style, audience, and the channel if it is perishable: those have flows to themselves."""


class Sending:
    def __init__(self, context: PeerContext, regions: Regions) -> None:
        self._context, self._regions = context, regions
        self.flows: dict[int, Outbound] = {}
        self._current: dict[_Key, Outbound] = {}
        self._flow_of: dict[int, Outbound] = {}
        self._busy: dict[Outbound, None] = {}
        self._retired: dict[PeerLink, int] = {}
        self._open: Counter[PeerLink] = Counter()
        self._again = Timer(context.clock, lambda: None)  # waking the core is enough
        self._sweep = Timer(context.clock, self._on_sweep)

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
        link = self._context.links.get(peer)
        if link is None or not link.up:
            self._context.refused["for a peer that is not here"] += len(payloads)
        else:
            self._queue_private(link, payloads, priority)

    def notify(self, link: PeerLink, notice: wire.Notice) -> None:
        self._queue_private(link, [wire.encode(notice)], wire.CONTROL_PRIORITY)

    def pump(self) -> None:
        if not self._busy:
            return
        flows = list(self._busy)
        if len(flows) > 1:
            flows.sort(key=lambda flow: flow.priority)
        for flow in flows:
            sent = flow.pump(_TURN_PACKETS)
            if not (flow.waiting or flow.asked):
                del self._busy[flow]
            elif sent:
                self._again.after(0)

    def queued_bytes(self) -> list[int]:
        """By priority."""
        totals = [0] * (wire.PRIORITY_BITS + 1)
        for flow in self._busy:
            totals[flow.priority] += flow.waiting_bytes
        return totals

    def owing(self) -> list[ReliableFlow]:
        """Flows with messages of the application's that a trusted follower has yet to confirm."""
        return [
            flow
            for flow in self.flows.values()
            if isinstance(flow, ReliableFlow)
            and flow.priority != wire.CONTROL_PRIORITY
            and (flow.waiting or flow.kept)
            and not all(link.suspect for link in flow.links)
        ]

    def on_ack(self, link: PeerLink, ack: wire.Ack) -> None:
        flow = self.flows.get(ack.flow)
        if isinstance(flow, ReliableFlow) and link in flow.links:
            link.confirmed = True
            flow.on_ack(link, ack)

    def on_token(self, token: wire.Token) -> None:
        flow = self.flows.get(token.heartbeat.flow)
        if isinstance(flow, ReliableFlow):
            flow.on_token(token)

    def on_nack(self, link: PeerLink, nack: wire.Nack) -> None:
        flow = self.flows.get(nack.flow)
        if flow is not None and link in flow.links:
            flow.on_nack(link, nack)
            self._busy[flow] = None
        elif nack.numbers:
            end = max(nack.numbers) + 1
            gone = wire.Heartbeat(nack.flow, wire.bitmap(link.bit), 0, end, end, 0, channels=[])
            self._context.tell(link, gone)

    def forget(self, link: PeerLink) -> None:
        # Its slot may go to another peer, so no flow that names it takes new messages.
        self._current = {key: flow for key, flow in self._current.items() if not key[1] & link.bit}
        for flow in [flow for flow in self.flows.values() if link in flow.links]:
            flow.remove(link)
            if not flow.links:
                self._retire(flow)
        self._retired.pop(link, None)
        self._open.pop(link, None)

    def _queue_private(self, link: PeerLink, payloads: list[bytes], priority: int) -> None:
        flow = self._flow((priority | wire.PRIVATE, link.bit, None))
        flow.add_messages([0] * len(payloads), payloads, None)

    def _queue(
        self, key: _Key, channels: Sequence[int], payloads: list[bytes], life_s: float | None
    ) -> None:
        if not key[1]:
            return
        if key not in self._current and any(map(self._is_full, self._context.members(key[1]))):
            self._context.refused["too many flows"] += len(payloads)
            return
        flow = self._flow(key)
        if list(map(self._flow_of.get, channels)).count(flow) != len(channels):
            self._move(channels, flow, life_s)
        flow.group = self._regions.group(channels[-1])
        flow.add_messages(channels, payloads, life_s)

    def _is_full(self, link: PeerLink) -> bool:
        """A peer holds a retired flow until it is told."""
        return self._open[link] + self._retired.get(link, 0) >= limits.FLOWS - _PRIVATE_FLOWS

    def _move(self, channels: Sequence[int], flow: Outbound, life_s: float | None) -> None:
        for old in dict.fromkeys(map(self._flow_of.get, channels)):
            if old is not None and old is not flow and old.links and old.base < old.end:
                flow.add([wire.encode(wire.Fence(old.id, old.end, old.bitmap))], life_s)
                old.fenced = old.end
        flow.channels.update(channels)
        self._flow_of.update(dict.fromkeys(channels, flow))

    def _flow(self, key: _Key) -> Outbound:
        flow = self._current.get(key)
        if flow is None:
            style, audience, channel = key
            kind = ReliableFlow if channel is None else PerishableFlow
            flow = self._current[key] = kind(self._context, style, audience)
            self.flows[flow.id] = flow
            self._open.update(flow.links)
            self._sweep.within(_SWEEP_S)
        self._busy[flow] = None
        return flow

    def _on_sweep(self) -> None:
        idle_since = self._context.clock.now - _IDLE_S
        current = set(self._current.values())
        for flow in list(self.flows.values()):
            unused = flow not in current or (
                flow.sent_at < idle_since and not flow.style & wire.PRIVATE
            )
            if unused and flow.base == flow.end:
                self._retire(flow)
        self._current = {key: flow for key, flow in self._current.items() if flow.id in self.flows}
        while sum(len(flow.kept) for flow in self.flows.values()) > limits.KEPT_PACKETS:
            longest = max(self.flows.values(), key=lambda flow: len(flow.kept))
            longest.free(longest.base + len(longest.kept) // 2)
        for link in [link for link, n in self._retired.items() if n >= _RETIRED_BEFORE_NOTICE]:
            del self._retired[link]
            still_open = [flow.id for flow in self.flows.values() if link in flow.links]
            self.notify(link, wire.FlowHorizon(self._context.next_flow, still_open))
        if self.flows:
            self._sweep.after(_SWEEP_S)

    def _retire(self, flow: Outbound) -> None:
        flow.close()
        if flow.priority != wire.CONTROL_PRIORITY and (unsent := count_messages(flow.waiting)):
            self._context.refused["for a peer that is not here"] += unsent
        del self.flows[flow.id]
        self._busy.pop(flow, None)
        for channel in flow.channels:
            if self._flow_of.get(channel) is flow:
                del self._flow_of[channel]
        for link in flow.links:
            self._open[link] -= 1
            self._retired[link] = self._retired.get(link, 0) + 1

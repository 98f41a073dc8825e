"""Turns a flow's packets into events, in order: unpacking, joining fragments, fences and gaps."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterable
from itertools import repeat

from transport.interface import MAX_MESSAGE_BYTES, Gap, MessageReceived, Path
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.inbound import Inbound
from transport.protocol.link import PeerLink
from transport.protocol.regions import Regions

NOTICES = wire.PRIVATE | wire.CONTROL_PRIORITY
"""The style of the flow that carries a link's notices."""
_EVENT_BYTES = 150


class Reassembly:
    def __init__(
        self,
        context: PeerContext,
        regions: Regions,
        on_notice: Callable[[PeerLink, bytes], None],
        fenced_flow: Callable[[PeerLink, wire.Fence], Inbound | None],
    ) -> None:
        self._context, self._followed = context, regions.followed
        self._on_notice, self._fenced_flow = on_notice, fenced_flow
        self.held_packets = 0

    def hold(self, flow: Inbound, number: int, content: wire.Content, path: Path) -> None:
        flow.held[number] = (content, path)
        self.held_packets += 1
        if number == flow.delivered:
            self.advance(flow)

    def discard(self, flow: Inbound) -> None:
        self.held_packets -= len(flow.held)
        flow.held.clear()
        flow.close()

    def advance(self, first: Inbound) -> None:
        flows = [first]
        while flows:
            flow = flows.pop()
            before = flow.delivered
            self._run(flow)
            if flow.delivered > before:
                flows += flow.waiters
                flow.waiters = []

    def deliver(self, flow: Inbound, batch: wire.MessageBatch, path: Path, size: int) -> None:
        context, payloads, channels = self._context, batch.payloads, batch.channels
        peer = flow.link.peer
        named: Iterable[int | None]
        if flow.style & wire.PRIVATE:
            if flow.style == NOTICES:
                for payload in payloads:
                    self._on_notice(flow.link, payload)
                return
            named = repeat(None)
        elif len(channels) == 1:
            channel = channels[0]
            if channel not in self._followed:
                return
            flow.channels.add(channel)
            if len(payloads) == 1:
                context.unread_bytes += size + _EVENT_BYTES
                context.events.append(MessageReceived(peer, channel, payloads[0], path))
                return
            named = repeat(channel)
        else:
            if not self._followed.issuperset(channels):
                pairs = zip(channels, payloads, strict=False)
                payloads = [payload for channel, payload in pairs if channel in self._followed]
                channels = [channel for channel in channels if channel in self._followed]
            if len(flow.channels) <= wire.NAMED_CHANNELS:
                flow.channels.update(channels)
            named = channels
        context.unread_bytes += size + _EVENT_BYTES * len(payloads)
        context.events += map(MessageReceived, repeat(peer), named, payloads, repeat(path))

    def deliver_run(self, flow: Inbound, contents: list[wire.Content]) -> None:
        """Deliver consecutive packets that came directly, merging the batches among them."""
        channels: list[int] = []
        payloads: list[bytes] = []
        for content in contents:
            if type(content) is wire.MessageBatch:
                named, count = content.channels, len(content.payloads)
                channels += named if len(named) == count else named[:1] * count
                payloads += content.payloads
            elif type(content) is wire.Fragment:
                if payloads:
                    self._deliver_merged(flow, channels, payloads)
                    channels, payloads = [], []
                self.join(flow, content, "direct")
        if payloads:
            self._deliver_merged(flow, channels, payloads)

    def _deliver_merged(self, flow: Inbound, channels: list[int], payloads: list[bytes]) -> None:
        if channels.count(channels[0]) == len(channels):
            del channels[1:]
        self.deliver(flow, wire.MessageBatch(channels, payloads), "direct", sum(map(len, payloads)))

    def _run(self, flow: Inbound) -> None:
        """Deliver what is held, passing over the holes that were given up."""
        ahead: list[int] = []
        told_at: int | None = None
        while True:
            while self._step(flow):
                pass
            if flow.delivered >= flow.floor or flow.delivered in flow.held:
                return
            ahead = ahead or sorted(flow.held)
            at = bisect(ahead, flow.delivered)
            self._skip(flow, min([flow.floor, *ahead[at : at + 1]]), told_at)
            told_at = len(self._context.events)

    def _step(self, flow: Inbound) -> bool:
        if flow.delivered not in flow.held:
            return False
        content, path = flow.held[flow.delivered]
        if isinstance(content, wire.Fence):
            earlier = self._fenced_flow(flow.link, content)
            if earlier is not None and earlier.delivered < content.end:
                if flow not in earlier.waiters:
                    earlier.waiters.append(flow)
                return False
        del flow.held[flow.delivered]
        self.held_packets -= 1
        flow.delivered += 1
        if isinstance(content, wire.MessageBatch):
            self.deliver(flow, content, path, sum(map(len, content.payloads)))
        elif isinstance(content, wire.Fragment):
            self.join(flow, content, path)
        return True

    def join(self, flow: Inbound, fragment: wire.Fragment, path: Path) -> None:
        if fragment.first:
            flow.fragments, flow.fragments_bytes, flow.fragments_path = [], 0, "direct"
            if fragment.channel in self._followed:
                flow.channels.add(fragment.channel)
        elif not flow.fragments:
            return  # the start was given up
        flow.fragments.append(fragment.data)
        flow.fragments_bytes += len(fragment.data) or 1
        if path != "direct" and flow.fragments_path != "request":
            flow.fragments_path = path
        if flow.fragments_bytes > MAX_MESSAGE_BYTES:
            self._context.refused["message too large"] += 1
            flow.fragments = []
        elif fragment.last:
            whole, flow.fragments = b"".join(flow.fragments), []
            batch = wire.MessageBatch([fragment.channel], [whole])
            self.deliver(flow, batch, flow.fragments_path, len(whole))

    def _skip(self, flow: Inbound, number: int, told_at: int | None) -> None:
        """`told_at` is where the events of the last hole end, if it was in the same run."""
        flow.link.given_up += number - flow.delivered
        flow.delivered, flow.fragments = number, []
        if not flow.link.up:  # the application has not been told of this peer
            return
        if flow.style & wire.PRIVATE:
            self._context.events.append(Gap(flow.link.peer, None))
            return
        if told_at is not None:  # on the other channels, the last Gap still stands
            since = self._context.events[told_at:]
            heard = dict.fromkeys(
                event.channel for event in since if isinstance(event, MessageReceived)
            )
            self._context.events += [Gap(flow.link.peer, channel) for channel in heard]
            return
        for content, _ in () if flow.channels else flow.held.values():
            if isinstance(content, wire.Fragment):
                flow.channels.add(content.channel)
            elif isinstance(content, wire.MessageBatch):
                flow.channels.update(content.channels)
        unknown = flow.channels_unknown or len(flow.channels) > wire.NAMED_CHANNELS
        affected = self._followed if unknown else flow.channels & self._followed
        self._context.events += [Gap(flow.link.peer, channel) for channel in sorted(affected)]

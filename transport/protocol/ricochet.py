"""Lateral repair: receivers send each other XORs of what they receive, across shared channels.

Beyond the paper, the rate of fire follows the loss that neighbours report and is zero on a clean
network, stagger follows the length of bursts, and a part-filled bin is flushed while its repair
can still beat a NACK to the sender. It rests while a sender's spare copies recover nearly every
loss, which they cannot in bursts, in heavy loss, or in a quick flow from afar.
"""

from __future__ import annotations

from transport import limits
from transport.interface import Path, Priority
from transport.protocol import wire
from transport.protocol.bins import plan_bins
from transport.protocol.clock import Budget, Timer
from transport.protocol.context import PeerContext
from transport.protocol.inbound import Inbound
from transport.protocol.link import NOTICEABLE_LOSS
from transport.protocol.open_flows import OpenFlows
from transport.protocol.receiving import Receiving
from transport.protocol.regions import Regions
from transport.protocol.repairs import RepairStore, make_repair

_NEAR_RTT_S = 0.004
_NEAR_FLUSH_S = 0.025
"""A NACK to a near sender is quick, so repairs are only a second line and may fill first."""
_FAR_FLUSH_S = 0.003
_STORED_S = 2.0
_MOST_STAGGER = 6
_MOST_UNCOVERED = 0.2


class _Bin:
    __slots__ = ("copies", "flush", "regions", "turn")
    flush: Timer

    def __init__(self, regions: list[tuple[list[int], float]], stagger: int) -> None:
        self.regions = regions
        self.copies: list[list[bytes]] = [[] for _ in range(stagger)]
        self.turn = 0


class Ricochet:
    def __init__(
        self, context: PeerContext, regions: Regions, flows: OpenFlows, receiving: Receiving
    ) -> None:
        self._context, self._regions, self._receiving = context, regions, receiving
        self._store = RepairStore(context, flows.lacks, flows.hint)
        self._budget = Budget(context.clock, limits.REPAIRS_PER_S, limits.REPAIRS_PER_S / 10)
        self._targets, self._size, self._stagger = 0.0, limits.REPAIR_PACKETS, 1
        self._copies_suffice = False
        self._bins: dict[int, list[_Bin]] = {}
        self._planned: tuple[int, float, int] | None = None
        self.adapt()

    def adapt(self) -> None:
        """Set the rate of fire from what neighbours last reported."""
        context, tuning = self._context, self._context.tuning
        loss = max([link.reported_loss for link in context.links.values()], default=0.0)
        if tuning.repair_targets is not None:
            self._targets = tuning.repair_targets
        else:
            self._targets = 0 if loss <= NOTICEABLE_LOSS else min(5, 2 + round(40 * loss))
            self._copies_suffice = loss < 0.1 and context.conditions.uncovered < _MOST_UNCOVERED
            # A repair is of use at once only if it lacks a single packet.
            self._size = limits.REPAIR_PACKETS if loss < 0.1 else 5 if loss < 0.2 else 3
        self._stagger = tuning.stagger or min(_MOST_STAGGER, int(context.conditions.burst_packets))
        self._store.drop_older_than(context.clock.now - _STORED_S)
        self._watch()

    def on_repair(self, repair: wire.Repair) -> None:
        self._store.on_repair(repair)
        self._watch()
        self.recover()

    def recover(self) -> None:
        """Admit the packets that repairs have yielded, and those that they yield in turn."""
        while self._store.recovered:
            self._receiving.on_packet(self._store.recovered.pop(0), "lateral")

    def _watch(self) -> None:
        wanted = self._targets or self._store.waiting_for
        self._receiving.watcher = self._on_packet if wanted else None

    def _on_packet(self, flow: Inbound, packet: bytes, content: wire.Content, path: Path) -> None:
        if self._store.waiting_for:
            self._store.on_packet(packet)
        if not self._targets or path != "direct" or flow.size < 2 or flow.style >= Priority.BULK:
            return
        if flow.backlog or isinstance(content, wire.Fence):
            return
        now, rtt_s = self._context.clock.now, flow.link.rtt_s or 0
        flow.spacing_s += (min(1.0, now - flow.watched_at) - flow.spacing_s) / 4
        flow.watched_at = now
        # A loss that the copy misses holds up all that comes during the NACK's round trip.
        brief = rtt_s < max(_NEAR_RTT_S, 2 * flow.spacing_s)
        if brief and self._copies_suffice and flow.copied:
            return
        channel = content.channels[0] if isinstance(content, wire.MessageBatch) else content.channel
        if self._planned != (self._regions.version, self._targets, self._stagger):
            self._plan()
        flush_s = _NEAR_FLUSH_S if rtt_s < _NEAR_RTT_S else _FAR_FLUSH_S
        size, stagger, early = self._size, self._stagger, self._context.tuning.early_flush
        for bin_ in self._bins.get(self._regions.audiences.get(channel, 0), ()):
            bin_.turn = turn = (bin_.turn + 1) % stagger
            copy = bin_.copies[turn]
            copy.append(packet)
            if len(copy) >= size:
                self._fire(bin_, copy)
                if early and not any(bin_.copies):
                    bin_.flush.cancel()
            elif early:
                bin_.flush.within(flush_s)

    def _plan(self) -> None:
        regions = self._regions
        self._planned = (regions.version, self._targets, self._stagger)
        groups = {regions.audiences.get(channel, 0) for channel in regions.followed} - {0}
        self._bins = {}
        for members, shares in plan_bins(groups, self._targets).items():
            bin_ = self._make_bin(shares)
            for group in members:
                self._bins.setdefault(group, []).append(bin_)

    def _make_bin(self, shares: list[tuple[list[int], float]]) -> _Bin:
        bin_ = _Bin(shares, self._stagger)

        def flush() -> None:
            for copy in filter(None, bin_.copies):
                self._fire(bin_, copy)

        bin_.flush = Timer(self._context.clock, flush)
        return bin_

    def _fire(self, bin_: _Bin, packets: list[bytes]) -> None:
        context, random = self._context, self._context.random
        least_loss = NOTICEABLE_LOSS if context.tuning.repair_targets is None else 0.0
        addresses = []
        for slots, share in bin_.regions:
            count = int(share + random.random())
            if not count:
                continue
            for slot in slots if count >= len(slots) else random.sample(slots, count):
                link = context.slots.get(slot)
                if link is None or link.far or link.reported_loss < least_loss:
                    continue
                if any(packet[4:12] != link.peer for packet in packets):
                    addresses.append(link.address)
        if addresses and self._budget.spend(len(addresses)):
            datagrams = [context.seal(wire.TO_ALL, make_repair(packets))]
            context.outbox += [(address, datagrams) for address in addresses]
        elif addresses:
            context.refused["over the repair budget"] += 1
        packets.clear()

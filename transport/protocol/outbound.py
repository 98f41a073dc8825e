"""The sending end of a flow: one numbered run of packets to one fixed set of peers.

Packets are sealed once, and kept until they are no longer owed. Loss shows at a follower as a gap
in the numbers, so the last packet of a burst is followed by a heartbeat that says where the flow
ends and, if followers report loss, by tail parity. A short burst gets spare copies instead, which
leave in the same call and so wake nobody twice. Neither is sent while anything waits, so they use
spare capacity and nothing else.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from math import inf

from transport import limits
from transport.interface import Address, Priority
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import NOTICEABLE_LOSS, PeerLink
from transport.protocol.packing import pack, reopen
from transport.protocol.repairs import COPIED, make_repair, spare_copies
from transport.protocol.repeated_parity import OVERFLOW_S, RepeatedParity, shows_overflow

_SPARSE_GAP_S = 0.005
_SPARSE_TAIL_S = 0.0002
_DENSE_TAIL_S = 0.002
"""In a dense flow the next packet is about to reveal any loss, for nothing."""
_COPIED_TAIL_S = 0.008
"""Both copies are seldom lost, so it is worth waiting longer for a next packet that is likely."""
_MOST_COPIED = 3
_DENSE_COPIES_FROM_LOSS = 0.02

_Nackers = dict[PeerLink, bool]
"""Who asked for a packet, and whether each still waits for it."""


class Outbound:
    """What reliable and perishable flows have in common."""

    def __init__(self, context: PeerContext, style: int, audience: int) -> None:
        self.context, self.style, self.audience = context, style, audience
        self.id = context.take_flow_id()
        self.priority = style & wire.PRIORITY_BITS
        self.bitmap = wire.bitmap(audience)
        self.links = list(context.members(audience))
        self.group: Address = context.team_group
        self.channels: set[int] = set()
        self.lifetime_ms = 0

        self.waiting: deque[bytes] = deque()
        self.waiting_bytes = 0
        self.kept: list[bytes] = []
        self.base = self.sent = 0
        """`kept` holds the packets from `base` up to `sent`."""
        self.sent_at = context.clock.now - 1
        self.fenced = 0
        """Another flow waits for the packets below this, so they take no more messages."""

        self._covered = 0
        self._heartbeats_left = 0
        """Negative from the end of a burst until its tail parity is due."""
        self._tail = Timer(context.clock, self._on_tail)
        self._repeated = RepeatedParity(context.clock, self._announce_parity)
        self._resume = Timer(context.clock, lambda: None)  # waking the core is enough
        self.asked: dict[int, _Nackers] = {}
        self._retransmitted: dict[int, tuple[float, _Nackers]] = {}

    @cached_property
    def room(self) -> int:
        return limits.PACKET_BYTES - wire.DATA_HEADER.size - len(self.bitmap) - wire.TAG_BYTES

    @property
    def end(self) -> int:
        return self.sent + len(self.waiting)

    @property
    def loss(self) -> float:
        return max([link.reported_loss for link in self.links], default=0.0)

    def add_messages(
        self, channels: Sequence[int], payloads: list[bytes], lifetime_s: float | None
    ) -> None:
        """Pack and queue, filling up the last packet if it has yet to leave."""
        is_open = self.waiting and lifetime_s is None and self.end > self.fenced
        last = reopen(self.waiting[-1], payloads[0], self.room) if is_open else None
        if last:
            channels, payloads = [*last[0], *channels], last[1] + payloads
        bodies = pack(channels, payloads, self.room)
        if last:
            self.waiting_bytes -= len(self.waiting.pop())
        self.add(bodies, lifetime_s)

    def add(self, bodies: list[bytes], lifetime_s: float | None) -> None:
        self.waiting += bodies
        self.waiting_bytes += sum(map(len, bodies))

    def pump(self, most: int) -> int:
        """Send up to `most` waiting packets, if allowed. Returns how many went."""
        raise NotImplementedError

    def remove(self, link: PeerLink) -> None:
        self.links.remove(link)

    def close(self) -> None:
        self._tail.close()
        self._repeated.close()

    def free(self, end: int) -> None:
        if end > self.base:
            del self.kept[: end - self.base]
            self.base = end

    def heartbeat(self) -> wire.Heartbeat:
        return wire.Heartbeat(self.id, self.bitmap, self.lifetime_ms, self.base, self.sent, 0)

    def on_nack(self, link: PeerLink, nack: wire.Nack) -> None:
        """Queue what is asked for. A packet that several want is multicast, once."""
        numbers, now = nack.numbers, self.context.clock.now
        if self.priority == Priority.VIDEO and shows_overflow(numbers):
            self.context.conditions.overflowing_until = now + OVERFLOW_S
        if numbers and min(numbers) < self.base:
            heartbeat = self.heartbeat()
            few = len(self.channels) <= wire.NAMED_CHANNELS
            heartbeat.channels = sorted(self.channels) if few else []
            self.context.tell(link, heartbeat)
        if len(self._retransmitted) > 4 * limits.RETRANSMIT_BURST:
            self._retransmitted.clear()
        on_its_way_since = now - self._transit_s(link)
        for number in numbers:
            if not self.base <= number < self.sent:
                continue
            at, others = self._retransmitted.get(number, (-inf, {}))
            recent = at > on_its_way_since
            served = link in others or (link.multicast and self._is_shared(others))
            if (recent and served) or link in self.asked.get(number, ()):
                continue
            if not self._may_retransmit(link):
                self.context.refused["over the repair budget"] += 1
                return
            nackers = self.asked.setdefault(number, {})
            nackers[link] = True
            if recent and link.multicast:
                nackers.update({other: False for other in others if other not in nackers})

    def _may_retransmit(self, link: PeerLink) -> bool:
        return link.retransmits.spend()

    def _transit_s(self, link: PeerLink) -> float:
        """A NACK that comes sooner than this after a retransmit was made before that arrived."""
        return link.rtt_s or 0.0

    def _is_shared(self, nackers: _Nackers) -> bool:
        return sum(link.multicast for link in nackers) > 1

    def _retransmit(self, most: int) -> int:
        context, count = self.context, 0
        for number in list(islice(self.asked, max(0, most))):
            nackers = self.asked.pop(number)
            if number < self.base:
                continue
            count += 1
            _, earlier = self._retransmitted.get(number, (-inf, {}))
            self._retransmitted[number] = (context.clock.now, nackers)
            retransmit = wire.Retransmit(self.kept[number - self.base])
            shared = self._is_shared(nackers)
            if shared:
                context.outbox.append((self.group, [context.seal(wire.TO_ALL, retransmit)]))
            for link, waiting in nackers.items():
                # Whoever has to ask twice may not be hearing the group at all.
                if waiting and (link in earlier or not (shared and link.multicast)):
                    context.tell(link, retransmit)
        return count

    def _seal(self, count: int, flags: int = 0) -> list[bytes]:
        """Number the next waiting packets, and keep them."""
        context = self.context
        seal, key, header, recent = (
            context.sealer.seal, context.key, wire.DATA_HEADER.pack, context.recent
        )  # fmt: skip
        start = (wire.PREFIX, wire.DATA, context.peer, self.id)
        style, lifetime_ms, bitmap = self.style | flags, self.lifetime_ms, self.bitmap
        take, width = self.waiting.popleft, len(bitmap)
        packets = []
        for number in range(self.sent, self.sent + count):
            body = take()
            self.waiting_bytes -= len(body)
            packet = seal(key, header(*start, number, style, lifetime_ms, width) + bitmap, body)
            recent[packet[4:24]] = packet
            packets.append(packet)
        self.kept += packets
        self.sent += count
        return packets

    def _transmit(self, count: int) -> None:
        context = self.context
        now, last = context.clock.now, count == len(self.waiting)
        gap_s, self.sent_at = now - self.sent_at, now
        sparse = last and gap_s > _SPARSE_GAP_S
        if not context.tuning.tail_recovery:
            self._spread(self._seal(count))
        elif last and self._worth_copying(count, sparse):
            packets = self._seal(count, COPIED)
            self._spread(packets + spare_copies(packets))
            self._covered = self.sent
            self._heartbeats_left = max(1, self._tail_heartbeats(self.loss) - 1)
            self._tail.after(_COPIED_TAIL_S if gap_s < 5 * _COPIED_TAIL_S else _DENSE_TAIL_S)
        else:
            self._spread(self._seal(count))
            self._heartbeats_left = -1
            self._tail.after(_SPARSE_TAIL_S if sparse else _DENSE_TAIL_S)
            if sparse:
                self._covered = max(self._covered, self.sent - count)
        if sparse and self.priority == Priority.EDIT and now < context.conditions.overflowing_until:
            self._repeated.plan(self.kept[-count:], self.sent)

    def _worth_copying(self, count: int, sparse: bool) -> bool:
        if count > _MOST_COPIED or self.priority > Priority.FEED:
            return False
        return self.loss > (NOTICEABLE_LOSS if sparse else _DENSE_COPIES_FROM_LOSS)

    def _spread(self, datagrams: list[bytes]) -> None:
        self.context.spread(self.group, self.links, datagrams)

    def _announce(self, message: wire.Control) -> None:
        self._spread([self.context.seal(wire.TO_ALL, message)])

    def _announce_parity(self, numbers: Iterable[int]) -> None:
        packets = [self.kept[number - self.base] for number in numbers if number >= self.base]
        if packets:
            self._announce(make_repair(packets))

    def _on_tail(self) -> None:
        if self.base == self.sent or self.waiting:
            return
        if self._heartbeats_left < 0:
            self._heartbeats_left = self._tail_heartbeats(self.loss)
            if self._send_tail_parity():
                self._tail.after(_DENSE_TAIL_S)
                return
        self._send_heartbeat()
        self._heartbeats_left -= 1
        if self._heartbeats_left > 0:
            self._tail.after(max(_DENSE_TAIL_S, 1.5 * (self.context.clock.now - self.sent_at)))

    def _send_tail_parity(self) -> bool:
        if self.loss <= NOTICEABLE_LOSS or self._covered >= self.sent:
            return False
        self._announce_parity(range(max(self._covered, self.sent - 4), self.sent))
        self._covered = self.sent
        return True

    def _tail_heartbeats(self, loss: float) -> int:
        return 1 + (loss > 0.03) + (loss > 0.12)

    def _send_heartbeat(self) -> None:
        self._announce(self.heartbeat())

"""Making and undoing repairs. One is the XOR of a few sealed packets, with their names.

It restores any one of them once the rest are at hand. What comes out is an ordinary sealed packet
that passes the ordinary checks, so whoever made the repair need not be trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from transport import limits
from transport.protocol import wire
from transport.protocol.context import PeerContext

COPIED = 0b0100_0000
"""In a packet's style: a spare copy of it follows."""
COPY = 0b1000_0000
"""Set in the copy's style too, after sealing, so that loss is still measured."""
_STYLE_AT = wire.HEADER.size
_NAME_BYTES = wire.NAME.size


def spare_copies(packets: list[bytes]) -> list[bytes]:
    """Of packets of one flow that were sealed as `COPIED`."""
    style = bytes([packets[0][_STYLE_AT] | COPY])
    return [packet[:_STYLE_AT] + style + packet[_STYLE_AT + 1 :] for packet in packets]


def original_of(copy: bytes) -> bytes:
    return copy[:_STYLE_AT] + bytes([copy[_STYLE_AT] & ~COPY]) + copy[_STYLE_AT + 1 :]


def make_repair(packets: Sequence[bytes]) -> wire.Repair:
    xor = length = 0
    for packet in packets:
        xor ^= int.from_bytes(packet, "little")
        length ^= len(packet)
    names = b"".join([packet[4:24] for packet in packets])
    return wire.Repair(names, length, xor.to_bytes(max(map(len, packets)), "little"))


class _Stored:
    __slots__ = ("absent", "length", "xor")

    def __init__(self, repair: wire.Repair, absent: list[bytes]) -> None:
        self.absent, self.length = absent, repair.length
        self.xor = int.from_bytes(repair.xor, "little")

    def remove(self, packet: bytes) -> None:
        self.xor ^= int.from_bytes(packet, "little")
        self.length ^= len(packet)


class RepairStore:
    """Keeps repairs that lack more than one packet, and retries them as packets arrive."""

    def __init__(
        self, context: PeerContext, lacks: Callable[[bytes], bool], hint: Callable[[bytes], None]
    ) -> None:
        self._context, self._lacks, self._hint = context, lacks, hint
        self.waiting_for: dict[bytes, list[_Stored]] = {}
        self._stored: dict[_Stored, float] = {}
        self.recovered: list[bytes] = []

    def on_repair(self, repair: wire.Repair) -> None:
        names, recall = repair.names, self._context.recall
        present, absent = [], []
        for at in range(0, len(names) - _NAME_BYTES + 1, _NAME_BYTES):
            name = names[at : at + _NAME_BYTES]
            if packet := recall(name):
                present.append(packet)
            elif name not in absent:
                absent.append(name)
        if not absent or not all(map(self._lacks, absent)):
            return
        stored = _Stored(repair, absent)
        for packet in present:
            stored.remove(packet)
        if len(absent) == 1:
            self._recover(stored)
            return
        if len(self._stored) >= limits.STORED_REPAIRS:
            self._drop(next(iter(self._stored)))
        self._stored[stored] = self._context.clock.now
        for name in absent:
            self.waiting_for.setdefault(name, []).append(stored)
            self._hint(name)

    def on_packet(self, packet: bytes) -> None:
        name = packet[4:24]
        for stored in self.waiting_for.pop(name, ()):
            stored.absent.remove(name)
            stored.remove(packet)
            if len(stored.absent) == 1:
                self._drop(stored)
                self._recover(stored)

    def drop_older_than(self, moment: float) -> None:
        for stored in [stored for stored, at in self._stored.items() if at < moment]:
            self._drop(stored)

    def _recover(self, stored: _Stored) -> None:
        if stored.length <= limits.PACKET_BYTES and stored.xor.bit_length() <= 8 * stored.length:
            packet = stored.xor.to_bytes(stored.length, "little")
            if packet not in self.recovered:
                self.recovered.append(packet)
        else:
            self._context.refused["malformed"] += 1

    def _drop(self, stored: _Stored) -> None:
        del self._stored[stored]
        for name in stored.absent:
            self.waiting_for[name].remove(stored)
            if not self.waiting_for[name]:
                del self.waiting_for[name]

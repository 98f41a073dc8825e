"""Flooding over several radio hops (Mistral).

A peer rebroadcasts a new packet with some probability. Those that it holds back are XORed, a few at
a time, into a compensation packet, from which a neighbour that lacks one of them rebuilds it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from random import Random

from transport import limits
from transport.protocol.clock import CoreClock, Timer
from transport.protocol.overlay import messages
from transport.protocol.overlay.fec import FecDecoder, parity_of
from transport.protocol.overlay.messages import Compensation, Flood, Tag
from transport.protocol.sealing import ReplayWindow

LARGEST_BYTES = messages.BODY_BYTES - messages.FLOOD_NAME_BYTES * messages.MOST_COMPENSATED - 12
"""Of a datagram that a compensation packet can cover."""
_CHANCES = (1.0, 0.8, 0.55)
"""When this peer is the only way to some neighbour, one of two, or one of more."""
_COMPENSATED = 5
_FLUSH_S = 0.03
_REMEMBERED = 1024


def chance(me: Tag, previous: Tag, near: Mapping[Tag, Set[Tag]]) -> float:
    """Of rebroadcasting what `previous` sent. The paper's single figure would break a chain."""
    heard = near.get(previous, frozenset())
    unserved = near[me] - heard - {previous}
    if not unserved:
        return 0.0
    rivals = heard - {me}
    beyond = {tag for rival in rivals for tag in near[rival]} - heard - {previous}
    ways = min(len(near[tag] & rivals) + bool(near[tag] & beyond) for tag in unserved)
    return _CHANCES[min(ways, len(_CHANCES) - 1)]


class Mistral:
    def __init__(
        self,
        me: Tag,
        clock: CoreClock,
        random: Random,
        broadcast: Callable[[Flood | Compensation], None],
        chance: Callable[[Tag], float],
        *,
        compensated: int = _COMPENSATED,
        flush_s: float = _FLUSH_S,
    ) -> None:
        """`compensated` is the paper's c. Zero leaves plain probabilistic flooding."""
        self._me, self._random, self._broadcast, self._chance = me, random, broadcast, chance
        self._compensated, self._flush_s = compensated, flush_s
        self._count = 0
        self._decoder: FecDecoder[bytes] = FecDecoder(_REMEMBERED)
        self._seen: dict[Tag, ReplayWindow] = {}
        """Outlasts the decoder's memory, so that no packet can go round for ever."""
        self._held_back: dict[bytes, bytes] = {}
        self._flush = Timer(clock, self._compensate)
        self.mended = 0

    def flood(self, datagram: bytes) -> None:
        self._count += 1
        name = self._me + self._count.to_bytes(messages.FLOOD_NAME_BYTES - messages.TAG_BYTES)
        if name not in self._decoder.recent:
            self._decoder.add(name, datagram)
        self._broadcast(Flood(name, datagram))

    def receive(self, previous: Tag, message: Flood | Compensation) -> list[bytes]:
        """The datagrams that are new to this peer."""
        if isinstance(message, Compensation):
            names = messages.split(message.names, messages.FLOOD_NAME_BYTES)
            found = self._decoder.add_parity(names, 0, message.xor)
            self.mended += len(found)
        elif message.name in self._decoder.recent:
            return []
        else:
            found = self._decoder.add(message.name, message.datagram)
            self.mended += len(found)
            found.insert(0, (message.name, message.datagram))
        found = [each for each in found if len(each[1]) <= LARGEST_BYTES and self._is_new(each[0])]
        for name, datagram in found:
            self._pass_on(self._chance(previous), name, datagram)
        return [datagram for _, datagram in found]

    def _is_new(self, name: bytes) -> bool:
        origin, count = name[: messages.TAG_BYTES], int.from_bytes(name[messages.TAG_BYTES :])
        window = self._seen.pop(origin) if origin in self._seen else ReplayWindow()
        self._seen[origin] = window
        if len(self._seen) > limits.PEERS:
            del self._seen[next(iter(self._seen))]
        return origin != self._me and window.admit(count)

    def _pass_on(self, chance: float, name: bytes, datagram: bytes) -> None:
        if self._random.random() < chance:
            self._broadcast(Flood(name, datagram))
        elif chance and self._compensated:
            self._held_back[name] = datagram
            self._flush.within(self._flush_s)
            if len(self._held_back) >= self._compensated:
                self._compensate()

    def _compensate(self) -> None:
        held, self._held_back = self._held_back, {}
        self._flush.cancel()
        if len(held) > 1:  # for one alone it would be the rebroadcast that was decided against
            self._broadcast(Compensation(b"".join(held), parity_of(list(held.values()))))

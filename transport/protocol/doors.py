"""Single datagrams between peers that share no team key, under a key that both know.

A knock is padded to the size of the largest answer. One that opens no door gets a shrug: its own
header back, which tells the caller only that Muster is there.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Collection, Iterable
from typing import TypeVar

from transport import limits
from transport.interface import MAX_KNOCK_BYTES, Address, Answer, Knock, PeerId
from transport.protocol import wire
from transport.protocol.clock import Budget
from transport.protocol.sealing import ReplayWindow, sender_key
from transport.protocol.station import Station

_BODY = struct.Struct(f"!8sQH{MAX_KNOCK_BYTES}s")
"""The caller and counter being answered (zeros in a knock), and the payload after its length."""
_FIXED_BYTES = _BODY.size - MAX_KNOCK_BYTES
_STRANGER_S = 15.0
_OPEN_KNOCKS = 256

_K = TypeVar("_K")
_V = TypeVar("_V")


def _put(table: dict[_K, _V], key: _K, value: _V, most: int) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _hint(door: bytes, peer: PeerId) -> int:
    """Says which door is meant without a trial decryption, and differs at every launch."""
    digest = hashlib.blake2b(peer, key=door, digest_size=4, person=b"muster door").digest()
    return int.from_bytes(digest)


class Doors:
    def __init__(self, station: Station) -> None:
        self._station = station
        self.doors: Collection[bytes] = ()
        self._callers: dict[PeerId, tuple[ReplayWindow, Budget]] = {}
        self._unanswered: dict[Knock, list[tuple[PeerId, int]]] = {}
        self._asked: dict[int, tuple[bytes, set[PeerId]]] = {}
        """Our knocks by counter: the door, and who has answered."""
        self._strangers: dict[PeerId, float] = {}
        self._knocks = Budget(station.clock, limits.KNOCKS_PER_S, limits.KNOCKS_PER_S)
        self._shrugs = Budget(station.clock, limits.SHRUGS_PER_S, limits.SHRUGS_PER_S)

    def strangers(self) -> int:
        since, links = self._station.clock.now - _STRANGER_S, self._station.links
        return sum(at > since and peer not in links for peer, at in self._strangers.items())

    def knock(self, door: bytes, payload: bytes, addresses: Iterable[Address]) -> None:
        datagram = self._seal(wire.KNOCK, door, _BODY.pack(b"", 0, len(payload), payload))
        _put(self._asked, wire.HEADER.unpack_from(datagram)[4], (door, set()), _OPEN_KNOCKS)
        self._station.outbox += [(address, [datagram]) for address in addresses]

    def answer(self, knock: Knock, payload: bytes) -> None:
        waiting = self._unanswered.get(knock)
        if not waiting:
            self._station.refused["answer to no knock"] += 1
            return
        body = _BODY.pack(*waiting.pop(), len(payload), payload)[: _FIXED_BYTES + len(payload)]
        self._station.outbox.append((knock.caller, [self._seal(wire.ANSWER, knock.door, body)]))

    def on_knock(self, datagram: bytes, source: Address) -> None:
        station = self._station
        _, _, peer, hint, counter = wire.HEADER.unpack_from(datagram)
        if len(datagram) != wire.HEADER.size + _BODY.size + wire.TAG_BYTES:
            station.refused["malformed"] += 1
            return
        door = next((door for door in self.doors if _hint(door, peer) == hint), None)
        if door is None:
            self.shrug(datagram, source)
            return
        opened = self._open(door, datagram)
        if opened is None:
            return
        rate = limits.KNOCKS_PER_CALLER_PER_S
        caller = self._callers.get(peer) or (ReplayWindow(), Budget(station.clock, rate, rate))
        if not caller[0].admit(counter):
            station.refused["duplicate"] += 1
            return
        _put(self._callers, peer, caller, limits.CALLERS)
        if not (caller[1].spend() and self._knocks.spend()):
            station.refused["too many knocks"] += 1
            return
        knock = Knock(door, source, opened[2])
        earlier = self._unanswered.get(knock, [])[-7:]
        _put(self._unanswered, knock, [*earlier, (peer, counter)], _OPEN_KNOCKS)
        station.events.append(knock)
        station.unread_bytes += len(datagram)

    def on_answer(self, datagram: bytes, source: Address) -> None:
        station = self._station
        _, _, peer, hint, _ = wire.HEADER.unpack_from(datagram)
        tried = dict.fromkeys(door for door, _ in self._asked.values())
        door = next((door for door in tried if _hint(door, peer) == hint), None)
        if door is None:
            station.refused["answer to no knock"] += 1
            return
        opened = self._open(door, datagram)
        if opened is None:
            return
        caller, counter, payload = opened
        asked_door, answered = self._asked.get(counter, (b"", set()))
        if caller != station.peer or asked_door != door or peer in answered:
            station.refused["replayed"] += 1
        elif len(answered) < limits.PEERS:
            answered.add(peer)
            station.events.append(Answer(door, source, payload))

    def shrug(self, datagram: bytes, source: Address) -> None:
        station = self._station
        no_larger = len(datagram) >= wire.HEADER.size + len(station.peer)
        if no_larger and station.team_key is not None and self._shrugs.spend():
            header = wire.HEADER.pack(wire.PREFIX, wire.SHRUG, station.peer, 0, 0)
            station.outbox.append((source, [header + datagram[4:12]]))

    def on_shrug(self, datagram: bytes) -> None:
        station = self._station
        if datagram[wire.HEADER.size :] == station.peer:
            _put(self._strangers, datagram[4:12], station.clock.now, limits.STRANGERS)
        else:
            station.refused["malformed"] += 1

    def _seal(self, kind: int, door: bytes, body: bytes) -> bytes:
        station = self._station
        header = station.header(kind, _hint(door, station.peer))
        return station.sealer.seal(sender_key(door, station.peer), header, body)

    def _open(self, door: bytes, datagram: bytes) -> tuple[PeerId, int, bytes] | None:
        key = sender_key(door, datagram[4:12])
        body = self._station.sealer.open(key, datagram, wire.HEADER.size)
        if body is None or not _FIXED_BYTES <= len(body) <= _BODY.size:
            self._station.refused["not authentic"] += 1
            return None
        caller, counter, size, payload = _BODY.unpack(body.ljust(_BODY.size, b"\0"))
        return caller, counter, payload[:size]

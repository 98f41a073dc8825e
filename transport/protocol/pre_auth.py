"""The pre-auth channel: single datagrams between peers that share some key, but not the team's.

A request is padded to the size of the largest reply. One under an unknown key gets a stateless
reject: its sender's id back, which tells the caller only that Muster is there.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Collection, Iterable
from typing import TypeVar

from transport import limits
from transport.interface import MAX_PRE_AUTH_BYTES, Address, PeerId, PreAuthReply, PreAuthRequest
from transport.protocol import wire
from transport.protocol.clock import Budget
from transport.protocol.context import PeerContext
from transport.protocol.sealing import ReplayWindow, sender_key

_BODY = struct.Struct(f"!8sQH{MAX_PRE_AUTH_BYTES}s")
"""The caller and counter being answered (zeros in a request), and the payload after its length."""
_FIXED_BYTES = _BODY.size - MAX_PRE_AUTH_BYTES
_STRANGER_S = 15.0
_OPEN_REQUESTS = 256

_K = TypeVar("_K")
_V = TypeVar("_V")


def _put(table: dict[_K, _V], key: _K, value: _V, most: int) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _hint(key: bytes, peer: PeerId) -> int:
    """Says which key is meant without a trial decryption, and differs at every launch."""
    digest = hashlib.blake2b(peer, key=key, digest_size=4, person=b"muster door").digest()
    return int.from_bytes(digest)


class PreAuthChannel:
    def __init__(self, context: PeerContext) -> None:
        self._context = context
        self.keys: Collection[bytes] = ()
        self._callers: dict[PeerId, tuple[ReplayWindow, Budget]] = {}
        self._unanswered: dict[PreAuthRequest, list[tuple[PeerId, int]]] = {}
        self._asked: dict[int, tuple[bytes, set[PeerId]]] = {}
        """Our requests by counter: the key, and who has answered."""
        self._strangers: dict[PeerId, float] = {}
        self._requests = Budget(context.clock, limits.PRE_AUTH_PER_S, limits.PRE_AUTH_PER_S)
        self._rejects = Budget(context.clock, limits.REJECTS_PER_S, limits.REJECTS_PER_S)

    def strangers(self) -> int:
        since, links = self._context.clock.now - _STRANGER_S, self._context.links
        return sum(at > since and peer not in links for peer, at in self._strangers.items())

    def request(self, key: bytes, payload: bytes, addresses: Iterable[Address]) -> None:
        datagram = self._seal(wire.PRE_AUTH_REQUEST, key, _BODY.pack(b"", 0, len(payload), payload))
        _put(self._asked, wire.HEADER.unpack_from(datagram)[4], (key, set()), _OPEN_REQUESTS)
        self._context.outbox += [(address, [datagram]) for address in addresses]

    def reply(self, request: PreAuthRequest, payload: bytes) -> None:
        waiting = self._unanswered.get(request)
        if not waiting:
            self._context.refused["pre-auth reply to no request"] += 1
            return
        body = _BODY.pack(*waiting.pop(), len(payload), payload)[: _FIXED_BYTES + len(payload)]
        self._context.outbox.append(
            (request.caller, [self._seal(wire.PRE_AUTH_REPLY, request.key, body)])
        )

    def on_request(self, datagram: bytes, source: Address) -> None:
        context = self._context
        _, _, peer, hint, counter = wire.HEADER.unpack_from(datagram)
        if len(datagram) != wire.HEADER.size + _BODY.size + wire.TAG_BYTES:
            context.refused["malformed"] += 1
            return
        key = next((key for key in self.keys if _hint(key, peer) == hint), None)
        if key is None:
            self.reject(datagram, source)
            return
        opened = self._open(key, datagram)
        if opened is None:
            return
        rate = limits.PRE_AUTH_PER_CALLER_PER_S
        caller = self._callers.get(peer) or (ReplayWindow(), Budget(context.clock, rate, rate))
        if not caller[0].admit(counter):
            context.refused["duplicate"] += 1
            return
        _put(self._callers, peer, caller, limits.CALLERS)
        if not (caller[1].spend() and self._requests.spend()):
            context.refused["too many pre-auth requests"] += 1
            return
        request = PreAuthRequest(key, source, opened[2])
        earlier = self._unanswered.get(request, [])[-7:]
        _put(self._unanswered, request, [*earlier, (peer, counter)], _OPEN_REQUESTS)
        context.events.append(request)
        context.unread_bytes += len(datagram)

    def on_reply(self, datagram: bytes, source: Address) -> None:
        context = self._context
        _, _, peer, hint, _ = wire.HEADER.unpack_from(datagram)
        tried = dict.fromkeys(key for key, _ in self._asked.values())
        key = next((key for key in tried if _hint(key, peer) == hint), None)
        if key is None:
            context.refused["pre-auth reply to no request"] += 1
            return
        opened = self._open(key, datagram)
        if opened is None:
            return
        caller, counter, payload = opened
        asked_key, answered = self._asked.get(counter, (b"", set()))
        if caller != context.peer or asked_key != key or peer in answered:
            context.refused["replayed"] += 1
        elif len(answered) < limits.PEERS:
            answered.add(peer)
            context.events.append(PreAuthReply(key, source, payload))

    def reject(self, datagram: bytes, source: Address) -> None:
        context = self._context
        no_larger = len(datagram) >= wire.HEADER.size + len(context.peer)
        if no_larger and context.team_key is not None and self._rejects.spend():
            header = wire.HEADER.pack(wire.PREFIX, wire.STATELESS_REJECT, context.peer, 0, 0)
            context.outbox.append((source, [header + datagram[4:12]]))

    def on_reject(self, datagram: bytes) -> None:
        context = self._context
        if datagram[wire.HEADER.size :] == context.peer:
            _put(self._strangers, datagram[4:12], context.clock.now, limits.STRANGERS)
        else:
            context.refused["malformed"] += 1

    def _seal(self, kind: int, key: bytes, body: bytes) -> bytes:
        context = self._context
        header = context.header(kind, _hint(key, context.peer))
        return context.sealer.seal(sender_key(key, context.peer), header, body)

    def _open(self, key: bytes, datagram: bytes) -> tuple[PeerId, int, bytes] | None:
        theirs = sender_key(key, datagram[4:12])
        body = self._context.sealer.open(theirs, datagram, wire.HEADER.size)
        if body is None or not _FIXED_BYTES <= len(body) <= _BODY.size:
            self._context.refused["not authentic"] += 1
            return None
        caller, counter, size, payload = _BODY.unpack(body.ljust(_BODY.size, b"\0"))
        return caller, counter, payload[:size]

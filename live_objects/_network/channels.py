"""Multicast channels: the team's own four, and one for each layer of each stream."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Callable
from functools import partial
from hashlib import blake2b

from live_objects import _limits as limits
from live_objects._callbacks import Unsubscribe
from live_objects._roster.identity import SIGNATURE_BYTES
from live_objects._roster.membership import Membership
from transport.interface import MessageReceived, PeerId, Priority

from .sessions import Peer, PeerSessions

EDITS, FEEDS, LARGE, PRESENCE = range(1, 5)

_NUMBER = struct.Struct("<Q")
_PAYLOAD_AT = SIGNATURE_BYTES + _NUMBER.size

_Listener = Callable[[bytes, Peer, str], object]


class StreamChannel:
    """Packets that an editor signs, and numbers so that none can be replayed."""

    def __init__(
        self,
        membership: Membership,
        sessions: PeerSessions,
        refused: Counter[str],
        stream: bytes,
        layer: int,
    ) -> None:
        self._membership, self._sessions, self._refused = membership, sessions, refused
        self._network = sessions.network
        # The last four bits choose the multicast address: a layer shares its address with no
        # other layer and no entries, so a switch can spare a weak viewer what it has left.
        name = blake2b(stream, digest_size=7).digest()
        self.number = (int.from_bytes(name) << 4) + PRESENCE + 1 + layer
        self._sent = 0
        self._newest: dict[PeerId, int] = {}

    @property
    def followers(self) -> int:
        return len(self._network.followers(self.number))

    @property
    def own_peer(self) -> Peer:
        return self._sessions.peer(self._network.peer)

    def publish(self, payload: bytes, lifetime_s: float) -> bool:
        self._sent += 1
        body = _NUMBER.pack(self._sent) + payload
        signed = _NUMBER.pack(self.number) + self._network.peer + body
        data = self._membership.sign(b"packet", signed) + body
        return self._network.publish(self.number, data, Priority.VIDEO, lifetime_s)

    def listen(self, callback: _Listener) -> Unsubscribe:
        """For one listener at a time. It gets each payload, its sender, and how it came."""
        return self._sessions.listen(self.number, partial(self._receive, callback))

    def _receive(self, callback: _Listener, message: MessageReceived, sender: bytes) -> None:
        data = message.payload
        signed = _NUMBER.pack(self.number) + message.peer + data[SIGNATURE_BYTES:]
        if not (
            _PAYLOAD_AT <= len(data) <= _PAYLOAD_AT + limits.PACKET_BYTES
            and self._membership.may_write(sender)
            and self._membership.signed_by(sender, b"packet", signed, data[:SIGNATURE_BYTES])
        ):
            self._refused["packet not signed by an editor"] += 1
            return
        (number,) = _NUMBER.unpack_from(data, SIGNATURE_BYTES)
        if number > self._newest.get(message.peer, 0):
            self._newest[message.peer] = number
            callback(data[_PAYLOAD_AT:], self._sessions.peer(message.peer), message.path)

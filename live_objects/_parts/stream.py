"""A part that is sent and never stored: repaired until its deadline, then dropped."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

from live_objects import _limits as limits
from live_objects._callbacks import Subscribers, Unsubscribe
from live_objects._errors import LimitExceeded
from live_objects._network.sessions import Peer
from live_objects._roster.identity import SIGNATURE_BYTES
from live_objects._sync.multicast import PRESENCE
from transport.interface import Message, Priority

from .part import Part

_NUMBER = struct.Struct("<Q")
_PAYLOAD_AT = SIGNATURE_BYTES + _NUMBER.size


class Packet(NamedTuple):
    payload: bytes
    peer: Peer
    layer: int
    path: str
    """"local", "direct", or how it was repaired: "lateral" or "request"."""


class Stream(Part):
    """Each layer is a channel of its own, so a listener is sent only those that it asks for."""

    def __init__(self, *, lifetime_s: float = 0.25) -> None:
        self._lifetime_s = lifetime_s

    def send(self, payload: bytes, layer: int = 0) -> bool:
        """Sign and send. False if the network is too far behind to take it."""
        self._binding.require(self._binding.log_id)
        if len(payload) > limits.PACKET_BYTES:
            raise LimitExceeded(f"A packet can be at most {limits.PACKET_BYTES >> 20} MB.")
        sessions, membership = self._binding.peer.sessions, self._binding.replica.membership
        network, channel, sent = sessions.network, self._channel(layer), True
        if network.followers(channel):
            self._sent += 1
            body = _NUMBER.pack(self._sent) + payload
            signed = _NUMBER.pack(channel) + network.peer + body
            data = membership.me.sign(b"packet", membership.team, signed) + body
            sent = network.publish(channel, data, Priority.VIDEO, self._lifetime_s)
        if listeners := self._listeners.get(layer):
            listeners.notify(Packet(payload, sessions.peer(network.peer), layer, "local"))
        return sent

    def listen(
        self, callback: Callable[[Packet], object], layers: Iterable[int] = (0,)
    ) -> Unsubscribe:
        """Get the packets of some layers, this process's own included."""
        removals = []
        for layer in (layers := tuple(layers)):
            removals.append(self._listeners.setdefault(layer, Subscribers()).add(callback))
            if layer not in self._following:
                receive, sessions = partial(self._receive, layer), self._binding.peer.sessions
                self._following[layer] = sessions.listen(self._channel(layer), receive)

        def stop() -> None:
            for layer, remove in zip(layers, removals, strict=True):
                remove()
                if not self._listeners[layer] and layer in self._following:
                    self._following.pop(layer)()

        return stop

    def audience(self, layer: int = 0) -> int:
        """How many peers listen to a layer, this one included."""
        others = self._binding.peer.network.followers(self._channel(layer))
        return len(others) + bool(self._listeners.get(layer))

    def _start(self) -> None:
        self._listeners: dict[int, Subscribers[[Packet]]] = {}
        self._following: dict[int, Unsubscribe] = {}
        self._sent = 0
        self._newest: dict[tuple[bytes, int], int] = {}

    def _channel(self, layer: int) -> int:
        # The last four bits choose the multicast address: a layer shares its address with no
        # other layer and no entries, so a switch can spare a weak viewer what it has left.
        if not 0 <= layer < limits.STREAM_LAYERS:
            raise LimitExceeded(f"A stream's layers are 0 to {limits.STREAM_LAYERS - 1}.")
        name = blake2b(self._binding.id + self._name.encode(), digest_size=7).digest()
        return (int.from_bytes(name) << 4) + PRESENCE + 1 + layer

    def _receive(self, layer: int, message: Message, sender: bytes) -> None:
        data, replica = message.payload, self._binding.replica
        signed = _NUMBER.pack(self._channel(layer)) + message.peer + data[SIGNATURE_BYTES:]
        if not (
            _PAYLOAD_AT <= len(data) <= _PAYLOAD_AT + limits.PACKET_BYTES
            and replica.membership.may_write(sender)
            and replica.membership.signed_by(sender, b"packet", signed, data[:SIGNATURE_BYTES])
        ):
            replica.refused["packet not signed by an editor"] += 1
            return
        (number,) = _NUMBER.unpack_from(data, SIGNATURE_BYTES)
        if number > self._newest.get((message.peer, layer), 0):
            self._newest[message.peer, layer] = number
            peer = self._binding.peer.sessions.peer(message.peer)
            self._listeners[layer].notify(Packet(data[_PAYLOAD_AT:], peer, layer, message.path))

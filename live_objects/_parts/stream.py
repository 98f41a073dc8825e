"""A part that is sent and never stored: repaired until its deadline, then dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._errors import LimitExceeded
from live_objects._network.channels import StreamChannel
from live_objects._network.sessions import Peer

from .part import Part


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
        self._binding.require()
        if len(payload) > limits.PACKET_BYTES:
            raise LimitExceeded(f"A packet can be at most {limits.PACKET_BYTES >> 20} MB.")
        channel = self._channel(layer)
        sent = not channel.followers or channel.publish(payload, self._lifetime_s)
        if listeners := self._listeners.get(layer):
            listeners.notify(Packet(payload, channel.own_peer, layer, "local"))
        return sent

    def listen(
        self, callback: Callable[[Packet], object], layers: Iterable[int] = (0,)
    ) -> Unsubscribe:
        """Get the packets of some layers, this process's own included."""
        removals = []
        for layer in (layers := tuple(layers)):
            removals.append(self._listeners.setdefault(layer, Signal()).add(callback))
            if layer not in self._following:
                self._following[layer] = self._channel(layer).listen(partial(self._receive, layer))

        def stop() -> None:
            for layer, remove in zip(layers, removals, strict=True):
                remove()
                if not self._listeners[layer] and layer in self._following:
                    self._following.pop(layer)()

        return stop

    def audience(self, layer: int = 0) -> int:
        """How many peers listen to a layer, this one included."""
        return self._channel(layer).followers + bool(self._listeners.get(layer))

    def _start(self) -> None:
        self._listeners: dict[int, Signal[[Packet]]] = {}
        self._following: dict[int, Unsubscribe] = {}
        self._channels: dict[int, StreamChannel] = {}

    def _channel(self, layer: int) -> StreamChannel:
        if layer not in self._channels:
            if not 0 <= layer < limits.STREAM_LAYERS:
                raise LimitExceeded(f"A stream's layers are 0 to {limits.STREAM_LAYERS - 1}.")
            self._channels[layer] = self._binding.open_channel(self._name, layer)
        return self._channels[layer]

    def _receive(self, layer: int, payload: bytes, peer: Peer, path: str) -> None:
        self._listeners[layer].notify(Packet(payload, peer, layer, path))

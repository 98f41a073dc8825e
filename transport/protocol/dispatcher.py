"""Checks each datagram other than data, and hands what it holds to the mechanism that it is for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from transport import limits
from transport.interface import Address, PeerId
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.handshake import Handshake
from transport.protocol.link import PeerLink
from transport.protocol.overlay.node import Overlay
from transport.protocol.pre_auth import PreAuthChannel
from transport.protocol.sealing import sender_key

Handlers = Mapping[type, Callable[[PeerLink, Any], object]]
"""For each kind of control message that a peer with a link may send."""


@dataclass
class Dispatcher:
    _context: PeerContext
    _handshake: Handshake
    _pre_auth: PreAuthChannel
    _overlay: Overlay
    _handlers: Handlers

    def on_datagram(self, datagram: bytes, source: Address) -> None:
        context = self._context
        if not wire.HEADER.size <= len(datagram) <= limits.DATAGRAM_BYTES:
            context.refused["malformed"] += 1
            return
        prefix, kind, peer, serial, counter = wire.HEADER.unpack_from(datagram)
        if prefix != wire.PREFIX:
            self._on_foreign(datagram)
        elif peer == context.peer:
            pass
        elif kind in (wire.TO_ONE, wire.TO_ALL, wire.HELLO, wire.HOP, wire.HOP_TO_ALL):
            self._on_control(datagram, source, kind, peer, serial, counter)
        elif kind == wire.PRE_AUTH_REQUEST:
            self._pre_auth.on_request(datagram, source)
        elif kind == wire.PRE_AUTH_REPLY:
            self._pre_auth.on_reply(datagram, source)
        elif kind == wire.STATELESS_REJECT:
            self._pre_auth.on_reject(datagram)
        else:
            context.refused["malformed"] += 1

    def _on_foreign(self, datagram: bytes) -> None:
        version, reason = datagram[2], "malformed"
        if datagram.startswith(wire.MAGIC) and version != wire.VERSION:
            age = "a newer" if version > wire.VERSION else "an older"
            reason = f"wire version {version}, from {age} Muster"
        self._context.refused[reason] += 1

    def _on_control(
        self, datagram: bytes, source: Address, kind: int, peer: PeerId, serial: int, counter: int
    ) -> None:
        context = self._context
        if context.team_key is None:
            return
        link = context.links.get(peer)
        key = link.key if link else sender_key(context.team_key, peer)
        recipient = context.peer if kind in (wire.TO_ONE, wire.HOP) else b""
        body = context.sealer.open(key, datagram, wire.HEADER.size, recipient)
        if body is None:
            context.refused["not authentic"] += 1
            if kind == wire.HELLO:
                self._pre_auth.reject(datagram, source)
            return
        if link is not None and not link.window.admit(counter):
            context.refused["duplicate"] += 1
            return
        if kind >= wire.HOP:
            if link is None:
                context.refused["from a peer that is not here"] += 1
            else:
                self._overlay.on_hop(link, source, serial, body)
            return
        try:
            message = wire.decode_control(body)
        except wire.MALFORMED:
            context.refused["malformed"] += 1
            return
        if link is not None:
            # A bridge multicasts others' heartbeats and repairs again, from its own address.
            firsthand = kind != wire.TO_ALL or type(message) is wire.Hello
            self._heard(link, source, serial, firsthand)
        if isinstance(message, wire.HelloAck):
            self._handshake.on_hello_ack(peer, source, counter, message)
            return
        if isinstance(message, wire.Hello):
            self._handshake.on_hello(peer, source, message)
        elif link is None:
            context.refused["from a peer that is not here"] += 1
        if link is not None:
            self._handlers[type(message)](link, message)

    def _heard(self, link: PeerLink, source: Address, serial: int, firsthand: bool) -> None:
        link.heard_at = now = self._context.clock.now
        if self._overlay.awake:
            if firsthand and source[1]:
                self._overlay.heard(link, source)
        # A peer on several networks is heard from several addresses: keep one while it works.
        elif source == link.address or now - link.address_heard_at > 1.5:
            link.address, link.address_heard_at = source, now
        if serial > link.serial_in:
            link.unicast_loss.count(serial - link.serial_in - 1 if link.serial_in else 0)
            link.serial_in = serial

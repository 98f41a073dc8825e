"""What neighbours tell each other. Each message is sealed for one hop, under the team's key."""

from __future__ import annotations

import struct
from typing import Annotated

import msgspec
from msgspec import Meta

from transport import limits
from transport.interface import Address, PeerId
from transport.protocol import wire
from transport.protocol.overlay.fec import MOST_ROWS
from transport.protocol.wire import Body, Count, Host, Id, Port, Share

Tag = bytes
"""The start of a peer's id, which names it where many must fit one datagram."""
TAG_BYTES = 4

BODY_BYTES = limits.DATAGRAM_BYTES - wire.HEADER.size - wire.TAG_BYTES
NO_GROUP = 1 + wire.DATA_GROUPS
"""In a frame, in place of the index of one of the team's multicast addresses."""
MOST_STRIDE = 16
MOST_COVERED = 16
MOST_ADDRESSES = 3
FLOOD_NAME_BYTES = TAG_BYTES + 6
MOST_COMPENSATED = 7

FAR_EDGE = struct.Struct("!4sHBB")
"""The other end, the round trip in ms, the loss in hundredths, and flags."""
SILENT, IN_USE, CORRECTING = 1, 2, 4
VERSION = struct.Struct("!4sI")

_Tags = Annotated[bytes, Meta(max_length=TAG_BYTES * limits.MAPPED_PEERS)]
_Burst = Annotated[int, Meta(ge=0, le=MOST_STRIDE)]
_Digest = Annotated[int, Meta(ge=0, lt=1 << 32)]


def tag(peer: PeerId) -> Tag:
    return peer[:TAG_BYTES]


def split(joined: bytes, size: int = TAG_BYTES) -> list[bytes]:
    return [joined[at : at + size] for at in range(0, len(joined) - size + 1, size)]


def relayed_address(peer: PeerId) -> Address:
    """Where the rest of the protocol believes a relayed peer to be. No real port is 0."""
    return tag(peer).hex(), 0


class Probe(Body, tag=0):
    stamp_us: Count
    digest: _Digest
    """Of the adverts that the sender holds."""
    loss: Share
    burst: _Burst
    """The longest run that the sender lately lost of what the recipient sent it."""
    needed: bool
    """Some peers cannot reach each other directly, so the recipient should take part."""


class ProbeReply(Body, tag=1):
    echo_us: Count
    digest: _Digest
    loss: Share
    burst: _Burst
    seen_at: tuple[Host, Port]


class Advert(Body, tag=2):
    """Whom one peer reaches directly."""

    peer: Id
    version: _Digest
    steady: bool
    """It has run for longer than a command does."""
    near: _Tags
    far: Annotated[bytes, Meta(max_length=FAR_EDGE.size * limits.TUNNELS)]
    addresses: Annotated[list[tuple[Host, Port]], Meta(max_length=MOST_ADDRESSES)]
    """Its own, as others see them."""


class AdvertVersions(Body, tag=3):
    versions: bytes


class RelayFrame(Body):
    hops_left: Annotated[int, Meta(ge=0, le=limits.HOPS)]
    group: Annotated[int, Meta(ge=0, le=NO_GROUP)]
    recipients: _Tags
    datagram: Annotated[bytes, Meta(min_length=wire.HEADER.size, max_length=limits.DATAGRAM_BYTES)]


class Carry(Body, tag=4):
    number: Count
    frames: list[RelayFrame]


class Half(Body, tag=5):
    """Of a frame too large for one datagram. The first half has the number before the second's."""

    number: Count
    second: bool
    data: bytes


class Parity(Body, tag=6):
    """Covers the `Carry` and `Half` bodies numbered `first`, `first + stride` and so on."""

    first: Count
    stride: Annotated[int, Meta(ge=1, le=MOST_STRIDE)]
    count: Annotated[int, Meta(ge=1, le=MOST_COVERED)]
    row: Annotated[int, Meta(ge=0, lt=MOST_ROWS)]
    total: bytes


class Flood(Body, tag=7):
    name: Annotated[bytes, Meta(min_length=FLOOD_NAME_BYTES, max_length=FLOOD_NAME_BYTES)]
    """The tag of the peer that began the flood, and that peer's count."""
    datagram: bytes


class Compensation(Body, tag=8):
    names: Annotated[bytes, Meta(max_length=FLOOD_NAME_BYTES * MOST_COMPENSATED)]
    xor: bytes


Hop = Probe | ProbeReply | Advert | AdvertVersions | Carry | Half | Parity | Flood | Compensation

decode = msgspec.msgpack.Decoder(Hop).decode
decode_frame = msgspec.msgpack.Decoder(RelayFrame).decode

"""The bytes on the wire. docs/transport.md describes them in full.

A datagram is a clear header and a sealed body. Bodies are MessagePack arrays, and their types
here are also their validation.
"""

from __future__ import annotations

import hashlib
import struct
from typing import Annotated

import msgspec
from msgspec import Meta

from transport import limits
from transport.interface import Address

VERSION = 2
MAGIC = b"Mu"
PREFIX = MAGIC + bytes([VERSION])

DATA, TO_ALL, TO_ONE, HELLO, PRE_AUTH_REQUEST, PRE_AUTH_REPLY, STATELESS_REJECT, HOP, HOP_TO_ALL = (
    range(1, 10)
)

HEADER = struct.Struct("!3sB8sIQ")
"""Prefix, kind, sender, flow, number. The last two are the nonce."""
DATA_HEADER = struct.Struct("!3sB8sIQBHB")
"""The same, then style, lifetime in ms, and the length of the audience bitmap that follows."""
NAME = struct.Struct("!8sIQ")
"""What names a data packet: bytes 4 to 24 of it."""
TAG_BYTES = 16
FIRST_COUNTER = 1 << 63
"""Datagrams other than data count from here, so their nonces never meet those of a flow."""

CONTROL_PRIORITY = 0
PRIORITY_BITS = 0b0111
PRIVATE = 0b1000
"""In a flow's style: its messages are for one peer and belong to no channel."""

NAMED_CHANNELS = 100
"""A gap in a flow that has carried more is reported on every channel followed."""

MULTICAST_PORT = 47_474
PRE_AUTH_GROUP: Address = ("239.255.77.77", MULTICAST_PORT)
DATA_GROUPS = 16
"""With the pre-auth group and the team's, 18 of the 20 memberships that Linux allows a socket."""


def team_groups(team: bytes) -> list[Address]:
    """The team's own multicast address, then those that its channels are spread over."""
    high, low = hashlib.blake2b(team, digest_size=2, person=b"muster groups").digest()
    stem = f"239.{192 + high % 4}.{1 + low % 254}"
    return [(f"{stem}.{1 + index}", MULTICAST_PORT) for index in range(1 + DATA_GROUPS)]


Count = Annotated[int, Meta(ge=0, le=1 << 62)]
FlowId = Annotated[int, Meta(ge=0, lt=1 << 32)]
Channel = Annotated[int, Meta(ge=0)]
Id = Annotated[bytes, Meta(min_length=8, max_length=8)]
Bitmap = Annotated[bytes, Meta(max_length=limits.PEERS // 8)]
Share = Annotated[float, Meta(ge=0, le=1)]
Host = Annotated[str, Meta(max_length=64)]
Port = Annotated[int, Meta(ge=1, le=65_535)]


class Body(msgspec.Struct, array_like=True, gc=False):
    pass


# What a data packet holds.


class MessageBatch(Body, tag=0):
    """Whole messages. `channels` has one item for each, or one for all."""

    channels: Annotated[list[Channel], Meta(min_length=1)]
    payloads: list[bytes]


class Fragment(Body, tag=1):
    channel: Channel
    first: bool
    last: bool
    data: bytes


class Fence(Body, tag=2):
    """Members of `audience` must deliver `flow` below `end` before going on."""

    flow: FlowId
    end: Count
    audience: Bitmap


# The handshake.


class Hello(Body, tag=3):
    stamp_us: Count
    beacon: Count
    """Counts the sender's multicast hellos. Zero in one sent to an address."""
    interval_ms: Count
    loss: Share
    padding: bytes


class HelloAck(Body, tag=4):
    stamp_us: Count
    echo_us: Count
    held_us: Count
    by_multicast: bool
    session: FlowId
    """The sender's first flow that may include the recipient, or 0 if it has none yet."""
    slot: Annotated[int, Meta(ge=0, lt=limits.PEERS)]
    your_session: FlowId


class Introduce(Body, tag=5):
    peers: list[tuple[Id, Host, Port]]


class Bye(Body, tag=6):
    pass


# Failure detection.


class Ping(Body, tag=7):
    stamp_us: Count
    loss: Share
    view: Channel
    """A digest of who the sender knows."""
    asker: Id | None = None


class Pong(Body, tag=8):
    echo_us: Count
    wall_us: Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]
    loss: Share
    asker: Id | None = None


class PingFor(Body, tag=9):
    target: Id


class Witness(Body, tag=10):
    target: Id
    reached: bool


class Suspect(Body, tag=11):
    target: Id
    incarnation: Count


class Alive(Body, tag=12):
    incarnation: Count


# Recovery.


class Heartbeat(Body, tag=13):
    """Where a flow stands: packets from `base` up to `end` can still be had."""

    flow: FlowId
    audience: Bitmap
    lifetime_ms: Annotated[int, Meta(ge=0, le=65_535)]
    base: Count
    end: Count
    rtt_us: Count
    stamp_us: Count = 0
    """If not zero, an `Ack` is wanted."""
    tally: Count = 0
    """Packets put on the wire so far, those sent again included."""
    backlog: bool = False
    channels: list[Channel] | None = None
    """In reply to a NACK from below `base`: the flow's channels, or none if too many."""


class Ack(Body, tag=14):
    flow: FlowId
    delivered: Count
    tally: Count
    echo_us: Count
    known: Count
    missed: Count
    """Of the `known` packets, how many did not come at first try."""
    arrived_us: Count
    """When the heartbeat reached the machine, by its clock."""
    room: Count


class Token(Body, tag=15):
    """Goes round `ring` and back to `owner`, gathering how far each has delivered."""

    owner: Id
    heartbeat: Heartbeat
    ring: Annotated[list[Id], Meta(max_length=16)]
    delivered: Annotated[list[Count], Meta(max_length=16)]


class Nack(Body, tag=16):
    owner: Id
    flow: FlowId
    delivered: Count
    numbers: Annotated[list[Count], Meta(max_length=limits.NACK_PACKETS)]
    loss: Share


class Retransmit(Body, tag=17):
    packet: bytes


class Repair(Body, tag=18):
    names: Annotated[bytes, Meta(max_length=NAME.size * limits.REPAIR_PACKETS)]
    length: Annotated[int, Meta(ge=0, lt=2048)]
    """The XOR of the packets' lengths."""
    xor: bytes


# What peers tell each other reliably, on the flow of priority 0.


class Follow(Body, tag=19):
    added: list[Channel]
    removed: list[Channel]


class Route(Body, tag=20):
    multicast: bool


class Swamped(Body, tag=22):
    """The sender's link is overflowing."""


class FlowHorizon(Body, tag=21):
    """Of the sender's flows below `horizon`, only `open` will carry anything more."""

    horizon: FlowId
    open: Annotated[list[FlowId], Meta(max_length=limits.FLOWS)]


Content = MessageBatch | Fragment | Fence
Control = (
    Hello | HelloAck | Introduce | Bye
    | Ping | Pong | PingFor | Witness | Suspect | Alive
    | Heartbeat | Ack | Token | Nack | Retransmit | Repair
)  # fmt: skip
Notice = Follow | Route | Swamped | FlowHorizon

encode = msgspec.msgpack.Encoder().encode
decode_content = msgspec.msgpack.Decoder(Content).decode
decode_control = msgspec.msgpack.Decoder(Control).decode
decode_notice = msgspec.msgpack.Decoder(Notice).decode
MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def bitmap(mask: int) -> bytes:
    return mask.to_bytes((mask.bit_length() + 7) // 8, "little")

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

DATA, TO_ALL, TO_ONE, HELLO, KNOCK, ANSWER, SHRUG, HOP, HOP_TO_ALL = range(1, 10)

HEADER = struct.Struct("!3sB8sIQ")
"""Prefix, kind, sender, lane, number. The last two are the nonce."""
DATA_HEADER = struct.Struct("!3sB8sIQBHB")
"""The same, then style, lifetime in ms, and the length of the audience bitmap that follows."""
NAME = struct.Struct("!8sIQ")
"""What names a data packet: bytes 4 to 24 of it."""
TAG_BYTES = 16
FIRST_COUNTER = 1 << 63
"""Datagrams other than data count from here, so their nonces never meet those of a lane."""

CONTROL_PRIORITY = 0
PRIORITY_BITS = 0b0111
PRIVATE = 0b1000
"""In a lane's style: its messages are for one peer and belong to no channel."""

NAMED_CHANNELS = 100
"""A gap in a lane that has carried more is reported on every channel followed."""

MULTICAST_PORT = 47_474
DOOR_GROUP: Address = ("239.255.77.77", MULTICAST_PORT)
DATA_GROUPS = 16
"""With the door's group and the team's, 18 of the 20 memberships that Linux allows a socket."""


def team_groups(team: bytes) -> list[Address]:
    """The team's own multicast address, then those that its channels are spread over."""
    high, low = hashlib.blake2b(team, digest_size=2, person=b"muster groups").digest()
    stem = f"239.{192 + high % 4}.{1 + low % 254}"
    return [(f"{stem}.{1 + index}", MULTICAST_PORT) for index in range(1 + DATA_GROUPS)]


Count = Annotated[int, Meta(ge=0, le=1 << 62)]
LaneId = Annotated[int, Meta(ge=0, lt=1 << 32)]
Channel = Annotated[int, Meta(ge=0)]
Id = Annotated[bytes, Meta(min_length=8, max_length=8)]
Bitmap = Annotated[bytes, Meta(max_length=limits.PEERS // 8)]
Share = Annotated[float, Meta(ge=0, le=1)]
Host = Annotated[str, Meta(max_length=64)]
Port = Annotated[int, Meta(ge=1, le=65_535)]


class _Body(msgspec.Struct, array_like=True, gc=False):
    pass


# What a data packet holds.


class Batch(_Body, tag=0):
    """Whole messages. `channels` has one item for each, or one for all."""

    channels: Annotated[list[Channel], Meta(min_length=1)]
    payloads: list[bytes]


class Piece(_Body, tag=1):
    channel: Channel
    first: bool
    last: bool
    data: bytes


class Fence(_Body, tag=2):
    """Members of `audience` must deliver `lane` below `end` before going on."""

    lane: LaneId
    end: Count
    audience: Bitmap


# Meeting.


class Hello(_Body, tag=3):
    stamp_us: Count
    beacon: Count
    """Counts the sender's multicast hellos. Zero in one sent to an address."""
    interval_ms: Count
    loss: Share
    padding: bytes


class Greet(_Body, tag=4):
    stamp_us: Count
    echo_us: Count
    held_us: Count
    by_multicast: bool
    session: LaneId
    """The sender's first lane that may include the recipient, or 0 if it has none yet."""
    slot: Annotated[int, Meta(ge=0, lt=limits.PEERS)]
    your_session: LaneId


class Introduce(_Body, tag=5):
    peers: list[tuple[Id, Host, Port]]


class Bye(_Body, tag=6):
    pass


# Failure detection.


class Ping(_Body, tag=7):
    stamp_us: Count
    loss: Share
    view: Channel
    """A digest of who the sender knows."""
    asker: Id | None = None


class Pong(_Body, tag=8):
    echo_us: Count
    wall_us: Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]
    loss: Share
    asker: Id | None = None


class PingFor(_Body, tag=9):
    target: Id


class Witness(_Body, tag=10):
    target: Id
    reached: bool


class Suspect(_Body, tag=11):
    target: Id
    incarnation: Count


class Alive(_Body, tag=12):
    incarnation: Count


# Recovery.


class Mark(_Body, tag=13):
    """Where a lane stands: packets from `base` up to `end` can still be had."""

    lane: LaneId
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
    """In reply to a request from below `base`: the lane's channels, or none if too many."""


class Ack(_Body, tag=14):
    lane: LaneId
    delivered: Count
    tally: Count
    echo_us: Count
    known: Count
    missed: Count
    """Of the `known` packets, how many did not come at first try."""
    arrived_us: Count
    """When the mark reached the machine, by its clock."""
    room: Count


class Token(_Body, tag=15):
    """Goes round `ring` and back to `owner`, gathering how far each has delivered."""

    owner: Id
    mark: Mark
    ring: Annotated[list[Id], Meta(max_length=16)]
    delivered: Annotated[list[Count], Meta(max_length=16)]


class Request(_Body, tag=16):
    owner: Id
    lane: LaneId
    delivered: Count
    numbers: Annotated[list[Count], Meta(max_length=limits.REQUEST_PACKETS)]
    loss: Share


class Resend(_Body, tag=17):
    packet: bytes


class Repair(_Body, tag=18):
    names: Annotated[bytes, Meta(max_length=NAME.size * limits.REPAIR_PACKETS)]
    length: Annotated[int, Meta(ge=0, lt=2048)]
    """The XOR of the packets' lengths."""
    xor: bytes


# What peers tell each other reliably, on the lane of priority 0.


class Follow(_Body, tag=19):
    added: list[Channel]
    removed: list[Channel]


class Route(_Body, tag=20):
    multicast: bool


class Swamped(_Body, tag=22):
    """The sender's link is overflowing."""


class Lanes(_Body, tag=21):
    """Of the sender's lanes below `horizon`, only `open` will carry anything more."""

    horizon: LaneId
    open: Annotated[list[LaneId], Meta(max_length=limits.LANES)]


Content = Batch | Piece | Fence
Control = (
    Hello | Greet | Introduce | Bye
    | Ping | Pong | PingFor | Witness | Suspect | Alive
    | Mark | Ack | Token | Request | Resend | Repair
)  # fmt: skip
Notice = Follow | Route | Swamped | Lanes

encode = msgspec.msgpack.Encoder().encode
decode_content = msgspec.msgpack.Decoder(Content).decode
decode_control = msgspec.msgpack.Decoder(Control).decode
decode_notice = msgspec.msgpack.Decoder(Notice).decode
MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def bitmap(mask: int) -> bytes:
    return mask.to_bytes((mask.bit_length() + 7) // 8, "little")

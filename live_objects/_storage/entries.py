"""Entries: signed, immutable batches of changes.

An object's entries fall into *logs*: one for its merged state, and one for each `Log` part.
Within a log each *writer* (a member's id, then its peer's) numbers its own entries from 1.
A peer's id is new at each launch, so a copied or restored profile never reuses a number.
"""

from __future__ import annotations

from hashlib import blake2b
from typing import Annotated, NamedTuple

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._encoding import Count, Id16, Name, Packed, decode, encode
from live_objects._errors import Malformed
from live_objects._roster.identity import SIGNATURE_BYTES, Identity

# A log's id is its object's id, these flags, and a hash of its name. The flags let a peer with
# no plugin for the type check roles and choose priorities.
LOG = 1
OPEN = 2  # viewers may write too
BULKY = 4  # sensor data: travels after edits
QUIET = 8  # travels by catch-up alone

TEAM_OBJECT = bytes(12)

WriterLog = tuple[bytes, bytes]
"""One writer's share of a log: the log's id, and the writer."""


def make_log_id(object_id: bytes, flags: int = 0, name: str = "") -> bytes:
    return object_id + bytes([flags]) + blake2b(name.encode(), digest_size=3).digest()


def actions_log_id(object_id: bytes) -> bytes:
    """For actions that have no change to ride with."""
    return make_log_id(object_id, LOG | OPEN, "#actions")


def object_of(log_id: bytes) -> bytes:
    return log_id[:12]


def flags_of(log_id: bytes) -> int:
    return log_id[12]


def member_of(writer: bytes) -> bytes:
    return writer[:8]


def peer_of(writer: bytes) -> bytes:
    return writer[8:]


class Action(Packed, frozen=True):
    """What a person did, readably: done `count` times, to a total `amount`."""

    name: Name
    count: Annotated[int, Meta(ge=0, lt=1 << 31)] = 1
    amount: float = 0.0
    details: Annotated[str, Meta(max_length=limits.ACTION_DETAIL_BYTES)] = ""
    """A JSON object, or nothing."""


class Entry(Packed, frozen=True):
    log_id: Id16
    writer: Id16
    seq: Annotated[int, Meta(ge=1, lt=1 << 48)]
    clock: Count
    """A Lamport clock: later than that of every entry its writer had seen."""
    time_us: Annotated[int, Meta(gt=-(1 << 55), lt=1 << 55)]
    actions: Annotated[list[Action], Meta(max_length=limits.ACTIONS_PER_ENTRY)]
    body: bytes


class Signed(NamedTuple):
    entry: Entry
    data: bytes
    """The signature, then the encoded entry: the form that is stored and sent."""


class EntrySpan(Packed, frozen=True):
    """A run of one writer's entries in one log, both ends included."""

    log_id: Id16
    writer: Id16
    first: Count
    last: Count


def sign_entry(entry: Entry, author: Identity, team: bytes) -> Signed:
    encoded = encode(entry)
    return Signed(entry, author.sign(b"entry", team, encoded) + encoded)


def read_entry(data: bytes) -> Signed:
    """Parse an entry. Its signature is not checked here."""
    if len(data) > limits.ENTRY_BYTES:
        raise Malformed("oversized entry")
    return Signed(decode(memoryview(data)[SIGNATURE_BYTES:], Entry), data)

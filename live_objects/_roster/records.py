"""The signed, hash-linked records that a roster is made of."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import Annotated, Literal

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._encoding import Count, Id8, Id16, Key, Name, Packed, Signature, decode, encode
from live_objects._errors import Malformed

from .identity import SIGNATURE_BYTES, Identity, member_id, verify

Role = Literal["owner", "editor", "viewer"]
RANK: dict[Role, int] = {"viewer": 0, "editor": 1, "owner": 2}
_SealedKey = Annotated[bytes, Meta(min_length=72, max_length=72)]  # nonce, key and tag


class Found(Packed, frozen=True, tag=0):
    team_name: Name
    member_name: Name
    pre_auth_key: Key
    """Members whose keys have diverged find one another under this."""


class Term(Packed, frozen=True):
    """When an invite was made, as an entry would say it, and how long it lasts."""

    lamport: Count
    stamp: Annotated[float, Meta(gt=-1e12, lt=1e12)]
    lifetime_s: Annotated[float, Meta(gt=0, le=limits.LONGEST_INVITE_S)]


class Issue(Packed, frozen=True, tag=1):
    """An invite. `proof` is its own key's signature of the team, so no other can claim it."""

    key: Key
    pre_auth_key: Key
    role: Role
    proof: Signature
    term: Term | None = None
    ending: Annotated[str, Meta(pattern=r"\A[0-9A-Z]{0,2}\Z")] = ""


class Revoke(Packed, frozen=True, tag=2):
    invite: Id16
    by_owner: bool = False
    """Also voids uses that it has not seen. An editor could date that back to expel people."""


class Admit(Packed, frozen=True, tag=3):
    """`proof` is the invite's signature of the new member's key and name."""

    key: Key
    name: Name
    invite: Id16
    proof: Signature


class SetRole(Packed, frozen=True, tag=4):
    member: Id8
    role: Role


class Remove(Packed, frozen=True, tag=5):
    member: Id8


class NewKey(Packed, frozen=True, tag=6):
    check: Id16
    sealed: dict[Id8, _SealedKey]


class ShareKey(Packed, frozen=True, tag=7):
    key: Id16
    sealed: dict[Id8, _SealedKey]


class Rename(Packed, frozen=True, tag=8):
    name: Name
    since: Count = 0
    """The Lamport time of its author's first entry under the new name. 0 where it is unknown."""


Change = Found | Issue | Revoke | Admit | SetRole | Remove | NewKey | ShareKey | Rename


class _Body(Packed, frozen=True):
    parents: list[Id16]
    author: Key
    change: Change


@dataclass(frozen=True)
class RosterRecord:
    id: bytes
    parents: tuple[bytes, ...]
    author_key: bytes
    author: bytes
    change: Change
    data: bytes


def record_id(data: bytes) -> bytes:
    return blake2b(data, digest_size=16, person=b"muster record").digest()


def key_check(key: bytes) -> bytes:
    return blake2b(key, digest_size=16, person=b"muster key").digest()


def write_record(author: Identity, parents: list[bytes], change: Change) -> bytes:
    body = encode(_Body(parents, author.key, change))
    return author.sign(b"record", b"", body) + body


def read_record(data: bytes) -> RosterRecord:
    if len(data) > limits.RECORD_BYTES:
        raise Malformed("roster record too large")
    signature, signed = data[:SIGNATURE_BYTES], data[SIGNATURE_BYTES:]
    body = decode(signed, _Body)
    if not verify(body.author, b"record", b"", signed, signature):
        raise Malformed("roster record with a bad signature")
    author = member_id(body.author)
    return RosterRecord(
        record_id(data), tuple(body.parents), body.author, author, body.change, data
    )

"""The team's log of shared plugins: what owners offer and withdraw, and what members answer.

Authority is judged when the log is read, by the roster as it is then. An offer stands only while
its author is an owner, so a removed owner's offers end, even those dated back. A withdrawal by
anybody who was ever an owner holds, as all that takes away does in the roster.
"""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import blake2b
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._callbacks import Signal
from live_objects._encoding import Id16, Name, Packed, encode
from live_objects._storage.entries import Entry, member_of
from live_objects._storage.replica import Replica
from live_objects._sync.catalog import PLUGINS_LOG_ID as LOG_ID
from live_objects._sync.catalog import BlobRef

Word = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.+!-]{0,99}\Z")]


class Share(Packed, frozen=True, tag=0):
    name: Word
    package: Word
    version: Word
    types: Annotated[list[Name], Meta(max_length=100)]
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    blob: BlobRef


class Withdraw(Packed, frozen=True, tag=1):
    offers: list[Id16]


class Answer(Packed, frozen=True, tag=2):
    """Only news for the team. What a laptop runs is decided by a file of its own."""

    package: Word
    offer: Id16 | None
    """The one that its author now runs."""


_OPERATION: Any = Share | Withdraw | Answer


class Offer(NamedTuple):
    clock: int
    id: bytes
    """A hash of its entry, so that agreeing to one offer can never fit another."""
    owner: bytes
    share: Share


class OfferLog:
    def __init__(self, replica: Replica, stored: Sequence[Entry]) -> None:
        self._replica, self._membership = replica, replica.membership
        self._offers: list[Offer] = []
        self._withdrawn: dict[bytes, set[bytes]] = {}
        self._answers: dict[tuple[str, bytes], tuple[int, bytes]] = {}
        self.changed: Signal[[]] = Signal()
        self._receive(stored, False)
        replica.watch(LOG_ID, self._receive)

    def standing(self) -> dict[str, list[Offer]]:
        """Each package's offers, the latest last."""
        ended: set[bytes] = set()
        for member, ids in self._withdrawn.items():
            if (state := self._membership.state_of(member)) and state.ever_owned:
                ended |= ids
        found: dict[str, list[Offer]] = {}
        for offer in self._offers:
            if offer.id not in ended and self._membership.role(offer.owner) == "owner":
                found.setdefault(offer.share.package, []).append(offer)
        return found

    def ids(self) -> set[bytes]:
        """Of every offer that was ever made."""
        return {offer.id for offer in self._offers}

    def answer(self, package: str, member: bytes) -> bytes | None:
        """The offer that a member runs. Empty if it said no, and None if it has said nothing."""
        return self._answers.get((package, member), (0, None))[1]

    def write(self, operation: Share | Withdraw | Answer) -> None:
        self._replica.check_room()
        self._replica.write(LOG_ID, encode(operation))

    def _receive(self, entries: Sequence[Entry], _local: bool) -> None:
        for entry, operation in self._replica.decoded(entries, _OPERATION):
            author = member_of(entry.writer)
            match operation:
                case Share() if int(operation.blob[65:]) <= limits.WHEEL_BYTES:
                    name = blake2b(encode([entry.writer, entry.seq, entry.body]), digest_size=16)
                    self._offers.append(Offer(entry.clock, name.digest(), author, operation))
                case Withdraw(offers):
                    self._withdrawn.setdefault(author, set()).update(offers)
                case Answer(package, offer):
                    said = entry.clock, offer or b""
                    key = package, author
                    self._answers[key] = max(said, self._answers.get(key, said))
        self._offers.sort(key=lambda offer: offer[:2])
        self.changed.notify()

"""The list of a team's objects: a log of small operations, where the latest clock wins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta, Raw

from ._callbacks import Subscribers
from ._encoding import Count, Id12, Id16, Name, Packed, decode, encode
from ._entries import LOG, TEAM_OBJECT, Entry, LogId, Span, flags_of, lane_id, member_of, object_of
from ._errors import Malformed
from ._membership import Member
from ._replica import Replica
from ._user_text import one_line

LANE = lane_id(TEAM_OBJECT, LOG, "catalog")
_PER_ENTRY = 500

BlobRef = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}-[0-9]{1,11}\Z")]


@dataclass(frozen=True)
class ObjectInfo:
    """What is known of an object without opening it."""

    id: str
    name: str
    type: str
    trashed: bool
    creator: Member
    changed: int
    """A logical time: a larger one was changed later."""


class Create(Packed, frozen=True, tag=0):
    object: Id12
    type_name: Name
    name: Name
    version: Count


class Retitle(Packed, frozen=True, tag=1):
    object: Id12
    name: Name


class Trash(Packed, frozen=True, tag=2):
    object: Id12
    trashed: bool


class Upgrade(Packed, frozen=True, tag=3):
    object: Id12
    version: Count


class Attach(Packed, frozen=True, tag=4):
    object: Id12
    blob: BlobRef


class Trim(Packed, frozen=True, tag=5):
    lane: Id16
    up_to: dict[Id16, Count]


Operation = Create | Retitle | Trash | Upgrade | Attach | Trim
_OPERATION: Any = Operation
_Stamp = tuple[int, bytes, int]


@dataclass(slots=True)
class Listing:
    """Operations may come before the one that creates the object, which gives it a type."""

    type: str = ""
    name: str = ""
    version: int = 0
    trashed: bool = False
    created: _Stamp | None = None
    named: _Stamp = (-1, b"", 0)
    binned: _Stamp = (-1, b"", 0)
    blobs: dict[str, None] = field(default_factory=dict)


class Catalog:
    def __init__(self, replica: Replica, stored: Sequence[Entry]) -> None:
        self._replica = replica
        self._listings: dict[bytes, Listing] = {}
        self._drafts: list[Operation] = []
        self.floors: dict[LogId, int] = {}
        """The entry up to which each log was trimmed."""
        self.changed: Subscribers[[Sequence[bytes]]] = Subscribers()
        self._receive(stored, False)
        replica.watch(LANE, self._receive)

    def get(self, object_id: bytes) -> Listing | None:
        listing = self._listings.get(object_id)
        return listing if listing and listing.created else None

    def items(self) -> list[tuple[bytes, Listing]]:
        """Oldest first."""
        known = [item for item in self._listings.items() if item[1].created]
        return sorted(known, key=lambda item: item[1].created or ())

    def infos(self, trashed: bool) -> list[ObjectInfo]:
        latest: dict[bytes, int] = {}
        for (lane, _), clock in self._replica.holdings.clocks.items():
            latest[object_of(lane)] = max(clock, latest.get(object_of(lane), 0))
        return [
            self.info(object_id, latest.get(object_id, 0))
            for object_id, listing in self.items()
            if listing.trashed == trashed
        ]

    def info(self, object_id: bytes, changed: int = 0) -> ObjectInfo:
        listing = self._listings[object_id]
        clock, writer, _ = listing.created or listing.named
        creator = self._replica.membership.member(member_of(writer))
        changed = max(changed, clock)
        return ObjectInfo(
            object_id.hex(), listing.name, listing.type, listing.trashed, creator, changed
        )

    def submit(self, operation: Operation) -> None:
        """Takes effect here at once, and shares an entry with the rest of this turn's."""
        self._replica.check_room()
        self._drafts.append(operation)
        self._replica.clock += 1
        stamp = self._replica.clock, self._replica.writer, -1
        object_id = self._apply(operation, stamp)
        self._replica.draft(self._write)
        self.changed.notify([object_id])

    def _write(self) -> None:
        drafts, self._drafts = self._drafts, []
        for at in range(0, len(drafts), _PER_ENTRY):
            self._replica.write(LANE, encode(drafts[at : at + _PER_ENTRY]))

    def _receive(self, entries: Sequence[Entry], local: bool) -> None:
        touched = []
        for entry in entries:
            for at, operation in enumerate(self._read(entry)):
                stamp = entry.clock, entry.writer, at
                if local and isinstance(operation, Create):  # replace the draft's stamp
                    self._listings[operation.object].created = None
                touched.append(self._apply(operation, stamp))
        self.changed.notify(touched)

    def _read(self, entry: Entry) -> list[Operation]:
        """Operations of a later version are passed over, and the others still apply."""
        operations: list[Operation] = []
        try:
            for raw in decode(entry.body, list[Raw]):
                try:
                    operations.append(decode(raw, _OPERATION))
                except Malformed:
                    self._replica.refused["unknown catalog operation"] += 1
        except Malformed:
            self._replica.refused["malformed entry"] += 1
        return operations

    def _apply(self, operation: Operation, stamp: _Stamp) -> bytes:
        if isinstance(operation, Trim):
            if flags_of(operation.lane) & LOG and object_of(operation.lane) != TEAM_OBJECT:
                for writer, last in operation.up_to.items():
                    if last > self.floors.get((operation.lane, writer), 0):
                        self.floors[operation.lane, writer] = last
                        self._replica.trim(Span(operation.lane, writer, 1, last))
            return object_of(operation.lane)
        listing = self._listings.get(operation.object)
        if listing is None:
            listing = self._listings[operation.object] = Listing()
        if isinstance(operation, Create | Retitle) and stamp > listing.named:
            listing.name, listing.named = one_line(operation.name) or "Untitled", stamp
        if isinstance(operation, Create | Upgrade):
            listing.version = max(listing.version, operation.version)
        if isinstance(operation, Create) and operation.object != TEAM_OBJECT:
            if listing.created is None or stamp < listing.created:
                listing.type, listing.created = one_line(operation.type_name), stamp
        elif isinstance(operation, Trash) and stamp > listing.binned:
            listing.trashed, listing.binned = operation.trashed, stamp
        elif isinstance(operation, Attach):
            listing.blobs[operation.blob] = None
        return operation.object

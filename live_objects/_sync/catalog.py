"""The list of a team's objects: a log of small operations, which merge in any order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta, Raw

from live_objects._callbacks import Signal
from live_objects._encoding import Count, Id8, Id12, Id16, Name, Packed, decode, encode
from live_objects._errors import Malformed
from live_objects._roster.membership import Member
from live_objects._storage.entries import (
    BULKY,
    LOG,
    OPEN,
    TEAM_OBJECT,
    Entry,
    EntrySpan,
    WriterLog,
    flags_of,
    make_log_id,
    member_of,
    object_of,
)
from live_objects._storage.replica import Replica
from live_objects._user_text import one_line

from .register import Register, Stamp

LOG_ID = make_log_id(TEAM_OBJECT, LOG, "catalog")
PLUGINS_LOG_ID = make_log_id(TEAM_OBJECT, LOG | OPEN, "plugins")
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
    tag: Id8
    replaces: list[Id8]


class Trash(Packed, frozen=True, tag=2):
    object: Id12
    trashed: bool
    tag: Id8
    replaces: list[Id8]
    seen: dict[Id8, Count] | None = None
    """The Lamport time of each member's last change to it, as far as the trasher knew."""
    rescued: tuple[Id8, Id8] | None = None
    """Why it comes back unasked: the first member's work was unknown to the second."""
    saw_feeds: bool = True
    """False if the trasher keeps no sensor data, so that `seen` says nothing of that."""


class Upgrade(Packed, frozen=True, tag=3):
    object: Id12
    version: Count


class Attach(Packed, frozen=True, tag=4):
    object: Id12
    blob: BlobRef


class Trim(Packed, frozen=True, tag=5):
    log_id: Id16
    up_to: dict[Id16, Annotated[int, Meta(ge=0, lt=1 << 40)]]
    """Far below the highest entry number, so that a writer can always go on above it."""


Operation = Create | Retitle | Trash | Upgrade | Attach | Trim
_OPERATION: Any = Operation


@dataclass(slots=True)
class Listing:
    """Operations may come before the one that creates the object, which gives it a type."""

    type: str = ""
    name: str = ""
    version: int = 0
    trashed: bool = False
    created: Stamp | None = None
    titles: Register[tuple[str, int]] | None = None
    """Names, each with its writer's wall clock in microseconds."""
    trash_ops: Register[bytes] | None = None
    """Encoded `Trash` operations."""
    trashed_by: bytes = b""
    trash_op: Trash | None = None
    """The one that holds."""
    named: tuple[bytes, int, float] = (b"", 0, 0.0)
    """The writer, Lamport time and wall clock of the operation that gave it its present name."""
    first_title: tuple[str, int] = ("", 0)
    blobs: dict[str, bool] = field(default_factory=dict)
    """Each attached blob, and whether this member attached it."""

    @property
    def namer(self) -> bytes:
        """The member who gave it its present name."""
        return member_of(self.named[0])


class Catalog:
    def __init__(self, replica: Replica, stored: Sequence[Entry]) -> None:
        self._replica = replica
        self._listings: dict[bytes, Listing] = {}
        self._drafts: list[Operation] = []
        self.keep_feeds = True
        self.floors: dict[WriterLog, int] = {}
        """The entry up to which each log was trimmed."""
        self.changed: Signal[[Sequence[bytes]]] = Signal()
        self.trashed_by_others: Signal[[bytes]] = Signal()
        self._receive(stored, False)
        replica.watch(LOG_ID, self._receive)

    def get(self, object_id: bytes) -> Listing | None:
        listing = self._listings.get(object_id)
        return listing if listing and listing.created else None

    def items(self, where: Callable[[Listing], object] = bool) -> list[tuple[bytes, Listing]]:
        """Oldest first."""
        known = [item for item in self._listings.items() if where(item[1]) and item[1].created]
        return sorted(known, key=lambda item: item[1].created or ())

    def shared_names(self) -> set[str]:
        """The names that more than one object has."""
        counts = Counter(listing.name for listing in self._listings.values())
        return {name for name, count in counts.items() if count > 1}

    def named(self, name: str, trashed: bool = False) -> list[bytes]:
        """The object with that id, or else those with that name, oldest first."""
        with suppress(ValueError):
            if self.get(object_id := bytes.fromhex(name)):
                return [object_id]
        return list(dict(self.items(lambda each: each.name == name and each.trashed == trashed)))

    def infos(self, trashed: bool) -> list[ObjectInfo]:
        latest: dict[bytes, int] = {}
        for (log_id, _), clock in self._replica.holdings.clocks.items():
            latest[object_of(log_id)] = max(clock, latest.get(object_of(log_id), 0))
        return [
            self.info(object_id, latest.get(object_id, 0))
            for object_id, listing in self.items()
            if listing.trashed == trashed
        ]

    def info(self, object_id: bytes, changed: int = 0) -> ObjectInfo:
        listing = self._listings[object_id]
        clock, writer, _ = listing.created or (0, b"", 0)
        creator = self._replica.membership.member(member_of(writer))
        changed = max(changed, clock)
        return ObjectInfo(
            object_id.hex(), listing.name, listing.type, listing.trashed, creator, changed
        )

    def retitle(self, object_id: bytes, name: str) -> None:
        self.submit(Retitle(object_id, name, *self._replacing(self._listings[object_id].titles)))

    def set_trashed(
        self, object_id: bytes, trashed: bool, rescued: tuple[bytes, bytes] | None = None
    ) -> None:
        seen: dict[bytes, int] = {}
        for (log_id, writer), clock in self._replica.holdings.clocks.items() if trashed else ():
            if log_id.startswith(object_id):
                seen[member_of(writer)] = max(clock, seen.get(member_of(writer), 0))
        replacing = self._replacing(self._listings[object_id].trash_ops)
        self.submit(Trash(object_id, trashed, *replacing, seen, rescued, self.keep_feeds))

    def _replacing(self, register: Register[Any] | None) -> tuple[bytes, list[bytes]]:
        return self._replica.host.random_bytes(8), list(register.standing if register else ())

    def submit(self, operation: Operation) -> None:
        """Takes effect here at once, and shares an entry with those that follow closely."""
        self._replica.check_room()
        self._drafts.append(operation)
        self._replica.clock += 1
        stamp = self._replica.clock, self._replica.writer, -1
        object_id = self._apply(operation, stamp, self._replica.host.wall_us())
        self._replica.draft(self._write)
        self.changed.notify([object_id])

    def _write(self) -> None:
        drafts, self._drafts = self._drafts, []
        for at in range(0, len(drafts), _PER_ENTRY):
            self._replica.write(LOG_ID, encode(drafts[at : at + _PER_ENTRY]))

    def _receive(self, entries: Sequence[Entry], local: bool) -> None:
        touched = []
        for entry in entries:
            for at, operation in enumerate(self.operations(entry)):
                stamp = entry.clock, entry.writer, at
                if local and isinstance(operation, Create):  # replace the draft's stamp
                    self._listings[operation.object].created = None
                touched.append(self._apply(operation, stamp, entry.time_us))
        self.changed.notify(touched)

    def operations(self, entry: Entry) -> Iterator[Operation]:
        """Operations of a later version are passed over, and the others still apply."""
        for _, encoded in self._replica.decoded([entry], list[Raw]):
            for raw in encoded:
                try:
                    yield decode(raw, _OPERATION)
                except Malformed:
                    self._replica.refused["unknown catalog operation"] += 1

    def _apply(self, operation: Operation, stamp: Stamp, time_us: int) -> bytes:
        if isinstance(operation, Trim):
            if flags_of(operation.log_id) & BULKY:
                for writer, last in operation.up_to.items():
                    if last > self.floors.get((operation.log_id, writer), 0):
                        self.floors[operation.log_id, writer] = last
                        self._replica.trim(EntrySpan(operation.log_id, writer, 1, last))
            return object_of(operation.log_id)
        listing = self._listings.get(operation.object)
        if listing is None:
            listing = self._listings[operation.object] = Listing()
        match operation:
            case Create(object_id, type_name, name, version) if object_id != TEAM_OBJECT:
                listing.version = max(listing.version, version)
                if listing.created is None or stamp < listing.created:
                    listing.type, listing.first_title = one_line(type_name), (name, time_us)
                    listing.created = stamp
            case Retitle(_, name, tag, replaces):
                listing.titles = listing.titles or Register()
                listing.titles.write(tag, replaces, stamp, (name, time_us))
            case Trash(_, trashed, tag, replaces):
                listing.trash_ops = listing.trash_ops or Register()
                listing.trash_ops.write(tag, replaces, stamp, encode(operation))
                (_, writer, _), encoded = listing.trash_ops.winner() or (stamp, b"")
                listing.trash_op = decode(encoded, Trash) if encoded else None
                listing.trashed = listing.trash_op is not None and listing.trash_op.trashed
                listing.trashed_by = member_of(writer)
                if trashed and member_of(stamp[1]) != self._replica.membership.me.id:
                    self.trashed_by_others.notify(operation.object)
            case Upgrade(_, version):
                listing.version = max(listing.version, version)
            case Attach(_, blob):
                mine = member_of(stamp[1]) == self._replica.membership.me.id
                listing.blobs[blob] = mine or listing.blobs.get(blob, False)
        title = listing.titles.winner() if listing.titles else None
        naming, (name, named_us) = title or (listing.created or stamp, listing.first_title)
        listing.named = naming[1], naming[0], named_us / 1e6
        listing.name = one_line(name) or "Untitled"
        return operation.object

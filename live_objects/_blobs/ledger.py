"""Which members hold which blobs whole, by their own word. Viewers hold blobs too."""

from __future__ import annotations

from collections.abc import Sequence

from live_objects._callbacks import Signal
from live_objects._encoding import encode
from live_objects._storage.entries import LOG, OPEN, TEAM_OBJECT, Entry, make_log_id, member_of
from live_objects._storage.replica import Replica
from live_objects._sync.catalog import BlobRef

LOG_ID = make_log_id(TEAM_OBJECT, LOG | OPEN, "blobs")
_PER_ENTRY = 1000


class BlobLedger:
    def __init__(self, replica: Replica, stored: Sequence[Entry]) -> None:
        self._replica = replica
        self._claims: dict[str, dict[bytes, tuple[int, bool]]] = {}
        self._drafts: dict[str, bool] = {}
        self.changed: Signal[[str]] = Signal()
        self._receive(stored, False)
        replica.watch(LOG_ID, self._receive)

    def others(self, ref: str) -> list[bytes]:
        """The other members, still in the team, who hold it."""
        membership = self._replica.membership
        return [
            member
            for member, (_, holds) in self._claims.get(ref, {}).items()
            if holds and member != membership.me.id and membership.role(member)
        ]

    def claim(self, ref: str, holds: bool) -> None:
        said = self._claims.get(ref, {}).get(self._replica.membership.me.id, (0, False))[1]
        if self._drafts.get(ref, said) != holds:
            self._drafts[ref] = holds
            self._replica.draft(self._write, edit=False)

    def _write(self) -> None:
        drafts, self._drafts = list(self._drafts.items()), {}
        for at in range(0, len(drafts), _PER_ENTRY):
            self._replica.write(LOG_ID, encode(dict(drafts[at : at + _PER_ENTRY])))

    def _receive(self, entries: Sequence[Entry], _local: bool) -> None:
        for entry, claims in self._replica.decoded(entries, dict[BlobRef, bool]):
            for ref, holds in claims.items():
                members, member = self._claims.setdefault(ref, {}), member_of(entry.writer)
                members[member] = max((entry.clock, holds), members.get(member, (0, False)))
                self.changed.notify(ref)

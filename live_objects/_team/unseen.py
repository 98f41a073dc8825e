"""Which objects changed while this peer was out of reach, and who changed them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from live_objects._roster.membership import Member
from live_objects._storage.entries import BULKY, TEAM_OBJECT, Signed, flags_of, member_of, object_of
from live_objects._storage.replica import Replica, Route
from live_objects._sync.anti_entropy import AntiEntropy


class Unseen:
    def __init__(
        self, replica: Replica, anti_entropy: AntiEntropy, changed: Callable[[], None]
    ) -> None:
        self._membership, self._anti_entropy = replica.membership, anti_entropy
        self._changed = changed
        self._authors: dict[str, set[Member]] = {}
        replica.added.add(self._note)

    def authors(self) -> dict[str, set[Member]]:
        return {name: set(members) for name, members in self._authors.items()}

    def mark_seen(self, object_id: str) -> None:
        if self._authors.pop(object_id, None):
            self._changed()

    def _note(self, batch: Sequence[Signed], route: Route) -> None:
        if route != "catch-up" or not self._anti_entropy.meeting:
            return
        membership = self._membership
        changes = {
            (object_of(entry.log_id), member_of(entry.writer))
            for entry, _ in batch
            if not flags_of(entry.log_id) & BULKY
        }
        for object_id, author in changes:
            if object_id != TEAM_OBJECT and author != membership.me.id:
                self._authors.setdefault(object_id.hex(), set()).add(membership.member(author))
                self._changed()

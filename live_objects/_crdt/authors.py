"""Who wrote an object's operations. loro knows only a number for each writer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from loro import ID, IdSpan, LoroDoc

from live_objects._storage.entries import member_of

from .documents import guarded, loro_peer


class Authors:
    def __init__(self, writers: Callable[[], Iterable[bytes]]) -> None:
        self._writers = writers
        self._by_peer: dict[int, bytes] = {}

    def writer(self, peer: int | None) -> bytes | None:
        """None for operations that came in a borrowed snapshot, which nobody has signed."""
        if peer is None:
            return None
        if peer not in self._by_peer:
            for writer in set(self._writers()).difference(self._by_peer.values()):
                self._by_peer[loro_peer(writer)] = writer
        return self._by_peer.get(peer)

    def member(self, peer: int) -> bytes | None:
        return member_of(writer) if (writer := self.writer(peer)) else None

    def of_parts(self, document: LoroDoc, spans: Sequence[IdSpan]) -> Callable[[str], bytes | None]:
        """For each part, the member behind its share of some operations, unless there are two."""
        members = {self.member(span.peer) for span in spans}
        if len(members) == 1:
            (member,) = members
            return lambda _: member
        authors: dict[str, bytes | None] = {}
        for span in spans:
            member, first = self.member(span.peer), ID(span.peer, span.counter.start)
            length = span.counter.end - span.counter.start
            for container in guarded(document.get_changed_containers_in, first, length):
                part = getattr(container, "name", "").partition("#")[0]
                authors[part] = member if authors.get(part, member) == member else None
        return authors.get

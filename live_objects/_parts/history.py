"""An object's earlier versions, found from the clocks and authors of its entries."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from loro import Frontiers

from live_objects._crdt.documents import end_of, guarded, loro_peer, version_of
from live_objects._errors import Malformed
from live_objects._roster.membership import Member
from live_objects._storage.entries import EntrySpan, member_of
from live_objects._storage.store import Store

from .binding import Binding

PAUSE_US = 60_000_000  # one member's edits are one version until it pauses this long
LONGEST_US = 600_000_000


@dataclass(frozen=True)
class Version:
    """The object as it stood after one member's run of edits."""

    member: Member
    time: float
    _reach: dict[bytes, int] = field(repr=False, compare=False)
    _first: tuple[int, bytes, int] = field(repr=False, compare=False)
    _last: tuple[int, bytes, int] = field(repr=False, compare=False)
    """The Lamport time, writer and number of its first entry, and of its last."""

    @property
    def is_run(self) -> bool:
        """Whether it is made of several edits, which `history(version)` lists."""
        return self._first != self._last


def versions(binding: Binding, within: Version | None = None) -> list[Version]:
    """Runs of edits; or, `within` one of those, each edit."""
    replica = binding.replica
    replica.flush()
    stamps = replica.disk.call_now(partial(Store.stamps, log_id=binding.log_id))
    stamps = [each for each in stamps if each[2] in replica.holdings.of(binding.log_id, each[1])]
    found, reach, began, first = list[Version](), dict[bytes, int](), None, (0, b"", 0)
    for at, (lamport, writer, seq, time_us) in enumerate(stamps):
        reach[writer] = seq
        if began is None:
            began, first = time_us, (lamport, writer, seq)
        if within and not within._first <= (lamport, writer, seq) <= within._last:
            began = None
            continue
        member = replica.membership.author(member_of(writer), lamport)
        if not within and at + 1 < len(stamps):
            next_lamport, next_writer, _, next_us = stamps[at + 1]
            soon = abs(next_us - time_us) < PAUSE_US and abs(next_us - began) < LONGEST_US
            following = replica.membership.author(member_of(next_writer), next_lamport)
            if soon and (following, following.name) == (member, member.name):
                continue
        time = binding.timekeeper.time_of(writer, lamport, time_us / 1e6)
        found.append(Version(member, time, dict(reach), first, (lamport, writer, seq)))
        began = None
    return found


def frontiers_at(binding: Binding, version: Version) -> Frontiers:
    spans = [EntrySpan(binding.log_id, writer, seq, seq) for writer, seq in version._reach.items()]
    document, ends = binding.merged.document, []
    for entry, _ in binding.replica.disk.call_now(partial(Store.read, spans=spans))[0]:
        with suppress(Malformed):
            applied = document.oplog_vv.get_last(peer := loro_peer(entry.writer))
            if applied is not None:
                ends.append((peer, min(end_of(entry), applied + 1)))
    return guarded(document.vv_to_frontiers, version_of(ends))

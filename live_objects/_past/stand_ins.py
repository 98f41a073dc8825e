"""What an object of the past has in place of the peer: it reads a cut, and reaches nobody.

Each derives from the live piece, and takes from it whatever it does not set itself.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from live_objects._blobs.keeper import Blobs
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._errors import NotAllowed, NotFound
from live_objects._roster.membership import Member, Membership
from live_objects._roster.records import Change, Role
from live_objects._storage.arrivals import Arrivals
from live_objects._storage.digest_tree import DigestTree
from live_objects._storage.entries import Action, Entry, EntrySpan, WriterLog, object_of
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._sync.catalog import Catalog
from live_objects._time.clock import Clock, Timekeeper


def refuse() -> NoReturn:
    raise NotAllowed("This is a replay of the past, and cannot be changed. Go back to live first.")


def nothing() -> None:
    """Ends a subscription to what never happens."""


class StandIn:
    _live: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self._live, name)


class PastMembership(StandIn, Membership):
    def __init__(self, live: Membership) -> None:
        self._live, self.changed = live, Signal()
        self.lamport = 0
        """Members have the names that they had at this Lamport time."""

    @property
    def writable(self) -> bool:
        return False

    def member(self, member: bytes) -> Member:
        return self.author(member, self.lamport)

    def author(self, member: bytes, lamport: int) -> Member:
        live: Membership = self._live
        return live.author(member, lamport)

    def require(self, role: Role, to: str) -> None:
        refuse()

    def record(self, change: Change) -> None:
        refuse()


class PastReplica(StandIn, Replica):
    """Its holdings are cut at the moment, for the logs that anybody has asked for."""

    def __init__(self, live: Replica) -> None:
        self._live, self.membership = live, PastMembership(live.membership)
        self.holdings, self.arrivals = DigestTree(()), Arrivals()
        self.writer = live.membership.me.id + bytes(8)  # no process of any launch
        self.added, self.refused, self._watchers, self._drafts = Signal(), Counter(), {}, {}

    def cut(self, log: WriterLog, runs: Runs, clock: int) -> None:
        writers = self.holdings.log_ids.setdefault(log[0], {})
        if runs:
            writers[log[1]], self.holdings.clocks[log] = runs, clock
        elif writers.pop(log[1], None):
            del self.holdings.clocks[log]

    def is_watched(self, log_id: bytes) -> bool:
        return bool(self._watchers.get(log_id))

    def deliver(self, log_id: bytes, entries: Sequence[Entry]) -> None:
        if entries and (watchers := self._watchers.get(log_id)):
            watchers.notify(entries, False)

    def unwatch(self, object_id: bytes) -> None:
        for log_id in [each for each in self._watchers if object_of(each) == object_id]:
            del self._watchers[log_id]

    def check_room(self) -> None:
        refuse()

    def write(self, log_id: bytes, body: bytes, actions: Sequence[Action] = ()) -> None:
        refuse()

    def trim(self, span: EntrySpan) -> None:
        """The present has done it already."""


class PastCatalog(Catalog):
    def reset(self, entries: Sequence[Entry]) -> None:
        """Hold just what these entries say."""
        before, self._listings, self.floors = list(self._listings), {}, {}
        self._receive(entries, False)
        self.changed.notify([each for each in before if each not in self._listings])


class PastTimekeeper(StandIn, Timekeeper):
    def __init__(self, live: Timekeeper, time: float) -> None:
        self._live, self.time, self.corrected = live, time, Signal()

    def now(self) -> float:
        return self.time

    def base(self) -> float:
        return self.time - self.shift_s


class PastClock(Clock):
    """Every clock stands still at the moment, so nothing grows stale while a replay is paused."""

    def wall_s(self) -> float:
        return self.now()

    def steady_s(self) -> float:
        return self.now()


class PastBlobs(Blobs):
    waits = True
    """Whether `path` waits for a file that is not on this laptop, or refuses."""

    async def path(self, ref: str) -> Path:
        if not self.waits and not self._keeper.files.path(ref).exists():
            raise NotFound("It has not reached this laptop.")
        return await super().path(ref)

    async def store(self, source: str | os.PathLike[str] | bytes) -> str:
        refuse()


class Nobody:
    """In place of presence, a stream's channel and the voters: none of them is ever stored."""

    followers, own = 0, None

    def set(self, key: str, value: object) -> None:
        pass

    def others(self, key: str) -> dict[Any, Any]:
        return {}

    def subscribe(self, callback: Callable[..., object]) -> Unsubscribe:
        return nothing

    def present(self) -> list[bytes]:
        return []

    listen = subscribe


def as_viewer(member: Member) -> Member:
    return replace(member, role="viewer")

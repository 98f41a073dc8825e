"""How far each writer's log had got at a moment: as it was written, or as it reached a member.

Written times are found by bisection on the disk, so nothing is kept for each entry, and an answer
is reused until the moment leaves the stretch in which it holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from typing import NamedTuple

from live_objects._storage.entries import Entry, WriterLog, member_of
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Run, Runs
from live_objects._storage.store import Store
from live_objects._time.clock import Timekeeper

from .receptions import Receptions


class Reach(NamedTuple):
    runs: Runs
    clock: int
    """The Lamport time of the last of them."""
    since: float
    """When the last of them came, or -inf."""
    until: float
    """When the next one comes, or inf."""


class Timeline:
    def __init__(self, replica: Replica, keeper: Timekeeper, seen_by: bytes | None) -> None:
        self._replica, self._keeper = replica, keeper
        self.receptions = Receptions(replica, keeper, seen_by) if seen_by else None
        self._known: dict[WriterLog, tuple[list[Run], Reach]] = {}
        self._edition: object = None

    async def at(self, log_ids: Iterable[bytes], time: float) -> dict[WriterLog, Reach]:
        replica, keeper = self._replica, self._keeper
        if self.receptions:
            await self.receptions.catch_up()
        edition = keeper.edition, self.receptions and self.receptions.edition
        if edition != self._edition:
            self._edition, self._known = edition, {}
        found, wanted = {}, {}
        for log_id in log_ids:
            for writer, held in replica.holdings.log_ids.get(log_id, {}).items():
                runs, reach = self._known.get((log_id, writer), (None, None))
                if reach and runs == held.runs and reach.since <= time < reach.until:
                    found[log_id, writer] = reach
                else:
                    wanted[log_id, writer] = Runs(held)
        if wanted:
            search = partial(self._search, wanted=wanted, time=time, time_of=keeper.dating())
            for log, reach in (await replica.disk.call(search)).items():
                self._known[log], found[log] = (wanted[log].runs, reach), reach
        return found

    def time_of(self, entry: Entry) -> float:
        """From when an entry counts."""
        if receptions := self._received(entry.writer):
            return receptions.time_of((entry.log_id, entry.writer), entry.seq)
        return self._keeper.time_of(entry.writer, entry.clock, entry.time_us / 1e6)

    def _received(self, writer: bytes) -> Receptions | None:
        """None where the time of writing counts, as it does for a member's own entries."""
        receptions = self.receptions
        return receptions if receptions and receptions.member != member_of(writer) else None

    def _search(
        self,
        store: Store,
        wanted: dict[WriterLog, Runs],
        time: float,
        time_of: Callable[[bytes, int, float], float],
    ) -> dict[WriterLog, Reach]:
        found, stamp_from = {}, store.stamp_finder()
        for log, held in wanted.items():
            if receptions := self._received(log[1]):
                runs, since, until = receptions.at(log, time)
                runs = held - (held - runs)
                stamp = stamp_from(log, runs.last) if runs else None
                found[log] = Reach(runs, stamp[1] if stamp else 0, since, until)
                continue
            low, high, last, clock, since, until = 1, held.last, 0, 0, -inf, inf
            while low <= high:
                middle = (low + high) // 2
                stamp = stamp_from(log, middle)
                if stamp is None or stamp[0] > high:
                    high = middle - 1
                elif (written := time_of(log[1], stamp[1], stamp[2] / 1e6)) > time:
                    high, until = middle - 1, min(until, written)
                else:
                    low, (last, clock, _), since = stamp[0] + 1, stamp, max(since, written)
            found[log] = Reach(held - Runs([(last + 1, held.last)]), clock, since, until)
        return found

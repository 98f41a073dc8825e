"""When each entry reached one member, from that member's session logs."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import AsyncIterator
from functools import partial
from math import inf

from live_objects._storage.entries import Entry, WriterLog, member_of
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync.session_log import LOG_ID, SessionPage
from live_objects._time.clock import Timekeeper

_TURN_BYTES = 256 << 10  # read between two turns of the event loop


async def unread_pages(
    replica: Replica, read: dict[bytes, Runs], member: bytes | None = None
) -> AsyncIterator[list[Entry]]:
    """The session log's entries that are not in `read`, which gains them once they are handled."""
    spans = replica.holdings.spans(LOG_ID, read)
    spans = [span for span in spans if member in (None, member_of(span.writer))]
    while spans:
        found, spans = await replica.disk.call(partial(Store.read, spans=spans, budget=_TURN_BYTES))
        yield [entry for entry, _ in found]
        for entry, _ in found:
            read.setdefault(entry.writer, Runs()).add(entry.seq, entry.seq)


class _Chain:
    """Entries that came in their writer's order, with no gap: by `times[n]`, up to `lasts[n]`."""

    __slots__ = ("first", "lasts", "times")

    def __init__(self, first: int) -> None:
        self.first, self.lasts, self.times = first, array("q"), array("d")


class Receptions:
    def __init__(self, replica: Replica, keeper: Timekeeper, member: bytes) -> None:
        self._replica, self._keeper, self.member = replica, keeper, member
        self.edition = 0
        """Grows whenever more is known."""
        self._start_over()

    async def catch_up(self) -> None:
        if self._dated_by != self._keeper.edition:
            self._start_over()
        async for entries in unread_pages(self._replica, self._read, self.member):
            for entry, page in self._replica.decoded(entries, SessionPage):
                self._take(entry, page)
            self.edition += 1

    def at(self, log: WriterLog, time: float) -> tuple[Runs, float, float]:
        """What had come by then, when the last of it did, and when more would."""
        runs, since, until = Runs(), -inf, inf
        for chain in self._chains.get(log, ()):
            if count := bisect_right(chain.times, time):
                runs.add(chain.first, chain.lasts[count - 1])
                since = max(since, chain.times[count - 1])
            if count < len(chain.times):
                until = min(until, chain.times[count])
        return runs, since, until

    def time_of(self, log: WriterLog, seq: int) -> float:
        chains = (c for c in self._chains.get(log, ()) if c.first <= seq <= c.lasts[-1])
        return min((c.times[bisect_left(c.lasts, seq)] for c in chains), default=inf)

    def _start_over(self) -> None:
        self._dated_by = self._keeper.edition
        self._read: dict[bytes, Runs] = {}
        self._chains: dict[WriterLog, list[_Chain]] = {}
        self._open_ends: dict[tuple[bytes, bytes, int], _Chain] = {}
        self._paged_at: dict[bytes, float] = {}
        self.known_until = -inf
        self.stopped = False
        """Whether the last that is known of the member is that it quit."""

    def _take(self, entry: Entry, page: SessionPage) -> None:
        offset_s = self._keeper.time_of(entry.writer, entry.clock, 0.0)
        latest = entry.time_us / 1e6 + offset_s
        earliest = min(latest, self._paged_at.get(entry.writer, -inf))
        self._paged_at[entry.writer] = latest
        if latest >= self.known_until:
            self.known_until = latest
            self.stopped = any(each.event == "stop" for each in page.sightings)
        for run in (*page.held, *page.deliveries):
            if run.first > run.last:
                continue
            # Between this page and the last, even if the wall clock stepped meanwhile.
            time = min(latest, max(earliest, run.time_us / 1e6 + offset_s))
            chain = self._open_ends.pop((run.log_id, run.writer, run.first - 1), None)
            if chain is None or time < chain.times[-1]:
                chain = _Chain(run.first)
                self._chains.setdefault((run.log_id, run.writer), []).append(chain)
            chain.lasts.append(run.last)
            chain.times.append(time)
            self._open_ends[run.log_id, run.writer, run.last] = chain

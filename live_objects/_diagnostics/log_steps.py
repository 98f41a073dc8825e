"""How far each session's wall clock had been set since it began, for export.

A laptop's offsets from the team's clock may be corrected afterwards, but all of a session's
together. So the jumps between them are the same in every export, where the offsets are not.
"""

from __future__ import annotations

from bisect import bisect_right
from contextlib import suppress
from itertools import pairwise

from live_objects._encoding import decode
from live_objects._errors import Malformed
from live_objects._storage.entries import Entry, member_of
from live_objects._sync.session_log import LOG_ID, SessionPage
from live_objects._time.memory import DRIFT_S
from live_objects._time.offsets import Offsets


class ClockSteps:
    """Give `note` every page of the session logs, and then every offset, before asking."""

    def __init__(self, offsets: Offsets, members: list[bytes]) -> None:
        self._offsets = offsets
        self._jumps: dict[bytes, tuple[list[int], list[float]]] = {}
        """For each member, the Lamport times of its steps, and their sum before and after each."""
        for member in members:
            for before, after in pairwise(offsets.spans(member)):
                if abs(by_s := before.seconds - after.seconds) > DRIFT_S:
                    times, sums = self._jumps.setdefault(member, ([], [0.0]))
                    times.append(after.since)
                    sums.append(sums[-1] + by_s)
        self._first: dict[bytes, int] = {}
        self._last: dict[bytes, int] = {}

    def __bool__(self) -> bool:
        return bool(self._jumps)

    def note(self, entry: Entry) -> None:
        if entry.writer not in self._first and entry.log_id == LOG_ID:
            with suppress(Malformed):
                began = decode(entry.body, SessionPage).began
                self._first[entry.writer] = entry.clock if began is None else began
        self._last[entry.writer] = max(entry.clock, self._last.get(entry.writer, 0))

    def at(self, writer: bytes, lamport: int) -> float:
        return self._between(writer, lamport, lamport)[0]

    def on_page(self, page: Entry, time_us: int, previous: int | None) -> float:
        """A page is written soon after its rows, but the clock may have been set in between."""
        since = self._first.get(page.writer, page.clock) if previous is None else previous
        steps = self._between(page.writer, since, page.clock)
        waited_s = (page.time_us - time_us) / 1e6
        return min(steps, key=lambda step: abs(waited_s - steps[-1] + step))

    def in_reading(self, page: Entry, other: bytes, offset_s: float) -> float:
        """How much of a measured offset is due to steps. It may date from before the latest."""
        if not self:
            return 0.0
        ours = self._between(page.writer, self._first.get(page.writer, page.clock), page.clock)[-2:]
        began = self._first.get(other)
        theirs = [0.0] if began is None else self._between(other, began, self._last[other])
        at_first = self._first_offset_s(page.writer) - self._first_offset_s(other)
        due = (round(their - our, 3) for their in theirs for our in ours)
        return min(due, key=lambda step: abs(offset_s - at_first - step))

    def _first_offset_s(self, writer: bytes) -> float:
        member = member_of(writer)
        if writer in self._first:
            return self._offsets.at(member, self._first[writer])
        return self._offsets.latest(member)

    def _between(self, writer: bytes, since: int, until: int) -> list[float]:
        """Each value that it had from one Lamport time to another."""
        if (jumps := self._jumps.get(member_of(writer))) is None:
            return [0.0]
        times, sums = jumps
        first = self._first.setdefault(writer, until)
        self._last.setdefault(writer, until)
        start, low, high = (bisect_right(times, each) for each in (first, min(since, until), until))
        return [round(each - sums[start], 3) for each in sums[low : high + 1]]

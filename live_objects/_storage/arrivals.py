"""When recent entries of logs got here, which dates them without anybody's wall clock."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from .entries import LOG, OPEN, QUIET, Entry, Signed, flags_of

TIMED_ENTRIES = 4096  # the newest, whose moment of arrival is remembered
BEHIND_S = 10.0  # for this long after opening or catching up, there may be more to come


class Arrivals:
    def __init__(self) -> None:
        self._now = asyncio.get_running_loop().time
        self._seen_s: dict[tuple[bytes, bytes, int], float] = {}
        self._behind_at_s = self._now()

    def note(self, batch: Sequence[Signed], route: str) -> None:
        if route == "catch-up" and any(not flags_of(entry.log_id) & QUIET for entry, _ in batch):
            self._behind_at_s = self._now()
        for entry, _ in batch if route not in ("catch-up", "profile") else ():
            if flags_of(entry.log_id) & ~OPEN == LOG:
                self._seen_s[entry.log_id, entry.writer, entry.seq] = self._now()
                if len(self._seen_s) > TIMED_ENTRIES:
                    del self._seen_s[next(iter(self._seen_s))]

    def seen_s(self, entry: Entry) -> float | None:
        return self._seen_s.get((entry.log_id, entry.writer, entry.seq))

    @property
    def lately_behind(self) -> bool:
        """Whether what a peer acts on now may be old news, which teammates have dealt with."""
        return self._now() - self._behind_at_s < BEHIND_S

"""How many copies of a blob are enough, after TotalRecall.

A laptop keeps every blob while it has room, since it may be alone when it needs one. Past its
quota it keeps only what the team would otherwise have too few of. Members who are often away
count for less, so a blob that lives on flaky laptops gets more copies. Repair is lazy: it
follows the long-run presence of the holders, and not each coming and going.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable

MIN_COPIES = 2
TARGET = 0.99  # the chance that at least one holder is present
MEMORY_S = 24 * 3600.0  # of this laptop's own running time
_NEW_MEMBER = 0.9


class Attendance:
    """For each member, the share of this laptop's running time in which it was in reach."""

    def __init__(self, shares: dict[bytes, float]) -> None:
        self.shares = shares

    def observe(self, members: Iterable[bytes], present: Collection[bytes], seconds: float) -> None:
        weight = 1 - math.exp(-seconds / MEMORY_S)
        for member in members:
            share = self.shares.get(member, _NEW_MEMBER)
            self.shares[member] = share + weight * ((member in present) - share)

    def enough(self, holders: Collection[bytes]) -> bool:
        all_away = math.prod(1 - self.shares.get(member, _NEW_MEMBER) for member in holders)
        return len(holders) >= MIN_COPIES and all_away <= 1 - TARGET + 1e-9

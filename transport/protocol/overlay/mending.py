"""Rebuilds the one missing member of an XOR. Tunnels and floods share it."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_Name = TypeVar("_Name", bound=Hashable)
_STORED = 64


def xor_of(bodies: Sequence[bytes]) -> tuple[int, bytes]:
    """The XOR of their lengths, and of their bytes."""
    bits = length = 0
    for body in bodies:
        bits ^= int.from_bytes(body, "little")
        length ^= len(body)
    return length, bits.to_bytes(max(map(len, bodies)), "little")


@dataclass
class _Sum(Generic[_Name]):
    absent: set[_Name]
    length: int
    bits: int

    def subtract(self, name: _Name, body: bytes) -> None:
        self.absent.remove(name)
        self.length ^= len(body)
        self.bits ^= int.from_bytes(body, "little")


class Mender(Generic[_Name]):
    """Keeps recent bodies, and the sums that still lack more than one."""

    def __init__(self, remembered: int) -> None:
        self._remembered = remembered
        self.recent: dict[_Name, bytes] = {}
        self._order: deque[_Name] = deque()
        self._sums: deque[_Sum[_Name]] = deque(maxlen=_STORED)

    def add(self, name: _Name, body: bytes) -> list[tuple[_Name, bytes]]:
        """Take a body that is not in `recent`. Returns those that it unlocks."""
        self.recent[name] = body
        self._order.append(name)
        if len(self._order) > self._remembered:
            del self.recent[self._order.popleft()]
        touched = [each for each in self._sums if name in each.absent]
        for each in touched:
            each.subtract(name, body)
        return [found for each in touched for found in self._solve(each)]

    def add_sum(self, names: Iterable[_Name], length: int, xor: bytes) -> list[tuple[_Name, bytes]]:
        wanted = set(names)
        present = [name for name in wanted if name in self.recent]
        if len(present) == len(wanted):
            return []
        total = _Sum(wanted, length, int.from_bytes(xor, "little"))
        for name in present:
            total.subtract(name, self.recent[name])
        if len(total.absent) > 1:
            self._sums.append(total)
        return self._solve(total)

    def _solve(self, total: _Sum[_Name]) -> list[tuple[_Name, bytes]]:
        if len(total.absent) != 1:
            return []
        name = total.absent.pop()
        while self._sums and not self._sums[0].absent:
            self._sums.popleft()
        if name in self.recent or total.bits.bit_length() > 8 * total.length:
            return []
        body = total.bits.to_bytes(total.length, "little")
        return [(name, body), *self.add(name, body)]

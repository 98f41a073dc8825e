"""Forward error correction (FEC): rebuilds lost bodies from parity. Tunnels and floods share it.

Parity is a weighted sum of bodies, byte by byte in GF(256), where adding is XOR. Row 0 has every
weight 1, so it is the plain XOR. The rows form a Cauchy matrix (a Reed-Solomon code), so any m rows
recover any m losses in a group. Rows that lack too much are kept, and solved as more arrives.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

_Name = TypeVar("_Name", bound=Hashable)
MOST_ROWS = 8
_STORED = 128

_POWERS = [1]
for _ in range(509):
    _POWERS.append(_POWERS[-1] << 1 ^ (0x11D if _POWERS[-1] & 0x80 else 0))
_LOGS = {power: log for log, power in enumerate(_POWERS[:255])}


def _over(a: int, b: int) -> int:
    return _POWERS[_LOGS[a] - _LOGS[b] + 255]


@cache
def _times(weight: int) -> bytes:
    return bytes([0, *(_POWERS[_LOGS[weight] + _LOGS[byte]] for byte in range(1, 256))])


def _weight(row: int, place: int) -> int:
    return _over(MOST_ROWS + place, (MOST_ROWS + place) ^ row)


def _term(weight: int, data: bytes) -> int:
    return int.from_bytes(data if weight == 1 else data.translate(_times(weight)), "little")


def _with_length(body: bytes) -> bytes:
    return len(body).to_bytes(2, "little") + body


def _as_bytes(bits: int) -> bytes:
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")


def parity_of(bodies: Sequence[bytes], row: int = 0) -> bytes:
    """At most two bytes longer than the longest."""
    bits = 0
    for place, body in enumerate(bodies):
        bits ^= _term(_weight(row, place), _with_length(body))
    return _as_bytes(bits)


@dataclass
class _Equation(Generic[_Name]):
    weights: dict[_Name, int]
    """Of the bodies that are still unknown."""
    bits: int
    born: int

    def eliminate(self, name: _Name, other: _Equation[_Name]) -> None:
        factor = _over(self.weights[name], other.weights[name])
        self.bits ^= other.bits if factor == 1 else _term(factor, _as_bytes(other.bits))
        times = _times(factor)
        for each, weight in other.weights.items():
            if left := self.weights.pop(each, 0) ^ times[weight]:
                self.weights[each] = left


class FecDecoder(Generic[_Name]):
    def __init__(self, remembered: int) -> None:
        self._remembered = remembered
        self.recent: dict[_Name, bytes] = {}
        self._order: deque[_Name] = deque()
        self._taken = 0
        self._equations: dict[_Name, _Equation[_Name]] = {}
        """Each under an unknown that appears in no other."""

    def add(self, name: _Name, body: bytes) -> list[tuple[_Name, bytes]]:
        """Take a body that is not in `recent`. Returns those that it unlocks."""
        self._remember(name, body)
        touched = [each for each in self._equations.values() if name in each.weights]
        if not touched:
            return []
        for each in touched:
            each.bits ^= _term(each.weights.pop(name), _with_length(body))
        if name in self._equations:
            self._insert(self._equations.pop(name))
        return self._harvest()

    def add_parity(
        self, names: Sequence[_Name], row: int, total: bytes
    ) -> list[tuple[_Name, bytes]]:
        if all(name in self.recent for name in names):
            return []
        equation: _Equation[_Name] = _Equation({}, int.from_bytes(total, "little"), self._taken)
        for place, name in enumerate(names):
            if name in self.recent:
                equation.bits ^= _term(_weight(row, place), _with_length(self.recent[name]))
            else:
                equation.weights[name] = _weight(row, place)
        self._insert(equation)
        return self._harvest()

    def _remember(self, name: _Name, body: bytes) -> None:
        self.recent[name] = body
        self._order.append(name)
        if len(self._order) > self._remembered:
            del self.recent[self._order.popleft()]
        self._taken += 1
        while self._equations:
            oldest = next(iter(self._equations))
            if self._taken - self._equations[oldest].born <= self._remembered:
                break
            del self._equations[oldest]

    def _insert(self, equation: _Equation[_Name]) -> None:
        for name in [name for name in equation.weights if name in self._equations]:
            equation.eliminate(name, self._equations[name])
        if not 0 < len(equation.weights) <= _STORED:
            return
        pivot = next(iter(equation.weights))
        for other in self._equations.values():
            if pivot in other.weights:
                other.eliminate(pivot, equation)
        self._equations[pivot] = equation
        if len(self._equations) > _STORED:
            del self._equations[next(iter(self._equations))]

    def _harvest(self) -> list[tuple[_Name, bytes]]:
        found = []
        for name in [name for name, each in self._equations.items() if len(each.weights) == 1]:
            equation = self._equations.pop(name)
            bits = _term(_over(1, equation.weights[name]), _as_bytes(equation.bits))
            length, body = bits & 0xFFFF, _as_bytes(bits >> 16)
            if len(body) <= length < 2048:
                found.append((name, body.ljust(length, b"\0")))
        for name, body in found:
            self._remember(name, body)
        return found

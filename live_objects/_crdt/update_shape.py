"""Checks the counts in a teammate's loro update before loro believes them.

loro reserves memory for whatever a count claims. When that fails it aborts the process, which no
handler can catch, and the stored entry would do so again at every launch. So this walks the
encoding, and refuses a count that the bytes do not bear out. All else is left to loro.
"""

from __future__ import annotations

from live_objects import _limits as limits
from live_objects._errors import Malformed

_HEADER_BYTES, _UPDATES_MODE = 22, b"\0\4"
_SECTIONS = 8
_CONTAINERS = (0, 1, 2, 4, 5)  # map, list, text, movable list and counter

# The kinds of an operation's value, and up to _BINARY also of the values nested in one.
_INTEGER, _FLOAT, _STRING, _BINARY = 3, 4, 5, 6
_LIST, _MAP = 7, 8
_NESTED, _MARK, _MOVE, _SET = 11, 12, 14, 15
_EMPTY = frozenset((0, 1, 2, 8, 9))
_FLAT = _EMPTY | {_INTEGER, _FLOAT, _STRING, _MOVE}


class _Cursor:
    __slots__ = ("at", "data")

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        data, at = self.data, self.at
        value = data[at]
        if value > 127:
            value &= 127
            for shift in range(7, 70, 7):
                at += 1
                value |= (data[at] & 127) << shift
                if data[at] < 128:
                    break
            else:
                raise IndexError
        self.at = at + 1
        return value

    def take(self, count: int) -> bytes:
        self.at += count
        _require(self.at <= len(self.data))
        return self.data[self.at - count : self.at]

    def section(self) -> bytes:
        return self.take(self.number())

    def runs(self, most: int, *, exactly: bool = False) -> list[tuple[int, int]]:
        """Run-length coded numbers, as (how many, which): so many, or else up to the end."""
        runs = []
        while most if exactly else self.at < len(self.data):
            zigzag = self.number()
            count = (zigzag + 1) >> 1
            most -= count
            _require(count > 0 and most >= 0)
            if zigzag & 1:
                runs += [(1, self.number()) for _ in range(count)]
            else:
                runs.append((count, self.number()))
        return runs


def check_update(update: bytes) -> None:
    cursor, left = _Cursor(update), limits.OPERATIONS_PER_ENTRY
    try:
        _require(cursor.take(_HEADER_BYTES).endswith(_UPDATES_MODE))
        while cursor.at < len(update):
            left -= _check_block(_Cursor(cursor.section()), left)
    except IndexError:
        raise Malformed("an update whose counts do not match its size") from None


def _require(sound: bool) -> None:
    if not sound:
        raise IndexError


def _check_block(block: _Cursor, most: int) -> int:
    _, length, _, _, changes = [block.number() for _ in range(5)]
    _require(0 < changes <= length <= most)
    header, _, containers, _, tree, operations, deletions, values = [
        block.section() for _ in range(_SECTIONS)
    ]
    _require(not tree)
    _check_header(_Cursor(header), changes)
    _check_containers(_Cursor(containers))
    if deletions:
        _columns(_Cursor(deletions), 3, length)
    kinds = _columns(_Cursor(operations), 4, length)[2]
    if not _FLAT.issuperset(kind for _, kind in kinds):
        cursor = _Cursor(values)
        for count, kind in kinds:
            for _ in range(0 if kind in _EMPTY else count):
                _skip_operand(cursor, kind)
    return length


def _check_header(header: _Cursor, changes: int) -> None:
    peers = header.number()
    header.take(8 * peers)
    for _ in range(changes - 1):
        header.number()
    left = changes
    while left > 0:  # whether each change follows its writer's last, as alternating runs
        left -= header.number()
    _require(left == 0)
    parents = header.runs(changes, exactly=True)
    _require(all(each <= peers for _, each in parents))
    total = sum(count * each for count, each in parents)
    _require(total <= limits.OPERATIONS_PER_ENTRY)
    header.runs(total, exactly=True)  # whose they are. What follows has no counts of its own


def _check_containers(containers: _Cursor) -> None:
    """Parts are all at the root. Containers within containers could nest without end."""
    for _ in range(containers.number()):
        _require(containers.take(2) == b"\4\1" and containers.byte() in _CONTAINERS)
        for _ in range(2):
            containers.number()


def _columns(table: _Cursor, count: int, most_rows: int) -> list[list[tuple[int, int]]]:
    _require(table.take(2) == bytes((1, count)))
    return [_Cursor(table.section()).runs(most_rows) for _ in range(count)]


def _skip_operand(cursor: _Cursor, kind: int) -> None:
    if kind in (_MARK, _SET, _MOVE):
        if kind == _MARK:
            cursor.byte()
        for _ in range(3 if kind == _MOVE else 2):
            cursor.number()
    if kind in (_NESTED, _MARK, _SET):
        _skip_value(cursor, cursor.byte(), 0)
    elif kind != _MOVE:
        _require(kind <= _BINARY)
        _skip_value(cursor, kind, 0)


def _skip_value(cursor: _Cursor, kind: int, depth: int) -> None:
    if kind == _INTEGER:
        cursor.number()
    elif kind == _FLOAT:
        cursor.take(8)
    elif kind in (_STRING, _BINARY):
        cursor.section()
    elif kind in (_LIST, _MAP):
        _require(depth <= 2 * limits.VALUE_DEPTH)
        for _ in range(cursor.number()):
            if kind == _MAP:
                cursor.number()
            _skip_value(cursor, cursor.byte(), depth + 1)
    else:
        _require(kind < _INTEGER)

"""Which entries a peer holds, and a Merkle tree that lets two peers find their difference.

A writer's log hashes to one of 4,096 leaves, under a tree with 16 children a node. A node's
digest is the XOR of its logs' digests, so a change updates four numbers, and peers descend only
where they differ: the traffic depends on the difference, not on the history.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from zlib import crc32

from live_objects._encoding import encode

from .entries import EntrySpan, WriterLog
from .runs import Run, Runs

ROOT = 1
_FIRST_LEAF = 16**3  # a node's number is a 1 followed by its path, in hexadecimal


def children(node: int) -> range:
    return range(node * 16, node * 16 + 16) if ROOT <= node < _FIRST_LEAF else range(0)


class DigestTree:
    def __init__(self, stored: Iterable[tuple[bytes, bytes, list[Run], int]]) -> None:
        self.log_ids: dict[bytes, dict[bytes, Runs]] = {}
        self.clocks: dict[WriterLog, int] = {}
        """The latest clock in each log."""
        self._stale: dict[WriterLog, None] = {}
        self._leaves: dict[int, dict[WriterLog, int]] = defaultdict(dict)
        self._digests: dict[int, int] = defaultdict(int)
        self._counts: dict[int, int] = defaultdict(int)
        for log_id, writer, runs, clock in stored:
            held = self.log_ids.setdefault(log_id, {})[writer] = Runs()
            held.runs = runs
            self.clocks[log_id, writer] = clock
            self._stale[log_id, writer] = None

    def of(self, log_id: bytes, writer: bytes) -> Runs:
        return self.log_ids.get(log_id, {}).get(writer) or Runs()

    def add(self, log_id: bytes, writer: bytes, first: int, last: int, clock: int) -> None:
        log = log_id, writer
        self.log_ids.setdefault(log_id, {}).setdefault(writer, Runs()).add(first, last)
        self.clocks[log] = max(clock, self.clocks.get(log, 0))
        self._stale[log] = None

    def spans(self, log_id: bytes, without: dict[bytes, Runs] | None = None) -> list[EntrySpan]:
        """What is held in a log, the writer who finished earliest first."""
        held = self.log_ids.get(log_id, {})
        writers = sorted(held, key=lambda writer: (self.clocks[log_id, writer], writer))
        return [
            EntrySpan(log_id, writer, first, last)
            for writer in writers
            for first, last in held[writer] - (without or {}).get(writer, Runs())
        ]

    def digest(self, node: int) -> int:
        self._refresh()
        return self._digests.get(node, 0)

    def count(self, node: int) -> int:
        self._refresh()
        return self._counts.get(node, 0)

    def logs(self, node: int) -> list[WriterLog]:
        nodes = [node] if self.count(node) else []
        while nodes and nodes[0] < _FIRST_LEAF:
            nodes = [child for each in nodes for child in children(each) if child in self._counts]
        return [log for leaf in nodes for log in self._leaves[leaf]]

    def _refresh(self) -> None:
        for log in self._stale:
            name = log[0] + log[1]
            node = _FIRST_LEAF + crc32(name) % _FIRST_LEAF
            held = encode(self.log_ids[log[0]][log[1]].runs)
            digest = int.from_bytes(blake2b(name + held, digest_size=8).digest()) >> 2
            before = self._leaves[node].get(log)
            self._leaves[node][log] = digest
            while node:
                self._digests[node] ^= digest ^ (before or 0)
                self._counts[node] += before is None
                node //= 16
        self._stale.clear()

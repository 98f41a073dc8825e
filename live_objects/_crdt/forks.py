"""The places in a text's history where two writers went on without seeing each other.

Everybody who types at once makes forks all the time. Two kinds are worth reading: those whose
writers were out of each other's reach, and those in which both deleted at about the same place.
All is worked out from the history, so every laptop finds the same, however late it looks.
"""

from __future__ import annotations

import asyncio
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

from loro import ID, Frontiers, IdSpan, LoroDoc, VersionVector

from .authors import Authors
from .documents import guarded

MOST_FORKS = 200
_MOST_HEADS = 8
_NEAR = 40  # characters: longer than any word
_CHANGES_A_TURN = 200

Heads = tuple[tuple[int, int], ...]
"""The newest operations of a version, each as its peer and counter."""


def company_label(members: Iterable[bytes]) -> str:
    """Who is in reach, in few enough bytes to go in a commit's message."""
    return ",".join(sorted({member[:3].hex() for member in members}))


@dataclass(frozen=True)
class Fork:
    sides: tuple[tuple[int, int], tuple[int, int]]
    merged: Heads
    apart: bool


class _Deletion(NamedTuple):
    low: int
    high: int
    anothers: bool


class Forks:
    def __init__(self, document: LoroDoc, authors: Authors, name: str) -> None:
        self._document, self._authors, self._container = document, authors, f"cid:root-{name}:Text"
        self._read: dict[int, int] = {}
        self._company: dict[int, list[tuple[int, str]]] = {}
        self._unjudged: dict[Heads, int] = {}
        self._found: dict[Fork, int] = {}

    async def find(self) -> list[Fork]:
        """Newest first. Each call reads only what has been added since the last."""
        document = self._document
        document.commit()
        ends, latest = document.state_vv.to_spans().inner(), _heads(document.state_frontiers)
        if len(ends) < 2:
            return []
        for count, _ in enumerate(self._catch_up(ends), 1):
            if not count % _CHANGES_A_TURN:
                await asyncio.sleep(0)
        found = sorted(self._found, key=lambda fork: (-self._found[fork], fork.merged, fork.sides))
        return [*self._judge(latest), *found][:MOST_FORKS]

    def _catch_up(self, ends: dict[int, tuple[int, int]]) -> Iterator[None]:
        for peer, (_, end) in ends.items():
            while (at := self._read.get(peer, 0)) < end:
                change = self._document.get_change(ID(peer, at))
                assert change is not None
                self._read[peer] = change.id.counter + change.len
                if change.id.counter == at:  # or else it has only grown
                    _, labelled, company = (change.message or "").partition(" ")
                    if labelled:
                        self._company.setdefault(peer, []).append((at, company))
                    if len(heads := _heads(change.deps)) > 1:
                        self._unjudged[heads] = change.lamport
                yield
        while self._unjudged:
            heads, lamport = self._unjudged.popitem()
            self._found.update(dict.fromkeys(self._judge(heads), lamport))
            yield

    def _judge(self, heads: Heads) -> Iterator[Fork]:
        for sides in combinations(heads[:_MOST_HEADS], 2):
            one, other = (version_at(self._document, [side]) for side in sides)
            ours, theirs = one.sub_iter(other), other.sub_iter(one)
            pairs = product(ours, theirs)
            apart = any(self._missed(a, b.peer) or self._missed(b, a.peer) for a, b in pairs)
            if apart or self._deleted_nearby(*sorted((ours, theirs), key=_length)):
                yield Fork(sides, heads, apart)

    def _missed(self, span: IdSpan, peer: int) -> bool:
        """Whether a peer's member was out of reach for any of these operations."""
        member, labels = self._authors.member(peer), self._company.get(span.peer, [])
        if member is None or member == self._authors.member(span.peer):
            return False
        first, last = (
            bisect_right(labels, at, key=lambda label: label[0])
            for at in (span.counter.start, span.counter.end - 1)
        )
        held = labels[max(first - 1, 0) : last]
        return any(company_label([member]) not in company for _, company in held)

    def _deleted_nearby(self, ours: list[IdSpan], theirs: list[IdSpan]) -> bool:
        """Two who each take back their own letters are only typing."""
        if not (one := self._deletion(ours)) or not (other := self._deletion(theirs)):
            return False
        near = _NEAR + _length(ours) + _length(theirs)  # a side's own edits move its positions
        gap = max(one.low, other.low) - min(one.high, other.high)
        return gap <= near and (one.anothers or other.anothers)

    def _deletion(self, spans: list[IdSpan]) -> _Deletion | None:
        """All that some operations deleted from the text, as one."""
        deletions: list[tuple[int, dict[str, Any]]] = [
            (span.peer, operation["content"])
            for span in spans
            for change in json.loads(guarded(self._document.export_json_in_id_span, span))
            for operation in change["ops"]
            if (operation["container"], operation["content"]["type"]) == (self._container, "delete")
        ]
        if not deletions:
            return None
        places = [each["pos"] for _, each in deletions]
        anothers = any(not each["start_id"].endswith(f"@{peer}") for peer, each in deletions)
        return _Deletion(min(places), max(places), anothers)


def version_at(document: LoroDoc, heads: Iterable[tuple[int, int]]) -> VersionVector:
    version = guarded(document.frontiers_to_vv, Frontiers.from_ids([ID(*each) for each in heads]))
    assert version is not None
    return version


def _heads(frontiers: Frontiers) -> Heads:
    """loro lets them be read only as text."""
    pairs = re.findall(r"(\d+)@(\d+)", str(frontiers))
    return tuple(sorted((int(peer), int(counter)) for counter, peer in pairs))


def _length(spans: list[IdSpan]) -> int:
    return sum(span.counter.end - span.counter.start for span in spans)

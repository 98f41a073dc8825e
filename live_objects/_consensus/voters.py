"""Who should vote: the editors who are around, so that those at home do not block the rest.

This is only a wish. It takes effect as a command, which the present voters must agree to.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from live_objects import _limits as limits
from live_objects._storage.entries import member_of

from .paxos import is_quorum

AWAY_S = 60.0  # a pause or a walk out of range changes nothing
SETTLED_S = 3.0  # nor does a command that runs for a moment
FEWEST = 3  # absence never shrinks the voters below this, so any one of them can be spared


class Reachability:
    """How long each voter, or would-be voter, has been in reach or out of it."""

    def __init__(self) -> None:
        self._here_since: dict[bytes, float] = {}
        self._away_since: dict[bytes, float] = {}

    def note(self, now: float, voters: Sequence[bytes], present: Collection[bytes]) -> None:
        self._here_since = {each: self._here_since.get(each, now) for each in present}
        # To a minority everybody seems away, which says nothing about them.
        judged = voters if is_quorum(present, voters) else ()
        away = (each for each in judged if each not in present)
        self._away_since = {each: self._away_since.get(each, now) for each in away}

    def settled(self, now: float) -> list[bytes]:
        return [each for each, since in self._here_since.items() if now - since >= SETTLED_S]

    def gone(self, now: float) -> list[bytes]:
        return [each for each, since in self._away_since.items() if now - since >= AWAY_S]


def wanted(
    voters: Sequence[bytes],
    present: Collection[bytes],
    candidates: Sequence[bytes],
    gone: Sequence[bytes],
    may_vote: Callable[[bytes], bool],
) -> list[bytes]:
    """One vote a member: a copy of a profile gets it only while the original is out of reach."""
    chosen = {member_of(each): each for each in voters if may_vote(member_of(each))}
    for candidate in candidates:
        if may_vote(member_of(candidate)) and chosen.get(member_of(candidate)) not in present:
            chosen[member_of(candidate)] = candidate
    result = list(chosen.values())
    for each in gone:
        # Of two, the one who stays can do alone all that both could do together.
        if each in result and (len(result) > FEWEST or (len(result) == 2 and each in present)):
            result.remove(each)
    del result[limits.VOTERS :]
    return result if is_quorum(present, result) else list(voters)

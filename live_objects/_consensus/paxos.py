"""Paxos (Lamport's synod) for one slot of the order.

A proposer has a majority promise to ignore lower ballots. It must then propose the command of the
highest ballot that any of them accepted, and its own only if there is none. Any two majorities
share a voter, so once a majority has accepted a command, no later ballot can carry another.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .records import NO_BALLOT, AcceptorState, Command, Motion, Vote, VoteReply


def is_quorum(some: Iterable[bytes], voters: Collection[bytes]) -> bool:
    return 2 * len(set(some).intersection(voters)) > len(voters)


def cast(
    ledger: AcceptorState, motion: Motion, floor: int
) -> tuple[AcceptorState, bool, Vote | None]:
    """A voter's next ledger, which must reach its disk first, whether it agrees, and its vote."""
    floor = max(floor, ledger.floor)
    if motion.slot < floor:
        return ledger, False, None
    vote = ledger.votes.get(motion.slot, Vote())
    if motion.binding and motion.ballot >= vote.promised:
        vote = Vote(motion.ballot, motion.ballot, motion.command)
    elif not motion.binding and motion.ballot > vote.promised:
        vote = Vote(motion.ballot, vote.accepted, vote.command)
    else:
        return ledger, False, vote
    open_votes = {slot: each for slot, each in ledger.votes.items() if slot >= floor}
    return AcceptorState(floor, {**open_votes, motion.slot: vote}), True, vote


class Poll:
    """The answers to one motion."""

    def __init__(self, voters: Collection[bytes], asked: Iterable[bytes]) -> None:
        self._voters, self._awaited = voters, set(asked)
        self._granted: dict[bytes, Vote] = {}
        self.highest_round = 0

    def count(self, voter: bytes, answer: VoteReply | None) -> None:
        self._awaited.discard(voter)
        if answer and answer.vote and answer.voter == voter:
            self.highest_round = max(self.highest_round, answer.vote.promised[0])
            if answer.granted:
                self._granted[voter] = answer.vote

    @property
    def carried(self) -> bool:
        return is_quorum(self._granted, self._voters)

    @property
    def over(self) -> bool:
        return self.carried or not is_quorum([*self._granted, *self._awaited], self._voters)

    def bound_to(self, own: Command | None) -> Command | None:
        """What a proposer with these promises has to propose."""
        latest = max(self._granted.values(), key=lambda vote: vote.accepted)
        return own if latest.accepted == NO_BALLOT else latest.command

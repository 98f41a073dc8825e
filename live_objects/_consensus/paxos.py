"""Paxos (Lamport's synod) for one slot of the order.

A proposer has a quorum promise to ignore lower ballots. It must then propose the command of the
highest ballot that any of them accepted, and its own only if there is none. A quorum is a
majority, so any two share a voter, and once one has accepted a command, no later ballot can carry
another.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .records import NO_BALLOT, Accept, AcceptorState, Command, Prepare, Proposal, Vote, VoteReply


def is_quorum(some: Iterable[bytes], voters: Collection[bytes]) -> bool:
    return 2 * len(set(some).intersection(voters)) > len(voters)


def cast(
    state: AcceptorState, proposal: Proposal, floor: int
) -> tuple[AcceptorState, bool, Vote | None]:
    """A voter's next state, which must reach its disk first, whether it agrees, and its vote."""
    floor = max(floor, state.floor)
    if proposal.slot < floor:
        return state, False, None
    vote = state.votes.get(proposal.slot, Vote())
    if isinstance(proposal, Accept) and proposal.ballot >= vote.promised:
        vote = Vote(proposal.ballot, proposal.ballot, proposal.command)
    elif isinstance(proposal, Prepare) and proposal.ballot > vote.promised:
        vote = Vote(proposal.ballot, vote.accepted, vote.command)
    else:
        return state, False, vote
    open_votes = {slot: each for slot, each in state.votes.items() if slot >= floor}
    return AcceptorState(floor, {**open_votes, proposal.slot: vote}), True, vote


class Poll:
    """The answers to one proposal."""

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

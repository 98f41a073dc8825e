"""What the agreed guarantee sends and stores."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._encoding import Count, Id8, Id12, Id16, Packed, Rpc, Signature, decode
from live_objects._errors import Malformed

Voter = Id16
"""A member's id, then a token for the one disk that keeps its promises."""
Voters = Annotated[list[Voter], Meta(min_length=1, max_length=limits.VOTERS)]

Ballot = tuple[Count, bytes]
"""A round, and the id of the peer that called it."""
NO_BALLOT: Ballot = (0, b"")

NEW_VOTERS = ""
"""The `part` of a command whose body is the voters of the slots after it."""


class Command(Packed, frozen=True):
    """Signed by its member, since another peer may be the one that gets it decided."""

    member: Id8
    nonce: Id8
    as_owner: bool
    time_us: Annotated[int, Meta(gt=-(1 << 55), lt=1 << 55)]
    part: Annotated[str, Meta(max_length=limits.NAME_CHARS)]
    body: Annotated[bytes, Meta(max_length=limits.COMMAND_BYTES)]
    signature: Signature

    @property
    def id(self) -> bytes:
        return self.member + self.nonce

    @property
    def new_voters(self) -> list[bytes]:
        """Empty unless it soundly names the voters of the slots after it."""
        try:
            return decode(self.body, Voters) if self.part == NEW_VOTERS else []
        except Malformed:
            return []


class Start(Packed, frozen=True, tag=0):
    """Opens an epoch: an object's first, or a takeover that keeps so many slots of another."""

    nonce: Id8
    voters: Voters
    takeover: bool = False
    parent: Id16 | None = None
    kept: Count = 0


class Decided(Packed, frozen=True, tag=1):
    epoch: Id16
    slot: Count
    command: Command | None
    """None closes a slot that a proposer left half done."""


class WhichVoter(Rpc, frozen=True, tag="paxos.voter"):
    """Tell me your profile's token."""


class Proposal(Rpc, frozen=True):
    object: Id12
    epoch: Id16
    slot: Count
    ballot: Ballot


class Prepare(Proposal, frozen=True, tag="paxos.prepare"):
    """Phase 1: promise to ignore lower ballots, and say what you have accepted."""


class Accept(Proposal, frozen=True, tag="paxos.accept"):
    """Phase 2: accept this command, unless you have promised a higher ballot."""

    command: Command | None


class Vote(Packed, frozen=True):
    """What one voter remembers of one slot."""

    promised: Ballot = NO_BALLOT
    accepted: Ballot = NO_BALLOT
    command: Command | None = None


class AcceptorState(Packed, frozen=True):
    """One voter's votes in one epoch. The slots below `floor` are decided, and on its disk."""

    floor: Count
    votes: dict[Count, Vote]


class VoteReply(Packed, frozen=True):
    voter: Voter
    granted: bool
    vote: Vote | None = None
    """None if the voter is at another place in the order."""

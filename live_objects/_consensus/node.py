"""One peer's share in one object's order: it proposes, votes, and keeps the voters up to date."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from random import Random
from typing import Any, Protocol, TypeVar

from live_objects._callbacks import Signal, wait_for_event
from live_objects._encoding import encode
from live_objects._errors import MusterError, NoMajority, Undecided
from live_objects._storage.entries import member_of

from . import paxos, voters
from .order import Order, Place
from .paxos import Poll, is_quorum
from .records import (
    NEW_VOTERS,
    NO_BALLOT,
    Accept,
    AcceptorState,
    Command,
    Decided,
    Prepare,
    Proposal,
    Start,
    VoteReply,
)

T = TypeVar("T")

PATIENCE_S = 10.0
POLL_S = 3.0
BACK_OFF_S = 0.02
TICK_S = 1.0
OPEN_SLOTS = 64  # how far beyond what it knows a voter will vote
_LAST_ROUND = 1 << 61


class World(Protocol):
    """All that a node needs of the network, the disk and the roster."""

    object: bytes
    peer: bytes
    chance: Random

    @property
    def voter(self) -> bytes | None:
        """This disk's vote. None if it cannot be saved, or its member was removed."""

    def present(self) -> Sequence[bytes]:
        """The votes in reach, this one included."""

    def may_vote(self, member: bytes) -> bool:
        """A voter that no longer may still does, until the others agree to go on without it."""

    async def look_around(self) -> None:
        """Return when the peers nearby have had time to show up."""

    async def ask(self, voter: bytes, proposal: Proposal) -> VoteReply | None: ...

    async def amend(
        self, epoch: bytes, change: Callable[[AcceptorState], tuple[AcceptorState, T]]
    ) -> T:
        """Change a state durably, and atomically among the processes of this profile."""

    def sign(self, part: str, body: bytes) -> Command: ...

    def is_sound(self, command: Command) -> bool: ...

    def publish(self, record: Start | Decided) -> None:
        """Write an entry, which reaches this node before the call returns."""

    def saving(self) -> Callable[[], bool]:
        """Gives a test of whether the entries held now have reached the disk."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> Any: ...


class PaxosNode:
    def __init__(self, order: Order, world: World) -> None:
        self.order, self._world = order, world
        self.changed: Signal[[]] = Signal()
        self._loop = asyncio.get_running_loop()
        self._turn = asyncio.Lock()
        self._moved, self._woken = asyncio.Event(), asyncio.Event()
        self._reachability = voters.Reachability()
        self._offered: tuple[Command | None, Place] | None = None
        """Our last command to be put to the vote. They take turns, so no other is in doubt."""
        self._unfinished: tuple[Place, float] | None = None
        self._saving = order.place, world.saving()
        self._saved: Place = (b"", 0)
        self._leaving = False
        self.sign, self.present, self.look_around = world.sign, world.present, world.look_around

    @property
    def available(self) -> bool:
        return is_quorum(self._world.present(), self.order.voters)

    def learn(self) -> None:
        """Call after adding to the order."""
        electorate = self.order.voters
        if self.order.advance():
            self._moved.set()
            if self.order.voters != electorate:
                self._woken.set()
            self.changed.notify()

    def wake(self) -> None:
        """Call when those in reach, or their roles, have changed."""
        self._woken.set()
        self.changed.notify()

    def start(self, *, takeover: bool) -> None:
        """Open the first epoch with this vote alone, or take over with all those in reach."""
        world, (epoch, slot) = self._world, self.order.place
        if (voter := world.voter) is None:
            raise MusterError("This laptop cannot save a vote. Check that its disk has space.")
        present = world.present() if takeover else [voter]
        chosen = voters.wanted([], present, present, [], world.may_vote)
        world.publish(Start(world.chance.randbytes(8), chosen, takeover, epoch or None, slot))
        self._woken.set()

    async def decide(self, command: Command) -> None:
        """Return once the command is in the order."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S), self._turn:
                if not self.available:
                    await self.look_around()
                while command.id not in self.order.positions and self.available:
                    await self._fill_slot(command)
        if command.id not in self.order.positions:
            raise Undecided if self._offered == (command, self.order.place) else NoMajority

    async def vote(self, proposal: Proposal) -> VoteReply | None:
        world, (epoch, slot) = self._world, self.order.place
        if (voter := world.voter) is None:
            return None
        in_step = proposal.epoch == epoch and slot <= proposal.slot < slot + OPEN_SLOTS
        command = proposal.command if isinstance(proposal, Accept) else None
        if not in_step or (command and not world.is_sound(command)):
            return VoteReply(voter, False)
        # A vote may be forgotten only once the decision that it led to is on this disk.
        if self._saving[1]():
            self._saved, self._saving = self._saving[0], (self.order.place, world.saving())
        floor = self._saved[1] if self._saved[0] == epoch else 0

        def change(state: AcceptorState) -> tuple[AcceptorState, VoteReply]:
            state, granted, vote = paxos.cast(state, proposal, floor)
            return state, VoteReply(voter, granted, vote)

        answer = await world.amend(epoch, change)
        if answer.granted and isinstance(proposal, Accept):
            self._unfinished = (epoch, proposal.slot), self._loop.time()
            self._woken.set()
        return answer

    async def run(self) -> None:
        """Keep the voters up to date, and finish what a proposer left half done."""
        recalled, due_since = None, None
        while not self._leaving:
            with suppress(MusterError, TimeoutError):  # the disk reports its own trouble
                if recalled is None and self._is_steward:
                    recalled = await self._recall()
                now, present = self._loop.time(), self._world.present()
                self._reachability.note(now, self.order.voters, present)
                if not (self._is_steward and self._has_chore(now)):
                    due_since = None
                else:
                    # The voters step in one after another, so that one usually does it alone.
                    due_since = now if due_since is None else due_since
                    ahead = [each for each in self.order.voters if each in present]
                    turn = [*ahead, self._world.voter].index(self._world.voter)
                    if now - due_since >= TICK_S * turn:
                        await self._do_chore()
            await wait_for_event(self._woken, TICK_S if self._may_need_care else None)

    async def leave(self, *, resign: bool) -> None:
        """Before quitting: give those who stay their votes, and perhaps give up this one."""
        self._leaving = True
        world = self._world
        async with self._turn:
            while world.voter and self._is_steward and self.available:
                present, gone = world.present(), [world.voter] if resign else []
                chosen = voters.wanted(self.order.voters, present, present, gone, world.may_vote)
                if chosen == self.order.voters:
                    return
                await self._reconfigure(chosen)

    @property
    def _is_steward(self) -> bool:
        """Each voter that may still write is one. If none may, any editor is."""
        world, electorate = self._world, self.order.voters
        if (voter := world.voter) is None or not electorate or not world.may_vote(member_of(voter)):
            return False
        return voter in electorate or not any(world.may_vote(member_of(v)) for v in electorate)

    @property
    def _may_need_care(self) -> bool:
        """Whether the mere passing of time could bring a chore."""
        world, order = self._world, self.order
        if not (self._is_steward and self.available):
            return False
        epoch, slot = self._unfinished[0] if self._unfinished else (None, 0)
        if epoch == order.place[0] and slot >= order.place[1]:
            return True
        present = world.present()
        away = [each for each in order.voters if each not in present]
        return voters.wanted(order.voters, present, present, away, world.may_vote) != order.voters

    async def _recall(self) -> bool:
        place = self.order.place
        vote = await self._world.amend(place[0], lambda held: (held, held.votes.get(place[1])))
        if vote and vote.accepted != NO_BALLOT:
            self._unfinished = place, self._loop.time()
        return True

    def _wanted(self, now: float) -> list[bytes]:
        world, order = self._world, self.order
        present = world.present()
        candidates = self._reachability.settled(now) if order.place[1] else present
        candidates = [each for each in candidates if each in present]
        gone = [each for each in self._reachability.gone(now) if each not in present]
        return voters.wanted(order.voters, present, candidates, gone, world.may_vote)

    def _is_stuck(self, now: float) -> bool:
        place, since = self._unfinished or (None, now)
        return place == self.order.place and now - since >= TICK_S

    def _has_chore(self, now: float) -> bool:
        return self.available and (self._is_stuck(now) or self._wanted(now) != self.order.voters)

    async def _do_chore(self) -> None:
        async with self._turn, asyncio.timeout(PATIENCE_S):
            if self._leaving:
                return
            if (chosen := self._wanted(self._loop.time())) != self.order.voters:
                await self._reconfigure(chosen)
            elif self._is_stuck(self._loop.time()):
                await self._fill_slot(None)

    async def _reconfigure(self, chosen: list[bytes]) -> None:
        await self._fill_slot(self._world.sign(NEW_VOTERS, encode(chosen)))

    async def _fill_slot(self, own: Command | None) -> None:
        """Hold ballots until the next slot is decided, for any command, or a majority is lost."""
        world, place, electorate = self._world, self.order.place, self.order.voters
        number = attempts = 0
        while self.order.place == place and self.available:
            self._moved.clear()
            number, attempts, began = number + 1, attempts + 1, self._loop.time()
            ballot = number, world.peer
            poll = await self._poll(Prepare(world.object, *place, ballot), electorate)
            if poll.carried and self.order.place == place:
                command = poll.bound_to(own)
                if command == own:
                    self._offered = own, place
                self._unfinished = place, self._loop.time()
                self._woken.set()
                poll = await self._poll(Accept(world.object, *place, ballot, command), electorate)
                if poll.carried and self.order.place == place:
                    world.publish(Decided(*place, command))
            number = min(max(number, poll.highest_round), _LAST_ROUND)
            if self.order.place == place:  # give the rival time to finish
                pause_s = min(attempts * max(BACK_OFF_S, 2 * (self._loop.time() - began)), TICK_S)
                await wait_for_event(self._moved, pause_s * world.chance.uniform(1, 2))

    async def _poll(self, proposal: Proposal, electorate: list[bytes]) -> Poll:
        world, present = self._world, self._world.present()
        asked = [each for each in electorate if each in present]
        poll, over = Poll(electorate, asked), asyncio.Event()

        async def canvass(voter: bytes) -> None:
            answer = None
            with suppress(MusterError):  # a voter that cannot save its vote has none
                mine = voter == world.voter
                answer = await (self.vote(proposal) if mine else world.ask(voter, proposal))
            poll.count(voter, answer)
            if poll.over:
                over.set()

        def stop_if_decided() -> None:
            if self.order.place != (proposal.epoch, proposal.slot):
                over.set()

        for voter in asked:
            world.spawn(canvass(voter))
        unsubscribe = self.changed.add(stop_if_decided)
        try:
            await wait_for_event(over, POLL_S)
        finally:
            unsubscribe()
        return poll

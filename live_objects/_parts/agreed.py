"""A part whose commands take effect in one order on every peer, by a majority's vote."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from live_objects import _limits as limits
from live_objects._callbacks import Unsubscribe, log
from live_objects._consensus.order import EpochStart
from live_objects._consensus.records import Command
from live_objects._encoding import check_shape, decode, encode
from live_objects._errors import LimitExceeded, Malformed, NoMajority, Undecided
from live_objects._roster.membership import Member
from live_objects._storage.entries import member_of

from .part import Part

C = TypeVar("C")
S = TypeVar("S")


@dataclass(frozen=True)
class Step(Generic[C]):
    command: C | None
    """None where an owner took over."""
    member: Member
    time: float
    """On the team's clock. To be shown, never to be sorted by."""
    changed: bool = True
    """False if `apply` gave back the state that it was given."""


class Agreed(Part, Generic[C, S]):
    """A state that changes only by commands, which are of one type, as a `Log`'s values are.

    `apply(state, command, member)` returns the next state, and leaves the old one as it was. Every
    peer must get the same result, so of the member it may use only `id` and `role`.
    """

    def __init__(self, of: type[C], *, start: S, apply: Callable[[S, C, Member], S]) -> None:
        self._of, self._first, self._apply = of, start, apply

    @property
    def state(self) -> S:
        """After the agreed commands that have reached this peer."""
        self._keep_up()
        return self._state

    @property
    def likely(self) -> S:
        """The state as it will be if this process's pending commands come next."""
        state = self.state
        for command in self._undecided():
            state = self._after(state, command)
        return state

    @property
    def pending(self) -> list[C]:
        return [decode(command.body, self._of) for command in self._undecided()]

    @property
    def steps(self) -> list[Step[C]]:
        self._keep_up()
        return [self._step(*each) for each in self._steps]

    @property
    def voters(self) -> list[Member]:
        membership = self._binding.membership
        return [membership.member(member_of(each)) for each in self._node.order.voters]

    @property
    def available(self) -> bool:
        """Whether a majority of the voters is in reach."""
        return self._node.available

    @property
    def shortfall(self) -> str:
        """Why there is no majority, in words for the user."""
        voters, present = self._node.order.voters, self._node.present()
        if not voters:
            return "The list of voters has not reached this laptop."
        if self.available:
            return "The voters did not answer in time."
        pairs = zip(self.voters, voters, strict=True)
        away = ", ".join(
            member.name + " (removed)" * member.removed
            for member, voter in pairs
            if voter not in present
        )
        return f"It takes {len(voters) // 2 + 1} of {len(voters)} voters. Out of reach: {away}."

    async def propose(self, command: C) -> S:
        """Have a command agreed, and return the state just after it.

        Raises `NoMajority` if it had no effect, and `Undecided` if it may yet have one.
        """
        self._binding.require()
        body = encode(command)
        if len(body) > limits.COMMAND_BYTES:
            raise LimitExceeded(f"A command can be at most {limits.COMMAND_BYTES >> 10} KB.")
        if len(self._pending) >= limits.PENDING_COMMANDS:
            raise LimitExceeded(f"At most {limits.PENDING_COMMANDS} commands can be pending.")
        check_shape(body, self._of)
        signed = self._node.sign(self._name, body)
        self._pending[signed.id] = signed
        self._changed(local=True)
        try:
            await self._node.decide(signed)
            self._keep_up()
            return self._results[signed.id]
        except NoMajority:
            raise NoMajority(f"{self.shortfall} Wait, or have an owner take over.") from None
        except Undecided:
            raise Undecided(
                "The other voters went out of reach before they answered. It may or may not have "
                "gone through, and will show once they are back."
            ) from None
        finally:
            del self._pending[signed.id]
            self._results.pop(signed.id, None)
            self._changed(local=True)

    async def take_over(self) -> None:
        """As an owner, go on without a majority: the editors in reach become the voters.

        It is logged. Whatever the other voters agree, that this peer has not seen, is withdrawn.
        """
        self._binding.require()
        self._binding.membership.require("owner", "take over")
        await self._node.look_around()
        self._node.start(takeover=True)
        await self._binding.replica.saved()

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        """Be told when the state, the pending commands, the voters or their reach may differ."""
        return self._subscribers.add(callback)

    def _start(self) -> None:
        binding = self._binding
        self._pending: dict[bytes, Command] = {}
        self._results: dict[bytes, S] = {}
        self._node = binding.paxos_node()
        self._source: list[Command | EpochStart] | None = None
        self._announced = self._node.order.place
        self._told = self._node.order.steps, len(self._node.order.steps)
        if binding.live:
            self._node.changed.add(self._changed)
            listing = binding.listing
            made_here = listing and listing.created and listing.created[1] == binding.replica.writer
            if made_here and not self._node.order.voters:
                self._node.start(takeover=False)

    def _changed(self, local: bool = False) -> None:
        self._subscribers.notify()
        order = self._node.order
        if local or order.place != self._announced:
            self._announced = order.place
            (source, told), self._told = self._told, (order.steps, len(order.steps))
            news = order.steps[told:] if source is order.steps else []
            ours = [isinstance(step, Command) and step.id in self._pending for step in news]
            if local or any(ours):
                self._binding.announce(self._name, True, None)
            authors = [step.member for step, own in zip(news, ours, strict=True) if not own]
            for author in dict.fromkeys(authors if news or local else [None]):
                self._binding.announce(self._name, False, author)

    def _undecided(self) -> list[Command]:
        decided = self._node.order.positions
        return [command for name, command in self._pending.items() if name not in decided]

    def _keep_up(self) -> None:
        source = self._node.order.steps
        if source is not self._source:
            self._source, self._applied, self._state = source, 0, self._first
            self._steps: list[tuple[Command | EpochStart, C | None, bool]] = []
        for step in source[self._applied :]:
            if isinstance(step, EpochStart):
                self._steps.append((step, None, True))
            elif step.part == self._name:
                before, self._state = self._state, self._after(self._state, step)
                with suppress(Malformed):
                    command = decode(step.body, self._of)
                    self._steps.append((step, command, self._state is not before))
                if step.id in self._pending:
                    self._results[step.id] = self._state
        self._applied = len(source)

    def _step(self, step: Command | EpochStart, command: C | None, changed: bool) -> Step[C]:
        replica, timekeeper = self._binding.replica, self._binding.timekeeper
        nonce = step.start.nonce if isinstance(step, EpochStart) else step.nonce
        lamport = self._node.order.lamports.get(nonce, replica.clock)
        time = timekeeper.time_of(step.member, lamport, step.time_us / 1e6)
        return Step(command, replica.membership.author(step.member, lamport), time, changed)

    def _after(self, state: S, command: Command) -> S:
        """A command that cannot be read or applied changes nothing, on every peer alike."""
        member = self._binding.membership.member(command.member)
        as_then = replace(member, role="owner" if command.as_owner else "editor", removed=False)
        try:
            return self._apply(state, decode(command.body, self._of), as_then)
        except Malformed:
            self._binding.replica.refused["malformed command"] += 1
        except Exception:
            log.exception("The part %s failed to apply a command", self._name)
        return state

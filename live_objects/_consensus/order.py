"""An object's agreed order, from its starts and decisions: the same in any order of arrival.

The voters of a slot follow from the slots before it, and a slot is proposed only once those are
known. So every proposer of a slot counts the same majority, whatever the change of voters.

A takeover starts a new epoch from what its owner had seen. It outranks the epoch that it left,
whose later decisions are void.
"""

from __future__ import annotations

from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

from live_objects._encoding import encode

from .records import Command, Decided, Start

Place = tuple[bytes, int]
"""An epoch, and a slot in it."""


class EpochStart(NamedTuple):
    member: bytes
    time_us: int
    start: Start


class Order:
    def __init__(
        self, may_open: Callable[[EpochStart], bool], is_sound: Callable[[Command, bytes], bool]
    ) -> None:
        """`is_sound` takes a command, and the member who wrote it down as decided."""
        self._may_open, self._is_sound = may_open, is_sound
        self._openings: dict[bytes, EpochStart] = {}
        self._decided: dict[Place, Command | None] = {}
        self._doubted: list[tuple[bytes, Decided]] = []
        self._stale = False
        self._awaited: set[Place] = set()
        """For each takeover that cannot be followed yet, a decision that it lacks."""
        self.place: Place = (b"", 0)
        """The first slot that is not known to be decided. No epoch until a start has arrived."""
        self.voters: list[bytes] = []
        self.steps: list[Command | EpochStart] = []
        """Commands and takeovers. It only grows, until a takeover replaces the list itself."""
        self.positions: dict[bytes, int] = {}
        """Where each command is in `steps`."""
        self.lamports: dict[bytes, int] = {}
        """By nonce, the Lamport time at which each command or start was first written down."""

    def add(self, member: bytes, time_us: int, record: Start | Decided) -> None:
        """Call `advance` after a batch of these."""
        if isinstance(record, Start):
            epoch = blake2b(encode((member, time_us, record)), digest_size=16).digest()
            self._openings[epoch] = EpochStart(member, time_us, record)
            self._stale = True
            return
        place, command = (record.epoch, record.slot), record.command
        if place in self._decided and self._decided[place] == command:
            return
        if command and not self._is_sound(command, member):
            self._doubted.append((member, record))
        elif place not in self._decided:
            self._decided[place] = command
            self._stale |= place in self._awaited
        elif encode(command) < encode(self._decided[place]):
            # Only a voter that lied or forgot can cause this. Peers must still end up alike.
            self._decided[place], self._stale = command, True

    def reconsider(self) -> None:
        """The roster or the list of objects has changed, and may vouch for more."""
        doubted, self._doubted, self._stale = self._doubted, [], True
        for member, record in doubted:
            self.add(member, 0, record)

    def advance(self) -> bool:
        """Take in what was added. Returns whether anything changed."""
        place, steps = self.place, self.steps
        if self._stale:
            self._stale = False
            self._rebuild()
        self._follow(None)
        if self.steps is not steps and self.steps[: len(steps)] == steps:
            steps.extend(self.steps[len(steps) :])
            self.steps = steps
        return self.place != place or self.steps is not steps

    def _rebuild(self) -> None:
        self.place, self.voters, self.steps, self.positions = (b"", 0), [], [], {}
        for epoch in self._lineage():
            opening = self._openings[epoch]
            self._follow(opening.start.kept)
            self.place, self.voters = (epoch, 0), list(dict.fromkeys(opening.start.voters))
            if opening.start.takeover:
                self.steps.append(opening)

    def _lineage(self) -> list[bytes]:
        """The epochs that lead to the one with most takeovers, of those that are wholly held."""
        children: dict[bytes | None, list[bytes]] = {}
        self._awaited = set()
        for epoch, opening in self._openings.items():
            if self._may_open(opening):
                kept = ((opening.start.parent or b"", slot) for slot in range(opening.start.kept))
                if lacking := next((each for each in kept if each not in self._decided), None):
                    self._awaited.add(lacking)
                else:
                    children.setdefault(opening.start.parent, []).append(epoch)
        ranks: list[tuple[int, int, bytes]] = []
        waiting = [(0, epoch) for epoch in children.get(None, ())]
        while waiting:
            takeovers, epoch = waiting.pop()
            start = self._openings[epoch].start
            ranks.append((takeovers + start.takeover, start.kept, epoch))
            waiting += [(takeovers + start.takeover, child) for child in children.get(epoch, ())]
        lineage, last = [], max(ranks)[2] if ranks else None
        while last:
            lineage.append(last)
            last = self._openings[last].start.parent
        return lineage[::-1]

    def _follow(self, until: int | None) -> None:
        while self.place in self._decided and self.place[1] != until:
            command = self._decided[self.place]
            self.place = self.place[0], self.place[1] + 1
            if command and command.id not in self.positions:
                self.positions[command.id] = len(self.steps)
                self.steps.append(command)
                if voters := command.new_voters:
                    self.voters = list(dict.fromkeys(voters))

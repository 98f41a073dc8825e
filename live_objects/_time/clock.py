"""The team's clock: laptops in reach agree on it, and no step of a wall clock changes an age.

A laptop carries the base time on its steady clock, and writes a new offset when its wall clock
steps. Only across a reboot must it believe the wall clock, and it remembers that stretch as a
*gap* until another laptop bears it out. Till then, a step of the wall clock measures the gap anew.
When two meet and differ, the one with less ground for its time follows the other (Cristian's
algorithm), and corrects what it stamped since the gap.
"""

from __future__ import annotations

import asyncio
import itertools
import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import structs

from live_objects._callbacks import Signal, Tasks, Unsubscribe
from live_objects._encoding import Packed, Rpc, encode
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.entries import BULKY, Entry, Signed, flags_of, member_of, peer_of
from live_objects._storage.replica import Replica, Route
from transport.interface import PeerId

from .memory import DRIFT_S, Memory, shared_out
from .offsets import ALIKE_S, FARTHEST_S, LOG_ID, Offset, Offsets, Seconds

_NOTE = "clock"
TICK_S = 10.0
STEP_S = 0.25  # a wall clock that strays this far from the steady one has stepped
CLOSE_ENOUGH_S = 0.02
SETTLING_S = 30.0  # a writer's correction may be this far behind its first entries
_LOOK_S = 1.0  # the event loop's timers stand still while a laptop sleeps
_ROUNDING_S = 1e-6  # so that `now` has surely reached a time that was slept until
_TICKS_A_NOTE = 30
_UNSAVED_LAMPORTS = 1 << 12  # more than go by between sending an entry and saving it


class WhatTime(Rpc, frozen=True, tag="time"):
    pass


class _Time(Packed, frozen=True):
    base: Seconds
    moved_s: Seconds
    was_set: bool
    has_gaps: bool
    rebooted: bool
    behind: bool
    """Whether its wall clock is known to be wrong, so that it can bear nobody out."""

    @property
    def doubts(self) -> tuple[bool, bool, bool]:
        """The gravest first. Of two laptops that differ, the one with more follows the other."""
        return not self.was_set, self.has_gaps, self.rebooted


class Clock:
    """`team.clock`. Times are seconds since 1970."""

    def __init__(self, keeper: Timekeeper) -> None:
        self._keeper = keeper

    def now(self) -> float:
        return self._keeper.now()

    @property
    def error_s(self) -> float | None:
        """How far `now` was from a teammate's at most, when last compared. None until then."""
        return self._keeper.error_s

    def wall_s(self) -> float:
        """This laptop's own wall clock, which may be wrong."""
        return self._keeper.host.wall_s()

    def steady_s(self) -> float:
        """A clock for this laptop alone, which never steps, and goes on while it sleeps."""
        return self._keeper.host.steady_s()

    async def sleep_until(self, time: float) -> None:
        """Return at a time on the team's clock, or on waking if the laptop slept through it."""
        due = time - self._keeper.shift_s
        while (left_s := due - self._keeper.base()) > -_ROUNDING_S:  # noqa: ASYNC110
            await asyncio.sleep(min(max(left_s, 0.001), _LOOK_S))

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        """Be told when a wrong clock is put right, which can change `now` and any record's time."""
        return self._keeper.corrected.add(callback)


class Timekeeper:
    """Keeps `wall + offset == steady + memory.ahead_s`. Both sides are the base time."""

    def __init__(
        self, replica: Replica, sessions: PeerSessions, tasks: Tasks, stored: Sequence[Entry]
    ) -> None:
        self._replica, self._sessions = replica, sessions
        self._tasks, self.host = tasks, replica.host
        self._membership, self._me = replica.membership, replica.membership.me.id
        self.corrected: Signal[[]] = Signal()
        self.comparing = 0
        self.error_s: float | None = None
        self.offsets = Offsets()
        self.offsets.take(stored)
        self._offset_s = self.offsets.latest(self._me)
        last = replica.disk.note(_NOTE, Memory)
        self._memory = self._resumed(last) if last else self._first_memory()
        self._known_at_boot_s = self._offset_at_boot_s()
        self.shift_s = self._agreed_shift_s()
        self._launched = self.host.steady_s()
        self._heard: dict[bytes, tuple[float, float]] = {}
        """When each writer's sensor data first and last arrived, on the steady clock."""
        replica.watch(LOG_ID, self._receive)
        replica.added.add(self._on_entries)
        self._membership.changed.add(self._reshift)
        sessions.serve(WhatTime, self._tell)
        sessions.arrived.add(self._compare_soon)
        behind_s = 0.0 if self._memory is last else self._memory.behind_s
        if behind_s > STEP_S:  # it booted at a time that had already passed, which is no step
            self._write([Offset(replica.clock + 1, self._offset_s + behind_s)])
        self.base()
        self.remember()
        tasks.spawn(self._keep_time())

    def base(self) -> float:
        self._notice_step(self._replica.clock + 1)
        return self.host.wall_s() + self._offset_s

    def now(self) -> float:
        return self.base() + self.shift_s

    def time_of(self, writer: bytes, lamport: int, stamp: float) -> float:
        """The team's time of an entry's stamp."""
        return stamp + self.offsets.at(member_of(writer), lamport) + self.shift_s

    def dating(self) -> Callable[[bytes, int, float], float]:
        """`time_of` as it is now, for another thread."""
        offsets, shift_s = self.offsets.frozen(), self.shift_s
        return lambda writer, at, stamp: stamp + offsets.at(member_of(writer), at) + shift_s

    @property
    def edition(self) -> object:
        """Changes whenever `time_of` may have."""
        return self.offsets.edition, self.shift_s

    def older_than(self, age_s: float) -> Callable[[bytes, int, float], bool]:
        """A test of whether an entry of sensor data is surely that old. In doubt, it is not."""
        now, steady = self.base(), self.host.steady_s()
        before = now - age_s
        for began, ended, _ in reversed(self._memory.gaps):
            if before < ended:
                before -= ended - began

        def is_older(writer: bytes, lamport: int, stamp: float) -> bool:
            first, last = self._heard.get(writer, (-math.inf, self._launched))
            member = member_of(writer)
            alone = member == self._me and member not in self.offsets
            if alone or self.offsets.covers(member, lamport):
                settled = steady - first > SETTLING_S
                return settled and stamp + self.offsets.at(member, lamport) < before
            return steady - last > age_s  # nobody has checked its clock: count from its arrival

        return is_older

    def remember(self, **changes: object) -> None:
        self._memory = structs.replace(self._memory, **changes)
        reached = self.host.steady_s() + self._memory.ahead_s
        self._replica.disk.put_note(_NOTE, structs.replace(self._memory, reached=reached))

    # At launch

    def _first_memory(self) -> Memory:
        """Today's clock says nothing of what an earlier version stamped, so doubt begins now."""
        lamport = self._replica.clock
        memory = self._booted(Memory(first=lamport + 1, was_set=self._me in self.offsets))
        founding = not lamport and list(self._membership.members) == [self._me]
        return structs.replace(memory, gaps=(), rebooted_at=None) if founding else memory

    def _resumed(self, last: Memory) -> Memory:
        # Teammates may hold entries that a power cut took here. No new offset may cover them.
        replica, host = self._replica, self.host
        replica.witness(last.gaps[-1].since - 1 if last.gaps else 0)
        step_s = host.steady_s() + last.ahead_s - host.wall_s() - self._offset_s
        if abs(step_s) > STEP_S:  # as it is after any reboot, when the steady clock starts again
            replica.witness(replica.clock + _UNSAVED_LAMPORTS)
        return last if last.boot and last.boot == host.boot_id() else self._booted(last)

    def _booted(self, last: Memory) -> Memory:
        host, believed = self.host, self.host.wall_s() + self._offset_s
        return last.after_boot(host.boot_id(), believed, host.steady_s(), self._replica.clock + 1)

    # This laptop's offsets, and everybody's

    def _notice_step(self, since: int) -> None:
        steady, memory = self.host.steady_s(), self._memory
        offset_s = steady + memory.ahead_s - self.host.wall_s()
        step_s = self._offset_s - offset_s
        if abs(step_s) <= STEP_S or abs(offset_s) >= FARTHEST_S:
            return
        if self.host.steady_s() - steady >= CLOSE_ENOUGH_S:  # held up between the two readings
            return
        mended, by_s = list[Offset](), 0.0
        if memory.gaps:  # the clock may have been wrong since the boot, and be right now
            self._memory = memory.remeasured(step_s)
            self.remember()
            by_s = self._memory.ahead_s - memory.ahead_s
            # Another process on this laptop may have seen the step first.
            done = abs(self._offset_at_boot_s() - self._known_at_boot_s - by_s) < STEP_S
            if not done:
                mended = self.offsets.moved(self._me, [Offset(memory.gaps[-1].since, by_s)])
        self._write([*mended, Offset(since, offset_s + by_s)])

    def _write(self, offsets: Sequence[Offset]) -> None:
        if self._me not in self.offsets and offsets[0].since > self._memory.first:
            offsets = [Offset(self._memory.first, self._offset_s), *offsets]
        self._offset_s = offsets[-1].seconds
        if not self._replica.closed:
            with self.corrected.held():
                for offset in offsets:
                    self._replica.write(LOG_ID, encode(offset))
        self._known_at_boot_s = self._offset_at_boot_s()

    def _offset_at_boot_s(self) -> float:
        return self.offsets.at(self._me, self._memory.gaps[-1].since) if self._memory.gaps else 0.0

    def _on_entries(self, batch: Sequence[Signed], route: Route) -> None:
        if route == "local":
            self._notice_step(batch[0].entry.clock)
            return
        now = self.host.steady_s()
        for writer in {entry.writer for entry, _ in batch if flags_of(entry.log_id) & BULKY}:
            self._heard[writer] = self._heard.get(writer, (now,))[0], now

    def _receive(self, entries: Sequence[Entry], local: bool) -> None:
        moved_s = self.offsets.take(entries)
        self._reshift(stamps_moved=moved_s > DRIFT_S)
        if moved_s:
            writers = {peer_of(entry.writer) for entry in entries}
            for peer in writers & self._sessions.members.keys():
                self._compare_soon(peer)

    def _reshift(self, *, stamps_moved: bool = False) -> None:
        before, self.shift_s = self.shift_s, self._agreed_shift_s()
        if stamps_moved or before != self.shift_s:  # listeners may read a whole log again
            self.corrected.notify()

    def _agreed_shift_s(self) -> float:
        first, *others = self._membership.roster.state.present() or [self._me]
        return self.offsets.shift_s([first, *(each for each in others if each in self.offsets)])

    # Comparing with teammates

    async def _keep_time(self) -> None:
        chance = random.Random(self.host.random_bytes(16))
        for tick in itertools.count(1):
            await asyncio.sleep(TICK_S)
            self.base()
            if self._sessions.members:
                self._compare_soon(chance.choice(list(self._sessions.members)))
            if tick % _TICKS_A_NOTE == 0:
                self.remember()

    async def _tell(self, _peer: PeerId, _request: WhatTime) -> _Time:
        return self._time()

    def _time(self) -> _Time:
        base, memory = self.base(), self._memory
        doubts = bool(memory.gaps), memory.rebooted_at is not None, memory.behind_s > DRIFT_S
        return _Time(base, memory.moved_s, memory.was_set, *doubts)

    def _compare_soon(self, peer: PeerId) -> None:
        self.comparing += 1
        self._tasks.spawn(self._compare(peer))

    async def _compare(self, peer: PeerId) -> None:
        try:
            with suppress(Unreachable):
                asked = self.host.steady_s()
                theirs = await self._sessions.ask(peer, WhatTime(), _Time)
                if peer in self._sessions.members:
                    self._weigh(peer, theirs, (self.host.steady_s() - asked) / 2)
        finally:
            self.comparing -= 1

    def _weigh(self, peer: PeerId, theirs: _Time, error_s: float) -> None:
        member, ours = self._sessions.members[peer], self._time()
        ahead_s = theirs.base + error_s - ours.base
        # Whether the two would agree had neither followed anybody.
        borne_out = abs(ahead_s - theirs.moved_s + ours.moved_s) + error_s < ALIKE_S
        borne_out &= not (ours.behind or theirs.behind)
        if abs(ahead_s) > error_s + CLOSE_ENOUGH_S:
            joined = list(self._membership.members).index
            our_rank = ours.doubts, joined(self._me), self._sessions.network.peer
            if (theirs.doubts, joined(member), peer) < our_rank:
                # One that has gaps too knows no better than we do about all but our latest.
                self._follow(ahead_s, self._memory.rebooted_at if theirs.has_gaps else None)
                ahead_s = 0.0
            elif abs(ahead_s) > error_s + DRIFT_S:
                return  # it is for the other to follow
        if member == self._me or error_s > DRIFT_S:
            return
        self.error_s = abs(ahead_s) + error_s
        if self._me not in self.offsets:
            self._write([Offset(self._memory.first, self._offset_s)])
        if borne_out and theirs.has_gaps and ours.has_gaps and abs(self._memory.moved_s) > ALIKE_S:
            self._follow(-self._memory.moved_s)  # both had followed a clock that they outvote
        if ours.has_gaps and (borne_out or not theirs.has_gaps):
            self.remember(was_set=True, gaps=(), moved_s=0.0, rebooted_at=None)
        elif not ours.was_set or ours.rebooted:
            self.remember(was_set=True, rebooted_at=None)

    def _follow(self, by_s: float, wrong_since: int | None = None) -> None:
        memory = self._memory
        if abs(self._offset_s + by_s) >= FARTHEST_S or abs(memory.moved_s + by_s) >= FARTHEST_S:
            return
        moves = [Offset(self._replica.clock + 1, by_s)]
        lost_count = not memory.was_set or self._me not in self.offsets
        if memory.gaps and (abs(by_s) > DRIFT_S or lost_count):
            suspects = [gap for gap in memory.gaps if gap.since >= (wrong_since or 0)]
            moves = shared_out(by_s, suspects or memory.gaps)
        offsets = self.offsets.moved(self._me, moves)
        offsets[-1] = Offset(offsets[-1].since, self._offset_s + by_s)
        self._memory = memory.followed(by_s)
        self.remember()
        self._write(offsets)

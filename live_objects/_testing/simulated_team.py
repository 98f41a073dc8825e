"""A whole team on a simulated network, in one process."""

from __future__ import annotations

import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Self

from live_objects._host import Host
from live_objects._plugin.declarations import Plugin
from live_objects._plugin.registry import Plugins
from live_objects._profile.profile import Profile
from live_objects._roster.records import Role
from live_objects._storage.entries import BULKY, QUIET, flags_of, peer_of
from live_objects._team.team import Kind, Team
from transport.simulator import SimulatedLan

_TURNS_TO_REDRAW = 2  # of the event loop, between a change and the views that watch it


class SimulatedTeam:
    """Members with real storage, sync and protocols. `crew[0]` is the owner's `Team`.

    `clock_offsets` puts some members' wall clocks off by so many seconds.
    """

    def __init__(
        self,
        size: int = 2,
        *,
        loss: float = 0.0,
        plugins: Sequence[Plugin] = (),
        seed: int = 0,
        clock_offsets: Mapping[int, float] | None = None,
    ) -> None:
        self._size, self._plugins, self._offsets = size, plugins, dict(clock_offsets or {})
        self._chance = random.Random(seed)
        self._lan = SimulatedLan(seed, loss=loss)
        self._profiles: list[Profile] = []
        self._teams: dict[int, Team] = {}
        self._sides: list[set[int]] = []
        self._slept_s = 0.0
        self._boots: Counter[int] = Counter()

    async def __aenter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="muster-team-")
        self._loop = asyncio.get_running_loop()
        self._epoch = time.time() - self._loop.time()
        try:
            await self._new_profile(self._plugins).create_team("Crew")
            await self.start(0)
            for _ in range(1, self._size):
                await self.join()
            await self.settle()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            while self._teams:
                await self._teams.popitem()[1].close(hand_over=False)
        finally:
            self._folder.cleanup()

    def __getitem__(self, index: int) -> Team:
        return self._teams[index]

    def __iter__(self) -> Iterator[Team]:
        """The members that are running."""
        return iter([self._teams[index] for index in sorted(self._teams)])

    def __len__(self) -> int:
        return len(self._teams)

    async def join(
        self,
        role: Role = "editor",
        plugins: Sequence[Plugin] | None = None,
        *,
        without: Collection[str] = (),
    ) -> Team:
        """Add a member, by a real invite.

        It may have other `plugins` than the rest, and be `without` the plugins of some types.
        """
        invite = await next(iter(self)).invite(role)
        given = self._plugins if plugins is None else plugins
        profile = self._new_profile(
            [p for p in given if all(t.type not in without for t in p.types)]
        )
        for status in profile.plugins.installed() if without else ():
            if any(each in without for each in status.types):
                profile.plugins.enable(status.name, False)
        await profile.join_team(invite)
        return await self.start(len(self._profiles) - 1)

    async def create(self, type: type[Kind], name: str | None = None) -> list[Kind]:
        """Have the first member make an object, and return it as each member has it."""
        made = next(iter(self)).create(type, name or type.label)
        await self.settle()
        return [await team.get(made.id) for team in self]

    def partition(self, *groups: Iterable[int]) -> None:
        """Cut each group of members off from all the others."""
        self._sides = [set(group) for group in groups]
        self._lan.partition(*([f"host{index}" for index in side] for side in self._sides))

    def heal(self) -> None:
        self._sides = []
        self._lan.heal()

    async def settle(self, timeout: float = 120) -> None:
        """Wait until all members who can reach one another hold the same entries."""
        async with asyncio.timeout(timeout):
            while True:
                for team in self:
                    team.flush()
                if all(self._level(one, other) for one, other in self._pairs()):
                    for _ in range(_TURNS_TO_REDRAW):
                        await asyncio.sleep(0)
                    return
                await asyncio.sleep(0.005)

    def wall_s(self) -> float:
        """The simulated time of day, as a laptop whose clock is right has it."""
        return self._epoch + self._loop.time() + self._slept_s

    def step_clock(self, index: int, seconds: float) -> None:
        """Put a member's wall clock forward, or back."""
        self._offsets[index] = self._offsets.get(index, 0) + seconds
        self._lan.host(f"host{index}").clock_offset_s = self._offsets[index]

    async def suspend(self, seconds: float) -> None:
        """Have every laptop sleep: its clocks go on, and its event loop's timers do not."""
        self._slept_s += seconds
        await asyncio.sleep(0)

    async def start(self, index: int, *, rebooted: bool = False) -> Team:
        self._boots[index] += rebooted
        self._teams[index] = await self._profiles[index]._open(None)
        return self._teams[index]

    async def stop(self, index: int) -> None:
        """Save and quit, without waiting to hand over."""
        await self._teams.pop(index).close(hand_over=False)

    async def restart(self, index: int, plugins: Sequence[Plugin] | None = None) -> Team:
        """Quit and open again, perhaps with other plugins. Get its objects afresh afterwards."""
        await self.stop(index)
        if plugins is not None:
            self._profiles[index].plugins = Plugins(self._profiles[index].settings, plugins)
        return await self.start(index)

    def _new_profile(self, plugins: Sequence[Plugin]) -> Profile:
        index = len(self._profiles)
        profile = Profile(Path(self._folder.name, str(index)))
        self._lan.host(f"host{index}").clock_offset_s = self._offsets.get(index, 0)
        profile.settings = {"name": f"Member {index}"}
        profile.plugins = Plugins(profile.settings, plugins)
        profile._host = Host(
            self._lan.opener(f"host{index}"),
            random.Random(self._chance.random()).randbytes,
            lambda: self.wall_s() + self._offsets.get(index, 0),
            lambda: self._loop.time() + self._slept_s - 1e6 * self._boots[index],
            lambda: f"boot {self._boots[index]}",
            simulated=True,
        )
        self._profiles.append(profile)
        return profile

    def _pairs(self) -> Iterator[tuple[Team, Team]]:
        rosters = (team.raw_logs.replica.membership.members for team in self)
        removed = {member for roster in rosters for member in roster.values() if member.removed}
        inside = {index: team for index, team in self._teams.items() if team.me not in removed}
        for one, other in permutations(inside, 2):
            if all((one in side) == (other in side) for side in self._sides):
                yield inside[one], inside[other]

    @staticmethod
    def _level(one: Team, other: Team) -> bool:
        ours, theirs = one.raw_logs.replica, other.raw_logs.replica
        lacking = (
            runs - ours.holdings.of(log_id, writer)
            for log_id, writers in theirs.holdings.log_ids.items()
            for writer, runs in writers.items()
            if not flags_of(log_id) & (QUIET if one.keep_feeds else QUIET | BULKY)
            and ours.welcomes(log_id, writer, theirs.membership.me.id)
        )
        return (
            any(peer.id == peer_of(theirs.writer).hex() for peer in one.peers)
            and ours.membership.roster.digest == theirs.membership.roster.digest
            and not any(lacking)
        )

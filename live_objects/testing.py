"""A kit for testing plugins and scripts: whole teams on a simulated network, in one process."""

from __future__ import annotations

import asyncio
import os
import random
import tempfile
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from transport.simulator import SimulatedLan

from ._callbacks import Subscribers, Unsubscribe
from ._entries import BULKY, QUIET, flags_of
from ._host import Host
from ._object import LiveObject
from ._plugin import Plugin
from ._profile import Profile
from ._registry import Plugins
from ._roster_records import Role
from ._team import Team

__all__ = ["LoneTile", "SimulatedTeam", "until"]

T = TypeVar("T")


async def until(condition: Callable[[], T], timeout: float = 30) -> T:
    """Wait until a condition holds, and return its value."""
    deadline = asyncio.get_running_loop().time() + timeout
    while not (value := condition()):
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(f"the condition was still false after {timeout} s")
        await asyncio.sleep(0.005)
    return value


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

    async def __aenter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="muster-team-")
        self._epoch = time.time() - asyncio.get_running_loop().time()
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
                await self._teams.popitem()[1]._close(hand_over=False)
        finally:
            self._folder.cleanup()

    def __getitem__(self, index: int) -> Team:
        return self._teams[index]

    def __iter__(self) -> Iterator[Team]:
        """The members that are running."""
        return iter([self._teams[index] for index in sorted(self._teams)])

    def __len__(self) -> int:
        return len(self._teams)

    async def join(self, role: Role = "editor", plugins: Sequence[Plugin] | None = None) -> Team:
        """Add a member, by a real invite. It may have other plugins than the rest."""
        invite = await next(iter(self)).invite(role)
        await self._new_profile(self._plugins if plugins is None else plugins).join_team(invite)
        return await self.start(len(self._profiles) - 1)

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
                    team._objects.flush()
                if all(self._level(one, other) for one, other in self._pairs()):
                    return
                await asyncio.sleep(0.005)

    async def start(self, index: int) -> Team:
        self._teams[index] = await self._profiles[index]._start(None, 0, ())
        return self._teams[index]

    async def stop(self, index: int) -> None:
        """Save and quit, without waiting to hand over."""
        await self._teams.pop(index)._close(hand_over=False)

    async def restart(self, index: int) -> Team:
        await self.stop(index)
        return await self.start(index)

    def _new_profile(self, plugins: Sequence[Plugin]) -> Profile:
        index, loop = len(self._profiles), asyncio.get_running_loop()
        profile = Profile(Path(self._folder.name, str(index)))
        self._lan.host(f"host{index}").clock_offset_s = self._offsets.get(index, 0)
        profile.settings = {"name": f"Member {index}"}
        profile.plugins = Plugins(profile.settings, plugins)
        profile._host = Host(
            self._lan.opener(f"host{index}"),
            random.Random(self._chance.random()).randbytes,
            lambda: self._epoch + loop.time() + self._offsets.get(index, 0),
            simulated=True,
        )
        self._profiles.append(profile)
        return profile

    def _pairs(self) -> Iterator[tuple[Team, Team]]:
        removed = {m for team in self for m in team._membership.members.values() if m.removed}
        inside = {index: team for index, team in self._teams.items() if team.me not in removed}
        for one in inside:
            for other in inside:
                if one != other and all((one in side) == (other in side) for side in self._sides):
                    yield inside[one], inside[other]

    @staticmethod
    def _level(one: Team, other: Team) -> bool:
        ours, theirs = one._peer, other._peer
        lacking = (
            runs - ours.replica.holdings.of(lane, writer)
            for lane, writers in theirs.replica.holdings.lanes.items()
            for writer, runs in writers.items()
            if not flags_of(lane) & (QUIET if one.keep_feeds else QUIET | BULKY)
            and ours.replica.welcomes(lane, writer, theirs.membership.me.id)
        )
        return (
            theirs.network.peer in ours.links.members
            and ours.membership.roster.digest == theirs.membership.roster.digest
            and not any(lacking)
        )


class LoneTile:
    """A `Tile` with no window around it, for testing a view. Use it in a `with` block."""

    def __init__(self, team: Team) -> None:
        self._team = team
        self._on_settings: Subscribers[[]] = Subscribers()
        self._on_visible: Subscribers[[bool]] = Subscribers()
        self._held: list[Callable[[], object]] = []
        self.settings: dict[str, Any] = _WatchedDict(self._on_settings.notify)
        self.visible = True
        self.messages: list[str] = []
        self.placed: list[LiveObject] = []
        self.sources_asked = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def set_visible(self, visible: bool) -> None:
        self.visible = visible
        self._on_visible.notify(visible)

    def close(self) -> None:
        while self._held:
            self._held.pop()()

    def on_settings(self, callback: Callable[[], object]) -> None:
        self.hold(self._on_settings.add(callback))

    def on_visible(self, callback: Callable[[bool], object]) -> None:
        self.hold(self._on_visible.add(callback))

    def hold(self, unsubscribe: Unsubscribe) -> None:
        self._held.append(unsubscribe)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._team._peer.tasks.spawn(work)
        self._held.append(task.cancel)
        return task

    def notify(self, text: str) -> None:
        self.messages.append(text)

    async def add(self, path: str | os.PathLike[str]) -> LiveObject:
        self.place(await self._team.add(path))
        return self.placed[-1]

    def place(self, obj: LiveObject) -> None:
        self.placed.append(obj)

    def choose_source(self) -> None:
        self.sources_asked += 1

    def window(self) -> None:
        return None


class _WatchedDict(dict[str, Any]):
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self._changed()

    def __delitem__(self, key: str) -> None:
        super().__delitem__(key)
        self._changed()

"""Whole teams on the simulated network, with real storage, signatures and the plugin's own API."""

import asyncio
from contextlib import suppress
from random import Random

from live_objects import NotAllowed
from live_objects.testing import SimulatedTeam, until
from tests.support.power import cut_power


class Process:
    def __init__(self, index, claims):
        self.index, self.claims, self.member = index, claims, claims.team.me.id
        self.spawn = claims.team._objects.tasks.spawn

    async def request(self, verb, item):
        _, holding = await self.claims._ask(verb, item)
        return holding and holding.member

    def holder(self, item):
        return (holder := self.claims.holder(item)) and holder.id


class WholeWorld:
    def __init__(self, seed):
        self.chance, self.faults, self.decisions = Random(seed), {}, {}
        self._size = self.chance.choice([3, 3, 4, 5])
        self._crew = SimulatedTeam(self._size, seed=seed)

    async def __aenter__(self):
        crew = await self._crew.__aenter__()
        self._id = crew[0].create("claim", "Tasks").id
        await crew.settle()
        self.running = [Process(n, await crew[n].get(self._id)) for n in range(self._size)]
        self.owner = self.running[0].member
        await until(lambda: all(len(each.claims.voters) == self._size for each in self.running))
        for team in crew:
            await team.saved()
        crew._lan.loss, crew._lan.jitter_s = self.chance.choice([0, 0.05, 0.2]), 0.02
        return self

    async def __aexit__(self, *_):
        await self._crew.__aexit__()

    def steps(self, process):
        return process.claims.order._node.order.steps

    async def crash(self):
        if len(self.running) > 1:
            process = self.running.pop(self.chance.randrange(len(self.running)))
            await cut_power(self._crew, process.index, self.chance.choice([None, 0.5, 1]))

    async def restart(self):
        for index in sorted(set(range(self._size)) - {each.index for each in self.running})[:1]:
            team = await self._crew.start(index)
            self.running.append(Process(index, await team.get(self._id)))

    async def split(self):
        self._crew.partition(self.chance.sample(range(self._size), self._size // 2))

    async def heal(self):
        self._crew.heal()

    async def take_over(self):
        with suppress(NotAllowed):
            await self.chance.choice(self.running).claims.take_over()

    async def mend(self):
        self._crew._lan.loss = 0
        await self.heal()
        while len(self.running) < self._size:
            await self.restart()
        await self.level()
        await asyncio.sleep(1)

    async def level(self):
        await self._crew.settle()

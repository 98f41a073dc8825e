"""One seed's exercise, from setting up to the checks once all have met again."""

import asyncio
import logging
import random
from unittest.mock import patch

from tests.live_objects.exercise.alarms import Alarms
from tests.live_objects.exercise.cells import Cells
from tests.live_objects.exercise.readings import Readings
from tests.live_objects.exercise.records import Records
from tests.live_objects.exercise.world import World
from tests.support.sampler import crew_of
from transport.simulator import VirtualLoop

STEPS = 60
_TICK_S = 1.25
_MEETING_S = 15


class Exercise:
    def __init__(self, crew, chance):
        self.world = world = World(crew, chance)
        self.readings, cells = Readings(world), Cells(world)
        self.alarms, records = Alarms(world, self.readings), Records(world, self.readings, cells)
        self.users = self.readings, self.alarms, cells, records
        world.on_launch += [records.launched, self.alarms.launched]
        self._tick_s = 0.0

    async def set_up(self):
        world = self.world
        team = world.crew[world.somebody()]
        for user in self.users:
            await user.set_up(team)
        await world.crew.settle()
        for index in world.everybody:
            await world.save(index)
            await self.alarms.launched(index)

    async def play(self):
        world, chance = self.world, self.world.chance
        steps = {s: weight for each in (world, *self.users) for s, weight in each.steps.items()}
        # Each seed has its own favourites, which finds more than one mixture for all does.
        weights = [weight * chance.choice([0.3, 1, 1, 3]) for weight in steps.values()]
        for step in chance.choices(list(steps), weights, k=STEPS):
            await (step if world.running or step == world.sleep else world.launch)()
            await self._pass(chance.choice([0, 0, 0.002, 0.02, 0.1, 0.3, 1.5, 1.5, 8]))

    async def meet(self):
        world = self.world
        await world.heal()
        while len(world.running) < len(world.everybody):
            await world.launch()
        await world.crew.settle()
        await self._pass(3)
        for index in world.everybody:
            await self.readings.look(index)
            await world.save(index)
        await asyncio.sleep(_MEETING_S)
        await world.crew.settle()

    async def check(self):
        for user in self.users:
            await user.check()
        await self.readings.check_old_rows_go()

    async def _pass(self, seconds):
        """Let time go by, while the sensors send."""
        world = self.world
        until_s = world.awake_s() + seconds
        while (due_s := max(self._tick_s, world.awake_s())) < until_s:
            await asyncio.sleep(due_s - world.awake_s())
            self._tick_s = due_s + _TICK_S
            world.tick()
            await self.readings.tick()
            await self.alarms.tick()
        await asyncio.sleep(until_s - world.awake_s())


async def _tell(seed):
    chance = random.Random(seed)
    size = chance.choice([2, 3, 3, 4])
    clocks = {index: chance.choice([0, 0, 20, 420, -86400, -1.7e9]) for index in range(size)}
    async with crew_of(size, seed=seed, clock_offsets=clocks) as crew:
        exercise = Exercise(crew, chance)
        await exercise.set_up()
        crew._lan.loss = chance.choice([0, 0.05, 0.2])
        await exercise.play()
        await exercise.meet()
        await exercise.check()
        return [(team.clock.now(), team._peer.replica.holdings.digest(1)) for team in crew]


def run_exercise(seed):
    """Returns a fingerprint of all that happened."""
    logged = []
    with (
        # Plugins draw their ids from `secrets`, and a simulated team's day is the real one.
        patch("secrets.token_bytes", random.Random(seed).randbytes),
        patch("time.time", lambda: 1_800_000_000.0),
        patch.object(logging.Logger, "callHandlers", lambda _, record: logged.append(record)),
        asyncio.Runner(loop_factory=VirtualLoop) as runner,
    ):
        fingerprint = runner.run(_tell(seed))
    errors = [
        (each.getMessage(), each.exc_info) for each in logged if each.levelno >= logging.ERROR
    ]
    assert not errors, f"something failed in the background: {errors[0]}"
    return fingerprint

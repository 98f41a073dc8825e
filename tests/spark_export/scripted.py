"""A short exercise played by real peers, whose truth is known because it is written here.

Planning's clock is 7 minutes fast. Instruments publishes a 1 kHz sensor that falls silent once.
Vehicle is cut off while the others carry on. Then Planning restarts.
"""

import asyncio
import time
from dataclasses import dataclass

import numpy as np

from app.commands.analytics import export_logs
from live_objects import Series
from live_objects.testing import SimulatedTeam, until

NAMES = ["Manager", "Planning", "Instruments", "Vehicle"]
FAST_S = 420
SAMPLES = 6000
SILENCE_S = 3
OVER_LIMIT = 250
METRES_PER_DEGREE = 111_195.08


@dataclass
class Truth:
    """Each time is a pair of readings of the true clock, from before and after."""

    team: str = ""
    alarm: tuple = ()
    acknowledged: tuple = ()
    cut: float = 0
    noticed: float = 0
    healed: tuple = ()


async def _timed(crew, act):
    before = time.time()
    act()
    await crew.settle()
    return before, time.time()


async def play(folder):
    """Plays the exercise, and has two members export it under `folder`, one of them twice."""
    truth = Truth()
    async with SimulatedTeam(size=4, loss=0.02, clock_offsets={1: FAST_S}) as crew:
        manager, planning, instruments, vehicle = crew
        truth.team = manager.id
        for team, name in zip(crew, NAMES, strict=True):
            team.rename_me(name)
        plan, radio = manager.create("document", "Plan"), manager.create("chat", "Radio")
        cell, track = instruments.create("feed", "Load cell"), vehicle.create("feed", "Track")
        await crew.settle()

        for _ in range(30):
            plan.insert(0, "ab")
            await asyncio.sleep(0)
        await crew.settle()
        planned, heard = await planning.get("Plan"), await planning.get("Radio")
        for _ in range(5):
            planned.delete(0, 3)
        truth.alarm = await _timed(crew, lambda: plan.record("alarm", id="limit-1"))
        await _timed(crew, lambda: radio.say("Where are you?"))
        await _timed(crew, lambda: heard.say("At the trailhead"))
        await export_logs(planning, folder / "planning", content=False, pseudonyms=False)

        truth.cut = time.time()
        crew.partition([0, 1, 2], [3])
        await until(lambda: [len(team.peers) for team in crew] == [2, 2, 2, 0], timeout=120)
        truth.noticed = time.time()
        truth.acknowledged = await _timed(crew, lambda: planned.record("acknowledge", re="limit-1"))
        for _ in range(7):
            await _timed(crew, lambda: plan.insert(0, "xyz"))
        await _fire(cell)
        for step in range(11):
            track.append({"lat": 46 + step / 1000, "lon": -114.0}, time=truth.cut + 10 * step)
        await crew.settle()
        truth.healed = await _timed(crew, crew.heal)

        await crew.restart(1)
        await _timed(crew, lambda: plan.insert(0, "end"))
        for team in (*crew, manager, crew[1]):
            await team.synced()
        await export_logs(manager, folder / "manager", content=False, pseudonyms=False)
        await export_logs(crew[1], folder / "planning", content=False, pseudonyms=False)
    return truth


async def _fire(cell):
    elapsed = np.arange(SAMPLES) / 1000
    elapsed[4000:] += SILENCE_S
    thrust = np.full(SAMPLES, 1000.0)
    thrust[1000 : 1000 + OVER_LIMIT] = 2500
    for at in range(0, SAMPLES, 100):
        batch = slice(at, at + 100)
        cell.extend(Series(elapsed[batch], {"thrust": thrust[batch]}, {"thrust": "N"}, True))
        await cell.drain()

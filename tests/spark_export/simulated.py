"""Short exercises played by simulated teams, and exported as the command does it."""

import asyncio

import numpy as np

from app.commands.analytics import export_logs
from live_objects import Provenance, Series
from live_objects.testing import SimulatedTeam
from tests.spark_export.scripted import METRES_PER_DEGREE
from transport.simulator import VirtualLoop

WALKED_M = 1400


def play(root):
    """Each exercise's team id, by the name of its function."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        plays = troubled, calm, unkept, apart, hiccup, second_case, stepped, alone
        return {each.__name__: runner.run(each(root)) for each in plays}


async def export(team, folder, *, pseudonyms=False, **more):
    await team.synced()
    await export_logs(team, folder, content=False, pseudonyms=pseudonyms, **more)


async def tick(feed, count, **values):
    """Rows at 10 Hz, dated by the laptop."""
    for _ in range(count):
        feed.append(values)
        await asyncio.sleep(0.1)


def track(feed, north_m, *, noise_m=0, lat=46, device=""):
    """A recording of one fix a second."""
    noise = np.random.default_rng(0).normal(0, noise_m, (2, len(north_m))) / METRES_PER_DEGREE
    columns = {"lat": lat + north_m / METRES_PER_DEGREE + noise[0], "lon": 7 + noise[1] / 0.69}
    times = 1.7e9 + np.arange(len(north_m))
    feed.extend(Series(times, columns, provenance=Provenance(device=device)), live=False)


async def troubled(root):
    """The second member's clock is 7 minutes fast, and it is Radio before it is Medic."""
    async with SimulatedTeam(2, seed=11, clock_offsets={1: 420}) as crew:
        owner, radio = crew
        radio.rename_me("Radio")
        calls = owner.create("chat", "Calls")
        probe, double = radio.create("feed", "Probe"), owner.create("derived", "Double")
        await tick(probe, 50, depth=20)
        await crew.settle()
        await double.define("depth * 2", await owner.get("Probe"))

        parked, walker, pair, rig, oven = (
            radio.create("feed", name) for name in ("Parked", "Walker", "Pair", "Rig", "Oven 2")
        )
        track(parked, np.where(np.arange(3600) == 900, 5000, 0), noise_m=2)
        track(walker, np.linspace(0, WALKED_M, 1001), noise_m=2)
        for lat, device in ((46, "10.0.0.2"), (47, "10.0.0.3")):
            track(pair, np.arange(11) * 10, lat=lat, device=device)
        for top in (30, 300):
            force = {"force": np.array([1, 2, 3]) * top / 3}
            rig.extend(Series(np.arange(3.0), force, {"force": "N"}, True), live=False)
            rig.flush()
        for second, (unit, value) in enumerate((("°C", 20.0), ("°F", 68.0))):
            heat = Series(np.array([1.7e9 + second]), {"heat": np.array([value])}, {"heat": unit})
            oven.extend(heat, live=False)
            oven.flush()

        barn = radio.create("feed", "Barn")
        calls.say("Rain later")
        await tick(barn, 50, damp=1, draught=2)
        (await radio.get("Calls")).say("Go ahead and open the valve")
        await tick(barn, 150, damp=1)
        radio.rename_me("Medic")
        (await radio.get("Calls")).say("Lunch is here")
        await crew.settle()
        await export(owner, root / "troubled")
        await double.define("depth * 3", await owner.get("Probe"))
        await export(owner, root / "troubled")
        await export(owner, root / "troubled, hidden", pseudonyms=True)
        await export(radio, root / "troubled too")  # last, since the latest names win
        return owner.id


async def calm(root):
    """Nothing goes wrong, though one of the two exports is from a laptop that keeps no feeds."""
    async with SimulatedTeam(2, seed=12) as crew:
        crew[1].keep_feeds = False
        await _steady(crew)
        await export(crew[0], root / "calm")
        await export(crew[1], root / "calm too")
        return crew[0].id


async def unkept(root):
    async with SimulatedTeam(2, seed=13) as crew:
        await _steady(crew)
        crew[1].keep_feeds = False
        await tick(await crew[0].get("Tank"), 50, level=9)
        (await crew[0].get("Calls")).say("Still here")
        await export(crew[1], root / "unkept")
        return crew[0].id


async def apart(root):
    """Two laptops are opened out of each other's reach, so neither sees the other go."""
    async with SimulatedTeam(2, seed=14) as crew:
        for index in (0, 1):
            await crew[index].close()
        crew.partition([0], [1])
        for index in (0, 1):
            (await crew.start(index)).create("note", f"Note {index}")
        await asyncio.sleep(30)
        crew.heal()
        await crew.settle()
        await asyncio.sleep(3)
        await export(crew[0], root / "apart")
        return crew[0].id


async def hiccup(root):
    """One channel pauses for 6 s. Another is in every twentieth row, and never pauses."""
    async with SimulatedTeam(1, seed=15) as (team,):
        barn, calls = team.create("feed", "Barn"), team.create("chat", "Calls")
        for turn in range(10):
            values = {"damp": 1} | ({} if 3 <= turn < 6 else {"draught": 2})
            await tick(barn, 1, **values, battery=9)
            await tick(barn, 19, **values)
        calls.say("Done")
        await export(team, root / "hiccup")
        return team.id


async def second_case(root):
    """A board is used as a template while a teammate publishes to its feed."""
    async with SimulatedTeam(2, seed=16) as crew:
        board, calls = crew[0].create("board", "First"), crew[0].create("chat", "Calls")
        board.place(crew[0].create("feed", "Tank"))
        await crew.settle()
        publishing = asyncio.create_task(tick(await crew[1].get("Tank"), 200, level=1))
        await asyncio.sleep(5)
        await crew[0].duplicate(board, "Second")
        await publishing
        calls.say("Done")
        await export(crew[0], root / "second case")
        return crew[0].id


async def stepped(root):
    """In 36 s, the owner's clock goes a day forward, and the other's an hour back and forward."""
    async with SimulatedTeam(2, seed=17) as crew:
        crew[0].create("chat", "Calls")
        tank = crew[1].create("feed", "Tank")
        await crew.settle()
        publishing = asyncio.create_task(tick(tank, 360, level=1))
        for step in ((0, 86_400), (1, -3600), (1, 3600), None):
            for team in crew:
                (await team.get("Calls")).say("Check")
            if step:
                await asyncio.sleep(0.5)
                crew.step_clock(*step)
                await asyncio.sleep(11.5)
                await export(crew[0], root / "stepped")
        await publishing
        await crew.settle()
        await export(crew[0], root / "stepped")
        await export(crew[1], root / "stepped too")
        return crew[0].id


async def alone(root):
    """A lone laptop starts a day slow, and is put right."""
    async with SimulatedTeam(1, seed=18, clock_offsets={0: -86_400}) as crew:
        calls = crew[0].create("chat", "Calls")
        await asyncio.sleep(5)
        crew.step_clock(0, 86_400)
        calls.say("Now")
        await export(crew[0], root / "alone")
        return crew[0].id


async def _steady(crew):
    tank, calls = crew[0].create("feed", "Tank"), crew[0].create("chat", "Calls")
    await tick(tank, 50, level=1)
    calls.say("Done")
    await tick(tank, 30, level=1)

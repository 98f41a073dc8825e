"""One sample teammate, as a process: `python -m app.demo.teammate ROLE HOME INVITE SPEED`.

It joins by invite, plays its part through the public API, and prints a line when its script is
done. Each line on its input is a share of packets to lose. It leaves when its input ends.
"""

import asyncio
import itertools
import math
import random
import signal
import sys
from collections.abc import Awaitable, Callable

from app.demo.stage import TRAILHEAD
from live_objects import Profile, Team, open_team
from live_objects._front_end import impair

PATIENCE_S = 120

Pause = Callable[[float], Awaitable[None]]

_UPDATES = (
    ("Radio check", "All units answer on channel 4.", "Radio check, please."),
    ("Vehicle on the forest road", "Wind is rising on the ridge.", "Vehicle, where are you?"),
    ("Sector A swept", "A glove was found by the stream.", "Sector A is done. Move on to B."),
)
_REPLIES = ("Loud and clear.", "On the forest road, heading east.", "Understood, going to B.")


async def plan(team: Team, pause: Pause) -> None:
    briefing = await team.get("Briefing", PATIENCE_S)
    chat = await team.get("Radio log", PATIENCE_S)
    for task, update, call in _UPDATES:
        chat.say(call)
        briefing.add_line("", "bullet")
        for letter in update:
            briefing.insert(len(briefing.text), letter)
            await pause(0.07)
        if any(line.text == task for line in briefing.checklist()):  # the user may have cut it
            briefing.tick(task)
        await pause(2.5)


async def answer(team: Team, pause: Pause) -> None:
    chat = await team.get("Radio log", PATIENCE_S)
    replies = iter(_REPLIES)
    async for messages in chat.batches(follow=True):
        for message in messages:
            if message.member.name == "Planning":
                await pause(1.5)
                chat.say(next(replies), re=message.id)
                if message.text == _UPDATES[-1][2]:
                    return


async def drive(team: Team) -> None:
    vehicle = await team.get("Vehicle", PATIENCE_S)
    await team.share(await team.get("Vehicle camera", PATIENCE_S), "test", {"size": "360p"})
    for step in itertools.count():
        turn = step / 90
        north = 0.0036 * (1 - math.cos(turn)) + 0.0003 * math.sin(5 * turn)
        east = 0.0075 * math.sin(turn) + 0.0030 * (1 - math.cos(turn))
        vehicle.append({"lat": TRAILHEAD[0] + north, "lon": TRAILHEAD[1] + east})
        await asyncio.sleep(0.25)


async def measure(team: Team) -> None:
    weather, noise, gust = await team.get("Weather", PATIENCE_S), random.Random(1), 0.0
    for step in itertools.count():
        gust = 0.92 * gust + noise.gauss(0, 0.35)
        wind = max(0.0, 7 + 2.5 * math.sin(step / 70) + gust)
        cold = 4 + 0.6 * math.cos(step / 200) + noise.gauss(0, 0.015)
        weather.append({"wind (m/s)": round(wind, 2), "temperature (°C)": round(cold, 2)})
        await asyncio.sleep(0.05)


_PARTS = {"Planning": (plan, measure), "Vehicle": (answer, drive)}
ROLES = tuple(_PARTS)


async def perform(role: str, home: str, invite: str, speed: float) -> None:
    profile = Profile(home)
    profile.name = role
    await profile.join_team(invite, timeout=PATIENCE_S)
    script, routine = _PARTS[role]

    async def act() -> None:
        await script(team, lambda seconds: asyncio.sleep(seconds / speed))
        print("done", flush=True)

    async with open_team(home) as team, asyncio.TaskGroup() as tasks:
        playing = [tasks.create_task(act()), tasks.create_task(routine(team))]
        while line := await asyncio.to_thread(sys.stdin.readline):
            impair(team, float(line))
        impair(team, 0)
        for task in playing:
            task.cancel()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the demo, which ends this
    asyncio.run(perform(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4])))

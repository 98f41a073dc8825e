"""What the sample teammates do, all through the public API. Every word and reading is made up."""

import asyncio
import itertools
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

from app.demo.places import dog_team, on_earth, road
from live_objects import NotFound, Team

PATIENCE_S = 120
WIND_LIMIT = 15
HEAD_START_S = 20
"""The feeds begin this far in the past, so that there is a plot and a trail to see at once."""

Pause = Callable[[float], Awaitable[None]]

_OPENING = (
    ("Radio check", "All units answer on channel 4.", "Radio check, please."),
    ("Vehicle on the ridge road", "Wind is rising on the ridge.", "Vehicle, where are you?"),
    ("Sector A swept", "A glove was found below the summit.", "Sector A is done. Move on to B."),
)
_REPLIES = ("Loud and clear.", "West of the ridge, heading north.", "Understood, going to B.")
_LATER = (
    "The dog team starts from the trailhead.",
    "Boot prints lead east, towards the stream.",
    "Cloud is lifting, so the helicopter can fly.",
    "Fresh batteries are at the trailhead.",
    "Next radio check in ten minutes.",
)
_REPORTS = ("Nothing seen from the road.", "Sounding the horn.", "Road is clear. Carrying on.")
_UPDATES_KEPT = 3
_LAP_S = 120
_GUST_EVERY_S = 90


async def plan(team: Team, pause: Pause, opened: Callable[[], object]) -> None:
    """Keep the briefing and the table of units, and call the vehicle."""
    await asyncio.gather(_brief(team, pause, opened), _note_positions(team, pause))


async def _note_positions(team: Team, pause: Pause) -> None:
    """The table is wired to the map, so the marker follows the cell."""
    units = await team.get("Units", PATIENCE_S)
    for step in itertools.count(1):
        await pause(4)
        with suppress(NotFound):  # the user may have deleted a column
            for row in units.where({"Name": "Dog team"}):
                units.set_cell(row, "Position", dog_team(step))


async def _brief(team: Team, pause: Pause, opened: Callable[[], object]) -> None:
    briefing = await team.get("Briefing", PATIENCE_S)
    chat = await team.get("Radio log", PATIENCE_S)
    await team.caught_up(briefing)
    for task, update, call in _OPENING:
        chat.say(call)
        await _type(briefing, update, pause)
        if any(line.text == task for line in briefing.checklist()):  # the user may have cut it
            briefing.tick(task)
        await pause(2)
    area = await team.get("Search area", PATIENCE_S)
    area.add_marker(on_earth(-220, 350), "Glove", colour="#c2255c", symbol="clue")
    opened()
    ours = {*_LATER, *(update for _, update, _ in _OPENING)}
    for update in itertools.cycle(_LATER):
        lines = [line for line in briefing.lines() if line.text in ours]
        if len(lines) >= _UPDATES_KEPT:
            briefing.delete(lines[0].position, len(lines[0].text) + 1)
        await _type(briefing, update, pause)
        await pause(2.5)


async def drive(team: Team, pause: Pause, opened: Callable[[], object]) -> None:
    """Go round the ridge with a camera and a weather mast, and answer the radio."""
    await asyncio.gather(_locate(team), _measure(team), _answer(team, pause, opened), _film(team))


async def _type(briefing: Any, update: str, pause: Pause) -> None:
    """Each letter follows the one before, wherever the user's own edits have moved that."""
    body = briefing.body
    briefing.add_line(update[0], "bullet")
    last = body.anchor(len(body) - 1)
    for letter in update[1:]:
        await pause(0.25 if letter == " " else 0.09)
        at = min(len(body), body.locate(last) + 1)
        briefing.insert(at, letter)
        last = body.anchor(at)
        briefing.presence.set("caret", [body.anchor(at + 1)] * 2)


async def _answer(team: Team, pause: Pause, opened: Callable[[], object]) -> None:
    chat = await team.get("Radio log", PATIENCE_S)
    replies = {call: reply for (*_, call), reply in zip(_OPENING, _REPLIES, strict=True)}
    async with aclosing(chat.batches(follow=True)) as batches:
        while replies:
            for message in await anext(batches):
                if reply := replies.pop(message.text, None):
                    await pause(1.5)
                    chat.say(reply, re=message.id)
    opened()
    for report in itertools.cycle(_REPORTS):
        await pause(20)
        chat.say(report)


async def _film(team: Team) -> None:
    camera = await team.get("Vehicle camera", PATIENCE_S)
    await team.share(camera, "test", {"size": "360p", "fps": "20"})


async def _locate(team: Team) -> None:
    vehicle = await team.get("Vehicle", PATIENCE_S)
    async for elapsed_s, now in _ticks(0.25):
        lat, lon = on_earth(*road((elapsed_s + HEAD_START_S) / _LAP_S))
        vehicle.append({"lat": lat, "lon": lon}, time=now)


async def _measure(team: Team) -> None:
    weather = await team.get("Weather", PATIENCE_S)
    noise, eddy = random.Random(1), 0.0
    async for elapsed_s, now in _ticks(0.1):
        eddy = 0.85 * eddy + noise.gauss(0, 0.35)
        gust = math.exp(-((math.remainder(elapsed_s - 2, _GUST_EVERY_S) / 2.5) ** 2))
        wind = 7 + 1.5 * math.sin(elapsed_s / 4) + eddy + (WIND_LIMIT - 4) * gust
        cold = 4 - 0.6 * math.sin(elapsed_s / 14) + noise.gauss(0, 0.01)
        weather.append({"wind (m/s)": round(wind, 1), "temperature (°C)": round(cold, 2)}, time=now)


async def _ticks(interval_s: float) -> AsyncIterator[tuple[float, float]]:
    """Seconds since the call, and the time of day. Those of the head start come at once."""
    clock, epoch = asyncio.get_running_loop().time, time.time()
    start = clock()
    for step in itertools.count(-round(HEAD_START_S / interval_s)):
        if (wait_s := start + step * interval_s - clock()) > 0:
            await asyncio.sleep(wait_s)
        yield step * interval_s, epoch + step * interval_s


PARTS = {"Planning": plan, "Vehicle": drive}
"""Each calls `opened` when the opening scene is over, and goes on until it is cancelled."""

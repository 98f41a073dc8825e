"""Publish this laptop's load as a feed, at a rate that any teammate can set in a sticky note.

python sensor.py [--home PROFILE] [--team NAME]
"""

import argparse
import asyncio
import re
from contextlib import suppress
from typing import Any

import psutil

from live_objects import NotFound, Team, open_team

FASTEST_S, SLOWEST_S = 0.1, 3600.0


async def find_or_place(team: Team, type: str, name: str) -> Any:
    try:
        return await team.get(name)
    except NotFound:
        made = team.create(type, name)
        for board in [each for each in team.objects() if each.type == "board"][:1]:
            (await team.get(board.id)).place(made)
        return made


def period_s(text: str) -> float:
    """The first number in the note, within reason."""
    number = re.search(r"\d+([.,]\d+)?", text)
    return min(max(float(number[0].replace(",", ".")), FASTEST_S), SLOWEST_S) if number else 1.0


async def main(home: str | None, name: str | None) -> None:
    async with open_team(home, name) as team:
        await team.synced()
        feed = await find_or_place(team, "feed", f"Load of {team.me.name}")
        note = await find_or_place(team, "note", f"Rate of {team.me.name}")
        note.text = note.text or "Seconds between readings: 1"

        async def publish(every_s: float) -> None:
            while True:
                memory = psutil.virtual_memory().percent
                feed.append({"processor (%)": psutil.cpu_percent(), "memory (%)": memory})
                await asyncio.sleep(every_s)

        async with asyncio.TaskGroup() as tasks:
            publishing = tasks.create_task(publish(every_s := period_s(note.text)))
            print(f"Reading every {every_s:g} s. Edit “{note.name}” to change it.", flush=True)
            async for change in note.changes():
                if period_s(note.text) != every_s:
                    publishing.cancel()
                    publishing = tasks.create_task(publish(every_s := period_s(note.text)))
                    who = change.member.name if change.member else "Somebody"
                    print(f"{who} asked for a reading every {every_s:g} s.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--home", metavar="PROFILE")
    parser.add_argument("--team", metavar="NAME")
    given = parser.parse_args()
    with suppress(KeyboardInterrupt):
        asyncio.run(main(given.home, given.team))

"""Kills real processes at random moments, and checks that what they confirmed is still there.

For many: `python -m tests.system.kills 200`. Two writers share the profile in each round, so
kills also land in the middle of opening, and while the other holds the database.
"""

import asyncio
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from live_objects import Profile, open_team
from tests.support.sampler import PLUGIN, Sampler, values

ROOT = Path(__file__).parents[2]


async def keep_writing(home, name):
    print("starting", flush=True)
    async with open_team(home, plugins=[PLUGIN]) as team:
        obj = await team.get("Record")
        for number in itertools.count():
            token = f"<{name}.{number}>"
            obj.text.insert(len(obj.text), token)
            obj.lines.append(token)
            obj.readings.append(os.urandom(number % 7 * 3000))
            await team.saved()
            print(token, flush=True)


async def prepare(home):
    await Profile(home).create_team("Crew")
    async with open_team(home, plugins=[PLUGIN]) as team:
        team.create(Sampler, "Record")


async def missing_from(home, confirmed):
    async with open_team(home, plugins=[PLUGIN]) as team:
        assert team.status().problem is None
        obj = await team.get("Record")
        typed = {f"{token}>" for token in str(obj.text).split(">")}
        return confirmed - (typed & set(values(obj.lines)))


def kill_writers(home, kills, seed=0):
    """Returns the tokens that were confirmed, and those of them that are lost."""
    chance, confirmed = random.Random(seed), set()
    asyncio.run(prepare(home))
    for first in range(0, kills, 2):
        command = [sys.executable, "-m", "tests.system.kills", "write", str(home)]
        writers = [
            subprocess.Popen([*command, str(name)], stdout=subprocess.PIPE, text=True, cwd=ROOT)
            for name in (first, first + 1)
        ]
        for writer in writers:
            with writer:
                lines = [writer.stdout.readline() for _ in range(chance.choice([1, 2, 5, 20]))]
                assert all(lines), "a writer could not open the profile"
                time.sleep(chance.random() * 0.03)  # the random moment, not a wait for anything
                writer.kill()
                lines += writer.stdout.readlines()
            confirmed.update(line.strip() for line in lines if line.endswith(">\n"))
    return confirmed, asyncio.run(missing_from(home, confirmed))


if __name__ == "__main__":
    os.environ["MUSTER_INTERFACES"] = "lo"
    if sys.argv[1] == "write":
        asyncio.run(keep_writing(*sys.argv[2:]))
    with tempfile.TemporaryDirectory() as folder:
        confirmed, lost = kill_writers(folder, int(sys.argv[1]))
    print(f"{sys.argv[1]} kills, {len(confirmed)} confirmed writes, {len(lost)} lost")
    sys.exit(bool(lost))

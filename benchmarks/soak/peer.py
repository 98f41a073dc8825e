"""One busy member of the soak: peer.py HOME NUMBER.

It prints each chat message once that is saved. A line on its input stops the work, and each
further line asks for a digest of all that it holds.
"""

import asyncio
import hashlib
import itertools
import os
import random
import sys
import tempfile
from pathlib import Path

from live_objects import open_team

SOURCE, VIEWERS = 0, (1, 2, 4)
NON_TYPIST = 3
"""It stores and passes on the document, but never opens it."""
PAGE_CHARS, KEYS_PER_S = 5000, 2


async def type_away(team, chance):
    plan = await team.get("Plan", timeout=None)
    while True:
        length = len(plan.text)
        if length > PAGE_CHARS:
            plan.delete(chance.randrange(length - 10), 10)
        else:
            plan.insert(chance.randint(0, length), chance.choice(["a", "é ", "🧭", "word\n"]))
        await asyncio.sleep(chance.expovariate(KEYS_PER_S))


async def talk(team, chance):
    log = await team.get("Log", timeout=None)
    while True:
        log.say(token := os.urandom(8).hex())
        await team.saved()
        print("saved", token, flush=True)
        await asyncio.sleep(chance.uniform(1, 9))


async def measure(team, chance, number):
    feed = await team.get(f"Sensor {number}", timeout=None)
    while True:
        feed.append({"level": round(chance.gauss(0, 1), 3)})
        await asyncio.sleep(0.2)


async def share_files(team, chance):
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as folder:
        for number in itertools.count():
            await asyncio.sleep(chance.uniform(20, 200))
            (path := Path(folder, "data.bin")).write_bytes(os.urandom(chance.randrange(1 << 20)))
            await team.add(path, name=f"File {os.getpid()}-{number}", type="file")


async def stream_or_watch(team, number):
    video = await team.get("Camera", timeout=None)
    if number == SOURCE:
        await team.share(video, "test", {"size": "180p"})
    while number in VIEWERS:
        async for _ in team.write(video, "webm", follow=True):
            pass
        await asyncio.sleep(1)


async def digest(team):
    await team.synced()
    total = hashlib.sha256()
    for info in sorted(team.objects(), key=lambda info: info.id):
        if info.type in ("document", "chat", "feed", "file"):
            written = b"".join([chunk async for chunk in team.write(await team.get(info.id))])
            # A feed keeps each launch's order, and promises none between launches.
            total.update(
                b"\n".join(sorted(written.split(b"\n"))) if info.type == "feed" else written
            )
    return total.hexdigest()


async def main(home, number):
    chance = random.Random()
    async with open_team(home) as team:
        async with asyncio.TaskGroup() as group:
            jobs = [] if number == NON_TYPIST else [type_away(team, chance)]
            jobs += [talk(team, chance), measure(team, chance, number)]
            jobs += [share_files(team, chance), stream_or_watch(team, number)]
            tasks = [group.create_task(job) for job in jobs]
            await asyncio.to_thread(sys.stdin.readline)
            for task in tasks:
                task.cancel()
        while await asyncio.to_thread(sys.stdin.readline):
            print("digest", await digest(team), flush=True)


async def found(home, size):
    async with open_team(home) as team:
        for kind, name in (("document", "Plan"), ("chat", "Log"), ("video", "Camera")):
            team.create(kind, name)
        for number in range(size):
            team.create("feed", f"Sensor {number}")


if __name__ == "__main__":
    home, *words = sys.argv[1:]
    asyncio.run(found(home, int(words[1])) if words[0] == "found" else main(home, int(words[0])))

"""The hand-over record of a long search: making it, and checking it.

At --size 1 the job lasts 12 hours. It has 12 trackers with a fix every 5 s, two sensors of four
channels at 1 Hz, 10,000 edits and messages, and 40 photos of 12 megapixels, on two boards.

From the top of the checkout: python -m benchmarks.record.make [--size 0.1] [--keep DIR]
"""

import argparse
import asyncio
import cProfile
import os
import random
import tempfile
import time
from pathlib import Path

os.environ["MUSTER_INTERFACES"] = "lo"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PIL import Image

from benchmarks.replay.seek import edit
from live_objects import Series
from live_objects._front_end import check_record, make_record
from live_objects.testing import SimulatedTeam, until

BATCH_S = 10
EDITED = {"Map": "map", "Tasks": "table", "Briefing": "document", "Weather": "note", "Log": "chat"}


async def search(crew, size, scratch):
    team, chance, noise, markers = crew[0], random.Random(1), np.random.default_rng(1), {}
    await until(team.objects)
    board, gallery = await team.get("Board"), team.create("board", "Photos")
    edited = [team.create(kind, name) for name, kind in EDITED.items()]
    sensors = [team.create("feed", f"Station {n}") for n in (1, 2)]
    trackers = [team.create("feed", f"Team {n}") for n in range(1, 13)]
    for number, obj in enumerate([*edited, *sensors]):
        board.place(obj, number % 3 * 520, number // 3 * 380, 500, 360)
    places, batches, edits = noise.random((12, 2)) / 20 + (46, 8), round(43200 * size / BATCH_S), 0
    for batch in range(batches):
        await crew.suspend(BATCH_S)
        times = team.clock.now() + np.arange(-BATCH_S, 0)
        for feed in sensors:
            waves = {f"p{n}": np.sin(times / 900 + n) + noise.random(BATCH_S) / 9 for n in range(4)}
            feed.extend(Series(times, waves, {}))
        for feed, place in zip(trackers, places, strict=True):
            walk = place + noise.normal(0, 1e-4, (2, 2)).cumsum(axis=0)
            place[:] = walk[-1]
            feed.extend(Series(times[::5], {"lat": walk[:, 0], "lon": walk[:, 1]}, {}))
            if batch == 0:
                edited[0].wire(feed)
        while edits < 1e4 * size * (batch + 1) / batches:
            edit(chance.choice(edited), edits := edits + 1, chance, markers)
            team.flush()
        team.flush()
        if batch % 20 == 0:
            await team.saved()
    for number in range(round(40 * size)):
        small = Image.fromarray(noise.integers(0, 255, (150, 200, 3), np.uint8))
        small.resize((4000, 3000)).save(path := scratch / f"Photo {number}.jpg", quality=90)
        gallery.place(await team.add(path), number % 8 * 340, number // 8 * 280, 320, 260)
    await team.saved()


async def main(size, keep, clock, profile):
    async with SimulatedTeam(1) as crew:
        with tempfile.TemporaryDirectory() as scratch:
            await search(crew, size, Path(scratch))
            team, folder = await crew.restart(0), keep or Path(scratch, "record")
            profiler, started = cProfile.Profile(), clock()
            if profile:
                profiler.enable()
            made = await make_record(team, folder)
            print(f"| {12 * size:g} hours | Result | Target |\n|---|---|---|")
            print(f"| Making the record | {clock() - started:.1f} s | 30 s |")
            if profile:
                profiler.dump_stats(profile)
            started = clock()
            verdict = check_record(folder, team)
            print(f"| Checking it | {clock() - started:.1f} s | |")
            assert not made.left_out + verdict.differences, made.left_out + verdict.differences


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the record there")
    parser.add_argument("--cpu", action="store_true", help="count this process's CPU time")
    parser.add_argument("--profile", metavar="FILE", help="save a profile of making it")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    asyncio.run(main(given.size, given.keep, clock, given.profile))

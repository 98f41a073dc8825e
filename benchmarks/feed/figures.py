"""Opening a long feed, seeking in it, and figures between cursors, on a real profile.

The samples are published in batches of a live sensor's size, or with `--rows` of a loaded log's.
The team is then opened afresh, so the first answers come from the disk.

From the top of the checkout: python -m benchmarks.feed.figures [--samples N] [--channels N]
"""

import argparse
import asyncio
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from live_objects import Profile, Series, measure, open_team, runs_of

HOURS = 12


async def fill(feed, count, channels, rows):
    chance = np.random.default_rng(1)
    for start in range(0, count, rows):
        seconds = np.round(np.arange(start, min(start + rows, count)) * HOURS * 3600 / count, 6)
        noise = chance.normal(size=(channels, len(seconds)))
        values = np.round(10 * np.sin(seconds / 500) + noise, 3)
        columns = {f"channel {n}": each for n, each in enumerate(values)}
        feed.extend(Series(seconds, columns, relative=True), live=False)
        await feed.drain()


async def timed(work):
    began = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - began)


async def drawn(feed, **query):
    return [series async for series in feed.read("series", False, points=1000, **query)]


def report(label, taken_ms):
    print(f"{label}: median {np.median(taken_ms):.1f} ms, p95 {np.percentile(taken_ms, 95):.1f} ms")


async def run(home, samples, channels, rows):
    chance = np.random.default_rng(2)
    await Profile(home).create_team("Bench")
    async with open_team(home) as team:
        await fill(feed := team.create("feed", "Rig"), samples // channels, channels, rows)
        print(f"Making the whole index at once: {await timed(runs_of(feed)):.0f} ms")
    async with open_team(home) as team:
        feed = await team.get("Rig")
        print(f"Opening, to all history at 1,000 points: {await timed(drawn(feed)):.0f} ms")
        ends = zip(
            chance.uniform(0, 600, 30), HOURS * 3600 - chance.uniform(0, 600, 30), strict=True
        )
        spent = [await timed(measure(feed, "channel 0", *span)) for span in ends]
        report(f"Figures over {samples // channels:,} samples", spent)
        for span_s in (10, 600, 10_000):
            starts = chance.uniform(0, HOURS * 3600 - span_s, 30)
            spent = [await timed(drawn(feed, start=at, end=at + span_s)) for at in starts]
            report(f"A seek to {span_s:,} s of {channels} channels", spent)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000)
    parser.add_argument("--channels", type=int, default=1)
    parser.add_argument("--rows", type=int, default=200, help="in a batch")
    parser.add_argument("--quick", action="store_true")
    given = parser.parse_args()
    samples = 100_000 if given.quick else given.samples
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(run(Path(home), samples, given.channels, given.rows))


if __name__ == "__main__":
    main()

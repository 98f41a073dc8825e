"""Reading a clean CSV, against pyarrow's reader; and the bytes that a stored value takes.

From the top of the checkout: python -m benchmarks.feed.reading [--quick]
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from live_objects import Profile, open_team
from plugins.feed.sources.file import read

CHANNELS = 8


def write_log(path, rows, *, decimals, iso=False):
    chance = np.random.default_rng(1)
    stamps = 1_700_000_000_000_000 + 100 * np.arange(rows)
    columns = {"time": stamps.astype("datetime64[us]") if iso else np.arange(rows) / 10_000}
    for channel in range(CHANNELS):
        values = 100 * np.sin(np.arange(rows) / 5000 + channel) + chance.normal(size=rows)
        columns[f"channel {channel}"] = values if decimals is None else values.round(decimals)
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


def compare(path, repeats):
    """Median seconds for Muster and for pyarrow, taking turns, after one run each to warm up."""
    runs = {lambda: read(path, {}): [], lambda: pyarrow.csv.read_csv(path): []}
    for _ in range(repeats + 1):
        for run, times in runs.items():
            started = time.perf_counter()
            run()
            times.append(time.perf_counter() - started)
    return [statistics.median(times[1:]) for times in runs.values()]


async def stored(home, publish):
    """How much a closed profile grows on disk, and the seconds until everything was saved."""

    def size():
        return sum(file.stat().st_size for file in home.rglob("*") if file.is_file())

    await Profile(home).create_team("Bench")
    async with open_team(home):
        pass
    before = size()
    async with open_team(home) as team:
        started = time.perf_counter()
        await publish(team)
        await team.saved()
        seconds = time.perf_counter() - started
    return size() - before, seconds


async def slow_sensor(team, rows):
    """Each row is published and signed alone, as when they come a second apart."""
    feed = team.create("feed", "Slow")
    for row in range(rows):
        feed.append({f"channel {channel}": 20 + row % 7 / 10 for channel in range(CHANNELS)})
        feed.flush()
        await feed.drain()


async def main(folder, quick):
    megabytes = 5 if quick else 100
    print("| Benchmark | Result | Target |\n|---|---|---|")
    for label, bytes_a_row, form in (
        ("4 decimals", 76, {"decimals": 4}),
        ("4 decimals, ISO times", 94, {"decimals": 4, "iso": True}),
        ("full-precision noise", 158, {"decimals": None}),
    ):
        rows = megabytes * 10**6 // bytes_a_row
        path = write_log(folder / "log.csv", rows, **form)
        ours, theirs = compare(path, 1 if quick else 5)
        print(
            f"| Reading a {path.stat().st_size / 1e6:.0f} MB CSV, {label} "
            f"| {ours / theirs:.2f}× pyarrow ({ours:.2f} s and {theirs:.2f} s) | At most 3× |"
        )
        grown, seconds = await stored(folder / label, lambda team, path=path: team.add(path))
        print(f"| … read, signed and saved | {seconds:.2f} s | |")
        print(f"| … stored bytes per value | {grown / rows / CHANNELS:.2f} | At most 10 |")
    rows = 200 if quick else 3000
    grown, _ = await stored(folder / "slow", lambda team: slow_sensor(team, rows))
    each = grown / rows / CHANNELS
    print(f"| Stored bytes per value, one row at a time | {each:.1f} | At most 10 |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small run, to see that it works")
    os.environ["MUSTER_INTERFACES"] = "lo"
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder), parser.parse_args().quick))

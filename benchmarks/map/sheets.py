"""How long a sheet for each assignment takes, over a dense vector map.

From the top of the checkout: python -m benchmarks.map.sheets [--sheets N] [--out FILE]
"""

import argparse
import asyncio
import math
import random
import tempfile
import time
from pathlib import Path

from benchmarks.map.panning import LAT, LON, town
from live_objects.testing import SimulatedTeam
from tests.plugins.map.grounds import pmtiles, tile_at

STEP = 0.008  # degrees: a segment of about 55 ha


async def search(team, folder, count):
    chance, chart = random.Random(1), team.create("map", "Search")
    _, column, row = tile_at(LAT, LON, 13)
    towns = [town(chance) for _ in range(7)]
    around = [(x, y) for x in range(-1, 5) for y in range(-4, 2)]
    tiles = {(13, column + x, row + y): towns[(x + 3 * y) % 7] for x, y in around}
    await chart.add_base_map(pmtiles(folder / "town.pmtiles", tiles))
    lines = ["Unit,Segment,Task,State,Channel,Every"]
    for n in range(count):
        up, along = divmod(n, math.isqrt(count) + 1)
        corners = ((0, 0), (0, 1), (1, 1), (1, 0))
        area = chart.segments.add(
            [(LAT + (up + y) * STEP, LON + (along + x) * STEP) for y, x in corners]
        )
        lines.append(f"Team {n + 1},{area.name},Sweep at 20 m spacing,Planned,{n % 4 + 1},30")
    (path := folder / "Assignments.csv").write_text("\n".join(lines))
    chart.wire(await team.add(path, type="table"))
    return chart


async def measure(count, out):
    async with SimulatedTeam(size=1) as crew:
        with tempfile.TemporaryDirectory() as folder:
            chart = await search(crew[0], Path(folder), count)
            began = time.perf_counter()
            chunks = crew[0].write(chart, "pdf", options={"assignments": "all"})
            pdf = b"".join([chunk async for chunk in chunks])
            took = time.perf_counter() - began
    print(f"{count} assignment sheets: {took:.1f} s, {len(pdf) / 1e6:.1f} MB (target: 20 in 10 s)")
    if out:
        out.write_bytes(pdf)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sheets", type=int, default=20)
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    asyncio.run(measure(given.sheets, given.out))

"""How long it takes to learn that a new text of 5 KB is nearly one of a team's documents.

python -m benchmarks.document.near_copies [--documents 1000]
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time

from live_objects import Profile, open_team
from tests.live_objects.test_near_copies import changed, prose

LOOK_UPS = 50


async def measure(home, size):
    chance = random.Random(0)
    await Profile(home).create_team("Bench")
    async with open_team(home) as team:

        def add(name, text):
            (document := team.create("document", name)).body.insert(0, text)
            return document

        texts = [prose(chance) for _ in range(size)]
        documents = [add(str(number), text) for number, text in enumerate(texts)]
        started = time.perf_counter()
        await team.near_copy(documents[0])
        indexing, times, found = time.perf_counter() - started, [], 0
        for number in chance.choices(range(size), k=LOOK_UPS):
            copy = add("Copy", changed(texts[number], chance))
            await team.saved()
            started = time.perf_counter()
            twin = await team.near_copy(copy)
            times.append(1000 * (time.perf_counter() - started))
            found += twin is not None and twin.name == str(number)
            team.trash(copy)
    return indexing, times, found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    size = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as home:
        indexing, times, found = asyncio.run(measure(home, size))
    median = statistics.median(times)
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    print(
        f"| Looking for a near copy among {size:,} documents | median {median:.1f} ms, worst "
        f"{max(times):.1f} ms; {found} of {LOOK_UPS} found; first indexing {indexing:.1f} s | "
        f"50 ms | {'met' if median < 50 else 'missed'} |"
    )


if __name__ == "__main__":
    main()

"""Seeking with no window: python -m benchmarks.storage.seeking [EDITS]

Two members share the edits over 12 simulated hours, in notes, tables and a
chat. Prints the processor's time for opening the past, for jumps, and for a drag each way.
"""

import asyncio
import random
import statistics
import sys
import time

from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time

HOURS = 12
KINDS = [*["note"] * 8, *["table"] * 11, "chat"]


def edit(obj, chance, number):
    if obj.type == "note":
        obj.body.insert(chance.randint(0, len(obj.body)), chance.choice(["a", "word ", "\n"]))
    elif obj.type == "table":
        obj.cells[f"{chance.randrange(200)}/{chance.randrange(5)}"] = str(number)
    elif number % 5 == 0:
        obj.say(f"Message {number}")


async def timed(past, ids, times):
    spent = []
    for moment in times:
        began = time.process_time()
        await past.seek(moment)
        for each in ids:
            await past.get(each)
        spent.append(1000 * (time.process_time() - began))
    p95 = statistics.quantiles(spent, n=20)[-1]
    return f"median {statistics.median(spent):.1f} ms, p95 {p95:.1f} ms"


@on_virtual_time
async def main(edits):
    chance = random.Random(0)
    async with SimulatedTeam(2) as crew:
        ids = [crew[0].create(kind, f"{kind} {at}").id for at, kind in enumerate(KINDS)]
        await crew.settle()
        objects = [await team.get(each) for team in crew for each in ids]
        start = crew[0].clock.now() + 1
        for number in range(edits):
            edit(chance.choice(objects), chance, number)
            await asyncio.sleep(0.01)
            await crew.suspend(HOURS * 3600 / edits)
        await asyncio.sleep(10)
        end = crew[0].clock.now()
        drag = [start + (end - start) * (0.5 + at / 1500) for at in range(100)]
        for seen_by in (None, crew[1].me):
            began = time.process_time()
            async with await crew[0].at(end, seen_by) as past:
                for each in ids:
                    await past.get(each)
                print("As seen by a member" if seen_by else "As written")
                print(f"  opening: {time.process_time() - began:.2f} s")
                jumps = [chance.uniform(start, end) for _ in range(40)]
                print("  jumps:", await timed(past, ids, jumps))
                print("  dragging forward:", await timed(past, ids, drag))
                print("  dragging back:", await timed(past, ids, drag[::-1]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)

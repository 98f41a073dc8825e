"""Rules under loss, partitions, restarts and skewed clocks: each occurrence raises one alert.

From the project's root: python -m tests.plugins.rule.histories FIRST_SEED LAST_SEED
"""

import asyncio
import random
import sys

from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time

SIZE = 4


@on_virtual_time
async def run_history(seed):
    chance = random.Random(seed)
    offsets = {index: chance.uniform(-7200, 7200) for index in range(SIZE)}
    async with SimulatedTeam(SIZE, loss=0.05, seed=seed, clock_offsets=offsets) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80, for_s=1)
        (await rule.alert()).repeat_s = 0
        await crew.settle()
        stopped, over, expected = set(), 0, []
        for second in range(30):
            hot = chance.random() < 0.6
            over = over + 1 if hot else 0
            expected += [f"Probe: heat is {100 + second}, above 80 for 1 s"] * (over == 2)
            feed = await crew[0].get("Probe")
            feed.append({"heat": 100 + second if hot else 20}, time=1e9 + second)
            await asyncio.sleep(chance.choice([0.03, 0.3, 1]))
            fault, victim = chance.randrange(12), chance.randrange(1, SIZE)
            if fault == 0:
                crew.partition(side := {0, victim}, set(range(SIZE)) - side)
            elif fault == 1:
                crew.heal()
            elif fault == 2:
                await crew.restart(0)
            elif fault == 3:
                await (crew.start if victim in stopped else crew.stop)(victim)
                stopped ^= {victim}
        crew.heal()
        for index in stopped:
            await crew.start(index)
        await crew.settle()
        await asyncio.sleep(6)
        for team in crew:
            alerts = (await team.get("Alerts")).alerts
            assert sorted(alert.text for alert in alerts) == expected, f"seed {seed}"
            assert sorted(notice.text for notice in team.notices) == expected, f"seed {seed}"


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:])
    for seed in range(first, last + 1):
        run_history(seed)
    print(f"{last - first + 1} histories: each excursion raised one alert, on every laptop.")

"""Random simulated sites through crashes, cuts, moves and loss. Each seed must end in good order.

python -m benchmarks.sites.chaos FIRST_SEED LAST_SEED
"""

import argparse
import asyncio
from itertools import combinations, pairwise
from random import Random

from tests.transport.crowd import acquainted, run_virtually
from tests.transport.sites.world import Team, numbers, stream
from transport.simulator import SimulatedLan


async def story(seed):
    random = Random(seed)
    lan = SimulatedLan(seed, random.choice([0, 0, 0.03]), jitter_s=random.choice([0, 0.002]))
    team, sites = Team(lan), "abcd"[: random.randint(2, 4)]
    # Only the first host of each site stays put, since only its address is typed.
    for site in sites:
        hosts = [f"{site}{number}" for number in range(random.randint(1, 3))]
        lan.site(site, *hosts, nat=site == sites[-1] and random.random() < 0.5)
        await team.open(*hosts[1:])
    for earlier, site in pairwise(["", *sites]):
        await team.open(f"{site}0", typed=[f"{earlier}0"] * bool(earlier))
    pairs = {*pairwise(sites), *(p for p in combinations(sites, 2) if random.random() < 0.5)}
    wans = [lan.wan(*pair) for pair in sorted(pairs)]
    for wan in wans:
        wan.delay_s, wan.loss = random.choice([0.005, 0.03, 0.15]), random.choice([0, 0.02, 0.1])
    await team.settle(3)
    flow = asyncio.ensure_future(stream(team["a0"], 200, 0.1))
    for _ in range(5):
        host, wan = random.choice(sorted(team)), random.choice(wans)
        fault, seconds = random.choice(["cut", "crash", "move", "pause"]), random.uniform(0.3, 9)
        if fault == "cut":
            loss, wan.loss = wan.loss, 1
            await asyncio.sleep(seconds)
            wan.loss = loss
        elif fault == "pause":
            lan.pause(host, seconds)
            await asyncio.sleep(seconds)
        elif fault == "move" and host[1] != "0":
            lan.site(random.choice(sites), host)
        elif host != "a0":
            team.crash(host)
            await asyncio.sleep(seconds)
            earlier = sites[sites.index(host[0]) - 1]
            await team.open(host, typed=[f"{earlier}0"] * (host[1] == "0"))
    await flow
    await asyncio.sleep(10)
    await acquainted(list(team.values()), timeout=10)
    for peer in team.values():
        assert numbers(peer) == sorted(set(numbers(peer))), "out of order, or twice"
    await team.all_talk()
    maps = {frozenset(frozenset(s.members) for s in team.status(host).sites) for host in team}
    assert len(maps) == 1, "the peers disagree about the sites"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    arguments, failed = parser.parse_args(), 0
    for seed in range(arguments.first, arguments.last + 1):
        try:
            run_virtually(story(seed))
        except AssertionError as error:
            failed += 1
            print(f"Seed {seed}: {error}", flush=True)
    print(f"{failed} failed")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()

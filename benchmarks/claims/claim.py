"""A claim among five real processes on loopback, against 3 round trips plus two disk commits.

    python -m benchmarks.claims.claim [--quick]

A round trip is a request that another peer's event loop answers, and a commit is one small
transaction on the disk's thread, both measured here by the claimant between its claims. It is
run on bare loopback, and again with every datagram held back, as on Wi-Fi.
"""

import argparse
import asyncio
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from live_objects._consensus.records import WhichVoter
from tests.plugins.claim.claimant import Claimant, found_team
from tests.support.processes import Laptop


async def timed(work):
    began = perf_counter()
    await work
    return perf_counter() - began


async def sample(team, claims, turn):
    """Runs in a claimant: one round trip, one commit and one claim."""
    peer = team._peer
    others = list(peer.sessions.members)
    trip_s = await timed(peer.sessions.ask(others[turn % len(others)], WhichVoter(), bytes))
    await asyncio.sleep(0.01)
    commit_s = await timed(peer.disk.call(lambda store: store.save_note("benchmark", turn)))
    await asyncio.sleep(0.01)
    claim_s = await timed(claims.take("Drone"))
    assert claims.holder("Drone") == team.me
    await asyncio.sleep(0.01)
    await claims.release("Drone")
    await asyncio.sleep(0.08)  # for the entries' own commit
    return trip_s, commit_s, claim_s


def add_delay(team, seconds):
    """Runs in a claimant: all that arrives waits this long."""
    sessions, loop = team._peer.sessions, asyncio.get_running_loop()
    deliver = sessions.on_event
    sessions.on_event = lambda event: loop.call_later(seconds, deliver, event)


def measure(peers, label, claims):
    samples = [
        peers[turn % 5](f"bench.sample(team, claims, {turn // 5})") for turn in range(claims)
    ]
    trip, commit, claim = (1000 * median(column) for column in zip(*samples, strict=True))
    p95 = 1000 * quantiles([each[2] for each in samples], n=20, method="inclusive")[-1]
    target = 3 * trip + 2 * commit
    print(
        f"| A claim among five peers, {label} | median {claim:.2f} ms, p95 {p95:.2f} ms | "
        f"{target:.2f} ms: 3 × {trip:.2f} + 2 × {commit:.2f} | "
        f"{'met' if claim <= target else 'missed'} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    claims = 15 if parser.parse_args().quick else 300
    os.environ.update(MUSTER_INTERFACES="lo", PYTHONPATH=str(Path(__file__).parents[2]))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        laptops = [stack.enter_context(Laptop(Path(folder, str(n)))) for n in range(5)]
        asyncio.run(found_team([laptop.home for laptop in laptops]))
        peers = [Claimant(laptop) for laptop in laptops]
        for peer in peers:
            peer("(bench := __import__('benchmarks.claims.claim').claims.claim).__name__")
            peer("until(lambda: len(claims.voters) == 5 and len(team.peers) == 4, 120)")
            peer("claims.add('Drone')")
        print("| Measure | Result | Target | |\n|---|---|---|---|")
        measure(peers, "on loopback", claims)
        for peer in peers:
            peer("bench.add_delay(team, 0.002)")
        measure(peers, "with 2 ms added each way", claims)


if __name__ == "__main__":
    main()

"""Mistral's experiment: 150 radios in a 600 m square, each with a range of 88 m.

It runs the transport's own `Mistral` class. Coverage is the share of radios that get a packet, and
overhead is broadcasts as a share of one for each radio. Nothing moves or collides, but `--loss`
drops receptions at random.
"""

import argparse
import heapq
from itertools import count, pairwise
from math import dist, inf
from random import Random
from statistics import fmean

from transport.protocol.clock import CoreClock
from transport.protocol.overlay.mistral import Mistral, chance

RADIOS, FIELD_M, RANGE_M = 150, 600, 88
PAPER_C = 7
PAPER_GAINS = {0.35: 20, 0.55: 10, 0.75: 3}
HOP_S, GAP_S = 0.002, 1 / 3
"""In the paper each radio floods once in 50 s."""


def place(seed):
    random = Random(seed)
    spots = {
        n.to_bytes(4): (random.uniform(0, FIELD_M), random.uniform(0, FIELD_M))
        for n in range(RADIOS)
    }
    return {
        tag: {other for other in spots if other != tag and dist(spot, spots[other]) <= RANGE_M}
        for tag, spot in spots.items()
    }


def run(seed, packets, p, loss=0.0, **options):
    """Overhead and coverage. With `p` None, each radio chooses as it does in Muster."""
    near, random, clock = place(seed), Random(seed), CoreClock(lambda: 0.0)
    air, order, hearers = [], count(), {tag: sorted(others) for tag, others in near.items()}

    def make(tag):
        def broadcast(message):
            heapq.heappush(
                air, (clock.now + HOP_S * (1 + random.random()), next(order), tag, message)
            )

        chances = {other: p or chance(tag, other, near) for other in near[tag]}
        return Mistral(tag, clock, random, broadcast, chances.get, **options)

    radios = {tag: make(tag) for tag in near}
    for number, origin in enumerate(Random(seed).choices(list(radios), k=packets)):
        heapq.heappush(air, (number * GAP_S, next(order), origin, None))
    sent = received = 0
    while air:
        clock.now, _, sender, message = heapq.heappop(air)
        clock.run_due()
        if message is None:
            radios[sender].flood(random.randbytes(32))
            received += 1
        else:
            sent += 1
            hearing = [tag for tag in hearers[sender] if not loss or random.random() >= loss]
            received += sum(len(radios[tag].receive(sender, message)) for tag in hearing)
    return sent / packets / RADIOS, received / packets / RADIOS


def average(seeds, packets, p, **options):
    rows = [run(seed, packets, p, **options) for seed in seeds]
    return tuple(map(fmean, zip(*rows, strict=True)))


def coverage_at(overhead, curve):
    for (low, below), (high, above) in pairwise(curve):
        if low <= overhead <= high:
            return below + (above - below) * (overhead - low) / (high - low)
    raise ValueError(f"no run came near an overhead of {overhead}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one field and few packets")
    parser.add_argument("--loss", type=float, default=0.0, help="of each reception, from 0 to 1")
    arguments = parser.parse_args()
    quick, loss = arguments.quick, arguments.loss
    seeds, packets = (range(1), 40) if quick else (range(6), 500)
    ps = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0]
    plain = [average(seeds, packets, p, loss=loss, compensated=0) for p in ps]
    mistral = [average(seeds, packets, p, loss=loss, compensated=PAPER_C, flush_s=inf) for p in ps]
    print("| Overhead | Probabilistic | Mistral | Gain, points | Gain, relative | Paper | |")
    print("|---|---|---|---|---|---|---|")
    for overhead, published in PAPER_GAINS.items():
        base, ours = coverage_at(overhead, plain), coverage_at(overhead, mistral)
        points, relative = 100 * (ours - base), 100 * (ours / base - 1)
        verdict = "met" if points >= published else "missed"
        print(
            f"| {overhead} | {base:.1%} | {ours:.1%} | {points:.1f} | {relative:.1f}% "
            f"| {published}% | {verdict} |"
        )
    print("\n| Forwarding | Overhead | Coverage |\n|---|---|---|")
    rows = {
        "Plain flooding": plain[-1],
        "As Muster runs it": average(seeds, packets, None, loss=loss),
    }
    for name, (overhead, coverage) in rows.items():
        print(f"| {name} | {overhead:.2f} | {coverage:.1%} |")


if __name__ == "__main__":
    main()

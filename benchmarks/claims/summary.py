"""A summary over 200 simulated peers: its error after 15 rounds, and each peer's traffic.

    python -m benchmarks.claims.summary [--quick]

It runs on virtual time, so its results do not depend on the machine.
"""

import argparse
import asyncio

from live_objects._network.gossip import ROUND_S
from tests.plugins.summary.crowd import Crowd
from transport.simulator import VirtualLoop

ROUNDS = 15


async def measure(size, loss):
    async with Crowd(size, loss=loss) as crowd:
        for peer in crowd.peers:
            peer.summarise()
        met = None
        for number in range(1, ROUNDS + 1):
            await asyncio.sleep(ROUND_S)
            met = (met or number) if crowd.worst_error() < 0.01 else None
        traffic = sum(peer.sent_bytes for peer in crowd.peers) / size / ROUNDS
        return crowd.worst_error(), met, traffic


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    few, many = (6, 20) if parser.parse_args().quick else (25, 200)
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    traffic = {}
    for size, loss in ((few, 0.05), (many, 0.05)):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            error, met, traffic[size] = runner.run(measure(size, loss))
        result = f"{error:.4%} at the worst peer" + (f", from round {met}" if met else "")
        print(
            f"| Error of a summary over {size} peers at {loss:.0%} loss, after {ROUNDS} rounds | "
            f"{result} | 1% | {'met' if met else 'missed'} |",
            flush=True,
        )
    print(
        f"| Gossip sent by a peer in a round | {traffic[few]:.0f} B among {few}, "
        f"{traffic[many]:.0f} B among {many} | constant | "
        f"{'met' if traffic[many] < 1.1 * traffic[few] else 'missed'} |"
    )


if __name__ == "__main__":
    main()

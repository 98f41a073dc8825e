"""The Ricochet paper's experiments, on the simulator. The figures do not depend on the machine.

As in the paper: a rate of fire of (8, 5), 1 KB messages, 1,000 a second arriving at each of n
nodes, each in d groups of about s members, and none of Muster's additions. NACKs are off,
except where a row says otherwise.
"""

import argparse
import asyncio
import gc
import struct
from dataclasses import dataclass
from random import Random
from statistics import mean

from transport import NetworkSettings, PeerUp, Priority, limits
from transport.protocol.tuning import Tuning
from transport.simulator import SimulatedLan, VirtualLoop

SETTLE_S = 0.25
"""Losses in the last of a run are not counted: traffic stops before their bins can fill."""


@dataclass(frozen=True)
class Case:
    label: str
    published: str
    n: int = 64
    d: int = 128
    s: int = 10
    loss: float = 0.01
    burst: int = 1
    stagger: int = 1
    nacks: bool = False
    seconds: float = 0.8
    stored: int = limits.STORED_REPAIRS


CASES = [
    Case("n=64, d=128, s=10, 1% loss", "97–99%"),
    Case("The same, d=2", "97–99%", d=2),
    Case("The same, d=1,024", "97–99%", d=1024),
    Case("5% loss", "over 90%", loss=0.05),
    Case("25% loss", "about 40%", loss=0.25),
    Case("The same, storing one repair only", "", loss=0.25, stored=1),
    Case("n=16, 10% loss, with NACKs", "96.8%", n=16, loss=0.10, nacks=True),
    Case("n=16, 15% loss, with NACKs", "92%", n=16, loss=0.15, nacks=True),
    Case("n=16, 20% loss, with NACKs", "84%", n=16, loss=0.20, nacks=True),
    Case("Bursts of 100, stagger 6", "over 90%", burst=100, stagger=6, seconds=2.5),
    Case("Groups of 16", "over 99%", s=16),
    Case("Groups of 48", "over 99%", s=48),
    Case("256 nodes", "98%", n=256, seconds=0.45),
]


def watch(network, arrivals):
    """Note when and how each packet is admitted. Delivery would also wait for those before it."""
    receiving, clock = network.core.receiving, network.core.context.clock
    admit = receiving.on_packet

    def on_packet(packet, path):
        name, context = packet[4:24], network.core.context
        known = context.recall(name)
        admit(packet, path)
        if not known and context.recall(name):
            arrivals.setdefault(name, (path, clock.now))

    receiving.on_packet = on_packet


async def simulate(case, seed=1):
    """Returns the share of losses repaired laterally, their mean delay, and the longest of all."""
    never, limits.STORED_REPAIRS = 1e6, case.stored
    waits = (0.05, 0.1, 0.05) if case.nacks else (never, never, never)
    lan = SimulatedLan(seed, tuning=Tuning(5, case.stagger, False, False, *waits))
    random, loop = Random(seed), asyncio.get_running_loop()
    groups = [[] for _ in range(round(case.n * case.d / case.s))]
    networks, met = [], []
    for node in range(case.n):
        opener = lan.opener(str(node))
        settings = NetworkSettings(bytes(32), b"paper")
        network = await opener(
            settings, lambda events: met.extend(e for e in events if type(e) is PeerUp)
        )
        for group in random.sample(range(len(groups)), case.d):
            network.follow(group)
            groups[group].append(network)
        networks.append(network)
    while len(met) < case.n * (case.n - 1):
        await asyncio.sleep(0.1)
    await asyncio.sleep(0.5)

    arrivals = {network: {} for network in networks}
    for network in networks:
        watch(network, arrivals[network])
        # In the paper a node hears only its own groups. Here groups share addresses, so use copies.
        for link in network.core.context.links.values():
            link.multicast = False
    sent, audience = [], []

    def tap(source, destination, datagram):
        if datagram[3] == 1 and audience:  # the data packet of the message just published
            sent.append((datagram[4:24], loop.time(), audience.pop()))
        return True

    lan.tap, lan.loss, lan.burst = tap, case.loss, case.burst
    shared = [(group, members) for group, members in enumerate(groups) if len(members) > 1]
    gap_s = mean(len(members) - 1 for _, members in shared) / case.n / 1000
    end = loop.time() + case.seconds
    while loop.time() < end:
        group, members = random.choice(shared)
        sender = random.choice(members)
        audience[:] = [[member for member in members if member is not sender]]
        sender.publish(group, struct.pack("1000x"), Priority.FEED)
        await asyncio.sleep(gap_s)
    await asyncio.sleep(0.5 * case.nacks)

    losses = [
        (path, when - at)
        for name, at, members in sent
        for member in members
        for path, when in [arrivals[member].get(name, ("never", float("inf")))]
        if path != "direct" and at < end - SETTLE_S
    ]
    lateral = [delay for path, delay in losses if path == "lateral"]
    return len(lateral) / len(losses), mean(lateral), sorted(d for _, d in losses), len(losses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, help="which, from 0; all by default")
    gc.disable()  # costly with so many live objects, and done after each row
    rows = parser.parse_args().rows or range(len(CASES))
    print("| Case | Published | Simulated | Mean delay | Losses |\n|---|---|---|---|---|")
    for case in (CASES[row] for row in rows):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            share, delay_s, delays, count = runner.run(simulate(case))
        gc.collect()
        timely = sum(delay <= 0.25 for delay in delays) / count
        note = f"; {timely:.1%} in 250 ms by either means" if case.nacks else ""
        cells = [
            case.label,
            case.published,
            f"{share:.1%}{note}",
            f"{delay_s * 1000:.0f} ms",
            f"{count:,}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

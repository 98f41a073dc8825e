"""Crowds of peers under bursts of loss, reordering, duplicates, pauses and crashes.

Eight peers each publish numbered messages on two channels: one that all follow, and one that
every third peer does. Part-way, some peers are paused and others killed. Every survivor must end
with every message of every surviving sender, once and in order.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from transport import Gap, MessageReceived, NetworkSettings, PeerUp, Priority, open_network
from transport.simulator import SimulatedLan, VirtualLoop

SENDERS, MESSAGES, GAP_S, PAUSE_S = 8, 24, 0.05, 1.0
LOSS, BURST, DUPLICATES = 0.05, 3, 0.02
SETTLE_S = 1.5
"""Longer than any retry, so that a late duplicate has come before the last check."""
SIZES = (100, 1000, 3000)


@dataclass(frozen=True)
class Outcome:
    faults: list[str]
    repaired: int
    cost: float
    """Bytes that all peers sent, for each byte that was delivered. A storm would show here."""


class Member:
    def __init__(self, index, size):
        self.index, self.size = index, size
        self.met, self.heard, self.gaps, self.delivered_bytes = set(), {}, 0, 0
        self.channels = [0, 1 + index % 3]

    async def open(self, opener, team, **settings):
        self.network = await opener(NetworkSettings(bytes(32), team, **settings), self.on_events)
        for channel in self.channels:
            self.network.follow(channel)

    def on_events(self, events):
        for event in events:
            if isinstance(event, PeerUp):
                self.met.add(event.peer)
            elif isinstance(event, MessageReceived):
                sender, number = event.payload[:2]
                self.heard.setdefault((sender, event.channel), []).append(number)
                self.delivered_bytes += len(event.payload)
            self.gaps += isinstance(event, Gap)

    async def meet(self):
        while len(self.network.status().links) < self.size - 1:
            await asyncio.sleep(0.2)

    async def talk(self):
        self.sent_before = self.network.status().sent_bytes
        for number in range(MESSAGES * (self.index < SENDERS)):
            for channel in self.channels:
                payload = bytes([self.index, number]).ljust(SIZES[number % 3])
                self.network.publish(channel, payload, Priority.FEED)
            await asyncio.sleep(GAP_S)

    def faults(self):
        faults = [f"peer {self.index} had {self.gaps} gaps"] * bool(self.gaps)
        for sender in set(range(min(SENDERS, self.size))) - {self.index}:
            for channel in {0, 1 + sender % 3} & set(self.channels):
                got = self.heard.get((sender, channel), [])
                if got != list(range(len(got) if is_killed(sender) else MESSAGES)):
                    faults.append(f"peer {self.index} got {got} from {sender} on {channel}")
        return faults

    async def finish(self, patience_s):
        for _ in range(int(patience_s * 10)):
            if not self.faults():
                break
            await asyncio.sleep(0.1)
        status = self.network.status()
        await asyncio.sleep(SETTLE_S)
        repaired = sum(link.lateral + link.requested for link in status.links.values())
        return [self.faults(), repaired, status.sent_bytes - self.sent_before, self.delivered_bytes]


def is_killed(index):
    return index % 16 == 3


def is_paused(index):
    return index % 16 in (1, 10)


def total(reports):
    faults, repaired, sent, delivered = zip(*reports, strict=True)
    faults = [fault for each in faults for fault in each]
    return Outcome(faults, sum(repaired), sum(sent) / sum(delivered))


async def simulated_crowd(size, seed=1):
    lan, members = SimulatedLan(seed), [Member(index, size) for index in range(size)]
    for member in members:
        await member.open(lan.opener(str(member.index)), b"crowd")
        await asyncio.sleep(0.001)
    await asyncio.gather(*(member.meet() for member in members))
    lan.loss, lan.burst, lan.duplicates, lan.jitter_s = LOSS, BURST, DUPLICATES, 0.001
    talking = asyncio.gather(*(member.talk() for member in members))
    await asyncio.sleep(MESSAGES * GAP_S / 3)
    for index in range(size):
        if is_killed(index):
            lan.crash(str(index))
        elif is_paused(index):
            lan.pause(str(index), PAUSE_S)
    await talking
    survivors = [member for member in members if not is_killed(member.index)]
    return total(await asyncio.gather(*(member.finish(10) for member in survivors)))


def mistreat(network, random):
    """Lose, repeat and reorder what arrives, which loopback would never do."""
    receive, late, burst = network._core.receive, [], [0]

    def receive_badly(datagrams, *whence):
        for datagram in datagrams:
            burst[0] = BURST if random.random() < LOSS / BURST else max(0, burst[0] - 1)
            if not burst[0] and random.random() < 0.05:
                late.append(([datagram], *whence))
            elif not burst[0]:
                receive([datagram] * (1 + (random.random() < DUPLICATES)), *whence)
                while late:
                    receive(*late.pop())

    network._core.receive = receive_badly


async def real_member(index, size, team):
    async def step(result=None):
        print(json.dumps(result), flush=True)
        await asyncio.to_thread(sys.stdin.readline)

    member = Member(index, size)
    await member.open(open_network, team.encode(), interfaces=["lo"])
    await step()
    await member.meet()
    await step()
    mistreat(member.network, Random(index))
    await member.talk()
    await step(await member.finish(60))


def real_crowd(size):
    with ExitStack() as stack:
        processes, team = [], os.urandom(8).hex()
        for index in range(size):
            module = [sys.executable, "-m", "benchmarks.transport.crowds"]
            argv = [*module, "--member", str(index), str(size), team]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = stack.enter_context(
                subprocess.Popen(argv, cwd=Path(__file__).parents[2], **pipes)
            )
            stack.callback(process.kill)
            processes.append(process)
        for pause_s in (2, 0):  # the first lets every process finish starting
            for process in processes:
                process.stdout.readline()
            time.sleep(pause_s * size / 32)
            for process in processes:
                print(file=process.stdin, flush=True)
        time.sleep(MESSAGES * GAP_S / 3)
        for index, process in enumerate(processes):
            if is_killed(index) or is_paused(index):
                process.send_signal(signal.SIGKILL if is_killed(index) else signal.SIGSTOP)
        time.sleep(PAUSE_S)
        survivors = [process for index, process in enumerate(processes) if not is_killed(index)]
        for process in survivors:
            process.send_signal(signal.SIGCONT)
        return total([json.loads(process.stdout.readline()) for process in survivors])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", type=int, default=200)
    parser.add_argument("--real", type=int, default=32)
    parser.add_argument("--member", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.member:
        index, size, team = arguments.member
        asyncio.run(real_member(int(index), int(size), team))
        return
    outcomes = {}
    if arguments.real:
        outcomes[f"{arguments.real} real processes"] = real_crowd(arguments.real)
    if arguments.simulated:
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            crowd = simulated_crowd(arguments.simulated)
            outcomes[f"{arguments.simulated} simulated peers"] = runner.run(crowd)
    print("| Crowd | Faults (target 0) | Packets repaired | Bytes sent per byte delivered |")
    print("|---|---|---|---|")
    for name, outcome in outcomes.items():
        print(f"| {name} | {len(outcome.faults)} | {outcome.repaired:,} | {outcome.cost:.2f} |")
    sys.exit("\n".join(f for outcome in outcomes.values() for f in outcome.faults[:10]) or None)


if __name__ == "__main__":
    main()

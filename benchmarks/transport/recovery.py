"""What each way of recovering a loss buys and costs, found by switching it off in the simulator.

The runs are seeded and on virtual time, so the figures do not depend on the machine.
"""

import argparse
import asyncio
import struct
from contextlib import nullcontext
from dataclasses import dataclass
from math import inf
from random import Random
from unittest.mock import patch

from transport import MessageReceived, NetworkSettings, Priority
from transport.protocol.inbound import Inbound
from transport.protocol.outbound import Outbound
from transport.protocol.perishable import PerishableFlow
from transport.protocol.reliable import ReliableFlow
from transport.protocol.repeated_parity import RepeatedParity
from transport.protocol.ricochet import Ricochet
from transport.simulator import SimulatedLan, VirtualLoop

WARM_UP_S = 3.0
UPLINK_BITS_PER_S, UPLINK_QUEUE_S = 2.5e6, 0.02
STAMP = struct.Struct("d")


def nothing(*_):
    return None


def parity_only(flow):
    if not flow.waiting:
        flow._send_tail_parity()


SWITCHES = {
    "Nothing": nullcontext(),
    "NACK": patch.object(Inbound, "nack", nothing),
    "Heartbeat": patch.object(Outbound, "_on_tail", parity_only),
    "Spare copy": patch.object(Outbound, "_worth_copying", nothing),
    "Tail parity": patch.object(Outbound, "_send_tail_parity", nothing),
    "Repeated parity": patch.object(RepeatedParity, "plan", nothing),
    "Lateral repair": patch.object(Ricochet, "_fire", lambda _, __, packets: packets.clear()),
    "Token": patch.object(ReliableFlow, "_send_tokens", ReliableFlow._ask_each),
    "Stream FEC": patch.object(PerishableFlow, "_send_fec", nothing),
}


@dataclass(frozen=True)
class Workload:
    per_s: float
    """Messages from each sender, at random moments."""
    size: int = 1000
    priority: Priority = Priority.FEED
    lifetime_s: float | None = None
    burst: int = 1
    senders: int = 1
    receivers: int = 4
    away_s: float = 0.0
    beside_video: bool = False
    """Key frames overflow the sender's uplink, and nothing else is lost."""
    messages: int = 1500


WORKLOADS = {
    "Steady": Workload(1000),
    "Sparse": Workload(128),
    "Lone": Workload(2, messages=500),
    "Bursts of 5": Workload(1000, burst=5),
    "Lone, bursts of 2": Workload(2, burst=2, messages=500),
    "Far": Workload(128, senders=4, away_s=0.02),
    "Lone 5 KB": Workload(2, size=5000, messages=500),
    "Far video, one viewer": Workload(30, 10_000, Priority.VIDEO, 0.3, receivers=1, away_s=0.02),
    "Edits beside video": Workload(20, 200, Priority.EDIT, beside_video=True, messages=600),
}


def narrow_uplink(host):
    """A tap that queues what the host sends, and drops what does not fit."""
    busy_until = 0.0

    def tap(source, _, datagram):
        nonlocal busy_until
        now, host.delay_s = asyncio.get_running_loop().time(), 0.0
        if source[0] == host.ip:
            if busy_until - now > UPLINK_QUEUE_S:
                return False
            busy_until = max(now, busy_until) + 8 * len(datagram) / UPLINK_BITS_PER_S
            host.delay_s = busy_until - now
        return True

    return tap


async def simulate(load, seed):
    """Returns each message's delay at each receiver, and the bytes that all hosts sent."""
    lan = SimulatedLan(seed, burst=load.burst)
    loop, random, delays = asyncio.get_running_loop(), Random(seed), []

    def on_events(events):
        for event in events:
            if type(event) is MessageReceived and event.channel == 1:
                (sent_at,) = STAMP.unpack_from(event.payload)
                delays.extend([loop.time() - sent_at] * (sent_at > 0))

    async def publish(count, timed):
        for _ in range(count):
            payload = STAMP.pack(loop.time() * timed).ljust(load.size)
            random.choice(senders).publish(1, payload, load.priority, load.lifetime_s)
            await asyncio.sleep(random.uniform(0.5, 1.5) / load.per_s / load.senders)

    async def play_video():
        while True:
            for size in (30_000, *[5000] * 29):
                senders[0].publish(2, bytes(size), Priority.VIDEO, 0.3)
                await asyncio.sleep(1 / 30)

    hosts = [lan.host(str(number)) for number in range(load.senders + load.receivers)]
    peers = [await lan.opener(host.name)(NetworkSettings(bytes(32)), on_events) for host in hosts]
    senders = peers[: load.senders]
    for sender in senders:
        sender.host.delay_s = load.away_s
    for receiver in peers[load.senders :]:
        receiver.follow(1)
        receiver.follow(2)
    await asyncio.sleep(2)
    lan.loss, lan.tap = (0.0, narrow_uplink(hosts[0])) if load.beside_video else (0.05, None)
    video = asyncio.create_task(play_video() if load.beside_video else asyncio.sleep(0))
    await publish(max(50, int(WARM_UP_S * load.per_s)), timed=False)
    before = sum(host.sent_bytes for host in hosts)
    await publish(load.messages, timed=True)
    spent = sum(host.sent_bytes for host in hosts) - before
    await asyncio.sleep(1)
    video.cancel()
    return delays + [inf] * (load.receivers * load.messages - len(delays)), spent


def measure(load, seeds):
    delays, spent = [], 0
    for seed in range(seeds):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            some, sent = runner.run(simulate(load, seed))
        delays, spent = sorted(delays + some), spent + sent
    p50, p99 = (delays[int(share * len(delays))] * 1000 for share in (0.5, 0.99))
    cell = f"{p50:.1f} / {p99:.1f}; {spent / (seeds * load.messages * load.size):.2f}"
    return cell.replace("inf", "never")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--off", nargs="+", choices=SWITCHES, default=SWITCHES)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    options = parser.parse_args()
    print("| Switched off |", " | ".join(options.workloads), "|")
    print("|---" * (1 + len(options.workloads)) + "|")
    for name in options.off:
        with SWITCHES[name]:
            cells = [measure(WORKLOADS[each], options.seeds) for each in options.workloads]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

"""One contender under one workload, each process in a network namespace of its own."""

import json
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.support.lan import Lan

ROOT = Path(__file__).parents[2]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}


@dataclass(frozen=True)
class Workload:
    rate: float | None
    """Messages a second on each channel. 0 is as fast as possible, and None is idle."""
    seconds: float
    channels: int = 1
    size: int = 1000
    loss: float = 0.0
    burst: int = 1
    senders: int = 1
    receivers: int = 4
    followers: int | None = None
    """Of each channel, drawn at random, if not every receiver."""
    far_s: float = 0.0
    """One way, between senders and receivers. Senders then lose packets too."""
    slot: float | None = None
    """Where in each period to start, from 0 to 1, so that trials run together take turns."""


@dataclass(frozen=True)
class Result:
    delays_ms: list[float]
    whole: bool
    """Every message arrived, once and in order."""
    per_s: float = 0.0
    wire_ratio: float = 0.0
    cpu_share: float = 0.0
    """Of one core, at the busiest receiver."""
    cpu_us: tuple[float, float] = (0.0, 0.0)
    """For each message: at the sender, and at a receiver."""

    def percentile(self, share):
        return self.delays_ms[min(len(self.delays_ms) - 1, int(share * len(self.delays_ms)))]


def _cue(process, **fields):
    print(json.dumps(fields), file=process.stdin, flush=True)


def _hear(process):
    line = process.stdout.readline()
    if not line:
        raise RuntimeError("a process of the trial ended early")
    return json.loads(line)


def _move_far(lan, hosts, delay_s, stack):
    """Put hosts on a second switch, joined to the first by a delay line."""
    commands = ["link add br1 type bridge mcast_snooping 0", "link set br1 up"]
    commands += [f"link set p{host} master br1" for host in hosts]
    for side in "01":
        commands += [f"tuntap add tap{side} mode tap", f"link set tap{side} master br{side} up"]
    script = "\n".join(commands) + "\n"
    subprocess.run(["ip", "-n", lan.switch, "-batch", "-"], input=script, text=True, check=True)
    module = [sys.executable, "-m", "benchmarks.transport.delay_line", "tap0", "tap1", str(delay_s)]
    line = stack.enter_context(
        subprocess.Popen(["ip", "netns", "exec", lan.switch, *module], **PIPES)
    )
    stack.callback(line.kill)
    line.stdout.readline()


def run_trial(contender, work, start_together=None):
    sending, receiving = range(work.senders), range(work.senders, work.senders + work.receivers)
    draw = random.Random(1)
    audiences = [
        draw.sample(receiving, work.followers or work.receivers) for _ in range(work.channels)
    ]
    follows = {h: [n for n, each in enumerate(audiences) if h in each] for h in receiving}
    with Lan(receiving.stop, offloads=work.rate == 0) as lan, ExitStack() as stack:
        if work.far_s:
            _move_far(lan, sending, work.far_s, stack)
        processes = []
        for host in lan.hosts:
            lan.run(host, "ip", "route", "add", "224.0.0.0/4", "dev", "eth0")  # the rivals need it
            process = lan.popen(host, [sys.executable, "-m", "benchmarks.transport.node"], **PIPES)
            publishes = list(range(host, work.channels, work.senders))
            role = {"host": host, "publishes": publishes, "follows": follows.get(host, [])}
            _cue(process, contender=contender, **asdict(work), **role)
            processes.append(process)
        senders, receivers = processes[: work.senders], processes[work.senders :]
        if not all(_hear(process)["ready"] for process in receivers):
            raise RuntimeError(f"a receiver never heard {contender}")
        for process in senders:
            _cue(process)
            _hear(process)
        if start_together:
            start_together.wait(120)
        time.sleep(3 if work.rate is None else 1.2)  # until start-up traffic has ended
        lan.set_loss(work.loss, lan.hosts if work.far_s else receiving, work.burst)
        wire_before = lan.sent(0)[0]
        for process in receivers + senders:
            _cue(process)
        sent = [_hear(process) for process in senders]
        counts = dict(pair for each in sent for pair in each["counts"])
        for host, process in zip(receiving, receivers, strict=True):
            _cue(process, expected=sum(counts[channel] for channel in follows[host]))
        heard = [_hear(process) for process in receivers]
        wire = lan.sent(0)[0] - wire_before
    delays_ms = sorted(delay / 1e6 for each in heard for delay in each["delays"])
    total, received = max(1, sum(counts.values())), max(1, sum(each["count"] for each in heard))
    return Result(
        delays_ms,
        whole=all(each["whole"] for each in heard),
        per_s=1000 * total / delays_ms[-1] if work.rate == 0 else 0.0,
        wire_ratio=wire / total / work.size,
        cpu_share=max(each["cpu_s"] / each["seconds"] for each in heard),
        cpu_us=(1e6 * sent[0]["cpu_s"] / total, 1e6 * sum(e["cpu_s"] for e in heard) / received),
    )

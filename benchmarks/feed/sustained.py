"""Eight channels at 10 kHz to four peers, each of which loses 1% of its packets.

Five processes run in network namespaces, so this needs root. Afterwards each host is cut off from
the others, and its own store is read back and compared with what was sent, value for value.

From the top of the checkout: python -m benchmarks.feed.sustained [--seconds 600] [--quick]
"""

import argparse
import asyncio
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from live_objects import Series, open_team
from tests.support.lan import Lan

CHANNELS, RATE_HZ, PEERS, LOSS = 8, 10_000, 4, 0.01
ROWS_A_TICK = 100
MUSTER = Path(sys.executable).with_name("muster")


def as_bytes(series):
    return np.column_stack([series.time, *series.columns.values()]).tobytes()


async def publish(home, seconds):
    """Full-precision noise, which packs worst, in blocks as an acquisition card gives them."""
    chance, digest, late_s = np.random.default_rng(1), hashlib.sha256(), 0.0
    async with open_team(home) as team:
        while len(team.peers) < PEERS:
            await asyncio.sleep(0.1)
        feed = team.create("feed", "Rig")
        await team.synced()
        print("started", flush=True)
        started = time.monotonic()
        for row in range(0, seconds * RATE_HZ, ROWS_A_TICK):
            wait_s = started + (row + ROWS_A_TICK) / RATE_HZ - time.monotonic()
            late_s = max(late_s, -wait_s)
            await asyncio.sleep(max(wait_s, 0))
            values = chance.normal(size=(CHANNELS, ROWS_A_TICK))
            columns = {f"channel {index}": column for index, column in enumerate(values)}
            series = Series(np.arange(row, row + ROWS_A_TICK) / RATE_HZ, columns, {}, True)
            digest.update(as_bytes(series))
            feed.extend(series)
            await feed.drain()
        await team.synced()
        level_s = time.monotonic() - started - seconds
    print(json.dumps({"digest": digest.hexdigest(), "late_s": late_s, "level_s": level_s}))


async def read_back(home):
    digest, rows = hashlib.sha256(), 0
    async with open_team(home) as team:
        async for series in (await team.get("Rig")).read("series", follow=False):
            digest.update(as_bytes(series))
            rows += len(series.time)
    print(json.dumps({"digest": digest.hexdigest(), "rows": rows}))


def start_peers(lan, homes):
    invite = lan.run(0, MUSTER, "new", "Bench", "--home", homes[0]).strip()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    founder = lan.popen(0, [MUSTER, "serve", "--home", homes[0]], **quiet)
    for host in range(1, PEERS + 1):
        lan.run(host, MUSTER, "join", invite, "--home", homes[host])
    founder.terminate()
    founder.wait()
    hosts = range(1, PEERS + 1)
    return [lan.popen(host, [MUSTER, "serve", "--home", homes[host]], **quiet) for host in hosts]


def watch(processes, seconds):
    """Each process's resident megabytes, second by second, and its share of a core."""
    watched = [psutil.Process(process.pid) for process in processes]
    for each in watched:
        each.cpu_percent()
    memory, end = [], time.monotonic() + seconds - 1
    while time.monotonic() < end:
        memory.append([each.memory_info().rss / 1e6 for each in watched])
        time.sleep(1)
    return np.array(memory), [each.cpu_percent() for each in watched]


def run(folder, seconds):
    homes = [str(folder / str(host)) for host in range(PEERS + 1)]
    script = [sys.executable, "-m", "benchmarks.feed.sustained", "--seconds", str(seconds)]
    with Lan(PEERS + 1) as lan:
        peers = start_peers(lan, homes)
        lan.set_loss(LOSS)
        publisher = lan.popen(0, [*script, "--publish", homes[0]], stdout=subprocess.PIPE)
        publisher.stdout.readline()
        memory, cpu = watch([publisher, *peers], seconds)
        sent = json.loads(publisher.stdout.readline())
        dropped = sum(lan.dropped(host) for host in range(1, PEERS + 1))
        for peer in peers:
            peer.terminate()
            peer.wait()
        lan.partition(*([host] for host in lan.hosts))
        held = [json.loads(lan.run(h, *script, "--read-back", homes[h])) for h in lan.hosts][1:]
    rows = seconds * RATE_HZ
    exact = sum(each["digest"] == sent["digest"] for each in held)
    fifth = max(1, len(memory) // 5)
    early, late = memory[fifth : 2 * fifth].max(axis=0), memory[-fifth:].max(axis=0)
    size = max(sum(f.stat().st_size for f in Path(h).rglob("*") if f.is_file()) for h in homes)
    print(f"""| 8 channels at 10 kHz, 1% loss, {seconds} s | Result | Target |
|---|---|---|
| Peers that hold every value exactly | {exact} of {PEERS} | {PEERS} |
| Fewest rows held | {min(each["rows"] for each in held):,} of {rows:,} | All |
| Packets dropped on the way | {dropped:,} | |
| Publisher's worst delay | {sent["late_s"]:.2f} s | |
| From the last row until all are level | {sent["level_s"]:.2f} s | |
| Publisher's memory, second fifth to last fifth | {early[0]:.0f} to {late[0]:.0f} MB | Flat |
| Largest peer's memory, likewise | {early[1:].max():.0f} to {late[1:].max():.0f} MB | Flat |
| Share of a core: publisher; busiest peer | {cpu[0]:.0f}%; {max(cpu[1:]):.0f}% | |
| Stored bytes per value, whole profile | {size / rows / CHANNELS:.2f} | At most 10 |""")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--quick", action="store_true", help="ten seconds, to see that it works")
    parser.add_argument("--publish", help=argparse.SUPPRESS)
    parser.add_argument("--read-back", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.publish:
        asyncio.run(publish(arguments.publish, arguments.seconds))
    elif arguments.read_back:
        asyncio.run(read_back(arguments.read_back))
    else:
        with tempfile.TemporaryDirectory() as folder:
            run(Path(folder), 10 if arguments.quick else arguments.seconds)

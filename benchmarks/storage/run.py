"""Storage and sync: python -m benchmarks.storage.run [--quick] [trace] [file] [objects] [entries]

Needs MUSTER_CORPUS for `trace`, and root for `file`. Prints a Markdown table.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

from tests.support.lan import Lan
from tests.support.processes import Laptop

PEER = Path(__file__).with_name("peer.py")
LINK_BITS_PER_S = 100e6


def row(measure, result, target):
    print(f"| {measure} | {result} | {target} |", flush=True)


def start(laptop, *job):
    return laptop.script(PEER, *job, stdin=PIPE, stdout=PIPE, text=True)


def hear(process):
    return json.loads(process.stdout.readline())


def measure(laptop, *job):
    process = start(laptop, *job)
    result = hear(process)
    assert process.wait() == 0
    return result


def median_of(runs, laptop, *job):
    results = [measure(laptop, *job) for _ in range(runs)]
    return {key: statistics.median(each[key] for each in results) for key in results[0]}


def trace(laptop, quick):
    name = "clownschool_flat" if quick else "seph-blog1"
    path = Path(os.environ["MUSTER_CORPUS"], f"traces/sequential/{name}.json.gz")
    bare = median_of(3, laptop("bare"), "bare_loro", path)["seconds"]
    for per_turn, sign_each, manner in (
        (100, False, "awaiting every 100 edits"),
        (1, False, "awaiting after every edit"),
        (1, True, "every edit forced into an entry of its own"),
    ):
        author = laptop(f"author{per_turn}{sign_each}")
        invite = author.run("new", "Bench").strip()
        seconds = measure(author, "replay", path, per_turn, sign_each)["seconds"]
        result = f"{seconds:.2f} s, {seconds / bare:.1f}× bare loro ({bare:.2f} s)"
        row(f"`{name}`, signed and stored, {manner}", result, "At most 5×")
    author.serve()
    times = [measure(laptop(f"new{n}"), "join_and_read", invite, path)["seconds"] for n in range(3)]
    result = f"{statistics.median(times):.2f} s"
    row("A new member gets that document, made the last way", result, "Under 1 s after admission")


def growth(laptop, what, sizes):
    results = []
    for objects, entries in sizes:
        author, newcomer = laptop(f"{what}{entries}"), laptop(f"{what}{entries}-new")
        invite = author.run("new", "Bench").strip()
        measure(author, "fill", objects, entries)
        opening = median_of(5, author, "open_one")
        author.serve()
        results.append((measure(newcomer, "catch_up", invite), opening))
        author.lose_power()
    (small, small_open), (large, large_open) = results
    span = f"{sizes[0][1]:,} → {sizes[1][1]:,} {what}"
    for label, before, after, key, unit, target in (
        ("time to catch up", small, large, "seconds", "s", 11),
        ("peak memory to catch up", small, large, "peak_mb", "MB", 11),
        ("opening, imports included", small_open, large_open, "seconds", "s", 2),
        ("opening, after imports", small_open, large_open, "after_imports", "s", 2),
    ):
        result = f"{before[key]:.3g} → {after[key]:.3g} {unit}, {after[key] / before[key]:.1f}×"
        row(f"{span}: {label}", result, f"At most {target}×")


def objects(laptop, quick):
    growth(laptop, "objects", [(n, n) for n in ((100, 1000) if quick else (1000, 10_000))])


def entries(laptop, quick):
    growth(
        laptop, "entries", [(10, n) for n in ((1000, 10_000) if quick else (100_000, 1_000_000))]
    )


def file(laptop, quick):
    megabytes = 30 if quick else 1000
    with Lan(5) as lan:
        source, *others = [laptop(f"host{host}", lan.prefix(host)) for host in lan.hosts]
        invite = source.run("new", "Bench").strip()
        with (path := source.home / "large.bin").open("wb") as large:
            for _ in range(megabytes):
                large.write(os.urandom(1_000_000))
        sender = start(source, "send_file", path)
        hear(sender)
        for other in others:
            other.run("join", invite)
        for host in lan.hosts:
            lan.shape(host, LINK_BITS_PER_S)
        receivers = [start(other, "receive_file") for other in others]
        for receiver in receivers:
            hear(receiver)
        began = time.monotonic()
        print(file=sender.stdin, flush=True)
        results = [hear(receiver) for receiver in receivers]
        print(file=sender.stdin, flush=True)
        peak = max(each["peak_mb"] for each in (*results, hear(sender)))
        copies = lan.sent(0)[0] / (megabytes * 1e6)
        for each in (source, *others):
            each.lose_power()
    delays = sorted(delay for each in results for delay in each["delays"])
    seconds, bound = (
        max(each["done"] for each in results) - began,
        32e6 * megabytes / LINK_BITS_PER_S,
    )
    result = f"{seconds:.0f} s; the source sent {copies:.1f} copies"
    target = f"Sooner than four TCP copies, which cannot take under {bound:.0f} s"
    row(f"A {megabytes:,} MB file to 4 peers at 100 Mbit/s", result, target)
    row("Peak memory of any peer meanwhile", f"{peak:.0f} MB", "Under 300 MB")
    row("Chat meanwhile, p99", f"{delays[int(len(delays) * 0.99)] * 1000:.0f} ms", "Under 50 ms")


def main():
    cases = {case.__name__: case for case in (trace, file, objects, entries)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    os.environ["MUSTER_INTERFACES"] = "lo"
    print("| Measure | Result | Target |\n|---|---|---|")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

            def laptop(name, prefix=(), folder=folder, stack=stack):
                return stack.enter_context(Laptop(Path(folder, name), prefix))

            cases[name](laptop, arguments.quick)


if __name__ == "__main__":
    main()

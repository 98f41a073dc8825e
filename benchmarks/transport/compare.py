"""Muster beside ZeroMQ, Zenoh and Cyclone DDS. Prints Markdown tables, and draws a plot."""

import argparse
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.transport.feed_to_cat import run_feed_to_cat
from benchmarks.transport.idle import idle_serve_share
from benchmarks.transport.plot import plot_tails
from benchmarks.transport.trial import ROOT, Workload, run_trial
from tests.support.lan import can_make_namespaces

DEFAULTS = ["ZeroMQ", "Zenoh", "Cyclone DDS"]
TUNED, BARE, CURVE = "Cyclone DDS, tuned", "Bare loop", "ZeroMQ with CURVE"
STEADY = Workload(rate=1000, seconds=5, loss=0.05)
LOSSY = {
    "steady": STEADY,
    "sparse": Workload(rate=2, seconds=8, channels=64, loss=0.05),
    "lone": Workload(rate=2, seconds=60, loss=0.05),
}
FAR = Workload(2, 10, channels=128, loss=0.05, senders=8, receivers=6, followers=4, far_s=0.02)
FLOOD = Workload(rate=0, seconds=1.5)


class Bench:
    def __init__(self, quick):
        self.quick, self.rows, self.panels = quick, [], {}

    def shorten(self, work):
        return (
            replace(work, seconds=min(work.seconds, max(1, work.seconds / 10)))
            if self.quick
            else work
        )

    def trial(self, name, work, start_together=None):
        print(f"{time.strftime('%T')} {name}: {work}", file=sys.stderr)
        return run_trial(
            name, self.shorten(replace(work, loss=0) if name == BARE else work), start_together
        )

    def rates(self, *trials):
        """The middle of three interleaved runs of each, so that drift touches all alike."""
        rounds = [[self.trial(*trial) for trial in trials] for _ in range(1 if self.quick else 3)]
        return [
            replace(
                sorted(runs, key=lambda run: run.per_s)[len(runs) // 2],
                whole=all(run.whole for run in runs),
            )
            for runs in zip(*rounds, strict=True)
        ]

    def row(self, measure, result, figure, target, met):
        verdict = "lost messages" if not result.whole else "met" if met else "**missed**"
        self.rows.append([measure, figure, target, verdict])

    def loss(self):
        names = ["Muster", *DEFAULTS, TUNED, BARE]
        for label, work in LOSSY.items():
            if label == "lone":  # nearly idle, and long: all at once
                together = threading.Barrier(len(names))
                with ThreadPoolExecutor(len(names)) as pool:
                    runs = [
                        pool.submit(self.trial, name, replace(work, slot=n / len(names)), together)
                        for n, name in enumerate(names)
                    ]
                results = {name: run.result() for name, run in zip(names, runs, strict=True)}
            else:
                results = {name: self.trial(name, work) for name in names}
            self.panels[label.capitalize()] = results
            if label == "steady":
                ours, tuned = (results[name].wire_ratio for name in ("Muster", TUNED))
                measure = "Sender bytes per payload byte at 5% loss, steady"
                self.rows.append([measure, f"{ours:.2f}", f"Tuned Cyclone: {tuned:.2f}", ""])
            p99 = {name: result.percentile(0.99) for name, result in results.items()}
            ours, best = p99["Muster"], min(p99[name] for name in DEFAULTS)
            measure, figure = f"p99 at 5% loss, {label}", f"{ours:.2f} ms"
            target = f"1/20 of the best default: {best / 20:.2f} ms"
            self.row(measure, results["Muster"], figure, target, ours <= best / 20)
            half, near = p99[TUNED] / 2, p99[BARE] + 1
            target = f"Half of tuned Cyclone, {half:.2f} ms, or the bare loop + 1, {near:.2f} ms"
            self.row(measure, results["Muster"], figure, target, ours <= max(half, near))

    def bursts(self):
        names, work = ["Muster", "Muster, no lateral repair", TUNED], replace(STEADY, burst=5)
        results = self.panels["Bursts of 5"] = {name: self.trial(name, work) for name in names}
        ours, alone, tuned = (results[name].percentile(0.99) for name in names)
        figure = f"{ours:.2f} ms ({alone:.2f} with lateral repair off)"
        self.rows.append(
            ["p99, steady, in bursts of 5", figure, f"Tuned Cyclone: {tuned:.2f} ms", ""]
        )

    def far(self):
        names = ["Muster", "Muster, no lateral repair", TUNED]
        for label, work in {"sparse": FAR, "steady": replace(FAR, rate=8, seconds=6)}.items():
            results = {name: self.trial(name, work) for name in names}
            self.panels[f"20 ms away, {label}"] = results
            ours, alone, tuned = (results[name].percentile(0.99) for name in names)
            self.row(
                f"p99, 8 senders 20 ms away on 128 channels, {label}",
                results["Muster"],
                f"{ours:.1f} ms ({alone:.1f} with lateral repair off)",
                f"Half of tuned Cyclone: {tuned / 2:.1f} ms",
                ours <= tuned / 2,
            )

    def median(self):
        work = replace(STEADY, loss=0)
        result, zenoh = self.trial("Muster", work), self.trial("Zenoh", work).percentile(0.5)
        ours = result.percentile(0.5)
        target = f"Zenoh's: {zenoh:.3f} ms"
        self.row("Median with no loss", result, f"{ours:.3f} ms", target, ours <= zenoh)

    def throughput(self):
        small, many = replace(FLOOD, size=100), replace(FLOOD, size=100, channels=8000)
        ours_small, zmq_small, spread, ours_large, zmq_large = self.rates(
            ("Muster", small), (CURVE, small), ("Muster", many), ("Muster", FLOOD), (CURVE, FLOOD)
        )
        for measure, result, factor, rival, name in [
            ("Throughput, 100 B", ours_small, 1.5, zmq_small, CURVE),
            ("Throughput, 1000 B", ours_large, 1, zmq_large, CURVE),
            ("Throughput over 8,000 channels, 100 B", spread, 0.8, ours_small, "one channel"),
        ]:
            figure = f"{result.per_s:,.0f}/s ({result.per_s / rival.per_s:.2f}×)"
            target = f"{factor}× {name}, which has {rival.per_s:,.0f}/s"
            self.row(measure, result, figure, target, result.per_s >= factor * rival.per_s)

    def cost(self):
        result = self.trial("Muster", replace(STEADY, loss=0, receivers=8, seconds=3))
        measure, ratio = "Sender bytes per payload byte, 8 receivers", result.wire_ratio
        self.row(measure, result, f"{ratio:.3f}", "1.2", ratio <= 1.2)
        result = self.trial("Muster", Workload(rate=None, seconds=10, receivers=7))
        share = result.cpu_share
        self.row(
            "An idle peer in a team of 8", result, f"{share:.2%} of a core", "1%", share < 0.01
        )
        share = idle_serve_share(8, 2 if self.quick else 15)
        measure, figure = "The same as a whole `muster serve`", f"{share:.2%} of a core"
        self.row(measure, result, figure, "1%", share < 0.01)

    def feed(self):
        work = self.shorten(Workload(rate=100, seconds=15, size=100, loss=0.05))
        result, zenoh = run_feed_to_cat(work), run_trial("Zenoh", work).percentile(0.99)
        ours = result.percentile(0.99)
        self.row(
            "`feed` to `cat --follow` at 5% loss, 100 rows/s: p99",
            result,
            f"{ours:.1f} ms (median {result.percentile(0.5):.1f})",
            f"1/10 of Zenoh's bare transport: {zenoh / 10:.1f} ms",
            ours <= zenoh / 10,
        )

    def tails(self):
        names = list(dict.fromkeys(name for results in self.panels.values() for name in results))
        rows = [["p50 / p99 in ms, at 5% loss", *self.panels]]
        for name in names:
            cells = [_cell(results.get(name)) for results in self.panels.values()]
            rows.append([name + (", no loss" if name == BARE else ""), *cells])
        return rows


def _cell(result):
    if result is None:
        return ""
    note = "" if result.whole else " (incomplete)"
    return f"{result.percentile(0.5):.3g} / {result.percentile(0.99):.4g}{note}"


def print_table(rows):
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(row), "|")
    print()


def main():
    parts = ["loss", "bursts", "far", "median", "throughput", "cost", "feed"]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--quick", action="store_true", help="a smoke run; its figures mean little")
    parser.add_argument(
        "--plot", type=Path, help="default: docs/transport-tails.png, in a full run"
    )
    arguments = parser.parse_args()
    if not can_make_namespaces():
        sys.exit("This needs root, iproute2, nftables and ethtool, to make network namespaces.")
    bench = Bench(arguments.quick)
    try:
        for part in arguments.only:
            try:
                getattr(bench, part)()
            except (RuntimeError, IndexError, OSError, subprocess.SubprocessError) as error:
                bench.rows.append([part, f"did not run: {error!r}", "", "**failed**"])
    finally:
        print_table([["Measure", "Muster", "Target", ""], *bench.rows])
        if bench.panels:
            print_table(bench.tails())
            full = not arguments.quick and {"loss", "far"} <= set(arguments.only)
            if arguments.plot or full:
                plot_tails(bench.panels, arguments.plot or ROOT / "docs" / "transport-tails.png")


if __name__ == "__main__":
    main()

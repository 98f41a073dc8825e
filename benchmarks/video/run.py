"""Live video over a bad network, beside plain RTP multicast. Prints a Markdown table.

Run as root from the top of the checkout: python -m benchmarks.video.run [--quick] [--only PART]
"""

import argparse
import contextlib
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np

from benchmarks.video import picture
from tests.plugins.video.switch import snoop
from tests.support.lan import Lan

ON_TIME_S = 0.25
LOSSES = {0.05: "99.5%", 0.15: "95%", 0.27: "above 91.4%"}
MUSTER = Path(sys.executable).with_name("muster")
PARTS = ("latency", "loss", "late", "capped", "shaped", "fanout", "rtp")
# Each gets a new network and team. The transport remembers loss and overflow for up to a minute,
# and the parity or separate copies that it then sends would spoil the next figure.
TRIALS = ({"latency", "late", "loss"}, {"capped"}, {"shaped"}, {"fanout"}, {"rtp"})


class Host:
    def __init__(self, lan, number, module, *arguments):
        argv = [sys.executable, "-m", f"benchmarks.video.{module}", *arguments]
        self._process = lan.popen(
            number, argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise RuntimeError(f"a host ended during {command[0]}")
        return json.loads(answer)

    def quit(self):
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)


class Window:
    """What the viewers showed of the frames captured during a stretch of time."""

    def __init__(self, source, viewers, seconds, settle_s=2):
        time.sleep(settle_s)
        begin = time.monotonic()
        time.sleep(seconds + 2 * ON_TIME_S)
        start = source("started")
        first = math.ceil((begin - start) * picture.FPS)
        self.due = {n: start + n / picture.FPS for n in range(first, first + seconds * picture.FPS)}
        self.shown = [
            viewer("frames", begin, begin + seconds + 2 * ON_TIME_S) for viewer in viewers
        ]

    def delays(self, viewer, height=picture.HEIGHT):
        """Capture to first paint, for each frame shown intact and at least this high."""
        frames = reversed(self.shown[viewer])
        first = {n: at for at, h, n in frames if n in self.due and h >= height}
        return [at - self.due[number] for number, at in first.items()]

    def all_delays(self, viewers=(0, 1, 2)):
        return np.array([delay for viewer in viewers for delay in self.delays(viewer)])

    def on_time(self, viewers=(0, 1, 2)):
        return (self.all_delays(viewers) <= ON_TIME_S).sum() / (len(self.due) * len(viewers))

    def p95_ms(self):
        delays = self.all_delays()
        return f"{np.percentile(delays, 95) * 1000:.0f} ms" if len(delays) else "none shown"


def measure_picture(lan, source, viewers, size, parts, put):
    if "latency" in parts:
        before, began = lan.sent(0)[0], time.monotonic()
        window = Window(source, viewers, size)
        rate = (lan.sent(0)[0] - before) * 8 / (time.monotonic() - began)
        put("Source's rate on the wire", "", f"{rate / 1e6:.2f} Mbit/s")
        put("Capture to paint, p95", "under 100 ms", window.p95_ms())
        put("Frames intact and on time, no loss", "", f"{window.on_time():.1%}")
    if "late" in parts:
        waits = []
        for _ in range(max(2, size // 2)):
            viewers[2]("leave")
            time.sleep(random.uniform(0.5, 1))
            waits.append(viewers[2]("watch"))
        figure = f"{np.median(waits) * 1000:.0f} / {max(waits) * 1000:.0f} ms"
        put("First picture for a latecomer, median / worst", "under 500 ms", figure)
    for loss, target in LOSSES.items() if "loss" in parts else ():
        lan.set_loss(loss, hosts=range(4))
        window = Window(source, viewers, size)
        figure = f"{window.on_time():.1%} (p95 {window.p95_ms()})"
        put(f"Frames intact and on time, {loss:.0%} loss", target, figure)
    lan.set_loss(0)


def measure_capped(lan, source, viewers, size, put):
    lan.shape(3, 0.15 * picture.KBITS * 1000, inbound=True)
    window = Window(source, viewers, size, settle_s=5)
    fps = len(window.delays(2, height=0)) / size
    put("Viewer capped at 15% of the bit rate", "keeps moving", f"{fps:.1f} frames/s")
    put("The other two meanwhile, intact and on time", "full rate", f"{window.on_time((0, 1)):.1%}")
    lan.shape(3, 1e9, inbound=True)
    took_s = viewers[2]("recover")
    figure = f"{took_s:.0f} s" if math.isfinite(took_s) else "not in 45 s"
    put("Back to full rate once uncapped", "within 30 s", figure)


def measure_shaped(lan, source, viewers, size, put):
    rate = picture.KBITS * 1000
    for viewer in viewers:
        viewer("overhear")
    lan.shape(0, rate)
    before, began = lan.sent(0)[0], time.monotonic()
    sent = source("chatter", size)
    filled = (lan.sent(0)[0] - before) * 8 / (time.monotonic() - began) / rate
    time.sleep(1)
    lan.shape(0, 1e9)
    heard = [viewer("overheard") for viewer in viewers]
    for kind, times in sent.items():
        delays = [each[kind].get(key, np.inf) - at for each in heard for key, at in times.items()]
        figure = f"{np.percentile(delays, 99, method='higher') * 1000:.0f} ms ({filled:.0%} full)"
        put(f"{kind} while video fills a shaped link, p99", "under 50 ms", figure)


def measure_fanout(lan, viewers, size, put):
    def sent(watching):
        """The source's bytes a second, and the fewest frames a second that any viewer got."""
        time.sleep(3)
        before, began = lan.sent(0)[0], time.monotonic()
        time.sleep(size / 2)
        count, ended = lan.sent(0)[0] - before, time.monotonic()
        fewest = min(viewer("received", began, ended) for viewer in watching)
        return count / (ended - began), fewest / (ended - began)

    viewers[0]("receive")
    time.sleep(3)  # The encoder starts below its bit rate.
    one, one_fps = sent(viewers[:1])
    for viewer in viewers[1:]:
        viewer("receive")
    eight, eight_fps = sent(viewers)
    figure = f"{eight / one:.2f}× (at {eight_fps:.0f} and {one_fps:.0f} frames/s)"
    put("Source's bytes, 8 viewers against 1", "at most 1.1×", figure)


def run_muster(folder, size, parts, put):
    with Lan(9 if "fanout" in parts else 4) as lan:
        snoop(lan)

        def muster(number, *words):
            return lan.run(number, str(MUSTER), *words, "--home", f"{folder}/{number}").strip()

        def start(number, kind):
            if number:
                muster(number, "join", invite, "--name", f"Viewer {number}")
            return Host(lan, number, "node", f"{folder}/{number}", kind)

        invite = muster(0, "new", "Benchmark", "--name", "Source")
        source = start(0, "plain")
        source("open", True)
        kind = "plain" if "fanout" in parts else "window"
        viewers = [start(number, kind) for number in lan.hosts[1:]]
        for viewer in viewers:
            viewer("open")
        source("share")
        if "fanout" in parts:
            measure_fanout(lan, viewers, size, put)
            return
        for viewer in viewers:
            viewer("watch")
        time.sleep(2)
        for viewer in viewers:
            viewer("recover")
        measure_picture(lan, source, viewers, size, parts, put)
        if "capped" in parts:
            measure_capped(lan, source, viewers, size, put)
        if "shaped" in parts:
            measure_shaped(lan, source, viewers, size, put)


def run_rtp(folder, size, put):
    with Lan(4) as lan:
        for number in lan.hosts:
            lan.run(number, "ip", "route", "add", "224.0.0.0/4", "dev", "eth0")
        source, *viewers = hosts = [Host(lan, n, "rtp", f"{folder}/rtp{n}") for n in lan.hosts]
        try:
            source("share")
            for viewer in viewers:
                viewer("watch")
            measure_picture(lan, source, viewers, size, PARTS, put)
        finally:
            for host in hosts:
                host.quit()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="180p, and 3 s a figure: a smoke run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    size, rows = 3 if arguments.quick else 16, {}
    random.seed(1)
    if arguments.quick:
        os.environ["VIDEO_BENCHMARK_QUICK"] = "1"  # for the hosts

    def column(index):
        def put(measure, target, figure):
            rows.setdefault(measure, [target, "", ""])[index] = figure
            print(f"{measure}: {figure}", file=sys.stderr)

        return put

    failed = []
    for parts in filter(None, (trial & set(arguments.only) for trial in TRIALS)):
        with tempfile.TemporaryDirectory() as folder:
            try:
                if "rtp" in parts:
                    run_rtp(folder, max(3, size * 5 // 8), column(2))
                else:
                    run_muster(folder, size, parts, column(1))
            except (RuntimeError, OSError, subprocess.SubprocessError):
                traceback.print_exc()
                failed += sorted(parts)
    print("| Measure | Target | Muster | RTP through ffmpeg |\n|---|---|---|---|")
    for measure, cells in rows.items():
        print(f"| {measure} | {' | '.join(cells)} |")
    if failed:
        sys.exit(f"Not finished: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""What a user feels: a row piped into `muster feed` on one host, out of `muster cat` on others."""

import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.transport.trial import Result
from tests.support.lan import Lan

MUSTER = str(Path(sys.executable).with_name("muster"))
WARM_UP = -1


def run_feed_to_cat(work):
    with tempfile.TemporaryDirectory() as folder, Lan(1 + work.receivers) as lan:

        def command(host, *words):
            return [MUSTER, *words, "--home", f"{folder}/{host}"]

        invite = lan.run(0, *command(0, "new", "Bench", "--name", "Source")).strip()
        options = {"text": True, "bufsize": 1, "stderr": subprocess.DEVNULL}
        feed = lan.popen(0, command(0, "feed", "Probe", "-"), stdin=subprocess.PIPE, **options)
        print("row", WARM_UP, WARM_UP, sep="\n", file=feed.stdin, flush=True)
        arrivals, warm = [], threading.Semaphore(0)
        for host in lan.hosts[1:]:
            lan.run(host, *command(host, "join", invite, "--name", f"Viewer {host}"))
            follow = command(host, "cat", "Probe", "--follow")
            cat = lan.popen(host, follow, stdout=subprocess.PIPE, **options)
            arrivals.append([])
            threading.Thread(target=_read, args=(cat, arrivals[-1], warm), daemon=True).start()
        for _ in arrivals:
            if not warm.acquire(timeout=60):
                raise RuntimeError("`muster cat --follow` printed no row")
        time.sleep(2)
        lan.set_loss(work.loss, lan.hosts[1:])

        sent_at, start = [], time.monotonic()
        for row in range(int(work.rate * work.seconds)):
            time.sleep(max(0, start + row / work.rate - time.monotonic()))
            sent_at.append(time.monotonic())
            print(row, file=feed.stdin, flush=True)
        patience = time.monotonic() + 10
        while min(map(len, arrivals)) < len(sent_at) and time.monotonic() < patience:
            time.sleep(0.05)
    return Result(
        sorted(1000 * (at - sent_at[row]) for each in arrivals for row, at in each),
        whole=all([row for row, _ in each] == list(range(len(sent_at))) for each in arrivals),
    )


def _read(cat, arrivals, warm):
    cat.stdout.readline()  # the header
    if cat.stdout.readline():
        warm.release()
    for line in cat.stdout:
        row = int(float(line.split(",")[-1]))
        if row != WARM_UP:
            arrivals.append((row, time.monotonic()))

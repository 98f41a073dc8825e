"""Eight peers with edits, feeds, video and files, under random loss, partitions and kills.

As root: python -m benchmarks.soak.run [--minutes 60]. Half of the peers are never killed, so that
a leak has time to show. Exits with 1 if they differ, lose saved work, log an error or grow.
"""

import argparse
import queue
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

import psutil

from benchmarks.soak.peer import KEYS_PER_S, NON_TYPIST
from tests.support.lan import Lan
from tests.support.processes import Laptop

PEER = Path(__file__).with_name("peer.py")
SIZE, STEADY = 8, range(4)
TYPISTS = [number for number in STEADY if number != NON_TYPIST]
HISTORY_MB = 0.002
"""What an open document may keep for each edit. It is loro's index of the history."""


class Member:
    def __init__(self, laptop, number, saved):
        self.laptop, self._number, self._saved = laptop, number, saved
        self.errors = laptop.home.with_suffix(".errors")
        self._digests = queue.Queue()

    def start(self):
        with self.errors.open("a") as errors:
            pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": errors, "text": True}
            self._process = self.laptop.script(PEER, self._number, **pipes)
        self._reader = threading.Thread(target=self._read, args=[self._process], daemon=True)
        self._reader.start()

    def kill(self):
        self._check_running()
        self._process.kill()
        self._reader.join()
        self.laptop.lose_power()

    def use(self):
        self._check_running()
        process = psutil.Process(self._process.pid)
        memory = process.memory_full_info()
        return (memory.uss + memory.swap) / 1e6, process.num_threads(), process.num_fds()

    def cue(self):
        print(file=self._process.stdin, flush=True)

    def digest(self):
        self.cue()
        return self._digests.get(timeout=300)

    def _check_running(self):
        assert self._process.poll() is None, f"a peer ended: {self.errors.read_text()}"

    def _read(self, process):
        for line in process.stdout:
            if line.endswith("\n"):
                kind, value = line.split()
                (self._saved.add if kind == "saved" else self._digests.put)(value)


def torment(lan, members, seconds, chance):
    """Returns the faults that were dealt, and the steady peers' use of the machine over time."""
    faults, uses, down = Counter(), [], []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        fault = chance.choice(["loss", "loss", "partition", "heal", "heal", "kill"])
        faults[fault] += 1
        while down and chance.random() < 0.5:
            down.pop().start()
        if fault == "loss":
            lan.set_loss(chance.choice([0, 0.01, 0.05, 0.2]))
        elif fault == "partition":
            lan.partition(chance.sample(range(SIZE), chance.randint(1, SIZE // 2)))
        elif fault == "heal":
            lan.heal()
        elif (victim := chance.choice(members[len(STEADY) :])) not in down:
            victim.kill()
            down.append(victim)
        time.sleep(chance.uniform(1, 12))
        uses.append([members[number].use() for number in STEADY])
        now = "  ".join("{:.0f} MB, {} threads, {} files".format(*use) for use in uses[-1])
        print(f"{end - time.monotonic():5.0f} s left  {fault:9}  {now}", file=sys.stderr)
    lan.heal()
    lan.set_loss(0)
    for member in down:
        member.start()
    return faults, uses


def growth(uses, seconds):
    """Rows for the peer that grew most, from the second fifth of the run to the last."""
    fifth = max(1, len(uses) // 5)
    history_mb = HISTORY_MB * KEYS_PER_S * (SIZE - 1) * seconds * 3 / 5
    for name, at, peers, factor, allowance in (
        ("MB, with the document open", 0, TYPISTS, 1.15, history_mb),
        ("MB, without", 0, [NON_TYPIST], 1.15, 0),
        ("Threads", 1, STEADY, 1.25, 0),
        ("Open files", 2, STEADY, 1.25, 0),
    ):
        pairs = [
            [statistics.median(row[peer][at] for row in rows) for rows in spans]
            for peer in peers
            for spans in [(uses[fifth : 2 * fifth], uses[-fifth:])]
        ]
        early, late = max(pairs, key=lambda pair: pair[1] / pair[0])
        yield name, f"{early:.0f} to {late:.0f}", late <= factor * early + allowance


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    arguments, saved = parser.parse_args(), set()
    with tempfile.TemporaryDirectory() as folder, Lan(SIZE) as lan, ExitStack() as stack:
        laptops = [stack.enter_context(Laptop(f"{folder}/{n}", lan.prefix(n))) for n in lan.hosts]
        members = [Member(laptop, number, saved) for number, laptop in enumerate(laptops)]
        invite = laptops[0].run("new", "Soak", "--name", "Member 0").strip()
        assert laptops[0].script(PEER, "found", SIZE).wait() == 0
        for number, member in enumerate(members):
            if number:
                member.laptop.run("join", invite, "--name", f"Member {number}")
            member.start()
        faults, uses = torment(lan, members, 60 * arguments.minutes, random.Random(arguments.seed))
        began = time.monotonic()
        for member in members:
            member.cue()
        for _ in range(3):  # the first round may overtake somebody's last change
            if len(digests := {member.digest() for member in members}) == 1:
                break
        level_s = time.monotonic() - began
        log = laptops[0].run("cat", "Log")
        lost = sum(token not in log for token in saved)
        errors = "".join(member.errors.read_text() for member in members)
        for member in members:
            member.kill()
    sys.stderr.write(errors)
    dealt = ", ".join(f"{faults[kind]} {kind}" for kind in ("loss", "partition", "kill"))
    rows = [
        ("Faults dealt", dealt, True),
        ("Different states at the end", f"{len(digests)}, in {level_s:.0f} s", len(digests) == 1),
        ("Saved messages lost", f"{lost} of {len(saved):,}", saved and not lost),
        ("Lines of errors", len(errors.splitlines()), not errors),
        *growth(uses, 60 * arguments.minutes),
    ]
    print(f"| {SIZE} peers for {arguments.minutes:g} minutes | Result | |\n|---|---|---|")
    for measure, figure, sound in rows:
        print(f"| {measure} | {figure} | {'' if sound else '**failed**'} |")
    sys.exit(not all(sound for *_, sound in rows))


if __name__ == "__main__":
    main()

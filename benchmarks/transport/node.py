"""One sender or receiver of a trial. It takes its cues from `trial.py`, a line at a time."""

import json
import os
import random
import select
import signal
import struct
import sys
import threading
import time
from array import array

from benchmarks.transport.contenders import CONTENDERS

HEAD = struct.Struct("<IIq")
"""Channel, number within it, and when it was sent. A time of zero marks a warm-up."""
WARMED = 128
"""Channels that must be heard before a trial starts."""


def report(**fields):
    print(json.dumps(fields), flush=True)


def cue():
    return json.loads(sys.stdin.readline())


def send(contender, job):
    channels, padding = job["publishes"], os.urandom(job["size"] - HEAD.size)
    contender.connect(channels, [], None)
    publish, pack, clock = contender.send, HEAD.pack, time.monotonic_ns
    while not select.select([sys.stdin], [], [], 0.5)[0]:
        for channel in channels[:WARMED]:
            publish(channel, pack(channel, 0, 0) + padding)
    cue()
    report()
    cue()
    if job["slot"] is not None:  # all namespaces share this clock
        time.sleep((job["slot"] - time.monotonic() * job["rate"]) % 1 / job["rate"])
    counts, cpu_s, start = dict.fromkeys(channels, 0), time.process_time(), clock()
    if job["rate"]:
        beats = range(int(job["seconds"] * job["rate"]))
        phases = {channel: random.Random(channel).random() for channel in channels}
        for due_s, channel in sorted(
            ((beat + phases[channel]) / job["rate"], channel)
            for channel in channels
            for beat in beats
        ):
            time.sleep(max(0, due_s - (clock() - start) / 1e9))
            publish(channel, pack(channel, counts[channel], clock()) + padding)
            counts[channel] += 1
    elif job["rate"] == 0:
        turn = channels * max(1, 1000 // len(channels))
        while clock() - start < job["seconds"] * 1e9:
            for channel in turn:
                publish(channel, pack(channel, counts[channel], start) + padding)
                counts[channel] += 1
    else:
        time.sleep(job["seconds"])
    report(counts=list(counts.items()), cpu_s=time.process_time() - cpu_s)
    cue()


def receive(contender, job):
    delays, unheard, warm = array("q"), set(job["follows"][:WARMED]), threading.Event()
    due, disorder = [0] * job["channels"], []
    unpack, clock, record = HEAD.unpack_from, time.monotonic_ns, delays.append

    def on_message(payload):
        channel, number, stamp = unpack(payload)
        if stamp:
            record(clock() - stamp)
            if number != due[channel]:
                disorder.append(number)
            due[channel] = number + 1
        else:
            unheard.discard(channel)
            if not unheard:
                warm.set()

    def run():
        contender.connect([], job["follows"], on_message)
        contender.serve()

    threading.Thread(target=run, daemon=True).start()
    report(ready=warm.wait(40))
    cue()
    cpu_s, start = time.process_time(), time.monotonic()
    expected, got, moved = cue()["expected"], 0, time.monotonic()
    while got < expected and time.monotonic() - moved < 4:
        time.sleep(0.02)
        if len(delays) > got:
            got, moved = len(delays), time.monotonic()
    report(
        whole=got == expected and not disorder,
        count=got,
        delays=list(delays if job["rate"] else delays[-1:]),
        cpu_s=time.process_time() - cpu_s,
        seconds=time.monotonic() - start,
    )
    cue()


if __name__ == "__main__":
    job = cue()
    signal.alarm(int(job["seconds"]) + 180)
    (receive if job["follows"] else send)(CONTENDERS[job["contender"]](job), job)
    os._exit(0)

"""What a whole peer costs while nothing happens: transport, gossip, session log and disk."""

import statistics
import tempfile
import time
from contextlib import ExitStack

import psutil

from tests.support.lan import Lan
from tests.support.processes import Laptop


def idle_serve_share(size, seconds):
    """The mean share of one core that each `muster serve` takes."""
    with tempfile.TemporaryDirectory() as folder, Lan(size) as lan, ExitStack() as stack:
        laptops = [stack.enter_context(Laptop(f"{folder}/{n}", lan.prefix(n))) for n in lan.hosts]
        invite, processes = laptops[0].run("new", "Idle").strip(), []
        for laptop in laptops:
            if processes:
                laptop.run("join", invite)
            processes.append(psutil.Process(laptop.serve().pid))
        time.sleep(5)
        for process in processes:
            process.cpu_percent()
        time.sleep(seconds)
        return statistics.mean(process.cpu_percent() for process in processes) / 100

"""Each limit that a user can reach, tried at the limit and far over it. Linux only.

python -m benchmarks.limits.run [NAME ...], where a name may be the start of several. What is at the
limit must be saved, reach a teammate and reopen. What is far over must be refused in words that
name the limit, cheaply, and with nothing lost. Exits with 1 if any trial fails.
"""

import argparse
import asyncio
import importlib
import logging.handlers
import multiprocessing
import os
import resource
import signal
import sys
import tempfile

from benchmarks.limits import feeds, maps, objects, parts, rules
from benchmarks.limits.trial import Failure, carry_out
from transport.simulator import VirtualLoop

TRIALS = [*parts.TRIALS, *objects.TRIALS, *feeds.TRIALS, *maps.TRIALS, *rules.TRIALS]
STAGES = ("under", "shared", "reopened", "over")
# Times are the processor's, so that a busy machine gives the same verdict.
CAP_S, CAP_MB = 60, 3072
STAGE_S = 15
REFUSAL_S, REFUSAL_MB = 5, 400


def attempt(trial, folder, results):
    """In a child of its own."""
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_S, CAP_S + 1))
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_MB << 20, CAP_MB << 20))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.chdir(folder)
    tempfile.tempdir = folder
    logging.getLogger().addHandler(logged := logging.handlers.BufferingHandler(sys.maxsize))
    costs = {}
    try:
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(carry_out(trial, [parts.PLUGIN], costs))
        errors = [each.getMessage() for each in logged.buffer if each.levelno >= logging.ERROR]
        fault = f"logged “{errors[0]}”" if errors else too_dear(costs)
    except Exception as error:
        fault = str(error) if isinstance(error, Failure) else f"{error!r:.200}"
    results.send((costs, fault))


def too_dear(costs):
    seconds, megabytes = costs["over"]
    if seconds > REFUSAL_S or megabytes > REFUSAL_MB:
        return f"far over took more than {REFUSAL_S} s or {REFUSAL_MB} MB"
    slow = [stage for stage, (seconds, _) in costs.items() if seconds > STAGE_S]
    return f"{slow[0]} took more than {STAGE_S} s" if slow else ""


def in_child(trial):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="muster-limit-") as folder:
        child = context.Process(target=attempt, args=(trial, folder, theirs))
        child.start()
        child.join()
    if ours.poll():
        return ours.recv()
    capped = child.exitcode == -signal.SIGXCPU
    return {}, f"stopped after {CAP_S} s" if capped else f"died with status {child.exitcode}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = tuple(parser.parse_args().names)
    if unknown := [name for name in names if not any(t.name.startswith(name) for t in TRIALS)]:
        parser.error(f"no trial starts with {unknown[0]}: {', '.join(t.name for t in TRIALS)}")
    for module in ("numpy", "lark", "markdown_it", "plugins.feed.publisher", "plugins.map.model"):
        importlib.import_module(module)  # once, and not in every child
    print(f"{'':24}{'tried':>15}", *(f"{stage:>15}" for stage in STAGES), flush=True)
    failed = 0
    for trial in [each for each in TRIALS if each.name.startswith(names or "")]:
        costs, fault = in_child(trial)
        cells = ["{:5.1f} s {:4} MB".format(*costs[s]) if s in costs else " " * 15 for s in STAGES]
        verdict = f"FAILED: {fault}" if fault else "ok, short of the limit" if trial.under else "ok"
        print(f"{trial.name:24}{trial.under or trial.limit:15,}", *cells, verdict, flush=True)
        failed += bool(fault)
    print(f"{failed} failed, in {sum(os.times()[:4]):.0f} s of processor time")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

"""What is done to one limit, in a team of two on the simulated network."""

import asyncio
import inspect
import re
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from live_objects import MusterError
from live_objects.testing import SimulatedTeam

WIDE = "🧭"  # four bytes, and two UTF-16 units, for each character that a limit counts
MB = 1 << 20
CUT = None
"""In place of a refusal's words: what is beyond the limit is left out."""


@dataclass(frozen=True)
class Trial:
    """`give(obj, make(n))` puts n of something into an object, and `size(obj)` finds n there."""

    name: str
    type: str
    limit: int
    says: str | None
    make: Callable
    give: Callable
    size: Callable
    far: int = 0
    """By default, a hundred times the limit."""
    few: int = 3
    """What an object already holds when it refuses. 0 is for limits reached one at a time."""
    under: int = 0
    """Where the limit itself would take too long to reach."""
    stored: bool = True


class Failure(Exception):
    pass


def wide(n):
    return WIDE * n


def file(name, *pieces, size=0):
    """A file in the trial's own folder. `size` pads it with zeros that take no room on the disk."""
    with (path := Path(name)).open("wb") as out:
        out.writelines(each.encode() if isinstance(each, str) else each for each in pieces)
        out.truncate(size or None)
    return path


def add(obj, path):
    """As `muster add FILE --into OBJECT` does."""
    return obj.team.add(path, into=obj)


def sets(name):
    return lambda obj, value: setattr(obj, name, value)


def each(step):
    async def give(obj, numbers):
        for number in numbers:
            await awaited(step(obj, number))

    return give


async def awaited(result):
    return await result if inspect.isawaitable(result) else result


async def carry_out(trial, plugins, costs):
    """Raises `Failure`, and notes in `costs` the processor time and memory of each stage."""
    under = trial.under or trial.limit
    async with SimulatedTeam(2, plugins=plugins) as crew:
        full, spare = (crew[0].create(trial.type, name) for name in ("Full", "Spare"))
        await crew.settle()
        await crew[1].get(full.id)
        await asyncio.sleep(1)  # for it to be known as a listener
        expected = {full.id: under}
        if trial.few:  # first, while no freed memory can hide what the refusal takes
            if trial.says is not CUT:
                await awaited(trial.give(spare, trial.make(trial.few)))
            expected = {spare.id: await _overdo(trial, spare, costs)} | expected
        given = trial.make(under)
        with _measured(costs, "under"):
            await awaited(trial.give(full, given))
            await crew[0].saved()
        if not trial.few:
            await _overdo(trial, full, costs)

        async def check(team, where):
            for key, size in expected.items() if trial.stored else [(full.id, under)]:
                if (found := await awaited(trial.size(await team.get(key)))) != size:
                    raise Failure(f"{found:,} in place of {size:,} {where}")

        with _measured(costs, "shared"):
            try:
                await crew.settle(timeout=60)
            except TimeoutError:
                raise Failure(f"it never arrived: {crew[1].status().refused}") from None
            await asyncio.sleep(1)
            await check(crew[1], "at the teammate")
        if trial.stored:
            await crew.stop(1)
            with _measured(costs, "reopened"):
                await check(await crew.restart(0), "after reopening")


async def _overdo(trial, obj, costs):
    """Go far over the limit. Returns what the object should hold from then on."""
    kept = trial.limit if trial.says is CUT else await awaited(trial.size(obj))
    given = trial.make(trial.far or 100 * trial.limit)
    try:
        with _measured(costs, "over"):
            await awaited(trial.give(obj, given))
    except MusterError as refusal:
        if trial.says is CUT or trial.says not in str(refusal):
            raise Failure(f"refused with “{refusal!s:.200}”") from None
    else:
        if trial.says is not CUT:
            raise Failure("far over was accepted")
    return kept


@contextmanager
def _measured(costs, stage):
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held, began = _peak_mb(), time.process_time()
    try:
        yield
    finally:
        costs[stage] = time.process_time() - began, _peak_mb() - held


def _peak_mb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10

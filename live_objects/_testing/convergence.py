"""A ready check: random edits by members who lose touch must leave all with the same object."""

from __future__ import annotations

import asyncio
import copy
import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pprint import pformat
from random import Random
from typing import Any, Literal, NamedTuple

from live_objects._callbacks import log
from live_objects._errors import MusterError
from live_objects._objects.object import LiveObject
from live_objects._parts.collections import Counter, List, Map
from live_objects._parts.items import Items
from live_objects._parts.log import Log
from live_objects._parts.text import Text
from live_objects._plugin.declarations import Plugin
from live_objects._team.team import Kind
from transport.simulator import VirtualLoop

from .simulated_team import SimulatedTeam

MEMBERS = 3
LOSS = 0.05
SHORTENING_RUNS = 60
_Act = Literal["edit", "cut", "heal", "settle", "restart"]
_WEIGHTS: dict[_Act, int] = {"edit": 16, "cut": 2, "heal": 1, "settle": 2, "restart": 1}
_STORY = {
    "cut": "Member {} is cut off",
    "heal": "The network heals",
    "settle": "Those in reach of each other settle",
    "restart": "Member {} restarts",
}


class _Step(NamedTuple):
    act: _Act
    member: int
    operation: Callable[[Any, Random], object]
    seed: int

    def __str__(self) -> str:
        if self.act == "edit":
            return f"Member {self.member}: {getattr(self.operation, '__name__', self.operation)}"
        return _STORY[self.act].format(self.member)


class _Disagreement(AssertionError):
    pass


def check_convergence(
    type: type[Kind],
    operations: Sequence[Callable[[Kind, Random], object]],
    *,
    read: Callable[[Kind], object],
    seeds: Iterable[int] = range(3),
    steps: int = 40,
) -> None:
    """Have three members apply random operations amid packet loss, partitions and restarts.

    All must then `read` the same, as must each after a restart alone, and a newcomer. Otherwise it
    raises AssertionError with a short story that shows the fault. An operation makes its choices
    with the `Random` that it is given, and may refuse with `MusterError`. It and `read` may be
    async. Call this from a plain test, not an async one: it runs on a clock of its own.
    """
    __tracebackhide__ = True
    changed = False
    for seed in seeds:
        chance = Random(seed)
        acts = chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=steps)
        story = [
            _Step(act, chance.randrange(MEMBERS), chance.choice(operations), chance.getrandbits(32))
            for act in acts
        ]

        def tell(story: list[_Step], seed: int = seed) -> bool:
            with asyncio.Runner(loop_factory=VirtualLoop) as runner, raising_logged_errors():
                return runner.run(_play(type, read, story, seed))

        try:
            changed |= tell(story)
        except Exception as failure:
            story, error = _shorten(tell, story, failure)
            lines = "".join(f"  {at}. {step}\n" for at, step in enumerate(story, 1))
            what = error if isinstance(error, _Disagreement) else repr(error)
            cause = None if isinstance(error, _Disagreement) else error
            message = f"{type.__name__} fails with seeds=[{seed}], after:\n{lines}{what}"
            raise AssertionError(message) from cause
    if not changed:
        raise AssertionError("No operation changed what `read` returns, so nothing was checked.")


@contextmanager
def raising_logged_errors() -> Iterator[None]:
    """Muster contains a handler's failure and goes on, which must not pass a test."""
    __tracebackhide__ = True
    errors: list[BaseException] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            error = record.exc_info and record.exc_info[1]
            errors.append(error or AssertionError(record.getMessage()))

    log.addHandler(collector := Collector(logging.ERROR))
    try:
        yield
    finally:
        log.removeHandler(collector)
    if errors:
        raise errors[0]


async def _play(
    type: type[Kind], read: Callable[[Kind], object], story: list[_Step], seed: int
) -> bool:
    """Whether the story changed the object."""

    async def reading(member: int) -> object:
        obj = await crew[member].get(first.id)
        await asyncio.sleep(0.1)  # for the type's `run` to take in what there is
        return _frozen(await _awaited(read(obj)), obj)

    async def expect(member: int, who: str) -> None:
        if (found := await reading(member)) != agreed:
            raise _Disagreement(f"Member 0 reads {pformat(agreed)}\n{who} reads {pformat(found)}")

    async with SimulatedTeam(MEMBERS, loss=LOSS, plugins=[Plugin(types=[type])], seed=seed) as crew:
        first, *_ = await crew.create(type)
        fresh = await reading(0)
        for step in story:
            await _take(step, crew, first.id)
        crew.heal()
        for _ in range(2):  # what arrives may make a type write
            await crew.settle()
            await asyncio.sleep(1)
        agreed = await reading(0)
        for member in range(1, MEMBERS):
            await expect(member, f"Member {member}")
        await crew.join()
        await crew.settle()
        await expect(MEMBERS, "A newcomer")
        crew.partition([0])
        await crew.restart(0)
        await expect(0, "After a restart, it")
        return bool(agreed != fresh)


async def _take(step: _Step, crew: SimulatedTeam, object_id: str) -> None:
    if step.act == "cut":
        crew.partition([step.member])
    elif step.act == "heal":
        crew.heal()
    elif step.act == "settle":
        await crew.settle()
    elif step.act == "restart":
        await (await crew.restart(step.member)).get(object_id)
    else:
        obj = await crew[step.member].get(object_id)
        with suppress(MusterError):
            await _awaited(step.operation(obj, Random(step.seed)))
            if step.seed % 2:  # otherwise the next edit is made before this one can have arrived
                await asyncio.sleep(0.02)


def _frozen(reading: object, obj: LiveObject) -> object:
    """A copy that later edits leave alone, with the contents of any part in place of the part."""
    contents: dict[int, object] = {}
    for part in (getattr(obj, name) for name in obj._parts):
        match part:
            case Items():
                contents[id(part)] = list(part.items())
            case Map():
                contents[id(part)] = dict(part)
            case List():
                contents[id(part)] = list(part)
            case Text():
                contents[id(part)] = str(part)
            case Counter():
                contents[id(part)] = part.value
            case Log():
                contents[id(part)] = [record.value for record in part]
    return copy.deepcopy(reading, contents)


async def _awaited(result: object) -> object:
    return await result if inspect.isawaitable(result) else result


def _shorten(
    tell: Callable[[list[_Step]], bool], story: list[_Step], error: Exception
) -> tuple[list[_Step], Exception]:
    """Leave out ever smaller runs of steps, for as long as it still fails in the same way."""
    size, at = len(story) // 2, 0
    for _ in range(SHORTENING_RUNS):
        if at >= len(story):
            size, at = size // 2, 0
        if not size:
            break
        shorter = story[:at] + story[at + size :]
        try:
            tell(shorter)
        except Exception as again:
            if type(again) is type(error):
                story, error = shorter, again
                continue
        at += size
    return story, error

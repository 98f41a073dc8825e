"""Waits for several inputs, and for a deadline on the team's clock, through a restart or a sleep.

A deadline that is found long past, at launch or on waking, may have been met out of this laptop's
hearing. So it counts only once the laptop has caught up, and that has not moved it.
"""

import asyncio
import math
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import suppress
from typing import Any

from live_objects import Team

_LOOK_S = 1.0  # the event loop's timers stand still while a laptop sleeps
_OVERDUE_S = 1.0
_WAKING_S = 3.0  # for what teammates know to arrive, before a deadline that is long past counts


async def merged(
    team: Team,
    inputs: Mapping[str, AsyncGenerator[Any, None]],
    deadline: Callable[[], float | None] = lambda: None,
) -> AsyncGenerator[tuple[str, Any], None]:
    """Each input's batches with its key, and ("", None) whenever the deadline has passed."""
    reads = {asyncio.ensure_future(anext(each)): source for source, each in inputs.items()}
    timer = DeadlineTimer(team)
    try:
        while reads:
            due = deadline()
            done, _ = await asyncio.wait(
                reads, timeout=timer.wait_s(due), return_when=asyncio.FIRST_COMPLETED
            )
            if not done and await timer.has_passed(due):
                yield "", None
            for read in [each for each in reads if each in done]:
                source = reads.pop(read)
                with suppress(StopAsyncIteration):
                    batch = read.result()
                    reads[asyncio.ensure_future(anext(inputs[source]))] = source
                    yield source, batch
    finally:
        for read in reads:
            read.cancel()
        await asyncio.gather(*reads, return_exceptions=True)
        for each in inputs.values():
            await each.aclose()


class DeadlineTimer:
    def __init__(self, team: Team) -> None:
        self._team, self._clock = team, team.clock
        self._overdue: float | None = None
        self._held_until_s, self._caught_up = -math.inf, False

    def wait_s(self, due: float | None) -> float | None:
        if due is None:
            return None
        left_s = due - self._clock.now()
        if due == self._overdue:
            left_s = self._held_until_s - self._clock.steady_s()
        return min(max(left_s, 0.001), _LOOK_S)

    async def has_passed(self, due: float | None) -> bool:
        if due is None or (late_s := self._clock.now() - due) < _OVERDUE_S:
            return due is not None and late_s >= 0
        if due != self._overdue:
            self._overdue, self._caught_up = due, False
            self._held_until_s = self._clock.steady_s() + _WAKING_S
        if self._clock.steady_s() < self._held_until_s:
            return False
        if not self._caught_up:
            await self._team.caught_up()
            self._caught_up, self._held_until_s = True, self._clock.steady_s() + 0.1
            return False
        self._overdue = None
        return True

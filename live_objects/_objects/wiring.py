"""Following an object's wires while they come and go."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from contextlib import aclosing, suppress
from typing import Any

from live_objects._callbacks import wait_for_event
from live_objects._errors import MusterError

from .ports import Wire

Follower = Callable[[Wire], Coroutine[Any, Any, object]]


async def follow_each(
    wanted: Callable[[], Iterable[Wire]], follower: Follower, changed: asyncio.Event
) -> None:
    """Keep one task for each wanted wire, looking again whenever `changed` is set."""
    running: dict[Wire, asyncio.Task[object]] = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            wires = list(wanted())
            if gone := [running.pop(wire) for wire in list(running) if wire not in wires]:
                for task in gone:
                    task.cancel()
                await asyncio.wait(gone)  # so that each has tidied up before its wire can return
            for wire in wires:
                if wire not in running:
                    running[wire] = tasks.create_task(follower(wire))
            await wait_for_event(changed, None)


async def merge(
    follow_wires: Callable[[Follower], Coroutine[Any, Any, None]],
    receive: Callable[[Wire], AsyncGenerator[Any, None]],
) -> AsyncGenerator[tuple[Wire, Any], None]:
    """Every wire's batches as they come. A slow reader holds the sources back."""
    arrivals: asyncio.Queue[tuple[Wire, Any] | Exception] = asyncio.Queue(1)

    async def forward(wire: Wire) -> None:
        try:
            with suppress(MusterError):  # this laptop lacks its plugin, and the others go on
                async with aclosing(receive(wire)) as batches:
                    async for batch in batches:
                        await arrivals.put((wire, batch))
        except Exception as error:
            await arrivals.put(error)

    following = asyncio.create_task(follow_wires(forward))
    try:
        while not isinstance(arrival := await arrivals.get(), Exception):
            yield arrival
        raise arrival
    finally:
        following.cancel()
        await asyncio.wait([following])

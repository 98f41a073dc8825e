"""Following an object's wires while they come and go, through their filters."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any, Protocol

from live_objects._callbacks import wait_for_event
from live_objects._errors import MusterError
from live_objects._parts.collections import Map

from .filters import WireFilter, from_stored
from .ports import Wire
from .traits import marked_hook

if TYPE_CHECKING:
    from .object import LiveObject

Follower = Callable[[Wire], Coroutine[Any, Any, object]]


class Wired(Protocol):
    """An object, or a part that reads on its behalf."""

    _wires: Map


def filter_of(target: Wired, wire: Wire) -> WireFilter:
    """The filter on a wire into `target`. It is empty if there is none."""
    return from_stored(target._wires.get("/".join(wire)))


async def filtered(
    batches: AsyncGenerator[Any, None],
    source: LiveObject,
    port: str,
    target: Wired,
    as_published: bool,
) -> AsyncGenerator[Any, None]:
    """Every reader of a wire gets its batches here, each through the filter as it then is."""
    relabel, key = marked_hook(type(source), "shown_channel"), f"{source.id}/{port}"
    shown = relabel.__get__(source) if relabel else lambda name, unit: (name, unit)
    stored, chosen = None, WireFilter()
    async with aclosing(batches):
        async for batch in batches:
            if (now := target._wires.get(key)) != stored:
                stored, chosen = now, from_stored(now)
            left = chosen._apply(port, batch, shown, as_published) if chosen else batch
            if left is not None:
                yield left


async def follow_each(
    target: LiveObject, wanted: Callable[[], Iterable[Wire]], follower: Follower, refilter: bool
) -> None:
    """Keep one task for each wanted wire. With `refilter`, a new filter starts it again."""
    changed = asyncio.Event()
    stops = [
        target.subscribe(lambda change: changed.set() if change.part == "wires" else None),
        target.team.subscribe(lambda topic: changed.set() if topic != "saving" else None),
    ]

    def keys() -> list[tuple[Wire, object]]:
        return [(w, (refilter and filter_of(target, w), shared_type(w))) for w in wanted()]

    def shared_type(wire: Wire) -> object:
        """Its source is another object once a shared plugin has started, stopped or changed."""
        kind = target.team.type_of(wire.source)
        return kind if kind and target.team.plugins.is_shared(kind.type) else None

    try:
        await _keep_running(keys, follower, changed)
    finally:
        for stop in stops:
            stop()


async def _keep_running(
    wanted: Callable[[], list[tuple[Wire, object]]], follower: Follower, changed: asyncio.Event
) -> None:
    running: dict[tuple[Wire, object], asyncio.Task[object]] = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            wires = wanted()
            if gone := [running.pop(wire) for wire in list(running) if wire not in wires]:
                for task in gone:
                    task.cancel()
                await asyncio.wait(gone)  # so that each has tidied up before its wire can return
            for wire in wires:
                if wire not in running:
                    running[wire] = tasks.create_task(follower(wire[0]))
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

"""What an object takes from the machine. It comes through the host, so a simulation controls it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, ParamSpec, TypeVar

from live_objects._callbacks import Tasks, Unsubscribe
from live_objects._host import Host

P = ParamSpec("P")
T = TypeVar("T")


class ObjectServices:
    """The base of `LiveObject`. A type may use these names for parts and methods of its own."""

    def __init__(self, host: Host, tasks: Tasks, *, live: bool) -> None:
        self.__host, self.__tasks, self.__live = host, tasks, live

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run until done or until the object closes. An error is logged."""
        return self.__tasks.spawn(work)

    def hold(self, unsubscribe: Unsubscribe) -> None:
        """Call this when the object closes. A read-only copy follows nothing, so calls it now."""
        if self.__live:
            self.__tasks.closed.add(unsubscribe)
        else:
            unsubscribe()

    def new_id(self) -> str:
        """Sixteen random hex digits."""
        return self.__host.random_bytes(8).hex()

    async def offload(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call something slow on a worker thread. It must not touch the object's parts."""
        return await self.__host.offload(partial(work, *args, **kwargs))

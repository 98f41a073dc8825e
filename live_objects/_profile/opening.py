"""What `open_team` returns: a team for the length of a block, or until it is closed."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Generator
from contextlib import AbstractAsyncContextManager
from typing import Any

from live_objects._team.team import Team


class Opening(AbstractAsyncContextManager[Team, None]):
    def __init__(
        self,
        start: Callable[[], Awaitable[Team]],
        block: Callable[[], AbstractAsyncContextManager[Team]],
    ) -> None:
        self._start, self._new_block = start, block

    def __await__(self) -> Generator[Any, None, Team]:
        return self._start().__await__()

    async def __aenter__(self) -> Team:
        self._block = self._new_block()
        return await self._block.__aenter__()

    async def __aexit__(self, *error: Any) -> None:
        await self._block.__aexit__(*error)

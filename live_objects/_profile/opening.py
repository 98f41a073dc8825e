"""What `open_team` returns: a team for the length of a block, or until it is closed."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Generator
from contextlib import AbstractAsyncContextManager
from typing import Any

from live_objects._team.team import Team


class Opening(AbstractAsyncContextManager[Team, None]):
    def __init__(self, start: Callable[[], Awaitable[Team]], *, hand_over: bool) -> None:
        self._start, self._hand_over = start, hand_over

    def __await__(self) -> Generator[Any, None, Team]:
        return self._start().__await__()

    async def __aenter__(self) -> Team:
        self._team = await self
        return self._team

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        interrupted = not isinstance(error, Exception | None)  # so the user wants to leave now
        await self._team.close(hand_over=self._hand_over and not interrupted)

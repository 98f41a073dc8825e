"""Tells views and scripts of what gossip has brought, which is no change to the object itself."""

import asyncio
from collections.abc import Callable


class News:
    def __init__(self) -> None:
        self._callbacks: dict[object, Callable[[], object]] = {}
        self._told = asyncio.Event()

    def subscribe(self, callback: Callable[[], object]) -> Callable[[], None]:
        self._callbacks[token := object()] = callback

        def unsubscribe() -> None:
            self._callbacks.pop(token, None)

        return unsubscribe

    def tell(self) -> None:
        """Callbacks run afterwards, so that one that fails cannot upset a round of gossip."""
        self._told.set()
        self._told = asyncio.Event()
        for token in self._callbacks:
            asyncio.get_running_loop().call_soon(self._call, token)

    async def next(self) -> None:
        await self._told.wait()

    def _call(self, token: object) -> None:
        if callback := self._callbacks.get(token):
            callback()

"""Posts each new event of each wired object. Every editor's laptop is ready to.

A post is named after its event, so laptops that could not hear one another post the same one.
"""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from hashlib import blake2b

from live_objects import Bookmarks, Event, LiveObject, MusterError, Wire

_RETRY_S = 10.0
_POSTS_A_TURN = 200


class Relay:
    def __init__(
        self,
        chat: LiveObject,
        bookmarks: Bookmarks,
        is_posted: Callable[[str], bool],
        post: Callable[[str, LiveObject, Event], None],
    ) -> None:
        self._chat, self._bookmarks = chat, bookmarks
        self._is_posted, self._post = is_posted, post
        self._followed: set[str] = set()

    async def run(self) -> None:
        await self._chat.follow_wires(self._follow, self._wanted)

    def _wanted(self) -> list[Wire]:
        wires = self._chat.wires
        before, self._followed = self._followed, {wire.source for wire in wires}
        if before - self._followed:
            self._bookmarks.keep_only(self._followed)
        return wires if self._chat.writable and not self._chat.trashed else []

    async def _follow(self, wire: Wire) -> None:
        while True:
            # This laptop may lack the source's plugin, or room on its disk. Teammates carry on.
            with suppress(MusterError):
                return await self._relay(await self._chat.team.get(wire.source, timeout=None))
            await asyncio.sleep(_RETRY_S)

    async def _relay(self, source: LiveObject) -> None:
        def is_due(event: Event) -> bool:
            withdrawn = event.kind == "withdrawn"
            if withdrawn and not self._is_posted(_post_id(source, event, False)):
                return False
            return not self._is_posted(_post_id(source, event, withdrawn))

        await self._chat.team.caught_up(self._chat)
        async with aclosing(self._bookmarks.follow(source, "events")) as batches:
            async for events in batches:
                if any(map(is_due, events)):
                    await self._chat.my_turn()
                for count, event in enumerate(filter(is_due, events), 1):
                    self._post(_post_id(source, event, event.kind == "withdrawn"), source, event)
                    if count % _POSTS_A_TURN == 0:
                        await asyncio.sleep(0)


def _post_id(source: LiveObject, event: Event, withdrawn: bool) -> str:
    named = f"{source.id}/{withdrawn}/{event.id}".encode(errors="replace")
    return blake2b(named, digest_size=10).hexdigest()

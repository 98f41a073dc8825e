"""Rounds of gossip for plugins: pick a peer, pick what to say, merge what it says in return.

All objects share one bounded message, and take turns when they do not fit, so a peer's traffic
depends neither on the size of the team nor on the number of objects.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from random import Random
from typing import Annotated, NamedTuple

from msgspec import Meta

from live_objects import _limits as limits
from live_objects._callbacks import Tasks, Unsubscribe
from live_objects._encoding import Id16, Rpc
from transport.interface import PeerId

from .sessions import PeerSessions, Unreachable

ROUND_S = 0.5
FAN_OUT = 2  # with one, an average over 200 peers is still a few percent out after 15 rounds
_FRAMING_BYTES = 24

_Item = Annotated[bytes, Meta(max_length=limits.GOSSIP_ITEM_BYTES)]


class GossipItems(Rpc, frozen=True, tag="gossip"):
    items: Annotated[dict[Id16, _Item], Meta(max_length=limits.GOSSIP_BYTES // _FRAMING_BYTES)]


class GossipHandler(NamedTuple):
    """One part of one object."""

    tick: Callable[[], object]
    pick: Callable[[], bytes | None]
    merge: Callable[[bytes], object]


class GossipService:
    def __init__(
        self, sessions: PeerSessions, tasks: Tasks, random_bytes: Callable[[int], bytes]
    ) -> None:
        self._sessions, self._tasks, self._random_bytes = sessions, tasks, random_bytes
        self._handlers: dict[bytes, GossipHandler] = {}
        """Those that have waited longest come first."""
        self._busy: set[PeerId] = set()
        self._running = False
        sessions.serve(GossipItems, self._answer)

    def join(self, topic: bytes, handler: GossipHandler) -> Unsubscribe:
        self._handlers[topic] = handler
        if not self._running:
            self._running = True
            self._tasks.spawn(self._keep_gossiping())

        def leave() -> None:
            if self._handlers.get(topic) is handler:
                del self._handlers[topic]

        return leave

    async def _keep_gossiping(self) -> None:
        chance = Random(self._random_bytes(16))
        await asyncio.sleep(ROUND_S * chance.random())
        while True:
            free = [peer for peer in self._sessions.members if peer not in self._busy]
            self._round(chance.sample(free, min(FAN_OUT, len(free))))
            await asyncio.sleep(ROUND_S)

    def _round(self, peers: list[PeerId]) -> None:
        topics = list(self._handlers)
        if peers:
            first, topics = self._pick(topics)
            self._tasks.spawn(self._exchange(peers, topics, first))
        for topic in topics:
            if handler := self._handlers.pop(topic, None):
                self._handlers[topic] = handler
                handler.tick()

    async def _exchange(
        self, peers: list[PeerId], topics: list[bytes], said: dict[bytes, bytes]
    ) -> None:
        """One peer after another, so that the second hears what the first said."""
        for peer in peers:
            if peer != peers[0]:
                said, _ = self._pick(topics)
            if not said:
                return
            self._busy.add(peer)
            try:
                heard = (await self._sessions.ask(peer, GossipItems(said), GossipItems)).items
            except Unreachable:
                heard = said
            finally:
                self._busy.discard(peer)
            self._merge(heard)

    async def _answer(self, _peer: PeerId, heard: GossipItems) -> GossipItems:
        # What nobody here listens to goes back, since it may be a share of something.
        returned = {
            topic: item for topic, item in heard.items.items() if topic not in self._handlers
        }
        said, _ = self._pick(heard.items, sum(len(i) + _FRAMING_BYTES for i in returned.values()))
        self._merge(heard.items)
        return GossipItems({**returned, **said})

    def _pick(
        self, topics: Iterable[bytes], size: int = 0
    ) -> tuple[dict[bytes, bytes], list[bytes]]:
        """What fits in a message, and the topics that had their turn."""
        items, asked = {}, []
        for topic in topics:
            if size + limits.GOSSIP_ITEM_BYTES + _FRAMING_BYTES > limits.GOSSIP_BYTES:
                break
            if handler := self._handlers.get(topic):
                asked.append(topic)
                if (item := handler.pick()) is not None:
                    items[topic] = item
                    size += len(item) + _FRAMING_BYTES
        return items, asked

    def _merge(self, items: dict[bytes, bytes]) -> None:
        for topic, item in items.items():
            if handler := self._handlers.get(topic):
                handler.merge(item)

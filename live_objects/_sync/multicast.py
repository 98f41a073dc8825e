"""Entries on their quick way: multicast as they are written.

Every peer keeps every object, so all objects have the same followers. In Quicksilver's terms they
are one region, and they share a channel for each priority. Large entries have their own, so that
a big paste never stands in front of a key press. Sensor data waits in a queue of its own on
arrival, so that on a laptop that cannot keep up it never stands in front of an alert.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Sequence
from itertools import groupby

from live_objects import _limits as limits
from live_objects._callbacks import Tasks
from live_objects._network.channels import EDITS, FEEDS, LARGE
from live_objects._network.sessions import PeerSessions
from live_objects._storage.entries import BULKY, QUIET, Signed, flags_of
from live_objects._storage.replica import Replica, Route
from transport.interface import MessageReceived, Priority

LARGE_BYTES = 16 << 10
_TURN_ENTRIES = 64
_WAITING_BYTES = 4 << 20  # beyond this, arrivals wait for room, and the transport slows the sender


class Multicast:
    def __init__(self, replica: Replica, sessions: PeerSessions, tasks: Tasks) -> None:
        self._replica, self._sessions = replica, sessions
        self._waiting: deque[tuple[MessageReceived, bytes]] = deque()
        self._waiting_bytes = 0
        self._arrived = asyncio.Event()
        tasks.spawn(self._keep_taking())
        replica.added.add(self._publish)
        sessions.listen(EDITS, self._receive)
        sessions.listen(LARGE, self._receive)
        self._leave_feeds = sessions.listen(FEEDS, self._queue)

    def follow_feeds(self, follow: bool) -> None:
        leave = self._leave_feeds
        if follow:
            self._leave_feeds = self._sessions.listen(FEEDS, self._queue)
        leave()

    def _publish(self, batch: Sequence[Signed], route: Route) -> None:
        # What the network refuses is counted there, and reaches the others by catch-up.
        for entry, data in batch if route == "local" else ():
            if flags_of(entry.log_id) & BULKY:
                self._sessions.network.publish(FEEDS, data, Priority.FEED)
            elif not flags_of(entry.log_id) & QUIET:
                way = (LARGE, Priority.FEED) if len(data) > LARGE_BYTES else (EDITS, Priority.EDIT)
                self._sessions.network.publish(way[0], data, way[1])

    def _receive(self, message: MessageReceived, sender: bytes) -> None:
        self._replica.accept(self._replica.verify([message.payload]), sender, message.path)

    def _queue(self, message: MessageReceived, sender: bytes) -> None:
        self._waiting.append((message, sender))
        self._waiting_bytes += len(message.payload)
        self._arrived.set()
        while self._waiting_bytes > _WAITING_BYTES:
            self._take_some()

    async def _keep_taking(self) -> None:
        while True:
            await self._arrived.wait()
            self._arrived.clear()
            while self._waiting:
                self._take_some()
                await asyncio.sleep(0)

    def _take_some(self) -> None:
        taken: list[tuple[MessageReceived, bytes]] = []
        size = 0
        while self._waiting and len(taken) < _TURN_ENTRIES and size < limits.BATCH_BYTES:
            taken.append(self._waiting.popleft())
            size += len(taken[-1][0].payload)
        self._waiting_bytes -= size
        for (sender, path), run in groupby(taken, key=lambda each: (each[1], each[0].path)):
            verified = self._replica.verify([message.payload for message, _ in run])
            self._replica.accept(verified, sender, path)

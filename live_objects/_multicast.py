"""Entries on their quick way: multicast as they are written.

Every peer keeps every object, so all objects have the same followers. In Quicksilver's terms they
are one region, and they share a channel for each priority. Large entries have their own, so that
a big paste never stands in front of a key press.
"""

from __future__ import annotations

from collections.abc import Sequence

from transport.interface import Message, Priority

from ._entries import BULKY, QUIET, Signed, flags_of
from ._links import Links
from ._replica import Replica, Route

EDITS, FEEDS, LARGE, PRESENCE = range(1, 5)
LARGE_BYTES = 16 << 10


class Multicast:
    def __init__(self, replica: Replica, links: Links) -> None:
        self._replica, self._links = replica, links
        replica.added.add(self._publish)
        links.listen(EDITS, self._receive)
        links.listen(LARGE, self._receive)
        self._leave_feeds = links.listen(FEEDS, self._receive)

    def follow_feeds(self, follow: bool) -> None:
        leave = self._leave_feeds
        if follow:
            self._leave_feeds = self._links.listen(FEEDS, self._receive)
        leave()

    def _publish(self, batch: Sequence[Signed], route: Route) -> None:
        # What the network refuses is counted there, and reaches the others by catch-up.
        for entry, data in batch if route == "local" else ():
            if flags_of(entry.lane) & BULKY:
                self._links.network.publish(FEEDS, data, Priority.FEED)
            elif not flags_of(entry.lane) & QUIET:
                way = (LARGE, Priority.FEED) if len(data) > LARGE_BYTES else (EDITS, Priority.EDIT)
                self._links.network.publish(way[0], data, way[1])

    def _receive(self, message: Message, sender: bytes) -> None:
        self._replica.accept(self._replica.verify([message.payload]), sender, message.path)

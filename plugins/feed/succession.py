"""After a board is used as a template, what was publishing to its feed goes on into the copy."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from live_objects import MusterError, Sharing

if TYPE_CHECKING:
    from plugins.feed.model import Feed

PREFIX = "successor/"


class Succession:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._key = PREFIX + feed.id  # so that a duplicate of the feed inherits no successor
        self._named = feed.settings.get(self._key)
        self._next: Feed | None = None
        # Whoever opens the old feed afterwards, or connects a new source to it, means the old one.
        self._forwards = False
        self._carried: list[Sharing] = []

    @property
    def current(self) -> Feed:
        return self.latest if self._forwards else self._feed

    @property
    def latest(self) -> Feed:
        """The last of the copies that have replaced it, or else itself."""
        return next((feed for feed in reversed(self._line()) if not feed.trashed), self._feed)

    def hand_over(self, copy: Feed) -> None:
        """Later copies of this feed lose their name to the new one, and so their sources too."""
        for feed in self._line():
            if feed.writable:
                feed.settings[feed._succession._key] = copy.id
                feed.record("replaced", re=copy.id, automatic=True)
                feed._succession._point_to(copy.id, copy)

    async def follow(self) -> None:
        feed, changed = self._feed, asyncio.Event()
        stops = [
            feed.settings.subscribe(lambda keys: changed.set() if self._key in keys else None),
            feed.team.subscribe(self._notice_sources),
        ]
        try:
            while True:
                changed.clear()
                if isinstance(named := feed.settings.get(self._key), str):
                    with suppress(MusterError):
                        found = await feed.team.get(named, timeout=None)
                        self._point_to(named, found if isinstance(found, type(feed)) else None)
                await changed.wait()
        finally:
            for stop in stops:
                stop()

    def _point_to(self, named: str, successor: Feed | None) -> None:
        if named != self._named:
            self._feed.flush()
            self._named, self._forwards, self._carried = named, True, self._sources()
        self._next = successor

    def _notice_sources(self, topic: str) -> None:
        sources = self._sources() if topic == "sharing" else []
        if sources and not any(each in self._carried for each in sources):
            self._forwards = False

    def _sources(self) -> list[Sharing]:
        return [each for each in self._feed.team.sharing if each.object is self._feed]

    def _line(self) -> list[Feed]:
        line = [self._feed]
        while (feed := line[-1]._succession._next) and feed not in line:
            line.append(feed)
        return line

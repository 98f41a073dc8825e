"""After a board is used as a template, what was publishing to its feed goes on into the copy."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from live_objects import LiveObject, Map, MusterError, Sharing

F = TypeVar("F", bound=LiveObject)

PREFIX = "successor/"


class Succession(Generic[F]):
    def __init__(
        self, feed: F, settings: Map, of: Callable[[LiveObject], Succession[F] | None]
    ) -> None:
        """`of` gives another object's succession, if that is a feed."""
        self._feed, self._settings, self._of = feed, settings, of
        self._key = PREFIX + feed.id  # so that a duplicate of the feed inherits no successor
        self._named = settings.get(self._key)
        self._next: Succession[F] | None = None
        # Whoever opens the old feed afterwards, or connects a new source to it, means the old one.
        self._forwards = False
        self._carried: list[Sharing] = []

    @property
    def current(self) -> F:
        return self.latest if self._forwards else self._feed

    @property
    def latest(self) -> F:
        """The last of the copies that have replaced it, or else itself."""
        return next((each for each in reversed(self._line()) if not each._feed.trashed), self)._feed

    def hand_over(self, copy: F) -> None:
        """Later copies of this feed lose their name to the new one, and so their sources too."""
        for each in self._line():
            if each._feed.writable:
                each._settings[each._key] = copy.id
                each._feed.record("replaced", re=copy.id, automatic=True)
                each._point_to(copy)

    async def follow(self) -> None:
        feed, changed = self._feed, asyncio.Event()
        feed.hold(
            self._settings.subscribe(lambda keys: changed.set() if self._key in keys else None)
        )
        feed.hold(feed.team.subscribe(self._notice_sources))
        while True:
            changed.clear()
            if isinstance(named := self._settings.get(self._key), str):
                with suppress(MusterError):
                    self._point_to(await feed.team.get(named, timeout=None))
            await changed.wait()

    def _point_to(self, successor: LiveObject) -> None:
        if successor.id != self._named:
            self._feed.flush()
            self._named, self._forwards, self._carried = successor.id, True, self._sources()
        self._next = self._of(successor)

    def _notice_sources(self, topic: str) -> None:
        sources = self._sources() if topic == "sharing" else []
        if sources and not any(each in self._carried for each in sources):
            self._forwards = False

    def _sources(self) -> list[Sharing]:
        return [each for each in self._feed.team.sharing if each.object is self._feed]

    def _line(self) -> list[Succession[F]]:
        line = [self]
        while (following := line[-1]._next) and following not in line:
            line.append(following)
        return line

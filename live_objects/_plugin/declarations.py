"""What a plugin declares. A function may be given as "module:name", to be imported when used."""

from __future__ import annotations

import asyncio
import os
import pkgutil
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Mapping,
    MutableMapping,
    Sequence,
)
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from live_objects._callbacks import Unsubscribe, wait_for_event
from live_objects._objects.object import LiveObject

T = TypeVar("T")

Options = Mapping[str, str]
Publisher = Callable[[Any, Callable[[str], None]], Awaitable[None]]
"""Publishes into an object until its source ends, reporting lines of status."""


def resolve(target: str | T) -> T:
    return cast(T, pkgutil.resolve_name(target)) if isinstance(target, str) else target


class Tile(Protocol):
    """What a view is given beside its object."""

    @property
    def settings(self) -> MutableMapping[str, Any]:
        """This tile's own settings, shared with the team."""

    @property
    def private(self) -> MutableMapping[str, Any]:
        """JSON values for this user and this tile alone, such as a zoom or a half-typed message.

        They outlast a change of board and a restart, and are cheap to write at every key.
        """

    @property
    def visible(self) -> bool: ...

    def watch(self, obj: LiveObject, refresh: Callable[[], object]) -> None:
        """Call `refresh` now, and after changes to an object, its presence, or who may edit it.

        It is called once for a burst of changes, never in the middle of an edit, and not while the
        tile is out of sight.
        """
        stale, writable = asyncio.Event(), obj.writable

        def hear(topic: str) -> None:
            nonlocal writable
            if topic == "members" or writable != obj.writable:
                writable = obj.writable
                stale.set()

        async def keep_fresh() -> None:
            while True:
                await wait_for_event(stale, None)
                if self.visible:
                    refresh()

        self.hold(obj.subscribe(lambda _: stale.set()))
        self.hold(obj.presence.subscribe(stale.set))
        self.hold(obj.team.subscribe(hear))
        self.on_visible(lambda _: stale.set())
        refresh()
        self.spawn(keep_fresh())

    def on_settings(self, callback: Callable[[], object]) -> object: ...

    def on_visible(self, callback: Callable[[bool], object]) -> object: ...

    def hold(self, unsubscribe: Unsubscribe) -> None:
        """Call this when the tile closes."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run until done or until the tile closes. An error is shown to the user."""

    def notify(self, text: str) -> None:
        """Show the user a passing message."""

    async def add(self, path: str | os.PathLike[str]) -> LiveObject:
        """Read a file into a new object, placed beside this tile."""

    def place(self, obj: LiveObject) -> None:
        """Put an object beside this tile."""

    def choose_source(self) -> None:
        """Ask the user for one of the sources of this tile's type."""

    def window(self) -> Any:
        """The parent for dialogs and menus."""


@dataclass(frozen=True)
class View:
    type: str
    label: str
    factory: str | Callable[[Any, Tile], Any]
    """Makes a QWidget from the object and its tile."""


@dataclass(frozen=True)
class Option:
    """A choice that becomes a flag on the command line and a field in the window."""

    name: str
    label: str
    help: str = ""
    choices: Sequence[str] = ()
    flag: bool = False


@dataclass(frozen=True)
class Contents:
    """A file that has been read, and is ready to go into an object."""

    fill: Callable[[Any], Awaitable[None]]
    notes: list[str] = field(default_factory=list)
    """How the file was read."""
    guesses: Mapping[str, str] = field(default_factory=dict)
    """What was assumed for each option that was not given."""
    sample: Sequence[Sequence[str]] = ()
    """A header and some rows, for the preview."""
    live: bool = False
    """Whether `fill` plays on for a long time."""


@dataclass(frozen=True)
class Reader:
    type: str
    label: str
    read: str | Callable[[Path, Options], Contents]
    """Runs on a worker thread, and raises `MusterError` for a file that it cannot read."""
    _: KW_ONLY
    suffixes: Sequence[str] = ()
    fits: str | Callable[[str, bytes], float] | None = None
    """Scores a file from 0 to 1, by its name and first bytes. Without it, a suffix scores 0.5."""
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class Writer:
    type: str
    format: str
    suffix: str
    write: str | Callable[[Any, bool], AsyncIterator[bytes]]
    """Yields the object's bytes, and if told to follow, goes on as it changes."""

    @classmethod
    def whole(
        cls, type: str, format: str, suffix: str, text: Callable[[Any], str | Awaitable[str]]
    ) -> Writer:
        """From a function that gives an object's text. Followed, each edition is a new page."""

        async def render(obj: LiveObject) -> str:
            return given if isinstance(given := text(obj), str) else await given

        async def write(obj: LiveObject, follow: bool) -> AsyncIterator[bytes]:
            changed = asyncio.Event()
            stop = obj.subscribe(lambda _: changed.set())
            try:
                yield (shown := await render(obj)).encode()
                while follow:
                    await wait_for_event(changed, None)
                    if (edition := await render(obj)) != shown:
                        yield b"\n\f\n" + (shown := edition).encode()
            finally:
                stop()

        return cls(type, format, suffix, write)


@dataclass(frozen=True)
class Source:
    type: str
    label: str
    open: str | Callable[[str, Options], Publisher]
    """Runs on a worker thread, and raises `MusterError` if the source is not there."""
    _: KW_ONLY
    matches: Callable[[str], bool]
    example: str = ""
    browse: bool = False
    """Whether it is given as a file's path."""
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class Conversion:
    """Turns a batch of one kind of port into a batch of another."""

    source: str
    target: str
    convert: str | Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """The value of an entry point in the group `muster.plugins`."""

    types: Sequence[type[LiveObject]] = ()
    views: Sequence[View] = ()
    readers: Sequence[Reader] = ()
    writers: Sequence[Writer] = ()
    sources: Sequence[Source] = ()
    conversions: Sequence[Conversion] = ()

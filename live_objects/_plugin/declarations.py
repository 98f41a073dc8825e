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
from contextlib import aclosing, suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, cast

from live_objects._callbacks import Unsubscribe, wait_for_event
from live_objects._errors import MusterError
from live_objects._objects.object import LiveObject
from live_objects._parts.history import Version

from .page import Page
from .picking import Picked, pick
from .writing import Rows, csv_text, editions, fresh_rows

T = TypeVar("T")

Options = Mapping[str, str]
Render = str | Callable[[Any], str | Awaitable[str]]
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

    def watch(
        self,
        obj: LiveObject,
        refresh: Callable[[], object],
        *,
        min_interval_s: float = 0,
        every_s: float | None = None,
    ) -> Callable[..., None]:
        """Call `refresh` now, and after changes to an object, its presence, or who may edit it.

        It is called once for a burst of changes, never in the middle of an edit, and not while the
        tile is out of sight. It rests `min_interval_s` between calls, and with `every_s` is also
        called that often, for what ages. Call what is returned to report any other change.
        """
        stale, writable = asyncio.Event(), obj.writable

        def hear(topic: str) -> None:
            nonlocal writable
            aged = topic == "moment" and every_s is not None  # a replay's clock has jumped
            if aged or topic == "members" or writable != obj.writable:
                writable = obj.writable
                stale.set()

        async def keep_fresh() -> None:
            while True:
                await wait_for_event(stale, every_s if self.visible else None)
                if self.visible:
                    refresh()
                    await asyncio.sleep(min_interval_s)

        def outdate(*_: object) -> None:
            stale.set()

        self.hold(obj.subscribe(outdate))
        self.hold(obj.presence.subscribe(outdate))
        self.hold(obj.team.subscribe(hear))
        self.on_visible(outdate)
        refresh()
        self.spawn(keep_fresh())
        return outdate

    def every(self, interval_s: float, act: Callable[[], object]) -> None:
        """Call `act` that often, while the tile is in sight."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(interval_s)
                if self.visible:
                    act()

        self.spawn(repeat())

    def on_settings(self, callback: Callable[[], object]) -> object: ...

    def on_visible(self, callback: Callable[[bool], object]) -> object: ...

    def hold(self, unsubscribe: Unsubscribe) -> None:
        """Call this when the tile closes."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run until done or until the tile closes. An error is shown to the user."""

    def notify(self, text: str) -> None:
        """Show the user a passing message."""

    async def add(self, path: str | os.PathLike[str], into: LiveObject | None = None) -> LiveObject:
        """Read a file into an object, or a new one beside this tile, with progress and Cancel."""

    def place(self, obj: LiveObject) -> None:
        """Put an object beside this tile."""

    def choose_source(self) -> None:
        """Ask the user for one of the sources of this tile's type."""

    def show_history(self) -> None:
        """Open the earlier versions of this tile's object, as History… in its menu does."""

    def window(self) -> Any:
        """The parent for dialogs and menus."""

    @property
    def enclosing(self) -> Sequence[str]:
        """The ids of the objects whose views lie around this tile's, and last its own."""
        return ()

    async def nest(
        self,
        object_id: str,
        view: View | None,
        key: str,
        settings: MutableMapping[str, Any],
        watch_settings: Callable[[Callable[[], object]], Unsubscribe],
    ) -> Any:
        """Another object's view on a tile of its own, for `kit.EmbeddedView`; None if it cannot."""


@dataclass(frozen=True)
class View:
    type: str
    label: str
    factory: str | Callable[[Any, Tile], Any]
    """Makes a QWidget from the object and its tile."""
    changes: str | Callable[[Any, Any, Version], Any] | None = field(default=None, kw_only=True)
    """Makes the QWidget for one version in the history, in place of the view itself.

    It is given the object as it then was, as it was one version before or None, and the version.
    """
    port: str = field(default="", kw_only=True)
    paper: str | Callable[[Any, Page], str | Awaitable[str]] | None = field(
        default=None, kw_only=True
    )
    """Gives the view on paper, as HTML, from the object and a `Page`."""

    @classmethod
    def of_port(
        cls, port: str, label: str, factory: str | Callable[[Any, Tile], Any], **more: Any
    ) -> View:
        """A view of every type that offers a kind of port."""
        return cls("", label, factory, port=port, **more)


@dataclass(frozen=True)
class Option:
    """A choice that becomes a flag on the command line and a field in the window."""

    name: str
    label: str
    help: str = ""
    choices: Sequence[str] = ()
    flag: bool = False
    from_file: Literal["", "one", "many"] = field(default="", kw_only=True)
    """Whether its choices are things in the file, such as sheets, and how many may be picked."""
    blank: str = field(default="Automatic", kw_only=True)
    """What its field in the window says while it is empty."""

    def pick(
        self,
        options: Options,
        found: Sequence[str] | Mapping[str, str],
        default: Sequence[str] | None = None,
    ) -> list[str]:
        """Which of the things `found` in the file to read. The preview lists them all.

        A mapping gives each a remark, such as "32 rows". Unless the user or `default` says
        otherwise, it is the first of them, or all if many may be picked.
        """
        return pick(self.name, self.from_file == "many", options.get(self.name, ""), found, default)

    def number(self, options: Options, low: float, high: float, *, unit: str = "") -> float | None:
        """Its value, which `unit` may follow, or None if it was not given."""
        if not (text := options.get(self.name, "").strip()):
            return None
        with suppress(ValueError):
            if low <= (value := float(text.removesuffix(unit))) <= high:
                return value
        raise MusterError(f"--{self.name} must be a number from {low:g} to {high:.0f}, not {text}.")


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
    picks: Mapping[str, Picked] = field(default_factory=dict, kw_only=True)
    """What each `Option.pick` found and chose. Muster fills it in."""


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
    inspect: str | Callable[[Path], float] | None = None
    """Scores a file that has one of `suffixes`, where its first bytes are too little to go by."""
    sift: str | Callable[[Sequence[Path]], Sequence[Path]] | None = None
    """Of files dropped together, leaves out those that only accompany one of this format."""
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class Writer:
    type: str
    format: str
    suffix: str
    write: str | Callable[..., AsyncIterator[bytes]]
    """Yields the object's bytes, and if told to follow, goes on as it changes."""
    port: str = field(default="", kw_only=True)
    options: Sequence[Option] = field(default=(), kw_only=True)
    """If it has any, `write` is also given those that were chosen."""

    @classmethod
    def of_port(
        cls,
        port: str,
        format: str,
        suffix: str,
        write: str | Callable[[Any, bool], AsyncIterator[bytes]],
    ) -> Writer:
        """A format for every type that offers a kind of port."""
        return cls("", format, suffix, write, port=port)

    @classmethod
    def whole(cls, type: str, format: str, suffix: str, text: Render) -> Writer:
        """From a function that gives an object's text. Followed, each edition is a new page."""

        async def write(obj: LiveObject, follow: bool) -> AsyncIterator[bytes]:
            shown = None
            async with aclosing(editions(obj, follow)) as changes:
                async for _ in changes:
                    if (edition := await _rendered(text, obj)) != shown:
                        yield b"\n\f\n" * (shown is not None) + (shown := edition).encode()

        return cls(type, format, suffix, write)

    @classmethod
    def rows(
        cls,
        type: str,
        format: str,
        suffix: str,
        lines: str | Callable[[Any], Rows[str]],
        *,
        every_s: float | None = None,
    ) -> Writer:
        """From a function that gives an object's lines. Followed, new and changed lines come.

        It may give them by key. `every_s` is for lines that change with time alone.
        """

        def join(fresh: list[str]) -> str:
            return "".join(f"{line}\n" for line in fresh)

        def write(obj: LiveObject, follow: bool) -> AsyncIterator[bytes]:
            return fresh_rows(obj, follow, resolve(lines), join, every_s)

        return cls(type, format, suffix, write)

    @classmethod
    def csv(
        cls,
        type: str,
        rows: str | Callable[[Any], Rows[Sequence[object]]],
        *,
        format: Literal["csv", "tsv"] = "csv",
        every_s: float | None = None,
    ) -> Writer:
        """Like `rows`, from a function that gives rows of cells, the headings first."""
        join = partial(csv_text, separator="," if format == "csv" else "\t")

        def write(obj: LiveObject, follow: bool) -> AsyncIterator[bytes]:
            return fresh_rows(obj, follow, resolve(rows), join, every_s)

        return cls(type, format, f".{format}", write)

    @classmethod
    def paper(cls, type: str, format: Literal["pdf", "html"]) -> Writer:
        """The object as it is on paper. Every type with a view has the first of these unasked."""

        async def write(obj: LiveObject, follow: bool) -> AsyncIterator[bytes]:
            html = await (page := Page(obj.team)).whole(obj)
            if format == "pdf":
                yield await page.pdf(obj.name, html)
            else:
                yield page.html(obj.name, html).encode()

        return cls(type, format, f".{format}", write)


async def _rendered(render: Render, obj: LiveObject) -> str:
    return given if isinstance(given := resolve(render)(obj), str) else await given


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

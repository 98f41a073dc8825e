"""The installed plugins. Each is imported when first needed, and one that fails harms no other."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Collection, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._board import Board
from ._callbacks import log
from ._errors import NotFound
from ._object import LiveObject
from ._plugin import Plugin, Reader, Source, View, Writer, resolve

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "muster.plugins"
_OFF = "plugins_off"


@dataclass(frozen=True)
class PluginStatus:
    name: str
    distribution: str
    version: str
    enabled: bool
    error: str | None
    """Why it could not be loaded."""


class Plugins:
    def __init__(self, settings: MutableMapping[str, Any], given: Sequence[Plugin] = ()) -> None:
        self._settings = settings
        self._given = [*given, Plugin(types=[Board])]
        self._loaded: dict[str, Plugin | str] = {}

    def types(self) -> list[builtins.type[LiveObject]]:
        found: dict[str, builtins.type[LiveObject]] = {}
        for plugin in self._all():
            for each in plugin.types:
                found.setdefault(each.type, each)
        return list(found.values())

    def type(self, name: str) -> builtins.type[LiveObject] | None:
        # An entry point is usually named after its type, which saves importing all the others.
        def candidates() -> Iterator[Plugin]:
            yield from self._given
            yield from self._load([name])
            yield from self._all()

        kinds = (each for plugin in candidates() for each in plugin.types)
        return next((each for each in kinds if each.type == name), None)

    def views(self, type: str) -> list[View]:
        """The type's own views come first."""
        return [view for plugin in self._for(type) for view in plugin.views if view.type == type]

    def readers(self) -> list[Reader]:
        return [reader for plugin in self._all() for reader in plugin.readers]

    def writers(self, type: str) -> list[Writer]:
        return [each for plugin in self._for(type) for each in plugin.writers if each.type == type]

    def sources(self, type: str) -> list[Source]:
        """Others' sources come first, since a type's own may end with one that matches anything."""
        plugins = self._for(type)[::-1]
        return [each for plugin in plugins for each in plugin.sources if each.type == type]

    def installed(self) -> list[PluginStatus]:
        self._all()
        return [
            PluginStatus(
                name,
                point.dist.name if point.dist else "",
                point.dist.version if point.dist else "",
                name not in self._settings.get(_OFF, ()),
                error if isinstance(error := self._loaded.get(name), str) else None,
            )
            for name, point in self._entry_points.items()
        ]

    def enable(self, name: str, on: bool) -> None:
        """Takes effect for objects opened from now on."""
        if name not in self._entry_points:
            raise NotFound(f"No plugin is called {name!r}.")
        off = [each for each in self._settings.get(_OFF, ()) if each != name]
        self._settings[_OFF] = off if on else [*off, name]

    def _route(self, offered: Collection[str], port: str) -> tuple[str, Callable[..., Any]] | None:
        """Which of the offered ports gives `port`, and through what."""
        if port in offered:
            return port, lambda batch: batch
        for plugin in self._all():
            for conversion in plugin.conversions:
                if conversion.target == port and conversion.source in offered:
                    return conversion.source, resolve(conversion.convert)
        return None

    @cached_property
    def _entry_points(self) -> dict[str, EntryPoint]:
        from importlib.metadata import entry_points

        return {point.name: point for point in sorted(entry_points(group=GROUP), key=str)}

    def _for(self, type: str) -> list[Plugin]:
        return sorted(self._all(), key=lambda each: all(t.type != type for t in each.types))

    def _all(self) -> list[Plugin]:
        return [*self._given, *self._load(self._entry_points)]

    def _load(self, names: Collection[str]) -> list[Plugin]:
        off = self._settings.get(_OFF, ())
        wanted = [name for name in names if name in self._entry_points and name not in off]
        for name in wanted:
            if name not in self._loaded:
                self._loaded[name] = self._import(self._entry_points[name])
        return [each for name in wanted if isinstance(each := self._loaded[name], Plugin)]

    @staticmethod
    def _import(point: EntryPoint) -> Plugin | str:
        try:
            plugin = point.load()
            if not isinstance(plugin, Plugin):
                raise TypeError(f"{point.value} is not a live_objects.Plugin")
            if not all(issubclass(each, LiveObject) and each.type for each in plugin.types):
                raise TypeError("each type must be a LiveObject declared with type=...")
        except (Exception, SystemExit) as error:
            log.warning("The plugin %s could not be loaded: %s", point.name, error, exc_info=True)
            return f"{type(error).__name__}: {error}"
        return plugin

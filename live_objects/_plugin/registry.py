"""The installed plugins. Each is imported when first needed, and one that fails harms no other."""

from __future__ import annotations

import builtins
import copy
import pkgutil
import re
import sys
import traceback
from collections.abc import (
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    MutableMapping,
    Sequence,
)
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from live_objects._callbacks import log
from live_objects._errors import MusterError, NotFound
from live_objects._objects.object import LiveObject

from .board_plugin import BOARD_PLUGIN
from .declarations import Conversion, Plugin, Reader, Source, View, Writer, resolve

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "muster.plugins"
_OFF = "plugins_off"
_NOT_A_PLUGINS = {"app", "live_objects", "transport", "ui", *sys.stdlib_module_names}
_HOLDS = {
    "views": View,
    "readers": Reader,
    "writers": Writer,
    "sources": Source,
    "conversions": Conversion,
}


@dataclass(frozen=True)
class PluginStatus:
    name: str
    distribution: str
    version: str
    enabled: bool
    error: str | None
    """Why it could not be loaded."""
    types: tuple[str, ...] = ()


class Plugins:
    def __init__(self, settings: MutableMapping[str, Any], given: Sequence[Plugin] = ()) -> None:
        self._settings = settings
        self._given = [*given, BOARD_PLUGIN]
        self._loaded: dict[str, Plugin | str] = {}
        self._shared: dict[str, list[Plugin]] = {}
        for plugin in given:
            _check(plugin)

    def for_team(self) -> Plugins:
        """The same installed plugins, beside which one team can have shared ones of its own."""
        own = copy.copy(self)
        own._shared = {}
        return own

    def adopt(self, package: str, targets: Iterable[str]) -> list[str]:
        """Import a shared package's plugins, and return their types. They displace no other's."""
        try:
            plugins = [_check(pkgutil.resolve_name(target)) for target in targets]
        except (Exception, SystemExit) as error:
            raise MusterError(f"It does not load: {self.describe(error)}") from error
        types = sorted({each.type for plugin in plugins for each in plugin.types})
        for name in types:
            if name in self._entry_points or self.type(name):
                raise MusterError(f"Another plugin already has a type called {name!r}.")
        self._shared[package] = plugins
        return types

    def disown(self, package: str) -> list[str]:
        """Returns the types that went, with an empty name for a plugin that had none."""
        plugins = self._shared.pop(package, [])
        return [name for each in plugins for name in [t.type for t in each.types] or [""]]

    def types_from(self, package: str) -> list[str] | None:
        """The types of a package that is installed here, or None if it is not."""
        points = self._entry_points.items()
        names = [
            name
            for name, point in points
            if point.dist and re.sub(r"[-_.]+", "-", point.dist.name).lower() == package
        ]
        types = {each.type for plugin in self._load(names) for each in plugin.types}
        return sorted(types) if names else None

    def is_off(self, name: str) -> bool:
        return name in self._settings.get(_OFF, ())

    def is_shared(self, type: str) -> bool:
        plugins = (plugin for each in self._shared.values() for plugin in each)
        return any(each.type == type for plugin in plugins for each in plugin.types)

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
        """The type's own views come first, and those that fit one of its ports last."""
        kind = self.type(type)
        own, others = list[View](), list[View]()
        for plugin in self._for(type):
            for view in plugin.views:
                if view.type == type:
                    own.append(view)
                elif kind and view.port in kind._offers:
                    (own if kind in plugin.types else others).append(view)
        labels = {view.label for view in own}
        return own + [view for view in others if view.label not in labels]

    def view_label(self, obj: LiveObject, typed: str) -> str:
        """The label of one of an object's views, from how a user typed it."""
        labels = {view.label.casefold(): view.label for view in self.views(obj.type)}
        if typed and labels and typed.casefold() not in labels:
            choices = ", ".join(labels.values())
            raise NotFound(f"{obj.name} has no view called {typed!r}. Choose from: {choices}.")
        return labels.get(typed.casefold(), typed)

    def readers(self) -> list[Reader]:
        return [reader for plugin in self._all() for reader in plugin.readers]

    def writers(self, type: str) -> list[Writer]:
        """The type's own formats come first, and those that fit one of its ports last."""
        writers = [each for plugin in self._for(type) for each in plugin.writers]
        own = [each for each in writers if each.type == type]
        ports = kind._offers if (kind := self.type(type)) else ()
        formats = {each.format for each in own}
        general = [each for each in writers if each.port in ports]
        if self.views(type):  # like those of a port, it is never the default
            general.append(replace(Writer.paper(type, "pdf"), port="paper"))
        return own + [each for each in general if each.format not in formats]

    def _write_port(self, port: str, format: str, of: Any, follow: bool) -> AsyncIterator[bytes]:
        writers = {w.format: w for each in self._all() for w in each.writers if w.port == port}
        if (writer := writers.get(format.lower())) is None:
            raise NotFound(
                f"That cannot be written as {format}. Choose from: {', '.join(writers)}."
            )
        return resolve(writer.write)(of, follow)

    def sources(self, type: str) -> list[Source]:
        """Others' sources come first, since a type's own may end with one that matches anything."""
        plugins = self._for(type)[::-1]
        found = [each for plugin in plugins for each in plugin.sources if each.type == type]
        return [replace(each, matches=_Matcher(each)) for each in found]

    def installed(self) -> list[PluginStatus]:
        self._all()
        found = []
        for name, point in self._entry_points.items():
            on, loaded = not self.is_off(name), self._loaded.get(name)
            origin = (point.dist.name, point.dist.version) if point.dist else ("", "")
            error = loaded if on and isinstance(loaded, str) else None
            types = tuple(each.type for each in loaded.types) if isinstance(loaded, Plugin) else ()
            found.append(PluginStatus(name, *origin, on, error, types))
        return found

    def enable(self, name: str, on: bool) -> None:
        """Takes effect for objects opened from now on."""
        if name not in self._entry_points:
            raise NotFound(f"No plugin is called {name!r}. `muster plugin list` lists them.")
        off = [each for each in self._settings.get(_OFF, ()) if each != name]
        self._settings[_OFF] = off if on else [*off, name]
        self._loaded.clear()  # another may have been refused for offering the same type

    @staticmethod
    def blame(error: BaseException) -> str | None:
        """The name of the installed plugin whose code an error came through last."""
        points = _find_entry_points()
        modules = {name: f"{point.value.partition(':')[0]}." for name, point in points.items()}
        for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
            module = f"{frame.f_globals.get('__name__')}."
            for name, prefix in modules.items():
                if module.startswith(prefix):
                    return name
        return None

    @staticmethod
    def describe(error: BaseException) -> str:
        """An error in one line, with the last place outside Muster's core that it came through."""
        text = f"{type(error).__name__}: {error}"
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package not in _NOT_A_PLUGINS and not isinstance(error, SyntaxError):
                return f"{text} ({Path(frame.f_code.co_filename).name}, line {line})"
        return text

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
        return _find_entry_points()

    def _for(self, type: str) -> list[Plugin]:
        return sorted(self._all(), key=lambda each: all(t.type != type for t in each.types))

    def _all(self) -> list[Plugin]:
        shared = (plugin for _, each in sorted(self._shared.items()) for plugin in each)
        plugins = [*self._given, *self._load(self._entry_points), *shared]
        return list({id(each): each for each in plugins}.values())  # one may be given and installed

    def _load(self, names: Collection[str]) -> list[Plugin]:
        off = self._settings.get(_OFF, ())
        wanted = [name for name in names if name in self._entry_points and name not in off]
        for name in wanted:
            if name not in self._loaded:
                self._loaded[name] = "It is being imported."
                self._loaded[name] = self._import(name)
        return [each for name in wanted if isinstance(each := self._loaded[name], Plugin)]

    def _import(self, name: str) -> Plugin | str:
        try:
            plugin = _check(self._entry_points[name].load())
            self._refuse_taken_types(name, plugin)
        except (Exception, SystemExit) as error:
            log.warning("The plugin %s could not be loaded", name, exc_info=True)
            return self.describe(error)
        return plugin

    def _refuse_taken_types(self, name: str, plugin: Plugin) -> None:
        """A type belongs to the plugin that is named after it, or else to the first to offer it."""
        foreign = {each.type for each in plugin.types} - {name}
        self._load(foreign)
        off = self._settings.get(_OFF, ())
        for other, held in self._loaded.items():
            if isinstance(held, Plugin) and other not in off:
                for taken in foreign & {each.type for each in held.types}:
                    raise MusterError(f"the plugin {other} already has a type called {taken!r}")


def _find_entry_points() -> dict[str, EntryPoint]:
    """Muster's own come first. A later one of the same name is called "name@distribution"."""
    from importlib.metadata import entry_points

    found: dict[str, EntryPoint] = {}
    points = sorted(entry_points(group=GROUP), key=str)
    for point in sorted(points, key=lambda each: not each.value.startswith("plugins.")):
        twin = point.name in found and point.dist
        found[f"{point.name}@{twin.name}" if twin else point.name] = point
    return found


def _check(plugin: object) -> Plugin:
    if not isinstance(plugin, Plugin):
        raise TypeError(f"{plugin!r} is not a live_objects.Plugin")
    for each in plugin.types:
        if not (isinstance(each, type) and issubclass(each, LiveObject) and each.type):
            raise TypeError(f"{each!r} is not a LiveObject declared with type=...")
        if not isinstance(each.version, int) or each.version < 1:
            raise TypeError(f"{each.__name__} has version={each.version!r}: count from 1")
        match cast(object, each.size):
            case [int() | float() as width, int() | float() as height] if width > 0 < height:
                pass
            case _:
                raise TypeError(f"{each.__name__} has size={each.size!r}: give (width, height)")
    for field, kind in _HOLDS.items():
        if strays := [each for each in getattr(plugin, field) if not isinstance(each, kind)]:
            raise TypeError(f"{strays[0]!r} in {field} is not a live_objects.{kind.__name__}")
    return plugin


@dataclass(frozen=True)
class _Matcher:
    """A `matches` that may throw, without keeping the user from all the other sources."""

    source: Source

    def __call__(self, spec: str) -> bool:
        try:
            return self.source.matches(spec)
        except Exception:
            log.exception("The source %s could not look at %r", self.source.label, spec)
            return False

"""A plugin's project folder, loaded without being installed, and again when it changes."""

import importlib
import pkgutil
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from live_objects import MusterError, Plugin
from live_objects._front_end import Plugins, resolve


class PluginProject:
    def __init__(self, path: Path) -> None:
        self.folder = (path.parent if path.name == "pyproject.toml" else path).resolve()
        self._manifest = self.folder / "pyproject.toml"
        self._packages: set[str] = set()
        self._roots = [each for each in (self.folder / "src", self.folder) if each.is_dir()]

    def load(self) -> list[Plugin]:
        """Import it afresh, views and all. If that fails, what was loaded before stays in place."""
        targets = self._targets()
        self._packages |= {target.partition(":")[0].partition(".")[0] for target in targets}
        sys.path[:0] = [str(root) for root in self._roots if str(root) not in sys.path]
        # Cached bytecode is matched by size and whole seconds, and so can miss a quick edit.
        sys.dont_write_bytecode = True
        importlib.invalidate_caches()
        before = self._forget_modules()
        try:
            plugins = [pkgutil.resolve_name(target) for target in targets]
            Plugins({}, plugins)  # which refuses what is not a plugin
            for view in (view for plugin in plugins for view in plugin.views):
                resolve(view.factory)
        except (Exception, SystemExit) as error:
            self._forget_modules()
            sys.modules.update(before)
            raise MusterError(Plugins.describe(error)) from error
        return plugins

    def stamp(self) -> object:
        """Differs once a file has been saved."""
        files = [self._manifest]
        for path in (root / name for root in self._roots for name in self._packages):
            files += [path.with_suffix(".py"), *path.rglob("*.py")]
        stamps = {}
        for file in files:
            with suppress(OSError):  # an editor may save by removing and renaming
                stamps[file] = (stat := file.stat()).st_mtime_ns, stat.st_size
        return stamps

    def _targets(self) -> list[str]:
        try:
            manifest = tomllib.loads(self._manifest.read_text("utf-8-sig"))
        except OSError as error:
            raise MusterError(
                f"{self._manifest} cannot be read: {error.strerror}. Give a plugin's folder, such "
                "as one from `muster plugin new NAME`."
            ) from error
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise MusterError(f"{self._manifest} is not valid TOML: {error}.") from error
        match manifest:
            case {"project": {"entry-points": {"muster.plugins": dict(points)}}} if points:
                return [str(target) for target in points.values()]
        raise MusterError(
            f'{self._manifest} names no plugin under [project.entry-points."muster.plugins"].'
        )

    def _forget_modules(self) -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.partition(".")[0] in self._packages]
        return {name: sys.modules.pop(name) for name in names}

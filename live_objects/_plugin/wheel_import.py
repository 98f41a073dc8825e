"""Importing from a wheel that is held in memory, for as long as some open team uses it.

Code is compiled from the very bytes that were checked, however late it is imported, and
`sys.path` is left alone. The files are also unpacked, for a plugin that reads those beside it.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from live_objects._errors import MusterError

from .wheels import Wheel


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class WheelFinder(MetaPathFinder):
    def __init__(self, wheel: Wheel) -> None:
        self.wheel, self._modules, self._users = wheel, wheel.modules, 0
        self._folder = tempfile.TemporaryDirectory(
            prefix="muster-plugin-", ignore_cleanup_errors=True
        )
        try:
            for name, data in wheel.files.items():
                (path := Path(self._folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        except OSError as error:
            self._folder.cleanup()
            raise MusterError(f"It cannot be unpacked: {error.strerror}.") from error

    @classmethod
    def acquire(cls, wheel: Wheel) -> WheelFinder:
        """Python has one set of modules, so teams that are open at once share one wheel's."""
        others = [each for each in sys.meta_path if isinstance(each, cls)]
        finder = next((each for each in others if each.wheel.sha256 == wheel.sha256), None)
        if finder is None:
            for module in sorted(wheel.modules):
                if other := next((e.wheel for e in others if module in e._modules), None):
                    raise MusterError(
                        f"This process already runs {other.package} {other.version}, which also "
                        f"has a module {module!r}."
                    )
                if module in sys.modules or (module.isidentifier() and find_spec(module)):
                    raise MusterError(f"It would replace this laptop's module {module!r}.")
            sys.meta_path.insert(0, finder := cls(wheel))
        finder._users += 1
        return finder

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            sys.meta_path.remove(self)
            for name in [n for n in list(sys.modules) if n.partition(".")[0] in self._modules]:
                del sys.modules[name]
            self._folder.cleanup()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] not in self._modules:
            return None
        stem, files = fullname.replace(".", "/"), self.wheel.files
        for name in (f"{stem}/__init__.py", f"{stem}.py"):
            if name in files:
                file = str(Path(self._folder.name, name))
                loader = _Loader(fullname, file, files[name])
                return spec_from_file_location(fullname, file, loader=loader)
        if any(name.startswith(f"{stem}/") for name in files):
            namespace = ModuleSpec(fullname, None, is_package=True)
            namespace.submodule_search_locations = [str(Path(self._folder.name, stem))]
            return namespace
        # None would let the next finder take a file that has since been put in the folder.
        raise ModuleNotFoundError(f"No module named {fullname!r}", name=fullname)

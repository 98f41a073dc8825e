"""A plugin's wheel, read and checked without running any of it."""

from __future__ import annotations

import configparser
import hashlib
import platform
import re
import sys
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from live_objects import _limits as limits
from live_objects._errors import LimitExceeded, MusterError

from .archives import open_archive
from .registry import GROUP

_MUSTERS = {"app", "live_objects", "plugins", "spark_export", "transport", "ui"}
_RUN_UNASKED = {"__main__", "sitecustomize", "usercustomize"}
_COMPILED = re.compile(r"\.(so(\.[\d.]+)?|pyd|dll|dylib|exe|pyc|pyo)$", re.IGNORECASE)
# A name that stays inside its folder on every system.
_PLAIN_NAME = re.compile(r'[^\\/:*?"<>|\x00-\x1f]*[^\\/:*?"<>|\x00-\x1f. ]')


@dataclass(frozen=True)
class Wheel:
    package: str
    version: str
    sha256: str
    points: dict[str, str]
    """Its entry points in Muster's group."""
    files: dict[str, bytes]
    """All but its metadata, by path."""
    python: SpecifierSet
    requires: list[Requirement]

    @property
    def modules(self) -> set[str]:
        """The top-level names that it makes importable."""
        return {p.partition("/")[0].removesuffix(".py") for p in self.files if p.endswith(".py")}

    def check_needs(self) -> None:
        """Nothing is ever downloaded, so what it depends on must be here already."""
        lacking = [str(each) for each in self.requires if not _is_met(each)]
        if not self.python.contains(platform.python_version(), prereleases=True):
            lacking.insert(0, f"Python {self.python}")
        if lacking:
            raise MusterError(f"It needs {', '.join(lacking)[:300]}, which this laptop lacks.")


def wheel_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise MusterError("It is a folder. Make a wheel of it with `pip wheel --no-deps FOLDER`.")
    try:
        with path.open("rb") as file:
            data = file.read(limits.WHEEL_BYTES + 1)
    except OSError as error:
        raise MusterError(f"It cannot be read: {error.strerror}.") from error
    if len(data) > limits.WHEEL_BYTES:
        raise LimitExceeded(f"A shared plugin can be at most {limits.WHEEL_BYTES >> 20} MB.")
    return data


def read_wheel(data: bytes) -> Wheel:
    with open_archive(data, limits.WHEEL_UNZIPPED_BYTES) as archive:
        members = [each for each in archive.infolist() if not each.filename.endswith("/")]
        files = {each.filename: archive.read(each) for each in members}
    if len({path.casefold() for path in files}) < len(members):
        raise MusterError("It holds two files of one name.")
    for path in files:
        _check_path(path)
    folders = {top for path in files if (top := path.partition("/")[0]).endswith(".dist-info")}
    if len(folders) != 1:
        raise MusterError("It is not a wheel. Make one with `pip wheel --no-deps FOLDER`.")
    prefix = f"{folders.pop()}/"
    about = {p.removeprefix(prefix): files.pop(p) for p in list(files) if p.startswith(prefix)}
    try:
        wheel = _described(about, files, hashlib.sha256(data).hexdigest())
    except (ValueError, configparser.Error, RecursionError) as error:
        raise MusterError(f"Its metadata is damaged: {str(error)[:200]}.") from None
    _check_modules(wheel)
    return wheel


def _check_path(path: str) -> None:
    if not all(map(_PLAIN_NAME.fullmatch, path.split("/"))):
        raise MusterError(f"It holds a file with an unsafe name, {path[:100]!r}.")
    if _COMPILED.search(path):
        raise MusterError(f"It is not pure Python: it holds {path[:100]}.")
    top = path.partition("/")[0].lower()
    if top.endswith((".pth", ".data")):
        raise MusterError(f"It holds {path[:100]}, which would change Python beyond the plugin.")


def _described(about: dict[str, bytes], files: dict[str, bytes], sha256: str) -> Wheel:
    core, build = (BytesHeaderParser().parsebytes(about.get(n, b"")) for n in ("METADATA", "WHEEL"))
    if not any(str(tag).strip().endswith("-none-any") for tag in build.get_all("Tag", [])):
        raise MusterError("It is not pure Python: it was built for one kind of computer.")
    points = configparser.ConfigParser(delimiters=["="], interpolation=None)
    points.optionxform = str  # type: ignore[assignment, method-assign]
    points.read_string(about.get("entry_points.txt", b"").decode())
    if not (points.has_section(GROUP) and points[GROUP]):
        raise MusterError(f"It is not a Muster plugin: it has no entry point in {GROUP}.")
    return Wheel(
        canonicalize_name(str(core.get("Name", "")), validate=True),
        str(Version(str(core.get("Version", "")))),
        sha256,
        dict(points[GROUP]),
        files,
        SpecifierSet(str(core.get("Requires-Python", ""))),
        [Requirement(str(each)) for each in core.get_all("Requires-Dist", [])],
    )


def _check_modules(wheel: Wheel) -> None:
    modules = wheel.modules
    for module in sorted(modules):
        if module in _MUSTERS or module in _RUN_UNASKED or module in sys.stdlib_module_names:
            whose = "Muster's" if module in _MUSTERS else "Python's"
            raise MusterError(f"It would replace {whose} own module {module!r}.")
    for target in wheel.points.values():
        if re.split("[.:]", target)[0] not in modules:
            raise MusterError(f"Its entry point {target[:100]!r} is not in the wheel.")


def _is_met(requirement: Requirement) -> bool:
    try:
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            return True
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return False

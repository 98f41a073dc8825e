"""Files that appear whole or not at all, and stay after a power cut."""

from __future__ import annotations

import errno
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_PAUSES_S = (0.005, 0.02, 0.05, 0.1, 0.3) if sys.platform == "win32" else ()


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace or open a file for the moment that another process has it."""
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            return action()
        time.sleep(pause_s)
    return action()


def sync_file(descriptor: int) -> None:
    with suppress(ImportError, OSError):
        import fcntl

        if command := getattr(fcntl, "F_FULLFSYNC", None):  # macOS stops at the drive's cache
            fcntl.fcntl(descriptor, command)  # type: ignore[attr-defined, unused-ignore]
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Where that can be done: not on Windows, nor on some shared and removable drives."""
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def write_whole(path: Path, data: bytes, *, durable: bool = True, replace: bool = True) -> None:
    """Write a file that only its owner can read. Without `replace`, the first writer wins."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if durable:
                sync_file(descriptor)
        if replace or not _link(draft, path):
            patiently(partial(os.replace, draft, path))
        if durable:
            sync_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


def _link(draft: str, path: Path) -> bool:
    """Whether `path` exists now. Some file systems, such as a memory stick's, have no links."""
    try:
        os.link(draft, path)
    except OSError:
        return path.exists()
    return True

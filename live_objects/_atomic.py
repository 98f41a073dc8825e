"""Files that appear whole or not at all, and stay after a power cut."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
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
                os.fsync(descriptor)
        if replace or not _link(draft, path):
            os.replace(draft, path)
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

"""The folder of a record while it is written. It looks whole only once it is."""

from __future__ import annotations

import errno
import hashlib
import re
import shutil
import unicodedata
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

from live_objects._errors import MusterError
from live_objects._host import Host
from live_objects._storage.atomic import sync_file
from live_objects._user_text import one_line, safe_file_name

INDEX = "index.html"
_UNFINISHED = "unfinished"
_STEM_CHARS = 60  # Windows allows a whole path 260
_CHUNK_BYTES = 1 << 20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Draft:
    def __init__(self, root: Path, host: Host) -> None:
        self._root, self._host = root, host
        self._taken: set[str] = set()
        self.hashes: dict[str, str] = {}
        self.sizes: dict[str, int] = {}

    def name(self, folder: str, stem: str, suffix: str) -> str:
        """An unused path, on any system, for a file that a teammate named."""
        stem = unicodedata.normalize("NFC", one_line(stem))[:_STEM_CHARS]
        stem, suffix = safe_file_name(stem), re.sub(r"[^.a-z0-9]", "", suffix.lower())
        paths = (f"{folder}/{stem}{f' ({n})' * (n > 1)}{suffix}" for n in count(1))
        path = next(each for each in paths if each.upper().casefold() not in self._taken)
        self._taken.add(path.upper().casefold())
        return path

    async def put(self, path: str, data: bytes) -> None:
        async def once() -> AsyncIterator[bytes]:
            yield data

        await self.pour(path, once())

    async def copy(self, path: str, source: Path) -> None:
        async def chunks() -> AsyncIterator[bytes]:
            with source.open("rb") as file:
                while chunk := await self._host.offload(partial(file.read, _CHUNK_BYTES)):
                    yield chunk

        await self.pour(path, chunks())

    async def pour(self, path: str, chunks: AsyncIterator[bytes]) -> None:
        """If the chunks fail, no part of the file is left."""
        target, digest, size = self._root / PurePosixPath(path), hashlib.sha256(), 0
        held = bytearray()  # a tracker's CSV comes a line at a time, and a worker costs more
        target.parent.mkdir(exist_ok=True)
        try:
            with target.open("wb") as file:
                async for chunk in chunks:
                    digest.update(chunk)
                    held += chunk
                    if len(held) >= _CHUNK_BYTES:
                        size += await self._host.offload(partial(file.write, held))
                        held = bytearray()
                size += await self._host.offload(partial(file.write, held))
                file.flush()
                if not self._host.simulated:  # it may be on a stick that is about to be pulled
                    await self._host.offload(partial(sync_file, file.fileno()))
        except Exception:
            target.unlink(missing_ok=True)
            raise
        self.hashes[path], self.sizes[path] = digest.hexdigest(), size


def require_empty(folder: Path) -> None:
    try:
        if folder.exists() and not folder.is_dir():
            raise MusterError(f"{folder} is a file. Name a new or empty folder for the record.")
        held = [each.name for each in folder.iterdir()] if folder.exists() else []
    except OSError as error:
        raise MusterError(f"Cannot use {folder}: {error.strerror}.") from error
    if held == [_UNFINISHED]:
        raise MusterError(f"{folder} holds an unfinished record. Delete it, or name a new folder.")
    if held:
        raise MusterError(
            f"{folder} is not empty, and a record never replaces anything. Name a new folder."
        )


@contextmanager
def drafting(folder: Path, host: Host) -> Iterator[Draft]:
    """The draft lies inside the folder, which may be a drive of its own."""
    require_empty(folder)
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    root = folder / _UNFINISHED
    try:
        root.mkdir(parents=True)  # of two makers, only one gets past this
        try:
            yield Draft(root, host)
            names = sorted((each.name for each in root.iterdir()), key=lambda name: name == INDEX)
            if any((folder / name).exists() for name in names):
                raise MusterError(f"Something else was put in {folder}. Name a new folder.")
            for name in names:
                (root / name).rename(folder / name)
        finally:
            shutil.rmtree(root, ignore_errors=True)
    except OSError as error:
        raise MusterError(f"Cannot write the record in {folder}: {error.strerror}.") from error
    finally:
        for each in made:
            with suppress(OSError):  # it stays if the record is in it
                each.rmdir()

"""Blobs on this disk. Every method may be slow, and runs on a worker.

A blob is named by the hash of its *index* (the hashes of its chunks) and its size, so each chunk
can be checked on its own, whoever sent it. A part-fetched blob needs no record of its progress:
the chunks that match the index are the ones that it has.
"""

from __future__ import annotations

import errno
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from live_objects._errors import LimitExceeded, NotFound
from live_objects._limits import BLOB_BYTES, CHUNK_BYTES
from live_objects._progress import report_progress
from live_objects._storage.atomic import patiently, sync_file, sync_folder, write_whole

_HASH_BYTES = 32
_REF = re.compile(r"[0-9a-f]{64}-[0-9]{1,11}")


def _hash(data: bytes) -> bytes:
    return blake2b(data, digest_size=_HASH_BYTES).digest()


def is_ref(ref: object) -> bool:
    return isinstance(ref, str) and bool(_REF.fullmatch(ref)) and int(ref[65:]) <= BLOB_BYTES


def size_of(ref: str) -> int:
    if not is_ref(ref):
        raise NotFound("That is not a reference to a team file.")
    return int(ref[65:])


def chunk_count(ref: str) -> int:
    return -(-size_of(ref) // CHUNK_BYTES)


def is_index(ref: str, index: bytes) -> bool:
    return len(index) == chunk_count(ref) * _HASH_BYTES and _hash(index).hex() == ref[:64]


def is_chunk(ref: str, index: bytes, number: int, data: bytes) -> bool:
    expected = index[number * _HASH_BYTES : (number + 1) * _HASH_BYTES]
    size = min(CHUNK_BYTES, size_of(ref) - number * CHUNK_BYTES)
    return len(data) == size and _hash(data) == expected


class BlobFiles:
    def __init__(self, folder: Path, room: Callable[[], int], *, durable: bool) -> None:
        self.folder, self.room, self._durable = folder, room, durable
        folder.mkdir(exist_ok=True)

    def path(self, ref: str, suffix: str = "") -> Path:
        size_of(ref)  # only a well-formed reference ever becomes a path
        return self.folder / f"{ref}{suffix}"

    def whole(self) -> list[str]:
        return sorted(name for name in os.listdir(self.folder) if is_ref(name))

    def add(self, source: Path | bytes) -> str:
        descriptor, draft = tempfile.mkstemp(dir=self.folder, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as copy:
                with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
                    index = self._copy(file, copy)
                ref = f"{_hash(index).hex()}-{copy.tell()}"
            self.save_index(ref, index)
            self._publish(Path(draft), ref)
            return ref
        finally:
            Path(draft).unlink(missing_ok=True)

    def index(self, ref: str) -> bytes | None:
        with suppress(FileNotFoundError):
            if is_index(ref, index := self.path(ref, ".index").read_bytes()):
                return index
        return None

    def save_index(self, ref: str, index: bytes) -> None:
        write_whole(self.path(ref, ".index"), index, durable=self._durable)

    def resume(self, ref: str, index: bytes) -> set[int]:
        """The sound chunks of a part-fetched blob."""
        self.path(ref, ".part").touch(0o600)
        reached = -(-self.path(ref, ".part").stat().st_size // CHUNK_BYTES)
        return {n for n in range(min(reached, chunk_count(ref))) if self.read(ref, index, n)}

    def lacking_bytes(self, ref: str) -> int:
        """How much more of the disk a blob will take. Chunks come in any order, leaving holes."""
        with suppress(FileNotFoundError):
            part = self.path(ref, ".part").stat()
            taken = part.st_size if sys.platform == "win32" else part.st_blocks * 512
            return max(0, size_of(ref) - taken)
        return size_of(ref)

    def read(self, ref: str, index: bytes, number: int) -> bytes | None:
        """A chunk, if it is here and sound."""
        for suffix in ("", ".part", ""):  # it may become whole between two looks
            with suppress(FileNotFoundError), self.path(ref, suffix).open("rb") as file:
                file.seek(number * CHUNK_BYTES)
                data = file.read(CHUNK_BYTES)
                return data if is_chunk(ref, index, number, data) else None
        return None

    def write(self, ref: str, index: bytes, number: int, data: bytes) -> bool:
        if not is_chunk(ref, index, number, data):
            return False
        if self.room() < len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        # If the file is gone, another process on this profile has finished it.
        with suppress(FileNotFoundError), self.path(ref, ".part").open("r+b") as file:
            file.seek(number * CHUNK_BYTES)
            file.write(data)
        return True

    def finish(self, ref: str) -> bool:
        with suppress(FileNotFoundError):
            self._publish(self.path(ref, ".part"), ref)
        return self.path(ref).exists()

    def doubt(self, ref: str) -> None:
        """Count a damaged blob as part-fetched, so that its bad chunks are fetched again."""
        with suppress(FileNotFoundError):
            patiently(partial(self.path(ref).replace, self.path(ref, ".part")))

    def evict(self, ref: str) -> None:
        for suffix in ("", ".part", ".index"):
            with suppress(PermissionError):  # Windows, while it is open: it goes the next time
                self.path(ref, suffix).unlink(missing_ok=True)

    def _publish(self, draft: Path, ref: str) -> None:
        if self._durable:
            with draft.open("r+b") as file:
                sync_file(file.fileno())
        try:
            patiently(partial(draft.replace, self.path(ref)))
        except PermissionError:
            if not self.path(ref).exists():  # or else Windows has the same bytes open
                raise
        if self._durable:
            sync_folder(self.folder)

    @staticmethod
    def _copy(file: BinaryIO, copy: BinaryIO) -> bytes:
        index = bytearray()
        size = file.seek(0, os.SEEK_END) if file.seekable() else 0
        too_large = size > BLOB_BYTES
        if file.seekable():
            file.seek(0)
        while not too_large and (chunk := file.read(CHUNK_BYTES)):
            index += _hash(chunk)
            copy.write(chunk)
            too_large = copy.tell() > BLOB_BYTES
            report_progress(copy.tell(), size)
        if too_large:
            raise LimitExceeded(f"A team file can be at most {BLOB_BYTES >> 30} GB.")
        return bytes(index)

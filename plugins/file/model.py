"""The file: its bytes, and the name that it had on the sender's disk."""

import shutil
from collections.abc import AsyncIterator, Mapping
from itertools import count
from pathlib import Path

from live_objects import (
    Blob,
    Contents,
    LiveObject,
    Map,
    MusterError,
    Value,
    name_format,
    safe_file_name,
)

_CHUNK_BYTES = 1 << 20
_HEAD_BYTES = 64 << 10


class File(LiveObject, type="file", label="File", icon="ph.paperclip", size=(320, 170)):
    """Any file, copied to every laptop."""

    content = Blob()
    details = Map()
    _sent_as = Value[str | None](str, default=None, key="name", part="details")

    @property
    def file_name(self) -> str:
        """A bare name that is safe on this disk, whatever a teammate wrote."""
        return safe_file_name(self._sent_as or self.name)

    def search_text(self) -> str:
        return self.file_name

    async def load(self, path: str | Path) -> None:
        """Share a file from this disk, in place of the one held."""
        path = Path(path)
        await self.content.store(path)
        self._sent_as = path.name
        self.record("upload", name=path.name, bytes=self.content.size)

    async def save(self, path: str | Path) -> Path:
        """Copy the file, once it has arrived, to a path, or under an unused name into a folder."""
        source, target = await self.content.path(), Path(path)
        try:
            return await self.offload(_copy, source, target, Path(self.file_name))
        except OSError as error:
            raise MusterError(f"Cannot save to {target}: {error.strerror}.") from error


def read(path: Path, options: Mapping[str, str]) -> Contents:
    notes = [f"Kept as a file of {path.stat().st_size:,} bytes."]
    with path.open("rb") as file:
        if named := name_format(path.name, file.read(_HEAD_BYTES)):
            notes.append(named)
    return Contents(lambda file: file.load(path), notes)


async def write(file: File, follow: bool) -> AsyncIterator[bytes]:
    if file.content.size:
        with await file.offload(open, await file.content.path(), "rb") as source:
            while chunk := await file.offload(source.read, _CHUNK_BYTES):
                yield chunk


def _copy(source: Path, target: Path, name: Path) -> Path:
    if target.is_dir():
        names = (f"{name.stem} ({n}){name.suffix}" if n > 1 else name for n in count(1))
        folder = target
        target = next(folder / each for each in names if not (folder / each).exists())
    shutil.copyfile(source, target)
    return target

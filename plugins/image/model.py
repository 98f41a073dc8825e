"""The image: the bytes of its file, unchanged, and a caption."""

import re
import warnings
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from live_objects import (
    Blob,
    Contents,
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    Value,
    picture_kind,
    safe_file_name,
)
from plugins.image.limits import MAX_BYTES, MAX_CAPTION_CHARACTERS
from plugins.map.geotags import read_geotag

_GEO_KEYS = re.compile(rb"\xaf\x87\x03\0|\x87\xaf\0\x03")  # the tag, in either byte order
SUFFIXES = (".png", ".jpg", ".gif", ".webp", ".bmp", ".tiff", ".jpeg", ".tif")


class Image(LiveObject, type="image", label="Image", icon="ph.image", size=(420, 320)):
    """A photo, a scan or a screenshot."""

    content = Blob()
    details = Map(keep_rivals=True)
    _caption = Value(str, default="", key="caption", part="details")

    @property
    def caption(self) -> str:
        return self._caption[:MAX_CAPTION_CHARACTERS]

    @caption.setter
    def caption(self, caption: str) -> None:
        if len(caption) > MAX_CAPTION_CHARACTERS:
            raise LimitExceeded(f"A caption holds at most {MAX_CAPTION_CHARACTERS} characters.")
        self._caption = caption
        self.record("caption", text=caption[:200])

    @property
    def rival_captions(self) -> list[str]:
        """Those that were written at the same time as `caption`."""
        rivals = self.details.rivals("caption")
        return [text[:MAX_CAPTION_CHARACTERS] for text in rivals if text and isinstance(text, str)]

    @property
    def file_name(self) -> str:
        """A bare name, with an image's suffix, whatever a teammate wrote."""
        suffix = f".{self.details.get('format')}"
        name = safe_file_name(self.name)
        suffix = suffix if suffix in SUFFIXES else ".png"
        return name if name.lower().endswith(SUFFIXES) else name + suffix

    def search_text(self) -> str:
        return "\n".join([self.caption, *self.rival_captions])

    async def load(self, path: str | Path) -> None:
        """Share an image from this disk, in place of the one held."""
        kind = await self.offload(_check, Path(path))
        await self.content.store(Path(path))
        self.details["format"] = kind
        self.record("upload", name=Path(path).name, bytes=self.content.size)

    async def save(self, path: str | Path) -> None:
        """Write the image's file, once it has arrived."""
        data = await self.content.read()
        try:
            await self.offload(Path(path).write_bytes, data)
        except OSError as error:
            raise MusterError(f"Cannot save to {path}: {error.strerror}.") from error


def fits(name: str, head: bytes) -> float:
    return 0.9 if picture_kind(head) else 0.0


def read(path: Path, options: Mapping[str, str]) -> Contents:
    kind = _check(path)
    pages = _tiff_pages(path) if kind == "tiff" else 1
    note = f"Read as a {kind.upper()} image" + (f" of {pages} pages." if pages > 1 else ".")
    data = path.read_bytes()
    if kind == "tiff" and _GEO_KEYS.search(data, 0, 1 << 16):
        note += " It is a GeoTIFF (--type map makes it a base map)."
    notes, tag = [note], read_geotag(data)
    if tag.words:
        notes.append(tag.words + " (--type map makes it a marker)" * bool(tag.place) + ".")
    return Contents(lambda image: image.load(path), notes=notes)


async def write(image: Image, follow: bool) -> AsyncIterator[bytes]:
    if image.content.size:
        yield await image.content.read()


def _tiff_pages(path: Path) -> int:
    from PIL.TiffImagePlugin import TiffImageFile

    try:
        with warnings.catch_warnings(action="ignore"), TiffImageFile(path) as tiff:
            return tiff.n_frames
    except Exception:  # Pillow's errors have no common base. The tile says what is damaged.
        return 1


def _check(path: Path) -> str:
    try:
        with path.open("rb") as file:
            kind, size = picture_kind(file.read(16)), path.stat().st_size
    except OSError as error:
        raise MusterError(f"Cannot read {path}: {error.strerror}.") from error
    if kind is None:
        raise MusterError(f"{path.name} is not a PNG, JPEG, GIF, WebP, BMP or TIFF image.")
    if size > MAX_BYTES:
        raise LimitExceeded(
            f"{path.name} is over an image's {MAX_BYTES // 10**6} MB. "
            "Add it as a file instead (--type file)."
        )
    return kind

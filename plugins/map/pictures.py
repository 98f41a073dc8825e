"""The kinds of picture that tiles and photos may be."""

from pathlib import Path

from live_objects import LimitExceeded, MusterError, picture_kind
from plugins.map import limits

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


def picture_format(data: bytes) -> str | None:
    kind = picture_kind(data)
    return kind if f".{kind}" in PHOTO_SUFFIXES else None


def read_photo(photo: Path | str | bytes) -> bytes:
    if not isinstance(photo, bytes):
        try:
            with Path(photo).open("rb") as file:
                photo = file.read(limits.PHOTO_BYTES + 1)
        except OSError as error:
            raise MusterError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if len(photo) > limits.PHOTO_BYTES:
        raise LimitExceeded(f"A photo can be at most {limits.PHOTO_BYTES // 2**20} MB.")
    if not picture_format(photo):
        raise MusterError("A photo must be a JPEG, PNG or WebP picture.")
    return photo

"""The one guard for formats that are zip archives: kmz, xlsx, ods, docx, zipped shapefiles."""

from __future__ import annotations

import copy
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from live_objects import _limits as limits
from live_objects._errors import LimitExceeded, MusterError
from live_objects._progress import report_progress

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_ENTRY = b"PK\x01\x02"
_OLE = b"\xd0\xcf\x11\xe0"  # in which Office wraps what it encrypts
_CHUNK_BYTES = 1 << 20


@contextmanager
def open_archive(source: Path | bytes, max_bytes: int = limits.ARCHIVE_BYTES) -> Iterator[ZipFile]:
    """A zip archive that is whole, and really unzips to no more than `max_bytes`.

    Once it is open, the file is also safe for a library that does its own unzipping.
    """
    import zipfile

    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    try:
        _count_members(source)
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        _check_declared(archive.infolist(), size, max_bytes)
        for member in archive.infolist():
            _check_real_size(archive, member)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        OverflowError,
        NotImplementedError,
        OSError,
    ) as error:
        if isinstance(error, PermissionError):
            raise
        raise MusterError(f"Its zip archive is damaged or cut short: {error}.") from None
    with archive:
        yield archive


def _count_members(source: Path | bytes) -> None:
    """`zipfile` would first build an object for each, whatever count the archive declares."""
    count = 0
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        if file.read(len(_OLE)) == _OLE:
            raise MusterError("It has a password, or is in an older format. Save it anew.")
        while chunk := file.read(_CHUNK_BYTES):
            count += chunk.count(_ENTRY)
    if count > limits.ARCHIVE_MEMBERS:
        raise LimitExceeded(f"Its archive holds more than {limits.ARCHIVE_MEMBERS:,} files.")


def _check_declared(members: list[ZipInfo], size: int, max_bytes: int) -> None:
    from zipfile import ZIP_DEFLATED, ZIP_STORED

    total = sum(member.file_size for member in members)
    if total > max_bytes:
        raise LimitExceeded(f"It unzips to more than {max_bytes >> 20:,} MB.")
    if total > max(limits.ARCHIVE_ANY_RATIO_BYTES, limits.ARCHIVE_RATIO * size):
        raise LimitExceeded(
            f"It unzips to {total >> 20:,} MB, over {limits.ARCHIVE_RATIO} times its own size, "
            "as only a file made to fill a computer's memory does."
        )
    if any(member.flag_bits & 1 for member in members):
        raise MusterError("Its archive has a password. Unzip it, or save it without one.")
    # `zipfile` unpacks the other methods without a bound.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise MusterError("Its archive uses an unusual compression. Unzip it first.")


def _check_real_size(archive: ZipFile, member: ZipInfo) -> None:
    """`zipfile` stops at the declared size, and other libraries do not. So ask it for more."""
    longer = copy.copy(member)
    longer.file_size += 1
    real = 0
    with archive.open(longer) as file:
        while chunk := file.read(_CHUNK_BYTES):
            real += len(chunk)
            report_progress(0, 0)
    if real != member.file_size:
        raise ValueError("a file in it is not of the size that it declares")

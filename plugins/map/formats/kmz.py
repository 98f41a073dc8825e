"""KMZ: KML and its photos in a zip archive, unpacked in memory and only up to a limit."""

import io
import zipfile
import zlib
from urllib.parse import unquote

from live_objects import LimitExceeded, MusterError
from plugins.map import limits
from plugins.map.formats import kml, xml_tree
from plugins.map.formats.result import ImportResult
from plugins.map.pictures import picture_format

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)


def read(data: bytes, result: ImportResult) -> None:
    if data.count(b"PK\x01\x02") > limits.ARCHIVE_MEMBERS:
        raise LimitExceeded(f"Its archive holds more than {limits.ARCHIVE_MEMBERS:,} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _read_archive(archive, result)
    except _DAMAGE as error:
        raise MusterError(f"Its zip archive is damaged: {error}.") from None


def _read_archive(archive: zipfile.ZipFile, result: ImportResult) -> None:
    members = {member.filename: member for member in archive.infolist()}
    allowance = limits.FILE_BYTES

    def unpack(member: zipfile.ZipInfo) -> bytes:
        nonlocal allowance
        allowance -= member.file_size
        if allowance < 0:
            raise LimitExceeded(f"It unzips to more than {limits.FILE_BYTES // 2**20} MB.")
        if member.flag_bits & 1:
            raise MusterError("Its archive has a password. Unzip it, and add the KML file.")
        # Other methods are unpacked without a bound, and KMZ does not allow them.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise MusterError("Its archive uses an unusual compression. Unzip it first.")
        with archive.open(member) as file:
            return file.read(member.file_size)

    def photo(source: str) -> bytes | None:
        member = members.get(unquote(source).removeprefix("./"))
        data = unpack(member) if member and member.file_size <= limits.PHOTO_BYTES else b""
        return data if picture_format(data) else None

    names = [n for n in members if n.lower().endswith(".kml") and not n.startswith("__MACOSX/")]
    if not names:
        raise MusterError("Its archive holds no KML file.")
    for name in names:
        kml.read(xml_tree.parse(unpack(members[name]), result), result, photo)

"""KMZ: KML and its photos in a zip archive."""

from urllib.parse import unquote
from zipfile import ZipFile

from live_objects import LimitExceeded
from plugins.map import limits
from plugins.map.formats import kml, xml_tree
from plugins.map.formats.result import ImportResult
from plugins.map.pictures import picture_format


def read(archive: ZipFile, names: list[str], result: ImportResult) -> None:
    members = {member.filename: member for member in archive.infolist()}
    allowance = limits.FILE_BYTES  # many placemarks may show one photo

    def photo(source: str) -> bytes | None:
        nonlocal allowance
        member = members.get(unquote(source).removeprefix("./"))
        if member is None or member.file_size > limits.PHOTO_BYTES:
            return None
        if (allowance := allowance - member.file_size) < 0:
            raise LimitExceeded(f"It unzips to more than {limits.FILE_BYTES // 2**20} MB.")
        return data if picture_format(data := archive.read(member)) else None

    for name in names:
        kml.read(xml_tree.parse(archive.read(name), result), result, photo)

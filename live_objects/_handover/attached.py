"""The files that an object holds, under names that no browser will run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import aclosing
from pathlib import PurePosixPath
from typing import Any

import msgspec

from live_objects._objects.object import LiveObject
from live_objects._parts.blob import Blob
from live_objects._parts.log import Log
from live_objects._plugin.files import picture_kind
from live_objects._storage.entries import BULKY
from live_objects._team.board_saving import standing_state
from live_objects._team.template_plan import attachments
from live_objects._user_text import safe_file_name

SHOWN = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_PASSIVE = """.tif .tiff .heic .pdf .txt .log .md .csv .tsv .json .geojson .docx .xlsx .pptx .odt
    .ods .odp .zip .gz .kmz .mp4 .m4a .mov .webm .mkv .mp3 .wav .ogg .opus .mbtiles .pmtiles .gpkg
    .fit .parquet .mcap .tdms .ulg .tlog .bin"""


def harmless(name: str, head: bytes) -> tuple[str, str]:
    """A file's stem and suffix. Any suffix that is not known to be passive gains another."""
    path = PurePosixPath(safe_file_name(name))
    if path.suffix.lower() in (*SHOWN, *_PASSIVE.split()):
        return path.stem, path.suffix.lower()
    if kind := picture_kind(head):
        return path.name, f".{kind}"
    if head[4:8] == b"ftyp" or head.startswith(b"\x1aE\xdf\xa3"):
        return path.name, ".mp4" if head[4:8] == b"ftyp" else ".webm"
    return path.name, ".bin" if b"\0" in head else ".txt"


async def files_of(obj: LiveObject) -> dict[str, str]:
    """Each one's name, by its reference. One that was replaced or deleted is not among them."""
    if not (refs := set(attachments(obj))):
        return {}
    found: dict[str, str] = {}
    values: list[Any] = [msgspec.structs.astuple(standing_state(obj))]
    for part in (getattr(obj, name) for name in obj._parts):
        if isinstance(part, Blob) and part._ref:
            own = getattr(obj, "file_name", None)
            found[part._ref] = own if isinstance(own, str) else obj.name
        elif isinstance(part, Log) and not part._flags & BULKY:
            async with aclosing(part.read()) as batches:
                async for records in batches:
                    values += [msgspec.to_builtins(record.value) for record in records]
    for ref, name in _mentions(values, refs, obj.name):
        found.setdefault(ref, name)
    return found


def _mentions(value: Any, refs: set[str], name: str) -> Iterator[tuple[str, str]]:
    """A file goes by the nearest "name" around its reference, such as its marker's."""
    if isinstance(value, str) and value in refs:
        yield value, name
    elif isinstance(value, dict):
        for key, each in value.items():
            if each:  # a key that names a file is emptied when the file is taken away
                path = str(key).split("/")  # such as a marker's id, and then one of its fields
                own = value.get(f"{path[0]}/name") or value.get("name")
                yield from _mentions([*path, each], refs, own if isinstance(own, str) else name)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _mentions(each, refs, name)

"""The bytes of a board's file: a `.live` file's first line, then a zip archive.

The archive has one MessagePack record of the board and its objects, and each file that they hold.
An object's id in it is only its place in the list, so nothing in it names the team.
"""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from live_objects import _limits as limits
from live_objects._blobs.files import is_ref
from live_objects._encoding import Count, Name, Packed, decode, encode
from live_objects._errors import LimitExceeded, Malformed, MusterError
from live_objects._plugin.archives import open_archive

from .live_file import BOARD_HEADER
from .plain_state import State

_RECORD = "board"


class Held(Packed, frozen=True):
    type: Name
    name: Name
    version: Count
    state: State
    logs: list[Any] = []  # noqa: RUF012
    files: list[str] = []  # noqa: RUF012
    shared: bool = False
    """Whether a team has one for all its boards, as it has one Alerts."""


def id_in_file(place: int) -> str:
    return f"{'f11e' * 4}{place:08x}"


def pack(objects: list[Held], files: Mapping[str, Path], out: IO[bytes]) -> None:
    """The board comes first. What could not be opened again is not written."""
    from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

    record = encode(objects)
    _check(objects, len(record))
    if len(record) + sum(path.stat().st_size for path in files.values()) > limits.ARCHIVE_BYTES:
        raise LimitExceeded(f"A board's file holds at most {limits.ARCHIVE_BYTES >> 20:,} MB.")
    out.write(BOARD_HEADER)
    with ZipFile(out, "w") as archive:  # a `ZipInfo` has no date, so like boards give like bytes
        archive.writestr(ZipInfo(_RECORD), record, ZIP_DEFLATED)
        for ref, path in files.items():
            with path.open("rb") as source, archive.open(ZipInfo(ref), "w") as target:
                shutil.copyfileobj(source, target)


def unpack(path: Path, folder: Path) -> list[Held]:
    """Each file that the objects hold is put in the folder, under its reference."""
    with open_archive(path) as archive:
        try:
            _check([], archive.getinfo(_RECORD).file_size)
            objects = decode(archive.read(_RECORD), list[Held])
            _check(objects, 0)
            refs = {ref for each in objects for ref in each.files}
            boards = [at for at, each in enumerate(objects) if each.type == "board"]
            if boards != [0] or not all(map(is_ref, refs)):
                raise Malformed("not one board, or not a file's reference")
            for ref in refs:
                with archive.open(ref) as source, (folder / ref).open("wb") as target:
                    shutil.copyfileobj(source, target)
        except (KeyError, Malformed):
            raise damaged(path) from None
    return objects


def damaged(path: Path) -> MusterError:
    return MusterError(f"{path} is damaged. Ask for it to be saved again.")


def _check(objects: list[Held], size: int) -> None:
    states = [each.state for each in objects]
    entries = sum(len(c) for s in states for c in (*s.maps.values(), *s.lists.values()))
    styles = sum(len(run[1]) for s in states for text in s.texts.values() for run in text)
    for count, most, what in (
        (size >> 20, limits.LIVE_FILE_BYTES >> 20, "MB of text, cells and readings"),
        (len(objects) - 1, limits.BOARD_FILE_OBJECTS, "objects"),
        (entries, limits.BOARD_FILE_ENTRIES, "cells, features and other entries"),
        (styles, limits.BOARD_FILE_STYLES, "pieces of formatting"),
    ):
        if count > most:
            raise LimitExceeded(f"A board's file holds at most {most:,} {what}.")

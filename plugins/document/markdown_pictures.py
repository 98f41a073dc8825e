"""The pictures that a Markdown file names.

Whoever wrote the file chose those names, and whatever is found is shared with the team. So nothing
is fetched, and only a picture in the file's own folder, or in one below it, is read.
"""

import base64
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from live_objects import picture_kind, wording
from plugins.document import limits
from plugins.document.embeds import SCHEME
from plugins.document.figures import Figure, Known, Picture

_DATA = re.compile(r"data:image/\w+;base64,")
_ELSEWHERE = re.compile(r"[a-zA-Z][\w+.-]*:|[/\\]")  # a URL, a drive, a root or a network share


class Pictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._room = limits.MAX_PICTURE_BYTES
        self._files: list[str] = []
        self._left = 0

    def find(self, address: str, words: str) -> Figure | None:
        if re.fullmatch(rf"{SCHEME}[0-9a-f]{{24}}", address):
            return Known(address.removeprefix(SCHEME), words)
        with suppress(OSError, ValueError, RuntimeError):
            if start := _DATA.match(address):
                data, path = base64.b64decode(address[start.end() :]), None
            else:
                data = (path := self._beside(unquote(address))).read_bytes()
            if picture_kind(data[:16]):
                self._room -= len(data)
                self._files += [path.name] if path else []
                return Picture(data, words or (path.stem if path else ""))
        self._left += 1
        return None

    def notes(self) -> list[str]:
        notes = [f"Pictures from its folder: {wording.listing(self._files)}."] * bool(self._files)
        if self._left:
            notes.append(
                f"{wording.count(self._left, 'picture')} left as links: only a PNG, JPEG, GIF, "
                "WebP, BMP or TIFF in the file's own folder is read."
            )
        return notes

    def _beside(self, name: str) -> Path:
        if not _ELSEWHERE.match(name):
            path = (self._folder / name).resolve()  # so a link cannot lead out either
            inside = path.is_relative_to(self._folder) and path.is_file()
            if inside and path.stat().st_size <= self._room:
                return path
        raise FileNotFoundError(name)


def data_address(picture: bytes) -> str:
    kind = (picture_kind(picture[:16]) or "png").replace("jpg", "jpeg")
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"

"""A base map's file, told by what is inside it, since a teammate's comes with no name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from live_objects import MusterError
from plugins.map.formats.mbtiles import TileFile
from plugins.map.formats.tile_set import BaseMap


class Tiles(Protocol):
    def tile(self, zoom: int, column: int, row: int) -> bytes | None: ...

    def survey(self) -> BaseMap: ...


@contextmanager
def open_tiles(path: Path) -> Iterator[Tiles]:
    """Use it from one thread."""
    from plugins.map.formats.pmtiles import Archive

    try:
        file, size = path.open("rb"), path.stat().st_size
    except OSError as error:
        raise MusterError(f"It cannot be opened: {error.strerror}.") from None

    def read(offset: int, length: int) -> bytes:
        file.seek(offset)
        return file.read(length)

    with file:
        if read(0, 2) == b"PM" or path.suffix.lower() == ".pmtiles":
            yield Archive(path.stem, read, lambda: size)
        else:
            with closing(TileFile(path)) as tiles:
                yield tiles


def survey(path: Path) -> BaseMap:
    with open_tiles(path) as tiles:
        return tiles.survey()

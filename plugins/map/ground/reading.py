"""From a file to a base map. A picture becomes tiles once, here, so teammates get only tiles."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from live_objects import Contents, MusterError, wording
from plugins.map.formats.tile_set import BaseMap, plain_text
from plugins.map.ground import limits
from plugins.map.ground.files import survey
from plugins.map.ground.worker import Worker


def read_tiles(path: Path, options: Mapping[str, str]) -> Contents:
    with _naming(path):
        found = survey(path)
    found = replace(found, attribution=plain_text(options.get("credit")) or found.attribution)

    async def fill(map: Any) -> None:
        await map.add_base_map(path, found)

    tiles = wording.count(found.tiles, "vector tile" if found.vector else "tile")
    about = f"Base map “{found.name}”: {tiles}, zoom {found.min_zoom} to {found.max_zoom}"
    return Contents(fill, [about, _covers(found.bounds)])


def read_picture(path: Path, options: Mapping[str, str]) -> Contents:
    kind, (width, height), bounds, notes = _convert(path, "place", *_placing(options))

    async def fill(map: Any) -> None:
        await add_picture(map, path, options)

    about = f"Base map from a {kind} of {width:,} × {height:,} pixels"
    return Contents(fill, [about, _covers(bounds), *notes])


async def add_picture(map: Any, path: Path, options: Mapping[str, str]) -> BaseMap:
    def make(target: Path) -> BaseMap:
        _, _, bounds, _ = _convert(path, "place", *_placing(options), str(target))
        credit = plain_text(options.get("credit"))
        return replace(survey(target), bounds=tuple(bounds), attribution=credit)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        target = Path(folder, "made.mbtiles")
        added: BaseMap = await map.add_base_map(target, await map.offload(make, target))
    return added


def glimpse(path: Path) -> bytes:
    """Slow: a PNG of a picture or of a PDF's first page, small enough for a window."""
    data: bytes = _convert(path, "glimpse")
    return data


def _placing(options: Mapping[str, str]) -> list[str]:
    return [options.get(name, "").strip() for name in ("pin", "crs")]


def _convert(path: Path, job: str, *details: str) -> Any:
    with _naming(path), closing(Worker("plugins.map.ground.convert")) as worker:
        return worker.ask(limits.STEP_S, job, str(path), *details)


def _covers(bounds: tuple[float, ...]) -> str:
    west, south, east, north = bounds
    return f"It covers {south:.4f}, {west:.4f} to {north:.4f}, {east:.4f}"


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except MusterError as error:
        raise type(error)(f"Cannot read {path.name}. {error}") from None

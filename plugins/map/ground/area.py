"""Get this area: the tiles of one region, cut from a PMTiles archive on a web server.

The archive's directories say where each tile lies, so the size is known before any is fetched.
What has come is kept in a file named after the request, and the same request goes on from there.
"""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from live_objects import LimitExceeded, MusterError, report_progress, wording
from plugins.map.formats.tile_set import BaseMap
from plugins.map.geodesy import Point
from plugins.map.ground import limits
from plugins.map.ground.tile_writer import Key, writing_tiles

_REQUEST_BYTES = 2**20
_GAP_BYTES = 4096  # fetching this much in vain is quicker than another request
_AT_ONCE = 4
_Span = tuple[int, int]  # offset and length
Box = tuple[float, float, float, float]  # west, south, east, north


@dataclass
class AreaPlan:
    name: str
    credit: str
    zoom: int
    tiles: int
    size: int
    """In bytes, of which `done` are on this laptop."""
    done: int
    _read: Callable[[int, int], bytes] = field(repr=False)
    _spans: dict[_Span, list[Key]] = field(repr=False)
    _path: Path = field(repr=False)

    def __str__(self) -> str:
        tiles, size = wording.count(self.tiles, "tile"), wording.file_size(self.size)
        held = f", of which {wording.file_size(self.done)} is here already" * bool(self.done)
        credit = f"Credit: {self.credit}" if self.credit else "It names nobody to credit."
        return f"{self.name}: {tiles} to zoom {self.zoom}, {size}{held}.\n{credit}"

    def fetch(self) -> Path:
        """Slow. The caller deletes the file once it has a copy."""
        with (
            writing_tiles(self._path, name=self.name, attribution=self.credit) as writer,
            ThreadPoolExecutor(_AT_ONCE, "map area") as pool,
        ):
            held = writer.held()
            requests = list(_requests(sorted(s for s in self._spans if s[0] not in held)))
            for at in range(0, len(requests), _AT_ONCE):
                report_progress(self.done, self.size)
                turn = requests[at : at + _AT_ONCE]
                for spans, data in zip(turn, pool.map(self._get, turn), strict=True):
                    for offset, length in spans:
                        start = offset - spans[0][0]
                        tile = data[start : start + length]
                        writer.add(offset, tile, self._spans[offset, length])
                    writer.commit()
                    self.done += sum(length for _, length in spans)
        return self._path

    def _get(self, spans: list[_Span]) -> bytes:
        try:
            return self._read(spans[0][0], max(map(sum, spans)) - spans[0][0])
        except MusterError as error:
            raise MusterError(f"{error} What has come is kept: try again to go on.") from None


def plan(address: str, corner: Point, opposite: Point, zoom: int | None) -> AreaPlan:
    """Slow. With no `zoom`, it is the finest that the archive has and the limit allows."""
    from plugins.map.formats.pmtiles import Archive
    from plugins.map.ground.remote import RemoteFile

    file = RemoteFile(address)
    archive = Archive(file.name, file.read, lambda: file.size)
    base, box = archive.survey(), _box(corner, opposite)
    zoom = _finest(base, box, zoom)
    spans: defaultdict[_Span, list[Key]] = defaultdict(list)
    for key in _keys(box, range(base.min_zoom, zoom + 1)):
        report_progress(0, 0)
        if archive.directory.cache_info().misses > limits.AREA_DIRECTORIES:
            raise LimitExceeded("Its tiles are too scattered. Choose a smaller area.")
        if span := archive.locate(*key):
            spans[span].append(key)
    zooms = [key[0] for keys in spans.values() for key in keys]
    if not zooms or not _overlap(base.bounds, box):
        raise MusterError(f"{base.name} has nothing in this area.")
    if (size := sum(length for _, length in spans)) > limits.AREA_BYTES:
        raise LimitExceeded(
            f"That is {wording.file_size(size)}, and {limits.AREA_BYTES >> 30} GB is the most. "
            "Choose a smaller area, or less detail."
        )
    path = _unfinished(repr((file.address, file.etag, archive.start, box, zoom)))
    done = 0
    if path.exists():
        try:
            with writing_tiles(path) as writer:
                held = writer.held()
            done = sum(length for offset, length in spans if offset in held)
        except MusterError:
            path.unlink()
    about = base.name, base.attribution, max(zooms), len(zooms)
    return AreaPlan(*about, size, done, file.read, dict(spans), path)


def _box(corner: Point, opposite: Point) -> Box:
    """The first corner is the western one where the area is over half the world wide."""
    west, east = corner.lon, opposite.lon
    if 0 < west - east < 180:
        west, east = east, west
    south, north = sorted((corner.lat, opposite.lat))
    return west, south, east + 360 * (east < west), north


def _overlap(bounds: Box, box: Box) -> bool:
    across = any(box[0] <= bounds[2] + turn and bounds[0] + turn <= box[2] for turn in (0, 360))
    return across and box[1] <= bounds[3] and bounds[1] <= box[3]


def _finest(base: BaseMap, box: Box, wanted: int | None) -> int:
    zoom = base.max_zoom if wanted is None else max(base.min_zoom, min(base.max_zoom, wanted))
    while math.prod(map(len, _cover(box, zoom))) > limits.AREA_TILES * 3 // 4:
        if wanted is not None or zoom == base.min_zoom:
            raise LimitExceeded(
                f"That is over {limits.AREA_TILES:,} tiles. Choose a smaller area, or less detail."
            )
        zoom -= 1
    return zoom


def _cover(box: Box, zoom: int) -> tuple[range, range]:
    count = 2**zoom
    left, right = (math.floor((lon / 360 + 0.5) * count) for lon in box[::2])
    ups = (math.asinh(math.tan(math.radians(lat))) / math.tau for lat in box[1::2])
    bottom, top = (max(0, min(count - 1, math.floor((0.5 - up) * count))) for up in ups)
    return range(left, min(right + 1, left + count)), range(top, bottom + 1)


def _keys(box: Box, zooms: range) -> Iterator[Key]:
    """In the archive's own order, so that each of its directories is fetched once."""
    from pmtiles.tile import zxy_to_tileid

    for zoom in zooms:
        columns, rows = _cover(box, zoom)
        keys = ((zoom, column % 2**zoom, row) for column in columns for row in rows)
        yield from sorted(keys, key=lambda key: zxy_to_tileid(*key))


def _requests(spans: list[_Span]) -> Iterator[list[_Span]]:
    run: list[_Span] = []
    for span in spans:
        if run and (span[0] - sum(run[-1]) > _GAP_BYTES or span[0] - run[0][0] > _REQUEST_BYTES):
            yield run
            run = []
        run.append(span)
    if run:
        yield run


def _unfinished(request: str) -> Path:
    from platformdirs import user_cache_path

    folder = user_cache_path("muster", appauthor=False) / "areas"
    for old in folder.glob("*.mbtiles"):
        if time.time() - old.stat().st_mtime > limits.UNFINISHED_DAYS * 86_400:
            old.unlink(missing_ok=True)
    return folder / f"{hashlib.sha256(request.encode()).hexdigest()[:32]}.mbtiles"

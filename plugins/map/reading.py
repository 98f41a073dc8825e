"""From a file to a map's contents. The format is told by what is inside, whatever the name."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from live_objects import Contents, LimitExceeded, MusterError, decode_text, wording
from plugins.map import limits
from plugins.map.coordinates import format_place
from plugins.map.formats import geojson, gpx, kml, kmz, xml_tree
from plugins.map.formats.mbtiles import TileFile
from plugins.map.formats.result import ImportResult
from plugins.map.geotags import read_geotag
from plugins.map.model import SharedMap
from plugins.map.pictures import picture_format, read_photo

_SAMPLE_ROWS = 20


def parse_features(data: bytes, encoding: str = "") -> ImportResult:
    if len(data) > limits.FILE_BYTES:
        raise LimitExceeded(f"It is larger than {limits.FILE_BYTES // 2**20} MB. Split it up.")
    result = ImportResult(encoding)
    start = decode_text(data[:4096], encoding)[0].lstrip()[:1]
    if data.startswith(b"PK"):
        kmz.read(data, result)
    elif start in ("{", "[", "\x1e", "/", "`"):
        geojson.read(result.decode(data), result)
    elif start == "<":
        root = xml_tree.parse(data, result)
        if root.tag == "gpx":
            gpx.read(root, result)
        elif root.tag in ("kml", "document", "folder"):
            kml.read(root, result)
        else:
            raise MusterError(f"It is XML, but <{root.tag:.40}> is neither GPX nor KML.")
    else:
        raise MusterError("It is not GPX, KML, KMZ or GeoJSON." if start else "It is empty.")
    return result


def read_features(path: Path, options: Mapping[str, str]) -> Contents:
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
    # No reader of a map's claims photos, or the board would take them before the map's own tile,
    # which knows where they were dropped. One gets here when it is added to a map by name.
    if picture_format(data):
        result = parse_photo(path)
        place = format_place(result.features[0].position, "degrees")
        return _contents(result, [f"A photo taken at {place}"])
    with _naming(path):
        result = parse_features(data, options.get("encoding", ""))
        return _contents(result, result.notes())


def _contents(result: ImportResult, notes: list[str]) -> Contents:
    async def fill(map: SharedMap) -> None:
        merged = await map.merge(result.features, result.photos)
        if merged.same:
            notes.append(f"{wording.count(merged.same, 'feature')} already on the map")
        if merged.updated:
            notes.append(f"Updated {wording.count(merged.updated, 'feature')}")
        if merged.kept:
            notes.append(f"Kept the team's own edits to {wording.count(merged.kept, 'feature')}")

    rows = [[f.name, f.kind, str(f.point_count), f.folder] for f in result.features[:_SAMPLE_ROWS]]
    sample = [["Name", "Kind", "Points", "Folder"], *rows]
    return Contents(fill, notes, result.guesses, sample)


def parse_photo(path: Path) -> ImportResult:
    photo, result = read_photo(path), ImportResult()
    tag = read_geotag(photo)
    if tag.place is None:
        raise MusterError(
            f"{path.name} does not say where it was taken. Drop it on its place on the map."
        )
    result.add("marker", [[tag.place]], name=path.stem, notes=tag.notes, photos=[photo])
    return result


def read_base_map(path: Path, options: Mapping[str, str]) -> Contents:
    with _naming(path), closing(TileFile(path)) as file:
        found = file.survey()

    async def fill(map: SharedMap) -> None:
        await map.add_base_map(path, found)

    zooms = f"zoom {found.min_zoom} to {found.max_zoom}"
    tiles = wording.count(found.tiles, "tile")
    return Contents(fill, [f"Base map “{found.name}”: {tiles}, {zooms}"])


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except MusterError as error:
        raise type(error)(f"Cannot read {path.name}. {error}") from None

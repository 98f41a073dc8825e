"""From a file to a map's contents. The format is told by what is inside, whatever the name."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from live_objects import Contents, LimitExceeded, MusterError, decode_text
from plugins.map import limits
from plugins.map.coordinates import format_place
from plugins.map.formats import geojson, gpx, kml, kmz, xml_tree
from plugins.map.formats.harvest import Harvest
from plugins.map.formats.mbtiles import TileFile
from plugins.map.geotags import read_geotag
from plugins.map.model import SharedMap
from plugins.map.pictures import picture_format, read_photo
from plugins.map.units import counted

_SAMPLE_ROWS = 20


def harvest_features(data: bytes, encoding: str = "") -> Harvest:
    if len(data) > limits.FILE_BYTES:
        raise LimitExceeded(f"It is larger than {limits.FILE_BYTES // 2**20} MB. Split it up.")
    harvest = Harvest(encoding)
    start = decode_text(data[:4096], encoding)[0].lstrip()[:1]
    if data.startswith(b"PK"):
        kmz.read(data, harvest)
    elif start in ("{", "[", "\x1e", "/", "`"):
        geojson.read(harvest.decode(data), harvest)
    elif start == "<":
        root = xml_tree.parse(data, harvest)
        if root.tag == "gpx":
            gpx.read(root, harvest)
        elif root.tag in ("kml", "document", "folder"):
            kml.read(root, harvest)
        else:
            raise MusterError(f"It is XML, but <{root.tag:.40}> is neither GPX nor KML.")
    else:
        raise MusterError("It is not GPX, KML, KMZ or GeoJSON." if start else "It is empty.")
    return harvest


def read_features(path: Path, options: Mapping[str, str]) -> Contents:
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
    # No reader of a map's claims photos, or the board would take them before the map's own tile,
    # which knows where they were dropped. One gets here when it is added to a map by name.
    if picture_format(data):
        harvest = harvest_photo(path)
        place = format_place(harvest.features[0].position, "degrees")
        return _contents(harvest, [f"A photo taken at {place}"])
    with _naming(path):
        harvest = harvest_features(data, options.get("encoding", ""))
        return _contents(harvest, harvest.notes())


def _contents(harvest: Harvest, notes: list[str]) -> Contents:
    async def fill(map: SharedMap) -> None:
        merged = await map.merge(harvest.features, harvest.photos)
        if merged.same:
            notes.append(f"{counted(merged.same, 'feature')} already on the map")
        if merged.updated:
            notes.append(f"Updated {counted(merged.updated, 'feature')}")
        if merged.kept:
            notes.append(f"Kept the team's own edits to {counted(merged.kept, 'feature')}")

    rows = [[f.name, f.kind, str(f.point_count), f.folder] for f in harvest.features[:_SAMPLE_ROWS]]
    sample = [["Name", "Kind", "Points", "Folder"], *rows]
    return Contents(fill, notes, harvest.guesses, sample)


def harvest_photo(path: Path) -> Harvest:
    photo, harvest = read_photo(path), Harvest()
    tag = read_geotag(photo)
    if tag.place is None:
        raise MusterError(
            f"{path.name} does not say where it was taken. Drop it on its place on the map."
        )
    harvest.add("marker", [[tag.place]], name=path.stem, notes=tag.notes, photos=[photo])
    return harvest


def read_base_map(path: Path, options: Mapping[str, str]) -> Contents:
    with _naming(path), closing(TileFile(path)) as file:
        found = file.survey()

    async def fill(map: SharedMap) -> None:
        await map.add_base_map(path, found)

    zooms = f"zoom {found.min_zoom} to {found.max_zoom}"
    return Contents(fill, [f"Base map “{found.name}”: {counted(found.tiles, 'tile')}, {zooms}"])


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except MusterError as error:
        raise type(error)(f"Cannot read {path.name}. {error}") from None

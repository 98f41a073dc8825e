"""From a file to a map's contents. The format is told by what is inside, whatever the name."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from live_objects import Contents, LimitExceeded, MusterError, decode_text, open_archive, wording
from plugins.map import limits
from plugins.map.coordinates import format_place
from plugins.map.formats import (
    geojson,
    geopackage,
    gpx,
    kml,
    kmz,
    points_csv,
    recording,
    shapefile,
    xml_tree,
)
from plugins.map.formats.result import ImportResult
from plugins.map.geotags import read_geotag
from plugins.map.model import SharedMap
from plugins.map.options import LAYERS
from plugins.map.pictures import picture_format, read_photo

Options = Mapping[str, str]
_SAMPLE_ROWS = 20
_FORMATS = (
    "GPX, KML, GeoJSON, a shapefile, a GeoPackage, FIT, TCX, DJI's SRT, "
    "or a CSV with columns for latitude and longitude"
)


def parse_features(data: bytes, options: Options | None = None) -> ImportResult:
    options = options or {}
    _check_size(len(data))
    result, encoding = _new_result(options), options.get("encoding", "")
    start = decode_text(data[:4096], encoding)[0].lstrip()[:1]
    if data.startswith(b"PK"):
        _read_archive(data, options, result)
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
        raise MusterError(f"It is not {_FORMATS}." if start else "It is empty.")
    return result


def _read_archive(data: bytes, options: Options, result: ImportResult) -> None:
    with open_archive(data, limits.FILE_BYTES) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        members = {name.lower(): name for name in names}

        def part(stem: str, suffix: str) -> bytes | None:
            name = members.get(stem.lower() + suffix)
            return archive.read(name) if name else None

        stems = [name[:-4] for name in names if name.lower().endswith(".shp")]
        if stems:
            layers = {stem.rpartition("/")[2]: stem for stem in stems}
            layers = layers if len(layers) == len(stems) else {stem: stem for stem in stems}
            if len(layers) > limits.LAYERS:
                raise LimitExceeded(f"It has more than {limits.LAYERS:,} layers.")
            for layer in LAYERS.pick(options, list(layers)):
                shapefile.read(partial(part, layers[layer]), layer * (len(layers) > 1), result)
            known = {stem.lower() for stem in stems}
            others = (n.removesuffix(".xml").removesuffix(".shp") for n in members if n[-1:] != "/")
            strangers = sum(not {name, name.rpartition(".")[0]} & known for name in others)
            result.leave_out("other file", "in its archive", strangers)
        elif documents := [name for name in names if name.lower().endswith(".kml")]:
            kmz.read(archive, documents, result)
        else:
            raise MusterError("Its archive holds no KML file and no shapefile.")


def read_features(path: Path, options: Options) -> Contents:
    data = _load(path)
    # No reader of a map's claims photos, or the board would take them before the map's own tile,
    # which knows where they were dropped. One gets here when it is added to a map by name.
    if picture_format(data):
        result = parse_photo(path)
        place = format_place(result.features[0].position, "degrees")
        return _contents(result, [f"A photo taken at {place}"])
    with _reading(path):
        result = parse_features(data, options)
        return _contents(result, result.notes())


def read_shapefile(path: Path, options: Options) -> Contents:
    def beside(suffix: str) -> bytes | None:
        for each in (path.with_suffix(suffix), path.with_suffix(suffix.upper())):
            # A link that came with it must not lead to some other file on this disk.
            if each.is_file() and each.resolve().parent == path.resolve().parent:
                _check_size(each.stat().st_size)
                return each.read_bytes()
        return None

    with _reading(path):
        _check_size(len(data := _load(path)))
        if data.startswith(b"PK"):
            result = parse_features(data, options)
        else:
            result = _new_result(options)
            shapefile.read(lambda suffix: data if suffix == ".shp" else beside(suffix), "", result)
        return _contents(result, result.notes())


def read_geopackage(path: Path, options: Options) -> Contents:
    with _reading(path):
        geopackage.read(path, options, result := _new_result(options))
        return _contents(result, result.notes())


def read_points(path: Path, options: Options) -> Contents:
    with _reading(path):
        _check_size(len(data := _load(path)))
        points_csv.read(data, options, result := _new_result(options))
        return _contents(result, result.notes())


def read_recording(path: Path, options: Options) -> Contents:
    with _reading(path):
        recording.read(path, options, result := ImportResult())
        return _contents(result, result.notes())


def _load(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LimitExceeded(f"It is larger than {limits.FILE_BYTES // 2**20} MB. Split it up.")


def _new_result(options: Options) -> ImportResult:
    return ImportResult(options.get("encoding", ""), options.get("crs", "").strip())


def _contents(result: ImportResult, notes: list[str]) -> Contents:
    async def fill(map: SharedMap) -> None:
        merged = await map.merge(result.features, result.photos)
        if merged.same:
            notes.append(f"{wording.count(merged.same, 'feature')} already on the map")
        if merged.updated:
            notes.append(f"Updated {wording.count(merged.updated, 'feature')}")
        if merged.kept:
            notes.append(f"Kept the team's own edits to {wording.count(merged.kept, 'feature')}")

    # A wrong coordinate system, or swapped axes, show only in the position.
    rows = [
        [
            f.name,
            f.kind,
            f"{f.position.lat:.5f}, {f.position.lon:.5f}",
            str(f.point_count),
            f.folder,
        ]
        for f in result.features[:_SAMPLE_ROWS]
    ]
    sample = [["Name", "Kind", "Latitude, longitude", "Points", "Folder"], *rows]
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


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()  # it would walk the growing list of points again and again, and find nothing
    try:
        yield
    except MusterError as error:
        raise type(error)(f"Cannot read {path.name}. {error}") from None
    finally:
        if collecting:
            gc.enable()

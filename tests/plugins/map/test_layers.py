"""Shapefiles, GeoPackages and GeoJSON, in any coordinate system."""

import json
import sqlite3
import struct
from contextlib import closing

import pyproj
import pytest
import shapely

from live_objects import LimitExceeded, MusterError
from live_objects.testing import until
from plugins.map import Point, limits
from plugins.map.formats.projection import Projection
from plugins.map.formats.wkb import Wkb
from plugins.map.geodesy import distance_m
from tests.plugins.map.files import geopackage, shapefile_parts
from tests.plugins.map.test_formats import collection, read, spot, zipped
from tests.plugins.map.window import drop
from tests.support.processes import Laptop

TRAILHEAD, IN_UTM = Point(46.1055, -114.2646), (711402, 5109407)
UTM_PRJ = pyproj.CRS(32611).to_wkt("WKT1_ESRI").encode()


@pytest.fixture
def add(crew):
    async def add(path, **options):
        notes = []
        made = await crew[0].add(path, options=options, report=notes.append)
        return sorted(made.features.values(), key=lambda each: each.name), "\n".join(notes)

    return add


def saved(folder, parts):
    for suffix, data in parts.items():
        (folder / f"trails{suffix}").write_bytes(data)
    return folder / "trails.shp"


def square(left, side):
    """Clockwise."""
    return [(left, left), (left, left + side), (left + side, left + side), (left + side, left)]


async def test_a_shapefile_takes_its_system_attributes_and_encoding_from_beside_it(add, tmp_path):
    parts = shapefile_parts("point", [("Изба", IN_UTM)], "cp1251")
    [hut], notes = await add(saved(tmp_path, parts | {".PRJ": UTM_PRJ, ".cpg": b"ANSI 1251"}))
    assert (hut.name, hut.properties) == ("Изба", {"TRAIL_NAME": "Изба", "OPENED": "2024-05-01"})
    assert distance_m(hut.position, TRAILHEAD) < 1.5
    assert "Converted from WGS 84 / UTM zone 11N" in notes
    assert "approximate" not in notes


async def test_what_is_missing_from_a_shapefile_is_said(add, tmp_path):
    shp = shapefile_parts("point", [("A", (7, 46)), ("B", (8, 47))])[".shp"]
    [marker], notes = await add(saved(tmp_path, {".shp": shp[:-5]}))
    assert marker.position == Point(46, 7)
    assert all(words in notes for words in ("no .prj", "no .dbf", "cut short"))
    with pytest.raises(MusterError, match="before the first shape"):
        await add(saved(tmp_path, {".shp": shp[:110]}))
    path = saved(tmp_path, shapefile_parts("point", [("A", IN_UTM)]))
    with pytest.raises(MusterError, match=r"no \.prj file, and 711402, 5109407 is not in degrees"):
        await add(path)
    [marker], notes = await add(path, crs="32611")
    assert distance_m(marker.position, TRAILHEAD) < 1.5


async def test_a_deleted_row_does_not_shift_the_names(add, tmp_path):
    parts = shapefile_parts("point", [("A", (7, 46)), ("B", (8, 47))])
    parts[".dbf"] = parts[".dbf"].replace(b"\r A", b"\r*A")
    [marker], notes = await add(saved(tmp_path, parts))
    assert (marker.name, marker.position) == ("B", Point(47, 8))
    assert "1 feature marked as deleted" in notes


async def test_a_hole_goes_with_the_ring_that_it_is_in(add, tmp_path):
    rings = [square(1, 4), square(10, 1), square(2, 1)[::-1]]
    [area], _ = await add(saved(tmp_path, shapefile_parts("poly", [("A", [rings])])))
    assert ([ring[0].lat for ring in area.parts], area.holes) == ([1, 2, 10], {1})


async def test_a_sidecar_cannot_lead_out_of_its_folder(add, tmp_path):
    parts = shapefile_parts("point", [("Private", (7, 46))])
    (folder := tmp_path / "sent").mkdir()
    (tmp_path / "mine.dbf").write_bytes(parts.pop(".dbf"))
    (folder / "trails.dbf").symlink_to(tmp_path / "mine.dbf")
    [marker], notes = await add(saved(folder, parts))
    assert (marker.name, "no .dbf" in notes) == ("", True)


async def test_each_shapefile_in_a_zip_is_a_folder_and_can_be_picked(add, tmp_path):
    huts = shapefile_parts("point", [("Hut", IN_UTM)]) | {".prj": UTM_PRJ, ".shp.xml": b""}
    roads = shapefile_parts("linez", [("Road", [[[(7, 46, 900), (8, 47, 950)]]])])
    files = {f"gis/huts{k}": v for k, v in huts.items()} | {
        f"roads{k}": v for k, v in roads.items()
    }
    (path := tmp_path / "a.zip").write_bytes(
        zipped(files | {"readme.txt": "", "__MACOSX/a.shp": ""})
    )
    (hut, road), notes = await add(path)
    assert (hut.folder, road.folder, road.position) == ("huts", "roads", Point(46, 7, 900))
    assert "Left out 1 other file in its archive" in notes
    assert [each.name for each in (await add(path, layers="roads"))[0]] == ["Road"]


async def test_all_of_a_shapefiles_files_may_be_dropped_and_its_attributes_show(
    maps, show, tmp_path
):
    saved(tmp_path, shapefile_parts("point", [("Hut", IN_UTM)]) | {".prj": UTM_PRJ})
    view = show(maps[0])
    drop(view, *sorted(tmp_path.glob("trails.*")))
    await until(lambda: maps[1].features)
    theirs = show(maps[1])
    theirs.state.select(maps[1].find("Hut"))
    assert "OPENED: 2024-05-01" in theirs.panel.inspector.attributes.text()


async def test_a_geopackage_gives_its_layers_each_from_its_own_system(add, tmp_path):
    layers = {
        "huts": (32611, [shapely.Point(IN_UTM).wkb, b"\1\1\0\0\0"]),
        "zones": (0, [shapely.box(7, 46, 8, 47).wkb]),
    }
    with closing(sqlite3.connect(path := geopackage(tmp_path / "a.gpkg", layers))) as db, db:
        db.execute("UPDATE zones SET scan = x'00'")
        db.execute("INSERT INTO gpkg_contents VALUES ('photo', 'tiles')")
    (hut, zone), notes = await add(path)
    assert distance_m(hut.position, TRAILHEAD) < 1.5
    assert (zone.kind, zone.folder, zone.properties) == ("area", "zones", {"depth": 2.5})
    for words in ("damaged geometry", "binary data", "pictures or tiles", "names no coordinate"):
        assert words in notes
    assert (await add(path, layers="zones"))[0][0].name == "zones 0"


async def test_a_geopackage_that_cannot_be_read_is_named(add, tmp_path, monkeypatch):
    with pytest.raises(MusterError, match="GeoPackage with no features"):
        await add(geopackage(tmp_path / "tiles.gpkg", {}))
    path = geopackage(tmp_path / "a.gpkg", {"huts": (4326, [shapely.Point(7, 46).wkb] * 200)})
    (cut := tmp_path / "cut.gpkg").write_bytes(path.read_bytes()[:9000])
    with pytest.raises(MusterError, match="GeoPackage: it is damaged or cut short"):
        await add(cut)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE VIEW endless AS SELECT NULL FROM huts a, huts b, huts c, huts d")
        db.execute("UPDATE gpkg_geometry_columns SET table_name = 'endless'")
    monkeypatch.setattr(limits, "LAYER_QUERY_S", 0.05)
    with pytest.raises(MusterError, match="too long"):
        await add(path)


@pytest.mark.parametrize("flavor", ["iso", "extended"])
@pytest.mark.parametrize("order", [0, 1])
def test_wkb_reads_as_geos_writes_it(flavor, order):
    shape = shapely.from_wkt(
        "GEOMETRYCOLLECTION Z (MULTIPOINT Z (1 2 3), MULTILINESTRING Z ((1 2 3, 4 5 6)),"
        "MULTIPOLYGON Z (((0 0 1, 9 0 1, 9 9 1, 0 0 1), (5 1 1, 6 1 1, 6 2 1, 5 1 1))))"
    )
    data = shapely.to_wkb(shape, byte_order=order, flavor=flavor)
    assert Wkb(data, 0).geometry() == json.loads(shapely.to_geojson(shape))


@pytest.mark.parametrize("side", [1, -1])
def test_an_arc_bends_through_its_middle_point(side):
    line = Wkb(struct.pack("<BII6d", 1, 8, 3, 4, 0, 5, side, 6, 0), 0).geometry()["coordinates"]
    assert len(line) > 40
    assert all(y * side >= 0 and (x - 5) ** 2 + y**2 == pytest.approx(1) for x, y in line)


def test_endlessly_nested_wkb_is_refused():
    with pytest.raises(ValueError, match="nested"):
        Wkb(struct.pack("<BII", 1, 7, 1) * 400_000, 0).geometry()


@pytest.mark.parametrize(
    "name",
    ["EPSG:32611", "urn:ogc:def:crs:EPSG::32611", "urn:ogc:def:crs:EPSG:6.6:32611", "epsg/0/32611"],
)
def test_geojson_may_name_a_system_on_itself_or_on_a_geometry(name):
    crs = {"type": "name", "properties": {"name": name}}
    for text in (collection(spot(*IN_UTM), crs=crs), collection(spot(*IN_UTM) | {"crs": crs})):
        assert distance_m(read(text).features[0].position, TRAILHEAD) < 1.5


def test_an_old_datum_is_shifted_and_how_well_is_said():
    def in_system(code, *place):
        result = read(collection(spot(*place), crs={"properties": {"name": f"EPSG:{code}"}}))
        return result.features[0].position, result.notes()[-1]

    place, note = in_system(26711, *IN_UTM)
    assert 200 < distance_m(place, TRAILHEAD) < 230
    assert note.startswith("The datum shift is approximate: good to about")
    assert "hundreds of metres" in in_system(4267, 7, 46)[1]


def test_a_line_is_converted_as_its_points_are_and_a_bad_one_is_counted():
    corners = [[711402.0 + n, 5109407.5] for n in (0, 50, 99)]
    line, crs = {"type": "LineString", "coordinates": corners}, {"properties": {"code": 26711}}
    whole, *markers = read(collection(line, *(spot(*each) for each in corners), crs=crs)).features
    assert list(whole.parts[0]) == [marker.position for marker in markers]
    corners.append([1e30, 1e30])
    assert "Left out 1 point" in "".join(read(collection(line, crs=crs)).notes())


def test_heights_in_a_grid_of_feet_become_metres():
    projection = Projection("EPSG:2256")
    assert projection.place(800_000, 700_000, 1000)[2] == pytest.approx(304.8)
    assert "foot" in projection.notes()[-1]


@pytest.mark.parametrize(
    "system",
    [
        "+proj=longlat +ellps=clrk66 +nadgrids=GRID_PATH",
        "+init=GRID_PATH:1",
        'GEOGCS["a",DATUM["b",SPHEROID["c",6378137,298],EXTENSION["PROJ4_GRIDS","GRID_PATH"]],'
        'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]',
        pyproj.CRS("+proj=longlat +ellps=clrk66 +nadgrids=GRID_PATH").to_wkt(),
        pyproj.CRS("+proj=longlat +ellps=clrk66 +nadgrids=GRID_PATH").to_json(),
        "EPSG:99999",
    ],
    ids=range(6),
)
def test_a_system_that_names_a_file_is_refused(system, tmp_path):
    with pytest.raises(MusterError, match="not a coordinate system that Muster can use"):
        Projection(system.replace("GRID_PATH", str(tmp_path / "grid")))


def test_a_link_to_a_system_is_not_followed(tmp_path):
    (path := tmp_path / "a.prj").write_bytes(UTM_PRJ)
    with pytest.raises(MusterError, match="--crs"):
        read(collection(spot(7, 46), crs={"type": "link", "properties": {"href": path.as_uri()}}))


def test_proj_is_kept_offline_and_web_mercator_is_known_by_its_code():
    pyproj.network.set_network_enabled(True)
    projection = Projection(pyproj.CRS(3857).to_wkt("WKT1_GDAL"))
    assert not pyproj.network.is_network_enabled()
    assert projection.place(0, 5780349.22, None)[1] == pytest.approx(46)


async def test_a_zip_of_padding_is_refused(add, tmp_path):
    (path := tmp_path / "a.zip").write_bytes(zipped({"a.shp": bytes(limits.FILE_BYTES + 1)}))
    with pytest.raises(LimitExceeded, match="unzips"):
        await add(path)


async def test_real_files(add, corpus):
    areas, notes = await add(corpus / "geo/blockgroups_shapefile.zip")
    assert (len(areas), len(areas[0].properties), "no .prj" in notes) == (663, 43, True)
    rivers, _ = await add(corpus / "geo/rivers.gpkg")
    assert len(rivers) == 357
    sutlej = next(river for river in rivers if river.name == "Sutlej")
    assert sutlej.position[:2] == pytest.approx((29.97, 71.15), abs=0.01)


def test_the_command_takes_a_system_and_layers(tmp_path):
    layers = dict.fromkeys(("huts", "gates"), (0, [shapely.Point(IN_UTM).wkb]))
    path = geopackage(tmp_path / "a.gpkg", layers)
    with Laptop(tmp_path / "home") as laptop:
        printed = laptop.run("preview", path, "--crs", "EPSG:32611", "--layers", "gates")
    [gate] = json.loads(printed)["features"]
    assert gate["geometry"]["coordinates"] == pytest.approx([-114.2646, 46.1055], abs=2e-5)

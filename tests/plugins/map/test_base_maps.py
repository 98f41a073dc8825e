"""Each kind of base map lies in the right place, and a damaged one does no harm."""

import gzip
import random
from contextlib import suppress
from unittest.mock import AsyncMock

import numpy as np
import pytest
import rasterio
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, NumberObject
from pyproj import Transformer
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from live_objects import MusterError
from live_objects.testing import until
from plugins.map import Point
from plugins.map.formats import mvt
from plugins.map.ground import limits
from plugins.map.ground.files import open_tiles
from plugins.map.ground.pins import read_pins
from plugins.map.view import sliding, tile_source
from plugins.map.view.camera import Camera
from plugins.map.view.ground_picture import open_ground
from plugins.map.view.pin_dialog import PinDialog
from plugins.map.view.vector_style import COLOURS, looks, name
from tests.plugins.map.grounds import (
    QUARTERS,
    pmtiles,
    png,
    quartered,
    serving,
    tile_at,
    vector_tile,
)
from tests.plugins.map.window import LEFT, colour_at, look_at, spot_of
from tests.support.processes import Laptop
from ui import kit

WEST_HALF = [(0, 0), (2048, 0), (2048, 4096), (0, 4096)]
LAKE = vector_tile(
    [
        ("water", mvt.POLYGON, WEST_HALF, {}),
        ("places", mvt.POINT, [(3072, 2048)], {"kind": "locality", "name": "Darby"}),
    ]
)


def near(colour, expected):
    return np.allclose(colour.getRgb(), QColor(expected).getRgb(), atol=40)


async def check_quarters(chart, system, middle, reach):
    """Drawn for paper in the picture's own grid, its four colours meet in the very middle."""
    to_place = Transformer.from_crs(system, 4326, always_xy=True).transform

    def place_at(x, y):
        return to_place(middle[0] + (x - 50) * reach / 50, middle[1] - (y - 50) * reach / 50)[::-1]

    async with open_ground(chart) as ground:
        drawn = await ground.picture(100, 100, place_at, 1)
    for (x, y), colour in QUARTERS.items():
        for away in (5, 40):
            spot = 50 + (2 * x - 1) * away, 50 + (2 * y - 1) * away
            assert near(drawn.image.pixelColor(*spot), colour), spot
    return drawn


async def test_an_empty_map_shows_the_world_and_its_credit(maps, show):
    view = show(maps[0])
    look_at(view, 20, 170, 2)
    for land in ((62, 100), (-25, 135), (66.5, -175), (45, -105)):
        assert colour_at(view, *land).name() != COLOURS["water"][0]
    assert colour_at(view, 12, -141).name() == COLOURS["water"][0]
    await until(lambda: view.status.news.text() == "Natural Earth")


async def test_a_teammate_sees_vector_tiles_in_both_themes(maps, show, tmp_path):
    path = pmtiles(tmp_path / "a.pmtiles", {(0, 0, 0): LAKE}, attribution="Them")
    await maps[0].team.add(path, into=maps[0], options={"credit": "<b>© Us</b>"})
    view = show(maps[1])
    look_at(view, 0, 90, 3)
    try:
        for dark in (False, True):
            kit.apply_theme(dark)
            await until(lambda: colour_at(view, -20, 75).name() == COLOURS["land"][dark])  # noqa: B023
    finally:
        kit.apply_theme(False)
    await until(lambda: view.grab() and not view.canvas.scenery.bases[0].loading)
    assert min(colour_at(view, 0, 88 + n / 10).lightness() for n in range(40)) < 150  # its name
    await until(lambda: view.status.news.text().startswith("© Us"))
    look_at(view, 20, -0.2, 6)  # far past its one tile, the shore is still sharp
    await until(lambda: colour_at(view, 20.3, -0.05).red() < colour_at(view, 20.3, 0.05).red() - 20)


def test_both_schemas_look_alike_and_a_strangers_layer_is_drawn():
    for shape, protomaps, open_map_tiles in [
        (mvt.LINE, ("roads", "highway"), ("transportation", "motorway")),
        (mvt.LINE, ("roads", "path"), ("transportation", "track")),
        (mvt.LINE, ("water", "river"), ("waterway", "river")),
        (mvt.POLYGON, ("landuse", "forest"), ("landcover", "wood")),
        (mvt.POLYGON, ("buildings", ""), ("building", "")),
    ]:
        ours = looks(protomaps[0], shape, {"kind": protomaps[1]}, 13)
        assert ours == looks(open_map_tiles[0], shape, {"class": open_map_tiles[1]}, 13) != []
    assert name("mountain_peak", mvt.POINT, {"name": "Top", "ele": 3096}, 12)[0] == "Top 3,096 m"
    assert looks("hydrants", mvt.POINT, {}, 13)
    assert name("hydrants", mvt.POINT, {"NAME": "H4"}, 13)[0] == "H4"


def geotiff(path, system, left, top, **overviews):
    grid = rasterio.Affine(10, 0, left, 0, -10, top)
    with rasterio.open(path, "w", "GTiff", 200, 100, 3, system, grid, "uint8") as file:
        file.write(np.moveaxis(np.array(quartered()), 2, 0))
        if overviews:
            file.update_tags(ns="OVERVIEWS", **overviews)
    return path


async def test_a_geotiff_in_a_projection_of_its_own(qt_loop, crew, tmp_path):
    system = "+proj=lcc +lat_1=45 +lat_2=49 +lat_0=44 +lon_0=-100 +datum=NAD27"
    path = geotiff(tmp_path / "sheet.tif", system, -1_100_000, 330_000)
    chart = await crew[0].add(path, options={"credit": "The county"})
    drawn = await check_quarters(chart, system, (-1_099_000, 329_500), 400)
    assert (drawn.credit, drawn.names) == ("The county", ["sheet"])


async def test_a_geotiff_leads_nowhere_else(crew, tmp_path):
    with serving(b"") as site:
        link = f"/vsicurl/{site.address}"
        linked = geotiff(tmp_path / "a.tif", "EPSG:32611", 7e5, 5e6, OVERVIEW_FILE=link)
        with pytest.raises(MusterError, match="refers to another file"):
            await crew[0].add(linked)
        assert not site.asked


async def test_a_geospatial_pdf(qt_loop, crew, tmp_path):
    def numbers(*values):
        return ArrayObject(map(FloatObject, values))

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): each for key, each in entries.items()})

    quartered().save(path := tmp_path / "topo.pdf")
    to_degrees = Transformer.from_crs(26711, 4267).transform  # NAD27, some 70 m from WGS 84
    corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
    places = [to_degrees(710_200 + x * 1700, 5_109_100 + y * 800) for x, y in corners]
    measure = named(
        GCS=named(EPSG=NumberObject(26711)),
        GPTS=numbers(*np.ravel(places)),
        LPTS=numbers(*np.ravel(corners)),
    )
    writer = PdfWriter(clone_from=path)
    viewport = named(BBox=numbers(20, 10, 190, 90), Measure=measure)
    writer.pages[0][NameObject("/VP")] = ArrayObject([viewport])
    writer.pages[0].rotate(90)
    writer.write(path)
    await check_quarters(await crew[0].add(path), 26711, (711_000, 5_109_500), 300)


async def test_a_picture_is_pinned_by_clicking_and_typing(maps, show, tmp_path, monkeypatch):
    quartered().save(path := tmp_path / "floor.png")
    view = show(maps[0])
    look_at(view, 46.1, -114.2, 18)
    monkeypatch.setattr(kit, "ask_file", AsyncMock(return_value=path))
    next(each for each in view.actions() if each.text() == "Pin a picture…").trigger()
    dialog = await until(lambda: view.parent().findChild(PinDialog))
    to_place = Transformer.from_crs(32611, 4326).transform
    for at, (x, y) in enumerate([(10, 10), (190, 10), (10, 90)]):
        spot = dialog.picture_to_pane().map(QPointF(x, y)).toPoint()
        QTest.mouseClick(dialog.picture, LEFT, pos=spot)
        place = Point(*to_place(716_300 + x / 2, 5_108_990 - y / 2))
        assert not dialog.go.isEnabled()
        if at:
            QTest.keyClicks(dialog.fields[at], f"{place.lat:.7f}, {place.lon:.7f}")
        else:
            QTest.mouseClick(dialog.map, LEFT, pos=dialog.map.camera.spot(place).toPoint())
    dialog.grab()
    dialog.go.click()
    await until(
        lambda: maps[1].base_maps and maps[1].team.blobs.progress(maps[1].base_maps[0].ref) == 1
    )
    await check_quarters(maps[1], 32611, (716_350, 5_108_965), 20)


def test_the_command_pins_a_picture(tmp_path):
    quartered().save(path := tmp_path / "floor.jpg")
    pins = "0,0=46.001,7; 200,0=46.001,7.0029; 0,100%=46,7"
    done = Laptop(tmp_path).attempt("preview", path, "--pin", pins)
    assert b"It covers 46.0000, 7.0000 to 46.0010, 7.0029" in done.stderr


@pytest.mark.parametrize(
    ("pins", "cause"),
    [
        ("0,0=46,7; 9,0=46,7.1", "Give three"),
        ("0,0=46,7; 50,0=46,7.1; 99,0=45.9,7", "one line"),
        ("0,0=46,7; 99,0=45.9,7; 0,100%=46,7.1", "mirror"),
        ("0,0=46,7; 500,0=46,7.1; 0,99=45.9,7", "Pin 2 is off the picture"),
    ],
)
def test_wrong_pins_are_refused(pins, cause):
    with pytest.raises(MusterError, match=cause):
        read_pins(pins, 100, 100)


@pytest.mark.parametrize(
    ("file", "zoom", "bright", "dark"),
    [
        ("mbtiles/stamen_toner_z3.pmtiles", 3, (-20, 122), (-50, 100)),  # Australia; the ocean
        (
            "mbtiles/usgs_mt_whitney.pmtiles",
            16,
            (36.5803, -118.2885),
            (36.5815, -118.2855),
        ),  # Iceberg Lake
        ("mbtiles/world_cities_vector.mbtiles", 5, (47, 0), (48.868, 2.333)),  # Paris
        ("geo/landsat_utm18.tif", 8, (24, -80), (24.7, -77.5)),  # off it; the Tongue of the Ocean
    ],
)
async def test_real_base_maps_lie_in_the_right_place(
    qt_loop, corpus, crew, file, zoom, bright, dark
):
    async with open_ground(await crew[0].add(corpus / file)) as ground:
        shades = []
        for place in (bright, dark):
            drawn = await ground.seen_by(Camera(zoom=zoom).sized(41, 41).centred(Point(*place)), 1)
            shades.append(drawn.image.pixelColor(20, 20).red())
    assert shades[0] > shades[1] + 50


async def test_a_pan_that_patches_the_picture_leaves_everything_in_place(maps, show, monkeypatch):
    monkeypatch.setattr(sliding, "_SLOW_S", 0)
    places = [(46 + n / 400, 7 + n / 150) for n in range(12)]
    for place in places:
        maps[0].add_marker(place, colour="#ff0000")
    view = show(maps[0])
    look_at(view, 46, 7)
    for step in [QPointF(-31, 17)] * 25 + [QPointF(31, -17)] * 25:
        view.canvas.look(view.canvas.camera.panned(step))
        image = view.canvas.grab().toImage()
        spots = [spot_of(view, *place) for place in places]
        seen = [spot for spot in spots if image.rect().adjusted(60, 30, -9, -30).contains(spot)]
        assert {image.pixelColor(spot).name() for spot in seen} == {"#ff0000"}


def test_a_damaged_archive_is_read_or_refused(tmp_path):
    path, chance = tmp_path / "a.pmtiles", random.Random(1)
    whole = pmtiles(path, {(0, 0, 0): LAKE, (1, 0, 0): png("red")}).read_bytes()
    for _ in range(400):
        data = bytearray(whole)
        data[chance.randrange(300)] = chance.randrange(256)
        path.write_bytes(data)
        with suppress(MusterError), open_tiles(path) as tiles:
            assert tiles.survey().max_zoom <= 24
            tiles.tile(1, 0, 0)
    path.write_bytes(whole[:-9])
    with pytest.raises(MusterError, match="cut short"), open_tiles(path):
        pass
    bomb = pmtiles(path, {(0, 0, 0): gzip.compress(bytes(2**23))})
    with pytest.raises(MusterError, match="unpacks to over 4 MB"), open_tiles(bomb) as tiles:
        tiles.survey()


async def test_a_teammates_damaged_tiles_are_told_of(maps, show, tmp_path, monkeypatch):
    chance = random.Random(1)
    scribble = [(chance.randrange(4096), chance.randrange(4096)) for _ in range(100_000)]
    tiles = {
        (0, 0, 0): LAKE,
        tile_at(46, 7, 5): b"\x1a\xff\xff",
        tile_at(-30, 140, 5): vector_tile([("roads", mvt.LINE, scribble, {})]),
    }
    await maps[0].add_base_map(pmtiles(tmp_path / "a.pmtiles", tiles))
    view = show(maps[1])
    view.resize(1200, 400)
    look_at(view, 46, 7, 6)
    await until(lambda: view.grab() and "tiles are damaged" in view.status.news.text())
    monkeypatch.setattr(tile_source, "VECTOR_TILE_S", limits.VECTOR_TILE_S / 50)
    look_at(view, -30, 140, 6)
    await until(lambda: view.grab() and "takes too long" in view.status.news.text())

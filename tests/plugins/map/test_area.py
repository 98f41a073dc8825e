"""Get this area, from a web server on loopback."""

import random
from itertools import product

import pytest

from live_objects import MusterError
from live_objects.testing import until
from plugins.map.ground import area
from plugins.map.ground.files import open_tiles
from plugins.map.view.area_dialog import AreaDialog
from tests.plugins.map.grounds import pmtiles, png, serving, tile_at
from tests.plugins.map.window import colour_at, look_at
from tests.support.processes import Laptop

CORNERS = (50, 1), (30, 40)
INSIDE = [(0, 0, 0), (1, 1, 0), (2, 2, 1), (3, 4, 2), (3, 4, 3), *product([4], (8, 9), (5, 6))]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    chance, red = random.Random(1), png("red")
    keys = [(zoom, *xy) for zoom in range(5) for xy in product(range(2**zoom), repeat=2)]
    tiles = {key: red + chance.randbytes(5000) for key in keys}
    path = pmtiles(tmp_path / "a.pmtiles", tiles, attribution='<a href="x">© Surveyors</a>')
    with serving(path.read_bytes()) as site:
        site.tiles = tiles
        yield site


async def test_a_broken_download_goes_on_and_reaches_a_teammate(crew, maps, site, monkeypatch):
    monkeypatch.setattr(area, "_AT_ONCE", 1)
    plan = await maps[0].plan_area(site.address, *CORNERS)
    assert (plan.tiles, plan.size) == (9, sum(len(site.tiles[key]) for key in INSIDE))
    assert site.sent < 10_000
    site.budget = site.sent + 20_000
    with pytest.raises(MusterError, match="What has come is kept"):
        await maps[0].get_area(plan)
    site.budget = 1e9
    plan = await maps[0].plan_area(site.address, *reversed(CORNERS))
    site.sent, left = 0, plan.size - plan.done
    assert "is here already" in str(plan)
    await maps[0].get_area(plan)
    assert 0 < site.sent == left < plan.size
    site.asked.clear()
    await crew.settle()
    (base,) = maps[1].base_maps
    assert (base.name, base.attribution, base.tiles) == ("Hills", "© Surveyors", 9)
    with open_tiles(await crew[1].blobs.path(base.ref)) as tiles:
        for zoom, x, y in INSIDE:
            assert tiles.tile(zoom, x, 2**zoom - 1 - y) == site.tiles[zoom, x, y]
    assert not site.asked


async def test_an_area_may_cross_the_date_line(maps, site):
    plan = await maps[0].plan_area(site.address, (-15, 175), (-20, -178))
    with open_tiles(plan.fetch()) as tiles:
        for zoom, x, y in (tile_at(-17, 177, 4), tile_at(-17, -179, 4)):
            assert tiles.tile(zoom, x, 15 - y)
    assert plan.tiles == 9


async def test_what_cannot_be_got_is_explained(maps, site, tmp_path):
    async def refused(address, cause):
        with pytest.raises(MusterError, match=cause):
            await maps[0].plan_area(address, *CORNERS)

    await refused(local := (tmp_path / "a.pmtiles").as_uri(), "starting with https")
    await refused(site.address + "x", "answered 404")
    site.moved = local
    await refused(site.address + "x", "answered 302")
    plan = await maps[0].plan_area(site.address, *CORNERS)
    site.data += b"more"
    with pytest.raises(MusterError, match="has just changed"):
        await maps[0].get_area(plan)
    site.data = b"<html>" * 50
    await refused(site.address, "not a PMTiles archive")
    site.ranges = False
    await refused(site.address, "range requests")


async def test_the_window_tells_the_size_first(maps, show, site):
    view = show(maps[0])
    look_at(view, 46, 7, 5)
    next(each for each in view.actions() if each.text() == "Get this area…").trigger()
    dialog = await until(lambda: view.parent().findChild(AreaDialog))
    dialog.address.setText(site.address)
    dialog.go.click()
    await until(lambda: dialog.go.text().startswith("Get "))
    assert "kB.\nCredit: © Surveyors" in dialog.summary.text()
    assert not maps[0].base_maps
    dialog.go.click()
    await until(lambda: colour_at(view, 46.3, 7.3).name() == "#ff0000")


def test_the_command_tells_the_size_first(site, tmp_path):
    (file := tmp_path / "Search.geojson").write_text('{"type":"Point","coordinates":[7,46]}')
    words = "area", "Search", site.address, "--from", "50,1", "--to", "30,40", "--zoom", "3"
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", file)
        assert laptop.run(*words).startswith("Hills: 5 tiles to zoom 3, 2")
        assert site.sent < 10_000
        assert b"Hills is a base map of Search" in laptop.attempt(*words, "--yes").stderr

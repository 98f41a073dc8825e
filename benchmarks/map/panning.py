"""Frame times while panning a dense vector map, with 2,000 features and 100 live trackers.

A frame is a move of the camera, whatever else the loop has to do, and painting the whole
tile. The pan keeps entering new ground, so tiles are drawn all the while, and fixes keep coming.

From the top of the checkout: python -m benchmarks.map.panning [--frames N] [--features N]
"""

import argparse
import asyncio
import math
import os
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.map import Feature, Point
from plugins.map.formats.mvt import LINE, POINT, POLYGON
from plugins.map.view.camera import Camera
from plugins.map.view.map_view import MapView
from tests.plugins.map.grounds import pmtiles, tile_at, vector_tile
from ui import kit

LAT, LON = 46.1, -114.2
FRAME_S = 1 / 60


def town(chance):
    """As full as a tile of a city's centre: 3,000 buildings, 400 streets and 200 names."""

    def spot():
        return chance.randrange(4096), chance.randrange(4096)

    features = []
    for x, y in (spot() for _ in range(3000)):
        features.append(
            ("buildings", POLYGON, [(x, y), (x + 30, y), (x + 30, y + 40), (x, y + 40)], {})
        )
    for n, (x, y) in enumerate(spot() for _ in range(400)):
        across, down = chance.choice([(90, 9), (-9, 90)])
        points = [(x + across * step, y + down * step + step % 2 * 6) for step in range(12)]
        kind = chance.choice(["minor_road"] * 6 + ["major_road", "path"])
        features.append(("roads", LINE, points, {"kind": kind, "name": f"Street {x % 97}{n}"}))
    features += [("pois", POINT, [spot()], {"name": f"Shop {spot()[0]}"}) for _ in range(200)]
    return vector_tile(features)


def markup(chance, count):
    for n in range(count):
        lat, lon = LAT + chance.uniform(-0.03, 0.03), LON + chance.uniform(-0.06, 0.06)
        kind = ("marker", "marker", "line", "area")[n % 4]
        turns = [0] if kind == "marker" else np.linspace(0, 5.5 if kind == "area" else 2, 20)
        points = tuple(Point(lat + 7e-4 * math.sin(t), lon + 1e-3 * math.cos(t)) for t in turns)
        yield Feature(kind, (points,), id=f"{n:032x}", name=f"{kind} {n}")


async def measure(team, folder, frames, features, trackers):
    chance, chart = random.Random(1), team.create("map", "Search")
    _, column, row = tile_at(LAT, LON, 13)
    towns = [town(chance) for _ in range(7)]
    around = [(x, y) for x in range(-4, 5) for y in range(-3, 4)]
    tiles = {(13, column + x, row + y): towns[(x + 3 * y) % 7] for x, y in around}
    await chart.add_base_map(pmtiles(folder / "town.pmtiles", tiles))
    await chart.merge(list(markup(chance, features)))
    units = []
    for n in range(trackers):
        feed = team.create("feed", f"Unit {n}")
        units.append([feed, LAT + chance.uniform(-0.025, 0.025), LON + chance.uniform(-0.05, 0.05)])

    def move(unit):
        unit[1] += chance.uniform(-1e-4, 1.5e-4)
        unit[2] += chance.uniform(-1e-4, 1.5e-4)
        unit[0].append({"lat": unit[1], "lon": unit[2]})

    for unit in units * 60:
        move(unit)
    for feed, *_ in units:
        await feed.drain()
        chart.wire(feed)
    await until(
        lambda: sum(bool(each.position) for each in chart.trackers) == trackers, timeout=120
    )
    with LoneTile(team) as tile:
        view = MapView(chart, tile)
        view.resize(1200, 800)
        view.show()
        canvas = view.canvas
        canvas.look(Camera(zoom=14).sized(*canvas.size().toTuple()).centred(Point(LAT, LON)))
        (layer,) = canvas.scenery.bases
        await until(lambda: view.grab() and layer.drawn and not layer.loading, timeout=120)
        times = []
        for frame in range(frames):
            started = time.perf_counter()
            for n in range(frame * trackers // 60, (frame + 1) * trackers // 60):
                move(units[n % trackers])  # each about once a second
            turn = frame / 70
            canvas.look(canvas.camera.panned(QPointF(10 * math.cos(turn), 6 * math.sin(turn))))
            for _ in range(5):
                await asyncio.sleep(0)
            QApplication.processEvents()
            times.append(time.perf_counter() - started)
            time.sleep(max(0, FRAME_S - times[-1]))
        return np.array(times) * 1000


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("frames", 600), ("features", 2000), ("trackers", 100)):
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = vars(parser.parse_args())
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application = QApplication([])
    kit.apply_theme(False)
    async with SimulatedTeam(size=1) as crew:
        with tempfile.TemporaryDirectory() as folder:
            ms = await measure(crew[0], Path(folder), **sizes)
    median, p95, p99 = np.percentile(ms, (50, 95, 99))
    print(f"median {median:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms, worst {ms.max():.0f} ms")


if __name__ == "__main__":
    asyncio.run(main())

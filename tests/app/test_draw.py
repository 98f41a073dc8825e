"""`muster draw`, `split`, `letter` and `coverage`."""

import json
import shlex

from tests.app.test_plugin_commands import muster
from tests.support.processes import Laptop

__all__ = ["muster"]

SQUARE = [[7, 46], [7.01, 46], [7.01, 46.01], [7, 46.01], [7, 46]]


def test_a_search_is_drawn_and_measured(tmp_path, muster, monkeypatch):
    monkeypatch.setattr("live_objects._sync.barrier.DISCOVERY_S", 0)  # there is nobody to meet
    times = {"times": [f"2026-05-01T10:0{n}:00Z" for n in range(2)]}
    shapes = [
        ("Polygon", [SQUARE], {}),
        ("LineString", [[6.99, 46.0025], [7.02, 46.0025]], {"coordinateProperties": times}),
    ]
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": xy}, "properties": about}
        for kind, xy, about in shapes
    ]
    file = tmp_path / "Search.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))

    def run(words, status=0):
        return muster("--home", str(tmp_path / "home"), *shlex.split(words), status=status).strip()

    run("new Crew --name Manager")
    run("add Search.geojson")
    assert run("letter Search") == "A"
    assert run("split Search A --at 46.005,6.9 --at 46.005,7.1") == "A1\nA2"
    assert "no sweep width" in run("coverage Search", status=1)
    run("coverage Search --width 100m")
    with Laptop(tmp_path / "home") as laptop:
        lines = laptop.run("coverage", "Search").splitlines()
    # 100 m of the southern half's 556.
    assert [line.split(",")[::2] for line in lines[1:]] == [["A1", "0.0"], ["A2", "18.0"]]
    run("coverage Search --off")
    for words, told in (
        ("marker --at 46,7 --name Hut --colour green", "Hut"),
        ("line --at 45.9,7.005 --at 46.1,7.005 --name Creek", "Creek"),
        ("segment --at 47,7 --at 47,7.1 --at 47.1,7", "B"),
        ("ring --at 46,7 --distance 1km", "1km"),
        ("bearing --at 46,7 --bearing 0 --distance 1km", "0° true"),
        ("buffer --around Creek --distance 50m", "50m round Creek"),
    ):
        assert run(f"draw Search {words}") == told
    assert "WMM" in run("draw Search sector --at 46,7 --bearing 0 --to 9 --distance 1km --magnetic")
    assert run("split Search A1 --along Creek") == "A1.1\nA1.2"
    assert "takes --around" in run("draw Search buffer", status=1)

"""`muster draw`, `split`, `letter` and `coverage`, in real processes."""

import json

from tests.support.processes import Laptop

SQUARE = [[7, 46], [7.01, 46], [7.01, 46.01], [7, 46.01], [7, 46]]


def test_a_search_is_drawn_and_measured(tmp_path):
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
    with Laptop(tmp_path / "home") as laptop:

        def run(*words):
            return laptop.run(words[0], "Search", *words[1:]).splitlines()

        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", file)
        assert run("letter") == ["A"]
        assert run("split", "A", "--at", "46.005, 6.9", "--at", "46.005, 7.1") == ["A1", "A2"]
        # 100 m of the southern half's 556.
        shares = [line.split(",")[::2] for line in run("coverage", "--width", "100 m")[1:]]
        assert [(name, float(share)) for name, share in shares] == [("A1", 0), ("A2", 18)]
        sector = "sector", "--at", "46, 7", "--bearing", "0", "--to", "90", "--distance", "1 km"
        assert "0° to 90° magnetic\t" in (told := run("draw", *sector, "--magnetic")[0])
        assert "WMM" in told

"""`muster wire`, in real processes."""

import json

from tests.support.processes import Laptop


def test_objects_are_wired_filtered_and_unwired(tmp_path):
    (tmp_path / "Teams.csv").write_text("Team,Lat,Lon\nRidge,46.5,7.5\nValley,46.4,7.7\n")
    (tmp_path / "Area.geojson").write_text('{"type": "Point", "coordinates": [8, 46]}')
    with Laptop(tmp_path / "home") as laptop:

        def names():
            features = json.loads(laptop.run("cat", "Area"))["features"]
            return {each["properties"].get("name") for each in features} & {"Ridge", "Valley"}

        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", tmp_path / "Teams.csv", "--type", "table")
        laptop.run("add", tmp_path / "Area.geojson")
        assert b"carries rows" in laptop.attempt("wire", "Teams", "Area", "--unit", "ft").stderr
        assert b"is not wired" in laptop.attempt("wire", "Teams", "Area", "--remove").stderr
        assert b"can be wired into" in laptop.attempt("wire", "Teams", "Board").stderr
        laptop.run("wire", "Teams", "Area", "--word", "ridge", "--channels", "Team,Lat,Lon")
        assert names() == {"Ridge"}
        laptop.run("wire", "Teams", "Area", "--no-filter")
        assert names() == {"Ridge", "Valley"}
        laptop.run("wire", "Teams", "Area", "--remove")
        assert names() == set()

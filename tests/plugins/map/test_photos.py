"""Photos go where they were taken."""

import json
from datetime import UTC, datetime

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PySide6.QtWidgets import QToolButton

from live_objects import MusterError
from live_objects.testing import LoneTile, until
from plugins.image.view import ImageView
from plugins.map import Point
from tests.plugins.map.window import drop, look_at, spot_of
from tests.support.processes import Laptop

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC).timestamp()


def photo_at(path, minutes=None, zone="+02:00", **gps):
    """Taken at 14:00, so many minutes of arc south of 46° S."""
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:05:01 14:00:00", Base.OffsetTimeOriginal: zone}
    if minutes is not None:
        tags = {"LatitudeRef": "S", "Latitude": (46, minutes, 0), "LongitudeRef": "W"}
        tags |= {"Longitude": (7, 30, 0), "Altitude": 1200} | gps
        exif[IFD.GPSInfo] = {GPS[f"GPS{name}"]: value for name, value in tags.items()}
    Image.new("RGB", (16, 16), "red").save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
async def test_each_dropped_photo_is_shown_where_it_was_taken(maps, show, tmp_path, suffix):
    view = show(maps[0])
    paths = [photo_at(tmp_path / f"{name}.{suffix}", at) for name, at in (("a", 6), ("b", 15))]
    drop(view, *paths)
    await until(lambda: view.state.tile.messages)
    drop(view, *paths)
    await until(lambda: len(view.state.tile.messages) == 2 and len(maps[1].features) == 2)
    assert {f.name: (f.position, len(f.photos)) for f in maps[0].features.values()} == {
        "a": (Point(-46.1, -7.5, 1200, NOON), 1),
        "b": (Point(-46.25, -7.5, 1200, NOON), 1),
    }
    assert view.canvas.camera.centre.lat == pytest.approx(-46.175, abs=0.01)
    theirs = show(maps[1])
    theirs.state.select(maps[1].find("a"))
    [thumbnail] = [b for b in theirs.findChildren(QToolButton) if b.accessibleName() == "Photo 1"]
    await until(lambda: not thumbnail.icon().isNull())


async def test_a_position_that_is_missing_or_not_used_is_mentioned(maps, show, tmp_path):
    view = show(maps[0])
    (bad := tmp_path / "bad.jpg").write_text("not a photo")
    look_at(view, -46, -7.5)
    drop(view, bad, photo_at(tmp_path / "a.jpg"), at=spot_of(view, -46, -7.5).toTuple())
    [said] = await until(lambda: view.state.tile.messages)
    assert said.startswith("bad.jpg: A photo must be")
    assert said.endswith("No position in a.jpg, so the marker is where you dropped it.")
    drop(view, photo_at(tmp_path / "b.jpg", 3), at=spot_of(view, -46, -7.5).toTuple())
    await until(lambda: view.state.tile.messages[-1].startswith("b.jpg was taken 5.5"))
    [marker] = maps[0].features.values()
    assert (len(marker.photos), marker.position.time) == (2, NOON)


async def test_a_script_adds_a_photo_by_the_best_time_that_it_has(crew, maps, tmp_path):
    fix = {"DateStamp": "2024:05:01", "TimeStamp": (12, 0, 30)}
    await crew[0].add(photo_at(tmp_path / "fix.jpg", 6, **fix), into=maps[0])
    await crew[0].add(photo_at(tmp_path / "zoneless.jpg", 6, zone=""), into=maps[0])
    assert maps[0].find("fix").position.time == NOON + 30
    zoneless = maps[0].find("zoneless")
    assert (zoneless.position.time, "14:00:00 by the camera" in zoneless.notes) == (None, True)
    assert (await crew[0].add(tmp_path / "fix.jpg")).type == "image"


@pytest.mark.parametrize(
    "gps", [{"Status": "V"}, {"Latitude": (99, 0, 0)}, {"Latitude": (46,)}, {"LatitudeRef": ""}]
)
async def test_a_photo_with_no_sound_position_is_not_given_one(crew, maps, tmp_path, gps):
    with pytest.raises(MusterError, match="does not say where"):
        await crew[0].add(photo_at(tmp_path / "a.jpg", 6, **gps), into=maps[0])
    assert not maps[0].features


def test_the_command_adds_a_photo_and_a_file_in_a_given_encoding(tmp_path):
    (hut := tmp_path / "hut.gpx").write_text(
        '<gpx><wpt lat="1" lon="2"><name>Изба</name></wpt></gpx>', "cp1251"
    )
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", hut, "--name", "Search", "--encoding", "cp1251")
        laptop.run("add", photo_at(tmp_path / "a.jpg", 6), "--into", "Search")
        features = json.loads(laptop.run("cat", "Search"))["features"]
    places = {each["properties"]["name"]: each["geometry"]["coordinates"] for each in features}
    assert places == {"Изба": [2, 1], "a": [-7.5, -46.1, 1200]}


async def test_a_photo_that_stays_an_image_says_where_and_when_it_was_taken(crew, show, tmp_path):
    notes, words = [], "Taken at -46.10000, -7.50000 on 2024-05-01 12:00 UTC"
    image = await crew[0].add(photo_at(tmp_path / "a.jpg", 6), report=notes.append)
    assert notes[1].startswith(words)
    view = ImageView(image, tile := LoneTile(crew[0]))
    await until(lambda: view.picture)
    tile.close()
    assert view.taken.text() == words

"""FIT, TCX and DJI's SRT, each as a map's track and as a feed."""

import csv
import io

import pytest

from live_objects import MusterError
from plugins.map import Point
from tests.plugins.map.files import fit
from tests.support.processes import Laptop

START = 1_751_810_400
RUN = [(0, None, None, 80), (1, 45, -90, 81), (2, 45.001, -90, 82), None, (60, 45.1, -90, 70)]
TCX = """  <?xml version="1.0" encoding="UTF-8"?>
<TrainingCenterDatabase xmlns="http://www.garmin.com/xmlschemas/TrainingCenterDatabase/v2">
<Courses><Course><Name>Up & down</Name><Track>
<Trackpoint><Time>2025-07-06T14:00:00Z</Time><HeartRateBpm><Value>80</Value></HeartRateBpm></Trackpoint>
<Trackpoint><Time>2025-07-06T16:00:01.5+02:00</Time><Position><LatitudeDegrees>46.1</LatitudeDegrees>
<LongitudeDegrees>-114.2</LongitudeDegrees></Position><AltitudeMeters>1200</AltitudeMeters>
<Extensions><ns3:TPX><ns3:Watts>210</ns3:Watts></ns3:TPX></Extensions></Trackpoint></Track>
<Track><Trackpoint><Time>2025-07-06T14:00:09Z</Time><Position><LatitudeDegrees>46.2</LatitudeDegrees>
<LongitudeDegrees>-114.3</LongitudeDegrees></Position></Trackpoint>
<Trackpoint><Time>2025-07-06T14:00:10Z</Time><Position><LatitudeDegrees>46.3</LatitudeDegrees>
<LongitudeDegrees>-114.3</LongitudeDegrees></Position></Trackpoint></Track>
<CoursePoint><Name>Spring</Name><Position><LatitudeDegrees>46.15</LatitudeDegrees>
<LongitudeDegrees>-114.25</LongitudeDegrees></Position><PointType>Water</PointType></CoursePoint>
</Course></Courses></TrainingCenterDatabase>"""


def srt(*cues):
    return "".join(
        f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{c}\n\n" for n, c in enumerate(cues)
    )


@pytest.fixture
def add(crew, tmp_path):
    """Gives a map's features or a feed's rows, and the notes."""

    async def add(name, data, type=None, **options):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        notes = []
        made = await crew[0].add(path, type=type, options=options, report=notes.append)
        if made.type == "map":
            return sorted(made.features.values(), key=lambda f: f.kind), "\n".join(notes)
        text = b"".join([chunk async for chunk in crew[0].write(made)]).decode()
        return list(csv.DictReader(io.StringIO(text))), "\n".join(notes)

    return add


async def test_a_fit_file_is_a_track_that_breaks_at_a_pause_or_a_feed(add):
    [track], notes = await add("run.fit", fit(RUN))
    assert (track.name, track.position) == ("run", Point(45, -90, None, START + 1))
    assert [len(part) for part in track.parts] == [2, 1]
    assert "1 point with no fix" in notes
    assert "heart_rate (--type feed keeps them)" in notes
    rows, _ = await add("run.fit", fit(RUN), "feed")
    assert [row["heart_rate (bpm)"] for row in rows] == ["80", "81", "82", "70"]
    assert (rows[1]["time"], float(rows[1]["lon"])) == ("2025-07-06T14:00:01.000000Z", -90)


async def test_a_recording_with_no_positions_is_a_feed(add):
    rows, _ = await add("gym.fit", fit(RUN, placed=False))
    assert len(rows) == 4
    with pytest.raises(MusterError, match=r"no positions.*--type feed"):
        await add("gym.fit", fit(RUN, placed=False), "map")


async def test_a_fit_file_that_is_cut_or_damaged_says_so(add):
    rows, notes = await add("run.fit", fit(RUN)[:-8], "feed")
    assert (len(rows), "cut short" in notes) == (3, True)
    assert "checksum is wrong" in (await add("run.fit", fit(RUN)[:-2] + b"\1\1"))[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_tcx_course_gives_its_track_and_points_or_its_channels(add, encoding):
    (track, spring), _ = await add("a.tcx", TCX.encode(encoding))
    assert (track.name, track.position) == ("Up & down", Point(46.1, -114.2, 1200, START + 1.5))
    assert [len(part) for part in track.parts] == [1, 2]
    assert (spring.name, spring.notes, spring.position) == (
        "Spring",
        "Water",
        Point(46.15, -114.25),
    )
    rows, notes = await add("a.tcx", TCX.encode(encoding), "feed")
    assert (rows[0]["heart_rate (bpm)"], rows[1]["power (W)"]) == ("80", "210")
    assert "1 named point" in notes


async def test_a_tcx_file_is_read_up_to_a_cut_and_may_not_declare_entities(add):
    rows, notes = await add("a.tcx", TCX[: TCX.index("46.3") + 3], "feed")
    assert (len(rows), "cut short" in notes) == (3, True)
    with pytest.raises(MusterError):
        await add("a.tcx", TCX.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "map")


@pytest.mark.parametrize(
    ("cue", "channels"),
    [
        (
            '<font size="28">FrameCnt: 1, DiffTime: 33ms\n2025-07-06 16:00:00.000\n'
            "[shutter: 1/50.0]"
            " [latitude: 46.1] [longtitude : -14.2] [rel_alt: 1.500 abs_alt: 132.5] </font>",
            {"altitude (m)": 132.5, "height (m)": 1.5, "shutter (s)": 0.02},
        ),
        (
            "HOME(-14.3,46.2) 2025.07.06 16:00:00\nGPS(-14.2,46.1,16) BAROMETER:1.9\n"
            "ISO:100 Shutter:60 EV: Fnum:2.2",
            {"satellites": 16, "barometer (m)": 1.9, "home_lat": 46.2, "fnum": 2.2},
        ),
        ("2025.07.06 16:00:00\nGPS(46.1,-14.2,0.0M) BAROMETER:0.3M", {"barometer (m)": 0.3}),
        (
            "F/2.8, SS 320, ISO 100, GPS (-14.2, 46.1, 19), D 24.5m, H 6.8m, V.S -0.5m/s",
            {"distance (m)": 24.5, "height (m)": 6.8, "climb (m/s)": -0.5, "fnum": 2.8},
        ),
    ],
    ids=["Mini 3", "Mavic Pro", "Matrice", "Mavic Mini"],
)
async def test_each_drones_subtitles(add, cue, channels):
    [track], _ = await add("DJI_0001.SRT", srt(cue).replace("\n", "\r\n"), zone="Europe/Prague")
    assert track.position[:2] == (46.1, -14.2)
    assert track.position.time == (START if "2025" in cue else None)
    [row], _ = await add("DJI_0001.SRT", srt(cue), "feed")
    assert {name: float(row[name].lstrip("'")) for name in channels} == channels


async def test_a_drones_order_of_coordinates_is_said_and_can_be_swapped(add):
    text = srt("GPS (0, 0, 0), H 0m", "GPS (8.5, 49.5, 19), H 1m")
    assert "longitude first (--axes lat-lon" in (await add("a.srt", text))[1]
    assert (await add("a.srt", text, axes="lat-lon"))[0][0].position == Point(8.5, 49.5)


async def test_half_a_number_at_a_cut_is_not_read(add):
    text = srt(*["[latitude: 46.1] [longitude: -114.25]"] * 2)
    [track], notes = await add("a.srt", text[: text.rindex("4.25")])
    assert (track.point_count, "ends in the middle" in notes) == (1, True)


async def test_a_films_subtitles_are_no_track(crew, tmp_path):
    (path := tmp_path / "film.srt").write_text(srt("Where are we?", "Ask the GPS."))
    assert (await crew[0].add(path)).type not in ("map", "feed")


@pytest.mark.parametrize(
    ("name", "count", "start"),
    [
        ("dji_air2s.srt", 17, (41.424724, 2.234156, 117, 1659879640.774808)),
        ("garmin_fenix5_run.fit", 21, (38.229787, -122.633704, 2.2, 1497191649)),
    ],
)
async def test_real_files(add, corpus, name, count, start):
    data = (corpus / "geo" / name).read_bytes()
    [track], _ = await add(name, data)
    assert (track.point_count, track.position) == (count, pytest.approx(start, abs=1e-6))
    assert len((await add(name, data, "feed"))[0]) == count


def test_the_command_replays_a_recording_into_a_feed(tmp_path):
    (path := tmp_path / "run.fit").write_bytes(fit(RUN))
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("feed", "Run", path, "--speed", "1000")
        assert laptop.run("cat", "Run").count("2025-07-06T14") == 4

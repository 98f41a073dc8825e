"""Logs whose values are easy to misread, and the ways in by which each value must read alike."""

import asyncio
import json
import os
import pty
import tty
from pathlib import Path

import pytest

from live_objects.testing import until
from plugins.feed.checking import checked
from plugins.feed.reading import logfile
from tests.plugins.feed.logs import columns, gather, held, read, shared, stream
from tests.plugins.feed.test_stream import gga, rmc, sentence
from tests.plugins.feed.test_values import every_way, trickled

FILES = Path(__file__).parents[2] / "data" / "misread"
JULY = 1_751_810_400  # 6 July 2025, 14:00 UTC
MAY = 1_746_514_800  # 6 May 2025, 07:00 UTC


def six(first, step=1):
    return [first + step * row for row in range(6)]


ROWS = six(0)
CLIMATE = {"temp": six(20), "hum": six(40)}
THRUST = {"thrust": six(40.5)}
LOGS = {
    "hemisphere-forms.csv": (six(JULY), {"lat": six(46.1005, 1e-3), "lon": six(-114.2606, -1e-3)}),
    "hemisphere-columns.csv": (six(JULY), {"lat": six(-33.91, -1e-3), "lon": six(-70.65, -1e-3)}),
    "compact-gps.csv": (
        [*six(JULY, 10)[:5], JULY + 60],
        {"lat": [*six(-33.91, -1e-3)[:5], -33.916], "lon": [*six(-70.65, -1e-3)[:5], -70.656]},
    ),
    "boot-micros.csv": (six(81.25, 0.2), {"lat": six(46.1055, 1e-6), "lon": six(-114.2646, -1e-6)}),
    "mixed-prefix.csv": (
        six(MAY, 60),
        {
            "Power": [850, 920, 990, 1050, 1200, 970],
            "Memory": [900, 980, 1044.48, 1126.4, 990, 950],
        },
    ),
    "scope-time-prefix.csv": ([-2e-6, -1e-6, -5e-7, 0, 5e-7, 1e-6], {"IN1": six(0, 0.1)}),
    "ms-column.csv": (six(MAY + 489, 0.1), {"CH1": six(0.025, 0.1), "CH2": six(-1.05, -0.1)}),
    "batches.jsonl": (six(JULY, 0.5), {"volts": [0, 0.1, 1, 1.1, 2, 2.1]}),
    "coloured-log.txt": (six(1.2, 0.5), {"temp": six(20.5), "hum": six(40)}),
    "tag-blocks.nmea": (six(JULY), {"lon": [-114.2646] * 6}),
    "unix-date.csv": (six(JULY), {"heart_rate": six(80), "speed": six(1, 0.1)}),
    "tuples.txt": (
        ROWS,
        {"column 1": six(0.5), "column 2": six(20.25), "column 3": six(-3.75, -1)},
    ),
    "framed.txt": (ROWS, {"column 1": six(100), "column 2": six(20.5), "column 3": six(7)}),
    "label-two-words.txt": (ROWS, {"Tank 1": six(20), "Tank 2": six(70)}),
    "label-tabs.txt": (six(0.5), {"Lift": six(0.25, 2), "Drag": six(-0.75, -1)}),
    "pair-with-time.txt": (six(JULY, 0.1), THRUST),
    "pair-with-unit.txt": (ROWS, THRUST),
    "prefixed-log.txt": (six(0.25), CLIMATE),
    "hex-values.csv": (six(0, 0.5), {"status": six(8), "raw": six(480, 9)}),
    "degrees-minutes-seconds.csv": (
        six(JULY),
        {"lat": six(46.1055, 1 / 3600), "lon": [-114.264611111] * 6},
    ),
    "depth.nmea": (
        six(JULY),
        {"depth": six(10), "wind angle": [45] * 6, "wind speed": [6.173] * 6},
    ),
    "radio-position.jsonl": (
        six(JULY + 1, 30),
        {"lat": six(46.1055, 1e-5), "lon": [-114.2646] * 6},
    ),
    "binary-between-sentences.log": (six(JULY), {"lon": [-114.2646] * 6}),
}


@pytest.mark.parametrize("name", LOGS)
async def test_a_log_is_added_as_a_feed_with_its_right_values(team, name):
    result = await held(await team.add(FILES / name))
    time, values = LOGS[name]
    assert result.time == pytest.approx(time, rel=1e-15, abs=1e-12)
    for column, expected in values.items():
        assert result.columns[column] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("how", [stream, trickled])
@pytest.mark.parametrize("name", LOGS)
def test_a_pipe_gives_the_values_that_the_file_does(name, how):
    data = (FILES / name).read_bytes()
    piped = how(data).columns
    for column, values in read(data).columns.items():
        assert [v for v in piped[column] if v is not None] == [v for v in values if v is not None]


@pytest.mark.parametrize(
    ("name", "column", "devices"),
    [
        ("sensor-index.jsonl", "temp", {"0": [20, 22, 24], "1": [81, 83, 85]}),
        ("long-series.csv", "Value", {"inlet": [10, 11, 12], "outlet": [80, 81, 82]}),
    ],
)
async def test_sensors_that_share_a_column_are_kept_apart(team, name, column, devices):
    series = [each async for each in (await team.add(FILES / name)).series()]
    assert {
        device: gather(s for s in series if s.provenance.device == device).columns[column]
        for device in {each.provenance.device for each in series}
    } == devices
    assert "backwards" not in read((FILES / name).read_bytes()).said


def test_a_japanese_log_shows_its_wrong_encoding_and_the_option_cures_it():
    data = (FILES / "shift-jis.csv").read_bytes()
    assert "bad characters" in read(data).said
    assert "--encoding" in read(data).said
    result = read(data, encoding="cp932")
    assert (result.time, result.units) == (six(JULY, 60), {"水温": "℃"})
    assert result.columns == {"水温": six(10.5), "流量": pytest.approx(six(3, 0.1))}


async def test_a_japanese_table_does_too(team):
    path = FILES / "shift-jis-table.csv"
    _, guessed = await team.read_file(path, "table", {})
    assert "--encoding" in " ".join(guessed.notes)
    table = await team.add(path, type="table", options={"encoding": "cp932"})
    written = b"".join([part async for part in team.write(table)]).decode()
    assert written.splitlines()[0] == "班,担当区域,状況"


CELLS = {
    "power": (["850 W", "1.05 kW", "n/a"], [850, 1050, None]),
    "load (kg)": (["2", "500 g", "1e3g"], [2, 0.5, 1]),
    "signed": (["+ 0.025", "- 1.5", "−3"], [0.025, -1.5, -3]),
    "raw": (["0x1E0", "0x08", "7"], [480, 8, 7]),
    "lat": (["33.9 S", "N46.1", "46°30'N"], [-33.9, 46.1, 46.5]),
    "lon": (["70.6 E", "114.2W", "-7"], [70.6, -114.2, -7]),
    "badge": (["007", "120", "5"], ["007", "120", "5"]),
    "state": (["idle", "burn", "3"], ["idle", "burn", "3"]),
}


@pytest.mark.parametrize("way", ["file", "pipe", "serial port", "script"])
async def test_a_value_reads_alike_by_every_way_in(feed, tmp_path, way):
    rows = list(zip("123", *(cells for cells, _ in CELLS.values()), strict=True))
    data = "".join(",".join(row) + "\n" for row in [["time", *CELLS], *rows]).encode()
    path = tmp_path / "log"
    if way == "script":
        for time, *row in rows:
            feed.append(dict(zip(CELLS, row, strict=True)), float(time), relative=True)
    else:
        device, host = pty.openpty()
        tty.setraw(host)
        if way == "file":
            path.write_bytes(data)
        elif way == "pipe":
            os.mkfifo(path)
        async with shared(feed, f"serial:{os.ttyname(host)}" if way == "serial port" else path):
            if way == "pipe":
                await asyncio.to_thread(path.write_bytes, data)
            os.write(device, data)
            await until(lambda: len(columns(feed).get("raw", ())) == 3)
        os.close(device)
        os.close(host)
    result = await held(feed)
    assert result.columns == {name.split()[0]: values for name, (_, values) in CELLS.items()}
    assert result.units == {"power": "W", "load": "kg"}


async def test_a_script_loses_no_word_among_numbers(feed):
    for value in ("5 V", "ERR", "2 A"):
        feed.append({"x": value})
    found = [(v, s.units.get("x")) async for s in feed.series() for v in s.columns["x"]]
    assert found == [(5, "V"), ("ERR", None), (2, "A")]


@every_way
@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("lat,lon", "3354.600S,07039.000W"),
        ("lat,lon", "33 54.60 S,70 39.00 W"),
        ("y,x", "33.91° S,70.65° W"),
        ("lat,a,lon,b", "3354.600,S,07039.000,W"),
        ("lat,lon,lat_dir,lon_dir", "33.91,70.65,South,West"),
        ("GPSLatitudeRef,GPSLatitude,GPSLongitudeRef,GPSLongitude", "S,33.91,W,70.65"),
        ("lat,N/S,lon,E/W", "-33.91,S,-70.65,W"),
        ("latitudeE7,longitudeE7", "-339100000,-706500000"),
        ("lat,lon", "-33910000,-70650000"),
        ("lat (semicircles),lon (semicircles)", "-404562058,-842887332"),
    ],
)
def test_every_form_of_position(how, names, row):
    result = how(f"time,{names}\n1,{row}\n")
    place = checked(logfile.ParsedPiece(result.time, result.columns)).columns
    assert (place["lat"][0], place["lon"][0]) == pytest.approx((-33.91, -70.65), abs=1e-7)


@every_way
def test_a_wind_direction_or_a_glitch_moves_no_position(how):
    result = how("time,lat,lon,wind\n1,46.1,7.4,W\n2,4606.3,724.1,E\n3,46.1,7.4,W\n")
    assert result.columns["lon"] == [7.4, 724.1, 7.4]
    assert "no map will show them" in result.said


def test_letters_make_a_position_of_columns_with_no_names_but_not_of_newtons_and_watts():
    rows = "14:00:00,46.1005 N,114.2606 W\n14:00:01,46.1005 N,114.2606 W\n"
    assert read(rows).columns == {"lat": [46.1005] * 2, "lon": [-114.2606] * 2}
    assert read("time,thrust,power\n" + rows).units == {"thrust": "N", "power": "W"}
    assert read("time,lat (ms),long\n1,400,500\n").columns == {"lat": [400], "long": [500]}


@every_way
def test_numbers_that_stay_text_are_pointed_out(how):
    result = how("time,x\n1,$1.20\n2,$1.30\n")
    assert result.columns == {"x": ["$1.20", "$1.30"]}
    assert "“$1.20” is not a number" in result.said


@every_way
def test_a_decimal_comma_may_turn_up_late(how):
    assert how("time;x\n1;20\n2;20,5\n").columns == {"x": [20, 20.5]}


def test_a_guess_at_coordinates_is_told_and_can_be_overruled():
    text = "time,lat,lon\n1,90500000,74000000\n"
    assert "--coordinates" in read(text).said
    assert read(text, coordinates="degrees").columns["lon"] == [74_000_000]
    assert read(text, coordinates="e6").columns["lon"] == [74]


def test_a_big_file_reads_as_a_small_one_does(monkeypatch):
    rows = [f"{row},46.5N,7.5E,{row % 9 + 1} {'kW' if row else 'W'},ok" for row in range(900)]
    text = "time,lat,lon,power,state\n" + "\n".join(rows)
    small = read(text)
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    assert read(text).columns == small.columns
    assert (small.columns["lon"][-1], small.columns["power"][-1]) == (7.5, 9000)


@every_way
def test_a_loggers_stamp_dates_sentences_that_give_no_date(how):
    lines = [f"2025-07-0{day}T14:00:00Z {gga(f'14000{day}')}" for day in (6, 6, 8, 9)]
    lines[1] = "2025-07-07 16:00:00 " + gga("140007")  # in some other zone
    assert how("".join(lines)).time == [JULY + 6 + 86_401 * day for day in range(4)]


@every_way
def test_sentences_that_give_no_reading_are_counted(how):
    others = sentence("IIDBT,,f,,M,,F") + sentence("IIXDR,P,1.0,B,Baro") + sentence("IIHDT,91.5,T")
    result = how(rmc("120000") + others)
    assert "Passed over 2 sentences" in result.said
    assert 91.5 in result.columns["heading"]


def test_a_broken_batch_costs_no_other():
    batch = json.dumps([{"t": 1, "v": 2}])
    result = read(f"{batch}\n[{{oops\n{batch}\n")
    assert (result.columns, result.report.totals()) == ({"v": [2, 2]}, ["1 bad line skipped"])

"""Ordinary logs that look like ones which need correcting, and shorthand that does need it."""

import pytest

from live_objects import MusterError, Series
from plugins.feed.checking import checked
from plugins.feed.positions import positions
from plugins.feed.reading import logfile
from tests.plugins.feed.instruments.files import mcap, ulog
from tests.plugins.feed.logs import held, read, shared
from tests.plugins.feed.test_mavlink import tlog
from tests.plugins.feed.test_values import every_way

JULY = 1_751_810_400


def log(names, *rows):
    return f"time,{names}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows))


def stored(result):
    return checked(Series(result.time, result.columns, result.units))


@pytest.mark.parametrize(
    ("name", "seconds", "values"),
    [
        ("response time (ms)", [0, 0, 1, 2, 3], [120, 740, 95, 210, 180]),
        ("time_total", [0, 0, 1, 2, 3], [0.12, 0.74, 0.095, 0.21, 0.18]),
        ("ms", [0, 0, 0, 1, 1, 1], [2, 18, 44, 3, 19, 45]),
    ],
)
def test_a_measured_time_is_no_part_of_the_clock(name, seconds, values):
    rows = (f"2025-07-06 14:00:0{s},{v}\n" for s, v in zip(seconds, values, strict=True))
    result = read(f"timestamp,{name}\n" + "".join(rows))
    assert result.time == [JULY + s for s in seconds]
    assert list(result.columns.values()) == [values]


def test_the_milliseconds_of_uneven_events_are():
    rows = [(0, 12), (0, 840), (1, 95), (4, 610)]
    result = read("time,ms,x\n" + "".join(f"2025-07-06 14:00:0{s},{ms},1\n" for s, ms in rows))
    assert result.time == pytest.approx([JULY + s + ms / 1000 for s, ms in rows], abs=1e-6)


def test_a_moment_that_stands_still_is_not_the_time():
    assert read("".join(f'{{"created_at":{JULY},"x":{n}}}\n' for n in range(3))).time == [0, 1, 2]


@every_way
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("room", ["12A", "12B", "14"]),
        ("well", ["1E3", "2A1", "1E4"]),
        ("Part No", ["10K", "22pF", "1N4148"]),
        ("network", ["4G", "5G", "3G"]),
        ("wind", ["180° S", "270° W", "225° SW"]),
        ("age", ["18-65", "<18", "18-65", ">65"]),
    ],
)
def test_codes_and_bearings_stay_as_written(how, name, cells):
    result = how(log(f"{name},x", *(f"{cell},1" for cell in cells)))
    assert (result.columns[name], result.units) == (cells, {})
    assert list(result.columns) == [name, "x"]


async def test_a_scripts_codes_do_too(feed):
    rows = [{"room": "12A", "part": "1E3", "wind": "270° W"}, {"room": "12B", "part": "2E5"}]
    for row in rows:
        feed.append(row)
    assert (await held(feed)).columns == {
        "room": ["12A", "12B"],
        "part": ["1E3", "2E5"],
        "wind": ["270° W", None],
    }


@pytest.mark.parametrize(
    ("name", "cells", "values", "unit"),
    [
        ("x", ["950", "1.2k", "3.4k"], [950, 1200, 3400], None),
        ("x", ["950", "1.2K"], [950, 1200], None),
        ("x", ["1.2G", "900M"], [1.2e9, 9e8], None),
        ("x (Ω)", ["4.7k", "1M"], [4700, 1e6], "Ω"),
        ("x", ["295K", "296", "297K"], [295, 296, 297], "K"),
        ("x", ["0", "0.1M", "0.5M"], ["0", "0.1M", "0.5M"], None),
        ("x", ["30s", "5m", "2h"], [30, 300, 7200], "s"),
        ("x", ["5m", "1h"], [5, 60], "min"),
        ("interval", ["5m", "15m"], [5, 15], "min"),
        ("contour interval", ["5m", "15m"], [5, 15], "m"),
    ],
)
def test_a_letter_is_read_by_the_company_that_it_keeps(name, cells, values, unit):
    result = read(log(name, *cells))
    assert list(result.columns.values()) == [values]
    assert next(iter(result.units.values()), None) == unit


def test_a_unit_that_is_lent_to_bare_numbers_is_told():
    assert "with no unit are taken as kW" in read(log("x", "950", "1.05 kW")).said


def test_minutes_in_the_time():
    assert read("time,x\n30s,1\n1m,2\n1m30s,3\n").time == [30, 60, 90]
    assert read("time,x\n5m,1\n10m,2\n").time == [300, 600]


SHORT = {"NO3": [1.2, 0.5, 100], "NO3 bound": [None, "<", ">"], "n": [950, 1200, 7]}


@every_way
def test_shorthand_is_plotted_and_nothing_of_it_is_lost(how):
    result = how(log("NO3 (mg/L),n", "1.2,950", "<0.5,1.2k", ">100,7"))
    assert result.columns == SHORT
    assert "only bounds" in result.said
    assert "end in k are times 1,000" in result.said


def test_a_bound_takes_the_place_of_no_column():
    assert read(log("x,x bound", "1,7", "<2,8")).columns["x bound"] == [7, 8]


async def test_a_scripts_shorthand_reads_alike(feed):
    for nitrate, n in (("1.2", "950"), ("<0.5", "1.2k"), (">100", "7")):
        feed.append({"NO3 (mg/L)": nitrate, "n": n})
    assert (await held(feed)).columns == SHORT


def test_a_big_files_shorthand_reads_as_a_small_ones(monkeypatch):
    text = log("x,y", *(f"{n}k,{n}" for n in range(1, 900)))
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    assert read(text).columns["x"] == list(range(1000, 900_000, 1000))


@every_way
def test_latencies_are_no_position(how):
    assert how(log("lat,long", "400,500", "420,510")).columns["lat"] == [400, 420]
    series = stored(how(log("lat (ms),long", "12,4")))
    assert (list(series.columns), series.units) == (["lat", "long"], {"lat": "ms"})
    assert not list(positions(stored(how(log("lat (ms),lon", "12,4")))))


@every_way
@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("Latitude (°S),Longitude (°W)", "33.91,70.65"),
        ("Lat (S),Lon (W)", "33.91,70.65"),
        ("lat (degrees_north),lon (degrees_west)", "-33.91,70.65"),
        ("lat (rad),lon (rad)", "-0.591841149,-1.233075117"),
        ("lat,lon", "-33.91,289.35"),
    ],
)
def test_a_heading_or_a_longitude_up_to_360_puts_the_marker_in_its_place(how, names, row):
    result = how(log(names, row))
    (place,) = positions(stored(result))
    assert (place.lat, place.lon) == pytest.approx((-33.91, -70.65), abs=1e-6)
    assert "no map will show" not in result.said


def test_a_status_and_a_wind_give_no_signs():
    result = read(log("lat,status,lon,wind", "46.1,S,7.4,W", "46.2,R,7.5,NW"))
    assert (result.columns["lat"], result.columns["lon"]) == ([46.1, 46.2], [7.4, 7.5])


@pytest.mark.parametrize("separator", ["\t", " "])
def test_an_inch_mark_is_kept(separator):
    result = read(log("size,x", '2",4', '3/4",5').replace(",", separator))
    assert result.columns == {"size": ['2"', '3/4"'], "x": [4, 5]}


def test_a_ditto_mark_swallows_no_reading():
    assert read('time\tsite\tx\n0\tHut\t4\n1\t"\t5\n2\tBay\t6\n').columns["x"] == [4, 5, 6]


def test_a_signals_strength_names_no_device():
    rows = ("good,20", "weak,21", "good,22", "good,23")
    assert "tells devices apart" not in read(log("signal,temp", *rows)).said
    assert "tells devices apart" in read(log("signal,value", *rows)).said


def test_a_message_that_mentions_time_is_no_line_of_names():
    result = read("time,a,b\n0,1,2\nERROR,time,sync\n1,3,4\n")
    assert (result.time, result.columns) == ([0, 1], {"a": [1, 3], "b": [2, 4]})


def test_two_hosts_in_one_syslog_are_kept_apart():
    lines = (f"Jul  6 14:00:0{n} pi{n % 2} sensor[1]: temp={n}\n" for n in range(4))
    assert read("".join(lines)).columns["temp"] == [0, None, 2, None]


@pytest.mark.parametrize("name", ["flight.tlog", "log001", "recording.dat", "wrong.ulg"])
async def test_a_source_reads_a_binary_file_as_adding_it_does(team, tmp_path, name):
    data = {
        "flight.tlog": lambda: b"".join(tlog(3)),
        "log001": lambda: ulog({"battery": ("float volts", "f", [(10**6, 11)])}),
        "recording.dat": lambda: mcap({"count": [{"n": 1}]}),
        "wrong.ulg": lambda: mcap({"count": [{"n": 1}]}),
    }[name]()
    (path := tmp_path / name).write_bytes(data)
    expected = await held(await team.add(path))
    feed = team.create("feed", "Source")
    await (await team.share(feed, str(path), {})).wait()
    assert expected.time
    assert await held(feed) == expected
    with pytest.raises(MusterError, match="Only lines of text"):
        async with shared(feed, path, tail="yes"):
            pass


@every_way
@pytest.mark.parametrize("name", ["version", "fw_ver", "Version no"])
def test_a_version_is_no_number(how, name):
    result = how(log(f"{name},x", "1.9,1.5", "1.10,1.50"))
    assert result.columns == {name: ["1.9", "1.10"], "x": [1.5, 1.5]}
    assert "kept as text" in result.said


def test_an_id_with_a_point_is_text_only_if_no_number_is_printed_so():
    text = log("task id,Mach number,id", "1.9,0.80,1.0", "1.10,0.85,2.25")
    assert read(text).columns == {
        "task id": ["1.9", "1.10"],
        "Mach number": [0.8, 0.85],
        "id": [1, 2.25],
    }
    assert read(text, numbers="all").columns["task id"] == [1.9, 1.1]


def test_a_key_gives_its_unit_as_a_heading_does():
    line = '{"t": 1, "temp (C)": 5, "motor[left]": 1, "phase[A]": 2, "phase[C]": 3, "a[0]": 4}\n'
    result = read(line * 2)
    assert list(result.columns) == ["temp", "motor[left]", "phase[A]", "phase[C]", "a[0]"]
    assert result.units == read("t,temp (C)\n1,5\n2,6\n").units == {"temp": "C"}

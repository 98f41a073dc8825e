"""Logs from real instruments and receivers, against answers worked out independently."""

import csv
import json
from datetime import UTC, datetime

import pytest

from plugins.feed.reading.formats import fits
from tests.plugins.feed.logs import read, stream

# File, rows, a column's name, its unit, its values, the first, their sum, and the first time.
LOGS = [
    ("teststand_pressure.csv", 11730, "value", "", 11730, 4044.718505859375, 23847681.0718, 8),
    (
        "teststand_thrust_noheader.csv",
        1921,
        "column 2",
        "",
        1921,
        2165.4839580656185,
        3966629.3757,
        8,
    ),
    ("rocket_altimeter_events.csv", 611, "altitude", "", 611, -5.391191e-05, 1338769.2601, 0),
    ("rocket_altusmetrum.csv", 2999, "altitude", "", 2999, 1319.67, 10688418.24, -0.3),
    ("rocket_gnss_time_backwards.csv", 444, "ALT", "", 444, 4583, 4629103, 0),
    (
        "ros_epoch_sparse.csv",
        563,
        "/turtle2/cmd_vel/angular/z",
        "",
        207,
        -1.286809,
        54.7816,
        "2014-03-31 19:24:48.886",
    ),
    ("weather_surfrad_spaces.dat", 398, "column 8", "", 398, 91.65, 51376.07, "2016-01-01 00:00"),
    ("gpl/arduino_sd_noheader.txt", 6000, "column 3", "", 6000, 22, 125986, "2021-05-27 16:23:42"),
    (
        "gpl/campbell_toa5_cr1000.dat",
        1151,
        "Temperature_Avg",
        "C",
        1151,
        -2.071,
        -865.835,
        "2019-05-26 12:00",
    ),
    (
        "gpl/hobo_semicolon_deccomma.txt",
        103,
        "Temp LGR",
        "°C",
        101,
        7.87,
        1278.999,
        "2023-10-09 05:00",
    ),
    ("gpl/hobo_title_ampm.csv", 49, "Temp", "°C", 49, 21.855, 789.187, "2019-11-05 13:00"),
    ("gpl/leybold_cassy_tab_deccomma.txt", 6609, "Weg", "m", 6609, -0.131, -13.21, 0),
    (
        "gpl/phyphox_cart_accel.csv",
        549,
        "Linear Acceleration x",
        "m/s^2",
        549,
        -0.223324096,
        -94.4917,
        0,
    ),
    (
        "gpl/picoscope_units_row.csv",
        7817,
        "Channel A",
        "V",
        7817,
        -0.00045778,
        43.4411,
        -0.00034927999,
    ),
    ("gpl/tomst_noheader.csv", 51, "column 4", "", 51, 25.375, 1450.4375, "2024-04-08 09:30"),
]
RECEIVERS = [
    "GPSmap-76S",
    "mt3339",
    "ublox-neo-m9n-nmea",
    "bu353s4",
    "foretrex-201",
    "haicom-305N",
    "gp-320fw-2019-04-06-overflow",
    "gp-320fw-2019-04-07-coldboot",
]


def piped(data):
    return stream(*(data[start : start + 65536] for start in range(0, len(data), 65536)))


@pytest.mark.parametrize("how", [read, piped])
@pytest.mark.parametrize("log", LOGS, ids=lambda log: log[0])
def test_a_sensor_log_gives_its_known_answers(corpus, log, how):
    file, rows, name, unit, count, first, total, start = log
    data = (corpus / "csv" / file).read_bytes()
    result = how(data)
    column = next(column for column in result.columns if column.startswith(name))
    values = [value for value in result.columns[column] if value is not None]
    assert (len(result.time), len(values), values[0]) == (rows, count, first)
    assert sum(values) == pytest.approx(total, abs=1e-3)
    assert result.units.get(column, "") == unit
    assert result.relative == (not isinstance(start, str))
    if not result.relative:
        start = datetime.fromisoformat(start).replace(tzinfo=UTC).timestamp()
    assert result.time[0] == pytest.approx(start, rel=1e-15)
    # The altimeter's last lines slip a column, which puts an event among its temperatures.
    troubles = [count for what, count in result.report.counts.items() if "missing" not in what]
    assert sum(troubles) == ("Drogue" in result.said) == ("altimeter" in file)
    assert fits(file, data[:65536]) >= 0.7


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log[0])
def test_a_sensor_log_has_the_same_values_as_a_file_and_through_a_pipe(corpus, log):
    data = (corpus / "csv" / log[0]).read_bytes()
    assert piped(data).columns == read(data).columns


def test_marks_for_missing_values_are_found_and_named(corpus):
    weather = read((corpus / "csv/weather_surfrad_spaces.dat").read_bytes())
    assert set(weather.columns["column 29"]) == {None}
    assert "-9999.9" in weather.said
    flight = read((corpus / "csv/rocket_altusmetrum.csv").read_bytes())
    assert set(flight.columns["hdop"]) == {None}
    assert flight.columns["altitude 2"][0] == 1390
    soil = read((corpus / "csv/gpl/tomst_noheader.csv").read_bytes(), missing="-200")
    assert set(soil.columns["column 5"]) == {None}


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_fixes_agree_with_gpsd(corpus, receiver):
    data = (corpus / f"nmea/{receiver}.log").read_bytes()
    lines = (corpus / f"nmea/{receiver}.log.chk").read_text(errors="replace").splitlines()
    reports = [json.loads(line) for line in lines if line.startswith('{"class":"TPV"')]
    fixes = [report for report in reports if report["mode"] >= 2 and "lat" in report]
    result = read(data)
    places = list(zip(result.columns["lat"], result.columns["lon"], strict=True))
    assert set(places) == {(fix["lat"], fix["lon"]) for fix in fixes}
    ours = {round(time, 3): place for time, place in zip(result.time, places, strict=True)}
    for fix in (fix for fix in fixes if "time" in fix):
        time = round(datetime.fromisoformat(fix["time"]).timestamp(), 3)
        assert ours[time] == (fix["lat"], fix["lon"])
    assert stream(*data.splitlines(keepends=True)).time == result.time
    assert fits(f"{receiver}.log", data[:65536]) == 0.9


def test_a_simulating_receiver_gives_its_place_once_and_says_so(corpus):
    result = read((corpus / "nmea/GPSmap-76S.log").read_bytes())
    assert len(result.time) == 1
    assert "1 simulated position" in result.said
    assert "simulator mode" in result.said


def test_bad_sentences_are_counted(corpus):
    result = read((corpus / "nmea/gp-320fw-2019-04-07-coldboot.log").read_bytes())
    assert "bad lines skipped" in result.said
    assert "wrong checksum" in result.said


async def test_the_feed_reader_is_chosen_for_every_receiver(corpus, team):
    for receiver in RECEIVERS:
        readers = await team.readers_for(corpus / f"nmea/{receiver}.log")
        assert readers[0].type == "feed"


async def test_every_log_becomes_a_feed_whose_csv_has_its_rows(corpus, team):
    for file, rows, name, _, count, _, total, _ in LOGS:
        feed = await team.add(corpus / "csv" / file)
        text = b"".join([part async for part in team.write(feed)]).decode()
        header, *table = csv.reader(text.splitlines())
        column = next(index for index, heading in enumerate(header) if heading.startswith(name))
        values = [float(row[column]) for row in table if row[column]]
        assert (feed.type, header[0], len(table), len(values)) == ("feed", "time", rows, count)
        assert sum(values) == pytest.approx(total, abs=1e-3)

"""Lines as they arrive from a device."""

import time
from datetime import UTC, datetime

import pynmeagps
import pytest

from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.stream import StreamReader
from tests.plugins.feed.logs import gather, read, stream


def sentence(body):
    return f"${body}*{pynmeagps.calc_checksum(body)}\r\n"


def rmc(clock, date="150324", status="A"):
    return sentence(f"GPRMC,{clock},{status},4830.0000,N,01115.0000,W,10.0,90.0,{date},,,A")


def gga(clock, quality=1):
    return sentence(f"GPGGA,{clock},4830.0000,N,01115.0000,W,{quality},08,1.1,59.9,M,23.7,M,,")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("temperature\n21.5\n", {"temperature": [21.5]}),
        ("time,state\n1,armed\n", {"state": ["armed"]}),
        ("Sensor v2.1 ready\r\na;b\r\n1,5;2\r\n", {"a": [1.5], "b": [2]}),
        ("x1,y1\n1,2\n", {"x1": [1], "y1": [2]}),
        ("3 4\n", {"column 1": [3], "column 2": [4]}),
        ('{"a": 1}\n', {"a": [1]}),
        ('{"state": "armed"}\n', {"state": ["armed"]}),
        ("a:1\tb:2\r", {"a": [1], "b": [2]}),
        (">speed:4\n", {"speed": [4]}),
        ("Air temp: 21.5 °C, Humidity: 40%\n", {"Air temp": [21.5], "Humidity": [40]}),
    ],
)
def test_the_first_reading_comes_out_as_its_line_ends(text, columns):
    reader = StreamReader(ParseContext({}, live=True))
    pieces = [piece for byte in text.encode() for piece in reader.read([bytes([byte])])]
    assert gather(pieces).columns == columns


def test_rows_with_no_time_get_this_laptops():
    before = time.time()
    result = stream("a\n1\n2\n")
    assert not result.relative
    assert before - 1 < result.time[0] < result.time[1] < time.time() + 1


def test_noise_is_counted_and_the_names_outlast_it():
    result = stream(
        "time,a,b\n", "1,2,3\n", b"\xff\x00\xfe\n", "7,7,7,7\n" * 4, "time,a,b\n", "2,4,5"
    )
    assert (result.time, result.columns) == ([1, 2], {"a": [2, 4], "b": [3, 5]})
    assert "5 bad lines skipped" in result.said


def test_a_sender_that_starts_again_with_other_columns_is_followed():
    result = stream("time,a\n1,2\n", "time,a,b\n", "2,3,4\n", "time,c,d\n", "3,5,6\n")
    assert result.columns == {
        "a": [2, 3, None],
        "b": [None, 4, None],
        "c": [None, None, 5],
        "d": [None, None, 6],
    }
    assert not result.report.counts


@pytest.mark.parametrize("first", ["5,3\n", "Firmware: 2\n", "Booting 3...\n"])
def test_a_misleading_first_line_does_not_spoil_the_rest(first):
    result = stream(first, *["1,2,3\n"] * 5)
    assert result.columns["column 3"][-5:] == [3] * 5


def test_a_line_cut_by_a_drop_is_not_joined_to_the_next():
    report = ParseContext({}, live=True)
    reader = StreamReader(report)
    reader.read([b"a\n1\n12"])
    reader.interrupt()
    assert gather(reader.read([b"34\n"])).columns == {"a": [34]}
    assert report.totals() == ["1 bad line skipped"]


def test_an_endless_line_is_refused_once_and_not_kept():
    result = stream("a\n1\n", *["9" * 50_000] * 20, "\n2\n")
    assert result.columns == {"a": [1, 2]}
    assert result.report.totals() == ["1 bad line skipped"]


def test_a_pipe_in_utf_16():
    assert stream("a\r\n1\r\n".encode("utf-16")).columns == {"a": [1]}


def test_a_fix_comes_out_with_its_last_sentence_and_none_before_the_first():
    reader = StreamReader(ParseContext({}, live=True))
    assert gather(reader.read([(gga("115959", 0) + rmc("115959", status="V")).encode()])).time == []
    result = gather(reader.read([(gga("120000") + rmc("120000")).encode()]))
    assert result.time == [datetime(2024, 3, 15, 12, tzinfo=UTC).timestamp()]
    first = {name: values[0] for name, values in result.columns.items()}
    assert first == {
        "lat": 48.5,
        "lon": -11.25,
        "altitude": 59.9,
        "speed": 5.144,
        "course": 90,
        "satellites": 8,
        "hdop": 1.1,
    }


def test_fixes_carry_on_over_midnight_and_a_week_rollover():
    result = read(rmc("235958", "060419") + gga("000000") + rmc("000002", "220899"))
    assert [time - result.time[0] for time in result.time] == [0, 2, 4]
    assert "rolled over" in result.said


def test_a_receiver_that_never_gives_a_date():
    lines = [gga(f"12000{second}") for second in range(5)]
    assert read("".join(lines)).time == [43200 + second for second in range(5)]
    assert abs(stream(*lines).time[0] - time.time()) <= 43_300

"""Datagrams and MQTT messages: each gives rows, or is counted."""

import pytest

from tests.plugins.feed.logs import messages
from tests.plugins.feed.test_stream import gga, rmc


@pytest.mark.parametrize(
    ("sent", "columns"),
    [
        (["OPEN", "CLOSED", '"ajar"'], {"column 1": ["OPEN", "CLOSED", "ajar"]}),
        (["20", "unavailable", "true", "False"], {"column 1": [20, "unavailable", 1, 0]}),
        (["door is open", "ERR42"], {"column 1": ["door is open", "ERR42"]}),
        (["21.5 °C"], {"column 1": [21.5]}),
        (["door=open", "x=1"], {"door": ["open", None], "x": [None, 1]}),
        (['{"a":\n1}', '{\n  "a": 2\n}', '{"a":3}\n{"a":4}'], {"a": [1, 2, 3, 4]}),
        (["[1, 2]"], {"column 1": [1], "column 2": [2]}),
        (["3 4"], {"column 1": [3], "column 2": [4]}),
        (
            ["1,2", "1,2,3", "4,5,6", "7,8"],
            {"column 1": [1, 1, 4, 7], "column 2": [2, 2, 5, 8], "column 3": [None, 3, 6, None]},
        ),
        (["a,b\n1,2", "3,4", "a,b\n5,6"], {"a": [1, 3, 5], "b": [2, 4, 6]}),
        (["depth\n21.5", "22"], {"depth": [21.5, 22]}),
        (['{"t":1,"temp":20}', '{"hum":40}'], {"temp": [20, None], "hum": [None, 40]}),
        (["temp:1 °C".encode("cp1252"), b"temp:2 \xc2\xb0C\0"], {"temp": [1, 2]}),
    ],
)
def test_a_message_is_read_by_itself(sent, columns):
    result = messages(*sent)
    assert (result.columns, result.report.totals()) == (columns, [])


def test_names_sent_alone_are_counted_and_name_what_follows():
    result = messages("time,a,b", "1,2,3", "2,4,5", "time,c", "3,6")
    assert result.time == [1, 2, 3]
    assert result.columns == {"a": [2, 4, None], "b": [3, 5, None], "c": [None, None, 6]}
    assert result.report.totals() == ["2 lines with no readings"]


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "{}",
        "[]",
        "[",
        ",",
        '{"a":',
        b"\x01\x02\x03",
        "1," * 2000,
        "# hello",
        "$GPRMC,1",
        "x" * 70_000,
    ],
    ids=range(11),
)
def test_a_message_that_gives_no_row_is_counted_and_stops_nothing(bad):
    result = messages("x:1", bad, "x:2")
    assert (result.columns, result.report.counts.total()) == ({"x": [1, 2]}, 1)


def test_each_shape_of_message_keeps_its_own_time():
    result = messages(
        '{"hum":40}', '{"ts":1710504000,"temp":20}', '{"time":"2024-03-15T13:00Z","x":1}'
    )
    assert result.time[1:] == [1710504000, 1710507600]
    assert list(result.columns) == ["hum", "temp", "x"]


def test_a_message_without_the_chosen_time_column_stops_nothing():
    result = messages('{"hum":40}', '{"clock":5,"temp":20}', time="clock")
    assert (result.time[1], result.columns["hum"]) == (5, [40, None])
    assert "no column “clock”" in result.said


def test_a_lone_value_takes_the_given_name_and_decimal_mark():
    result = messages("21,5", names="temp (°C)", decimal="comma")
    assert (result.columns, result.units) == ({"temp": [21.5]}, {"temp": "°C"})


def test_a_fix_may_span_messages():
    assert messages(gga("120000"), rmc("120000")).columns["lat"] == [48.5]

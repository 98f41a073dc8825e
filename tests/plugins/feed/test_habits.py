"""The habits of instruments, terminals and scripts read the same from a file and line by line."""

import pytest

from plugins.feed.reading.formats import fits
from tests.plugins.feed.logs import read, stream

NOON = 1_710_504_000  # 15 March 2024, UTC
BOTH = {"temp": [21.5, 22.5], "hum": [40, 40]}


def trickled(text):
    return stream(*text.splitlines(keepends=True))


@pytest.mark.parametrize("how", [read, stream, trickled])
@pytest.mark.parametrize(
    ("header", "row", "start"),
    [
        ("", "12:00:0{s}.000 -> temp:{v},hum:40", 43_200),
        ("11:59:59.000 -> temp,hum\n", "12:00:0{s}.000 -> {v},40", 43_200),
        ("", "2024-03-15 12:00:0{s} temp={v} hum=40", NOON),
        ("", '[2024-03-15 12:00:0{s}] {{"temp": {v}, "hum": 40}}', NOON),
        ("timestamp temp hum\n", "2024-03-15 12:00:0{s} {v} 40", NOON),
        ("Elapsed time   temp   hum\n", "{s}.0   {v}   40", 0),
        ("time,temp,hum\n", "03/15/2024 12:00:0{s}:000,{v},40", NOON),
        ("time,temp,hum\n", "2024031512000{s},{v},40", NOON),
        ("time,temp,hum\n", "2024-03-15 13:00:0{s} CET,{v},40", NOON),
        ("X_Value\ttemp\thum\tComment\n", "{s}.000\t{v}\t40", 0),
        ('"time" "temp" "hum"\n', '"1" {s} {v} 40', 0),
    ],
)
def test_times_and_names_land_on_the_right_columns(header, row, start, how):
    result = how(header + "\n".join(row.format(s=s, v=21.5 + s) for s in (0, 1)))
    assert result.time == [start, start + 1]
    assert {name: result.columns[name] for name in BOTH} == BOTH


@pytest.mark.parametrize("how", [read, stream, trickled])
def test_rows_with_text_and_no_number_are_kept(how):
    result = how("state,thrust\nidle,\nburn,3\nidle,\n")
    assert result.columns == {"state": ["idle", "burn", "idle"], "thrust": [None, 3, None]}


def test_a_saved_serial_monitor_is_taken_for_a_log():
    assert fits("monitor.txt", b"12:00:01.123 -> temp:21.5,hum:40\n" * 5) >= 0.7


def test_a_quoted_cell_may_span_lines_of_a_stream():
    assert trickled('time,s\n1,a\n2,"x\ny"\n3,z\n').columns == {"s": ["a", "x\ny", "z"]}


def test_live_rows_that_leave_out_their_last_cells_are_kept():
    result = trickled("time,a,note\n" + "".join(f"{i},5\n" for i in range(510)))
    assert result.time == list(range(510))


def test_a_t_that_wanders_is_a_reading():
    assert read("t,h\n21.5,40\n21.4,41\n21.5,40\n21.3,40\n").columns["t"][-1] == 21.3


def test_too_few_names_are_pointed_out():
    assert "2 names for 3 columns" in read("time,a\n1,2,3\n2,3,4\n").said

"""What firmware, loggers and bad cables put around readings."""

from datetime import UTC, date, datetime, timedelta

import pytest

from plugins.feed.reading import logfile
from plugins.feed.reading.dates import latest_date
from plugins.feed.reading.formats import fits
from tests.plugins.feed.logs import read, stream
from tests.plugins.feed.test_values import every_way, trickled

NOON = 1_710_504_000  # 15 March 2024, UTC


def two_lines(form):
    return "".join(form.format(s=s, v=21.5 + s) + "\n" for s in (0, 1))


@every_way
@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("\x1b[1;33mW (1{s}000) my rig: temp={v} hum=40\x1b[0m", 10),
        ("[  1{s}000][I][main.cpp:12] loop(): temp: {v}, hum: 40", 10),
        ("[00:00:0{s}.000,000] <inf> rig: got sample temp={v} hum=40", 0),
        ("[   1{s}.000000] bme280: temp={v} hum=40", 10),
        ("[INFO] [171050400{s}.000] [rig]: temp={v} hum=40", NOON),
        ("2024-03-15 12:00:0{s},000 INFO temp={v} hum=40", NOON),
        ("2024-03-15 12:00:0{s},000 - rig - INFO - temp={v} hum=40", NOON),
        ('2024-03-15T13:00:0{s}+01:00 [INFO] {{"temp": {v}, "hum": 40}}', NOON),
        ("INFO:root:t={s} temp={v} hum=40", 0),
        ("t:\t{s}\ttemp:\t{v}\thum:  40", 0),
        ("t {s} temp {v} hum 40", 0),
        ("\x02t={s},temp={v},hum=40\x03", 0),
        ("<t:{s},temp:{v},hum:40>", 0),
    ],
)
def test_readings_are_found_in_a_log(how, form, start):
    result = how(two_lines(form))
    assert result.time == [start, start + 1]
    assert result.columns == {"temp": [21.5, 22.5], "hum": [40, 40]}
    assert fits("rig.log", two_lines(form).encode() * 2) >= 0.7


@every_way
@pytest.mark.parametrize(
    "form",
    [
        *("({v}, -3, 7)", "[{v}, -3, 7]", "<{v},-3,7>", "/*{v},-3,7*/", "{{{v},-3,7}}"),
        *("${v} -3 7;", "b'{v},-3,7\\r\\n'", "{v},-3,7;", "accel: {v}, -3, 7", "x={v} x=-3 x=7"),
        "Tank 1:{v} Tank 2:-3 Tank 3:7",
    ],
)
def test_each_value_of_a_packet_is_a_number(how, form):
    result = how(two_lines(form), time="none")
    assert list(result.columns.values()) == [[21.5, 22.5], [-3, -3], [7, 7]]


@every_way
def test_two_parts_of_a_program_that_use_one_name_are_kept_apart(how):
    result = how("I (1) inlet: temp=10\nI (2) boot: stage 2 of 3\nI (3) outlet: temp=80\n")
    assert result.columns == {"temp": [10, None], "outlet/temp": [None, 80]}
    assert result.report.totals() == ["1 log message passed over"]


@every_way
def test_a_line_may_hold_several_timed_points(how):
    result = how(">flow:1000:1.5;1500:2.5§L/min|np\n")
    assert (result.time, result.columns) == ([1, 1.5], {"flow": [1.5, 2.5]})
    assert result.units == {"flow": "L/min"}


@every_way
def test_words_under_a_line_of_names_are_no_labels(how):
    result = how("team,size,area,km\nAlpha,4,North,2\nAlpha,5,North,3\n")
    assert list(result.columns) == ["team", "size", "area", "km"]


@pytest.mark.parametrize("how", [read, stream, trickled])
@pytest.mark.parametrize(
    "damaged",
    [
        "\x002,20\n3,30\n",
        "2,2\x010\n3,30\n",
        "2,20\x7f\n3,30\n",
        "2,20" + "\x00" * 500 + "3,30\n",
        "2,20\n3,30\n\x1a",
    ],
    ids=range(5),
)
def test_stray_control_bytes_lose_no_row(how, damaged):
    result = how("time,x\n1,10\n" + damaged)
    assert (result.time, result.columns) == ([1, 2, 3], {"x": [10, 20, 30]})
    assert result.report.totals() == ["1 line with stray control bytes"]
    assert fits("log.csv", f"time,x\n1,10\n{damaged}".encode()) >= 0.7


def test_a_stray_byte_far_down_a_big_file_loses_no_row(monkeypatch):
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    rows = ["\0" * 9 * (row == 700) + f"{row},ok{chr(7) * (row == 90)},5" for row in range(999)]
    result = read("time,state,x\n" + "\n".join(rows))
    assert (result.time, set(result.columns["state"])) == (list(range(999)), {"ok"})
    assert result.report.totals() == ["2 lines with stray control bytes"]


@every_way
def test_a_control_byte_may_be_the_separator(how):
    assert how("a\x01b\n1\x012\n", delimiter="\x01").columns == {"a": [1], "b": [2]}


def test_a_file_full_of_control_bytes_is_no_log():
    assert fits("a.txt", bytes(range(256)) * 4) == 0


@every_way
def test_a_syslog_keeps_its_dates(how):
    days = [datetime.now(UTC).replace(microsecond=0) - timedelta(days=n) for n in (40, 37, 3)]
    text = "".join(f"{d:%b} {d.day:2} {d:%X} pi rig[12]: temp=21.5 *C hum=40\n" for d in days)
    result = how(text)
    assert result.time == [day.timestamp() for day in days]
    assert result.columns == {"temp": [21.5] * 3, "hum": [40] * 3}
    assert "name no year" in result.said
    assert fits("rig.log", text.encode()) >= 0.7


def test_a_date_with_no_year_is_the_last_there_has_been():
    days = ("Dec 31", "Jan  2", "Feb 29", "Foo 12")
    found = [latest_date(day, date(2027, 1, 1)) for day in days]
    assert found == ["2026-12-31", "2027-01-02", "2024-02-29", ""]

"""Which columns tell the time, and how."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from plugins.feed.names import coordinates
from plugins.feed.reading import logfile
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.stream import StreamReader
from tests.plugins.feed.logs import gather, messages, read, stream

MISREAD = Path(__file__).parents[2] / "data" / "misread"
TWO = datetime(2025, 7, 6, 14, tzinfo=UTC).timestamp()


def sample(name):
    return (MISREAD / name).read_text()


def channel(result, name):
    pairs = zip(result.time, result.columns[name], strict=True)
    return [(time, value) for time, value in pairs if value is not None]


def after(result, start=TWO):
    assert not result.relative
    return [round(time - start, 6) for time in result.time]


def both(text, **options):
    """What a file gives, which its guesses must give again when they are chosen."""
    result = read(text, **options)
    again = read(text, **result.report.guesses)
    assert (again.time, again.columns) == (result.time, result.columns)
    return result


@pytest.mark.parametrize("reader", [both, stream])
def test_each_channel_takes_the_time_before_it(reader):
    result = reader(sample("time-per-channel.csv"))
    assert list(result.columns) == ["Thrust", "Pressure"]
    assert channel(result, "Thrust") == [(n / 10, 40.5 + n) for n in range(6)]
    assert channel(result, "Pressure") == [(2 * n, 7.5 + n) for n in range(6)]
    assert "--time 1" in result.said
    assert "backwards" not in result.said


def test_each_time_may_follow_its_channel():
    result = both("a,Time,b,Time\n1,0,5,0\n2,1,6,3\n")
    assert (channel(result, "a"), channel(result, "b")) == ([(0, 1), (1, 2)], [(0, 5), (3, 6)])


def test_events_of_the_last_century_are_not_microseconds():
    times = [800_000_000, 800_005_001, 800_090_007, 800_092_000]
    assert read("time,x\n" + "".join(f"{time},1\n" for time in times)).time == times


def test_channels_can_be_given_one_time():
    assert len(read(sample("time-per-channel.csv"), time="1").time) == 6


@pytest.mark.parametrize("names", ["t1,a,t2,b", "Time A (s),a,Time B (s),b", "x_time,a,y_time,b"])
def test_one_channel_may_end_before_another(names):
    result = read(
        f"{names}\n0,1,0,5\n1,2,3,6\n2,3,,\n3,4,,\n".replace("t1", "t_1").replace("t2", "t_2")
    )
    assert channel(result, "a") == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert channel(result, "b") == [(0, 5), (3, 6)]
    assert not result.report.counts


@pytest.mark.parametrize("reader", [both, stream])
def test_a_later_line_of_names_holds_for_the_rows_under_it(reader):
    result = reader(sample("second-header.csv"))
    assert channel(result, "battery") == [(0, 80), (1, 79), (2, 78)]
    assert channel(result, "height") == [(n, 900 + n) for n in range(6)]


@pytest.mark.parametrize("rows", [(2, 900), (900, 2), (900, 3000)])
@pytest.mark.parametrize("second", ["time,b,a\n", "time,b,a\ns,V,V\n"])
def test_names_may_change_anywhere_and_change_back(monkeypatch, rows, second):
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 500)
    first = "time,a\n" + "".join(f"{n},1\n" for n in range(rows[0]))
    middle = second + "".join(f"{n},2,1\n" for n in range(rows[0], sum(rows)))
    result = read(f"{first}{middle}time,a\n{sum(rows)},1\n")
    assert channel(result, "a") == [(n, 1) for n in range(sum(rows) + 1)]
    assert channel(result, "b") == [(n, 2) for n in range(rows[0], sum(rows))]


def test_a_message_among_the_rows_is_not_names():
    result = read("time,a,b\n0,1,2\n1,1,2\nlow battery,sleeping,now\n2,1,2\ntime,out\n")
    assert result.columns == {"a": [1, 1, 1], "b": [2, 2, 2]}
    assert "2 bad lines skipped" in result.said


def test_a_lone_rising_value_is_a_reading():
    text = sample("lone-rising-value.txt")
    result = read(text)
    assert result.columns == read(text.replace(",", "")).columns
    assert result.columns == {"column 1": [100, 101, 102, 103, 104, 105]}


@pytest.mark.parametrize("reader", [both, stream, lambda text: messages(*text.splitlines())])
def test_seconds_and_nanoseconds(reader):
    result = reader(sample("sec-nanosec.jsonl"))
    assert after(result) == [0, 0.25, 0.5, 0.75, 1, 1.25]
    assert list(result.columns) == ["header/frame_id", "range"]


def test_a_count_places_rows_between_the_ticks_of_a_clock():
    result = both(sample("coarse-and-fine-time.csv"))
    assert after(result) == [round(0.2 * n, 1) for n in range(8)]
    assert list(result.columns) == ["latitude", "longitude", "height"]


@pytest.mark.parametrize(
    ("names", "rows", "times"),
    [
        ("tv_usec,tv_sec", ["0,1751810400", "500000,1751810400"], [0, 0.5]),
        ("Date,Time,ms", ["2025/7/6,14:00:00,0", "2025/7/6,14:00:00,100"], [0, 0.1]),
        ("year,month,day,hour,min,sec,ms", ["2025,7,6,14,0,0,0", "2025,7,6,14,0,0,5"], [0, 0.005]),
        (
            "millis,datetime",
            [f"{7300 + 400 * n},2025-07-06 14:00:0{(6 + 4 * n) // 10}" for n in range(4)],
            [0.6, 1, 1.4, 1.8],
        ),
        ("DATE,TIME", ["250706,140000", "250706,140100"], [0, 60]),
        ("Date,UTC", ["060725,140000.5", "060725,140100.0"], [0.5, 60]),
        ("date,time", ["20250706,140000", "20250707,10"], [0, 36010]),
        ("date,time", ["2025-07-06,140000", "2025-07-06,140010"], [0, 10]),
        ("date,time", ["2025-07-06,1400", "2025-07-06,1415"], [0, 900]),
        ("date", ["20250706", "20250707"], [-50400, 36000]),
        ("created_at", ["1751810400", "1751810401"], [0, 1]),
        ("time", ["Sun Jul 06 07:00:00 PDT 2025"], [0]),
        ("time", ["Sun Jul  6 16:00:00 +0200 2025"], [0]),
        ("time", ["Sun Jul 06 2025 07:00:00 GMT-0700 (Pacific Daylight Time)"], [0]),
        ("time", ["06/Jul/2025:14:00:00 +0000"], [0]),
        ("Time (PDT)", ["2025-07-06 07:00"], [0]),
        ("time_CEST", ["2025-07-06 16:00"], [0]),
        ("Time (Europe/Prague)", ["2025-07-06 16:00"], [0]),
        ("Time (America/Los_Angeles)", ["2025-07-06 07:00"], [0]),
        ("Time +05:30", ["2025-07-06 19:30"], [0]),
        ("Date,Time [UTC+2]", ["2025-07-06,16:00"], [0]),
    ],
)
def test_forms_of_time(names, rows, times):
    result = both(f"{names},x\n" + "".join(f"{row},7\n" for row in rows))
    assert (after(result), result.columns) == (times, {"x": [7] * len(rows)})


def test_a_date_of_six_digits_can_be_read_the_other_way():
    text = "date,time,x\n250706,140000,1\n"
    assert "--dates day-first" in read(text).said
    assert after(
        read(text, dates="day-first"), datetime(2006, 7, 25, 14, tzinfo=UTC).timestamp()
    ) == [0]


def test_seconds_beside_a_date_are_not_a_time_of_day():
    assert read("Date,Time,x\n2025/07/01,0,1\n2025/07/01,10,2\n").time == [0, 10]


def test_two_durations_are_not_a_time_for_each_channel():
    result = read("lap time,place,total time,speed\n60,1,60,3\n61,1,121,3\n")
    assert (result.time, len(result.columns)) == ([0, 1], 4)


def test_milliseconds_that_are_a_reading_stay_one():
    result = read("time,ms\n2025-07-06 14:00:00,23\n2025-07-06 14:00:01,25\n")
    assert (after(result), result.columns) == ([0, 1], {"ms": [23, 25]})


def test_a_stamp_that_never_moves_is_not_the_time():
    text = sample("stale-last-seen.jsonl")
    assert read(text).time == list(range(6))
    assert "“last_seen” is the same in every row" in read(text).said
    live = messages(*text.splitlines())
    assert min(live.time) > datetime.now(UTC).timestamp() - 600
    assert len(live.columns["last_seen"]) == 6


def test_times_that_a_spreadsheet_rounded_get_a_warning():
    said = read(sample("rounded-epoch.csv")).said
    assert "Every row has the same time" in said
    assert "lost their last digits" in said


@pytest.mark.parametrize(
    ("first", "step", "seconds", "doubt"),
    [
        (81_250_000, 200_000, 0.2, True),
        (700_000_000, 4000, 0.004, True),
        (0, 250, 250, True),
        (2_000_000, 3600, 3600, False),
        (1_751_810_400, 5000, 5000, False),
    ],
)
def test_a_bare_count_is_judged_by_its_size(first, step, seconds, doubt):
    result = both("timestamp,x\n" + "".join(f"{first + n * step},1\n" for n in range(4)))
    assert result.time[1] - result.time[0] == pytest.approx(seconds)
    assert ("--time-unit" in result.said) == doubt


def test_each_time_keeps_its_own_unit():
    assert both("time,x\n-1.0 us,1\n-500 ns,2\n0 s,3\n2ms,4\n").time == [-1e-6, -5e-7, 0, 2e-3]


def test_days_are_timed_by_their_date_and_not_by_their_peak():
    result = both(sample("daily-peak.csv"))
    assert after(result, datetime(2025, 7, 1, tzinfo=UTC).timestamp()) == [
        86400 * n for n in range(6)
    ]
    assert result.columns["Time of max"][3] is None


def test_the_hour_that_comes_twice():
    text, start = sample("autumn-hour.csv"), datetime(2025, 10, 25, 23, 30, tzinfo=UTC).timestamp()
    names, *rows = text.splitlines(True)
    expected = [1800 * n for n in range(6)]
    assert after(read(text, zone="Europe/Prague"), start) == expected
    assert after(stream(names, *rows, zone="Europe/Prague"), start) == expected
    assert after(read("".join([names, *rows[::-1]]), zone="Europe/Prague"), start) == expected[::-1]
    hourly = "time,x\n" + "".join(f"2025-10-26 0{hour}:00,1\n" for hour in (0, 1, 2, 2, 3))
    assert after(read(hourly, zone="Europe/Prague"), start - 5400) == [3600 * n for n in range(5)]


@pytest.mark.parametrize("reader", [both, lambda text: messages(*text.splitlines())])
def test_a_phone_tracker_is_timed_by_its_fixes(reader):
    assert after(reader(sample("phone-tracker.jsonl"))) == [30 * n for n in range(6)]


def arriving(*lines_and_times, **options):
    context = ParseContext(options, live=True)
    now = []
    context.wall_s = lambda: now[-1]
    reader, pieces = StreamReader(context), []
    for line, seconds in lines_and_times:
        now.append(TWO + seconds)
        pieces += reader.read([f"{line}\n".encode()])
    return gather(pieces, context)


def test_a_live_device_that_is_whole_hours_out_gets_a_warning():
    sent = ('{"time": "2025-07-06 07:00:00", "x": 1}', 3)
    assert "7 hours behind" in arriving(sent).said
    assert "--zone UTC-07:00" in arriving(sent).said
    cured = arriving(sent, zone="UTC-07:00")
    assert after(cured) == [0]
    assert "behind" not in cured.said + arriving((sent[0], 1000)).said


def test_a_live_clock_that_stands_still_gives_way_to_arrival():
    result = arriving(*(('{"time": "2025-07-06 14:00:00", "x": 1}', at) for at in (0, 100, 200)))
    assert after(result) == [0, 100, 200]
    assert "stands still" in result.said


FLIGHTS = {
    "Airdata": (
        "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),message\n",
        lambda n: f"{100 + 500 * n},2025-07-06 14:00:0{n // 2},46.1,-114.2,{n},\n",
    ),
    "Litchi": (
        "latitude,longitude,time(millisecond),datetime(local),datetime(utc),home_latitude\n",
        lambda n: (
            f"46.1,-114.2,{500 * n},2025-07-06 08:00:{n / 2:06.3f},"
            f"2025-07-06 14:00:{n / 2:06.3f},46\n"
        ),
    ),
    "DJI": (
        "sep=,\nCUSTOM.date [local],CUSTOM.updateTime [local],OSD.flyTime,OSD.flyTime [s],"
        "OSD.latitude,OSD.longitude,HOME.latitude,HOME.longitude,APP.tip\n",
        lambda n: f"7/6/2025,8:00:{n / 2:05.2f} AM,0m {n / 2}s,{n / 2},46.1,-114.2,46,-114,\n",
    ),
    "DatCon": (
        "Tick#,offsetTime,GPS:Long,GPS:Lat,GPS:dateTimeStamp\n",
        lambda n: f"{9000 + n},{n / 2 - 3},-114.2,46.1,2025-07-06T14:00:0{n // 2}Z\n",
    ),
}


@pytest.mark.parametrize("maker", FLIGHTS)
def test_flight_logs(maker):
    names, row = FLIGHTS[maker]
    result = both(
        names + "".join(map(row, range(6))), **{"zone": "-06:00"} if maker == "DJI" else {}
    )
    assert after(result) == [n / 2 for n in range(6)]
    position = {axis: result.columns[name] for name, axis in coordinates(result.columns).items()}
    assert position == {"lat": [46.1] * 6, "lon": [-114.2] * 6}
    assert not result.report.counts

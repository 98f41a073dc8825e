"""Log files as instruments and people save them."""

import random
from datetime import UTC, datetime

import pytest

from live_objects import MusterError
from plugins.feed import limits
from plugins.feed.reading import clean, logfile
from plugins.feed.reading.formats import fits
from tests.plugins.feed.logs import read

NOON = datetime(2024, 3, 15, 12, tzinfo=UTC).timestamp()
PLAIN = "time,temp (°C),load\n0.5,21.5,1013.25\n1.5,-2.25,998.5\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace("\n", ",\n") + ",,,\n\n",
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", " | "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", " ").replace(".", ","),
        PLAIN.replace("(°C)", "[°C]").replace("-", "−"),
        PLAIN.replace("(°C)", "（°C）"),
        PLAIN.replace("1013.25", '"1,013.25"'),
        PLAIN.replace(",", ";").replace(".", ",").replace("1013", "1.013"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.encode("cp1252"),
        "sep=,\nBench run 7,,\nSerial,1234\nRate: 1 Hz\n\n" + PLAIN,
        "# a logger\n# " + PLAIN,
        "time,temp,load\ns,°C,\n0.5,21.5,1013.25\n1.5,-2.25,998.5",
        "load,temp / °C,t_ms\n1013.25,21.5,500\n998.5,-2.25,1500",
        "time,temp,load\n0.5,21.5 °C,1013.25\n1.5,-2.25 °C,998.5\n",
        '"time","temp (°C)","load"\n"0.5","21.5","1013.25"\n"1.5","-2.25","998.5"\n',
        "time:0.5,temp:21.5 °C,load:1013.25\ntime:1.5,temp:-2.25 °C,load:998.5\n",
        "t=0.5 temp=21.5°C load=1013.25\nt=1.5 temp=-2.25°C load=998.5\n",
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(text):
    result = read(text)
    assert (result.time, result.relative) == ([0.5, 1.5], True)
    assert result.columns == {"temp": [21.5, -2.25], "load": [1013.25, 998.5]}
    assert result.units["temp"] == "°C"
    assert not result.report.counts
    assert read(text, **result.report.guesses).columns == result.columns


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("time", "2024-03-15T12:00:00Z"),
        ("time", "2024-03-15T13:30:00.000+01:30"),
        ("when", "2024-03-15 12:00"),
        ("time", "20240315T120000"),
        ("time", "15/03/2024 12:00:00"),
        ("time", "3/15/24 12:00:00 PM"),
        ("time", "15.Mär.2024 12:0:0"),
        ("time", "Fri Mar 15 12:00:00 2024"),
        ("Date Time GMT-05:00", "2024-03-15 07:00:00"),
        ("date,time", "15.03.2024,12:00:00"),
        ("year,month,day,hour,min", "2024,3,15,12,0"),
        ("timestamp", f"{NOON}"),
        ("timestamp", f"{NOON:.0f}000"),
        ("timestamp", f"{NOON:.0f}000000"),
        ("timestamp", f"{NOON:.0f}000000000"),
        ("Date", "45366.5"),
    ],
)
def test_every_form_of_time(heading, cell):
    result = read(f"level,{heading}\n7,{cell}\n")
    assert (result.time, result.relative, result.columns) == ([NOON], False, {"level": [7]})


def test_columns_that_differ_only_in_brackets_keep_them():
    assert list(read("time,a[x],a[y],b,b\n1,2,3,4,5\n").columns) == ["a (x)", "a (y)", "b", "b 2"]


def test_a_zone_follows_daylight_saving():
    result = read("time,x\n2024-03-15 13:00,1\n2024-04-15 14:00,2\n", zone="Europe/Prague")
    assert result.time == [NOON, NOON + 31 * 86400]


def test_a_time_of_day_counts_on_past_midnight():
    assert read("time,x\n23:59:59,1\n00:00:01,2\n").time == [86399, 86401]


def test_rows_with_no_time_are_numbered():
    result = read("rise time,height\n5,1\n3,2\n")
    assert (result.time, result.columns["rise time"]) == ([0, 1], [5, 3])
    assert "--time" in result.said


def test_an_ambiguous_date_is_shown_and_can_be_changed():
    text = "time,x\n03/04/2024 10:00,1\n03/05/2024 10:00,2\n"
    guessed, changed = read(text), read(text, dates="day-first")
    assert guessed.time[1] - guessed.time[0] == 86400
    assert guessed.report.guesses["dates"] == "month-first"
    assert "ambiguous" in guessed.said
    assert changed.time[1] - changed.time[0] == 30 * 86400
    assert "ambiguous" not in changed.said


def test_a_thirteenth_far_down_the_file_settles_the_date_order():
    rows = [f"{1 + row // 400:02}/03/2024 10:00,{row}" for row in range(6000)]
    result = read("time,x\n" + "\n".join(rows))
    assert (len(result.time), result.report.guesses["dates"]) == (6000, "day-first")
    assert "ambiguous" not in result.said


def test_an_ambiguous_decimal_mark_is_named():
    text = "time;x\n1;1,250\n2;1,500\n"
    assert "“1,250” in “x” is ambiguous" in read(text).said
    assert read(text, decimal="point").columns["x"] == [1250, 1500]


def test_time_that_steps_back_keeps_every_row_with_a_notice():
    result = read("time,x\n0,1\n0.2,2\n-0.7,3\n")
    assert result.time == [0, 0.2, -0.7]
    assert "backwards 1 time, first at row 3" in result.said


def test_each_thing_that_cannot_be_read_is_counted_and_shown():
    good = "".join(f"{time},1,2\n" for time in range(6, 30))
    result = read(
        f'time,a,b\n1,1,2\n\x1b[2J boot\n2,"oops,2\n3,ERR,2\n4,1,2,9\n5,1,2\n{good}Total,9,9'
    )
    assert result.time == [1, 2, 3, *range(5, 30)]
    assert result.columns["a"][:4] == [1, None, None, 1]
    assert "3 bad lines skipped" in result.said
    for line in (3, 4, 5, 6, 32):
        assert f"line {line}:" in result.said
    assert "\x1b" not in result.said


def test_text_is_kept_even_across_lines():
    result = read('time,event,x\n1,"one, two\nthree",5\n2,-,6\n3,6" pipe,7\n4,8" pipe,8\n')
    assert result.columns["event"] == ["one, two\nthree", None, '6" pipe', '8" pipe']


def test_a_mark_counts_as_missing_only_far_from_the_values():
    assert read("time,x\n1,20\n2,-9999\n3,NAN\n").columns["x"] == [20, None, None]
    assert read("time,x\n1,-9998\n2,-9999\n").columns["x"] == [-9998, -9999]
    assert read("time,x\n1,20\n2,-9999\n", missing="none").columns["x"] == [20, -9999]


def test_every_guess_can_be_overruled():
    result = read("a;b\n1;5\n2;6\n", names="thrust (N),clock", time="2", time_unit="min")
    assert (result.time, result.columns, result.units) == (
        [300, 360],
        {"thrust": [1, 2]},
        {"thrust": "N"},
    )
    assert read("400,410\n1,2\n", header="1", time="none").columns == {"400": [1], "410": [2]}


@pytest.mark.parametrize(
    "text",
    [
        '{"ts": 1, "imu": {"a": [2, 3]}, "ok": true}\n{"ts": 2, "say": "hi", "ok": null}\n',
        '[\n {"ts": 1, "imu": {"a": [2, 3]},\n "ok": true},\n {"ts": 2, "say": "hi"}\n]',
    ],
)
def test_json(text):
    result = read(text)
    assert result.time == [1, 2]
    assert result.columns == {
        "imu/a/0": [2, None],
        "imu/a/1": [3, None],
        "ok": [1, None],
        "say": [None, "hi"],
    }


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "empty"),
        ("time,x\n", {}, "no readings"),
        ("1," * 100_000, {}, "longer than 65,536"),
        ("1," * 2000 + "1\n", {}, "at most 1,024"),
        ('[{"a":' + "[" * 100_000, {}, "nested too deeply"),
        ('{"a":' * 20 + "1" + "}" * 20, {}, "nested more than 8"),
        (PLAIN, {"time": "clock"}, "no column “clock”"),
        (PLAIN, {"encoding": "zlib"}, "not an encoding"),
        (PLAIN, {"header": "x"}, "--header"),
        ("time,x\n2024-03-15 12:00,1\n", {"zone": "../Mars"}, "not a time zone"),
    ],
    ids=range(10),
)
def test_a_refusal_names_its_cause(text, options, cause):
    with pytest.raises(MusterError, match=cause):
        read(text, **options)


def test_an_endless_line_among_good_ones_is_skipped():
    result = read(PLAIN + "2,3," + "9" * (limits.LINE_CHARS + 1) + "\n3,1,1\n")
    assert result.time == [0.5, 1.5, 3]
    assert "longer than" in result.said


@pytest.mark.parametrize("stamp", ["{}.5", "2024-03-15T12:{:02}:00.25Z", "15.03.2024 12:{:02}"])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_the_fast_path_gives_what_the_careful_one_does(monkeypatch, stamp, separator, mark):
    chance = random.Random(1)
    stamp = stamp.replace(".5", mark + "5")
    rows = [["time", "x", "state", "rare"]] + [
        [
            stamp.format(row % 60),
            str(chance.random()).replace(".", mark),
            chance.choice(["ok", " hot", ""]),
            chance.choice(["", "NA", "4"]),
        ]
        for row in range(1500)
    ]
    rows[700][1], rows[900], rows[1100][0], rows[1300][2] = "ERR", ["noise"], "", '"open'
    text = "\n".join(separator.join(row) for row in rows)
    careful = read(text)
    outcomes = []
    read_clean = clean.read_clean
    monkeypatch.setattr(
        clean, "read_clean", lambda *a: outcomes.append(read_clean(*a)) or outcomes[-1]
    )
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    fast = read(text)
    assert sum(outcome is not None for outcome in outcomes) > 10
    assert (fast.time, fast.columns, fast.said) == (careful.time, careful.columns, careful.said)
    assert len(fast.time) == 1498


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("teams.csv", "Team,Members,Area\nAlpha,4,North ridge\nBravo,3,Creek\n"),
        ("plan.txt", "Meet at 9:30.\nBring 2 radios and 3 litres of water.\n"),
        ("area.json", '{"type": "Feature", "geometry": null, "properties": {"time": 1}}'),
        ("junk.txt", "".join(map(chr, range(256))) * 4),
        ("sums.py", "a = 1\nb = 2\nc = 3\n"),
    ],
)
def test_other_files_are_left_to_other_readers(name, text):
    assert fits(name, text.encode()) < 0.2

"""A value reads alike by every way in, and no guess loses any of it."""

import json
import time

import pytest

from live_objects.testing import until
from plugins.feed.reading import logfile
from tests.plugins.feed.logs import columns, held, messages, read, shared, stream
from tests.support.processes import Laptop


def trickled(text, **options):
    return stream(*text.splitlines(keepends=True), **options)


def sent(text, **options):
    return messages(*text.splitlines(), **options)


every_way = pytest.mark.parametrize("how", [read, stream, trickled, sent])


@every_way
def test_a_mark_for_a_missing_value_is_missing_and_is_named(how):
    result = how("time,x\n1,20\n2,-999\n3,21\n")
    assert result.columns == {"x": [20, None, 21]}
    assert "-999" in result.said
    assert how("time,x\n1,20\n2,-999\n", missing="none").columns == {"x": [20, -999]}


@every_way
def test_a_mark_among_readings_like_it_is_a_reading(how):
    assert how("time,x\n1,-1003\n2,-999\n").columns == {"x": [-1003, -999]}


@every_way
@pytest.mark.parametrize("ids", [["007", "120"], ["+447700900123"], ["89441000301234567891"]])
def test_digits_that_a_number_would_change_are_text(how, ids):
    rows = [(row, each) for row, each in enumerate(ids)]
    assert how("time,tag\n" + "".join(f"{t},{v}\n" for t, v in rows)).columns == {"tag": ids}
    assert how("".join(f'{{"t":{t},"tag":"{v}"}}\n' for t, v in rows)).columns == {"tag": ids}


@every_way
def test_a_padded_measurement_is_a_number(how):
    result = how("time,a,b (°),c,satellites\n1,007.5,090,045,08\n", numbers="c")
    assert result.columns == {"a": [7.5], "b": [90], "c": [45], "satellites": [8]}


@pytest.mark.parametrize("tag", ["007", "+447700900123", "89441000301234567891"])
def test_an_id_far_down_a_big_file_keeps_its_digits(monkeypatch, tag):
    monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", 2000)
    rows = [f"{row},{tag if row == 2501 else 5},{row % 7 or ''}" for row in range(5000)]
    result = read("time,tag,x\n" + "\n".join(rows))
    assert result.columns["tag"][2501] == tag
    assert result.columns["x"] == [row % 7 or None for row in range(5000)]


@pytest.mark.parametrize(
    "text",
    [
        "Badge,Phone,SIM\n007,07700900123,89441000301234567891\n012,07700900124,89441000301234567892\n",
        "Phone,Badge\n2025550101,17\n2025550102,18\n",
    ],
)
async def test_a_list_of_ids_is_a_table_as_written(team, tmp_path, text):
    (tmp_path / "crew.csv").write_text(text)
    table = await team.add(tmp_path / "crew.csv")
    assert table.type == "table"
    written = b"".join([part async for part in team.write(table)]).decode()
    assert written.splitlines() == text.splitlines()


@pytest.mark.parametrize(
    "text", ["time,temp\n1,20 °C\n2,68 °F\n", "t=1 temp=20°C\nt=2 temp=68°F\n"]
)
async def test_a_value_keeps_the_unit_that_follows_it(team, tmp_path, text):
    (tmp_path / "log.txt").write_text(text, "utf-8")
    feed = await team.add(tmp_path / "log.txt", type="feed")
    found = [
        (value, series.units[name])
        async for series in feed.series()
        for name, values in series.columns.items()
        for value in values
    ]
    assert found == [(20, "°C"), (68, "°F")]


@pytest.mark.parametrize("how", [read, stream, trickled, messages])
@pytest.mark.parametrize(
    "text",
    [
        '[{"t": 1, "a": {"b": 5}}, {"t": 2, "a": {"b": 6}}]\n',
        json.dumps([{"t": 1, "a": {"b": 5}}, {"t": 2, "a": {"b": 6}}], indent=2),
        '[{"t": 1,\n"a": {"b": 5}}, {"t": 2,\n"a": {"b": 6}}]',
        '{\n "t": 1,\n "a": {"b": 5}\n}\n{\n "t": 2,\n "a": {"b": 6}\n}\n',
    ],
)
def test_json_reads_alike_however_it_is_laid_out(how, text):
    result = how(text)
    assert (result.time, result.columns, result.report.totals()) == ([1, 2], {"a/b": [5, 6]}, [])


@pytest.mark.parametrize("how", [read, stream, trickled])
def test_an_object_that_was_cut_short_swallows_no_other(how):
    result = how('{"x": 1}\n{"x":\n{"x": 2}\n{\nnoise\n{"x": 3}\n{"x": 4,')
    assert (result.columns, result.report.totals()) == ({"x": [1, 2, 3]}, ["4 bad lines skipped"])


def test_a_record_with_no_time_in_a_file_gets_that_of_the_one_before():
    result = read('{"t":1,"temp":20}\n{"hum":40}\n{"t":2,"temp":21}\n')
    assert (result.time, result.columns["hum"]) == ([1, 1, 2], [None, 40, None])


async def test_a_time_with_no_zone_is_the_same_from_a_script(feed, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Denver")
        time.tzset()
        feed.append({"x": 1}, "2024-03-15T12:00:00")
        assert (await held(feed)).time == read("time,x\n2024-03-15T12:00:00,1\n").time


@pytest.mark.parametrize("how", [read, stream])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_an_encoding_is_guessed_alike_in_a_file_and_a_pipe(how, encoding):
    result = how("time,temp (°C),place\r\n1,21,café\r\n".encode(encoding))
    assert (result.columns, result.units) == ({"temp": [21], "place": ["café"]}, {"temp": "°C"})


@pytest.mark.parametrize("how", [read, stream])
@pytest.mark.parametrize(("place", "options"), [("čaj", {}), ("café", {"encoding": "utf-8"})])
def test_a_stray_byte_spoils_one_character_and_its_line_is_named(how, place, options):
    data = f"time,temp (°C),place\n1,21,{place}\n".encode() + b"2,22,a\xffb\n"
    result = how(data, **options)
    assert (result.columns["place"], result.units) == ([place, "a\ufffdb"], {"temp": "°C"})
    assert "line 3" in result.said


@pytest.mark.parametrize("how", [stream, trickled])
def test_a_stray_byte_in_a_pipe_spoils_no_other_character(how):
    good = "21 °C,café\n".encode()
    result = how(b"temp,place\n" + good * 2 + good.replace(b"\n", b"\xff\n") + good)
    assert result.columns == {"temp": [21] * 4, "place": ["café", "café", "café\ufffd", "café"]}
    assert (result.units, "line 4" in result.said) == ({"temp": "°C"}, True)


def test_line_noise_does_not_change_how_later_lines_are_decoded():
    data = "place=café x=1\n".encode()
    result = stream(b"\xff\n", b"\xff\xfe\n", *(bytes([byte]) for byte in data))
    assert result.columns["place"] == ["café"]


def test_a_given_encoding_is_used_for_a_stream_and_for_messages():
    data = "time,place\n1,Москва\n".encode("cp1251")
    for how in (read, stream, messages):
        assert how(data, encoding="cp1251").columns == {"place": ["Москва"]}


async def devices_of(team, path, text, **options):
    path.write_text(text)
    feed = await team.add(path, type="feed", options=options)
    return [(s.provenance.device, x) async for s in feed.series() for x in s.columns["x"]]


@pytest.mark.parametrize("name", ["id", "Device", "sensor_id", "callsign"])
async def test_an_id_column_names_each_rows_device(team, tmp_path, name):
    text = f"time,{name},x\n1,4,10\n1,5,20\n2,4,11\n2,5,21\n"
    found = await devices_of(team, tmp_path / "log.csv", text)
    assert found == [("4", 10), ("5", 20), ("4", 11), ("5", 21)]


@pytest.mark.parametrize(
    ("text", "options", "devices"),
    [
        ("time,id,x\n1,1,10\n2,2,20\n3,3,30\n", {}, {""}),
        ("time,sensor,x\n1,512,10\n2,513,20\n3,512,30\n", {}, {""}),
        ("time,id,x\n1,A,10\n2,B,20\n3,A,30\n", {"device": "none"}, {""}),
        ("time,probe,x\n1,A,10\n2,B,20\n", {"device": "probe"}, {"A", "B"}),
    ],
)
async def test_a_counter_or_a_reading_names_no_device_and_the_user_has_the_last_word(
    team, tmp_path, text, options, devices
):
    found = await devices_of(team, tmp_path / "log.csv", text, **options)
    assert {device for device, _ in found} == devices


async def test_a_header_that_comes_again_with_an_earlier_time_starts_a_run(feed, tmp_path):
    (tmp_path / "log").write_text("time,x\n10,1\n11,2\n12,3\ntime,x\n13,4\ntime,x\n12,5\n")
    async with shared(feed, tmp_path / "log", tail="yes"):
        await until(lambda: len(columns(feed).get("x", ())) == 5)
    runs = [s.provenance.run async for s in feed.series() for _ in s.time]
    assert [run == runs[0] for run in runs] == [True, True, True, True, False]


def test_the_command_takes_a_flag_for_each_guess(tmp_path):
    text = "a|b|c|d\n03/04/2024 12:00|1,250|045|Юг\n03/04/2024 12:01|-200|046|Север\n"
    (tmp_path / "log.csv").write_bytes(text.encode("cp1251"))
    flags = (
        "--delimiter bar --decimal point --header 1 --names at,load,heading,probe --time at "
        "--time-unit s --dates month-first --zone +01:00 --missing=-200 --numbers heading "
        "--device probe --encoding cp1251"
    )
    printed = Laptop(tmp_path / "home").run("preview", tmp_path / "log.csv", *flags.split())
    assert printed.splitlines() == [
        "time,load,heading,probe,sender",
        "2024-03-04T11:00:00.000000Z,1250,45,Юг,Юг",
        "2024-03-04T11:01:00.000000Z,,46,Север,Север",
    ]

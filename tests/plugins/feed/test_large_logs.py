"""A log is read a block at a time, and where the blocks fall changes nothing."""

import tracemalloc

import numpy as np
import pytest

from live_objects import Series
from live_objects.testing import SimulatedTeam
from plugins.feed.reading import clean, logfile, plain_text, records, spool
from plugins.feed.sources import file
from tests.plugins.feed.logs import read


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink(size):
        monkeypatch.setattr(plain_text, "_BLOCK_BYTES", size)
        monkeypatch.setattr(logfile, "_BLOCK_BYTES", 4 * size)
        monkeypatch.setattr(logfile, "_SMALL_BLOCK_BYTES", size)
        monkeypatch.setattr(logfile, "_HEAD_BYTES", 4 * size)
        monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", size)

    return shrink


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_blocks_change_no_value_and_no_note(small_blocks, encoding, line_end):
    rows = [f"{n},{n % 7}.5,{n % 5}.5,ok" for n in range(900)]
    rows[3] = "3,-999,-999,ok"
    rows[700] = "2,-900.5,1.5,température élevée à 21 °C"
    rows[800] = "what"
    data = line_end.join(["time,depth,level,state", *rows, ""]).encode(encoding)
    whole = read(data)
    small_blocks(501)
    cut = read(data)
    assert (cut.time, cut.columns) == (whole.time, whole.columns)
    assert sorted(cut.said.splitlines()) == sorted(whole.said.splitlines())
    assert (cut.columns["depth"][3], cut.columns["level"][3]) == (-999, None)
    assert cut.columns["state"][700] == "température élevée à 21 °C"
    assert "line 802" in cut.said
    assert "first at row 701" in cut.said


@pytest.mark.parametrize(
    "form",
    [
        '{"time": #.5, "imu": {"a": [#, -1e-#]}, "on": true, "state": "null", "sim": "007"}',
        '{"a\\"b":#,"x":null,"x":NaN,"y":"1.# kW"},',
    ],
)
@pytest.mark.parametrize(
    "odd",
    [("", ""), ("true", "false"), ("null", "\\u00e9"), ("#", "0#"), ("#.5", "null"), ("}", "")],
)
def test_json_lines_of_one_shape_read_as_they_would_singly(small_blocks, monkeypatch, form, odd):
    forms = [form.replace(*odd) if n == 1200 else form for n in range(2500)]
    text = "\n".join(each.replace("#", str(n)) for n, each in enumerate(forms))
    small_blocks(25_000)
    tables, cut_up = [], records.alike_columns
    monkeypatch.setattr(
        records, "alike_columns", lambda *a: tables.append(cut_up(*a)) or tables[-1]
    )
    fast = read(text)
    assert any(tables[1:])
    monkeypatch.setattr(records, "alike_columns", lambda *_: None)
    slow = read(text)
    assert (fast.time, fast.columns, fast.units) == (slow.time, slow.columns, slow.units)
    assert fast.said == slow.said


@pytest.mark.parametrize("lag", [0, 0.25])
def test_channels_with_a_time_each_go_the_fast_way(small_blocks, monkeypatch, lag):
    rows = [
        f"{n}.5,{n % 7}.5," + (f"{n + 0.5 + lag},{n}.25" if n < 800 else ",") for n in range(900)
    ]
    text = "\n".join(["Time,Thrust (N),Time,Tank (bar)", *rows])

    def readings(result):
        pairs = {name: zip(result.time, held, strict=True) for name, held in result.columns.items()}
        held = {
            name: [pair for pair in each if pair[1] is not None] for name, each in pairs.items()
        }
        return held, result.units

    careful, outcomes, read_clean = read(text), [], clean.read_clean
    monkeypatch.setattr(
        clean, "read_clean", lambda *a: outcomes.append(read_clean(*a)) or outcomes[-1]
    )
    small_blocks(1000)
    assert readings(read(text)) == readings(careful)
    assert {len(each) for each in outcomes if each} == {2 if lag else 1}


def test_an_endless_line_costs_one_row(small_blocks):
    rows = [f"{n},{n}.5" for n in range(2000)]
    rows[1500] = "7" * 900_000
    small_blocks(4096)
    result = read("\n".join(["time,level", *rows, "what"]))
    assert result.time == [*range(1500), *range(1501, 2000)]
    assert "line 1502: longer than" in result.said
    assert "line 2002" in result.said


def test_a_bad_character_far_into_a_file_is_told(small_blocks):
    rows = [b"%d,1.5,ok" % n for n in range(900)]
    rows[800] = b"800,1.5,o\xff"
    small_blocks(500)
    assert "line 802" in read(b"\n".join([b"time,level,state", *rows]), encoding="utf-8").said


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_memory_does_not_grow_with_the_file(small_blocks, tmp_path, line_end):
    small_blocks(16 << 10)
    peaks = []
    for rows in (20_000, 100_000, 400_000):
        lines = (b"%d.5,%d.25,on" % (n, n % 100) for n in range(rows))
        (path := tmp_path / "log.csv").write_bytes(line_end.join([b"time,level,state", *lines]))
        tracemalloc.start()
        notes = file.read(path, {}).notes
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert notes[-1] == f"Read {rows:,} rows of 2 columns."
    assert peaks[2] < 1.3 * peaks[1]


async def test_other_topics_of_a_file_are_new_rows_and_the_same_ones_are_not(tmp_path):
    (path := tmp_path / "run.bag").write_bytes(b"one file")

    def batches(context):
        yield Series(np.arange(3.0), {context.option("topics"): np.ones(3)}, relative=True)

    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Run")
        for topic in ("a", "b", "a"):
            await file.log_contents(path, {"topics": topic}, batches).fill(feed)
        assert [list(series.columns) async for series in feed.series()] == [["a"], ["b"]]


@pytest.mark.parametrize(("last", "steps_back"), [(2, False), (0, True)])
def test_devices_that_take_turns_are_no_step_back_in_time(last, steps_back):
    text = f"time,device,level\n0,a,1\n1,a,2\n2,a,3\n0,b,4\n1,b,5\n{last},b,6\n"
    assert ("steps backwards" in read(text).said) == steps_back


async def test_a_ground_stations_log_is_a_source_too(tmp_path):
    from tests.plugins.feed.test_mavlink import tlog

    (path := tmp_path / "flight.tlog").write_bytes(b"".join(tlog(4)))
    async with SimulatedTeam(1) as crew:
        await (sharing := await crew[0].publish("feed", "Flight", str(path))).wait()
        assert sharing.status == "Published 4 rows."

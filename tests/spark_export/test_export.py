import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.commands.analytics import export_logs
from live_objects import open_team
from live_objects.testing import SimulatedTeam, until
from spark_export import AnalysisError, limits
from spark_export.coverage import gaps_in_logs
from spark_export.export import Export
from spark_export.sample_rows import Origin, SampleRows, SampleSource
from spark_export.schema import SCHEMAS

NOON = 1_780_000_000_000_000
ENTRY = Origin("o", "s", "m", 1, NOON)


def action(entry, **more):
    row = {"session": "s", "member": "m", "entry": entry, "position": 0, "object": "o"}
    return row | {"time": NOON, "action": "tick", "count": 1, "amount": 1.0} | more


def export(folder, choices=None, **tables):
    with Export(folder, "team", "exporter", **(choices or {})) as writer:
        for table, rows in tables.items():
            writer.add(table, rows)
    return writer


def rows(folder, table):
    files = sorted(folder.glob(f"export-*/{table}/*/*"))
    return [row for file in files for row in pq.read_table(file).to_pylist()]


def test_every_table_uses_only_types_that_stock_spark_reads():
    plain = {pa.string(), pa.int32(), pa.int64(), pa.float64(), pa.bool_()}
    plain |= {pa.map_(pa.string(), each) for each in plain} | {pa.timestamp("us", "UTC")}
    for schema in SCHEMAS.values():
        assert schema.names[:3] == ["team", "session", "schema_version"]
        assert set(schema.types) <= plain


def test_a_second_export_adds_only_what_is_new(tmp_path):
    export(tmp_path, actions=[action("a"), action("b")], presence=[{"time": 1, "event": "start"}])
    again = export(
        tmp_path,
        actions=[action("early", time=NOON - 10**12), action("a"), action("b"), action("c")],
        presence=[{"time": 1, "event": "start"}],
    )
    assert (again.added["actions"], again.added["presence"]) == (2, 0)
    assert sorted(row["entry"] for row in rows(tmp_path, "actions")) == ["a", "b", "c", "early"]
    assert len({day.name for day in tmp_path.glob("*/actions/day=*")}) == 2
    export(tmp_path, actions=[action("a")])
    assert len(os.listdir(tmp_path)) == 2


def test_exporting_again_makes_good_a_damaged_file(tmp_path):
    export(tmp_path, actions=[action("a")])
    (file,) = tmp_path.glob("*/actions/*/*")
    file.write_bytes(file.read_bytes()[:-20])
    again = export(tmp_path, actions=[action("a")])
    assert again.bad_files == {file: "it is cut short"}
    assert again.added["actions"] == 1


def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 1)

    def failing():
        yield action("a")
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        export(tmp_path / "logs", actions=failing())
    assert list((tmp_path / "logs").iterdir()) == []


def test_an_export_is_whole_or_absent_at_every_step(tmp_path, monkeypatch):
    """What a kill would leave is what any reader would see just after each rename."""
    seen = set()
    for name, real in (("rename", os.rename), ("replace", os.replace)):

        def watched(*paths, move=real):
            move(*paths)
            visible = [each.relative_to(tmp_path) for each in tmp_path.rglob("*.parquet")]
            seen.add(sum(not str(each).startswith("_") for each in visible))

        monkeypatch.setattr(os, name, watched)
    export(tmp_path, actions=[action("a")], presence=[{"time": 1, "event": "start"}])
    assert seen == {0, 2}


def test_what_a_killed_export_staged_is_removed_by_the_next(tmp_path):
    script = f"""
import os, pathlib
from spark_export import limits
from spark_export.export import Export
limits.BATCH_ROWS = 1
with Export(pathlib.Path({str(tmp_path)!r}), "team", "exporter") as writer:
    writer.add("actions", [{action("a")!r}])
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    export(tmp_path, actions=[action("b")])
    assert [row["entry"] for row in rows(tmp_path, "actions")] == ["b"]
    assert len(os.listdir(tmp_path)) == 1


def test_content_is_left_out_unless_asked_for(tmp_path):
    said = action("a", details={"id": 7, "re": "q", "text": "sécret"})
    export(tmp_path / "plain", actions=[said])
    export(tmp_path / "full", {"content": True}, actions=[said])
    (plain,), (full,) = rows(tmp_path / "plain", "actions"), rows(tmp_path / "full", "actions")
    assert (plain["id"], plain["re"], plain["details"]) == ("7", "q", None)
    assert json.loads(full["details"]) == {"text": "sécret"}


def test_pseudonyms_replace_every_name_alike_on_every_laptop(tmp_path):
    names = [
        {"kind": "team", "id": "team", "name": "Ridge search"},
        {"kind": "member", "id": "m", "name": "Radio", "type": "owner"},
        {"kind": "object", "id": "o", "name": "Radio's notes", "type": "document"},
    ]
    found = []
    for laptop in "ab":
        export(tmp_path / laptop, {"pseudonyms": True}, names=names)
        found.append([row["name"] for row in rows(tmp_path / laptop, "names")])
    assert found[0] == found[1]
    assert [name.split()[0] for name in found[0]] == ["Team", "Member", "Document"]
    assert "Radio" not in str(found)


def test_pseudonyms_hide_channels_and_paths_but_keep_what_the_tables_need(tmp_path):
    details = {"id": "/home/radio/a", "name": "radio.png", "from": "C:\\radio", "in": ["radio"]}
    with Export(
        tmp_path, "team", "exporter", content=True, pseudonyms=True, positions=True
    ) as writer:
        writer.add("actions", [action("a", details=details | {"bytes": 5})])
        writer.add("actions", [action("b", details={"re": details["id"]})])
        writer.add_samples(
            ENTRY, [1], {"radio/pulse": np.ones(1), "lat": np.ones(1)}, True, SampleSource()
        )
        feed = {"kind": "object", "id": "o", "type": "feed", "units": {"radio/pulse": "bpm"}}
        writer.add("names", [feed])
    (asked, answered), (sample,), (named,) = tables = [
        rows(tmp_path, table) for table in ("actions", "samples", "names")
    ]
    assert "radio" not in str(tables)
    assert asked["id"] == answered["re"] is not None
    assert json.loads(asked["details"]) == {"bytes": 5}
    assert dict(sample["readings"]).keys() == {"lat", *dict(named["units"])}


@pytest.mark.parametrize("token", ["0123456789abcdef", "auto0123456789abcdef0123"])
def test_an_answer_under_pseudonyms_still_names_its_prompt_in_a_plain_export(tmp_path, token):
    export(tmp_path / "plain", actions=[action("a", details={"id": token})])
    export(tmp_path / "hidden", {"pseudonyms": True}, actions=[action("b", details={"re": token})])
    (asked,), (answered,) = (rows(tmp_path / each, "actions") for each in ("plain", "hidden"))
    assert asked["id"] == answered["re"] == token


def test_a_rename_is_exported_even_back_to_an_old_name(tmp_path):
    def named(name):
        return export(tmp_path, names=[{"kind": "object", "id": "o", "name": name}]).added["names"]

    assert [named(name) for name in ("Plan", "Plan", "Brief", "Plan")] == [1, 0, 1, 1]


def test_a_folder_keeps_its_choices_and_version(tmp_path):
    export(tmp_path, actions=[action("a")])
    with pytest.raises(AnalysisError, match="without pseudonyms"):
        export(tmp_path, {"pseudonyms": True})
    (manifest,) = tmp_path.glob("*/_export.json")
    manifest.write_text('{"schema_version": 2}')
    with pytest.raises(AnalysisError, match="newer Muster"):
        export(tmp_path)
    manifest.write_text("[")
    with pytest.raises(AnalysisError, match="damaged"):
        export(tmp_path)


def test_absurd_numbers_are_bounded(tmp_path):
    export(tmp_path, actions=[action("a", time=-5, count=2**70, amount=float("nan"), clock=2**64)])
    (row,) = rows(tmp_path, "actions")
    assert (row["time"].year, row["count"], row["amount"]) == (1970, limits.ACTION_COUNT, None)


def test_samples_keep_numbers_and_drop_text_and_missing_values(tmp_path):
    columns = {"thrust": np.array([1.5, np.nan]), "note": ["go", None], "stage": np.array([1, 2])}
    with Export(tmp_path, "team", "exporter") as writer:
        writer.add_samples(ENTRY, [0.001, 0.002], columns, True, SampleSource())
        writer.add_samples(ENTRY, [0.003], {"note": ["only text"]}, True, SampleSource())
    found = [(row["time"].microsecond, dict(row["readings"])) for row in rows(tmp_path, "samples")]
    assert found == [(1000, {"thrust": 1.5, "stage": 1}), (2000, {"stage": 2}), (3000, {})]


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.lists(st.tuples(st.lists(st.integers(0, 4), max_size=5), st.booleans()), max_size=6))
def test_two_writers_samples_with_equal_times_are_each_exported_once(tmp_path_factory, entries):
    """The first export holds any of the entries, and the second all. Each entry has two batches."""
    folder, expected = tmp_path_factory.mktemp("samples"), []
    with pytest.MonkeyPatch.context() as patch:
        for everything, batch_rows in ((False, 100), (True, 2)):
            patch.setattr(limits, "BATCH_ROWS", batch_rows)
            with Export(folder, "team", "exporter") as writer:
                for number, (times, early) in enumerate(entries):
                    origin = ENTRY._replace(session="ab"[number % 2], sequence=number // 2)
                    for _ in range(2 if early or everything else 0):
                        writer.add_samples(
                            origin, times, {"x": np.full(len(times), number)}, True, SampleSource()
                        )
                        expected += [number] * len(times) * everything
    assert sorted(row["readings"][0][1] for row in rows(folder, "samples")) == expected


def test_a_long_computed_feed_compares_each_batch_with_few_others():
    samples = SampleRows({"team": "team", "schema_version": 1})
    for number in range(300):
        samples.add(ENTRY._replace(sequence=0), [number % 100], {}, True, SampleSource())
    assert len(samples._earlier) < 10
    assert samples.take()["repeat"].to_pylist() == [number // 100 for number in range(300)]


async def test_a_broken_formula_is_named_and_the_rest_is_exported(tmp_path, capsys):
    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Bus")
        feed.append({"v": 12}, time=1, relative=True)
        await crew[0].create("derived", "Double").define("v * 2", feed)
        me = crew[0].me.id
        crew[0].create("derived", "Power").settings["definition"] = {"formula": "v * i"}
        await crew[0].saved()
        await export_logs(crew[0], tmp_path, content=False, pseudonyms=False)
    said = capsys.readouterr()
    assert "Samples of Power are absent" in said.err
    assert said.out.endswith("1 samples, 1 computed rows\n")
    found = sorted(row["readings"] for row in rows(tmp_path, "samples"))
    assert found == [[("v", 12)], [("value", 24)]]
    members = {row["readings"][0][0]: row["member"] for row in rows(tmp_path, "samples")}
    assert members == {"v": me, "value": None}


async def test_a_corrected_clock_does_not_make_samples_new(crew, tmp_path):
    crew[0].create("feed", "Bus").append({"v": 12})
    await crew[0].saved()
    await export_logs(crew[0], tmp_path, content=False, pseudonyms=False)
    before = crew[0].clock.now()
    for laptop in range(len(crew)):
        crew.step_clock(laptop, 7200)
    await until(lambda: crew[0].clock.now() > before + 7000)
    await export_logs(crew[0], tmp_path, content=False, pseudonyms=False)
    assert len(rows(tmp_path, "samples")) == 1


@pytest.mark.known_keys
async def test_a_folder_from_the_first_release_gets_no_row_twice(tmp_path):
    formats = Path(__file__).parents[1] / "formats"
    folder = shutil.copytree(formats / "export1", tmp_path / "logs")
    before = (
        len(rows(folder, "actions")),
        sum(row["sequence"] > 0 for row in rows(folder, "samples")),
    )
    async with open_team(shutil.copytree(formats / "version1", tmp_path / "home")) as team:
        await export_logs(team, folder, content=True, pseudonyms=False)
    actions = {(row["entry"], row["position"]) for row in rows(folder, "actions")}
    assert len(actions) == len(rows(folder, "actions")) >= before[0]
    assert sum(row["sequence"] > 0 for row in rows(folder, "samples")) == before[1] > 0


async def test_an_export_says_that_a_feed_was_trimmed(crew, tmp_path):
    feed = crew[0].create("feed", "Bus")
    feed.retention_s = 60
    for _ in range(10):
        feed.append({"v": 12})
        await asyncio.sleep(30)
    await export_logs(crew[0], tmp_path, content=False, pseudonyms=False)
    assert len(rows(tmp_path, "samples")) < 10
    assert [row["lack"] for row in rows(tmp_path, "holdings")] == ["trimmed"]


async def test_a_laptop_that_has_just_woken_does_not_say_who_was_cut_off(crew, tmp_path):
    for slept_s in (600, 0):
        crew.partition([0], range(1, len(crew)))
        await crew.suspend(slept_s)
        await until(lambda: not crew[0].peers)
        crew.heal()
        await until(lambda: crew[0].peers)
        await asyncio.sleep(20)
    await export_logs(crew[0], tmp_path, content=False, pseudonyms=False)
    seen = [
        row
        for row in rows(tmp_path, "presence")
        if (row["member"], row["other_member"]) == (crew[0].me.id, crew[1].me.id)
    ]
    assert [row["event"] for row in seen][-4:] == ["slept", "up", "down", "up"]


def test_an_export_says_whose_log_is_missing_or_cut_short(tmp_path):
    def page(member, sequence):
        ids = {"session": member.lower(), "member": member, "entry": f"{member}{sequence}"}
        return ids | {"time": NOON, "sequence": sequence}

    members = ["Whole", "Crashed", "Holed", "Running", "Seen", "Absent"]
    export(
        tmp_path,
        names=[{"kind": "member", "id": each, "name": each} for each in members]
        + [{"kind": "session", "id": "running", "type": "running"}],
        entries=[page("Whole", 1), page("Crashed", 1), page("Holed", 2), page("Running", 1)],
        presence=[{"session": each, "time": NOON, "event": "stop"} for each in ("whole", "holed")]
        + [{"time": NOON, "event": "up", "other_session": "seen", "other_member": "Seen"}],
    )
    absent, crashed, holed, seen = gaps_in_logs(tmp_path, "team")
    assert (absent, seen) == ("Absent: the log is missing.", "Seen: the log is missing.")
    assert crashed.startswith("Crashed: a log is cut short at 2026-05-2")
    assert holed.endswith("has holes.")

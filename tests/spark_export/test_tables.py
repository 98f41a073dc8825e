from pathlib import Path

import pytest

from spark_export import AnalysisError, Tables, read_log
from tests.spark_export import awkward, reference


@pytest.fixture(scope="module")
def duckdb(logs, review):
    # DuckDB gets only the sound exports: the copies and bad files must make no difference.
    with reference.compute(logs.sound, review.limits) as database:
        yield database


@pytest.mark.parametrize("table", reference.TABLES)
def test_independent_sql_agrees(duckdb, review, table):
    assert reference.assert_agrees(duckdb, review.out / "tables", table) > 0


def test_bad_files_are_set_aside_and_named(logs, review):
    found = {Path(row["file"]): row["reason"] for row in review.rows("set_aside")}
    assert found.keys() == logs.faults.keys()
    for file, why in logs.faults.items():
        assert why in found[file]
        assert any(str(file) in caution for caution in review.cautions)


def test_a_long_pause_starts_a_new_exercise(review):
    first, second = sorted(
        review.rows("trends", team_name="Ridge search"), key=lambda r: r["start"]
    )
    assert (first["exercise"], second["exercise"]) == (1, 2)
    assert (first["members"], first["silent_members"], first["outages"]) == (6, 1, 1)
    assert second["outage_change_s"] == pytest.approx(-10, abs=0.5)


def test_each_session_says_how_far_its_clock_and_its_log_can_be_trusted(review):
    found = {
        row["session"]: (round(row["clock_offset_s"]), row["clock_basis"], row["log"])
        for row in review.rows("sessions", team=awkward.TEAM)
    }
    assert found["owner"] == (0, "measured", "complete")
    assert found["epoch"] == (50 - awkward.NOON_S, "measured", "complete")
    assert found["crashed"] == (-86_400, "measured", "cut short")
    assert found["unmeasured"] == (-86_400, "same laptop", "complete")
    assert found["loner"] == (0, "unchecked", "complete")
    assert found["lost"] == (0, "measured", "missing")


def test_outages_tell_a_crash_from_a_break_and_cover_who_never_returned(review):
    found = {
        row["member"]: (row["cause"], round(row["duration_s"]), row["returned"])
        for row in review.rows("outages", team=awkward.TEAM)
    }
    assert found == {
        "Crasher": ("restarted", 100, True),
        "Luncher": ("left", 100, True),
        "Lost": ("cut off", 300, False),
    }
    (missed,) = review.rows("missed", member="Lost")
    assert (missed["entries"], missed["never_arrived"]) == (2, 2)


def test_an_answer_finds_its_own_prompt_once(review):
    found = [
        (row["action"], row["object"], row["response"], row["response_s"])
        for row in review.rows("responses", team=awkward.TEAM)
    ]
    assert sorted(found) == [
        ("alarm", "one", "message", 300),
        ("claim", "one", "done", 30),
        ("claim", "two", None, None),
    ]


def test_samples_count_once_however_their_files_overlap(review):
    assert review.rows("objects", object="one")[0]["samples"] == 9
    overlaps = [
        (row["minute"], row["overlap"]) for row in review.rows("sample_blocks", object="one")
    ]
    assert sorted(overlaps) == [(0, True), (0, True), (1, False), (2, False), (2, False)]


def test_a_notebook_gets_the_same_table_without_writing(spark, logs, review):
    tables = Tables(read_log(spark, [logs.root / "awkward"]))
    found = {row.session: row.log for row in tables["launches"].collect()}
    assert found == {row["session"]: row["log"] for row in review.rows("launches", team="awkward")}


def test_stock_spark_opens_an_export(spark, logs):
    actions = spark.read.parquet(str(logs.root.parent / "*" / "awkward" / "actions"))
    assert dict(actions.dtypes).items() >= {"time": "timestamp", "clock": "bigint"}.items()
    assert actions.count() == 9


def test_input_with_nothing_to_read_says_why(spark, tmp_path, logs):
    with pytest.raises(AnalysisError, match="does not exist"):
        read_log(spark, [tmp_path / "absent"])
    with pytest.raises(AnalysisError, match="no session logs"):
        read_log(spark, [tmp_path])
    newer = next(file for file, why in logs.faults.items() if "version" in why)
    with pytest.raises(AnalysisError, match=r"log version 2.*update Muster"):
        read_log(spark, [newer])

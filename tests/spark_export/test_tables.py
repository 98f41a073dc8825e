import pytest

from spark_export import AnalysisError, Tables, read_log
from spark_export.export import Export
from spark_export.sample_rows import Origin, SampleSource
from spark_export.tables import sample_blocks, samples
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
    found = {logs.root.parent / row["file"]: row["reason"] for row in review.rows("set_aside")}
    assert found.keys() == logs.faults.keys()
    for file, why in logs.faults.items():
        assert why in found[file]
        assert any(str(file.relative_to(logs.root.parent)) in each for each in review.cautions)
    assert str(logs.root.parent) not in (review.out / "report.html").read_text(encoding="utf-8")


def test_a_long_pause_starts_a_new_exercise(review):
    first, second = sorted(
        review.rows("trends", team_name="Ridge search"), key=lambda r: r["start"]
    )
    assert (first["exercise"], second["exercise"]) == (1, 2)
    assert (first["members"], first["silent_members"], first["outages"]) == (6, 1, 1)
    assert second["outage_change_s"] == pytest.approx(-5, abs=0.5)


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
    assert (missed["entries"], missed["never_arrived"]) == (3, 3)


def test_an_outage_is_clipped_to_the_exercise_and_going_home_or_a_blink_is_none(review):
    found = {
        row["member"]: (row["duration_s"], row["returned"])
        for row in review.rows("outages", team="evening")
    }
    assert found == {"Slow": (350, True), "Asleep": (40, False)}


def test_an_answer_finds_its_own_prompt_once_in_each_exercise(review):
    found = [
        (row["exercise"], row["action"], row["object"], row["response"], row["response_s"])
        for row in review.rows("responses", team=awkward.TEAM)
    ]
    assert sorted(found) == [
        (1, "alarm", "one", "message", 300),
        (1, "claim", "one", "done", 30),
        (1, "claim", "two", None, None),
        (1, "message", "chat", "message", 20),
        (2, "claim", "one", "done", 7),
        (2, "claim failed", "one", "finish", 30),
    ]


def test_what_a_program_does_is_nobodys_work(review):
    (sweep,) = review.rows("activity", action="sweep")
    assert (sweep["count"], sweep["automatic"]) == (500, True)
    assert review.rows("participation", member="Owner", exercise=1)[0]["actions"] == 7


def test_an_alert_counts_once_with_its_acknowledgements_and_escalation(review):
    columns = ("received", "acknowledged", "first_acknowledged_s", "last_acknowledged_s")
    found = {
        row["id"]: (*(row[each] for each in columns), row["escalated_s"])
        for row in review.rows("alerts", exercise=2)
    }
    assert len(found) == len(review.rows("alerts", exercise=2)) == 5
    assert found["a1-0"] == (2, 2, 4, 6, None)
    assert found["a1-4"] == (2, 0, None, None, 15)


def test_a_claim_ends_when_it_is_done_or_taken(review):
    rows = sorted(review.rows("claims", object_name="Sectors", exercise=1), key=lambda r: r["time"])
    held = [(row["outcome"], row["ending"], row["held_s"] and round(row["held_s"])) for row in rows]
    assert held == [
        ("won", "finish", 45),
        ("lost", None, None),
        ("won", "seize", 45),
        ("seized", None, None),
        ("takeover", None, None),
    ]


def test_an_undecided_claim_that_was_finished_had_won(review):
    (claim,) = review.rows("claims", id="undecided")
    assert (claim["outcome"], claim["ending"], claim["held_s"]) == ("won", "finish", 30)


def test_two_writers_samples_count_once_however_their_files_overlap(review):
    assert review.rows("objects", object="one", exercise=1)[0]["samples"] == 10
    blocks = review.rows("sample_blocks", object="one", session="owner")
    overlaps = [row["overlap"] for row in sorted(blocks, key=lambda row: row["minute"])]
    assert overlaps == [True, True, False, False, False]


def test_samples_are_corrected_only_if_a_laptop_timed_them(review):
    (rig,) = review.rows("feeds", object="rig", channel="x")
    (gps,) = review.rows("feeds", object="gps")
    assert rig["first"].timestamp() == pytest.approx(awkward.NOON_S + 10, abs=0.01)
    assert gps["first"].timestamp() == awkward.NOON_S + 318


def test_computed_rows_fall_in_their_own_exercise_and_keep_their_times(spark, tmp_path):
    """The feed was made on a laptop 7 minutes fast, which says nothing of its source's clock."""
    noon, day = awkward.NOON_S, awkward.DAY_S
    with Export(tmp_path, "t", "s") as out:
        made = Origin("derived", "s", "m", 0, noon * 10**6)
        out.add_samples(made, [5, noon + 1, noon + day], {}, False, SampleSource())
    sessions = spark.sql(
        "SELECT 't' team, 's' session, 'm' member, 'M' member_name,"
        " 420d clock_offset_s, 0d uncertainty_s"
    )
    exercises = spark.sql(
        f"""SELECT 't' team, int(id) exercise, timestamp_seconds({noon} + (id - 1.5) * {day}) since,
            timestamp_seconds({noon} + (id - 0.5) * {day}) until FROM range(1, 3)"""
    )
    log = read_log(spark, [tmp_path])
    found = samples(log, sample_blocks(log, sessions, exercises))
    timed = found.selectExpr("exercise", "unix_seconds(time)").collect()
    assert sorted(map(tuple, timed)) == [(1, 5), (1, noon + 1), (2, noon + day)]


def test_a_gap_is_the_sensors_only_if_nothing_else_explains_it(review):
    found = {
        (row["cause"], row["resumed"]): round(row["duration_s"])
        for row in review.rows("feed_gaps", object="rig")
    }
    pauses = {("sensor", True): 10, ("missing", True): 10, ("publisher", True): 240}
    assert found == pauses | {("sensor", False): 675}


def test_each_channel_has_its_own_step(review):
    found = {row["channel"]: row for row in review.rows("feeds", object="rig")}
    rates = {name: row["rate_hz"] for name, row in found.items()}
    assert rates == pytest.approx({"x": 10, "sparse": 5, "thrust": 10})
    assert found["thrust"]["over_limit_s"] == pytest.approx(2.5)


def test_a_notebook_gets_the_same_table_without_writing(spark, logs, review):
    tables = Tables(read_log(spark, [logs.root / "awkward"]))
    found = {row.session: row.log for row in tables["launches"].collect()}
    assert found == {row["session"]: row["log"] for row in review.rows("launches", team="awkward")}


def test_stock_spark_opens_an_export(spark, logs):
    actions = spark.read.parquet(str(logs.root.parent / "*/awkward/*/actions/*"))
    assert dict(actions.dtypes).items() >= {"time": "timestamp", "clock": "bigint"}.items()
    assert spark.read.parquet(str(logs.root.parent / "*/awkward*/*/samples/*")).count() == 518
    assert actions.count() == awkward.ACTIONS


def test_input_with_nothing_to_read_says_why(spark, tmp_path, logs):
    with pytest.raises(AnalysisError, match="does not exist"):
        read_log(spark, [tmp_path / "absent"])
    with pytest.raises(AnalysisError, match="no session logs"):
        read_log(spark, [tmp_path])
    newer = next(file for file, why in logs.faults.items() if "version" in why)
    with pytest.raises(AnalysisError, match=r"log version 2.*update Muster"):
        read_log(spark, [newer])

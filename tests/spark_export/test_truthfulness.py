"""The review states only what the log shows. The exercises are those of `simulated.py`."""

import asyncio

import pytest

from live_objects.testing import SimulatedTeam
from spark_export.schema import IDENTITY
from tests.spark_export.conftest import read
from tests.spark_export.simulated import WALKED_M, export
from transport.simulator import VirtualLoop


@pytest.fixture(scope="module")
def rows(review, logs):
    return lambda table, team="troubled", **where: review.rows(
        table, team=logs.teams[team], **where
    )


@pytest.fixture(scope="module")
def troubled(report, logs):
    return report("1", logs.teams["troubled"]).text


def test_taking_turns_in_a_chat_is_only_a_guess_at_a_reply(rows, troubled):
    assert [row["guessed"] for row in rows("responses", action="message")] == [True]
    (trend,) = rows("trends")
    assert (trend["responses"], trend["median_response_s"]) == (0, None)
    assert "A reply in chat" not in troubled
    assert "a guess at a reply" in troubled


def test_computed_rows_are_nobodys_samples_and_follow_the_latest_formula(rows):
    (double,) = rows("feeds", object_name="Double")
    assert (double["computed"], double["publisher"]) == (True, None)
    assert (double["samples"], double["min"], double["max"]) == (50, 60, 60)
    assert rows("objects", object_name="Double")[0]["samples"] == 0
    assert rows("trends")[0]["samples"] == 50 + 3600 + 1001 + 22 + 6 + 2 + 200


def test_rows_from_a_fast_clock_are_corrected_once(rows):
    (probe,), (double,) = (rows("feeds", object_name=name) for name in ("Probe", "Double"))
    assert probe["samples"] == 50
    start = rows("exercises")[0]["start"].timestamp()
    assert [each["first"].timestamp() - start for each in (probe, double)] == pytest.approx(
        [0, 0], abs=0.5
    )


def test_a_feed_that_stops_for_good_is_named_without_a_guess_at_why(rows, troubled):
    (gap,) = rows("feed_gaps")
    assert (gap["object_name"], gap["cause"], gap["resumed"]) == ("Probe", "sensor", False)
    assert gap["duration_s"] == pytest.approx(20, abs=3)
    assert "Probe stopped at" in troubled
    assert "does not show whether a sensor failed, or its source was stopped or ran out" in troubled
    assert "In Barn, draught fell silent 15 s before the other channels." in troubled
    assert "No sensor fell silent" not in troubled


def test_a_channel_that_pauses_while_its_feed_goes_on_gets_no_all_clear(rows, report, logs):
    (gap,) = rows("feed_gaps", "hiccup")
    assert (gap["channel"], gap["cause"], gap["resumed"]) == ("draught", "channel", True)
    assert gap["duration_s"] == pytest.approx(6.1, abs=0.01)
    page = report("1", logs.teams["hiccup"]).text
    assert "Barn: draught paused for 6.1 s at" in page
    assert "No sensor fell silent" not in page


def test_a_sender_that_goes_on_into_a_templates_copy_did_not_stop(rows, report, logs):
    counts = [row["samples"] for row in rows("feeds", "second_case")]
    assert (len(counts), sum(counts)) == (2, 200)
    assert rows("feed_gaps", "second_case") == []
    assert "No sensor fell silent." in report("1", logs.teams["second_case"]).text


def test_a_clock_that_is_set_in_mid_session_moves_no_event(rows, report, logs):
    (exercise,) = rows("trends", "stepped")
    said = sorted(row["time"].timestamp() for row in rows("actions", "stepped", action="message"))
    assert [each - said[0] for each in said] == pytest.approx([0, 0, 12, 12, 24, 24, 36, 36], abs=1)
    assert said[0] == pytest.approx(rows("exercises", "calm")[0]["start"].timestamp(), abs=3600)
    assert max(row["latency_ms"] for row in rows("deliveries", "stepped")) < 1000
    (tank,) = rows("feeds", "stepped")
    assert (tank["samples"], exercise["outages"], rows("feed_gaps", "stepped")) == (360, 0, [])
    assert (tank["last"] - tank["first"]).total_seconds() == pytest.approx(35.9, abs=0.1)
    for session in rows("sessions", "stepped"):
        assert session["uncertainty_s"] < 0.1
        assert session["duration_s"] < 60
    page = report("1", logs.teams["stepped"]).text
    assert "The clock of Member 0 was set forward by" in page


def test_exports_before_and_after_a_step_hold_each_row_once(logs):
    for table, identity in IDENTITY.items():
        files = (logs.root / "stepped").glob(f"*/{table}/*/*")
        found = [row for file in files for row in read(file).to_pylist()]
        key = identity if table in ("entries", "actions", "deliveries") else ["time", *identity]
        assert len({tuple(row[each] for each in key) for row in found}) == len(found) > 0


def test_a_clock_found_wrong_since_a_reboot_was_not_set_in_mid_session(tmp_path):
    async def play():
        async with SimulatedTeam(2, seed=19) as crew:
            await crew.settle()
            await crew[1].close()
            crew.partition([0], [1])
            crew.step_clock(1, 7200)
            (await crew.start(1, rebooted=True)).create("note", "Apart")
            await asyncio.sleep(3)
            crew.heal()
            await crew.settle()
            await asyncio.sleep(15)
            assert crew[1].clock.wall_s() - crew[1].clock.now() == pytest.approx(7200, abs=1)
            await export(crew[1], tmp_path)

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(play())
    files = [*tmp_path.glob("*/entries/*/*"), *tmp_path.glob("*/links/*/*")]
    assert {step for file in files for step in read(file)["step_s"].to_pylist()} == {0}


def test_a_lone_clock_is_believed_as_it_was_last_set(rows):
    (made,) = rows("actions", "alone", action="create", object_name="Calls")
    (said,) = rows("actions", "alone", action="message")
    assert (said["time"] - made["time"]).total_seconds() == pytest.approx(5, abs=0.1)
    assert said["time"] == said["raw_time"]


def test_noise_and_a_wild_fix_are_no_movement(rows, troubled):
    (parked,), (walker,) = (rows("distance", object_name=name) for name in ("Parked", "Walker"))
    assert (parked["distance_m"], parked["top_speed_m_s"]) == (0, 0)
    assert walker["distance_m"] == pytest.approx(WALKED_M, rel=0.03)
    assert walker["top_speed_m_s"] == pytest.approx(1.4, rel=0.1)
    assert "Parked did not move" in troubled


def test_two_senders_are_two_tracks(rows, troubled):
    found = {
        row["device"]: round(row["distance_m"]) for row in rows("distance", object_name="Pair")
    }
    assert found == {"10.0.0.2": 100, "10.0.0.3": 100}
    assert "Pair (10.0.0.3)" in troubled


def test_two_runs_are_two_series(rows, troubled):
    found = {row["run"]: (row["mean"], row["rate_hz"]) for row in rows("feeds", object_name="Rig")}
    assert found == {1: (20, 1), 2: (200, 1)}
    assert "Rig (run 2)" in troubled


def test_two_units_share_no_figure_and_no_limit(rows, review, troubled):
    found = {row["unit"]: (row["mean"], row["limit"]) for row in rows("feeds", channel="heat")}
    assert found == {"°C": (20, 15), "°F": (68, None)}
    assert "heat peaked at 20 °C and was over 15" in troubled
    assert "over 15 at no time" not in troubled
    assert any("“heat” was not used: it is in °C and °F." in each for each in review.cautions)


def test_a_new_name_does_not_rewrite_who_did_what(rows, troubled):
    said = sorted(rows("actions", action="message"), key=lambda row: row["time"])
    assert [row["member_name"] for row in said] == ["Member 0", "Radio", "Medic"]
    names = {row["member_name"] for row in rows("participation")}
    assert names == {"Member 0", "Medic (formerly Member 1, Radio)"}
    assert "Medic (formerly Member 1, Radio)" in troubled


def test_an_all_clear_is_given_where_the_log_bears_it_out(rows, report, logs):
    assert rows("missing_samples", "calm") == []
    page = report("1", logs.teams["calm"]).text
    assert "No sensor fell silent." in page
    assert "Nobody was cut off" in page


def test_an_export_from_a_laptop_that_keeps_no_feeds_never_passes_for_whole(rows, report, logs):
    (tank,) = rows("missing_samples", "unkept")
    assert (tank["object_name"], tank["reason"]) == ("Tank", "not kept")
    assert rows("objects", "unkept", object_name="Tank")[0]["partial"]
    page = report("1", logs.teams["unkept"]).text
    assert "Samples of Tank may be absent: the exporting laptop keeps no feeds." in page
    assert "sensor samples, some absent" in page
    assert "fell silent" not in page


def test_a_feed_with_a_hole_is_marked_partial(review):
    assert {row["partial"] for row in review.rows("feeds", object="rig")} == {True}
    assert {row["partial"] for row in review.rows("feeds", object_name="Load cell")} == {False}


def test_an_outage_that_was_not_seen_to_end_has_only_a_least_length(report):
    assert "for at least 40 s." in report("Evening").text


def test_members_who_began_apart_get_no_all_clear(report, logs):
    page = report("1", logs.teams["apart"]).text
    assert "Nobody was cut off" not in page
    assert "the logs do not show everyone in touch throughout" in page

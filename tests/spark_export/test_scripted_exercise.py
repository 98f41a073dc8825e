"""The tables, against what the script of the exercise is known to have done."""

from functools import partial

import pytest

from tests.spark_export import scripted

# What estimating a clock's offset over a loaded network may get wrong.
SLACK_S = 0.5


@pytest.fixture
def rows(review, logs):
    if not logs.truth:
        pytest.skip("network namespaces need root, iproute2, nftables and ethtool")
    return partial(review.rows, team=logs.truth.team)


def test_edits_are_counted_once_though_exports_overlap(rows):
    found = {
        (row["member_name"], row["action"]): (row["count"], row["amount"])
        for row in rows("activity", object_name="Plan")
    }
    assert found["Manager", "insert"] == (38, 84)
    assert found["Planning", "delete"] == (5, 15)


def test_a_fast_sensor_is_not_a_busy_member(rows):
    (cell,) = rows("objects", object_name="Load cell")
    assert cell["samples"] == scripted.SAMPLES
    actions = {row["member_name"]: row["actions"] for row in rows("participation")}
    assert (actions["Vehicle"], actions["Planning"]) == (5, 8)
    assert max(actions, key=actions.get) == "Manager"


def test_the_fast_clock_is_found_and_corrected(rows, logs):
    # The processes that only joined the team ran on the true clock.
    played = [
        row
        for row in rows("sessions", clock_basis="measured")
        if row["end"].timestamp() > logs.truth.alarm[0]
    ]
    assert {row["member_name"] for row in played} == {"Manager", "Planning", "Vehicle"}
    for row in played:
        fast_s = scripted.FAST_S * (row["member_name"] == "Planning")
        assert row["clock_offset_s"] == pytest.approx(fast_s, abs=SLACK_S)
    (answer,) = rows("actions", action="acknowledge")
    before, after = logs.truth.acknowledged
    assert before - SLACK_S <= answer["time"].timestamp() <= after + SLACK_S
    assert before - SLACK_S <= answer["raw_time"].timestamp() - scripted.FAST_S <= after + SLACK_S


def test_response_times_do_not_include_the_fast_clock(rows, logs):
    asked, answered = logs.truth.alarm, logs.truth.acknowledged
    (alarm,) = rows("responses", action="alarm")
    assert (
        answered[0] - asked[1] - SLACK_S <= alarm["response_s"] <= answered[1] - asked[0] + SLACK_S
    )
    (reply,) = rows("responses", action="message")
    assert (reply["member_name"], reply["responder_name"]) == ("Manager", "Planning")
    assert reply["response_s"] <= logs.truth.cut[0] - asked[0] + SLACK_S


def test_the_partition_is_an_outage_of_the_one_cut_off(rows, logs):
    truth = logs.truth
    (outage,) = [
        row for row in rows("outages", cause="cut off") if row["end"].timestamp() > truth.cut[1]
    ]
    assert outage["member_name"] == "Vehicle"
    assert truth.cut[0] - SLACK_S <= outage["start"].timestamp() <= truth.cut[1] + SLACK_S
    assert truth.healed[0] - SLACK_S <= outage["end"].timestamp() <= truth.healed[1] + SLACK_S
    missed = {row["object_name"]: row for row in rows("missed", start=outage["start"])}
    assert missed.keys() >= {"Plan", "Load cell"}
    assert (missed["Plan"]["actions"], missed["Plan"]["never_arrived"]) == (8, 0)


def test_every_entry_reached_every_other_member_by_a_named_path(rows):
    written = rows("entries", object_name="Plan")
    arrived = rows("deliveries", object_name="Plan")
    assert len(arrived) == 2 * len(written)
    assert (
        {"direct"}
        < {row["path"] for row in arrived}
        <= {"direct", "lateral", "request", "catch-up"}
    )


def test_the_sensor_has_its_peak_its_time_over_limit_and_both_kinds_of_gap(rows, logs):
    (thrust,) = rows("feeds", channel="thrust")
    assert (thrust["unit"], thrust["max"], thrust["mean"]) == ("N", 2500, pytest.approx(1125))
    before, after = logs.truth.fired
    assert before - SLACK_S <= thrust["last"].timestamp() <= after + SLACK_S
    assert thrust["rate_hz"] == pytest.approx(1000, rel=1e-3)
    assert thrust["over_limit_s"] == pytest.approx(scripted.OVER_LIMIT / 1000, rel=1e-3)
    (silence,) = rows("feed_gaps", cause="sensor")
    assert silence["duration_s"] == pytest.approx(scripted.SILENCE_S + 0.001, abs=1e-5)
    assert rows("feed_gaps", cause="network", object_name="Load cell", member_name="Vehicle")


def test_the_alert_was_acknowledged_and_the_task_done(rows, logs):
    began, ended = logs.truth.duties
    (alert,), (claim,) = rows("alerts"), rows("claims")
    assert (alert["member_name"], alert["severity"], alert["acknowledged"]) == ("Manager", 3, 1)
    assert (claim["member_name"], claim["outcome"], claim["ending"]) == ("Vehicle", "won", "finish")
    assert 0 <= alert["first_acknowledged_s"] + claim["held_s"] <= ended - began + SLACK_S


def test_the_vehicle_travelled_a_hundredth_of_a_degree(rows):
    (trip,) = rows("distance")
    assert trip["distance_m"] == pytest.approx(scripted.METRES_PER_DEGREE / 100)


def test_those_who_shared_objects_worked_together(rows):
    pairs = [sorted([row["member_name"], row["other_name"]]) for row in rows("collaboration")]
    assert sorted(pairs) == [["Manager", "Planning"], ["Manager", "Vehicle"]]

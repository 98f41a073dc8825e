"""The review, a week later: an analyst's questions, and the answers that the script makes true.

Four laptops export one exercise, and a folder holds the team's ten before it. The exports overlap,
Planning's clock is 7 minutes fast, Radio's battery died, and one file was copied only in part.
"""

import json
import os
import re
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest

from tests.spark_export import reference, scripted
from tests.spark_export.generated import generate
from tests.spark_export.scripted import SLACK_S
from tests.support.lan import Lan, can_make_namespaces
from tests.support.page import Page
from tests.support.processes import MUSTER, Laptop

EARLIER = 10


class Analyst:
    def __init__(self, folder, environment):
        self.logs, self.out, self._environment = folder / "logs", folder / "review", environment
        self.out.mkdir()
        self.warnings = self._run(
            "analyze", self.logs, f"--out={self.out}", "--limit=thrust=2400"
        ).stderr
        self.report = Page((self.out / "report.html").read_text(encoding="utf-8")).text
        self.suggested = re.findall(r'muster sql \. "(.*?)"', self.report, re.DOTALL)

    def sql(self, query):
        answer = self._run("sql", self.out, query, "--format", "json").stdout
        return [json.loads(line) for line in answer.splitlines()]

    def rows(self, table, exercise=EARLIER + 1, **where):
        """Read straight from `tables/`, since each `muster sql` takes seconds."""
        found = pq.read_table(self.out / "tables" / table).to_pylist()
        found = [row for row in found if row.get("exercise", exercise) == exercise]
        return [row for row in found if where.items() <= row.items()]

    def _run(self, *words):
        done = subprocess.run(
            [MUSTER, *words], env=self._environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("review-job")


@pytest.fixture(scope="module")
def truth(folder):
    if not can_make_namespaces():
        pytest.skip("network namespaces need root, iproute2, nftables and ethtool")
    with ExitStack() as stack:
        lan = stack.enter_context(Lan(4))
        laptops = [stack.enter_context(Laptop(folder / str(n), lan.prefix(n))) for n in lan.hosts]
        return scripted.play(lan, laptops, folder / "logs")


@pytest.fixture(scope="module")
def analyst(truth, folder, java):
    sizes = {"exercises": EARLIER, "seconds": 200, "edits": 40, "rate_hz": 1}
    generate(folder / "logs/earlier", **sizes, past_of=truth.ids)
    copied = min(folder.glob("logs/Radio/*/actions/*/*"))
    copied.write_bytes(copied.read_bytes()[:-100])
    return Analyst(folder, os.environ | java | {"MUSTER_HOME": str(folder / "analyst")})


def within(time, readings):
    return readings[0] - SLACK_S <= time.timestamp() <= readings[1] + SLACK_S


def test_what_had_reached_each_screen_by_a_given_time(analyst, truth):
    apart = datetime.fromtimestamp(truth.healed[0] - SLACK_S, UTC)
    answer = analyst.sql(re.sub("<= '.*'", f"<= '{apart}'", analyst.suggested[0]))
    seen = {(row["member_name"], row["object_name"]): row["changes"] for row in answer}
    plan = analyst.rows("entries", object_name="Plan")
    assert seen["Radio", "Plan"] == sum(row["time"] < apart for row in plan)
    assert seen["Radio", "Plan"] > seen["Vehicle", "Plan"] > 0
    # Nothing of the clue yet, nor of any earlier exercise.
    assert not {"Clue", "Briefing"} & {name for _, name in seen}


def test_the_true_order_despite_the_fast_clock_and_how_long_the_clue_took(analyst, truth):
    answer = analyst.sql(analyst.suggested[1])
    # The list of claims changes its voters by itself, whenever a laptop comes or goes.
    told = [(row["member_name"], row["action"]) for row in answer if row["action"] != "voters"]
    assert told.index(("Manager", "alarm")) < told.index(("Planning", "acknowledge"))
    assert told.index(("Planning", "acknowledge")) < len(told) - 1
    assert told[-1] == ("Manager", "insert")
    (clue,) = [row for row in answer if (row["object_name"], row["action"]) == ("Clue", "insert")]
    least, most = truth.healed[0] - truth.clue[1], truth.healed[1] - truth.clue[0]
    assert least - SLACK_S <= clue["slowest_ms"] / 1000 <= most + SLACK_S


def test_every_change_reached_every_other_member_by_a_named_path(analyst):
    arrived = analyst.rows("deliveries", object_name="Plan")
    assert len(arrived) == 3 * len(analyst.rows("entries", object_name="Plan"))
    paths = {row["path"] for row in arrived}
    assert {"direct"} < paths <= {"direct", "lateral", "request", "catch-up"}


def test_the_fast_clock_is_not_silently_trusted(analyst, truth):
    assert "The clock of Planning was 7 min fast." in analyst.report
    # The commands that joined and exported ran on the true clock.
    played = [
        row
        for row in analyst.rows("sessions", clock_basis="measured")
        if row["end"].timestamp() > truth.cut[0]
    ]
    assert {row["member_name"] for row in played} == set(scripted.NAMES)
    for row in played:
        fast_s = scripted.FAST_S * (row["member_name"] == "Planning")
        assert row["clock_offset_s"] == pytest.approx(fast_s, abs=SLACK_S)
    (answer,) = analyst.rows("actions", action="acknowledge")
    assert within(answer["time"], truth.acknowledged)
    assert within(answer["raw_time"], [each + scripted.FAST_S for each in truth.acknowledged])


def test_who_was_cut_off_and_what_changed_meanwhile(analyst, truth):
    assert "Vehicle was cut off at" in analyst.report
    outages = analyst.rows("outages", cause="cut off", member_name="Vehicle")
    (outage,) = [row for row in outages if within(row["end"], truth.healed)]
    assert within(outage["start"], truth.cut)
    missed = {row["object_name"]: row for row in analyst.rows("missed", start=outage["start"])}
    assert missed.keys() >= {"Plan", "Load cell"}
    assert (missed["Plan"]["actions"], missed["Plan"]["never_arrived"]) == (8, 0)


def test_who_carried_the_load_who_was_silent_and_who_worked_with_whom(analyst):
    assert "Manager did the most" in analyst.report
    assert "Radio was present but silent." in analyst.report
    # Planning published 3,000 samples, and restarted.
    actions = {row["member_name"]: row["actions"] for row in analyst.rows("participation")}
    assert (actions["Vehicle"], actions["Planning"], actions["Radio"]) == (7, 8, 0)
    pairs = [{row["member_name"], row["other_name"]} for row in analyst.rows("collaboration")]
    assert sorted(map(sorted, pairs)) == [["Manager", "Planning"], ["Manager", "Vehicle"]]


def test_four_exports_of_one_event_count_once(analyst):
    edits = {
        (row["member_name"], row["action"]): (row["count"], row["amount"])
        for row in analyst.rows("activity", object_name="Plan")
    }
    assert (edits["Manager", "insert"], edits["Planning", "delete"]) == ((38, 84), (5, 15))
    assert analyst.rows("objects", object_name="Load cell")[0]["samples"] == scripted.SAMPLES


def test_how_long_from_alarm_to_acknowledgement_and_from_claim_to_done(analyst, truth):
    assert "The first acknowledgement took" in analyst.report
    assert "From claim to done took" in analyst.report
    (alert,), (claim,) = analyst.rows("alerts"), analyst.rows("claims")
    assert (alert["member_name"], alert["severity"], alert["acknowledged"]) == ("Manager", 3, 1)
    assert (claim["member_name"], claim["outcome"], claim["ending"]) == ("Vehicle", "won", "finish")
    began, ended = truth.duties
    assert 0 <= alert["first_acknowledged_s"] + claim["held_s"] <= ended - began + SLACK_S

    asked, answered = truth.alarm, truth.acknowledged
    (alarm,) = analyst.rows("responses", action="alarm")
    least, most = answered[0] - asked[1], answered[1] - asked[0]
    assert least - SLACK_S <= alarm["response_s"] <= most + SLACK_S
    (reply,) = analyst.rows("responses", action="message")
    assert (reply["member_name"], reply["responder_name"]) == ("Manager", "Planning")
    assert reply["response_s"] <= truth.cut[0] - asked[0] + SLACK_S


def test_distance_peak_mean_and_time_over_the_limit(analyst, truth):
    assert "Track travelled 1.11 km." in analyst.report
    assert "thrust peaked at 2,500 N and was over 2,400 for 250 ms." in analyst.report
    (trip,), (thrust,) = analyst.rows("distance"), analyst.rows("feeds", channel="thrust")
    assert trip["distance_m"] == pytest.approx(scripted.METRES_PER_DEGREE / 100)
    assert (thrust["mean"], thrust["rate_hz"]) == pytest.approx((1125, 1000), rel=1e-3)
    assert within(thrust["last"], truth.fired)


def test_whether_a_gap_was_the_sensor_or_the_network(analyst):
    assert "The longest pause in a feed was 3.0 s, in Load cell" in analyst.report
    (silence,) = analyst.rows("feed_gaps", cause="sensor")
    assert silence["duration_s"] == pytest.approx(scripted.SILENCE_S + 0.001, abs=1e-5)
    assert analyst.rows(
        "feed_gaps", cause="network", object_name="Load cell", member_name="Vehicle"
    )


def test_whether_the_team_is_improving(analyst):
    assert f"Ridge search: review of exercise {EARLIER + 1}" in analyst.report
    assert "Compared with the exercise before" in analyst.report
    past = [analyst.rows("trends", exercise)[0] for exercise in range(1, EARLIER + 1)]
    assert past[-1]["outage_s"] < past[0]["outage_s"]


def test_weak_evidence_is_named(analyst, truth):
    for told in (analyst.report, analyst.warnings):
        assert "A log of Radio is cut short" in told
        assert re.search("logs/Radio/.* was set aside: it is cut short", told)
    assert "Radio: a log is cut short" in truth.export_notes[0]


def test_independent_sql_agrees_on_real_logs(analyst):
    (bad,) = analyst.rows("set_aside")
    (analyst.logs.parent / bad["file"]).unlink()
    with reference.compute(list(analyst.logs.iterdir()), {"thrust": 2400}) as database:
        for table in reference.TABLES:
            count = reference.assert_agrees(database, analyst.out / "tables", table)
            assert (count == 0) == (table == "missing_samples")

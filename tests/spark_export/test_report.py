import pytest

from spark_export import AnalysisError
from spark_export.report import wording
from tests.spark_export.awkward import HOSTILE
from tests.spark_export.generated import TEAM, identifier
from tests.support.page import Page


def test_the_report_is_one_offline_file_with_the_latest_exercise(review):
    page = Page((review.out / "report.html").read_text(encoding="utf-8"))
    assert "review of exercise" in page.text
    assert "The limit on “thrsut” was not used" in page.text
    assert "The limit on “thrust”" not in page.text
    assert page.tags.count("svg") >= 3
    assert all(link.startswith("#") for link in page.links)
    assert sorted(each.name for each in review.out.iterdir()) == ["report.html", "tables"]


def test_findings_tell_the_plot(report):
    page = report("Ridge search:2", identifier(TEAM))
    for sentence in (
        "Manager did the most",
        "Medic was present but silent.",
        "5 alerts were raised, 5 by a rule.",
        "The first acknowledgement typically took 7.0 s, and at worst 20 s.",
        "1 alert was never acknowledged",
        "2 alerts were escalated.",
        "3 claims were made: 2 won and 1 lost to a teammate.",
        "From claim to done took 45 s.",
        "Manager took an item from its holder in Sectors",
        "Manager went on without a majority",
        "Vehicle was cut off at",
        "The clock of Planning was 7 min fast.",
        "The longest pause in a feed was 8.5 s, in Load cell",
        "Vehicle GPS travelled 9",
        "Compared with the exercise before",
    ):
        assert sentence in page.text
    assert page.tags.count("svg") == 5


def test_with_a_file_set_aside_nothing_is_said_never_to_have_happened(report):
    page = report("Ridge search:2")
    assert "1 alert was not acknowledged in these logs" in page.text
    assert "never acknowledged" not in page.text


def test_names_stay_text_and_weak_evidence_is_named(report):
    page = report(f"{HOSTILE}:1")
    assert "script" not in page.tags
    assert f"{HOSTILE}: review of exercise 1" in page.text
    for caution in (
        "There is no log from Absent.",
        "The log of a session of Lost is missing.",
        "A log of Crasher is cut short",
        "The clock of Loner was never compared",
        "Lost was cut off at",
        "“alarm” to “message” took 5 min",
        "These exports lack 10 s of",
        "sweep\xa0×\xa0500 (automatic)",
    ):
        assert caution in page.text
    assert "left out of the report" not in page.text


def test_a_stray_late_action_is_not_the_latest_exercise(report):
    page = report(HOSTILE)
    assert f"{HOSTILE}: review of exercise 2" in page.text
    assert "This leaves out 1 later action on" in page.text
    assert "move card\xa0×\xa020" in page.text


def test_an_unknown_exercise_is_refused(report):
    with pytest.raises(AnalysisError, match="no exercise 9"):
        report("9")


def test_durations_round_without_a_sixtieth_second():
    spoken = [wording.duration(each) for each in (0.0042, 0.9996, 59.6, 419.9, 3599.7, 200_000)]
    assert spoken == ["4.2 ms", "1.0 s", "1 min", "7 min", "1 h", "2 days"]

import csv
import io
from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from live_objects import MusterError
from live_objects.testing import until
from plugins.map.geodesy import Point
from plugins.map.mentions import mentions_in
from plugins.radio.calls import read_heard
from tests.support.processes import Laptop


async def test_corrections_made_apart_are_all_kept_and_one_stands(crew):
    ours, theirs = await crew.create("radio", "Log")
    call = ours.log("Team 1", "Base", "At the creak")
    ours.log("Team 2", "Base", "Leaving", "-10")
    await crew.settle()
    crew.partition([0], [1])
    ours.correct(call, text="At the creek")
    theirs.correct(call.id, sender="Team 3")
    crew.heal()
    await crew.settle()
    notes = ["late entry", "corrected below", "correction, corrected below", "correction"]
    assert [each.note for each in ours.entries] == notes
    assert [each.id for each in ours.calls] == [each.id for each in theirs.calls]
    assert ours.calls[1].heard == call.heard
    assert len(ours.of_unit("team 3")) == 3
    for bad in (("", "", "x"), ("A" * 61, "", ""), ("A", "", "", "2999-01-01"), ("A", "", "", "x")):
        with pytest.raises(MusterError):
            ours.log(*bad)
    viewer = await crew.join("viewer")
    with pytest.raises(MusterError):
        (await viewer.get(ours.id, timeout=30)).log("Team 1", "", "")


def test_a_time_of_day_is_the_last_such():
    now = datetime(2027, 1, 2, 0, 10).astimezone().timestamp()
    assert [now - read_heard(each, now) for each in ("23:55", "0005", "-7")] == [900, 300, 420]
    with pytest.raises(MusterError, match="not yet 01:00"):
        read_heard("01:00", now)


@pytest.mark.parametrize(
    "text",
    [
        "2 of us at 46.1055, -114.2646.",
        "Glove at 11T QM 11402 09407, 3 m off the trail",
        "grid QM 1140 0940",
        "we are 4, at 46 06.33 N 114 15.876 W",
        "north 46 06.33 west 114 15.876 over",
        "46°06'19.8\"N 114°15'52.6\"W",
        "UTM 11T 711402 5109407",
    ],
)
def test_a_position_is_found_in_a_message(text):
    (found,) = mentions_in(text, Point(46, -114))
    assert found.point[:2] == pytest.approx((46.1055, -114.2646), abs=2e-4)


def test_other_numbers_are_no_position_and_a_datum_is_heeded():
    for text in ("2, 3 and 4", "channel 155.160 at 14.30", "ring on 555 1234", "1.5 2.5 km"):
        assert mentions_in(text, Point(46, -114)) == []
    (old,) = mentions_in("46.1055, -114.2646 in NAD27")
    assert 0.0005 < -114.2646 - old.point.lon < 0.002


async def test_by_keyboard_a_call_is_logged_corrected_marked_and_filtered(crew, show):
    log, _ = await crew.create("radio", "Log")
    chart, view = crew[0].create("map", "Area"), show(log)

    def type_in(text):
        for letter in text:
            key = {"\n": Qt.Key.Key_Return, "^": Qt.Key.Key_Up}.get(letter, letter)
            QTest.keyClick(view.focusWidget(), key)

    view.setFocus()
    type_in("Team 1\nBase\nlater\nGlove at 46.1055, -114.2646\n")
    assert "Cannot tell when" in view.form.problem.text()
    view.form.heard.setText("-5")
    type_in("\n^m")
    await until(lambda: chart.features)
    type_in("m\nTeam 2\n\n\n\n")
    type_in("Team 3\n\n\nHello\n")
    assert [(c.sender, c.to) for c in log.calls] == [("Team 2", "Base"), ("Team 3", "")]
    assert log.calls[0].heard == log.entries[0].heard
    view.filter.choose("Team 2")
    view.filter.activated.emit(0)
    assert [row.call.sender for row in view.calls.rows] == ["Team 1", "Team 2"]
    await crew.settle()
    assert [each.position[:2] for each in chart.features.values()] == [(46.1055, -114.2646)]


def test_the_commands_log_correct_and_count_down(tmp_path):
    laptop = Laptop(tmp_path)
    laptop.run("new", "Crew", "--starter", "search")
    laptop.run("cell", "Assignments", "1", "State", "Out")
    call = laptop.run("call", "Radio log", "--from", "Team 2", "--heard", "-5", "=Creek").strip()
    laptop.run("call", "Radio log", "--correct", call[:8], "--from", "Team 1")
    first, second = laptop.run("calls", "Radio log", "--unit", "Team 1").splitlines()
    assert "Team 2: =Creek  [late entry, corrected below;" in first
    assert "Team 1: =Creek  [correction;" in second
    unit = next(csv.DictReader(io.StringIO(laptop.run("cat", "Check-ins", "--format", "csv"))))
    since, due = (datetime.fromisoformat(unit[each]) for each in ("out_since", "due"))
    assert (unit["unit"], (due - since).seconds, bool(unit["last_heard"])) == ("Team 1", 1800, True)


@pytest.mark.parametrize(
    ("typed", "meant"), [("Team 1", "Team 1"), ("Alpha", "Alpha"), ("ba", "Base")]
)
async def test_a_whole_name_is_not_completed_to_another_units(crew, show, typed, meant):
    log, _ = await crew.create("radio", "Log")
    log.log("Team 10", "Base", "")
    log.log("Alpha 2", "Base", "")
    view = show(log)
    view.window().activateWindow()
    view.setFocus()
    await until(lambda: view.form.sender_name.hasFocus() and view.filter.count() == 4)
    QTest.keyClicks(view.focusWidget(), typed)
    for _ in range(4):
        QTest.keyClick(view.focusWidget(), Qt.Key.Key_Return)
    assert {c.sender.casefold() for c in log.calls if not c.to} == {meant.casefold()}


def test_a_datum_is_heeded_before_a_number_and_each_position_has_its_own():
    def shifted(text):
        return [each.point.lon < -114.265 for each in mentions_in(text, Point(46, -114))]

    here = "46.1055, -114.2646"
    assert shifted(f"{here} NAD27 200 m from the creek") == [True]
    assert shifted(f"{here} NAD27 or else {here} WGS84") == [True, False]
    assert shifted(f"{here} and {here}, both NAD27") == [True, True]
    assert shifted(f"{here}, in WGS84 or NAD27") == []
    assert [each.text for each in mentions_in("at 31N ED 1950 1234")] == ["31N ED 1950 1234"]

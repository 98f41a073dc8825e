"""From dropping a feed on a rule to acknowledging its banner, in real windows."""

import os
import sys
import wave

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from live_objects.testing import until
from plugins.alert.view.composer import AlertComposer, FollowUp
from plugins.alert.view.preferences import AttributesSheet, InterestsSheet
from tests.ui.conftest import crew, mate, sit_down, user
from tests.ui.kit import LEFT, NO_KEYS, pick, press
from ui.bell import Bell, write_tune
from ui.board.drops import objects_data

__all__ = ["crew", "mate", "sit_down", "user"]

real_tell_desktop = Bell.tell_desktop


@pytest.fixture(autouse=True)
def rung(monkeypatch, sit_down):
    """Keeps the tests off this machine's loudspeaker and desktop. It must follow `sit_down`."""
    rung = []
    monkeypatch.setattr(Bell, "sound", lambda bell, level: rung.append((bell, level)))
    monkeypatch.setattr(Bell, "tell_desktop", lambda bell, notice: rung.append((bell, notice.text)))
    return rung


def banners(user):
    return [each for each in user.window.banners.shown.values() if each.isVisible()]


async def drag(user, source, tile):
    data, at = objects_data(user.team, [source.id]), user.canvas.mapFromScene(tile.frame.center())
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        event = kind(QPointF(at), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
        QApplication.sendEvent(user.canvas.viewport(), event)
        await until(lambda: tile.look.fits or kind is QDropEvent)  # noqa: B023


def read_out(view):
    """Each value on a derived feed's tile, with its unit and, if it is stale, its age."""
    cards = view.result.readout.cards.readings
    return [" ".join(filter(None, [each.value, each.unit, each.age])) for each in cards]


async def dropped_on(user, kind, *sources):
    tile = await user.put(kind, kind.title(), 300, 40)
    view = await until(lambda: tile.body.view)
    assert view.currentWidget() is view.invitation
    for source in sources:
        await drag(user, source, tile)
    assert {wire.source for wire in tile.body.object.wires} == {each.id for each in sources}
    return view


async def test_a_rule_made_in_the_window_puts_a_banner_on_a_teammates(user, mate, rung):
    feed = user.team.create("feed", "Probe")
    feed.append({"heat": 20})
    view = await dropped_on(user, "rule", feed)
    form = view.form
    await until(lambda: form.channel.currentText() == "heat")
    press(form, "Start watching")
    await until(lambda: "“Limit” needs a number" in form.problem.text())
    QTest.keyClicks(form.limit, "80")
    QTest.keyClicks(form.message, "<b>Vent</b>")
    press(form, "Start watching")
    await until(lambda: view.result.sentence.text() == "When heat in Probe is above 80")

    await user.tile("Alerts")
    mate.window.boards.hide()  # no tile is needed
    feed.append({"heat": 81})
    (banner,) = await until(lambda: banners(mate))
    text = "<b>Vent</b> — Probe: heat is 81, above 80"
    assert (banner.words.text(), banner.words.textFormat()) == (text, Qt.TextFormat.PlainText)
    bell = mate.window.banners.bell
    await until(lambda: [what for who, what in rung if who is bell] == ["warning", text])
    press(banner, "Acknowledge")
    await until(lambda: not banners(mate))
    (alert,) = (await user.team.get("Alerts")).alerts
    await until(lambda: list(alert.acknowledged) == [mate.team.me])

    await until(lambda: view.result.matches.count() == 1)
    press(view.result, "Change…")
    await until(lambda: form.isVisible() and form.limit.text() == "80")


async def test_the_form_offers_what_a_map_and_a_checklist_allow(user):
    chart, plan = user.team.create("map", "Search"), user.team.create("document", "Checks")
    chart.add_ring((46, 7), 500, "Ridge")
    view = await dropped_on(user, "rule", chart, plan)
    form, rule = view.form, await user.team.get("Rule")
    await until(lambda: form.kind.count() == 11)
    press(form, "Start watching")
    await until(lambda: rule.description == "When anybody on Search enters Ridge")
    await until(view.result.isVisible)
    view.edit()
    await until(lambda: form.cancel.isVisible() and view._looking.done())
    form.kind.choose("missing")
    form.arrange()
    for entry, text in ((form.first, "Open"), (form.second, "Shut"), (form.within, "2 min")):
        entry.setText(text)
    press(form, "Start watching")
    expected = "When “Open” in Checks is not followed within 2 min by “Shut” in Checks"
    await until(lambda: rule.description == expected)


async def test_a_derived_feed_is_made_from_its_form(user):
    feed = user.team.create("feed", "Probe")
    for second, value in enumerate((1, 2, 6)):
        feed.append({"wind speed (m/s)": value}, time=second, relative=True)
    view = await dropped_on(user, "derived", feed)
    await until(lambda: view.form.formula.text() == 'mean("wind speed", 10s)')
    press(view.form, "Save")
    await until(lambda: read_out(view) == ["3 m/s"])
    view.edit()
    await until(lambda: view.form.isVisible() and view._looking.done())
    view.form.formula.setText('"wind speed" * 2')
    press(view.form, "Save")
    await until(lambda: read_out(view) == ["12"])
    labels = [each.label for each in user.team.plugins.views("derived")]
    assert labels[:5] == ["Formula", "Plot", "Readout", "Gauge", "Table"]


async def test_the_composer_shows_its_audience_and_the_tile_shows_the_answers(user, mate):
    tile = await user.put("alert", "Alerts", 300, 40)
    view = await until(lambda: tile.body.view)
    press(view, "New alert…")
    composer = await user.dialog(AlertComposer)
    composer.to.setText("unit =")
    assert "ends too soon" in composer.audience.text()
    composer.to.setText("unit = north")
    composer.text.setText("Come down")
    assert composer.audience.text().startswith("Reaches nobody")
    assert composer.left_out.text() == "Does not fit the selector: Member 1"
    mate.team.attributes.set("unit", "north")
    await until(lambda: composer.audience.text() == "Reaches 1 of 2: Member 1")
    press(composer, "Send")
    (card,) = await until(lambda: list(view.cards.values()))
    await until(lambda: card.answers.text() == "Received: Member 1")
    press(banners(mate)[0], "Acknowledge")
    await until(lambda: card.answers.text() == "Acknowledged: Member 1")

    press(card, "Follow up…")
    follow_up = await user.dialog(FollowUp)
    follow_up.text.setText("All clear")
    follow_up.closing.setChecked(True)
    press(follow_up, "Send")
    await until(lambda: [each.words.text() for each in banners(mate)] == ["All clear"])


async def test_a_half_typed_alert_survives_a_change_of_board(user, mate):
    tile = await user.put("alert", "Alerts", 300, 40)
    press(await until(lambda: tile.body.view), "New alert…")
    composer = await user.dialog(AlertComposer)
    composer.severity.setCurrentText("Critical")
    composer.text.insert("Rockfall on " + "x" * 500)
    press(composer, "Send")
    assert "at most 500 characters" in composer.error.text()
    composer.text.setText("Rockfall on")
    composer.reject()
    boards, first = user.window.boards, user.page
    boards.choose(user.team.create("board", "Other").id)
    await until(lambda: user.page not in (None, first))
    boards.choose((await user.team.get("Board")).id)
    tile = await user.tile("Alerts")
    press(view := await until(lambda: tile.body.view), "Finish alert…")
    composer = await user.dialog(AlertComposer)
    QTest.keyClicks(composer.text, " the ridge")
    press(composer, "Send")
    (banner,) = await until(lambda: banners(mate))
    assert (banner.words.text(), banner.notice.level) == ("Rockfall on the ridge", "critical")
    await until(lambda: view.new.text() == "New alert…")


async def test_a_missed_alert_is_shown_in_silence_and_a_pile_is_answered_at_once(user, crew, rung):
    tile = await user.put("alert", "Alerts", 300, 40)
    view = await until(lambda: tile.body.view)
    await crew.settle()
    crew.partition([1])
    theirs = await crew[1].get("Alerts")
    brief = theirs.send("Stand clear", severity="critical", lifetime_s=5)
    await crew.suspend(8)
    crew.heal()
    (banner,) = await until(lambda: banners(user))
    assert banner.words.text() == "Missed: Stand clear"
    await until(lambda: view.cards and view.cards[brief.id].standing.text() == "Critical · missed")
    assert rung == []
    press(banner, "Dismiss")
    for text in ("Storm", "Rockfall"):
        theirs.send(text)
    await until(lambda: view.all.text() == "Acknowledge all 2")
    view.all.click()
    await until(lambda: not banners(user) and theirs.alerts[-1].answered)


async def test_interests_and_grants_are_set_from_the_tile(user, qapp):
    team, tile = user.team, await user.put("alert", "Alerts", 300, 40)
    view = await until(lambda: tile.body.view)
    press(view, "Settings")
    pick(qapp.activePopupWidget(), "What reaches me…")
    sheet = await user.dialog(InterestsSheet)
    sheet.about.setText("severity >")
    press(sheet, "Save")
    assert "ends too soon" in sheet.error.text()
    sheet.about.setText("severity > 1")
    press(sheet, "Save")
    assert tile.body.object.interests_of(team.me).about == "severity > 1"

    press(view, "Settings")
    pick(qapp.activePopupWidget(), "Attributes…")
    sheet = await user.dialog(AttributesSheet)
    sheet.table.item(0, 0).setText("floor")
    sheet.table.item(0, 1).setText("3")
    sheet.who.setCurrentIndex(1)
    sheet.table.item(0, 0).setText("officer")
    press(sheet, "Save")
    assert team.attributes.of(team.me)["floor"] == 3
    assert team.attributes.granted(team.members[1]) == {"officer": True}


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is how Linux desktops are told")
async def test_the_desktop_is_told_in_plain_text(user, crew, tmp_path, monkeypatch):
    (program := tmp_path / "notify-send").write_text('#!/bin/sh\nprintf "%s|" "$@" > "$0.told"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(Bell, "tell_desktop", real_tell_desktop)
    crew[1].create("alert", "Alerts").send("-u <i>Fire</i>", severity="critical")
    told = tmp_path / "notify-send.told"
    said = await until(lambda: told.exists() and told.read_text())
    assert said.startswith("-a|Muster|-u|critical|--|Muster: Crew|-u &lt;i&gt;Fire&lt;/i&gt;\n")


def test_the_tune_is_a_sound_that_can_be_heard(tmp_path):
    write_tune(tmp_path / "tune.wav", "warning")
    with wave.open(str(tmp_path / "tune.wav")) as tune:
        assert 0.5 < tune.getnframes() / tune.getframerate() < 1
        assert max(memoryview(tune.readframes(4000)).cast("h")) > 15_000

"""The tiles of rules and derived feeds, in real windows."""

import pytest
from PySide6.QtTest import QTest

from live_objects import Event, MusterError, Traits
from live_objects.testing import until
from plugins.summary.lapses import Lapse
from tests.plugins.alert.test_window import banners, dropped_on, read_out, rung
from tests.ui.conftest import crew, mate, sit_down, user
from tests.ui.kit import press

__all__ = ["crew", "mate", "rung", "sit_down", "user"]


async def reopened(user, name):
    """The tile's view, after a visit to another board."""
    home = await user.team.get("Board")
    await user.go_to(user.team.create("board", "Elsewhere"))
    await user.go_to(home)
    tile = await user.tile(name)
    return await until(lambda: tile.body.view)


async def test_an_unsaved_formula_survives_a_change_of_board(user):
    feed = user.team.create("feed", "Probe")
    feed.append({"temp": 24})
    view = await dropped_on(user, "derived", feed)
    await until(lambda: view.form.formula.text())
    view.form.formula.selectAll()
    QTest.keyClicks(view.form.formula, "temp * 1.8 +")
    QTest.keyClicks(view.form.unit, "F")
    view = await reopened(user, "Derived")
    await until(lambda: (view.form.formula.text(), view.form.unit.text()) == ("temp * 1.8 +", "F"))
    QTest.keyClicks(view.form.formula, " 32")
    press(view.form, "Save")
    await until(lambda: read_out(view) == ["75.2 F"])


async def test_a_name_and_unit_follow_the_formula_until_they_are_typed(user):
    feed = user.team.create("feed", "Stand")
    for second in range(3):
        feed.append({"thrust (N)": 10 * second}, time=second, relative=True)
    view = await dropped_on(user, "derived", feed)
    await until(lambda: view.form.formula.text())
    press(view.form, "Save")
    derived = await user.team.get("Derived")
    await until(lambda: derived.channel == "mean thrust")
    await (rule := user.team.create("rule", "High")).when_above(derived, "mean thrust", 15)

    async def change(formula, name=""):
        view.edit()
        await until(lambda: view.form.isVisible() and view._looking.done())
        view.form.formula.selectAll()
        QTest.keyClicks(view.form.formula, formula)
        QTest.keyClicks(view.form.channel, name)
        press(view.form, "Save")
        await until(lambda: derived.formula == formula and view.result.isVisible())
        return derived.channel, derived.unit

    assert await change("max(thrust, 1h)") == ("max thrust", "N")
    assert (await rule.try_on()).count == 1
    assert await change("integral(thrust)", "impulse") == ("impulse", "N·s")
    assert await change("thrust > 5") == ("impulse", "")


async def test_a_rule_is_tried_in_its_tile_and_a_trip_moves_the_plots(user):
    feed = user.team.create("feed", "Stand")
    for second, value in enumerate([0, 2100, 0, 0, 2258, 0]):
        feed.append({"thrust (N)": value}, time=second, relative=True)
    view = await dropped_on(user, "rule", feed)
    await (rule := await user.team.get("Rule")).when_above(feed, "thrust", 2000)
    await until(view.result.attempt.isVisible)
    press(view.result, "Try…")
    trial = view.result.trial
    await until(lambda: trial.trips.count() == 2)
    trial.limit.selectAll()
    QTest.keyClicks(trial.limit, "2200")
    await until(lambda: trial.trips.count() == 1)
    assert trial.trips.item(0).text() == "4 s: thrust is 2258 N"
    trial.trips.setCurrentRow(0)
    assert (trial._shared.span, trial._shared.pointer) == ((3, 5, True), (4, True))
    assert (rule.matches, rule.condition.limit) == ([], 2000)


async def test_an_unsaved_change_to_a_rule_survives_a_change_of_board_but_not_cancel(user):
    feed = user.team.create("feed", "Probe")
    feed.append({"heat": 20, "damp": 3})
    view = await dropped_on(user, "rule", feed)
    await (await user.team.get("Rule")).when_above(feed, "heat", 80)
    await until(view.result.isVisible)
    press(view.result, "Change…")
    await until(lambda: view.form.limit.text() == "80" and view._looking.done())
    view.form.kind.choose("below")
    view.form.channel.choose("damp")
    QTest.keyClicks(view.form.limit, ".5")
    view = await reopened(user, "Rule")
    form = view.form
    await until(lambda: form.isVisible() and form.limit.text() == "80.5")
    assert (form.kind.currentData(), form.channel.currentText()) == ("below", "damp")
    press(form, "Cancel")
    press(view.result, "Change…")
    await until(view._looking.done)
    assert (form.kind.currentData(), form.limit.text()) == ("above", "80")


async def test_old_values_are_grey_at_once_and_say_how_old(user, crew):
    probe, amps = user.team.create("feed", "Probe"), user.team.create("feed", "Amps")
    probe.append({"temp": 24})
    amps.append({"amps": 3})
    await crew.settle()
    await crew.suspend(7200)
    view = await dropped_on(user, "derived", probe, amps)
    derived, reading = await user.team.get("Derived"), view.result.readout
    await derived.define("temp * 2")
    await until(lambda: read_out(view) == ["48 2 h ago"])
    assert reading.cards.readings[0].colour == "quiet"
    probe.append({"temp": 25})
    await until(lambda: read_out(view) == ["50"])
    await derived.define("temp * amps")
    await until(lambda: read_out(view) == ["75 2 h ago"])
    assert "Amps last sent 2 h ago" in reading.status.text()


async def test_a_derived_tile_keeps_its_senders_apart(user):
    feed = user.team.create("feed", "Tanks")
    for device, level in (("A", 1), ("B", 50), ("A", 2), ("B", 60)):
        feed.append({"level": level}, device=device)
    view = await dropped_on(user, "derived", feed)
    await (await user.team.get("Derived")).define("level * 2")
    await until(lambda: sorted(read_out(view)) == ["120", "4"])


async def test_the_form_lists_the_events_that_a_type_names(user, monkeypatch):
    inner = user.team.create("watch", "Launch")
    monkeypatch.setattr(type(inner), "__traits__", Traits({"hold": "Hold", "lapse": "Lapse"}))
    view = await dropped_on(user, "rule", inner)
    form, rule = view.form, await user.team.get("Rule")
    await until(lambda: form.first_kind.isVisible() and form.first_kind.count() == 3)
    form.first_kind.choose("hold")
    press(form, "Start watching")
    await until(lambda: rule.description == "When there is “Hold” in Launch")
    assert not rule.condition.fits(Event("1", 0, "lapse", "Hold"))
    await rule.when_event(inner, kind="lapse")
    inner.log.append(Lapse("1", "Gone"))
    await until(lambda: [match.text for match in rule.matches] == ["Launch: Gone"], 5)
    with pytest.raises(MusterError, match="names no event “zero”"):
        await rule.when_event(inner, kind="zero")


async def test_a_teammate_sees_that_a_rules_feed_is_in_the_trash_and_can_pause_it(user, mate):
    feed = user.team.create("feed", "Probe")
    view, rule = await dropped_on(user, "rule", feed), await user.team.get("Rule")
    await rule.when_above(feed, "heat", 80)
    user.team.trash(feed)
    (banner,) = await until(lambda: banners(mate))
    assert banner.words.text() == "The rule “Rule” may miss an alarm. Probe is in the trash."
    await until(lambda: view.result.status.property("tone") == "danger")
    press(banner, "Pause the rule")
    await until(lambda: rule.paused and not banners(user))


async def test_a_rules_tile_shows_that_the_limit_is_exceeded_for_as_long_as_it_is(user):
    feed = user.team.create("feed", "Probe")
    feed.append({"heat (°C)": 20})
    view = await dropped_on(user, "rule", feed)
    await (await user.team.get("Rule")).when_above(feed, "heat", 80)
    for value, remark in ((150, " · Above the limit"), (70, "")):
        feed.append({"heat (°C)": value})
        said = f"Latest reading: {value} °C{remark}"
        await until(lambda said=said: view.result.status.text() == said, 5)
    assert view.result.sentence.text() == "When heat in Probe is above 80 °C"


async def test_a_formula_of_ones_own_drops_the_suggested_name_and_unit(user):
    feed = user.team.create("feed", "Supply")
    feed.append({"volts (V)": 12, "amps (A)": 4})
    form = (await dropped_on(user, "derived", feed)).form

    def suggested():
        return form.channel.placeholderText(), form.unit.placeholderText()

    await until(lambda: suggested() == ("mean volts", "V"))
    form.formula.selectAll()
    QTest.keyClicks(form.formula, "volts * amps")
    assert suggested() == ("value", "W")
    QTest.keyClicks(form.unit, "V")
    QTest.keyClicks(form.formula, " / 4")
    assert form.unit.text() == "V"


async def test_the_form_opens_on_named_events_while_there_is_no_channel(user, monkeypatch):
    timer = user.team.create("feed", "Timer")
    monkeypatch.setattr(type(timer), "__traits__", Traits({"overdue": "Overdue"}))
    offered = timer.offered()
    monkeypatch.setattr(timer, "offered", lambda: [*offered, "events"])
    form = (await dropped_on(user, "rule", timer)).form
    await until(form.kind.count)
    assert (form.kind.currentData(), form.first_kind.itemText(1)) == ("event", "Overdue")
    form.kind.choose("above")
    await form.survey()
    assert form.kind.currentData() == "above"

import asyncio

import pytest
from muster_countdown import Countdown, plugin
from PySide6.QtWidgets import QComboBox, QLabel

from live_objects import Page

pytestmark = pytest.mark.crew(3, plugins=[plugin], clock_offsets={1: 420})


async def test_a_hold_reads_the_same_on_a_laptop_whose_clock_is_wrong(crew, show):
    ours, wrong, _ = await crew.create(Countdown)
    view = show(wrong)
    ours.set(90)
    await crew.settle()
    view.go.trigger()
    await asyncio.sleep(20.5)
    assert ours.left_s == pytest.approx(wrong.left_s, abs=0.05)
    ours.set_running(False)
    await asyncio.sleep(300)
    assert (ours.reading(), wrong.reading(), view.go.text()) == ("T−1:10", "T−1:10", "Resume")


async def test_each_moment_is_raised_once_whichever_laptops_are_on(crew):
    first, *others = await crew.create(Countdown)
    first.set(70)
    first.set_running(True)
    zero = crew[0].clock.now() + 70
    await asyncio.sleep(30)
    await crew.stop(0)
    crew.partition([1], [2])
    await asyncio.sleep(45)
    crew.heal()
    await crew.settle()
    for countdown in others:
        raised = [(event.kind, round(zero - event.time)) for event in countdown.events]
        assert raised == [("go", 70), ("minute", 60), ("ten", 10), ("zero", 0)]


async def test_a_rule_matches_t_zero_by_its_kind(crew):
    countdown, *_ = await crew.create(Countdown)
    rule = crew[0].create("rule", "Lift-off")
    await rule.when_event(countdown, kind="zero")
    countdown.set(15)
    countdown.set_running(True)
    await asyncio.sleep(20)
    assert ["T-zero" in match.text for match in rule.matches] == [True]


async def test_a_rules_form_lists_the_events_or_says_that_the_plugin_is_missing(crew, show):
    await crew.join(without=["countdown"])
    countdown = crew[0].create(Countdown, "Launch")
    (rule := crew[0].create("rule", "Lift-off")).wire(countdown)
    await crew.settle()
    ours, theirs = show(rule), show(await crew[3].get("Lift-off"))
    await asyncio.sleep(2)
    assert any(box.findText("T-zero") > 0 for box in ours.findChildren(QComboBox))
    assert any("plugin" in label.text() for label in theirs.findChildren(QLabel))


async def test_it_prints_its_holds(crew):
    countdown, *_ = await crew.create(Countdown)
    countdown.set_running(True)
    await asyncio.sleep(5.5)
    countdown.set_running(False)
    assert "Hold at T−9:55" in countdown.page(Page(countdown.team))
    assert (await anext(crew[0].write(countdown, "pdf"))).startswith(b"%PDF")


async def test_moments_that_a_wrong_clock_raised_early_come_again_on_time(crew):
    countdown, *_ = await crew.create(Countdown)
    countdown.set(120)
    countdown.set_running(True)
    await crew.settle()
    crew.partition([0, 1], [2])
    await crew.stop(2)
    crew.step_clock(2, 3600)
    alone = await (await crew.start(2, rebooted=True)).get(countdown.id)
    await asyncio.sleep(10)
    assert [event.kind for event in alone.events] == ["go", "minute", "ten", "zero"]
    crew.heal()
    await asyncio.sleep(30)
    assert [event.kind for event in countdown.events] == ["go"]
    await asyncio.sleep(90)
    assert [event.kind for event in countdown.events] == ["go", "minute", "ten", "zero"]

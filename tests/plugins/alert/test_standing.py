"""An alarm stands until a person answers it, and nothing on its way swallows it."""

import asyncio
import csv
import math
import shutil
from pathlib import Path

import pytest

from live_objects import open_team
from live_objects.testing import SimulatedTeam, until
from plugins.alert import Alerts
from tests.plugins.alert.test_scenarios import banners, everywhere, greetings, shown
from tests.plugins.editing import written
from tests.support.virtual import on_virtual_time

HOUR_S = 3600


async def limit(crew, **terms):
    """A feed with a rule on it, and the Alerts that the rule raises."""
    feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
    await rule.when_above(feed, "heat", 80)
    alerts = await rule.alert(**terms)
    await crew.settle()
    return feed, alerts


async def radio(crew, **terms):
    """A chat, each of whose messages raises an alert."""
    alerts, chat = (await everywhere(crew))[0], crew[0].create("chat", "Radio")
    await alerts.listen(chat, **terms)
    await crew.settle()
    return chat, alerts


async def read(feed, *values):
    for value in values:
        feed.append({"heat": value})
        await asyncio.sleep(1)


async def later(crew, seconds):
    await crew.suspend(seconds)
    await asyncio.sleep(3)


def press(team, words="Acknowledge"):
    (notice,) = banners(team)
    notice.actions[words]()


@on_virtual_time
async def test_an_alarm_stands_across_restarts_and_reaches_latecomers_until_it_is_answered():
    async with SimulatedTeam(3, clock_offsets={1: 7200, 2: -7200}) as crew:
        feed, _ = await limit(crew, severity="critical")
        await crew.stop(2)
        await read(feed, 95)
        await later(crew, 30 * 24 * HOUR_S)
        await crew.restart(0)
        await crew.start(2)
        await crew.join()
        await asyncio.sleep(3)
        assert [shown(team) for team in crew] == [["Probe: heat is 95, above 80"]] * 4
        alerts = await crew[2].get("Alerts")
        assert alerts.left_s(*alerts.inbox) == math.inf
        assert (await written(alerts)).endswith(b"; unanswered]\n")

        press(crew[2])
        await later(crew, 500)
        assert "acknowledged by Member 2" in banners(crew[0])[0].detail
        await later(crew, 100)
        await crew.restart(1)
        await crew.join()
        await asyncio.sleep(3)
        assert [shown(team) for team in crew] == [[]] * 5


@on_virtual_time
async def test_a_teammates_words_wait_for_each_recipient_whoever_else_has_answered():
    async with SimulatedTeam(3) as crew:
        sender, *_ = await everywhere(crew)
        crew.partition([2])
        sender.send("Leave the ridge", severity="critical")
        await until(lambda: shown(crew[1]))
        press(crew[1])
        await later(crew, HOUR_S)
        crew.heal()
        await crew.join()
        await crew.settle()
        await asyncio.sleep(3)
        assert [shown(team) for team in crew] == [[], [], ["Leave the ridge"], []]
        press(crew[2])
        await until(lambda: not shown(crew[2]))


@on_virtual_time
async def test_an_alert_whose_time_runs_out_unanswered_is_shown_as_missed_until_dismissed():
    async with SimulatedTeam(3) as crew:
        sender, *_ = await everywhere(crew)
        await crew.stop(2)
        alert = sender.send("Stand clear", severity="critical", lifetime_s=30)
        lines = crew[0].write(sender, follow=True)
        await asyncio.sleep(29)
        assert b"unanswered" in await anext(lines)
        assert (await anext(lines)).endswith(b"; missed]\n")
        await lines.aclose()
        await crew.start(2)
        await asyncio.sleep(3)
        for team in crew:
            (notice,) = team.notices
            assert (notice.text, notice.silent) == ("Missed: Stand clear", True)
        assert (alert.missed, sender.left_s(alert)) == (True, 0)
        (row,) = csv.DictReader((await written(sender, "csv")).decode().splitlines())
        assert (row["missed"], row["sender_id"]) == ("true", crew[0].me.id)
        press(crew[1], "Dismiss")
        await crew.restart(1)
        await asyncio.sleep(3)
        assert [len(shown(team)) for team in crew] == [1, 0, 1]


@on_virtual_time
async def test_an_alert_that_waited_out_its_life_on_the_way_never_sounds():
    async with SimulatedTeam(2) as crew:
        sender, _ = await everywhere(crew)
        levels = []
        crew[1].notices.subscribe(lambda: levels.extend(n.level for n in crew[1].notices))
        crew._lan.delay_s = 0.2
        sender.send("Stand clear", severity="critical", lifetime_s=30)
        await asyncio.sleep(0.05)
        await later(crew, 170)
        assert (levels, shown(crew[1])) == (["notice"], ["Missed: Stand clear"])


@on_virtual_time
async def test_the_life_of_a_wired_alert_counts_from_its_event():
    async with SimulatedTeam(1) as crew:
        await crew.join(without=["alert"])
        alerts, chat = crew[0].create("alert", "Alerts"), crew[0].create("chat", "Radio")
        await alerts.listen(chat, lifetime_s=30)
        await crew.settle()
        await crew.stop(0)
        (await crew[1].get("Radio")).say("Firing")
        await crew.settle()
        await later(crew, 170)
        await crew.start(0)
        assert await until(lambda: shown(crew[0])) == ["Missed: Firing"]


@on_virtual_time
@pytest.mark.parametrize("restart", [False, True])
async def test_the_time_to_escalate_outlives_a_sleep_and_a_restart(restart):
    async with SimulatedTeam(1) as crew:
        chat, _ = await radio(crew, escalate_after_s=HOUR_S)
        chat.say("Check bed 4")
        await asyncio.sleep(1)
        for level in ("warning", "critical"):
            if restart:
                await crew.stop(0)
            await crew.suspend(0.6 * HOUR_S)
            if restart:
                await crew.start(0, rebooted=True)
            await asyncio.sleep(3)
            assert [notice.level for notice in crew[0].notices] == [level]


@on_virtual_time
async def test_a_worse_alarm_is_not_counted_on_one_that_was_acknowledged():
    async with SimulatedTeam(2) as crew:
        feed, alerts = await limit(crew, severity="critical")
        await read(feed, 81)
        for team in crew:
            press(team)
        await read(feed, 70, 400)
        assert [shown(team) for team in crew] == [["Probe: heat is 400, above 80"]] * 2
        assert [(each.answered, each.repeats) for each in alerts.alerts] == [(True, 0), (False, 0)]


@on_virtual_time
@pytest.mark.parametrize("answer", ["acknowledge", "close"])
async def test_an_answer_does_not_cover_what_was_counted_across_a_partition(answer):
    async with SimulatedTeam(2) as crew:
        feed, alerts = await limit(crew)
        await read(feed, 81)
        theirs = await crew[1].get("Alerts")
        crew.partition([1])
        await read(feed, 70, 400, 70, 82)
        getattr(theirs, answer)(*theirs.alerts)
        await later(crew, HOUR_S)
        assert shown(crew[1]) == []
        crew.heal()
        await crew.settle()
        await asyncio.sleep(3)
        first, worst, last = (f"Probe: heat is {each}, above 80" for each in (81, 400, 82))
        words = f"{first}\nThen: {worst}\nLatest: {last}"
        assert [shown(team) for team in crew] == [[words]] * 2
        assert b"Then: Probe: heat is 400, above 80" in await written(theirs)
        press(crew[1])
        await until(lambda: alerts.alerts[0].answered)


@on_virtual_time
async def test_the_same_words_on_other_terms_are_no_repeat():
    async with SimulatedTeam(2) as crew:
        sender, _ = await everywhere(crew)
        sender.send("Check bed 4")
        urgent = sender.send("Check bed 4", escalate_after_s=5)
        await until(lambda: urgent.escalated)


@on_virtual_time
async def test_a_flood_goes_on_being_told_after_its_banner_is_acknowledged():
    async with SimulatedTeam(1) as crew:
        chat, alerts = await radio(crew)
        for number in range(60):
            chat.say(f"Bed {number}")
            (text,) = await until(lambda: shown(crew[0]))
            assert text.endswith(f"Bed {number}")
            press(crew[0])
            await until(lambda: not shown(crew[0]))
        assert len(alerts.alerts) == 60


@on_virtual_time
async def test_a_pile_of_alarms_is_counted_and_comes_up_as_others_are_answered():
    async with SimulatedTeam(1) as crew:
        chat, alerts = await radio(crew)
        for number in range(43):
            chat.say(f"Bed {number}")
            await later(crew, 10)
        assert len(shown(crew[0])) == 41
        assert "Radio has 3 more alerts for you" in shown(crew[0])
        for alert in alerts.inbox[3:]:
            alerts.acknowledge(alert)
        await until(lambda: sorted(shown(crew[0])) == ["Bed 0", "Bed 1", "Bed 2"])


@on_virtual_time
async def test_alerts_in_the_trash_keep_their_alarms_and_come_back_for_a_new_one():
    async with SimulatedTeam(2) as crew:
        chat, _ = await radio(crew)
        chat.say("Smoke")
        await until(lambda: shown(crew[1]))
        crew[1].trash("Alerts")
        await crew.settle()
        for index in (0, 1):
            await crew.restart(index)
        await asyncio.sleep(3)
        assert [shown(team) for team in crew] == [["Smoke"]] * 2
        (await crew[1].get("Radio")).say("Fire")
        await asyncio.sleep(3)
        assert [shown(team) for team in crew] == [["Smoke", "Fire"]] * 2
        assert crew[0].objects(trashed=True) == []


@on_virtual_time
async def test_alerts_that_were_replaced_stay_in_the_trash():
    async with SimulatedTeam(1) as crew:
        chat, old = await radio(crew)
        crew[0].trash(old)
        await crew[0].create("alert", "New").listen(chat)
        chat.say("Fire")
        await asyncio.sleep(3)
        assert (shown(crew[0]), old.trashed) == (["Fire"], True)


@on_virtual_time
@pytest.mark.parametrize(("to", "within_s"), [("unit = nrth", 1), ("unit = north", 12)])
async def test_an_alarm_that_reaches_none_of_its_audience_goes_to_everybody(to, within_s):
    async with SimulatedTeam(3) as crew:
        crew[2].attributes.set("unit", "north")
        chat, _ = await radio(crew, to=to)
        (await crew[1].get("Alerts")).set_interests("severity = 3")
        await crew.stop(2)
        chat.say("Fire")
        await asyncio.sleep(within_s)
        assert [shown(team) for team in crew] == [["Fire"]] * 2
        assert "reached none of its audience" in next(iter(crew[1].notices)).detail


@on_virtual_time
async def test_a_sender_is_told_while_an_alert_has_reached_nobody():
    async with SimulatedTeam(3) as crew:
        _, sender, _ = await everywhere(crew)
        alert = sender.send("Come down", to="unit = north")
        await asyncio.sleep(1)
        assert [shown(team) for team in crew] == [["Nobody has received: Come down"]] * 2 + [[]]
        press(crew[0], "Dismiss")
        await until(lambda: not shown(crew[0]))
        assert not alert.answered
        crew[2].attributes.set("unit", "north")
        await asyncio.sleep(1)
        assert [shown(team) for team in crew] == [[], [], ["Come down"]]


@on_virtual_time
async def test_a_latecomer_gets_the_all_clear_and_not_the_follow_ups_before_it():
    async with SimulatedTeam(2) as crew:
        sender, _ = await everywhere(crew)
        await crew.stop(1)
        alert = sender.send("Gas", severity="critical")
        sender.follow_up(alert, "It is spreading")
        sender.follow_up(alert, "All clear", close=True)
        await crew.start(1)
        await asyncio.sleep(3)
        assert shown(crew[1]) == ["All clear"]


@on_virtual_time
async def test_a_closed_alert_stays_closed_when_its_closer_is_made_a_viewer():
    async with SimulatedTeam(3) as crew:
        sender, closer, _ = await everywhere(crew)
        sender.send("Gas")
        closer.close(*await until(lambda: closer.alerts))
        await crew.settle()
        crew[0].set_role(crew[1].me, "viewer")
        await crew.settle()
        heard = greetings(await crew.restart(2))
        await asyncio.sleep(3)
        assert heard == []


@on_virtual_time
async def test_an_alert_that_needs_everyone_does_not_wait_for_a_removed_member():
    async with SimulatedTeam(3) as crew:
        sender, *_ = await everywhere(crew)
        alert = sender.send("Muster", needs="everyone")
        await until(lambda: shown(crew[1]))
        press(crew[1])
        await crew.settle()
        assert not alert.answered
        crew[0].remove(crew[2].me)
        assert alert.answered


@on_virtual_time
async def test_who_sent_and_who_answered_does_not_change_with_a_new_name_or_a_removal():
    async with SimulatedTeam(2) as crew:
        chat, alerts = await radio(crew)
        alerts.send("Open the valve")
        await until(lambda: shown(crew[1]))
        press(crew[1])
        chat.say("Fire")
        await until(lambda: len(alerts.alerts) == 2)
        await crew.settle()
        before = await written(alerts), await written(alerts, "csv")
        assert b"Member 0: Open the valve  [acknowledged: Member 1]" in before[0]
        crew[0].rename_me("Medic")
        crew[1].rename_me("Driver")
        chat.name = "Old radio"
        await crew.settle()
        crew[0].remove(crew[1].me)
        alerts = await (await crew.restart(0)).get("Alerts")
        assert (await written(alerts), await written(alerts, "csv")) == before


@on_virtual_time
async def test_a_wire_that_stored_the_old_default_lifetime_now_raises_standing_alarms(monkeypatch):
    async with SimulatedTeam(1) as crew:
        with monkeypatch.context() as before:
            before.setattr(Alerts, "version", 1)
            chat, alerts = await radio(crew, lifetime_s=600, severity=3)
            await alerts.listen(door := crew[0].create("chat", "Door"), lifetime_s=30)
        alerts = await (await crew.restart(0)).get("Alerts")
        assert (alerts.terms_for(chat.id).lifetime_s, alerts.terms_for(chat.id).severity) == (
            None,
            3,
        )
        assert alerts.terms_for(door.id).lifetime_s == 30
        await alerts.listen(await crew[0].get("Radio"), lifetime_s=600)
        alerts = await (await crew.restart(0)).get("Alerts")
        assert alerts.terms_for(chat.id).lifetime_s == 600


@pytest.mark.known_keys
async def test_stored_alerts_keep_the_lifetime_that_they_were_sent_with(tmp_path):
    stored = Path(__file__).parents[2] / "formats" / "version1"
    async with open_team(shutil.copytree(stored, tmp_path / "profile")) as team:
        alerts = await team.get("Alerts")
        assert [each.terms.lifetime_s for each in alerts.alerts] == [600, 600]
        assert (alerts.inbox, alerts.alerts[1].missed) == ([], True)
        await until(lambda: shown(team))
        assert all(notice.silent for notice in team.notices)

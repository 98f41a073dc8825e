"""What is known of an earlier alarm never hides the next, or takes back a true one."""

import asyncio

from live_objects.testing import SimulatedTeam
from plugins.rule.outcomes import Outcome
from tests.plugins.rule.test_rules import publish, texts
from tests.support.virtual import on_virtual_time


async def standing(team):
    return [alert.text for alert in (await team.get("Alerts")).inbox]


@on_virtual_time
async def test_a_sensor_that_comes_back_hot_after_its_rows_were_trimmed_raises_an_alarm():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [91, 20])
        await asyncio.sleep(5)
        await feed.samples.trim(before=feed.samples.now())
        team = await crew.restart(0)
        await publish(await team.get("Probe"), [92], first=60)
        await asyncio.sleep(1)
        assert [text[15:17] for text in texts(await team.get("Hot"))] == ["91", "92"]


async def set_beacon(crew):
    feed, rule = crew[0].create("feed", "Beacon"), crew[0].create("rule", "Quiet")
    await rule.when_silent(feed, 30)
    await rule.alert()
    await crew.settle()
    return feed


@on_virtual_time
async def test_a_silence_stays_an_alarm_when_older_rows_arrive_that_do_not_end_it():
    async with SimulatedTeam(2) as crew:
        feed = await set_beacon(crew)
        crew.partition([0], [1])
        await asyncio.sleep(5)
        feed.append({"n": 1})
        await crew.stop(0)
        await asyncio.sleep(60)
        crew.heal()
        await crew.start(0)
        for _ in range(100):
            assert await standing(crew[1]) == ["Beacon has been silent for 30 s"]
            await asyncio.sleep(0.1)
        assert len(texts(await crew[1].get("Quiet"))) == 1


@on_virtual_time
async def test_a_withdrawal_that_no_rows_bear_out_does_not_end_the_watch():
    async with SimulatedTeam(1) as crew:
        await set_beacon(crew)
        await asyncio.sleep(40)
        rule = await crew[0].get("Quiet")
        (match,) = rule.matches
        rule.found.append(Outcome(match.id, None))  # as from a teammate whose clock was wrong
        await asyncio.sleep(10)
        assert match.withdrawn
        assert texts(rule) == await standing(crew[0]) == ["Beacon has been silent for 30 s"]
        (await crew[0].get("Beacon")).append({"n": 1})
        rule = await (await crew.restart(0)).get("Quiet")
        await asyncio.sleep(10)
        assert len(texts(rule)) == 1


@on_virtual_time
async def test_the_rest_of_an_excursion_whose_start_was_trimmed_is_no_new_one():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [91, 92, 20])
        await feed.samples.trim(before=list(feed.samples)[1].time)
        team = await crew.restart(0)
        await asyncio.sleep(1)
        assert [text[15:17] for text in texts(await team.get("Hot"))] == ["91"]


@on_virtual_time
async def test_a_laptop_that_missed_the_trimmed_start_of_an_excursion_raises_no_second_alarm():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [20])
        await crew.settle()
        crew.partition([0], [1])
        await publish(feed, [91, 92], first=1)
        await asyncio.sleep(120)
        await feed.samples.trim(before=list(feed.samples)[2].time)
        await crew[0].saved()
        crew.heal()
        await crew.settle()
        await asyncio.sleep(15)
        assert [text[15:17] for text in texts(rule)] == ["91"]


@on_virtual_time
async def test_a_clock_that_goes_back_over_the_last_match_does_not_hide_the_next():
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Probe"), team.create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [91, 20, 20], first=5)
        await publish(feed, [20, 92, 20], first=4)
        assert [text[15:17] for text in texts(rule)] == ["91", "92"]

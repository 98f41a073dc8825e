"""Composite events, on whole simulated teams."""

import asyncio
import random

import numpy as np
import pytest

from live_objects import MusterError
from live_objects.testing import SimulatedTeam, until
from plugins.rule.conditions import Limit
from plugins.rule.excursions import Excursions
from tests.support.virtual import on_virtual_time

START = 1_800_000_000.0
RIDGE = [(46.0, 7.0), (46.0, 7.1), (46.1, 7.1), (46.1, 7.0)]


async def publish(feed, values, first=0, **more):
    for second, value in enumerate(values, first):
        feed.append({"heat (°C)": value}, time=START + second, **more)
        await asyncio.sleep(0.1)


def texts(rule):
    return [match.text for match in rule.matches if not match.withdrawn]


async def alarms(team):
    return [alert.text for alert in (await team.get("Alerts")).alerts]


@on_virtual_time
async def test_one_excursion_raises_one_alert_however_many_evaluate_and_whoever_leaves():
    async with SimulatedTeam(5, loss=0.05) as crew:
        feed = crew[1].create("feed", "Probe")
        await publish(feed, [99, 99, 99, 99, 20])  # before there was a rule
        await crew.settle()
        rule = crew[0].create("rule", "Hot")
        await rule.when_above(await crew[0].get("Probe"), "heat", 80, for_s=2)
        await rule.alert(severity="critical")
        await crew.settle()
        await crew.stop(0)
        await publish(feed, [81, 82, 70, 81, 82, 83, 84, 85], first=5)
        await asyncio.sleep(3)
        await crew.start(0)
        await crew.join()
        await asyncio.sleep(5)
        expected = ["Probe: heat is 83 °C, above 80 °C for 2 s"]
        for team in crew:
            assert texts(await team.get("Hot")) == await alarms(team) == expected
            assert [notice.text for notice in team.notices] == expected
        assert len(list((await crew[1].get("Hot")).found)) <= 2


@on_virtual_time
async def test_both_sides_of_a_partition_find_the_same_match():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Quiet")
        await rule.when_silent(feed, 8)
        await rule.alert()
        await publish(feed, [1, 2])
        await crew.settle()
        crew.partition([0], [1])
        await asyncio.sleep(10)
        assert all(list(team.notices) for team in crew)
        crew.heal()
        await crew.settle()
        assert await alarms(crew[0]) == ["Probe has been silent for 8 s"]
        assert len(list(rule.found)) == 2


@on_virtual_time
async def test_a_silence_that_was_only_distance_is_withdrawn():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Quiet")
        await rule.when_silent(feed, 5)
        await rule.alert()
        for second in range(25):
            await publish(feed, [1], first=second)
            await asyncio.sleep(0.9)
            if second == 2:
                crew.partition([0], [1])
            if second == 12:
                assert [len(list(team.notices)) for team in crew] == [0, 1]
                crew.heal()
        assert [match.withdrawn for match in rule.matches] == [True]
        assert [list(team.notices) for team in crew] == [[], []]


async def door_and_badge(crew, patience_s):
    door, badge = crew[0].create("chat", "Door"), crew[0].create("chat", "Badge")
    rule = crew[0].create("rule", "Intruder")
    await rule.when_not_followed((door, "opens"), badge, 30, patience_s=patience_s)
    await rule.alert()
    await crew.settle()
    door.say("Door opens")
    return rule


@on_virtual_time
@pytest.mark.parametrize(
    ("patience_s", "late_s", "raised", "standing"), [(5, 3, 0, 0), (0, 3, 1, 0), (5, 20, 1, 0)]
)
async def test_a_badge_in_time_but_delivered_late_raises_nothing_if_the_rule_waits(
    patience_s, late_s, raised, standing
):
    async with SimulatedTeam(2) as crew:
        crew[1].plugins._settings["plugins_off"] = ["rule"]  # it only reads badges
        rule = await door_and_badge(crew, patience_s)
        await asyncio.sleep(29)
        crew.partition([0], [1])
        (await crew[1].get("Badge")).say("Badge 17")
        await asyncio.sleep(late_s)
        crew.heal()
        await asyncio.sleep(6)
        assert len(await alarms(crew[0])) == raised
        assert len(texts(rule)) == len(list(crew[0].notices)) == standing


@on_virtual_time
async def test_no_badge_raises_exactly_one_and_a_replay_gives_the_same_id():
    async with SimulatedTeam(3) as crew:
        rule = await door_and_badge(crew, 5)
        await asyncio.sleep(34)
        assert texts(rule) == []
        await asyncio.sleep(3)
        assert await alarms(crew[2]) == ["“Door opens”, then nothing in Badge within 30 s"]
        newcomer = await (await crew.join()).get("Intruder", timeout=10)
        replayed = []
        report = newcomer.report
        newcomer.report = lambda found: report([replayed.append(o.id) or o for o in found])
        await asyncio.sleep(40)
        assert replayed == [rule.matches[0].id]
        assert len(await alarms(crew[3])) == 1


@on_virtual_time
async def test_a_sequel_is_recognised_between_laptops_whose_clocks_disagree():
    async with SimulatedTeam(2, clock_offsets={1: -3600}) as crew:
        rule = await door_and_badge(crew, 5)
        await asyncio.sleep(3)
        (await crew[1].get("Badge")).say("Badge 17")
        await crew.settle()
        await crew.restart(1)  # now it has only the stamps to go by
        await asyncio.sleep(40)
        assert rule.matches == []


@on_virtual_time
async def test_rules_feed_rules_and_loops_are_refused():
    async with SimulatedTeam(2) as crew:
        team = crew[0]
        feed, plan = team.create("feed", "Probe"), team.create("document", "Checks")
        plan.add_markdown("- [ ] Open valve\n- [ ] Lunch")
        cold, leak = team.create("rule", "Cold"), team.create("rule", "Leak")
        await cold.when_below(feed, "heat", 0, margin=2)
        await leak.when_followed((plan, "valve"), cold, 10)
        leak.message = "Shut it"
        plan.tick("Lunch")
        await publish(feed, [5, -1, 5])
        plan.tick("Open valve")
        await publish(feed, [-2, 1, -3, 5, -4], first=3)
        await asyncio.sleep(2)
        assert len(cold.matches) == 3
        assert texts(await crew[1].get("Leak")) == [
            "Shut it — “Open valve”, then “Probe: heat is -2 °C, below 0 °C” within 10 s"
        ]
        with pytest.raises(MusterError, match="feed itself"):
            await cold.when_event(leak)
        printed = b"".join([chunk async for chunk in team.write(leak)]).decode().splitlines()
        assert printed[0] == "When “valve” in Checks is followed within 10 s by anything in Cold"
        assert printed[1].endswith("within 10 s")


@on_virtual_time
async def test_areas_follow_the_map_and_a_moved_area_does_not_rewrite_the_past():
    async with SimulatedTeam(2) as crew:
        team = crew[0]
        chart, alpha = team.create("map", "Search"), team.create("feed", "Alpha")
        ridge = chart.add_area(RIDGE, "Ridge")
        rule, seconds = team.create("rule", "In"), iter(range(100))

        async def walk(feed, *latitudes):
            for lat in latitudes:
                feed.append({"lat": lat, "lon": 7.05}, time=START + next(seconds))
                await asyncio.sleep(0.5)

        await walk(alpha, 45.9, 46.05, 45.9)
        chart.wire(alpha)
        await rule.when_entering(chart, "ridge")
        await walk(alpha, 46.05, 46.06, 46.25, 46.4)
        assert texts(rule) == ["Alpha entered Ridge"]
        chart.reshape(ridge, [(lat + 0.2, lon) for lat, lon in RIDGE])
        await walk(bravo := team.create("feed", "Bravo"), 45.0)
        chart.wire(bravo)
        await asyncio.sleep(0.1)
        await walk(bravo, 46.05, 46.25)
        await crew.restart(1)
        await asyncio.sleep(3)
        assert texts(rule) == ["Alpha entered Ridge", "Bravo entered Ridge"]
        await rule.when_leaving(chart, "Ridge", bravo)
        await walk(bravo, 47.0)
        assert texts(rule)[2:] == ["Bravo left Ridge"]
        chart.remove(ridge)
        await until(lambda: "no longer on Search" in rule.status)


@on_virtual_time
async def test_nothing_matches_that_came_while_a_rule_was_paused_or_in_the_trash():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await asyncio.sleep(2)
        rule.paused = True
        await publish(feed, [20, 91, 20])
        rule.paused = False
        await publish(feed, [20, 92, 20], first=3)
        crew[0].trash("Hot")
        await publish(feed, [20, 93, 20], first=6)
        crew[0].restore("Hot")
        await asyncio.sleep(3)
        await publish(feed, [94], first=9)
        assert [text[15:17] for text in texts(rule)] == ["92", "94"]


@on_virtual_time
async def test_a_latecomer_to_a_trimmed_feed_does_not_report_the_same_excursion_again():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [90] * 6)
        await feed.samples.trim(before=list(feed.samples)[3].time)
        await crew.join()
        await asyncio.sleep(3)
        assert len(list((await crew[1].get("Probe")).samples)) < 6
        assert len(rule.matches) == 1


@on_virtual_time
async def test_a_sensor_that_counts_from_zero_again_is_still_watched():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Stand"), crew[0].create("rule", "Hot")
        await publish(feed, [20, 90, 20], first=-int(START), relative=True)
        await rule.when_above(feed, "heat", 80)
        for _ in range(2):
            await publish(feed, [20, 90, 20], first=-int(START), relative=True)
        assert len(rule.matches) == 2


@on_virtual_time
async def test_a_flapping_sensor_counts_towards_one_alert():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        alerts = await rule.alert()
        await crew.settle()
        await publish(feed, [value for step in range(10) for value in (81 + step, 79)])
        assert (len(rule.matches), [alert.repeats for alert in alerts.alerts]) == (10, [9])


@on_virtual_time
async def test_bad_input_is_refused_and_a_damaged_condition_is_ignored():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        chat, chart = crew[0].create("chat", "Radio"), crew[0].create("map", "Search")
        for attempt, cause in [
            (rule.when_above(feed, "heat", float("nan")), "finite number"),
            (rule.when_above(chat, "heat", 1), "needs a feed"),
            (rule.when_silent(feed, -1), "for_s"),
            (rule.when_followed(feed, chat, 5), "gives no events"),
            (rule.when_entering(chart, "Ridge"), "no area called"),
        ]:
            with pytest.raises(MusterError, match=cause):
                await attempt
        rule.settings["condition"] = {"type": "limit", "source": 7}
        await asyncio.sleep(1)
        assert (rule.description, rule.wires) == ("", [])
        await rule.when_above(feed, "haet", 1)
        await publish(feed, [5])
        assert rule.status == "Probe sends no numbers called “haet”."


def test_excursions_do_not_depend_on_how_rows_are_batched():
    chance = random.Random(3)
    times = np.arange(2000) * 0.25
    values = np.sin(times / 3) * 10 + [chance.choice([-2, 0, 2, np.nan]) for _ in times]

    def scan(cuts):
        excursions = Excursions(Limit("", "", True, 7, for_s=1, margin=4))
        pieces = zip(np.split(times, cuts), np.split(values, cuts), strict=True)
        return [each for piece in pieces for each in excursions.scan(*piece, False)]

    assert 20 <= sum(not each.worse for each in scan([])) <= 27  # the sine's peaks
    for _ in range(10):
        assert scan(sorted(chance.sample(range(2000), 300))) == scan([])


@on_virtual_time
async def test_a_limit_set_under_a_new_name_outlasts_the_next_renaming():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Thrust"), crew[0].create("rule", "Limit")
        feed.set_channel("column 2", name="force", unit="N")
        await rule.when_above(feed, "force", 2400)
        feed.set_channel("column 2", name="Thrust", unit="N")
        feed.append({"column 2": 2428})
        assert await until(lambda: texts(rule)) == ["Thrust is 2428 N, above 2400 N"]
        await crew.settle()
        assert (await crew[1].get("Limit")).description == "When Thrust is above 2400"

"""A rule that may miss an alarm says so to the whole team, for as long as that lasts."""

import asyncio

import pytest

from live_objects import MusterError, Profile, Wire, open_team
from live_objects.testing import SimulatedTeam
from tests.plugins.rule.test_inputs_apart import printed
from tests.plugins.rule.test_rules import RIDGE, publish, texts
from tests.support.processes import Laptop, wait_until
from tests.support.virtual import on_virtual_time

HOT = "The rule “Hot” may miss an alarm. "


def banners(team):
    return [notice.text for notice in team.notices]


async def watched(team):
    feed, rule = team.create("feed", "Probe"), team.create("rule", "Hot")
    await rule.when_above(feed, "heat", 80)
    return feed, rule, await rule.alert()


@on_virtual_time
async def test_a_dead_sensor_is_shown_to_everybody_until_it_sends_again():
    async with SimulatedTeam(2) as crew:
        crew[1].keep_feeds = False
        await crew.join("viewer")
        feed, rule, _ = await watched(crew[0])
        await publish(feed, [20, 21])
        await asyncio.sleep(30)
        assert [banners(team) for team in crew] == [[]] * 3
        await asyncio.sleep(20)
        await crew.join()
        await asyncio.sleep(10)
        for team in crew:
            (text,) = banners(team)
            assert text.startswith(HOT + "Probe has sent no readings since ")
        next(iter(crew[2].notices)).actions["Dismiss"]()
        await asyncio.sleep(2)
        assert [len(banners(team)) for team in crew] == [1, 1, 0, 1]
        await publish(feed, [22], first=2)
        await asyncio.sleep(3)
        assert ([banners(team) for team in crew], rule.matches) == ([[]] * 4, [])


@on_virtual_time
async def test_a_slow_sensor_and_one_that_another_laptop_took_over_are_not_dead():
    async with SimulatedTeam(2) as crew:
        await watched(crew[0])
        await crew.settle()
        for team in crew:
            for _ in range(4):
                (await team.get("Probe")).append({"heat": 20})
                await asyncio.sleep(100)
                assert banners(crew[0]) == []


@on_virtual_time
@pytest.mark.parametrize(
    ("mishap", "wait_s", "cause"),
    [
        (lambda feed, rule, alerts: feed.team.trash(feed), 2, "Probe is in the trash."),
        (
            lambda feed, rule, alerts: rule.unwire(rule.wires[0]),
            2,
            "Probe is no longer wired to this rule.",
        ),
        (
            lambda feed, rule, alerts: alerts.unwire(Wire(rule.id, "events")),
            8,
            "It is no longer wired to Alerts, so it can tell nobody.",
        ),
        (
            lambda feed, rule, alerts: feed.append({"haet": 1}),
            40,
            "Probe sends no numbers called “heat”.",
        ),
        (lambda feed, rule, alerts: None, 130, "Probe sends no readings."),
    ],
)
async def test_a_broken_link_is_shown_until_the_rule_is_paused(mishap, wait_s, cause):
    async with SimulatedTeam(1) as crew:
        await crew.join("viewer")
        mishap(*await watched(crew[0]))
        await asyncio.sleep(wait_s)
        assert banners(crew[0]) == banners(crew[1]) == [HOT + cause]
        next(iter(crew[0].notices)).actions["Pause the rule"]()
        await asyncio.sleep(1)
        assert banners(crew[0]) == banners(crew[1]) == []


@on_virtual_time
async def test_rules_that_lose_their_area_share_a_banner_and_print_why():
    async with SimulatedTeam(1) as (team,):
        chart = team.create("map", "Search")
        ridge = chart.add_area(RIDGE, "Ridge")
        await team.create("rule", "In").when_entering(chart, "Ridge")
        await asyncio.sleep(8)
        assert banners(team)[0].endswith("No feed of positions is wired to Search.")
        await team.create("rule", "Out").when_leaving(chart, "Ridge")
        chart.remove(ridge)
        await asyncio.sleep(3)
        (text,) = banners(team)
        assert text.endswith("1 more may miss an alarm. The area “Ridge” is no longer on Search.")
        assert await printed(team, "In") == (
            "When anybody on Search enters Ridge "
            "(not watching: The area “Ridge” is no longer on Search.)\n"
        )


@on_virtual_time
async def test_a_rule_that_no_laptop_in_reach_can_watch_says_so():
    async with SimulatedTeam(2) as crew:
        await watched(crew[0])
        for team in crew:
            team.keep_feeds = False
        await asyncio.sleep(40)
        for team in crew:
            assert banners(team)[0].startswith(HOT + "No laptop in reach is watching it.")
        crew[1].keep_feeds = True
        await asyncio.sleep(4)
        assert banners(crew[0]) == banners(crew[1]) == []


@on_virtual_time
async def test_each_copy_of_a_template_relieves_the_last_and_misses_no_crossing():
    async with SimulatedTeam(2) as crew:
        team, board = crew[0], await crew[0].get("Board")
        chart, gps = team.create("map", "Search"), team.create("feed", "GPS")
        chart.add_area(RIDGE, "Ridge")
        gps.append({"lat": 45, "lon": 7.05})
        chart.wire(gps)
        board.place(chart)
        await team.create("rule", "Fence").when_entering(chart, "Ridge")
        await (await team.get("Fence")).alert()
        for case in ("Case 2", "Case 3"):
            gps.append({"lat": 45, "lon": 7.05})
            await asyncio.sleep(1)
            await team.duplicate(board, case)
            gps.append({"lat": 46.05, "lon": 7.05})
            await asyncio.sleep(3)
        rules = [await team.get(f"Fence{each}") for each in ("", " (Case 2)", " (Case 3)")]
        assert [(rule.paused, len(texts(rule))) for rule in rules] == [
            (True, 0),
            (True, 1),
            (False, 1),
        ]
        await asyncio.sleep(10)
        assert len(banners(crew[1])) == 2


async def burst(feed, seconds):
    for _ in range(2 * seconds):
        feed.append({"heat": 20})
        await asyncio.sleep(0.5)


@on_virtual_time
async def test_a_sensor_that_sends_in_bursts_is_dead_only_when_it_misses_one():
    async with SimulatedTeam(1) as (team,):
        feed, _, _ = await watched(team)
        warned = []
        for _ in range(5):
            await burst(feed, 10)
            await asyncio.sleep(49)
            warned.append(bool(banners(team)))
        assert warned[2:] == [False] * 3
        await asyncio.sleep(70)
        assert banners(team)[0].startswith(HOT + "Probe has sent no readings since ")


@on_virtual_time
@pytest.mark.parametrize(("outages_s", "steady_s"), [([300], 5), ([2000] * 2, 5), ([40] * 2, 130)])
async def test_outages_do_not_delay_the_warning_of_the_next(outages_s, steady_s):
    async with SimulatedTeam(1) as (team,):
        feed, _, _ = await watched(team)
        for outage_s in outages_s:
            await burst(feed, 5)
            await asyncio.sleep(outage_s)
        await burst(feed, steady_s)
        await asyncio.sleep(50)
        assert len(banners(team)) == 1


@on_virtual_time
async def test_a_dismissal_outlives_a_restart_and_midnight_but_not_the_trouble():
    async with SimulatedTeam(2) as crew:
        feed, _, _ = await watched(crew[0])
        await burst(feed, 2)
        await asyncio.sleep(50)
        next(iter(crew[1].notices)).actions["Dismiss"]()
        await crew.suspend(86_400)
        await crew.restart(1)
        await asyncio.sleep(70)
        assert [len(banners(team)) for team in crew] == [1, 0]
        await burst(feed, 2)
        await asyncio.sleep(50)
        assert [len(banners(team)) for team in crew] == [1, 1]


@on_virtual_time
async def test_a_dismissed_trouble_that_ended_while_the_laptop_was_off_shows_when_it_is_back():
    async with SimulatedTeam(2) as crew:
        feed, _, _ = await watched(crew[0])
        crew[0].trash(feed)
        await asyncio.sleep(2)
        next(iter(crew[1].notices)).actions["Dismiss"]()
        await crew.restart(1)
        await asyncio.sleep(3)
        assert banners(crew[1]) == []
        await crew.stop(1)
        crew[0].restore(feed)
        await crew.start(1)
        await asyncio.sleep(3)
        crew[0].trash(feed)
        await asyncio.sleep(2)
        assert banners(crew[1]) == [HOT + "Probe is in the trash."]


async def test_a_warning_dismissed_by_one_command_is_not_printed_by_the_next(tmp_path):
    await Profile(tmp_path).create_team("Stand")
    async with open_team(tmp_path) as team:
        feed, _, _ = await watched(team)
        team.trash(feed)
    laptop = Laptop(tmp_path)
    (notice,) = wait_until(lambda: laptop.listing("answer"), "the warning")
    laptop.run("answer", notice["code"], "dismiss")
    assert laptop.listing("answer") == []
    laptop.run("restore", "Probe")
    laptop.run("trash", "Probe")
    assert wait_until(lambda: laptop.listing("answer"), "the warning again") == [notice]


@on_virtual_time
async def test_a_rule_says_that_the_plugin_of_its_input_is_missing():
    async with SimulatedTeam(2) as crew:
        crew[1].plugins.enable("chat", False)
        await crew[0].create("rule", "Door").when_event(crew[0].create("chat", "Radio"))
        await asyncio.sleep(10)
        rule, lack = await crew[1].get("Door"), "Radio is a chat, and no plugin for that"
        assert rule.status.startswith(lack)
        with pytest.raises(MusterError, match=lack):
            await rule.when_event(await crew[1].get("Radio"))

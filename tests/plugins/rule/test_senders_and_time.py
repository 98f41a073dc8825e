"""A rule keeps senders, runs and units apart, and its deadlines outlive a restart and a sleep."""

import asyncio

import pytest

from live_objects.testing import SimulatedTeam
from tests.plugins.rule.test_rules import RIDGE, START, alarms, publish, texts
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_a_second_laptop_on_one_feed_does_not_blind_a_limit():
    async with SimulatedTeam(2, clock_offsets={1: 7200}) as crew:
        feeds, rule = await crew.create("feed", "Tank"), crew[0].create("rule", "Hot")
        await rule.when_above(feeds[0], "temp", 80, for_s=2)
        await rule.alert()
        for _ in range(20):
            feeds[0].append({"temp": 20})
            feeds[1].append({"temp": 95})
            await asyncio.sleep(0.5)
        crew[1].rename_me("Medic")
        await crew.restart(0)
        await asyncio.sleep(5)
        expected = ["Tank (Member 1): temp is 95, above 80 for 2 s"]
        assert texts(await crew[0].get("Hot")) == await alarms(crew[1]) == expected


@on_virtual_time
async def test_a_fence_follows_each_tracker_of_a_feed():
    async with SimulatedTeam(1) as crew:
        chart, feed = crew[0].create("map", "Search"), crew[0].create("feed", "Trackers")
        chart.add_area(RIDGE, "Ridge")

        async def fixes(*latitudes):
            for device, lat in zip("AB", latitudes, strict=True):
                feed.append({"lat": lat, "lon": 7.05}, device=device)
                await asyncio.sleep(0.5)

        await fixes(46.05, 47)
        chart.wire(feed)
        await crew[0].create("rule", "In").when_entering(chart, "Ridge")
        await fixes(46.05, 46.05)
        for _ in range(3):
            await fixes(46.05, 47)
        await crew.restart(0)
        await asyncio.sleep(3)
        assert texts(await crew[0].get("In")) == ["Trackers (B) entered Ridge"]


@on_virtual_time
async def test_a_tracker_that_goes_on_does_not_hide_one_that_fell_silent():
    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Trackers"), crew[0].create("rule", "Quiet")
        await rule.when_silent(feed, 5)
        feed.append({"door": "OPEN"}, device="gate")
        for second in range(20):
            for device in "AB" if second < 3 else "A":
                feed.append({"lat": 46, "lon": 7}, device=device)
            await asyncio.sleep(1)
        await crew.restart(1)
        await asyncio.sleep(15)
        assert texts(rule) == [
            "Trackers (B) has been silent for 5 s",
            "Trackers has been silent for 5 s",
        ]


@on_virtual_time
async def test_a_run_that_ends_above_the_limit_neither_hides_nor_hastens_the_next():
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Stand"), team.create("rule", "Hot")
        await rule.when_above(feed, "heat", 80, for_s=2)
        for heats in ([91, 91, 91], [20, 92, 92], [93, 93, 93]):
            await publish(feed, heats, first=-int(START), relative=True)
        assert [text[15:17] for text in texts(rule)] == ["91", "93"]


@on_virtual_time
@pytest.mark.parametrize(
    ("times", "matched_at"),
    [
        ([0, 1, 2, 9, 10, 11, 12, 13, 14], 13),
        ([0, 3600, 3601, 3602, 3603, 3604], 3604),
        ([0, 5, 10], 5),
        ([10 * burst + row / 100 for burst in range(4) for row in range(20)], 20),
    ],
)
async def test_a_gap_is_not_time_above_the_limit_unless_it_is_the_sensors_pace(times, matched_at):
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Probe"), team.create("rule", "Hot")
        await rule.when_above(feed, "heat", 80, for_s=4)
        for time in times:
            feed.append({"heat": 100 + time}, time=START + time)
            await asyncio.sleep(0.1)
        assert texts(rule) == [f"Probe: heat is {100 + matched_at}, above 80 for 4 s"]


@on_virtual_time
async def test_a_far_worse_excursion_is_not_held_back_by_the_one_just_before():
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Probe"), team.create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        for heat in (81, 70, 81.5, 70, 400, 70, 82):
            feed.append({"heat": heat})
            await asyncio.sleep(0.1)
        assert [text.split()[3] for text in texts(rule)] == ["81,", "400,"]


@on_virtual_time
@pytest.mark.parametrize("sent_before", [True, False])
async def test_a_limit_is_never_held_against_another_unit(sent_before):
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await publish(feed, [20] * sent_before)
        await rule.when_above(feed, "heat", 80)
        await publish(feed, [20] * (not sent_before))
        feed.append({"heat (°F)": 90})
        await crew.restart(0)
        await asyncio.sleep(8)
        feed, rule = await crew[0].get("Probe"), await crew[0].get("Hot")
        (notice,) = crew[0].notices
        assert notice.text.endswith("Probe sends heat in °F, but the limit is in °C.")
        await rule.when_above(feed, "heat", 80)
        await asyncio.sleep(2)
        assert (rule.matches, list(crew[0].notices)) == ([], [])
        feed.append({"heat (°F)": 95})
        await asyncio.sleep(1)
        assert texts(rule) == ["Probe: heat is 95 °F, above 80 °F"]


async def awaiting(team, kind):
    """A rule that is due in ten minutes."""
    chat, feed, rule = (team.create(each, each.title()) for each in ("chat", "feed", "rule"))
    if kind == "sequel":
        await rule.when_not_followed((chat, "out"), (chat, "back"), 600, patience_s=0)
    else:
        await rule.when_silent(feed if kind == "feed" else chat, 600)
    await rule.alert()
    if kind != "nothing":
        chat.say("Going out")
        feed.append({"heat": 1})


@on_virtual_time
@pytest.mark.parametrize("kind", ["chat", "feed", "nothing", "sequel"])
async def test_no_launch_puts_a_deadline_off(kind):
    async with SimulatedTeam(1) as crew:
        await awaiting(crew[0], kind)
        counts = []
        for wait_s in (300, 295, 10, 700):
            await asyncio.sleep(wait_s)
            counts.append(len(await alarms(crew[0])))
            await crew.restart(0)
        assert counts == [0, 0, 1, 1]


@on_virtual_time
@pytest.mark.parametrize("kind", ["chat", "feed", "sequel"])
@pytest.mark.parametrize("how", ["asleep", "off"])
async def test_an_overdue_deadline_is_raised_on_waking(kind, how):
    async with SimulatedTeam(1) as crew:
        await awaiting(crew[0], kind)
        await asyncio.sleep(5)
        if how == "off":
            await crew.stop(0)
        await crew.suspend(700)
        if how == "off":
            await crew.start(0, rebooted=True)
        await asyncio.sleep(6)
        assert len(await alarms(crew[0])) == 1


@on_virtual_time
async def test_an_answer_after_a_sleep_is_late_and_a_clock_that_steps_hurries_nothing():
    async with SimulatedTeam(1) as crew:
        await awaiting(crew[0], "sequel")
        crew.step_clock(0, 86_400)
        await asyncio.sleep(30)
        assert await alarms(crew[0]) == []
        await crew.suspend(700)
        (await crew[0].get("Chat")).say("I am back")
        await asyncio.sleep(6)
        assert len(texts(await crew[0].get("Rule"))) == 1


@on_virtual_time
async def test_a_laptop_that_returns_hears_the_team_before_it_cries_silence():
    async with SimulatedTeam(2) as crew:
        await awaiting(crew[0], "chat")
        await crew.settle()
        await crew.stop(1)
        for _ in range(2):
            await asyncio.sleep(400)
            (await crew[0].get("Chat")).say("All well")
        await crew.start(1)
        await asyncio.sleep(10)
        assert (await crew[1].get("Rule")).matches == []


@on_virtual_time
async def test_what_other_rules_made_of_a_false_silence_is_withdrawn_with_it():
    async with SimulatedTeam(2) as crew:
        team = crew[0]
        feed, chat = team.create("feed", "Probe"), team.create("chat", "Radio")
        quiet, *others = (team.create("rule", name) for name in "QABC")
        await quiet.when_silent(feed, 5)
        await others[0].when_event(quiet)
        await others[1].when_not_followed(quiet, (chat, "on it"), 1, patience_s=0)
        await others[2].when_followed(quiet, (chat, "odd"), 30)
        await crew.settle()
        crew.partition([0], [1])
        for second in range(20):
            feed.append({"heat": 1})
            await asyncio.sleep(1)
            if second == 8:
                (await crew[1].get("Radio")).say("That is odd")
            if second == 10:
                crew.heal()
        assert [[match.withdrawn for match in each.matches] for each in others] == [[True]] * 3

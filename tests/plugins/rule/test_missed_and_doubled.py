"""Ways in which an alarm could be missed, doubled or late."""

import asyncio

import pytest

from live_objects import MusterError
from live_objects._objects import bookmarks
from live_objects._sync.anti_entropy import AntiEntropy
from live_objects.testing import SimulatedTeam, until
from plugins.alert.records import Mark
from plugins.rule import Rule
from tests.plugins.alert.test_scenarios import everywhere, shown
from tests.plugins.rule.test_rules import START, alarms, door_and_badge, publish
from tests.support.virtual import on_virtual_time


async def run_from_zero(feed, values):
    await publish(feed, values, first=-int(START), relative=True)


@on_virtual_time
async def test_a_renamed_channel_is_still_watched():
    async with SimulatedTeam(1) as crew:
        feed, twice = crew[0].create("feed", "Probe"), crew[0].create("derived", "Twice")
        direct, derived = crew[0].create("rule", "Hot"), crew[0].create("rule", "Hotter")
        await twice.define("heat * 2", feed)
        await direct.when_above(feed, "heat", 80)
        await derived.when_above(twice, "value", 160)
        await publish(feed, [20] * 20)
        feed.set_channel("heat", name="Oven")
        await publish(feed, [90], first=20)
        assert (len(direct.matches), len(derived.matches)) == (1, 1)


@on_virtual_time
async def test_a_trimmed_sensor_that_counts_from_zero_is_neither_missed_nor_doubled():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Stand"), crew[0].create("rule", "Hot")
        await run_from_zero(feed, [20] * 20)
        await rule.when_above(feed, "heat", 80)
        for _ in range(2):
            await run_from_zero(feed, [20, 90, 20])
        await feed.samples.trim(before=list(feed.samples)[-3].time)
        await crew.restart(0)
        feed, rule = await crew[0].get("Stand"), await crew[0].get("Hot")
        await asyncio.sleep(3)
        assert len(rule.matches) == 2
        await run_from_zero(feed, [20, 90, 20])
        assert len(rule.matches) == 3


@on_virtual_time
async def test_a_relaunch_tells_old_rows_from_new_in_a_feed_with_two_publishers():
    async with SimulatedTeam(2) as crew:
        feeds = await crew.create("feed", "Probe")
        await publish(feeds[1], [20])
        await publish(feeds[0], [20, 99, 20], first=100)
        await crew.settle()
        await crew[0].create("rule", "Hot").when_above(feeds[0], "heat", 80)
        await publish(feeds[1], [20, 20, 20], first=1)
        await publish(feeds[0], [20], first=103)
        await crew.restart(0)
        await asyncio.sleep(3)
        assert (await crew[0].get("Hot")).matches == []


@on_virtual_time
async def test_each_silence_of_a_sensor_that_stops_at_the_same_count_matches():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Stand"), crew[0].create("rule", "Quiet")
        await rule.when_silent(feed, 5)
        for _ in range(2):
            await run_from_zero(feed, [1, 2, 3])
            await asyncio.sleep(8)
        assert len(rule.matches) == 2


@on_virtual_time
async def test_a_relaunch_finds_nothing_new_in_what_two_laptops_wrote():
    async with SimulatedTeam(2) as crew:
        feeds, plans = await crew.create("feed", "Probe"), await crew.create("document", "Checks")
        plans[0].add_markdown("- [ ] Start\n- [ ] Valve one\n- [ ] Valve two\n- [ ] Lunch")
        rules = [crew[0].create("rule", name) for name in "ABC"]
        await rules[0].when_silent(feeds[0], 5)
        await rules[1].when_silent(plans[0], 5)
        await rules[2].when_followed((plans[0], "start"), (plans[0], "valve"), 30)
        await crew.settle()
        for second, item in enumerate(["Start", "Valve one", "Valve two", "Lunch"]):
            writer = second % 2
            plans[writer].tick(item)
            await publish(feeds[writer], [1], first=second)
        await asyncio.sleep(7)
        await crew.restart(1)
        await asyncio.sleep(8)
        assert [len(rule.matches) for rule in rules] == [1, 1, 1]


@on_virtual_time
async def test_withdrawing_a_false_alarm_keeps_the_true_one_that_was_counted_on_it():
    async with SimulatedTeam(2) as crew:
        crew[1].plugins._settings["plugins_off"] = ["rule"]
        rule = await door_and_badge(crew, 0)
        await asyncio.sleep(5)
        crew.partition([0], [1])
        (await crew[1].get("Badge")).say("Badge 17")
        await asyncio.sleep(10)
        (await crew[0].get("Door")).say("Door opens")
        await asyncio.sleep(32)
        crew.heal()
        await until(lambda: [match.withdrawn for match in rule.matches] == [True, False])
        await asyncio.sleep(2)
        assert len(shown(crew[0])) == 1


@on_virtual_time
async def test_a_flood_is_announced_even_when_all_before_it_were_answered():
    async with SimulatedTeam(1) as crew:
        (alerts,), chat = await everywhere(crew), crew[0].create("chat", "Radio")
        await alerts.listen(chat)
        await asyncio.sleep(2)
        for number in range(20):
            chat.say(f"Bed {number}")
            alerts.acknowledge((await until(lambda n=number: alerts.inbox[n:]))[0])
        for number in range(20, 30):
            chat.say(f"Bed {number}")
            await asyncio.sleep(0.1)
        assert shown(crew[0]) == ["Too many alerts to show singly. See Radio, from: Bed 20"]
        assert alerts.alerts[-1].repeats == 9


@on_virtual_time
async def test_the_same_words_on_another_topic_are_no_repeat():
    async with SimulatedTeam(1) as crew:
        (alerts,) = await everywhere(crew)
        assert alerts.send("Evacuate", topic="fire") != alerts.send("Evacuate", topic="gas")


@on_virtual_time
async def test_a_laptop_that_arrives_and_stalls_holds_up_no_alarm(monkeypatch):
    async def stall(*_):
        await asyncio.sleep(20)

    async with SimulatedTeam(2) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.when_above(feed, "heat", 80)
        await rule.alert()
        await crew.settle()
        await crew.stop(1)
        await asyncio.sleep(15)
        monkeypatch.setattr(AntiEntropy, "_compare", stall)
        await crew.start(1)
        await until(lambda: crew[0]._peer.anti_entropy.meeting)
        await publish(feed, [90])
        assert len(await alarms(crew[0])) == 1


@on_virtual_time
async def test_a_fresh_alert_that_came_by_catching_up_does_not_wait_to_be_told_its_age():
    async with SimulatedTeam(2) as crew:
        sender, alerts = await everywhere(crew)
        await asyncio.sleep(2)
        alerts.sent._arrivals = {}  # as when a routine comparison overtakes a lost datagram
        sender.send("First")
        await asyncio.sleep(0.1)
        sender.send("Second")
        await asyncio.sleep(0.05)
        assert shown(crew[1]) == ["First", "Second"]


@on_virtual_time
@pytest.mark.parametrize("lie", ["ended", "escalated"])
async def test_a_viewer_cannot_end_or_escalate_an_alert_through_a_latecomer(lie):
    async with SimulatedTeam(3) as crew:
        await crew.join("viewer")
        sender, *_, viewer = await everywhere(crew)
        await crew.stop(2)
        alert = sender.send("Storm")
        await asyncio.sleep(3)
        viewer.marks.append(Mark(alert.id, lie, 0))
        await crew.start(2)
        await asyncio.sleep(4)
        assert shown(crew[1]) == shown(crew[2]) == ["Storm"]
        assert not alert.escalated


@on_virtual_time
async def test_a_rule_and_its_alerts_go_on_after_a_write_was_refused(monkeypatch):
    def refuse_once(owner, name):
        def refuse(*_):
            monkeypatch.setattr(owner, name, real)
            raise MusterError("The disk is full.")

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, refuse)

    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create(Rule, "Hot")
        await rule.when_above(feed, "heat", 80)
        alerts = await rule.alert()
        refuse_once(rule.found, "append")
        refuse_once(alerts.raised, "append")
        await publish(feed, [90])
        await until(lambda: shown(crew[0]), timeout=30)


@on_virtual_time
async def test_reading_a_long_history_leaves_the_loop_free():
    async with SimulatedTeam(1) as crew:
        feed, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Hot")
        await rule.bookmarks.place(feed, "series")
        for second in range(300):
            feed.append({"heat": 1}, time=START + second)
            feed.flush()
        loop, since_a_turn, longest, count = asyncio.get_running_loop(), [], 0, 0
        async for batch in rule.bookmarks.follow(feed, "series"):
            since_a_turn.append(loop.call_soon(since_a_turn.clear))
            longest, count = max(longest, len(since_a_turn)), count + len(batch.time)
            if count == 300:
                break
        assert longest <= 64


@on_virtual_time
async def test_a_rule_set_on_a_laptop_that_keeps_no_feeds_leaves_the_past_alone():
    async with SimulatedTeam(2) as crew:
        crew[1].keep_feeds = False
        feeds = await crew.create("feed", "Probe")
        await publish(feeds[0], [91, 20])
        rule = crew[1].create("rule", "Hot")
        await rule.when_above(feeds[1], "heat", 80)
        await asyncio.sleep(3)
        await publish(feeds[0], [92], first=2)
        await asyncio.sleep(1)
        assert [match.text[15:17] for match in rule.matches] == ["92"]


@on_virtual_time
async def test_a_relaunch_reads_only_the_end_of_a_long_feed_and_finishes_an_excursion(monkeypatch):
    monkeypatch.setattr(bookmarks, "STRIDE_BATCHES", 4)
    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Probe")
        await crew[0].create("rule", "Hot").when_above(feed, "heat", 80, for_s=9)
        await crew[0].create("rule", "Quiet").when_silent(feed, 5)
        await publish(feed, [20] * 10 + [90] * 10 + [20] * 40 + [90] * 9)
        await asyncio.sleep(6)
        read, relabel = [], type(feed).relabel
        monkeypatch.setattr(type(feed), "relabel", lambda *a: read.append(1) or relabel(*a))
        await crew.restart(0)
        await asyncio.sleep(7)
        await publish(await crew[0].get("Probe"), [90], first=69)
        assert [len((await crew[0].get(name)).matches) for name in ("Hot", "Quiet")] == [2, 1]
        assert len(read) < 30

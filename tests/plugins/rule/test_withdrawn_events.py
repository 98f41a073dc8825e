"""An event that a plugin takes back, or that a wrong clock raised early, and the alarm for it."""

import asyncio

import pytest

from live_objects import Event, Events, LiveObject, Log, Plugin, Value


class Oven(LiveObject, type="oven", always_open=True):
    ready_at = Value(float | None, default=None)
    bakes = Log(float)
    events = Events(role="viewer")

    def plan(self):
        times = {f"done {self.ready_at}": self.ready_at} if self.ready_at else {}
        times |= {bake.id: bake.time + bake.value for bake in self.bakes}
        return [Event(key, time, "done", "Take it out") for key, time in times.items()]

    async def run(self):
        await self.events.schedule(self, self.plan)


pytestmark = pytest.mark.crew(2, plugins=[Plugin(types=[Oven])])


async def watched_oven(crew):
    oven, _ = await crew.create(Oven)
    rule = crew[0].create("rule", "Done")
    await rule.when_event(oven)
    await rule.alert()
    await crew.settle()
    return oven, rule


async def reboot_apart(crew, oven, wrong_by_s):
    await crew.settle()
    crew.partition([0], [1])
    await crew.stop(1)
    crew.step_clock(1, wrong_by_s)
    theirs = await (await crew.start(1, rebooted=True)).get(oven.id)
    await asyncio.sleep(10)
    return theirs


async def meet(crew):
    crew.heal()
    await crew.settle()
    await asyncio.sleep(15)


async def told(oven):
    return [event.kind async for batch in oven.read("events", follow=False) for event in batch]


async def open_alerts(team):
    return [alert for alert in (await team.get("Alerts")).alerts if not alert.closed]


async def test_a_withdrawal_takes_back_the_event_its_match_and_its_alert(crew):
    oven, rule = await watched_oven(crew)
    oven.ready_at = crew[0].clock.now() + 1
    await asyncio.sleep(5)
    [event] = oven.events
    assert len(await open_alerts(crew[1])) == 1
    theirs = await crew[1].get(oven.id)
    for each in (oven, theirs):
        each.events.add(event._replace(kind="withdrawn"))
    await asyncio.sleep(5)
    assert [await told(each) for each in (oven, theirs)] == [["done", "withdrawn"]] * 2
    assert list(oven.events) == list(theirs.events) == []
    assert [match.withdrawn for match in rule.matches] == [True]
    assert await open_alerts(crew[1]) == []


@pytest.mark.parametrize("stored_time", [True, False])
async def test_what_a_wrong_clock_raised_early_is_withdrawn_and_raised_when_due(crew, stored_time):
    oven, rule = await watched_oven(crew)
    due = crew[0].clock.now() + 90
    if stored_time:
        oven.ready_at = due
    else:
        oven.bakes.append(90.0)
    theirs = await reboot_apart(crew, oven, 3600)
    assert await told(theirs) == ["done"]
    await meet(crew)
    await crew[0].clock.sleep_until(due - 1)
    assert list(oven.events) == list(theirs.events) == []
    assert [await open_alerts(team) for team in (crew[0], crew[1])] == [[], []]
    await asyncio.sleep(3)
    for each in (oven, theirs):
        assert await told(each) == ["done", "withdrawn", "done"]
        assert [event.time for event in each.events] == [pytest.approx(due, abs=0.1)]
        assert len(await open_alerts(each.team)) == 1
    assert [match.withdrawn for match in rule.matches] == [True, False]


@pytest.mark.parametrize("wait_s", [0, 60])
async def test_a_laptop_that_stays_alone_mends_it_when_its_clock_is_set(crew, wait_s):
    oven, _ = await crew.create(Oven)
    oven.bakes.append(50.0)
    theirs = await reboot_apart(crew, oven, 3600)
    await asyncio.sleep(wait_s)
    crew.step_clock(1, -3600)
    await asyncio.sleep(60)
    assert await told(theirs) == ["done", "withdrawn", "done"]


async def test_an_event_stands_if_a_teammate_raised_it_on_time(crew):
    oven, _ = await crew.create(Oven)
    oven.bakes.append(30.0)
    await reboot_apart(crew, oven, 3600)
    await asyncio.sleep(30)
    await meet(crew)
    assert await told(oven) == ["done"]


async def test_an_event_stands_if_the_same_wrong_clock_began_the_wait(crew):
    oven, _ = await crew.create(Oven)
    theirs = await reboot_apart(crew, oven, 3600)
    theirs.bakes.append(5.0)
    await asyncio.sleep(10)
    await meet(crew)
    assert await told(oven) == ["done"]

"""A reading that gets much worse, with no dip, is never silent."""

import asyncio
import re

from live_objects.testing import SimulatedTeam
from tests.plugins.rule.test_rules import alarms, publish, texts
from tests.plugins.rule.test_troubles import banners, watched
from tests.support.virtual import on_virtual_time

FIRST = "Probe: heat is 85 °C, above 80 °C"


def worse(value):
    return f"Probe: heat is {value} °C, further above 80 °C"


@on_virtual_time
async def test_an_acknowledged_alarm_is_raised_again_once_it_is_over_twice_as_far_out():
    async with SimulatedTeam(2) as crew:
        feed, rule, alerts = await watched(crew[0])
        await (after := crew[0].create("rule", "After")).when_event(rule)
        await publish(feed, [20, 85])
        await asyncio.sleep(3)
        alerts.acknowledge(alerts.alerts[0])
        await publish(feed, [88, 90], first=2)
        await asyncio.sleep(3)
        assert banners(crew[0]) == []
        await publish(feed, [150, 160, 150], first=4)
        await asyncio.sleep(3)
        assert banners(crew[0]) == [worse(150)]
        for team in (await crew.restart(1), await crew.join()):
            await asyncio.sleep(5)
            assert await alarms(team) == [FIRST, worse(150)]
        assert [alert.repeats for alert in alerts.alerts] == [0, 0]
        assert (texts(rule), len(after.matches)) == ([FIRST], 1)


@on_virtual_time
async def test_noise_just_beyond_the_limit_does_not_ring_again():
    async with SimulatedTeam(1) as crew:
        feed, _, alerts = await watched(crew[0])
        await publish(feed, [80.1])
        await asyncio.sleep(3)
        alerts.acknowledge(alerts.alerts[0])
        await publish(feed, [80.3, 81, 83], first=1)
        await asyncio.sleep(3)
        assert banners(crew[0]) == []


@on_virtual_time
async def test_an_unanswered_alarm_tells_of_the_worse_reading_in_its_one_banner():
    async with SimulatedTeam(1) as crew:
        feed, _, alerts = await watched(crew[0])
        alerts.repeat_s = 0
        await publish(feed, [85, 150])
        await asyncio.sleep(3)
        assert banners(crew[0]) == [f"{FIRST}\nLatest: {worse(150)}"]
        [notice] = crew[0].notices
        assert re.search(r"repeated 1 time, last at [\d:]{8}$", notice.detail)


@on_virtual_time
async def test_an_alarm_that_a_teammate_answered_is_no_longer_urgent():
    async with SimulatedTeam(2) as crew:
        feed, _, alerts = await watched(crew[0])
        await publish(feed, [85])
        await asyncio.sleep(3)
        assert [(each.level, each.silent) for each in crew[1].notices] == [("warning", False)]
        alerts.acknowledge(alerts.alerts[0])
        await asyncio.sleep(3)
        assert [(each.level, each.silent) for each in crew[1].notices] == [("notice", True)]

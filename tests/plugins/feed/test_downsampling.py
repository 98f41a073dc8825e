"""Peers that only watch lease a thinner rate."""

import asyncio
import itertools

import numpy as np
import pytest

from live_objects import Series
from live_objects.testing import SimulatedTeam, until
from plugins.feed import downsampling
from plugins.feed.downsampling import Downsampler
from tests.plugins.feed.logs import gather
from tests.support.virtual import on_virtual_time


def rows(start, *values):
    return Series(start + np.arange(len(values), dtype=float), {"x": np.array(values, float)})


@pytest.fixture
def clock():
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    return Clock()


async def test_reports_come_at_the_rate_and_keep_each_peak(clock):
    reports = []
    downsampler = Downsampler(reports.append, clock.monotonic)
    for tick in range(1025):
        clock.now = tick / 1024
        downsampler.offer(rows(4 * tick, 0, 1.5 if tick == 500 else 1, -1, 0.5), rate_hz=8)
    downsampler.cancel()
    assert len(reports) == 9
    assert max(len(report.time) for report in reports) == 3
    seen = gather(reports)
    assert seen.time[seen.columns["x"].index(1.5)] == 2001


async def test_a_spike_does_not_wait_for_the_next_report(clock):
    reports = []
    downsampler = Downsampler(reports.append, clock.monotonic)
    for tick in range(20):
        downsampler.offer(rows(2 * tick, 10, 11), rate_hz=0.1)
    assert len(reports) == 1
    downsampler.offer(rows(40, 50), rate_hz=0.1)
    assert 50 in gather(reports).columns["x"]


async def test_the_publisher_serves_the_fastest_lease_and_none_when_nobody_asks(monkeypatch):
    served = []
    offer = Downsampler.offer

    def spy(self, series, rate_hz):
        if isinstance(getattr(self._report, "__self__", None), downsampling.Leases):
            served.append(rate_hz)
        offer(self, series, rate_hz)

    monkeypatch.setattr(Downsampler, "offer", spy)
    async with SimulatedTeam(3) as crew:
        crew[1].keep_feeds = False
        feed = crew[0].create("feed", "Probe")
        counter = itertools.count()

        def rate_served():
            served.clear()
            feed.append({"x": next(counter)})
            feed.flush()
            return served

        async def watch(index, rate_hz, into):
            async for series in (await crew[index].get("Probe", timeout=30)).watch(rate_hz):
                into.append(series)

        assert rate_served() == []
        heard = []
        slow = asyncio.create_task(watch(1, 1, heard))
        await until(lambda: rate_served() == [1] and heard)
        fast = asyncio.create_task(watch(2, 10, []))
        await until(lambda: rate_served() == [10])
        await crew.stop(2)
        await until(lambda: rate_served() == [1])
        slow.cancel()
        await until(lambda: rate_served() == [])
        fast.cancel()
        await asyncio.wait([slow, fast])
        assert len(list((await crew[1].get("Probe")).samples)) < len(list(feed.samples))


@on_virtual_time
async def test_a_report_that_falls_due_after_the_team_has_closed_is_dropped():
    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Probe")
        watching = feed.watch(0.1)
        first = asyncio.ensure_future(anext(watching))
        await asyncio.sleep(0)
        for value in (1, 2):
            feed.append({"x": value})
            feed.flush()
        assert list((await first).columns["x"]) == [1]
        await watching.aclose()
    failures = []
    asyncio.get_running_loop().set_exception_handler(lambda _, failure: failures.append(failure))
    await asyncio.sleep(11)
    assert not failures

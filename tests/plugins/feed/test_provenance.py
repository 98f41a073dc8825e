"""Every batch says who sent it, in which run, and when it was measured."""

import asyncio
from contextlib import aclosing

import numpy as np
import pytest

from live_objects import MusterError, Provenance, Series
from live_objects.testing import SimulatedTeam, until
from plugins.feed.batch import Batch, Column
from plugins.feed.packing import pack_numbers
from tests.plugins.feed.logs import held
from tests.support.virtual import on_virtual_time

DAY_S = 86_400


async def batches(feed):
    return [series async for series in feed.series()]


async def runs(feed):
    found = {}
    for series in await batches(feed):
        found.setdefault(series.provenance.run, []).extend(series.time.tolist())
    return list(found.values())


def publish(feed, *times, name="x", **more):
    for time in times:
        feed.append({name: 1}, time, relative=True, **more)
    feed.flush()


async def test_rows_keep_their_member_and_device(crew):
    feed = crew[0].create("feed", "Trackers")
    feed.append({"lat": 46, "lon": 7}, device="A")
    feed.extend(Series([1.7e9], {"lat": [47], "lon": [7]}, provenance=Provenance("x", "B", "r")))
    await crew.settle()
    theirs = await crew[1].get("Trackers")
    theirs.append({"lat": 48, "lon": 7})
    tracks = [track async for track in theirs.positions()]
    assert [(t[0].lat, *t.provenance.sender, t.provenance.run) for t in tracks] == [
        (46, crew[0].me.id, "A", ""),
        (47, crew[0].me.id, "B", "r"),
        (48, crew[1].me.id, "", ""),
    ]
    with pytest.raises(MusterError, match="device"):
        feed.append({"x": 1}, device="d" * 201)


async def test_only_live_rows_have_an_age(feed):
    feed.extend(Series([0], {"x": [1]}), live=False)
    feed.append({"x": 2}, 5)
    recorded, live = (series.provenance.taken for series in await batches(feed))
    assert (recorded, live) == (None, pytest.approx(feed.team.clock.now(), abs=5))


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    "expected",
    [
        [[0, 1, 2], [0, 1, 2], [0.5]],
        [[1000, 1001, 1002], [0.4, 1.4]],
        [[-10, 0, 5], [-10, 0]],
        [list(range(100)), [60, 61]],
        [[0, 0, 0.3, 0.1, 0.4, 0.4, 1]],
        [[0, 60, 180, 120, 240]],
        [[3, 2, 1]],
    ],
)
async def test_a_restart_begins_a_run_and_disorder_does_not(feed, expected, together):
    times = [time for run in expected for time in run]
    for part in [times] if together else zip(times):
        publish(feed, *part)
    assert await runs(feed) == expected


async def test_a_source_that_saw_a_restart_makes_any_step_back_a_new_run(feed):
    for times, restarted in [([0, 5], False), ([6], True), ([5.5], False), ([5.25], True)]:
        feed.extend(Series(times, {"x": times}, relative=True), restarted=restarted)
    assert await runs(feed) == [[0, 5, 6, 5.5], [5.25]]


async def test_channels_and_devices_that_take_turns_stay_in_their_run(feed):
    for name in ("volts", "amps", "volts", "amps"):
        publish(feed, 0, 1, name=name)
    assert await runs(feed) == [[0, 1, 0, 1], [0, 1, 0, 1]]
    other = feed.team.create("feed", "Other")
    for time in (0, 1):
        publish(other, 100 + time, device="old")
        publish(other, time, device="young")
    assert await runs(other) == [[100, 101], [0, 1]]


async def test_a_new_process_goes_on_with_a_run_only_if_its_time_does(crew):
    crew[0].create("feed", "Stand")
    for times in [(0, 1, 2), (3, 4), (3.5, 5), (0,), (0,)]:
        publish(await crew[0].get("Stand"), *times)
        await crew.restart(0)
    await crew.settle()
    assert await runs(await crew[1].get("Stand")) == [[0, 1, 2, 3, 4], [3.5, 5], [0], [0]]


async def test_runs_that_were_stored_unmarked_are_told_apart(crew):
    crew[0].create("feed", "Stand")
    for process in [[(0, 1), (2, 0, 1)], [(2, 3)], [(0, 1)]]:
        feed = await crew[0].get("Stand")
        for times in process:
            numbers = pack_numbers(np.array(times, float))
            feed.samples.append(Batch(len(times), numbers, [Column("x", "", numbers)], True, True))
        await crew.restart(0)
    assert await runs(await crew[0].get("Stand")) == [[0, 1, 2], [0, 1, 2, 3], [0, 1]]


@on_virtual_time
async def test_rows_dated_by_a_wrong_clock_are_read_on_the_teams():
    async with SimulatedTeam(3, clock_offsets={2: DAY_S}) as crew:
        feed, now = crew[2].create("feed", "Volts"), crew[0].clock.now()
        feed.append({"x": 1})
        feed.append({"x": 2}, crew[2].clock.wall_s())
        feed.append({"x": 3}, 1_700_000_000)
        feed.flush()
        feed.append({"x": 4})
        crew.step_clock(2, -5 * DAY_S)
        await crew.settle()
        for team in crew:
            times = (await held(await team.get("Volts"))).time
            assert [times[0], times[2], times[3]] == pytest.approx([now, 1.7e9, now], abs=1)


@on_virtual_time
async def test_a_scripts_own_timestamps_from_a_wrong_clock_are_corrected_too():
    async with SimulatedTeam(3, clock_offsets={2: DAY_S}) as crew:
        feed, now = crew[2].create("feed", "Volts"), crew[0].clock.now()
        feed.append({"x": 1}, crew[2].clock.wall_s())
        assert (await held(feed)).time == pytest.approx([now], abs=1)


@on_virtual_time
async def test_rows_are_corrected_when_their_clock_is_found_wrong_later():
    async with SimulatedTeam(3) as crew:
        crew[2].create("feed", "Volts")
        for index in range(3):
            await crew.stop(index)
        crew.step_clock(2, DAY_S)
        await crew.start(2, rebooted=True)
        (feed := await crew[2].get("Volts")).append({"x": 1})
        (alone,) = (await held(feed)).time
        for index in range(2):
            await crew.start(index)
        await crew.settle()
        await asyncio.sleep(30)
        for team in crew:
            times = (await held(await team.get("Volts"))).time
            assert times == pytest.approx([alone - DAY_S], abs=1)


@on_virtual_time
async def test_thinned_reports_say_so_and_keep_each_senders_latest():
    async with SimulatedTeam(3, clock_offsets={2: DAY_S}) as crew:
        feed, latest = crew[2].create("feed", "Trackers"), {}
        theirs = await crew[0].get("Trackers", timeout=30)

        async def watch():
            async with aclosing(theirs.watch(1)) as reports:
                async for series in reports:
                    latest[series.provenance.device] = series

        def send():
            for value, device in enumerate("ABC"):
                feed.append({"x": value}, device=device)
            return len(latest) == 3

        watching = asyncio.create_task(watch())
        await until(send)
        watching.cancel()
        await asyncio.wait([watching])
        for value, device in enumerate("ABC"):
            report, now = latest[device], crew[0].clock.now()
            assert set(report.columns["x"]) == {value}
            assert (report.provenance.member, report.provenance.thinned) == (crew[2].me.id, True)
            assert [report.time[-1], report.provenance.taken] == pytest.approx([now, now], abs=5)

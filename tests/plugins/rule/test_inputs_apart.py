"""Formulas keep senders, runs, units and ages apart, and never take some rows for all."""

import asyncio

import numpy as np
import pytest

from live_objects import MusterError, Series
from live_objects.testing import SimulatedTeam
from tests.plugins.rule.test_rules import texts
from tests.support.virtual import on_virtual_time


async def printed(team, name):
    return b"".join([chunk async for chunk in team.write(await team.get(name))]).decode()


async def values(derived):
    return [v async for rows in derived.series() for v in rows.columns["value"].tolist()]


def follow(derived):
    followed = []

    async def read():
        async for rows in derived.series(follow=True):
            followed.extend(rows.columns["value"].tolist())

    return followed, asyncio.create_task(read())


async def power_of(team, formula="volts * amps"):
    volts, amps = team.create("feed", "Volts"), team.create("feed", "Amps")
    power = team.create("derived", "Power")
    await power.define(formula.replace("volts", "Volts.v").replace("amps", "Amps.a"), volts, amps)
    return volts, amps, power


async def run(*feeds_and_rows, step_s=0):
    for second in range(3):
        for feed, row in feeds_and_rows:
            feed.append(row, time=second, relative=True)
        await asyncio.sleep(step_s)


@on_virtual_time
@pytest.mark.parametrize(("together", "pause_s"), [(True, 5), (False, 0), (False, 90)])
async def test_each_run_is_joined_with_its_own_partner(together, pause_s):
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        followed, reading = follow(power)
        for volt, amp in ((10, 1), (20, 5)):
            pair = (volts, {"v": volt}), (amps, {"a": amp})
            for rows in [pair] if together else [[each] for each in pair]:
                await run(*rows, step_s=together)
                await asyncio.sleep(pause_s)
        assert await printed(team, "Power") == (
            "time,value,run\n0,10,1\n1,10,1\n2,10,1\n0,100,2\n1,100,2\n2,100,2\n"
        )
        assert followed == [10] * 3 + [100] * 3 if together else 20 not in followed
        reading.cancel()


@on_virtual_time
async def test_a_run_that_had_no_partner_takes_none_from_the_next():
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        await run((volts, {"v": 10}), step_s=1)
        await run((volts, {"v": 20}), (amps, {"a": 5}), step_s=1)
        assert await values(power) == pytest.approx([np.nan] * 3 + [100] * 3, nan_ok=True)


@on_virtual_time
async def test_a_sensor_that_reboots_is_joined_with_one_that_goes_on_by_the_moment():
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        for second in range(8):
            amps.append({"a": second}, time=second, relative=True)
            volts.append({"v": 10}, time=second % 4, relative=True)
            await asyncio.sleep(1)
        assert await values(power) == [10 * second for second in range(8)]


@on_virtual_time
@pytest.mark.parametrize("formula", ["volts * amps", "amps * volts"])
async def test_a_clock_a_day_fast_changes_no_result(formula):
    async with SimulatedTeam(2, clock_offsets={1: 86_400}) as crew:
        _, amps, _ = await power_of(crew[0], formula)
        await crew.settle()
        volts = await crew[1].get("Volts")
        for step in range(8):
            volts.append({"v": 10 + step})
            amps.append({"a": 1 + step})
            await asyncio.sleep(0.5)
        for team in crew:
            assert await values(await team.get("Power")) == [10, 22, 36, 52, 70, 90, 112, 136]


@on_virtual_time
async def test_a_mean_never_joins_two_senders_and_its_export_names_them():
    async with SimulatedTeam(2) as crew:
        feeds, mean = await crew.create("feed", "Tank"), crew[0].create("derived", "Mean")
        await mean.define("mean(temp, 10s)", feeds[0])
        for second in range(2):
            for feed, temp in zip(feeds, (90 + 2 * second, 20), strict=True):
                feed.append({"temp": temp}, time=second, relative=True)
                await asyncio.sleep(0.5)
        crew[1].rename_me("Medic")
        await crew.settle()
        heading, *rows = (await printed(crew[0], "Mean")).splitlines()
        ours, theirs = (f"Member {at},{crew[at].me.id}" for at in (0, 1))
        assert heading == "time,value,sender,member id"
        assert set(rows) == {f"0,90,{ours}", f"1,91,{ours}", f"0,20,{theirs}", f"1,20,{theirs}"}
        assert {rows.provenance.member async for rows in mean.series()} == {""}


@on_virtual_time
async def test_each_device_takes_its_own_value_and_a_lone_sender_lends_to_all():
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        barn, both = team.create("feed", "Barn"), team.create("derived", "Both")
        await both.define("x - y", barn)
        for device, volt, amp in (("A", 10, 1), ("B", 20, 5)):
            amps.append({"a": amp}, device=device)
            await asyncio.sleep(1)
            volts.append({"v": volt}, device=device)
        volts.append({"v": 30}, device="A")
        volts.append({"v": 7}, device="C")
        for device, row in (("roof", {"y": 1}), ("A", {"x": 9, "y": 4}), ("B", {"x": 7})):
            barn.append(row, device=device)
            await asyncio.sleep(1)
        found = [(s.provenance.device, *s.columns["value"]) async for s in power.series()]
        assert sorted(found) == [
            ("Member 0, A", 10),
            ("Member 0, A", 30),
            ("Member 0, B", 100),
            ("Member 0, C with Member 0, A", 7),
            ("Member 0, C with Member 0, B", 35),
        ]
        assert await values(both) == [5, 6]


@on_virtual_time
async def test_a_sender_that_takes_turns_with_its_channels_is_one_series():
    async with SimulatedTeam(1) as (team,):
        feed, total = team.create("feed", "Bus"), team.create("derived", "Total")
        await total.define("x + y", feed)
        followed, reading = follow(total)
        for row in ({"x": 1, "y": 10}, {"y": 20}, {"x": 2}, {"y": 30}):
            feed.append(row)
            await asyncio.sleep(0.5)
        assert followed == await values(total) == [11, 21, 22, 32]
        reading.cancel()


@on_virtual_time
async def test_a_result_is_as_old_as_its_oldest_input_and_is_then_no_reading():
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        double, rule = team.create("derived", "Double"), team.create("rule", "Overload")
        await double.define("value * 2", power)
        await rule.when_above(double, "value", 100)
        amps.append({"a": 2})
        volts.append({"v": 10})
        await asyncio.sleep(3600)
        volts.append({"v": 99})
        await asyncio.sleep(10)
        ages = [team.clock.now() - rows.provenance.taken async for rows in double.series()]
        assert (ages, texts(rule)) == (pytest.approx([3610, 3610], abs=1), [])
        assert rule.status == "Double rests on an old value: Amps has stopped."
        assert (await printed(team, "Power")).endswith(
            ",198,Amps had stopped. Its last value is used.\n"
        )
        amps.append({"a": 2})
        volts.append({"v": 30})
        await asyncio.sleep(2)
        assert (texts(rule), list(team.notices)) == (["Double is 120, above 100"], [])


@on_virtual_time
async def test_a_slow_input_is_not_taken_for_a_dead_one():
    async with SimulatedTeam(1) as (team,):
        volts, amps, power = await power_of(team)
        for _ in range(3):
            amps.append({"a": 2})
            await asyncio.sleep(60)
        rule = team.create("rule", "Overload")
        await rule.when_above(power, "value", 100)
        volts.append({"v": 99})
        await asyncio.sleep(1)
        assert texts(rule) == ["Power is 198, above 100"]
        volts.append({"v": 98})
        await asyncio.sleep(50)
        assert rule.status.startswith("Power has sent no readings since")


@on_virtual_time
async def test_a_formula_never_mixes_units():
    async with SimulatedTeam(1) as (team,):
        feed, mean = team.create("feed", "Oven"), team.create("derived", "Mean")
        feed.append({"temp (°C)": 20, "outside (°F)": 50}, time=0, relative=True)
        with pytest.raises(MusterError, match="mixes °C with °F"):
            await mean.define("temp - outside", feed)
        await mean.define("temp - (outside - 32) / 1.8", feed)
        assert await values(mean) == [10]
        await mean.define("mean(temp, 10s)", feed)
        feed.append({"temp (°F)": 68}, time=1, relative=True)
        feed.append({"temp (°C)": 22}, time=2, relative=True)
        assert await printed(team, "Mean") == (
            'time,value (°C),note\n0,20,\n1,,"Oven sends temp in °F, but the formula was written '
            'for °C."\n2,21,\n'
        )


@on_virtual_time
async def test_a_laptop_that_keeps_no_feeds_refuses_a_mean_and_marks_the_rest():
    async with SimulatedTeam(2) as crew:
        crew[1].keep_feeds = False
        feeds = await crew.create("feed", "Load")
        mean, twice = crew[1].create("derived", "Mean"), crew[1].create("derived", "Twice")
        await mean.define("mean(load, 10s)", feeds[1])
        await twice.define("load * 2", feeds[1])
        followed, reading = follow(mean)
        marked = asyncio.ensure_future(anext(batches := twice.series(follow=True)))
        await asyncio.sleep(1)
        feeds[0].extend(Series(np.arange(20) / 200, {"load": [100] * 19 + [1000]}, relative=True))
        with pytest.raises(MusterError, match="every row of “Load”"):
            await reading
        with pytest.raises(MusterError, match="every row of “Load”"):
            await printed(crew[1], "Twice")
        assert (followed, (await marked).provenance.thinned) == ([], True)
        assert (await values(await crew[0].get("Mean")))[-1] == 145
        await batches.aclose()


@on_virtual_time
@pytest.mark.parametrize(
    ("formula", "expected"), [("mean(x, 20s)", 15), ("min(x, 20s)", 5), ("rate(x ^ 2, 20s)", 30)]
)
async def test_a_window_spans_its_whole_time_however_fast_the_feed(formula, expected):
    async with SimulatedTeam(1) as (team,):
        feed, derived = team.create("feed", "Fast"), team.create("derived", "Result")
        await derived.define(formula, feed)
        times = np.arange(250_000) / 10_000
        feed.extend(Series(times, {"x": times}, relative=True), live=False)
        assert (await values(derived))[-1] == pytest.approx(expected, rel=1e-4)

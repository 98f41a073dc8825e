import asyncio
import math
import random

import numpy as np
import pytest

from live_objects import MusterError
from live_objects.testing import SimulatedTeam
from plugins.rule.computing import build
from plugins.rule.formulas import ChannelRef, parse
from tests.support.virtual import on_virtual_time

X = ChannelRef("", "x")


def work_out(formula, values, times=None):
    times = np.arange(len(values), dtype=float) if times is None else times
    return build(parse(formula))(times, {X: np.array(values, float)}).tolist()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x * 1.8 + 32", [33.8, 39.2, 35.6, 48.2]),
        ("-x ^ 2 - 1 - 1", [-3, -18, -6, -83]),
        ("2 ^ 3 ^ 2 / x / 2", [256, 64, 128, 256 / 9]),
        ("mean(x, 2s)", [1, 2.5, 3, 5.5]),
        ("min(x, 2 s)", [1, 1, 2, 2]),
        ("max(x, 1min)", [1, 4, 4, 9]),
        ("rate(x)", [math.nan, 3, -2, 7]),
        ("rate(x, 2s)", [math.nan, 3, 0.5, 2.5]),
        ('max(sqrt("x"), 2, mean(x, 0))', [2, 2, 2, 4.5]),
        ("1 / (x - 4)", [-1 / 3, math.nan, -0.5, 0.2]),
        ("integral(x)", [0, 2.5, 5.5, 11]),
        ("if(x > 1 and x != 9 or time() = 0, x, -1)", [1, 4, 2, -1]),
        ("1 / (x - 4) <= 0", [1, math.nan, 1, 0]),
        ("if(1 / (x - 4) > 0, 1, 2)", [2, math.nan, 2, 1]),
        ("if(x == 4, 0, 1 / (x - 4))", [-1 / 3, 0, -0.5, 0.2]),
        ("9 ^ 9 ^ 9 ^ x", [math.nan] * 4),
    ],
)
def test_a_formula_means_what_it_says(formula, expected):
    assert work_out(formula, [1, 4, 2, 9]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x +", "ends too soon"),
        ("x.y.z", "makes no sense from “.z”"),
        ("__import__(x)", "no function"),
        ("mean(x)", "a value and a time"),
        ("sqrt(x, 2)", "one value"),
        ("mean(x, 10m)", "a value and a time"),
        ("2 x", "“x” is no unit"),
        ("lowpass(x, 5)", "a value and a frequency"),
        ("lowpass(x, 0Hz)", "frequency is from"),
        ("if(x, 1)", "a test and two values"),
        ("1 < x < 2", "makes no sense from “< 2”"),
        ("mean(x, 999h)", "at most a week"),
        ("-" * 400 + "x", "nests at most"),
        ("x" * 501, "500 characters"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, cause):
    with pytest.raises(MusterError, match=cause):
        parse(formula)


@pytest.mark.parametrize("name", ["mean", "min", "max"])
def test_windows_agree_with_a_plain_calculation_after_a_glitch(name):
    chance = random.Random(1)
    times = np.cumsum([chance.choice([0.1, 0.4, 3.1]) for _ in range(300)])
    values = np.array([chance.uniform(-5, 5) for _ in times])
    values[50] = 3e38
    plain = [getattr(np, name)(values[(t - 4.95 < times) & (times <= t)]) for t in times]
    compute = build(parse(f"{name}(x, 4.95s)"))
    pieces = zip(np.array_split(times, 37), np.array_split(values, 37), strict=True)
    assert np.concatenate([compute(t, {X: v}) for t, v in pieces]) == pytest.approx(plain)


@on_virtual_time
async def test_a_formula_over_two_feeds_is_the_same_everywhere_and_can_feed_a_rule():
    async with SimulatedTeam(2) as crew:
        team = crew[0]
        volts, amps = team.create("feed", "Bus"), team.create("feed", "Motor one")
        power, rule = team.create("derived", "Power"), team.create("rule", "Overload")

        async def step(second, volt, amp=None):
            if amp is not None:
                amps.append({"i": amp}, time=second, relative=True)
            volts.append({"v": volt}, time=second, relative=True)
            await asyncio.sleep(0.5)

        await step(0, 12)
        await step(1, 12, 2)
        await power.define('v * "Motor one".i', volts, amps, channel="power", unit="W")
        await rule.when_above(power, "power", 100)
        amps.name = "Renamed"
        await step(2, 11)
        await step(3, 11, 10)
        await step(4, 11, 1)
        printed = b"".join([c async for c in crew[1].write(await crew[1].get("Power"))]).decode()
        assert printed == "time,power (W)\n0,\n1,24\n2,22\n3,110\n4,11\n"
        assert [match.text for match in rule.matches] == ["Power is 110 W, above 100 W"]

        followed = []

        async def follow():
            async for series in power.series(follow=True):
                followed.extend(series.columns["power"].tolist())

        following = asyncio.create_task(follow())
        await asyncio.sleep(1)
        await power.define("v * i * 5", channel="power")  # old rows would now be over the limit
        await asyncio.sleep(0.1)
        await step(5, 10)
        await crew.restart(1)
        await asyncio.sleep(3)
        following.cancel()
        assert (followed[1:], len(rule.matches)) == ([24, 22, 110, 11, 50], 1)

        double = team.create("derived", "Double")
        await double.define("power * 2", power)
        for formula, feeds, cause in [
            ("value", [double], "feed itself"),
            ("volts", [], "Choose from: i, v"),
            ("Pump.v", [], "No feed called"),
            ("1 + 1", [], "names no channel"),
        ]:
            with pytest.raises(MusterError, match=cause):
                await power.define(formula, *feeds)

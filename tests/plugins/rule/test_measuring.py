"""Integrals, filters and units in formulas, and rules that are tried on recordings."""

import asyncio
import json

import numpy as np
import pytest

from live_objects import Hooks, MusterError, Series, open_team
from live_objects.testing import SimulatedTeam
from plugins.rule.computing import build
from plugins.rule.dimensions import resolve
from plugins.rule.formulas import ChannelRef, parse
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time
from tests.ui.desktop.rig import make_team

X = ChannelRef("", "x")
UNITS = {"f": "N", "k": "kN", "v": "V", "i": "A", "p": "kW", "c": "°C", "u": "m/s", "n": ""}
UNITS |= {"psi": "psi", "bar": "bar", "q": "L/min", "a": "m/s^2", "kg": "kg"}


def load(feed, values, name="thrust", unit="N", start=0.0):
    time = start + np.arange(len(values), dtype=float)
    feed.extend(Series(time, {name: np.array(values, float)}, {name: unit}, True), live=False)


async def values_of(derived):
    return [v async for each in derived.series() for v in each.columns[derived.channel].tolist()]


@pytest.mark.parametrize("formula", ["integral(x)", "lowpass(x, 3Hz)", "integral(x > 0)"])
def test_no_batching_changes_a_single_bit(formula):
    chance = np.random.default_rng(1)
    times, values = np.cumsum(chance.uniform(0, 0.1, 500)) - 3, chance.normal(size=500)
    values[chance.integers(0, 500, 60)] = np.nan
    times[300:] -= 10  # a port that marks no runs
    whole = build(parse(formula))(times, {X: values})
    assert np.isfinite(whole).sum() == np.isfinite(values).sum()
    for pieces in (7, 500):
        compute = build(parse(formula))
        cut = zip(np.array_split(times, pieces), np.array_split(values, pieces), strict=True)
        np.testing.assert_array_equal(np.concatenate([compute(t, {X: v}) for t, v in cut]), whole)


def test_an_integral_is_numpys():
    chance = np.random.default_rng(2)
    times, values = 1.7e9 + np.cumsum(chance.uniform(0, 1, 999)), chance.uniform(size=999)
    found = build(parse("integral(x)"), False)(times, {X: values})
    assert found[-1] == pytest.approx(np.trapezoid(values, times), rel=1e-12)


@pytest.mark.parametrize("hz", [1, 10, 40])
def test_the_filter_has_butterworths_gain_on_uneven_samples(hz):
    times = np.cumsum(np.random.default_rng(3).uniform(0, 5e-4, 12_000))
    found = build(parse("lowpass(x, 0.01kHz)"))(times, {X: 7 + np.sin(2 * np.pi * hz * times)})
    assert abs(found[times > 1] - 7).max() == pytest.approx((1 + (hz / 10) ** 4) ** -0.5, rel=0.01)


@pytest.mark.parametrize(
    ("formula", "unit", "value"),
    [
        ("f * 3s", "N·s", 6),
        ("integral(f - 1)", "N·s", 0),
        ("integral(u)", "m", 0),
        ("f + k", "N", 2002),
        ("p + v * i", "kW", 2.004),
        ("v * i", "W", 4),
        ("f - kg * a", "N", -2),
        ("bar - psi", "bar", 2 - 0.137895146),
        ("if(f > 1 kN, k, f)", "kN", 0.002),
        ("max(f, 0)", "N", 2),
        ('convert(u, "km/h")', "km/h", 7.2),
        ("convert(q * 30s, mL)", "mL", 1000),
        ("sqrt(f ^ 2)", "N", 2),
        ("f / u / kg", "N·s/(m·kg)", 0.5),
        ("k > f", "", 1),
        ("f / 1000 + k", "", 2.002),
        ("c + 273.15", "", 275.15),
        ("f + n", "", 4),
    ],
)
def test_units_are_carried_and_converted(formula, unit, value):
    given = {ChannelRef("", name): unit for name, unit in UNITS.items()}
    found = resolve(parse(formula), given)
    result = build(found.node)(np.ones(1), dict.fromkeys(given, np.full(1, 2.0)))
    assert (found.unit, result[0]) == (unit, pytest.approx(value))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("f + integral(f)", "mixes N with N·s"),
        ("f > v * i", "mixes N with W"),
        ("convert(c, K)", "mixes K with °C"),
        ("convert(n, N)", "not known"),
    ],
)
def test_unlike_units_are_refused(formula, cause):
    with pytest.raises(MusterError, match=cause):
        resolve(parse(formula), {ChannelRef("", name): unit for name, unit in UNITS.items()})


@on_virtual_time
async def test_a_formula_stored_before_units_were_carried_keeps_its_values():
    async with SimulatedTeam(1) as (team,):
        feed, total = team.create("feed", "Bus"), team.create("derived", "Total")
        feed.append({"v (V)": 10, "i (A)": 2, "p (kW)": 1}, time=0, relative=True)
        await total.define("v * i + p", feed)
        assert (await values_of(total), total.unit) == ([1020], "W")
        total._carries_units = False
        assert (await values_of(total), total.unit) == ([21], "")
        feed.append({"w (W)": 500, "p (kW)": 1}, time=1, relative=True)
        await total.define("p + w", feed)
        total._carries_units = False  # a plain sum of two units was never a right value
        assert ((await values_of(total))[-1], total.unit) == (1.5, "")


@on_virtual_time
async def test_a_formula_follows_time_zero_and_calibration_and_old_rows_raise_no_alarm():
    async with SimulatedTeam(1) as crew:
        team = crew[0]
        feed, impulse = team.create("feed", "Stand"), team.create("derived", "Impulse")
        await impulse.define("integral(thrust)", feed)
        await team.create("rule", "Spent").when_above(impulse, "value", 45)
        await team.create("rule", "High").when_above(feed, "thrust", 15)
        load(feed, [10] * 5)
        assert await values_of(impulse) == [0, 10, 20, 30, 40]
        assert [each.units async for each in impulse.series()] == [{"value": "N·s"}]
        edition = Hooks(impulse).port_edition()
        await feed.set_zero(1.5)
        assert Hooks(impulse).port_edition() != edition
        await feed.calibrate("thrust", scale=2)
        assert await values_of(impulse) == [0, 0, 10, 30, 50]
        await asyncio.sleep(2)
        await crew.restart(0)
        await asyncio.sleep(5)
        rules = [await crew[0].get(name) for name in ("Spent", "High")]
        assert [each.matches for each in rules] == [[], []]
        load(await crew[0].get("Stand"), [10] * 5)
        await asyncio.sleep(2)
        assert len(rules[1].matches) == 1


@on_virtual_time
async def test_a_trial_finds_what_the_live_rule_found_and_writes_nothing():
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Stand"), team.create("rule", "Overload")
        await rule.when_above(feed, "thrust", 50, for_s=1, margin=10)
        load(feed, np.random.default_rng(4).uniform(0, 100, 200))
        await asyncio.sleep(2)
        written, trial = len(rule.outcomes), await rule.try_on()
        assert len(trial.trips) == len(rule.matches) > 5
        assert all(t.text in m.text for t, m in zip(trial.trips, rule.matches, strict=True))
        assert len(rule.outcomes) == written
        assert Hooks(rule).limit_lines(feed.id) == [("thrust", None, 50, "N", "Overload")]
        load(other := team.create("feed", "Other"), [1, 2], unit="kN")
        assert Hooks(rule).limit_lines(other.id) == []
        with pytest.raises(MusterError, match="in kN are not compared with a limit in N"):
            await rule.try_on(other)
        load(other, [1, 2], unit="kN", start=9)
        await rule.when_silent(other, 5)
        assert [trip.time for trip in (await rule.try_on()).trips] == [6]


@on_virtual_time
async def test_a_fence_is_tried_on_a_recorded_track():
    async with SimulatedTeam(1) as (team,):
        chart, walker = team.create("map", "Map"), team.create("feed", "Walker")
        chart.add_area([(46, 8), (46, 9), (47, 9), (47, 8)], "Ridge")
        for second, lat in enumerate([45.5, 46.5, 47.5]):
            walker.append({"lat": lat, "lon": 8.5}, 1.7e9 + second)
        await (rule := team.create("rule", "In")).when_entering(chart, "Ridge", walker)
        (trip,) = (await rule.try_on()).trips
        assert str(trip) == "2023-11-14T22:13:21.000Z: entered Ridge"


@pytest.mark.known_keys
async def test_the_command_lists_where_a_rule_would_have_tripped(tmp_path):
    await make_team([home := tmp_path / "Base"])
    async with open_team(home) as team:
        load(feed := team.create("feed", "Stand"), [0, 2258, 0])
        load(team.create("feed", "Run 2"), [0, 0, 1900], "force")
        await team.create("rule", "Overload").when_above(feed, "thrust", 2000)
    laptop = Laptop(home)
    own = await asyncio.to_thread(laptop.attempt, "try", "Overload")
    assert own.stdout == b"1 s: thrust is 2258 N\n"
    assert b"tripped once in 3 readings of Stand. The highest was 2258 N." in own.stderr
    flags = "--channel", "force", "--limit", "1000", "--json"
    other = json.loads(await asyncio.to_thread(laptop.run, "try", "Overload", "Run 2", *flags))
    assert (other["time"], other["value"]) == (2, 1900)


async def send(feed, thrust, seconds):
    for _ in range(seconds):
        feed.append({"thrust (N)": thrust, "spare": 1})
        await asyncio.sleep(1)


ADJUSTMENTS = {
    "scale": lambda feed: feed.calibrate("thrust", scale=1.01),
    "another channel": lambda feed: feed.tare("spare"),
    "zero": lambda feed: feed.set_zero(feed.team.clock.now()),
}


async def watched(crew, formula="", **terms):
    source = feed = crew[0].create("feed", "Stand")
    await send(feed, 0, 1)
    if formula:
        await (source := crew[0].create("derived", "Sum")).define(formula, feed, channel="thrust")
    await (rule := crew[0].create("rule", "High")).when_above(source, "thrust", 50, **terms)
    await crew.settle()
    return feed, await crew[1].get("Stand"), rule


@pytest.mark.parametrize("formula", ["", "thrust + 1"])
@pytest.mark.parametrize("adjust", ADJUSTMENTS)
@on_virtual_time
async def test_an_adjustment_in_mid_breach_neither_rings_again_nor_hides_the_next(adjust, formula):
    async with SimulatedTeam(2) as crew:
        feed, theirs, rule = await watched(crew, formula)
        await send(feed, 60, 15)
        await ADJUSTMENTS[adjust](theirs)
        await send(feed, 60, 15)
        assert len(rule.matches) == 1
        await send(feed, 0, 15)
        await ADJUSTMENTS[adjust](feed)
        await send(feed, 60, 3)
        assert len(rule.matches) == 2


@pytest.mark.parametrize("adjust", ["another channel", "zero"])
@on_virtual_time
async def test_what_leaves_the_values_alone_does_not_put_an_alarm_off(adjust):
    async with SimulatedTeam(2) as crew:
        feed, theirs, rule = await watched(crew, for_s=10)
        await send(feed, 60, 8)
        await ADJUSTMENTS[adjust](theirs)
        await send(feed, 60, 4)
        assert len(rule.matches) == 1


@on_virtual_time
async def test_a_calibration_made_out_of_reach_does_not_repeat_the_alarms_since():
    async with SimulatedTeam(2) as crew:
        feed, theirs, rule = await watched(crew)
        crew.partition([0], [1])
        await theirs.calibrate("thrust", scale=1.01)
        await send(feed, 60, 3)
        await send(feed, 0, 15)
        crew.heal()
        await send(feed, 0, 15)
        assert feed.calibration("thrust")
        assert len(rule.matches) == 1


@on_virtual_time
async def test_a_new_run_after_a_calibration_rings_though_the_last_ended_in_breach():
    async with SimulatedTeam(1) as (team,):
        feed, rule = team.create("feed", "Stand"), team.create("rule", "High")
        await rule.when_above(feed, "thrust", 50)
        for count in (1, 2):
            load(feed, [60] * 5)
            await asyncio.sleep(2)
            assert len(rule.matches) == count
            await feed.calibrate("thrust", offset=count)
            await asyncio.sleep(2)

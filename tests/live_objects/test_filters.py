"""Filters on wires, and the units that they convert."""

import asyncio

import numpy as np
import pytest

from live_objects import LiveObject, MusterError, Plugin, Series, WireFilter, filter_of, set_filter
from live_objects._objects.units import conversion
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


class Sink(LiveObject, type="sink"):
    accepts = ("series",)


PLUGINS = [Plugin(types=[Sink])]


@pytest.mark.parametrize(
    ("value", "own", "wanted", "expected"),
    [
        (100, "°C", "°F", 212),
        (-40, "degF", "K", 233.15),
        (1, "bar", "psi", 14.503773773),
        (1013.25, "hPa", "inHg", 29.9212556),
        (1, "kn", "km/h", 1.852),
        (60, "mph", "m/s", 26.8224),
        (1, "lbf", "N", 4.4482216152605),
        (1, "kWh", "MJ", 3.6),
        (6, "m³/h", "L/min", 100),
        (1, "°C/min", "°F/min", 1.8),
    ],
)
def test_units_convert(value, own, wanted, expected):
    scale, offset = conversion(own, wanted)
    assert value * scale + offset == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("pair", ["m s", "psig bar", "F °C", "N kg", "m/s m", "nm NM/h"])
def test_units_of_different_kinds_do_not(pair):
    assert conversion(*pair.split()) is None


@on_virtual_time
async def test_a_filter_comes_and_goes_a_hundred_times_at_a_kilohertz():
    async with SimulatedTeam(3, plugins=PLUGINS) as crew:
        feeds, sinks = await crew.create("feed", "Probe"), await crew.create(Sink)
        wire, got = sinks[0].wire(feeds[0]), []
        chosen = WireFilter(("heat",), ("°F",))

        async def take():
            async for _, series in sinks[2].inputs("series"):
                got.append(series)

        taking = asyncio.create_task(take())
        for turn in range(201):
            times = (100 * turn + np.arange(100)) / 1000
            feeds[0].extend(Series(times, {"heat": times, "damp": -times}, {"heat": "°C"}, True))
            await set_filter(sinks[turn % 2], wire, WireFilter() if turn % 2 else chosen)
            await asyncio.sleep(0.1)
        await crew.settle()
        await until(lambda: sum(len(each.time) for each in got) >= 20_100)
        taking.cancel()
        every = np.arange(20_100) / 1000
        assert np.array_equal(np.concatenate([each.time for each in got]), every)
        assert {each.units["heat"] for each in got} == {"°C", "°F"}
        for each in got:
            converted = each.units["heat"] == "°F"
            assert ("damp" in each.columns) != converted
            assert np.allclose(
                each.columns["heat"], each.time * 1.8 + 32 if converted else each.time
            )
        for feed, sink in zip(feeds, sinks, strict=True):
            held = [each async for each in feed.read("series", False)]
            assert np.array_equal(np.concatenate([each.columns["heat"] for each in held]), every)
            assert np.array_equal(np.concatenate([each.columns["damp"] for each in held]), -every)
            assert filter_of(sink, wire) == chosen


@on_virtual_time
async def test_a_filter_that_does_not_fit_is_refused_with_the_reason():
    async with SimulatedTeam(1, plugins=PLUGINS) as crew:
        feed, sink = crew[0].create("feed", "Probe"), crew[0].create("sink", "Sink")
        feed.append({"heat (°C)": 20, "flow (L/s)": 1})
        wire = sink.wire(feed)
        for chosen, reason in {
            WireFilter(word="fire"): "carries series, so it takes no word",
            WireFilter(("hat",)): "Choose from: heat, flow",
            WireFilter(("heat",), ("L/min",)): "given in L/min. Choose from: °F, K",
            WireFilter(("x" * 201,)): "up to 200 characters",
        }.items():
            with pytest.raises(MusterError, match=reason):
                await set_filter(sink, wire, chosen)
        viewer = await crew.join(role="viewer")
        await crew.settle()
        with pytest.raises(MusterError, match="viewer"):
            await set_filter(await viewer.get(sink.id), wire, WireFilter(("heat",)))
        sink._wires["/".join(wire)] = {"channels": 7}
        assert (sink.wires, filter_of(sink, wire)) == ([wire], WireFilter())


@on_virtual_time
async def test_filters_set_apart_end_as_one_and_come_along_in_a_template():
    async with SimulatedTeam(2) as crew:
        radio, logs = crew[0].create("chat", "Radio"), await crew.create("chat", "Log")
        wire = logs[0].wire(radio)
        await crew.settle()
        crew.partition([0], [1])
        for log, word in zip(logs, ("ridge", "valley"), strict=True):
            await set_filter(log, wire, WireFilter(word=word))
        crew.heal()
        await crew.settle()
        [agreed] = {filter_of(log, wire) for log in logs}
        assert agreed
        assert filter_of(logs[0], logs[0].wire(radio)) == agreed, "a second drop keeps it"
        board = crew[0].create("board", "Case 1")
        board.place(radio), board.place(logs[0])
        await crew[0].duplicate(board, "Case 2")
        copy = await crew[0].get("Log (Case 2)")
        assert [filter_of(copy, each) for each in copy.wires if each != wire] == [agreed]

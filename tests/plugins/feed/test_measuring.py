"""Time zero, calibration and excerpts: in the port, and from the command line."""

import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from mcap.reader import make_reader

from app.commands import measuring
from live_objects import (
    Excerpt,
    Hooks,
    LiveObject,
    MusterError,
    NotAllowed,
    Plugin,
    Series,
    measure,
    offers,
    runs_of,
)
from live_objects.testing import SimulatedTeam, until
from tests.plugins.feed.test_index import by_numpy, publish, read, signal

TIME = np.arange(11.0)
BURN = np.array([0, 0, 1, 60, 200, 180, 150, 90, 20, 0, 0.0])


async def burns(feed, *delays):
    for delay in delays:
        await publish(feed, TIME + delay, BURN, 4, relative=True)


async def written(excerpt, format="csv"):
    return b"".join([chunk async for chunk in excerpt.write(format)])


def run(command, team, *words, **flags):
    return command.__wrapped__(team, *words, **flags)


async def test_each_run_gets_its_own_zero_for_the_whole_team(crew):
    feed = crew[0].create("feed", "Rig")
    await burns(feed, 0.1, 2.2)
    feed.pin(6.2, "Peak")
    edition = Hooks(feed).port_edition()
    await feed.zero_at_threshold("x", 50)
    assert Hooks(feed).port_edition() != edition
    theirs = await crew[1].get("Rig", timeout=None)
    await until(lambda: len(theirs.zeros) == 2 and len(list(theirs.samples)) == 6)
    first, second = await runs_of(theirs)
    assert [(each.start, each.end) for each in (first, second)] == [(-3, 7)] * 2
    assert (theirs.zero_of(second).time, theirs.zero_of(second).by) == (5.2, crew[0].me.name)
    assert [each.time_of_maximum for each in await measure(theirs, "x", 0, 5)] == [1, 1]
    assert (await read(theirs, start=0, end=1)).tolist() == [[0, 0], [60, 60]]
    assert (await read(theirs, start=5, end=5.5, raw=True)).tolist() == [[5.1, 5.2], [180, 60]]
    assert theirs.notes[0].time == 1
    await feed.set_zero(1)
    assert [each.start for each in await runs_of(feed)] == [-3, -4]
    assert feed.undo()
    assert [each.start for each in await runs_of(feed)] == [-3, -3]
    with pytest.raises(MusterError, match="never rises to 999"):
        await feed.zero_at_threshold("x", 999)


async def test_a_threshold_finds_the_very_first_sample_in_a_long_run(feed):
    time, values = signal(200_000)
    values[[123_457, 123_460, 190_000]] = 60, 99, 500
    await publish(feed, 1.7e9 + time, values, 20_000)
    [found] = await feed.zero_at_threshold("x", 50)
    assert feed.zero_of(found).time == 1.7e9 + time[123_457]
    assert (await runs_of(feed))[0].relative


async def test_zero_from_a_message_lands_in_a_live_run(team, feed):
    chat = team.create("chat", "Net")
    feed.extend(Series([100, 101, 102], {"x": [0, 1, 2]}, relative=True))
    feed.flush()
    feed.samples.commit()
    chat.say("Ignition!")
    await run(measuring.zero, team, "Probe", event="ignition", of="Net")
    assert (await read(feed))[0] == pytest.approx([-2, -1, 0], abs=0.5)
    feed.pin(-2, "Armed")
    [mark] = await Hooks(feed).marks()
    assert mark.time == pytest.approx(chat.messages[0].time - 2, abs=1e-4)


@pytest.mark.parametrize(
    ("given", "true"),
    [
        ({"scale": -2.5, "offset": 7}, lambda raw: raw * -2.5 + 7),
        (
            {"table": [(6, 20), (0, 0), (4, 8)]},
            lambda raw: np.where(raw < 4, 2 * raw, 6 * raw - 16),
        ),
    ],
)
async def test_calibration_and_tare_reach_every_reader_and_the_raw_values_stay(feed, given, true):
    time, values = signal(3000)
    await publish(feed, time, values, 50, relative=True)
    await feed.tare("x", 0, 1)
    await feed.calibrate("x", **given, unit="kg")
    expected = true(values) - true(np.nanmean(values[time <= 1]))
    [found] = await measure(feed, "x", 2, 14)
    assert (found.as_dict(), found.unit) == (by_numpy(time, expected, 2, 14), "kg")
    np.testing.assert_allclose((await read(feed))[1], expected, atol=1e-12)
    assert np.nanmax((await read(feed, points=20))[1]) == pytest.approx(np.nanmax(expected))
    np.testing.assert_array_equal((await read(feed, raw=True))[1], values)
    assert (await feed.describe("series")).units == {"x": "kg"}
    assert feed.calibration("x").by == feed.team.me.name
    feed.clear_calibration("x")
    np.testing.assert_array_equal((await read(feed))[1], values)


async def test_bad_calibrations_are_refused_or_ignored(crew):
    feed = crew[0].create("feed", "Rig")
    await burns(feed, 0)
    for given, why in [
        ({"scale": 0}, "cannot be 0"),
        ({"scale": np.nan}, "out of range"),
        ({"table": [(1, 1)]}, "two or more"),
        ({"table": [(0, 0), (1, 5), (2, 3)]}, "all rise"),
    ]:
        with pytest.raises(MusterError, match=why):
            await feed.calibrate("x", **given)
    feed.calibrations.update({"curve/x": {"scale": "big"}, "tare/x": 3})
    feed.zeros[f"run/{(await runs_of(feed))[0].id}"] = {"time": 1e200}
    assert (await read(feed)).tolist() == [TIME.tolist(), BURN.tolist()]
    theirs = await crew[1].get("Rig", timeout=None)
    crew[0].set_role(crew[1].me, "viewer")
    await until(lambda: not theirs.writable and len(list(theirs.samples)) == 3)
    with pytest.raises(NotAllowed):
        await theirs.set_zero(3)


async def test_several_feeds_go_into_one_file(team, feed):
    await burns(feed, 10)
    await feed.set_zero(13)
    tank = team.create("feed", "Tank")
    tank.extend(Series([0, 0.5, 9], {"p": [1, 2, 3], "t": [4, 5, 6]}, {"p": "bar"}, True))
    excerpt = Excerpt({feed: None, tank: ["p"]}, 0, 1)
    table = pq.read_table(io.BytesIO(await written(excerpt, "parquet"))).to_pydict()
    assert table["time"] == [0, 1, 0, 0.5]
    assert (table["Probe/x"], table["Tank/p"]) == ([60, 200, None, None], [None, None, 1, 2])
    assert (await written(excerpt)).startswith(b"time,Probe/x (N),Tank/p (bar)")
    messages = make_reader(io.BytesIO(await written(excerpt, "mcap"))).iter_messages("/Tank")
    assert [json.loads(message.data)["p"] for *_, message in messages] == [1, 2]


async def test_a_duplicate_has_the_loaded_log(team, tmp_path):
    (path := tmp_path / "Thrust.csv").write_text("0.0,1.5\n0.1,20.5\n0.2,3.5\n")
    feed = await team.add(path)
    await feed.set_zero(0.1)
    copy = await team.duplicate(feed)
    text = b"".join([chunk async for chunk in team.write(copy)]).decode()
    assert text == "time,column 2\n-0.1,1.5\n0.0,20.5\n0.1,3.5\n"
    assert (await measure(copy, "column 2"))[0].maximum == 20.5


async def test_the_commands_say_what_they_chose_or_need(team, feed, capsys):
    await burns(feed, 0, 1)
    await run(measuring.measure, team, "Probe", "x", as_json=True)
    out, err = capsys.readouterr()
    assert (json.loads(out), "run 2" in err) == (by_numpy(TIME + 1, BURN), True)
    await run(measuring.measure, team, "Probe", "x", run=1)
    assert "integral         701 N·s" in capsys.readouterr().out
    feed.pin(4, "Light")
    await run(measuring.zero, team, "Probe", event="light")
    await run(measuring.zero, team, "Probe", at="2", run=1)
    await run(measuring.runs, team, "Probe", as_json=True)
    assert [each["zero"] for each in json.loads(capsys.readouterr().out)] == [2, 4]
    await run(measuring.zero, team, "Probe", clear=True)
    await run(measuring.calibrate, team, "Probe", "x", table="0=0,100=50", unit="kg")
    await run(measuring.calibrate, team, "Probe", "x", tare=True, start="5", end="5")
    assert "2 points, less a tare of 100, in kg" in capsys.readouterr().out
    raw = await measuring.excerpt(feed, "4", "4", "x", raw=True)
    assert (await written(raw)).splitlines()[1:] == [b"4,200,1", b"4,60,2"]
    feed.append({"x": 1}, 1, relative=True, device="pump")
    for flags, why in [
        ({}, "Give --sender"),
        ({"start": "2024-03-15T12:00:00Z"}, "not the kind of time"),
        ({"start": "soon"}, "is no time"),
        ({"start": "50"}, "no readings there"),
        ({"run": 9}, "no run 9"),
    ]:
        with pytest.raises(MusterError, match=why):
            await run(measuring.measure, team, "Probe", "x", **flags)
    await run(measuring.measure, team, "Probe", "x", sender="pump", as_json=True)
    assert json.loads(capsys.readouterr().out)["count"] == 1


def test_from_a_log_to_its_impulse_by_real_commands(laptop, tmp_path):
    rows = "".join(f"{t + 17.2:.1f},{v},{t}\n" for t, v in zip(TIME, BURN, strict=True))
    (path := tmp_path / "burn.csv").write_text("time,load (V),p\n" + rows)
    laptop.run("feed", "Rig", str(path))
    laptop.run("zero", "Rig", "--channel", "load", "--above", "50")
    out = laptop.run("measure", "Rig", "--channel", "load", "--from", "-1", "--to", "5", "--json")
    assert json.loads(out) == by_numpy(TIME - 3, BURN, -1, 5)
    part = laptop.run("cat", "Rig", "--from", "0", "--to", "1", "--channels", "load")
    assert part.split() == ["time,load", "(V)", "0,60", "1,200"]


class Tide(LiveObject, type="tide"):
    @offers("series")
    async def series(self, follow):
        for part in (slice(None, None, 2), slice(1, None, 2)):
            yield Series(TIME[part], {"x": BURN[part], "y": TIME[part]}, {"x": "m"}, True)


async def test_any_series_can_be_measured_and_cut():
    async with SimulatedTeam(1, plugins=[Plugin(types=[Tide])]) as crew:
        tide = crew[0].create("tide", "Bay")
        [found] = await measure(tide, "x", 2, 8)
        assert found.as_dict() == by_numpy(TIME, BURN, 2, 8)
        assert [(each.start, each.end, each.rows) for each in await runs_of(tide)] == [(0, 10, 11)]
        assert await written(Excerpt({tide: ["x"]}, 4, 5)) == b"time,x (m)\n4,200\n5,180\n"
        with pytest.raises(MusterError, match="Choose from: x, y"):
            await written(Excerpt({tide: ["z"]}))

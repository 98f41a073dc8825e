"""Parquet and MCAP out, read back by their own libraries and by Muster."""

import io
import json
import math

import numpy as np
import pyarrow.parquet as pq
import pytest
from mcap.reader import make_reader

from live_objects import LiveObject, MusterError, Plugin, Series, offers
from live_objects.testing import SimulatedTeam
from tests.plugins.feed.instruments.files import NOON_S, add, exported, held, ulog
from tests.plugins.feed.instruments.test_ulog import FLIGHT, track


def messages(data):
    return [
        (channel.topic, message.log_time, json.loads(message.data), json.loads(schema.data))
        for schema, channel, message in make_reader(io.BytesIO(data)).iter_messages()
    ]


async def test_mcap_has_a_topic_and_a_schema_for_each_prefix(feed, tmp_path):
    feed.append({"imu/x (m)": 1.5, "imu/y": None, "state": "idle"}, NOON_S + 0.25)
    imu, own = messages((await exported(feed, "mcap", tmp_path / "a")).read_bytes())
    assert imu[:3] == ("/imu", NOON_S * 10**9 + 250_000_000, {"time": NOON_S + 0.25, "x": 1.5})
    assert imu[3]["properties"]["x"] == {"type": "number", "unit": "m"}
    assert (own[0], own[2]["state"]) == ("/Probe", "idle")
    assert own[3]["properties"]["state"] == {"type": "string"}


async def test_runs_senders_and_units_stay_apart(feed, tmp_path):
    for device, name, time in (("a", "f (N)", 5), ("a", "f (N)", 9), ("a", "f (N)", 0)):
        feed.append({name: time}, time, relative=True, device=device)
    feed.append({"f (lbf)": 7}, 1, relative=True, device="b")
    table = pq.read_table(await exported(feed, "parquet", tmp_path / "a"))
    assert table.to_pydict() == {
        "time": [5, 9, 0, 1],
        "f (N)": [5, 9, 0, None],
        "f (lbf)": [None, None, None, 7],
        "run": [1, 1, 2, 1],
        "sender": ["a", "a", "a", "b"],
    }
    assert table.schema.field("f (N)").metadata == {b"unit": b"N"}
    first, second, *_ = messages((await exported(feed, "mcap", tmp_path / "b")).read_bytes())
    assert first[2] == {"time": 0, "f (N)": 0, "run": 2, "sender": "a"}
    assert second[2] == {"time": 1, "f (lbf)": 7, "run": 1, "sender": "b"}


@pytest.mark.parametrize("format", ["parquet", "mcap"])
@pytest.mark.parametrize("start", [-2e-9, NOON_S])
async def test_an_export_reads_back_the_same(feed, tmp_path, format, start):
    columns = {"v": np.array([0.1, math.nan, math.inf]), "a/b/c": ["x", None, "=é"]}
    feed.extend(Series(start + np.arange(3) / 4, columns, {"v": "mV"}, start < 0), live=False)
    back = await add(feed.team, await exported(feed, format, tmp_path / f"a.{format}"))
    was = await held(feed)
    assert (back.channels, back.units, back.relative) == (was.channels, was.units, was.relative)


@pytest.mark.parametrize("format", ["parquet", "mcap"])
async def test_a_flight_reads_back_the_same(team, file, tmp_path, format):
    was = await add(team, file("a.ulg", ulog(FLIGHT)))
    back = await add(team, await exported(was.feed, format, tmp_path / f"a.{format}"))
    assert back.channels == was.channels
    assert await track(back.feed) == await track(was.feed)


async def test_an_empty_feed_exports_and_none_is_followed(feed, tmp_path):
    assert pq.read_table(await exported(feed, "parquet", tmp_path / "a")).num_rows == 0
    assert not messages((await exported(feed, "mcap", tmp_path / "b")).read_bytes())
    with pytest.raises(MusterError, match="cannot be followed"):
        await anext(feed.team.write(feed, "mcap", follow=True))


class Tide(LiveObject, type="tide", label="Tide"):
    @offers("series")
    async def series(self, follow):
        yield Series(np.array([1.0]), {"height": np.array([2.5])}, relative=True)


async def test_any_type_that_offers_a_series_has_both_formats(tmp_path):
    async with SimulatedTeam(1, plugins=[Plugin(types=[Tide])]) as crew:
        tide, formats = crew[0].create("tide", "Bay"), crew[0].plugins.writers
        table = pq.read_table(await exported(tide, "parquet", tmp_path / "a"))
        assert table.to_pydict() == {"time": [1], "height": [2.5]}
        assert [each.format for each in formats("derived")][:3] == ["csv", "parquet", "mcap"]
        assert "parquet" not in [each.format for each in formats("note")]
        with pytest.raises(MusterError, match="Choose from: csv, parquet, mcap"):
            crew[0].write(tide)


def test_from_the_command_line(laptop, file):
    path = file("flight.ulg", ulog(FLIGHT))
    laptop.run("feed", "Flight", path, "--topics", "battery")
    table = pq.read_table(io.BytesIO(laptop.attempt("cat", "Flight", "--format", "parquet").stdout))
    assert table.to_pydict() == {"time": [0.5, 1, 1.5, 2], "battery/volts": [11, 10, 9, 8]}
    read = messages(laptop.attempt("cat", "Flight", "--format", "mcap").stdout)
    assert read[0][:3] == ("/battery", 500_000_000, {"time": 0.5, "volts": 11})
    assert b"cannot be replayed" in laptop.attempt("feed", "Flight", path, "--pace").stderr

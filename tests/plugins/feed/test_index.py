"""Ranges, thinned rows and figures come from the index, and equal what every row gives."""

import math

import numpy as np
import pytest

from live_objects import Provenance, Series, basis_of, measure, runs_of
from live_objects._parts.log import Log
from live_objects._storage.summaries import Summaries
from live_objects._sync.catalog import Trim
from live_objects._time.offsets import Offset
from live_objects.testing import until
from plugins.feed.packing import pack, unpack, unpack_together


async def publish(feed, time, values, rows, *, live=False, **more):
    for at in range(0, len(time), rows):
        part = slice(at, at + rows)
        feed.extend(Series(time[part], {"x": values[part]}, {"x": "N"}, **more), live=live)
        feed.flush()
        await feed.drain()


async def read(feed, **query):
    batches = [each async for each in feed.read("series", False, **query)]
    pairs = [np.stack([each.time, each.columns["x"]]) for each in batches]
    return np.concatenate([np.empty((2, 0)), *pairs], axis=1)


def by_numpy(time, values, start=-math.inf, end=math.inf):
    kept = (time >= start) & (time <= end) & np.isfinite(values)
    order = time[kept].argsort(kind="stable")
    t, v = time[kept][order], values[kept][order]
    figures = {
        "count": len(t),
        "duration_s": t[-1] - t[0],
        "minimum": v.min(),
        "maximum": v.max(),
        "time_of_maximum": t[v.argmax()],
        "mean": v.mean(),
        "rms": np.sqrt(np.mean(v**2)),
        "integral": np.trapezoid(v, t),
    }
    return pytest.approx(figures, rel=1e-11)


def signal(count):
    chance = np.random.default_rng(1)
    values = np.round(chance.normal(5, 2, count), 3)
    values[chance.integers(count, size=20)] = np.nan
    return np.round(np.cumsum(chance.uniform(0.001, 0.01, count)), 5), values


@pytest.fixture
def decoded(monkeypatch):
    """How many entries have been read."""
    counts, records = [], Log._records
    monkeypatch.setattr(Log, "_records", lambda log, e: counts.append(len(e)) or records(log, e))
    return counts


@pytest.mark.parametrize(("count", "rows"), [(60_000, 50), (400_000, 20_000)])
async def test_a_span_equals_numpy_and_reads_only_its_edges(feed, decoded, count, rows):
    time, values = signal(count)
    await publish(feed, time, values, rows, relative=True)
    await runs_of(feed)
    for low, high in np.sort(np.random.default_rng(2).integers(count, size=(8, 2))):
        start, end = time[low], time[high]
        decoded.clear()
        [found] = await measure(feed, "x", start, end)
        assert found.as_dict() == by_numpy(time, values, start, end)
        assert sum(decoded) <= (512 if rows < 100 else 2)
        np.testing.assert_array_equal(
            await read(feed, start=start, end=end), [time[low:high], values[low:high]]
        )
    decoded.clear()
    assert len((await read(feed, start=time[7000], end=time[7010]))[0]) == 10
    assert sum(decoded) <= (16 if rows < 100 else 1)


async def test_thinned_rows_keep_every_peak_and_none_from_outside(feed, decoded):
    time, values = signal(30_000)
    values[[5000, 12_345, 20_000]] = 900, 500, -900
    await publish(feed, time, values, 50, relative=True)
    await runs_of(feed)
    decoded.clear()
    few = await read(feed, points=50)
    assert len(few[0]) < 400
    assert (np.nanmin(few[1]), np.nanmax(few[1]), sum(decoded)) == (-900, 900, 0)
    at, seen = await read(feed, points=200, start=time[5001], end=time[20_000])
    assert (np.nanmin(seen), np.nanmax(seen)) == (np.nanmin(values[5001:20_000]), 500)
    assert abs(at[np.nanargmax(seen)] - time[12_345]) < 1.5 * (time[20_000] - time[5001]) / 200
    close = await read(feed, points=500, start=time[100], end=time[200])
    np.testing.assert_array_equal(close, [time[100:200], values[100:200]])

    following = feed.read("series", points=50)
    first = await anext(following)
    assert first.provenance.thinned
    assert basis_of(first).member == feed.team.me
    feed.append({"x": 7777}, time[-1] + 1, relative=True)
    async for series in following:
        if 7777 in series.columns["x"]:
            break
    await following.aclose()


async def test_summaries_are_stored_mended_and_trimmed(feed, decoded):
    time, values = signal(6000)
    await publish(feed, time, values, 20, relative=True)
    await runs_of(feed)
    replica = feed._binding.replica

    async def afresh(sql):
        await replica.saved()
        found = replica.disk.call_now(lambda store: store.db.execute(sql).fetchall())
        replica.summaries = feed._index._tree._kept = Summaries(replica.disk)
        decoded.clear()
        assert (await measure(feed, "x"))[0].as_dict() == by_numpy(time, values)
        return found, sum(decoded)

    assert await afresh("SELECT count(*) FROM summaries") == ([(1,)], 300 - 256)
    assert await afresh("UPDATE summaries SET data = x'00'") == ([], 300)
    feed._binding.catalog.submit(Trim(feed.samples._log_id, {replica.writer: 100}))
    await replica.saved()
    assert (await measure(feed, "x"))[0].as_dict() == by_numpy(time[2000:], values[2000:])
    assert not replica.disk.call_now(lambda s: s.db.execute("SELECT * FROM summaries").fetchall())


async def test_disorder_is_sorted_and_senders_and_runs_stay_apart(crew):
    feed = crew[0].create("feed", "Rig")
    time, values = signal(2000)
    mixed = np.random.default_rng(3).permutation(2000)
    await publish(feed, 1.7e9 + time[mixed], values[mixed], 50)
    pump = {"relative": True, "provenance": Provenance(device="pump")}
    await publish(feed, time, values * 2, 50, **pump)
    await publish(feed, time, values * 3, 50, **pump)
    theirs = await crew[1].get("Rig", timeout=None)
    await until(lambda: len(list(theirs.samples)) == 120)
    found = await measure(theirs, "x")
    assert [each.as_dict() for each in found] == [
        by_numpy(1.7e9 + time, values),
        by_numpy(time, values * 2),
        by_numpy(time, values * 3),
    ]
    runs = [(run.sender[1], run.number, run.rows) for run in await runs_of(theirs)]
    assert runs == [("", 0, 2000), ("pump", 1, 2000), ("pump", 2, 2000)]


async def test_a_later_clock_correction_moves_summaries_as_it_does_rows(feed):
    keeper = feed._binding.timekeeper
    for n in range(40):
        feed.append({"x": n})
        feed.flush()
        await feed.drain()
    [before] = await measure(feed, "x")
    middle = list(feed.samples)[20].order[0]
    keeper.offsets._spans[feed._binding.membership.me.id] = [Offset(0, 100), Offset(middle, 300)]
    time, values = await read(feed)
    [after] = await measure(feed, "x")
    assert (after.start, after.end) == (time[0], time[-1])
    assert after.duration_s == pytest.approx(before.duration_s + 200)
    assert (await measure(feed, "x", time[0] + 50))[0].minimum == values[20]


async def test_the_past_is_measured_from_the_same_index(team, feed):
    time, values = signal(1000)
    await publish(feed, time[:600], values[:600], 10, relative=True)
    then = team.clock.now() + 0.01
    await until(lambda: team.clock.now() > then + 0.01)
    await publish(feed, time[600:], values[600:], 10, relative=True)
    assert (await measure(feed, "x"))[0].as_dict() == by_numpy(time, values)
    past = await team.at(then)
    [found] = await measure(await past.get(feed.id), "x")
    assert found.as_dict() == by_numpy(time[:600], values[:600])
    await past.close()


async def test_a_seek_outlines_the_end_of_the_log_in_a_few_readings(team, feed, decoded):
    time, moments = np.arange(6000.0), {}
    for done, entries in ((0, 495), (495, 559), (559, 600)):
        rows = time[done * 10 : entries * 10]
        await publish(feed, rows, rows, 10, relative=True)
        moments[entries] = then = team.clock.now() + 0.01
        await until(lambda then=then: team.clock.now() > then + 0.01)
    await runs_of(feed)
    await team.saved()
    replica = feed._binding.replica
    replica.summaries = Summaries(replica.disk)
    async with await team.at(then) as past:
        for entries, moment in moments.items():
            await past.seek(moment)
            decoded.clear()
            _, values = await read(await past.get(feed.id), points=20)
            assert (values.min(), values.max()) == (0, entries * 10 - 1)
            assert sum(decoded) == entries % 256
            assert len(decoded) == 2


def test_batches_unpacked_together_equal_those_unpacked_alone():
    time, values = signal(300)
    columns = {"a": values, "b": np.arange(300.0) / 8, "c": np.sqrt(time), "d": ["on"] * 300}
    parts = [slice(at, at + 30) for at in range(0, 300, 30)]
    pieces = [Series(time[p], {n: v[p] for n, v in columns.items()}) for p in parts]
    batches = [batch for piece in pieces for batch in pack(piece, live=True)]
    whole, _ = unpack_together(batches)
    np.testing.assert_equal((whole.time, dict(whole.columns)), (time, columns))
    batches[3].columns[3].texts.pop()
    whole, sound = unpack_together(batches)
    assert (len(whole.time), len(sound)) == (270, len(list(unpack(batches))))

import asyncio
import json
import math
import time

from live_objects.testing import until
from plugins.map import Point, freshness, limits, tracking


def tracker_of(model):
    return next(iter(model.trackers), None)


async def wired_feed(crew, maps, rows):
    """A feed on the second laptop, wired to the map and known to the first."""
    feed = crew[1].create("feed", "Vehicle")
    for stamp, lat, lon in rows:
        feed.append({"lat": lat, "lon": lon}, time=stamp)
    feed.flush()
    maps[1].wire(feed)
    await until(lambda: tracker_of(maps[0]) and tracker_of(maps[0]).name == "Vehicle")
    return feed


async def test_nothing_shows_before_a_fix(crew, maps):
    feed = await wired_feed(crew, maps, [(1.7e9, 0.0, 0.0)])
    await crew.settle()
    assert tracker_of(maps[0]).position is None
    feed.append({"lat": 46.0, "lon": 7.0}, time=1.7e9 + 1)
    await until(lambda: tracker_of(maps[0]).position)
    assert list(tracker_of(maps[0]).trail) == [46, 7]
    maps[1].unwire(maps[1].wires[0])
    await until(lambda: tracker_of(maps[0]) is None)


async def test_a_fast_clock_is_live_only_while_it_reports(crew, maps, monkeypatch):
    monkeypatch.setattr(tracking, "_TELL_AGES_S", 0.05)
    feed = await wired_feed(crew, maps, [(time.time() + 420, 46.0, 7.0)])
    await until(lambda: tracker_of(maps[0]).position)
    assert not tracker_of(maps[0]).live

    async def drive():
        while True:
            feed.append({"lat": 46.0, "lon": 7.0}, time=time.time() + 420)
            await asyncio.sleep(0.1)

    driving = asyncio.create_task(drive())
    await until(lambda: tracker_of(maps[0]).live)
    driving.cancel()
    feed.flush()
    await crew.settle()
    await until(lambda: tracker_of(maps[0]).position == tracker_of(maps[1]).position)
    monkeypatch.setattr(tracking, "steady_s", lambda: freshness.steady_s() + 600)
    assert not tracker_of(maps[0]).live
    assert tracker_of(maps[0]).age_s >= 600

    # A relief who saw none of it learns the age from those who did.
    late = await (await crew.join()).get("Search", timeout=30)
    await until(lambda: tracker_of(late) and (tracker_of(late).age_s or 0) >= 600)
    assert not tracker_of(late).live


async def test_a_trail_breaks_at_a_silence_and_is_exported(crew, maps, tmp_path):
    stamps = [1.7e9 + t for t in (0, 1, 2, 900, 901)]
    await wired_feed(crew, maps, [(t, 46.0 + i, 7.0) for i, t in enumerate(stamps)])
    await until(lambda: tracker_of(maps[0]).position == Point(50, 7, None, stamps[-1]))
    assert [math.isnan(lat) for lat in tracker_of(maps[0]).trail[::2]].index(True) == 3
    text = b"".join([chunk async for chunk in crew[0].write(maps[0])])
    [trail] = json.loads(text)["features"]
    assert trail["properties"]["title"] == "Vehicle"
    assert [len(segment) for segment in trail["geometry"]["coordinates"]] == [3, 2]
    (tmp_path / "export.geojson").write_bytes(text)
    await crew[0].add(tmp_path / "export.geojson", into=maps[0])
    assert not maps[0].features


async def test_a_long_trail_is_thinned_but_keeps_its_ends_and_gaps(crew, maps, monkeypatch):
    monkeypatch.setattr(limits, "TRAIL_POINTS", 50)
    rows = [(1.7e9 + i + 900 * (i > 20), 1 + i / 1000, 7.0) for i in range(400)]
    await wired_feed(crew, maps, rows)
    await until(lambda: tracker_of(maps[0]).trail[-2:].tolist() == [1.399, 7])
    lats = tracker_of(maps[0]).trail[::2]
    assert len(lats) <= 50
    assert lats[0] == 1
    assert sum(map(math.isnan, lats)) == 1


async def test_late_history_leaves_the_marker_but_a_reset_clock_moves_it(crew, maps):
    feed = await wired_feed(crew, maps, [(1.7e9, 46.0, 7.0), (1.6e9, 45.0, 7.0)])
    await until(lambda: 45 in tracker_of(maps[0]).trail)
    assert tracker_of(maps[0]).position.lat == 46

    async def drive():
        while True:
            feed.append({"lat": 44.0, "lon": 7.0}, time=time.monotonic() + 1e9)
            await asyncio.sleep(0.1)

    driving = asyncio.create_task(drive())
    await until(lambda: tracker_of(maps[0]).position.lat == 44)
    driving.cancel()
    assert tracker_of(maps[0]).age_s is not None

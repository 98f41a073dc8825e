import asyncio
import json
import math

import pytest

from live_objects import MusterError
from live_objects.testing import SimulatedTeam, until
from plugins.map import Point, limits
from tests.support.virtual import on_virtual_time


def in_virtual_time(test):
    """With a `crew` of two, and the `maps` that each has of one map."""

    async def run():
        async with SimulatedTeam(size=2) as crew:
            ours = crew[0].create("map", "Search")
            await test(crew, (ours, await crew[1].get("Search", timeout=30)))

    return on_virtual_time(run)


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


async def drive(feed, seconds, lat=46.0, off_s=None, step_s=1, **how):
    """A fix a step. With `off_s`, the receiver dates it, by a clock that is so far out."""
    for _ in range(0, seconds, step_s):
        await asyncio.sleep(step_s)
        time = None if off_s is None else feed.team.clock.now() + off_s
        feed.append({"lat": lat, "lon": 7.0}, time, **how)
    await asyncio.sleep(0.5)


@on_virtual_time
@pytest.mark.parametrize("laptop_s", [7200, -7200])
@pytest.mark.parametrize("receiver_s", [None, 420, -86_400])
async def test_a_marker_is_live_only_while_it_reports_whatever_the_clocks(laptop_s, receiver_s):
    async with SimulatedTeam(size=2, clock_offsets={1: laptop_s}) as crew:
        chart, feed = crew[0].create("map", "Search"), crew[1].create("feed", "Vehicle")
        await drive(feed, 5, off_s=receiver_s)
        chart.wire(await crew[0].get("Vehicle"))
        await until(lambda: tracker_of(chart).live)
        await asyncio.sleep(60)
        await crew.suspend(540)
        late = await (await crew.join()).get("Search", timeout=30)
        await until(lambda: tracker_of(late) and tracker_of(late).position)
        for tracker in map(tracker_of, (chart, late)):
            assert (tracker.live, tracker.age_s) == (False, pytest.approx(610, abs=10))


@in_virtual_time
async def test_a_receiver_that_catches_up_is_as_old_as_the_fix_that_it_has_reached(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 46.0, 7.0)])
    await drive(feed, 3, off_s=0)
    await asyncio.sleep(600)
    for behind_s in range(590, 479, -10):
        await drive(feed, 1, lat=47.0, off_s=-behind_s)
    tracker = tracker_of(maps[0])
    assert (tracker.position.lat, tracker.live) == (47, False)
    assert tracker.age_s == pytest.approx(480, abs=2)
    await drive(feed, 1, off_s=0)
    assert tracker.live


@in_virtual_time
async def test_a_receiver_that_repeats_its_last_fix_ages(crew, maps):
    feed = await wired_feed(crew, maps, [(stamp := crew[1].clock.now(), 46.0, 7.0)])
    for _ in range(30):
        await asyncio.sleep(1)
        feed.append({"lat": 46.0, "lon": 7.0}, stamp)
    assert not tracker_of(maps[0]).live
    assert tracker_of(maps[0]).age_s == pytest.approx(30, abs=2)


@in_virtual_time
async def test_two_fixes_far_apart_do_not_keep_a_marker_live(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 0.0, 0.0)])
    await drive(feed, 2, off_s=-5e8, device="wrong clock")
    await asyncio.sleep(15)
    await drive(feed, 1, device="seldom")
    assert [tracker.live for tracker in maps[0].trackers] == [False, True]
    await crew.suspend(86_400)
    await drive(feed, 1, device="seldom")
    await crew.suspend(200)
    assert [tracker.live for tracker in maps[0].trackers] == [False, False]


@in_virtual_time
async def test_a_slow_beacon_stays_live_between_its_reports(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 46.0, 7.0)])
    await drive(feed, 120, step_s=30)
    await asyncio.sleep(40)
    assert tracker_of(maps[0]).live


@in_virtual_time
async def test_each_sender_has_its_own_marker_trail_and_age(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 0.0, 0.0)])
    mine = await crew[0].get(feed.id)
    for _ in range(3):
        await drive(feed, 1, 46.0, device="A")
        await drive(feed, 1, 47.0, device="B")
    await drive(mine, 15, 48.0)
    me, them = crew[0].me.name, crew[1].me.name
    assert {t.name: (set(t.trail[::2]), t.live) for t in maps[0].trackers} == {
        f"A · {them} · Vehicle": ({46}, False),
        f"B · {them} · Vehicle": ({47}, False),
        f"{me} · Vehicle": ({48}, True),
    }
    assert [(t.position.lat, t.length_m) for t in await maps[0].trails()] in (
        [(46, 0), (47, 0), (48, 0)],
        [(48, 0), (46, 0), (47, 0)],
    )
    text = b"".join([chunk async for chunk in crew[0].write(maps[0], "gpx")])
    assert text.count(b"<trk>") == 3


@in_virtual_time
async def test_a_second_run_is_not_joined_to_the_first(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 0.0, 0.0)])
    for lat in (46.0, 47.0):
        for elapsed_s in range(3):
            feed.append({"lat": lat, "lon": 7.0}, elapsed_s, relative=True)
        await asyncio.sleep(5)
    [trail] = await maps[0].trails()
    assert ([len(part) for part in trail.parts], trail.length_m) == ([3, 3], 0)
    assert math.isnan(tracker_of(maps[0]).trail[6])


@in_virtual_time
async def test_of_too_many_senders_the_latest_are_shown(crew, maps):
    feed = await wired_feed(crew, maps, [(None, 0.0, 0.0)])
    for device in [*range(limits.FEED_TRACKERS), 0, "last"]:
        await drive(feed, 1, device=str(device))
    names = [tracker.name for tracker in maps[0].trackers]
    assert (names[:2], names[-1]) == (["0 · Vehicle", "2 · Vehicle"], "last · Vehicle")
    assert maps[0].trackers.crowded
    assert len(await maps[0].trails()) == limits.FEED_TRACKERS + 1


@in_virtual_time
async def test_a_laptop_that_keeps_no_feeds_never_passes_off_a_trail_as_whole(crew, maps):
    crew[0].keep_feeds = False
    feed = await wired_feed(crew, maps, [(None, 46.0, 7.0)])
    await drive(feed, 5)
    assert [(tracker_of(m).live, tracker_of(m).thinned) for m in maps] == [
        (True, True),
        (True, False),
    ]
    with pytest.raises(MusterError, match="would lack the trail of Vehicle"):
        await anext(crew[0].write(maps[0]))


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
    assert tracker_of(maps[0]).thinned
    assert sum(map(math.isnan, lats)) == 1


@in_virtual_time
async def test_late_history_leaves_the_marker_but_a_reset_clock_moves_it(crew, maps):
    feed = await wired_feed(crew, maps, [(1.7e9, 46.0, 7.0), (1.6e9, 45.0, 7.0)])
    await until(lambda: 45 in tracker_of(maps[0]).trail)
    assert tracker_of(maps[0]).position.lat == 46
    await drive(feed, 2, 44.0, off_s=-5e8)
    assert (tracker_of(maps[0]).position.lat, tracker_of(maps[0]).live) == (44, True)


async def test_two_ids_in_one_file_are_two_trails(crew, maps, tmp_path):
    rows = (f"2024-05-01T12:00:0{n}Z,{'AB'[n % 2]},{46 + n % 2},7" for n in range(6))
    (tmp_path / "units.csv").write_text("\n".join(["time,id,lat,lon", *rows]))
    maps[0].wire(await crew[0].add(tmp_path / "units.csv", type="feed"))
    trails = {t.name: (t.position.lat, t.length_m) for t in await maps[0].trails()}
    assert trails == {"A · units": (46, 0), "B · units": (47, 0)}
    await until(lambda: [(t.live, t.age_s) for t in maps[1].trackers] == [(False, None)] * 2)

"""What tracks and trails have swept, against counting points on a grid."""

import asyncio
import math
from itertools import pairwise

import numpy as np
import pytest
from pyproj import Proj

from plugins.map import Point
from tests.plugins.map.test_labels import box
from tests.plugins.map.test_segments import table_of
from tests.plugins.map.test_tracking import in_virtual_time, wired_feed

START = 1.7e9


def counted(runs, width_m):
    """The share of box(0, 0, 10, 10) that is near the runs, with no polygon in the sum."""
    metres, steps = Proj(proj="utm", zone=32, ellps="WGS84"), (np.arange(250) + 0.5) / 25_000
    x, y = metres(*np.meshgrid(7 + steps, 46 + steps))
    spots, near = x + 1j * y, False
    for run in runs:
        for a, b in pairwise(complex(*metres(p[1], p[0])) for p in run):
            along = np.clip(((spots - a) / (b - a)).real, 0, 1)
            near |= abs(spots - a - along * (b - a)) <= width_m / 2
    return near.mean()


async def test_shares_match_a_count_and_gaps_and_plans_sweep_nothing(maps):
    model, area = maps[0], maps[0].segments.add(box(0, 0, 10, 10))
    places = [(46.005 + math.sin(n / 9) / 150, 7.005 + math.cos(n / 23) / 200) for n in range(260)]
    runs = places[:30], places[45:]
    fixes = [Point(*p, None, START + 10 * n) for n, p in enumerate(places) if not 30 <= n < 45]
    model.add_line(fixes)
    model.add_line([Point(46, 7, None, START), Point(46.01, 7.01, None, START + 3600)])
    plan = model.add_line([(46.0, 7.001), (46.01, 7.002)])
    assert (await model.coverage.measure()).shares == {}
    model.coverage.set_width(40)
    share = (await model.coverage.measure()).shares[area.id]
    assert share == pytest.approx(counted(runs, 40), abs=0.002)
    assert counted([fixes], 40) > share + 0.01
    model.count_as_swept(plan)
    (batch,) = [batch async for batch in model.read("rows", follow=False)]
    expected = 100 * counted([*runs, plan.parts[0]], 40)
    assert float(batch.changed[area.id]["Swept"]) == pytest.approx(expected, abs=0.3)


@in_virtual_time
async def test_a_live_trail_raises_the_share_in_a_teammates_table(crew, maps):
    area = maps[0].segments.add(box(0, 0, 10, 10))
    maps[0].coverage.set_width("100 m")
    feed = await wired_feed(crew, maps, [(START, 46.005, 6.99), (START + 30, 46.005, 7.02)])
    table = crew[1].create("table", "Progress")
    table.wire(maps[1])
    await asyncio.sleep(5)
    assert maps[1].coverage.latest.shares[area.id] == pytest.approx(0.09, abs=0.001)
    for seconds, lat, lon in ((60, 46.002, 7.02), (90, 46.002, 6.99), (900, 46.009, 7.02)):
        feed.append({"lat": lat, "lon": lon}, START + seconds)
    await asyncio.sleep(5)
    assert table.exported_rows[0][-1] == "18"
    maps[0].coverage.set_width(None)
    await asyncio.sleep(5)
    assert maps[1].coverage.latest.ground is None


@in_virtual_time
async def test_replay_shows_the_states_and_shares_of_then(crew, maps):
    model, area = maps[0], maps[0].segments.add(box(0, 0, 10, 10))
    table, at = table_of(crew[0], ("A", "Team 1", "out"))
    model.wire(table)
    model.coverage.set_width(100)
    model.add_line([Point(46.005, 6.99, None, START), Point(46.005, 7.02, None, START + 30)])
    await asyncio.sleep(5)
    then = crew[0].clock.now()
    await asyncio.sleep(5)
    table.set_cell(0, at + 2, "done")
    model.coverage.set_width(200)
    await asyncio.sleep(5)
    past = await crew[0].at(then)
    old = await past.get(model.id)
    for state, share in (("out", 0.09), ("done", 0.18)):
        await asyncio.sleep(5)
        assert old.find("A").assignment.state == state
        assert old.coverage.latest.shares[area.id] == pytest.approx(share, abs=0.001)
        await past.seek(then + 9)
    await past.close()


@pytest.mark.parametrize(("off", "lasting"), [(0.004, 1), (0.004, 2), (1.0, 1)])
async def test_a_spike_sweeps_nothing_but_a_drive_does(maps, off, lasting):
    model, area = maps[0], maps[0].segments.add(box(0, 0, 10, 10))
    walk = [(46.001, 7.001 + n / 10_000) for n in range(30)]
    drive = [(46.001 + n / 500, 7.004) for n in range(8)]
    places = [(lat + off * (10 <= n < 10 + lasting), lon) for n, (lat, lon) in enumerate(walk)]
    model.add_line([Point(*p, None, START + 10 * n) for n, p in enumerate(places + drive)])
    model.coverage.set_width(62)  # a whole number of the counted squares, both ways
    expected = counted([walk[:10], walk[10 + lasting :] + drive], 62)
    assert (await model.coverage.measure()).shares[area.id] == pytest.approx(expected, abs=0.001)

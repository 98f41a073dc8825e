"""A map follows the pointer that a board's plots share."""

import pytest

from live_objects import Series
from live_objects.testing import until
from tests.plugins.map.window import look_at
from ui import kit

NOON = 1_700_000_000.0


@pytest.mark.parametrize("times", ["dated", "elapsed", "zeroed"])
async def test_a_ring_shows_where_a_tracker_was_at_the_pointer(maps, show, times):
    feed, start = maps[0].team.create("feed", "Drone"), 0 if times == "elapsed" else NOON
    places = {"lat": [46, 46.002, 46.004], "lon": [7, 7.003, 7]}
    rows = Series([start, start + 10, start + 20], places, relative=times == "elapsed")
    feed.extend(rows, live=False)
    if times == "zeroed":
        await feed.set_zero(NOON)
    maps[0].wire(feed)
    await until(lambda: any(each.position for each in maps[0].trackers))
    view = show(maps[0])
    look_at(view, 46.002, 7.003)
    pointed, shared = view.canvas.scenery.pointed, kit.shared_time(view.state.tile)
    before, origin = view.canvas.grab().toImage(), NOON if times == "dated" else 0
    shared.set(pointer=kit.Instant(origin + 14, times != "dated"))
    (place,) = (await until(lambda: pointed.places)).values()
    assert place[:2] == pytest.approx((46.002, 7.003))
    assert view.canvas.grab().toImage() != before
    shared.set(pointer=kit.Instant(origin + 500, times != "dated"))
    await until(lambda: not pointed.places)

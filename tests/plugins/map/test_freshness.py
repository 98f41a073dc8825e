"""Each test feeds arrivals by our timer; the source's stamps and our wall clock may be anything."""

import pytest

from plugins.map.freshness import Freshness

WALL = 1_800_000_000.0


def watched(stamp, seconds=5, step=1):
    freshness = Freshness()
    for t in range(0, seconds + 1, step):
        freshness.arrive([None if stamp is None else stamp + t], t, WALL + t)
    return freshness


@pytest.mark.parametrize("stamp", [WALL, WALL + 420, WALL - 86_400, 0.0, None])
def test_a_steady_feed_is_live_then_ages_whatever_its_clock_says(stamp):
    freshness = watched(stamp)
    assert freshness.is_live(6)
    assert not freshness.is_live(65)
    assert freshness.age_s(65) == 60


@pytest.mark.parametrize("ahead_s", [420, -3600])
def test_history_is_never_live(ahead_s):
    freshness = Freshness()
    for index in range(200):  # catching up, an entry at a time
        freshness.arrive([WALL + ahead_s + index], 30 + index * 0.002, WALL)
    assert freshness.age_s(31) is None
    assert not freshness.is_live(31)


def test_a_late_batch_of_history_is_not_mistaken_for_a_slow_beacon():
    freshness = Freshness()
    freshness.arrive([1000.0], 0, WALL)
    freshness.arrive([1001.0 + t for t in range(30)], 30, WALL + 30)
    assert not freshness.is_live(30)


def test_a_returning_feed_is_as_old_as_the_part_that_has_arrived():
    freshness = watched(1000.0)
    freshness.arrive([1006.0 + t for t in range(120)], 605, WALL + 605)
    assert freshness.age_s(605) == 480
    freshness.arrive([1126.0 + t for t in range(480)], 605.01, WALL + 605)
    assert freshness.is_live(606)


def test_a_slow_beacon_stays_live_between_its_reports():
    freshness = watched(1000.0, seconds=180, step=60)
    assert freshness.is_live(250)
    assert not freshness.is_live(400)


def test_a_receiver_that_repeats_its_last_fix_ages():
    freshness = watched(1000.0)
    for t in range(6, 60):
        freshness.arrive([1005.0], t, WALL + t)
    assert freshness.age_s(60) == 55


def test_a_quickened_replay_becomes_live():
    freshness = Freshness()
    for index in range(12):
        freshness.arrive([1000.0 + index], index / 10, WALL)
    assert freshness.is_live(1.2)


def test_a_witness_fills_in_an_unknown_age_only():
    unknown, known = Freshness(), watched(1000.0)
    for freshness in (unknown, known):
        freshness.adopt(600, 5)
    assert (unknown.age_s(15), known.age_s(15)) == (610, 10)

from random import Random

import pytest

from benchmarks.transport.ricochet_table import Case, simulate
from tests.transport.crowd import run_virtually
from tests.transport.hostile import Session
from transport.protocol import wire
from transport.protocol.bins import plan_bins
from transport.protocol.repairs import RepairStore, make_repair


@pytest.mark.parametrize("seed", range(5))
def test_every_group_gets_its_rate_of_fire_spread_evenly_over_its_own_members(seed):
    random = Random(seed)
    groups = {random.getrandbits(24) | 1 for _ in range(6)} | {0b11}
    plan = plan_bins(groups, 5)
    for group in groups:
        expected = [0.0] * 24
        for members, shares in plan.items():
            for slots, share in shares if group in members else ():
                for slot in slots:
                    expected[slot] += share / len(slots)
        each = min(1, 5 / group.bit_count())
        assert expected == pytest.approx([each * (group >> slot & 1) for slot in range(24)])


def test_a_region_in_two_groups_is_paid_from_their_joint_bin_first():
    small, large = 0b1111, 0b11111100
    plan = plan_bins({small, large}, 3)
    assert plan[frozenset({small, large})] == [([2, 3], 1.0)]
    assert plan[frozenset({small})] == [([0, 1], 1.5), ([2, 3], 0.5)]
    assert plan[frozenset({large})] == [([4, 5, 6, 7], 2.0)]


def test_a_stored_repair_reveals_losses_and_is_used_when_enough_has_arrived():
    context, hints = Session().victim.context, []
    store = RepairStore(context, lambda name: True, hints.append)
    first, second, third = (Random(size).randbytes(size) + b"\0" for size in (60, 900, 300))
    context.recent[first[4:24]] = first
    store.on_repair(wire.decode_control(wire.encode(make_repair([first, second, third]))))
    assert (store.recovered, hints) == ([], [second[4:24], third[4:24]])
    store.on_packet(second)
    assert (store.recovered, store.waiting_for) == ([third], {})


def test_lateral_repair_alone_recovers_most_losses_across_overlapping_groups():
    share, delay_s, _, losses = run_virtually(
        simulate(Case("", "", n=12, d=6, s=8, loss=0.05, seconds=0.6))
    )
    assert losses > 150
    assert share > 0.95
    assert delay_s < 0.03


def test_stagger_recovers_bursts_that_defeat_plain_bins():
    cases = [Case("", "", 8, 1, 8, 0.03, burst=6, stagger=n, seconds=0.8) for n in (1, 6)]
    plain, staggered = (run_virtually(simulate(case))[0] for case in cases)
    assert plain < 0.7 < 0.85 < staggered

"""Rings of simulated sites, bad links, and members on the move."""

import asyncio

import pytest

from tests.transport.crowd import acquainted, simulated, until
from tests.transport.sites.world import Team, heard, numbers, stream, two_sites
from transport import PeerDown, Priority
from transport.simulator import SimulatedLan


async def ring(lan):
    team = Team(lan)
    for site in "abc":
        lan.site(site, f"{site}1", f"{site}2")
    for site, following in ("ab", "bc", "ca"):
        lan.wan(site, following)
        await team.open(f"{site}1", typed=[f"{following}1"])
        await team.open(f"{site}2")
    await team.settle()
    return team


def crossed(lan):
    return {pair: lan.wan(*pair).sent_bytes.total() for pair in ("ab", "bc", "ca")}


def sites_on_way(team, host, other):
    return {each[0] for each in team.via(host, other)} | {host[0], other[0]}


@simulated
async def test_a_ring_of_three_makes_no_loops():
    lan = SimulatedLan(1)
    team = await ring(lan)
    before = crossed(lan)
    await stream(team["a2"], 40, 0.025, 23_000, lifetime_s=0.3)
    await asyncio.sleep(0.2)
    assert [round((crossed(lan)[pair] - before[pair]) / 920_000) for pair in before] == [1, 0, 1]
    for host in team.keys() - {"a2"}:
        assert numbers(team[host]) == list(range(40))
        assert not team.status(host).refused.keys() & {"too many hops"}


@simulated
async def test_a_cut_link_is_routed_around_and_used_again_when_it_heals():
    lan = SimulatedLan(1)
    team = await ring(lan)
    flow = asyncio.ensure_future(stream(team["a2"], 200, 0.05))
    await asyncio.sleep(1)
    lan.wan("a", "b").loss = 1
    assert await until(lambda: sites_on_way(team, "a2", "b2") == set("abc"), step=0.05) < 2.5
    await flow
    lan.wan("a", "b").loss = 0
    assert await until(lambda: sites_on_way(team, "a2", "b2") == set("ab"), step=0.05) < 4
    for host in team.keys() - {"a2"}:
        assert numbers(team[host]) == list(range(200))
        assert not team[host].of(PeerDown)


@simulated
async def test_a_longer_route_is_not_taken_for_a_queue():
    lan = SimulatedLan(1)
    team = await ring(lan)
    sender, receiver = team["a1"], team["b1"]

    async def transfer_s(count):
        count_before = len(receiver.payloads())
        for _ in range(count):
            sender.network.send(receiver.id, bytes(100_000), Priority.BULK)
        return await until(lambda: len(receiver.payloads()) == count_before + count)

    await transfer_s(3)
    lan.wan("a", "b").loss = 1
    await transfer_s(1)
    assert sites_on_way(team, "a1", "b1") == set("abc")
    assert await transfer_s(20) + await transfer_s(20) < 2


@pytest.mark.parametrize("fault", [{"delay_s": 0.15}, {"loss": 0.25}])
@simulated
async def test_a_better_relay_is_preferred_to_a_bad_link(fault):
    lan = SimulatedLan(1)
    team = await ring(lan)
    vars(lan.wan("a", "b")).update(fault)
    await stream(team["a2"], 160, 0.1)
    assert sites_on_way(team, "a2", "b2") == set("abc")
    await until(lambda: numbers(team["b2"]) == list(range(160)))
    assert max(delay for _, delay, _ in heard(team["b2"])[-20:]) < 0.045


@simulated
async def test_two_sites_that_were_cut_apart_for_a_minute_meet_again():
    lan = SimulatedLan(1)
    team = await two_sites(lan, "ab", "xy", nat=True)
    lan.wan("near", "far").loss = 1
    await asyncio.sleep(60)
    assert all(len(peer.up) == 1 for peer in team.values())
    lan.wan("near", "far").loss = 0
    assert await acquainted(list(team.values())) < 3
    await team.all_talk()


@pytest.mark.parametrize("mover", ["x", "z"])
@simulated
async def test_a_member_that_moves_to_the_other_site_misses_nothing(mover):
    lan = SimulatedLan(1)
    team = await two_sites(lan, nat=True)
    flow = asyncio.ensure_future(stream(team["y"], 200, 0.05))
    await asyncio.sleep(1)
    lan.site("near", mover)
    await flow
    await until(lambda: numbers(team[mover]) == numbers(team["b"]) == list(range(200)))
    assert sorted(map(team.name, team.status("a").sites[0].members)) == ["a", "b", mover]


@pytest.mark.parametrize(("gap_s", "count"), [(0.02, 600), (0.002, 1500)])
@simulated
async def test_a_loss_on_the_link_costs_no_round_trip(gap_s, count):
    team = await two_sites(SimulatedLan(1), "ab", "xy", delay_s=0.05, loss=0.02)
    await stream(team["b"], count, gap_s)
    await until(lambda: len(numbers(team["y"])) == count)
    delays = sorted(delay for _, delay, _ in heard(team["y"])[count // 5 :])
    assert delays[len(delays) * 99 // 100] < 0.065
    assert team.status("x").mended > count / 100
    assert team["y"].link(team["b"]).requested < count / 200


@simulated
async def test_parity_is_interleaved_against_bursts_and_stops_on_a_clean_link():
    lan = SimulatedLan(1)
    team = await two_sites(lan, "a", "x", delay_s=0.05, loss=0.01, burst=6)
    await stream(team["a"], 150, 1 / 30, 30_000, lifetime_s=0.5)
    await asyncio.sleep(1)
    late = [delay > 0.1 for _, delay, _ in heard(team["x"])[30:]]
    assert sum(late) <= 3
    assert team.status("x").mended > 20
    assert team.status("x").site_links[0].correcting
    lan.wan("near", "far").loss = 0
    await asyncio.sleep(25)
    assert not team.status("x").site_links[0].correcting


@simulated
async def test_a_link_that_loses_because_it_is_full_gets_no_parity():
    lan = SimulatedLan(1)
    team = await two_sites(lan, "a", "x")
    lan.host("x").bits_per_s, lan.host("x").queue_s = 1e6, 0.05
    await stream(team["a"], 600, 0.006, lifetime_s=0.3)
    (link,) = team.status("a").site_links
    assert (link.state, link.correcting) == ("active", False)
    assert link.loss > 0.1

"""Simulated radios that hear only some of each other."""

import asyncio
from collections import Counter
from itertools import combinations, pairwise
from math import dist

import pytest

from tests.transport.crowd import acquainted, simulated, until
from tests.transport.sites.world import Team, numbers, stream
from transport import PeerDown, Priority
from transport.protocol import wire
from transport.simulator import SimulatedLan


@pytest.mark.parametrize("loss", [0, 0.1])
@simulated
async def test_a_chain_of_five_shares_everything_from_end_to_end(loss):
    lan = SimulatedLan(1, loss)
    lan.radio(pairwise("abcde"))
    team = Team(lan)
    await team.open(*"abcde")
    assert await acquainted(list(team.values())) < 5
    await stream(team["a"], 50, 0.02)
    await until(lambda: all(numbers(team[host]) == list(range(50)) for host in "bcde"))
    team["e"].network.send(team["a"].id, bytes(50_000), Priority.BULK)
    await until(lambda: team["a"].payloads() == [bytes(50_000)])
    await team.all_talk()
    assert team.via("a", "e") == ["b", "c", "d"]
    assert [len(site.members) for site in team.status("a").sites] == [5]
    assert not any(peer.of(PeerDown) for peer in team.values())


@simulated
async def test_two_who_walk_out_of_range_stay_in_touch_through_a_third():
    lan = SimulatedLan(1)
    team = Team(lan)
    await team.open(*"abc")
    await team.settle(1)
    flow = asyncio.ensure_future(stream(team["a"], 100, 0.05))
    lan.radio(["ab", "bc"])
    await flow
    await until(lambda: numbers(team["c"]) == list(range(100)))
    assert team.via("a", "c") == ["b"]
    lan.radio(["ab", "bc", "ac"])
    await until(lambda: not team.status("a").sites, timeout=3, step=0.1)
    assert not any(peer.of(PeerDown) for peer in team.values())


@simulated
async def test_a_mesh_forwards_by_chance_and_compensates_for_the_rest():
    lan = SimulatedLan(1)
    places = {f"{x},{y}": (x, y) for x in range(5) for y in range(3)}
    lan.radio(pair for pair in combinations(places, 2) if dist(*map(places.get, pair)) < 1.5)
    team = Team(lan)
    await team.open(*places)
    await team.settle(1)
    floods = Counter()

    def tap(source, _destination, datagram):
        floods[source[0]] += datagram[3] == wire.HOP_TO_ALL and len(datagram) > 1000
        return True

    lan.tap = tap
    await stream(team["0,0"], 200, 0.002)
    await until(lambda: all(numbers(team[host]) == list(range(200)) for host in list(team)[1:]))
    assert 4 < floods.total() / floods[lan.host("0,0").ip] < 0.7 * len(places)
    assert sum(team.status(host).mended for host in team) > 0

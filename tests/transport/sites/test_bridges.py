"""Two simulated sites: what crosses the link, and who carries it."""

import asyncio
from itertools import pairwise

import pytest

from tests.transport.crowd import Peer, acquainted, simulated, until
from tests.transport.sites.world import PORT, Team, heard, numbers, stream, two_sites
from transport import PeerDown, Priority
from transport.protocol import wire
from transport.simulator import SimulatedLan


@pytest.mark.parametrize("nat", [False, True])
@simulated
async def test_one_typed_address_links_two_sites_and_all_agree_on_the_bridges(nat):
    team = await two_sites(SimulatedLan(1), nat=nat)
    await team.all_talk()
    for host in team:
        status = team.status(host)
        sites = ["".join(sorted(map(team.name, site.members))) for site in status.sites]
        assert sites == (["ab", "xyz"] if host in "ab" else ["xyz", "ab"])
        assert {team.name(site.bridge) for site in status.sites} == {"a", "x"}
        assert all(site.standby not in (None, site.bridge) for site in status.sites)
        active, *others = status.site_links
        assert (active.state, {link.state for link in others}) == ("active", {"standby"})
        assert {site.standby for site in status.sites} in [set(link.ends) for link in others]
        assert all(link.rtt_s == pytest.approx(0.04, abs=0.005) for link in status.site_links)
    assert (team.via("b", "z"), team.via("a", "x"), team.via("y", "z")) == (["a", "x"], [], [])


@pytest.mark.parametrize("lifetime_s", [None, 0.3])
@simulated
async def test_a_stream_crosses_once_and_only_while_it_is_followed_there(lifetime_s):
    lan = SimulatedLan(1)
    team = await two_sites(lan)
    sent = lan.wan("near", "far").sent_bytes

    async def cost():
        await asyncio.sleep(0.3)
        meters = [
            lambda: sent["near"],
            lambda: lan.host("x").sent_bytes,
            lambda: lan.host("b").sent_bytes,
        ]
        before = [meter() for meter in meters]
        await stream(team["b"], 60, 1 / 30, 11_000, channel=2, lifetime_s=lifetime_s)
        return [meter() - start for meter, start in zip(meters, before, strict=True)]

    team["a"].network.follow(2)
    on_link, _, one_stream = await cost()
    assert on_link < 0.03 * one_stream
    for host in "xyz":
        team[host].network.follow(2)
    on_link, on_far_lan, _ = await cost()
    assert 1 < on_link / one_stream < 1.15
    assert 1 < on_far_lan / one_stream < 1.15
    await until(lambda: all(numbers(team[host], 2) == list(range(60)) for host in "xyz"))
    for host in "xyz":
        team[host].network.unfollow(2)
    assert (await cost())[0] < 0.03 * one_stream


@pytest.mark.parametrize("nat", [False, True])
@pytest.mark.parametrize("victim", ["a", "x"])
@simulated
async def test_the_standby_takes_over_from_either_bridge(victim, nat):
    team = await two_sites(SimulatedLan(2), "abc", nat=nat, delay_s=0.05)
    standby = team.posts(victim)[1]
    for peer in team.values():
        peer.network.follow(2)
    await asyncio.sleep(0.3)
    flows = asyncio.gather(
        stream(team["c"], 180, 1 / 30, 2000, channel=2, lifetime_s=0.3),
        stream(team["c"], 120, 0.05),
    )
    await asyncio.sleep(1)
    dead = team.crash(victim)
    await flows
    await asyncio.sleep(0.1)
    await until(lambda: all(numbers(team[host]) == list(range(120)) for host in "yz"))
    for host in "yz":
        times = [at for _, _, at in heard(team[host], 2)]
        assert max(b - a for a, b in pairwise(times)) < 1.5
        assert numbers(team[host], 2)[-1] == 179
    assert team.posts(standby)[0] == standby
    await until(lambda: team.posts(standby)[1])
    assert {down.peer for peer in team.values() for down in peer.of(PeerDown)} <= {dead.id}


@simulated
async def test_a_bridge_that_leaves_hands_over_and_its_goodbye_crosses():
    team = await two_sites(SimulatedLan(1))
    flow = asyncio.ensure_future(stream(team["b"], 100, 0.01))
    await asyncio.sleep(0.3)
    leaver = team.pop("a")
    await leaver.network.close()
    await flow
    await until(lambda: numbers(team["z"]) == list(range(100)))
    assert max(delay for _, delay, _ in heard(team["z"])) < 0.3
    assert all(peer.of(PeerDown) == [PeerDown(leaver.id, left=True)] for peer in team.values())


@pytest.mark.parametrize("symmetric", [False, True])
@simulated
async def test_one_public_machine_serves_laptops_that_are_each_behind_a_nat(symmetric):
    lan = SimulatedLan(1)
    team = Team(lan)
    lan.site("cloud", "server")
    await team.open("server")
    for host in "abc":
        lan.site(host, host, nat=True).symmetric = symmetric
        for other in ["cloud", *"abc"]:
            lan.wan(host, other)
        await team.open(host, typed=["server"])
    await team.settle()
    await team.all_talk()
    assert team.via("a", "b") == (["server"] if symmetric else [])
    assert bool(team["a"].link(team["b"]).address) != symmetric


@simulated
async def test_a_command_at_one_site_is_heard_at_the_other_and_never_elected():
    team = await two_sites(SimulatedLan(1))
    posts = team.posts("y")
    for run in range(5):
        command = await Peer.open(team.lan.opener("y"))
        assert await acquainted([command, *team.values()]) < 0.6
        command.network.publish(1, b"%d" % run, Priority.EDIT)
        assert team.posts("y") == posts
        await command.network.close()
    await until(lambda: all(len(peer.up) == 4 for peer in team.values()), timeout=0.2)
    assert team["b"].payloads() == [b"%d" % run for run in range(5)]


@simulated
async def test_a_far_site_with_multicast_blocked_is_still_one_site():
    lan = SimulatedLan(1)
    lan.multicast = False
    lan.site("near", "a")
    lan.site("far", *"xyz")
    lan.wan("near", "far")
    team = Team(lan)
    await team.open("a")
    await team.open("x", typed="a")
    await team.open("y", "z", typed="x")
    await team.settle()
    await team.all_talk()
    assert [len(site.members) for site in team.status("a").sites] == [1, 3]
    assert (team.via("y", "z"), team.via("a", "z")) == ([], ["x"])


@pytest.mark.parametrize("multicast", [True, False])
@simulated
async def test_an_ordinary_lan_sends_nothing_extra(multicast):
    lan = SimulatedLan(1, loss=0.05)
    lan.multicast, kinds = multicast, set()
    lan.tap = lambda _source, _destination, datagram: not kinds.add(datagram[3])
    team = Team(lan)
    await team.open("a")
    await team.open(*"bcdef", typed="a")
    await team.settle()
    team.crash("f")
    await team.open("g", typed="a")
    await team.pop("e").network.close()
    await team.settle(15)
    await team.all_talk()
    assert wire.DATA in kinds
    assert not kinds & {wire.HOP, wire.HOP_TO_ALL}
    assert team.status("a").sites == []


@simulated
async def test_the_overlay_falls_silent_when_the_other_site_has_gone():
    lan = SimulatedLan(1)
    team = await two_sites(lan, "abc", "x")
    await team.pop("x").network.close()
    await asyncio.sleep(13)
    kinds = set()
    lan.tap = lambda _source, _destination, datagram: not kinds.add(datagram[3])
    await asyncio.sleep(10)
    await team.all_talk()
    assert wire.HOP not in kinds
    await team.open("x", typed="a")
    await team.settle(0)
    await team.all_talk()


@simulated
async def test_a_new_key_shuts_out_whoever_lacks_it_on_every_path():
    team = await two_sites(SimulatedLan(1), nat=True)
    removed = team.pop("z")
    for peer in team.values():
        peer.network.rekey(b"n" * 32)
        await asyncio.sleep(0.2)
    await team.settle(6)
    await team.all_talk()
    assert not removed.up
    assert not removed.payloads()
    assert not any(removed.id in peer.up for peer in team.values())


@simulated
async def test_another_team_at_a_site_hears_nothing_and_is_not_relayed_for():
    lan = SimulatedLan(1)
    team = await two_sites(lan)
    lan.site("far", "guest")
    guest = await Peer.open(lan.opener("guest"), key=b"g" * 32, peers=[("x", PORT), ("a", PORT)])
    await asyncio.sleep(3)
    await team.all_talk()
    assert not guest.events
    assert sum(len(site.members) for site in team.status("a").sites) == 5
